//! An array with no role in a workgroup kernel: a plain `array<T>`, bound exactly.

use super::declare_called;
use super::role::RoleCodegen;
use crate::generate::{Generator, Scope, Subject};
use crate::{BindingMode, Field, FieldWord, Role};

pub(super) const PLAIN: RoleCodegen = RoleCodegen {
    generate,
    accessors: |field| if is_single(field) { &[] } else { &["len"] },
    allows_own_binding: true,
    ..RoleCodegen::DEFAULT
};

fn is_single(field: &Field) -> bool {
    field.role == Role::Plain { is_single: true }
}

fn generate(generator: &mut Generator, subject: Subject) {
    let BindingMode::Plain { kind, .. } = *generator.program.binding_mode(subject.index) else {
        return;
    };
    generator.declare_bound(
        subject,
        kind,
        if is_single(subject.field) { "$T" } else { "array<$T>" },
    );
    if generator.calls(subject, "len") {
        // An empty array is bound to a placeholder, which `arrayLength` would count.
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
