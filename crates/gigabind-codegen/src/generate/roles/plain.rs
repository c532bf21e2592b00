//! An array with no role in a workgroup kernel: a plain `array<T>`, bound exactly.

use super::declare_called;
use crate::generate::{Generator, Scope, Subject};
use crate::{BindingKind, FieldWord, Role};

pub(super) fn generate(generator: &mut Generator, subject: Subject, kind: BindingKind) {
    let is_single = subject.field.role == Role::Plain { is_single: true };
    generator.declare_bound(subject, kind, if is_single { "$T" } else { "array<$T>" });
    if generator.calls(subject, "len") {
        // An empty array has a stand-in, which `arrayLength` would count.
        let len = match generator.scope {
            Scope::Bare => "arrayLength(&$X)".to_owned(),
            _ => generator.fact(subject, FieldWord::Len),
        };
        declare_called(
            generator,
            subject,
            &[("len", format!("fn $X_len() -> u32 {{ return {len}; }}"))],
        );
    }
}
