//! The questions that each role answers for the planner.

use std::sync::Arc;

use gigabind_codegen::{Program, Reflection};

use crate::base::{Error, Mismatch, Result, within};
use crate::plan::buffer::{Buffer, TableUsage, Usage};

/// A small job still gets staging for this many records or partial results, if limits allow.
pub(super) const SPARE_RECORDS: u64 = 1 << 16;

pub(crate) struct RolePlanner {
    /// Checks a buffer's length, and says how the buffer must move.
    pub usage: fn(&Subject) -> Result<Usage>,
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
        is_setting: false,
        reads_neighbours: false,
        binds_argument: true,
        can_overflow: false,
        concatenates: false,
        merges_across_ranks: false,
    };
}

/// What a job's items are.
pub(crate) enum Domain {
    /// Those of item kernels, with the extent along each axis if the job has a shape.
    Items { shape: Vec<u64> },
    /// Workgroups, with x fastest. With a split buffer, an item is all the workgroups of one x.
    Grid { workgroups: [u32; 3], reflection: Arc<Reflection> },
    /// There are none. The fields are only bound, for a pipeline of the user's own.
    Bindings,
}

/// The buffer that a role is asked about.
pub(crate) struct Subject<'a> {
    pub program: &'a Program,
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
