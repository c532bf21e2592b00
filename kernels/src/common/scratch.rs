//! Temporary arrays, on either side of the bus.

use gigabind::bytemuck::Zeroable;
use gigabind::{Error, Gpu, GpuType, GpuVec, Result, Slice, SliceMut};

pub(crate) enum Scratch<T: GpuType = u32> {
    Host(Vec<T>),
    Device(GpuVec<T>),
}

impl<T: GpuType + Zeroable> Scratch<T> {
    /// `len` zeros, in the kind of memory that `other` lies in.
    pub(crate) async fn beside(gpu: &Gpu, other: Slice<'_, T>, len: usize) -> Result<Self> {
        if other.is_on_device() { Self::on_device(gpu, len).await } else { Self::on_host(len) }
    }

    pub(crate) async fn on_device(gpu: &Gpu, len: usize) -> Result<Self> {
        gpu.zeros_async(len).await.map(Self::Device)
    }

    pub(crate) fn on_host(len: usize) -> Result<Self> {
        zeroed(len).map(Self::Host)
    }

    pub(crate) fn get(&self) -> Slice<'_, T> {
        match self {
            Self::Host(words) => words.into(),
            Self::Device(words) => words.into(),
        }
    }

    pub(crate) fn get_mut(&mut self) -> SliceMut<'_, T> {
        match self {
            Self::Host(words) => words.into(),
            Self::Device(words) => words.into(),
        }
    }
}

/// `len` zeros on the host, or an error where `vec!` would abort.
pub(crate) fn zeroed<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    gigabind::bytemuck::allocation::try_zeroed_vec(len)
        .map_err(|()| Error::out_of_memory(bytes, None))
}
