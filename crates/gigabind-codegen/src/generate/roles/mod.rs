//! The rules and the WGSL of each role, one role to a file.
//!
//! In these templates `$X` is the field's name and `$T` its type. The only built-in functions they
//! call are those in `check::names`, so a field may be named after any other.

pub(super) mod append;
mod atomic;
mod element;
mod extremes;
mod halo;
mod lines;
mod pages;
mod parameter;
mod plain;
mod quads;
mod ragged;
mod reduce;
mod role;
pub(super) mod rows;
mod scalar;
mod temporary;
mod texture;
mod unordered;
mod whole;

use super::{Generator, Subject};
use crate::sites::takes_index;
use crate::{Field, Role};
pub use append::{LIST_COUNT_BYTES, OrderedLog, append_pushes, count_pushes, order_pushes};
pub(super) use extremes::{bits_of, extremes_of};
pub(super) use reduce::merge::generate as generate_merge;
pub use reduce::merge::{CARRY_LEN, Store, merge_fan_in};
pub(crate) use role::{Problem, RoleCodegen};
pub(crate) use temporary::rounding_function;

pub(crate) fn role_of(field: &Field) -> &'static RoleCodegen {
    match field.role {
        Role::Parameter => &parameter::PARAMETER,
        Role::Scalar => &scalar::SCALAR,
        Role::Element => &element::ELEMENT,
        Role::Ragged { .. } => &ragged::RAGGED,
        Role::Offsets => &ragged::OFFSETS,
        Role::Rows => &rows::ROWS,
        Role::Halo(_) => &halo::HALO,
        Role::Whole { rows: false } => &whole::WHOLE,
        Role::Whole { rows: true } => &whole::WHOLE_BY_ROWS,
        Role::Reduce(_) => &reduce::REDUCE,
        Role::Atomic => &atomic::ATOMIC,
        Role::Unordered => &unordered::UNORDERED,
        Role::Append => &append::APPEND,
        Role::List => &append::LIST,
        Role::Temporary => &temporary::TEMPORARY,
        Role::Plain { .. } => &plain::PLAIN,
        Role::Texture(_) => &texture::TEXTURE,
        Role::Sampler => &texture::SAMPLER,
    }
}

pub(super) fn generate(generator: &mut Generator, subject: Subject) {
    (role_of(subject.field).generate)(generator, subject);
}

/// The functions through which a kernel may use `field`.
pub(crate) fn helper_names(field: &Field) -> Vec<String> {
    let suffixes = (role_of(field).accessors)(field).iter();
    let allowed = suffixes.filter(|suffix| field.is_writable() || !is_write(suffix));
    allowed.map(|suffix| format!("{}_{suffix}", field.name)).collect()
}

/// Whether the helper that ends in `suffix` writes its field.
pub(crate) fn is_write(suffix: &str) -> bool {
    matches!(suffix, "set" | "set4" | "store" | "store_masked")
}

/// Whether that helper changes its field in any way. Its last argument is then a value.
pub(crate) fn changes_field(suffix: &str) -> bool {
    let verb = suffix.trim_start_matches("fetch_");
    is_write(suffix)
        || matches!(
            verb,
            "add" | "min" | "max" | "or" | "and" | "xor" | "swap" | "compare_exchange" | "push"
        )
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
