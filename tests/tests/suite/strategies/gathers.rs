//! Atomics, appends and reductions.

use gigabind::{GpuBindings, GpuType, Slice, SliceMut, Strategy};

use super::strategy_of;
use crate::support::{assert_same, for_each_choice, forcing, gpu, noisy};

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    let bin = select(x % counts_len(), 0u, x % 3u == 0u);
    counts_add(bin, x >> 8u);
    if x % 5u != 0u { least_min(x % least_len(), bitcast<i32>(x)); }
    most_max(x % most_len(), value);
    sums_add(x % sums_len(), value);
}")]
struct Tally<'a> {
    x: Slice<'a, u32>,
    value: Slice<'a, f32>,
    #[gpu(atomic)]
    counts: SliceMut<'a, u32>,
    #[gpu(atomic)]
    least: SliceMut<'a, i32>,
    #[gpu(atomic)]
    most: SliceMut<'a, f32>,
    #[gpu(atomic)]
    sums: SliceMut<'a, f32>,
}

#[test]
fn atomics_count_each_item_once_in_tables_of_any_length() {
    for_each_choice(12_000, |case| {
        let x = case.values(case.len, |it| it);
        let value = Vec::from_iter(x.iter().map(|x| (x >> 24) as f32 - 200.0));
        let is_roomy = case.gpu.capacity().binding_bytes > 1 << 20;
        let longest = if is_roomy && case.len % 2 == 0 { 20_000 } else { 300 };
        let [a, b, c, d] = [longest, 70, 9, 200].map(|most| most - case.below(most / 2));
        let (mut counts, mut least) = (case.values(a, |it| it), case.values(b, u32::cast_signed));
        let (mut most, mut sums) = (vec![-1000.0; c], case.values(d, |it| (it % 100) as f32));
        let mut placed =
            (case.place(&counts), case.place(&least), case.place(&most), case.place(&sums));
        let (items, values) = (case.place(&x), case.place(&value));
        let tally = Tally {
            x: items.get(),
            value: values.get(),
            counts: placed.0.get_mut(),
            least: placed.1.get_mut(),
            most: placed.2.get_mut(),
            sums: placed.3.get_mut(),
        };
        case.gpu.run(tally).unwrap();
        for (&x, &value) in x.iter().zip(&value) {
            let (at, bin) = (x as usize, if x % 3 == 0 { 0 } else { x as usize % a });
            counts[bin] = counts[bin].wrapping_add(x >> 8);
            least[at % b] = least[at % b].min(if x % 5 == 0 { i32::MAX } else { x.cast_signed() });
            most[at % c] = value.max(most[at % c]);
            sums[at % d] += value;
        }
        placed.0.expect(&counts);
        placed.1.expect(&least);
        placed.2.expect(&most);
        placed.3.expect(&sums);
    });
}

#[derive(GpuBindings)]
#[gpu(types(T = [u32, f32]), wgsl = "fn kernel() { bins_add(bin, value); }")]
struct AddTo<'a, T> {
    bin: &'a [u32],
    value: &'a [T],
    #[gpu(atomic)]
    bins: &'a mut [T],
}

#[test]
fn a_small_table_gets_copies_and_a_large_one_combines_its_collisions() {
    let of =
        |len| strategy_of("bins", &AddTo { bin: &[0], value: &[1_u32], bins: &mut vec![0; len] });
    assert!(matches!(of(256), Strategy::PrivateCopies { .. }));
    let has_subgroups =
        forcing().capacity().subgroup_sizes.is_some_and(|[least, most]| least == most);
    assert_eq!(
        of(100_000),
        if has_subgroups { Strategy::SubgroupCombined } else { Strategy::Plain }
    );
}

