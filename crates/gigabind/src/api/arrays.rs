//! The methods of [`Gpu`] that make, copy and fill arrays.

use std::sync::Arc;

use gigabind_codegen::{Access, Field, Role, Scalar, Signature, Source, Type};

use super::gpu::Gpu;
use super::pinned::PinnedVec;
use super::slice::{Slice, SliceMut};
use super::vec::GpuVec;
use crate::base::{GpuType, Mode, Result, block_on, bytes_of, element_bytes};
use crate::exec::{Argument, Bytes, Call, Options, copy_array, start_job, zeroed_storage};
use crate::kernel::{Kernel, cached_kernel};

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
        let mut vec = self.scratch_async(values.len()).await?;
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
        let zeros = zeroed_storage(&self.device, element_bytes::<T>(), len as u64, Mode::current());
        Ok(GpuVec::new(self, zeros.await?))
    }

    /// A new array on the device that is not cleared, so write it before you read it.
    ///
    /// It may hold data from an earlier array of this `Gpu`. This saves the clearing that
    /// [`zeros`](Self::zeros) does.
    ///
    /// ```
    /// # let gpu = gigabind::Gpu::new()?;
    /// let mut values = gpu.scratch(2)?;
    /// gpu.fill(&mut values, 7)?;
    /// assert_eq!(values.to_vec()?, [7, 7]);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn scratch<T: GpuType>(&self, len: usize) -> Result<GpuVec<T>> {
        block_on(self.scratch_async(len))
    }

    /// [`scratch`](Self::scratch), without blocking.
    pub async fn scratch_async<T: GpuType>(&self, len: usize) -> Result<GpuVec<T>> {
        let take = |_| GpuVec::unwritten(self, len);
        Ok(self.device.admit(self.device.deadline(Mode::current()), false, take).await?.0)
    }

    /// A new array of `len` zeros in pinned host memory, which the device accesses directly.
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

    /// Copies between two arrays of equal length, each on the host, on the device or in a file. A
    /// copy within the device may return once it is queued.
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
        let ends = (from.into().bytes, to.into().bytes);
        copy_array(&self.device, ends, element_bytes::<T>(), Mode::current()).await
    }

    /// Sets every element to `value`. For a device array, this may return once the work is queued.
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
            let pattern = bytes_of(std::slice::from_ref(&value));
            bytes.chunks_exact_mut(pattern.len()).for_each(|it| it.copy_from_slice(pattern));
            return Ok(());
        }
        let arguments = vec![Argument::array_mut::<T>(array), Argument::value(&value)];
        let kernel = &fill_kernel(element_bytes::<T>()).await?;
        start_job(&self.device, Call::new(kernel, arguments), Options::default()).await.map(drop)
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
    cached_kernel(signature, vec![source]).await
}
