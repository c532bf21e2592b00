//! GPU compute on wgpu, for data of any size.
//!
//! A kernel is a function in Rust or in WGSL, and one struct describes its arguments. naga checks
//! the whole shader during `cargo check`. The runtime cuts the data into chunks that fit the
//! device, and streams them at close to the speed of the bus. Neither the chunks nor the device's
//! limits change a result, except for how floats round in reductions and atomics. With no GPU, the
//! same program runs on every core of the CPU.
//!
//! ```
//! use gigabind::{Gpu, GpuBindings, gpu};
//!
//! #[derive(GpuBindings)]
//! #[gpu(kernel = add)]
//! struct Add<'a> {
//!     value: &'a mut [f32],
//!     amount: f32,
//! }
//!
//! #[gpu]
//! fn add(value: &mut f32, amount: f32) {
//!     *value += amount;
//! }
//!
//! let mut values = vec![1.0, 2.0, 3.0];
//! Gpu::new()?.run(Add { value: &mut values, amount: 1.0 })?;
//! assert_eq!(values, [2.0, 3.0, 4.0]);
//! # Ok::<(), gigabind::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Write a kernel | [`derive@GpuBindings`], [`macro@gpu`], [`view`], [`derive@GpuType`], [`Rng`] |
//! | Run it | [`Gpu`], [`GpuBuilder`], [`Job`], [`Error`] |
//! | Keep data on the device | [`GpuVec`], [`GpuList`], [`Slice`], [`SliceMut`], [`Texture`] |
//! | Run several kernels in one pass | [`Gpu::chain`] |
//! | Cross the bus at full speed | [`PinnedVec`] |
//! | Build a kernel at run time | [`runtime`] |
//! | Use several devices or machines | [`GpuGroup`], [`Network`] |
//!
//! | Feature | What it adds |
//! |---|---|
//! | `cpu`, on by default | The CPU backend, which runs kernels where there is no GPU |
//! | `files` | The module `files`: arrays in `.npy`, `.npz`, `.safetensors` and raw files, and sharded checkpoints |
//! | `glam` | The vectors and matrices of glam 0.34 as elements |
//! | `num-complex` | The complex numbers of num-complex 0.4 as elements |
//! | `ndarray` | The arrays and views of ndarray 0.17 as fields |
//! | `image` | The buffers of image 0.25 as fields and textures |
//! | `fault-injection` | The module `injection`: a device that fails on purpose, or stands in for another platform's |

// These are layers, lowest first. Each imports only those before it, and `tests/layers.rs` checks that.
mod base;

mod kernel;

mod plan;

mod command;

mod backend;

mod exec;

mod api;

pub use api::bindings::{GpuBindings, KernelArguments};
pub use api::builder::GpuBuilder;
pub use api::chain::{Chain, ChainArray};
#[cfg(feature = "files")]
pub use api::files;
pub use api::gpu::Gpu;
pub use api::group::GpuGroup;
#[cfg(feature = "image")]
pub use api::images::{ImageFormat, ImagePixel, TexturePixel};
pub use api::job::Job;
pub use api::list::GpuList;
pub use api::native::NativeArrays;
pub use api::pinned::PinnedVec;
pub use api::runtime;
pub use api::slice::{Slice, SliceMut};
pub use api::texture::{ChannelOrder, Texture, Texture1d, Texture2d, Texture3d};
pub use api::vec::GpuVec;
pub use base::element::{GpuType, zeroed_vec};
pub use base::error::{Error, Fault, Result, SourcePosition};
pub use base::float8::{f8_e4m3, f8_e5m2};
pub use base::formats;
pub use base::info::{Capacity, DeviceInfo, KernelInfo};
#[cfg(feature = "fault-injection")]
pub use base::injection;
pub use base::mismatch::Mismatch;
pub use base::network::Network;
pub use base::numeric::{Float, Integer, Number};
pub use base::random::Rng;
pub use base::report::{Engine, JobPlan, Progress, Report};
pub use base::sampler::TextureSampler;
pub use base::settings::Tuning;
pub use base::sync::mode::block_on;
pub use base::sync::task::Task;
pub use base::view;
pub use gigabind_codegen::Strategy;
pub use half::{bf16, f16};
pub use {bytemuck, wgpu};

