//! Adds a counter to a loop that is not proved to end.
//!
//! Like wgpu's, it ends the loop after about 2⁶⁴ iterations. But its upper half is only touched when the lower
//! one runs out, so an iteration pays for one subtraction and one branch.

use naga::{
    BinaryOperator, Block, Expression, Function, Handle, Literal, LocalVariable, Range, Span,
    Statement, Type,
};

/// Puts the counter into `body`, and returns the statements that go before its loop.
pub(super) fn add_counter(function: &mut Function, word: Handle<Type>, body: &mut Block) -> Block {
    let (mut start, mut inner) = (Block::new(), Block::from_vec(vec![Statement::Break]));
    for _half in 0..2 {
        let local = LocalVariable { name: None, ty: word, init: None };
        let local = function.local_variables.append(local, Span::UNDEFINED);
        let mut add = |expression| function.expressions.append(expression, Span::UNDEFINED);
        let pointer = add(Expression::LocalVariable(local));
        let [zero, one, most] =
            [0, 1, u32::MAX].map(|it| add(Expression::Literal(Literal::U32(it))));
        let left = add(Expression::Load { pointer });
        let value = add(Expression::Binary { op: BinaryOperator::Subtract, left, right: one });
        let condition =
            add(Expression::Binary { op: BinaryOperator::Equal, left: value, right: zero });
        start.push(Statement::Store { pointer, value: most }, Span::UNDEFINED);
        inner = Block::from_vec(vec![
            Statement::Emit(Range::new_from_bounds(left, condition)),
            Statement::Store { pointer, value },
            Statement::If { condition, accept: inner, reject: Block::new() },
        ]);
    }
    inner.append(body);
    *body = inner;
    start
}
