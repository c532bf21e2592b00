//! The primitives whose workgroups depend on each other, or on subgroups.

use anyhow::Result;
use gigabind::Gpu;
use gigabind_kernels::{self as kernels, Keep, Shape};

use super::{Check, LEN, compare, noise};

pub(super) const CHECKS: &[Check] = &[
    ("scan", scan),
    ("select", select),
    ("sort", sort),
    ("histogram", histogram),
    ("matmul", matmul),
];

fn scan(gpu: &Gpu) -> Result<()> {
    let (mut words, mut sum) = (noise(LEN), 0_u32);
    kernels::inclusive_scan(gpu, &mut words)?;
    let add = |word| {
        sum = sum.wrapping_add(word);
        sum
    };
    compare(&words, noise(LEN).into_iter().map(add))
}

fn select(gpu: &Gpu) -> Result<()> {
    let (words, mut kept) = (noise(LEN), vec![0; LEN]);
    let count = kernels::select(gpu, &words, Keep::AtLeast(3 << 30), &mut kept)?;
    kept.truncate(count);
    compare(&kept, words.into_iter().filter(|word| *word >= 3 << 30))
}

fn sort(gpu: &Gpu) -> Result<()> {
    let (mut keys, mut sorted) = (noise(LEN), noise(LEN));
    kernels::sort(gpu, &mut keys)?;
    sorted.sort_unstable();
    compare(&keys, sorted)
}

fn histogram(gpu: &Gpu) -> Result<()> {
    let (bytes, mut counts) = (Vec::from_iter(noise(LEN).into_iter().map(|it| it as u8)), [0; 256]);
    bytes.iter().for_each(|byte| counts[usize::from(*byte)] += 1);
    compare(&kernels::histogram(gpu, &bytes, 0..=255, 256)?, counts)
}

/// Small whole numbers add up exactly, in any order.
fn matmul(gpu: &Gpu) -> Result<()> {
    let (rows, inner, cols) = (130, 300, 68);
    let matrix = |len| Vec::from_iter(noise(len).into_iter().map(|it| (it % 16) as f32));
    let (a, b, mut out) = (matrix(rows * inner), matrix(inner * cols), vec![0.0; rows * cols]);
    let shapes = [Shape { rows, cols: inner }, Shape { rows: inner, cols }];
    kernels::matmul(gpu, &a, shapes[0], &b, shapes[1], &mut out)?;
    let element =
        |at: usize| (0..inner).map(|k| a[at / cols * inner + k] * b[k * cols + at % cols]).sum();
    compare(&out, (0..rows * cols).map(element))
}
