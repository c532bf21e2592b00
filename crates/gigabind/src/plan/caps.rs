//! A device's limits and the user's settings, in the form that planning needs.

use gigabind_codegen::{FAULT_RECORD_BYTES, Reflection};
use std::cmp::min_by_key;

use wgpu::{Features, Limits};

use super::layout::{BufferKind, IMPORT_ALIGN};
use crate::base::profile::Profile;
use crate::base::tuning::CHUNK_BYTES;
use crate::base::{DeviceInfo, Result, Settings, Tuning, limit, within};

/// What it takes to bind the pages of a table as one array.
pub(crate) const BINDING_ARRAYS: Features = Features::BUFFER_BINDING_ARRAY
    .union(Features::STORAGE_RESOURCE_BINDING_ARRAY)
    .union(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING);

/// Drivers index bindings with signed 32-bit offsets, whatever limit they report.
const MOST_BINDING_BYTES: u64 = i32::MAX as u64;

const INLINE_BYTES: u64 = 256 << 10;

/// What wgpu reports for every Metal device.
const METAL_SUBGROUP_SIZES: [u32; 2] = [4, 64];

#[derive(Clone, Debug)]
pub(crate) struct Caps {
    /// The most that one binding holds: a multiple of 16.
    pub binding_bytes: u64,
    /// The limit that sets `binding_bytes`.
    pub binding_limit: &'static str,
    pub buffer_bytes: u64,
    pub offset_align: u64,
    pub uniform_align: u64,
    /// The size of the buffer that takes a submission's headers and small writes.
    pub inline_bytes: u64,
    pub uniform_bytes: u64,
    /// The most bytes that can travel in the commands themselves.
    pub immediate_bytes: u32,
    /// The most workgroups along one axis.
    pub grid_axis: u64,
    /// A power of two.
    pub workgroup_size: u32,
    /// The most invocations in a user's workgroup: along each axis, and in all.
    pub workgroup_axes: [u32; 3],
    pub invocations: u32,
    pub shared_bytes: u64,
    pub storage_bindings: u64,
    /// The most pages in binding arrays; zero without them.
    pub array_bindings: u64,
    pub max_chunk_bytes: u64,
    pub features: Features,
    /// Whether host memory can be imported.
    pub imports: bool,
    /// Whether the device works in the host's memory, with no bus between them.
    pub shares_memory: bool,
    /// Whether it can borrow any host memory, for a call that blocks.
    pub borrows: bool,
    /// Whether it runs a kernel that is written in Rust as machine code.
    pub runs_native: bool,
    /// Whether it can stop a kernel that runs out of time.
    pub stops_kernels: bool,
    /// See [`Capacity::loop_turns`](crate::Capacity::loop_turns).
    pub loop_limit: Option<u32>,
    /// As in a variant.
    pub is_for_cpu: bool,
    pub is_checked: bool,
    /// Whether the compiler is a browser's, which refuses a barrier unless it can prove that all reach it.
    pub is_browser: bool,
    /// Whether the driver is Metal's, or stands in for that. `docs/platforms.md` says what follows.
    pub is_metal: bool,
    /// See [`Capacity::subgroup_sizes`](crate::Capacity::subgroup_sizes).
    pub subgroup_sizes: Option<[u32; 2]>,
    pub tuning: Tuning,
}

/// The largest power of two up to `most` that a workgroup along x can be.
fn widest_workgroup(limits: &Limits, most: u32) -> u32 {
    let threads =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    1 << threads.clamp(1, most).ilog2()
}

