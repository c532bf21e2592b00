//! Each role, against a loop that shares no code with the kernel.

use gigabind::view::{Atomic, Halo, Item, Rows, Scatter, Team, Unordered};
use gigabind::{GpuBindings, GpuType, Number, Slice, SliceMut, f16, gpu};

use super::engines;
use crate::support::{Case, assert_same, for_all_cases, for_each_choice, noisy};

#[derive(Clone, Copy, Debug, Default, PartialEq, GpuType)]
#[repr(C)]
struct Cell {
    #[gpu(name = "kind")]
    r#type: u16,
    heat: f16,
    counts: [u32; 3],
}

/// Its fields have names that WGSL keeps for itself.
#[derive(GpuBindings)]
#[gpu(kernel = stamp)]
struct Stamp<'a> {
    target: SliceMut<'a, Cell>,
    min: Slice<'a, u8>,
    #[gpu(out)]
    index: SliceMut<'a, u32>,
    #[gpu(scalar)]
    step: Slice<'a, u32>,
    filter: bool,
    weights: &'a [u32; 40],
}

#[gpu]
fn stamp(
    item: Item,
    filter: bool,
    target: &mut Cell,
    min: &u8,
    index: &mut u32,
    step: u32,
    weights: &[u32; 40],
) {
    target.r#type = target.r#type.wrapping_add(*min as u16);
    target.heat = f16::from_f32(target.heat.to_f32() + 1.0);
    target.counts[*min as usize % 3] ^= weights[*min as usize % 40];
    if filter && *min > 100 {
        return;
    }
    *index += item.index() as u32 * step;
}

