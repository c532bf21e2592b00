//! Checks the Rust of a kernel, and translates it to WGSL.
//!
//! | Module | Its job |
//! |---|---|
//! | `front` | Reads marked items: their names, types and signatures, and the code that has rustc confirm them |
//! | `infer` | Gives each expression of a function its type, and refuses what a device cannot run |
//! | `ir` | The checked items, as they travel from one macro to the next |
//! | `builtins` | The methods of `core`, glam and the views, themselves written in Rust |
//! | `lower` | Specialises a kernel for its fields, and prints it |
//! | `lanes` | Prints a kernel that loops as Rust that runs several items at once |
//!
//! This crate is a part of `gigabind` and has no stable API of its own.

#![forbid(unsafe_code)]
#![expect(
    missing_debug_implementations,
    reason = "syn's `Debug` would slow every user's first build"
)]

mod builtins;
mod front;
mod infer;
mod ir;
mod lanes;
mod lower;
mod stop;

pub use front::{
    Answer, Context, Crates, Definition, Evidence, Imports, define, is_for_kernels, is_host_only,
    path_key, proof_of_trait, used_paths,
};
pub use ir::{Id, Items, Location};
pub use lower::{Argument, Binding, Request, Translation, translate};
pub use stop::Stop;
