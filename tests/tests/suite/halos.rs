//! Neighbours in one, two and three dimensions, with every edge.

use gigabind::{GpuBindings, Slice, SliceMut};

use crate::support::{Case, assert_same, for_all_cases, gpu};

const EDGES: [fn(i64, i64) -> Option<i64>; 4] = [
    |at, len| Some(at.clamp(0, len - 1)),
    |at, len| Some(at.rem_euclid(len)),
    mirror,
    |at, len| (0..len).contains(&at).then_some(at),
];

fn mirror(mut at: i64, len: i64) -> Option<i64> {
    while len > 1 && !(0..len).contains(&at) {
        at = if at < 0 { -at } else { 2 * (len - 1) - at };
    }
    Some(if len == 1 { 0 } else { at })
}

/// Hashes what each edge gives at every offset up to one beyond the radius, then the item's own.
fn reference(data: &[u16], [w, h, d]: [i64; 3], axes: usize, radius: i64, item: usize) -> [u32; 4] {
    let (x, y, z) = (item as i64 % w, item as i64 / w % h, item as i64 / (w * h));
    let span = |axis| if axis < axes { -radius - 1..=radius + 1 } else { 0..=0 };
    EDGES.map(|edge| {
        let read = |dx: i64, dy: i64, dz: i64| {
            let at = edge(x + dx, w)? + w * (edge(y + dy, h)? + h * edge(z + dz, d)?);
            (dx.abs().max(dy.abs()).max(dz.abs()) <= radius).then(|| u32::from(data[at as usize]))
        };
        let mut hash = if axes == 1 { 0 } else { (x + 100 * y + 10_000 * z) as u32 };
        for dz in span(2) {
            for dy in span(1) {
                span(0).for_each(|dx| {
                    hash = hash.wrapping_mul(31).wrapping_add(read(dx, dy, dz).unwrap_or(0))
                });
            }
        }
        hash.wrapping_add(data[item].into())
    })
}

macro_rules! halo_kernel {
    ($name:ident, $axes:literal, $wgsl:literal $(, $shape:ident)?) => {
        #[derive(GpuBindings)]
        #[gpu(wgsl = $wgsl $(, shape = $shape)?)]
        struct $name<'a> {
            #[gpu(halo = r, edge = clamp, out_of_range = zero)]
            a: Slice<'a, u16>,
            #[gpu(halo = r, edge = wrap, out_of_range = zero)]
            b: Slice<'a, u16>,
            #[gpu(halo = r, edge = mirror, out_of_range = zero)]
            c: Slice<'a, u16>,
            #[gpu(halo = r, edge = zero, out_of_range = zero)]
            d: Slice<'a, u16>,
            #[gpu(out)]
            hash: SliceMut<'a, [u32; 4]>,
            r: i32,
            $($shape: [u32; $axes],)?
        }

        impl $name<'_> {
            fn check(case: &Case, extents: [usize; 3], radius: usize) {
                let data = case.values(extents.iter().product(), |n| n as u16);
                let mut expected = case.values(data.len(), |n| [n; 4]);
                let [a, b, c, d] = [(); 4].map(|()| case.place(&data));
                let (mut hash, (range, items)) = (case.place(&expected), case.range(data.len()));
                let (a, b, c, d, r) = (a.get(), b.get(), c.get(), d.get(), radius as i32);
                $(let $shape = std::array::from_fn(|axis| extents[axis] as u32);)?
                case.gpu.run_range($name { a, b, c, d, hash: hash.get_mut(), r $(, $shape)? }, items).unwrap();
                range.for_each(|i| expected[i] = reference(&data, extents.map(|it| it as i64), $axes, r.into(), i));
                hash.expect(&expected);
            }
        }
    };
}

