//! What the primitives' native code rests on: lending arrays, and casts between sizes.

use std::sync::Mutex;

use gigabind::{Error, Slice, SliceMut};
use gigabind_kernels as kernels;
use rayon::prelude::*;

use crate::support::{builder, for_all_cases, noisy};

#[test]
fn native_code_sees_queued_work_and_later_kernels_see_its_writes() {
    let gpu = builder().device("cpu").build().unwrap();
    let (mut on_device, on_host) = (gpu.zeros::<u64>(5).unwrap(), [1, 2, 3_u8]);
    gpu.fill(&mut on_device, 10).unwrap();
    let arrays = (Slice::from(&on_host), on_device.slice_mut(1..4), SliceMut::<f32>::default());
    let outcome = gpu.run_native(arrays, |(from, to, none)| {
        to.par_iter_mut().zip(from).for_each(|(to, from)| *to += u64::from(*from));
        none.len()
    });
    assert_eq!(
        (outcome.unwrap(), on_device.to_vec().unwrap()),
        (Some(0), vec![10, 11, 12, 13, 10])
    );
}

#[test]
fn what_cannot_be_lent_is_left_to_kernels() {
    let gpu = builder().device("cpu").build().unwrap();
    let mut both = gpu.zeros::<u32>(8).unwrap();
    assert_eq!(gpu.run_native(both.split_at_mut(4), |_| ()).unwrap(), None);
    assert_eq!(
        gpu.run_native((both.slice(..4), both.slice(2..)), |(a, b)| a.len() + b.len()).unwrap(),
        Some(10)
    );
    assert_eq!(pollster::block_on(gpu.run_native_async(both.slice(..), |_| ())).unwrap(), None);
    let words = [0_u32; 4];
    let misaligned =
        Slice::from(&bytemuck::cast_slice::<_, u8>(&words)[1..9]).try_cast::<u32>().unwrap();
    assert_eq!(gpu.run_native(misaligned, |_| ()).unwrap(), None);
    assert_eq!(kernels::sum(&gpu, misaligned).unwrap(), 0);
    let interpreting = builder().device("cpu").native(false).build().unwrap();
    assert_eq!(interpreting.run_native(Slice::from(&words), |_| ()).unwrap(), None);
}

#[test]
fn native_code_does_not_read_past_a_queued_fault() {
    #[derive(gigabind::GpuBindings)]
    #[gpu(wgsl = "fn kernel() { x = table_at(index()); }")]
    struct Overrun<'a> {
        x: SliceMut<'a, u32>,
        #[gpu(whole)]
        table: Slice<'a, u32>,
    }
    let gpu = builder().device("cpu").build().unwrap();
    let (mut x, table) = (gpu.zeros(4).unwrap(), gpu.zeros(2).unwrap());
    let outcome = gpu
        .run(Overrun { x: (&mut x).into(), table: (&table).into() })
        .and_then(|_| kernels::sum(&gpu, &x));
    assert!(matches!(outcome, Err(Error::Fault { .. })), "{outcome:?}");
}

#[test]
fn a_primitive_under_a_lock_in_a_rayon_task_runs_no_other_task() {
    let (gpu, lock) = (builder().device("cpu").build().unwrap(), Mutex::new(()));
    (0..32).into_par_iter().with_max_len(1).for_each(|_| {
        let (_held, mut keys) = (lock.lock().unwrap(), noisy(40_000));
        kernels::sort(&gpu, &mut keys).unwrap();
        assert!(keys.is_sorted());
    });
}

#[test]
fn a_cast_to_another_size_keeps_the_bytes_or_is_refused() {
    for_all_cases(3000, |case| {
        let triples = case.values(case.len, |it| [it, !it, it / 3]);
        let (placed, mut words) = (case.place(&triples), vec![0_u32; 3 * case.len]);
        let flat = placed.get().try_cast::<u32>().unwrap();
        case.gpu.copy(flat, &mut words).unwrap();
        assert_eq!(words, triples.as_flattened());
        assert_eq!(flat.try_cast::<[u32; 3]>().map(|it| it.len()), Some(case.len));
        assert!(case.len == 0 || flat.slice(1..).try_cast::<[u32; 3]>().is_none());
    });
    let gpu = crate::support::gpu();
    let (array, list) = (gpu.zeros::<u32>(5).unwrap(), gpu.list::<u32>(4).unwrap());
    assert!(
        array.slice(1..).try_cast::<u64>().is_none()
            && array.slice(2..4).try_cast::<u64>().is_some()
    );
    assert!(
        Slice::from(&list).try_cast::<u8>().is_none()
            && Slice::from(&list).try_cast::<f32>().is_some()
    );
}
