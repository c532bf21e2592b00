//! Sums, minima and maxima.

mod axes;
mod cols;
mod extreme;
mod into;
mod rows;
mod sum;

pub use axes::{reduce_cols, reduce_cols_async, reduce_rows, reduce_rows_async};
pub(crate) use extreme::find;
pub use extreme::{argmax, argmax_async, argmin, argmin_async, max, max_async, min, min_async};
pub use into::{
    dot_into, dot_into_async, max_into, max_into_async, min_into, min_into_async, sum_into,
    sum_into_async,
};
pub(crate) use rows::shortest_tile;
pub(crate) use sum::sum_of_products;
pub use sum::{dot, dot_async, sum, sum_async, wide_sum, wide_sum_async};
