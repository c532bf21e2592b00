//! Moves results into the user's memory: each chunk's in its turn, and the job's at the end.

use gigabind_codegen::{Access, Field};

use super::append::Log;
use super::reduce;
use super::schedule::{Chunk, Turn};
use super::slot::Slot;
use super::split::Errand;
use super::stream::Stream;
use super::table::Table;
use crate::device::Command;
use crate::device::transfer::{self, HostSide};
use crate::sync::Instant;
use crate::{Error, Result};

impl<'a> Stream<'_, 'a> {
    /// Gives tables and reductions the values that they start from.
    pub(super) async fn begin(&mut self) -> Result<()> {
        let (device, inputs) = (self.station.device, self.context.inputs);
        let commands = self.fill_tables().await?;
        if !commands.is_empty() {
            device.enqueue(commands, self.station.tables.iter().map(Table::cost).sum())?;
        }
        let builds_on =
            |field: &Field| field.access == Access::ReadWrite && self.context.is_first();
        for (index, field, _) in self.context.workload.fields().filter(|it| builds_on(it.1)) {
            let Some(region) = inputs[index]
                .region
                .as_ref()
                .filter(|_| matches!(field.role, gigabind_codegen::Role::Reduce(_)))
            else {
                continue;
            };
            let mut value = vec![0; region.len() as usize];
            let (host, patience) = (HostSide::Destination(&mut value), self.patience.nested());
            Box::pin(transfer::across(device, host, region, patience)).await?;
            let mut turn = self.context.schedule.turn_alone();
            turn.results
                .reductions
                .iter_mut()
                .filter(|it| it.0 == index)
                .for_each(|it| it.1.start_from(&value));
        }
        Ok(())
    }

    /// Uploads the large tables, and returns the commands that fill the others and clear textures.
    pub(super) async fn fill_tables(&mut self) -> Result<Vec<Command>> {
        let mut commands =
            self.context.inputs.clear_textures(self.station.device, self.context.workload)?;
        if self.station.tables.is_empty() {
            return Ok(commands);
        }
        let started = Instant::now();
        let is_written = |table: &Table| self.context.workload.field(table.field()).is_writable();
        // A job that writes a table runs on one device, so nobody else wants the turn.
        let mut turn =
            self.station.tables.iter().any(is_written).then(|| self.context.schedule.turn_alone());
        for (field, bytes) in turn.iter_mut().flat_map(|turn| &mut turn.results.tables) {
            let is_lent = self.station.tables.iter().any(|it| it.field() == *field && it.is_lent());
            if is_lent && self.context.workload.field(*field).access == Access::Out {
                bytes.fill(0);
            }
        }
        let written: Vec<(usize, &[u8])> = turn
            .iter()
            .flat_map(|it| &it.results.tables)
            .map(|(field, bytes)| (*field, &**bytes))
            .collect();
        for table in &mut self.station.tables {
            let own =
                written.iter().find(|(field, _)| *field == table.field()).map(|(_, bytes)| *bytes);
            let host = own.unwrap_or(self.context.inputs[table.field()].bytes);
            self.report.bytes_uploaded += table
                .fill(self.station.device, &self.station.plan, host, &mut commands, self.patience)
                .await?;
        }
        self.report.copy_in += started.elapsed();
        Ok(commands)
    }

    /// Delivers `chunk` from `slot`, and does `errand` in the same sweep of copies.
    ///
    /// Whatever can fail comes before the first change that could not be taken back.
    pub(super) fn deliver(
        &mut self,
        turn: &mut Turn<'_, 'a>,
        (slot, chunk): (&mut Slot, &mut Chunk<'a>),
        commit: Vec<Command>,
        logs: &[Log],
        errand: Errand,
    ) -> Result<()> {
        let groups = self.station.plan.groups(chunk.len());
        let partials = turn.results.reductions.iter().map(|(field, _)| {
            let bytes = groups * reduce::partial_bytes(&self.station, *field);
            self.with_results(slot, *field, |results| results[..bytes as usize].to_vec())
        });
        let partials = partials.collect::<Result<Vec<_>>>()?;
        let (mut added, pushers) =
            (Vec::new(), chunk.len().saturating_mul(self.context.workload.threads_per_item()));
        let mut outcome =
            turn.results.appends.iter_mut().zip(logs).try_for_each(|((_, appended), log)| {
                let extend = |results: &[u8]| match &log.earlier[..] {
                    [] => appended.extend(&results[log.records()], pushers),
                    earlier => {
                        appended.extend(&[earlier, &results[log.records()]].concat(), pushers)
                    }
                };
                added.push(self.with_results(slot, log.field, extend)??);
                Ok(())
            });
        if outcome.is_ok() && !commit.is_empty() {
            self.context.schedule.set_ahead(true);
            outcome = self.station.device.enqueue(commit, std::time::Duration::ZERO);
        }
        if let Err(error) = outcome.and_then(|()| self.exchange(slot, Some(chunk), errand)) {
            turn.results
                .appends
                .iter_mut()
                .zip(added)
                .for_each(|((_, appended), count)| appended.retract(count));
            return Err(error);
        }
        turn.results
            .reductions
            .iter_mut()
            .zip(partials)
            .for_each(|((_, reduced), partials)| reduced.absorb(&partials));
        self.report.bytes_downloaded +=
            logs.iter().map(|log| (log.earlier.len() + log.records().len()) as u64).sum::<u64>();
        self.report.chunks += 1;
        turn.commit(chunk.items.end);
        Ok(())
    }

    pub(super) fn with_results<T>(
        &self,
        slot: &Slot,
        field: usize,
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let reader = slot.bays[field]
            .results()
            .map(|buffer| buffer.reader(self.station.device))
            .transpose()?;
        Ok(read(reader.as_deref().unwrap_or_default()))
    }

    /// Ends the job once every device has stopped, leaving as much of it done as can be.
    pub(super) async fn conclude(&mut self) -> Result<()> {
        let schedule = self.context.schedule;
        let mut turn = schedule.turn_alone();
        if let Some(failure) = schedule.failure() {
            // The device may be of no more use, so only what the host has can be delivered.
            let has_progressed = turn.has_progressed();
            for (_, reduced) in turn.results.reductions.iter_mut().filter(|_| has_progressed) {
                match reduced.unmerged().is_some() || reduced.target.is_empty() {
                    true => schedule.set_ahead(true),
                    false => reduced.store(),
                }
            }
            return Err(failure);
        }
        if !turn.results.reductions.is_empty() || !self.station.tables.is_empty() {
            schedule.set_ahead(true);
            Box::pin(self.conclude_reductions(&mut turn)).await?;
            Box::pin(self.conclude_tables(&mut turn)).await?;
        }
        turn.results.appends.iter_mut().for_each(|(_, appended)| appended.begin());
        schedule.set_ahead(false);
        if turn.is_complete() { Ok(()) } else { Err(Error::Cancelled { resume_at: None }) }
    }

    async fn conclude_reductions(&mut self, turn: &mut Turn<'_, 'a>) -> Result<()> {
        if let Some(mut slot) = self.idle.pop_if(|_| !turn.results.reductions.is_empty()) {
            self.merge(turn, &mut slot, 0).await?;
            if let Some(peers) = self.context.peers {
                for (_, reduced) in &mut turn.results.reductions {
                    peers.gather(&reduced.take())?.iter().for_each(|share| reduced.restore(share));
                }
                self.merge(turn, &mut slot, 0).await?;
            }
            self.idle.push(slot);
        }
        for (index, reduced) in &mut turn.results.reductions {
            match &self.context.inputs[*index].region {
                Some(region) => {
                    transfer::across(
                        self.station.device,
                        HostSide::Source(&reduced.value()),
                        region,
                        self.patience.nested(),
                    )
                    .await?
                }
                None => reduced.store(),
            }
        }
        Ok(())
    }

    async fn conclude_tables(&mut self, turn: &mut Turn<'_, 'a>) -> Result<()> {
        let device = self.station.device;
        for table in &mut self.station.tables {
            let started = Instant::now();
            let host = turn.results.tables.iter_mut().find(|(field, _)| *field == table.field());
            let host = host.map_or(&mut [][..], |(_, host)| host);
            table.deliver(device, &self.station.plan, host, self.patience).await?;
            self.report.copy_out += started.elapsed();
            self.report.bytes_downloaded += host.len() as u64;
        }
        Ok(())
    }
}
