//! What `#[derive(GpuBindings)]` gives a struct.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use gigabind_codegen::{Program, Signature, Source, Variant};

use crate::argument::Arguments;
use crate::device::layout_entries;
use crate::{Error, Result};

/// The arguments of a kernel. Derive it.
pub trait GpuBindings {
    /// The complete shader that naga checked: the kernel's own text, then the generated code.
    const WGSL: &'static str;

    /// The layout of bind group 0 of [`WGSL`](Self::WGSL): the arrays in field order, then the
    /// parameters.
    fn layout_entries() -> Vec<wgpu::BindGroupLayoutEntry> {
        let interface =
            Self::__kernel().get().map(|it| it.program.generate(&Variant::default()).interface);
        layout_entries(&interface.unwrap_or_default(), 0, false)
    }

    #[doc(hidden)]
    fn __kernel() -> &'static LazyKernel;

    #[doc(hidden)]
    fn __inspect(&self) -> Arguments<'_>;

    #[doc(hidden)]
    fn __lend(&mut self) -> Arguments<'_>;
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

    fn __lend(&mut self) -> Arguments<'_> {
        A::__lend(self)
    }
}

/// A program, and the number that devices know its pipelines by.
#[derive(Debug)]
pub(crate) struct Kernel {
    pub id: u64,
    pub program: Program,
}

impl Kernel {
    pub(crate) fn new(signature: Signature, sources: Vec<Source>) -> Result<Arc<Self>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let kernel = signature.name.clone();
        let program = Program::new(signature, sources).map_err(|problems| {
            let messages: Vec<_> = problems.iter().map(|problem| problem.render(None)).collect();
            Error::Shader { kernel, message: messages.join("\n") }
        })?;
        Ok(Arc::new(Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), program }))
    }

    pub(crate) fn name(&self) -> &str {
        &self.program.signature().name
    }
}

/// A derived kernel, which is read on first use.
#[derive(Debug)]
pub struct LazyKernel {
    signature: fn() -> Signature,
    sources: &'static [(&'static str, &'static str)],
    kernel: OnceLock<Result<Arc<Kernel>>>,
}

impl LazyKernel {
    /// `sources` are each a path and a text.
    pub const fn new(
        signature: fn() -> Signature,
        sources: &'static [(&'static str, &'static str)],
    ) -> Self {
        Self { signature, sources, kernel: OnceLock::new() }
    }

    pub(crate) fn get(&self) -> Result<&Arc<Kernel>> {
        let sources = || self.sources.iter().map(|(path, text)| Source::new(path, text)).collect();
        self.kernel
            .get_or_init(|| Kernel::new((self.signature)(), sources()))
            .as_ref()
            .map_err(Clone::clone)
    }
}
