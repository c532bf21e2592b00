//! The work in a submission, checked and ready, and how it is done.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use gigabind_cpu::{Dispatch, Memory, Resource, RunError, TableAccesses, Texture, atomics};
use web_time::Instant;

use super::checks::explain_fault;
use super::pipeline::Pipeline;
use super::resource::{Bound, Place};
use super::store::Store;
use crate::backend::extensions::{BorrowedBuffer, Monitor};
use crate::base::{Error, Result, lock, share};

/// A `size` is a box of words, rows and images. The words of a `Write` lie end to end.
pub(super) enum Operation {
    Copy { from: Place, to: Place, size: [usize; 3] },
    Write { words: Vec<u32>, to: Place, size: [usize; 3] },
    Clear { place: Place, words: usize },
    Timestamp(Place),
    Launch(Launch),
}

pub(super) struct Launch {
    pub pipeline: Arc<Pipeline>,
    /// For each of the kernel's bindings.
    pub bound: Vec<Bound>,
    pub immediates: Vec<u32>,
    pub grid: Grid,
    /// With the launch's first item.
    pub monitor: Option<(Arc<Monitor>, u64)>,
}

/// A stored one with an axis beyond `most` is skipped.
pub(super) enum Grid {
    Given([u32; 3]),
    Stored { place: Place, most: u32 },
}

impl Operation {
    pub(super) fn stores(&self) -> impl Iterator<Item = &Arc<Store>> {
        let (places, bound) = match self {
            Self::Copy { from, to, .. } => ([Some(from), Some(to)], &[][..]),
            Self::Write { to: place, .. } | Self::Clear { place, .. } | Self::Timestamp(place) => {
                ([Some(place), None], &[][..])
            }
            Self::Launch(Launch { bound, grid: Grid::Stored { place, .. }, .. }) => {
                ([Some(place), None], &bound[..])
            }
            Self::Launch(Launch { bound, .. }) => ([None, None], &bound[..]),
        };
        let stores = places.into_iter().flatten().map(|place| &place.store);
        stores.chain(bound.iter().filter_map(Bound::store))
    }

    pub(super) fn run(
        &self,
        borrowed: &mut [BorrowedBuffer],
        stop: Option<&AtomicBool>,
    ) -> Result<(), RunError> {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        match self {
            Self::Copy { from, to, size } => {
                let source = Arc::clone(&from.store.words());
                to.write(*size, from.rows(*size).map(|row| &source[row]));
            }
            Self::Write { words, to, size } => to.write(*size, words.chunks(size[0].max(1))),
            Self::Clear { place, words } => {
                let range = place.first..place.first + words;
                match place.store.placeholder_for.get().and_then(|number| borrowed.get_mut(*number))
                {
                    Some(BorrowedBuffer::Write(words)) => words[range].fill(0),
                    _ => Arc::make_mut(&mut place.store.words())[range].fill(0),
                }
            }
            Self::Timestamp(place) => {
                // Zero would mean that no timestamp was written.
                let now = [1 + EPOCH.elapsed().as_nanos() as u64];
                place.write([2, 1, 1], std::iter::once(bytemuck::cast_slice(&now)));
            }
            Self::Launch(launch) => return launch.run(borrowed, stop),
        }
        Ok(())
    }
}

impl Launch {
    fn workgroups(&self) -> [u32; 3] {
        match &self.grid {
            Grid::Given(grid) => *grid,
            Grid::Stored { place, most } => {
                let words = place.store.words();
                let grid = [0, 1, 2].map(|axis| words[place.first + axis]);
                grid.map(|it| it * u32::from(it <= *most))
            }
        }
    }