impl Caps {
    /// Refuses limits that no job could run under.
    pub(crate) fn new(
        limits: &Limits,
        features: Features,
        info: &DeviceInfo,
        settings: &Settings,
    ) -> Result<Self> {
        let (adapter, is_apple) = (info.adapter(), settings.profile == Some(Profile::Apple));
        let [least, most] = match is_apple {
            true => METAL_SUBGROUP_SIZES,
            false => [adapter.subgroup_min_size, adapter.subgroup_max_size],
        };
        let has_subgroups = features.contains(Features::SUBGROUP) && (1..=most).contains(&least);
        let caps = Self {
            shares_memory: settings.shares_memory(info),
            is_browser: adapter.backend == wgpu::Backend::BrowserWebGpu,
            is_metal: adapter.backend == wgpu::Backend::Metal || is_apple,
            subgroup_sizes: has_subgroups.then_some([least, most]),
            tuning: settings.tuning,
            ..Self::of_limits(limits, features)
        };
        let max_chunk_bytes = settings.max_chunk_bytes.unwrap_or(u64::MAX);
        let least = [
            (16, limit!(limits, max_storage_buffer_binding_size)),
            (caps.uniform_align.max(16), limit!(limits, max_buffer_size)),
            (16, limit!(limits, max_uniform_buffer_binding_size)),
            (1, limit!(limits, max_bind_groups)),
            (1, limit!(limits, max_uniform_buffers_per_shader_stage)),
            (1, limit!(limits, max_dynamic_uniform_buffers_per_pipeline_layout)),
            (1, limit!(limits, max_compute_invocations_per_workgroup)),
            (1, limit!(limits, max_compute_workgroup_size_x)),
            (1, limit!(limits, max_compute_workgroup_size_y)),
            (1, limit!(limits, max_compute_workgroup_size_z)),
            (1, limit!(limits, max_compute_workgroups_per_dimension)),
            (1, (max_chunk_bytes, "max_chunk_bytes")),
        ];
        for (needed, (available, limit)) in least {
            within(needed, available, limit, || "any job".to_owned())?;
        }
        Ok(Self { max_chunk_bytes, ..caps })
    }

    /// Present if generated code can count on subgroups of this one size.
    pub(crate) fn subgroup_size(&self) -> Option<u32> {
        let [least, most] = self.subgroup_sizes?;
        (least == most && least.is_power_of_two() && !self.is_browser).then_some(least)
    }

    /// Whether an invocation should run as few items as it can, as the driver limits its iterations.
    pub(crate) fn must_limit_iterations(&self) -> bool {
        self.loop_limit.is_some() && !matches!(self.tuning, Tuning::Candidate(_))
    }

    /// Whether it has the bindings for the kernels that finish results on the device.
    pub(crate) fn keeps_results(&self) -> bool {
        self.storage_bindings >= 4 && self.binding_bytes >= FAULT_RECORD_BYTES as u64
    }

    /// The largest power of two that a workgroup along x can be.
    pub(crate) fn widest_workgroup(&self) -> u32 {
        1 << self.invocations.min(self.workgroup_axes[0]).max(1).ilog2()
    }

    /// Imported memory comes in whole pages, and crosses the bus in a shader of two bindings.
    pub(crate) fn allow_imports(&self) -> bool {
        self.binding_bytes >= IMPORT_ALIGN && self.storage_bindings >= 2
    }

    /// Refuses `bytes` of `subject` if they do not fit one binding.
    pub(crate) fn within_binding(&self, bytes: u64, subject: impl Fn() -> String) -> Result<()> {
        within(bytes, self.binding_bytes, self.binding_limit, subject)
    }

    /// A grid of at least `groups` workgroups.
    pub(crate) fn grid(&self, groups: u64) -> [u32; 3] {
        let rows = groups.div_ceil(self.grid_axis).max(1);
        [groups.div_ceil(rows) as u32, rows as u32, 1]
    }

