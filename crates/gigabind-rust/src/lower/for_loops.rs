//! Prints the loop over an iterator, or unrolls it.

use super::iterators::Counter;
use super::value::{Atom, Value};
use super::{Lowerer, Result, reached};
use crate::ir::{Expr, ExprKind, Op, Ty};

/// The most copies of a loop's body that unrolling may make, with the loops around it.
const MOST_COPIES: i128 = 64;

impl Lowerer<'_> {
    /// Whether the loop with `label` has a `break` or a `continue`.
    fn has_jumps(&self, label: usize) -> bool {
        let is_jump = |it: &Expr| matches!(it.kind, ExprKind::Break(own, _) | ExprKind::Continue(own) if own == label);
        self.current().function().body.exprs.iter().any(is_jump)
    }

    pub(super) fn for_each(
        &mut self,
        label: usize,
        source: Value,
        mut body: impl FnMut(&mut Self, Value) -> Result<()>,
    ) -> Result<Value> {
        let iter = self.iter_of(source)?;
        let Counter { start, end, is_inclusive, is_shared, .. } = &iter.counter;
        // A loop over a short list is unrolled, so that its items stay constants and need no range checks.
        if let (Some(first), Some(last), outer) = (start.value(), end.value(), self.copies)
            && (last - first) * outer <= MOST_COPIES
            && iter.has_listed_items()
            && !self.has_jumps(label)
        {
            self.copies = (last - first) * outer;
            let outcome = (first..last).try_for_each(|at| {
                self.item(&iter, Atom::integer(at, start.prim())).and_then(|item| body(self, item))
            });
            self.copies = outer;
            return outcome.map(|()| Value::unit());
        }
        // In an item that has failed, a wrong bound could ask for billions of iterations.
        let is_guarded =
            !(start.is_trusted && end.is_trusted) && end.range().1 - start.range().0 > 1 << 16;
        if *is_shared {
            self.next_step();
        }
        if is_guarded {
            let has_failed = self.has_failed();
            self.code.push(format!("if !{has_failed} {{"));
        }
        let (counter, facts) = (self.code.name("i"), self.less.len());
        let may_wrap =
            *is_inclusive && end.prim().bits() >= 32 && end.range().1 == *end.prim().values().end();
        let outcome = self.looping(label, &Ty::unit(), true, |this| {
            match (is_shared, is_inclusive) {
                (true, _) => this.code.push(format!("for (var {counter} = team_lane(); {counter} < {end}; {counter} += team_size()) {{")),
                (_, false) => this.code.push(format!("for (var {counter} = {start}; {counter} < {end}; {counter}++) {{")),
                _ if !may_wrap => this.code.push(format!("for (var {counter} = {start}; {counter} <= {end}; {counter}++) {{")),
                _ => {
                    this.code.push(format!("var {counter} = {start};"));
                    this.code.push("loop {");
                    this.code.push(format!("if {counter} <= {end} {{}} else {{ break; }}"));
                }
            }
            let at = Atom { is_trusted: start.is_trusted && end.is_trusted, ..this.pure(&counter, start.prim()) };
            let last = format!("continuing {{ {counter}++; break if {counter} - 1 == {end}; }}");
            if *is_shared {
                this.enter_lane(&at);
            } else if iter.counter.is_endless {
                let goes_on = this.compare(Op::Lt, at.clone(), Atom::index(u32::MAX as usize - 1));
                this.require(&goes_on, "on a device, a range with no end has fewer than 2³² items");
            }
            let run = this.item(&iter, at).and_then(|item| body(this, item));
            if *is_shared {
                this.leave_lane();
            }
            reached(run)?;
            if may_wrap {
                this.code.push(last);
            }
            this.code.push("}");
            Ok(())
        });
        self.less.truncate(facts);
        if is_guarded {
            self.code.push("}");
        }
        if *is_shared {
            self.next_step();
        }
        outcome
    }
}
