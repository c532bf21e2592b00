//! Helpers in other modules and crates.

use gigabind::{Gpu, GpuBindings, gpu};
use gigabind_tests::helpers::physics::Body;
use gigabind_tests::helpers::{self, scramble as hashed};
use glam::Vec3;

use super::{compare, engines};
use crate::support::noisy;

mod outer {
    pub(super) mod inner {
        #[gigabind::gpu]
        pub(crate) const OFFSETS: [u32; 3] = [super::BASE + 1, super::BASE << 1, 5];

        /// The standard library has a macro of this name.
        #[gigabind::gpu]
        pub(crate) fn line(x: u32) -> u32 {
            x ^ OFFSETS[x as usize % 3]
        }
    }

    #[gigabind::gpu]
    const BASE: u32 = 100;

    #[gigabind::gpu]
    pub(super) fn twice(x: u32) -> u32 {
        x.wrapping_mul(2)
    }
}

#[test]
fn helpers_are_found_by_any_path() {
    use outer::*;

    #[gpu]
    fn all(x: u32) -> u32 {
        let twice = twice(x);
        hashed(twice)
            ^ helpers::scramble(x)
            ^ inner::line(x)
            ^ crate::rust::linking::outer::inner::OFFSETS[1]
            ^ declared_later()
    }
    #[gpu]
    fn declared_later() -> u32 {
        helpers::pick(&[4, 5, 6], 1)
    }
    assert_eq!(all(0), 101 ^ 200 ^ 5);
    compare!(all: u32 => u32, noisy(100));
}

#[derive(GpuBindings)]
#[gpu(kernel = kick)]
struct Kick<'a> {
    me: &'a [Body],
    #[gpu(whole)]
    bodies: &'a [Body],
    velocity: &'a mut [Vec3],
    dt: f32,
}

#[gpu]
fn kick(me: &Body, bodies: &[Body], velocity: &mut Vec3, dt: f32) {
    *velocity += dt * bodies.iter().map(|other| other.pull(me.at)).sum::<Vec3>();
}

#[test]
fn methods_of_another_crate_reach_its_private_helpers() {
    let bodies = Vec::from_iter((0..50).map(|it| Body {
        at: Vec3::new(it as f32, (it * it % 7) as f32, 1.0),
        mass: 1.0 + it as f32,
    }));
    assert_eq!(bodies[1].label(), "2 kg");
    let check = |gpu: &Gpu| {
        let mut velocity = vec![Vec3::ONE; bodies.len()];
        gpu.run(Kick { me: &bodies, bodies: &bodies, velocity: &mut velocity, dt: 0.5 }).unwrap();
        for (me, velocity) in bodies.iter().zip(velocity) {
            let pull = |it: &Body| {
                (it.at - me.at).as_dvec3()
                    * f64::from(it.mass)
                    * f64::from(it.at.distance_squared(me.at) + 0.01).powf(-1.5)
            };
            assert!(
                velocity
                    .as_dvec3()
                    .abs_diff_eq(1.0 + 0.5 * bodies.iter().map(pull).sum::<glam::DVec3>(), 1e-4)
            );
        }
    };
    engines().for_each(check);
}

/// The code that the macros write names nothing that a user could have hidden.
#[no_implicit_prelude]
#[expect(dead_code, non_camel_case_types, reason = "they only hide the usual names")]
mod bare {
    struct Option;
    struct Vec;
    struct usize;

    #[::gigabind::gpu]
    const STEP: u32 = 2;

    #[::gigabind::gpu]
    fn bump(x: &mut u32, odd: &mut ::std::vec::Vec<u32>) {
        *x += STEP + 1;
        odd.push(*x);
    }

    #[derive(::gigabind::GpuBindings)]
    #[gpu(kernel = bump)]
    pub(super) struct Bump<'a> {
        pub x: &'a mut [u32],
        #[gpu(append)]
        pub odd: &'a mut ::std::vec::Vec<u32>,
    }
}

#[test]
fn a_kernel_needs_no_prelude() {
    let (mut x, mut odd) = ([4], Vec::new());
    crate::support::gpu().run(bare::Bump { x: &mut x, odd: &mut odd }).unwrap();
    assert_eq!((x, odd), ([7], vec![7]));
}

#[test]
fn a_marked_function_stays_an_ordinary_one() {
    #[gpu]
    fn is_odd(x: &u32) -> bool {
        x % 2 == 1
    }
    let pointer: for<'a> fn(&'a u32) -> bool = is_odd;
    assert!(pointer(&1) && (0..5).filter(is_odd).eq([1, 3]));
}
