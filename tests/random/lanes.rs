//! Kernels that loop, with each role that native code runs in lanes. Every engine must give the host's very bits.

use gigabind::view::{Atomic, Item, Rows};
use gigabind::{Error, Float, GpuBindings, GpuType, Rng, f16, gpu};
use glam::Vec3;

use crate::compare::ENGINES;

#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Orbit {
    at: Vec3,
    heat: f16,
    turns: [u8; 2],
}

#[derive(GpuBindings)]
#[gpu(kernel = drift, shape = size)]
struct Drift<'a> {
    orbit: &'a mut [Orbit],
    #[gpu(whole, rows = 3)]
    suns: &'a [f32],
    size: [u32; 2],
    is_damped: bool,
}

#[gpu]
fn drift(item: Item<2>, orbit: &mut Orbit, suns: &Rows<f32>, size: [u32; 2], is_damped: bool) {
    let [x, y] = item.coord();
    for _ in 0..(x + y * size[0]) % 5 {
        for sun in suns.iter() {
            let way = Vec3::from_slice(sun) - orbit.at;
            if way.length() < 0.5 {
                return;
            }
            orbit.at += way * (way.length_squared() + 1.0).inverse_sqrt().powi(3);
        }
        orbit.turns[y as usize % 2] += 100;
    }
    orbit.heat =
        f16::from_f32(orbit.at.x.mul_add(if is_damped { 0.5 } else { 1.0 }, orbit.heat.to_f32()));
}

#[test]
fn floats_and_packed_members_have_the_hosts_bits_at_any_length() {
    let suns = Vec::from_iter((0..12).map(|at| Rng::new(1, at).normal()));
    let orbit = |at| Orbit {
        at: Vec3::from([2, 3, 4].map(|it| Rng::new(it, at).normal())),
        heat: f16::ONE,
        turns: [at as u8, 7],
    };
    for size in [[1, 1], [5, 3], [17, 1], [61, 37]] {
        let mut got = Vec::from_iter((0..size[0] * size[1]).map(orbit));
        let mut expected = got.clone();
        for (at, orbit) in (0..).zip(&mut expected) {
            drift(
                Item::new(at.into(), [at % size[0], at / size[0]]),
                orbit,
                &Rows::new(&suns, 3),
                size,
                true,
            );
        }
        ENGINES[0].run(Drift { orbit: &mut got, suns: &suns, size, is_damped: true }).unwrap();
        assert_eq!(got, expected);
    }
}

#[derive(GpuBindings)]
#[gpu(kernel = collatz)]
struct Collatz<'a> {
    n: &'a mut [u32],
    #[gpu(out, reduce = sum)]
    total: &'a mut u32,
    #[gpu(out, reduce = max)]
    peak: &'a mut u32,
    #[gpu(out, atomic)]
    lengths: &'a mut [u32],
    #[gpu(append)]
    marks: &'a mut Vec<[u32; 2]>,
}

#[gpu]
fn collatz(
    item: Item,
    n: &mut u32,
    total: &mut u32,
    peak: &mut u32,
    lengths: &Atomic<u32>,
    marks: &mut Vec<[u32; 2]>,
) {
    while *n != 1 {
        assert!(*n != 0);
        *n = if n.is_multiple_of(2) { *n / 2 } else { 3 * *n + 1 };
        (*total, *peak) = (*total + 1, (*peak).max(*n));
        if n.is_multiple_of(97) {
            marks.push([item.index() as u32, *n]);
        }
    }
    lengths.add(*total as usize, 1);
}

#[test]
fn shares_updates_and_pushes_count_once_and_in_order() {
    let (mut counts, mut pushed, mut most) = ([0; 300], Vec::new(), 0);
    for at in 0..3001 {
        let next = |&n: &u32| (n > 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
        let path = Vec::from_iter(std::iter::successors(Some(at + 1), next).skip(1));
        (counts[path.len()], most) =
            (counts[path.len()] + 1, path.iter().copied().fold(most, u32::max));
        pushed.extend(path.into_iter().filter(|it| it % 97 == 0).map(|it| [at, it]));
    }
    for gpu in ENGINES.iter() {
        let (mut n, [mut total, mut peak], mut lengths, mut marks) =
            (Vec::from_iter(1..=3001), [0; 2], [0; 300], Vec::new());
        gpu.run(Collatz {
            n: &mut n,
            total: &mut total,
            peak: &mut peak,
            lengths: &mut lengths,
            marks: &mut marks,
        })
        .unwrap();
        assert_eq!(
            (n, total, peak),
            (vec![1; 3001], (0..).zip(counts).map(|(len, count)| len * count).sum(), most)
        );
        assert_eq!((lengths, &marks), (counts, &pushed));
    }
}

/// The later item fails first, in the loop that they share.
#[test]
fn the_lowest_item_at_fault_is_named() {
    for gpu in ENGINES.iter() {
        let (mut n, [mut total, mut peak]) = (vec![6; 3001], [0; 2]);
        (n[1602], n[1605]) = (27, 0);
        let job = Collatz {
            n: &mut n,
            total: &mut total,
            peak: &mut peak,
            lengths: &mut [0; 100],
            marks: &mut Vec::new(),
        };
        let error = gpu.run(job).unwrap_err();
        assert!(matches!(error, Error::Fault { item: Some(1602), .. }), "{error}");
    }
}

#[derive(GpuBindings)]
#[gpu(kernel = newton)]
struct Newton<'a> {
    x: &'a mut [f64],
}

#[gpu]
fn newton(x: &mut f64) {
    let (square, mut steps) = (*x, 0_i64);
    while (*x * *x - square).abs() > 1e-13 && steps < 9 {
        (*x, steps) = ((*x + square / *x) / 2.0, steps + 1);
    }
    *x += steps as f64;
}

#[test]
fn doubles_have_the_hosts_bits() {
    let mut got = Vec::from_iter((-9..1000).map(|at| f64::from(at) / 7.0));
    let mut expected = got.clone();
    expected.iter_mut().for_each(newton);
    ENGINES[0].run(Newton { x: &mut got }).unwrap();
    assert_eq!(got, expected);
}

/// Items that run one by one give the same results, and no public call tells the two apart.
#[test]
fn these_kernels_have_code_for_lanes() {
    for kernel in [Drift::__kernel(), Collatz::__kernel(), Newton::__kernel()] {
        assert!(format!("{kernel:?}").contains("has_lanes: true"));
    }
}
