//! Everything that needs a device, in one binary. With no device, these tests fail.

mod accumulate;
mod asynchronous;
mod device_arrays;
mod elements;
mod faults;
mod groups;
mod halos;
mod hygiene;
mod interop;
mod limits;
mod long_jobs;
mod mixes;
mod names;
mod refusals;
mod support;
mod tables;
mod types;
