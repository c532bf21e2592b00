//! `x: &[T]` and `y: &mut [T]`: each item's own element.
//!
//! An invocation loads the words of all its items into a tile before it runs any, which is what
//! lets a cheap kernel reach the speed of memory.

mod coalesced;

use super::role::RoleCodegen;
use super::temporary::declare_rounding;
use crate::generate::memory::Memory;
use crate::generate::template::{repeat, wgsl};
use crate::generate::{Generator, Subject};
use crate::{Access, FieldWord, Program, Strategy, Variant};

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

/// The accesses in which an invocation moves the elements of all its items.
struct Units {
    count: u64,
    /// The bytes of each.
    width: u64,
}

impl Units {
    fn of(program: &Program, index: usize, variant: &Variant) -> Self {
        let size = program.signature().fields[index].ty.size();
        let width = program.access_bytes(index, variant);
        Self { count: size * u64::from(program.items_per_thread(variant)) / width, width }
    }

    fn wgsl(&self) -> String {
        if self.width == 4 { "u32".to_owned() } else { format!("vec{}<u32>", self.width / 4) }
    }
}

impl Program {
    /// In how many accesses an invocation moves the element field at `index`, and which of those hold
    /// anything that the kernel may assign.
    pub fn stored_units(&self, index: usize, variant: &Variant) -> (u64, Vec<u64>) {
        let Units { count, width } = Units::of(self, index, variant);
        let (size, assigned) =
            (self.signature().fields[index].ty.size(), self.assigned_bytes(index));
        let is_stored = |unit: &u64| {
            let mut bytes = (unit * width..(unit + 1) * width).map(|byte| byte % size);
            assigned
                .is_none_or(|ranges| bytes.any(|byte| ranges.iter().any(|it| it.contains(&byte))))
        };
        (count, (0..count).filter(is_stored).collect())
    }
}

/// Declares `gb_X_{verb}`, which runs `statements` with `$K` as each of the `chosen` units, or as all.
fn declare_move(
    generator: &mut Generator,
    subject: Subject,
    (verb, statements): (&str, String),
    chosen: Option<&[u64]>,
) {
    let Units { count, width } = Units::of(generator.program, subject.index, generator.variant);
    // The last invocation's tile may end beyond the binding.
    let guard = if count == 1 { String::new() } else { format!("if $K * {width}u < bytes ") };
    let step = format!("{guard}{{ {statements} }}");
    let body = chosen.map_or_else(
        || repeat(count, &step),
        |units| {
            Vec::from_iter(units.iter().map(|it| wgsl!(&step, K = format!("{it}u")))).join("\n")
        },
    );
    let text = wgsl!(
        MOVE_TILE,
        VERB = verb,
        OFFSET = generator.fact(subject, FieldWord::Offset),
        WIDTH = width,
        UNITS = count,
        PER = generator.program.items_per_thread(generator.variant),
        SIZE = subject.field.ty.size(),
        BODY = body
    );
    generator.declare(subject, &text);
}

fn generate(generator: &mut Generator, subject: Subject) {
    let (program, variant) = (generator.program, generator.variant);
    let (size, per_thread) = (subject.field.ty.size(), program.items_per_thread(variant));
    let units = Units::of(program, subject.index, variant);
    let (unit, lanes) = (units.wgsl(), units.width / 4);
    let binding = generator.bind_field(subject);
    generator.declare(
        subject,
        &wgsl!(DECLARATIONS, BINDING = binding, UNIT = unit, WORDS = units.count * lanes),
    );
    Memory::plain("gb_$X_tile").declare_access(generator, subject, &subject.field.ty);

    declare_rounding(generator, subject);

    let tile_words: Vec<_> =
        (0..lanes).map(|i| format!("gb_$X_tile[$K * {lanes}u + {i}u]")).collect();
    let spread = tile_words.iter().enumerate().map(|(i, word)| match lanes {
        1 => format!(" {word} = unit;"),
        _ => format!(" {word} = unit[{i}];"),
    });
    let fetch = format!("let unit = gb_$X_units[first + $K];{}", spread.collect::<String>());
    declare_move(generator, subject, ("fetch", fetch), None);
    let flush = ("flush", format!("gb_$X_units[first + $K] = {unit}({});", tile_words.join(", ")));
    let stored = || program.stored_units(subject.index, variant).1;
    match generator.strategy(subject) {
        Strategy::Coalesced => coalesced::declare(generator, subject, &units, &stored()),
        Strategy::AssignedOnly => declare_move(generator, subject, flush, Some(&stored())),
        _ if subject.field.is_writable() => declare_move(generator, subject, flush, None),
        _ => {}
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
