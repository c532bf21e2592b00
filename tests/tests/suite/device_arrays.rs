//! Arrays that stay on the device or are pinned, and the queue that orders work on them.

use gigabind::{Error, GpuBindings, Slice, SliceMut};
use gigabind_kernels::Add;

use crate::support::{
    Churn, Stamp, assert_same, builder, churned, counting, for_all_cases, gpu, noisy, profile,
    stamped,
};

#[test]
fn copies_and_fills_at_any_byte() {
    for_all_cases(60_000, |case| {
        let (values, other) =
            (case.values(case.len, |n| [n as u8; 3]), case.values(case.len, |n| [0, n as u8, 1]));
        let (from, mut to) = (case.place(&values), case.place(&other));
        case.gpu.copy(from.get(), to.get_mut()).unwrap();
        to.expect(&values);

        let (mut expected, (range, _)) = (values.clone(), case.range(case.len));
        case.gpu.fill(to.get_mut().slice_mut(range.clone()), [7, 8, 9]).unwrap();
        expected[range].fill([7, 8, 9]);
        to.expect(&expected);

        let (mid, len) = (case.len.div_ceil(2), case.len / 2);
        let (head, tail) = to.get_mut().split_at_mut(mid);
        case.gpu.copy(tail, head.slice_mut(..len)).unwrap();
        expected.copy_within(mid.., 0);
        to.expect(&expected);
    });
}

#[test]
fn zeros_are_zeros_in_a_reused_buffer() {
    let gpu = builder().build().unwrap();
    drop(gpu.upload(&[0xff_u8; 1001]).unwrap());
    let held = gpu.memory_in_use();
    let zeros = gpu.zeros::<u8>(1001).unwrap();
    assert_eq!((gpu.memory_in_use(), zeros.len()), (held, 1001));
    assert_eq!(zeros.to_vec().unwrap(), [0; 1001]);
    assert_eq!(gpu.zeros::<u8>(0).unwrap().to_vec().unwrap(), [0_u8; 0]);
    assert_eq!(gpu.pinned::<f32>(3).unwrap()[..], [0.0; 3]);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { c += a + b_at(index()); d_set(index(), c); }")]
struct Quarters<'a> {
    a: Slice<'a, u16>,
    #[gpu(whole)]
    b: Slice<'a, u16>,
    c: SliceMut<'a, u16>,
    #[gpu(whole)]
    d: SliceMut<'a, u16>,
}

#[test]
fn parts_of_one_array_can_be_read_and_written_together() {
    for_all_cases(2500, |case| {
        let (len, mut expected) = (case.len, case.values(4 * case.len, |n| n as u16));
        let mut all = case.place(&expected);
        let (inputs, outputs) = all.get_mut().split_at_mut(2 * len);
        let (inputs, (c, d)) = (Slice::from(inputs), outputs.split_at_mut(len));
        case.gpu.run(Quarters { a: inputs.slice(..len), b: inputs.slice(len..), c, d }).unwrap();
        for i in 0..len {
            let sum =
                expected[2 * len + i].wrapping_add(expected[i]).wrapping_add(expected[len + i]);
            (expected[2 * len + i], expected[3 * len + i]) = (sum, sum);
        }
        all.expect(&expected);
    });
}

#[test]
fn two_read_only_ranges_of_one_array() {
    let (source, mut c, mut d) = (gpu().upload(&[1, 2, 30, 40_u16]).unwrap(), [0; 3], [0; 3]);
    gpu()
        .run(Quarters {
            a: source.slice(..3),
            b: source.slice(1..),
            c: (&mut c).into(),
            d: (&mut d).into(),
        })
        .unwrap();
    assert_eq!(d, [3, 32, 70]);
}
#[test]
fn dependent_steps_share_few_submissions() {
    let gpu = builder().build().unwrap();
    let mut expected = noisy(1024);
    let mut values = gpu.upload(&expected).unwrap();
    let submissions = counting(|| {
        (0..1000).for_each(|_| drop(gpu.run(Stamp { value: (&mut values).into() }).unwrap()))
    })
    .submissions;
    assert!((1..=10).contains(&submissions), "{submissions} submissions");
    (0..1000).for_each(|_| expected = stamped(&expected, 0..1024));
    assert_same(&values.to_vec().unwrap(), &expected);
}

