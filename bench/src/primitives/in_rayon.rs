//! The primitives as one would write them with rayon and ndarray, for the CPU backend to be compared with.

use gigabind_kernels::Shape;
use ndarray::linalg::{general_mat_mul, general_mat_vec_mul};
use ndarray::{ArrayView2, ArrayViewMut2};
use rayon::prelude::*;

use super::products::Size;

const CHUNK: usize = 1 << 16;

pub(super) fn sum(data: &[f32]) -> f32 {
    data.par_chunks(CHUNK).map(|chunk| ndarray::aview1(chunk).sum()).sum()
}

pub(super) fn scan(data: &mut [f32]) {
    let mut starts =
        Vec::from_par_iter(data.par_chunks(CHUNK).map(|chunk| ndarray::aview1(chunk).sum()));
    starts.iter_mut().fold(0.0, |total, start| total + std::mem::replace(start, total));
    data.par_chunks_mut(CHUNK).zip(starts).for_each(|(chunk, mut total)| {
        for x in chunk {
            total += *x;
            *x = total;
        }
    });
}

pub(super) fn select(data: &[f32], mut out: &mut [f32]) {
    let counts = Vec::from_par_iter(
        data.par_chunks(CHUNK).map(|chunk| chunk.iter().filter(|x| **x > 0.5).count()),
    );
    let parts = Vec::from_iter(counts.into_iter().filter_map(|count| out.split_off_mut(..count)));
    data.par_chunks(CHUNK).zip(parts).for_each(|(chunk, part)| {
        part.iter_mut().zip(chunk.iter().filter(|x| **x > 0.5)).for_each(|(slot, x)| *slot = *x);
    });
}

pub(super) fn histogram(data: &[f32]) -> Vec<u64> {
    let parts = data.par_chunks(CHUNK).map(|chunk| {
        let mut counts = vec![0; 256];
        chunk
            .iter()
            .filter(|x| (0.0..=1.0).contains(*x))
            .for_each(|x| counts[((x * 256.0) as usize).min(255)] += 1);
        counts
    });
    parts.reduce_with(|a, b| a.iter().zip(b).map(|(a, b)| a + b).collect()).unwrap_or_default()
}

pub(super) fn sort(data: &mut [f32]) {
    data.par_sort_unstable_by(f32::total_cmp);
}

pub(super) fn random(seed: u32, out: &mut [f32]) {
    #[multiversion::multiversion(targets("x86_64+avx2"))]
    fn fill(seed: u32, first: u32, out: &mut [f32]) {
        let key = [seed, 0, seed ^ 0x1bd1_1bda];
        for (position, x) in (first..).zip(out) {
            let (mut a, mut b) = (position.wrapping_add(seed), 0_u32);
            for step in 1..6 {
                for bits in [[17, 29, 16, 24], [13, 15, 26, 6]][step % 2] {
                    a = a.wrapping_add(b);
                    b = b.rotate_left(bits) ^ a;
                }
                (a, b) = (
                    a.wrapping_add(key[step % 3]),
                    b.wrapping_add(key[(step + 1) % 3] + step as u32),
                );
            }
            *x = (a >> 8) as f32 / 16_777_216.0;
        }
    }
    out.par_chunks_mut(CHUNK)
        .enumerate()
        .for_each(|(number, chunk)| fill(seed, (number * CHUNK) as u32, chunk));
}

pub(super) fn softmax(data: &mut [f32], cols: usize) {
    data.par_chunks_mut(cols).for_each(|row| {
        let top = row.iter().copied().fold(f32::MIN, f32::max);
        row.iter_mut().for_each(|x| *x = (*x - top).exp());
        let factor = ndarray::aview1(row).sum().recip();
        row.iter_mut().for_each(|x| *x *= factor);
    });
}

pub(super) fn transpose(data: &[f32], Shape { rows, cols }: Shape, out: &mut [f32]) {
    const SIDE: usize = 32;
    out.par_chunks_mut(SIDE * rows).enumerate().for_each(|(band, out)| {
        for top in (0..rows).step_by(SIDE) {
            for (col, line) in (band * SIDE..).zip(out.chunks_mut(rows)) {
                (top..)
                    .zip(&mut line[top..rows.min(top + SIDE)])
                    .for_each(|(row, x)| *x = data[row * cols + col]);
            }
        }
    });
}

/// Each thread takes some of the batch, or some rows of the one matrix.
pub(super) fn product(
    data: &[f32],
    [batch, rows, depth, cols]: Size,
    is_transposed: bool,
    out: &mut [f32],
) -> Option<()> {
    let (a, b) = data.split_at(batch * rows * depth);
    let part = if batch > 1 { rows } else { rows.div_ceil(rayon::current_num_threads()) };
    let parts =
        a.par_chunks(part * depth).zip(out[..batch * rows * cols].par_chunks_mut(part * cols));
    parts.enumerate().try_for_each(|(number, (a, out))| {
        let b = &b[number * part / rows * depth * cols..];
        let b = match is_transposed {
            true => ArrayView2::from_shape((cols, depth), b).ok()?.reversed_axes(),
            false => ArrayView2::from_shape((depth, cols), b).ok()?,
        };
        let a = ArrayView2::from_shape((a.len() / depth, depth), a).ok()?;
        let mut out = ArrayViewMut2::from_shape((a.nrows(), cols), out).ok()?;
        match cols {
            1 => general_mat_vec_mul(1.0, &a, &b.column(0), 0.0, &mut out.column_mut(0)),
            _ => general_mat_mul(1.0, &a, &b, 0.0, &mut out),
        }
        Some(())
    })
}
