//! Finds the uniforms that GL lays out otherwise than WGSL does.

use naga::{AddressSpace, Handle, Module, Type, TypeInner, VectorSize};

/// The name of a uniform that holds a matrix of two rows, whose columns GL expects 16 bytes apart.
pub fn two_row_uniform(module: &Module) -> Option<String> {
    let mut globals = module.global_variables.iter().map(|(_, global)| global);
    globals.find(|it| it.space == AddressSpace::Uniform && holds_one(module, it.ty))?.name.clone()
}

fn holds_one(module: &Module, ty: Handle<Type>) -> bool {
    match &module.types[ty].inner {
        TypeInner::Matrix { rows, .. } => *rows == VectorSize::Bi,
        TypeInner::Array { base, .. } => holds_one(module, *base),
        TypeInner::Struct { members, .. } => members.iter().any(|it| holds_one(module, it.ty)),
        _ => false,
    }
}