#[test]
fn elements_parameters_and_positions() {
    let weights: [u32; 40] = noisy(40).try_into().unwrap();
    for_all_cases(3000, |case| {
        let mut cells = case.values(case.len, |it| Cell {
            r#type: it as u16,
            heat: f16::from_f32((it % 99) as f32),
            counts: [it; 3],
        });
        let (bytes, mut indices) = (case.values(case.len, |it| it as u8), vec![7; case.len]);
        let (mut target, min, mut index, step) =
            (case.place(&cells), case.place(&bytes), case.place(&indices), case.place(&[3]));
        let ((items, range), filter) = (case.range(case.len), case.below(2) == 0);
        let job = Stamp {
            target: target.get_mut(),
            min: min.get(),
            index: index.get_mut(),
            step: step.get(),
            filter,
            weights: &weights,
        };
        case.gpu.run_range(job, range).unwrap();
        for at in items {
            let (cell, byte) = (&mut cells[at], usize::from(bytes[at]));
            (cell.r#type, cell.heat) =
                ((usize::from(cell.r#type) + byte) as u16, cell.heat + f16::ONE);
            cell.counts[byte % 3] ^= weights[byte % 40];
            indices[at] = if filter && byte > 100 { 0 } else { 3 * at as u32 };
        }
        target.expect(&cells);
        index.expect(&indices);
    });
}

#[derive(GpuBindings)]
#[gpu(kernel = mix_rows)]
struct MixRows<'a> {
    #[gpu(rows = cols)]
    x: Slice<'a, u32>,
    #[gpu(out, rows = cols)]
    y: SliceMut<'a, u32>,
    #[gpu(rows = 3)]
    ends: SliceMut<'a, u8>,
    #[gpu(whole, rows = cols)]
    keys: Slice<'a, u32>,
    #[gpu(whole)]
    salts: Slice<'a, u32>,
    cols: u32,
}

#[gpu]
fn mix_rows(x: &[u32], y: &mut [u32], ends: &mut [u8], keys: &Rows<u32>, salts: &[u32]) {
    let key = keys.row(x[0] as usize % keys.len());
    for ((y, x), key) in y.iter_mut().zip(x).zip(key).skip(1) {
        *y = x ^ key ^ salts[*x as usize % salts.len()];
    }
    ends.reverse();
    ends[1] = x[x.len() - 1] as u8;
}

fn check_rows(case: &Case) {
    let cols = 1 + case.below(20);
    let [values, table, salt] = [case.len * cols, 3 * cols, 5].map(|len| case.values(len, |it| it));
    let bytes = case.values(3 * case.len, |it| it as u8);
    let (x, mut y, mut ends, keys, salts) = (
        case.place(&values),
        case.place(&values),
        case.place(&bytes),
        case.place(&table),
        case.place(&salt),
    );
    case.gpu
        .run(MixRows {
            x: x.get(),
            y: y.get_mut(),
            ends: ends.get_mut(),
            keys: keys.get(),
            salts: salts.get(),
            cols: cols as u32,
        })
        .unwrap();
    let mixed = |(at, x): (usize, &u32)| match at % cols {
        0 => 0,
        col => x ^ table[values[at - col] as usize % 3 * cols + col] ^ salt[*x as usize % 5],
    };
    y.expect(&Vec::from_iter(values.iter().enumerate().map(mixed)));
    ends.expect(&Vec::from_iter(
        (0..case.len)
            .flat_map(|it| [bytes[3 * it + 2], values[it * cols + cols - 1] as u8, bytes[3 * it]]),
    ));
}

#[test]
fn rows_and_tables() {
    for_all_cases(300, check_rows);
    for_each_choice(300, check_rows);
}

#[derive(GpuBindings)]
#[gpu(kernel = running_sums)]
struct RunningSums<'a> {
    #[gpu(offsets)]
    starts: Slice<'a, u32>,
    #[gpu(ragged = starts)]
    by: Slice<'a, u32>,
    #[gpu(ragged = starts)]
    row: SliceMut<'a, u32>,
}

#[gpu]
fn running_sums(by: &[u32], row: &mut [u32]) {
    let mut sum = 0_u32;
    for k in 0..row.len() {
        sum = sum.wrapping_add(by[k]);
        row[k] ^= sum;
    }
}

#[test]
fn ragged_rows() {
    for_all_cases(300, |case| {
        let lens = case.values(case.len, |it| it % 7);
        let offsets = Vec::from_iter((0..=case.len).map(|it| lens[..it].iter().sum::<u32>()));
        let values = case.values(offsets[case.len] as usize, |it| it % 1000);
        let (starts, by, mut row) =
            (case.place(&offsets), case.place(&values), case.place(&values));
        case.gpu
            .run(RunningSums { starts: starts.get(), by: by.get(), row: row.get_mut() })
            .unwrap();
        let sums = offsets.windows(2).flat_map(|it| {
            (it[0]..it[1]).map(|end| {
                values[it[0] as usize..=end as usize].iter().sum::<u32>() ^ values[end as usize]
            })
        });
        row.expect(&Vec::from_iter(sums));
    });
}

#[gpu]
fn corners(item: Item<3>, u: &Halo<u32, 3>, y: &mut u32, radius: i32) {
    let [x, row, plane] = item.coord();
    *y = u.get() + 7 * x + 11 * row + 13 * plane;
    for d in [-radius, radius] {
        *y = *y * 3 + u.at([d, 0, 0]) + 2 * u.at([0, d, 0]) + 5 * u.at([-d, d, d]);
    }
}

#[gpu]
fn window(u: &Halo<u8>, y: &mut u32) {
    *y = (-2..=2).fold(0, |sum, d| sum * 3 + u32::from(u.at([d])));
}

/// One function serves a struct for each edge.
macro_rules! halos {
    ($($edge:ident: $map:expr),*) => {$(
        #[test]
        fn $edge() {
            #[derive(GpuBindings)]
            #[gpu(kernel = corners, shape = size)]
            struct Corners<'a> {
                #[gpu(halo = radius, edge = $edge)]
                u: Slice<'a, u32>,
                #[gpu(out)]
                y: SliceMut<'a, u32>,
                radius: i32,
                size: [u32; 3],
            }
            #[derive(GpuBindings)]
            #[gpu(kernel = window)]
            struct Window<'a> {
                #[gpu(halo = 2, edge = $edge)]
                u: Slice<'a, u8>,
                #[gpu(out)]
                y: SliceMut<'a, u32>,
            }
            let map: fn(i32, i32) -> Option<i32> = $map;
            for_all_cases(300, |case| {
                let (size, radius) = ([9, 5, 4].map(|most| 1 + case.below(most) as i32), case.below(4) as i32);
                let values = case.values(size.iter().product::<i32>() as usize, |it| it % 1000);
                let (u, mut y, (items, range)) = (case.place(&values), case.place(&values), case.range(values.len()));
                case.gpu.run_range(Corners { u: u.get(), y: y.get_mut(), radius, size: size.map(|it| it as u32) }, range).unwrap();
                y.expect(&Vec::from_iter((0..values.len()).map(|item| {
                    let at = [item as i32 % size[0], item as i32 / size[0] % size[1], item as i32 / size[0] / size[1]];
                    let read = |d: [i32; 3]| (0..3).try_rfold(0, |index, axis| Some(index * size[axis] + map(at[axis] + d[axis], size[axis])?)).map_or(0, |it| values[it as usize]);
                    let step = |sum: u32, d: i32| sum * 3 + read([d, 0, 0]) + 2 * read([0, d, 0]) + 5 * read([-d, d, d]);
                    let start = values[item] + (7 * at[0] + 11 * at[1] + 13 * at[2]) as u32;
                    if items.contains(&item) { step(step(start, -radius), radius) } else { values[item] }
                })));

                let bytes = case.values(case.len, |it| it as u8);
                let (u, mut y) = (case.place(&bytes), case.place(&vec![0; case.len]));
                case.gpu.run(Window { u: u.get(), y: y.get_mut() }).unwrap();
                let read = |at| map(at, case.len as i32).map_or(0, |it| u32::from(bytes[it as usize]));
                y.expect(&Vec::from_iter((0..case.len as i32).map(|at| 81 * read(at - 2) + 27 * read(at - 1) + 9 * read(at) + 3 * read(at + 1) + read(at + 2))));
            });
        }
    )*};
}

