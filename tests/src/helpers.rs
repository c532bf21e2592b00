//! Marked items for the kernels of another crate. Each leans on something private.

use gigabind::{Number, gpu};

#[gpu]
const MULTIPLIER: u32 = 0x9e37_79b9;

#[gpu]
fn fold_bits(x: u32) -> u32 {
    x ^ x >> 15
}

/// A hash of `x`.
#[gpu]
pub fn scramble(x: u32) -> u32 {
    fold_bits(x.wrapping_mul(MULTIPLIER))
}

/// `row[at]`, for a fault that lies in this file.
#[gpu]
pub fn pick<T: Number>(row: &[T], at: u32) -> T {
    row[at as usize]
}

/// The line of that index.
pub const LINE_OF_PICK: usize = line!() as usize - 4;

/// Bodies that attract each other.
#[gpu]
pub mod physics {
    use gigabind::GpuType;
    use glam::Vec3;

    const SOFTENING: f32 = 0.01;

    /// A point with a mass.
    #[derive(Clone, Copy, Debug, GpuType)]
    #[repr(C)]
    pub struct Body {
        /// Where it is.
        pub at: Vec3,
        /// How heavy.
        pub mass: f32,
    }

    impl Body {
        /// The acceleration that it gives to what is at `on`.
        pub fn pull(&self, on: Vec3) -> Vec3 {
            let d = self.at - on;
            d * (self.mass * inverse_cube(d.length_squared() + SOFTENING))
        }

        /// No kernel could run this.
        #[gpu(host)]
        pub fn label(&self) -> String {
            format!("{} kg", self.mass)
        }
    }

    fn inverse_cube(square: f32) -> f32 {
        1.0 / (square * square.sqrt())
    }
}
