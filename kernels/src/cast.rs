//! Conversions between float formats.

use gigabind::{
    Gpu, GpuBindings, GpuType, KernelArguments, Result, Slice, SliceMut, bf16, block_on, f16,
};

use crate::common::Call;

#[derive(GpuBindings)]
#[gpu(shader = "src/cast.wgsl", types(A = [f32, f16, bf16], B = [f32, f16, bf16]))]
struct Cast<'a, A: GpuType, B: GpuType> {
    data: Slice<'a, A>,
    #[gpu(out)]
    out: SliceMut<'a, B>,
}

/// A float format that [`cast`] turns into `B`: any of `f32`, `f16` and `bf16` into any other.
pub trait CastTo<B: GpuType>: GpuType + sealed::Sealed<B> {}

mod sealed {
    use super::{KernelArguments, Slice, SliceMut};

    pub trait Sealed<B>: Sized {
        fn kernel<'a>(data: Slice<'a, Self>, out: SliceMut<'a, B>) -> impl KernelArguments + Send;
    }
}

macro_rules! casts {
    ($($from:ty),*) => {$(casts!($from => f32, f16, bf16);)*};
    ($from:ty => $($to:ty),*) => {$(
        impl CastTo<$to> for $from {}
        impl sealed::Sealed<$to> for $from {
            fn kernel<'a>(data: Slice<'a, Self>, out: SliceMut<'a, $to>) -> impl KernelArguments + Send {
                Cast { data, out }
            }
        }
    )*};
}
casts!(f32, f16, bf16);

/// Converts `data` into the float format of `out`, which is equally long.
///
/// It rounds to nearest even, and what is too large becomes infinite. NaN stays NaN, and with no data
/// nothing happens. It needs no device feature, and is exact on every device.
///
/// ```
/// use gigabind::bf16;
///
/// let mut out = [bf16::ZERO; 2];
/// gigabind_kernels::cast(&gigabind::Gpu::new()?, &[1.5_f32, 257.0], &mut out)?;
/// assert_eq!(out.map(f32::from), [1.5, 256.0]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn cast<'a, A: CastTo<B>, B: GpuType>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, A>>,
    out: impl Into<SliceMut<'a, B>>,
) -> Result<()> {
    block_on(cast_async(gpu, data, out))
}

/// [`cast`], without blocking.
pub async fn cast_async<'a, A: CastTo<B>, B: GpuType>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, A>>,
    out: impl Into<SliceMut<'a, B>>,
) -> Result<()> {
    let call = Call::new(gpu, "cast");
    let (data, out) = (data.into(), out.into());
    call.check("data", data)?;
    call.check("out", out.as_slice())?;
    call.require_len("out", out.len(), data.len())?;
    call.run(A::kernel(data, out)).await
}
