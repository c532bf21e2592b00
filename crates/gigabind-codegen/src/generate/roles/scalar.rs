//! `#[gpu(scalar)]`: a parameter whose value lies in memory, where an earlier kernel may have left it.

use super::role::{Problem, RoleCodegen};
use crate::generate::memory::Memory;
use crate::generate::{Generator, Subject};
use crate::{Field, Kind};

pub(super) const SCALAR: RoleCodegen = RoleCodegen {
    generate,
    option: Some("scalar"),
    check_field,
    refuse_write: |name| {
        let message = format!("cannot assign to the scalar `{name}`");
        (message, format!("work on a copy: `var own = {name};`"))
    },
    ..RoleCodegen::DEFAULT
};

fn check_field(field: &Field, _: Kind) -> Option<Problem> {
    let message = || format!("the scalar `{}` cannot be written", field.name);
    field
        .is_writable()
        .then(|| (Some("scalar"), message(), "make it a `Slice`, or give it a `reduce` instead"))
}

fn generate(generator: &mut Generator, subject: Subject) {
    Memory::bind(generator, subject);
    generator.declare(subject, "var<private> $X: $T;");
    let load = format!("$X = gb_$X_load({});", generator.offset(subject));
    generator.sections.setup.push(subject.fill(&load));
}