    pub(crate) fn of_limits(limits: &Limits, features: Features) -> Self {
        let storage = limit!(limits, max_storage_buffer_binding_size);
        let (binding_bytes, binding_limit) =
            min_by_key(storage, limit!(limits, max_buffer_size), |it| it.0);
        let has_immediates = features.contains(Features::IMMEDIATES);
        let array_bindings = limits.max_binding_array_elements_per_shader_stage.into();
        let uniform_align = u64::from(limits.min_uniform_buffer_offset_alignment).max(16);
        let inline_bytes = limits.max_buffer_size.min(INLINE_BYTES) / uniform_align * uniform_align;
        let has_arrays = features.contains(BINDING_ARRAYS) && limits.max_bind_groups >= 2;
        let storage_bindings = limits
            .max_storage_buffers_per_shader_stage
            .min(limits.max_bindings_per_bind_group.saturating_sub(1));
        Self {
            binding_bytes: binding_bytes.min(MOST_BINDING_BYTES) / 16 * 16,
            binding_limit,
            buffer_bytes: limits.max_buffer_size / 16 * 16,
            offset_align: u64::from(limits.min_storage_buffer_offset_alignment).max(16),
            uniform_align,
            inline_bytes,
            uniform_bytes: limits.max_uniform_buffer_binding_size,
            immediate_bytes: if has_immediates { limits.max_immediate_size } else { 0 },
            grid_axis: limits.max_compute_workgroups_per_dimension.into(),
            workgroup_size: widest_workgroup(limits, 256),
            workgroup_axes: [
                limits.max_compute_workgroup_size_x,
                limits.max_compute_workgroup_size_y,
                limits.max_compute_workgroup_size_z,
            ],
            invocations: limits.max_compute_invocations_per_workgroup,
            shared_bytes: limits.max_compute_workgroup_storage_size.into(),
            storage_bindings: storage_bindings.into(),
            array_bindings: if has_arrays { array_bindings } else { 0 },
            max_chunk_bytes: u64::MAX,
            features,
            imports: false,
            shares_memory: false,
            borrows: false,
            runs_native: false,
            stops_kernels: false,
            loop_limit: None,
            is_for_cpu: false,
            is_checked: false,
            is_browser: false,
            is_metal: false,
            subgroup_sizes: None,
            tuning: Tuning::default(),
        }
    }

    /// Refuses a kernel whose workgroups are too much for the device.
    pub(crate) fn check_workgroup(&self, kernel: &str, facts: &Reflection) -> Result<()> {
        let size = facts.workgroup_size.map(u64::from);
        let most = self.workgroup_axes.map(u64::from);
        let threads = size.into_iter().fold(1, u64::saturating_mul);
        let needs = [
            (size[0], most[0], "max_compute_workgroup_size_x"),
            (size[1], most[1], "max_compute_workgroup_size_y"),
            (size[2], most[2], "max_compute_workgroup_size_z"),
            (threads, self.invocations.into(), "max_compute_invocations_per_workgroup"),
            (facts.workgroup_bytes, self.shared_bytes, "max_compute_workgroup_storage_size"),
        ];
        let subject = || format!("a workgroup of `{kernel}`");
        needs.into_iter().try_for_each(|(needed, most, name)| within(needed, most, name, subject))
    }

    /// The size of the pages of an array of `bytes`, whose elements are `size` bytes each.
    pub(crate) fn page_bytes(&self, size: u64, bytes: u64) -> Result<u64> {
        if bytes <= self.binding_bytes {
            return Ok(bytes.max(1).next_multiple_of(16));
        }
        self.within_binding(size, || "one element".to_owned())?;
        let fitting = self.binding_bytes / size;
        // Round pages keep the chunks that follow a seam aligned.
        let round = [256, 16, 1].into_iter().find(|&round| fitting >= round).unwrap_or(1);
        Ok(fitting / round * round * size)
    }

    /// The memory that such an array takes.
    pub(crate) fn storage_footprint(&self, size: u64, bytes: u64) -> Result<u64> {
        let page = self.page_bytes(size, bytes)?;
        Ok((bytes / page)
            .saturating_mul(page.next_multiple_of(16))
            .saturating_add((bytes % page).next_multiple_of(16)))
    }

    /// The size of a reusable buffer that holds `bytes`. Few sizes mean more reuse.
    pub(super) fn pooled_size(&self, kind: BufferKind, bytes: u64) -> u64 {
        let least = if kind == BufferKind::Imported { IMPORT_ALIGN } else { 16 };
        let rounded = bytes.max(1).next_multiple_of((bytes.next_power_of_two() / 16).max(least));
        if rounded <= self.buffer_bytes { rounded } else { bytes.next_multiple_of(least) }
    }

    /// The size of a buffer through which `len` bytes pass, of which `free` allows one.
    pub(crate) fn relay_bytes(&self, len: u64, free: u64) -> u64 {
        ((len + 15).min(CHUNK_BYTES).min(self.binding_bytes).min(free) / 16).max(1) * 16
    }
}