/// A kernel runs once for each item, and sees what each field's role gives it. With `#[gpu(kernel = path)]` it is a
/// [function in Rust](macro@gpu). With `wgsl` or `shader` it is `fn kernel()` in WGSL, which sees this:
///
/// | Field | The kernel sees |
/// |---|---|
/// | `a: T` | `a`, a parameter |
/// | `#[gpu(scalar)] a: Slice<T>` | `a`, a parameter that may lie on the device |
/// | `x: &[T]` | `x`, this item's element |
/// | `y: &mut [T]` | `y`, to read and assign |
/// | `#[gpu(rows = n)] m: &[T]` or `&mut [T]` | `m_at(k)`, `m_set(k, v)`, `m_len()`: its own `n` elements |
/// | `#[gpu(ragged = starts)] v: &[T]` or `&mut [T]` | The same, for the row that `#[gpu(offsets)] starts: &[u32]` gives |
/// | `#[gpu(halo = r, edge = clamp)] u: &[T]` | `u`, and `u_at(d)` for `d` in `-r..=r` |
/// | `#[gpu(whole)] t: &[T]` or `&mut [T]` | `t_at(j)`, `t_set(j, v)`, `t_len()` |
/// | `#[gpu(reduce = sum)] s: &mut T` | `s`, which takes this item's share |
/// | `#[gpu(atomic)] b: &mut [T]` | `b_len()`, and one of `b_add(j, v)`, `b_min` and `b_max` |
/// | `#[gpu(atomic, unordered)] c: &mut [T]` | `c_fetch_add(j, v)`, `c_compare_exchange(j, expected, v)` and the like |
/// | `#[gpu(append)] h: &mut Vec<T>` or `&mut GpuList<T>` | `h_push(v)` |
/// | `t: &Texture2d<F>` or `&mut` | `t`, `t_load(p)`, `t_store(p, v)`, `t_sample(uv)`, `t_size()` |
///
/// `rows` and `whole` fields of scalars also have `m_at4(q)` and `m_set4(q, v)`, which load and
/// store four elements at once.
///
/// A kernel that calls `team_lane()`, `team_size()`, `team_sum(v)`, `team_min(v)` or `team_max(v)`
/// runs each item on a *team* of lanes (GPU threads), which divide a long row among them.
///
/// A *workgroup kernel* is a shader with its own `@compute` entry point, or a function that takes a
/// [`view::Group`]. It runs with [`Gpu::dispatch`]. In WGSL, it sees an array that has no role as a
/// plain `array<T>`. A struct with no shader only declares bindings.
///
/// `debug_print(a, b, …)` prints its arguments from any device.
///
/// In place of a slice, a field can be a [`Slice`] or [`SliceMut`], which also accept device
/// memory. It can also be an ndarray or an image, which supplies its shape.
///
/// A field has these further options:
///
/// - `out` discards the old contents, so that they are not uploaded.
/// - `name = "…"` renames the field in WGSL.
/// - `as = Type` spells out a type that is written as an alias.
/// - `out_of_range = zero` makes a read out of range give zero, and drops such a write. Without it,
///   either is an [`Error::Fault`].
///
/// The struct's options are `kernel = path`, `wgsl = "…"` or `shader = "path"`;
/// `include = ["path", …]`, `entry = "name"`, `shape = field`, `types(T = [u32, f32])`,
/// `fast_math`, `skip_zero_init`, `declarations` and `crate = path`. With `new` it gets a
/// constructor whose arguments need no `.into()`. The guide is `docs/kernels.md`.
pub use gigabind_derive::GpuBindings;

/// Data keeps its Rust layout, and the generated shader code converts it: `[f32; 3]` is 12 bytes in
/// memory and a `vec3<f32>` in the kernel. Implicit padding in the struct is a build error.
///
/// ```
/// #[derive(Clone, Copy, gigabind::GpuType)]
/// #[repr(C)]
/// struct Particle {
///     position: [f32; 3],
///     #[gpu(name = "kind")]
///     r#type: u16,
///     flags: [u8; 2],
/// }
/// ```
pub use gigabind_derive::GpuType;

/// A function with `#[gpu]` can be a kernel, or be called from one. It stays an ordinary function,
/// which host code and tests can call. A struct selects it with `#[gpu(kernel = path)]`, and the
/// function's parameters are named after that struct's fields.
///
/// ```
/// use gigabind::{Gpu, GpuBindings, gpu};
///
/// #[gpu]
/// const LIMIT: f32 = 10.0;
///
/// #[gpu]
/// fn scale(value: &mut f32, by: f32) {
///     *value = (*value * by).min(LIMIT);
/// }
///
/// #[derive(GpuBindings)]
/// #[gpu(kernel = scale)]
/// struct Scale<'a> {
///     value: &'a mut [f32],
///     by: f32,
/// }
///
/// let mut values = [1.0, 8.0];
/// Gpu::new()?.run(Scale { value: &mut values, by: 2.0 })?;
/// assert_eq!(values, [2.0, 10.0]);
/// # Ok::<(), gigabind::Error>(())
/// ```
///
/// Every function, constant, struct and enum that a kernel uses needs `#[gpu]`, except a struct
/// that derives [`GpuType`]. On an inline module, the attribute covers all such items inside, with
/// their methods, traits and operators. `#[gpu(host)]` exempts one item of that module.
/// `#[gpu(crate = path)]` says where gigabind is, if the dependency is renamed.
///
/// [`view`] has the parameter types for halos, atomics and the other roles. The guide is
/// `docs/rust.md`.
pub use gigabind_derive::gpu;

/// What the macros expand to. It is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use std::format;
    pub use std::option::Option;
    pub use std::vec::Vec;

    pub use gigabind_codegen::{
        Access, Edge, Field, Format, OutOfRange, Reduction, Role, Signature, Source, TextureType,
        Type,
    };
    pub use gigabind_derive::resume;
    #[cfg(feature = "glam")]
    pub use glam;
    pub use half::{bf16, f16};
    #[cfg(feature = "num-complex")]
    pub use num_complex::Complex;

    pub use crate::__gigabind_unmarked as unmarked;
    pub use crate::base::element::zero;
    pub use crate::base::float8::{f8_e4m3, f8_e5m2};
    pub use crate::base::native::audit::{Declared, agree, id_of, same_type};
    pub use crate::base::native::block::{NativeField, NativeKernel, fold, vectorised};
    pub use crate::base::native::lanes;
    pub use crate::base::operands::{AnyOperands, Operands};
    pub use crate::base::printing::{Printer, Stream, printed_list};
    pub use crate::base::{formats, view};
    pub use crate::exec::argument::{Argument, Arguments, Call, extent};
    pub use crate::kernel::checked::HostCode;
    pub use crate::kernel::derived::{LazyKernel, inline, translated};

    pub mod bounds {
        pub use crate::base::numeric::{Float, Integer, Number};
    }

    pub const BOOL: Type = Type::Scalar(gigabind_codegen::Scalar::Bool);
}

/// Answers for an item that has no macro of its own, so that the one that asks can say so.
#[doc(hidden)]
#[macro_export]
macro_rules! __gigabind_unmarked {
    ([$($resume:tt)*] $($state:tt)*) => { $($resume)*! { $($state)* ? } };
}
