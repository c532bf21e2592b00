//! Chains, files, ragged rows, and results that stay on the device.

use gigabind::{GpuBindings, Slice};
use gigabind_kernels::{Keep, select_into, sum_into};

use super::sweep;
use crate::chains::{four_stages, one_by_one, saved};
use crate::resident::Mark;
use crate::support::{assert_same, builder, noisy};

#[test]
fn a_chain_from_a_file_is_right_or_fails_and_can_run_again() {
    let (values, size, folder) = (noisy(160), [4, 40], tempfile::tempdir().unwrap());
    let (file, expected) =
        (saved(&folder.path().join("x.npy"), &values), one_by_one(&values, size));
    sweep("a chain", &builder().max_chunk_bytes(256).shared_memory(false), |trial| {
        let (x, mut y) = (file.arrays()[0].as_slice().unwrap(), vec![0; values.len()]);
        let outcome = trial.sabotage(|gpu| four_stages(gpu, x, (&mut y).into(), size));
        if outcome.is_ok()
            || trial.is_alive() && four_stages(&trial.gpu, x, (&mut y).into(), size).is_ok()
        {
            assert_same(&y, &expected);
        } else {
            assert!(!trial.is_alive());
        }
    });
}

#[test]
fn a_list_and_its_sum_are_right_or_fail() {
    let values = Vec::from_iter(noisy(150).iter().map(|it| it % 1000));
    let expected: u32 = values.iter().filter(|it| **it > 500).sum();
    sweep("a list", &builder().max_chunk_bytes(256), |trial| {
        let outcome = trial.sabotage(|gpu| {
            let (x, mut kept, mut sum) = (gpu.upload(&values)?, gpu.list(150)?, gpu.zeros(1)?);
            select_into(gpu, &x, Keep::Above(500), &mut kept)?;
            sum_into(gpu, &kept, &mut sum)?;
            sum.to_vec()
        });
        assert!(outcome.is_err() || outcome.is_ok_and(|it| it == [expected]));
    });
}

#[test]
fn ragged_rows_and_unordered_atomics_are_right_or_fail_at_an_exact_item() {
    #[derive(GpuBindings)]
    #[gpu(
        wgsl = "fn kernel() { for (var k = 0u; k < v_len(); k++) { _ = sums_fetch_add(k, v_at(k)); } }"
    )]
    struct Columns<'a> {
        #[gpu(offsets)]
        starts: Slice<'a, u32>,
        #[gpu(ragged = starts)]
        v: &'a [u32],
        #[gpu(atomic, unordered)]
        sums: &'a mut [u32],
    }
    let starts = Vec::from_iter((0..=60).map(|row| 2 * row + row % 3 / 2));
    let values = Vec::from_iter(noisy(120).iter().map(|it| it % 1000));
    sweep("ragged rows", &builder().max_chunk_bytes(128).shared_memory(false), |trial| {
        let (mut sums, mut expected, on_device) =
            ([0; 3], [0; 3], trial.gpu.upload(&starts).unwrap());
        let outcome = trial.sabotage(|gpu| {
            gpu.run(Columns { starts: (&on_device).into(), v: &values, sums: &mut sums })
        });
        let Some(rows) = outcome.map_or_else(|error| error.resume_at(), |_| Some(60)) else {
            return;
        };
        for &[start, end] in starts.array_windows().take(rows as usize) {
            expected
                .iter_mut()
                .zip(&values[start as usize..end as usize])
                .for_each(|(sum, it)| *sum += it);
        }
        assert_eq!(sums, expected);
    });
}

#[test]
fn an_indirect_grid_is_right_or_fails() {
    sweep("an indirect grid", &builder(), |trial| {
        let outcome = trial.sabotage(|gpu| {
            let (grid, mut marks) = (gpu.upload(&[[2, 2, 1]])?, gpu.zeros(5)?);
            gpu.dispatch_indirect(Mark { marks: (&mut marks).into() }, &grid)?;
            marks.to_vec()
        });
        assert!(outcome.is_err() || outcome.is_ok_and(|it| it == [1, 2, 11, 12, 0]));
    });
}
