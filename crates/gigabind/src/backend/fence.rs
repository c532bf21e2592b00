//! Waits for a submission, and makes sure that it ran.
//!
//! A submission that failed can still map its buffers cleanly, over stale data. So each one ends by
//! changing a completion marker, which is checked before any result is believed.

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gigabind_codegen::{FAULT_RECORD_BYTES, FaultRecord};
use web_time::Instant;

use super::driver::Driver;
use super::pass_counter::PassCounter;
use super::resources::Handle;
use crate::base::tuning::SPIN_TIME;
use crate::base::{Countdown, Deadline, Mode, Result, lock, without_yielding};
use crate::command::{Command, CommandList};
use crate::plan::{BufferKind, PerStage};

/// A submission that somebody will wait for.
pub(crate) struct Fence {
    pub(super) submission: Submission,
    /// Among the runtime's own submissions.
    pub(super) number: u64,
    /// How many passes the [`PassCounter`] has counted once it has run. The count wraps.
    pub(super) passes: u32,
    pub(super) mappings: Arc<Countdown>,
    pub(super) marker: CompletionMarker,
}

/// What each [`Command::ReadFaults`] of a submission has found.
pub(crate) type FaultRecords = PerStage<Option<FaultRecord>>;

/// How to tell that a submission is done.
#[derive(Clone)]
pub(super) enum Submission {
    Polled(wgpu::SubmissionIndex),
    /// A browser cannot be polled, and calls back by itself.
    Announced(Arc<Countdown>),
}

/// A small readback buffer: a number, the count of passes, and then fault records.
pub(super) struct CompletionMarker {
    pub buffer: Handle<wgpu::Buffer>,
    /// What it holds once its latest submission has run: one and zero in turn.
    number: u32,
    records: u64,
}

pub(super) struct CompletionMarkers {
    /// Holds zero and one, each followed by the count of passes.
    numbers: Handle<wgpu::Buffer>,
    /// Present on Metal. Elsewhere a submission runs whole or loses the device, and the count stays zero.
    pub pass_counter: Option<PassCounter>,
    spare: Mutex<Vec<CompletionMarker>>,
}

impl CompletionMarkers {
    /// The caller guards this.
    pub(super) fn new(driver: &Driver) -> Self {
        let numbers = driver.create_buffer(BufferKind::Device, 16);
        driver.queue.write_buffer(&numbers, 8, &1_u32.to_le_bytes());
        let pass_counter = driver.caps.is_metal.then(|| PassCounter::new(driver, &numbers));
        Self { numbers: driver.resources.register(numbers), pass_counter, spare: Mutex::default() }
    }

    /// Has `commands` copy their fault records to a marker, and change that at their end.
    pub(super) fn attach(
        &self,
        driver: &Driver,
        commands: &mut CommandList,
    ) -> Result<CompletionMarker> {
        let record_at = |index: u64| 8 + index * FAULT_RECORD_BYTES as u64;
        let records =
            commands.iter().filter(|it| matches!(it, Command::ReadFaults(_))).count() as u64;
        let size = record_at(records.max(1));
        let spare = lock(&self.spare).pop().filter(|it| it.buffer.value.size() >= size);
        let (buffer, number) = match spare {
            Some(marker) => (marker.buffer, marker.number ^ 1),
            None => (driver.own_buffer(BufferKind::Readback, size)?, 1),
        };
        let reads = commands.iter_mut().filter_map(|it| match *it {
            Command::ReadFaults(from) => Some((it, from)),
            _ => None,
        });
        for (index, (command, from)) in (0..).zip(reads) {
            *command = Command::Copy { from, to: buffer.span(record_at(index), from.len) };
        }
        commands.push(Command::Copy {
            from: self.numbers.span(8 * u64::from(number), 8),
            to: buffer.span(0, 8),
        });
        Ok(CompletionMarker { buffer, number, records })
    }

    /// Waits for `fence`, and loses the device if its submission did not run.
    pub(super) async fn wait(
        &self,
        driver: &Arc<Driver>,
        fence: Fence,
        deadline: Deadline,
    ) -> Result<FaultRecords> {
        let Fence { submission, passes, mappings, marker, .. } = fence;
        if let Submission::Polled(index) = submission {
            let (driver, mappings) = (Arc::clone(driver), Arc::clone(&mappings));
            deadline.mode.block(move || poll_for(&driver, &mappings, index, deadline)).await?;
        } else {
            driver.check_can_wait(deadline.mode, "a transfer")?;
            mappings.wait(deadline).await?;
            driver.health.confirm_all(deadline).await?;
        }
        let read = |view: wgpu::BufferView| {
            let (records, _) =
                view.strip_prefix(bytemuck::bytes_of(&[marker.number, passes]))?.as_chunks();
            Some(records.iter().take(marker.records as usize).map(FaultRecord::read).collect())
        };
        let records = marker.buffer.value.get_mapped_range(..).ok().and_then(read);
        let records = records.filter(|_| mappings.has_succeeded());
        let records =
            records.ok_or_else(|| driver.health.lose("a submission did not run to its end"))?;
        driver.guarded(|| marker.buffer.value.unmap())?;
        lock(&self.spare).push(marker);
        Ok(records)
    }
}

impl Submission {
    /// Waits for one that has no results, unless a browser would have to block for that.
    pub(super) async fn wait(self, driver: &Arc<Driver>, deadline: Deadline) -> Result<()> {
        match self {
            Self::Polled(index) => {
                let driver = Arc::clone(driver);
                deadline.mode.block(move || driver.block_until(Some(index), deadline)).await
            }
            Self::Announced(_) if deadline.mode == Mode::Blocking => Ok(()),
            Self::Announced(done) => done.wait(deadline).await,
        }
    }
}

fn poll_for(
    driver: &Driver,
    mappings: &Countdown,
    index: wgpu::SubmissionIndex,
    deadline: Deadline,
) -> Result<()> {
    if deadline.mode == Mode::Blocking && driver.info.is_hardware() {
        // This polls without sleeping at first, as a driver is slow to wake a thread.
        let (started, limit) =
            (Instant::now(), SPIN_TIME.min(deadline.remaining().unwrap_or(SPIN_TIME)));
        while mappings.is_pending() && started.elapsed() < limit {
            driver.poll(wgpu::PollType::Poll)?;
            std::thread::yield_now();
        }
    }
    while mappings.is_pending() {
        driver.block_until(Some(index.clone()), deadline)?;
        // Another thread's poll may have taken the callbacks, and be running them still.
        let briefly = Deadline::new(Mode::Blocking, Some(Duration::from_millis(10)));
        let _ = without_yielding(pin!(mappings.wait(briefly)));
    }
    Ok(())
}
