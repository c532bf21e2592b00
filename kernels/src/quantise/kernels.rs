//! Quantises blocks of equal length on the device. Each has a team, unless it is so long that it needs jobs of its own.

use gigabind::{GpuBindings, Result, Slice, SliceMut};

use crate::Shape;
use crate::common::{Budget, Call, cuts};

// The shader tests for NaN by bits, and a code does not need an exact quotient. So these have `fast_math`.
#[derive(GpuBindings)]
#[gpu(shader = "src/quantise/quantise.wgsl", entry = "quantise", fast_math)]
struct Quantise<'a> {
    #[gpu(rows = block)]
    data: Slice<'a, u32>,
    #[gpu(out, rows = block)]
    codes: SliceMut<'a, i8>,
    #[gpu(out)]
    scales: SliceMut<'a, f32>,
    block: u32,
}

#[derive(GpuBindings)]
#[gpu(shader = "src/quantise/quantise.wgsl", entry = "dequantise", fast_math)]
struct Dequantise<'a> {
    #[gpu(rows = block)]
    codes: Slice<'a, i8>,
    scales: Slice<'a, f32>,
    #[gpu(out, rows = block)]
    out: SliceMut<'a, f32>,
    block: u32,
}

#[derive(GpuBindings)]
#[gpu(shader = "src/quantise/quantise.wgsl", entry = "measure", fast_math)]
struct Measure<'a> {
    data: Slice<'a, u32>,
    #[gpu(out, reduce = max)]
    scales: SliceMut<'a, f32>,
}

#[derive(GpuBindings)]
#[gpu(shader = "src/quantise/quantise.wgsl", entry = "encode", fast_math)]
struct Encode<'a> {
    data: Slice<'a, u32>,
    #[gpu(out)]
    codes: SliceMut<'a, i8>,
    #[gpu(scalar)]
    scales: Slice<'a, f32>,
}

#[derive(GpuBindings)]
#[gpu(shader = "src/quantise/quantise.wgsl", entry = "decode", fast_math)]
struct Decode<'a> {
    codes: Slice<'a, i8>,
    #[gpu(out)]
    out: SliceMut<'a, f32>,
    #[gpu(scalar)]
    scales: Slice<'a, f32>,
}

pub(super) async fn quantise(
    call: Call<'_>,
    data: Slice<'_, u32>,
    mut codes: SliceMut<'_, i8>,
    mut scales: SliceMut<'_, f32>,
) -> Result<()> {
    let block = data.len() / scales.len();
    if Budget::suits_teams::<f32>(call.gpu, Shape::new(scales.len(), block)) {
        return call.run(Quantise { data, codes, scales, block: block as u32 }).await;
    }
    for (number, range) in cuts(data.len(), block).enumerate() {
        let (data, mut scale) =
            (data.slice(range.clone()), scales.reborrow().slice_mut(number..=number));
        call.run(Measure { data, scales: scale.reborrow() }).await?;
        call.run(Encode {
            data,
            codes: codes.reborrow().slice_mut(range),
            scales: scale.as_slice(),
        })
        .await?;
    }
    Ok(())
}

pub(super) async fn dequantise(
    call: Call<'_>,
    codes: Slice<'_, i8>,
    scales: Slice<'_, f32>,
    mut out: SliceMut<'_, f32>,
) -> Result<()> {
    let block = codes.len() / scales.len();
    if Budget::suits_teams::<f32>(call.gpu, Shape::new(scales.len(), block)) {
        return call.run(Dequantise { codes, scales, out, block: block as u32 }).await;
    }
    for (number, range) in cuts(codes.len(), block).enumerate() {
        let (codes, scales) = (codes.slice(range.clone()), scales.slice(number..=number));
        call.run(Decode { codes, out: out.reborrow().slice_mut(range), scales }).await?;
    }
    Ok(())
}
