//! The chunks that one device has been given, and their submission.

use std::collections::VecDeque;

use super::orders::{Orders, Pass, Station};
use super::schedule::Chunk;
use super::slot::Slot;
use crate::Result;
use crate::device::Ticket;
use crate::sync::Instant;

pub(super) struct Flight<'a> {
    pub slot: Slot,
    pub chunk: Chunk<'a>,
    pub pass: Pass<'static>,
    pub orders: Orders,
    pub submitted: Instant,
    /// Whether it had the device to itself, so that its time is its own.
    pub is_alone: bool,
    /// Absent until its download has been submitted too.
    ticket: Option<Ticket>,
}

/// A chunk whose slot the host has filled.
pub(super) struct Filled<'a> {
    pub slot: Slot,
    pub chunk: Chunk<'a>,
    pub pushes_per_item: Option<f64>,
}

/// Oldest first.
#[derive(Default)]
pub(super) struct Flights<'a>(VecDeque<Flight<'a>>);

impl<'a> Flights<'a> {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// The oldest, if all of it has been submitted.
    pub(super) fn take_oldest(&mut self) -> Option<(Flight<'a>, Ticket)> {
        let ticket = self.0.front_mut()?.ticket.take()?;
        Some((self.0.pop_front()?, ticket))
    }

    /// Submits the download that was held back, and then `filled`. If `is_duplex`, that holds its
    /// own download back in turn, so that it travels beside the next upload.
    pub(super) fn submit(
        &mut self,
        station: &Station,
        filled: Option<Filled<'a>>,
        is_duplex: bool,
    ) -> Result<()> {
        let device = station.device;
        let mut newest = filled.map(|it| it.take_off(station, self.0.is_empty())).transpose()?;
        let mut run = newest.as_mut().map_or(Vec::new(), |it| std::mem::take(&mut it.orders.run));
        if let Some(held) = self.0.back_mut().filter(|flight| flight.ticket.is_none()) {
            let commands = held.orders.download.drain(..).chain(run.drain(..)).collect();
            held.ticket = Some(device.submit(commands, held.slot.remaps())?);
        }
        let Some(mut newest) = newest else { return Ok(()) };
        if !is_duplex {
            run.append(&mut newest.orders.download);
            newest.ticket = Some(station.submit(run, &mut newest.slot, Some(&mut newest.chunk))?);
        } else if !run.is_empty() {
            device.submit_now(run)?;
        }
        self.0.iter_mut().for_each(|flight| flight.is_alone = false);
        self.0.push_back(newest);
        Ok(())
    }
}

impl<'a> Filled<'a> {
    fn take_off(self, station: &Station, is_alone: bool) -> Result<Flight<'a>> {
        let Self { mut slot, chunk, pushes_per_item } = self;
        let pass = Pass { items: chunk.items.clone(), pushes_per_item, ..Pass::default() };
        let orders = station.hand_over(&mut slot, &pass)?;
        Ok(Flight { slot, chunk, pass, orders, submitted: Instant::now(), is_alone, ticket: None })
    }
}
