//! Selects into a list on the device, so that the host need not wait.

use std::any::Any;

use gigabind::{Gpu, GpuBindings, GpuList, GpuType, Result, Slice, block_on};

use super::{Keep, Rule};
use crate::Number;
use crate::common::{Call, Recast, wrong_type};

#[derive(GpuBindings)]
#[gpu(types(T = [u32, i32, f32]), include = ["src/kind.wgsl", "src/select/rule.wgsl"])]
#[gpu(wgsl = "fn kernel() { if passes(vec2(bitcast<u32>(data), 0u)) { out_push(data); } }")]
struct KeepByRule<'a, T: GpuType> {
    data: Slice<'a, T>,
    #[gpu(out, append)]
    out: &'a mut GpuList<T>,
    rule: Rule,
    kind: u32,
}

#[derive(GpuBindings)]
#[gpu(types(T = [u64, i64, f64]), include = ["src/kind.wgsl", "src/select/rule.wgsl"])]
#[gpu(wgsl = "
fn kernel() {
    let bits = bitcast<u64>(data);
    if passes(vec2(u32(bits), u32(bits >> 32u))) { out_push(data); }
}")]
struct KeepWideByRule<'a, T: GpuType> {
    data: Slice<'a, T>,
    #[gpu(out, append)]
    out: &'a mut GpuList<T>,
    rule: Rule,
    kind: u32,
}

#[derive(GpuBindings)]
#[gpu(types(T = [u32, i32, f32, u64, i64, f64]), wgsl = "fn kernel() { if flags != 0u { out_push(data); } }")]
struct KeepFlagged<'a, T: GpuType> {
    data: Slice<'a, T>,
    flags: Slice<'a, u8>,
    #[gpu(out, append)]
    out: &'a mut GpuList<T>,
}

/// Replaces the contents of the list `out` with the elements that [`select`](crate::select) keeps.
///
/// `data` may itself be a list. If it is on the device, this may return once the work is queued.
///
/// ```
/// use gigabind_kernels::{Keep, select_into};
///
/// let gpu = gigabind::Gpu::new()?;
/// let (data, mut kept) = (gpu.upload(&[0.9_f32, 0.5, 0.1, 0.7])?, gpu.list(4)?);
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
        ($by_rule:ident: $($number:ty),*) => {$(
            if let Some(out) = out.downcast_mut::<GpuList<$number>>() {
                let (data, rule, kind) = (data.recast(), keep.rule(), T::KIND.code());
                return match keep {
                    Keep::Flagged(flags) => call.run(KeepFlagged { data, flags, out }).await,
                    _ => call.run($by_rule { data, out, rule, kind }).await,
                };
            }
        )*};
    }
    run_as!(KeepByRule: u32, i32, f32);
    run_as!(KeepWideByRule: u64, i64, f64);
    Err(wrong_type())
}
