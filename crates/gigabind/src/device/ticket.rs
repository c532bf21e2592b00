//! Waits for a submission, and makes sure that it ran.
//!
//! A submission that failed can still map its buffers cleanly, over stale data. So each one ends
//! by changing the number on a receipt, which is checked before any result is believed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use gigabind_codegen::{FAULT_RECORD_BYTES, FaultRecord};

use super::{Command, Device, Kind, Span, memory};
use crate::Result;
use crate::sync::{Instant, Mode, Patience, Signal, lock};
use crate::tuning::WATCH_TIME;

/// A submission that somebody will wait for.
pub(crate) struct Ticket {
    pub(super) submission: Submission,
    /// Among the runtime's own submissions.
    pub(super) number: u64,
    /// Counts its mappings.
    pub(super) signal: Arc<Signal>,
    pub(super) receipt: Receipt,
    /// Whether the receipt takes a fault record too.
    pub(super) has_record: bool,
}

/// How to tell that a submission is done.
#[derive(Clone)]
pub(super) enum Submission {
    Polled(wgpu::SubmissionIndex),
    /// A browser cannot be polled, and calls back by itself.
    Announced(Arc<Signal>),
}

/// A number, and room for a fault record.
const RECEIPT_BYTES: u64 = 8 + FAULT_RECORD_BYTES as u64;

pub(super) struct Receipt {
    pub buffer: wgpu::Buffer,
    /// What it holds once its latest submission has run: one and zero in turn.
    number: u64,
}

impl Receipt {
    /// The command that copies `record` here.
    pub(super) fn fetch(&self, record: Span) -> Command {
        Command::Copy { to: Span::new(&self.buffer, 8, record.len), from: record }
    }
}

pub(super) struct Receipts {
    /// Holds zero and one.
    numbers: wgpu::Buffer,
    spare: Mutex<Vec<Receipt>>,
}

impl Receipts {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let numbers = memory::create(device, Kind::Device, 16);
        device.queue().write_buffer(&numbers, 8, &1_u64.to_le_bytes());
        Self { numbers, spare: Mutex::default() }
    }

    /// A receipt, and the command that stamps it.
    pub(super) fn take(&self, device: &Device) -> Result<(Receipt, Command)> {
        let spare = lock(&self.spare).pop();
        let receipt = match spare {
            Some(Receipt { buffer, number }) => Receipt { buffer, number: number ^ 1 },
            None => Receipt {
                buffer: device.allocating(RECEIPT_BYTES, || {
                    memory::create(&device.raw, Kind::Readback, RECEIPT_BYTES)
                })?,
                number: 1,
            },
        };
        let (from, to) =
            (Span::new(&self.numbers, 8 * receipt.number, 8), Span::new(&receipt.buffer, 0, 8));
        Ok((receipt, Command::Copy { from, to }))
    }
}

impl Device {
    /// Waits for a submission, and gives the fault that its [`Command::ReadFaults`] has found, if any.
    pub(crate) async fn wait(
        self: &Arc<Self>,
        ticket: Ticket,
        patience: Patience,
    ) -> Result<Option<FaultRecord>> {
        if let Submission::Polled(index) = ticket.submission.clone() {
            let device = Arc::clone(self);
            let wait = move || {
                device.poll_for(&ticket.signal, index, patience)?;
                device.redeem(ticket)
            };
            return patience.mode.block(wait).await;
        }
        self.check_can_wait(patience.mode, "a transfer")?;
        ticket.signal.arrival(patience).await?;
        self.await_rulings(patience).await?;
        self.redeem(ticket)
    }

    /// Waits for a submission that has no results, unless a browser would have to block for that.
    pub(super) async fn outwait(
        self: &Arc<Self>,
        submission: Submission,
        patience: Patience,
    ) -> Result<()> {
        match submission {
            Submission::Polled(index) => {
                let device = Arc::clone(self);
                patience.mode.block(move || device.poll(Some(index), patience)).await
            }
            Submission::Announced(_) if patience.mode == Mode::Blocking => Ok(()),
            Submission::Announced(signal) => signal.arrival(patience).await,
        }
    }

    fn poll_for(
        &self,
        signal: &Signal,
        index: wgpu::SubmissionIndex,
        patience: Patience,
    ) -> Result<()> {
        if patience.mode == Mode::Blocking && self.info.is_hardware() {
            self.watch(signal, WATCH_TIME.min(patience.remaining().unwrap_or(WATCH_TIME)))?;
        }
        // Another thread's poll may have taken the callbacks, and be running them still.
        while signal.is_pending() {
            self.poll(Some(index.clone()), patience)?;
            signal.outcome(Duration::from_millis(10));
        }
        Ok(())
    }

