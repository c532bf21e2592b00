//! Element types and helpers that the suite uses from another crate, and the docs' examples as tests.

pub mod helpers;

use gigabind::GpuType;

/// A struct with a private struct inside.
#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
pub struct Body {
    /// Public, unlike its neighbour.
    pub mass: f32,
    motion: inner::Motion,
}

mod inner {
    #[derive(Clone, Copy, Debug, PartialEq, gigabind::GpuType)]
    #[repr(C)]
    pub(crate) struct Motion {
        pub position: i32,
        pub speed: i32,
    }
}

impl Body {
    /// A body at `position`.
    pub fn new(mass: f32, position: i32, speed: i32) -> Self {
        Self { mass, motion: inner::Motion { position, speed } }
    }

    /// The body one step later, with a new `mass`.
    pub fn moved(self, mass: f32) -> Self {
        Self::new(mass, self.motion.position.wrapping_add(self.motion.speed), self.motion.speed)
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../docs/tutorial.md")]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../../docs/kernels.md")]
struct Kernels;

#[cfg(doctest)]
#[doc = include_str!("../../docs/rust.md")]
struct Rust;

#[cfg(doctest)]
#[doc = include_str!("../../docs/fast-kernels.md")]
struct FastKernels;

#[cfg(doctest)]
#[doc = include_str!("../../docs/floats.md")]
struct Floats;

#[cfg(doctest)]
#[doc = include_str!("../../docs/running.md")]
struct Running;

#[cfg(doctest)]
#[doc = include_str!("../../docs/several-kernels.md")]
struct SeveralKernels;

#[cfg(doctest)]
#[doc = include_str!("../../docs/workgroups.md")]
struct Workgroups;

#[cfg(doctest)]
#[doc = include_str!("../../docs/textures.md")]
struct Textures;

#[cfg(doctest)]
#[doc = include_str!("../../docs/run-time.md")]
struct RunTime;

#[cfg(doctest)]
#[doc = include_str!("../../docs/primitives.md")]
struct Primitives;

#[cfg(doctest)]
#[doc = include_str!("../../docs/other-crates.md")]
struct OtherCrates;

#[cfg(doctest)]
#[doc = include_str!("../../docs/files.md")]
struct Files;

#[cfg(doctest)]
#[doc = include_str!("../../docs/debugging.md")]
struct Debugging;

#[cfg(doctest)]
#[doc = include_str!("../../docs/cpu.md")]
struct Cpu;

#[cfg(doctest)]
#[doc = include_str!("../../docs/web.md")]
struct Web;
