//! Brings the faults of queued and recorded launches, which no call waits for, to a later call.
//!
//! The thread that queued a launch learns of its fault at its next read or `wait`. So does any thread
//! that reads what the launch wrote, or what was computed from that. A read of other data by another
//! thread neither fails nor uses the report up.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::dependencies::{FaultQuery, LaunchGuard, LaunchState, UncheckedLaunches, contains};
use super::driver::Driver;
use super::fault_sink::FaultSinks;
use super::queue::Queue;
use crate::base::{Deadline, Error, Result, lock};
use crate::command::{Command, CommandList};
use crate::kernel::Kernel;

pub(crate) struct QueuedFaults {
    pub sinks: FaultSinks,
    /// The queued launches that may have had a fault.
    unchecked: Mutex<Vec<Arc<UncheckedLaunches>>>,
}

impl QueuedFaults {
    pub(super) fn new(driver: &Arc<Driver>) -> Self {
        Self { sinks: FaultSinks::new(driver), unchecked: Mutex::default() }
    }

    /// Where this thread's queued launches of `kernel` report.
    pub(crate) fn begin_launches(&self, kernel: &Arc<Kernel>) -> Result<LaunchGuard> {
        let (thread, mut all) = (thread::current().id(), lock(&self.unchecked));
        let serves = |it: &&Arc<UncheckedLaunches>| {
            it.thread == thread
                && it.sink.kernel.id == kernel.id
                && matches!(*lock(&it.state), LaunchState::Open)
        };
        let launches = match all.iter().find(serves) {
            Some(known) => Arc::clone(known),
            None => {
                let (sink, (uses, users)) = (self.sinks.take(kernel)?, Default::default());
                let state = Mutex::new(LaunchState::Open);
                let launches = UncheckedLaunches { sink, thread, uses, users, state };
                Arc::clone(all.push_mut(Arc::new(launches)))
            }
        };
        launches.uses.fetch_add(1, Ordering::SeqCst);
        launches.users.fetch_add(1, Ordering::SeqCst);
        Ok(LaunchGuard(launches))
    }

    /// Waits for the unchecked launches that concern `query`, and gives the earliest of their faults.
    pub(crate) async fn check(
        &self,
        queue: &Queue,
        query: FaultQuery<'_>,
        deadline: Deadline,
    ) -> Result<()> {
        let thread = thread::current().id();
        let (mut reads, is_wait) = (Vec::new(), matches!(query, FaultQuery::Wait));
        // The lock keeps a record from passing to other launches before its read is submitted.
        for launches in &*lock(&self.unchecked) {
            if is_wait || launches.thread == thread || query.reads(launches) {
                let is_idle = launches.users.load(Ordering::SeqCst) == 0;
                let uses = is_idle.then(|| launches.uses.load(Ordering::SeqCst));
                let read = CommandList(vec![Command::ReadFaults(launches.sink.span())]);
                reads.push((Arc::clone(launches), uses, queue.submit(read, Vec::new())?));
            }
        }
        let mut concerned = Vec::new();
        for (launches, uses, fence) in reads {
            let found = queue.wait(fence, deadline).await?.pop().flatten();
            match launches.sink.fault(found) {
                Some(error) => {
                    self.note_fault(queue, &launches, error, found.map_or(0, |it| it.launch))?
                }
                None => self.close_if_unused(&launches, uses),
            }
            concerned.push(launches);
        }
        if let FaultQuery::Read(dependencies) = query {
            concerned.extend_from_slice(dependencies);
        }
        let faults =
            concerned.iter().filter_map(|it| it.take_fault(query.reads(it), query, thread));
        faults.min_by_key(|(launch, _)| *launch).map_or(Ok(()), |(_, error)| Err(error))
    }

    /// Keeps `error` on the host, and clears the record for any launch that has yet to be submitted.
    fn note_fault(
        &self,
        queue: &Queue,
        launches: &Arc<UncheckedLaunches>,
        error: Error,
        launch: u32,
    ) -> Result<()> {
        let all = lock(&self.unchecked);
        *lock(&launches.state) =
            LaunchState::Failed { error, launch, is_reported: false, is_reported_to_thread: false };
        let clear = CommandList(vec![Command::Clear(launches.sink.span())]);
        if contains(&all, launches) { queue.enqueue(clear, Duration::ZERO) } else { Ok(()) }
    }

    /// Stops reading a record that was found clear, if nothing has been launched since `uses`.
    fn close_if_unused(&self, launches: &Arc<UncheckedLaunches>, uses: Option<u64>) {
        let mut all = lock(&self.unchecked);
        let mut state = lock(&launches.state);
        // The device and the caller hold one handle each, and arrays any others.
        let is_unreported = matches!(*state, LaunchState::Failed { is_reported, is_reported_to_thread: false, .. }
            if !is_reported || Arc::strong_count(launches) > 2);
        let is_unused = uses == Some(launches.uses.load(Ordering::SeqCst));
        if is_unused && !is_unreported && contains(&all, launches) {
            all.retain(|it| !Arc::ptr_eq(it, launches));
            self.sinks.reuse(&launches.sink);
            if matches!(*state, LaunchState::Open) {
                *state = LaunchState::Closed;
            }
        }
    }
}
