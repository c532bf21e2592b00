//! Hides the integer arithmetic that NVIDIA's compiler would take for an operation that saturates or reports overflow.
//!
//! Driver 580 keeps only 32 bits of a 64-bit `select(0, a - b, a >= b)`. It fails to compile `a * b / a == b`, and
//! `u64(a) * u64(b) <= 0xffffffff`. A result that has passed through an unknown zero matches none of those patterns.

use std::collections::{HashMap, HashSet};

use naga::proc::ExpressionKindTracker;
use naga::valid::FunctionInfo;
use naga::{BinaryOperator as Binary, Expression, Function, Module};

use super::{Replacement, Value, emitted};
use crate::floats::ZERO_FUNCTION;
use crate::floats::helper::{Helper, Helpers, Shape};

pub(in crate::floats) fn hide_overflows(
    module: &Module,
    (function, info): (&Function, &FunctionInfo),
    helpers: &mut Helpers,
) -> HashMap<Value, Replacement> {
    let (expressions, kinds) =
        (&function.expressions, ExpressionKindTracker::from_arena(&function.expressions));
    let compared = expressions.iter().filter_map(|(_, it)| match *it {
        Expression::Binary { op: Binary::Equal | Binary::NotEqual, left, right } => {
            Some([left, right])
        }
        _ => None,
    });
    let tested_dividends =
        HashSet::<_>::from_iter(compared.flatten().filter_map(|it| match expressions[it] {
            Expression::Binary { op: Binary::Divide, left, .. } => Some(left),
            _ => None,
        }));
    let shape = |value: Value| Shape::of(info[value].ty.inner_with(&module.types));
    let replace = |value: Value| {
        let Expression::Binary { op, left, right } = expressions[value] else { return None };
        let result =
            shape(value).filter(|it| !it.is_float() && !kinds.is_const_or_override(value))?;
        let symbol = match (op, result.scalar.width == 8) {
            (Binary::Add, true) => '+',
            (Binary::Subtract, true) => '-',
            (Binary::Multiply, is_wide) if is_wide || tested_dividends.contains(&value) => '*',
            _ => return None,
        };
        let formula = format!("($a {symbol} $b) ^ {}({ZERO_FUNCTION}())", result.scalar_name());
        let helper =
            helpers.insert(Helper::new(vec![shape(left)?, shape(right)?], result, &formula));
        Some((value, Replacement { helper, arguments: vec![left, right] }))
    };
    emitted(function).filter_map(replace).collect()
}
