//! Hands out a job's items in order, and takes their results in that same order.
//!
//! Results reach the user's memory only in a chunk's turn, which comes when every earlier chunk
//! has succeeded. That is what makes `resume_at` exact.

use std::ops::{ControlFlow, Range};
use std::sync::{Condvar, Mutex};

use gigabind_codegen::Role;

use super::append::Appended;
use super::fields::Output;
use super::reduce::Reduced;
use crate::plan::Workload;
use crate::sync::{lock, wait_while};
use crate::{Error, Progress, Result};

pub(crate) type Callback<'a> = Box<dyn FnMut(Progress) -> ControlFlow<()> + Send + 'a>;

/// Some items, and the host memory that they alone write.
pub(super) struct Chunk<'a> {
    pub items: Range<u64>,
    /// For each field, its share if it is split, written and on the host; or else nothing.
    pub shares: Vec<&'a mut [u8]>,
}

impl<'a> Chunk<'a> {
    pub(super) fn len(&self) -> u64 {
        self.items.end - self.items.start
    }

    /// Takes its first `count` items away.
    pub(super) fn take(&mut self, count: u64, workload: &Workload) -> Self {
        let first = self.items.start;
        let take = |(index, share): (usize, &mut &'a mut [u8])| match share.is_empty() {
            true => Default::default(),
            false => {
                let bytes = workload.bytes_before(index, first + count)
                    - workload.bytes_before(index, first);
                share.split_off_mut(..bytes as usize).unwrap_or_default()
            }
        };
        let shares = self.shares.iter_mut().enumerate().map(take).collect();
        self.items.start += count;
        Self { items: self.items.start - count..self.items.start, shares }
    }
}

/// What a job gathers on the host, each with its field's index.
#[derive(Default)]
pub(super) struct Results<'a> {
    pub reductions: Vec<(usize, Reduced<'a>)>,
    pub appends: Vec<(usize, Appended<'a>)>,
    pub tables: Vec<(usize, &'a mut [u8])>,
    pub on_progress: Option<Callback<'a>>,
}

pub(super) struct Schedule<'a> {
    range: Range<u64>,
    pub is_watched: bool,
    state: Mutex<State<'a>>,
    turn_ended: Condvar,
}

struct State<'a> {
    unclaimed: Chunk<'a>,
    /// The items before this one have had their turn.
    committed: u64,
    /// Absent while somebody has the turn.
    results: Option<Results<'a>>,
    is_cancelled: bool,
    failure: Option<Error>,
    /// Whether the user's data holds effects of items that have not had their turn.
    is_ahead: bool,
    /// Where the latest chunk that ran in the user's memory ends, and whether that was all it wrote.
    written: (u64, bool),
    waiting: usize,
}

/// The right to write results. Dropping it without [`Turn::commit`] leaves the position as it was.
pub(super) struct Turn<'s, 'a> {
    schedule: &'s Schedule<'a>,
    pub results: Results<'a>,
    committed: u64,
}

impl<'a> Schedule<'a> {
    pub(super) fn new(
        workload: &Workload,
        outputs: Vec<Output<'a>>,
        on_progress: Option<Callback<'a>>,
    ) -> Self {
        let range = workload.range.clone();
        let is_watched = on_progress.is_some();
        let mut results = Results { on_progress, ..Results::default() };
        let mut shares = Vec::with_capacity(outputs.len());
        for ((index, field, _), output) in workload.fields().zip(outputs) {
            let mut share: &mut [u8] = &mut [];
            match (output, &field.role) {
                (Output::Vector(vector), _) => {
                    results.appends.push((index, Appended::new(field, vector)))
                }
                (Output::Bytes(bytes), Role::Reduce(how)) => {
                    results.reductions.push((index, Reduced::new(field, how, bytes)))
                }
                (Output::Bytes([]), _) => {}
                (Output::Bytes(bytes), role) if role.is_table() => {
                    results.tables.push((index, bytes))
                }
                (Output::Bytes(bytes), _) => {
                    let [start, end] = [range.start, range.end]
                        .map(|item| workload.bytes_before(index, item) as usize);
                    // A rank's range may be empty, and then lie anywhere.
                    share = if start < end { &mut bytes[start..end] } else { &mut [] };
                }
            }
            shares.push(share);
        }
        let state = State {
            unclaimed: Chunk { items: range.clone(), shares },
            committed: range.start,
            results: Some(results),
            is_cancelled: false,
            failure: None,
            is_ahead: false,
            written: (range.start, true),
            waiting: 0,
        };
        Self { range, is_watched, state: Mutex::new(state), turn_ended: Condvar::new() }
    }

