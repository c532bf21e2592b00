//! How an invocation logs a line, in the layout of [`crate::print_log`].

use super::template::wgsl;
use super::{DEBUG_PRINT, Generator};
use crate::print_log::LINE_HEAD_WORDS;
use crate::{BindingKind, Kind, MAX_PRINTED_LINES, Resource, Scalar, Word};

/// `gb_print_line(site, order, len)` starts a line that has `len` words of values, and gives what stands for it.
pub const PRINT_LINE_FUNCTION: &str = "gb_print_line";

/// `gb_print_word(line, at, word)` sets one of those words.
pub const PRINT_WORD_FUNCTION: &str = "gb_print_word";

/// An invocation's one line too many shows that the limit was passed. A full log is left alone, so that its count cannot wrap.
const LOG: &str = "\
struct gb_PrintLog {
    used: atomic<u32>,
    lost: atomic<u32>,
    words: array<u32>,
}
$BINDING gb_prints: gb_PrintLog;
var<private> gb_printed: u32;
fn gb_print_line(site: u32, order: vec2<u32>, len: u32) -> u32 {
    if $CAPACITY == 0u || gb_printed > $MOSTu || $FAILED { return 0u; }
    gb_printed += 1u;
    var at = $CAPACITY;
    if atomicLoad(&gb_prints.used) < at { at = atomicAdd(&gb_prints.used, $HEADu + len); }
    if at + $HEADu + len > $CAPACITY {
        if at < $CAPACITY { gb_prints.words[at] = 0u; }
        atomicMax(&gb_prints.lost, ~gb_item);
        return 0u;
    }
    gb_prints.words[at] = $HEADu + len;
    gb_prints.words[at + 1u] = site;
    gb_prints.words[at + 2u] = gb_item;
    gb_prints.words[at + 3u] = $INVOCATION;
    gb_prints.words[at + 4u] = order.x;
    gb_prints.words[at + 5u] = order.y;
    return at + $HEADu;
}
fn gb_print_word(line: u32, at: u32, word: u32) {
    if line != 0u { gb_prints.words[line + at] = word; }
}";

/// For calls that never run, and for a shader that runs no items.
pub(super) const NO_LOG: &str = "\
fn gb_print_line(site: u32, order: vec2<u32>, len: u32) -> u32 { return 0u; }
fn gb_print_word(line: u32, at: u32, word: u32) {}";

pub(super) fn declare(generator: &mut Generator) {
    let (program, variant) = (generator.program, generator.variant);
    if !program.profile().prints || variant.merge.is_some() {
        if [DEBUG_PRINT, PRINT_LINE_FUNCTION].iter().any(|it| program.call_of(it).is_some()) {
            generator.shared(NO_LOG);
        }
        return;
    }
    let invocation = match program.kind() {
        Kind::Workgroups => "gb_invocation",
        _ if program.profile().uses_teams => "gb_team_lane",
        _ => "0u",
    };
    let text = wgsl!(
        LOG,
        BINDING = generator.bind(Resource::Prints, BindingKind::ReadWrite),
        CAPACITY = generator.word(Word::PrintWords),
        MOST = MAX_PRINTED_LINES,
        FAILED = generator.has_failed(),
        HEAD = LINE_HEAD_WORDS,
        INVOCATION = invocation,
    );
    generator.shared(text);
}

/// Expressions for the words that a line holds of `value`.
pub fn words_of_scalar(value: &str, scalar: Scalar) -> Vec<String> {
    match scalar.widened() {
        Scalar::Bool => vec![format!("u32({value})")],
        Scalar::F32 => vec![format!("bitcast<u32>(f32({value}))")],
        Scalar::U32 | Scalar::I32 => vec![format!("bitcast<u32>({value})")],
        _ => vec![
            format!("u32(bitcast<u64>({value}))"),
            format!("u32(bitcast<u64>({value}) >> 32u)"),
        ],
    }
}
