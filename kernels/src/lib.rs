//! Parallel primitives for [`gigabind`], on data of any size. They use only gigabind's public API.
//!
//! Every array may be in host or device memory, and may exceed the device's binding limit and the
//! memory budget. Functions that compare or move elements take any [`Element`]. Functions that add
//! them take a [`Number`].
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
//! Each function has an `_async` form, which is the one to use in a browser.
//!
//! Arguments that do not fit together are refused before anything is written. After any other error,
//! what a primitive writes is unspecified, and [`resume_at`](gigabind::Error::resume_at) is `None`.
//!
//! A function that is *deterministic* gives the same bits on every run. Where that is promised "on
//! one `Gpu`", the same amount of any memory budget must also be free on each run, as tiles shrink
//! to fit it.
//!
//! [`Add`], [`Axpy`] and [`Cosine`] are kernels for [`Gpu::run`](gigabind::Gpu::run).

#![forbid(unsafe_code)]

mod add;
mod axpy;
mod cast;
mod common;
mod convolve;
mod cosine;
mod element;
mod gather;
mod gemm;
mod histogram;
mod kind;
mod quantise;
mod random;
mod reduce;
mod runs;
mod scan;
mod select;
mod softmax;
mod sort;
mod test_lengths;
mod top_k;
mod transpose;
mod tuning;

pub use add::Add;
pub use axpy::Axpy;
pub use cast::{CastTo, cast, cast_async};
pub use common::{Reduction, Shape};
pub use convolve::{convolve, convolve_async};
pub use cosine::Cosine;
pub use element::{Element, Factor, Number, Real, Unsigned, WidensTo};
pub use gather::{gather, gather_async};
pub use gemm::{
    Gemm, Layout, matmul, matmul_async, matmul_f16, matmul_f16_async, matvec, matvec_async,
};
pub use gigabind::runtime::Edge;
pub use histogram::{histogram, histogram_async};
pub use quantise::{dequantise, dequantise_async, quantise, quantise_async};
pub use random::{random, random_async};
pub use reduce::{
    argmax, argmax_async, argmin, argmin_async, dot, dot_async, dot_into, dot_into_async, max,
    max_async, max_into, max_into_async, min, min_async, min_into, min_into_async, reduce_cols,
    reduce_cols_async, reduce_rows, reduce_rows_async, sum, sum_async, sum_into, sum_into_async,
    wide_sum, wide_sum_async,
};
pub use runs::{reduce_by_key, reduce_by_key_async, unique, unique_async};
pub use scan::{
    exclusive_scan, exclusive_scan_async, exclusive_scan_into, exclusive_scan_into_async,
    inclusive_scan, inclusive_scan_async, inclusive_scan_into, inclusive_scan_into_async,
    segmented_exclusive_scan, segmented_exclusive_scan_async, segmented_inclusive_scan,
    segmented_inclusive_scan_async,
};
pub use select::{Keep, select, select_async, select_into, select_into_async};
pub use softmax::{softmax, softmax_async};
pub use sort::{
    argsort, argsort_async, sort, sort_async, sort_bits, sort_bits_async, sort_by_key,
    sort_by_key_async, sort_by_key_bits, sort_by_key_bits_async,
};
pub use test_lengths::tile_lengths;
pub use top_k::{top_k, top_k_async};
pub use transpose::{transpose, transpose_async};
