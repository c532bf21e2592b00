//! The kernel of a struct that derives `GpuBindings`.

use std::sync::{Arc, OnceLock};

use gigabind_codegen::{Signature, Source};

use super::checked::Kernel;
use crate::base::Result;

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
        let kernel = self.kernel.get_or_init(|| Kernel::new((self.signature)(), sources()));
        kernel.as_ref().map_err(Clone::clone)
    }
}
