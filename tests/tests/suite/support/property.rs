//! Runs a test on seeded random lengths, devices and placements of its arrays.

use std::cell::Cell;
use std::ops::Range;

use gigabind::{Gpu, GpuType, Slice, SliceMut};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::devices::{DEVICES, device};
use super::memory::{Memory, Place};
use super::{assert_same, noise};

/// One random choice of everything that must not change a result.
pub(crate) struct Case {
    pub gpu: &'static Gpu,
    pub len: usize,
    seed: u32,
    draws: Cell<usize>,
}

const USUAL_CASES: u32 = 64;

/// `GIGABIND_TEST_CASES` asks for more cases than usual.
fn cases() -> u32 {
    std::env::var("GIGABIND_TEST_CASES").map_or(USUAL_CASES, |cases| cases.parse().unwrap())
}

/// How often to repeat a test that has its own list of cases.
pub(crate) fn rounds() -> u32 {
    cases().div_ceil(USUAL_CASES)
}

/// Runs `test` for lengths up to `most`.
pub(crate) fn for_all_cases(most: usize, test: impl Fn(&Case)) {
    let cases = cases();
    let config =
        Config { cases, failure_persistence: None, max_shrink_iters: 32, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let lens = prop_oneof![1 => 0..20_usize, 4 => 0..=most];
    let outcome = runner.run(&(0..DEVICES, lens, any::<u32>()), |(number, len, seed)| {
        test(&Case::new(device(number), len, seed));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("with (device, length, seed): {failure}"));
}

impl Case {
    pub(crate) fn new(gpu: &'static Gpu, len: usize, seed: u32) -> Self {
        Self { gpu, len, seed, draws: Cell::new(0) }
    }

    /// A random number below `bound`.
    pub(crate) fn below(&self, bound: usize) -> usize {
        noise(self.draws.replace(self.draws.get() + 1), !self.seed) as usize % bound
    }

    /// `len` values, each made from a random number.
    pub(crate) fn values<T>(&self, len: usize, make: impl Fn(u32) -> T) -> Vec<T> {
        let seed = self.below(1 << 32) as u32;
        (0..len).map(|index| make(noise(index, seed))).collect()
    }

    /// All of `len` items, or some.
    pub(crate) fn range(&self, len: usize) -> (Range<usize>, Range<u64>) {
        let start = self.below(len + 1);
        let range =
            if self.below(2) == 0 { 0..len } else { start..start + self.below(len - start + 1) };
        (range.clone(), range.start as u64..range.end as u64)
    }

    /// `values` on the host, pinned or on the device, perhaps between others that must not change.
    pub(crate) fn place<T: GpuType>(&self, values: &[T]) -> Placed<T> {
        let margin = || {
            values.iter().cycle().take(self.below(2) * self.below(20)).copied().collect::<Vec<_>>()
        };
        let margins = [margin(), margin()];
        let all = [&margins[0], values, &margins[1]].concat();
        let place = [Place::Host, Place::Device, Place::Pinned][self.below(3)];
        let memory = Memory::new(self.gpu, place, all);
        Placed { memory, range: margins[0].len()..margins[0].len() + values.len(), margins }
    }
}

pub(crate) struct Placed<T> {
    memory: Memory<T>,
    range: Range<usize>,
    margins: [Vec<T>; 2],
}

impl<T: GpuType> Placed<T> {
    pub(crate) fn get(&self) -> Slice<'_, T> {
        self.memory.get().slice(self.range.clone())
    }

    pub(crate) fn get_mut(&mut self) -> SliceMut<'_, T> {
        self.memory.get_mut().slice_mut(self.range.clone())
    }
}

impl<T: GpuType + PartialEq + std::fmt::Debug> Placed<T> {
    /// The values, once it is checked that those around them are as they were.
    #[track_caller]
    pub(crate) fn read(&self) -> Vec<T> {
        let mut all = self.memory.read().unwrap();
        let values = all.drain(self.range.clone()).collect();
        assert_same(&all, &self.margins.concat());
        values
    }

    #[track_caller]
    pub(crate) fn expect(&self, values: &[T]) {
        assert_same(&self.read(), values);
    }
}
