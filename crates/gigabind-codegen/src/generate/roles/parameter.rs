//! `a: T`: one value for the whole job.

use super::role::{Problem, RoleCodegen};
use crate::generate::codec::codec;
use crate::generate::{Generator, Scope, Subject};
use crate::text::{Declaration, Keyword};
use crate::{BindingMode, Field, FieldWord, Kind, Resource, Type};

pub(super) const PARAMETER: RoleCodegen = RoleCodegen {
    generate,
    bound: Some(FieldWord::Value(0)),
    allows_own_binding: true,
    check_field,
    refuse_write: |name| {
        let message = format!("cannot assign to the parameter `{name}`");
        (message, format!("work on a copy: `var own = {name};`"))
    },
    ..RoleCodegen::DEFAULT
};

fn check_field(field: &Field, _: Kind) -> Option<Problem> {
    let message = || format!("the parameter `{}` cannot be written", field.name);
    field.is_writable().then(|| (None, message(), "give it a `reduce`, or drop the `mut`"))
}

fn generate(generator: &mut Generator, subject: Subject) {
    match *generator.program.binding_mode(subject.index) {
        BindingMode::Value { is_inline: true, .. } if is_packed(generator, subject.field) => {
            read_from_header(generator, subject)
        }
        BindingMode::Value { kind, is_inline: true, bytes, .. }
            if generator.scope != Scope::Bare =>
        {
            let resource = Resource::Value { field: subject.index, bytes };
            generator.declare_resource(subject, resource, kind, &subject.field.ty.bound_wgsl());
        }
        BindingMode::Value { kind, .. } => {
            generator.declare_bound(subject, kind, &subject.field.ty.bound_wgsl())
        }
        BindingMode::Override { .. } if generator.program.is_flag(subject.field) => {
            generator.declare(subject, "override $X: bool;")
        }
        BindingMode::Header => read_from_header(generator, subject),
        _ => {}
    }
}

/// The shader's own text must neither lay the parameter out nor need it to be a uniform, as a loop round a cooperative matrix does.
fn is_packed(generator: &Generator, field: &Field) -> bool {
    let program = generator.program;
    let is_own_struct =
        |ty: &Type| matches!(ty, Type::Struct(it) if program.declared(&it.name).is_some());
    let needs_uniforms = |it: &Declaration| {
        it.mentions("wgpu_cooperative_matrix")
            || it.keyword == Keyword::Function && it.mentions("uniform")
    };
    generator.variant.packs_parameters
        && generator.scope == Scope::Whole
        && !program.is_declared_by_shader(field)
        && !field.ty.contains(is_own_struct)
        // The header would give the shader another type than a binding does.
        && field.ty.bound_wgsl() == field.ty.wgsl()
        && !program.outline.declarations.iter().any(needs_uniforms)
}

fn read_from_header(generator: &mut Generator, subject: Subject) {
    let count = subject.field.ty.words() as u32;
    let words: Vec<_> = (0..count).map(|k| generator.fact(subject, FieldWord::Value(k))).collect();
    let number = codec(generator, &subject.field.ty);
    generator.declare(subject, "var<private> $X: $T;");
    let assign = format!("$X = gb_decode{number}(array<u32, {count}>({}));", words.join(", "));
    // Before all else, as the identity of a reduction may read parameters.
    generator.sections.setup.insert(0, subject.fill(&assign));
}
