//! Sorts and `top_k`.

use std::fmt::Debug;

use gigabind::{GpuType, f16, wgpu};
use gigabind_kernels::{self as kernels, Unsigned};

use super::edges::{DEVICES, all_devices, at_every_edge};
use super::reference::ranked;
use super::sample::{Array, Sample, awkward};
use crate::support::{Case, assert_same, builder, noise, noisy};

fn stable_order<T>(keys: &[T], compare: impl Fn(&T, &T) -> std::cmp::Ordering) -> Vec<u32> {
    let mut order = Vec::from_iter(0..keys.len() as u32);
    order.sort_by(|a, b| compare(&keys[*a as usize], &keys[*b as usize]));
    order
}

fn in_order<T: Copy>(elements: &[T], order: &[u32]) -> Vec<T> {
    order.iter().map(|it| elements[*it as usize]).collect()
}

#[test]
fn sort_orders_every_bit_pattern() {
    fn check<T: Sample>(case: &Case) {
        let mut elements = awkward::<T>(case, case.len);
        let mut keys = Array::new(case, &elements);
        kernels::sort(case.gpu, keys.get_mut()).unwrap();
        elements.sort_by(|a, b| a.order(*b));
        keys.expect(&elements);
    }
    at_every_edge!(check: elements);
}

#[test]
fn sort_by_key_is_stable_for_values_of_any_size() {
    fn check<K: Sample, V: GpuType + bytemuck::Pod + PartialEq + Debug>(case: &Case) {
        let (elements, bytes) =
            (awkward::<K>(case, case.len), case.values(case.len * size_of::<V>(), |it| it as u8));
        let payloads =
            Vec::from_iter(bytes.chunks(size_of::<V>()).map(bytemuck::pod_read_unaligned::<V>));
        let (mut keys, mut values) = (Array::new(case, &elements), case.place(&payloads));
        kernels::sort_by_key(case.gpu, keys.get_mut(), values.get_mut()).unwrap();
        let order = stable_order(&elements, |a, b| a.order(*b));
        values.expect(&in_order(&payloads, &order));
        keys.expect(&in_order(&elements, &order));
    }
    at_every_edge!(check: u32 => u32, i32 => u64, f32 => u32, u32 => [u32; 3], f64 => u32, f16 => [u16; 2], u64 => [u8; 3], i8 => u16);
}

#[test]
fn argsort_leaves_the_keys_alone() {
    fn check<T: Sample>(case: &Case) {
        let elements = awkward::<T>(case, case.len);
        let (keys, mut order) = (Array::new(case, &elements), Array::sevens(case, case.len));
        kernels::argsort(case.gpu, keys.get(), order.get_mut()).unwrap();
        order.expect(&stable_order(&elements, |a, b| a.order(*b)));
        keys.expect(&elements);
    }
    at_every_edge!(check: f32, f64);
}

#[test]
fn a_range_of_bits_decides_alone() {
    fn check<T: Sample + Unsigned>(case: &Case) {
        let start = case.below(8 * size_of::<T>() + 1);
        let (width, elements) =
            (case.below(8 * size_of::<T>() - start + 1), awkward::<T>(case, case.len));
        let bits = start as u32..(start + width) as u32;
        let part = |key: &T| u128::from(key.bits()) >> start & ((1 << width) - 1);
        let order = stable_order(&elements, |a, b| part(a).cmp(&part(b)));
        let (mut alone, mut keys) = (Array::new(case, &elements), Array::new(case, &elements));
        let mut values = case.place(&Vec::from_iter(0..case.len as u32));
        kernels::sort_bits(case.gpu, alone.get_mut(), bits.clone()).unwrap();
        kernels::sort_by_key_bits(case.gpu, keys.get_mut(), values.get_mut(), bits).unwrap();
        values.expect(&order);
        [alone, keys].iter().for_each(|it| it.expect(&in_order(&elements, &order)));
    }
    at_every_edge!(check: u32, u64, u16);
}

#[test]
fn keys_and_values_may_share_an_array() {
    for (device, half) in all_devices().flat_map(|it| [(it, 100), (it, 10_000)]) {
        let words = noisy(2 * half);
        let mut both = device.gpu.upload(&words).unwrap();
        let (keys, values) = both.split_at_mut(half);
        kernels::sort_by_key(&device.gpu, keys, values).unwrap();
        let order = stable_order(&words[..half], u32::cmp);
        assert_same(
            &both.to_vec().unwrap(),
            &[in_order(&words, &order), in_order(&words[half..], &order)].concat(),
        );
    }
}

#[test]
fn sorts_with_long_bands_or_a_scanned_table_are_stable() {
    let limits =
        wgpu::Limits { max_storage_buffer_binding_size: 9 << 20, ..wgpu::Limits::default() };
    let in_blocks = builder().native(false).limits(limits).build().unwrap();
    // A band has several tiles from 128 tiles on, and the table is scanned past 2²¹ keys.
    let mut cases =
        vec![(&DEVICES[0].gpu, 600_001), (&DEVICES[0].gpu, 2_100_001), (&in_blocks, 2_400_001)];
    if in_blocks.info().is_hardware() {
        cases.push((&DEVICES[0].gpu, 100_000_001));
    }
    for (gpu, len) in cases {
        let key_of = |index: u32| noise(index as usize, 1) as u8;
        let (mut keys, mut order) = (Vec::from_iter((0..len).map(key_of)), Vec::from_iter(0..len));
        kernels::sort_by_key(gpu, &mut keys, &mut order).unwrap();
        let pairs = || keys.iter().zip(&order);
        assert!(pairs().all(|(key, index)| *index < len && *key == key_of(*index)), "{len}");
        assert!(pairs().is_sorted_by(|a, b| a < b), "{len}");
    }
}

#[test]
fn top_k_is_the_start_of_a_stable_descending_sort() {
    fn check<T: Sample>(case: &Case) {
        let elements = awkward::<T>(case, case.len);
        let k = [0, 1, 10, case.len / 2, case.len, usize::MAX][case.below(6)];
        let best = kernels::top_k(case.gpu, Array::new(case, &elements).get(), k).unwrap();
        let bits = |all: Vec<(usize, T)>, k| {
            Vec::from_iter(all.into_iter().take(k).map(|(index, it)| (index, it.bits())))
        };
        assert_same(&bits(best, usize::MAX), &bits(ranked(&elements), k));
    }
    at_every_edge!(check: u32, i32, f32, u64, f64, i8, f16);
}

#[test]
fn top_k_takes_the_first_of_very_many_ties() {
    for (tie, device) in
        [5, u32::MAX].into_iter().flat_map(|tie| all_devices().step_by(6).map(move |it| (tie, it)))
    {
        let value = |index| {
            [tie, tie - 1, tie, tie.saturating_add(u32::from(index % 997 == 3))]
                [noise(index, 2) as usize % 4]
        };
        let words: Vec<_> = (0..50_000).map(value).collect();
        assert_same(&kernels::top_k(&device.gpu, &words, 100).unwrap(), &ranked(&words)[..100]);
    }
}
