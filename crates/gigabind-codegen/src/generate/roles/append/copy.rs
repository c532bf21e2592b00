//! The shaders that take the pushes out of an [ordered log](super::ordered): to staging, or onto a list.

use super::ordered::{BLOCK, LAYOUT};
use crate::BindingKind::{Read, ReadWrite, Uniform};
use crate::ENTRY_POINT;
use crate::fault_record::{LIST_FULL, LOG_FULL};
use crate::generate::Shader;
use crate::generate::faults::record_in_builtin;
use crate::generate::template::wgsl;

/// A list has two words beside its elements: its length, and the length that it would have with no limit.
pub const LIST_COUNT_BYTES: u64 = 8;

/// Each invocation copies words of the output, so that the stores are coalesced even across the bus.
const ORDER: &str = "\
struct Header { capacity: u32, words: u32, parts: u32, $MEMBERS }
@group(0) @binding(0) var<storage, read> log: array<u32>;
@group(0) @binding(1) var<uniform> header: Header;
$OUTPUT
$LAYOUT
var<workgroup> before_block: atomic<u32>;
var<workgroup> counts: array<u32, $BLOCK>;
var<workgroup> starts: array<u32, $BLOCK>;

@compute @workgroup_size($SIZE)
fn $MAIN(@builtin(workgroup_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let first_group = (id.y * grid.x + id.x) / header.parts * $BLOCKu;
    let part = (id.y * grid.x + id.x) % header.parts;
    if first_group >= log[gb_GROUPS] { return; }
    if lane == 0u { atomicStore(&before_block, 0u); }
    if lane == 0u && first_group == 0u && part == 0u { begin(); }
    for (var run = lane; run < $BLOCKu; run += $SIZEu) {
        counts[run] = 0u;
        if first_group + run < log[gb_GROUPS] { counts[run] = log[gb_runStart(first_group + run) + 1u]; }
    }
    workgroupBarrier();
    var earlier = 0u;
    for (var at = gb_blockStart(0u) + lane; at < gb_blockStart(first_group); at += $SIZEu) { earlier += log[at]; }
    if earlier > 0u { atomicAdd(&before_block, earlier); }
    for (var run = lane; run < $BLOCKu; run += $SIZEu) {
        var start = 0u;
        for (var k = 0u; k < run; k++) { start += counts[k]; }
        starts[run] = start;
    }
    workgroupBarrier();
    let base = min(atomicLoad(&before_block), header.capacity);
    let words = min(log[gb_blockStart(first_group)], header.capacity - base) * header.words;
    for (var word = part * $SIZEu + lane; word < words; word += header.parts * $SIZEu) {
        let value = word / header.words;
        var run = 0u;
        $SEARCH
        let position = log[gb_runStart(first_group + run)] + value - starts[run];
        if position < header.capacity {
            let at = gb_runStart(log[gb_GROUPS]) + position * header.words + word % header.words;
            put(base + value, word % header.words, log[at]);
        }
    }
}";

const TO_STAGING: &str = "\
@group(0) @binding(2) var<storage, read_write> output: array<u32>;
fn begin() {
    output[0] = log[gb_RESERVED] + log[gb_DROPPED];
    output[1] = log[gb_WRAPPED] | u32(log[gb_RESERVED] > ~log[gb_DROPPED]);
}
fn put(push: u32, word: u32, bits: u32) { output[2u + push * header.words + word] = bits; }";

/// The log pads each value to whole words, and a list does not.
const TO_LIST: &str = "\
@group(0) @binding(2) var<storage, read_write> page: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read> count: array<u32>;
fn begin() {}
fn blend(word: u32, bits: u32, mask: u32) {
    atomicAnd(&page[word], ~mask);
    atomicOr(&page[word], bits);
}
fn put(push: u32, word: u32, bits: u32) {
    let element = count[0] * header.keeps + push - header.first;
    if element >= header.len { return; }
    let at = element * header.size + 4u * word;
    if header.size % 4u == 0u {
        atomicStore(&page[at / 4u], bits);
        return;
    }
    let mask = 0xffffffffu >> (32u - 8u * min(header.size - 4u * word, 4u));
    let shift = at % 4u * 8u;
    blend(at / 4u, bits << shift, mask << shift);
    let spill = (mask >> (31u - shift)) >> 1u;
    if spill != 0u { blend(at / 4u + 1u, bits >> (32u - shift), spill); }
}";

const COUNT: &str = "\
struct Header { log_capacity: u32, capacity: u32, keeps: u32, is_last: u32, field: u32, launch: u32 }
@group(0) @binding(0) var<storage, read> log: array<u32>;
@group(0) @binding(1) var<uniform> header: Header;
@group(0) @binding(2) var<storage, read_write> count: array<u32>;
$RECORD
$LAYOUT
fn saturating_sum(a: u32, b: u32) -> u32 { return a + min(b, ~a); }

@compute @workgroup_size(1)
fn $MAIN() {
    let pushes = select(saturating_sum(log[gb_RESERVED], log[gb_DROPPED]), ~0u, log[gb_WRAPPED] != 0u);
    let needed = saturating_sum(count[1] * header.keeps, pushes);
    count[0] = min(needed, header.capacity);
    count[1] = needed;
    if needed > header.capacity {
        if header.is_last != 0u { gb_record(header.field, vec3($LISTu, needed, header.capacity)); }
    } else if pushes > header.log_capacity {
        gb_record(header.field, vec3($LOGu, pushes, header.log_capacity));
    }
}";

fn layout() -> String {
    wgsl!(LAYOUT, BLOCK = BLOCK, GROUPS = "log[gb_GROUPS]")
}

fn order(workgroup_size: u32, members: &str, output: &str) -> String {
    let step = |level| format!("if starts[run + {0}u] <= value {{ run += {0}u; }}", 1 << level);
    wgsl!(
        ORDER,
        MEMBERS = members,
        OUTPUT = output,
        LAYOUT = layout(),
        SEARCH = (0..BLOCK.ilog2()).rev().map(step).collect::<Vec<_>>().join("\n"),
        BLOCK = BLOCK,
        SIZE = workgroup_size,
        MAIN = ENTRY_POINT,
    )
}

/// The shader that copies the runs of a log to an output that begins as a plain log does.
///
/// Its header is the log's capacity, the words of a value, and how many workgroups share each block.
pub fn order_pushes(workgroup_size: u32) -> Shader {
    Shader::builtin(order(workgroup_size, "", TO_STAGING), &[Read, Uniform, ReadWrite], 3)
}

/// The shader that copies them behind the elements of a list, as far as they fall in one page of it.
///
/// Its header goes on with the bytes of an element, the page's first element and its length, and whether the
/// list keeps what it holds.
pub fn append_pushes(workgroup_size: u32) -> Shader {
    let wgsl = order(workgroup_size, "size: u32, first: u32, len: u32, keeps: u32", TO_LIST);
    Shader::builtin(wgsl, &[Read, Uniform, ReadWrite, Read], 7)
}

/// The shader that then adds them to the list's length, and reports an overflow.
///
/// Its header is the log's capacity, the list's, whether the list keeps what it holds, whether this is the job's
/// last chunk, the field's index, and the launch's [`Word::Launch`](crate::Word::Launch).
pub fn count_pushes() -> Shader {
    let wgsl = wgsl!(
        COUNT,
        RECORD = record_in_builtin(3),
        LAYOUT = layout(),
        LIST = LIST_FULL,
        LOG = LOG_FULL,
        MAIN = ENTRY_POINT
    );
    Shader::builtin(wgsl, &[Read, Uniform, ReadWrite, ReadWrite], 6)
}
