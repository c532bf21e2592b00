//! Each expression, scalar by scalar.

use naga::proc::{ResolveContext, TypeResolution};
use naga::{
    Arena, BinaryOperator, Expression, Handle, Literal, MathFunction, Scalar, ScalarKind,
    TypeInner, UnaryOperator,
};

use super::variables::{Pointer, Variable, zero};
use super::{Leaf, Printer, rust_type};

/// The type of each expression of `kernel`.
pub(super) fn types_of(
    module: &naga::Module,
    kernel: &naga::Function,
) -> Option<Vec<TypeResolution>> {
    let (context, mut types) =
        (ResolveContext::with_locals(module, &kernel.local_variables, &[]), Vec::new());
    for (_, expression) in kernel.expressions.iter() {
        types.push(context.resolve(expression, |earlier| Ok(&types[earlier.index()])).ok()?);
    }
    Some(types)
}

fn literal(literal: Literal) -> Option<Leaf> {
    let text = match literal {
        Literal::Bool(it) => it.to_string(),
        Literal::F32(it) => format!("f32::from_bits({:#x})", it.to_bits()),
        Literal::F64(it) => format!("f64::from_bits({:#x})", it.to_bits()),
        Literal::U32(it) => format!("{it}_u32"),
        Literal::U64(it) => format!("{it}_u64"),
        Literal::I32(it) => format!("({it}_i32)"),
        Literal::I64(it) => format!("({it}_i64)"),
        _ => return None,
    };
    Some(Leaf::uniform(text, literal.scalar()))
}

/// A template for `op` on operands of `kind`. It must not panic, as lanes that are not running hold anything.
fn binary_template(op: BinaryOperator, kind: ScalarKind) -> &'static str {
    use BinaryOperator as Op;
    match (op, kind == ScalarKind::Float) {
        (Op::Add, true) => "$0 + $1",
        (Op::Subtract, true) => "$0 - $1",
        (Op::Multiply, true) => "$0 * $1",
        (Op::Divide, true) => "$0 / $1",
        (Op::Modulo, true) => "$0 % $1",
        (Op::Add, _) => "$0.wrapping_add($1)",
        (Op::Subtract, _) => "$0.wrapping_sub($1)",
        (Op::Multiply, _) => "$0.wrapping_mul($1)",
        (Op::Divide, _) => "$0.checked_div($1).unwrap_or(0)",
        (Op::Modulo, _) => "$0.checked_rem($1).unwrap_or(0)",
        (Op::Equal, _) => "$0 == $1",
        (Op::NotEqual, _) => "$0 != $1",
        (Op::Less, _) => "$0 < $1",
        (Op::LessEqual, _) => "$0 <= $1",
        (Op::Greater, _) => "$0 > $1",
        (Op::GreaterEqual, _) => "$0 >= $1",
        (Op::And | Op::LogicalAnd, _) => "$0 & $1",
        (Op::InclusiveOr | Op::LogicalOr, _) => "$0 | $1",
        (Op::ExclusiveOr, _) => "$0 ^ $1",
        (Op::ShiftLeft, _) => "$0.wrapping_shl($1)",
        (Op::ShiftRight, _) => "$0.wrapping_shr($1)",
    }
}

/// The same for the functions that lowering uses.
fn math_template(function: MathFunction, kind: ScalarKind) -> Option<&'static str> {
    Some(match (function, kind) {
        (MathFunction::Clamp, ScalarKind::Float) => {
            "if $0 < $1 { $1 } else if $0 > $2 { $2 } else { $0 }"
        }
        (_, ScalarKind::Float) => return None,
        (MathFunction::Min, _) => "$0.min($1)",
        (MathFunction::Max, _) => "$0.max($1)",
        (MathFunction::CountOneBits, ScalarKind::Uint) => "$0.count_ones()",
        (MathFunction::CountLeadingZeros, ScalarKind::Uint) => "$0.leading_zeros()",
        (MathFunction::CountTrailingZeros, ScalarKind::Uint) => "$0.trailing_zeros()",
        (MathFunction::FirstLeadingBit, ScalarKind::Uint) => {
            "31_u32.wrapping_sub($0.leading_zeros())"
        }
        (MathFunction::ReverseBits, _) => "$0.reverse_bits()",
        _ => return None,
    })
}

