//! Everything that needs a device, in one binary. `GIGABIND_DEVICE` picks the device.

mod accumulate;
mod asynchronous;
mod callers;
mod cpu_backend;
mod device_arrays;
mod drift;
mod elements;
mod existing;
mod faults;
mod floats;
mod foreign_shaders;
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
mod out_of_range;
mod parts;
mod primitives;
mod quads;
mod ranks;
mod refusals;
mod run_time;
mod shader_size;
mod support;
mod tables;
mod textures;
mod types;
mod workgroup_fields;
