//! Stores a workgroup's elements through workgroup memory.
//!
//! If each lane stored its own large element, every store of a subgroup would touch each sector of memory in part.

use super::Units;
use crate::generate::template::{repeat, wgsl};
use crate::generate::{Generator, Subject};
use crate::{FieldWord, Word};

/// An odd stride puts the words of neighbouring lanes in different banks.
const COALESCED: &str = "\
var<workgroup> gb_$X_words: array<u32, $GROUP * $STRIDE>;
fn gb_$X_flush(thread: u32, count: u32) {
    $SHARE
}
fn gb_$X_flush_unit(group: u32, number: u32) {
    let unit = group * $GROUPu * $UNITSu + number;
    let word = number / $UNITSu * $STRIDEu + number % $UNITSu * $LANESu;
    if (($STOREDu >> (number % $UNITSu)) & 1u) != 0u && unit * $WIDTHu < $ITEMS * $SIZEu {
        gb_$X_units[$OFFSET / $WIDTHu + unit] = $UNIT($WORDS);
    }
}";

pub(super) fn declare(generator: &mut Generator, subject: Subject, units: &Units, stored: &[u64]) {
    let (group, lanes) = (generator.variant.workgroup_size, units.width / 4);
    let share =
        |word| format!("gb_$X_words[thread % $GROUPu * $STRIDEu + {word}u] = gb_$X_tile[{word}];");
    let shared = stored.iter().flat_map(|unit| unit * lanes..(unit + 1) * lanes).map(share);
    let words = (0..lanes).map(|lane| format!("gb_$X_words[word + {lane}u]"));
    let text = wgsl!(
        &wgsl!(COALESCED, SHARE = shared.collect::<Vec<_>>().join("\n")),
        GROUP = group,
        STRIDE = (units.count * lanes) | 1,
        UNIT = units.wgsl(),
        UNITS = units.count,
        LANES = lanes,
        WIDTH = units.width,
        WORDS = words.collect::<Vec<_>>().join(", "),
        STORED = stored.iter().map(|unit| 1_u64 << unit).sum::<u64>(),
        SIZE = subject.field.ty.size(),
        ITEMS = generator.word(Word::Items),
        OFFSET = generator.fact(subject, FieldWord::Offset),
    );
    generator.declare(subject, &text);
    let flush = format!("gb_$X_flush_unit(gb_group, $K * {group}u + gb_lane % {group}u);");
    let flush = format!("workgroupBarrier();\n{}", repeat(units.count, &flush));
    generator.sections.finish.push(subject.fill(&flush));
}
