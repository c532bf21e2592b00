//! Changes which functions a function calls.

use naga::{Arena, Block, Expression, Function, Handle, Range, Span, Statement};

use super::rules::{Changes, Replacement};
use crate::statements::for_each_block;

/// Makes each call of a function a call of what `target` gives for it.
pub(super) fn redirect(
    function: &mut Function,
    mut target: impl FnMut(Handle<Function>) -> Handle<Function>,
) {
    for (_, expression) in function.expressions.iter_mut() {
        if let Expression::CallResult(callee) = expression {
            *callee = target(*callee);
        }
    }
    for_each_block(&mut function.body, &mut |block| {
        for statement in block.iter_mut() {
            if let Statement::Call { function: callee, .. } = statement {
                *callee = target(*callee);
            }
        }
    });
}

/// Turns each replaced expression into the result of a call. It keeps its handle, so its users need no change.
pub(super) fn insert(
    function: &mut Function,
    Changes { mut replacements, stores, locals }: Changes,
    helpers: &[Handle<Function>],
) {
    let Function { body, expressions, .. } = function;
    for_each_block(body, &mut |block| {
        for (statement, span) in std::mem::replace(block, Block::new()).span_into_iter() {
            if let Statement::Store { pointer, value } = statement
                && let Some(helper) = stores.get(&(pointer, value))
            {
                block.extend_block(store_through(expressions, pointer, value, helpers[*helper]));
                continue;
            }
            let Statement::Emit(range) = statement else {
                block.push(statement, span);
                continue;
            };
            for handle in range {
                let statement = match replacements.remove(&handle) {
                    Some(Replacement { helper, arguments }) => {
                        expressions[handle] = Expression::CallResult(helpers[helper]);
                        Statement::Call {
                            function: helpers[helper],
                            arguments,
                            result: Some(handle),
                        }
                    }
                    None => Statement::Emit(Range::new_from_bounds(handle, handle)),
                };
                block.push(statement, expressions.get_span(handle));
            }
        }
    });
    let mut start = Block::new();
    for (local, helper) in locals {
        let pointer = expressions.append(Expression::LocalVariable(local), Span::UNDEFINED);
        let value = expressions.append(Expression::Load { pointer }, Span::UNDEFINED);
        start.push(Statement::Emit(Range::new_from_bounds(value, value)), Span::UNDEFINED);
        start.extend_block(store_through(expressions, pointer, value, helpers[helper]));
    }
    start.append(body);
    *body = start;
}

/// Statements that store what `helper` makes of `value`.
fn store_through(
    expressions: &mut Arena<Expression>,
    pointer: Handle<Expression>,
    value: Handle<Expression>,
    helper: Handle<Function>,
) -> Block {
    let result = expressions.append(Expression::CallResult(helper), Span::UNDEFINED);
    Block::from_vec(vec![
        Statement::Call { function: helper, arguments: vec![value], result: Some(result) },
        Statement::Store { pointer, value: result },
    ])
}
