//! Literals, whose values wait until their types are known.

use proc_macro2::Span;
use syn::{Expr, ExprLit, Lit, UnOp};

use super::{Checker, Class, Mark};
use crate::front::names::NO_TEXT;
use crate::ir::{Constant, ExprId, ExprKind, Kind, Prim, Ty};
use crate::stop::{Result, mistyped, refuse};

pub(super) struct Literal {
    id: ExprId,
    /// In decimal, with its sign.
    digits: String,
    /// Its node, if the twin must confirm its type.
    node: Option<*const Expr>,
}

/// The literal that `expr` is, and whether it has a minus sign.
pub(super) fn signed_literal(expr: &Expr) -> Option<(&Lit, bool)> {
    match expr {
        Expr::Lit(ExprLit { lit, .. }) => Some((lit, false)),
        Expr::Group(it) => signed_literal(&it.expr),
        Expr::Paren(it) => signed_literal(&it.expr),
        Expr::Unary(it) if matches!(it.op, UnOp::Neg(_)) => signed_literal(&it.expr)
            .filter(|(_, is_negative)| !is_negative)
            .map(|(it, _)| (it, true)),
        _ => None,
    }
}

impl Checker<'_> {
    pub(super) fn literal(
        &mut self,
        literal: &Lit,
        is_negative: bool,
        node: Option<&Expr>,
    ) -> Result<ExprId> {
        let span = literal.span();
        let (digits, suffix, class) = match literal {
            Lit::Bool(it) => return Ok(self.integer(it.value.into(), Prim::Bool, span)),
            Lit::Byte(it) => return Ok(self.integer(it.value().into(), Prim::U8, span)),
            Lit::Int(it) => (it.base10_digits(), it.suffix(), Class::Integer),
            Lit::Float(it) => (it.base10_digits(), it.suffix(), Class::Float),
            Lit::ByteStr(it) if !it.value().is_empty() => {
                let bytes = Vec::from_iter(
                    it.value()
                        .into_iter()
                        .map(|it| self.integer(it.into(), Prim::U8, span))
                        .enumerate(),
                );
                let ty = Kind::Array.of_len(Prim::U8, bytes.len() as u32);
                let array = self.add(ExprKind::Compose(bytes, None), ty.clone(), span);
                return Ok(self.add(ExprKind::Borrow(array), Kind::Ref.of([ty]), span));
            }
            _ => return refuse(literal, "a kernel has no strings and no `char`", NO_TEXT),
        };
        let ty = match (suffix, Prim::named(suffix)) {
            ("", _) => self.table.fresh(class),
            (_, Some(prim)) => prim.into(),
            _ => {
                return refuse(
                    literal,
                    format!("a kernel cannot use `{suffix}`"),
                    "use `i32`, `i64`, `u32` or `u64`",
                );
            }
        };
        let id = self.add(ExprKind::Constant(Constant::Bits(0)), ty, span);
        let node = node.filter(|_| suffix.is_empty()).map(std::ptr::from_ref);
        self.literals.push(Literal {
            id,
            digits: format!("{}{digits}", if is_negative { "-" } else { "" }),
            node,
        });
        Ok(id)
    }

    /// In `1 as u64` and `!0 as u64`, the literal has the type of the cast. The twin leaves it as it is.
    pub(super) fn cast_literal(&mut self, mut operand: ExprId, to: &Ty) {
        while let ExprKind::Not(inner) | ExprKind::Negate(inner) = self.body.exprs[operand].kind {
            operand = inner;
        }
        if let Some(literal) = self.literals.last_mut().filter(|it| it.id == operand) {
            literal.node = None;
            let ty = self.type_of(operand);
            let _ = self.table.unify(&ty, to) || self.table.unify(&ty, &Prim::F64.into());
        }
    }

    /// Gives every number that nothing has decided the type that rustc would.
    pub(super) fn fall_back(&mut self) -> Result<()> {
        for (_, ty) in &self.float_constants {
            self.table.unify(ty, &Prim::F32.into());
        }
        self.table.fall_back(Class::Integer, Prim::I32);
        self.settle()?;
        let is_undecided =
            |it: &&Literal| self.table.class(&self.type_of(it.id)) == Some(Class::Float);
        match self.literals.iter().find(is_undecided) {
            Some(Literal { id, digits, .. }) => {
                let message = "nothing decides the type of this number, so Rust takes it for an `f64`, which many devices lack";
                refuse(
                    Mark(self.spans[*id]),
                    message,
                    format!("write `{digits}_f32`, or `{digits}_f64` if that is meant"),
                )
            }
            None => Ok(()),
        }
    }

    pub(super) fn fill_literals(&mut self) -> Result<()> {
        for Literal { id, digits, node } in std::mem::take(&mut self.literals) {
            let (span, prim) = (self.spans[id], self.type_of(id).prim().unwrap_or(Prim::I32));
            self.body.exprs[id].kind =
                ExprKind::Constant(Constant::Bits(bits(&digits, prim, span)?));
            self.twin.literals.extend(node.map(|node| (node, prim)));
        }
        Ok(())
    }
}

fn bits(digits: &str, prim: Prim, span: Span) -> Result<u64> {
    let value = match prim {
        Prim::F32 => digits.parse::<f32>().ok().map(|it| f64::from(it).to_bits()),
        Prim::F64 => digits.parse::<f64>().ok().map(f64::to_bits),
        _ => {
            digits.parse::<i128>().ok().filter(|it| prim.values().contains(it)).map(|it| it as u64)
        }
    };
    match value {
        Some(bits) => Ok(bits),
        None if prim == Prim::Usize => {
            refuse(Mark(span), "a device's `usize` has 32 bits", "use `u64`")
        }
        None => mistyped(Mark(span), format!("`{digits}` does not fit `{}`", prim.name())),
    }
}
