//! `whole` and `atomic`: the fields that every item sees in full.

use gigabind::{Error, Gpu, GpuBindings, Slice, SliceMut, wgpu};

use crate::support::{
    assert_same, bare_device, builder, default_limits, for_all_cases, gpu, noise, noisy,
    tiny_limits,
};

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { found = table_at(key) + table_len(); }")]
struct Gather<'a> {
    key: Slice<'a, u32>,
    #[gpu(whole, out_of_range = zero)]
    table: Slice<'a, u32>,
    #[gpu(out)]
    found: SliceMut<'a, u32>,
}

fn gathered(table: &[u32], keys: &[u32]) -> Vec<u32> {
    keys.iter()
        .map(|&key| table.get(key as usize).unwrap_or(&0).wrapping_add(table.len() as u32))
        .collect()
}

fn gather(gpu: &Gpu, table: &[u32], keys: &[u32]) -> gigabind::Result<()> {
    let mut found = vec![1; keys.len()];
    gpu.run(Gather { key: keys.into(), table: table.into(), found: (&mut found).into() })?;
    assert_same(&found, &gathered(table, keys));
    Ok(())
}

#[test]
fn a_table_reads_as_zero_out_of_range() {
    for_all_cases(3000, |case| {
        let values = case.values(case.below(5000), |n| n);
        let keys =
            case.values(case.len, |n| if n % 9 == 0 { n } else { n % (values.len() as u32 + 2) });
        let (key, table, mut found) = (case.place(&keys), case.place(&values), case.place(&keys));
        case.gpu
            .run(Gather { key: key.get(), table: table.get(), found: found.get_mut() })
            .unwrap();
        found.expect(&gathered(&values, &keys));
    });
}

#[test]
fn an_empty_table_has_length_zero() {
    gather(gpu(), &[], &noisy(100)).unwrap();
}

#[test]
fn a_300_mib_table_under_default_limits() {
    let table: Vec<u32> = (0..75 << 20).map(|i: u32| i ^ 0x5555_5555).collect();
    let seams = [0, 32 << 20, 64 << 20, 75 << 20]
        .into_iter()
        .flat_map(|seam: u32| (0..6).map(move |k| (seam + k).wrapping_sub(3)));
    let keys: Vec<u32> = seams.chain(noisy(1000).iter().map(|n| n % (75 << 20))).collect();
    gather(default_limits(), &table, &keys).unwrap();
}

/// A gather from 40 pages, on a device with 16 storage bindings and `array_elements` in binding arrays.
fn gather_from_many_pages(array_elements: u32) -> gigabind::Result<()> {
    let limits = wgpu::Limits {
        max_binding_array_elements_per_shader_stage: array_elements,
        ..tiny_limits(4096)
    };
    let keys: Vec<u32> = noisy(3000).iter().map(|n| n % 41_000).collect();
    gather(&builder().limits(limits).build().unwrap(), &noisy(40_000), &keys)
}

#[test]
fn pages_share_a_binding_array_when_the_slots_run_out() {
    let needed =
        wgpu::Features::BUFFER_BINDING_ARRAY | wgpu::Features::STORAGE_RESOURCE_BINDING_ARRAY;
    if !gpu().device().features().contains(needed) {
        return crate::support::report_skipped("has no binding arrays");
    }
    gather_from_many_pages(64).unwrap();
}

#[test]
fn without_binding_arrays_too_many_pages_are_refused() {
    assert!(matches!(
        gather_from_many_pages(0),
        Err(Error::Limit { needed: 42, available: 16, .. })
    ));
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    let to = count - 1u - index();
    bytes_set(to, bytes_at(to) + vec3(index(), 1u, 2u));
    grid_set(index() % grid_rows(), index() / grid_rows(), i32(index()) + grid_at(grid_rows(), 0u) + grid_at(0u, cols));
    grid_set(0u, cols, 7);
    bytes_set(bytes_len(), vec3(7u));
}")]
struct Scatter<'a> {
    #[gpu(whole, out_of_range = zero)]
    bytes: SliceMut<'a, [u8; 3]>,
    #[gpu(whole, out, rows = cols, out_of_range = zero)]
    grid: SliceMut<'a, i32>,
    count: u32,
    cols: u32,
}

