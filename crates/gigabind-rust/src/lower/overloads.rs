//! Finds the user's own function behind a trait's member or an operator, now that every type is known.

use super::value::Value;
use super::{Lowerer, Result};
use crate::ir::{
    Associated, Bound, Expr, ExprKind, Generic, Id, Implementation, Implemented, Item, Kind,
    Signature, Ty,
};

/// Such calls can form a cycle that no function shows by itself.
const MOST_NESTED_CALLS: usize = 32;

/// A function, and its generic arguments.
type Instance = (Id, Vec<Ty>);

impl Lowerer<'_> {
    /// The generic arguments of `block`, if the types that it has written can be the actual ones.
    fn arguments_for(&self, block: &Implementation, pairs: &[(&Ty, &Ty)]) -> Option<Vec<Ty>> {
        let mut generics = vec![None; block.generics.len()];
        pairs.iter().all(|(written, actual)| written.fits(actual, &mut generics)).then_some(())?;
        let generics = generics.into_iter().collect::<Option<Vec<_>>>()?;
        block
            .generics
            .iter()
            .zip(&generics)
            .all(|(generic, ty)| self.meets(ty, generic))
            .then_some(generics)
    }

    fn meets(&self, ty: &Ty, Generic { bound, traits, .. }: &Generic) -> bool {
        let (is_integer, is_float) = (
            ty.prim().is_some_and(|it| it.is_integer()),
            ty.prim().is_some_and(|it| it.is_float()),
        );
        let has_bound = match bound {
            Bound::Any | Bound::Length => true,
            Bound::Number => is_integer || is_float,
            Bound::Integer => is_integer,
            Bound::Float => is_float,
        };
        has_bound && traits.iter().all(|it| self.implementation(*it, ty).is_some())
    }

    /// The members with which `ty` implements a trait, and the generic arguments of their block.
    fn implementation(&self, of_trait: Id, ty: &Ty) -> Option<(Vec<Associated>, Vec<Ty>)> {
        let Item::Trait(definition) = &*self.items.get(of_trait)? else { return None };
        let applying = definition.implementations.iter().filter_map(|id| {
            let Item::Implementation(block) = &*self.items.get(*id)? else { return None };
            Some((block.members.clone(), self.arguments_for(block, &[(&block.ty, ty)])?))
        });
        applying.min_by_key(|(_, generics)| generics.len())
    }

    /// Calls the function `id` of a trait, or the one that takes its place for the first of `generics`.
    pub(super) fn call_trait_member(
        &mut self,
        (id, signature): (Id, &Signature),
        generics: Vec<Ty>,
        arguments: Vec<Value>,
    ) -> Result<Value> {
        let Some((members, of_block)) =
            signature.of_trait.and_then(|it| self.implementation(it, &generics[0]))
        else {
            let message = format!("in a kernel, `{}` has no `{}`", generics[0], signature.name);
            return self.refuse(message, "put its `impl` in the trait's own `#[gpu] mod`");
        };
        let own = Associated::find(&members, &signature.name)
            .map(|id| (id, [&of_block[..], &generics[1..]].concat()));
        self.call_overload(own.unwrap_or((id, generics)), arguments)
    }

    fn call_overload(&mut self, (id, generics): Instance, arguments: Vec<Value>) -> Result<Value> {
        if self.nested_overloads == MOST_NESTED_CALLS {
            return self.refuse(
                "this depends on itself, and a device has no recursion",
                "write a loop, with an array as its stack if it needs one",
            );
        }
        self.nested_overloads += 1;
        let outcome = self.call_function(id, generics, arguments);
        self.nested_overloads -= 1;
        outcome
    }

    /// The value of `expr`, if it is an operator on a type of the user's.
    pub(super) fn overloaded(&mut self, expr: &Expr, ty: &Ty) -> Result<Option<Value>> {
        let (method, operands) = match expr.kind {
            ExprKind::Binary(op, left, right) if !op.is_comparison() => {
                (op.method(false), vec![left, right])
            }
            ExprKind::Update(op, place, value) => (op.method(true), vec![place, value]),
            ExprKind::Negate(operand) => ("neg".to_owned(), vec![operand]),
            ExprKind::Not(operand) => ("not".to_owned(), vec![operand]),
            _ => return Ok(None),
        };
        let function = self.current();
        let types = Vec::from_iter(
            operands.iter().map(|it| self.concrete(&function.function().body.exprs[*it].ty)),
        );
        if !types.iter().any(|it| matches!(it.referent().kind, Kind::Declared(..))) {
            return Ok(None);
        }
        let mut arguments = Vec::new();
        if let ExprKind::Update(_, place, _) = expr.kind {
            arguments.push(
                self.mutable_place(place)
                    .and_then(|it| self.borrow(it, &Kind::Mut.of([types[0].clone()])))?,
            );
        }
        arguments.extend(self.eval_all(&operands[arguments.len()..])?);
        self.locate(expr);
        let Some(operator) = self.find_operator(&method, &types, ty) else {
            let message =
                format!("in a kernel, `{}` has no `{method}` for these operands", types[0]);
            return self.refuse(message, "implement the operator in the type's `#[gpu] mod`");
        };
        self.call_overload(operator, arguments).map(Some)
    }

    fn find_operator(&self, method: &str, types: &[Ty], result: &Ty) -> Option<Instance> {
        let applying =
            types.iter().flat_map(|it| self.items.implementations(it)).filter_map(|id| {
                let Item::Implementation(block) = &*self.items.get(id)? else { return None };
                let Implemented::Operator(operand, output) = &block.of else { return None };
                let pairs = Vec::from_iter(
                    [&block.ty].into_iter().chain(operand).zip(types).chain([(output, result)]),
                );
                Associated::find(&block.members, method).zip(self.arguments_for(block, &pairs))
            });
        applying.min_by_key(|(_, generics)| generics.len())
    }
}
