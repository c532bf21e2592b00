//! What the code of a role is given.

use super::chunk::Chunk;
use super::inputs::Input;
use super::slot::Slot;
use crate::backend::{Device, Region};
use crate::base::{Boxed, Result};
use crate::command::ChunkCommands;
use crate::plan::Plan;

/// All that stays the same from chunk to chunk on one device.
pub(super) struct Context<'r> {
    pub device: &'r Device,
    pub plan: Box<Plan<'r>>,
    /// For each buffer.
    pub inputs: &'r [Input<'r>],
    /// Where the count of items or the grid lies, if the job is indirect.
    pub indirect: Option<&'r Region>,
    /// Whether no other rank has earlier items. Only then do reductions build on what they hold.
    pub is_first_rank: bool,
}

/// Lets a role run the kernels outside the chunk loop, as it must when results overflow or need merging.
pub(super) trait RunAlone<'a>: Send + Sync {
    fn context(&self) -> &Context<'_>;

    /// Copies `chunk` into `slot`, runs it, and waits. The results are left in the slot.
    fn run_alone<'s>(
        &'s mut self,
        slot: &'s mut Slot,
        chunk: &'s mut Chunk<'a>,
    ) -> Boxed<'s, Result<ChunkCommands>>;
}
