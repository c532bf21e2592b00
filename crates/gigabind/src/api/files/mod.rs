//! Arrays in `.npy`, `.npz`, `.safetensors` and raw files of any size, and in sharded checkpoints.
//! It needs the feature `files`.
//!
//! An array in a file can be a kernel's field like any other array. It is streamed, so memory use
//! does not grow with the file. An output replaces the file at its path only once it is complete
//! and synced to disk, so the output may have the same path as the input.
//!
//! ```no_run
//! use gigabind::files::{ArrayFile, ArrayWriter, DType};
//! use gigabind::{Gpu, GpuBindings, Slice, SliceMut};
//!
//! #[derive(GpuBindings)]
//! #[gpu(wgsl = "fn kernel() { half = 0.5 * weight; }")]
//! struct Halve<'a> {
//!     weight: Slice<'a, f32>,
//!     #[gpu(out)]
//!     half: SliceMut<'a, f32>,
//! }
//!
//! let (gpu, model) = (Gpu::new()?, ArrayFile::open("model.safetensors")?);
//! let mut out = ArrayWriter::create("half.safetensors", model.header().clone())?;
//! for array in model.arrays() {
//!     match array.info().dtype {
//!         DType::F32 => _ = gpu.run(Halve { weight: array.as_slice()?, half: out.as_slice_mut()? })?,
//!         _ => out.copy(array)?,
//!     }
//! }
//! out.finish()?;
//! # Ok::<(), gigabind::Error>(())
//! ```

mod archive;
mod array;
mod blocks;
mod container;
mod destination;
mod dtype;
mod header;
mod info;
mod members;
mod npy;
mod output;
mod reader;
mod safetensors;
mod scratch;
mod shards;
mod single;
mod sink;
mod source;
mod transpose;
mod writer;

pub use crate::base::file_problem::{FileProblem, Format};
pub use array::Array;
pub use dtype::{DType, OtherType, TimeUnit};
pub use header::Header;
pub use info::ArrayInfo;
pub use reader::ArrayFile;
pub use writer::ArrayWriter;
