//! What a workgroup kernel sees of its fields: plain arrays, parameters and roles.

use gigabind::{Error, GpuBindings, GpuType, Mismatch, Slice, SliceMut, f16};

use crate::grids::Double;
use crate::support::{
    assert_same, builder, copying, default_limits, for_all_cases, gpu, noisy, tiny_limits,
};

#[derive(GpuBindings)]
#[gpu(wgsl = "
@compute @workgroup_size(16)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= a_len() { return; }
    if a[id.x] % 2u == 0u { sum[id.x] = a[id.x] + b[id.x].y + sum_len(); }
    mixed[id.x] ^= b[id.x].x;
}")]
struct TwoByTwo<'a> {
    a: Slice<'a, u32>,
    b: Slice<'a, [u32; 2]>,
    #[gpu(out)]
    sum: SliceMut<'a, u32>,
    mixed: SliceMut<'a, u32>,
}

#[test]
fn two_inputs_and_two_outputs_wherever_they_lie() {
    for_all_cases(450, |case| {
        let (a, b, start) = (
            case.values(case.len, |n| n),
            case.values(case.len, |n| [n, !n]),
            case.values(case.len, |n| n),
        );
        let (x, y, mut sum, mut mixed) =
            (case.place(&a), case.place(&b), case.place(&start), case.place(&start));
        let fields =
            TwoByTwo { a: x.get(), b: y.get(), sum: sum.get_mut(), mixed: mixed.get_mut() };
        case.gpu.dispatch(fields, [case.len.div_ceil(16) as u32 + 1, 1, 1]).unwrap();
        let added = |(a, b): (&u32, &[u32; 2])| {
            a.wrapping_add(b[1]).wrapping_add(case.len as u32) * (1 - a % 2)
        };
        sum.expect(&a.iter().zip(&b).map(added).collect::<Vec<_>>());
        mixed.expect(&start.iter().zip(&b).map(|(held, b)| held ^ b[0]).collect::<Vec<_>>());
    });
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn count() -> u32 { return arrayLength(&measured); }
@compute @workgroup_size(1) fn main() { lens = vec2(count(), counted_len()); }")]
struct Measure<'a> {
    measured: Slice<'a, u32>,
    counted: &'a [[[f32; 4]; 4]],
    lens: &'a mut [u32; 2],
}

#[test]
fn a_plain_array_is_bound_exactly_and_may_be_empty_unless_it_is_measured() {
    let (resident, mut lens) = (gpu().upload(&noisy(1000)).unwrap(), [9; 2]);
    for measured in
        [(&[1, 2, 3]).into(), resident.slice(..7), resident.slice(64..69), resident.slice(3..)]
    {
        gpu().dispatch(Measure { measured, counted: &[], lens: &mut lens }, [1; 3]).unwrap();
        assert_eq!(lens, [measured.len() as u32, 0]);
    }
    let error = gpu()
        .dispatch(Measure { measured: resident.slice(..0), counted: &[], lens: &mut lens }, [1; 3])
        .unwrap_err();
    assert!(
        matches!(error, Error::Mismatch { problem: Mismatch::Empty { field, .. }, .. } if field == "measured")
    );
}

