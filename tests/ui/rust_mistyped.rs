//! What is not valid Rust gets rustc's error, and none of ours beside it.
#![allow(unused)]

#[gigabind::gpu] fn add(value: &mut f32, amount: u32) { *value = amount; }

#[derive(gigabind::GpuBindings)]
#[gpu(kernel = add)]
struct Add<'a> { value: &'a mut [f32], amount: u32 }

fn main() {}
