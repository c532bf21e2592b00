//! Reductions whose results stay on the device, so that the host need not wait.

use gigabind::{Gpu, GpuBindings, GpuType, Result, Slice, SliceMut, block_on};

use crate::common::{Call, Recast, by_type};
use crate::kind::Family;
use crate::{Number, Reduction};

#[derive(GpuBindings)]
#[gpu(types(T = [u32, f32, f64]), wgsl = "fn kernel() { result = data; }")]
struct Total<'a, T: GpuType> {
    data: Slice<'a, T>,
    #[gpu(out, reduce = sum)]
    result: SliceMut<'a, T>,
}

#[derive(GpuBindings)]
#[gpu(types(T = [u32, f32, u64, f64]), wgsl = "fn kernel() { result = x * y; }")]
struct Dot<'a, T: GpuType> {
    x: Slice<'a, T>,
    y: Slice<'a, T>,
    #[gpu(out, reduce = sum)]
    result: SliceMut<'a, T>,
}

#[derive(GpuBindings)]
#[gpu(types(T = [u32, i32, f32]), wgsl = "fn kernel() { result = data; }")]
struct Least<'a, T: GpuType> {
    data: Slice<'a, T>,
    #[gpu(out, reduce = min)]
    result: SliceMut<'a, T>,
}

#[derive(GpuBindings)]
#[gpu(types(T = [u32, i32, f32]), wgsl = "fn kernel() { result = data; }")]
struct Greatest<'a, T: GpuType> {
    data: Slice<'a, T>,
    #[gpu(out, reduce = max)]
    result: SliceMut<'a, T>,
}

/// Any of these for 64 bits, with no device feature, but for a sum of `f64`.
#[derive(GpuBindings)]
#[gpu(include = ["src/kind.wgsl", "src/common/fold.wgsl", "src/common/no_double.wgsl"], wgsl = "
fn combine(a: vec2u, b: vec2u) -> vec2u { return result_of(merge(term_of(a), term_of(b))); }
fn kernel() { result = data; }")]
struct ReduceWide<'a> {
    data: Slice<'a, [u32; 2]>,
    #[gpu(out, reduce = combine, identity = "result_of(vec2u())")]
    result: SliceMut<'a, [u32; 2]>,
    kind: u32,
    reduction: u32,
}

async fn reduce_into<T: Number>(
    call: Call<'_>,
    data: Slice<'_, T>,
    reduction: Reduction,
    result: SliceMut<'_, T>,
) -> Result<()> {
    macro_rules! run {
        ($kernel:ident, $number:ty) => {
            call.run($kernel::<$number> { data: data.recast(), result: result.recast() }).await
        };
    }
    match (reduction, T::KIND.family, T::KIND.bits) {
        (Reduction::Sum, Family::Float, 32) => run!(Total, f32),
        (Reduction::Sum, Family::Float, _) => run!(Total, f64),
        (_, _, 64) => {
            let (kind, reduction) = (T::KIND.code(), reduction as u32);
            call.run(ReduceWide { data: data.recast(), result: result.recast(), kind, reduction })
                .await
        }
        (Reduction::Sum, ..) => run!(Total, u32),
        (Reduction::Min, Family::Unsigned, _) => run!(Least, u32),
        (Reduction::Min, Family::Signed, _) => run!(Least, i32),
        (Reduction::Min, Family::Float, _) => run!(Least, f32),
        (Reduction::Max, Family::Unsigned, _) => run!(Greatest, u32),
        (Reduction::Max, Family::Signed, _) => run!(Greatest, i32),
        (Reduction::Max, Family::Float, _) => run!(Greatest, f32),
    }
}

/// Writes the sum of `data` to the one element of `result`. If both are on the device, this may
/// return once the work is queued.
///
/// It adds as `#[gpu(reduce = sum)]` does, so floats may round differently than in
/// [`sum`](crate::sum).
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// let (data, mut total) = (gpu.upload(&[1, 2, -7])?, gpu.zeros(1)?);
/// gigabind_kernels::sum_into(&gpu, &data, &mut total)?;
/// assert_eq!(total.to_vec()?, [-4]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn sum_into<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    result: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(sum_into_async(gpu, data, result))
}

/// [`sum_into`], without blocking.
pub async fn sum_into_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    result: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    reduce_into(Call::new(gpu, "sum_into"), data.into(), Reduction::Sum, result.into()).await
}

/// Like [`sum_into`], for the dot product of `x` and `y`, which are equally long.
pub fn dot_into<'a, T: Number>(
    gpu: &Gpu,
    x: impl Into<Slice<'a, T>>,
    y: impl Into<Slice<'a, T>>,
    result: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(dot_into_async(gpu, x, y, result))
}

/// [`dot_into`], without blocking.
pub async fn dot_into_async<'a, T: Number>(
    gpu: &Gpu,
    x: impl Into<Slice<'a, T>>,
    y: impl Into<Slice<'a, T>>,
    result: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (call, x, y, result) = (Call::new(gpu, "dot_into"), x.into(), y.into(), result.into());
    macro_rules! run {
        ($number:ident, $sum:ident) => {
            call.run(Dot::<$number> { x: x.recast(), y: y.recast(), result: result.recast() }).await
        };
    }
    by_type!(T::KIND, run, [(u32, u32), (f32, f32), (u64, u64), (f64, f64)])
}

/// Like [`sum_into`], for the [`min`](crate::min) of `data`. Where `min` returns `None`, this
/// writes the type's greatest value, which for floats is infinity.
pub fn min_into<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    result: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(min_into_async(gpu, data, result))
}

/// [`min_into`], without blocking.
pub async fn min_into_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    result: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    reduce_into(Call::new(gpu, "min_into"), data.into(), Reduction::Min, result.into()).await
}

/// Like [`sum_into`], for the [`max`](crate::max) of `data`. Where `max` returns `None`, this
/// writes the type's least value, which for floats is minus infinity.
pub fn max_into<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    result: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(max_into_async(gpu, data, result))
}

/// [`max_into`], without blocking.
pub async fn max_into_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    result: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    reduce_into(Call::new(gpu, "max_into"), data.into(), Reduction::Max, result.into()).await
}
