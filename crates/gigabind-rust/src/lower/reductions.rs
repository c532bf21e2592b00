//! Finds where a kernel treats a `reduce` parameter as a running result, as the body of a loop would.
//!
//! Each item's parameter starts as the identity. So `if x > *best { *best = x; *at = index; }` would set `at` for every item.
//! An item may read back what it has assigned, so the search gives up wherever that may have happened.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use crate::ir::{Body, Callee, ExprId, ExprKind, Kind, LocalId};

/// A parameter among `written` whose value depends on the starting value of `reduced`.
pub(super) fn dependent(body: &Body, reduced: LocalId, written: &[LocalId]) -> Option<LocalId> {
    let mut search =
        Search { body, reduced, written, derived: [reduced].into(), may_have_left: false };
    // An item that gathers its own row in the parameter means to start from the identity.
    let is_repeated = |it: &ExprId| {
        matches!(
            body.exprs[*it].kind,
            ExprKind::For(..) | ExprKind::While(..) | ExprKind::Closure(..)
        )
    };
    let mut in_loops = body.subtree(body.root).filter(is_repeated).flat_map(|it| body.subtree(it));
    if in_loops.any(|it| search.is_reduced(it)) {
        return None;
    }
    search.visit(body.root, false).break_value()
}

struct Search<'a> {
    body: &'a Body,
    reduced: LocalId,
    written: &'a [LocalId],
    /// The variables whose values depend on the starting value.
    derived: BTreeSet<LocalId>,
    /// Whether a `return` has depended on it, and so all the code that follows.
    may_have_left: bool,
}

impl Search<'_> {
    /// Follows `expr` in the order of the text. It `is_guarded` if the starting value decides whether it runs.
    fn visit(&mut self, expr: ExprId, is_guarded: bool) -> ControlFlow<LocalId> {
        let (kind, is_guarded) = (&self.body.exprs[expr].kind, is_guarded || self.may_have_left);
        let guards_operands = match kind {
            ExprKind::If(subject, ..) | ExprKind::Match(subject, _) => self.depends(*subject),
            _ => false,
        };
        kind.operands()
            .into_iter()
            .try_for_each(|it| self.visit(it, is_guarded || guards_operands))?;
        match kind {
            ExprKind::Return(_) => self.may_have_left |= is_guarded,
            ExprKind::Let(pattern, Some(value), _) if self.depends(*value) => {
                self.derived.extend(pattern.locals())
            }
            ExprKind::Assign(place, value) | ExprKind::Update(_, place, value) => {
                if is_guarded || self.depends(*value) {
                    self.write(*place)?;
                } else if matches!(kind, ExprKind::Assign(..)) {
                    self.forget(*place);
                }
            }
            ExprKind::Call(Callee::Builtin(name), _, arguments)
                if let [view, values @ ..] = &arguments[..]
                    && matches!(self.body.exprs[*view].ty.referent().kind, Kind::View(_)) =>
            {
                let is_write = ["push", "set", "add"].contains(&&**name);
                if is_write && (is_guarded || values.iter().any(|it| self.depends(*it))) {
                    self.write(*view)?;
                }
            }
            ExprKind::Call(_, _, arguments) => {
                let lent = arguments.iter().filter(|it| self.body.exprs[**it].ty.kind == Kind::Mut);
                lent.for_each(|it| self.forget(*it));
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }

    /// Notes that `place` now depends on the starting value, and stops if it is another parameter.
    fn write(&mut self, place: ExprId) -> ControlFlow<LocalId> {
        match self.variable(place) {
            Some(it) if it != self.reduced && self.written.contains(&it) => {
                return ControlFlow::Break(it);
            }
            variable => self.derived.extend(variable),
        }
        ControlFlow::Continue(())
    }

    fn forget(&mut self, place: ExprId) {
        self.variable(place).inspect(|it| _ = self.derived.remove(it));
    }

    fn depends(&self, expr: ExprId) -> bool {
        match &self.body.exprs[expr].kind {
            ExprKind::Local(local) => self.derived.contains(local),
            ExprKind::Call(Callee::Builtin(name), ..) if name == "len" => false,
            // A block's statements have been visited, and only its value matters here.
            ExprKind::Block(_, value) => value.is_some_and(|it| self.depends(it)),
            kind => kind.operands().into_iter().any(|it| self.depends(it)),
        }
    }

    fn is_reduced(&self, expr: ExprId) -> bool {
        matches!(self.body.exprs[expr].kind, ExprKind::Local(local) if local == self.reduced)
    }

    /// The variable that `place` is a part of, or is reached through.
    fn variable(&self, place: ExprId) -> Option<LocalId> {
        match self.body.exprs[place].kind {
            ExprKind::Local(local) => Some(local),
            ExprKind::Deref(inner)
            | ExprKind::Borrow(inner)
            | ExprKind::Slot(inner, _)
            | ExprKind::Index(inner, _) => self.variable(inner),
            ExprKind::Subslice(inner, ..) => self.variable(inner),
            _ => None,
        }
    }
}
