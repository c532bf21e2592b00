//! Tiles, and the path for the interior.

use gigabind::{Error, GpuBindings, Slice, SliceMut, Strategy};

use super::strategy_of;
use crate::support::{Case, for_each_choice, forcing};

/// The coordinate that `at` stands for on an axis of `extent`, for each of clamp, wrap, mirror and zero.
fn folded(edge: usize, at: i64, extent: i64) -> Option<i64> {
    let phase = at.rem_euclid((2 * extent - 2).max(1));
    [
        Some(at.clamp(0, extent - 1)),
        Some(at.rem_euclid(extent)),
        Some(phase.min(2 * extent - 2 - phase).max(0)),
        (0..extent).contains(&at).then_some(at),
    ][edge]
}

/// What the kernels below give: a hash of the neighbours in order, which shows each one's place.
fn hashed(u: &[u32], shape: &[u32], edge: usize, radius: i64, item: usize) -> u32 {
    let side = 2 * radius + 1;
    (0..side.pow(shape.len() as u32)).fold(0, |hash: u32, tap| {
        let (mut index, mut stride) = (Some(0), 1);
        for (axis, extent) in (0..).zip(shape.iter().map(|it| i64::from(*it))) {
            let at = item as i64 / stride % extent + tap / side.pow(axis) % side - radius;
            index = index.zip(folded(edge, at, extent)).map(|(index, at)| index + at * stride);
            stride *= extent;
        }
        hash.wrapping_mul(31).wrapping_add(index.map_or(0, |it| u[it as usize]))
    })
}

#[derive(GpuBindings)]
#[gpu(
    wgsl = "fn kernel() { for (var i = -radius; i <= radius; i++) { y = y * 31u + a_at(i); z = z * 31u + b_at(i); } }"
)]
struct Line<'a> {
    #[gpu(halo = radius, edge = wrap)]
    a: Slice<'a, u32>,
    #[gpu(halo = radius, edge = zero)]
    b: Slice<'a, u32>,
    #[gpu(out)]
    y: SliceMut<'a, u32>,
    #[gpu(out)]
    z: SliceMut<'a, u32>,
    radius: i32,
}

#[derive(GpuBindings)]
#[gpu(shape = size, wgsl = "
fn kernel() {
    for (var j = -2; j <= 2; j++) { for (var i = -2; i <= 2; i++) { y = y * 31u + a_at(i, j); z = z * 31u + b_at(i, j); } }
    z += coord().x + 3u * coord().y + index() + a;
    count = 1u;
}")]
struct Plane<'a> {
    #[gpu(halo = 2, edge = wrap)]
    a: Slice<'a, u32>,
    #[gpu(halo = 2, edge = mirror)]
    b: Slice<'a, u8>,
    #[gpu(out)]
    y: SliceMut<'a, u32>,
    #[gpu(out)]
    z: SliceMut<'a, u16>,
    #[gpu(out, reduce = sum)]
    count: &'a mut u32,
    size: [u32; 2],
}

#[derive(GpuBindings)]
#[gpu(shape = size, wgsl = "
fn kernel() {
    for (var k = -1; k <= 1; k++) { for (var j = -1; j <= 1; j++) { for (var i = -1; i <= 1; i++) { y = y * 31u + u_at(i, j, k); } } }
}")]
struct Volume<'a> {
    #[gpu(halo = 1, edge = clamp)]
    u: Slice<'a, u32>,
    #[gpu(out)]
    y: SliceMut<'a, u32>,
    size: [u32; 3],
}

#[derive(GpuBindings)]
#[gpu(shape = size, wgsl = "fn kernel() { y = u_at(-1, 0) + 3u * u_at(reach, 0) + 5u * u_at(0, -1) + 7u * u_at(0, 1) + 9u * u; }")]
struct Cross<'a> {
    #[gpu(halo = 1, edge = clamp)]
    u: Slice<'a, u32>,
    #[gpu(out)]
    y: SliceMut<'a, u32>,
    size: [u32; 2],
    reach: i32,
}

/// `len` values, of which those in `items` come from `value`, and the others are 9.
fn within<T: From<u8>>(
    len: usize,
    items: &std::ops::Range<usize>,
    value: impl Fn(usize) -> T,
) -> Vec<T> {
    (0..len).map(|at| if items.contains(&at) { value(at) } else { 9.into() }).collect()
}

#[test]
fn a_line_has_the_same_neighbours_in_a_tile() {
    for_each_choice(5000, |case| {
        let (len, radius, (items, range)) = (case.len, [3, 40][case.len % 2], case.range(case.len));
        let u = case.values(len, |it| it);
        let (a, mut y, mut z) =
            (case.place(&u), case.place(&vec![9; len]), case.place(&vec![9; len]));
        case.gpu
            .run_range(
                Line { a: a.get(), b: a.get(), y: y.get_mut(), z: z.get_mut(), radius },
                range,
            )
            .unwrap();
        y.expect(&within(len, &items, |at| hashed(&u, &[len as u32], 1, radius.into(), at)));
        z.expect(&within(len, &items, |at| hashed(&u, &[len as u32], 3, radius.into(), at)));
    });
}

