//! Refuses a kernel that treats a `reduce` parameter as a running result, as the body of a loop would.
//!
//! Each item's parameter starts as the identity. So `if x > *best { *best = x; *at = index; }` would set `at` for every item.

use crate::ir::{Body, ExprId, ExprKind, LocalId};

/// A parameter among `written` whose value depends on what `reduced` holds before the item assigns it.
pub(super) fn dependent(body: &Body, reduced: LocalId, written: &[LocalId]) -> Option<LocalId> {
    let ExprKind::Block(statements, last) = &body.exprs[body.root].kind else { return None };
    let others = Vec::from_iter(written.iter().copied().filter(|it| *it != reduced));
    let reads = |expr| {
        body.subtree(expr)
            .any(|it| matches!(body.exprs[it].kind, ExprKind::Local(local) if local == reduced))
    };
    let assigned = |expr: ExprId| match body.exprs[expr].kind {
        ExprKind::Assign(place, _) | ExprKind::Update(_, place, _) => {
            variable(body, place).filter(|it| others.contains(it))
        }
        _ => None,
    };
    let overwrites = |expr: &ExprId| matches!(body.exprs[*expr].kind, ExprKind::Assign(place, value) if variable(body, place) == Some(reduced) && !reads(value));
    let before = statements.iter().chain(last).copied().take_while(|it| !overwrites(it));
    before.flat_map(|it| body.subtree(it)).find_map(|expr| match body.exprs[expr].kind {
        ExprKind::Assign(_, value) | ExprKind::Update(_, _, value) if reads(value) => {
            assigned(expr)
        }
        ExprKind::If(condition, ..) if reads(condition) => body.subtree(expr).find_map(assigned),
        _ => None,
    })
}

/// The variable that `place` is a part of, or is reached through.
fn variable(body: &Body, place: ExprId) -> Option<LocalId> {
    match body.exprs[place].kind {
        ExprKind::Local(local) => Some(local),
        ExprKind::Deref(inner) | ExprKind::Slot(inner, _) | ExprKind::Index(inner, _) => {
            variable(body, inner)
        }
        _ => None,
    }
}
