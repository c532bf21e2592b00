//! Quantises a block that is too long for one workgroup. It streams, and `scale` is its one scale.

use gigabind::{Gpu, GpuBindings, Result, Slice, SliceMut};

#[derive(GpuBindings)]
#[gpu(shader = "src/quantise/wide.wgsl", entry = "measure")]
#[gpu(include = ["src/quantise/rule.wgsl", "src/number.wgsl"])]
struct MeasureBlock<'a> {
    data: Slice<'a, u32>,
    #[gpu(out, reduce = max)]
    largest: SliceMut<'a, f32>,
}

#[derive(GpuBindings)]
#[gpu(shader = "src/quantise/wide.wgsl", entry = "encode")]
#[gpu(include = ["src/quantise/rule.wgsl", "src/number.wgsl"])]
struct EncodeBlock<'a> {
    data: Slice<'a, u32>,
    #[gpu(out)]
    codes: SliceMut<'a, i8>,
    #[gpu(whole)]
    block_scale: Slice<'a, f32>,
}

#[derive(GpuBindings)]
#[gpu(shader = "src/quantise/wide.wgsl", entry = "decode")]
struct DecodeBlock<'a> {
    codes: Slice<'a, i8>,
    #[gpu(out)]
    out: SliceMut<'a, f32>,
    #[gpu(whole)]
    block_scale: Slice<'a, f32>,
}

pub(super) fn encode(
    gpu: &Gpu,
    data: Slice<u32>,
    codes: SliceMut<i8>,
    mut scale: SliceMut<f32>,
) -> Result<()> {
    gpu.run(MeasureBlock { data, largest: scale.reborrow() })?;
    gpu.run(EncodeBlock { data, codes, block_scale: scale.as_slice() }).map(drop)
}

pub(super) fn decode(
    gpu: &Gpu,
    codes: Slice<i8>,
    scale: Slice<f32>,
    out: SliceMut<f32>,
) -> Result<()> {
    gpu.run(DecodeBlock { codes, out, block_scale: scale }).map(drop)
}
