//! The methods of [`Gpu`] that make, copy and fill arrays.

use std::sync::Arc;

use gigabind_codegen::{Access, Field, Role, Scalar, Signature, Source, Type};
use tracing::Instrument;

use super::element::element_bytes;
use super::slice::{Bytes, Located};
use crate::argument::{Argument, Call};
use crate::device::Asker;
use crate::device::transfer::{self, HostSide};
use crate::kernel::Kernel;
use crate::sync::{Boxed, Mode, block_on};
use crate::{
    Error, Gpu, GpuType, GpuVec, Mismatch, PinnedVec, Result, Slice, SliceMut, lanes, run, runtime,
};

impl Gpu {
    /// Copies `values` into a new array on the device.
    ///
    /// ```
    /// # let gpu = gigabind::Gpu::new()?;
    /// assert_eq!(gpu.upload(&[1.5, 2.5_f32])?.to_vec()?, [1.5, 2.5]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn upload<T: GpuType>(&self, values: &[T]) -> Result<GpuVec<T>> {
        block_on(self.upload_async(values))
    }

    /// [`upload`](Self::upload), without blocking.
    pub async fn upload_async<T: GpuType>(&self, values: &[T]) -> Result<GpuVec<T>> {
        let mut vec = self.allocate(values.len()).await?;
        self.copy_async(values, &mut vec).await.map(|()| vec)
    }

    /// A new array of `len` zeros on the device.
    ///
    /// ```
    /// # let gpu = gigabind::Gpu::new()?;
    /// assert_eq!(gpu.zeros::<u16>(3)?.to_vec()?, [0; 3]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn zeros<T: GpuType>(&self, len: usize) -> Result<GpuVec<T>> {
        block_on(self.zeros_async(len))
    }

    /// [`zeros`](Self::zeros), without blocking.
    pub async fn zeros_async<T: GpuType>(&self, len: usize) -> Result<GpuVec<T>> {
        let (vec, patience) = (self.allocate(len).await?, self.device.patience(Mode::current()));
        transfer::clear(&self.device, &vec.region(), patience).await.map(|()| vec)
    }

    /// A new array of `len` zeros in host memory that the device can reach itself.
    ///
    /// ```
    /// # #[derive(gigabind::GpuBindings)]
    /// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
    /// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
    /// # let gpu = gigabind::Gpu::new()?;
    /// let mut x = gpu.pinned(3)?;
    /// x.fill(10);
    /// gpu.run(Bump { x: (&mut x).into() })?;
    /// assert_eq!(x[..], [10, 11, 12]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn pinned<T: GpuType>(&self, len: usize) -> Result<PinnedVec<T>> {
        PinnedVec::zeroed(self, len)
    }

    /// Copies between two equally long arrays, wherever each lies. Within the device, it is queued.
    ///
    /// ```
    /// # let gpu = gigabind::Gpu::new()?;
    /// let (on_device, mut part) = (gpu.upload(&[1, 2, 3, 4])?, [0; 2]);
    /// gpu.copy(on_device.slice(1..3), &mut part)?;
    /// assert_eq!(part, [2, 3]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn copy<'a, T: GpuType>(
        &self,
        from: impl Into<Slice<'a, T>>,
        to: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        block_on(self.copy_async(from, to))
    }

    /// [`copy`](Self::copy), without blocking.
    pub async fn copy_async<'a, T: GpuType>(
        &self,
        from: impl Into<Slice<'a, T>>,
        to: impl Into<SliceMut<'a, T>>,
    ) -> Result<()> {
        self.copy_boxed(from.into().bytes, to.into().bytes, element_bytes::<T>()).await
    }

    /// Sets every element to `value`. On the device, it is queued.
    ///
    /// ```
    /// # let gpu = gigabind::Gpu::new()?;
    /// let mut points = gpu.zeros(2)?;
    /// gpu.fill(&mut points, [1.0, 2.0_f32])?;
    /// assert_eq!(points.to_vec()?, [[1.0, 2.0]; 2]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn fill<'a, T: GpuType>(&self, array: impl Into<SliceMut<'a, T>>, value: T) -> Result<()> {
        block_on(self.fill_async(array, value))
    }

    /// [`fill`](Self::fill), without blocking.
    pub async fn fill_async<'a, T: GpuType>(
        &self,
        array: impl Into<SliceMut<'a, T>>,
        value: T,
    ) -> Result<()> {
        let mut array = array.into();
        if let Bytes::Host(bytes) = &mut array.bytes {
            let pattern = super::element::bytes_of(std::slice::from_ref(&value));
            bytes
                .chunks_exact_mut(pattern.len())
                .for_each(|element| element.copy_from_slice(pattern));
            return Ok(());
        }
        let arguments = vec![Argument::array_mut::<T>(array), Argument::value(&value)];
        let kernel = &fill_kernel(element_bytes::<T>()).await?;
        run::alone(self, Call { kernel, arguments }, run::Options::default()).await.map(drop)
    }

    async fn allocate<T: GpuType>(&self, len: usize) -> Result<GpuVec<T>> {
        let take = |_| GpuVec::unwritten(self, len);
        Ok(self.device.admit(self.device.patience(Mode::current()), false, take).await?.0)
    }

    fn copy_boxed<'a>(
        &'a self,
        from: Bytes<'a, &'a [u8]>,
        to: Bytes<'a, &'a mut [u8]>,
        size: u64,
    ) -> Boxed<'a, Result<()>> {
        let span = tracing::debug_span!("transfer", bytes = from.len());
        Box::pin(self.copy_bytes(from, to, size, Mode::current()).instrument(span))
    }

    async fn copy_bytes(
        &self,
        from: Bytes<'_, &[u8]>,
        to: Bytes<'_, &mut [u8]>,
        size: u64,
        mode: Mode,
    ) -> Result<()> {
        self.device.check_can_wait(mode, "copy")?;
        if mode == Mode::Async {
            self.device.compile_tools(Vec::new()).await;
        }
        let (device, patience) = (&self.device, self.device.patience(mode));
        let (from, to) = (from.locate(device, "copy", "from")?, to.locate(device, "copy", "to")?);
        if from.len() != to.len() {
            let (items, other_items) = (to.len() / size, from.len() / size);
            return Err(Error::mismatch(
                "copy",
                Mismatch::Items {
                    field: "to".to_owned(),
                    items,
                    other: "from".to_owned(),
                    other_items,
                },
            ));
        }
        match (from, to) {
            (Located::Host(from), Located::Host(to)) => {
                lanes::unstage(from, to);
                Ok(())
            }
            (Located::Host(from), Located::Device(to)) => {
                transfer::across(device, HostSide::Source(from), &to, patience).await
            }
            (Located::Device(from), Located::Host(to)) => {
                device.check_queued(Asker::Read(&from.dependencies().get()), patience).await?;
                transfer::across(device, HostSide::Destination(to), &from, patience).await
            }
            (Located::Device(from), Located::Device(to)) => {
                to.dependencies().add(&from.dependencies().get());
                transfer::within(device, &from, &to, patience).await
            }
        }
    }
}

/// The kernel that fills elements of `size` bytes, which it treats as integers to keep every bit.
async fn fill_kernel(size: u64) -> Result<Arc<Kernel>> {
    let scalar = if size.is_multiple_of(4) { Scalar::U32 } else { Scalar::U8 };
    let ty = Type::array(Type::Scalar(scalar), (size / scalar.size()) as u32);
    let fields = vec![
        Field::new("element", ty.clone(), Role::Element, Access::Out),
        Field::new("value", ty, Role::Parameter, Access::Read),
    ];
    let signature = Signature { name: "fill".to_owned(), fields, ..Signature::default() };
    let source = Source::new("fill", "fn kernel() { element = value; }");
    runtime::cached(signature, vec![source]).await
}
