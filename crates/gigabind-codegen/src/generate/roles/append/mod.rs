//! `#[gpu(append)]`: the plain log takes values in any order, each with its item so that the host can sort.

mod ordered;

use super::declare_called;
use super::role::RoleCodegen;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{
    BindingKind, BindingMode, Diagnostic, FieldWord, Kind, Place, Program, Role, Strategy,
    TextureAccess, Word,
};
pub use ordered::{OrderedLog, order_pushes};

pub(super) const APPEND: RoleCodegen = RoleCodegen {
    generate,
    option: Some("append"),
    accessors: |_| &["push"],
    has_variable: false,
    needs_mut: true,
    check_use: updated_textures,
    ..RoleCodegen::DEFAULT
};

pub(in crate::generate) fn has_append(program: &Program) -> bool {
    program.signature().fields.iter().any(|field| field.role == Role::Append)
}

/// A chunk whose appends overflow runs again, and a texture is not restored for that.
fn updated_textures(program: &Program, _: usize) -> Vec<Diagnostic> {
    let updated = program.signature().fields.iter().enumerate().filter(|(index, _)| {
        let mode = program.binding_mode(*index);
        matches!(mode, BindingMode::Handle(BindingKind::Texture(_, TextureAccess::ReadWrite)))
    });
    let problems = updated.map(|(index, field)| {
        let message = format!("a kernel that appends cannot both read and write `{}`", field.name);
        Diagnostic::new(Place::Field(index, None), message)
            .help("read one texture, and write another")
    });
    problems.collect()
}

const LOG: &str = "\
struct gb_Log {
    count: atomic<u32>,
    wrapped: atomic<u32>,
    words: array<u32>,
}";

/// Counts every push, and records those that fit.
const PUSH: &str = "\
fn $X_push(value: $T) {
    $FILTER
    let number = atomicAdd(&gb_$X_log.count, 1u);
    if number == 0xffffffffu { atomicOr(&gb_$X_log.wrapped, 1u); }
    if number >= $SKIP && number - $SKIP < $CAPACITY {
        let word = (number - $SKIP) * $STRIDEu;
        gb_$X_log.words[word] = $PUSHER;
        gb_$X_store((word + 1u) * 4u, value);
    }
}";

fn generate(generator: &mut Generator, subject: Subject) {
    let is_team = generator.variant.team_size() > 1;
    let first_lane = if is_team { "if gb_team_lane != 0u { return; }" } else { "" };
    if generator.strategy(subject) == Strategy::OrderedOnDevice {
        let push = ordered::declare(generator, subject, first_lane);
        return declare_called(generator, subject, &[("push", push)]);
    }
    generator.shared(LOG);
    let binding = generator.bind_field(subject);
    generator.declare(subject, &format!("{binding} gb_$X_log: gb_Log;"));
    Memory::plain("gb_$X_log.words").declare_access(generator, subject, &subject.field.ty);
    // The invocations of a workgroup push in any order, so a log that overflows is read again for a
    // few of them at a time.
    let (pusher, filter) = match generator.program.kind() {
        Kind::Workgroups => {
            let (first, count) = (generator.word(Word::FirstPusher), generator.word(Word::Pushers));
            ("gb_pusher", format!("if gb_pusher - {first} >= {count} {{ return; }}"))
        }
        _ => ("gb_item", first_lane.to_owned()),
    };
    let push = wgsl!(
        PUSH,
        PUSHER = pusher,
        FILTER = filter,
        SKIP = generator.fact(subject, FieldWord::Lead),
        CAPACITY = generator.fact(subject, FieldWord::Len),
        STRIDE = subject.field.ty.words() + 1
    );
    declare_called(generator, subject, &[("push", push)]);
}
