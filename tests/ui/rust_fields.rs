#![allow(unused)]
use gigabind::view::{Halo, Team, Unordered};
use gigabind::{GpuBindings, Number, gpu};

#[gpu] fn add(value: &mut f32, amount: f32) { *value += amount; }

#[derive(GpuBindings)]
#[gpu(kernel = add)]
struct Renamed<'a> { value: &'a mut [f32], offset: f32 }

#[derive(GpuBindings)]
#[gpu(kernel = add)]
struct Retyped<'a> { value: &'a mut [u32], amount: f32 }

#[derive(GpuBindings)]
#[gpu(kernel = add)]
struct ReadOnly<'a> { value: &'a [f32], amount: f32 }

#[derive(GpuBindings)]
#[gpu(kernel = add)]
struct OneMore<'a> { value: &'a mut [f32], other: &'a [f32], amount: f32 }

#[derive(GpuBindings)]
#[gpu(kernel = add, wgsl = "fn kernel() { value += amount; }")]
struct BothLanguages<'a> { value: &'a mut [f32], amount: f32 }

#[derive(GpuBindings)]
#[gpu(kernel = add)]
struct WithTexture<'a> { value: &'a mut [f32], amount: f32, image: &'a gigabind::Texture2d<gigabind::formats::R32Float> }

#[gpu] fn look_up(value: &mut f32, table: &[f32]) { *value = table[1]; }
#[derive(GpuBindings)]
#[gpu(kernel = look_up)]
struct Zeros<'a> { value: &'a mut [f32], #[gpu(whole, out_of_range = zero)] table: &'a [f32] }

#[gpu] fn slope(u: &Halo<f32, 2>, y: &mut f32) { *y = u.at([2, 0]); }
#[derive(GpuBindings)]
#[gpu(kernel = slope)]
struct OneAxis<'a> { #[gpu(halo = 2, edge = clamp)] u: &'a [f32], y: &'a mut [f32] }

/// Declares a struct with one field for each of these kernels.
macro_rules! with_x {
    ($($name:ident = [$($kernel:tt)*],)*) => { $(#[derive(GpuBindings)] #[gpu(kernel = $($kernel)*)] struct $name<'a> { x: &'a mut [u32] })* };
}
#[gpu] const SEVEN: u32 = 7;
#[gpu] fn gives(x: &mut u32) -> u32 { *x }
#[gpu] fn twice(x: &mut u32, _x: &mut u32) {}
#[gpu] fn generic<T: Number>(x: &mut T) { *x += T::ONE; }
#[gpu] fn undecided<const N: usize>(x: &mut u32) { *x = N as u32; }
#[gpu] fn pattern(x: &mut u32, (a, b): (u32, u32)) {}
#[gpu] fn explosive(x: &mut u32) {
    let a = |x: u32| x * x + 1;
    let b = |x| a(a(a(a(a(a(a(a(a(a(x))))))))));
    let c = |x| b(b(b(b(b(b(b(b(b(b(x))))))))));
    let d = |x| c(c(c(c(c(c(c(c(c(c(x))))))))));
    let e = |x| d(d(d(d(d(d(d(d(d(d(x))))))))));
    let f = |x| e(e(e(e(e(e(e(e(e(e(x))))))))));
    *x = f(f(f(*x)));
}
with_x! {
    Constant = [SEVEN], Gives = [gives], Twice = [twice], Turbofish = [generic::<u32>],
    Undecided = [undecided], Pattern = [pattern], Explosive = [explosive],
}

#[gpu] fn most(a: u32, b: u32) -> u32 { a.max(b) }
#[gpu] fn best(x: f32, top: &mut f32) { *top = x; }
#[derive(GpuBindings)]
#[gpu(kernel = best)]
struct OtherType<'a> { x: &'a [f32], #[gpu(reduce = most, identity = SEVEN)] top: &'a mut f32 }

#[derive(GpuBindings)]
#[gpu(kernel = best)]
struct IdentityInWgsl<'a> { x: &'a [f32], #[gpu(reduce = most, identity = "0.0")] top: &'a mut f32 }

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { top = x; }")]
struct IdentityInRust<'a> { x: &'a [u32], #[gpu(reduce = most, identity = SEVEN)] top: &'a mut u32 }

#[gpu] fn normalise(team: Team, row: &mut [f32]) { let first = row[0]; team.update(row, |_, it| it / first); }
#[derive(GpuBindings)]
#[gpu(kernel = normalise)]
struct Race<'a> { #[gpu(rows = 64)] row: &'a mut [f32] }

#[gpu] fn claim(team: Team, counts: &Unordered<u32>, rank: &mut u32) { *rank = counts.fetch_add(0, team.sum(4, |_| 1)); }
#[derive(GpuBindings)]
#[gpu(kernel = claim)]
struct EveryLane<'a> { #[gpu(atomic, unordered)] counts: &'a mut [u32], rank: &'a mut [u32] }

fn main() {}
