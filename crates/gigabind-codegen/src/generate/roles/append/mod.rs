//! `#[gpu(append)]`: the plain log takes values in any order, each with its item so that the host can sort.
//!
//! A list stays on the device, and so always has an ordered log.

mod copy;
mod ordered;

use super::declare_called;
use super::role::RoleCodegen;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{
    BindingKind, BindingMode, Diagnostic, Field, FieldWord, Kind, Place, Program, Role, Strategy,
    TextureAccess, Word,
};
pub use copy::{LIST_COUNT_BYTES, append_pushes, count_pushes, order_pushes};
pub use ordered::OrderedLog;

pub(super) const APPEND: RoleCodegen = RoleCodegen {
    generate,
    option: Some("append"),
    accessors: |_| &["push"],
    has_variable: false,
    needs_mut: true,
    check_use: updated_textures,
    ..RoleCodegen::DEFAULT
};

pub(super) const LIST: RoleCodegen =
    RoleCodegen { shared_bytes: |_| 8, check_use: |_, _| Vec::new(), ..APPEND };

pub(in crate::generate) fn has_append(program: &Program) -> bool {
    program.signature().fields.iter().any(|field| matches!(field.role, Role::Append | Role::List))
}

/// A chunk whose appends overflow runs again, and a texture is not restored for that.
fn updated_textures(program: &Program, _: usize) -> Vec<Diagnostic> {
    let fields = &program.signature().fields;
    let is_unordered = fields.iter().any(|it| it.role == Role::Unordered);
    let problem = |(index, Field { name, .. }): (usize, &Field)| {
        let BindingMode::Handle(BindingKind::Texture(_, access)) = program.binding_mode(index)
        else {
            return None;
        };
        let (message, help) = match access {
            TextureAccess::ReadWrite => (
                format!("a kernel that appends cannot both read and write `{name}`"),
                "read one texture, and write another",
            ),
            TextureAccess::Write if is_unordered => (
                format!(
                    "a kernel with unordered atomics cannot both write `{name}` and append to a `Vec`"
                ),
                "append to a `GpuList`",
            ),
            _ => return None,
        };
        Some(Diagnostic::new(Place::Field(index, None), message).help(help))
    };
    fields.iter().enumerate().filter_map(problem).collect()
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
    let pusher = if generator.program.kind() == Kind::Workgroups { "gb_pusher" } else { "gb_item" };
    // Invocations push in any order, so a log that overflows is read again for a few of them at a time.
    let (first, count) = (generator.word(Word::FirstPusher), generator.word(Word::Pushers));
    let other_lane = if generator.variant.team_size() > 1 { " || gb_team_lane != 0u" } else { "" };
    let is_list = subject.field.role == Role::List;
    // A list's log is read only once, and so takes the pushes of all invocations or of none.
    let left_out =
        if is_list { format!("{count} == 0u") } else { format!("{pusher} - {first} >= {count}") };
    let filter = format!("if {left_out}{other_lane} {{ return; }}");
    if is_list || generator.strategy(subject) == Strategy::OrderedOnDevice {
        let push = ordered::declare(generator, subject, &filter);
        return declare_called(generator, subject, &[("push", push)]);
    }
    generator.shared(LOG);
    let binding = generator.bind_field(subject);
    generator.declare(subject, &format!("{binding} gb_$X_log: gb_Log;"));
    Memory::plain("gb_$X_log.words").declare_access(generator, subject, &subject.field.ty);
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