fn reflected(at: i32, len: i32) -> Option<i32> {
    match at {
        _ if len == 1 => Some(0),
        ..0 => reflected(-at, len),
        _ if at >= len => reflected(2 * (len - 1) - at, len),
        _ => Some(at),
    }
}

halos! {
    clamp: |at, len| Some(at.clamp(0, len - 1)),
    wrap: |at, len| Some(at.rem_euclid(len)),
    mirror: reflected,
    zero: |at, len| (0..len).contains(&at).then_some(at)
}

#[gpu]
const NO_MAP: [u32; 2] = [1, 0];

/// The composition of two affine maps, which does not commute.
#[gpu]
fn compose(a: [u32; 2], b: [u32; 2]) -> [u32; 2] {
    [a[0].wrapping_mul(b[0]), a[1].wrapping_mul(b[0]).wrapping_add(b[1])]
}

#[derive(GpuBindings)]
#[gpu(kernel = gather)]
struct Gather<'a> {
    x: Slice<'a, u32>,
    #[gpu(reduce = sum)]
    sum: SliceMut<'a, u32>,
    #[gpu(out, reduce = min)]
    least: &'a mut [f32; 3],
    #[gpu(out, reduce = max)]
    most: &'a mut i16,
    #[gpu(reduce = compose, identity = NO_MAP)]
    map: &'a mut [u32; 2],
    #[gpu(append)]
    odd: &'a mut Vec<u16>,
}

#[gpu]
fn gather(
    x: u32,
    sum: &mut u32,
    least: &mut [f32; 3],
    most: &mut i16,
    map: &mut [u32; 2],
    odd: &mut Vec<u16>,
) {
    (*sum, *least, *map) = (x, [x as f32, -(x as f32), f32::NAN], [x | 1, x]);
    if x % 2 == 1 {
        *most = x as i16;
        odd.push(x as u16);
        odd.push((x >> 16) as u16);
    }
}

fn check_results(case: &Case) {
    let values = case.values(case.len, |it| it);
    let (x, mut sum, mut least, mut most, mut map, mut odd) =
        (case.place(&values), case.place(&[5]), [0.0; 3], 9, [3, 4], vec![1]);
    case.gpu
        .run(Gather {
            x: x.get(),
            sum: sum.get_mut(),
            least: &mut least,
            most: &mut most,
            map: &mut map,
            odd: &mut odd,
        })
        .unwrap();
    sum.expect(&[(values.iter().map(|it| u64::from(*it)).sum::<u64>() + 5) as u32]);
    let ends = [
        values.iter().min().map(|it| *it as f32),
        values.iter().max().map(|it| -(*it as f32)),
        None,
    ];
    assert_eq!(least, ends.map(|it| it.unwrap_or(f32::INFINITY)));
    let odd_ones = || values.iter().filter(|it| *it & 1 == 1);
    assert_eq!(most, odd_ones().map(|it| *it as i16).max().unwrap_or(i16::MIN));
    let apply =
        |start: u32| values.iter().fold(start, |y, x| y.wrapping_mul(x | 1).wrapping_add(*x));
    assert_eq!(map, [apply(7).wrapping_sub(apply(4)), apply(4)]);
    assert_same(
        &odd,
        &Vec::from_iter(
            [1].into_iter().chain(odd_ones().flat_map(|it| [*it as u16, (it >> 16) as u16])),
        ),
    );
}

