//! Floats as bytes, with a scale for each block of them.

mod kernels;
mod native;

use std::ops::Range;

use gigabind::{Gpu, Result, Slice, SliceMut, block_on};

use crate::common::Call;

/// Quantises `data` to one code from -127 to 127 for each element, and one scale for every `block`
/// elements.
///
/// A block's scale is its largest finite magnitude divided by 127, to within one rounding. An
/// element's code is the element divided by the scale, rounded to the nearest integer. The last
/// block may be short, and `data` may be empty. NaN gives the code 0, and an infinity ±127. A block
/// with no magnitude above 2.9 × 10⁻³⁶ gets a scale of zero.
///
/// The result is deterministic on one adapter. An element that lies halfway between two codes may
/// round differently on another adapter.
///
/// ```
/// use gigabind_kernels::{dequantise, quantise};
///
/// let gpu = gigabind::Gpu::new()?;
/// let (mut codes, mut scales, mut back) = ([0; 3], [0.0; 2], [0.0; 3]);
/// quantise(&gpu, &[254.0, -9.9, 0.01], 2, &mut codes, &mut scales)?;
/// assert_eq!(codes, [127, -5, 127]);
/// dequantise(&gpu, &codes, &scales, 2, &mut back)?;
/// assert!((back[1] + 10.0).abs() < 1e-5);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "quantize")]
pub fn quantise<'a>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, f32>>,
    block: usize,
    codes: impl Into<SliceMut<'a, i8>>,
    scales: impl Into<SliceMut<'a, f32>>,
) -> Result<()> {
    block_on(quantise_async(gpu, data, block, codes, scales))
}

/// [`quantise`], without blocking.
pub async fn quantise_async<'a>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, f32>>,
    block: usize,
    codes: impl Into<SliceMut<'a, i8>>,
    scales: impl Into<SliceMut<'a, f32>>,
) -> Result<()> {
    let call = Call::new(gpu, "quantise");
    let data = call.input("data", data)?;
    let (mut codes, mut scales) = (call.output("codes", codes)?, call.output("scales", scales)?);
    let parts = parts(call, data.len(), codes.len(), scales.len(), block)?;
    let native = gpu.run_native_async(
        (data, codes.reborrow(), scales.reborrow()),
        |(data, codes, scales)| {
            native::quantise(data, block, codes, scales);
        },
    );
    if native.await?.is_none() {
        for (elements, blocks) in parts {
            let (codes, scales) =
                (codes.reborrow().slice_mut(elements.clone()), scales.reborrow().slice_mut(blocks));
            kernels::quantise(call, data.slice(elements).cast(), codes, scales).await?;
        }
    }
    Ok(())
}

/// Sets each element of `out` to its code times the scale of its `block`, undoing [`quantise`].
///
/// The codes may be empty. Each product is rounded once, so the result is the same on every device
/// unless the scale or the product is subnormal.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// let mut out = [0.0; 3];
/// gigabind_kernels::dequantise(&gpu, &[2, -4, 1], &[0.5, 3.0], 2, &mut out)?;
/// assert_eq!(out, [1.0, -2.0, 3.0]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "dequantize")]
pub fn dequantise<'a>(
    gpu: &Gpu,
    codes: impl Into<Slice<'a, i8>>,
    scales: impl Into<Slice<'a, f32>>,
    block: usize,
    out: impl Into<SliceMut<'a, f32>>,
) -> Result<()> {
    block_on(dequantise_async(gpu, codes, scales, block, out))
}

/// [`dequantise`], without blocking.
pub async fn dequantise_async<'a>(
    gpu: &Gpu,
    codes: impl Into<Slice<'a, i8>>,
    scales: impl Into<Slice<'a, f32>>,
    block: usize,
    out: impl Into<SliceMut<'a, f32>>,
) -> Result<()> {
    let call = Call::new(gpu, "dequantise");
    let (codes, scales) = (call.input("codes", codes)?, call.input("scales", scales)?);
    let parts = parts(call, codes.len(), codes.len(), scales.len(), block)?;
    let mut out = call.output("out", out)?;
    call.require_len("out", out.len(), codes.len())?;
    let native = gpu.run_native_async((codes, scales, out.reborrow()), |(codes, scales, out)| {
        native::dequantise(codes, scales, block, out);
    });
    if native.await?.is_none() {
        for (elements, blocks) in parts {
            let out = out.reborrow().slice_mut(elements.clone());
            kernels::dequantise(call, codes.slice(elements), scales.slice(blocks), out).await?;
        }
    }
    Ok(())
}

/// Checks the lengths. Gives the elements and the scales of the whole blocks, and of a short last one.
fn parts(
    call: Call,
    len: usize,
    codes: usize,
    scales: usize,
    block: usize,
) -> Result<Vec<(Range<usize>, Range<usize>)>> {
    call.require(block > 0, "block", "at least 1")?;
    call.require_len("codes", codes, len)?;
    call.require_len("scales", scales, len.div_ceil(block))?;
    let whole = len / block;
    let parts = [(0..whole * block, 0..whole), (whole * block..len, whole..scales)];
    Ok(parts.into_iter().filter(|(elements, _)| !elements.is_empty()).collect())
}
