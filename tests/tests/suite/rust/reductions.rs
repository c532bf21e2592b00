//! Kernels that read a `reduce` parameter, and are right to. `ui/rust_roles.rs` has those that are refused.

use gigabind::{GpuBindings, gpu};

use super::engines;
use crate::support::{assert_same, noisy};

#[derive(GpuBindings)]
#[gpu(kernel = reuse)]
struct Reuse<'a> {
    #[gpu(rows = 2)]
    row: &'a [u32],
    #[gpu(out)]
    y: &'a mut [[u32; 5]],
    #[gpu(reduce = sum)]
    in_a_branch: &'a mut u32,
    #[gpu(reduce = sum)]
    in_a_loop: &'a mut u32,
    #[gpu(reduce = sum)]
    in_a_helper: &'a mut u32,
    #[gpu(reduce = sum)]
    in_a_tuple: &'a mut u32,
    #[gpu(reduce = sum)]
    bins: &'a mut [u32; 3],
}

#[gpu]
fn set(place: &mut u32, value: u32) {
    *place = value;
}

#[gpu]
fn reuse(
    row: &[u32],
    y: &mut [u32; 5],
    in_a_branch: &mut u32,
    in_a_loop: &mut u32,
    in_a_helper: &mut u32,
    in_a_tuple: &mut u32,
    bins: &mut [u32; 3],
) {
    if row[0] > 50 {
        *in_a_branch = row[0];
        y[0] = *in_a_branch;
    }
    for value in row {
        *in_a_loop += value;
    }
    set(in_a_helper, row[1]);
    (*in_a_tuple, y[1]) = (row[0], *in_a_loop);
    y[2] = *in_a_helper;
    y[3] = *in_a_tuple;
    let bin = row[0] as usize % bins.len();
    bins[bin] += 1;
    y[4] = bin as u32;
}

#[test]
fn an_item_may_read_back_its_own_share() {
    let x = Vec::from_iter(noisy(600).iter().map(|it| it % 100));
    let shares = |&[a, b]: &[u32; 2]| [if a > 50 { a } else { 0 }, a + b, b, a, a % 3];
    let expected = Vec::from_iter(x.as_chunks().0.iter().map(shares));
    for gpu in engines() {
        let (mut y, mut sums, mut bins) = (vec![[0; 5]; 300], [0; 4], [0; 3]);
        let [in_a_branch, in_a_loop, in_a_helper, in_a_tuple] = &mut sums;
        gpu.run(Reuse {
            row: &x,
            y: &mut y,
            in_a_branch,
            in_a_loop,
            in_a_helper,
            in_a_tuple,
            bins: &mut bins,
        })
        .unwrap();
        assert_same(&y, &expected);
        assert_eq!(sums, [0, 1, 2, 3].map(|at| expected.iter().map(|it| it[at]).sum::<u32>()));
        assert_eq!(
            bins,
            [0, 1, 2].map(|bin| expected.iter().filter(|it| it[4] == bin).count() as u32)
        );
    }
}
