//! Element and parameter types, in Rust's own layout.

use gigabind::{GpuBindings, GpuType, SliceMut, bf16, f16};
use gigabind_tests::Body as Imported;
use glam::{Mat3, Vec3, Vec4};

use crate::support::{FLOAT64, INT64, assert_same, builder, for_all_cases, gpu, lacks, noise};

/// Runs `$wgsl` on elements `x` made by `$make`, and compares with `$expect`, at any size and place.
macro_rules! maps {
    ($test:ident, $element:ty, $wgsl:literal, $make:expr, $expect:expr $(, $needs:ident)?) => {
        #[test]
        fn $test() {
            $(if lacks($needs) { return; })?
            #[derive(GpuBindings)]
            #[gpu(wgsl = $wgsl)]
            struct Map<'a> {
                x: SliceMut<'a, $element>,
            }
            let (make, expect): (fn(u32) -> $element, fn($element) -> $element) = ($make, $expect);
            for_all_cases(1000, |case| {
                let before = case.values(case.len, make);
                let mut x = case.place(&before);
                case.gpu.run(Map { x: x.get_mut() }).unwrap();
                x.expect(&before.into_iter().map(expect).collect::<Vec<_>>());
            });
        }
    };
}

fn floats<const N: usize>(seed: u32) -> [f32; N] {
    std::array::from_fn(|k| (noise(k, seed) % 1000) as f32)
}

#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Vertex {
    position: [f32; 3],
    normal: [f32; 3],
    colour: [f32; 3],
    uses: u32,
}

maps!(
    vec3_members_need_no_padding,
    Vertex,
    "fn kernel() { x.uses += 1u; }",
    |n| Vertex { position: floats(n), normal: floats(n + 1), colour: floats(!n), uses: n / 2 },
    |x| Vertex { uses: x.uses + 1, ..x }
);

#[derive(Clone, Copy, Debug, PartialEq, GpuType, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Quad {
    corners: [[f32; 2]; 4],
    tint: [f32; 3],
}

maps!(
    a_44_byte_struct_that_is_also_pod,
    Quad,
    "fn kernel() { x.tint = vec3(x.corners * vec4(1.0), x.tint.x); }",
    |n| bytemuck::cast(floats::<11>(n)),
    |x| Quad {
        tint: [
            x.corners.iter().map(|c| c[0]).sum(),
            x.corners.iter().map(|c| c[1]).sum(),
            x.tint[0]
        ],
        ..x
    }
);

#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Edge {
    ends: [u32; 2],
    weight: u32,
}

maps!(
    a_12_byte_struct,
    Edge,
    "fn kernel() { x = Edge(x.ends.yx, x.weight ^ x.ends.x); }",
    |n| Edge { ends: [n, !n], weight: 7 },
    |x| Edge { ends: [x.ends[1], x.ends[0]], weight: x.weight ^ x.ends[0] }
);
maps!(a_flat_list_of_xyz, [f32; 3], "fn kernel() { x = x.zxy; }", floats, |[x, y, z]| [z, x, y]);
maps!(
    an_array_of_odd_size,
    [u8; 7],
    "fn kernel() { x[6] = x[0] + 300u; }",
    |n| std::array::from_fn(|k| noise(k, n) as u8),
    |mut x| {
        x[6] = x[0].wrapping_add(44);
        x
    }
);
maps!(
    an_array_too_long_to_unroll,
    [i8; 99],
    "fn kernel() { x[98] = x[41] >> 1u; }",
    |n| std::array::from_fn(|k| noise(k, n) as i8),
    |mut x| {
        x[98] = x[41] >> 1;
        x
    }
);
maps!(signed_16_bits, i16, "fn kernel() { x = x / 3 - 30000; }", |n| n as i16, |x| (x / 3)
    .wrapping_sub(30000));
maps!(
    unsigned_64_bits,
    u64,
    "fn kernel() { x = x * 6364136223846793005lu + 1lu; }",
    |n| u64::from(n) << 20,
    |x| x.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1),
    INT64
);
maps!(
    signed_64_bits,
    [i64; 2],
    "fn kernel() { x = vec2(x.y, -x.x); }",
    |n| [i64::from(n) << 20, -3],
    |[a, b]| [b, -a],
    INT64
);
maps!(
    doubles,
    f64,
    "fn kernel() { x = x * 0.5 + 1.0; }",
    |n| f64::from(n) + 0.25,
    |x| x * 0.5 + 1.0,
    FLOAT64
);
maps!(
    nested_and_from_another_crate,
    Imported,
    "fn kernel() { x.motion.position += x.motion.speed; x.mass = 2.0; }",
    |n| Imported::new(1.0, n as i32 / 2, -4),
    |x| x.moved(2.0)
);

#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Packed {
    flag: u8,
    level: i8,
    gain: f16,
    rough: [bf16; 3],
}