/// Tiny limits allow only narrow rows.
fn width(case: &Case, most: usize) -> usize {
    1 + case.below(if case.gpu.capacity().binding_bytes < 1 << 20 { 16 } else { most })
}

#[test]
fn a_plane_has_the_same_neighbours_in_a_tile() {
    for_each_choice(6000, |case| {
        let width = 4 * width(case, 40).div_ceil(4);
        let size = [width as u32, case.len.div_ceil(width) as u32];
        let len = width * size[1] as usize;
        let (wide, narrow) = (case.values(len, |it| it), case.values(len, |it| it as u8));
        let (items, _) = case.range(len);
        let items = items.start / 4 * 4..items.end;
        let (a, b, mut count) = (case.place(&wide), case.place(&narrow), 0);
        let (mut y, mut z) = (case.place(&vec![9; len]), case.place(&vec![9; len]));
        let plane = Plane {
            a: a.get(),
            b: b.get(),
            y: y.get_mut(),
            z: z.get_mut(),
            count: &mut count,
            size,
        };
        case.gpu.run_range(plane, items.start as u64..items.end as u64).unwrap();
        y.expect(&within(len, &items, |at| hashed(&wide, &size, 1, 2, at)));
        let narrow = Vec::from_iter(narrow.into_iter().map(u32::from));
        let place = |at: usize| wide[at].wrapping_add((at % width + at / width * 3 + at) as u32);
        z.expect(&within(len, &items, |at| {
            hashed(&narrow, &size, 2, 2, at).wrapping_add(place(at)) as u16
        }));
        assert_eq!(count as usize, items.len());
    });
}

#[test]
fn a_volume_has_the_same_neighbours_in_a_tile() {
    for_each_choice(9000, |case| {
        let (width, height) = (width(case, 70), 1 + case.below(11));
        let size = [width, height, case.len.div_ceil(width * height)].map(|it| it as u32);
        let len = size.iter().product::<u32>() as usize;
        let (values, (items, range)) = (case.values(len, |it| it), case.range(len));
        let (u, mut y) = (case.place(&values), case.place(&vec![9; len]));
        case.gpu.run_range(Volume { u: u.get(), y: y.get_mut(), size }, range).unwrap();
        y.expect(&within(len, &items, |at| hashed(&values, &size, 0, 1, at)));
    });
}

#[test]
fn the_interior_meets_the_edges() {
    for_each_choice(9000, |case| {
        let is_wide = case.gpu.capacity().binding_bytes > 1 << 20 && case.len > 100;
        let width = width(case, 99) + if is_wide { 512 } else { 0 };
        let (len, size) = (
            case.len.next_multiple_of(width),
            [width, case.len.div_ceil(width)].map(|it| it as u32),
        );
        let values = case.values(len, |it| it >> 8);
        let (u, mut y) = (case.place(&values), case.place(&vec![9; len]));
        case.gpu.run(Cross { u: u.get(), y: y.get_mut(), size, reach: 1 }).unwrap();
        y.expect(&within(len, &(0..len), |at| {
            let (left, right) =
                (at - usize::from(at % width > 0), at + usize::from(at % width < width - 1));
            let (up, down) = (
                at.checked_sub(width).unwrap_or(at),
                if at + width < len { at + width } else { at },
            );
            values[left] + 3 * values[right] + 5 * values[up] + 7 * values[down] + 9 * values[at]
        }));
    });
}

#[derive(GpuBindings)]
#[gpu(shape = size, wgsl = "fn kernel() { for (var i = 0; i <= i32(u); i++) { y += u_at(0, i) + 1u; z += far_at(i, 0); } }")]
struct Overreach<'a> {
    #[gpu(halo = 1, edge = clamp)]
    u: &'a [u32],
    #[gpu(halo = 0, edge = clamp, out_of_range = zero)]
    far: &'a [u32],
    #[gpu(out)]
    y: &'a mut [u32],
    #[gpu(out)]
    z: &'a mut [u32],
    size: [u32; 2],
}

#[test]
fn an_offset_beyond_a_tile_is_a_fault_of_the_lowest_item_or_reads_zero() {
    let (mut u, mut y, mut z) = (vec![1; 6400], vec![0; 6400], vec![0; 6400]);
    let tiled = Overreach { u: &u, far: &[5; 6400], y: &mut y, z: &mut z, size: [100, 64] };
    assert_eq!([strategy_of("u", &tiled), strategy_of("far", &tiled)], [Strategy::Tiled; 2]);
    forcing().run(tiled).unwrap();
    assert_eq!((&y, &z), (&vec![4; 6400], &vec![5; 6400]));
    (u[3399], u[3401], u[3500]) = (2, 2, 2);
    let error = forcing()
        .run(Overreach { u: &u, far: &u, y: &mut y, z: &mut z, size: [100, 64] })
        .unwrap_err();
    assert!(matches!(error, Error::Fault { item: Some(3399), .. }), "{error}");

    let cross = Cross { u: (&u).into(), y: (&mut y).into(), size: [640, 10], reach: 2 };
    assert_eq!(strategy_of("u", &cross), Strategy::Interior);
    assert!(matches!(forcing().run(cross), Err(Error::Fault { item: Some(0), .. })));
}
