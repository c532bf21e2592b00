//! The kernel of a struct that derives `GpuBindings`.

use std::sync::{Arc, OnceLock};

use gigabind_codegen::{Failure, Literal, Origin, Signature, Source};

use super::checked::{HostCode, Kernel};
use crate::base::Result;

/// A derived kernel, which is read on first use.
#[derive(Debug)]
pub struct LazyKernel {
    signature: fn() -> Signature,
    sources: fn() -> Vec<Source>,
    host: HostCode,
    kernel: OnceLock<Result<Arc<Kernel>>>,
}

impl LazyKernel {
    /// Native code is left out of a program that cannot run it, or could not turn its panics into errors.
    pub const fn new(
        signature: fn() -> Signature,
        sources: fn() -> Vec<Source>,
        host: HostCode,
    ) -> Self {
        let native = if cfg!(all(feature = "cpu", panic = "unwind")) { host.native } else { None };
        Self { signature, sources, host: HostCode { native, ..host }, kernel: OnceLock::new() }
    }

    pub(crate) fn get(&self) -> Result<&Arc<Kernel>> {
        let kernel = self
            .kernel
            .get_or_init(|| Kernel::new((self.signature)(), (self.sources)(), self.host));
        kernel.as_ref().map_err(Clone::clone)
    }
}

/// The source of a shader that is written as `token` in a Rust file.
pub fn inline(text: &str, (file, line, column): (&str, usize, usize), token: &str) -> Source {
    let literal = Literal { file: file.to_owned(), line, column, token: token.to_owned() };
    Source { literal: Some(literal), ..Source::new("wgsl", text) }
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
