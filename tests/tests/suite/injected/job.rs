//! Sweeps a job of several chunks, with its data in each kind of memory, and resumes it after each failure.

use std::ops::Range;

use gigabind::{Error, Gpu, Report, Result, Slice};

use super::{Trial, sweep};
use crate::support::{Memory, Place, assert_same, builder, gpu, noise};

pub(super) const ITEMS: usize = 150;

/// Runs some items of a kernel that reads `x`, and writes `y`.
pub(super) type Run = dyn Fn(&Gpu, Slice<u32>, &mut Memory<u32>, Range<u64>) -> Result<Report>;

/// What an item does, given its index, `x` and `y`.
pub(super) type Reference = fn(usize, &[u32], &mut Vec<u32>);

pub(super) struct Job {
    pub run: Box<Run>,
    pub y: Written,
    pub reference: Reference,
}

/// With its length.
#[derive(Clone, Copy)]
pub(super) enum Written {
    Split(usize),
    Shared(usize),
    Appended,
}

impl Job {
    pub(super) fn check(&self) {
        self.check_in(Place::Host, false);
        self.check_in(Place::Host, true);
        self.check_in(Place::Pinned, false);
        self.check_in(Place::Device, false);
    }

    pub(super) fn check_in(&self, place: Place, is_shared: bool) {
        let builder = builder().max_chunk_bytes(256).shared_memory(is_shared);
        sweep(&format!("{place:?}, {is_shared}"), &builder, |trial| self.attempt(trial, place));
    }

    fn run(&self, gpu: &Gpu, x: Slice<u32>, y: &mut Memory<u32>, first: usize) -> Result<Report> {
        (self.run)(gpu, x, y, first as u64..ITEMS as u64)
    }

    fn attempt(&self, trial: &mut Trial, place: Place) {
        let (len, y_place) = match self.y {
            Written::Split(len) | Written::Shared(len) => (len, place),
            Written::Appended => (2, Place::Host),
        };
        let small = |len, seed| Vec::from_iter((0..len).map(|at| noise(at, seed) >> 16));
        let (input, start) = (small(ITEMS, 1), small(len, 2));
        let after = |items: usize| {
            let mut y = start.clone();
            (0..items).for_each(|item| (self.reference)(item, &input, &mut y));
            y
        };
        let x = Memory::new(&trial.gpu, place, input.clone());
        let mut y = Memory::new(&trial.gpu, y_place, start.clone());
        // Queued work is submitted within the trial too.
        let mut ran = None;
        let waited = trial.sabotage(|gpu| {
            ran.insert(self.run(gpu, x.get(), &mut y, 0)).clone()?;
            gpu.wait()
        });
        let reached = match ran.unwrap() {
            Ok(report) => {
                assert!(report.chunks() > 2 || waited.is_err(), "{report}");
                Some(ITEMS)
            }
            Err(error) => error.resume_at().map(|item| item as usize),
        };
        let is_promised =
            matches!(self.y, Written::Split(_) | Written::Appended) && y_place == Place::Host;
        assert!(reached.is_some() || !is_promised, "there is no `resume_at`");
        let (reached, held) = match (reached, y.read()) {
            (None, _) | (_, Err(Error::DeviceLost { .. })) => return,
            (Some(reached), held) => (reached, held.unwrap()),
        };
        assert_same(&held, &after(reached));
        if trial.is_alive() {
            self.run(&trial.gpu, x.get(), &mut y, reached).unwrap();
        } else {
            self.run(gpu(), (&input).into(), &mut y, reached).unwrap();
        }
        assert_same(&y.read().unwrap(), &after(ITEMS));
    }
}
