//! Unification.

use crate::ir::{Kind, Prim, Ty};

/// What a type that is still unknown can turn out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Any,
    Integer,
    Float,
}

#[derive(Clone, Default)]
pub(super) struct Table(Vec<Result<Ty, Class>>);

impl Table {
    pub(super) fn fresh(&mut self, class: Class) -> Ty {
        self.0.push(Err(class));
        Kind::Var(self.0.len() as u32 - 1).into()
    }

    /// `ty` with all that is known of it filled in.
    pub(super) fn resolve(&self, ty: &Ty) -> Ty {
        match &ty.kind {
            Kind::Var(var) if let Ok(found) = &self.0[*var as usize] => self.resolve(found),
            kind => kind.clone().of(ty.args.iter().map(|it| self.resolve(it))),
        }
    }

    /// That of a resolved type, if it is unknown.
    pub(super) fn class(&self, ty: &Ty) -> Option<Class> {
        if let Kind::Var(var) = ty.kind { self.0[var as usize].clone().err() } else { None }
    }

    /// Makes two types the same, and says whether they can be.
    pub(super) fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        let (a, b) = (self.resolve(a), self.resolve(b));
        match (&a.kind, &b.kind) {
            (Kind::Var(x), Kind::Var(y)) if x == y => true,
            (Kind::Var(_), _) if self.bind(&a, &b) => true,
            (_, Kind::Var(_)) => self.bind(&b, &a),
            (x, y) if x == y || matches!((x, y), (Kind::Iter(_), Kind::Iter(_))) => {
                a.args.len() == b.args.len()
                    && a.args.iter().zip(&b.args).all(|(a, b)| self.unify(a, b))
            }
            _ => false,
        }
    }

    fn bind(&mut self, unknown: &Ty, to: &Ty) -> bool {
        let (Kind::Var(var), Some(class)) = (&unknown.kind, self.class(unknown)) else {
            return false;
        };
        let fits = match class {
            Class::Any => !to.contains(&|it| *it == unknown.kind),
            _ if self.class(to) == Some(class) => true,
            Class::Integer => to.prim().is_some_and(Prim::is_integer),
            Class::Float => to.prim().is_some_and(Prim::is_float),
        };
        if fits {
            self.0[*var as usize] = Ok(to.clone());
        }
        fits
    }

    /// Gives `prim` to every unknown of `class`.
    pub(super) fn fall_back(&mut self, class: Class, prim: Prim) {
        self.0.iter_mut().filter(|it| **it == Err(class)).for_each(|it| *it = Ok(prim.into()));
    }
}
