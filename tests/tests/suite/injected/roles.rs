//! A job of several chunks in each role, with its data in each kind of memory.

use std::ops::Range;

use gigabind::runtime::{Edge, Field, Kernel, Type};
use gigabind::{Error, Gpu, Report, Result, Slice};

use super::{Trial, sweep};
use crate::support::{Memory, Place, assert_same, builder, gpu, noise};

const ITEMS: usize = 150;

/// A kernel that reads `x`, and writes `y`.
struct Job {
    kernel: Kernel,
    y: Written,
    is_over_grid: bool,
    /// What an item does.
    reference: fn(usize, &[u32], &mut Vec<u32>),
}

/// With its length.
#[derive(Clone, Copy)]
enum Written {
    Split(usize),
    Shared(usize),
    Appended,
}

impl Job {
    fn new(
        wgsl: &str,
        [x, y]: [Field; 2],
        written: Written,
        reference: fn(usize, &[u32], &mut Vec<u32>),
    ) -> Self {
        let kernel = Kernel::builder("job", wgsl).field(x).field(y).build().unwrap();
        Self { kernel, y: written, is_over_grid: wgsl.contains("@compute"), reference }
    }

    fn run(
        &self,
        gpu: &Gpu,
        x: Slice<u32>,
        y: &mut Memory<u32>,
        items: Range<usize>,
    ) -> Result<Report> {
        let arguments = match (self.kernel.arguments().input("x", x), self.y, y) {
            (given, Written::Appended, Memory::Host(y)) => given.vector("y", y),
            (given, _, y) => given.output("y", y.get_mut()),
        };
        let job = gpu.job(arguments).range(items.start as u64..items.end as u64);
        if self.is_over_grid { job.grid([ITEMS as u32, 1, 1]).run() } else { job.run() }
    }

    fn check(&self) {
        for (place, is_shared) in [
            (Place::Host, false),
            (Place::Host, true),
            (Place::Pinned, false),
            (Place::Device, false),
        ] {
            let builder = builder().max_chunk_bytes(256).shared_memory(is_shared);
            sweep(&format!("{place:?}, {is_shared}"), &builder, |trial| self.attempt(trial, place));
        }
    }

    fn attempt(&self, trial: &mut Trial, place: Place) {
        let (len, y_place) = match self.y {
            Written::Split(len) | Written::Shared(len) => (len, place),
            Written::Appended => (2, Place::Host),
        };
        let small = |len, seed| Vec::from_iter((0..len).map(|at| noise(at, seed) >> 16));
        let (input, start) = (small(ITEMS, 1), small(len, 2));
        let after = |items: usize| {
            let mut y = start.clone();
            (0..items).for_each(|item| (self.reference)(item, &input, &mut y));
            y
        };
        let x = Memory::new(&trial.gpu, place, input.clone());
        let mut y = Memory::new(&trial.gpu, y_place, start.clone());
        // Queued work is submitted within the trial too.
        let mut ran = None;
        let waited = trial.sabotage(|gpu| {
            ran.insert(self.run(gpu, x.get(), &mut y, 0..ITEMS)).clone()?;
            gpu.wait()
        });
        let reached = match ran.unwrap() {
            Ok(report) => {
                assert!(report.chunks() > 2 || waited.is_err(), "{report}");
                Some(ITEMS)
            }
            Err(error) => error.resume_at().map(|item| item as usize),
        };
        let is_promised =
            matches!(self.y, Written::Split(_) | Written::Appended) && y_place == Place::Host;
        assert!(reached.is_some() || !is_promised, "there is no `resume_at`");
        let (reached, held) = match (reached, y.read()) {
            (None, _) | (_, Err(Error::DeviceLost { .. })) => return,
            (Some(reached), held) => (reached, held.unwrap()),
        };
        assert_same(&held, &after(reached));
        if trial.is_alive() {
            self.run(&trial.gpu, x.get(), &mut y, reached..ITEMS).unwrap();
        } else {
            self.run(gpu(), (&input).into(), &mut y, reached..ITEMS).unwrap();
        }
        assert_same(&y.read().unwrap(), &after(ITEMS));
    }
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
    Job::new(wgsl, [x(), y()], Written::Split(ITEMS), |i, x, y| y[i] = 3 * y[i] + x[i]).check();
}

#[test]
fn rows() {
    let wgsl = "fn kernel() { y_set(1u, x + index()); }";
    let reference =
        |i, x: &[u32], y: &mut Vec<u32>| (y[2 * i], y[2 * i + 1]) = (0, x[i] + i as u32);
    Job::new(wgsl, [x(), y().rows(2).out()], Written::Split(2 * ITEMS), reference).check();
}

#[test]
fn a_halo() {
    let (wgsl, fields) = ("fn kernel() { y += x_at(2); }", [x().halo(2, Edge::Wrap), y()]);
    Job::new(wgsl, fields, Written::Split(ITEMS), |i, x, y| y[i] += x[(i + 2) % ITEMS]).check();
}

#[test]
fn a_table_that_is_read() {
    let (wgsl, fields) = ("fn kernel() { y += x_at(149u - index()); }", [x().whole(), y()]);
    Job::new(wgsl, fields, Written::Split(ITEMS), |i, x, y| y[i] += x[149 - i]).check();
}

#[test]
fn a_table_that_is_written() {
    let wgsl = "fn kernel() { y_set(149u - index(), y_at(149u - index()) + x); }";
    Job::new(wgsl, [x(), y().whole()], Written::Shared(ITEMS), |i, x, y| y[149 - i] += x[i])
        .check();
}

#[test]
fn a_sum() {
    let wgsl = "fn kernel() { y = x; }";
    Job::new(wgsl, [x(), y().sum()], Written::Shared(1), |i, x, y| y[0] += x[i]).check();
}

#[test]
fn a_custom_reduction() {
    let wgsl = "fn either(a: u32, b: u32) -> u32 { return a ^ b; } fn kernel() { y = x; }";
    let fields = [x(), y().reduce("either", "0u")];
    Job::new(wgsl, fields, Written::Shared(1), |i, x, y| y[0] ^= x[i]).check();
}

#[test]
fn atomics() {
    let (wgsl, fields) = ("fn kernel() { y_add(x % 7u, x); }", [x(), y().atomic()]);
    Job::new(wgsl, fields, Written::Shared(7), |i, x, y| y[x[i] as usize % 7] += x[i]).check();
}

#[test]
fn appends_that_overflow() {
    let wgsl = "fn kernel() { for (var k = 0u; k < x % 4u; k++) { y_push(x + k); } }";
    let reference = |i: usize, x: &[u32], y: &mut Vec<u32>| y.extend(x[i]..x[i] + x[i] % 4);
    Job::new(wgsl, [x(), y().append()], Written::Appended, reference).check();
}

#[test]
fn a_workgroup_kernel() {
    let wgsl = "@compute @workgroup_size(1)
        fn main(@builtin(workgroup_id) id: vec3u) { y_set(0u, y_at(0u) + x[id.x]); }";
    let job = Job::new(wgsl, [x(), y().rows(1)], Written::Split(ITEMS), |i, x, y| y[i] += x[i]);
    job.check();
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
