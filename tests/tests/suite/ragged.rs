//! Rows of any length.

use gigabind::{GpuBindings, Slice, SliceMut};

use crate::support::{Case, INT64, for_all_cases, for_each_choice};

#[derive(GpuBindings)]
#[gpu(types(T = [u32, u64]), wgsl = "
fn kernel() {
    var own = 0u;
    for (var k = team_lane(); k < v_len(); k += team_size()) {
        own += v_at(k) * (k + 1u);
        w_set(k, (w_at(k) + index()) % 256u);
    }
    sum = team_sum(own);
}")]
struct Weigh<'a, T: gigabind::GpuType> {
    #[gpu(offsets)]
    starts: Slice<'a, T>,
    #[gpu(ragged = starts)]
    v: Slice<'a, u32>,
    #[gpu(ragged = starts)]
    w: SliceMut<'a, u8>,
    #[gpu(out)]
    sum: SliceMut<'a, u32>,
}

/// They need not start at zero, and many rows are empty.
pub(crate) fn offsets(case: &Case, longest: u32) -> Vec<u32> {
    let lens = case.values(case.len + 1, |it| (it % (2 * longest)).saturating_sub(longest));
    Vec::from_iter(lens.iter().scan(0, |end, len| {
        *end += len;
        Some(*end)
    }))
}

fn check(case: &Case, longest: u32) {
    let starts = offsets(case, longest);
    let (len, (items, range)) = (starts[case.len] as usize + case.below(9), case.range(case.len));
    let (values, mut bytes, mut sums) =
        (case.values(len, |it| it), case.values(len, |it| it as u8), vec![1; case.len]);
    let (placed, mut w, mut sum) = (case.place(&values), case.place(&bytes), case.place(&sums));
    let (narrow, wide) =
        (case.place(&starts), case.place(&Vec::from_iter(starts.iter().map(|it| u64::from(*it)))));
    let (gpu, v) = (case.gpu, placed.get());
    let widths = if gpu.device().features().contains(INT64) { 2 } else { 1 };
    match case.below(widths) {
        0 => gpu.run_range(
            Weigh::<u32> { starts: narrow.get(), v, w: w.get_mut(), sum: sum.get_mut() },
            range,
        ),
        _ => gpu.run_range(
            Weigh::<u64> { starts: wide.get(), v, w: w.get_mut(), sum: sum.get_mut() },
            range,
        ),
    }
    .unwrap();
    for item in items {
        let row = starts[item] as usize..starts[item + 1] as usize;
        sums[item] = values[row.clone()]
            .iter()
            .zip(1..)
            .fold(0_u32, |sum, (it, k)| sum.wrapping_add(it.wrapping_mul(k)));
        bytes[row].iter_mut().for_each(|it| *it = it.wrapping_add(item as u8));
    }
    sum.expect(&sums);
    w.expect(&bytes);
}

#[test]
fn ragged_rows_are_right_at_any_cut() {
    for_all_cases(600, |case| check(case, 12));
}

#[test]
fn long_ragged_rows_are_right_on_any_team() {
    for_each_choice(200, |case| check(case, 400));
}

#[test]
fn offsets_that_fall_or_pass_the_end_are_an_error() {
    for_all_cases(300, |case| {
        let mut starts = Vec::from_iter((1..case.len as u32 + 3).map(|it| 2 * it));
        let (len, at) = (2 * case.len + 4, 1 + case.below(case.len + 1));
        starts[at] = if case.below(2) == 0 {
            starts[at - 1] - 1
        } else {
            (len + 1 + case.below(2) * (1 << 31)) as u32
        };
        let (starts, v) = (case.place(&starts), case.place(&vec![1; len]));
        let (mut w, mut sum) = (case.place(&vec![1; len]), case.place(&vec![0; case.len + 1]));
        let weigh =
            Weigh::<u32> { starts: starts.get(), v: v.get(), w: w.get_mut(), sum: sum.get_mut() };
        let error = case.gpu.run(weigh).and_then(|_| case.gpu.wait()).unwrap_err();
        assert!(error.to_string().contains("offset"), "{error}");
    });
}