    fn redeem(&self, ticket: Ticket) -> Result<Option<FaultRecord>> {
        let outcome = ticket.signal.outcome(Duration::ZERO);
        let Receipt { buffer, number } = &ticket.receipt;
        let read = |view: wgpu::BufferView| {
            let record = view.strip_prefix(&number.to_le_bytes())?;
            Some(record.first_chunk().filter(|_| ticket.has_record).and_then(FaultRecord::read))
        };
        let (Some(true), Some(fault)) = (outcome, buffer.get_mapped_range(..).ok().and_then(read))
        else {
            return Err(self.lose("a submission did not run"));
        };
        self.guarded(|| buffer.unmap())?;
        self.vouch_for(ticket.number);
        lock(&self.queue.receipts.spare).push(ticket.receipt);
        Ok(fault)
    }

    /// Polls for up to `limit` without sleeping, as a driver is slow to wake a thread.
    fn watch(&self, signal: &Signal, limit: Duration) -> Result<()> {
        let started = Instant::now();
        while signal.is_pending() && started.elapsed() < limit {
            self.poll_once(wgpu::PollType::Poll)?;
            std::thread::yield_now();
        }
        Ok(())
    }

    pub(super) fn is_idle(&self) -> Result<bool> {
        Ok(self.poll_once(wgpu::PollType::Poll)?.is_some_and(|status| status.is_queue_empty()))
    }

    /// `None` if it timed out.
    fn poll_once(&self, how: wgpu::PollType) -> Result<Option<wgpu::PollStatus>> {
        let _turn = self.health.turn();
        // wgpu panics when the driver reports the device lost.
        match catch_unwind(AssertUnwindSafe(|| self.raw.poll(how))) {
            Ok(Ok(status)) => self.check_alive().map(|()| Some(status)),
            Ok(Err(wgpu::PollError::Timeout)) => Ok(None),
            Ok(Err(error)) => Err(self.lose(&error.to_string())),
            Err(_) => Err(self.lose("the driver failed while work was running")),
        }
    }

    /// Blocks until a submission is done, or the latest if none is named.
    fn poll(
        &self,
        submission_index: Option<wgpu::SubmissionIndex>,
        patience: Patience,
    ) -> Result<()> {
        // A wait that starts afresh gets over a wake-up that the driver loses, and lets the process
        // exit. "The latest" could move on meanwhile.
        const WAIT_TIME: Duration = Duration::from_millis(100);
        let afresh = submission_index.is_some().then_some(WAIT_TIME);
        loop {
            let wait = wgpu::PollType::Wait {
                submission_index: submission_index.clone(),
                timeout: [patience.remaining(), afresh].into_iter().flatten().min(),
            };
            if self.poll_once(wait)?.is_some() {
                return Ok(());
            }
            patience.check()?;
        }
    }

    /// Blocks until what has been submitted is done, for at most `limit`.
    pub(super) fn drain(&self, limit: Duration) {
        let _ = self.poll(None, Patience::new(Mode::Blocking, Some(limit)));
    }

    /// Blocks until the device has stopped working, however long that takes. A browser's cannot be waited for.
    pub(super) fn settle(&self) {
        if !self.health.is_webgpu {
            let _ = self.poll(None, Patience::new(Mode::Blocking, None));
        }
    }
}

/// Keeps a call from returning, even by error or panic, while the device can reach pinned memory.
pub(crate) struct Settle<'a>(Option<&'a Device>);

impl<'a> Settle<'a> {
    pub(crate) fn when(uses_pinned_memory: bool, device: &'a Device) -> Self {
        Self(uses_pinned_memory.then_some(device))
    }

    /// Lets the call return. One that succeeds has waited for all its work.
    pub(crate) fn end<T>(mut self, outcome: Result<T>) -> Result<T> {
        self.0 = self.0.filter(|_| outcome.is_err());
        let device = self.0;
        drop(self);
        // Settling may lose the device, which is then what the caller must know.
        device.map_or(Ok(()), Device::check_alive).and(outcome)
    }
}

impl Drop for Settle<'_> {
    fn drop(&mut self) {
        if let Some(device) = self.0 {
            let _ = device.flush();
            device.settle();
        }
    }
}
