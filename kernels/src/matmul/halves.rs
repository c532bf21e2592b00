//! Multiplies blocks of `f16`, on cooperative matrices where the device has them.

use gigabind::wgpu::{CooperativeScalarType, Features};
use gigabind::{Gpu, GpuBindings, Result, Slice, SliceMut, f16};

use super::product::{Block, Factor, Size};
use crate::common::{Call, Lanes};
use crate::number::Kind;

/// These are fixed in the shader.
const SUBGROUP: u32 = 32;
const LANES: u32 = 4 * SUBGROUP;
const TILE: u32 = 128;
const WORKGROUP_BYTES: u64 = 23 << 10;

#[derive(GpuBindings)]
#[gpu(shader = "src/matmul/halves.wgsl")]
struct MatmulF16<'a> {
    #[gpu(whole)]
    a: Slice<'a, u16>,
    #[gpu(whole)]
    b: Slice<'a, u16>,
    #[gpu(whole)]
    out: SliceMut<'a, f32>,
    size: Size,
    carries_on: bool,
}

impl Factor for f16 {
    async fn multiply(call: Call<'_>, _: Kind, block: Block<'_, Self>) -> Result<()> {
        let Block { a, b, out, size, carries_on } = block;
        let gpu = call.gpu;
        if has_matrices(gpu) {
            let kernel = MatmulF16 { a: a.cast(), b: b.cast(), out: out.cast(), size, carries_on };
            let grid = [size.cols.div_ceil(TILE), size.rows.div_ceil(TILE), 1];
            return call.dispatch(kernel, grid).await;
        }
        let (mut wide_a, mut wide_b) =
            (gpu.zeros_async::<f32>(a.len()).await?, gpu.zeros_async::<f32>(b.len()).await?);
        crate::cast_async(gpu, a, &mut wide_a).await?;
        crate::cast_async(gpu, b, &mut wide_b).await?;
        let (a, b) = (wide_a.slice(..).cast(), wide_b.slice(..).cast());
        u32::multiply(call, Kind::Float, Block { a, b, out, size, carries_on }).await
    }
}

fn has_matrices(gpu: &Gpu) -> bool {
    let (capacity, adapter) = (gpu.capacity(), gpu.info().adapter());
    let has_shape = capacity.cooperative_matrices.iter().any(|it| {
        [it.m_size, it.n_size, it.k_size] == [16; 3]
            && [it.ab_type, it.cr_type] == [CooperativeScalarType::F16, CooperativeScalarType::F32]
    });
    has_shape
        && gpu.device().features().contains(Features::SHADER_F16 | Features::SUBGROUP)
        && [adapter.subgroup_min_size, adapter.subgroup_max_size] == [SUBGROUP; 2]
        && Lanes::new(gpu, LANES).count == LANES
        && capacity.workgroup_memory_bytes >= WORKGROUP_BYTES
}
