//! The rare paths that run the kernel on one slot and wait: overflowed appends, and merges.

use super::append::{self, Log};
use super::orders::{Orders, Pass};
use super::reduce;
use super::schedule::{Chunk, Turn};
use super::slot::Slot;
use super::split::Errand;
use super::stream::Stream;
use crate::Result;
use crate::error::within;

/// Partial results of a custom reduction are merged once they take this much host memory.
const MOST_UNMERGED_BYTES: usize = 4 << 20;

impl<'a> Stream<'_, 'a> {
    /// Runs a chunk whose pushes did not fit again, in pieces that do, and delivers them.
    pub(super) async fn redo(&mut self, slot: &mut Slot, mut rest: Chunk<'a>) -> Result<()> {
        let mut turn = self.context.schedule.turn_of(rest.items.start)?;
        let mut most = append::items_that_fit(&self.station, self.pushes_per_item);
        let mut undoes = true;
        // Later pieces first, so that the next is on top.
        let (mut pieces, workload) = (Vec::new(), self.context.workload);
        while let Some(mut piece) = pieces
            .pop()
            .or_else(|| (rest.len() > 0).then(|| rest.take(most.min(rest.len()), workload)))
        {
            let pass =
                Pass { items: piece.items.clone(), is_replay: true, undoes, ..Pass::default() };
            let (mut orders, mut logs) = self.run_alone(slot, Some(&mut piece), &pass).await?;
            undoes = logs.iter().any(Log::overflowed);
            if undoes && piece.len() > 1 {
                most = most.min(piece.len() / 2);
                let first = piece.take(piece.len() / 2, workload);
                pieces.extend([piece, first]);
                continue;
            }
            if std::mem::take(&mut undoes) {
                // Each further log's worth of pushes means running the whole item once more.
                logs.iter()
                    .filter(|log| log.overflowed())
                    .for_each(|log| log.enlarge(&self.station, slot));
                (orders, logs) = self.drain_item(slot, &mut piece, logs.len()).await?;
            }
            if logs.iter().all(Log::is_sparse) {
                most = most.saturating_mul(2);
            }
            self.deliver(&mut turn, (slot, &mut piece), orders.commit, &logs, Errand::default())?;
        }
        Ok(())
    }

    /// Gathers the pushes of one item that makes more than its `count` logs hold.
    ///
    /// Only a single invocation pushes in a repeatable order. So this halves the invocations that
    /// count until their pushes fit, and runs a lone one again for each log's worth.
    async fn drain_item(
        &mut self,
        slot: &mut Slot,
        item: &mut Chunk<'a>,
        count: usize,
    ) -> Result<(Orders, Vec<Log>)> {
        let mut earlier = vec![Vec::new(); count];
        let (mut pushers, mut logs_read) = (0..self.context.workload.threads_per_item() as u32, 0);
        let mut later = Vec::new();
        loop {
            let pass = Pass {
                items: item.items.clone(),
                is_replay: true,
                undoes: true,
                pushers: Some(pushers.clone()),
                logs_read,
                ..Pass::default()
            };
            let (orders, mut logs) = self.run_alone(slot, Some(item), &pass).await?;
            let overflowed = logs.iter().any(Log::overflowed);
            if overflowed && pushers.len() > 1 {
                let middle = pushers.start.midpoint(pushers.end);
                later.push(middle..std::mem::replace(&mut pushers.end, middle));
                continue;
            }
            if overflowed {
                logs_read += 1;
            } else if let Some(next) = later.pop() {
                (pushers, logs_read) = (next, 0);
            } else {
                logs.iter_mut().zip(earlier).for_each(|(log, records)| log.earlier = records);
                return Ok((orders, logs));
            }
            for (log, records) in logs.iter().zip(&mut earlier) {
                let subject = || {
                    format!("one item pushing to `{}`", self.context.workload.field(log.field).name)
                };
                within(log.pushes, u32::MAX.into(), "the range of u32", subject)?;
                self.with_results(slot, log.field, |bytes| {
                    records.extend_from_slice(&bytes[log.records()])
                })?;
            }
        }
    }

    pub(super) async fn merge_if_large(
        &mut self,
        turn: &mut Turn<'_, 'a>,
        slot: &mut Slot,
    ) -> Result<()> {
        self.merge(turn, slot, MOST_UNMERGED_BYTES).await
    }

    /// Has the device merge each custom reduction's partial results, if they take `least` bytes.
    pub(super) async fn merge(
        &mut self,
        turn: &mut Turn<'_, 'a>,
        slot: &mut Slot,
        least: usize,
    ) -> Result<()> {
        for (field, reduced) in &mut turn.results.reductions {
            // Merging nothing gives the identity, which only the first rank starts from.
            let least = least.max(usize::from(!self.station.is_first_rank));
            while let Some(pending) = reduced.unmerged().filter(|pending| pending.len() >= least) {
                let mut merged = Vec::new();
                let capacity = reduce::merge_capacity(&self.station, *field);
                for start in (0..pending.len().max(1)).step_by(capacity) {
                    let partials = &pending[start..pending.len().min(start + capacity)];
                    self.run_alone(
                        slot,
                        None,
                        &Pass { merge: Some((*field, partials)), ..Pass::default() },
                    )
                    .await?;
                    let bytes = reduce::merge_groups(&self.station, *field, partials)
                        * reduce::partial_bytes(&self.station, *field);
                    self.with_results(slot, *field, |results| {
                        merged.extend_from_slice(&results[..bytes as usize])
                    })?;
                }
                *pending = merged;
            }
        }
        Ok(())
    }

    async fn run_alone(
        &mut self,
        slot: &mut Slot,
        mut chunk: Option<&mut Chunk<'a>>,
        pass: &Pass<'_>,
    ) -> Result<(Orders, Vec<Log>)> {
        self.patience.check()?;
        self.exchange(slot, None, Errand { incoming: chunk.as_deref(), meanwhile: None })?;
        let mut orders = self.station.hand_over(slot, pass)?;
        let commands = orders.run.drain(..).chain(orders.download.drain(..)).collect();
        let ticket = self.station.submit(commands, slot, chunk.as_deref_mut())?;
        self.wait(slot, &orders, ticket).await?;
        let logs = if chunk.is_some() { Log::all(&self.station, slot, pass)? } else { Vec::new() };
        Ok((orders, logs))
    }
}
