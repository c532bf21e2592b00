//! The questions that each role answers for the planner.

use std::sync::Arc;

use gigabind_codegen::{Field, Program, Reflection, Strategy, Variant};

use crate::base::{Error, Mismatch, Result, within};
use crate::plan::buffer::{Buffer, Residency, TableUsage, Usage};
use crate::plan::caps::Caps;
use crate::plan::choice::Choice;
use crate::plan::stage::Stage;

/// A small job still gets staging for this many records or partial results, if limits allow.
pub(super) const SPARE_RECORDS: u64 = 1 << 16;

pub(crate) struct RolePlanner {
    /// Checks a buffer's length, and says how the buffer must move.
    pub usage: fn(&Subject) -> Result<Usage>,
    /// The strategy of the field at an index, in a job that is large enough for one.
    pub strategy: fn(&mut StrategyContext, usize, &Buffer) -> Strategy,
    /// Whether a workgroup's work at its start and end is worth spreading over more items.
    pub gains_from_rounds: fn(&StrategyContext, &Buffer) -> bool,
    /// Whether the bits of its result may depend on which items share a workgroup.
    pub depends_on_grouping: fn(&Program, &Field) -> bool,
    /// Whether the kernel writes all of the `out` field at an index, given the buffers of all its fields.
    pub is_overwritten: fn(&Program, usize, &[Buffer]) -> bool,
    /// The elements that this many items have of a field with this extent, if that is all it depends on.
    pub elements_of: fn(u64, u64) -> Option<u64>,
    /// Whether the field is right in a launch whose number of items only the device knows.
    pub allows_indirect: fn(&Field) -> bool,
    /// Whether a kernel of another stage must not make its chunk run again.
    pub forbids_replay: fn(&Field) -> bool,
    /// Whether it can be a view of an array that several stages share.
    pub can_share: bool,
    /// Whether items that write it can run again for the margins of a chunk, with no effect counted twice.
    pub can_repeat: bool,
    /// Whether a workgroup must run consecutive items, and each of them once.
    pub keeps_order: bool,
    /// Whether its accessors have a bound that a shader can be [told of](gigabind_codegen::KnownBound).
    pub has_bound: bool,
    /// Whether it is a setting of the kernel, and not data.
    pub is_setting: bool,
    /// Whether an item reads the elements of other items.
    pub reads_neighbours: bool,
    /// Whether the kernel binds the user's own memory, where that is on the device.
    pub binds_argument: bool,
    /// Whether a chunk's results may not fit, so that the chunk runs again.
    pub can_overflow: bool,
    /// Whether the results of consecutive parts of a job, end to end, are those of the whole.
    pub concatenates: bool,
    /// Whether what several ranks write to it can be put together.
    pub merges_across_ranks: bool,
}

impl RolePlanner {
    pub(super) const DEFAULT: Self = Self {
        usage: |_| Ok(Usage::Bound),
        strategy: |_, _, _| Strategy::Plain,
        gains_from_rounds: |_, _| false,
        depends_on_grouping: |_, _| false,
        is_overwritten: |_, _, _| false,
        elements_of: |_, _| None,
        allows_indirect: |field| !field.role.is_split(),
        forbids_replay: |_| false,
        can_share: false,
        can_repeat: false,
        keeps_order: false,
        has_bound: false,
        is_setting: false,
        reads_neighbours: false,
        binds_argument: true,
        can_overflow: false,
        concatenates: false,
        merges_across_ranks: false,
    };
}

/// What a role knows when it chooses a strategy.
pub(crate) struct StrategyContext<'a> {
    /// All of the job's.
    pub buffers: &'a [Buffer<'a>],
    pub first_item: u64,
    pub keeps_order: bool,
    pub caps: &'a Caps,
    pub choice: Choice,
    pub stage: &'a Stage<'a>,
    pub variant: &'a Variant,
    pub has_subgroups: bool,
    pub free_shared_bytes: u64,
}

impl StrategyContext<'_> {
    /// Takes workgroup memory for `variables` that have `bytes` in all, if that much is left.
    pub(super) fn take_shared(&mut self, bytes: u64, variables: u64) -> bool {
        // wgpu rounds each variable up to 16 bytes.
        let left = self.free_shared_bytes.checked_sub(bytes + 16 * variables);
        self.free_shared_bytes = left.unwrap_or(self.free_shared_bytes);
        left.is_some()
    }

    /// Whether items can keep lines of the field in registers. The lanes of a team have neighbouring elements,
    /// and so need none.
    pub(super) fn suits_lines(&self, buffer: &Buffer) -> bool {
        let program = self.stage.program();
        let is_aligned = match buffer.residency {
            Residency::Device(paged) => paged.is_in_vectors(16),
            _ => true,
        };
        is_aligned
            && [1, 2, 4].contains(&buffer.size)
            && !program.calls_quads(buffer.field)
            && self.variant.team_size() == 1
            && !self.caps.is_for_cpu
            && self.wants(!program.profile().is_large)
    }

    /// Whether to take a strategy that does not always pay, if the planner's `guess` is that it does.
    pub(super) fn wants(&self, guess: bool) -> bool {
        guess != self.choice.inverts_heuristics
    }
}

/// What a job's items are.
pub(crate) enum Domain {
    /// Those of item kernels.
    Items,
    /// Workgroups, with x fastest. With a split buffer, an item is all the workgroups of one x.
    Grid { workgroups: [u32; 3], reflection: Arc<Reflection> },
    /// There are none. The fields are only bound, for a pipeline of the user's own.
    Bindings,
}

/// The buffer that a role is asked about.
pub(crate) struct Subject<'a> {
    pub program: &'a Program,
    /// That of the buffer's stage.
    pub shape: &'a [u64],
    pub buffer: &'a Buffer<'a>,
    pub domain: &'a Domain,
}

impl Subject<'_> {
    pub(super) fn name(&self) -> String {
        self.buffer.field.name.clone()
    }

    pub(super) fn refuse<T>(&self, problem: Mismatch) -> Result<T> {
        Err(Error::mismatch(&self.program.signature().name, problem))
    }

    /// Refuses if `part` of the field needs more than the `available` of `limit`.
    pub(super) fn within(
        &self,
        part: &str,
        limit: &'static str,
        needed: u64,
        available: u64,
    ) -> Result<()> {
        let subject = || format!("{part} `{}` in `{}`", self.name(), self.program.signature().name);
        within(needed, available, limit, subject)
    }

    /// Refuses a buffer that is not a whole number of rows.
    pub(super) fn check_rows(&self) -> Result<()> {
        let Buffer { len, extent, .. } = *self.buffer;
        match len.is_multiple_of(extent) {
            true => Ok(()),
            false => self.refuse(Mismatch::Rows { field: self.name(), len, row: extent }),
        }
    }

    /// A table that accessors index with a `u32`, and that may be spread over several bindings.
    pub(super) fn indexed_table(&self) -> Result<TableUsage> {
        let Buffer { size, len, extent, .. } = *self.buffer;
        self.within("indexing", "the range of u32", len.max(extent), u32::MAX.into())?;
        Ok(TableUsage { size, binding_bytes: size * len.min(1), ..TableUsage::default() })
    }
}
