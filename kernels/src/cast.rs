//! Conversions between float formats.

use gigabind::{
    Gpu, GpuBindings, GpuType, KernelArguments, Result, Slice, SliceMut, bf16, block_on, f16,
};

use rayon::prelude::*;

use crate::common::Call;
use crate::element::{HasKind, of_bits};
use crate::tuning::NATIVE_CHUNK;

#[derive(GpuBindings)]
#[gpu(shader = "src/cast.wgsl", types(A = [f32, f16, bf16], B = [f32, f16, bf16]))]
struct Cast<'a, A: GpuType, B: GpuType> {
    data: Slice<'a, A>,
    #[gpu(out)]
    out: SliceMut<'a, B>,
}

#[derive(GpuBindings)]
#[gpu(shader = "src/cast.wgsl", types(A = [f32, f64], B = [f32, f64]))]
struct CastWide<'a, A: GpuType, B: GpuType> {
    data: Slice<'a, A>,
    #[gpu(out)]
    out: SliceMut<'a, B>,
}

/// A float format that [`cast`] converts to `B`. `f32`, `f16` and `bf16` convert to each other, and
/// `f32` converts to and from `f64`.
pub trait CastTo<B: GpuType>: GpuType + sealed::Sealed<B> {}

mod sealed {
    use super::{KernelArguments, Slice, SliceMut};

    pub trait Sealed<B>: Sized {
        fn kernel<'a>(data: Slice<'a, Self>, out: SliceMut<'a, B>) -> impl KernelArguments + Send;
        fn convert(element: Self) -> B;
    }
}

macro_rules! casts {
    ($kernel:ident: $($from:ty => [$($to:ty),*]),*) => {$($(
        impl CastTo<$to> for $from {}
        impl sealed::Sealed<$to> for $from {
            fn kernel<'a>(data: Slice<'a, Self>, out: SliceMut<'a, $to>) -> impl KernelArguments + Send {
                $kernel { data, out }
            }

            #[inline]
            fn convert(element: Self) -> $to {
                of_bits(<$to>::KIND.nearest(element.into()))
            }
        }
    )*)*};
}
casts!(Cast: f32 => [f32, f16, bf16], f16 => [f32, f16, bf16], bf16 => [f32, f16, bf16]);
casts!(CastWide: f32 => [f64], f64 => [f32, f64]);

/// Converts `data` into the float format of `out`, which is equally long.
///
/// It rounds to nearest even, and a value that is too large becomes infinite. NaN stays NaN, and
/// empty data is allowed. The result is the same on every device and needs no device feature,
/// except with `f64`. That needs the device's support, and the device may flush a subnormal `f32`
/// to zero.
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
    let (data, mut out) = (call.input("data", data)?, out.into());
    call.input::<B>("out", out.as_slice())?;
    call.require_len("out", out.len(), data.len())?;
    let native = gpu.run_native_async((data, out.reborrow()), |(data, out)| {
        let chunks = out.par_chunks_mut(NATIVE_CHUNK).zip(data.par_chunks(NATIVE_CHUNK));
        chunks.for_each(|(out, data)| {
            out.iter_mut().zip(data).for_each(|(out, it)| *out = A::convert(*it))
        });
    });
    if native.await?.is_some() {
        return Ok(());
    }
    call.run(A::kernel(data, out)).await
}
