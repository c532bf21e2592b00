//! Binary operators. Each waits until the types of its operands decide what it is.

use proc_macro2::Span;
use syn::BinOp;
use syn::spanned::Spanned;

use super::expr::start_of;
use super::members::Overload;
use super::{Checker, Class, Mark};
use crate::ir::{Bound, ExprId, ExprKind, Kind, Op, Prim, Ty};
use crate::stop::{Result, refuse};

pub(super) const OVERLOAD_HELP: &str =
    "implement the operator in the type's `#[gpu] mod`, or bound a type parameter by it";

pub(super) struct Operation {
    op: Op,
    assigns: bool,
    left: Ty,
    right: Ty,
    result: Ty,
    span: Span,
}

/// The operator, and whether it also assigns.
fn operator(syntax: BinOp) -> Option<(Op, bool)> {
    use BinOp as B;
    let op = match syntax {
        B::Add(_) | B::AddAssign(_) => Op::Add,
        B::Sub(_) | B::SubAssign(_) => Op::Sub,
        B::Mul(_) | B::MulAssign(_) => Op::Mul,
        B::Div(_) | B::DivAssign(_) => Op::Div,
        B::Rem(_) | B::RemAssign(_) => Op::Rem,
        B::BitAnd(_) | B::BitAndAssign(_) => Op::BitAnd,
        B::BitOr(_) | B::BitOrAssign(_) => Op::BitOr,
        B::BitXor(_) | B::BitXorAssign(_) => Op::BitXor,
        B::Shl(_) | B::ShlAssign(_) => Op::Shl,
        B::Shr(_) | B::ShrAssign(_) => Op::Shr,
        B::Eq(_) => Op::Eq,
        B::Ne(_) => Op::Ne,
        B::Lt(_) => Op::Lt,
        B::Le(_) => Op::Le,
        B::Gt(_) => Op::Gt,
        B::Ge(_) => Op::Ge,
        _ => return None,
    };
    let is_plain = matches!(
        syntax,
        B::Add(_)
            | B::Sub(_)
            | B::Mul(_)
            | B::Div(_)
            | B::Rem(_)
            | B::BitAnd(_)
            | B::BitOr(_)
            | B::BitXor(_)
            | B::Shl(_)
            | B::Shr(_)
    );
    Some((op, !is_plain && !op.is_comparison()))
}

