//! Element types, and the arrays that hold them on either side of the bus.

mod arrays;
pub(crate) mod element;
pub(crate) mod file_block;
pub(crate) mod number;
pub(crate) mod pinned;
pub(crate) mod slice;
pub(crate) mod texture;
pub(crate) mod vec;
