//! An element that one part of a [fused](crate::Program::fuse) kernel hands to the next, and that never reaches memory.

use super::role::RoleCodegen;
use crate::generate::codec::codec;
use crate::generate::template::{repeat, wgsl};
use crate::generate::{Generator, Subject};
use crate::{Field, Role};

pub(super) const TEMPORARY: RoleCodegen = RoleCodegen { generate, ..RoleCodegen::DEFAULT };

impl Field {
    /// Whether it exists only between the parts of a fused kernel.
    pub fn is_temporary(&self) -> bool {
        self.role == Role::Temporary
    }

    pub(crate) fn into_temporary(self) -> Self {
        Self { role: Role::Temporary, ..self }
    }
}

/// The zero keeps a driver from combining one part's arithmetic with the next one's.
const ROUND: &str = "\
fn $NAME() {
    var gb_words = gb_encode$N($X);
    $HIDE
    $X = gb_decode$N(gb_words);
}";

/// The function that rounds and wraps the element `name`, as storing and loading it would.
pub(crate) fn rounding_function(name: &str) -> String {
    format!("gb_{name}_round")
}

fn generate(generator: &mut Generator, subject: Subject) {
    generator.declare(subject, "var<private> $X: $T;");
    declare_rounding(generator, subject);
}

/// Declares that function, if the text calls it.
pub(super) fn declare_rounding(generator: &mut Generator, subject: Subject) {
    let name = rounding_function(&subject.field.name);
    if generator.program.call_of(&name).is_some() {
        let hide =
            repeat(subject.field.ty.words(), &format!("gb_words[$K] ^= {};", generator.zero()));
        let text = wgsl!(ROUND, NAME = name, N = codec(generator, &subject.field.ty), HIDE = hide);
        generator.declare(subject, &text);
    }
}
