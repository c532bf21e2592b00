//! Puts the pushes of a kernel in order on the device.
//!
//! An invocation holds its first pushes in registers, and links any more into a list in the log. At its end, a
//! workgroup reserves one run in the log and writes all its values there in order. A
//! [second kernel](super::copy) then copies the runs to the output in the order of their workgroups.
//!
//! The log is words: four counters, the number of workgroups, a count for each block of workgroups, each workgroup's run as its start and
//! its count, the values of the runs, and the lists' nodes. Zeros in the first three parts make it empty.

use crate::generate::codec::codec;
use crate::generate::template::{repeat, wgsl};
use crate::generate::{Generator, Subject};
use crate::{FieldWord, Program, Variant, Word};

/// How many workgroups' runs one workgroup of the second kernel copies.
pub(super) const BLOCK: u64 = 64;

/// The most words of pushes that an invocation holds in registers.
const HELD_WORDS: u64 = 16;

/// The sizes in an ordered log.
#[derive(Clone, Copy, Debug)]
pub struct OrderedLog {
    /// The workgroups that fill it.
    pub groups: u64,
    /// The words of one value.
    pub value_words: u64,
    /// Whether an invocation may push more than it holds.
    pub has_lists: bool,
}

impl OrderedLog {
    /// The blocks of workgroups.
    pub fn blocks(self) -> u64 {
        self.groups.div_ceil(BLOCK)
    }

    /// The bytes at its start that must be zero.
    pub fn cleared_bytes(self) -> u64 {
        4 * (5 + self.blocks())
    }

    /// Its size, with space for `capacity` values.
    pub fn bytes(self, capacity: u64) -> u64 {
        let node_words = if self.has_lists { self.value_words + 1 } else { 0 };
        self.cleared_bytes() + 4 * (2 * self.groups + capacity * (self.value_words + node_words))
    }
}

impl Program {
    /// The log of the field at `index`, if `variant` orders its pushes in `groups` workgroups.
    pub fn ordered_log(&self, index: usize, variant: &Variant, groups: u64) -> OrderedLog {
        let value_words = self.signature().fields[index].ty.words();
        OrderedLog { groups, value_words, has_lists: self.held_pushes(index, variant).1 }
    }

    /// The most pushes to the field at `index` that one item or invocation makes, if that is known.
    pub fn most_pushes(&self, index: usize) -> Option<u64> {
        self.most_calls(index, "push")
    }

    /// How many pushes an invocation holds, and whether it may make more.
    fn held_pushes(&self, index: usize, variant: &Variant) -> (u64, bool) {
        let per_thread = u64::from(self.items_per_thread(variant));
        let most = self.most_pushes(index).map(|calls| calls * per_thread);
        let fitting = HELD_WORDS / self.signature().fields[index].ty.words();
        let held = most.unwrap_or(per_thread.max(4)).min(fitting).max(1);
        (held, most.is_none_or(|most| most > held))
    }
}

pub(super) const LAYOUT: &str = "\
const gb_RESERVED = 0u;
const gb_DROPPED = 1u;
const gb_WRAPPED = 2u;
const gb_NODES = 3u;
const gb_GROUPS = 4u;
fn gb_blockStart(group: u32) -> u32 { return 5u + group / $BLOCKu; }
fn gb_runStart(group: u32) -> u32 { return 5u + ($GROUPS + $BLOCKu - 1u) / $BLOCKu + 2u * group; }";

/// The newest of the held values is first, as an index that varied would move them all out of the registers.
const LOG: &str = "\
$BINDING gb_$X_log: array<atomic<u32>>;
var<private> gb_$X_held: array<array<u32, $WORDS>, $HELD>;
var<private> gb_$X_pushes: u32;
var<private> gb_$X_kept: u32;
var<private> gb_$X_newest_node: u32;
var<workgroup> gb_$X_counts: array<u32, $GROUP>;
var<workgroup> gb_$X_sums: array<u32, $SUMS>;
var<workgroup> gb_$X_start: u32;

fn gb_$X_node_at(node: u32) -> u32 { return gb_runStart($GROUPS) + $CAPACITY * $WORDSu + node * ($WORDSu + 1u); }
fn gb_$X_write(at: u32, value: array<u32, $WORDS>) {
    var words = value;
    $WRITE
}
fn gb_$X_place(position: u32, value: array<u32, $WORDS>) {
    if position < $CAPACITY { gb_$X_write(gb_runStart($GROUPS) + position * $WORDSu, value); }
}

