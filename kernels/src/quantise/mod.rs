//! Floats as bytes, with a scale for each block of them.

mod wide;

use gigabind::{Gpu, Result, Slice, SliceMut, block_on};

use crate::common::{Call, Teams, cooperative, cuts};

cooperative! {
    #[gpu(shader = "src/quantise/quantise.wgsl", include = ["src/quantise/rule.wgsl", "src/quantise/blocks.wgsl", "src/common/teams.wgsl"])]
    struct Quantise<'a> {
        #[gpu(rows = teams * cols)]
        data: Slice<'a, u32>,
        #[gpu(out, rows = teams * cols)]
        codes: SliceMut<'a, i8>,
        #[gpu(out, rows = teams)]
        scales: SliceMut<'a, f32>,
        cols: u32,
        teams: u32,
    }
}

cooperative! {
    #[gpu(shader = "src/quantise/dequantise.wgsl", include = ["src/quantise/blocks.wgsl"])]
    struct Dequantise<'a> {
        #[gpu(rows = teams * cols)]
        codes: Slice<'a, i8>,
        #[gpu(rows = teams)]
        scales: Slice<'a, f32>,
        #[gpu(out, rows = teams * cols)]
        out: SliceMut<'a, f32>,
        cols: u32,
        teams: u32,
    }
}

/// Stores `data` as a code from -127 to 127 for each element, and a scale for each `block` of them.
///
/// A block's scale is its largest finite magnitude over 127, to within a rounding, and a code is the
/// nearest multiple of that. The last block may be short, and with no data nothing happens. NaN gives
/// 0, an infinity ±127, and a block with nothing above 2.9 × 10⁻³⁶ a scale of zero.
///
/// On one adapter it repeats exactly. An element that lies halfway between two codes may get the
/// other on another adapter.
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
    let (data, mut codes, mut scales) = (call.words("data", data)?, codes.into(), scales.into());
    call.check_written("codes", &codes).and_then(|()| call.check_written("scales", &scales))?;
    let layout = lay_out(call, data.len(), codes.as_slice(), scales.as_slice(), block)?;
    let Some(Teams { lanes, count: teams, cols }) = layout else {
        for (number, range) in cuts(data.len(), block).enumerate() {
            let scale = scales.reborrow().slice_mut(number..=number);
            wide::encode(call, data.slice(range.clone()), codes.reborrow().slice_mut(range), scale)
                .await?;
        }
        return Ok(());
    };
    let grid = call.grid(scales.len(), teams)?;
    Quantise { data, codes, scales, cols, teams }.dispatch(call, lanes, grid).await
}

/// Sets each element of `out` to its code times the scale of its `block`, undoing [`quantise`].
///
/// With no codes nothing happens. It rounds once, so it is the same on every device unless the scale
/// or the product is subnormal.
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
    let (codes, scales, mut out) = (codes.into(), scales.into(), out.into());
    let layout = lay_out(call, codes.len(), codes, scales, block)?;
    call.check_written("out", &out)?;
    call.require_len("out", out.len(), codes.len())?;
    let Some(Teams { lanes, count: teams, cols }) = layout else {
        for (number, range) in cuts(codes.len(), block).enumerate() {
            let scale = scales.slice(number..=number);
            wide::decode(call, codes.slice(range.clone()), scale, out.reborrow().slice_mut(range))
                .await?;
        }
        return Ok(());
    };
    let grid = call.grid(scales.len(), teams)?;
    Dequantise { codes, scales, out, cols, teams }.dispatch(call, lanes, grid).await
}

/// The teams for `len` elements in blocks, unless a block is too long for one.
fn lay_out(
    call: Call,
    len: usize,
    codes: Slice<i8>,
    scales: Slice<f32>,
    block: usize,
) -> Result<Option<Teams>> {
    call.check("codes", codes)?;
    call.check("scales", scales)?;
    call.require(block > 0, "block", "at least 1")?;
    call.require_len("codes", codes.len(), len)?;
    call.require_len("scales", scales.len(), len.div_ceil(block))?;
    let block = block.min(len).max(1);
    Ok((block <= Teams::widest(call.gpu)).then(|| Teams::new(call.gpu, block)))
}
