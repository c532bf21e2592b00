//! Elements of every type, and arrays of them in which NaN compares as equal.

use std::cmp::Ordering;
use std::fmt::Debug;

use bytemuck::{Pod, cast, cast_slice};
use gigabind::{GpuType, Slice, SliceMut, bf16, f16, wgpu};
use gigabind_kernels::Element;

use crate::support::{Case, Placed};

pub(super) trait Sample: Element {
    type Bits: GpuType + Pod + PartialEq + Debug + Into<u64>;
    const IS_FLOAT: bool;
    /// The least and the greatest, which for floats are infinite.
    const ENDS: [Self; 2];

    /// From the lowest of these bits.
    fn of_bits(bits: u64) -> Self;
    /// The nearest float, or the integer that wraps to it.
    fn of_value(value: f64) -> Self;
    /// It is exact but for integers of more than 53 bits.
    fn value(self) -> f64;
    fn whole(self) -> i128;

    fn bits(self) -> u64 {
        cast::<Self, Self::Bits>(self).into()
    }

    fn is_nan(self) -> bool {
        self.value().is_nan()
    }

    /// With `-0.0` before `0.0`, and NaN last.
    fn order(self, other: Self) -> Ordering {
        match self.is_nan() || other.is_nan() {
            true => self.is_nan().cmp(&other.is_nan()),
            false => self.value().total_cmp(&other.value()).then(self.whole().cmp(&other.whole())),
        }
    }

    /// Integers wrap.
    fn times_plus(self, factor: Self, sum: Self) -> Self {
        match Self::IS_FLOAT {
            true => Self::of_value(self.value() * factor.value() + sum.value()),
            false => {
                Self::of_bits(self.bits().wrapping_mul(factor.bits()).wrapping_add(sum.bits()))
            }
        }
    }

    fn plus(self, other: Self) -> Self {
        self.times_plus(Self::of_value(1.0), other)
    }

    fn widen<W: Sample>(self) -> W {
        if Self::IS_FLOAT { W::of_value(self.value()) } else { W::of_bits(self.whole() as u64) }
    }
}

macro_rules! integers {
    ($($type:ty: $bits:ty),*) => {$(
        impl Sample for $type {
            type Bits = $bits;
            const IS_FLOAT: bool = false;
            const ENDS: [Self; 2] = [Self::MIN, Self::MAX];

            fn of_bits(bits: u64) -> Self {
                bits as Self
            }

            fn of_value(value: f64) -> Self {
                value as i64 as Self
            }

            fn value(self) -> f64 {
                self as f64
            }

            fn whole(self) -> i128 {
                self.into()
            }
        }
    )*};
}
integers!(u8: u8, i8: u8, u16: u16, i16: u16, u32: u32, i32: u32, u64: u64, i64: u64);

macro_rules! floats {
    ($($type:ty: $bits:ty = $round:expr),*) => {$(
        impl Sample for $type {
            type Bits = $bits;
            const IS_FLOAT: bool = true;
            const ENDS: [Self; 2] = [Self::NEG_INFINITY, Self::INFINITY];

            fn of_bits(bits: u64) -> Self {
                Self::from_bits(bits as $bits)
            }

            fn of_value(value: f64) -> Self {
                $round(value)
            }

            fn value(self) -> f64 {
                self.into()
            }

            fn whole(self) -> i128 {
                0
            }
        }
    )*};
}
floats!(
    f16: u16 = |it| f16::from_f32(it as f32),
    bf16: u16 = |it| bf16::from_f32(it as f32),
    f32: u32 = |it| it as f32,
    f64: u64 = |it| it
);

/// Whether the device has arithmetic in `T`. Only 64 bits can lack it.
pub(super) fn computes<T>(case: &Case) -> bool {
    size_of::<T>() < 8
        || case
            .gpu
            .device()
            .features()
            .contains(wgpu::Features::SHADER_F64 | wgpu::Features::SHADER_INT64)
}

/// Whether it can add in `T`, which for integers every device can.
pub(super) fn adds<T: Sample>(case: &Case) -> bool {
    !T::IS_FLOAT || computes::<T>(case)
}

/// Zeros, ones, ends, infinities, and NaNs of both signs.
pub(super) fn special<T: Sample>() -> [T; 12] {
    let (sign, [low, high]) = (1 << (8 * size_of::<T>() - 1), T::ENDS.map(T::bits));
    let one = T::of_value(1.0).bits();
    [
        0,
        1,
        one,
        high - 1,
        high,
        high.wrapping_add(1),
        sign - 1,
        sign,
        sign + 1,
        low,
        low + 1,
        u64::MAX,
    ]
    .map(T::of_bits)
}

fn noisy_bits(case: &Case, len: usize) -> Vec<u64> {
    case.values(len, |it| u64::from(it).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29))
}

/// Any elements, in one of the patterns that are hard on code that compares.
pub(super) fn awkward<T: Sample>(case: &Case, len: usize) -> Vec<T> {
    let (base, pattern, special) = (noisy_bits(case, 1)[0], case.below(6), special::<T>());
    let shift = 8 * case.below(size_of::<T>());
    let element = |(index, bits): (usize, u64)| match pattern {
        0 => special[bits as usize % special.len()],
        1 => T::of_bits(base ^ (bits % 3) << shift),
        2 => T::of_bits(base.wrapping_add(index as u64)),
        3 if bits % 8 == 0 => special[(bits >> 8) as usize % special.len()],
        _ => T::of_bits(bits),
    };
    noisy_bits(case, len).into_iter().enumerate().map(element).collect()
}

/// Elements whose sums and products are exact in any order: floats are small whole numbers.
pub(super) fn exact<T: Sample>(case: &Case, len: usize) -> Vec<T> {
    let element =
        |bits| if T::IS_FLOAT { T::of_value((bits % 15) as f64 - 7.0) } else { T::of_bits(bits) };
    noisy_bits(case, len).into_iter().map(element).collect()
}

/// An array that the case has placed.
pub(super) struct Array<T: Sample>(Placed<T::Bits>);

impl<T: Sample> Array<T> {
    pub(super) fn new(case: &Case, values: &[T]) -> Self {
        Self(case.place(cast_slice(values)))
    }

    /// For results, which must replace all that it holds.
    pub(super) fn sevens(case: &Case, len: usize) -> Self {
        Self::new(case, &vec![T::of_value(7.0); len])
    }

    pub(super) fn get(&self) -> Slice<'_, T> {
        self.0.get().cast()
    }

    pub(super) fn get_mut(&mut self) -> SliceMut<'_, T> {
        self.0.get_mut().cast()
    }

    pub(super) fn read(&self) -> Vec<T> {
        cast_slice(&self.0.read()).to_vec()
    }

    #[track_caller]
    pub(super) fn expect(&self, values: &[T]) {
        self.0.expect(cast_slice(values));
    }

    /// That it starts with `values`, and is otherwise still [`sevens`](Self::sevens).
    #[track_caller]
    pub(super) fn expect_start(&self, values: &[T]) {
        let rest = vec![T::of_value(7.0); self.get().len() - values.len()];
        self.expect(&[values, &rest].concat());
    }
}
