#![allow(unused)]
use gigabind::view::{Halo, Scatter, Team, Unordered};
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
#[gpu] fn mixed_tuple(x: &mut u32) { let mut both = (x, 1_u32); std::mem::replace(&mut both.1, 2); }
#[gpu] fn before_zip(x: &mut u32) { for _ in (0..9_u32).map(|_| *x += 1).zip(0..2_u32) {} }
#[gpu] fn before_rev(x: &mut u32) { for _ in (0..9_u32).map(|_| *x += 1).take(2).rev() {} }
#[gpu] fn endless(x: &mut u32) { *x = (0_u32..).enumerate().step_by(2).take(3).count() as u32; }
#[gpu] fn own_copy(team: Team, x: &mut u32) { let mut all = [0; 4]; team.fill(&mut all, |_| 1); *x = all[3]; }
#[gpu] fn nested(team: Team, x: &mut u32) { *x = team.sum(4, |_| team.sum(4, |_| 1)); }
with_x! {
    MixedTuple = [mixed_tuple], BeforeZip = [before_zip], BeforeRev = [before_rev], Endless = [endless],
    OwnCopy = [own_copy], Nested = [nested],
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

#[gpu] fn two_loops(team: Team, table: &Scatter<u32>) { team.for_each(9, |k| table.set(k, 1)); team.for_each(4, |k| table.set(k + 5, 2)); }
#[gpu] fn repeated(team: Team, table: &Scatter<u32>) { for n in 0..2_usize { team.for_each(9, |k| table.set(k + n, n as u32)); } }
#[derive(GpuBindings)]
#[gpu(kernel = two_loops)]
struct TwoLoops<'a> { #[gpu(whole)] table: &'a mut [u32] }
#[derive(GpuBindings)]
#[gpu(kernel = repeated)]
struct Repeated<'a> { #[gpu(whole)] table: &'a mut [u32] }

fn main() {}
