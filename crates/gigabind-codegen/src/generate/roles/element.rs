//! `x: &[T]` and `y: &mut [T]`: each item's own element.
//!
//! An invocation loads the words of all its items into a tile before it runs any, which is what
//! lets a cheap kernel reach the speed of memory.

use super::role::RoleCodegen;
use crate::generate::memory::Memory;
use crate::generate::template::{repeat, wgsl};
use crate::generate::{Generator, Subject};
use crate::{Access, FieldWord};

pub(super) const ELEMENT: RoleCodegen = RoleCodegen { generate, ..RoleCodegen::DEFAULT };

const DECLARATIONS: &str = "\
$BINDING gb_$X_units: array<$UNIT>;
var<private> gb_$X_tile: array<u32, $WORDS>;
var<private> $X: $T;";

const MOVE_TILE: &str = "\
fn gb_$X_$VERB(thread: u32, count: u32) {
    let first = $OFFSET / $WIDTHu + thread * $UNITSu;
    let bytes = select(count, $PERu, count > $PERu) * $SIZEu;
    $BODY
}";

fn generate(generator: &mut Generator, subject: Subject) {
    let size = subject.field.ty.size();
    let per_thread = u64::from(generator.program.items_per_thread(generator.variant));
    let width = generator.program.access_bytes(subject.index, generator.variant);
    let (units, lanes) = (size * per_thread / width, width / 4);
    let unit = if lanes == 1 { "u32".to_owned() } else { format!("vec{lanes}<u32>") };
    let binding = generator.bind_field(subject);
    generator.declare(
        subject,
        &wgsl!(DECLARATIONS, BINDING = binding, UNIT = unit, WORDS = units * lanes),
    );
    Memory::plain("gb_$X_tile").declare_access(generator, subject, &subject.field.ty);

    let tile_words: Vec<_> =
        (0..lanes).map(|i| format!("gb_$X_tile[$K * {lanes}u + {i}u]")).collect();
    let spread = tile_words.iter().enumerate().map(|(i, word)| match lanes {
        1 => format!(" {word} = unit;"),
        _ => format!(" {word} = unit[{i}];"),
    });
    let fetch = format!("let unit = gb_$X_units[first + $K];{}", spread.collect::<String>());
    let flush = format!("gb_$X_units[first + $K] = {unit}({});", tile_words.join(", "));
    let offset = generator.fact(subject, FieldWord::Offset);
    let mut declare_move = |verb: &str, statements: String| {
        // The last invocation's tile may end beyond the binding.
        let guard = if units == 1 { String::new() } else { format!("if $K * {width}u < bytes ") };
        let body = repeat(units, &format!("{guard}{{ {statements} }}"));
        let text = wgsl!(
            MOVE_TILE,
            VERB = verb,
            OFFSET = offset,
            WIDTH = width,
            UNITS = units,
            PER = per_thread,
            SIZE = size,
            BODY = body
        );
        generator.declare(subject, &text);
    };
    declare_move("fetch", fetch);
    if subject.field.is_writable() {
        declare_move("flush", flush);
    }

    let statement = |text: &str| subject.fill(&wgsl!(text, SIZE = size, PER = per_thread));
    let sections = &mut generator.sections;
    if subject.field.access == Access::Out {
        // A tile that the items do not fill holds neighbours, which must be stored as they were.
        sections.load.push(statement("if gb_count < $PERu { gb_$X_fetch(gb_thread, gb_count); }"));
        sections.before.push(statement("$X = $T();"));
    } else {
        sections.load.push(statement("gb_$X_fetch(gb_thread, gb_count);"));
        sections.before.push(statement("$X = gb_$X_load(gb_slot * $SIZEu);"));
    }
    if subject.field.is_writable() {
        sections.after.push(statement("gb_$X_store(gb_slot * $SIZEu, $X);"));
        sections.store.push(statement("gb_$X_flush(gb_thread, gb_count);"));
    }
}
