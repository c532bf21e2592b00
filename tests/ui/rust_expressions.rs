#![allow(unused)]
use gigabind::gpu;
use gigabind::view::Atomic;
use glam::Vec3;

#[gpu] fn unsafe_block(x: &[u32]) -> u32 { unsafe { *x.get_unchecked(0) } }
#[gpu] fn const_block() -> u32 { const { 1 + 1 } }
#[gpu] fn async_block() { let later = async { 1 }; }
#[gpu] fn empty_array() { let none: [u32; 0] = [0; 0]; }
#[gpu] fn empty_list() -> usize { let none = []; let it: &[u32] = &none; it.len() }
#[gpu] fn huge_array() -> u32 { [0_u32; 1 << 24][1] }
#[gpu] fn inner_function() { fn inner() {} }
#[gpu] fn text() -> usize { "abc".len() }
#[gpu] fn wide_literal() -> u32 { 1_u128 as u32 }
#[gpu] fn long_usize(n: usize) -> usize { n + 5_000_000_000 }
#[gpu] fn float_of_no_type(x: u32) -> bool { let scale = 0.5; scale > 0.25 }
#[gpu] fn other_macro() -> usize { vec![1_u32].len() }
#[gpu] fn assertion_with_effect(bins: &Atomic<u32>) { debug_assert_eq!(bins.add(0, 1), ()); }
#[gpu] fn condition() -> u32 { #[cfg(unix)] return 1; 2 }
#[gpu] fn same_label() { 'a: loop { 'a: loop { break 'a; } break; } }
#[gpu] fn moved_variable() -> u32 { let mut n = 1_u32; let get = move || n; n = 2; get() }
#[gpu] fn closure_of_closure(a: u32) -> u32 { (|| move |b: u32| a + b)()(1) }

#[gpu] fn chosen_slice(a: &[u32], b: &[u32], first: bool) -> u32 { (if first { a } else { b })[0] }
#[gpu] fn stored_range(x: &[u32]) -> usize { let part = 1..3; x[part].len() }
#[gpu] fn open_range() { let head = ..3_u32; }
#[gpu] fn option_as_iterator(x: Option<u32>) { for _ in x {} }
#[gpu] fn zip_after_filter(x: &[u32]) -> usize { x.iter().filter(|it| **it > 0).zip(x).count() }
#[gpu] fn used_up(x: &[u32]) -> bool { let mut rest = x.iter(); rest.any(|it| *it > 1) }
#[gpu] fn unlisted_method(x: Option<u32>) -> u32 { x.unwrap_or_default() }
#[gpu] fn pop(hits: &mut Vec<u32>) { hits.pop(); }
#[gpu] fn wrapping_usize(n: usize) -> usize { n.wrapping_sub(1) }
#[gpu] fn inverted_usize(n: usize) -> usize { !n }
#[gpu] fn trait_item() -> u32 { <u32 as gigabind::Number>::ZERO }
#[gpu] fn conversion(x: u32) -> Option<u32> { x.into() }

#[gpu] fn equal_slices(a: &[u32], b: &[u32]) -> bool { a == b }
#[gpu] fn slice_and_array(a: &[u32]) -> bool { a == [1, 4] }
#[gpu] fn aligned(v: glam::Mat3A) {}
#[gpu] fn ordered_tuples(a: (u32, u32)) -> bool { a < (1, 2) }
#[gpu] fn half_arithmetic(a: gigabind::f16) -> gigabind::f16 { a + a }
#[gpu] fn vector_remainder(v: Vec3) -> Vec3 { v % 2.0 }

#[gpu] fn slice_pattern(x: &[u32]) -> u32 { if let [first, ..] = x { *first } else { 0 } }
#[gpu] fn named_rest(x: [u32; 3]) -> u32 { let [_, rest @ ..] = x; rest[0] }
#[gpu] fn either_with_guard(p: (u32, u32)) -> u32 { match p { (a, 0) | (0, a) if a > 1 => a, _ => 0 } }
#[gpu] fn variable_as_constant(x: u32, LIMIT: u32) -> bool { matches!(x, LIMIT) }

fn main() {}
