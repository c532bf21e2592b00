//! A kernel in WGSL for each role.

use gigabind::runtime::{Edge, Field, Kernel, Type};

use super::job::{ITEMS, Job, Reference, Run, Written};
use super::sweep;
use crate::support::{Memory, assert_same, builder};

fn job(wgsl: &str, [x, y]: [Field; 2], written: Written, reference: Reference) -> Job {
    let kernel = Kernel::builder("job", wgsl).field(x).field(y).build().unwrap();
    let is_over_grid = wgsl.contains("@compute");
    let run: Box<Run> = Box::new(move |gpu, x, y, items| {
        let arguments = match (kernel.arguments().input("x", x), written, y) {
            (given, Written::Appended, Memory::Host(y)) => given.vector("y", y),
            (given, _, y) => given.output("y", y.get_mut()),
        };
        let job = gpu.job(arguments).range(items);
        if is_over_grid { job.grid([ITEMS as u32, 1, 1]).run() } else { job.run() }
    });
    Job { run, y: written, reference }
}

fn x() -> Field {
    Field::array("x", Type::of::<u32>())
}

fn y() -> Field {
    Field::array("y", Type::of::<u32>()).mutable()
}

#[test]
fn elements() {
    let wgsl = "fn kernel() { y = 3u * y + x; }";
    job(wgsl, [x(), y()], Written::Split(ITEMS), |i, x, y| y[i] = 3 * y[i] + x[i]).check();
}

#[test]
fn rows() {
    let wgsl = "fn kernel() { y_set(1u, x + index()); }";
    let reference =
        |i, x: &[u32], y: &mut Vec<u32>| (y[2 * i], y[2 * i + 1]) = (0, x[i] + i as u32);
    job(wgsl, [x(), y().rows(2).out()], Written::Split(2 * ITEMS), reference).check();
}

#[test]
fn a_halo() {
    let (wgsl, fields) = ("fn kernel() { y += x_at(2); }", [x().halo(2, Edge::Wrap), y()]);
    job(wgsl, fields, Written::Split(ITEMS), |i, x, y| y[i] += x[(i + 2) % ITEMS]).check();
}

#[test]
fn a_table_that_is_read() {
    let (wgsl, fields) = ("fn kernel() { y += x_at(149u - index()); }", [x().whole(), y()]);
    job(wgsl, fields, Written::Split(ITEMS), |i, x, y| y[i] += x[149 - i]).check();
}

#[test]
fn a_table_that_is_written() {
    let wgsl = "fn kernel() { y_set(149u - index(), y_at(149u - index()) + x); }";
    job(wgsl, [x(), y().whole()], Written::Shared(ITEMS), |i, x, y| y[149 - i] += x[i]).check();
}

#[test]
fn a_sum() {
    let wgsl = "fn kernel() { y = x; }";
    job(wgsl, [x(), y().sum()], Written::Shared(1), |i, x, y| y[0] += x[i]).check();
}

#[test]
fn a_custom_reduction() {
    let wgsl = "fn either(a: u32, b: u32) -> u32 { return a ^ b; } fn kernel() { y = x; }";
    let fields = [x(), y().reduce("either", "0u")];
    job(wgsl, fields, Written::Shared(1), |i, x, y| y[0] ^= x[i]).check();
}

#[test]
fn atomics() {
    let (wgsl, fields) = ("fn kernel() { y_add(x % 7u, x); }", [x(), y().atomic()]);
    job(wgsl, fields, Written::Shared(7), |i, x, y| y[x[i] as usize % 7] += x[i]).check();
}

#[test]
fn appends_that_overflow() {
    let wgsl = "fn kernel() { for (var k = 0u; k < x % 4u; k++) { y_push(x + k); } }";
    let reference = |i: usize, x: &[u32], y: &mut Vec<u32>| y.extend(x[i]..x[i] + x[i] % 4);
    job(wgsl, [x(), y().append()], Written::Appended, reference).check();
}

#[test]
fn a_workgroup_kernel() {
    let wgsl = "@compute @workgroup_size(1)
        fn main(@builtin(workgroup_id) id: vec3u) { y_set(0u, y_at(0u) + x[id.x]); }";
    job(wgsl, [x(), y().rows(1)], Written::Split(ITEMS), |i, x, y| y[i] += x[i]).check();
}

#[test]
fn two_fields_of_which_one_ends_inside_a_word() {
    #[derive(gigabind::GpuBindings)]
    #[gpu(wgsl = "fn kernel() { word += index(); byte += index(); }")]
    struct Both<'a> {
        word: &'a mut [u32],
        byte: &'a mut [u8],
    }
    sweep("two fields", &builder().max_chunk_bytes(256), |trial| {
        let (mut word, mut byte) = (vec![1; 151], vec![1; 151]);
        let outcome = trial.sabotage(|gpu| gpu.run(Both { word: &mut word, byte: &mut byte }));
        let reached = outcome.map_or_else(|error| error.resume_at().unwrap() as u32, |_| 151);
        assert_same(
            &word,
            &Vec::from_iter((0..151).map(|at| if at < reached { at + 1 } else { 1 })),
        );
        assert_same(&byte, &Vec::from_iter(word.iter().map(|it| *it as u8)));
    });
}

/// A sum of floats and an atomic one each keep their rounding errors in memory of their own.
#[test]
fn sums_of_floats_and_a_maximum() {
    #[derive(gigabind::GpuBindings)]
    #[gpu(wgsl = "fn kernel() { sum = x; most = x; bins_add(index() % 2u, x); }")]
    struct Totals<'a> {
        x: &'a [f32],
        #[gpu(reduce = sum)]
        sum: &'a mut f32,
        #[gpu(reduce = max)]
        most: &'a mut f32,
        #[gpu(atomic)]
        bins: &'a mut [f32],
    }
    let x = Vec::from_iter((0..ITEMS).map(|at| (at + 1) as f32));
    sweep("floats", &builder().max_chunk_bytes(256), |trial| {
        let (mut sum, mut most, mut bins) = (0.0, 0.0, [0.0; 2]);
        let outcome = trial.sabotage(|gpu| {
            gpu.run(Totals { x: &x, sum: &mut sum, most: &mut most, bins: &mut bins })
        });
        if let Some(reached) = outcome.map_or_else(|it| it.resume_at(), |_| Some(ITEMS as u64)) {
            let done = &x[..reached as usize];
            assert_eq!((sum, most), (done.iter().sum(), reached as f32));
            assert_eq!(bins, [0, 1].map(|bin| done.iter().skip(bin).step_by(2).sum::<f32>()));
        }
    });
}
