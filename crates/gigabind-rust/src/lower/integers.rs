//! Rust's operators on integers and `bool`.
//!
//! Each result knows the bounds of its value, and those leave out most narrowing and most checks.

use super::Lowerer;
use super::value::Atom;
use crate::ir::{Op, Prim};

type Range = (i128, i128);

pub(super) const PAST_USIZE: &str =
    "a `usize` is negative or has passed 32 bits, which is all that it has on a device";

/// The bounds of the exact result. A divisor must not be zero, nor a shift's count out of range.
fn exact_range(op: Op, (a, b): (Range, Range)) -> Option<Range> {
    let corners = |apply: fn(i128, i128) -> i128| {
        let all = [apply(a.0, b.0), apply(a.0, b.1), apply(a.1, b.0), apply(a.1, b.1)];
        all.into_iter().min().zip(all.into_iter().max())
    };
    let (is_natural, are_known) = (a.0 >= 0 && b.0 >= 0, a.0 == a.1 && b.0 == b.1);
    match op {
        Op::Add => corners(|a, b| a + b),
        Op::Sub => corners(|a, b| a - b),
        // A product of two `u64` can pass `i128`.
        Op::Mul if a.1.checked_mul(b.1).is_some() => corners(|a, b| a * b),
        Op::Shl => corners(|a, b| a << b),
        Op::Shr => corners(|a, b| a >> b),
        Op::Div if b.0 > 0 || b.1 < 0 => corners(|a, b| a / b),
        Op::Rem if are_known && b.0 != 0 => corners(|a, b| a % b),
        Op::BitAnd if are_known => corners(|a, b| a & b),
        Op::BitOr if are_known => corners(|a, b| a | b),
        Op::BitXor if are_known => corners(|a, b| a ^ b),
        Op::Div if is_natural => Some((0, a.1)),
        Op::Rem if is_natural => Some((0, a.1.min(b.1.max(1) - 1))),
        Op::BitAnd if a.0 >= 0 || b.0 >= 0 => {
            Some((0, [a, b].iter().filter(|it| it.0 >= 0).map(|it| it.1).min()?))
        }
        Op::BitOr | Op::BitXor if is_natural => {
            Some((0, ((a.1 | b.1) as u128 + 1).next_power_of_two() as i128 - 1))
        }
        _ => None,
    }
}

fn fits(range: Range, prim: Prim) -> bool {
    prim.values().contains(&range.0) && prim.values().contains(&range.1)
}

