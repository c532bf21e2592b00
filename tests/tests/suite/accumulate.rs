//! `reduce` and `append`: the fields that gather something from every item.

use gigabind::{GpuBindings, GpuType, Slice, SliceMut, f16};

use crate::support::{assert_same, default_limits, for_all_cases, gpu, noisy};

#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Totals {
    wrapped: u32,
    signed: [i32; 2],
    whole_floats: f32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    totals = Totals(x, vec2(1, -i32(x & 15u)), f32(x & 3u));
    if (x & 1u) == 1u { least = i32(x >> 26u) - 20; }
    most = max(most, f32(x >> 10u) - 3e6);
}")]
struct Summary<'a> {
    x: Slice<'a, u32>,
    #[gpu(reduce = sum)]
    totals: SliceMut<'a, Totals>,
    #[gpu(reduce = min, out)]
    least: &'a mut i8,
    #[gpu(reduce = max, out)]
    most: &'a mut f32,
}

#[test]
fn built_in_reductions_match_rust() {
    for_all_cases(30_000, |case| {
        let values = case.values(case.len, |n| n);
        let mut expected = Totals { wrapped: 5, signed: [6, 7], whole_floats: 8.0 };
        let (x, mut totals, mut least, mut most) =
            (case.place(&values), case.place(&[expected]), -100, 9e9);
        let (range, items) = case.range(case.len);
        case.gpu
            .run_range(
                Summary {
                    x: x.get(),
                    totals: totals.get_mut(),
                    least: &mut least,
                    most: &mut most,
                },
                items,
            )
            .unwrap();
        let values = &values[range];
        for x in values {
            expected.wrapped = expected.wrapped.wrapping_add(*x);
            expected.signed = [expected.signed[0] + 1, expected.signed[1] - (x & 15) as i32];
            expected.whole_floats += (x & 3) as f32;
        }
        totals.expect(&[expected]);
        assert_eq!(
            least,
            values
                .iter()
                .filter(|x| *x & 1 == 1)
                .map(|x| (x >> 26) as i8 - 20)
                .min()
                .unwrap_or(i8::MAX)
        );
        assert_eq!(
            most,
            values.iter().map(|x| (x >> 10) as f32 - 3e6).fold(f32::NEG_INFINITY, f32::max)
        );
    });
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    sums[x % 5u] = vec3(x, 1u, x >> 9u);
    least[x % 17u] = i32(x >> 17u) - 9000;
}")]
struct Tables<'a> {
    x: Slice<'a, u32>,
    #[gpu(reduce = sum, out)]
    sums: &'a mut [[u32; 3]; 5],
    #[gpu(reduce = min, out)]
    least: &'a mut [i16; 17],
}

#[test]
fn each_element_of_an_array_is_reduced_apart() {
    for_all_cases(9000, |case| {
        let values = case.values(case.len, |n| n);
        let (x, mut sums, mut least) = (case.place(&values), [[0; 3]; 5], [i16::MAX; 17]);
        let mut expected = (sums, least);
        case.gpu.run(Tables { x: x.get(), sums: &mut sums, least: &mut least }).unwrap();
        for x in values {
            let (sum, least) = (&mut expected.0[x as usize % 5], &mut expected.1[x as usize % 17]);
            *sum = [sum[0].wrapping_add(x), sum[1] + 1, sum[2].wrapping_add(x >> 9)];
            *least = ((x >> 17) as i16 - 9000).min(*least);
        }
        assert_eq!((sums, least), expected);
    });
}

/// `x -> scale * x + shift`. Composing these is associative, and does not commute.
#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Affine {
    scale: u32,
    shift: u32,
}

fn then(a: Affine, x: &u32) -> Affine {
    Affine {
        scale: a.scale.wrapping_mul(x | 1),
        shift: a.shift.wrapping_mul(x | 1).wrapping_add(x >> 3),
    }
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn then(a: Affine, b: Affine) -> Affine { return Affine(a.scale * b.scale, a.shift * b.scale + b.shift); }
fn kernel() { onto = Affine(x | 1u, x >> 3u); afresh = onto; }")]
struct Compose<'a> {
    x: Slice<'a, u32>,
    #[gpu(reduce = then, identity = "Affine(1u, 0u)")]
    onto: SliceMut<'a, Affine>,
    #[gpu(reduce = then, identity = "Affine(one, 0u)", out)]
    afresh: &'a mut Affine,
    one: u32,
}

#[test]
fn a_custom_reduction_keeps_item_order() {
    for_all_cases(30_000, |case| {
        let (values, start) = (case.values(case.len, |n| n), Affine { scale: 3, shift: 4 });
        let (x, mut onto, mut afresh) = (case.place(&values), case.place(&[start]), start);
        case.gpu
            .run(Compose { x: x.get(), onto: onto.get_mut(), afresh: &mut afresh, one: 1 })
            .unwrap();
        onto.expect(&[values.iter().fold(start, then)]);
        assert_eq!(afresh, values.iter().fold(Affine { scale: 1, shift: 0 }, then));
    });
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { total = x; low = x; narrow = x; bins[index() % 100u] = 1u; }")]
struct Floats<'a> {
    x: &'a [f32],
    #[gpu(reduce = sum)]
    total: &'a mut f32,
    #[gpu(reduce = min)]
    low: &'a mut f32,
    #[gpu(reduce = sum)]
    narrow: &'a mut f16,
    #[gpu(reduce = sum)]
    bins: &'a mut [u32; 100],
}