#[test]
fn copies_of_float_sums_neither_drift_nor_lose_special_values() {
    let special = [(1, f32::INFINITY), (1, 1.0), (2, f32::NAN), (3, -0.0), (4, 0.0)];
    let (bin, value): (Vec<u32>, Vec<f32>) =
        special.into_iter().chain(std::iter::repeat_n((0, 0.1), 200_000)).unzip();
    let mut bins = [16_777_216.0, 0.0, 0.0, -0.0, -0.0];
    forcing().run(AddTo { bin: &bin, value: &value, bins: &mut bins }).unwrap();
    assert!((bins[0] - 16_797_216.0).abs() <= 2.0 && bins[2].is_nan(), "{bins:?}");
    assert_eq!(
        [bins[1], bins[3], bins[4]].map(f32::to_bits),
        [f32::INFINITY, -0.0, 0.0].map(f32::to_bits)
    );
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn repeat(count: u32) { for (var k = 0u; k < count; k++) { many_push(vec3(index(), k, x)); } }
fn kernel() {
    if x % 100u < share { few_push(x); }
    if x % 100u == 1u { few_push(index()); }
    repeat(select(x % 8u / 6u, burst, x % 499u == 0u));
}")]
struct Push<'a> {
    x: Slice<'a, u32>,
    share: u32,
    burst: u32,
    #[gpu(out, append)]
    few: &'a mut Vec<u16>,
    #[gpu(append)]
    many: &'a mut Vec<[u32; 3]>,
}

#[test]
fn pushes_arrive_in_order_however_many_an_item_makes() {
    for_each_choice(9000, |case| {
        let (x, share) = (case.values(case.len, |it| it), [0, 1, 50, 100][case.below(4)]);
        let (burst, mut few, mut many) = ([7, 40, 900][case.below(3)], vec![9], vec![[9; 3]]);
        let placed = case.place(&x);
        case.gpu
            .run(Push { x: placed.get(), share, burst, few: &mut few, many: &mut many })
            .unwrap();
        let mut expected = (Vec::new(), vec![[9; 3]]);
        for (index, &x) in (0..).zip(&x) {
            expected.0.extend((x % 100 < share).then_some(x as u16));
            expected.0.extend((x % 100 == 1).then_some(index as u16));
            expected
                .1
                .extend((0..if x % 499 == 0 { burst } else { x % 8 / 6 }).map(|k| [index, k, x]));
        }
        assert_same(&few, &expected.0);
        assert_same(&many, &expected.1);
    });
}

#[test]
fn only_what_was_pushed_comes_back_from_many_blocks_of_workgroups() {
    let (x, mut few, mut many) = (noisy(100_000), Vec::new(), Vec::new());
    let push = Push { x: (&x).into(), share: 1, burst: 0, few: &mut few, many: &mut many };
    assert_eq!(strategy_of("few", &push), Strategy::OrderedOnDevice);
    let report = forcing().run(push).unwrap();
    let expected = (0..)
        .zip(&x)
        .filter(|(_, x)| *x % 8 >= 6 && *x % 499 != 0)
        .map(|(index, x)| [index, 0, *x]);
    assert_same(&many, &Vec::from_iter(expected));
    assert_eq!(report.bytes_downloaded(), (4 * few.len() + 12 * many.len()) as u64);
}

/// The map `v ↦ scale × v + shift`. Composing those is associative, and does not commute.
#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Affine {
    scale: u32,
    shift: u32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn then(a: Affine, b: Affine) -> Affine { return Affine(a.scale * b.scale, a.shift * b.scale + b.shift); }
fn kernel() { map = Affine(x | 1u, index()); sums = vec2(x, 1u); least = bitcast<i32>(x); }")]
struct Fold<'a> {
    x: Slice<'a, u32>,
    #[gpu(out, reduce = then, identity = "Affine(3u, 5u)")]
    map: &'a mut Affine,
    #[gpu(reduce = sum)]
    sums: &'a mut [u32; 2],
    #[gpu(out, reduce = min)]
    least: &'a mut i32,
}

