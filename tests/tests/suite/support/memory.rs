//! An array in any of the three kinds of memory.

use gigabind::{Gpu, GpuType, GpuVec, PinnedVec, Result, Slice, SliceMut};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Host,
    Pinned,
    Device,
}

pub(crate) enum Memory<T> {
    Host(Vec<T>),
    Pinned(PinnedVec<T>),
    Device(GpuVec<T>),
}

impl<T: GpuType> Memory<T> {
    pub(crate) fn new(gpu: &Gpu, place: Place, values: Vec<T>) -> Self {
        match place {
            Place::Host => Self::Host(values),
            Place::Device => Self::Device(gpu.upload(&values).unwrap()),
            Place::Pinned => {
                let mut pinned = gpu.pinned(values.len()).unwrap();
                pinned.copy_from_slice(&values);
                Self::Pinned(pinned)
            }
        }
    }

    pub(crate) fn get(&self) -> Slice<'_, T> {
        match self {
            Self::Host(it) => it.into(),
            Self::Pinned(it) => it.into(),
            Self::Device(it) => it.into(),
        }
    }

    pub(crate) fn get_mut(&mut self) -> SliceMut<'_, T> {
        match self {
            Self::Host(it) => it.into(),
            Self::Pinned(it) => it.into(),
            Self::Device(it) => it.into(),
        }
    }

    pub(crate) fn read(&self) -> Result<Vec<T>> {
        match self {
            Self::Host(it) => Ok(it.clone()),
            Self::Pinned(it) => Ok(it.to_vec()),
            Self::Device(it) => it.to_vec(),
        }
    }
}
