//! Workgroup kernels in Rust.

use gigabind::view::{Atomic, Group, Lane, PerLane, Scatter};
use gigabind::{Error, Fault, Gpu, GpuBindings, GpuType, Number, Slice, SliceMut, gpu, wgpu};
use glam::Vec3;

use super::engines;
use crate::support::{assert_same, builder, default_limits, noise, noisy};

/// Each engine, a device with the least limits, and the checks for races.
pub(super) fn devices() -> impl Iterator<Item = &'static Gpu> {
    static CHECKED: std::sync::LazyLock<Gpu> =
        std::sync::LazyLock::new(|| builder().device("cpu").checked(true).build().unwrap());
    engines().chain([default_limits(), &*CHECKED])
}

#[gpu]
const TILE: usize = 16;

#[derive(GpuBindings)]
#[gpu(kernel = matmul)]
struct MatMul<'a> {
    a: &'a [f32],
    b: &'a [f32],
    #[gpu(out)]
    c: &'a mut [f32],
    n: u32,
}

#[gpu]
fn cell(matrix: &[f32], n: usize, row: usize, col: usize) -> f32 {
    if row < n && col < n { matrix[row * n + col] } else { 0.0 }
}

#[gpu]
fn matmul(group: Group<TILE, TILE>, a: &[f32], b: &[f32], c: &Scatter<f32>, n: u32) {
    let (n, left, top) = (n as usize, group.id()[0] * TILE, group.id()[1] * TILE);
    let mut tile_a = [[0.0; TILE]; TILE];
    let mut tile_b = [[0.0; TILE]; TILE];
    let mut sum = group.per_lane(0.0);
    for k in (0..n).step_by(TILE) {
        group.each(|lane| {
            tile_a[lane.y][lane.x] = cell(a, n, top + lane.y, k + lane.x);
            tile_b[lane.y][lane.x] = cell(b, n, k + lane.y, left + lane.x);
        });
        group.each(|lane| {
            for i in 0..TILE {
                sum[lane] += tile_a[lane.y][i] * tile_b[i][lane.x];
            }
        });
    }
    group.each(|lane| {
        let (row, col) = (top + lane.y, left + lane.x);
        if row < n && col < n {
            c.set(row * n + col, sum[lane]);
        }
    });
}

#[test]
fn a_tiled_product_has_the_bits_of_the_plain_one() {
    let n = 40;
    // The products are exact, as a device may fuse them with the sums. The sums round, so their order shows.
    let [a, b] =
        [1, 2].map(|seed| Vec::from_iter((0..n * n).map(|at| (noise(at, seed) >> 20) as f32)));
    let expected = Vec::from_iter(
        (0..n * n).map(|at| (0..n).fold(0.0, |sum, k| sum + a[at / n * n + k] * b[k * n + at % n])),
    );
    for gpu in devices() {
        let mut c = vec![7.0; n * n];
        gpu.dispatch(MatMul { a: &a, b: &b, c: &mut c, n: n as u32 }, [3, 3, 1]).unwrap();
        assert_same(&c, &expected);
    }
}

#[test]
fn an_index_out_of_range_names_the_lowest_workgroup_and_the_line() {
    let (a, mut c) = (vec![1.0; 1600], vec![0.0; 1600]);
    for gpu in devices() {
        let error =
            gpu.dispatch(MatMul { a: &a[..1000], b: &a, c: &mut c, n: 40 }, [3, 3, 1]).unwrap_err();
        assert!(
            matches!(error, Error::Fault { fault: Fault::OutOfRange, item: Some(3), .. }),
            "{error}"
        );
        let line =
            include_str!("groups.rs").lines().nth(error.position().unwrap().line - 1).unwrap();
        assert!(
            line.contains("matrix[row * n + col]") && error.to_string().contains("1000"),
            "{error}"
        );
    }
}

#[derive(GpuBindings)]
#[gpu(kernel = combine, types(T = [u32, i8, f32, i64]))]
struct Combine<'a, T> {
    x: &'a [T],
    /// The sums before each and up to it, the total, the least and the greatest.
    #[gpu(out)]
    y: &'a mut [[T; 5]],
}