#[test]
fn reductions_and_appends() {
    for_all_cases(3000, check_results);
    engines().for_each(|gpu| check_results(&Case::new(gpu, 70_001, 1)));
}

#[derive(GpuBindings)]
#[gpu(kernel = tally)]
struct Tally<'a> {
    x: Slice<'a, u32>,
    #[gpu(atomic)]
    counts: SliceMut<'a, i32>,
    #[gpu(out, atomic)]
    weights: SliceMut<'a, f32>,
    #[gpu(atomic)]
    lowest: SliceMut<'a, f32>,
    #[gpu(atomic, unordered)]
    next: SliceMut<'a, u32>,
    #[gpu(out, whole)]
    placed: SliceMut<'a, [u8; 3]>,
}

#[gpu]
fn tally(
    x: u32,
    counts: &Atomic<i32>,
    weights: &Atomic<f32>,
    lowest: &Atomic<f32>,
    next: &Unordered<u32>,
    placed: &Scatter<[u8; 3]>,
) {
    let bin = x as usize % counts.len();
    counts.add(bin, -2);
    weights.add(bin, 0.25);
    lowest.min(bin, if x.is_multiple_of(5) { f32::NAN } else { (x >> 20) as f32 });
    let at = next.fetch_add(0, 1) as usize;
    next.fetch_xor(1, x);
    next.compare_exchange(2, 0, 8);
    placed.set(at, [x as u8, (x >> 8) as u8, placed.get(at)[2] + 1]);
}

fn check_tables(case: &Case, bins: usize) {
    let values = case.values(case.len, |it| it);
    let (mut expected_counts, mut expected_lowest) = (vec![1; bins], vec![2000.0_f32; bins]);
    let (x, mut counts, mut weights, mut lowest) = (
        case.place(&values),
        case.place(&expected_counts),
        case.place(&expected_lowest),
        case.place(&expected_lowest),
    );
    let (mut next, mut placed) = (case.place(&[0; 3]), case.place(&vec![[9; 3]; case.len]));
    case.gpu
        .run(Tally {
            x: x.get(),
            counts: counts.get_mut(),
            weights: weights.get_mut(),
            lowest: lowest.get_mut(),
            next: next.get_mut(),
            placed: placed.get_mut(),
        })
        .unwrap();
    for x in &values {
        expected_counts[*x as usize % bins] -= 2;
        let lowest = &mut expected_lowest[*x as usize % bins];
        *lowest = if x.is_multiple_of(5) { *lowest } else { lowest.min((x >> 20) as f32) };
    }
    counts.expect(&expected_counts);
    weights.expect(&Vec::from_iter(expected_counts.iter().map(|it| (1 - it) as f32 / 8.0)));
    lowest.expect(&expected_lowest);
    next.expect(&[
        case.len as u32,
        values.iter().fold(0, |a, b| a ^ b),
        8 * u32::from(case.len > 0),
    ]);
    let (mut found, mut expected) =
        (placed.read(), Vec::from_iter(values.iter().map(|it| [*it as u8, (it >> 8) as u8, 1])));
    [&mut found, &mut expected].into_iter().for_each(|it| it.sort_unstable());
    assert_same(&found, &expected);
}

#[test]
fn atomics_and_written_tables() {
    for_all_cases(1000, |case| check_tables(case, 1 + case.below(200)));
    for bins in [3, 70_000] {
        engines().for_each(|gpu| check_tables(&Case::new(gpu, 200_000, 2), bins));
    }
}

