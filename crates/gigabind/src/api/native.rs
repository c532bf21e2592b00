//! Runs the user's own code on arrays where they lie, if the device is the CPU backend.

use std::future::{Ready, ready};

use super::gpu::Gpu;
use super::slice::{Slice, SliceMut};
use crate::base::element::{elements_of, elements_of_mut};
use crate::base::{GpuType, Mode, Result, in_pool};
use crate::exec::lend::{Borrow, Lent, Wanted, lend_arrays};

/// The arrays of [`Gpu::run_native`]: a [`Slice`], a [`SliceMut`], or a tuple of up to four of these.
pub trait NativeArrays: sealed::Sealed {
    /// The same arrays as Rust's own slices.
    type Slices<'m>: Send;

    #[doc(hidden)]
    fn erase<'s>(&'s mut self, arrays: &mut Vec<Wanted<'s>>);

    #[doc(hidden)]
    fn restore<'m>(lent: &mut dyn Iterator<Item = Lent<'m>>) -> Option<Self::Slices<'m>>;
}

mod sealed {
    pub trait Sealed {}
}

/// A cast may have left an array at any address.
fn is_aligned<T>(bytes: &[u8]) -> bool {
    bytes.is_empty() || bytes.as_ptr().cast::<T>().is_aligned()
}

impl<T> sealed::Sealed for Slice<'_, T> {}

impl<T: GpuType> NativeArrays for Slice<'_, T> {
    type Slices<'m> = &'m [T];

    fn erase<'s>(&'s mut self, arrays: &mut Vec<Wanted<'s>>) {
        arrays.push(Wanted(Borrow::Read(self.bytes)));
    }

    fn restore<'m>(lent: &mut dyn Iterator<Item = Lent<'m>>) -> Option<&'m [T]> {
        let bytes = match lent.next()?.0 {
            Borrow::Read(bytes) => bytes,
            Borrow::Write(bytes) => bytes,
        };
        is_aligned::<T>(bytes).then(|| elements_of(bytes))
    }
}

impl<T> sealed::Sealed for SliceMut<'_, T> {}

impl<T: GpuType> NativeArrays for SliceMut<'_, T> {
    type Slices<'m> = &'m mut [T];

    fn erase<'s>(&'s mut self, arrays: &mut Vec<Wanted<'s>>) {
        arrays.push(Wanted(Borrow::Write(self.bytes.reborrow())));
    }

    fn restore<'m>(lent: &mut dyn Iterator<Item = Lent<'m>>) -> Option<&'m mut [T]> {
        let Borrow::Write(bytes) = lent.next()?.0 else { return None };
        is_aligned::<T>(bytes).then(|| elements_of_mut(bytes))
    }
}

macro_rules! tuples {
    ($(($($name:ident $index:tt),*))*) => {$(
        impl<$($name),*> sealed::Sealed for ($($name,)*) {}

        impl<$($name: NativeArrays),*> NativeArrays for ($($name,)*) {
            type Slices<'m> = ($($name::Slices<'m>,)*);

            fn erase<'s>(&'s mut self, arrays: &mut Vec<Wanted<'s>>) {
                $(self.$index.erase(arrays);)*
            }

            fn restore<'m>(lent: &mut dyn Iterator<Item = Lent<'m>>) -> Option<Self::Slices<'m>> {
                Some(($($name::restore(lent)?,)*))
            }
        }
    )*};
}
tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));

impl Gpu {
    /// On the CPU backend, calls `work` with `arrays` as plain slices, whether they are host or device arrays. So an
    /// algorithm can have one version for GPUs and another for the CPU.
    ///
    /// Returns `None` without calling `work` wherever a kernel in Rust could not run as native
    /// code, such as on any other device, or on an array in a file. The caller should then fall
    /// back to its kernels.
    ///
    /// `work` runs in a rayon pool of gigabind's own, after all queued work. It must not use this `Gpu`.
    ///
    /// ```
    /// let gpu = gigabind::Gpu::builder().device("cpu").build()?;
    /// let mut values = gpu.upload(&[3, 1, 2])?;
    /// assert!(gpu.run_native(values.slice_mut(..), |values| values.sort())?.is_some());
    /// assert_eq!(values.to_vec()?, [1, 2, 3]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn run_native<A: NativeArrays, T: Send>(
        &self,
        mut arrays: A,
        work: impl for<'m> FnOnce(A::Slices<'m>) -> T + Send,
    ) -> Result<Option<T>> {
        if !self.device.caps().runs_native {
            return Ok(None);
        }
        let (mut wanted, mut work, mut outcome) = (Vec::new(), Some(work), None);
        arrays.erase(&mut wanted);
        lend_arrays(&self.device, wanted, &mut |lent| {
            let call = A::restore(&mut lent.into_iter()).zip(work.take());
            outcome = call.and_then(|(slices, work)| in_pool(|| work(slices)));
        })?;
        Ok(outcome)
    }

    /// [`run_native`](Self::run_native) for async code.
    ///
    /// Under [`block_on`](crate::block_on), `work` runs at once. On any other executor this returns
    /// `None`, as `work` would block the executor's thread.
    pub fn run_native_async<A: NativeArrays, T: Send>(
        &self,
        arrays: A,
        work: impl for<'m> FnOnce(A::Slices<'m>) -> T + Send,
    ) -> Ready<Result<Option<T>>> {
        ready(if Mode::current() == Mode::Blocking {
            self.run_native(arrays, work)
        } else {
            Ok(None)
        })
    }
}