#[gpu]
fn position(group: Group<8, 4, 3>, lane: Lane) -> usize {
    group.id()[0] * 96 + (lane.z * 4 + lane.y) * 8 + lane.x
}

#[gpu]
fn combine<T: Number + GpuType>(group: Group<8, 4, 3>, x: &[T], y: &Scatter<[T; 5]>) {
    let own = |lane| x[position(group, lane)];
    let ((before, total), (through, _)) = (group.exclusive_scan(own), group.inclusive_scan(own));
    let (least, greatest) = (group.min(own), group.max(own));
    assert!(group.sum(own) == total);
    group.each(|lane| {
        y.set(
            group.id()[0] * 96 + lane.index(),
            [before[lane], through[lane], total, least, greatest],
        )
    });
}

fn check_scans<T>(gpu: &Gpu, value: impl Fn(usize) -> T)
where
    T: Number + GpuType,
    for<'a> Combine<'a, T>: GpuBindings,
{
    let (x, mut y) = (Vec::from_iter((0..5 * 96).map(value)), vec![[T::ONE; 5]; 5 * 96]);
    gpu.dispatch(Combine { x: &x, y: &mut y }, [5, 1, 1]).unwrap();
    let expected = (0..x.len()).map(|at| {
        let (own, sum) = (&x[at / 96 * 96..][..96], |part: &[T]| part.iter().copied().sum());
        let extreme = |pick: fn(T, T) -> T| own.iter().copied().reduce(pick).unwrap();
        [sum(&own[..at % 96]), sum(&own[..=at % 96]), sum(own), extreme(T::min), extreme(T::max)]
    });
    assert_same(&y, &Vec::from_iter(expected));
}

#[test]
fn sums_and_scans_go_by_the_lanes_positions() {
    for gpu in devices() {
        check_scans(gpu, |at| noise(at, 1) >> 8);
        check_scans(gpu, |at| (noise(at, 2) % 3) as i8 - 1);
        check_scans(gpu, |at| f32::from(noise(at, 3) as i16));
        if gpu.device().features().contains(wgpu::Features::SHADER_INT64) {
            check_scans(gpu, |at| i64::from(noise(at, 4).cast_signed()) << 20);
        }
    }
}

#[derive(GpuBindings)]
#[gpu(kernel = running_sums)]
struct RunningSums<'a> {
    #[gpu(rows = 100)]
    row: &'a mut [u32],
    #[gpu(scalar)]
    start: Slice<'a, u32>,
    #[gpu(rows = 1)]
    step: &'a [u32],
}

/// Its workgroup is no whole number of subgroups.
#[gpu]
fn running_sums(group: Group<12>, row: &mut [u32], start: u32, step: &[u32]) {
    let mut carry = start + step[0];
    for first in (0..row.len()).step_by(12) {
        let (sums, total) =
            group.inclusive_scan(|lane| row.get(first + lane.x).copied().unwrap_or(0));
        group.each(|lane| {
            if first + lane.x < row.len() {
                row[first + lane.x] = carry + sums[lane];
            }
        });
        carry += total;
    }
}

