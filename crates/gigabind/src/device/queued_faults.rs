//! Brings the faults of queued and recorded launches, which no call waits for, to a later call.
//!
//! The thread that queued a launch learns of its fault at its next read or `wait`. So does any thread
//! that reads what the launch wrote, or what was computed from that. A read of other data by another
//! thread neither fails nor uses the report up.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::{Command, Device, FaultSink};
use crate::kernel::Kernel;
use crate::sync::{Patience, lock};
use crate::{Error, Result};

/// The launches of one kernel by one thread, since they were last known to be sound.
pub(crate) struct Unchecked {
    pub sink: Arc<FaultSink>,
    thread: ThreadId,
    /// How many [`Launching`]s it has had, and how many are left.
    uses: AtomicU64,
    users: AtomicUsize,
    state: Mutex<State>,
}

enum State {
    Open,
    Failed { error: Error, launch: u32, is_told: bool, is_told_to_thread: bool },
    Closed,
}

/// Held for as long as launches may still be submitted.
pub(crate) struct Launching(pub Arc<Unchecked>);

impl Drop for Launching {
    fn drop(&mut self) {
        self.0.users.fetch_sub(1, Ordering::SeqCst);
    }
}

/// The unchecked launches that the contents of an array or a texture depend on.
#[derive(Default)]
pub(crate) struct Dependencies(Mutex<Vec<Arc<Unchecked>>>);

impl Dependencies {
    pub(crate) fn get(&self) -> Vec<Arc<Unchecked>> {
        let mut known = lock(&self.0);
        known.retain(|it| !matches!(*lock(&it.state), State::Closed));
        known.clone()
    }

    pub(crate) fn add(&self, launches: &[Arc<Unchecked>]) {
        for launches in launches {
            let mut known = lock(&self.0);
            if !contains(&known, launches) {
                known.push(Arc::clone(launches));
            }
        }
    }
}

fn contains(all: &[Arc<Unchecked>], one: &Arc<Unchecked>) -> bool {
    all.iter().any(|it| Arc::ptr_eq(it, one))
}

/// A call that may have a fault to report.
#[derive(Clone, Copy)]
pub(crate) enum Asker<'a> {
    /// It brings data to the host, which has these dependencies.
    Read(&'a [Arc<Unchecked>]),
    Wait,
}

impl Asker<'_> {
    fn reads(self, launches: &Arc<Unchecked>) -> bool {
        matches!(self, Self::Read(dependencies) if contains(dependencies, launches))
    }
}

impl Device {
    /// Where this thread's queued launches of `kernel` report.
    pub(crate) fn launching(&self, kernel: &Arc<Kernel>) -> Result<Launching> {
        let (thread, mut all) = (thread::current().id(), lock(&self.unchecked));
        let serves = |it: &&Arc<Unchecked>| {
            it.thread == thread
                && it.sink.kernel.id == kernel.id
                && matches!(*lock(&it.state), State::Open)
        };
        let launches = match all.iter().find(serves) {
            Some(known) => Arc::clone(known),
            None => {
                let (sink, (uses, users)) =
                    (Arc::new(self.fault_sink(kernel)?), Default::default());
                let state = Mutex::new(State::Open);
                Arc::clone(all.push_mut(Arc::new(Unchecked { sink, thread, uses, users, state })))
            }
        };
        launches.uses.fetch_add(1, Ordering::SeqCst);
        launches.users.fetch_add(1, Ordering::SeqCst);
        Ok(Launching(launches))
    }

    /// Waits for the unchecked launches that concern `asker`, and gives the earliest of their faults.
    pub(crate) async fn check_queued(
        self: &Arc<Self>,
        asker: Asker<'_>,
        patience: Patience,
    ) -> Result<()> {
        let thread = thread::current().id();
        let mut reads = Vec::new();
        // The lock keeps a record from passing to other launches before its read is submitted.
        for launches in &*lock(&self.unchecked) {
            if launches.thread == thread || matches!(asker, Asker::Wait) || asker.reads(launches) {
                let is_idle = launches.users.load(Ordering::SeqCst) == 0;
                let uses = is_idle.then(|| launches.uses.load(Ordering::SeqCst));
                let ticket =
                    self.submit(vec![Command::ReadFaults(launches.sink.span())], Vec::new())?;
                reads.push((Arc::clone(launches), uses, ticket));
            }
        }
        let mut concerned = Vec::new();
        for (launches, uses, ticket) in reads {
            let found = self.wait(ticket, patience).await?;
            match launches.sink.fault(found) {
                Some(error) => {
                    self.note_fault(&launches, error, found.map_or(0, |it| it.launch))?
                }
                None => self.close_if_unused(&launches, uses),
            }
            concerned.push(launches);
        }
        if let Asker::Read(dependencies) = asker {
            concerned.extend_from_slice(dependencies);
        }
        let faults = concerned.iter().filter_map(|it| it.tell(asker.reads(it), asker, thread));
        faults.min_by_key(|(launch, _)| *launch).map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Keeps `error` on the host, and clears the record for any launch that has yet to be submitted.
    fn note_fault(&self, launches: &Arc<Unchecked>, error: Error, launch: u32) -> Result<()> {
        let all = lock(&self.unchecked);
        *lock(&launches.state) =
            State::Failed { error, launch, is_told: false, is_told_to_thread: false };
        match contains(&all, launches) {
            true => self.enqueue(vec![Command::Clear(launches.sink.span())], Duration::ZERO),
            false => Ok(()),
        }
    }

    /// Stops reading a record that was found clear, if nothing has been launched since `uses`.
    fn close_if_unused(&self, launches: &Arc<Unchecked>, uses: Option<u64>) {
        let mut all = lock(&self.unchecked);
        let mut state = lock(&launches.state);
        // The device and the caller hold one handle each, and arrays any others.
        let is_owed = matches!(*state, State::Failed { is_told, is_told_to_thread: false, .. }
            if !is_told || Arc::strong_count(launches) > 2);
        if uses == Some(launches.uses.load(Ordering::SeqCst))
            && !is_owed
            && contains(&all, launches)
        {
            all.retain(|it| !Arc::ptr_eq(it, launches));
            self.reuse_record(&launches.sink);
            if matches!(*state, State::Open) {
                *state = State::Closed;
            }
        }
    }
}

impl Unchecked {
    /// Its fault and that launch's number, if `asker` on `thread` must be told.
    fn tell(&self, is_read: bool, asker: Asker, thread: ThreadId) -> Option<(u32, Error)> {
        let mut state = lock(&self.state);
        let State::Failed { error, launch, is_told, is_told_to_thread } = &mut *state else {
            return None;
        };
        let (is_own, is_wait) = (self.thread == thread, matches!(asker, Asker::Wait));
        let is_due = is_read || is_own && !*is_told_to_thread || is_wait && !*is_told;
        let fault = is_due.then(|| (*launch, error.clone()));
        *is_told = true;
        *is_told_to_thread |= is_own;
        // Any other asker may not be the one who will use the data.
        if is_read || is_own && is_wait {
            *state = State::Closed;
        }
        fault
    }
}
