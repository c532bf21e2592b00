//! Recognises textures and samplers by the names of their types.

use gigabind_codegen::{Format, Role, TextureType};
use quote::ToTokens;
use syn::{GenericArgument, PathArguments};

use super::field::Holder;
use crate::element::{Stop, fail, last_segment};

/// The role of a field whose `holder` wraps `ty`, if that is a texture or a sampler.
pub(super) fn role(ty: &syn::Type, holder: Holder) -> Result<Option<Role>, Stop> {
    let Some(last) = last_segment(ty) else { return Ok(None) };
    let arguments = match &last.arguments {
        PathArguments::AngleBracketed(it) => it.args.iter().collect(),
        _ => Vec::new(),
    };
    let name = last.ident.to_string();
    let (format, axes) = match (&*name, &arguments[..]) {
        ("TextureSampler", []) if matches!(holder, Holder::Value | Holder::Reference) => {
            return Ok(Some(Role::Sampler));
        }
        ("Texture1d" | "Texture2d" | "Texture3d", [GenericArgument::Type(format)]) => {
            (format, name[7..8].to_owned())
        }
        ("Texture", [GenericArgument::Type(format), axes]) => {
            (format, axes.to_token_stream().to_string())
        }
        _ => return Ok(None),
    };
    let Ok(axes @ 1..=3) = axes.parse() else {
        return fail(
            ty,
            "a texture has one, two or three axes\nhelp: write `Texture1d`, `Texture2d` or `Texture3d`",
        );
    };
    if holder != Holder::Reference {
        return fail(
            ty,
            "a kernel borrows a texture\nhelp: write `&` to read it, or `&mut` to write it",
        );
    }
    let spelled = last_segment(format).map(|last| last.ident.to_string());
    match Format::ALL.into_iter().find(|known| Some(format!("{known:?}")) == spelled) {
        Some(format) => Ok(Some(Role::Texture(TextureType { format, axes }))),
        None => {
            let names = Format::ALL.map(|it| format!("`{it:?}`")).join(", ");
            fail(
                format,
                format!("this is not the name of a format\nhelp: `gigabind::formats` has {names}"),
            )
        }
    }
}
