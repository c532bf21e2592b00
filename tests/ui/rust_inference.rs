//! Valid Rust whose types gigabind cannot follow.
#![allow(unused)]

#[gigabind::gpu] fn first(mut a: u32) -> u32 { (a, ..) = (1, 2, 3); a }

fn main() {}
