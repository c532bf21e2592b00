#![allow(unused)]
use gigabind::gpu;

#[gpu] static COUNT: u32 = 1;
#[gpu] type Real = f32;
struct Plain;
#[gpu] impl Plain {}
#[gpu(fast)] fn with_option() {}

#[gpu(wgsl = "fn kernel() { x += 1u; }")]
struct WithNoDerive<'a> { x: &'a mut [u32] }

#[gpu] async fn asynchronous() {}
#[gpu] #[unsafe(no_mangle)] fn with_attribute() {}
#[gpu] fn recursive(n: u32) -> u32 { if n == 0 { 0 } else { recursive(n - 1) } }
#[gpu] fn bounded_lifetime<'a, 'b: 'a>(a: &'a u32, b: &'b u32) {}
#[gpu] fn const_flag<const ON: bool>() {}
#[gpu] fn other_bound<T: std::ops::Add>(x: T) {}
#[gpu] fn unbounded<T: Copy + PartialEq>(a: T) -> bool { a == a }
#[gpu] fn pointer(x: *const u32) {}
#[gpu] fn signed_size(x: isize) {}
#[gpu] fn boxed(x: Box<u32>) {}
#[gpu] fn fallible() -> Result<u32, u32> { Ok(1) }

#[gpu] const ROOT: u32 = 17_u32.isqrt();
#[gpu] const LIST: &[u32] = &[1, 2];
#[gpu] mod generic_trait { trait Convert<T> { fn convert(self) -> T; } }
#[gpu] struct Borrowing { first: &'static u32 }
#[gpu] #[repr(u64)] enum Wide { Far = 1 << 40 }

#[gpu] mod foreign_methods { impl super::Point { fn other() {} } }

#[gpu] #[derive(Clone, Copy)] struct Point(u32);
impl Point { fn get(self) -> u32 { self.0 } }
impl std::ops::Add for Point { type Output = Self; fn add(self, _: Self) -> Self { self } }
impl std::ops::Neg for Point { type Output = Self; fn neg(self) -> Self { self } }
impl std::ops::Index<usize> for Point { type Output = u32; fn index(&self, _: usize) -> &u32 { &self.0 } }
impl PartialEq for Point { fn eq(&self, _: &Self) -> bool { true } }
#[gpu] fn unmarked_method(p: Point) -> u32 { p.get() }
#[gpu] fn own_sum(p: Point) -> Point { p + p }
#[gpu] fn own_negation(p: Point) -> Point { -p }
#[gpu] fn own_index(p: Point) -> u32 { p[0] }
#[gpu] fn own_equality(p: Point) -> bool { p == p }
#[gpu] fn own_clone(p: Point) -> Point { p.clone() }
#[gpu] fn assigned_struct(mut a: u32, p: Point) { Point(a) = p; }
#[gpu] fn cast_reference(a: &u32) -> u32 { *(a as &u32) }

// Its helper has said what is wrong, so this adds no error.
#[gpu] fn caller() -> u32 { ROOT }

fn main() {}
