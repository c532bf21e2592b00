//! A kernel that is built from a signature and text.

use std::sync::Arc;

use gigabind_codegen::{Signature, Source};

use super::field::Field;
use crate::base::{Error, Mismatch, Result, block_on};
use crate::kernel::cached_kernel;
use crate::kernel::checked;

/// A kernel built at run time from WGSL and a list of fields. It runs on any device, and clones are
/// cheap.
///
/// ```
/// use gigabind::Gpu;
/// use gigabind::runtime::{Field, Kernel, Type};
///
/// let kernel = Kernel::builder("scale", "fn kernel() { x *= by; }")
///     .field(Field::array("x", Type::named("f32")?).mutable())
///     .field(Field::parameter("by", Type::of::<f32>()))
///     .build()?;
/// let mut x = [1.0_f32, 2.0];
/// Gpu::new()?.run(kernel.arguments().output("x", &mut x).value("by", &3.0_f32))?;
/// assert_eq!(x, [3.0, 6.0]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(super) inner: Arc<checked::Kernel>,
    /// For each field, its row length or its halo's radius.
    pub(super) extents: Arc<[u64]>,
}

/// Describes a [`Kernel`].
#[derive(Clone, Debug)]
#[must_use]
pub struct KernelBuilder {
    signature: Signature,
    sources: Vec<Source>,
    fields: Vec<Field>,
    shape: Option<String>,
}

impl Kernel {
    /// Starts building a kernel from `wgsl`, which is an item or a workgroup kernel. Error messages
    /// call the kernel `name`.
    pub fn builder(name: &str, wgsl: &str) -> KernelBuilder {
        let signature = Signature { name: name.to_owned(), ..Signature::default() };
        let sources = vec![Source::new(name, wgsl)];
        KernelBuilder { signature, sources, fields: Vec::new(), shape: None }
    }

    /// The complete shader, as [`GpuBindings::WGSL`](crate::GpuBindings::WGSL) gives it.
    pub fn wgsl(&self) -> String {
        self.inner.published().wgsl
    }
}

impl KernelBuilder {
    /// Adds the next field.
    pub fn field(mut self, field: Field) -> Self {
        self.fields.push(field);
        self
    }

    /// Adds shared WGSL code. Error messages call it `name`.
    pub fn include(mut self, name: &str, wgsl: &str) -> Self {
        self.sources.push(Source::new(name, wgsl));
        self
    }

    /// Chooses the function to run, where the text has several.
    pub fn entry(mut self, function: &str) -> Self {
        self.signature.entry = Some(function.to_owned());
        self
    }

    /// Names the field that gives the job's shape.
    pub fn shape(mut self, field: &str) -> Self {
        self.shape = Some(field.to_owned());
        self
    }

    /// Chooses the driver's own float arithmetic, as `#[gpu(fast_math)]` does.
    pub fn fast_math(mut self) -> Self {
        self.signature.fast_math = true;
        self
    }

    /// Checks the text against the fields. No device is needed.
    pub fn build(self) -> Result<Kernel> {
        block_on(self.build_async())
    }

    /// [`build`](Self::build), without blocking.
    pub async fn build_async(self) -> Result<Kernel> {
        let Self { mut signature, sources, fields, shape } = self;
        fields.iter().try_for_each(|field| field.check_roles(&signature.name))?;
        let extents: Arc<[u64]> = fields.iter().map(|field| field.extent).collect();
        signature.fields = fields.iter().map(|field| field.inner.clone()).collect();
        let resolved = fields.iter().map(|field| field.resolve(|name| position(&signature, name)));
        signature.fields = resolved.collect::<Result<_>>()?;
        signature.shape = shape.map(|name| position(&signature, &name)).transpose()?;
        let inner = cached_kernel(signature, sources).await?;
        let (program, known) = (&inner.program, Vec::from_iter(extents.iter().copied().map(Some)));
        let checked = inner.constant_indices.check(program, &known);
        checked.map_err(|problems| Error::shader(inner.name(), &problems, program.sources()))?;
        Ok(Kernel { inner, extents })
    }
}

pub(super) fn position(signature: &Signature, name: &str) -> Result<usize> {
    let unknown =
        || Error::mismatch(&signature.name, Mismatch::UnknownField { field: name.to_owned() });
    signature.fields.iter().position(|field| field.name == name).ok_or_else(unknown)
}
