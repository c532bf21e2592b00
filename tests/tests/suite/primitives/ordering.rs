//! Sorts and `top_k`.

use gigabind_kernels as kernels;

use super::edges::at_every_edge;
use super::reference::{Kind, awkward, typed, word};
use crate::support::{assert_same, gpu, noise, noisy};

#[test]
fn sort_orders_every_bit_pattern() {
    at_every_edge(|case| {
        let (kind, mut words) = (Kind::pick(case), awkward(case, case.len));
        let mut keys = case.place(&words);
        typed!(kind, kernels::sort(case.gpu, keys.get_mut().cast::<T>()).unwrap());
        words.sort_by(|a, b| kind.order(*a, *b));
        keys.expect(&words);
    });
}

#[test]
fn sort_by_key_is_stable() {
    at_every_edge(|case| {
        let (kind, words) = (Kind::pick(case), awkward(case, case.len));
        let mut order: Vec<u32> = (0..case.len as u32).collect();
        let (mut keys, mut values) = (case.place(&words), case.place(&order));
        typed!(
            kind,
            kernels::sort_by_key(case.gpu, keys.get_mut().cast::<T>(), values.get_mut()).unwrap()
        );
        order.sort_by(|a, b| kind.order(words[*a as usize], words[*b as usize]));
        values.expect(&order);
        keys.expect(&order.iter().map(|it| words[*it as usize]).collect::<Vec<_>>());
    });
}

#[test]
fn keys_and_values_may_share_an_array() {
    let words = noisy(20_000);
    let mut both = gpu().upload(&words).unwrap();
    let (keys, values) = both.split_at_mut(10_000);
    kernels::sort_by_key(gpu(), keys, values).unwrap();
    let mut pairs: Vec<_> = words[..10_000].iter().zip(&words[10_000..]).collect();
    pairs.sort_by_key(|pair| pair.0);
    let (keys, values): (Vec<u32>, Vec<u32>) = pairs.into_iter().unzip();
    assert_same(&both.to_vec().unwrap(), &[keys, values].concat());
}

#[test]
fn top_k_is_the_start_of_a_stable_descending_sort() {
    at_every_edge(|case| {
        let (kind, words) = (Kind::pick(case), awkward(case, case.len));
        let k = [0, 1, 10, case.len / 2, case.len, usize::MAX][case.below(6)];
        let placed = case.place(&words);
        let best: Vec<_> = typed!(kind, {
            let best = kernels::top_k(case.gpu, placed.get().cast::<T>(), k).unwrap();
            best.into_iter().map(|(index, value)| (index, word(value))).collect()
        });
        let ranked = kind.ranked(&words);
        assert_same(&best, &ranked[..k.min(ranked.len())]);
    });
}

#[test]
fn top_k_takes_the_first_of_very_many_ties() {
    for tie in [5, u32::MAX] {
        let value = |index| {
            [tie, tie - 1, tie, tie.saturating_add(u32::from(index % 997 == 3))]
                [noise(index, 2) as usize % 4]
        };
        let words: Vec<_> = (0..50_000).map(value).collect();
        assert_same(&kernels::top_k(gpu(), &words, 100).unwrap(), &Kind::U32.ranked(&words)[..100]);
    }
}
