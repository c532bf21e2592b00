//! Kernels whose text or fields are known only at run time.
//!
//! A [`ShaderTask`] runs a complete shader on buffers that are bound by number. A [`Kernel`] has
//! everything that `#[derive(GpuBindings)]` offers, including roles and chunking. Both get the same
//! checks as the derive makes, and a mistake is an [`Error::Shader`] with its position.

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

/// Validates a complete shader with naga's checks and the derive's. It needs no fields and no
/// device. Error messages call the shader `name`.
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
