//! A device that has less memory than the runtime would like, and no budget that says so.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use gigabind::injection::{Failure, Step};
use gigabind::{Error, Gpu, GpuBindings};

use crate::support::{Stamp, assert_same, copying, noisy, stamped};

fn refusing_more_than(most: u64) -> Gpu {
    let decide = move |step| {
        matches!(step, Step::Allocate { bytes, .. } if bytes > most).then_some(Failure::Refusal)
    };
    copying().inject(decide).build().unwrap()
}

#[test]
fn chunks_shrink_until_the_device_has_room() {
    let (gpu, mut values) = (refusing_more_than(20_000), noisy(300_000));
    let stamp = Stamp { value: (&mut values).into() };
    assert_eq!(gpu.plan(&stamp).unwrap().chunks(), 1);
    assert!(gpu.run(stamp).unwrap().chunks() >= 60);
    assert_same(&values, &stamped(&noisy(300_000), 0..300_000));
}

#[test]
fn transfers_shrink_too() {
    let has_run_short = Arc::new(AtomicBool::new(false));
    let is_short = Arc::clone(&has_run_short);
    let decide = move |step| {
        let is_large = matches!(step, Step::Allocate { bytes: 20_000.., .. });
        (is_large && is_short.load(Ordering::Relaxed)).then_some(Failure::Refusal)
    };
    let (gpu, values) = (copying().inject(decide).build().unwrap(), noisy(100_000));
    let mut both = gpu.zeros(200_000).unwrap();
    has_run_short.store(true, Ordering::Relaxed);
    let (mut first, second) = both.split_at_mut(100_000);
    gpu.copy(&values, &mut first).unwrap();
    gpu.copy(first, second).unwrap();
    assert_same(&both.to_vec().unwrap(), &values.repeat(2));
}

#[test]
fn a_table_stays_whole_while_the_chunks_beside_it_shrink() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { x = table_at(x % table_len()); }")]
    struct LookUp<'a> {
        x: &'a mut [u32],
        #[gpu(whole)]
        table: &'a [u32],
    }
    let (gpu, table, mut x) = (refusing_more_than(100_000), noisy(30_000), noisy(200_000));
    let error = gpu.run(LookUp { x: &mut x, table: &table }).unwrap_err();
    assert!(
        matches!(error, Error::OutOfMemory { needed: 120_000, resume_at: Some(0), .. }),
        "{error}"
    );
    gpu.run(LookUp { x: &mut x, table: &table[..20_000] }).unwrap();
    assert_same(&x, &Vec::from_iter(noisy(200_000).iter().map(|it| table[*it as usize % 20_000])));
}

#[test]
fn idle_buffers_make_way_for_a_texture() {
    let is_full = Arc::new(AtomicBool::new(false));
    let refuses_once = Arc::clone(&is_full);
    let decide = move |_| refuses_once.swap(false, Ordering::Relaxed).then_some(Failure::Refusal);
    let gpu = copying().inject(decide).build().unwrap();
    drop(gpu.zeros::<u8>(1 << 20).unwrap());
    assert!(gpu.memory_in_use() >= 1 << 20);
    is_full.store(true, Ordering::Relaxed);
    let texture = gpu.texture::<gigabind::formats::R32Uint, 1>([10]).unwrap();
    assert_eq!(gpu.memory_in_use(), 40);
    assert_eq!(texture.to_vec().unwrap(), [0; 10]);
}
