//! Quantises on the CPU, by the rules of `quantise.wgsl`.

use rayon::prelude::*;

use crate::tuning::NATIVE_CHUNK;

const STEPS: f32 = 127.0;
const LEAST_SCALE: f32 = 2.0 * f32::MIN_POSITIVE;
const GREATEST_SCALE: f32 = f32::from_bits(0x7c01_0203);

pub(super) fn quantise(data: &[f32], block: usize, codes: &mut [i8], scales: &mut [f32]) {
    let blocks = data.par_chunks(block).zip(codes.par_chunks_mut(block)).zip(scales);
    blocks.with_min_len(NATIVE_CHUNK / block + 1).for_each(|((data, codes), scale)| {
        let sizes = data.iter().map(|x| if x.is_finite() { x.abs().to_bits() } else { 0 });
        let wanted = f32::from_bits(sizes.max().unwrap_or(0)) * (1.0 / STEPS);
        *scale = if wanted < LEAST_SCALE { 0.0 } else { wanted.min(GREATEST_SCALE) };
        // With no scale, a finite element gives zero and an infinite one stays so.
        let divisor = if *scale == 0.0 { f32::MAX } else { *scale };
        for (code, x) in codes.iter_mut().zip(data) {
            *code = (x / divisor).round_ties_even().clamp(-STEPS, STEPS) as i8;
        }
    });
}

pub(super) fn dequantise(codes: &[i8], scales: &[f32], block: usize, out: &mut [f32]) {
    let blocks = codes.par_chunks(block).zip(out.par_chunks_mut(block)).zip(scales);
    blocks.with_min_len(NATIVE_CHUNK / block + 1).for_each(|((codes, out), scale)| {
        out.iter_mut().zip(codes).for_each(|(out, code)| *out = f32::from(*code) * scale);
    });
}
