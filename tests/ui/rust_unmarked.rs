#![allow(unused)]
use gigabind::{GpuBindings, gpu};

fn helper(x: u32) -> u32 { x + 1 }
#[gpu] fn calls_helper(x: &mut u32) { *x = helper(*x); }

fn kernel(x: &mut u32) {}
#[derive(GpuBindings)]
#[gpu(kernel = kernel)]
struct Job<'a> { x: &'a mut [u32] }

fn main() {}
