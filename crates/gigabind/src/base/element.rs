//! Types that can cross the bus as their bytes.

#![expect(unsafe_code, reason = "viewing elements as bytes is what spares bulk data a re-encoding")]

use bytemuck::{Pod, TransparentWrapper, Zeroable};
use gigabind_codegen::{Scalar, Type, fingerprint};
use half::{bf16, f16};

use super::error::{Error, Result};
use super::float8::{f8_e4m3, f8_e5m2};

/// A type that can be an element or a parameter: a number, an array, or a struct that derives
/// `GpuType`.
///
/// # Safety
///
/// Derive it; it cannot be implemented by hand. The type must have no padding, every bit pattern
/// must be a valid value, and its description must match its layout.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot go to the GPU",
    note = "give a struct `#[derive(Clone, Copy, GpuType)]` and `#[repr(C)]`; the types of glam and num-complex need gigabind's features of those names"
)]
pub unsafe trait GpuType: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const FINGERPRINT: u64;

    #[doc(hidden)]
    fn describe() -> Type;
}

macro_rules! scalars {
    ($($rust:ty => $scalar:ident),*) => {$(
        // SAFETY: a number has no padding and no invalid values.
        unsafe impl GpuType for $rust {
            const FINGERPRINT: u64 = fingerprint::scalar(Scalar::$scalar);
            fn describe() -> Type {
                Type::Scalar(Scalar::$scalar)
            }
        }
    )*};
}
scalars!(u8 => U8, i8 => I8, u16 => U16, i16 => I16, f16 => F16, bf16 => Bf16);
scalars!(f8_e4m3 => F8E4m3, f8_e5m2 => F8E5m2);
scalars!(u32 => U32, i32 => I32, f32 => F32, u64 => U64, i64 => I64, f64 => F64);

macro_rules! plain_bytes {
    ($($rust:ty),*) => {$(
        // SAFETY: it is `repr(transparent)` over a `u8`, and adds no invariant.
        unsafe impl Zeroable for $rust {}
        // SAFETY: as above.
        unsafe impl Pod for $rust {}
    )*};
}
plain_bytes!(f8_e4m3, f8_e5m2);

// SAFETY: an array adds no padding to its elements.
unsafe impl<T: GpuType, const N: usize> GpuType for [T; N] {
    const FINGERPRINT: u64 = fingerprint::array(T::FINGERPRINT, N as u64);
    fn describe() -> Type {
        Type::array(T::describe(), N as u32)
    }
}

/// Types of other crates, each with its description and its size.
#[cfg(any(feature = "glam", feature = "num-complex"))]
macro_rules! foreign_types {
    ($($ty:ty => $array:ty),*) => {
        $(foreign_types!($ty: <$array>::FINGERPRINT, <$array>::describe(), size_of::<$array>());)*
    };
    ($ty:ty: $fingerprint:expr, $description:expr, $size:expr) => {
        // SAFETY: the assertion below shows it to be `Pod` and as large as its description. Both
        // crates lay out components in order, and glam its matrices by column.
        unsafe impl GpuType for $ty {
            const FINGERPRINT: u64 = $fingerprint;
            fn describe() -> Type {
                const fn is_plain<T: Pod>(size: usize) -> bool {
                    size_of::<T>() == size
                }
                const { assert!(is_plain::<$ty>($size)) };
                $description
            }
        }
    };
}
#[cfg(feature = "glam")]
const _: () = {
    use glam::*;
    foreign_types!(
        Vec2 => [f32; 2], Vec3 => [f32; 3], Vec4 => [f32; 4], Quat => [f32; 4],
        UVec2 => [u32; 2], UVec3 => [u32; 3], UVec4 => [u32; 4],
        IVec2 => [i32; 2], IVec3 => [i32; 3], IVec4 => [i32; 4],
        DVec2 => [f64; 2], DVec3 => [f64; 3], DVec4 => [f64; 4],
        Mat2 => [[f32; 2]; 2], Mat3 => [[f32; 3]; 3], Mat4 => [[f32; 4]; 4]
    );
    foreign_types!(Vec3A: fingerprint::PADDED_VEC3, Type::PaddedVec3, 16);
};
#[cfg(feature = "num-complex")]
foreign_types!(num_complex::Complex32 => [f32; 2], num_complex::Complex64 => [f64; 2]);

/// Gives `Pod` to a `GpuType`, which cannot require it without clashing with a user's own derive.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Plain<T>(T);

// SAFETY: it is `repr(transparent)` over `T`, and adds no invariant.
unsafe impl<T> TransparentWrapper<T> for Plain<T> {}
// SAFETY: every bit pattern is a valid `GpuType`.
unsafe impl<T: GpuType> Zeroable for Plain<T> {}
// SAFETY: a `GpuType` is `Copy`, has no padding, and is valid for every bit pattern.
unsafe impl<T: GpuType> Pod for Plain<T> {}

pub(crate) fn bytes_of<T: GpuType>(values: &[T]) -> &[u8] {
    bytemuck::cast_slice(Plain::wrap_slice(values))
}

pub(crate) fn bytes_of_mut<T: GpuType>(values: &mut [T]) -> &mut [u8] {
    bytemuck::cast_slice_mut(Plain::wrap_slice_mut(values))
}

/// `bytes` must be aligned for `T`, unless they are none, and be a whole number of them.
#[inline]
pub(crate) fn elements_of<T: GpuType>(bytes: &[u8]) -> &[T] {
    if bytes.is_empty() { &[] } else { Plain::peel_slice(bytemuck::cast_slice(bytes)) }
}

#[inline]
pub(crate) fn elements_of_mut<T: GpuType>(bytes: &mut [u8]) -> &mut [T] {
    if bytes.is_empty() { &mut [] } else { Plain::peel_slice_mut(bytemuck::cast_slice_mut(bytes)) }
}

/// `bytes` must be as many as one `T` has, and may lie anywhere.
#[inline]
pub(crate) fn from_bytes<T: GpuType>(bytes: &[u8]) -> T {
    bytemuck::pod_read_unaligned::<Plain<T>>(bytes).0
}

/// The value whose bytes are all zero.
#[inline]
pub fn zero<T: GpuType>() -> T {
    Plain::zeroed().0
}

/// The size of one `T`. WGSL has no type of size zero, and the derives refuse them too.
pub(crate) const fn element_bytes<T: GpuType>() -> u64 {
    const { assert!(size_of::<T>() > 0, "an empty array cannot be an element") };
    size_of::<T>() as u64
}

/// A `Vec` of `len` zeros. It returns [`Error::OutOfMemory`] where `vec!` would abort, and does not
/// touch the memory's pages.
///
/// ```
/// assert_eq!(gigabind::zeroed_vec::<f32>(2)?, [0.0; 2]);
/// assert!(gigabind::zeroed_vec::<f32>(usize::MAX).is_err());
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn zeroed_vec<T: GpuType>(len: usize) -> Result<Vec<T>> {
    let refused = |()| Error::out_of_memory(element_bytes::<T>().saturating_mul(len as u64), None);
    let plain = bytemuck::allocation::try_zeroed_vec::<Plain<T>>(len).map_err(refused)?;
    Ok(bytemuck::allocation::TransparentWrapperAlloc::peel_vec(plain))
}