    /// The next chunk, of as many items as `cut` says for its start.
    pub(super) fn claim(
        &self,
        workload: &Workload,
        cut: impl FnOnce(u64) -> u64,
    ) -> Option<Chunk<'a>> {
        let mut state = lock(&self.state);
        let is_open = state.unclaimed.len() > 0 && !state.is_cancelled && state.failure.is_none();
        is_open.then(|| {
            let count = cut(state.unclaimed.items.start);
            state.unclaimed.take(count, workload)
        })
    }

    /// Waits for the turn of the chunk that starts at `item`. Only another device can delay it.
    pub(super) fn turn_of(&self, item: u64) -> Result<Turn<'_, 'a>> {
        let mut state = lock(&self.state);
        state.waiting += 1;
        state = wait_while(&self.turn_ended, state, None, |it| {
            it.failure.is_none() && (it.committed != item || it.results.is_none())
        });
        state.waiting -= 1;
        match &state.failure {
            Some(failure) => Err(failure.clone()),
            None => Ok(Turn {
                schedule: self,
                results: state.results.take().unwrap_or_default(),
                committed: item,
            }),
        }
    }

    /// The results, before any device has started or after all have stopped.
    pub(super) fn turn_alone(&self) -> Turn<'_, 'a> {
        let mut state = lock(&self.state);
        Turn {
            schedule: self,
            results: state.results.take().unwrap_or_default(),
            committed: state.committed,
        }
    }

    pub(super) fn fail(&self, error: Error) {
        lock(&self.state).failure.get_or_insert(error);
        self.turn_ended.notify_all();
    }

    pub(super) fn failure(&self) -> Option<Error> {
        lock(&self.state).failure.clone()
    }

    /// Notes whether the user's data is out of step with the items that have had their turn.
    pub(super) fn set_ahead(&self, is_ahead: bool) {
        lock(&self.state).is_ahead = is_ahead;
    }

    /// Notes that the items before `end` have had some effects in the user's memory, or all of them.
    pub(super) fn note_written(&self, end: u64, is_all: bool) {
        lock(&self.state).written = (end, is_all);
    }

    /// The item before which the user's data holds every effect, and from which it holds none.
    pub(super) fn exact_position(&self) -> Option<u64> {
        let state = lock(&self.state);
        let (end, is_all) = state.written;
        (!state.is_ahead && (is_all || end <= state.committed)).then_some(state.committed.max(end))
    }
}

impl Turn<'_, '_> {
    pub(super) fn has_progressed(&self) -> bool {
        self.committed > self.schedule.range.start
    }

    pub(super) fn is_complete(&self) -> bool {
        self.committed == self.schedule.range.end
    }

    /// Notes that the results now hold the items before `end`, and tells the user.
    pub(super) fn commit(&mut self, end: u64) {
        self.committed = end;
        let range = &self.schedule.range;
        let appended = self.results.appends.iter().map(|(_, it)| it.count).sum();
        let progress =
            Progress { done: end - range.start, total: range.end - range.start, appended };
        if self.results.on_progress.as_mut().is_some_and(|callback| callback(progress).is_break()) {
            self.results.on_progress = None;
            lock(&self.schedule.state).is_cancelled = true;
        }
    }
}

impl Drop for Turn<'_, '_> {
    fn drop(&mut self) {
        let mut state = lock(&self.schedule.state);
        state.committed = self.committed;
        state.results = Some(std::mem::take(&mut self.results));
        if state.waiting > 0 {
            self.schedule.turn_ended.notify_all();
        }
    }
}

/// Stops the other devices if this one's thread panics, as they would wait for its turns for ever.
pub(super) struct FailOnPanic<'s, 'a>(pub &'s Schedule<'a>);

impl Drop for FailOnPanic<'_, '_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.fail(Error::Cancelled { resume_at: None });
        }
    }
}