#[derive(GpuBindings)]
#[gpu(kernel = spread, types(T = [i32, f32, u8]))]
struct Spread<'a, T> {
    #[gpu(rows = cols)]
    x: Slice<'a, T>,
    #[gpu(rows = cols)]
    y: SliceMut<'a, u32>,
    #[gpu(out, rows = 2)]
    ends: SliceMut<'a, T>,
    #[gpu(atomic)]
    counts: &'a mut [u32],
    cols: u32,
}

#[gpu]
fn spread<T: Number>(team: Team, x: &[T], y: &mut [u32], ends: &mut [T], counts: &Atomic<u32>) {
    let (least, most) = (team.min(x.len(), |k| x[k]), team.max(x.len(), |k| x[k]));
    let mut total = team.sum(y.len(), |k| y[k]);
    while total > 1000 {
        total /= 2 + team.max(x.len(), |k| k as u32 % 2);
    }
    team.update(y, |k, old| old + total + (x[k] - least).cast::<u32>());
    team.for_each(x.len(), |_| counts.add(0, 1));
    counts.add(1, 1);
    (ends[0], ends[1]) = (least, most);
}

#[test]
fn teams_and_generic_kernels() {
    macro_rules! check {
        ($case:ident, $($type:ty),*) => {$({
            let cols = [1, 5, 32, 100, 300][$case.below(5)];
            let (values, mut counts) = ($case.values($case.len * cols, |it| it % 200), [0; 2]);
            let typed = Vec::from_iter(values.iter().map(|it| *it as $type));
            let (x, mut y, mut ends) = ($case.place(&typed), $case.place(&values), $case.place(&vec![<$type>::ONE; 2 * $case.len]));
            $case.gpu.run(Spread { x: x.get(), y: y.get_mut(), ends: ends.get_mut(), counts: &mut counts, cols: cols as u32 }).unwrap();
            let least = |row: &[u32]| *row.iter().min().unwrap();
            let total = |row: &[u32]| std::iter::successors(Some(row.iter().sum::<u32>()), |it| Some(it / 3)).find(|it| *it <= 1000).unwrap();
            y.expect(&Vec::from_iter(values.chunks(cols).flat_map(|row| row.iter().map(|it| 2 * it + total(row) - least(row)))));
            ends.expect(&Vec::from_iter(values.chunks(cols).flat_map(|row| [least(row) as $type, *row.iter().max().unwrap() as $type])));
            assert_eq!(counts, [values.len() as u32, $case.len as u32]);
        })*};
    }
    for_each_choice(30, |case| {
        check!(case, i32, f32, u8);
    });
}

#[test]
fn kernels_in_rust_and_in_wgsl_share_a_chain_and_a_list() {
    #[gpu]
    fn triple(x: u32, y: &mut u32) {
        *y = 3 * x;
    }
    #[gpu]
    fn keep_even(value: &u32, kept: &mut Vec<u32>) {
        if value.is_multiple_of(2) {
            kept.push(*value);
        }
    }
    #[derive(GpuBindings)]
    #[gpu(kernel = triple)]
    struct Triple<'a> {
        x: Slice<'a, u32>,
        #[gpu(out)]
        y: SliceMut<'a, u32>,
    }
    #[derive(GpuBindings)]
    #[gpu(kernel = keep_even)]
    struct KeepEven<'a> {
        value: Slice<'a, u32>,
        #[gpu(append)]
        kept: &'a mut gigabind::GpuList<u32>,
    }
    for_all_cases(500, |case| {
        let (values, mut y) = (case.values(case.len, |it| it % 9999), vec![0; case.len]);
        let run = case.gpu.chain(|chain| {
            let (x, between, y) =
                (chain.input(&values), chain.temporary::<u32>(case.len), chain.output(&mut y));
            chain.run(Triple { x: x.into(), y: between.into() })?;
            chain.run(crate::support::Stamp { value: between.into() })?;
            chain.run(Triple { x: between.into(), y: y.into() })
        });
        run.unwrap();
        assert_same(&y, &Vec::from_iter((0..).zip(&values).map(|(at, x)| 27 * x + 3 * at)));
        let mut kept = case.gpu.list(case.len).unwrap();
        case.gpu.run(KeepEven { value: (&values).into(), kept: &mut kept }).unwrap();
        assert_same(
            &kept.to_vec().unwrap(),
            &Vec::from_iter(values.iter().copied().filter(|it| it & 1 == 0)),
        );
    });
}
