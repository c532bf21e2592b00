//! `#[gpu(halo = r, edge = …)]`: each item's element and its neighbours.
//!
//! The binding holds a window of the array that covers every read of the chunk. In one dimension
//! the window stands in for the array: a read only meets its end where that is the array's too.

use super::declare_called;
use crate::generate::checks::Checked;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{Edge, FieldWord, Word};

const AT: &str = "\
fn $X_at($DELTAS) -> $T {
    let radius = i32($RADIUS);
    var at = $LEAD + gb_item;
    var stride = 1u;
    $AXES
    return gb_$X_load($OFFSET + at * $SIZEu);
}";

const AXIS: &str = "\
{
    $CHECK
    if $D < -radius || $D > radius { return $T(); }
    let here = i32($HERE);
    let extent = i32($EXTENT);
    var there = here + $D;
    if (there < 0 || there >= extent)$UNLESS {
        $BORDER
    }
    at += u32(there - here) * stride;
    stride *= $EXTENT;
}";

/// Remainders are unsigned, as drivers disagree on those of negative numbers.
fn border(edge: Edge) -> &'static str {
    match edge {
        Edge::Zero => "return $T();",
        Edge::Clamp => "there = select(extent - 1, 0, there < 0);",
        Edge::Wrap => {
            "let turn = i32(u32(select(there, -1 - there, there < 0)) % u32(extent));\n\
             there = select(turn, extent - 1 - turn, there < 0);"
        }
        Edge::Mirror => {
            "let period = select(2u * u32(extent - 1), 1u, extent == 1);\n\
             let turn = u32(select(there, -there, there < 0)) % period;\n\
             there = i32(select(turn, period - turn, turn >= u32(extent)));"
        }
    }
}

pub(super) fn generate(generator: &mut Generator, subject: Subject, edge: Edge) {
    Memory::bind(generator, subject);
    let size = subject.field.ty.size();
    let offset = generator.fact(subject, FieldWord::Offset);
    let lead = generator.fact(subject, FieldWord::Lead);
    generator.declare(subject, "var<private> $X: $T;");
    let own = format!("$X = gb_$X_load({offset} + ({lead} + gb_item) * {size}u);");
    generator.stages.before.push(subject.fill(&own));

    let deltas = &["dx", "dy", "dz"][..generator.program.signature().axes()];
    let mut axes = Vec::new();
    for (axis, delta) in deltas.iter().enumerate() {
        let (here, extent) = match deltas.len() {
            1 => ("at".to_owned(), generator.fact(subject, FieldWord::Len)),
            _ => (format!("gb_coord[{axis}]"), generator.word(Word::Shape(axis))),
        };
        // A cyclic window holds the far end of the slowest axis right beside the near one.
        let unless = match edge == Edge::Wrap && axis + 1 == deltas.len() {
            true => format!(" && {} == 0u", generator.fact(subject, FieldWord::Cyclic)),
            false => String::new(),
        };
        axes.push(wgsl!(
            AXIS,
            D = delta,
            CHECK = generator.check(subject, Checked::Offset, delta, "u32(radius)"),
            HERE = here,
            EXTENT = extent,
            UNLESS = unless,
            BORDER = border(edge)
        ));
    }
    let deltas: Vec<_> = deltas.iter().map(|delta| format!("{delta}: i32")).collect();
    let at = wgsl!(
        AT,
        DELTAS = deltas.join(", "),
        RADIUS = generator.fact(subject, FieldWord::Extent),
        LEAD = lead,
        AXES = axes.join("\n"),
        OFFSET = offset,
        SIZE = size
    );
    declare_called(generator, subject, &[("at", at)]);
}