#[test]
fn rows_stream_and_the_last_may_be_short() {
    let (x, step) = (Vec::from_iter(noisy(950).iter().map(|it| it >> 12)), Vec::from_iter(0..10));
    let sums = x.chunks(100).zip(&step).flat_map(|(row, step)| {
        (1..=row.len()).map(move |len| 5 + step + row[..len].iter().sum::<u32>())
    });
    let (expected, small) =
        (Vec::from_iter(sums), builder().max_chunk_bytes(1000).build().unwrap());
    for gpu in devices().map(|it| -> &Gpu { it }).chain([&small]) {
        let mut row = x.clone();
        gpu.dispatch(RunningSums { row: &mut row, start: (&[5]).into(), step: &step }, [10, 1, 1])
            .unwrap();
        assert_same(&row, &expected);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Body {
    at: Vec3,
    tags: [u8; 4],
}

#[derive(GpuBindings)]
#[gpu(kernel = sort)]
struct Sort<'a> {
    bodies: &'a mut [Body],
    #[gpu(out, atomic)]
    rounds: &'a mut [u32],
    #[gpu(append)]
    firsts: &'a mut Vec<u32>,
    is_rising: bool,
}

/// One pass of an odd-even sort, which says whether it has moved anything.
#[gpu]
fn exchange<const N: usize>(group: Group<N>, tile: &mut [Body; N], sign: f32) -> bool {
    let mut has_moved = false;
    for parity in 0..2 {
        group.each(|lane| {
            if lane.x % 2 == parity
                && lane.x + 1 < N
                && sign * tile[lane.x].at.x > sign * tile[lane.x + 1].at.x
            {
                tile.swap(lane.x, lane.x + 1);
                has_moved = true;
            }
        });
    }
    has_moved
}

#[gpu]
fn sort(
    group: Group<32>,
    bodies: &Scatter<Body>,
    rounds: &Atomic<u32>,
    firsts: &mut Vec<u32>,
    is_rising: bool,
) {
    let (first, mut tile) = (32 * group.id()[0], [Body { at: Vec3::ONE, tags: [1; 4] }; 32]);
    group.each(|lane| tile[lane.x] = bodies.get(first + lane.x));
    let mut count = 0;
    while exchange(group, &mut tile, if is_rising { 1.0 } else { -1.0 }) {
        count += 1;
    }
    let lowest = tile[0];
    group.each(|lane| {
        bodies.set(first + lane.x, tile[lane.x]);
        rounds.max(group.id()[0], count);
        if lane.x < 2 {
            firsts.push(lowest.tags[lane.x].into());
        }
    });
}

#[test]
fn a_loop_can_wait_for_what_the_lanes_find() {
    let body = |at| Body {
        at: Vec3::from([1, 2, 3].map(|seed| noise(at, seed) as f32)),
        tags: noise(at, 4).to_le_bytes(),
    };
    for (gpu, is_rising) in devices().zip([true, false].into_iter().cycle()) {
        let (mut bodies, mut rounds, mut firsts) =
            (Vec::from_iter((0..96).map(body)), [0; 3], Vec::new());
        let mut expected = bodies.clone();
        expected.chunks_mut(32).for_each(|it| {
            it.sort_by(|a, b| {
                if is_rising { a.at.x.total_cmp(&b.at.x) } else { b.at.x.total_cmp(&a.at.x) }
            })
        });
        gpu.dispatch(
            Sort { bodies: &mut bodies, rounds: &mut rounds, firsts: &mut firsts, is_rising },
            [3, 1, 1],
        )
        .unwrap();
        assert_same(&bodies, &expected);
        assert_eq!(
            firsts,
            Vec::from_iter(
                expected.chunks(32).flat_map(|it| it[0].tags[..2].iter().map(|it| u32::from(*it)))
            )
        );
        assert!(rounds.iter().all(|it| (1..=16).contains(it)), "{rounds:?}");
    }
}

#[derive(GpuBindings)]
#[gpu(kernel = variables)]
struct Variables<'a> {
    out: SliceMut<'a, u32>,
}

#[gpu]
fn stir(group: Group<4, 4>, own: &mut PerLane<(u32, bool), 4, 4>, by: u32) {
    group.each(|lane| own[lane] = (own[lane].0 * 3 + by + lane.y as u32, !own[lane].1));
}

