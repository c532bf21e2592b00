//! Picks one build of a kernel at run time.

use std::pin::Pin;

use gigabind::{Error, GpuType, Mismatch, Result, Slice, SliceMut};

/// A future that is compiled once, and not in every user's crate.
pub(crate) type Boxed<'a, T = ()> = Pin<Box<dyn Future<Output = Result<T>> + Send + 'a>>;

/// An array as elements of another type, or a parameter as it is.
pub(crate) trait Recast<To> {
    fn recast(self) -> To;
}

/// For a type that no build of a kernel takes. The traits of the primitives keep those out.
pub(crate) fn wrong_type() -> Error {
    let expected = "of a type that this primitive takes".to_owned();
    Error::mismatch("a primitive", Mismatch::Value { field: "data".to_owned(), expected })
}

impl<'a, T: GpuType, U: GpuType> Recast<Slice<'a, U>> for Slice<'a, T> {
    fn recast(self) -> Slice<'a, U> {
        self.reinterpret()
    }
}

impl<'a, T: GpuType, U: GpuType> Recast<SliceMut<'a, U>> for SliceMut<'a, T> {
    fn recast(self) -> SliceMut<'a, U> {
        self.reinterpret()
    }
}

macro_rules! parameters {
    ($($parameter:ty),*) => {$(
        impl $crate::common::Recast<Self> for $parameter {
            fn recast(self) -> Self {
                self
            }
        }
    )*};
}
pub(crate) use parameters;
parameters!(bool, u32, [u32; 2]);

/// Declares a workgroup kernel whose arrays of `U` hold the bits of any element, in units of one, two or four bytes.
///
/// Its workgroup memory is not cleared. The caller gives those arrays as bytes, and `dispatch` takes the size of an element. Each `#[include(if …)]` adds
/// a field that chooses between two lists of files, as a device refuses a shader that names a feature which it lacks.
macro_rules! variants {
    (
        $(#[doc = $doc:literal])*
        #[gpu(shader = $shader:tt, include = [$($include:tt),*])]
        $(#[include(if $flag:ident $yes:tt else $no:tt)])*
        struct $name:ident<$life:lifetime, U> $fields:tt
    ) => {
        variants!(@declare [$($doc)*] $name $life [$($flag)*] $fields);

        impl<$life> $name<$life, u8> {
            fn dispatch(
                self,
                call: $crate::common::Call<$life>,
                element_bytes: usize,
                grid: [u32; 3],
            ) -> $crate::common::Boxed<$life> {
                Box::pin(async move {
                    let kernel = self;
                    variants!(@choose kernel [$(($flag $yes $no))*] [$($include)*] [call element_bytes grid $shader $name $fields])
                })
            }
        }
    };
    (
        @declare [$($doc:literal)*] $name:ident $life:lifetime [$($flag:ident)*]
        { $($(#[doc = $about:literal])* $(#[gpu $role:tt])? $field:ident: $ty:ty,)* }
    ) => {
        $(#[doc = $doc])*
        struct $name<$life, U> { $($(#[doc = $about])* $field: $ty,)* $($flag: bool,)* }
    };
    (@choose $kernel:ident [($flag:ident [$($yes:tt),*] [$($no:tt),*]) $($later:tt)*] [$($include:tt)*] $rest:tt) => {
        if $kernel.$flag {
            variants!(@choose $kernel [$($later)*] [$($include)* $($yes)*] $rest)
        } else {
            variants!(@choose $kernel [$($later)*] [$($include)* $($no)*] $rest)
        }
    };
    (
        @choose $kernel:ident [] [$($include:tt)*] [$call:ident $bytes:ident $grid:ident $shader:tt $name:ident
        { $($(#[doc = $about:literal])* $(#[gpu $role:tt])? $field:ident: $ty:ty,)* }]
    ) => {{
        use $crate::common::Recast;

        #[derive(gigabind::GpuBindings)]
        #[gpu(shader = $shader, include = [$($include),*], types(U = [u8, u16, u32]), skip_zero_init)]
        struct $name<'a, U: gigabind::GpuType> { $($(#[gpu $role])? $field: $ty,)* }
        match $bytes {
            1 => $call.dispatch($name::<u8> { $($field: $kernel.$field.recast(),)* }, $grid).await,
            2 => $call.dispatch($name::<u16> { $($field: $kernel.$field.recast(),)* }, $grid).await,
            _ => $call.dispatch($name::<u32> { $($field: $kernel.$field.recast(),)* }, $grid).await,
        }
    }};
}
pub(crate) use variants;

/// Evaluates `$body` with `$bits` as the type in which a shader moves an element of `$size` bytes whole.
macro_rules! with_bits {
    ($size:expr, $bits:ident => $body:expr) => {
        match $size {
            1 => with_bits!(@ $bits = u8, $body),
            2 => with_bits!(@ $bits = u16, $body),
            4 => with_bits!(@ $bits = u32, $body),
            _ => with_bits!(@ $bits = [u32; 2], $body),
        }
    };
    (@ $bits:ident = $ty:ty, $body:expr) => {{
        type $bits = $ty;
        $body
    }};
}
pub(crate) use with_bits;

/// Evaluates `$run!(element, sum)` for the pair of types whose element has `$kind`. Signed integers count as unsigned.
macro_rules! by_type {
    ($kind:expr, $run:ident, [$(($element:ident, $sum:ident)),*]) => {{
        let kind = $kind.without_sign();
        $(if kind == <$element as $crate::element::HasKind>::KIND { $run!($element, $sum) } else)* {
            Err($crate::common::wrong_type())
        }
    }};
}
pub(crate) use by_type;
