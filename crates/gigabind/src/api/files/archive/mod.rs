//! `.npz`: a zip archive with a `.npy` file for each array.

mod member;
pub(super) mod reader;
pub(super) mod writer;
