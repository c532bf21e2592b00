//! What `#[derive(GpuBindings)]` gives a struct.

use crate::backend::layout_entries;
use crate::base::Result;
use crate::exec::{Arguments, Call};
use crate::kernel::LazyKernel;

/// A struct that holds the arguments of a kernel. Implement it with `#[derive(GpuBindings)]`.
pub trait GpuBindings {
    /// The complete shader: the kernel's own text, then the generated code.
    ///
    /// For a struct with no shader, the text has only declarations. A workgroup kernel with no
    /// roles keeps its own entry point. In both cases you can use the text in a wgpu pipeline of
    /// your own; see [`Gpu::bind_group`](crate::Gpu::bind_group).
    const WGSL: &'static str;

    /// The layout of bind group 0 of [`WGSL`](Self::WGSL): the arrays in field order, then the
    /// parameters.
    fn layout_entries() -> Vec<wgpu::BindGroupLayoutEntry> {
        let interface = Self::__kernel().get().map(|it| it.published().interface);
        layout_entries(&interface.unwrap_or_default(), 0, false)
    }

    #[doc(hidden)]
    fn __kernel() -> &'static LazyKernel;

    #[doc(hidden)]
    fn __inspect(&self) -> Arguments<'_>;

    #[doc(hidden)]
    fn __reborrow(&mut self) -> Arguments<'_>;
}

/// Lets a job be run again, or resumed, with the same arguments.
impl<A: GpuBindings> GpuBindings for &mut A {
    const WGSL: &'static str = A::WGSL;

    fn __kernel() -> &'static LazyKernel {
        A::__kernel()
    }

    fn __inspect(&self) -> Arguments<'_> {
        A::__inspect(self)
    }

    fn __reborrow(&mut self) -> Arguments<'_> {
        A::__reborrow(self)
    }
}

/// What a [`Gpu`](crate::Gpu) can run: a struct that derives [`GpuBindings`], or the
/// [`Arguments`](crate::runtime::Arguments) of a kernel that was built at run time.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the arguments of a kernel",
    note = "give the struct `#[derive(GpuBindings)]`",
    note = "if it has that and is generic, use only the types that it lists, or add `where {Self}: GpuBindings` to your function"
)]
pub trait KernelArguments {
    #[doc(hidden)]
    fn __to_inspect(&self) -> Result<Call<'_>>;

    #[doc(hidden)]
    fn __to_run(&mut self) -> Result<Call<'_>>;
}

impl<A: GpuBindings> KernelArguments for A {
    fn __to_inspect(&self) -> Result<Call<'_>> {
        Ok(Call::new(A::__kernel().get()?, self.__inspect()))
    }

    fn __to_run(&mut self) -> Result<Call<'_>> {
        Ok(Call::new(A::__kernel().get()?, self.__reborrow()))
    }
}
