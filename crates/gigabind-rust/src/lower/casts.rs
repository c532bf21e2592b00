//! Rust's `as`, `from` and `to_bits`.

use super::integers::PAST_USIZE;
use super::value::{Atom, Known, Value};
use super::{Lowerer, Result};
use crate::ir::{ExprId, ExprKind, Op, Prim, Ty};

impl Lowerer<'_> {
    /// A number or an enum as a number, or an array as one of glam's types and back.
    pub(super) fn convert(&mut self, value: Value, ty: &Ty) -> Result<Value> {
        Ok(match (self.force(value)?, ty.prim()) {
            (Value::Atom(number), Some(prim)) if number.ty.prim().is_some() => {
                self.cast(number, prim).into()
            }
            (Value::Atom(same), None) => Atom { ty: ty.clone(), ..same }.into(),
            (other, None) => Value::Parts(ty.clone(), self.parts(other)?),
            (variant, Some(_)) => {
                let discriminant = self.parts(variant)?.swap_remove(0);
                self.convert(discriminant, ty)?
            }
        })
    }

    /// The value of an index that is about to be checked. A float past 32 bits saturates, and so fails that check and needs no other.
    pub(super) fn eval_index(&mut self, id: ExprId) -> Result<Atom> {
        let function = self.current();
        let exprs = &function.function().body.exprs;
        match exprs[id].kind {
            ExprKind::Cast(operand)
                if self.concrete(&exprs[operand].ty).prim().is_some_and(Prim::is_float) =>
            {
                let float = self.eval_atom(operand)?;
                Ok(self.float_to_integer(float, Prim::U32).retyped(Prim::Usize))
            }
            _ => self.eval_atom(id),
        }
    }

    pub(super) fn cast(&mut self, value: Atom, to: Prim) -> Atom {
        let from = value.prim();
        match (from.scalar().is_float(), to.scalar().is_float(), value.known) {
            (true, true, Known::Float(known)) => Atom::float(known, to),
            (true, true, _) if from.wgsl() == to.wgsl() => value.retyped(to),
            // An integer is rounded once, straight to the float's own width.
            (false, true, _) if let Some(known) = value.value() => Atom::float(
                if to == Prim::F64 { known as f64 } else { f64::from(known as f32) },
                to,
            ),
            (_, true, _) => self.pure(format!("{}({value})", to.wgsl()), to),
            (true, false, _) => self.float_to_integer(value, to),
            (false, false, _) => {
                let (low, high) = value.range();
                if to == Prim::Usize && (low < 0 || high > u32::MAX.into()) {
                    let limits = [(Op::Ge, 0), (Op::Le, high.min(u32::MAX.into()))];
                    let [above, below] = limits.map(|(op, limit)| {
                        self.compare(op, value.clone(), Atom::integer(limit, from))
                    });
                    let holds = self.logic(Op::BitAnd, above, below);
                    self.require(&holds, PAST_USIZE);
                    return Atom { is_trusted: false, ..self.integer_cast(value, to) }
                        .between(0, high);
                }
                self.integer_cast(value, to)
            }
        }
    }

    /// An item kernel's conversions saturate, and give zero for NaN.
    fn float_to_integer(&mut self, value: Atom, to: Prim) -> Atom {
        let (least, most) = to.values().into_inner();
        if to == Prim::Usize {
            let is_past = self.float_operation(
                Op::Ge,
                value.clone(),
                Atom::float(2_f64.powi(32), value.prim()),
            );
            let holds = self.not(is_past);
            self.require(&holds, PAST_USIZE);
        }
        if let Known::Float(known) = value.known {
            return Atom::integer((known as i128).clamp(least, most), to);
        }
        let wide = Prim::named(to.wgsl()).unwrap_or(to);
        let converted = self.pure(format!("{}({value})", to.wgsl()), wide);
        let raised = self.extreme(false, converted, Atom::integer(least, wide));
        self.extreme(true, raised, Atom::integer(most, wide)).retyped(to)
    }

    /// Keeps the low bits, and extends the sign of a signed `value`.
    pub(super) fn integer_cast(&mut self, value: Atom, to: Prim) -> Atom {
        let (from, (low, high)) = (value.prim(), value.range());
        if let Some(known) = value.value() {
            return Atom::integer(to.wrap(known), to);
        }
        // Each step changes either the width or the sign, as backends disagree on both at once.
        let width = &to.wgsl()[1..];
        let sign = if from == Prim::Bool { "u" } else { &from.wgsl()[..1] };
        let (mut text, mut held) = (value.text.clone(), from.wgsl().to_owned());
        let first = if from == Prim::Bool { "u32" } else { from.wgsl() };
        for step in [first, &format!("{sign}{width}"), to.wgsl()] {
            if held != step {
                (text, held) = (format!("{step}({text})"), step.to_owned());
            }
        }
        let result =
            if text == value.text { Atom::unknown(text, to.into()) } else { self.pure(text, to) };
        let result = Atom { is_trusted: value.is_trusted, ..result };
        if to.values().contains(&low) && to.values().contains(&high) {
            result.between(low, high)
        } else {
            self.narrow(result)
        }
    }

    /// A float as its bits, or the other way round.
    pub(super) fn bitcast(&mut self, value: Atom, to: Prim) -> Atom {
        match (value.known, value.value(), to) {
            (Known::Float(known), _, Prim::U32) => {
                Atom::integer((known as f32).to_bits().into(), to)
            }
            (Known::Float(known), ..) => Atom::integer(known.to_bits().into(), to),
            (_, Some(bits), Prim::F64) => Atom::float(f64::from_bits(bits as u64), to),
            // Widening would change the bits of a signalling NaN.
            (_, Some(bits), _)
                if (f64::from(f32::from_bits(bits as u32)) as f32).to_bits() == bits as u32 =>
            {
                Atom::float(f32::from_bits(bits as u32).into(), to)
            }
            _ => {
                let mut operands = [value];
                self.hide_constants(&mut operands);
                self.pure(format!("bitcast<{}>({})", to.wgsl(), operands[0]), to)
            }
        }
    }
}
