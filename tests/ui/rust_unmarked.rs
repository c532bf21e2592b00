#![allow(unused)]
use gigabind::{GpuBindings, gpu};

fn helper(x: u32) -> u32 { x + 1 }
#[gpu] fn calls_helper(x: &mut u32) { *x = helper(*x); }

fn kernel(x: &mut u32) {}
#[derive(GpuBindings)]
#[gpu(kernel = kernel)]
struct Job<'a> { x: &'a mut [u32] }

#[gpu] fn even(n: u32) -> bool { n == 0 || odd(n - 1) }
#[gpu] fn odd(n: u32) -> bool { n != 0 && even(n - 1) }

fn main() {}
