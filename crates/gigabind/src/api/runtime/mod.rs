//! Kernels whose text or fields are known only at run time.
//!
//! A [`ShaderTask`] runs a complete shader over numbered buffers. A [`Kernel`] is all that the
//! derive gives, with every role and all the chunking. Both are checked as the derive checks, and
//! a mistake is an [`Error::Shader`] with its position.

mod arguments;
pub(super) mod field;
mod kernel;
mod task;

use gigabind_codegen::Source;

use crate::base::{Error, Result, in_compiler};

pub use arguments::Arguments;
pub use field::{Field, Type};
pub use gigabind_codegen::{
    Edge, MAX_CHAINED, MAX_CONSTANT_VALUES, MAX_INLINED_OPERATIONS, MAX_NESTING, MAX_TEXT_BYTES,
    MAX_VARIABLE_BYTES, OutOfRange,
};
pub use kernel::{Kernel, KernelBuilder};
pub use task::{Outputs, ShaderTask};

/// Checks a complete shader that has no fields yet, as naga and the derive would. It needs no device.
/// Messages call it `name`.
///
/// ```
/// let error = gigabind::runtime::check_shader("mine.wgsl", "const a = 1;\nconst b = c;").unwrap_err();
/// assert_eq!(error.position().map(|it| it.line), Some(2));
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn check_shader(name: &str, wgsl: &str) -> Result<()> {
    let sources = [Source::new(name, wgsl)];
    in_compiler(name, || {
        gigabind_codegen::check_standalone(&sources[0])
            .map_err(|problems| Error::shader(name, &problems, &sources))
    })
}