#[test]
fn shares_combine_in_order_over_many_rounds_and_the_identity_counts_once() {
    for_each_choice(30_000, |case| {
        let (x, (items, range)) = (case.values(case.len, |it| it), case.range(case.len));
        let (mut map, mut sums, mut least) = (Affine { scale: 0, shift: 0 }, [7, 7], 0);
        let placed = case.place(&x);
        let fold = Fold { x: placed.get(), map: &mut map, sums: &mut sums, least: &mut least };
        case.gpu.run_range(fold, range).unwrap();
        let then = |a: Affine, at: usize| Affine {
            scale: a.scale.wrapping_mul(x[at] | 1),
            shift: a.shift.wrapping_mul(x[at] | 1).wrapping_add(at as u32),
        };
        assert_eq!(map, items.clone().fold(Affine { scale: 3, shift: 5 }, then));
        let x = &x[items];
        assert_eq!(
            sums,
            [x.iter().fold(7, |sum: u32, x| sum.wrapping_add(*x)), 7 + x.len() as u32]
        );
        assert_eq!(least, x.iter().map(|x| x.cast_signed()).fold(i32::MAX, i32::min));
    });
    let (map, sums, least) = (&mut Affine { scale: 0, shift: 0 }, &mut [0; 2], &mut 0);
    let fold = Fold { x: (&[1][..]).into(), map, sums, least };
    assert_eq!(strategy_of("sums", &fold), Strategy::Accumulated);
    assert_ne!(strategy_of("map", &fold), Strategy::Plain);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
alias Wide = array<u32, 17>;
fn add(a: u32, b: u32) -> u32 { return a + b; }
fn then(a: Wide, b: Wide) -> Wide { var both = a; both[0] *= b[0]; both[16] = a[16] * b[0] + b[16]; return both; }
fn none() -> Wide { var map = Wide(); map[0] = 1u; return map; }
fn kernel() { narrow = x; wide[0] = x | 1u; wide[16] = index(); }")]
struct TwoFolds<'a> {
    x: Slice<'a, u32>,
    #[gpu(out, reduce = add, identity = "0u")]
    narrow: &'a mut u32,
    #[gpu(out, reduce = then, identity = "none()")]
    wide: &'a mut [u32; 17],
}

#[test]
fn a_value_too_wide_for_shuffles_keeps_its_order_beside_a_narrow_one() {
    for_each_choice(9000, |case| {
        let (x, mut narrow, mut wide) = (case.values(case.len, |it| it), 0, [0; 17]);
        let placed = case.place(&x);
        case.gpu.run(TwoFolds { x: placed.get(), narrow: &mut narrow, wide: &mut wide }).unwrap();
        let shift =
            (0..).zip(&x).fold(0_u32, |shift, (at, x)| shift.wrapping_mul(x | 1).wrapping_add(at));
        assert_eq!(
            (narrow, wide[16]),
            (x.iter().fold(0, |sum: u32, x| sum.wrapping_add(*x)), shift)
        );
    });
}

#[derive(GpuBindings)]
#[gpu(
    wgsl = "fn kernel() { for (var k = 0u; k < count; k++) { pushed_push(k + run_at4(0u).y + block_at4(0u).x); } }"
)]
struct Burst<'a> {
    #[gpu(rows = 6)]
    run: &'a [u32],
    #[gpu(rows = 6)]
    block: &'a [u32],
    count: u32,
    #[gpu(append)]
    pushed: &'a mut Vec<u32>,
}

#[test]
fn ordering_pushes_takes_none_of_the_users_names_or_iterations() {
    let data = Vec::from_iter(0..6 << 16);
    for (gpu, count, items) in [(forcing(), 3, 0..50), (gpu(), 40_000, 0..1)] {
        let mut pushed = Vec::new();
        gpu.run_range(
            Burst { run: &data, block: &data, count, pushed: &mut pushed },
            items.clone(),
        )
        .unwrap();
        let expected = items.flat_map(|item| (0..count).map(move |k| k + 12 * item as u32 + 1));
        assert_same(&pushed, &Vec::from_iter(expected));
    }
}