#[test]
fn a_plain_array_past_the_binding_limit_names_the_ways_out() {
    let gpu = builder()
        .limits(gigabind::wgpu::Limits {
            max_compute_invocations_per_workgroup: 64,
            ..tiny_limits(4096)
        })
        .build()
        .unwrap();
    let mut values = vec![1.0; 1025];
    let error = gpu.dispatch(Double { value: (&mut values).into() }, [17, 1, 1]).unwrap_err();
    assert!(matches!(error, Error::Limit { needed: 4100, available: 4096, .. }), "{error}");
    assert!(["`value`", "`rows`", "`whole`"].iter().all(|word| error.to_string().contains(word)));
    gpu.dispatch(Double { value: (&mut values[1..]).into() }, [17, 1, 1]).unwrap();
    assert_eq!((values[0], values[1], values[1024]), (1.0, 2.0, 2.0));
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Lens {
    tint: [u8; 2],
    gain: f16,
    centre: [f32; 3],
    turn: [[f32; 2]; 2],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
@compute @workgroup_size(1)
fn main() {
    seen[0] = f32(a + 2u * b + 3u * c + 4u * d + 5u * e + 6u * f + 7u * g + 8u * h + 9u * i + 10u * j) + f32(k);
    seen[1] = f32(lens.tint.y) + lens.gain + lens.centre.z + lens.turn[1].x;
    seen[2] = select(f32(long[0]), f32(long[4999]), is_last) + short[4];
}")]
struct Parameters<'a> {
    lens: Lens,
    #[gpu(out)]
    seen: &'a mut [f32],
    a: u32,
    b: u32,
    c: u32,
    d: u32,
    e: u32,
    f: u32,
    g: u32,
    h: u32,
    i: u32,
    j: u8,
    k: i16,
    short: [f32; 5],
    long: &'a [u32; 5000],
    is_last: bool,
}

#[test]
fn parameters_of_any_number_size_and_layout() {
    let lens = Lens {
        tint: [1, 200],
        gain: f16::from_f32(0.5),
        centre: [0.0, 0.0, 30.0],
        turn: [[0.0; 2], [4.0, 0.0]],
    };
    let (short, long, mut seen) =
        ([0.0, 0.0, 0.0, 0.0, 0.25], &std::array::from_fn(|i| i as u32 + 1), [0.0; 3]);
    for (gpu, is_last) in [(gpu(), false), (default_limits(), true), (default_limits(), false)] {
        let [a, b, c, d, e, f, g, h, i] = [1, 2, 3, 4, 5, 6, 7, 8, 9];
        gpu.dispatch(
            Parameters {
                lens,
                seen: &mut seen,
                a,
                b,
                c,
                d,
                e,
                f,
                g,
                h,
                i,
                j: 10,
                k: -1000,
                short,
                long,
                is_last,
            },
            [1; 3],
        )
        .unwrap();
        assert_eq!(seen, [385.0 - 1000.0, 234.5, if is_last { 5000.25 } else { 1.25 }]);
    }
}

#[derive(GpuBindings)]
#[gpu(shader = "shaders/softmax.wgsl")]
struct Softmax<'a> {
    #[gpu(rows = cols)]
    row: &'a mut [f32],
    cols: u32,
}

#[test]
fn a_softmax_streams_a_matrix_larger_than_the_budget() {
    let gpu = copying().memory_budget(1 << 20).build().unwrap();
    let matrix: Vec<_> = noisy(1_000_300).iter().map(|n| (n % 1000) as f32 / 100.0).collect();
    let mut result = matrix.clone();
    let report = gpu.dispatch(Softmax { row: &mut result, cols: 1000 }, [1001, 1, 1]).unwrap();
    assert!(report.chunks() > 4 && gpu.memory_in_use() <= 1 << 20);
    for (row, result) in matrix.chunks(1000).zip(result.chunks(1000)) {
        let total: f64 = row.iter().map(|x| f64::from(*x).exp()).sum();
        assert!(
            row.iter()
                .zip(result)
                .all(|(x, y)| (f64::from(*y) * total / f64::from(*x).exp() - 1.0).abs() < 1e-5)
        );
    }
    let error = gpu.dispatch(Softmax { row: &mut result, cols: 1000 }, [1000, 1, 1]).unwrap_err();
    assert!(matches!(
        error,
        Error::Mismatch { problem: Mismatch::Grid { rows: 1001, workgroups: 1000, .. }, .. }
    ));
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
@compute @workgroup_size(4)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let part = group.z * grid.y + group.y;
    for (var k = part * 4u + lane; k <= source_len(); k += 4u * grid.y * grid.z) {
        let value = source_at(k);
        copy_set(k, value + key_at(value) + group.x);
        if k < source_len() { bins_add(value % 4u, 1u); }
        if value % 3u == 1u { found_push(vec2(group.x, k)); }
    }
    if lane == 0u && part == 0u { visits[group.x % visits_len()] = visits[group.x % visits_len()] + 1u; }
}")]
struct EveryRole<'a> {
    #[gpu(rows = cols)]
    source: Slice<'a, u8>,
    #[gpu(out, rows = cols)]
    copy: SliceMut<'a, u16>,
    #[gpu(whole)]
    key: Slice<'a, u16>,
    #[gpu(atomic)]
    bins: SliceMut<'a, u32>,
    #[gpu(append)]
    found: &'a mut Vec<[u32; 2]>,
    visits: SliceMut<'a, u32>,
    cols: u32,
}