maps!(
    packed_members,
    Packed,
    "fn kernel() { x.level = -x.level; x.gain *= 2.0; x.rough.y = f32(x.flag); }",
    |n| Packed {
        flag: n as u8,
        level: (n >> 8) as i8,
        gain: f16::from_f32((n % 2000) as f32 / 8.0),
        rough: [bf16::PI; 3]
    },
    |x| Packed {
        level: x.level.wrapping_neg(),
        gain: x.gain + x.gain,
        rough: [bf16::PI, x.flag.into(), bf16::PI],
        ..x
    }
);

#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Pose {
    colour: Vec4,
    turn: Mat3,
    place: glam::Vec3,
}

maps!(
    glam_types,
    Pose,
    "fn kernel() { x.place = x.turn * x.place + x.colour.xyz; }",
    |n| Pose {
        colour: Vec4::from(floats(n)),
        turn: Mat3::from_cols_array(&floats(!n)),
        place: Vec3::from(floats(n / 2))
    },
    |x| Pose { place: x.turn * x.place + x.colour.truncate(), ..x }
);

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { wide = vec2(half, brain); narrow_half = x; narrow_brain = x; }")]
struct Convert<'a> {
    half: &'a mut [f16],
    brain: &'a mut [bf16],
    x: &'a [f32],
    wide: &'a mut [[f32; 2]],
    narrow_half: &'a mut [f16],
    narrow_brain: &'a mut [bf16],
}

#[test]
fn every_16_bit_float_widens_exactly_and_stores_round_to_nearest_even() {
    let len = 1 << 19;
    let mut half: Vec<_> = (0..len).map(|i| f16::from_bits(i as u16)).collect();
    let mut brain: Vec<_> = (0..len).map(|i| bf16::from_bits(i as u16)).collect();
    // Every tie between two neighbours, what lies just beside each, and noise.
    let near_ties = |i: usize| match (
        i >> 16,
        half[i].to_f32(),
        f16::from_bits((i as u16).wrapping_add(1)).to_f32(),
    ) {
        (side @ 0..3, low, high) => {
            low.midpoint(high).to_bits().wrapping_add(side as u32).wrapping_sub(1)
        }
        (side @ 3..6, ..) => ((i as u32) << 16) + 0x7ffc + side as u32,
        _ => noise(i, 1),
    };
    let x: Vec<f32> = (0..len).map(near_ties).map(f32::from_bits).collect();
    let (mut wide, mut narrow_half, mut narrow_brain) =
        (vec![[0.0; 2]; len], half.clone(), brain.clone());
    let arguments = Convert {
        half: &mut half,
        brain: &mut brain,
        x: &x,
        wide: &mut wide,
        narrow_half: &mut narrow_half,
        narrow_brain: &mut narrow_brain,
    };
    gpu().run(arguments).unwrap();
    let bits = |value: f32| if value.is_nan() { u32::MAX } else { value.to_bits() };
    for i in 0..len {
        assert_eq!(
            (half[i].to_bits(), brain[i].to_bits()),
            (i as u16, i as u16),
            "untouched values keep their bits"
        );
        assert_eq!(wide[i].map(bits), [half[i].to_f32(), brain[i].to_f32()].map(bits));
        let expected = [f16::from_f32(x[i]).to_f32(), bf16::from_f32(x[i]).to_f32()];
        assert_eq!(
            [narrow_half[i].to_f32(), narrow_brain[i].to_f32()].map(bits),
            expected.map(bits),
            "{:e}",
            x[i]
        );
    }
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Palette {
    entries: [u32; 5000],
    scale: f32,
    tints: [[u8; 3]; 4],
    turn: [[f32; 3]; 3],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    x = palette.entries[x] + u32(palette.scale + palette.turn[2].y) + palette.tints[3].y + select(0u, 1000u, on) + select(0u, 1u, off)
        + u32(i32(small) + offset.z + i32(big >> 40u)) + u32(half);
}")]
struct Parameters<'a> {
    x: &'a mut [u32],
    palette: &'a Palette,
    on: bool,
    off: bool,
    small: u8,
    offset: [i16; 3],
    big: u64,
    half: f16,
}

#[test]
fn parameters_of_every_kind_and_one_too_large_for_a_uniform() {
    if lacks(INT64) {
        return;
    }
    let entries = std::array::from_fn(|k| noise(k, 2) >> 1);
    let palette = &Palette {
        entries,
        scale: 20.0,
        tints: [[1, 2, 3], [4, 5, 6], [7, 8, 9], [10, 11, 12]],
        turn: [[0.0; 3], [0.0; 3], [1.0, 300.0, 2.0]],
    };
    let mut x: Vec<u32> = (0..5000).rev().collect();
    gpu()
        .run(Parameters {
            x: &mut x,
            palette,
            on: true,
            off: false,
            small: 200,
            offset: [1, 2, -100],
            big: 5 << 40,
            half: f16::from_f32(6.0),
        })
        .unwrap();
    assert_same(
        &x,
        &entries.iter().rev().map(|entry| entry + 320 + 11 + 1000 + 105 + 6).collect::<Vec<_>>(),
    );
}

