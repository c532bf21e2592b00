//! Cuts a job into chunks that fit a device. It is pure arithmetic, and touches no device.
//!
//! A [`Workload`] is a signature with checked lengths. [`Plan::new`] adds a device's [`Caps`] and
//! a budget, and says which buffers the job needs and where each chunk may end. A [`Pace`] then
//! shortens the chunks of a slow kernel.

mod buffers;
mod caps;
mod conveyor;
mod cut;
mod grid;
mod pace;
mod rooms;
mod tables;
#[cfg(test)]
mod tests;
mod window;
mod workload;

use gigabind_codegen::{FaultChecks, Program, Role, Variant};
use wgpu::Features;

use crate::Result;
use crate::error::within;
pub(crate) use buffers::{Direction, IMPORT_ALIGN, Kind};
pub(crate) use caps::{BINDING_ARRAYS, Caps, Paged};
pub(crate) use conveyor::{Conveyor, memory_time};
pub(crate) use cut::Route;
pub(crate) use pace::{Pace, PaceBook};
pub(crate) use rooms::{Room, log_record_bytes};
pub(crate) use tables::TablePlan;
pub(crate) use workload::{Home, Load, Workload};

/// How one job runs on one device.
#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub workload: &'a Workload<'a>,
    caps: &'a Caps,
    pub variant: Variant,
    pub tables: Vec<TablePlan>,
    /// For each field, its buffers in a slot. A slot carries one chunk.
    pub rooms: Vec<Room>,
    /// How many chunks may be under way at once.
    pub slots: usize,
    /// The most items in a chunk that uses its slot for a split field.
    pub staged_items: u64,
    /// The most items in a chunk whose split fields are all bound where they lie.
    direct_items: u64,
    /// How many items come before the first at which pinned fields are aligned.
    head_items: u64,
    /// Whether the job as one chunk is known to be bound where it lies, which spares a launch the checks.
    is_in_place: bool,
}

impl<'a> Plan<'a> {
    /// Plans within `budget` bytes.
    pub(crate) fn new(workload: &'a Workload<'a>, caps: &'a Caps, budget: u64) -> Result<Self> {
        let mut variant = unchecked_variant(workload.program, caps)?;
        variant.overrides.clone_from(&workload.overrides);
        if !workload.is_bare {
            variant.faults = fault_checks(workload.program, caps, |field| workload.bound(field));
        }
        let mut plan = Self {
            workload,
            caps,
            variant,
            tables: Vec::new(),
            rooms: Vec::new(),
            slots: 1,
            staged_items: 1,
            direct_items: 1,
            head_items: 0,
            is_in_place: false,
        };
        plan.align();
        plan.place_tables(budget)?;
        plan.size_rooms(budget)?;
        Ok(plan)
    }

    /// The memory that the job takes, beyond its arguments.
    pub(crate) fn memory_bytes(&self) -> u64 {
        self.table_bytes() + self.slots as u64 * rooms::footprint(&self.rooms)
    }

    /// Whether a fault must be undone in the host's memory, because the job writes only split fields
    /// and the device borrows them.
    pub(crate) fn undoes_faults(&self) -> bool {
        let mut written = self.workload.fields().filter(|(_, field, _)| field.is_writable());
        self.variant.faults.any()
            && written
                .all(|(_, field, load)| field.role.is_split() && matches!(load.home, Home::Lent(_)))
    }

    /// How many workgroups run `items`.
    pub(crate) fn groups(&self, items: u64) -> u64 {
        self.workload.grid.map_or_else(
            || items.div_ceil(self.items_per_group()),
            |grid| items * grid.groups_per_item,
        )
    }

    /// A grid of at least `groups` workgroups.
    pub(crate) fn grid(&self, groups: u64) -> [u32; 3] {
        let rows = groups.div_ceil(self.caps.grid_axis).max(1);
        [groups.div_ceil(rows) as u32, rows as u32, 1]
    }

    fn items_per_group(&self) -> u64 {
        u64::from(self.variant.workgroup_size) * self.granule()
    }

    /// Chunks of a multiple of this many items keep every aligned field aligned.
    fn granule(&self) -> u64 {
        self.workload.program.items_per_thread(&self.variant).into()
    }

    fn subject(&self) -> String {
        format!("`{}`", self.workload.program.signature().name)
    }
}

/// What a shader must look out for, if `bound` gives each field's [`Workload::bound`].
fn fault_checks(program: &Program, caps: &Caps, bound: impl Fn(usize) -> u64) -> FaultChecks {
    let checks = FaultChecks {
        indices: program.can_leave_range(bound),
        loops: caps.loop_limit.is_some() && program.profile().has_long_loops,
        marks_texture: false,
    };
    FaultChecks {
        marks_texture: checks.any() && tables::storage_fields(program) >= caps.storage_bindings,
        ..checks
    }
}

/// The variant that runs unless the data is unaligned or paged.
pub(crate) fn default_variant(program: &Program, caps: &Caps) -> Result<Variant> {
    let faults = fault_checks(program, caps, |_| u64::MAX);
    Ok(Variant { faults, ..unchecked_variant(program, caps)? })
}

fn unchecked_variant(program: &Program, caps: &Caps) -> Result<Variant> {
    let signature = program.signature();
    let shared = program.profile().shared_bytes_per_thread;
    // wgpu rounds each workgroup variable up to 16 bytes.
    let padding =
        16 * signature.fields.iter().filter(|it| matches!(it.role, Role::Reduce(_))).count() as u64;
    let subject = || format!("the reductions of `{}`", signature.name);
    within(shared + padding, caps.shared_bytes, "max_compute_workgroup_storage_size", subject)?;
    let needed = |threads: u64| match threads {
        0..4 => shared * threads + padding,
        _ => shared * threads,
    };
    let mut workgroup_size = caps.workgroup_size;
    while needed(workgroup_size.into()) > caps.shared_bytes {
        workgroup_size /= 2;
    }
    let float_atomics = caps.features.contains(Features::SHADER_FLOAT32_ATOMIC);
    let Caps { immediate_bytes, is_for_cpu, is_checked, isolates_short_row, .. } = *caps;
    Ok(Variant {
        workgroup_size,
        is_for_cpu,
        is_checked,
        isolates_short_row,
        float_atomics,
        immediate_bytes,
        ..Variant::default()
    })
}
