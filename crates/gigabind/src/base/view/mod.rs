//! The parameter types of a kernel in Rust, for roles that need more than a value or a slice.
//!
//! | Role | Parameter |
//! |---|---|
//! | `halo` | [`&Halo<T, D>`](Halo) |
//! | `whole` with `rows` | [`&Rows<T>`](Rows) |
//! | `whole`, written | [`&Scatter<T>`](Scatter) |
//! | `atomic` | [`&Atomic<T>`](Atomic) |
//! | `atomic, unordered` | [`&Unordered<T>`](Unordered) |
//! | A texture | [`&Image<F, D>`](Image) |
//! | No field | [`Item<D>`](Item), [`Team`], or in a workgroup kernel [`Group<X, Y, Z>`](Group) |
//!
//! Each type has a constructor, so that a unit test can call a kernel as an ordinary function.
//!
//! ```
//! use gigabind::gpu;
//! use gigabind::view::{Edge, Halo};
//!
//! #[gpu]
//! fn slope(u: &Halo<f32, 1>, y: &mut f32) {
//!     *y = u.at([1]) - u.get();
//! }
//!
//! let mut y = 0.0;
//! slope(&Halo::new(&[1.0, 4.0, 9.0], [3], [2], 1, Edge::Wrap), &mut y);
//! assert_eq!(y, -8.0);
//! ```

pub(crate) mod group;
pub(crate) mod halo;
mod image;
pub(crate) mod item;
pub(crate) mod tables;

pub use gigabind_codegen::Edge;
pub use group::{Group, Lane, PerLane};
pub use halo::Halo;
pub use image::Image;
pub use item::{Item, Team};
pub use tables::{Atomic, Rows, Scatter, Unordered};
