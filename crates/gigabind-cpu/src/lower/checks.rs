//! The steps that only a shader which is being debugged has.

use naga::{Expression, Function, Handle, TypeInner};

use super::pointer::{Location, Pointer};
use super::{Lowerer, Result};
use crate::code::{Action, Check, CheckKind, Value};

impl Lowerer<'_> {
    pub(super) fn check(&mut self, kind: CheckKind, inputs: &[Value]) {
        if self.checks.is_none() {
            return;
        }
        let watched = self.watched();
        let spans = self.calls.iter().chain([&self.span]).rev().copied().collect();
        let check = Check { kind, spans, watches: watched.is_some() };
        let inputs = [&[watched.unwrap_or(Value::LANE)], inputs].concat();
        self.code.push(Action::Check(self.placed_checks.len()), inputs, Vec::new());
        self.placed_checks.push(check);
    }

    /// Adds the check that a call of `function` stands for, if it is one of those that the options name.
    pub(super) fn check_call(
        &mut self,
        function: &Function,
        arguments: &[Handle<Expression>],
    ) -> Result<()> {
        let kind = match self.checks.filter(|_| function.name.is_some()) {
            Some(checks) if checks.assertion == function.name => CheckKind::Assertion,
            Some(checks) if checks.table_access == function.name => CheckKind::TableAccess,
            _ => return Ok(()),
        };
        let words = arguments.iter().map(|it| self.data(*it)).collect::<Result<Vec<_>>>()?.concat();
        if matches!((kind, words.len()), (CheckKind::Assertion, 1..) | (_, 5)) {
            self.check(kind, &words);
        }
        Ok(())
    }

    /// Notes a load through `pointer`, or a store of `written`, if that is to workgroup memory and not atomic.
    pub(super) fn check_access(
        &mut self,
        (handle, pointer): (Handle<Expression>, &Pointer),
        written: &[Value],
    ) {
        if self.checks.is_none() || !matches!(pointer.location, Location::Workgroup) {
            return;
        }
        let types = &self.module.types;
        if let TypeInner::Pointer { base, .. } = *self.frame.info[handle].ty.inner_with(types)
            && let TypeInner::Atomic(_) = types[base].inner
        {
            return;
        }
        let kind =
            CheckKind::WorkgroupAccess { offset: pointer.offset, words: pointer.layout.words };
        let address = self.shift_of(pointer);
        self.check(kind, &[&[address], written].concat());
    }
}
