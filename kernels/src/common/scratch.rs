//! Temporary arrays, on either side of the bus. They are written before they are read.

use gigabind::{Error, Gpu, GpuType, GpuVec, Result, Slice, SliceMut, zeroed_vec};

pub(crate) enum Scratch<T: GpuType> {
    Host(Vec<T>),
    Device(GpuVec<T>),
}

impl<T: GpuType> Scratch<T> {
    /// In the kind of memory that `other` lies in, unless the device cannot spare the space.
    pub(crate) async fn beside<O: GpuType>(
        gpu: &Gpu,
        other: Slice<'_, O>,
        len: usize,
    ) -> Result<Self> {
        /// The jobs that use it need the rest.
        const SHARE: u64 = 4;
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        if !other.is_on_device() || gpu.memory_left().is_some_and(|left| left / SHARE < bytes) {
            return Self::on_host(len);
        }
        match Self::on_device(gpu, len).await {
            Err(Error::OutOfMemory { .. }) => Self::on_host(len),
            outcome => outcome,
        }
    }

    pub(crate) async fn on_device(gpu: &Gpu, len: usize) -> Result<Self> {
        gpu.scratch_async(len).await.map(Self::Device)
    }

    pub(crate) fn on_host(len: usize) -> Result<Self> {
        zeroed_vec(len).map(Self::Host)
    }

    pub(crate) fn get(&self) -> Slice<'_, T> {
        match self {
            Self::Host(array) => array.into(),
            Self::Device(array) => array.into(),
        }
    }

    pub(crate) fn get_mut(&mut self) -> SliceMut<'_, T> {
        match self {
            Self::Host(array) => array.into(),
            Self::Device(array) => array.into(),
        }
    }
}
