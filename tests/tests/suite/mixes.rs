//! Every role in one kernel, where an overflowing append makes chunks run twice.

use std::ops::{ControlFlow, Range};

use gigabind::{Error, GpuBindings, Slice, SliceMut};

use crate::support::{Case, assert_same, for_all_cases};

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn either(a: u32, b: u32) -> u32 { return a ^ b; }
fn kernel() {
    value = value * 5u + near_at(-2) + row_at(1u) + lookup_at(value % lookup_len());
    row_set(0u, row_at(0u) + value);
    tally_set(index(), tally_at(index()) + 1u);
    bins_add(value % bins_len(), 1u);
    total = value;
    parity = value;
    for (var k = 0u; k < value % 5u; k++) { log_push(tally_at(index()) + k); }
}")]
struct Everything<'a> {
    value: SliceMut<'a, u32>,
    #[gpu(halo = 2, edge = wrap)]
    near: Slice<'a, u8>,
    #[gpu(rows = 2)]
    row: SliceMut<'a, u16>,
    #[gpu(whole)]
    lookup: Slice<'a, u32>,
    #[gpu(whole)]
    tally: SliceMut<'a, u8>,
    #[gpu(atomic)]
    bins: SliceMut<'a, u32>,
    #[gpu(reduce = sum)]
    total: &'a mut u32,
    #[gpu(reduce = either, identity = "0u")]
    parity: &'a mut u32,
    #[gpu(append)]
    log: &'a mut Vec<u32>,
}

#[derive(Clone)]
struct Data {
    value: Vec<u32>,
    near: Vec<u8>,
    row: Vec<u16>,
    lookup: Vec<u32>,
    tally: Vec<u8>,
    bins: Vec<u32>,
    sums: (u32, u32),
    log: Vec<u32>,
}

impl Data {
    fn new(case: &Case) -> Self {
        Self {
            value: case.values(case.len, |n| n),
            near: case.values(case.len, |n| n as u8),
            row: case.values(2 * case.len, |n| n as u16),
            lookup: case.values(37, |n| n),
            tally: case.values(case.len, |n| n as u8),
            bins: case.values(11, |n| n % 100),
            sums: (3, 4),
            log: vec![1, 2],
        }
    }

    fn run(&mut self, items: Range<usize>) {
        for i in items {
            let (old, len) = (self.value[i], self.value.len());
            let small =
                u32::from(self.near[(i + 2 * len - 2) % len]) + u32::from(self.row[2 * i + 1]);
            let value = old
                .wrapping_mul(5)
                .wrapping_add(small)
                .wrapping_add(self.lookup[old as usize % 37]);
            self.value[i] = value;
            self.row[2 * i] = self.row[2 * i].wrapping_add(value as u16);
            self.tally[i] = self.tally[i].wrapping_add(1);
            self.bins[value as usize % 11] += 1;
            self.sums = (self.sums.0.wrapping_add(value), self.sums.1 ^ value);
            self.log.extend((0..value % 5).map(|k| u32::from(self.tally[i]) + k));
        }
    }
}

/// Runs the job, cancelling each attempt after `patience` chunks, and checks every field each time.
fn check(case: &Case, patience: usize) {
    let mut expected = Data::new(case);
    let Data { value, near, row, lookup, tally, bins, mut sums, mut log } = expected.clone();
    let (mut value, near, mut row) = (case.place(&value), case.place(&near), case.place(&row));
    let (lookup, mut tally, mut bins) =
        (case.place(&lookup), case.place(&tally), case.place(&bins));
    let mut next = Some(0);
    while let Some(start) = next {
        let arguments = Everything {
            value: value.get_mut(),
            near: near.get(),
            row: row.get_mut(),
            lookup: lookup.get(),
            tally: tally.get_mut(),
            bins: bins.get_mut(),
            total: &mut sums.0,
            parity: &mut sums.1,
            log: &mut log,
        };
        let mut chunks = 0;
        let watch = |_| {
            chunks += 1;
            if chunks < patience { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        };
        next = match case.gpu.job(arguments).range(start..case.len as u64).on_progress(watch).run()
        {
            Ok(_) => None,
            Err(cancelled @ Error::Cancelled { .. }) => Some(cancelled.resume_at().unwrap()),
            Err(other) => {
                return assert!(
                    matches!(other, Error::Limit { needed: 9.., available: 8, .. }),
                    "{other}"
                );
            }
        };
        expected.run(start as usize..next.map_or(case.len, |item| item as usize));
        value.expect(&expected.value);
        row.expect(&expected.row);
        tally.expect(&expected.tally);
        bins.expect(&expected.bins);
        assert_eq!(sums, expected.sums);
        assert_same(&log, &expected.log);
    }
}

#[test]
fn every_role_at_once() {
    for_all_cases(3000, |case| check(case, usize::MAX));
}

#[test]
fn a_cancelled_job_holds_exactly_the_items_before_resume_at() {
    for_all_cases(1500, |case| check(case, 1 + case.below(6)));
}
