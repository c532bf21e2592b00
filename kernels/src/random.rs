//! Random numbers that are a function of their position, so that no cut can change them.

use gigabind::{Gpu, GpuBindings, Result, SliceMut, block_on};

use crate::Number;
use crate::common::Call;
use crate::number::Kind;

#[derive(GpuBindings)]
#[gpu(shader = "src/random.wgsl")]
struct Random<'a> {
    #[gpu(out)]
    out: SliceMut<'a, u32>,
    seed: [u32; 2],
    first: [u32; 2],
    floats: bool,
}

/// Fills `out` with the random numbers of `seed`, from the one at position `first` on.
///
/// Integers are uniform over their whole type. Floats are the multiples of 2⁻²⁴ from zero up to, and
/// not including, one. A seed has 2⁶⁴ positions, and then starts again. With an empty `out` nothing
/// happens.
///
/// The numbers are the same on every device, and will stay so: each is the first word of
/// Threefry-2x32-20 with the seed as key and the position as counter, low words first. A float is the
/// highest 24 bits of that. They are not fit for cryptography.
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
pub fn random<'a, T: Number>(
    gpu: &Gpu,
    seed: u64,
    first: u64,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(random_async(gpu, seed, first, out))
}

/// [`random`], without blocking.
pub async fn random_async<'a, T: Number>(
    gpu: &Gpu,
    seed: u64,
    first: u64,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let call = Call::new(gpu, "random");
    let [seed, first] = [seed, first].map(|it| [it as u32, (it >> 32) as u32]);
    let (out, floats) = (call.words_mut("out", out)?, T::KIND == Kind::Float);
    call.run(Random { out, seed, first, floats }).await
}
