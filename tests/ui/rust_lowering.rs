//! Built-in methods on types that a device cannot hold or compare.
#![allow(unused)]
use gigabind::{GpuBindings, gpu};

macro_rules! with_x {
    ($($name:ident = $kernel:ident,)*) => { $(#[derive(GpuBindings)] #[gpu(kernel = $kernel)] struct $name<'a> { x: &'a mut [u32] })* };
}

#[gpu] fn ordered_pairs(x: &mut u32) { *x = (0..*x).map(|it| (it, it)).min().unwrap().0; }
#[gpu] fn keyed<T: Copy>(row: &[T]) -> Option<T> { row.iter().copied().min_by_key(|_| (1_u32, 2_u32)) }
#[gpu] fn generic_key(x: &mut u32) { *x = keyed(&[*x]).unwrap(); }
#[gpu] fn optional_reference(x: &mut u32) { if let Some(it) = (*x > 1).then_some(x) { *it = 0; } }
#[gpu] fn found_reference(x: &mut u32) { let mut all = [*x, 2]; if let Some(it) = all.iter_mut().find(|it| **it > 1) { *it = 0; } }
#[gpu] fn found_slice(x: &mut u32) { *x = [*x, 2, 3].windows(2).find(|it| it[0] > 1).unwrap()[1]; }
#[gpu] fn folded_slice(x: &mut u32) { let all = [*x, 2]; *x = (0..*x).fold(&all[..], |rest, _| &rest[1..])[0]; }
#[gpu] fn swapped_slices(x: &mut u32) { let all = [*x, 2]; let (mut a, mut b) = (&all[..1], &all[1..]); std::mem::swap(&mut a, &mut b); *x = a[0]; }
with_x! {
    OrderedPairs = ordered_pairs, GenericKey = generic_key, OptionalReference = optional_reference,
    FoundReference = found_reference, FoundSlice = found_slice, FoldedSlice = folded_slice, SwappedSlices = swapped_slices,
}

fn main() {}