    fn run(
        &self,
        borrowed: &mut [BorrowedBuffer],
        stop: Option<&AtomicBool>,
    ) -> Result<(), RunError> {
        let mut dispatch = Dispatch::new(self.workgroups());
        let monitor = self.monitor.as_ref();
        let deadline =
            monitor.and_then(|(it, _)| it.end.or(Instant::now().checked_add(it.timeout?)));
        let is_late = || deadline.is_some_and(|it| Instant::now() >= it);
        let stops = || stop.is_some_and(|it| it.load(Ordering::Relaxed)) || is_late();
        dispatch.immediates = &self.immediates;
        dispatch.table_accesses = monitor.and_then(|(it, first_item)| {
            Some((
                it.accesses.get_or_init(|| Box::<TableAccesses>::default()).downcast_ref()?,
                *first_item,
            ))
        });
        dispatch.stop = Some(&stops);
        dispatch.pool = Some(&|helpers, work| share(helpers, || (), work));
        let mut stores: Vec<_> = self.bound.iter().filter_map(Bound::store).collect();
        stores.sort_by_key(|store| Arc::as_ptr(store));
        stores.dedup_by_key(|store| Arc::as_ptr(store));
        let mut guards: Vec<_> = stores.iter().map(|store| store.words()).collect();
        let mut borrowed: Vec<_> = borrowed.iter_mut().map(Some).collect();
        let mut memories = Vec::with_capacity(stores.len());
        for (store, guard) in stores.iter().zip(&mut guards) {
            let uses = self.bound.iter().zip(&self.pipeline.writes);
            let uses = uses.filter(|(it, _)| it.store().is_some_and(|it| Arc::ptr_eq(it, store)));
            let (count, writes) = uses.fold((0, false), |(n, any), (_, it)| (n + 1, any || *it));
            let number = store.placeholder_for.get();
            let words = match number.and_then(|number| borrowed.get_mut(*number)?.take()) {
                Some(BorrowedBuffer::Read(words)) => Err(*words),
                Some(BorrowedBuffer::Write(words)) => Ok(&mut **words),
                None if writes => Ok(&mut Arc::make_mut(guard)[..]),
                None => Err(&guard[..]),
            };
            memories.push(match words {
                Ok(words) if count > 1 => Memory::Shared(atomics(words)),
                Ok(words) => Memory::Write(words),
                Err(words) => Memory::Read(words),
            });
        }
        let mut part = |store: &Arc<Store>, range| {
            let index = stores.partition_point(|it| Arc::as_ptr(it) < Arc::as_ptr(store));
            take(&mut memories[index], range)
        };
        let resources = self.bound.iter().map(|bound| match bound {
            Bound::Buffer { place, words, .. } => {
                Resource::Buffer(part(&place.store, place.first..place.first + words))
            }
            Bound::Texture(view) => {
                let texels = part(&view.store, 0..usize::MAX);
                Resource::Texture(Texture { texels, size: view.size, format: view.texel })
            }
            Bound::Sampler(sampler) => Resource::Sampler(*sampler),
        });
        let outcome = self.pipeline.kernel.run(&dispatch, resources.collect());
        let Some((monitor, first_item)) = monitor else { return outcome };
        let error = match outcome {
            Err(RunError::Fault(fault)) => {
                explain_fault(monitor, *first_item, self.workgroups()[0], &fault)
            }
            Err(RunError::Stopped) if is_late() => {
                Error::Timeout { limit: monitor.timeout.unwrap_or_default(), resume_at: None }
            }
            outcome => return outcome,
        };
        lock(&monitor.stopped).get_or_insert(error);
        Ok(())
    }
}

/// The words of `memory` in `range`, as far as it reaches. A borrowed buffer may end inside its last vector.
fn take<'a>(memory: &mut Memory<'a>, range: Range<usize>) -> Memory<'a> {
    let within = |len: usize| range.start.min(len)..range.end.min(len);
    match memory {
        Memory::Read(words) => Memory::Read(&words[within(words.len())]),
        Memory::Shared(words) => Memory::Shared(&words[within(words.len())]),
        Memory::Write(words) => {
            let range = within(words.len());
            Memory::Write(&mut std::mem::take(words)[range])
        }
    }
}
