//! Fits workgroups to a device.

use gigabind::Gpu;

use crate::kind::Kind;
use crate::tuning::{self, Tiling};

/// The invocations of a workgroup.
#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    /// A power of two.
    pub count: u32,
    /// The least and the greatest size of a subgroup, if the device has them and they fill the
    /// workgroup.
    pub subgroups: Option<[u32; 2]>,
    /// The CPU backend is far quicker if it can see that addresses rise with the lane.
    are_in_order: bool,
}

impl Lanes {
    /// How many lanes combine their values with no barrier, as in `lanes.wgsl`.
    pub(crate) const WARP: u32 = 32;

    /// As many as the device allows, up to `most`.
    pub(crate) fn new(gpu: &Gpu, most: u32) -> Self {
        /// Each may offer a value to the others, and needs as much again for the kernel's own use.
        const BYTES_PER_LANE: u64 = 48;
        let capacity = gpu.capacity();
        let fitting = (capacity.workgroup_memory_bytes / BYTES_PER_LANE).min(most.into()) as u32;
        let most = fitting.min(capacity.workgroup_invocations).min(capacity.workgroup_size[0]);
        let count = 1 << most.max(1).ilog2();
        let subgroups = capacity.subgroup_sizes.filter(|[_, widest]| count >= *widest);
        Self { count, subgroups, are_in_order: gpu.info().is_embedded() }
    }

    /// The value of the override `subgroups`.
    pub(crate) fn subgroups_code(self) -> u32 {
        let [narrowest, widest] = self.subgroups.unwrap_or_default();
        narrowest | widest << 12 | u32::from(self.are_in_order) << 24
    }

    /// The words of workgroup memory that `lanes.wgsl` leaves.
    pub(crate) fn spare_words(self, gpu: &Gpu) -> u32 {
        let bytes = gpu.capacity().workgroup_memory_bytes.saturating_sub(self.memory_bytes());
        (bytes / 4).min(u32::MAX.into()) as u32
    }

    /// The workgroup memory that `lanes.wgsl` takes, and a few small variables beside it.
    fn memory_bytes(self) -> u64 {
        const VALUE_BYTES: u64 = 16;
        let needs_offers = self.subgroups.is_none_or(|[narrowest, _]| narrowest < Self::WARP);
        let offers = if needs_offers { self.count } else { 1 };
        VALUE_BYTES * u64::from(offers + self.count.div_ceil(Self::WARP) + 4)
    }
}

/// The stretch of an array that one workgroup holds in its registers. Each lane has a pack of elements for each round.
#[derive(Clone, Copy)]
pub(crate) struct Tile {
    pub lanes: Lanes,
    pub rounds: u32,
    pub per_pack: u32,
}

impl Tile {
    pub(crate) fn new(gpu: &Gpu, tiling: Tiling, kind: Kind) -> Self {
        let lanes = Lanes::new(gpu, tiling.lanes);
        let is_software = !gpu.info().is_hardware() && !gpu.info().is_embedded();
        let rounds = if is_software { tuning::FEW_ROUNDS } else { tiling.rounds };
        Self { lanes, rounds, per_pack: kind.per_pack() }
    }

    /// With few rounds if that is enough for a GPU to take `len` elements.
    pub(crate) fn for_len(self, gpu: &Gpu, len: usize) -> Self {
        let is_short = len <= tuning::SHORT_ARRAY && gpu.info().is_hardware();
        Self { rounds: if is_short { tuning::FEW_ROUNDS } else { self.rounds }, ..self }
    }

    pub(crate) fn len(self) -> u32 {
        self.lanes.count * self.rounds * self.per_pack
    }

    pub(crate) fn count(self, len: usize) -> usize {
        len.div_ceil(self.len() as usize)
    }
}
