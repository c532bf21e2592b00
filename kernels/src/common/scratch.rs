//! Temporary arrays, on either side of the bus.

use gigabind::{Error, Gpu, GpuType, GpuVec, Result, Slice, SliceMut, zeroed_vec};

pub(crate) enum Scratch<T: GpuType = u32> {
    Host(Vec<T>),
    Device(GpuVec<T>),
}

impl<T: GpuType> Scratch<T> {
    /// `len` zeros, in the kind of memory that `other` lies in.
    pub(crate) async fn beside(gpu: &Gpu, other: Slice<'_, T>, len: usize) -> Result<Self> {
        if other.is_on_device() { Self::on_device(gpu, len).await } else { Self::on_host(len) }
    }

    /// The same for what grows with the data, and so goes to the host if the device cannot spare the
    /// space. The call holds `held` such elements at once, in all.
    pub(crate) async fn beside_or_on_host(
        gpu: &Gpu,
        other: Slice<'_, T>,
        len: usize,
        held: usize,
    ) -> Result<Self> {
        /// The jobs that use them need the rest.
        const SHARE: u64 = 8;
        if gpu.memory_left().is_some_and(|left| left / SHARE < (held * size_of::<T>()) as u64) {
            return Self::on_host(len);
        }
        match Self::beside(gpu, other, len).await {
            Err(Error::OutOfMemory { .. }) => Self::on_host(len),
            outcome => outcome,
        }
    }

    pub(crate) async fn on_device(gpu: &Gpu, len: usize) -> Result<Self> {
        gpu.zeros_async(len).await.map(Self::Device)
    }

    pub(crate) fn on_host(len: usize) -> Result<Self> {
        zeroed_vec(len).map(Self::Host)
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
