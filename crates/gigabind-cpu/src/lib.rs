//! Runs a naga compute shader on every core of the CPU, in safe Rust.
//!
//! A shader is flattened into steps on 32-bit words, and each step runs for up to 1,024 invocations
//! at once with the widest vectors that the host has. A workgroup moves in lockstep, so barriers
//! are free.
//!
//! ```
//! use gigabind_cpu::{Dispatch, Kernel, Memory, Options, Resource, naga};
//!
//! let module = naga::front::wgsl::parse_str(
//!     "@group(0) @binding(0) var<storage, read_write> squares: array<u32>;
//!      @compute @workgroup_size(2)
//!      fn main(@builtin(global_invocation_id) id: vec3<u32>) { squares[id.x] = id.x * id.x; }",
//! )?;
//! let info = naga::valid::Validator::new(Default::default(), Default::default()).validate(&module)?;
//! let kernel = Kernel::compile(&module, &info, "main", &Options::default())?;
//!
//! let mut squares = [0; 4];
//! kernel.run(&Dispatch::new([2, 1, 1]), vec![Resource::Buffer(Memory::Write(&mut squares))])?;
//! assert_eq!(squares, [0, 1, 4, 9]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod code;
mod error;
mod kernel;
mod lanes;
mod lower;
mod machine;
mod ops;
mod races;
mod resource;
mod schedule;

pub use error::{Access, CompileError, Fault, FaultKind, RunError};
pub use kernel::{Checks, Dispatch, Kernel, Options, Pool};
pub use naga;
pub use races::TableAccesses;
pub use resource::{Address, Memory, Resource, Sampler, TexelFormat, Texture, atomics};

/// The most invocations in a workgroup.
pub const MAX_WORKGROUP_SIZE: u32 = lanes::MOST_LANES as u32;

/// The invocations in a subgroup.
pub const SUBGROUP_SIZE: u32 = lanes::BLOCK_LANES as u32;
