//! Parallel primitives for [`gigabind`], on data of any size. They use its public API alone.
//!
//! Each takes host or device memory for every array, and works past the device's binding limit and
//! the memory budget. Unless it says otherwise, it takes `u32`, `i32` and `f32`.
//!
//! ```
//! use gigabind_kernels::{inclusive_scan, sort, sum};
//!
//! let gpu = gigabind::Gpu::new()?;
//! let mut on_host = vec![3, 1, 2];
//! sort(&gpu, &mut on_host)?;
//! let mut on_device = gpu.upload(&on_host)?;
//! inclusive_scan(&gpu, &mut on_device)?;
//! assert_eq!(sum(&gpu, &on_device)?, 1 + 3 + 6);
//! # Ok::<(), gigabind::Error>(())
//! ```
//!
//! Arguments that do not fit together are refused before anything is written. After any other error,
//! what a primitive writes is unspecified, and [`resume_at`](gigabind::Error::resume_at) is `None`.
//!
//! Where a function repeats exactly "on one `Gpu`", a memory budget must also have as much left each
//! time, as tiles shrink to fit that.
//!
//! [`Add`], [`Axpy`] and [`Cosine`] are kernels for [`Gpu::run`](gigabind::Gpu::run).

#![forbid(unsafe_code)]

mod add;
mod axpy;
mod cast;
mod common;
mod convolve;
mod cosine;
mod extreme;
mod gather;
mod histogram;
mod matmul;
mod matvec;
mod number;
mod quantise;
mod random;
mod scan;
mod select;
mod softmax;
mod sort;
mod sum;
mod top_k;
mod transpose;
mod tuning;

pub use add::Add;
pub use axpy::Axpy;
pub use cast::{CastTo, cast};
pub use common::Shape;
pub use convolve::convolve;
pub use cosine::Cosine;
pub use extreme::{argmax, argmin, max, min};
pub use gather::gather;
pub use gigabind::runtime::Edge;
pub use histogram::histogram;
pub use matmul::{matmul, matmul_f16};
pub use matvec::matvec;
pub use number::Number;
pub use quantise::{dequantise, quantise};
pub use random::random;
pub use scan::{exclusive_scan, inclusive_scan};
pub use select::{Keep, select};
pub use softmax::softmax;
pub use sort::{sort, sort_by_key};
pub use sum::{dot, sum};
pub use top_k::top_k;
pub use transpose::transpose;
