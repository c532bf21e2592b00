//! Everything that needs a device, in one binary. `GIGABIND_DEVICE` picks the device.

mod accumulate;
mod asynchronous;
mod device_arrays;
mod elements;
mod embedded;
mod existing;
mod faults;
#[cfg(feature = "lavapipe")]
mod gl;
mod grids;
mod groups;
mod halos;
mod hygiene;
mod injected;
mod interop;
mod limits;
mod long_jobs;
mod mixes;
mod names;
mod primitives;
mod quads;
mod ranks;
mod refusals;
mod run_time;
mod support;
mod tables;
mod textures;
mod types;
mod workgroup_fields;
