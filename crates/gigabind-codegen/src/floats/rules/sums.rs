//! Sums and differences, and the products that they take in.

use naga::{BinaryOperator as Binary, Expression, Scalar};

use super::{Formula, Rule, Rules, Value, each};
use crate::floats::helper::PARAMETERS;

impl Rules<'_> {
    pub(super) fn sum(&self, value: Value, op: Binary, [left, right]: [Value; 2]) -> Option<Rule> {
        let sign = if op == Binary::Subtract { "-" } else { "" };
        if let Some((product, factors)) = self.fused_product(value) {
            let (both, [a, b]) = (self.factors(factors), factors);
            return match product == left {
                true => each(format!("multiply_add({both}, {sign}$c)"), &[a, b, right]),
                false => each(format!("multiply_add({sign}{both}, $c)"), &[a, b, left]),
            };
        }
        if let Some((vector, parts)) = self.fused_vector(value) {
            let other = if vector == left { right } else { left };
            let signs = if vector == left { ["", sign] } else { [sign, ""] };
            return self.sum_by_parts(value, parts, other, signs);
        }
        // The first term of `add` must not be a constant, unless the second is one too.
        let formula = match [left, right].map(|it| self.is_nonzero_constant(it)) {
            [_, true] => format!("add($a, {sign}$b)"),
            [true, _] => format!("add({sign}$b, $a)"),
            _ if self.values.is_unknown(left) && !self.kinds.is_const(right) => {
                format!("add($a, {sign}$b)")
            }
            _ if self.kinds.is_const(left) => {
                format!("add({sign}{}, opaque($a))", self.hidden("$b", right))
            }
            _ => format!("add({sign}{}, $a)", self.hidden("$b", right)),
        };
        each(formula, &[left, right])
    }

    /// The operands of `value`, if it is a sum or a difference.
    fn terms(&self, value: Value) -> Option<[Value; 2]> {
        match self.function.expressions[value] {
            Expression::Binary { op: Binary::Add | Binary::Subtract, left, right } => {
                Some([left, right])
            }
            _ => None,
        }
    }

    /// The factors of `value`, if it is a product that only one expression uses. No one then sees it both
    /// rounded and not.
    fn lone_product(&self, value: Value) -> Option<[Value; 2]> {
        let is_plain = |it| self.shape(it).is_some_and(|it| it.is_float() && it.columns.is_none());
        match self.function.expressions[value] {
            Expression::Binary { op: Binary::Multiply, left, right }
                if self.info[value].ref_count == 1 && is_plain(left) && is_plain(right) =>
            {
                Some([left, right])
            }
            _ => None,
        }
    }

    /// The product that the sum `value` takes in, and its factors.
    fn fused_product(&self, value: Value) -> Option<(Value, [Value; 2])> {
        let [left, right] = self.terms(value)?;
        [right, left].into_iter().find_map(|product| Some((product, self.lone_product(product)?)))
    }

    /// The vector that the sum `value` takes in, and its parts, if some of those are such products.
    fn fused_vector(&self, value: Value) -> Option<(Value, &[Value])> {
        let [left, right] = self.terms(value).filter(|_| self.fused_product(value).is_none())?;
        self.shape(value).filter(|it| it.columns.is_none() && it.scalar != Scalar::F16)?;
        [(right, left), (left, right)].into_iter().find_map(|(vector, other)| {
            let Expression::Compose { components, .. } = &self.function.expressions[vector] else {
                return None;
            };
            let has_product = components.iter().any(|it| self.lone_product(*it).is_some());
            (has_product && self.info[vector].ref_count == 1 && !self.kinds.is_const(other))
                .then_some((vector, &components[..]))
        })
    }

    /// The products that need no replacement of their own, as that of `value` takes them in.
    pub(super) fn fused_into(&self, value: Value) -> Vec<Value> {
        let parts = self.fused_vector(value).filter(|_| !self.is_cpu()).map_or(&[][..], |it| it.1);
        let products = parts.iter().copied().filter(|it| self.lone_product(*it).is_some());
        products.chain(self.fused_product(value).map(|it| it.0)).collect()
    }

    /// The sum `value` of `other` and the vector of `parts`, with a sign for the vector and one for `other`.
    fn sum_by_parts(
        &self,
        value: Value,
        parts: &[Value],
        other: Value,
        [sign, other_sign]: [&str; 2],
    ) -> Option<Rule> {
        let (mut arguments, mut scalars, whole) = (vec![other], Vec::new(), self.shape(other)?);
        for &part in parts {
            let (first, factors) = (arguments.len(), self.lone_product(part));
            arguments.extend(factors.map_or(vec![part], Vec::from));
            for at in 0..self.shape(part)?.len {
                let operands = (first..arguments.len()).map(|number| {
                    let operand = self.shape(arguments[number])?.operand(PARAMETERS[number], at);
                    Some(self.hidden(&operand, arguments[number]))
                });
                let operands = operands.collect::<Option<Vec<_>>>()?.join(", ");
                let (function, addend) = (
                    if factors.is_some() { "multiply_add" } else { "add" },
                    whole.operand("a", scalars.len() as u8),
                );
                // As in any sum, a constant must not be the first term.
                scalars.push(match factors.is_none() && self.is_nonzero_constant(part) {
                    true => format!("add({other_sign}{addend}, {sign}{operands})"),
                    false => format!("{function}({sign}{operands}, {other_sign}{addend})"),
                });
            }
        }
        Some((
            Formula::Whole(self.shape(value)?.construct(|at| scalars[usize::from(at)].clone())),
            arguments,
        ))
    }
}