/// Short arrays, values that start afresh in a loop, and assignments outside the phases.
#[gpu]
fn variables(group: Group<4, 4>, out: &Scatter<u32>) {
    let [x, y, z] = group.id();
    let (first, mut own, mut last) =
        (16 * ((z * group.count()[1] + y) * group.count()[0] + x), group.per_lane((1, false)), 0);
    for round in 1..4 {
        let mut square = [[round; 4]; 4];
        let mut wide = [0; 40];
        let mut pair = (None, [round, 7]);
        group.each(|lane| {
            square[lane.y][lane.x] += (first + lane.index()) as u32;
            wide[lane.index() + round as usize] += 1;
            match lane.index() {
                5 => pair.0 = Some(round),
                at @ ..2 => pair.1[at] *= 2,
                9 => last += 1,
                _ => {}
            }
        });
        square[1] = square[2];
        last *= 2;
        stir(group, &mut own, pair.0.unwrap() + pair.1[0] + pair.1[1] + wide[2] + last);
        group.each(|lane| own[lane].0 ^= square[lane.x][lane.y] + wide.iter().sum::<u32>());
    }
    // Another lane reads what one has written to the table.
    group.each(|lane| out.set(first + lane.index(), own[lane].0));
    group.each(|lane| own[lane].0 += out.get(first + 15 - lane.index()));
    group.each(|lane| out.set(first + lane.index(), own[lane].0 * 2 + u32::from(own[lane].1)));
}

#[test]
fn workgroup_memory_behaves_as_the_variables_do_on_the_host() {
    let mut expected = vec![0; 16 * 12];
    (0..12).for_each(|at| {
        variables(Group::new([at % 3, at / 3 % 2, at / 6], [3, 2, 2]), &Scatter::new(&mut expected))
    });
    let cut = builder().limits(crate::support::tiny_limits(4096)).native(false).build().unwrap();
    for gpu in devices().map(|it| -> &Gpu { it }).chain([&cut]) {
        let mut out = gpu.zeros(expected.len()).unwrap();
        gpu.dispatch(Variables { out: (&mut out).into() }, [3, 2, 2]).unwrap();
        assert_same(&out.to_vec().unwrap(), &expected);
    }
}

#[derive(GpuBindings)]
#[gpu(kernel = stride)]
struct Stride<'a> {
    steps: &'a [u32],
    #[gpu(rows = 1)]
    out: &'a mut [u32],
    is_uniform: bool,
}

/// With the zero that a failed lane leaves, either loop would never end.
#[gpu]
fn stride(group: Group<8>, steps: &[u32], out: &mut [u32], is_uniform: bool) {
    let (mut step, mut sum) = (0, 0);
    group.each(|lane| {
        if lane.x == 3 {
            step = steps.get(group.id()[0] + group.id()[1]).copied().unwrap();
        }
    });
    while is_uniform && sum < 10 {
        sum += step;
    }
    group.each(|lane| {
        let mut own = sum;
        while own < 10 {
            own += step;
        }
        if lane.x == 0 && group.id()[1] == 0 {
            out[0] = own;
        }
    });
}

#[test]
fn a_lane_that_fails_ends_the_loops_of_the_others() {
    for (gpu, is_uniform) in devices().flat_map(|gpu| [(gpu, false), (gpu, true)]) {
        let mut out = [0; 5];
        gpu.dispatch(Stride { steps: &[3, 4, 7], out: &mut out[..2], is_uniform }, [2, 2, 1])
            .unwrap();
        assert_eq!(out[..2], [12, 12]);
        let error = gpu
            .dispatch(Stride { steps: &[3, 4, 7], out: &mut out, is_uniform }, [5, 2, 1])
            .unwrap_err();
        assert!(
            matches!(error, Error::Fault { fault: Fault::Panic, item: Some(2), .. }),
            "{error}"
        );
    }
}

#[test]
fn a_fault_is_found_where_the_fields_take_every_binding() {
    let limits =
        wgpu::Limits { max_storage_buffers_per_shader_stage: 3, ..wgpu::Limits::default() };
    let gpu = builder().limits(limits).native(false).build().unwrap();
    let (a, mut c) = (vec![1.0; 1600], vec![0.0; 1600]);
    let error =
        gpu.dispatch(MatMul { a: &a[..1000], b: &a, c: &mut c, n: 40 }, [3, 3, 1]).unwrap_err();
    assert!(
        matches!(error, Error::Fault { fault: Fault::OutOfRange, item: Some(3), .. }),
        "{error}"
    );
    gpu.dispatch(MatMul { a: &a, b: &a, c: &mut c, n: 40 }, [3, 3, 1]).unwrap();
    assert_eq!(c, [40.0; 1600]);
}
