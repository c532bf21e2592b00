//! Gives a team's loop over a row of known length a trip count that a driver can see.
//!
//! In `for (var c = lane; c < 1024u; c += 32u)` every lane takes 32 iterations, but a driver does not work that
//! out. Once it knows, it unrolls the loop, and keeps the row in registers from one such loop to the next.

use naga::{
    BinaryOperator, Block, Expression, Function, Handle, Literal, LocalVariable, Range, Span,
    Statement, Type,
};

use super::intervals::Intervals;
use super::proof::{Loop, written_locals};

/// The iterations of the loop that `statements` end with, if that has this form.
pub(super) fn trip_count(
    function: &Function,
    statements: &[Statement],
    intervals: &Intervals,
) -> Option<u32> {
    let [.., start @ Statement::Store { value, .. }, last] = statements else { return None };
    let it = Loop::of(function, last)?;
    let (counter, bound) = it.first_test()?;
    let (BinaryOperator::Add, step) = *it.steps().get(&counter)? else { return None };
    let [step, bound] = [intervals.of(step)?.constant()?, intervals.of(bound)?.constant()?];
    let first = intervals.of(*value).filter(|_| written_locals(function, start).eq([counter]))?;
    let is_even =
        0 <= first.low && first.low < first.high && first.high < step && bound % step == 0;
    is_even.then(|| u32::try_from(bound / step).ok())?
}

/// Has the loop of `body` and `continuing` test a counter of its own, and returns the statements that go before it.
pub(super) fn count_trips(
    function: &mut Function,
    word: Handle<Type>,
    trips: u32,
    [body, continuing]: [&mut Block; 2],
) -> Block {
    let local = LocalVariable { name: None, ty: word, init: None };
    let local = function.local_variables.append(local, Span::UNDEFINED);
    let mut add = |expression| function.expressions.append(expression, Span::UNDEFINED);
    let pointer = add(Expression::LocalVariable(local));
    let [zero, one, bound] = [0, 1, trips].map(|it| add(Expression::Literal(Literal::U32(it))));
    let mut apply = |op, right| {
        let left = add(Expression::Load { pointer });
        let result = add(Expression::Binary { op, left, right });
        (Statement::Emit(Range::new_from_bounds(left, result)), result)
    };
    let ((test, goes_on), (step, value)) =
        (apply(BinaryOperator::Less, bound), apply(BinaryOperator::Add, one));
    if let Some(Statement::If { condition, .. }) =
        body.iter_mut().find(|it| matches!(it, Statement::If { .. }))
    {
        *condition = goes_on;
    }
    let mut tested = Block::from_vec(vec![test]);
    tested.append(body);
    *body = tested;
    continuing.extend_block(Block::from_vec(vec![step, Statement::Store { pointer, value }]));
    Block::from_vec(vec![Statement::Store { pointer, value: zero }])
}
