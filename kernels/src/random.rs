//! Random numbers that are a function of their position, so that no cut can change them.

use gigabind::{Gpu, GpuBindings, GpuType, Result, SliceMut, block_on};
use rayon::prelude::*;

use crate::Element;
use crate::common::{Call, Recast};
use crate::element::{of_bits, words_of};
use crate::tuning::NATIVE_CHUNK;

#[derive(GpuBindings)]
#[gpu(shader = "src/random.wgsl", entry = "narrow", include = ["src/kind.wgsl"], types(B = [u8, u16, u32]), fast_math)]
struct Random<'a, B: GpuType> {
    #[gpu(out)]
    out: SliceMut<'a, B>,
    seed: [u32; 2],
    first: [u32; 2],
    kind: u32,
}

#[derive(GpuBindings)]
#[gpu(shader = "src/random.wgsl", entry = "wide", include = ["src/kind.wgsl"], fast_math)]
struct RandomWide<'a> {
    #[gpu(out)]
    out: SliceMut<'a, [u32; 2]>,
    seed: [u32; 2],
    first: [u32; 2],
    kind: u32,
}

/// Fills `out` with the random sequence of `seed`, starting at position `first`.
///
/// Integers are uniform over their whole type. Floats are evenly spaced in `0.0..1.0`: an `f32` is
/// a multiple of 2⁻²⁴. The sequence repeats after 2⁶⁴ positions. `out` may be empty.
///
/// The numbers are the same on every device, and will not change in later releases. Each comes from
/// Threefry-2x32-20, with the seed as key and the position as counter, low words first. The first
/// output word is the high half of a 64-bit value, and the second is the low half. An element takes
/// the highest bits of that value: its width for an integer, or its precision for a float. The
/// numbers are not for cryptography.
///
/// ```
/// use gigabind_kernels::random;
///
/// let (gpu, mut all, mut rest) = (gigabind::Gpu::new()?, [0.0_f32; 5], [0.0_f32; 2]);
/// random(&gpu, 42, 0, &mut all)?;
/// random(&gpu, 42, 3, &mut rest)?;
/// assert_eq!(all[3..], rest);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn random<'a, T: Element>(
    gpu: &Gpu,
    seed: u64,
    first: u64,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(random_async(gpu, seed, first, out))
}

/// [`random`], without blocking.
pub async fn random_async<'a, T: Element>(
    gpu: &Gpu,
    seed: u64,
    first: u64,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let call = Call::new(gpu, "random");
    let mut out = call.output("out", out)?;
    let mut position = first;
    while !out.is_empty() {
        // Within a part, only the low word of the position changes.
        let len = (out.len() as u64).min((1 << 32) - position % (1 << 32));
        let (seed, first, mut part) = (words_of(seed), words_of(position), out);
        (part, out) = part.split_at_mut(len as usize);
        let native = gpu.run_native_async(part.reborrow(), |part| {
            let chunks = part.par_chunks_mut(NATIVE_CHUNK).enumerate();
            chunks.for_each(|(number, chunk)| {
                fill(chunk, seed, [first[0] + (number * NATIVE_CHUNK) as u32, first[1]])
            });
        });
        if native.await?.is_none() {
            fill_on_device(call, part, seed, first).await?;
        }
        position = position.wrapping_add(len);
    }
    Ok(())
}

async fn fill_on_device<T: Element>(
    call: Call<'_>,
    out: SliceMut<'_, T>,
    seed: [u32; 2],
    first: [u32; 2],
) -> Result<()> {
    let kind = T::KIND.code();
    match size_of::<T>() {
        1 => call.run(Random::<u8> { out: out.recast(), seed, first, kind }).await,
        2 => call.run(Random::<u16> { out: out.recast(), seed, first, kind }).await,
        4 => call.run(Random::<u32> { out: out.recast(), seed, first, kind }).await,
        _ => call.run(RandomWide { out: out.recast(), seed, first, kind }).await,
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn fill<T: Element>(out: &mut [T], seed: [u32; 2], first: [u32; 2]) {
    let digits = if T::KIND.is_float() { T::KIND.fraction + 1 } else { T::KIND.bits };
    for (offset, element) in out.iter_mut().enumerate() {
        let [high, low] = threefry(seed, [first[0] + offset as u32, first[1]]);
        let whole = (u64::from(high) << 32 | u64::from(low)) >> (64 - digits);
        *element = of_bits(match T::KIND.bits {
            _ if !T::KIND.is_float() => whole,
            64 => (whole as f64 / (1_u64 << digits) as f64).to_bits(),
            _ => T::KIND.nearest((whole as i32 as f32 / (1_u64 << digits) as f32).into()),
        });
    }
}

/// As in the shader.
#[inline(always)]
fn threefry([low, high]: [u32; 2], counter: [u32; 2]) -> [u32; 2] {
    let key = [low, high, low ^ high ^ 0x1bd1_1bda];
    let (mut a, mut b) = (counter[0].wrapping_add(low), counter[1].wrapping_add(high));
    for step in 1..6 {
        for bits in [[17, 29, 16, 24], [13, 15, 26, 6]][step % 2] {
            a = a.wrapping_add(b);
            b = b.rotate_left(bits) ^ a;
        }
        (a, b) = (
            a.wrapping_add(key[step % 3]),
            b.wrapping_add(key[(step + 1) % 3]).wrapping_add(step as u32),
        );
    }
    [a, b]
}
