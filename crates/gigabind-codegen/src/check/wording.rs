//! Rewords the errors of naga's validator, which speak of its own handles and types.

use std::error::Error;

use naga::common::wgsl::TypeContext;
use naga::proc::TypeResolution;
use naga::valid::{ExpressionError, FunctionError, ValidationError};
use naga::{BinaryOperator, Module, WithSpan};

/// What is at the bottom of `error`.
pub(crate) fn innermost<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    std::iter::successors(Some(error), |&it| it.source()).last().unwrap_or(error)
}

/// The cause of `error`, in words that do not need naga's IR to be understood.
pub fn readable_error(error: &WithSpan<ValidationError>, module: &Module) -> String {
    let cause = innermost(error.as_inner());
    if let Some(ExpressionError::InvalidBinaryOperandTypes { op, lhs_type, rhs_type, .. }) =
        cause.downcast_ref()
    {
        let [left, right] = [lhs_type, rhs_type].map(|ty| {
            module.to_ctx().type_resolution_to_string(&TypeResolution::Value(ty.clone()))
        });
        return format!("`{}` cannot take `{left}` and `{right}`", symbol(*op));
    }
    let message = match (cause.downcast_ref(), cause.downcast_ref()) {
        (Some(FunctionError::InvalidStoreTypes { .. }), _) => {
            "the value has another type than what it is assigned to"
        }
        (Some(FunctionError::InvalidIfType(_)), _) => "the condition is not a `bool`",
        (_, Some(ExpressionError::InvalidIndexType(_))) => "an index must be a `u32` or an `i32`",
        (_, Some(ExpressionError::IndexOutOfBounds(..))) => "this index is out of bounds",
        _ => return without_handles(&cause.to_string()),
    };
    message.to_owned()
}

/// `message` without naga's indices into its arenas, such as the `[3]` of "Expression [3] is invalid".
fn without_handles(message: &str) -> String {
    let mut parts = message.split('[');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once(']').filter(|(index, _)| index.parse::<u32>().is_ok()) {
            Some((_, rest)) => {
                text.truncate(text.trim_end().len());
                text += rest;
            }
            None => text.extend(["[", part]),
        }
    }
    text.trim_start().to_owned()
}

fn symbol(operator: BinaryOperator) -> &'static str {
    use BinaryOperator::*;
    match operator {
        Add => "+",
        Subtract => "-",
        Multiply => "*",
        Divide => "/",
        Modulo => "%",
        Equal => "==",
        NotEqual => "!=",
        Less => "<",
        LessEqual => "<=",
        Greater => ">",
        GreaterEqual => ">=",
        And => "&",
        ExclusiveOr => "^",
        InclusiveOr => "|",
        LogicalAnd => "&&",
        LogicalOr => "||",
        ShiftLeft => "<<",
        ShiftRight => ">>",
    }
}