impl Lowerer<'_> {
    pub(super) fn is_less(&self, a: &Atom, b: &Atom) -> bool {
        a.range().1 < b.range().0 || self.less.iter().any(|it| it.0 == a.text && it.1 == b.text)
    }

    pub(super) fn compare(&mut self, op: Op, a: Atom, b: Atom) -> Atom {
        let is_at_most = |a: &Atom, b: &Atom| {
            a.range().1 <= b.range().0 || a.text == b.text || self.is_less(a, b)
        };
        let decide = |is_true: bool, is_false: bool| (is_true || is_false).then_some(is_true);
        let (is_same, differs) = (
            is_at_most(&a, &b) && is_at_most(&b, &a),
            self.is_less(&a, &b) || self.is_less(&b, &a),
        );
        let known = match op {
            Op::Lt => decide(self.is_less(&a, &b), is_at_most(&b, &a)),
            Op::Le => decide(is_at_most(&a, &b), self.is_less(&b, &a)),
            Op::Gt => decide(self.is_less(&b, &a), is_at_most(&a, &b)),
            Op::Ge => decide(is_at_most(&b, &a), self.is_less(&a, &b)),
            Op::Eq => decide(is_same, differs),
            _ => decide(differs, is_same),
        };
        let text = match known {
            Some(holds) => return Atom::bool(holds),
            None if a.prim() == Prim::Bool => format!("u32({a}) {} u32({b})", op.symbol()),
            None => format!("{a} {} {b}", op.symbol()),
        };
        Atom { is_trusted: a.is_trusted && b.is_trusted, ..self.pure(text, Prim::Bool) }
    }

    pub(super) fn logic(&mut self, op: Op, a: Atom, b: Atom) -> Atom {
        match (op, a.value(), b.value()) {
            (Op::BitXor, ..) => self.compare(Op::Ne, a, b),
            (Op::BitAnd, Some(0), _)
            | (Op::BitOr, Some(1), _)
            | (Op::BitAnd, _, Some(1))
            | (Op::BitOr, _, Some(0)) => a,
            (_, Some(_), _) | (_, _, Some(_)) => b,
            _ => self.pure(format!("{a} {} {b}", op.symbol()), Prim::Bool),
        }
    }

    pub(super) fn not(&mut self, value: Atom) -> Atom {
        let prim = value.prim();
        match value.value() {
            _ if prim != Prim::Bool => {
                self.wrapping(Op::BitXor, value, Atom::integer(prim.wrap(-1), prim))
            }
            Some(known) => Atom::bool(known == 0),
            None => self.pure(format!("!{value}"), prim),
        }
    }

    /// The operator, with the checks that Rust makes in a release build.
    pub(super) fn integer_operation(&mut self, op: Op, a: Atom, b: Atom) -> Atom {
        let (prim, effects) = (a.prim(), self.code.effects);
        let result = match op {
            _ if op.is_comparison() => return self.compare(op, a, b),
            _ if prim == Prim::Bool => return self.logic(op, a, b),
            Op::Shl | Op::Shr => self.shift(op, a, b),
            Op::Div | Op::Rem => self.divide(op, a, b),
            Op::Add | Op::Sub | Op::Mul if prim == Prim::Usize => self.checked_usize(op, a, b),
            _ => self.wrapping(op, a, b),
        };
        Atom { is_trusted: result.is_trusted && effects == self.code.effects, ..result }
    }

    /// The operator, with no check. A shift's count is a `u32`.
    pub(super) fn wrapping(&mut self, op: Op, a: Atom, b: Atom) -> Atom {
        let (prim, range) = (a.prim(), exact_range(op, (a.range(), b.range())));
        match (op, a.value(), b.value(), range) {
            (Op::Mul, Some(a), Some(b), _) => {
                return Atom::integer(prim.wrap(a.wrapping_mul(b)), prim);
            }
            (.., Some((low, high))) if low == high => {
                return Atom::integer(prim.wrap(low), prim);
            }
            (Op::Add | Op::Sub | Op::Shl | Op::Shr | Op::BitOr, _, Some(0), _)
            | (Op::Mul | Op::Div, _, Some(1), _) => return a,
            (Op::Add, Some(0), ..) | (Op::Mul, Some(1), ..) => return b,
            _ => {}
        }
        let result = Atom {
            is_trusted: a.is_trusted && b.is_trusted,
            ..self.pure(format!("{a} {} {b}", op.symbol()), prim)
        };
        match range {
            Some(range) if fits(range, prim) => result.between(range.0, range.1),
            None => result,
            Some(_) => self.narrow(result),
        }
    }

    /// Drops the bits of a WGSL word that the type of `value` does not have.
    pub(super) fn narrow(&mut self, value: Atom) -> Atom {
        let (prim, spare) = (value.prim(), 32_u32.saturating_sub(value.prim().bits()));
        let text = match spare {
            0 => return value,
            _ if prim.is_signed() => format!("({value} << {spare}u) >> {spare}u"),
            _ => format!("{value} & {}u", prim.values().end()),
        };
        Atom { is_trusted: value.is_trusted, ..self.pure(text, prim) }
    }

    pub(super) fn extreme(&mut self, is_least: bool, a: Atom, b: Atom) -> Atom {
        let ((a_low, a_high), (b_low, b_high)) = (a.range(), b.range());
        if a_high <= b_low || a.text == b.text {
            return if is_least { a } else { b };
        } else if b_high <= a_low {
            return if is_least { b } else { a };
        }
        let (name, pick): (_, fn(i128, i128) -> i128) =
            if is_least { ("min", i128::min) } else { ("max", i128::max) };
        let result = self.pure(format!("{name}({a}, {b})"), a.prim());
        Atom { is_trusted: a.is_trusted && b.is_trusted, ..result }
            .between(pick(a_low, b_low), pick(a_high, b_high))
    }

    fn checked_usize(&mut self, op: Op, a: Atom, b: Atom) -> Atom {
        let mut range = exact_range(op, (a.range(), b.range())).unwrap_or_default();
        let result = self.wrapping(op, a.clone(), b.clone());
        let (known, other) = if a.value().is_some() { (&a, &b) } else { (&b, &a) };
        let holds = match (op, known.value()) {
            _ if fits(range, Prim::Usize) => return result,
            (Op::Add, _) => self.compare(Op::Ge, result.clone(), other.clone()),
            (Op::Sub, _) => self.compare(Op::Le, b, a),
            (_, Some(factor)) => {
                let most = i128::from(u32::MAX) / factor;
                range.1 = range.1.min(most * factor);
                self.compare(Op::Le, other.clone(), Atom::integer(most, Prim::Usize))
            }
            _ if let Some(most) = self.greatest_factor_of(&b) => self.compare(Op::Le, a, most),
            _ if let Some(most) = self.greatest_factor_of(&a) => self.compare(Op::Le, b, most),
            _ => {
                self.code
                    .declarations
                    .insert(include_str!("product_fits.wgsl").trim_end().to_owned());
                self.pure(format!("product_fits({a}, {b})"), Prim::Bool)
            }
        };
        self.require(&holds, PAST_USIZE);
        result.between(range.0, range.1)
    }

    /// The most that `factor` can be multiplied by, if a loop leaves it the same. One division before the loop then leaves one comparison in it.
    fn greatest_factor_of(&mut self, factor: &Atom) -> Option<Atom> {
        self.hoisted(&format!("0xffffffffu / max({factor}, 1u)"), factor, Prim::Usize)
    }

    fn shift(&mut self, op: Op, a: Atom, count: Atom) -> Atom {
        let (prim, count) = (a.prim(), self.integer_cast(count, Prim::U32));
        let width = if prim == Prim::Usize { 64 } else { prim.bits() };
        let count = match count.range().1 < width.into() {
            true => count,
            false => self.wrapping(Op::BitAnd, count, Atom::integer((width - 1).into(), Prim::U32)),
        };
        if prim != Prim::Usize {
            return self.wrapping(op, a, count);
        }
        // The host shifts 64 bits, and WGSL takes the count modulo 32.
        let half = self.wrapping(Op::Shr, count.clone(), Atom::integer(1, Prim::U32));
        let rest = self.wrapping(Op::Sub, count.clone(), half.clone());
        let rest = self.extreme(true, rest, Atom::integer(31, Prim::U32));
        let apply = |this: &mut Self, op, value| match count.range().1 < 32 {
            true => this.wrapping(op, value, count.clone()),
            false => {
                let halfway = this.wrapping(op, value, half.clone());
                this.wrapping(op, halfway, rest.clone())
            }
        };
        let result = apply(self, op, a.clone());
        if !exact_range(op, (a.range(), count.range())).is_some_and(|it| fits(it, prim)) {
            let back = apply(self, Op::Shr, result.clone());
            let holds = self.compare(Op::Eq, back, a);
            self.require(&holds, PAST_USIZE);
        }
        result
    }

    fn divide(&mut self, op: Op, a: Atom, b: Atom) -> Atom {
        let prim = a.prim();
        let (by_zero, overflow) = match op {
            Op::Div => ("attempt to divide by zero", "attempt to divide with overflow"),
            _ => (
                "attempt to calculate the remainder with a divisor of zero",
                "attempt to calculate the remainder with overflow",
            ),
        };
        let is_nonzero = self.compare(Op::Ne, b.clone(), Atom::integer(0, prim));
        self.require(&is_nonzero, by_zero);
        if b.value() == Some(0) {
            return b;
        } else if !prim.is_signed() || a.range().0 >= 0 && b.range().0 >= 0 {
            return self.wrapping(op, a, b);
        }
        let is_not_minus_one = self.compare(Op::Ne, b.clone(), Atom::integer(-1, prim));
        if is_not_minus_one.value() != Some(1) {
            let is_not_least =
                self.compare(Op::Ne, a.clone(), Atom::integer(*prim.values().start(), prim));
            let holds = self.logic(Op::BitOr, is_not_least, is_not_minus_one);
            self.require(&holds, overflow);
        }
        let quotient = self.wrapping(Op::Div, a.clone(), b.clone());
        if op == Op::Div {
            return quotient;
        }
        // Drivers disagree on the remainder of a negative number.
        let (most, whole) =
            (b.range().0.abs().max(b.range().1.abs()) - 1, self.wrapping(Op::Mul, quotient, b));
        self.wrapping(Op::Sub, a, whole).between(-most, most)
    }
}
