//! Reductions and selections whose results stay on the device, so that the host need not wait.

use std::any::Any;

use gigabind::{Gpu, GpuBindings, GpuList, Result, Slice, SliceMut, block_on};

use crate::common::Call;
use crate::number::Kind;
use crate::select::Rule;
use crate::{Keep, Number};

#[derive(GpuBindings)]
#[gpu(types(T = [u32, i32, f32]), wgsl = "fn kernel() { result = data; }")]
struct Total<'a, T: Number> {
    data: Slice<'a, T>,
    #[gpu(out, reduce = sum)]
    result: SliceMut<'a, T>,
}

#[derive(GpuBindings)]
#[gpu(types(T = [u32, i32, f32]), wgsl = "fn kernel() { result = x * y; }")]
struct Dot<'a, T: Number> {
    x: Slice<'a, T>,
    y: Slice<'a, T>,
    #[gpu(out, reduce = sum)]
    result: SliceMut<'a, T>,
}

#[derive(GpuBindings)]
#[gpu(types(T = [u32, i32, f32]), wgsl = "fn kernel() { result = data; }")]
struct Least<'a, T: Number> {
    data: Slice<'a, T>,
    #[gpu(out, reduce = min)]
    result: SliceMut<'a, T>,
}

#[derive(GpuBindings)]
#[gpu(types(T = [u32, i32, f32]), wgsl = "fn kernel() { result = data; }")]
struct Greatest<'a, T: Number> {
    data: Slice<'a, T>,
    #[gpu(out, reduce = max)]
    result: SliceMut<'a, T>,
}

/// Runs a generic kernel on the fields, as the type that `T` is.
macro_rules! run_typed {
    ($call:expr, $kernel:ident { $($field:ident),* }) => {
        match T::KIND {
            Kind::Unsigned => $call.run($kernel::<u32> { $($field: $field.into().cast()),* }).await,
            Kind::Signed => $call.run($kernel::<i32> { $($field: $field.into().cast()),* }).await,
            Kind::Float => $call.run($kernel::<f32> { $($field: $field.into().cast()),* }).await,
        }
    };
}

/// Writes the sum of `data` to the one element of `result`. If both are on the device, it is queued.
///
/// It adds as `#[gpu(reduce = sum)]` does, so floats may round otherwise than in [`sum`](crate::sum).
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
    run_typed!(Call::new(gpu, "sum_into"), Total { data, result })
}

/// The same for the sum of the products of `x` and `y`, which are equally long.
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
    run_typed!(Call::new(gpu, "dot_into"), Dot { x, y, result })
}

/// The same for what [`min`](crate::min) gives. Where that is `None`, it writes the type's greatest value,
/// which for floats is infinity.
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
    run_typed!(Call::new(gpu, "min_into"), Least { data, result })
}

/// The same for what [`max`](crate::max) gives. Where that is `None`, it writes the type's least value.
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
    run_typed!(Call::new(gpu, "max_into"), Greatest { data, result })
}

#[derive(GpuBindings)]
#[gpu(types(T = [u32, i32, f32]), include = ["src/number.wgsl"], wgsl = "
fn kernel() {
    let key = key_of(bitcast<u32>(data));
    if (key >= rule.low && key <= rule.high) != (rule.inverts != 0u) { out_push(data); }
}")]
struct KeepByRule<'a, T: Number> {
    data: Slice<'a, T>,
    #[gpu(out, append)]
    out: &'a mut GpuList<T>,
    rule: Rule,
    kind: u32,
}

#[derive(GpuBindings)]
#[gpu(types(T = [u32, i32, f32]), wgsl = "fn kernel() { if flags != 0u { out_push(data); } }")]
struct KeepFlagged<'a, T: Number> {
    data: Slice<'a, T>,
    flags: Slice<'a, u8>,
    #[gpu(out, append)]
    out: &'a mut GpuList<T>,
}

/// Makes `out` the list of the elements that [`select`](crate::select) keeps. If `data` is on the device, it is
/// queued; it may be a list itself.
///
/// ```
/// use gigabind_kernels::{Keep, select_into};
///
/// let gpu = gigabind::Gpu::new()?;
/// let (data, mut kept) = (gpu.upload(&[0.9, 0.5, 0.1, 0.7])?, gpu.list(4)?);
/// select_into(&gpu, &data, Keep::Above(0.5), &mut kept)?;
/// assert_eq!(kept.to_vec()?, [0.9, 0.7]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn select_into<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    keep: Keep<'_, T>,
    out: &mut GpuList<T>,
) -> Result<()> {
    block_on(select_into_async(gpu, data, keep, out))
}

/// [`select_into`], without blocking.
pub async fn select_into_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
    keep: Keep<'_, T>,
    out: &mut GpuList<T>,
) -> Result<()> {
    let (call, data, out) =
        (Call::new(gpu, "select_into"), data.into(), out as &mut (dyn Any + Send));
    macro_rules! run_as {
        ($($number:ty),*) => {$(
            if let Some(out) = out.downcast_mut::<GpuList<$number>>() {
                let data = data.cast::<$number>();
                match keep {
                    Keep::Flagged(flags) => call.run(KeepFlagged { data, flags, out }).await?,
                    _ => call.run(KeepByRule { data, out, rule: keep.rule(), kind: T::KIND as u32 }).await?,
                }
            }
        )*};
    }
    run_as!(u32, i32, f32);
    Ok(())
}
