//! Remembers who has read and written each place in memory, to find data races.

use std::collections::HashMap;
use std::sync::Mutex;

/// One read or write.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Touch {
    /// The item, which is zero in workgroup memory, and which of its invocations.
    pub by: (u64, u32),
    /// The program's check that noted it.
    pub check: u32,
    /// What it wrote, if it did.
    pub written: Option<u32>,
    /// How many barriers the invocation had passed: its subgroup's in workgroup memory, and `storageBarrier()` in a table.
    pub barriers: u32,
}

/// The reads and the writes of one place. Two of each are enough, as one of those is not the next toucher's own.
#[derive(Debug, Default)]
pub(crate) struct History([[Option<Touch>; 2]; 2]);

impl History {
    /// Adds `touch`, and gives an earlier one that it races with. Writes of one value do not race with each other.
    pub(crate) fn add(
        &mut self,
        touch: Touch,
        is_ordered: impl Fn(&Touch) -> bool,
    ) -> Option<Touch> {
        let races =
            |it: &&Touch| it.by != touch.by && it.written != touch.written && !is_ordered(it);
        let rival = self.0.as_flattened().iter().flatten().find(races).copied();
        let [first, second] = &mut self.0[usize::from(touch.written.is_some())];
        *(if first.is_none_or(|it| it.by == touch.by) { first } else { second }) = Some(touch);
        rival
    }
}

/// The accesses to tables that the items of a job have made so far, in any of its dispatches.
#[derive(Debug, Default)]
pub struct TableAccesses(pub(crate) Mutex<HashMap<[u32; 2], History>>);
