//! The same radix sort on the CPU. Each chunk has its own stretch of the output for each digit.

use std::ops::Range;
use std::slice::IterMut;

use gigabind::{GpuType, Result, zeroed_vec};
use rayon::prelude::*;

use super::{DIGITS, digits};
use crate::Element;
use crate::element::key_of;
use crate::tuning::NATIVE_CHUNK;

/// `values` is empty in a sort of keys alone.
pub(super) fn sort<K: Element, V: GpuType>(
    keys: &mut [K],
    values: &mut [V],
    bits: &Range<u32>,
) -> Result<()> {
    let (mut spare_keys, mut spare_values) = (zeroed_vec(keys.len())?, zeroed_vec(values.len())?);
    let (mut from, mut to) = ((keys, values), (&mut spare_keys[..], &mut spare_values[..]));
    let mut is_in_spare = false;
    for digit in digits(bits) {
        if partition((from.0, from.1), (to.0, to.1), digit) {
            (from, to, is_in_spare) = (to, from, !is_in_spare);
        }
    }
    if is_in_spare {
        rayon::join(|| to.0.copy_from_slice(from.0), || to.1.copy_from_slice(from.1));
    }
    Ok(())
}

/// Does nothing, and says so, if all keys have the same `digit`.
fn partition<K: Element, V: GpuType>(
    from: (&[K], &[V]),
    to: (&mut [K], &mut [V]),
    digit: Range<u32>,
) -> bool {
    // Every NaN has the same digits, so that they keep their order.
    let (last, mask) = (K::KIND.greatest_key().saturating_add(1), (1 << digit.len()) - 1);
    let digit_of = |key: &K| usize::from((key_of(*key).min(last) >> digit.start & mask) as u8);
    let (keys, values) = from;
    let chunk = keys.len().div_ceil(2 * rayon::current_num_threads()).max(NATIVE_CHUNK / 4);
    let counts = Vec::from_par_iter(keys.par_chunks(chunk).map(|keys| {
        let mut counts = [0; DIGITS];
        keys.iter().for_each(|key| counts[digit_of(key)] += 1);
        counts
    }));
    let first = digit_of(&keys[0]);
    if counts.iter().map(|it| it[first]).sum::<usize>() == keys.len() {
        return false;
    }
    let targets = stretches(to.0, &counts).into_par_iter().zip(stretches(to.1, &counts));
    keys.par_chunks(chunk).zip(targets).enumerate().for_each(
        |(number, (keys, (mut key_slots, mut value_slots)))| {
            for key in keys {
                key_slots[digit_of(key)].next().into_iter().for_each(|slot| *slot = *key);
            }
            for (key, value) in
                keys.iter().zip(values.chunks(chunk).nth(number).unwrap_or_default())
            {
                value_slots[digit_of(key)].next().into_iter().for_each(|slot| *slot = *value);
            }
        },
    );
    true
}

/// For each chunk and digit, where its elements go. All are empty if `out` is.
fn stretches<'a, T>(
    mut out: &'a mut [T],
    counts: &[[usize; DIGITS]],
) -> Vec<[IterMut<'a, T>; DIGITS]> {
    let mut all =
        Vec::from_iter(counts.iter().map(|_| std::array::from_fn(|_| IterMut::default())));
    for digit in 0..DIGITS {
        for (stretches, counts) in all.iter_mut().zip(counts) {
            let stretches: &mut [_; DIGITS] = stretches;
            stretches[digit] = out.split_off_mut(..counts[digit]).unwrap_or_default().iter_mut();
        }
    }
    all
}
