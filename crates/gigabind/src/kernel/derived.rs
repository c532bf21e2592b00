//! The kernel of a struct that derives `GpuBindings`.

use std::sync::{Arc, OnceLock};

use gigabind_codegen::{Failure, Origin, Signature, Source};

use super::checked::Kernel;
use crate::base::{NativeKernel, Result};

/// A derived kernel, which is read on first use.
#[derive(Debug)]
pub struct LazyKernel {
    signature: fn() -> Signature,
    sources: fn() -> Vec<Source>,
    native: Option<NativeKernel>,
    kernel: OnceLock<Result<Arc<Kernel>>>,
}

impl LazyKernel {
    /// Native code is left out of a program that cannot run it, or could not turn its panics into errors.
    pub const fn new(
        signature: fn() -> Signature,
        sources: fn() -> Vec<Source>,
        native: Option<NativeKernel>,
    ) -> Self {
        let native = if cfg!(all(feature = "cpu", panic = "unwind")) { native } else { None };
        Self { signature, sources, native, kernel: OnceLock::new() }
    }

    pub(crate) fn get(&self) -> Result<&Arc<Kernel>> {
        let kernel = self
            .kernel
            .get_or_init(|| Kernel::new((self.signature)(), (self.sources)(), self.native));
        kernel.as_ref().map_err(Clone::clone)
    }
}

/// An [`Origin`] as constant data: its bytes, its place, the name of its failure, and a panic's message.
type OriginRow<'a> = (usize, usize, &'a str, u32, u32, &'a str, &'a str);

/// The sources of a kernel that was translated from Rust.
pub fn translated(path: &str, text: &str, origins: &[OriginRow]) -> Vec<Source> {
    let origin = |&(start, end, file, line, column, kind, message): &OriginRow| {
        let failure = match kind {
            "Index" => Some(Failure::Index),
            "End" => Some(Failure::End),
            "Start" => Some(Failure::Start),
            "Panic" => Some(Failure::Panic(message.to_owned())),
            _ => None,
        };
        Origin { bytes: start..end, file: file.to_owned(), line, column, failure }
    };
    vec![Source::translated(path, text, origins.iter().map(origin).collect())]
}
