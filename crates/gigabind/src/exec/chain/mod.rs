//! Runs several kernels in as few passes over their data as can be.
//!
//! [`run`] checks each step as it is added, [`fusion`] joins the element-wise ones, and [`passes`] makes jobs of
//! several stages from the rest.

mod fusion;
mod passes;
pub(super) mod run;
mod step;
