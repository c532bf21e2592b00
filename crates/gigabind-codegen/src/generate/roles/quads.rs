//! `m_at4` and `m_set4`: four neighbouring numbers of a `rows` or `whole` field at once.
//!
//! Where the field is aligned it is bound as quads, so that each is one access. Elsewhere the same
//! accessors go element by element.

use super::declare_called;
use crate::generate::checks::Index;
use crate::generate::memory::Memory;
use crate::generate::template::{repeat, wgsl};
use crate::generate::{Generator, Subject};
use crate::{Field, Type};

const BINDING: &str = "\
$BINDING gb_$X_quads: array<$UNIT>;
var<private> gb_$X_tile: array<u32, $WORDS>;";

const DECODE: &str = "\
fn gb_$X_decode(unit: $UNIT) -> vec4<$T> {
    $SPREAD
    var values: vec4<$T>;
    $EACH
    return values;
}";

const ENCODE: &str = "\
fn gb_$X_encode(values: vec4<$T>) -> $UNIT {
    $EACH
    return $UNIT($GATHER);
}";

const AT: &str = "\
fn $X_at(k: u32) -> $T {
    $CHECK
    let at = $FIRST + k / 4u;
    var unit: $UNIT;
    if k < $LEN { unit = gb_$X_quads[at]; }
    return gb_$X_decode(unit)[k % 4u];
}";

/// The branch does nothing with what it loads, or drivers wait for each load before the next.
const AT4: &str = "\
fn $X_at4(quad: u32) -> vec4<$T> {
    $CHECK
    let at = $FIRST + quad;
    var unit: $UNIT;
    if quad < $LEN / 4u { unit = gb_$X_quads[at]; }
    $SHORT
    return gb_$X_decode(unit);
}";

const SET4: &str = "\
fn $X_set4(quad: u32, values: vec4<$T>) {
    $CHECK
    let at = $FIRST + quad;
    let unit = gb_$X_encode(values);
    if quad < $LEN / 4u { gb_$X_quads[at] = unit; }
    $SHORT
}";

/// Only the end of the whole field can lie inside a quad, so no other item writes the rest of it.
const SHORT: &str = "\
if quad == $LEN / 4u && $LEN % 4u != 0u {
    let bits = $LEN % 4u * $BITSu;
    let inside = $UNIT($MASKS);
    $ACTION
}";

/// The bits of word `$K` that are among the first `bits` of its unit.
const MASK: &str =
    "select(select(0u, (1u << (bits % 32u)) - 1u, bits / 32u == $Ku), ~0u, bits / 32u > $Ku)";

const AT4_BY_ELEMENT: &str = "\
fn $X_at4(quad: u32) -> vec4<$T> {
    $CHECK
    if quad > 0x3fffffffu { return vec4<$T>(); }
    let k = quad * 4u;
    return vec4<$T>(gb_$X_at(k), gb_$X_at(k + 1u), gb_$X_at(k + 2u), gb_$X_at(k + 3u));
}";

const SET4_BY_ELEMENT: &str = "\
fn $X_set4(quad: u32, values: vec4<$T>) {
    $CHECK
    if quad > 0x3fffffffu { return; }
    $EACH
}";

/// Binds the field as quads of `bytes`. Its `len` elements start at the quad `first`.
pub(super) fn bind(
    generator: &mut Generator,
    subject: Subject,
    bytes: u64,
    what: Index,
    (first, len): (&str, &str),
) {
    let (words, size) = (bytes / 4, subject.field.ty.size());
    let unit = if words == 1 { "u32".to_owned() } else { format!("vec{words}<u32>") };
    let binding = generator.bind_field(subject);
    generator.declare(subject, &wgsl!(BINDING, BINDING = binding, UNIT = unit, WORDS = words));
    Memory::plain("gb_$X_tile").declare_access(generator, subject, &subject.field.ty);

    let each_word = |text| Vec::from_iter((0..words).map(|it| wgsl!(text, K = it))).join(", ");
    let spread = if words == 1 { "gb_$X_tile[$K] = unit;" } else { "gb_$X_tile[$K] = unit[$K];" };
    let load = repeat(4, &wgsl!("values[$K] = gb_$X_load($K * $SIZEu);", SIZE = size));
    generator
        .declare(subject, &wgsl!(DECODE, UNIT = unit, SPREAD = repeat(words, spread), EACH = load));
    if subject.field.is_writable() {
        let store = repeat(4, &wgsl!("gb_$X_store($K * $SIZEu, values[$K]);", SIZE = size));
        let gather = each_word("gb_$X_tile[$K]");
        generator.declare(subject, &wgsl!(ENCODE, UNIT = unit, EACH = store, GATHER = gather));
    }
    let short = if generator.variant.has_short_quads { SHORT } else { "" };
    let (element, quad) =
        (generator.check(subject, what, "k", len), check_quad(generator, subject, len));
    let fill = |text, check: &str, action: &str| {
        let short = wgsl!(short, BITS = 8 * size, MASKS = each_word(MASK), ACTION = action);
        wgsl!(&wgsl!(text, SHORT = short, CHECK = check), UNIT = unit, FIRST = first, LEN = len)
    };
    let helpers = [
        ("at", fill(AT, &element, "")),
        ("at4", fill(AT4, &quad, "unit = gb_$X_quads[at] & inside;")),
        (
            "set4",
            fill(SET4, &quad, "gb_$X_quads[at] = (gb_$X_quads[at] & ~inside) | (unit & inside);"),
        ),
    ];
    declare_called(generator, subject, &helpers);
}

/// The lanes of a quad may lie past the end, as long as its first is within `len` elements.
fn check_quad(generator: &mut Generator, subject: Subject, len: &str) -> String {
    let quads = format!("({len} / 4u + u32({len} % 4u != 0u))");
    generator.check(subject, Index::Quad, "quad", &quads)
}

/// Declares the accessors on top of `at` and `set`, which are the texts of the plain ones with no
/// check. A quad is checked to start within `bound` elements.
pub(super) fn by_element(
    generator: &mut Generator,
    subject: Subject,
    [at, set]: [String; 2],
    bound: &str,
) {
    if !generator.calls(subject, "at4") && !generator.calls(subject, "set4") {
        return;
    }
    let check = check_quad(generator, subject, bound);
    let each = repeat(4, "gb_$X_set(quad * 4u + $K, values[$K]);");
    let on = |plain: String, text| {
        let text = wgsl!(text, CHECK = check, EACH = each);
        format!("{}\n{text}", plain.replacen("fn $X_", "fn gb_$X_", 1))
    };
    let helpers = [("at4", on(at, AT4_BY_ELEMENT)), ("set4", on(set, SET4_BY_ELEMENT))];
    declare_called(generator, subject, &helpers);
}

/// The accessors of a field that has quads if its elements are numbers.
pub(super) fn accessors(field: &Field) -> &'static [&'static str] {
    match field.ty {
        Type::Scalar(_) => &["at", "set", "at4", "set4", "len"],
        _ => &["at", "set", "len"],
    }
}
