//! Arrays in `.npy`, `.safetensors` and raw files of any size. It needs the feature `files`.
//!
//! Arrays stream in blocks, so memory does not grow with the file. What is written replaces its path
//! only once it is whole and on the disk, so the output may be the input.
//!
//! ```no_run
//! use gigabind::files::{ArrayFile, ArrayWriter, DType};
//! use gigabind::{Gpu, GpuBindings};
//!
//! #[derive(GpuBindings)]
//! #[gpu(wgsl = "fn kernel() { weight *= 0.5; }")]
//! struct Halve<'a> {
//!     weight: &'a mut [f32],
//! }
//!
//! let (gpu, model) = (Gpu::new()?, ArrayFile::open("model.safetensors")?);
//! let mut out = ArrayWriter::create("half.safetensors", model.header().clone())?;
//! for array in model.arrays() {
//!     match array.info().dtype {
//!         DType::F32 => out.map(array, |_, weight| gpu.run(Halve { weight }).map(drop))?,
//!         _ => out.copy(array)?,
//!     }
//! }
//! out.finish()?;
//! # Ok::<(), gigabind::Error>(())
//! ```

mod blocks;
mod destination;
mod dtype;
mod encode;
mod header;
mod npy;
mod reader;
mod safetensors;
mod source;
mod writer;

pub use crate::base::file_problem::{FileProblem, Format};
pub use dtype::{DType, OtherType};
pub use header::{ArrayInfo, Header};
pub use reader::{Array, ArrayFile};
pub use writer::ArrayWriter;
