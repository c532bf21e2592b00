//! Makes an alias of an array the same type as that array.
//!
//! naga keeps `alias Row = array<u32, 4>` apart from `array<u32, 4>`, and lets either stand for the other. SPIR-V
//! does not allow that, so a shader that mixes them would be invalid there.

use naga::{Function, Handle, Module, Type, TypeInner, UniqueArena};

use crate::statements::named_type;

/// Drops the names of arrays, and merges the types that are then equal.
pub fn merge_array_aliases(module: &mut Module) {
    let is_alias = |ty: &Type| ty.name.is_some() && matches!(ty.inner, TypeInner::Array { .. });
    if !module.types.iter().any(|(_, ty)| is_alias(ty)) {
        return;
    }
    let (mut types, mut merged) = (UniqueArena::new(), Vec::<Handle<Type>>::new());
    for (handle, ty) in module.types.iter() {
        let mut ty =
            Type { name: ty.name.clone().filter(|_| !is_alias(ty)), inner: ty.inner.clone() };
        match &mut ty.inner {
            TypeInner::Pointer { base, .. }
            | TypeInner::Array { base, .. }
            | TypeInner::BindingArray { base, .. } => *base = merged[base.index()],
            TypeInner::Struct { members, .. } => {
                members.iter_mut().for_each(|it| it.ty = merged[it.ty.index()]);
            }
            _ => {}
        }
        merged.push(types.insert(ty, module.types.get_span(handle)));
    }
    module.types = types;
    let functions = module.functions.iter_mut().map(|(_, it)| it);
    let functions = functions.chain(module.entry_points.iter_mut().map(|it| &mut it.function));
    let mentions = (functions.flat_map(types_of_function))
        .chain(module.global_expressions.iter_mut().filter_map(|(_, it)| named_type(it)))
        .chain(module.global_variables.iter_mut().map(|(_, it)| &mut it.ty))
        .chain(module.constants.iter_mut().map(|(_, it)| &mut it.ty))
        .chain(module.overrides.iter_mut().map(|(_, it)| &mut it.ty))
        .chain(module.special_types.predeclared_types.values_mut());
    mentions.for_each(|ty| *ty = merged[ty.index()]);
}

fn types_of_function(function: &mut Function) -> impl Iterator<Item = &mut Handle<Type>> {
    (function.arguments.iter_mut().map(|it| &mut it.ty))
        .chain(function.result.iter_mut().map(|it| &mut it.ty))
        .chain(function.local_variables.iter_mut().map(|(_, it)| &mut it.ty))
        .chain(function.expressions.iter_mut().filter_map(|(_, it)| named_type(it)))
}
