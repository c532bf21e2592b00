//! Valid Rust whose types gigabind cannot follow.
#![allow(unused)]

#[gigabind::gpu] fn coerced() -> u32 { let pick = [|x: u32| x + 1, |x: u32| x + 2]; pick[0](1) }

fn main() {}
