//! `a: T`: one value for the whole job.

use crate::FieldWord;
use crate::generate::codec::codec;
use crate::generate::{Generator, Subject};

pub(super) fn generate(generator: &mut Generator, subject: Subject) {
    if subject.field.is_large_parameter() {
        let binding = generator.bind_field(subject);
        generator.declare(subject, &format!("{binding} $X: $T;"));
        return;
    }
    let count = subject.field.ty.words() as u32;
    let words: Vec<_> = (0..count).map(|k| generator.fact(subject, FieldWord::Value(k))).collect();
    let number = codec(generator, &subject.field.ty);
    generator.declare(subject, "var<private> $X: $T;");
    let assign = format!("$X = gb_decode{number}(array<u32, {count}>({}));", words.join(", "));
    // Before all else, as the identity of a reduction may read parameters.
    generator.stages.setup.insert(0, subject.fill(&assign));
}
