//! Finds what the user's own `impl` blocks and traits give a type: methods, constants and operators.

use syn::PathSegment;

use super::table::Table;
use super::values::Value;
use super::{Checker, Class};
use crate::ir::{Associated, Id, Implementation, Implemented, Item, Ty};
use crate::stop::{Result, refuse};

/// An `impl` block that applies: its generic arguments, and all that is then known of the function's types.
struct Match {
    generics: Vec<Ty>,
    table: Table,
}

/// What is known of an operator on types of the user's.
pub(super) enum Overload {
    Gives(Ty),
    /// More must be known of its operands.
    Ambiguous,
    Missing,
}

impl Checker<'_> {
    /// Whether the types that `block` has `written` can be the `actual` ones.
    fn try_match(&self, block: &Implementation, pairs: &[(&Ty, &Ty)]) -> Option<Match> {
        let mut table = self.table.clone();
        let generics = Vec::from_iter(block.generics.iter().map(|_| table.fresh(Class::Any)));
        pairs
            .iter()
            .all(|(written, actual)| table.unify(&written.substitute(&generics), actual))
            .then_some(Match { generics, table })
    }

    /// The member `name` of one of the `impl` blocks of `owner` itself.
    pub(super) fn own_member(&mut self, owner: &Ty, name: &PathSegment) -> Result<Option<Value>> {
        let mut found = Vec::new();
        for id in self.scope.items.implementations(owner) {
            if let Item::Implementation(block @ Implementation { of: Implemented::Inherent, .. }) =
                &*self.scope.item(id, name)?
            {
                let member = Associated::find(&block.members, &name.ident.to_string());
                found.extend(member.zip(self.try_match(block, &[(&block.ty, owner)])));
            }
        }
        let Some((id, Match { generics, table })) = only(found, name)? else { return Ok(None) };
        self.table = table;
        self.item_value(id, &*self.scope.item(id, name)?, name, generics).map(Some)
    }

    /// The declaration of the member `name` in one of the user's traits that `owner` has.
    pub(super) fn find_in_traits(&self, owner: &Ty, name: &PathSegment) -> Result<Option<Id>> {
        let mut traits = self.generic_of(owner).map(|it| it.traits.clone()).unwrap_or_default();
        for id in self.scope.implementations_for(owner) {
            if let Item::Implementation(block @ Implementation { of: Implemented::Trait(of), .. }) =
                &*self.scope.item(id, name)?
            {
                traits.extend(self.try_match(block, &[(&block.ty, owner)]).map(|_| of));
            }
        }
        traits.sort_unstable();
        traits.dedup();
        let members =
            traits.into_iter().map(|id| self.declared_in(id, name)).collect::<Result<Vec<_>>>()?;
        only(members.into_iter().flatten().collect(), name)
    }

    pub(super) fn declared_in(&self, of_trait: Id, name: &PathSegment) -> Result<Option<Id>> {
        let Item::Trait(definition) = &*self.scope.item(of_trait, name)? else { return Ok(None) };
        Ok(Associated::find(&definition.members, &name.ident.to_string()))
    }

    /// What a trait declares as `id`, for `owner`.
    pub(super) fn trait_member(&mut self, id: Id, owner: Ty, name: &PathSegment) -> Result<Value> {
        self.twin.trait_members.insert(&raw const name.ident);
        self.item_value(id, &*self.scope.item(id, name)?, name, vec![owner])
    }

    /// The operator `method` on `left` and perhaps `right`, which are exactly as they are written.
    pub(super) fn overload(
        &mut self,
        method: &str,
        left: &Ty,
        right: Option<&Ty>,
        at: super::Mark,
    ) -> Result<Overload> {
        // Each is the operand that a bound has written, the result, and what is then known.
        let mut found: Vec<(Option<Ty>, Ty, Table)> = Vec::new();
        for bound in self
            .generic_of(left)
            .iter()
            .flat_map(|it| &it.operators)
            .filter(|it| it.method == method)
        {
            let mut table = self.table.clone();
            if right.is_none_or(|it| table.unify(&bound.operand, it))
                && found.iter().all(|(operand, ..)| *operand != Some(bound.operand.clone()))
            {
                found.push((Some(bound.operand.clone()), left.clone(), table));
            }
        }
        let mut blocks = Vec::from_iter(
            [left].into_iter().chain(right).flat_map(|it| self.scope.items.implementations(it)),
        );
        blocks.sort_unstable();
        blocks.dedup();
        for id in blocks {
            if let Item::Implementation(
                block @ Implementation { of: Implemented::Operator(operand, output), .. },
            ) = &*self.scope.item(id, at)?
                && Associated::find(&block.members, method).is_some()
            {
                let pairs = Vec::from_iter(
                    [(&block.ty, left)].into_iter().chain(operand.as_ref().zip(right)),
                );
                found.extend(
                    self.try_match(block, &pairs)
                        .map(|it| (None, output.substitute(&it.generics), it.table)),
                );
            }
        }
        Ok(match (found.pop(), found.is_empty()) {
            (None, _) => Overload::Missing,
            (Some(_), false) => Overload::Ambiguous,
            (Some((_, output, table)), true) => {
                self.table = table;
                Overload::Gives(output)
            }
        })
    }
}

fn only<T>(mut found: Vec<T>, name: &PathSegment) -> Result<Option<T>> {
    if found.len() > 1 {
        let help =
            "name the type with its generic arguments, or the trait, as in `Trait::method(…)`";
        return refuse(
            &name.ident,
            format!("a kernel cannot tell which `{}` this is", name.ident),
            help,
        );
    }
    Ok(found.pop())
}