#[test]
fn a_kernel_sees_every_transfer_and_launch_before_it() {
    let (mut a, mut b) = (gpu().zeros::<u32>(5000).unwrap(), gpu().zeros::<u32>(5000).unwrap());
    for round in 0..20 {
        gpu().run(Add { value: (&mut a).into(), amount: 9 }).unwrap();
        gpu().copy(&vec![round; 4000], a.slice_mut(1000..)).unwrap();
        gpu().run(Churn { value: (&mut a).into(), turns: 3 }).unwrap();
        gpu().copy(&a, &mut b).unwrap();
        gpu().fill(&mut a, 1).unwrap();
        let first = if round == 0 { 9 } else { 10 };
        assert_same(
            &b.to_vec().unwrap(),
            &[vec![churned(first, 3); 1000], vec![churned(round, 3); 4000]].concat(),
        );
    }
}

#[test]
fn memory_levels_off() {
    let gpu = builder().build().unwrap();
    let mut values = gpu.upload(&[0_u32; 4]).unwrap();
    let mut cycle = |launches, uploads| {
        (0..launches)
            .for_each(|_| drop(gpu.run(Add { value: (&mut values).into(), amount: 1 }).unwrap()));
        (0..uploads).for_each(|_| drop(gpu.upload(&[1_u32; 10_000]).unwrap()));
        (
            gpu.memory_in_use(),
            gpu.device().generate_allocator_report().map_or(0, |it| it.total_allocated_bytes),
        )
    };
    let (early, late) = (cycle(1000, 10), cycle(99_000, 990));
    assert_eq!(early.0, late.0);
    assert!(
        late.1 <= early.1 + (1 << 20),
        "the driver's allocations grew from {} to {}",
        early.1,
        late.1
    );
    assert_eq!(values.to_vec().unwrap(), [100_000; 4]);
}

#[test]
fn the_budget_refuses_with_both_sizes_and_recovers() {
    let gpu = builder().memory_budget(64 << 20).build().unwrap();
    let error = gpu.zeros::<u8>(128 << 20).unwrap_err();
    assert!(
        matches!(
            error,
            Error::OutOfMemory { needed: 134_217_728, available: Some(67_108_864), .. }
        ),
        "{error}"
    );

    // Idle buffers give way, and a job makes do with what an array leaves.
    drop(gpu.zeros::<u8>(40 << 20).unwrap());
    let _most = gpu.zeros::<u8>((64 << 20) - 4096).unwrap();
    let mut values = noisy(10_000);
    gpu.run(Stamp { value: (&mut values).into() }).unwrap();
    assert_same(&values, &stamped(&noisy(10_000), 0..10_000));
    assert!(gpu.memory_in_use() <= 64 << 20);
}

#[test]
fn pinned_memory_needs_no_host_copy_where_it_is_shared() {
    let mut pinned = gpu().pinned::<u32>(1 << 20).unwrap();
    pinned.copy_from_slice(&noisy(1 << 20));
    let chunks = gpu().run(Stamp { value: (&mut pinned).into() }).unwrap().chunks();
    assert_same(&pinned, &stamped(&noisy(1 << 20), 0..1 << 20));
    // The drivers of Mesa and NVIDIA import host memory, and the CPU backend borrows any.
    let (info, is_embedded) = (gpu().info().adapter(), gpu().info().is_embedded());
    let imports = info.backend == gigabind::wgpu::Backend::Vulkan
        && ["llvmpipe", "NVIDIA"].contains(&&*info.driver);
    if profile().is_some() || !(imports || is_embedded || pinned.is_shared()) {
        return crate::support::report_skipped("does not import host memory");
    }
    // Staging would cut it, to overlap the copies.
    assert_eq!((chunks, pinned.is_shared()), (1, !is_embedded));
}

#[test]
fn threads_can_work_on_halves_of_pinned_memory_that_meet_inside_a_word() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { x += 1u; }")]
    struct Bump<'a> {
        x: &'a mut [u8],
    }
    let mut pinned = gpu().pinned::<u8>(10_000).unwrap();
    let (left, right) = pinned.split_at_mut(5003);
    std::thread::scope(|scope| {
        scope.spawn(|| (0..100).for_each(|_| drop(gpu().run(Bump { x: left }).unwrap())));
        (0..100).for_each(|_| drop(gpu().run(Bump { x: right }).unwrap()));
    });
    assert_same(&pinned, &[100; 10_000]);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { y += 1u + none_len(); }")]
struct BesideNothing<'a> {
    y: SliceMut<'a, u32>,
    #[gpu(rows = cols)]
    none: &'a [u32],
    cols: u32,
}

#[test]
fn an_empty_host_slice_needs_no_staging() {
    let mut y = gpu().upload(&[1, 2, 3]).unwrap();
    gpu().run(BesideNothing { y: (&mut y).into(), none: &[], cols: 0 }).unwrap();
    assert_eq!(y.to_vec().unwrap(), [2, 3, 4]);
}
