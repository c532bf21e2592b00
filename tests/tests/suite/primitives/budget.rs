//! Host data that is several times the memory budget, and device data that leaves little of it.

use gigabind::{Gpu, bf16};
use gigabind_kernels::{self as kernels, Edge, Keep, Reduction, Shape};

use super::reference::{
    assert_softmax, convolve, counted, dot, matmul, ranked, running_sums, transposed,
};
use crate::support::{assert_same, builder, noisy};

const BUDGET: u64 = 128 << 10;
const SHAPE: Shape = Shape::new(301, 333);
const LEN: usize = SHAPE.rows * SHAPE.cols;

fn tight() -> Gpu {
    builder().shared_memory(false).memory_budget(BUDGET).build().unwrap()
}

#[test]
fn reductions_and_scans_stream() {
    let (gpu, mut words) = (&tight(), noisy(LEN));
    let (sums, ranked) = (running_sums::<u32, u32>(&words), ranked(&words));
    assert_eq!(kernels::sum(gpu, &words).unwrap(), sums[LEN]);
    assert_eq!(
        kernels::dot(gpu, &words, &sums[1..]).unwrap(),
        dot((0..LEN).map(|at| (words[at], sums[at + 1])))
    );
    assert_eq!(kernels::argmax(gpu, &words).unwrap(), Some(ranked[0].0));
    assert_same(&kernels::top_k(gpu, &words, 40_000).unwrap(), &ranked[..40_000]);
    let counts = kernels::histogram(gpu, &words, 5..=u32::MAX, 40_000).unwrap();
    assert_same(&counts, &counted(&words, [5, u32::MAX], 40_000));
    kernels::inclusive_scan(gpu, &mut words).unwrap();
    assert_same(&words, &sums[1..]);
}

#[test]
fn elements_move_out_of_core() {
    let (gpu, words, mut out) = (&tight(), noisy(LEN), vec![0; LEN]);
    let count = kernels::select(gpu, &words, Keep::Above(1 << 29), &mut out).unwrap();
    assert_same(
        &out[..count],
        &words.iter().copied().filter(|it| *it > 1 << 29).collect::<Vec<_>>(),
    );
    kernels::transpose(gpu, &words, SHAPE, &mut out).unwrap();
    assert_same(&out, &transposed(&words, SHAPE));

    let (mut keys, mut order) = (words.clone(), (0..LEN as u32).collect::<Vec<_>>());
    kernels::sort_by_key(gpu, &mut keys, &mut order).unwrap();
    kernels::gather(gpu, &words, &order, &mut out).unwrap();
    let mut sorted = words;
    sorted.sort_unstable();
    assert_same(&keys, &sorted);
    assert_same(&out, &sorted);
}

#[test]
fn device_keys_that_fill_most_of_the_budget_sort_through_the_host() {
    let (gpu, mut words) = (&tight(), noisy(BUDGET as usize / 4 * 7 / 10));
    let mut keys = gpu.upload(&words).unwrap();
    assert_eq!(gpu.memory_left(), Some(BUDGET - (4 * words.len() as u64).next_multiple_of(16)));
    kernels::sort(gpu, &mut keys).unwrap();
    words.sort_unstable();
    assert_same(&keys.to_vec().unwrap(), &words);
}

#[test]
fn device_arrays_may_leave_less_of_the_budget_than_their_scratch_takes() {
    let budget = 8 * LEN as u64 + (4 << 10);
    let gpu = &builder().shared_memory(false).memory_budget(budget).build().unwrap();
    let words = noisy(LEN);
    let (mut data, mut out) = (gpu.upload(&words).unwrap(), gpu.zeros(LEN).unwrap());
    let (sums, ranked) = (running_sums::<u32, u32>(&words), ranked(&words));
    assert_eq!(kernels::sum(gpu, &data).unwrap(), sums[LEN]);
    assert_eq!(kernels::argmax(gpu, &data).unwrap(), Some(ranked[0].0));
    assert_same(&kernels::top_k(gpu, &data, 50).unwrap(), &ranked[..50]);
    let counts = kernels::histogram(gpu, &data, 5..=u32::MAX, 100).unwrap();
    assert_same(&counts, &counted(&words, [5, u32::MAX], 100));

    let kept = Vec::from_iter(words.iter().copied().filter(|it| *it > 1 << 31));
    assert_eq!(kernels::select(gpu, &data, Keep::Above(1 << 31), &mut out).unwrap(), kept.len());
    assert_same(&out.to_vec().unwrap()[..kept.len()], &kept);
    kernels::transpose(gpu, &data, SHAPE, &mut out).unwrap();
    assert_same(&out.to_vec().unwrap(), &transposed(&words, SHAPE));
    let x = &words[..SHAPE.cols];
    kernels::matvec(gpu, &data, SHAPE, x, out.slice_mut(..SHAPE.rows)).unwrap();
    let products = matmul(&words, x, [SHAPE.rows, SHAPE.cols, 1]);
    assert_same(&out.to_vec().unwrap()[..SHAPE.rows], &products);
    let (weights, extent) = (&words[..9], Shape::new(3, 3));
    kernels::convolve(gpu, &data, SHAPE, weights, extent, Edge::Wrap, &mut out).unwrap();
    let blurred = convolve((&words, SHAPE), (weights, extent), Edge::Wrap);
    assert_same(&out.to_vec().unwrap(), &blurred);
    kernels::sort(gpu, out.slice_mut(..300)).unwrap();
    let mut sorted = blurred[..300].to_vec();
    sorted.sort_unstable();
    assert_same(&out.to_vec().unwrap()[..300], &sorted);
    kernels::inclusive_scan(gpu, &mut data).unwrap();
    assert_same(&data.to_vec().unwrap(), &sums[1..]);
}