#[test]
fn every_role_with_a_short_last_row_and_several_workgroups_to_a_row() {
    for_all_cases(3000, |case| {
        let cols = 4 + case.below(46);
        let (rows, [y, z]) = (case.len.div_ceil(cols), [1 + case.below(3), 1 + case.below(2)]);
        let (bytes, keys) = (case.values(case.len, |n| n as u8), case.values(200, |n| n as u16));
        let (source, key) = (case.place(&bytes), case.place(&keys));
        let (mut copy, mut bins, mut visits) =
            (case.place(&vec![7; case.len]), case.place(&[5; 4]), case.place(&vec![1; rows]));
        let mut found = vec![[9, 9]];
        let fields = EveryRole {
            source: source.get(),
            copy: copy.get_mut(),
            key: key.get(),
            bins: bins.get_mut(),
            found: &mut found,
            visits: visits.get_mut(),
            cols: cols as u32,
        };
        case.gpu.dispatch(fields, [rows, y, z].map(|it| it as u32)).unwrap();

        let copied = |(i, byte): (usize, &u8)| {
            keys.get(usize::from(*byte))
                .unwrap_or(&0)
                .wrapping_add(u16::from(*byte) + (i / cols) as u16)
        };
        copy.expect(&bytes.iter().enumerate().map(copied).collect::<Vec<_>>());
        bins.expect(
            &[0, 1, 2, 3]
                .map(|bin| 5 + bytes.iter().filter(|byte| *byte % 4 == bin).count() as u32),
        );
        visits.expect(&vec![2; rows]);
        let mut matches: Vec<_> = (0..case.len)
            .filter(|i| bytes[*i] % 3 == 1)
            .map(|i| [(i / cols) as u32, (i % cols) as u32])
            .collect();
        // By row, then by workgroup and invocation, then as each pushed them.
        matches.sort_by_key(|[row, k]| (*row, *k as usize % (4 * y * z), *k));
        assert_same(&found, &[&[[9, 9]], &matches[..]].concat());
    });
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
@compute @workgroup_size(2, 2)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let place = (group.y * 3u + group.x) * 4u + lane;
    for (var k = 0u; k < counts[place]; k++) { pairs_push(vec2(place, k)); }
    runs[place] += 1u;
}")]
struct Spill<'a> {
    counts: &'a [u32],
    runs: &'a mut [u32],
    #[gpu(append)]
    pairs: &'a mut Vec<[u32; 2]>,
}

#[test]
fn a_workgroup_may_push_more_than_a_log_holds() {
    let gpu = builder().limits(tiny_limits(4096)).build().unwrap();
    let counts: &Vec<_> = &noisy(24).iter().map(|n| [0, 3, 200, 900][*n as usize % 4]).collect();
    let (mut runs, mut pairs) = ([0; 24], Vec::new());
    gpu.dispatch(Spill { counts, runs: &mut runs, pairs: &mut pairs }, [3, 2, 1]).unwrap();
    assert_same(
        &pairs,
        &(0..24)
            .flat_map(|place| (0..counts[place as usize]).map(move |k| [place, k]))
            .collect::<Vec<_>>(),
    );
    assert_eq!(runs, [1; 24]);
}

#[test]
fn bools_in_workgroup_memory_keep_apart() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "
    struct Mixed { first: bool, second: bool, three: vec3<bool>, word: u32, some: array<bool, 3> }
    var<workgroup> flags: array<bool, 64>;
    var<workgroup> pairs: array<vec2<bool>, 64>;
    var<workgroup> mixed: array<Mixed, 64>;

    fn bit(word: u32, at: u32) -> bool { return ((word >> at) & 1u) != 0u; }

    @compute @workgroup_size(64)
    fn main(@builtin(local_invocation_index) lane: u32) {
        let own = x[lane];
        flags[lane] = bit(own, 0u);
        pairs[lane] = vec2(bit(own, 1u), bit(own, 2u));
        mixed[lane] = Mixed(bit(own, 3u), bit(own, 4u), vec3(bit(own, 5u), false, bit(own, 6u)), own >> 8u, array(true, bit(own, 7u), true));
        workgroupBarrier();
        let at = 63u - lane;
        let it = mixed[at];
        var bits = array(flags[at], pairs[at].x, pairs[at].y, it.first, it.second, it.three.x, it.three.z, mixed[at].some[1]);
        var word = it.word << 8u;
        for (var k = 0u; k < 8u; k++) { word |= u32(bits[k]) << k; }
        x[lane] = word;
    }")]
    struct Mirror<'a> {
        x: &'a mut [u32],
    }
    let mut x = noisy(64);
    gpu().dispatch(Mirror { x: &mut x }, [1, 1, 1]).unwrap();
    assert_eq!(x, Vec::from_iter(noisy(64).into_iter().rev()));
}
