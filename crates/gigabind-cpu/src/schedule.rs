//! Cuts a grid into batches, and shares them among threads.

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;

use crate::code::Program;
use crate::machine::{Machine, View};
use crate::{Dispatch, Resource, RunError};

/// About 50 µs of steps, which is a few times what waking a thread costs.
const STEPS_PER_THREAD: u64 = 1_000;

/// A loop's length is unknown, and too few threads cost more than too many.
const LOOP_WEIGHT: u64 = 100;

/// A thread takes neighbouring batches together, so that the hardware can prefetch for it.
const LARGEST_GRAIN: u64 = 128;
const GRAINS_PER_THREAD: u64 = 32;

static CORES: LazyLock<NonZeroUsize> =
    LazyLock::new(|| thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));

struct Schedule<'a, 'r> {
    program: &'a Program,
    dispatch: &'a Dispatch<'a>,
    views: &'a [View<'r>],
    /// A batch never leaves its row of workgroups.
    per_row: u64,
    /// How many batches a thread takes at once.
    grain: u64,
    next: AtomicU64,
    /// Lowered by a failure, so that earlier batches still run and the earliest one is reported.
    end: AtomicU64,
    failure: Mutex<Option<RunError>>,
}

pub(crate) fn run(
    program: &Program,
    dispatch: &Dispatch,
    resources: Vec<Resource>,
) -> Result<(), RunError> {
    let [x, y, z] = dispatch.workgroups.map(u64::from);
    let per_row = x.div_ceil(program.workgroups_per_batch.into());
    let batches = per_row.checked_mul(y * z).filter(|&it| it < 1 << 63).ok_or(RunError::Grid)?;
    let weight = program.steps as u64 * if program.loops { LOOP_WEIGHT } else { 1 };
    let most = dispatch.pool.map_or(1, |_| CORES.get() as u64);
    let threads = (batches.saturating_mul(weight) / STEPS_PER_THREAD).min(batches).clamp(1, most);
    let grain = 1 << (batches / threads / GRAINS_PER_THREAD).clamp(1, LARGEST_GRAIN).ilog2();
    let grains = if threads > 1 { batches / grain } else { 1 };
    let needs = resources.into_iter().zip(&program.bindings);
    let views: Vec<_> = needs.map(|(it, (_, need))| View::new(it, *need, grains)).collect();
    let schedule = Schedule {
        views: &views,
        program,
        dispatch,
        per_row,
        grain,
        next: AtomicU64::new(0),
        end: AtomicU64::new(batches),
        failure: Mutex::new(None),
    };
    match dispatch.pool {
        Some(pool) => pool(threads as usize - 1, &|| schedule.work()),
        None => schedule.work(),
    }
    schedule.failure.into_inner().unwrap_or_else(PoisonError::into_inner).map_or(Ok(()), Err)
}

impl Schedule<'_, '_> {
    fn work(&self) {
        let mut machine = Machine::new(self.program, self.dispatch, self.views);
        let per_batch = self.program.workgroups_per_batch;
        let [width, height, _] = self.dispatch.workgroups;
        loop {
            let first = self.next.fetch_add(self.grain, Relaxed);
            for batch in first..first + self.grain {
                if batch >= self.end.load(Relaxed) {
                    return;
                }
                let (x, row) = ((batch % self.per_row) as u32 * per_batch, batch / self.per_row);
                let (y, z) = (row % u64::from(height), row / u64::from(height));
                let count = per_batch.min(width - x);
                if let Err(error) = machine.run_batch([x, y as u32, z as u32], count) {
                    let mut failure = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
                    if batch < self.end.fetch_min(batch, Relaxed) {
                        *failure = Some(error);
                    }
                    return;
                }
            }
        }
    }
}
