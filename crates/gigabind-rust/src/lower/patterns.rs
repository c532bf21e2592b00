//! Patterns. Every slot of a value exists whichever variant it is, so a test needs no branch.

use super::places::Place;
use super::value::Atom;
use super::{Lowerer, Result, reached};
use crate::ir::{ExprId, Kind, Op, Pattern};

impl Lowerer<'_> {
    /// The place that `patterns` are matched with. An element of a field is loaded once, unless they borrow it to write.
    pub(super) fn subject<'p>(
        &mut self,
        id: ExprId,
        patterns: impl Iterator<Item = &'p Pattern>,
    ) -> Result<Place> {
        let (place, function) = (self.place(id)?, self.current());
        let writes = patterns
            .flat_map(Pattern::locals)
            .any(|it| function.function().body.locals[it].ty.kind == Kind::Mut);
        if matches!(place, Place::Element(..)) && !writes {
            self.read(place).map(Place::Value)
        } else {
            Ok(place)
        }
    }

    pub(super) fn declare(
        &mut self,
        pattern: &Pattern,
        value: Option<ExprId>,
        otherwise: Option<ExprId>,
    ) -> Result<()> {
        let Some(value) = value else {
            return pattern.locals().into_iter().try_for_each(|local| self.define(local, None));
        };
        if let Pattern::Bind(local) = *pattern
            && self.must_share(local)
        {
            return self.fill_shared(local, value);
        }
        let subject = self.subject(value, [pattern].into_iter())?;
        if let Some(otherwise) = otherwise {
            let holds = self.test(pattern, subject.clone())?;
            if holds.value() == Some(0) {
                self.eval(otherwise)?;
            } else if holds.value().is_none() && !self.assertion(&holds, otherwise) {
                self.code.push(format!("if !{holds} {{"));
                reached(self.eval(otherwise))?;
                self.code.push("}");
            }
        }
        self.bind(pattern, subject)
    }

    pub(super) fn test(&mut self, pattern: &Pattern, subject: Place) -> Result<Atom> {
        match pattern {
            Pattern::Bind(_) | Pattern::BindReference(_) => Ok(Atom::bool(true)),
            Pattern::All(parts) | Pattern::Either(parts) => {
                let is_all = matches!(pattern, Pattern::All(_));
                parts.iter().try_fold(Atom::bool(is_all), |so_far, part| {
                    let holds = self.test(part, subject.clone())?;
                    Ok(self.logic(if is_all { Op::BitAnd } else { Op::BitOr }, so_far, holds))
                })
            }
            Pattern::Compare(op, constant) => {
                let (value, constant) = (self.read(subject)?, self.eval(*constant)?);
                self.binary(*op, value, constant).and_then(|it| self.atom(it))
            }
            Pattern::Slot(_, inner) | Pattern::Deref(inner)
                if matches!(**inner, Pattern::Bind(_)) =>
            {
                Ok(Atom::bool(true))
            }
            Pattern::Slot(_, inner) | Pattern::Deref(inner) => {
                self.inside(pattern, subject).and_then(|it| self.test(inner, it))
            }
        }
    }

    fn inside(&mut self, pattern: &Pattern, subject: Place) -> Result<Place> {
        match pattern {
            Pattern::Slot(slot, _) => Ok(self.slot(subject, *slot)),
            _ => self.read(subject).map(Self::referent),
        }
    }

    /// Starts the variables of a pattern that is known to match.
    pub(super) fn bind(&mut self, pattern: &Pattern, subject: Place) -> Result<()> {
        let function = self.current();
        let locals = &function.function().body.locals;
        match pattern {
            _ if pattern.locals().is_empty() => Ok(()),
            Pattern::Bind(local) => {
                self.read(subject).and_then(|value| self.define(*local, Some(value)))
            }
            Pattern::BindReference(local) => {
                let reference = self.borrow(subject, &self.concrete(&locals[*local].ty))?;
                self.define(*local, Some(reference))
            }
            Pattern::Slot(_, inner) | Pattern::Deref(inner) => {
                self.inside(pattern, subject).and_then(|it| self.bind(inner, it))
            }
            Pattern::All(parts) => {
                parts.iter().try_for_each(|part| self.bind(part, subject.clone()))
            }
            Pattern::Either(cases) => {
                let types = pattern
                    .locals()
                    .into_iter()
                    .map(|it| (it, self.concrete(&locals[it].ty).erased()));
                let shared =
                    Vec::from_iter(Vec::from_iter(types).into_iter().map(|(local, ty)| {
                        (local, Place::Variable(self.variable("case", &ty, None), ty))
                    }));
                // The first case that matches writes last.
                for case in cases.iter().rev() {
                    let holds = self.test(case, subject.clone())?;
                    self.code.push(format!("if {holds} {{"));
                    self.bind(case, subject.clone())?;
                    for (local, place) in &shared {
                        let bound = self.frames[self.frame].locals[*local]
                            .clone()
                            .map(|it| self.read(it))
                            .transpose()?;
                        bound.map_or(Ok(()), |value| self.write(place.clone(), value))?;
                    }
                    self.code.push("}");
                }
                shared.into_iter().try_for_each(|(local, place)| {
                    self.read(place).and_then(|it| self.define(local, Some(it)))
                })
            }
            Pattern::Compare(..) => Ok(()),
        }
    }
}
