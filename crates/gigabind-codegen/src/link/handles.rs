//! Textures and samplers.

use naga::common::wgsl::TypeContext;
use naga::{GlobalVariable, Module, TypeInner};

use super::BindingMode;
use crate::{BindingKind, Field, Kind, Program, Role, Scalar, TextureAccess, TextureType};

pub(super) fn texture(
    program: &Program,
    module: &Module,
    field: &Field,
    ty: TextureType,
    own: Option<&GlobalVariable>,
) -> Result<BindingMode, String> {
    let sampled = TextureAccess::Sampled { is_filtered: is_filtered(program, field, ty) };
    let choices = match field.is_writable() {
        true if program.reads_texture(field) => [TextureAccess::ReadWrite, TextureAccess::Write],
        true => [TextureAccess::Write, TextureAccess::ReadWrite],
        false => [sampled, TextureAccess::Read],
    };
    let spelled = own.map(|own| module.to_ctx().type_to_string(own.ty));
    let is_declared = |access: &TextureAccess| {
        spelled.as_ref().is_none_or(|own| own.replace(' ', "") == ty.wgsl(*access).replace(' ', ""))
    };
    match choices.into_iter().find(is_declared) {
        Some(access) => Ok(BindingMode::Handle(BindingKind::Texture(ty, access))),
        None => Err(format!(
            "it is `{}` in WGSL and `{}` in Rust",
            spelled.unwrap_or_default(),
            ty.wgsl(choices[0])
        )),
    }
}

/// Interpolating 32-bit floats takes a feature, so it is asked for only where it may happen.
fn is_filtered(program: &Program, field: &Field, ty: TextureType) -> bool {
    let has_sampler = program.signature().fields.iter().any(|it| it.role == Role::Sampler);
    let may_be_sampled = program.kind() == Kind::Bindings
        || program
            .callers_of(&field.name)
            .any(|function| !matches!(function, "textureLoad" | "textureDimensions"));
    ty.format.channel() == Scalar::F32 && (!ty.format.is_float32() || has_sampler && may_be_sampled)
}

pub(super) fn sampler(
    program: &Program,
    module: &Module,
    field: &Field,
    own: Option<&GlobalVariable>,
) -> Result<BindingMode, String> {
    match own {
        Some(own) if module.types[own.ty].inner != (TypeInner::Sampler { comparison: false }) => {
            Err(format!(
                "it is `{}` in WGSL and a sampler in Rust",
                module.to_ctx().type_to_string(own.ty)
            ))
        }
        _ => Ok(BindingMode::Handle(BindingKind::Sampler {
            filters: !meets_integers(program, field),
        })),
    }
}

/// Whether `textureGather` takes `sampler` with a texture of integers.
fn meets_integers(program: &Program, sampler: &Field) -> bool {
    let holds_floats = |name: &str| {
        let field =
            program.signature().fields.iter().find(|it| it.name == name && !it.is_writable())?;
        let Role::Texture(ty) = field.role else { return None };
        Some(ty.format.channel() == Scalar::F32)
    };
    // A helper takes them under other names, and then only the types of the fields can tell.
    let mut fields = program.signature().fields.iter();
    program.call_of("textureGather").is_some()
        && (program.callers_of(&sampler.name).any(|texture| holds_floats(texture) == Some(false))
            || fields.all(|it| holds_floats(&it.name) != Some(true)))
}
