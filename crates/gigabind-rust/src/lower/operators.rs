//! Operators on values of any type.

use super::value::{Atom, Known, Value};
use super::{Lowerer, Result};
use crate::ir::{Kind, Op, Prim, Ty};

/// The method of a complex operand that `op` calls, unless it works on each part alone.
fn complex_operator(op: Op, left: &Ty, right: &Ty) -> Option<&'static str> {
    Some(match (left.kind == Kind::Complex, op, right.kind == Kind::Complex) {
        (true, Op::Mul, true) => "_product",
        (true, Op::Div, true) => "_quotient",
        (true, Op::Add, false) | (false, Op::Add, true) => "_plus_real",
        (true, Op::Sub, false) => "_minus_real",
        (false, Op::Sub, true) => "_subtracted_from",
        (false, Op::Div, true) => "_divided_into",
        _ => return None,
    })
}

impl Lowerer<'_> {
    /// An operand, with its type.
    fn operand(&mut self, value: Value) -> Result<(Value, Ty)> {
        let value = self.force(value)?;
        let (Value::Atom(Atom { ty, .. }) | Value::Parts(ty, _)) = &value else {
            return self
                .refuse("a device has no operators for this value", "apply it to the elements");
        };
        Ok((value.clone(), ty.clone()))
    }

    pub(super) fn binary(&mut self, op: Op, a: Value, b: Value) -> Result<Value> {
        let ((a, left), (b, right)) = (self.operand(a)?, self.operand(b)?);
        let (ty, is_product) = (
            if left.prim().is_some() { &right } else { &left },
            op == Op::Mul && left.prim().is_none(),
        );
        let is_float_vector = ty.is_vector() && ty.args[0].prim().is_some_and(Prim::is_float);
        // A type parameter may have brought what the checker refuses of these types themselves.
        if !op.is_comparison() && ty.prim().is_some_and(Prim::is_packed_float)
            || op == Op::Rem && (is_float_vector || ty.kind == Kind::Complex)
        {
            return self.refuse(
                format!("a kernel has no `{}` for `{ty}`", op.symbol()),
                "use another type here",
            );
        }
        Ok(match (ty.prim(), &right.kind) {
            (Some(_), _) => {
                let (a, b) = (self.atom(a)?, self.atom(b)?);
                if a.prim().scalar().is_float() {
                    self.float_operation(op, a, b)
                } else {
                    self.integer_operation(op, a, b)
                }
                .into()
            }
            _ if op.is_comparison() => self.equality(op, a, b)?.into(),
            _ if let Some(name) = complex_operator(op, &left, &right) => {
                let operands = if left.kind == Kind::Complex { vec![a, b] } else { vec![b, a] };
                self.builtin(name, std::slice::from_ref(ty), operands, ty)?
            }
            (_, Kind::Vec3A) if is_product && !left.is_vector() => {
                self.builtin("mul_vec3a", &[left], vec![a, b], &right)?
            }
            (_, Kind::Vector) if is_product && !left.is_vector() => {
                self.builtin("_times", &[left], vec![a, b], &right)?
            }
            (_, Kind::Matrix | Kind::Quat) if is_product => {
                self.builtin("_compose", &[left], vec![a, b], &right)?
            }
            _ if ty.args[0].prim().is_some_and(Prim::is_float)
                && a.to_constant().and(b.to_constant()).is_none() =>
            {
                let (a, b) = (self.atom(a)?, self.atom(b)?);
                self.pure(format!("{a} {} {b}", op.symbol()), ty.clone()).into()
            }
            _ => {
                let len = ty.len().unwrap_or(0) as usize;
                let mut spread = |value, ty: &Ty| {
                    if ty.prim().is_some() { Ok(vec![value; len]) } else { self.parts(value) }
                };
                let pairs = spread(a, &left)?.into_iter().zip(spread(b, &right)?);
                Value::Parts(
                    ty.clone(),
                    pairs.map(|(a, b)| self.binary(op, a, b)).collect::<Result<_>>()?,
                )
            }
        })
    }

    pub(super) fn float_operation(&mut self, op: Op, a: Atom, b: Atom) -> Atom {
        let prim = a.prim();
        let (Known::Float(x), Known::Float(y)) = (a.known, b.known) else {
            return self.pure(
                format!("{a} {} {b}", op.symbol()),
                if op.is_comparison() { Prim::Bool } else { prim },
            );
        };
        // An `f64` has so many more digits that rounding its result again gives the right `f32`.
        match op {
            Op::Add => Atom::float(x + y, prim),
            Op::Sub => Atom::float(x - y, prim),
            Op::Mul => Atom::float(x * y, prim),
            Op::Div => Atom::float(x / y, prim),
            Op::Eq => Atom::bool(x == y),
            Op::Ne => Atom::bool(x != y),
            Op::Lt => Atom::bool(x < y),
            Op::Le => Atom::bool(x <= y),
            Op::Gt => Atom::bool(x > y),
            Op::Ge => Atom::bool(x >= y),
            _ => Atom::float(x % y, prim),
        }
    }

    fn equality(&mut self, op: Op, a: Value, b: Value) -> Result<Atom> {
        let mut are_equal = Atom::bool(true);
        for (a, b) in self.parts(a)?.into_iter().zip(self.parts(b)?) {
            let same = self.binary(Op::Eq, a, b).and_then(|it| self.atom(it))?;
            are_equal = self.logic(Op::BitAnd, are_equal, same);
        }
        Ok(if op == Op::Eq { are_equal } else { self.not(are_equal) })
    }

    /// `-value`, or else `!value`.
    pub(super) fn unary(&mut self, is_minus: bool, value: Value) -> Result<Value> {
        let (value, ty) = self.operand(value)?;
        let Some(prim) = ty.prim() else {
            let parts = self.parts(value)?.into_iter().map(|it| self.unary(is_minus, it));
            return Ok(Value::Parts(ty, parts.collect::<Result<_>>()?));
        };
        if prim == Prim::Usize {
            return self.refuse(
                "a device's `usize` has 32 bits, so `!` would differ from the host",
                "use `u32` or `u64`",
            );
        }
        let value = self.atom(value)?;
        Ok(Value::Atom(match value.known {
            _ if !is_minus => self.not(value),
            _ if prim.is_integer() => self.wrapping(Op::Sub, Atom::integer(0, prim), value),
            Known::Float(known) => Atom::float(-known, prim),
            _ => self.pure(format!("-{value}"), prim),
        }))
    }
}