halo_kernel!(Line, 1, "
fn kernel() {
    for (var x = -r - 1; x <= r + 1; x++) { hash = hash * 31u + vec4(a_at(x), b_at(x), c_at(x), d_at(x)); }
    hash += vec4(a, b, c, d);
}");

halo_kernel!(
    Plane,
    2,
    "
fn kernel() {
    hash = vec4(dot(coord(), vec2(1u, 100u)));
    for (var y = -r - 1; y <= r + 1; y++) { for (var x = -r - 1; x <= r + 1; x++) {
        hash = hash * 31u + vec4(a_at(x, y), b_at(x, y), c_at(x, y), d_at(x, y));
    } }
    hash += vec4(a, b, c, d);
}",
    size
);

halo_kernel!(Volume, 3, "
fn kernel() {
    hash = vec4(dot(coord(), vec3(1u, 100u, 10000u)));
    for (var z = -r - 1; z <= r + 1; z++) { for (var y = -r - 1; y <= r + 1; y++) { for (var x = -r - 1; x <= r + 1; x++) {
        hash = hash * 31u + vec4(a_at(x, y, z), b_at(x, y, z), c_at(x, y, z), d_at(x, y, z));
    } } }
    hash += vec4(a, b, c, d);
}", size);

#[test]
fn one_dimension() {
    for_all_cases(5000, |case| Line::check(case, [case.len, 1, 1], case.below(40)));
}

#[test]
fn two_dimensions() {
    for_all_cases(120, |case| Plane::check(case, [1 + case.below(40), case.len, 1], case.below(4)));
}

#[test]
fn three_dimensions() {
    for_all_cases(60, |case| {
        Volume::check(case, [1 + case.below(9), 1 + case.below(9), case.len], case.below(3))
    });
}

#[derive(GpuBindings)]
#[gpu(shape = size, wgsl = "fn kernel() { code = coord().x + 4u * coord().y + 16u * coord().z; }")]
struct Coordinates<'a> {
    #[gpu(out)]
    code: SliceMut<'a, u8>,
    size: [u32; 3],
}

#[test]
fn coordinates_carry_between_the_items_of_one_thread() {
    for_all_cases(500, |case| {
        let (w, h) = (1 + case.below(4), 1 + case.below(4));
        let mut expected = vec![0; w * h * case.len];
        let (mut code, (range, items)) = (case.place(&expected), case.range(expected.len()));
        case.gpu
            .run_range(
                Coordinates { code: code.get_mut(), size: [w, h, case.len].map(|it| it as u32) },
                items,
            )
            .unwrap();
        range.for_each(|i| expected[i] = (i % w + 4 * (i / w % h) + 16 * (i / (w * h))) as u8);
        code.expect(&expected);
    });
}

#[derive(GpuBindings)]
#[gpu(shape = size, wgsl = "fn kernel() { seen_push(coord()); }")]
struct Grid<'a> {
    size: [u32; 2],
    #[gpu(append)]
    seen: &'a mut Vec<[u32; 2]>,
}

#[test]
fn a_shape_gives_a_job_its_length_and_may_pass_32_bits() {
    let mut seen = Vec::new();
    gpu().run(Grid { size: [2, 2], seen: &mut seen }).unwrap();
    let third_row = 2 * u64::from(u32::MAX);
    gpu()
        .run_range(Grid { size: [u32::MAX, 9], seen: &mut seen }, third_row - 1..third_row + 2)
        .unwrap();
    assert_same(&seen, &[[0, 0], [1, 0], [0, 1], [1, 1], [u32::MAX - 1, 1], [0, 2], [1, 2]]);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { wide = vec2(u_at(-3), u_at(3)); narrow = u + v_at(1); }")]
struct Unequal<'a> {
    #[gpu(halo = 3, edge = clamp)]
    u: &'a [u16],
    #[gpu(halo = 1, edge = zero)]
    v: &'a [u32],
    #[gpu(out)]
    wide: &'a mut [[u32; 2]],
    #[gpu(out)]
    narrow: &'a mut [u8],
}

/// Across a bus, an output returns through the staging of an input.
#[test]
fn outputs_may_be_wider_or_narrower_than_inputs() {
    let (gpu, len) = (crate::support::builder().shared_memory(false).build().unwrap(), 3_000_001);
    let v = &crate::support::noisy(len);
    let u: &Vec<_> = &v.iter().map(|n| (n >> 9) as u16).collect();
    let (mut wide, mut narrow) = (vec![[0; 2]; len], vec![0; len]);
    assert!(gpu.run(Unequal { u, v, wide: &mut wide, narrow: &mut narrow }).unwrap().chunks() > 5);
    let far = |i: usize| [u[i.saturating_sub(3)], u[(len - 1).min(i + 3)]].map(u32::from);
    crate::support::assert_same(&wide, &(0..len).map(far).collect::<Vec<_>>());
    let near = |i: usize| (u[i] as u8).wrapping_add(v.get(i + 1).map_or(0, |next| *next as u8));
    crate::support::assert_same(&narrow, &(0..len).map(near).collect::<Vec<_>>());
}