impl Printer<'_> {
    fn type_of(&self, handle: Handle<Expression>) -> &TypeInner {
        self.types[handle.index()].inner_with(&self.module.types)
    }

    /// The value of an expression that is made of literals.
    pub(super) fn constant(
        &self,
        arena: &Arena<Expression>,
        handle: Handle<Expression>,
    ) -> Option<Vec<Leaf>> {
        Some(match arena[handle] {
            Expression::Literal(it) => vec![literal(it)?],
            Expression::ZeroValue(ty) => {
                self.scalars_of(&self.module.types[ty].inner)?.into_iter().map(zero).collect()
            }
            Expression::Splat { size, value } => {
                vec![self.constant(arena, value)?.pop()?; size as usize]
            }
            Expression::Compose { ref components, .. } => components
                .iter()
                .map(|it| self.constant(arena, *it))
                .collect::<Option<Vec<_>>>()?
                .concat(),
            _ => return None,
        })
    }

    pub(super) fn value(&self, handle: Handle<Expression>) -> Option<Vec<Leaf>> {
        self.values
            .get(&handle)
            .cloned()
            .or_else(|| self.constant(&self.kernel.expressions, handle))
    }

    pub(super) fn pointer(&self, handle: Handle<Expression>) -> Option<Pointer> {
        let (variable, ty) = match self.kernel.expressions[handle] {
            Expression::LocalVariable(it) => {
                (Variable::Local(it), self.kernel.local_variables[it].ty)
            }
            Expression::GlobalVariable(it) => {
                (Variable::Global(it), self.module.global_variables[it].ty)
            }
            _ => return self.pointers.get(&handle).cloned(),
        };
        Some(Pointer::to(variable, self.module.types[ty].inner.clone()))
    }

    pub(super) fn emit(&mut self, handle: Handle<Expression>) -> Option<()> {
        match self.kernel.expressions[handle] {
            Expression::Access { base, index } if let Some(whole) = self.pointer(base) => {
                let element = self.element(whole, &self.value(index)?.pop()?)?;
                self.pointers.insert(handle, element);
            }
            Expression::AccessIndex { base, index } if let Some(whole) = self.pointer(base) => {
                self.pointers.insert(handle, self.member(whole, index as usize)?);
            }
            // An abstract constant has no value of its own, and nothing uses it.
            _ if self.type_of(handle).scalar().is_some_and(Scalar::is_abstract) => {}
            _ => {
                let value = self.evaluate(handle)?;
                self.values.insert(handle, value);
            }
        }
        Some(())
    }

    fn evaluate(&mut self, handle: Handle<Expression>) -> Option<Vec<Leaf>> {
        let kind_of = |operand| Some(self.type_of(operand).scalar()?.kind);
        let (template, operands) = match self.kernel.expressions[handle] {
            Expression::Load { pointer } => return self.load(&self.pointer(pointer)?),
            Expression::Compose { ref components, .. } => {
                return Some(
                    components
                        .iter()
                        .map(|it| self.value(*it))
                        .collect::<Option<Vec<_>>>()?
                        .concat(),
                );
            }
            Expression::Splat { size, value } => {
                return Some(vec![self.value(value)?.pop()?; size as usize]);
            }
            Expression::AccessIndex { base, index } => {
                let first = self
                    .scalars_in(self.parts_of(self.type_of(base))?.get(..index as usize)?)?
                    .len();
                return Some(
                    self.value(base)?[first..][..self.scalars_of(self.type_of(handle))?.len()]
                        .to_vec(),
                );
            }
            Expression::Access { base, index } => {
                let (ty, value) = (self.type_of(base).clone(), self.value(base)?);
                let whole = self.declare(Variable::Temporary(handle.index()), &ty, Some(&value))?;
                return self
                    .element(whole, &self.value(index)?.pop()?)
                    .and_then(|it| self.load(&it));
            }
            Expression::Math { fun: MathFunction::Dot, arg, arg1, .. } => {
                return self.dot(&self.value(arg)?, &self.value(arg1?)?);
            }
            Expression::Binary { op, left, right }
                if !matches!(self.type_of(left), TypeInner::Matrix { .. }) =>
            {
                let (kind, is_division) =
                    (kind_of(left)?, matches!(op, BinaryOperator::Divide | BinaryOperator::Modulo));
                let is_by_lane = op == BinaryOperator::Modulo && kind == ScalarKind::Float
                    || is_division
                        && kind != ScalarKind::Float
                        && self.constant(&self.kernel.expressions, right).is_none();
                let is_varying = [left, right]
                    .into_iter()
                    .filter_map(|it| self.value(it))
                    .flatten()
                    .any(|it| it.is_varying);
                self.count(is_varying && is_by_lane, true);
                (binary_template(op, kind).to_owned(), vec![left, right])
            }
            Expression::Unary { op: UnaryOperator::Negate, expr }
                if kind_of(expr)? == ScalarKind::Float =>
            {
                ("-$0".to_owned(), vec![expr])
            }
            Expression::Unary { op: UnaryOperator::LogicalNot, expr } => {
                ("!$0".to_owned(), vec![expr])
            }
            Expression::Select { condition, accept, reject } => {
                ("if $0 { $1 } else { $2 }".to_owned(), vec![condition, accept, reject])
            }
            Expression::Math { fun, arg, arg1, arg2, .. } => (
                math_template(fun, kind_of(arg)?)?.to_owned(),
                [Some(arg), arg1, arg2].into_iter().flatten().collect(),
            ),
            Expression::As { expr, target } => (format!("$0 as {}", rust_type(target)), vec![expr]),
            Expression::Bitcast { expr, .. } => {
                let (from, to) = (self.type_of(expr).scalar()?, self.type_of(handle).scalar()?);
                let ty = rust_type(to);
                let template = match (from.kind, to.kind) {
                    _ if from.width != to.width => return None,
                    (ScalarKind::Float, ScalarKind::Float) => "$0".to_owned(),
                    (ScalarKind::Float, _) => format!("$0.to_bits() as {ty}"),
                    (_, ScalarKind::Float) => format!("{ty}::from_bits($0 as _)"),
                    _ => format!("$0 as {ty}"),
                };
                (template, vec![expr])
            }
            _ => return None,
        };
        let operands = operands.into_iter().map(|it| self.value(it)).collect::<Option<Vec<_>>>()?;
        let scalars = self.scalars_of(self.type_of(handle))?.into_iter().enumerate();
        // A scalar beside a vector goes with each component.
        scalars
            .map(|(at, scalar)| {
                self.apply(
                    &template,
                    &Vec::from_iter(operands.iter().map(|it| &it[at % it.len()])),
                    scalar,
                )
            })
            .collect()
    }

    fn dot(&mut self, a: &[Leaf], b: &[Leaf]) -> Option<Vec<Leaf>> {
        let scalar = a.first()?.scalar;
        let products = a
            .iter()
            .zip(b)
            .map(|(a, b)| self.apply("$0 * $1", &[a, b], scalar))
            .collect::<Option<Vec<_>>>()?;
        let (first, rest) = products.split_first()?;
        Some(vec![rest.iter().try_fold(first.clone(), |sum, product| {
            self.apply("$0 + $1", &[&sum, product], scalar)
        })?])
    }
}
