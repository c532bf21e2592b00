use gigabind::{Gpu, GpuBindings};

#[derive(GpuBindings)]
#[gpu(types(T = [u32, f32]), wgsl = "fn kernel() { x += x; }")]
struct Double<'a, T> { x: &'a mut [T] }

fn unbounded<T>(gpu: &Gpu, x: &mut [T]) { gpu.run(Double { x }).unwrap(); }

fn bounded<'a, T>(gpu: &Gpu, x: &'a mut [T]) where Double<'a, T>: GpuBindings { gpu.run(Double { x }).unwrap(); }

fn main() {}