#[test]
fn writes_to_a_table_spare_neighbours_and_drop_out_of_range() {
    for_all_cases(3000, |case| {
        let (rows, cols) = (1 + case.below(50), 1 + case.below(50));
        let mut bytes = case.values(case.len, |n| [n as u8, (n >> 8) as u8, (n >> 16) as u8]);
        let (mut a, mut b) =
            (case.place(&bytes), case.place(&case.values(rows * cols, |n| n as i32)));
        let (range, items) = case.range(case.len);
        case.gpu
            .run_range(
                Scatter {
                    bytes: a.get_mut(),
                    grid: b.get_mut(),
                    count: case.len as u32,
                    cols: cols as u32,
                },
                items,
            )
            .unwrap();
        let mut grid = vec![0; rows * cols];
        for i in range {
            let [x, y, z] = bytes[case.len - 1 - i];
            bytes[case.len - 1 - i] =
                [x.wrapping_add(i as u8), y.wrapping_add(1), z.wrapping_add(2)];
            if i / rows < cols {
                grid[i % rows * cols + i / rows] = i as i32;
            }
        }
        a.expect(&bytes);
        b.expect(&grid);
    });
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    let bin = x % (counts_len() + 1u);
    counts_add(bin, 1u);
    lowest_min(bin, bitcast<i32>(x));
    weights_add(bin, f32(x & 7u));
    peaks_max(bin, f32(x >> 12u) - 500000.0);
}")]
struct Histogram<'a> {
    x: Slice<'a, u32>,
    #[gpu(atomic, out, out_of_range = zero)]
    counts: SliceMut<'a, u32>,
    #[gpu(atomic, out_of_range = zero)]
    lowest: SliceMut<'a, i32>,
    #[gpu(atomic, out_of_range = zero)]
    weights: SliceMut<'a, f32>,
    #[gpu(atomic, out_of_range = zero)]
    peaks: SliceMut<'a, f32>,
}

/// The floats stay whole numbers, so their sums are exact in any order.
fn histogram(x: &[u32], bins: usize) -> (Vec<u32>, Vec<i32>, Vec<f32>, Vec<f32>) {
    let (mut counts, mut lowest, mut weights, mut peaks) =
        (vec![0; bins], vec![5; bins], vec![2.0; bins], vec![-3e5_f32; bins]);
    for (x, bin) in x.iter().map(|&x| (x, x as usize % (bins + 1))).filter(|(_, bin)| *bin < bins) {
        counts[bin] += 1;
        lowest[bin] = lowest[bin].min(x as i32);
        weights[bin] += (x & 7) as f32;
        peaks[bin] = peaks[bin].max((x >> 12) as f32 - 500_000.0);
    }
    (counts, lowest, weights, peaks)
}

#[test]
fn atomics_match_rust() {
    for_all_cases(8000, |case| {
        let (values, bins) = (case.values(case.len, |n| n), [0, 1, 7, 256, 1500][case.below(5)]);
        let start = histogram(&[], bins);
        let (x, mut a, mut b, mut c, mut d) = (
            case.place(&values),
            case.place(&vec![9; bins]),
            case.place(&start.1),
            case.place(&start.2),
            case.place(&start.3),
        );
        case.gpu
            .run(Histogram {
                x: x.get(),
                counts: a.get_mut(),
                lowest: b.get_mut(),
                weights: c.get_mut(),
                peaks: d.get_mut(),
            })
            .unwrap();
        let expected = histogram(&values, bins);
        a.expect(&expected.0);
        b.expect(&expected.1);
        c.expect(&expected.2);
        d.expect(&expected.3);
    });
}

#[test]
fn float_atomics_work_without_the_feature() {
    let (device, _queue) = bare_device();
    let x: Vec<u32> = (0..20_000).map(|i| noise(i, 4)).collect();
    let mut got = histogram(&[], 50);
    let (counts, lowest, weights, peaks) =
        ((&mut got.0).into(), (&mut got.1).into(), (&mut got.2).into(), (&mut got.3).into());
    Gpu::from_device(device)
        .unwrap()
        .run(Histogram { x: (&x).into(), counts, lowest, weights, peaks })
        .unwrap();
    assert_eq!(got, histogram(&x, 50));
}
