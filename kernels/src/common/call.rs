//! One call of a primitive: checks its arguments, runs its jobs, and words its errors.

use gigabind::{Error, Gpu, GpuType, KernelArguments, Mismatch, Result, Slice, SliceMut};

use crate::Shape;

#[derive(Clone, Copy)]
pub(crate) struct Call<'g> {
    pub gpu: &'g Gpu,
    name: &'static str,
}

impl<'g> Call<'g> {
    pub(crate) fn new(gpu: &'g Gpu, name: &'static str) -> Self {
        Self { gpu, name }
    }

    /// A primitive is a function of the arrays that it is given, even if one is a file's block.
    pub(crate) async fn run(self, arguments: impl KernelArguments) -> Result<()> {
        self.gpu.job(arguments).per_block().run_async().await.map(drop).map_err(without_resume_at)
    }

    /// The same for a kernel with a halo, which refuses a block, as its edges are not the array's.
    pub(crate) async fn run_stencil(self, arguments: impl KernelArguments) -> Result<()> {
        self.gpu.run_async(arguments).await.map(drop).map_err(without_resume_at)
    }

    pub(crate) async fn dispatch(
        self,
        arguments: impl KernelArguments,
        grid: [u32; 3],
    ) -> Result<()> {
        self.gpu.dispatch_async(arguments, grid).await.map(drop).map_err(without_resume_at)
    }

    pub(crate) async fn fill<T: GpuType>(self, array: SliceMut<'_, T>, value: T) -> Result<()> {
        self.gpu.fill_async(array, value).await.map_err(without_resume_at)
    }

    /// Refuses an array that a later job would refuse, when something may have been written.
    pub(crate) fn input<'a, T: GpuType>(
        self,
        field: &str,
        array: impl Into<Slice<'a, T>>,
    ) -> Result<Slice<'a, T>> {
        let array = array.into();
        array.check(self.gpu, self.name, field).map(|()| array)
    }

    /// A file is written once and in order, which a primitive that works in blocks cannot promise at every size.
    pub(crate) fn output<'a, T: GpuType>(
        self,
        field: &str,
        array: impl Into<SliceMut<'a, T>>,
    ) -> Result<SliceMut<'a, T>> {
        let array = array.into();
        let expected = "in memory; `Gpu::copy` can then write it to a file";
        self.require(!array.as_slice().is_in_file(), field, expected)?;
        self.input(field, array.as_slice())?;
        Ok(array)
    }

    pub(crate) fn refuse(self, problem: Mismatch) -> Error {
        Error::mismatch(self.name, problem)
    }

    pub(crate) fn refuse_value(self, field: &str, expected: &str) -> Error {
        self.refuse(Mismatch::Value { field: field.to_owned(), expected: expected.to_owned() })
    }

    pub(crate) fn require(self, holds: bool, field: &str, expected: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.refuse_value(field, expected)) }
    }

    pub(crate) fn require_len(self, field: &str, len: usize, expected: usize) -> Result<()> {
        let (len, expected) = (len as u64, expected as u64);
        let problem = || Mismatch::Length { field: field.to_owned(), len, expected };
        if len == expected { Ok(()) } else { Err(self.refuse(problem())) }
    }

    pub(crate) fn require_at_least(self, field: &str, len: usize, expected: usize) -> Result<()> {
        self.require_len(field, len.min(expected), expected)
    }

    pub(crate) fn require_shape(self, field: &str, len: usize, shape: Shape) -> Result<()> {
        self.require_len(field, len, shape.rows.saturating_mul(shape.cols))
    }

    /// Refuses if `field` needs more than the `available` of `limit`.
    pub(crate) fn within(
        self,
        field: &str,
        limit: &'static str,
        needed: usize,
        available: usize,
    ) -> Result<()> {
        if needed <= available {
            return Ok(());
        }
        let subject = format!("`{field}` in `{}`", self.name);
        Err(Error::limit(&subject, limit, needed as u64, available as u64))
    }

    /// A grid with a workgroup for each `step` of `len` elements.
    pub(crate) fn grid(self, len: usize, step: u32) -> Result<[u32; 3]> {
        let groups = len.div_ceil(step as usize);
        self.within("the grid", "the range of u32", groups, u32::MAX as usize)?;
        Ok([groups as u32, 1, 1])
    }
}

/// A primitive is several jobs, so the position within one means nothing.
fn without_resume_at(error: Error) -> Error {
    error.resuming_at(None)
}
