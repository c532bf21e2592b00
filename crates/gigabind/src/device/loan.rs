//! Host memory that the embedded backend borrows for one submission, and works in where it lies.

use std::sync::Mutex;

use super::{Command, Device, Kind, Remap, Span, Ticket, memory};
use crate::embedded::Loan;
use crate::sync::lock;
use crate::{Result, embedded};

/// The buffers that commands name in place of loans, by the loan's number.
#[derive(Default)]
pub(super) struct StandIns(Mutex<Vec<wgpu::Buffer>>);

impl Device {
    /// The first `len` bytes of the loan of this `number`.
    pub(crate) fn loan(&self, number: usize, len: u64) -> Result<Span> {
        let mut buffers = lock(&self.stand_ins.0);
        for number in buffers.len()..=number {
            let buffer = self.allocating(0, || memory::create(&self.raw, Kind::Device, 0))?;
            embedded::stand_in(&buffer, number);
            buffers.push(buffer);
        }
        Ok(Span::new(&buffers[number], 0, len))
    }

    /// [`submit`](Self::submit), for commands that name `loans`. They run before this returns.
    ///
    /// Also says whether they did run, which may be so even if the ticket fails.
    pub(crate) fn submit_lending(
        &self,
        commands: Vec<Command>,
        remaps: Vec<Remap>,
        loans: &mut [Loan],
    ) -> (Result<Ticket>, bool) {
        embedded::lend(&self.raw, loans, || self.submit(commands, remaps))
    }
}