fn gb_$X_finish(group: u32, lane: u32) {
    gb_$X_counts[lane] = gb_$X_kept;
    workgroupBarrier();
    if lane < $SUMSu {
        var sum = 0u;
        for (var k = 0u; k < $SPANu; k++) { sum += gb_$X_counts[lane * $SPANu + (k + lane) % $SPANu]; }
        gb_$X_sums[lane] = sum;
    }
    workgroupBarrier();
    if lane == 0u && group < $GROUPS {
        if group == 0u { atomicStore(&gb_$X_log[gb_GROUPS], $GROUPS); }
        var count = 0u;
        for (var k = 0u; k < $SUMSu; k++) { count += gb_$X_sums[k]; }
        if count > 0u {
            gb_$X_start = atomicAdd(&gb_$X_log[gb_RESERVED], count);
            atomicAdd(&gb_$X_log[gb_blockStart(group)], count);
            atomicStore(&gb_$X_log[gb_runStart(group)], gb_$X_start);
        }
        atomicStore(&gb_$X_log[gb_runStart(group) + 1u], count);
    }
    workgroupBarrier();
    let dropped = gb_$X_pushes - gb_$X_kept;
    if dropped > 0u {
        if atomicAdd(&gb_$X_log[gb_DROPPED], dropped) > ~dropped { atomicOr(&gb_$X_log[gb_WRAPPED], 1u); }
    }
    if gb_$X_kept > 0u {
        var first = gb_$X_start;
        for (var k = 0u; k < lane / $SPANu; k++) { first += gb_$X_sums[k]; }
        for (var k = lane / $SPANu * $SPANu; k < lane; k++) { first += gb_$X_counts[k]; }
        let held = select(gb_$X_kept, $HELDu, gb_$X_kept > $HELDu);
        $PLACE
        $UNLINK
    }
}";

/// Once one push has found no space, no later one is kept either.
const PUSH: &str = "\
fn $X_push(value: $T) {
    $FILTER
    let is_next = gb_$X_pushes >= $SKIP && gb_$X_pushes - $SKIP == gb_$X_kept;
    gb_$X_pushes += 1u;
    if is_next && gb_$X_kept < $HELDu {
        $SHIFT
        gb_$X_held[0] = gb_encode$N(value);
        gb_$X_kept += 1u;
        return;
    }
    $LINK
}";

const LINK: &str = "\
if gb_$X_pushes == 0u { atomicOr(&gb_$X_log[gb_WRAPPED], 1u); }
if !is_next { return; }
let node = atomicAdd(&gb_$X_log[gb_NODES], 1u);
if node < $CAPACITY {
    atomicStore(&gb_$X_log[gb_$X_node_at(node)], gb_$X_newest_node);
    gb_$X_write(gb_$X_node_at(node) + 1u, gb_encode$N(value));
    gb_$X_newest_node = node;
    gb_$X_kept += 1u;
}";

const UNLINK: &str = "\
for (var left = gb_$X_kept; left > held; left--) {
    let at = gb_$X_node_at(gb_$X_newest_node);
    var words: array<u32, $WORDS>;
    $READ
    gb_$X_place(first + left - 1u, words);
    gb_$X_newest_node = atomicLoad(&gb_$X_log[at]);
}";

/// Declares the log, and returns the text of the field's `push`, which begins with `filter`.
pub(super) fn declare(generator: &mut Generator, subject: Subject, filter: &str) -> String {
    let (held, has_lists) = generator.program.held_pushes(subject.index, generator.variant);
    let (words, group) = (subject.field.ty.words(), generator.variant.workgroup_size);
    let groups = generator.word(Word::Groups);
    generator.shared(wgsl!(LAYOUT, BLOCK = BLOCK, GROUPS = groups));
    let read = repeat(words, "words[$K] = atomicLoad(&gb_$X_log[at + 1u + $K]);");
    let log = wgsl!(
        LOG,
        BINDING = generator.bind_field(subject),
        WRITE = repeat(words, "atomicStore(&gb_$X_log[at + $K], words[$K]);"),
        PLACE =
            repeat(held, "if $K < held { gb_$X_place(first + held - 1u - $K, gb_$X_held[$K]); }"),
        UNLINK = if has_lists { wgsl!(UNLINK, READ = read) } else { String::new() },
    );
    let shift = repeat(held - 1, "gb_$X_held[$HELDu - 1u - $K] = gb_$X_held[$HELDu - 2u - $K];");
    let push =
        wgsl!(PUSH, FILTER = filter, SHIFT = shift, LINK = if has_lists { LINK } else { "" });
    let span = 1 << (group.ilog2() / 2);
    let [log, push] = [log, push].map(|text| {
        wgsl!(
            &text,
            WORDS = words,
            HELD = held,
            GROUP = group.next_multiple_of(span),
            GROUPS = groups,
            SPAN = span,
            SUMS = group.div_ceil(span),
            N = codec(generator, &subject.field.ty),
            SKIP = generator.fact(subject, FieldWord::Lead),
            CAPACITY = generator.fact(subject, FieldWord::Len),
        )
    });
    generator.declare(subject, &log);
    generator.sections.finish.push(subject.fill("gb_$X_finish(gb_group, gb_lane);"));
    push
}
