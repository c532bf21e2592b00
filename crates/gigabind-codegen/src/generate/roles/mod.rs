//! The WGSL of each role, one to a file.
//!
//! In these templates `$X` is the field's name and `$T` its type. The only built-in functions they
//! call are those in `check::names`, so a field may be named after any other.

mod append;
mod atomic;
mod element;
mod extremes;
mod halo;
mod pages;
mod parameter;
mod plain;
mod quads;
mod reduce;
mod rows;
mod texture;
mod whole;

use super::{Generator, Subject};
use crate::sites::takes_index;
use crate::{BindingKind, Field, BindingMode, Role, Scalar, Type};

pub(super) fn generate(generator: &mut Generator, subject: Subject) {
    match &subject.field.role {
        Role::Parameter => parameter::generate(generator, subject),
        Role::Element => element::generate(generator, subject),
        Role::Rows => rows::generate(generator, subject),
        Role::Halo(edge) => halo::generate(generator, subject, *edge),
        Role::Whole { rows } => whole::generate(generator, subject, *rows),
        Role::Reduce(reduction) => reduce::generate(generator, subject, reduction),
        Role::Atomic => atomic::generate(generator, subject),
        Role::Append => append::generate(generator, subject),
        Role::Plain { .. } | Role::Texture(_) | Role::Sampler => {
            match *generator.program.binding_mode(subject.index) {
                BindingMode::Plain { kind, .. } => plain::generate(generator, subject, kind),
                BindingMode::Handle(BindingKind::Texture(ty, access)) => {
                    texture::generate(generator, subject, ty, access)
                }
                BindingMode::Handle(sampler) => generator.declare_bound(subject, sampler, "sampler"),
                _ => {}
            }
        }
    }
}

/// The functions through which a kernel may use `field`.
pub(crate) fn helper_names(field: &Field) -> Vec<String> {
    let suffixes: &[&str] = match field.role {
        Role::Parameter
        | Role::Element
        | Role::Reduce(_)
        | Role::Sampler
        | Role::Plain { is_single: true } => &[],
        Role::Plain { .. } => &["len"],
        Role::Texture(it) if it.format.channel() == Scalar::F32 => {
            &["load", "load_masked", "sample", "store", "store_masked", "size"]
        }
        Role::Texture(_) => &["load", "load_masked", "store", "store_masked", "size"],
        Role::Rows | Role::Whole { rows: false } if matches!(field.ty, Type::Scalar(_)) => {
            &["at", "set", "at4", "set4", "len"]
        }
        Role::Rows | Role::Whole { rows: false } => &["at", "set", "len"],
        Role::Whole { rows: true } => &["at", "set", "len", "rows"],
        Role::Halo(_) => &["at"],
        Role::Atomic => &["add", "min", "max", "len"],
        Role::Append => &["push"],
    };
    let allowed = suffixes.iter().filter(|suffix| field.is_writable() || !is_write(suffix));
    allowed.map(|suffix| format!("{}_{suffix}", field.name)).collect()
}

/// Whether the helper that ends in `suffix` writes its field.
pub(crate) fn is_write(suffix: &str) -> bool {
    matches!(suffix, "set" | "set4" | "store" | "store_masked")
}

/// Declares each helper of `helpers`, a suffix and a template, that the user's text calls.
fn declare_called(generator: &mut Generator, subject: Subject, helpers: &[(&str, String)]) {
    let offered = helper_names(subject.field);
    for (suffix, template) in helpers {
        let name = format!("{}_{suffix}", subject.field.name);
        if offered.contains(&name) && generator.calls(subject, suffix) {
            let plain = format!("fn $X_{suffix}(");
            let site = if generator.takes_site(subject) && takes_index(suffix) {
                "gb_site: u32, "
            } else {
                ""
            };
            generator.declare(subject, &template.replacen(&plain, &(plain.clone() + site), 1));
        }
    }
}