impl Checker<'_> {
    pub(super) fn binary(&mut self, it: &syn::ExprBinary) -> Result<ExprId> {
        let (start, bool) = (start_of(&it.left), Ty::from(Prim::Bool));
        let Some((op, assigns)) = operator(it.op) else {
            let (left, right) = (self.expect(&it.left, &bool)?, self.expect(&it.right, &bool)?);
            let kind = if let BinOp::And(_) = it.op {
                ExprKind::And(left, right)
            } else {
                ExprKind::Or(left, right)
            };
            return Ok(self.add(kind, bool, start));
        };
        let (left, right) = (self.expr(&it.left)?, self.expr(&it.right)?);
        let result = match (assigns, op.is_comparison()) {
            (true, _) => self.type_of(left),
            (_, true) => bool,
            _ => self.fresh(),
        };
        let types = (self.type_of(left), self.type_of(right));
        self.pending.push(Operation {
            op,
            assigns,
            left: types.0,
            right: types.1,
            result: result.clone(),
            span: it.op.span(),
        });
        self.settle()?;
        let id = match assigns {
            true => self.add(ExprKind::Update(op, left, right), Ty::unit(), start),
            false => self.add(ExprKind::Binary(op, left, right), result, start),
        };
        self.spans[id] = it.op.span();
        Ok(id)
    }

    /// Decides every operator that can be decided by now.
    pub(super) fn settle(&mut self) -> Result<()> {
        loop {
            let before = self.pending.len();
            for operation in std::mem::take(&mut self.pending) {
                if !self.decide(&operation)? {
                    self.pending.push(operation);
                }
            }
            if self.pending.len() == before {
                return Ok(());
            }
        }
    }

    /// Takes both operands of each operator that is left to be of one type.
    pub(super) fn settle_all(&mut self) -> Result<()> {
        self.settle()?;
        while let Some(Operation { op, left, right, result, span, .. }) = self.pending.pop() {
            let [left, right] = [left, right].map(|it| self.table.resolve(&it).referent().clone());
            if !op.is_shift() {
                self.unify(&right, &left, span)?;
            }
            if !op.is_comparison() {
                self.unify(&left, &result, span)?;
            }
            self.settle()?;
        }
        Ok(())
    }

    /// Whether only the user's own `impl` blocks and bounds can give `ty` operators.
    pub(super) fn has_overloads(&self, ty: &Ty) -> bool {
        matches!(ty.kind, Kind::Declared(..) | Kind::Param(..)) && self.bound_of(ty) == Bound::Any
    }

    fn is_scalar(&self, ty: &Ty) -> bool {
        match ty.kind {
            Kind::Param(..) => self.bound_of(ty) != Bound::Any,
            _ => matches!(ty.kind, Kind::Prim(_) | Kind::Var(_) | Kind::Never),
        }
    }

    fn decide(
        &mut self,
        &Operation { op, assigns, ref left, ref right, ref result, span }: &Operation,
    ) -> Result<bool> {
        let written = [left, right].map(|it| self.table.resolve(it));
        let [left, right] = written.each_ref().map(|it| it.referent().clone());
        if [&left, &right].iter().any(|it| self.table.class(it) == Some(Class::Any)) {
            return Ok(false);
        }
        if !op.is_comparison() && (self.has_overloads(&left) || self.has_overloads(&right)) {
            return match self.overload(
                &op.method(assigns),
                &written[0],
                Some(&written[1]),
                Mark(span),
            )? {
                Overload::Gives(output) if !assigns => {
                    self.unify(&output, result, span).map(|()| true)
                }
                Overload::Gives(_) => Ok(true),
                Overload::Ambiguous => Ok(false),
                Overload::Missing => {
                    let ([left, right], symbol) =
                        (written, [op.symbol(), if assigns { "=" } else { "" }].concat());
                    refuse(
                        Mark(span),
                        format!("a kernel has no `{symbol}` for `{left}` and `{right}`"),
                        OVERLOAD_HELP,
                    )
                }
            };
        }
        let scalar_of =
            |ty: &Ty| if ty.kind == Kind::Matrix { Prim::F32.into() } else { ty.args[0].clone() };
        let has_operators = |ty: &Ty| ty.is_sequence() && ty.kind != Kind::Array;
        let own = match (self.is_scalar(&left), self.is_scalar(&right)) {
            _ if right.kind == Kind::Never || left.kind == Kind::Never => left,
            // The rules refuse a comparison of a slice, and say what to write.
            _ if op.is_comparison() && left.kind == Kind::Slice && right.kind == Kind::Array => {
                return self.unify(&right.args[0], &left.args[0], span).map(|()| true);
            }
            _ if op.is_comparison() => return self.unify(&right, &left, span).map(|()| true),
            (true, true) if op.is_shift() && matches!(left.kind, Kind::Param(..)) => {
                self.unify(&right, &Prim::U32.into(), span).map(|()| left)?
            }
            (true, true) if op.is_shift() => left,
            (true, true) => self.unify(&right, &left, span).map(|()| left)?,
            (false, _) if left.kind == Kind::Vector && op.is_shift() => left,
            (false, true) if has_operators(&left) => {
                self.unify(&right, &scalar_of(&left), span).map(|()| left)?
            }
            (true, false) if has_operators(&right) => {
                self.unify(&left, &scalar_of(&right), span).map(|()| right)?
            }
            // A matrix or a quaternion transforms a vector.
            (false, false) if has_operators(&left) && right.is_vector() => right,
            (false, false) if left.kind == Kind::Complex => {
                self.unify(&right, &left, span).map(|()| left)?
            }
            (false, false) if has_operators(&left) && left == right => left,
            _ => {
                let message =
                    format!("a kernel has no `{}` for `{left}` and `{right}`", op.symbol());
                return refuse(
                    Mark(span),
                    message,
                    "operators work on numbers, on glam's types and on your own",
                );
            }
        };
        if own.kind != Kind::Never {
            self.unify(&own, result, span)?;
        }
        Ok(true)
    }
}
