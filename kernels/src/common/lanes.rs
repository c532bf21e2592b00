//! Fits workgroups to a device, and runs a kernel with or without subgroups.

use gigabind::{Gpu, wgpu};

use super::Budget;
use crate::tuning::{ROWS, Tiling};

/// The invocations of a workgroup.
#[derive(Clone, Copy)]
pub(crate) struct Lanes {
    /// A power of two.
    pub count: u32,
    /// The least and the greatest size of a subgroup, if the device has them and they fill the
    /// workgroup.
    pub subgroups: Option<[u32; 2]>,
}

impl Lanes {
    /// As many as the device allows, up to `most`.
    pub(crate) fn new(gpu: &Gpu, most: u32) -> Self {
        let (capacity, adapter) = (gpu.capacity(), gpu.info().adapter());
        let most = most.min(capacity.workgroup_invocations).min(capacity.workgroup_size[0]);
        let count = 1 << most.max(1).ilog2();
        let has_subgroups = gpu.device().features().contains(wgpu::Features::SUBGROUP)
            && (1..=adapter.subgroup_max_size).contains(&adapter.subgroup_min_size)
            && count >= adapter.subgroup_max_size;
        let sizes = [adapter.subgroup_min_size, adapter.subgroup_max_size];
        Self { count, subgroups: has_subgroups.then_some(sizes) }
    }
}

/// The stretch of an array that one workgroup takes.
#[derive(Clone, Copy)]
pub(crate) struct Tile {
    pub lanes: Lanes,
    /// A multiple of the lanes, and at least two.
    pub len: u32,
}

impl Tile {
    /// The tile nearest to `tiling` that can stream.
    pub(crate) fn new(gpu: &Gpu, tiling: Tiling) -> Self {
        Self::within(gpu, tiling, usize::MAX)
    }

    /// The same, for a kernel that holds its tile in workgroup memory beside `other_words`.
    pub(crate) fn held(gpu: &Gpu, tiling: Tiling, other_words: u32) -> Self {
        const SQUAD_WORDS: usize = 16;
        let words = (gpu.capacity().workgroup_memory_bytes / 4) as usize;
        // Lanes exchange values through a word each, and squads through a few more.
        let offers = (tiling.lanes as usize + SQUAD_WORDS).min(words / 2);
        Self::within(gpu, tiling, words.saturating_sub(offers + other_words as usize))
    }

    fn within(gpu: &Gpu, tiling: Tiling, most: usize) -> Self {
        let wanted = tiling.lanes * tiling.per_lane;
        let most = most.min(Budget::longest_row(gpu)).clamp(2, wanted.max(2) as usize) as u32;
        let lanes = Lanes::new(gpu, tiling.lanes.min(most));
        let per_lane = tiling.per_lane.min(most / lanes.count);
        Self { lanes, len: (lanes.count * per_lane).max(2) }
    }

    pub(crate) fn count(self, len: usize) -> usize {
        len.div_ceil(self.len as usize)
    }
}

/// A workgroup in equal teams, each of which takes a row.
#[derive(Clone, Copy)]
pub(crate) struct Teams {
    pub lanes: Lanes,
    pub count: u32,
    pub cols: u32,
}

impl Teams {
    /// The longest row that a team can take.
    pub(crate) fn widest(gpu: &Gpu) -> usize {
        /// Softmax goes over its row three times.
        const PASSES: usize = 4;
        let lanes = Tile::new(gpu, ROWS).lanes.count as usize;
        Budget::longest_row(gpu).min(lanes * (Budget::iterations(gpu) / PASSES))
    }

    /// For rows of `cols`, which is neither zero nor more than [`widest`](Self::widest).
    pub(crate) fn new(gpu: &Gpu, cols: usize) -> Self {
        let (Tile { lanes, len }, cols) = (Tile::new(gpu, ROWS), cols as u32);
        let team = cols.div_ceil(len / lanes.count).next_power_of_two().min(lanes.count);
        Self { lanes, count: lanes.count / team, cols }
    }
}

/// Declares a workgroup kernel whose lanes exchange values, and its `dispatch`.
///
/// Its shader defines `fn run(group: u32)`, and sees `lanes.wgsl` and `number.wgsl`. It is built
/// twice, as a device with no subgroups refuses a shader that names them.
macro_rules! cooperative {
    (
        $(#[doc = $doc:literal])*
        #[gpu(shader = $shader:tt $(, include = [$($include:tt),*])?)]
        $(#[gpu(with_subgroups = $fast:tt, portable = $portable:tt)])?
        struct $name:ident<$life:lifetime> { $($(#[gpu $options:tt])? $field:ident: $ty:ty,)* }
    ) => {
        $(#[doc = $doc])*
        struct $name<$life> { $($field: $ty,)* }

        impl $name<'_> {
            async fn dispatch(
                self,
                call: $crate::common::Call<'_>,
                lanes: $crate::common::Lanes,
                grid: [u32; 3],
            ) -> gigabind::Result<()> {
                let Self { $($field,)* } = self;
                if let Some([narrowest, widest]) = lanes.subgroups {
                    #[derive(gigabind::GpuBindings)]
                    #[gpu(shader = $shader, include = [
                        "src/common/lanes.wgsl", "src/common/lanes_subgroups.wgsl",
                        "src/number.wgsl", $($($include,)*)? $($fast,)?
                    ])]
                    #[allow(dead_code, reason = "not every kernel needs to know the sizes of subgroups")]
                    struct $name<$life> { $($(#[gpu $options])? $field: $ty,)* lanes: u32, narrowest: u32, widest: u32, in_order: bool }
                    // The CPU backend is far quicker if it can see that addresses rise with the lane.
                    let in_order = call.gpu.info().is_embedded();
                    call.dispatch($name { $($field,)* lanes: lanes.count, narrowest, widest, in_order }, grid).await
                } else {
                    #[derive(gigabind::GpuBindings)]
                    #[gpu(shader = $shader, include = [
                        "src/common/lanes.wgsl", "src/common/lanes_portable.wgsl",
                        "src/number.wgsl", $($($include,)*)? $($portable,)?
                    ])]
                    struct $name<$life> { $($(#[gpu $options])? $field: $ty,)* lanes: u32 }
                    call.dispatch($name { $($field,)* lanes: lanes.count }, grid).await
                }
            }
        }
    };
}
pub(crate) use cooperative;
