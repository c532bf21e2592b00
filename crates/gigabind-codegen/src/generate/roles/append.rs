//! `#[gpu(append)]`: values pushed in any order, each recorded with its item so the host can sort.

use super::declare_called;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{FieldWord, Kind, Word};

const LOG: &str = "\
struct gb_Log {
    count: atomic<u32>,
    wrapped: atomic<u32>,
    words: array<u32>,
}";

/// Counts every push, and records those that there is room for.
const PUSH: &str = "\
fn $X_push(value: $T) {
    $FILTER
    let number = atomicAdd(&gb_$X_log.count, 1u);
    if number == 0xffffffffu { atomicOr(&gb_$X_log.wrapped, 1u); }
    if number >= $SKIP && number - $SKIP < $ROOM {
        let word = (number - $SKIP) * $STRIDEu;
        gb_$X_log.words[word] = $PUSHER;
        gb_$X_store((word + 1u) * 4u, value);
    }
}";

pub(super) fn generate(generator: &mut Generator, subject: Subject) {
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
        _ => ("gb_item", String::new()),
    };
    let push = wgsl!(
        PUSH,
        PUSHER = pusher,
        FILTER = filter,
        SKIP = generator.fact(subject, FieldWord::Lead),
        ROOM = generator.fact(subject, FieldWord::Len),
        STRIDE = subject.field.ty.words() + 1
    );
    declare_called(generator, subject, &[("push", push)]);
}