#[test]
fn float_partials_merge_in_f64_and_narrow_once() {
    let x = vec![0.001; 96_000];
    // Added to this in `f32`, each workgroup's share would be lost.
    let (mut total, mut low, mut narrow, mut bins) = (1e8, 1.0, f16::ZERO, [1; 100]);
    default_limits()
        .run(Floats {
            x: &x,
            total: &mut total,
            low: &mut low,
            narrow: &mut narrow,
            bins: &mut bins,
        })
        .unwrap();
    assert_eq!((total, low, narrow, bins), (100_000_096.0, 0.001, f16::from_f32(96.0), [961; 100]));

    gpu()
        .run(Floats {
            x: &[f32::NAN, -2.0, f32::NAN],
            total: &mut total,
            low: &mut low,
            narrow: &mut narrow,
            bins: &mut bins,
        })
        .unwrap();
    assert!(total.is_nan());
    assert_eq!(low, -2.0);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    for (var k = 0u; k < times; k++) { pairs_push(vec2(index(), k)); }
    if times % 2u == 1u { odd_push(times); }
}")]
struct Repeat<'a> {
    times: Slice<'a, u16>,
    #[gpu(append)]
    pairs: &'a mut Vec<[u32; 2]>,
    #[gpu(append, out)]
    odd: &'a mut Vec<u8>,
}

#[test]
fn appends_arrive_in_item_order_then_push_order() {
    for_all_cases(2000, |case| {
        // Now and then one item alone pushes more than a small device's log holds.
        let most = [1, 2, 6][case.below(3)];
        let times = case.values(case.len, |n| if n % 700 == 0 { 1501 } else { (n % most) as u16 });
        let (placed, mut pairs, mut odd) = (case.place(&times), vec![[9, 9]], vec![9]);
        let (range, items) = case.range(case.len);
        case.gpu
            .run_range(Repeat { times: placed.get(), pairs: &mut pairs, odd: &mut odd }, items)
            .unwrap();
        let expected = range.clone().flat_map(|i| (0..times[i]).map(move |k| [i as u32, k.into()]));
        assert_same(&pairs, &[[9, 9]].into_iter().chain(expected).collect::<Vec<_>>());
        assert_same(
            &odd,
            &times[range].iter().filter(|it| *it % 2 == 1).map(|it| *it as u8).collect::<Vec<_>>(),
        );
    });
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { if index() >= first && index() % every == 0u { hits_push(x); } }")]
struct Select<'a> {
    x: &'a [u32],
    first: u32,
    every: u32,
    #[gpu(append)]
    hits: &'a mut Vec<u32>,
}

#[test]
fn appending_from_ten_million_items() {
    let x = noisy(10_000_000);
    // The last case has no match for a long time, and then nothing else.
    for (first, every, count) in
        [(u32::MAX, 1, 0), (0, 9999, 1001), (0, 1, 10_000_000), (8_000_000, 1, 2_000_000)]
    {
        let mut hits = Vec::new();
        default_limits().run(Select { x: &x, first, every, hits: &mut hits }).unwrap();
        assert_eq!(hits.len(), count);
        assert_same(
            &hits,
            &x.iter().skip(first as usize).step_by(every as usize).copied().collect::<Vec<_>>(),
        );
    }
}

#[test]
fn a_search_takes_long_chunks_while_it_finds_little_and_counts_what_it_finds() {
    #[derive(GpuBindings)]
    #[gpu(
        wgsl = "fn kernel() { if index() == 5u || index() / 3000u == 700u { found_push(index()); } }"
    )]
    struct Search<'a> {
        #[gpu(append)]
        found: &'a mut Vec<u32>,
    }
    // A log has room for a thousand pushes, so the burst overflows it.
    let limits =
        gigabind::wgpu::Limits { max_storage_buffer_binding_size: 8192, ..Default::default() };
    let (gpu, mut found) = (crate::support::builder().limits(limits).build().unwrap(), vec![1]);
    let expected = Vec::from_iter([1, 5].into_iter().chain(2_100_000..2_103_000));
    let watch = |progress: gigabind::Progress| {
        let pushed = expected[1..].iter().filter(|it| u64::from(**it) < progress.done);
        assert_eq!(progress.appended, pushed.count() as u64);
        std::ops::ControlFlow::Continue(())
    };
    let job = gpu.job(Search { found: &mut found }).range(0..3_000_000).on_progress(watch);
    let chunks = job.run().unwrap().chunks();
    assert_same(&found, &expected);
    assert!(chunks < 500, "{chunks} chunks, where one push an item would take 3,000");
}
