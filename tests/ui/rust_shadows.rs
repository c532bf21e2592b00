//! In each of these, the host would run other code than the device.
#![allow(unused)]

mod marked {
    #[gigabind::gpu] pub fn scale(x: u32) -> u32 { 2 * x }
    #[gigabind::gpu] pub const LIMIT: u32 = 1;
    #[gigabind::gpu] pub struct Pair(pub u32);
}

mod function {
    use super::marked::*;
    fn scale(x: u32) -> u32 { 3 * x }
    #[gigabind::gpu] fn kernel(x: &mut u32) { *x = scale(*x); }
}

mod kernel {
    mod inner { #[gigabind::gpu] pub fn step(x: &mut u32) { *x += 1; } }
    use inner::*;
    fn step(x: &mut u32) { *x += 2; }
    #[derive(gigabind::GpuBindings)]
    #[gpu(kernel = step)]
    struct Job<'a> { x: &'a mut [u32] }
}

mod constant {
    use super::marked::*;
    const LIMIT: u32 = 2;
    #[gigabind::gpu] fn kernel(x: &mut u32) { *x = LIMIT; }
}

mod structure {
    use super::marked::*;
    struct Pair(u32);
    #[gigabind::gpu] fn kernel(x: &mut u32) { *x = Pair(1).0; }
}

mod built_in_type {
    type Vec3 = glam::DVec3;
    #[gigabind::gpu] fn kernel(x: &mut bool) { *x = Vec3::X.length() > 0.5; }
}

mod method {
    trait Mine { fn len(self) -> usize; }
    impl Mine for [u32; 2] { fn len(self) -> usize { 7 } }
    #[gigabind::gpu] fn kernel(x: [u32; 2]) -> usize { x.len() }
}

mod standard_macro {
    macro_rules! assert { ($it:expr) => { () }; }
    #[gigabind::gpu] fn kernel(x: u32) { assert!(x > 0); }
}

fn main() {}
