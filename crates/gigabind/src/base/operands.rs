//! The arithmetic of `rows` and `halo` expressions, which must not wrap in a release build either.
//!
//! The derive turns `a * b` into `Operands(a, b).mul()?`. Integers have that as a method of their own,
//! which checks. Any other type finds the one of [`AnyOperands`], which does what the operator does.

#![expect(missing_docs, reason = "each method is the operator that it is named after")]

use std::ops::{Add, Div, Mul, Rem, Shl, Sub};

/// The value of a `rows` or `halo` expression.
#[diagnostic::on_unimplemented(
    message = "`rows` and `halo` take an integer, not `{Self}`",
    label = "convert this with `as u32`"
)]
pub trait Integer: Copy + TryFrom<i128> {
    fn widened(self) -> i128;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Integer for $integer {
            fn widened(self) -> i128 {
                self as i128
            }
        }
    )*};
}
integers!(u8, i8, u16, i16, u32, i32, u64, i64, usize, isize);

/// The two sides of an operator.
#[derive(Debug)]
pub struct Operands<A, B>(pub A, pub B);

macro_rules! operators {
    ($($name:ident: $operator:ident, $checked:ident;)*) => {
        impl<T: Integer> Operands<T, T> {
            $(pub fn $name(self) -> Option<T> {
                self.0.widened().$checked(self.1.widened())?.try_into().ok()
            })*
        }

        /// The operators of all but integers.
        pub trait AnyOperands<A, B>: Sized {
            fn split(self) -> (A, B);

            $(fn $name(self) -> Option<A::Output> where A: $operator<B> {
                let (left, right) = self.split();
                Some($operator::$name(left, right))
            })*

            fn shl(self) -> Option<A::Output> where A: Shl<B> {
                let (left, right) = self.split();
                Some(left << right)
            }

            fn cast(self) -> Option<B> {
                Some(self.split().1)
            }
        }
    };
}
operators! {
    add: Add, checked_add;
    sub: Sub, checked_sub;
    mul: Mul, checked_mul;
    div: Div, checked_div;
    rem: Rem, checked_rem;
}

impl<A: Copy, B> Operands<A, B> {
    /// A value, and what an `as` makes of it.
    pub fn cast_with(value: A, cast: impl FnOnce(A) -> B) -> Self {
        Self(value, cast(value))
    }
}

impl<A: Integer, B: Integer> Operands<A, B> {
    pub fn shl(self) -> Option<A> {
        let factor = 2_i128.checked_pow(self.1.widened().try_into().ok()?)?;
        self.0.widened().checked_mul(factor)?.try_into().ok()
    }

    /// The second, which is the first after an `as`, if that has kept its value.
    pub fn cast(self) -> Option<B> {
        (self.0.widened() == self.1.widened()).then_some(self.1)
    }
}

impl<A, B> AnyOperands<A, B> for Operands<A, B> {
    fn split(self) -> (A, B) {
        (self.0, self.1)
    }
}
