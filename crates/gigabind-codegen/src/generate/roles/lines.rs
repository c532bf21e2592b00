//! Keeps a line of a `rows` or `whole` field in an item's registers.
//!
//! Where neighbouring lanes walk through memory far apart, each access costs the same whatever its width, and
//! a line that is used bit by bit may leave the cache in between. A row is a whole number of lines, so no two
//! items write the same one.

use crate::generate::codec::codec;
use crate::generate::template::{repeat, wgsl};
use crate::generate::{Generator, Subject};

/// Words are chosen with `select`, as an index that varied would move the line out of the registers.
const LINE: &str = "\
$BINDING gb_$X_units: array<vec4<u32>>;
var<private> gb_$X_line: array<vec4<u32>, $UNITS>;
var<private> gb_$X_number: u32;
var<private> gb_$X_is_dirty: bool;

fn gb_$X_first() -> u32 { return $START + gb_$X_number * $UNITSu; }
fn gb_$X_seek(k: u32) {
    if k / $COUNTu != gb_$X_number {
        $FLUSH
        gb_$X_number = k / $COUNTu;
        $FETCH
    }
}
fn gb_$X_get(k: u32) -> $T {
    gb_$X_seek(k);
    let byte = k * $SIZEu;
    let unit = $CHOSEN;
    let pair = select(unit.xy, unit.zw, (byte & 8u) != 0u);
    return gb_decode$N(array<u32, 1>(select(pair.x, pair.y, (byte & 4u) != 0u) >> (byte % 4u * 8u)));
}";

const WRITE: &str = "\
fn gb_$X_flush() {
    if gb_$X_is_dirty {
        $STORE
    }
    gb_$X_is_dirty = false;
}
fn gb_$X_put(k: u32, value: $T) {
    gb_$X_seek(k);
    let shift = k * $SIZEu % 4u * 8u;
    let kept = vec4<u32>(~($MASKu << shift));
    let bits = vec4<u32>(gb_encode$N(value)[0] << shift);
    let word = vec4<u32>(k % $COUNTu * $SIZEu / 4u);
    $BLEND
    gb_$X_is_dirty = true;
}";

const BLEND: &str = "\
gb_$X_line[$K] = select(gb_$X_line[$K], (gb_$X_line[$K] & kept) | bits, word == vec4<u32>(0u, 1u, 2u, 3u) + $K * 4u);";

/// A driver unrolls the loops over so short a row, which then stays in registers.
const WHOLE_ROW: &str = "\
$BINDING gb_$X_units: array<vec4<u32>>;
var<private> gb_$X_row: array<u32, $WORDS>;
fn gb_$X_fetch() {
    $FETCH
}
fn gb_$X_get(k: u32) -> $T {
    return gb_decode$N(array<u32, 1>(gb_$X_row[k * $SIZEu / 4u] >> (k * $SIZEu % 4u * 8u)));
}";

/// The one of `count` units from `first` on that holds `byte`.
fn chosen_unit(first: u64, count: u64) -> String {
    if count == 1 {
        return format!("gb_$X_line[{first}]");
    }
    let [low, high] = [first, first + count / 2].map(|first| chosen_unit(first, count / 2));
    format!("select({low}, {high}, (byte & {}u) != 0u)", 8 * count)
}

/// Binds the field, and declares `gb_X_get(k)` and `gb_X_put(k, value)` for the elements from the vector `start` on.
pub(super) fn declare(generator: &mut Generator, subject: Subject, line_bytes: u32, start: &str) {
    let (size, is_writable, units) =
        (subject.field.ty.size(), subject.field.is_writable(), u64::from(line_bytes) / 16);
    let is_streamed = generator.variant.overwritten.contains(&subject.index)
        && generator.program.cover(subject.index).is_some_and(|it| it.is_in_order);
    let text = wgsl!(
        &[LINE, if is_writable { WRITE } else { "" }].join("\n"),
        CHOSEN = chosen_unit(0, units),
        FLUSH = if is_writable { "gb_$X_flush();" } else { "" },
        FETCH = repeat(
            if is_streamed { 0 } else { units },
            "gb_$X_line[$K] = gb_$X_units[gb_$X_first() + $K];"
        ),
        STORE = repeat(units, "gb_$X_units[gb_$X_first() + $K] = gb_$X_line[$K];"),
        BLEND = repeat(units, BLEND),
    );
    let text = wgsl!(
        &text,
        BINDING = generator.bind_field(subject),
        START = start,
        UNITS = units,
        COUNT = 16 * units / size,
        SIZE = size,
        MASK = format!("{:#x}", (1_u64 << (8 * size)) - 1),
        N = codec(generator, &subject.field.ty),
    );
    generator.declare(subject, &text);
    generator.sections.before.push(subject.fill("gb_$X_number = ~0u;"));
    generator.sections.after.extend(is_writable.then(|| subject.fill("gb_$X_flush();")));
}

/// The same for a row of `len` elements that is only read, and is loaded all at once.
pub(super) fn declare_whole_row(
    generator: &mut Generator,
    subject: Subject,
    len: u32,
    start: &str,
) {
    let (size, words) = (subject.field.ty.size(), u64::from(len) * subject.field.ty.size() / 4);
    let spread = (0..4).map(|lane| format!(" gb_$X_row[$K * 4u + {lane}u] = unit[{lane}];"));
    let fetch =
        format!("{{ let unit = gb_$X_units[{start} + $K];{} }}", spread.collect::<String>());
    let text = wgsl!(
        WHOLE_ROW,
        BINDING = generator.bind_field(subject),
        FETCH = repeat(words / 4, &fetch),
        WORDS = words,
        SIZE = size,
        N = codec(generator, &subject.field.ty),
    );
    generator.declare(subject, &text);
    generator.sections.before.push(subject.fill("gb_$X_fetch();"));
}
