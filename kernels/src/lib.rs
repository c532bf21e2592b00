//! Ready-made kernels for [`gigabind`], built on its public API alone.
//!
//! Each takes host or device memory, through `.into()`.
//!
//! ```
//! use gigabind_kernels::Axpy;
//!
//! let gpu = gigabind::Gpu::new()?;
//! let x = gpu.upload(&[1.0, 2.0])?;
//! let mut y = vec![10.0, 20.0];
//! gpu.run(Axpy { a: 2.0, x: (&x).into(), y: (&mut y).into() })?;
//! assert_eq!(y, [12.0, 24.0]);
//! # Ok::<(), gigabind::Error>(())
//! ```

#![forbid(unsafe_code)]

mod add;
mod axpy;
mod cosine;

pub use add::Add;
pub use axpy::Axpy;
pub use cosine::Cosine;
