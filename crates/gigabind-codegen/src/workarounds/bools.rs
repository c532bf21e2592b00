//! Gives each `bool` in an array or a struct four bytes, as WGSL does.
//!
//! naga gives it one, and writes that layout into SPIR-V. NVIDIA's driver follows it in workgroup memory, where its own `bool` has four.

use naga::proc::{Alignment, Layouter};
use naga::{Handle, Module, ScalarKind, Type, TypeInner};

/// Lays out again each array and struct that has a `bool`. The host sees none of those.
pub fn widen_bools(module: &mut Module) {
    let mut layouter = Layouter::default();
    if layouter.update(module.to_ctx()).is_err() {
        return;
    }
    // For each type so far, its new size and alignment if it has a `bool`.
    let mut widened: Vec<Option<(u32, Alignment)>> = Vec::new();
    for (handle, mut ty) in
        Vec::from_iter(module.types.iter().map(|(handle, ty)| (handle, ty.clone())))
    {
        let layout_of = |part: Handle<Type>| {
            widened[part.index()].unwrap_or((layouter[part].size, layouter[part].alignment))
        };
        let layout = match &mut ty.inner {
            // No device has the memory for it, and its size would overflow.
            _ if layouter[handle].size > 1 << 26 => None,
            TypeInner::Scalar(scalar) if scalar.kind == ScalarKind::Bool => {
                Some((4, Alignment::FOUR))
            }
            TypeInner::Vector { size, scalar } if scalar.kind == ScalarKind::Bool => {
                Some((4 * *size as u32, Alignment::from(*size) * Alignment::FOUR))
            }
            TypeInner::Array { base, stride, .. } => {
                widened[base.index()].map(|(size, alignment)| {
                    let len = layouter[handle].size / *stride;
                    *stride = alignment.round_up(size);
                    (len.saturating_mul(*stride), alignment)
                })
            }
            TypeInner::Struct { members, span }
                if members.iter().any(|it| widened[it.ty.index()].is_some()) =>
            {
                let (mut end, mut most) = (0, Alignment::FOUR);
                for member in members {
                    let (size, alignment) = layout_of(member.ty);
                    member.offset = alignment.round_up(end);
                    (end, most) = (member.offset + size, most.max(alignment));
                }
                *span = most.round_up(end);
                Some((*span, most))
            }
            _ => None,
        };
        widened.push(layout);
        if module.types[handle] != ty {
            module.types.replace(handle, ty);
        }
    }
}
