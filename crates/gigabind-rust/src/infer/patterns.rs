//! Patterns, as tests and bindings of a value's slots.

use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Pat, Path, RangeLimits, Token};

use super::literals::signed_literal;
use super::{Checker, Name};
use crate::ir::{ExprId, Kind, LocalId, Op, Pattern, Ty};
use crate::stop::{Result, mistyped, refuse};

#[derive(Clone, Copy)]
struct Mode<'m> {
    is_refutable: bool,
    /// Present behind a reference, where a plain name binds a reference too. It says whether that is `&mut`.
    by_reference: Option<bool>,
    /// The variables that an earlier case of the same `|` has bound.
    bound: &'m [LocalId],
}

impl Checker<'_> {
    pub(super) fn irrefutable(&mut self, syntax: &Pat, ty: &Ty) -> Result<Pattern> {
        self.pattern(syntax, ty, Mode { is_refutable: false, by_reference: None, bound: &[] })
    }

    pub(super) fn refutable(&mut self, syntax: &Pat, ty: &Ty) -> Result<Pattern> {
        self.pattern(syntax, ty, Mode { is_refutable: true, by_reference: None, bound: &[] })
    }

    fn pattern(&mut self, syntax: &Pat, ty: &Ty, mode: Mode) -> Result<Pattern> {
        // Rust's naming rules tell a constant from a new variable, and the audit confirms that.
        let is_constant = |it: &syn::PatIdent| {
            mode.is_refutable
                && it.subpat.is_none()
                && it.ident.to_string().starts_with(char::is_uppercase)
        };
        match syntax {
            Pat::Wild(_) => Ok(Pattern::ANY),
            Pat::Paren(it) => self.pattern(&it.pat, ty, mode),
            Pat::Type(it) => {
                let written = self.ty(&it.ty)?;
                self.unify(ty, &written, it.colon_token.span())?;
                self.pattern(&it.pat, ty, mode)
            }
            Pat::Ident(it) if !is_constant(it) => self.binding(it, ty, mode),
            Pat::Or(it) => {
                let mut cases: Vec<Pattern> = Vec::new();
                for case in &it.cases {
                    let bound =
                        [mode.bound, &cases.first().map(Pattern::locals).unwrap_or_default()]
                            .concat();
                    cases.push(self.pattern(case, ty, Mode { bound: &bound, ..mode })?);
                }
                Ok(Pattern::Either(cases))
            }
            Pat::Reference(it) => {
                let inner = self.fresh();
                self.unify(
                    ty,
                    &Kind::reference(it.mutability.is_some()).of([inner.clone()]),
                    it.and_token.span,
                )?;
                Ok(Pattern::Deref(Box::new(self.pattern(
                    &it.pat,
                    &inner,
                    Mode { by_reference: None, ..mode },
                )?)))
            }
            _ => {
                self.settle()?;
                let ty = self.table.resolve(ty);
                if !ty.is_reference() {
                    return self.destructure(syntax, &ty, mode);
                }
                let by_reference = Some(ty.kind == Kind::Mut && mode.by_reference != Some(false));
                Ok(Pattern::Deref(Box::new(self.pattern(
                    syntax,
                    &ty.args[0],
                    Mode { by_reference, ..mode },
                )?)))
            }
        }
    }

    fn binding(&mut self, it: &syn::PatIdent, ty: &Ty, mode: Mode) -> Result<Pattern> {
        let is_mutable = it.mutability.is_some();
        let by_reference = if it.by_ref.is_some() {
            Some(is_mutable)
        } else {
            mode.by_reference.filter(|_| !is_mutable)
        };
        let own = by_reference.map_or(ty.clone(), |it| Kind::reference(it).of([ty.clone()]));
        let name = it.ident.unraw().to_string();
        let local = match mode.bound.iter().find(|it| self.body.locals[**it].name == name) {
            Some(&local) => self
                .unify(&own, &self.body.locals[local].ty.clone(), it.ident.span())
                .map(|()| local)?,
            None => self.declare(&it.ident, own, is_mutable && it.by_ref.is_none()),
        };
        let bind = if by_reference.is_some() {
            Pattern::BindReference(local)
        } else {
            Pattern::Bind(local)
        };
        match &it.subpat {
            Some((_, inner)) => Ok(Pattern::All(vec![self.pattern(inner, ty, mode)?, bind])),
            None => Ok(bind),
        }
    }

    /// A pattern that looks into a value of `ty`, which is no reference.
    fn destructure(&mut self, syntax: &Pat, ty: &Ty, mode: Mode) -> Result<Pattern> {
        match syntax {
            Pat::Lit(it) => self.compare(Op::Eq, &Expr::Lit(it.clone()), ty),
            Pat::Range(it) => {
                let upper = if let RangeLimits::Closed(_) = it.limits { Op::Le } else { Op::Lt };
                let ends = [(Op::Ge, &it.start), (upper, &it.end)].into_iter();
                let tests = ends.filter_map(|(op, end)| Some(self.compare(op, end.as_ref()?, ty)));
                tests.collect::<Result<_>>().map(Pattern::All)
            }
            Pat::Ident(it) => {
                let path = Path::from(it.ident.clone());
                self.compare(
                    Op::Eq,
                    &Expr::Path(syn::ExprPath { attrs: Vec::new(), qself: None, path }),
                    ty,
                )
            }
            Pat::Path(it) => self.compare(Op::Eq, &Expr::Path(it.clone()), ty),
            Pat::Tuple(it) => {
                if !it.elems.iter().any(|it| matches!(it, Pat::Rest(_))) {
                    let tuple = Kind::Tuple.of(it.elems.iter().map(|_| self.fresh()));
                    self.unify(ty, &tuple, it.paren_token.span.join())?;
                }
                self.sequence(&it.elems, 0, &self.table.resolve(ty).args, mode).map(Pattern::All)
            }
            Pat::Slice(it) if ty.kind == Kind::Array => {
                for element in &it.elems {
                    if let Pat::Ident(syn::PatIdent { subpat: Some((_, rest)), .. }) = element
                        && let Pat::Rest(_) = **rest
                    {
                        let help = "take a subslice, such as `&array[1..]`";
                        return refuse(rest, "a kernel cannot name the rest of an array", help);
                    }
                }
                if !it.elems.iter().any(|it| matches!(it, Pat::Rest(_))) {
                    self.unify(
                        &ty.args[1],
                        &Kind::Len(it.elems.len() as u32).into(),
                        it.bracket_token.span.join(),
                    )?;
                }
                self.sequence(&it.elems, 0, &self.scope.items.slots(&self.table.resolve(ty)), mode)
                    .map(Pattern::All)
            }
            Pat::TupleStruct(it) => {
                let (ty, variant, mut parts) = self.variant_pattern(&it.path, ty)?;
                let (items, ty) = (self.scope.items, self.table.resolve(&ty));
                let members = Vec::from_iter(
                    items.variants(&ty).remove(variant).members.into_iter().map(|it| it.ty),
                );
                parts.extend(self.sequence(
                    &it.elems,
                    items.first_slot(&ty, variant),
                    &members,
                    mode,
                )?);
                Ok(Pattern::All(parts))
            }
            Pat::Struct(it) => {
                let (ty, variant, mut parts) = self.variant_pattern(&it.path, ty)?;
                for field in &it.fields {
                    let (slot, ty) = self.member(&ty, variant, &field.member)?;
                    parts.push(Pattern::Slot(slot, Box::new(self.pattern(&field.pat, &ty, mode)?)));
                }
                Ok(Pattern::All(parts))
            }
            _ => refuse(
                syntax,
                "a kernel cannot have this pattern",
                "index the value, or test it with `if`",
            ),
        }
    }

    fn compare(&mut self, op: Op, constant: &Expr, ty: &Ty) -> Result<Pattern> {
        let is_variable = |it: &syn::ExprPath| {
            self.names
                .iter()
                .any(|(name, meaning)| it.path.is_ident(name) && matches!(meaning, Name::Local(_)))
        };
        let value: ExprId = match (signed_literal(constant), constant) {
            (Some((literal, is_negative)), _) => self.literal(literal, is_negative, None)?,
            (_, Expr::Path(it)) if is_variable(it) => {
                return refuse(
                    it,
                    "this is a new variable, and looks like a constant",
                    "give it a lower-case name",
                );
            }
            _ => self.expr(constant)?,
        };
        self.unify(&self.type_of(value), ty, self.spans[value])
            .map(|()| Pattern::Compare(op, value))
    }

    /// The type and the variant that `path` names, and the test for that variant.
    fn variant_pattern(&mut self, path: &Path, expected: &Ty) -> Result<(Ty, usize, Vec<Pattern>)> {
        let (ty, variant) = self.variant_path(path)?;
        self.unify(&ty, expected, path.span())?;
        let tests = self.discriminant(&ty, variant, path.span()).into_iter();
        Ok((
            ty,
            variant,
            tests
                .map(|(slot, value)| Pattern::Slot(slot, Box::new(Pattern::Compare(Op::Eq, value))))
                .collect(),
        ))
    }

    /// Matches `syntax`, which may have a `..`, with the slots from `first` on.
    fn sequence(
        &mut self,
        syntax: &Punctuated<Pat, Token![,]>,
        first: usize,
        types: &[Ty],
        mode: Mode,
    ) -> Result<Vec<Pattern>> {
        let (mut parts, mut position) = (Vec::new(), 0);
        for part in syntax {
            match (part, types.get(position)) {
                (Pat::Rest(_), _) => position += (types.len() + 1).saturating_sub(syntax.len()),
                (_, Some(ty)) => {
                    parts.push(Pattern::Slot(
                        first + position,
                        Box::new(self.pattern(part, ty, mode)?),
                    ));
                    position += 1;
                }
                _ => return mistyped(part, "gigabind finds no value for this part of the pattern"),
            }
        }
        Ok(parts)
    }
}
