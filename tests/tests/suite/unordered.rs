//! Atomics that return values.

use gigabind::{Error, GpuBindings, Slice, SliceMut, wgpu};

use crate::support::{assert_same, for_all_cases, gpu, report_skipped};

#[derive(GpuBindings)]
#[gpu(types(T = [u32, i32, u64, i64]), wgsl = "fn kernel() { rank = counts_fetch_add(bin, T(1)); }")]
struct Rank<'a, T: gigabind::GpuType> {
    bin: Slice<'a, u32>,
    #[gpu(atomic, unordered)]
    counts: SliceMut<'a, T>,
    #[gpu(out)]
    rank: SliceMut<'a, T>,
}

#[test]
fn every_item_gets_a_rank_of_its_own_in_its_bin() {
    for_all_cases(3000, |case| {
        let len = 1 + case.below(1500);
        let bins = case.values(case.len, |it| it % len as u32);
        let (mut counts, mut rank) = (case.place(&vec![-3; len]), case.place(&vec![0; case.len]));
        case.gpu
            .run(Rank::<i32> {
                bin: case.place(&bins).get(),
                counts: counts.get_mut(),
                rank: rank.get_mut(),
            })
            .unwrap();
        let (mut places, mut expected) =
            (Vec::from_iter(bins.iter().zip(rank.read())), vec![-3; len]);
        places.sort_unstable();
        for (bin, rank) in places {
            assert_eq!(rank, expected[*bin as usize]);
            expected[*bin as usize] += 1;
        }
        counts.expect(&expected);
    });
}

#[test]
fn sixty_four_bits_carry_or_are_refused() {
    let (bins, mut counts, mut rank) = ([0; 500], [(1 << 32) - 250], [0; 500]);
    let outcome = gpu().run(Rank::<u64> {
        bin: (&bins).into(),
        counts: (&mut counts).into(),
        rank: (&mut rank).into(),
    });
    if !gpu().device().features().contains(wgpu::Features::SHADER_INT64_ATOMIC_ALL_OPS) {
        assert!(matches!(outcome, Err(Error::MissingFeature { .. })), "{outcome:?}");
        return report_skipped("the device has no 64-bit atomics");
    }
    outcome.unwrap();
    rank.sort_unstable();
    assert_same(&rank, &Vec::from_iter((1 << 32) - 250..(1 << 32) + 250));
    assert_eq!(counts, [(1 << 32) + 250]);
}

/// Pushes far more than the first guess of a chunk allows, so a chunk would run again.
#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    for (var slot = key % table_len(); ; slot = (slot + 1u) % table_len()) {
        let held = table_compare_exchange(slot, 0u, key);
        if held == 0u { for (var k = 0u; k < 9u; k++) { firsts_push(key); } }
        if held == 0u || held == key { break; }
    }
}")]
struct Insert<'a> {
    key: Slice<'a, u32>,
    #[gpu(atomic, unordered)]
    table: SliceMut<'a, u32>,
    #[gpu(append)]
    firsts: &'a mut Vec<u32>,
}

#[test]
fn a_hash_table_takes_each_key_once_even_if_pushes_overflow() {
    for_all_cases(400, |case| {
        let mut keys = case.values(case.len, |it| 1 + it % 500);
        let (mut table, mut firsts) = (case.place(&[0; 700]), Vec::new());
        case.gpu
            .run(Insert {
                key: case.place(&keys).get(),
                table: table.get_mut(),
                firsts: &mut firsts,
            })
            .unwrap();
        let mut held = Vec::from_iter(table.read().into_iter().filter(|it| *it != 0));
        [&mut keys, &mut held, &mut firsts].into_iter().for_each(|it| it.sort_unstable());
        keys.dedup();
        assert_same(&held, &keys);
        assert_same(&firsts, &Vec::from_iter(keys.iter().flat_map(|key| [*key; 9])));
    });
}

#[test]
fn each_operation_returns_the_old_value() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "
    fn kernel() {
        let j = index();
        old_set(0u, c_fetch_min(j, -5));
        old_set(1u, c_fetch_max(j, 12));
        old_set(2u, c_fetch_or(j, 3));
        old_set(3u, c_fetch_and(j, 6));
        old_set(4u, c_fetch_xor(j, 5));
        old_set(5u, c_swap(j, 40));
        old_set(6u, c_compare_exchange(j, 41, 1));
        old_set(7u, c_load(j));
    }")]
    struct Each<'a> {
        #[gpu(atomic, unordered)]
        c: &'a mut [i32],
        #[gpu(rows = 8)]
        old: &'a mut [i32],
    }
    let (mut c, mut old) = ([2], [0; 8]);
    gpu().run(Each { c: &mut c, old: &mut old }).unwrap();
    assert_eq!((c, old), ([40], [2, -5, 12, 15, 6, 3, 40, 40]));
}