#[derive(GpuBindings)]
#[gpu(types(T = [u64, i64, f64]), wgsl = "fn kernel() { low = x; high = x; total = x; }")]
struct Extremes<'a, T> {
    x: &'a [T],
    #[gpu(reduce = min, out)]
    low: &'a mut T,
    #[gpu(reduce = max, out)]
    high: &'a mut T,
    #[gpu(reduce = sum, out)]
    total: &'a mut T,
}

#[test]
fn generic_kernels_reduce_64_bit_types() {
    if lacks(INT64) {
        return;
    }
    fn extremes<T: Default + Copy>(x: &[T]) -> [T; 3]
    where
        for<'a> Extremes<'a, T>: GpuBindings,
    {
        let [mut low, mut high, mut total] = [T::default(); 3];
        gpu().run(Extremes { x, low: &mut low, high: &mut high, total: &mut total }).unwrap();
        [low, high, total]
    }
    assert_eq!(extremes(&[u64::MAX - 1, u64::MAX - 2]), [u64::MAX - 2, u64::MAX - 1, u64::MAX - 4]);
    assert_eq!(extremes(&[i64::MIN, i64::MIN + 1]), [i64::MIN, i64::MIN + 1, 1]);
    if lacks(FLOAT64) {
        return;
    }
    assert_eq!(extremes(&[-1e300, -3e300]), [-3e300, -1e300, -4e300]);
    assert_eq!(extremes::<f64>(&[]), [f64::INFINITY, f64::NEG_INFINITY, 0.0]);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { x += 1u; }")]
struct Bytes<'a> {
    x: SliceMut<'a, u8>,
}

#[test]
fn chunks_may_end_inside_a_word() {
    let gpu = builder().max_chunk_bytes(3).build().unwrap();
    let mut bytes = gpu.upload(&(0..50).collect::<Vec<u8>>()).unwrap();
    assert_eq!(gpu.run(Bytes { x: bytes.slice_mut(1..47) }).unwrap().chunks(), 16);
    assert_same(
        &bytes.to_vec().unwrap(),
        &(0..50).map(|i| i + u8::from((1..47).contains(&i))).collect::<Vec<_>>(),
    );
}

#[test]
fn an_integer_widens_by_its_own_sign() {
    if lacks(INT64) {
        return;
    }
    #[derive(GpuBindings)]
    #[gpu(wgsl = "
    fn kernel() {
        let pair = vec2<u64>(vec2(i32(x)));
        wide = vec4(u64(i64(x)), u64 /* ( */ (i32(i64(x,) >> 0u)), pair.y, u64(-i32(i64(x))));
    }")]
    struct Widen<'a> {
        x: &'a [u32],
        #[gpu(out)]
        wide: &'a mut [[u64; 4]],
    }
    let (x, mut wide) = ([1, 3_000_000_000_u32], [[0; 4]; 2]);
    gpu().run(Widen { x: &x, wide: &mut wide }).unwrap();
    let extended = |x: u32| i64::from(x.cast_signed()).cast_unsigned();
    assert_eq!(wide, x.map(|x| [x.into(), extended(x), extended(x), extended(x.wrapping_neg())]));
}

/// A compiler takes each of these for one operation that saturates or reports overflow, and a driver may lack that for 64 bits.
#[test]
fn integers_that_saturate_or_test_for_overflow_keep_all_their_bits() {
    if lacks(INT64) {
        return;
    }
    macro_rules! check {
        ($($options:ident)?) => {{
            #[derive(GpuBindings)]
            #[gpu($($options,)? wgsl = "
            fn kernel() {
                let a = x[0]; let b = x[1]; let c = u32(a); let d = u32(b);
                var less = 0lu;
                if a >= b { less = a - b; }
                y[0] = less;
                y[1] = select(a + b, ~0lu, a + b < a);
                y[2] = select(a - 1lu, 0lu, a == 0lu) ^ (max(a, b) - b) ^ (min(a, ~b) + b);
                let wide = u64(c) * u64(d);
                y[3] = u64(select(7u, u32(wide), wide <= 0xfffffffflu));
                let narrow = c * d;
                y[4] = u64(select(7u, narrow, c == 0u || narrow / c == d));
            }")]
            struct Saturate<'a> {
                x: &'a [[u64; 2]],
                #[gpu(out)]
                y: &'a mut [[u64; 5]],
            }
            let edges = [0, 1, 3, 1 << 20, 1 << 40, u64::MAX - 1, u64::MAX];
            let x = Vec::from_iter(edges.iter().flat_map(|a| edges.map(|b| [*a, b])));
            let mut y = vec![[0; 5]; x.len()];
            gpu().run(Saturate { x: &x, y: &mut y }).unwrap();
            for ([a, b], y) in x.into_iter().zip(y) {
                let (less, more) = (a.saturating_sub(b), a.saturating_add(b));
                let product = (a as u32).checked_mul(b as u32).unwrap_or(7).into();
                assert_eq!(y, [less, more, a.saturating_sub(1) ^ less ^ more, product, product], "{a}, {b}");
            }
        }};
    }
    check!();
    check!(fast_math);
}