#[test]
fn matrices_multiply_out_of_core() {
    let (gpu, a) = (&tight(), noisy(LEN));
    let (b, mut out) = (&a[7..][..SHAPE.cols * 120], vec![0; SHAPE.rows * 120]);
    kernels::matmul(gpu, &a, SHAPE, b, Shape::new(SHAPE.cols, 120), &mut out).unwrap();
    assert_same(&out, &matmul(&a, b, [SHAPE.rows, SHAPE.cols, 120]));
    for shape in [SHAPE, Shape::new(3, LEN / 3)] {
        let (x, mut y, mut out) = (&a[..shape.cols], vec![0; shape.rows], vec![0; LEN]);
        kernels::matvec(gpu, &a, shape, x, &mut y).unwrap();
        assert_same(&y, &matmul(&a, x, [shape.rows, shape.cols, 1]));
        let (weights, extent) = (&a[..9], Shape::new(3, 3));
        kernels::convolve(gpu, &a, shape, weights, extent, Edge::Wrap, &mut out).unwrap();
        assert_same(&out, &convolve((&a, shape), (weights, extent), Edge::Wrap));
    }
}

#[test]
fn floats_stream() {
    let (gpu, mut data) = (&tight(), vec![0.0_f32; LEN]);
    kernels::random(gpu, 1, 0, &mut data).unwrap();
    let mut narrow = vec![bf16::ZERO; LEN];
    kernels::cast(gpu, &data, &mut narrow).unwrap();
    assert_same(&narrow, &data.iter().map(|it| bf16::from_f32(*it)).collect::<Vec<_>>());

    let (mut codes, mut scales, mut back) =
        (vec![0; LEN], vec![0.0; LEN.div_ceil(32)], vec![0.0; LEN]);
    kernels::quantise(gpu, &data, 32, &mut codes, &mut scales).unwrap();
    kernels::dequantise(gpu, &codes, &scales, 32, &mut back).unwrap();
    assert!(data.iter().zip(back).all(|(x, back)| (x - back).abs() < 0.004));
    for shape in [SHAPE, Shape::new(3, LEN / 3)] {
        let mut rows = data.clone();
        kernels::softmax(gpu, &mut rows, shape).unwrap();
        assert_softmax(&rows, &data, shape.cols);
    }
}

#[test]
fn tiles_shrink_when_other_arrays_hold_most_of_the_budget() {
    let gpu = &builder().shared_memory(false).memory_budget(16 << 20).build().unwrap();
    let _held = gpu.zeros::<u8>((16 << 20) - (48 << 10)).unwrap();
    let words = noisy(LEN);
    assert_eq!(kernels::sum(gpu, &words).unwrap(), running_sums::<u32, u32>(&words)[LEN]);
    assert_same(&kernels::top_k(gpu, &words, 5).unwrap(), &ranked(&words)[..5]);
    let mut row = vec![1.0_f32; LEN];
    kernels::softmax(gpu, &mut row, Shape::new(1, LEN)).unwrap();
    assert_softmax(&row, &vec![1.0; LEN], LEN);
}

#[test]
fn halves_of_one_array_need_no_more_room_than_two_arrays() {
    let (gpu, half) = (&tight(), BUDGET as usize / 4 * 2 / 5);
    let (words, indices): (_, Vec<_>) = (noisy(2 * half), (0..half as u32).rev().collect());
    let mut both = gpu.upload(&words).unwrap();
    let (source, out) = both.split_at_mut(half);
    kernels::gather(gpu, source, &indices, out).unwrap();
    assert!(both.to_vec().unwrap()[half..].iter().rev().eq(&words[..half]));
    drop(both);
    for half in (3000..7000).step_by(400) {
        let mut both = gpu.upload(&words[..half].repeat(2)).unwrap();
        let (keys, values) = both.split_at_mut(half);
        kernels::sort_by_key(gpu, keys, values).unwrap();
        let mut sorted = words[..half].to_vec();
        sorted.sort_unstable();
        assert_same(&both.to_vec().unwrap(), &sorted.repeat(2));
    }
}

#[test]
fn wide_types_and_runs_stream() {
    let (gpu, words) = (&tight(), noisy(LEN));
    let mut sums = vec![0_u64; LEN];
    kernels::inclusive_scan_into(gpu, &words, &mut sums).unwrap();
    assert_same(&sums, &running_sums(&words)[1..]);
    let (mut keys, mut points) = (
        Vec::from_iter(sums.iter().map(|it| (it % 1000) << 40)),
        Vec::from_iter(words.iter().map(|it| [*it; 3])),
    );
    kernels::sort_by_key(gpu, &mut keys, &mut points).unwrap();
    let (mut out_keys, mut totals) = (vec![0; 1000], vec![0_u64; 1000]);
    let values = Vec::from_iter(points.iter().map(|it| it[2]));
    assert_eq!(
        kernels::reduce_by_key(gpu, &keys, &values, Reduction::Sum, &mut out_keys, &mut totals)
            .unwrap(),
        1000
    );
    let mut expected = vec![0; 1000];
    sums.iter()
        .zip(&words)
        .for_each(|(sum, word)| expected[(sum % 1000) as usize] += u64::from(*word));
    assert_same(&totals, &expected);

    kernels::reduce_cols(gpu, &words, SHAPE, Reduction::Sum, &mut totals[..SHAPE.cols]).unwrap();
    assert_eq!(totals[..SHAPE.cols].iter().sum::<u64>(), sums[LEN - 1]);
}
