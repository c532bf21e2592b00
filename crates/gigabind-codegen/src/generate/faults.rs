//! How an invocation reports its fault, in the layout of [`crate::fault_record`].

use super::template::{repeat, wgsl};
use super::{Generator, Shader};
use crate::fault_record::CUT_LOOP;
use crate::{
    BindingKind, ENTRY_POINT, FAULT_MARKS, FAULT_MARKS_SIZE, Kind, Resource, TextureAccess, Word,
};

/// The code, the value, the bound and the item of the invocation's first fault.
const STATE: &str = "var<private> gb_fault: vec4<u32>;";

/// The lanes of a team may fail differently, so the record tells them apart too.
const RECORD_LANE: &str = "gb_record(gb_fault.w * $LANES + gb_team_lane, gb_fault.xyz);";

/// Launches run in order, so the first to fail keeps the record. The second test spares most atomics
/// when every item fails.
const RECORD: &str = "\
struct gb_FaultRecord {
    launch: atomic<u32>,
    start: array<atomic<u32>, 2>,
    digits: array<atomic<u32>, 24>,
    lanes: atomic<u32>,
}
$BINDING gb_faults: gb_FaultRecord;
fn gb_record(position: u32, fault: vec3<u32>) {
    let owner = atomicLoad(&gb_faults.launch);
    let key = ~position << 4u;
    if (owner == 0u || owner == $LAUNCH) && key > atomicLoad(&gb_faults.digits[0]) {
        atomicMax(&gb_faults.launch, $LAUNCH);
        atomicMax(&gb_faults.start[0], $LOW);
        atomicMax(&gb_faults.start[1], $HIGH);
        atomicMax(&gb_faults.lanes, $LANES);
        $DIGITS
    }
}";

const DIGIT: &str =
    "atomicMax(&gb_faults.digits[$K], key | ((fault[$K / 8u] >> ($K % 8u * 4u)) & 15u));";

const REPORT: &str = "\
fn gb_report(thread: u32) {
    $RESOLVE
    $CUT
    if gb_fault.x != 0u {
        $ACTION
    }
}";

/// A driver that has cut a loop short cuts every later one to a single iteration. It cannot know the bound
/// to be two, and so keeps this loop.
const FIND_CUT: &str = "\
var iterations = 1u;
for (var iteration = 0u; iteration < 2u + ($LAUNCH >> 31u); iteration++) { iterations = iterations * 3u + iteration; }
if iterations != 10u { gb_fault = vec4<u32>($CODEu, 0u, 0u, 0u); }";

const TEXEL: &str = "\
fn gb_texel(thread: u32, word: u32) -> vec2<u32> {
    return vec2<u32>(thread % $WIDTHu, thread / $WIDTHu * 3u + word);
}";

const MARK: &str = "\
textureStore(gb_marks, gb_texel(thread, 0u), vec4<u32>((gb_fault.x << 4u) | (gb_fault.w % $PERu)));
textureStore(gb_marks, gb_texel(thread, 1u), vec4<u32>(gb_fault.y));
textureStore(gb_marks, gb_texel(thread, 2u), vec4<u32>(gb_fault.z));";

const GATHER: &str = "\
struct Header { launch: u32, low: u32, high: u32, threads: u32, items_per_thread: u32, lanes: u32 }
@group(0) @binding(1) var marks: $MARKS;
@group(0) @binding(2) var<uniform> header: Header;
$RECORD
$TEXEL
fn mark(thread: u32, word: u32) -> u32 { return textureLoad(marks, gb_texel(thread, word)).x; }
@compute @workgroup_size($SIZE)
fn $MAIN(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
    let thread = id.y * grid.x * $SIZEu + id.x;
    if thread < header.threads && mark(thread, 0u) != 0u {
        let first = mark(thread, 0u);
        let fault = vec3<u32>(first >> 4u, mark(thread, 1u), mark(thread, 2u));
        gb_record(thread * header.items_per_thread + (first & 15u), fault);
        textureStore(marks, gb_texel(thread, 0u), vec4<u32>());
    }
}";

fn record(binding: &str, [launch, low, high]: [String; 3], lanes: &str) -> String {
    let digits = repeat(24, DIGIT);
    wgsl!(
        RECORD,
        BINDING = binding,
        LAUNCH = launch,
        LOW = low,
        HIGH = high,
        DIGITS = digits,
        LANES = lanes
    )
}

/// Declares `gb_record` in one of the runtime's own shaders, whose header has a `launch`.
pub(super) fn record_in_builtin(binding: u32) -> String {
    let binding = format!("@group(0) @binding({binding}) var<storage, read_write>");
    record(&binding, ["header.launch", "0u", "0u"].map(str::to_owned), "1u")
}

/// Declares `gb_report(thread)`, if the variant reports anything, and says whether it does. An
/// invocation calls it last of all, with its position in the launch. Each item has this many `lanes`.
pub(super) fn declare_report(generator: &mut Generator, lanes: &str) -> bool {
    let checks = generator.variant.faults;
    if !checks.any() {
        return false;
    }
    generator.shared(STATE);
    let per_thread = generator.program.items_per_thread(generator.variant);
    let action = if checks.marks_texture {
        let kind = BindingKind::Texture(FAULT_MARKS, TextureAccess::Write);
        let binding = generator.bind(Resource::FaultMarks, kind);
        generator
            .shared(format!("{binding} gb_marks: {};", FAULT_MARKS.wgsl(TextureAccess::Write)));
        generator.shared(wgsl!(TEXEL, WIDTH = FAULT_MARKS_SIZE[0]));
        wgsl!(MARK, PER = per_thread)
    } else {
        let binding = generator.bind(Resource::Faults, BindingKind::ReadWrite);
        let words = [Word::Launch, Word::StartLow, Word::StartHigh].map(|it| generator.word(it));
        generator.shared(record(&binding, words, lanes));
        match (generator.program.kind(), generator.variant.team_size()) {
            (Kind::Workgroups, _) => "gb_record(thread, gb_fault.xyz);".to_owned(),
            (_, 1) => "gb_record(gb_fault.w, gb_fault.xyz);".to_owned(),
            _ => wgsl!(RECORD_LANE, LANES = lanes),
        }
    };
    let cut = match checks.loops {
        true => wgsl!(FIND_CUT, LAUNCH = generator.word(Word::Launch), CODE = CUT_LOOP),
        false => String::new(),
    };
    let resolve = generator.resolve_notes();
    generator.shared(wgsl!(REPORT, RESOLVE = resolve, CUT = cut, ACTION = action));
    true
}

/// The shader that moves the marks of a launch into its record, and clears them.
///
/// Its header is the launch's [`Word::Launch`], [`Word::StartLow`] and [`Word::StartHigh`], the number of
/// its invocations, the items that each ran, and the invocations of each item.
pub fn gather_faults(workgroup_size: u32) -> Shader {
    let words = ["launch", "low", "high"].map(|it| format!("header.{it}"));
    let wgsl = wgsl!(
        GATHER,
        MARKS = FAULT_MARKS.wgsl(TextureAccess::ReadWrite),
        RECORD = record("@group(0) @binding(0) var<storage, read_write>", words, "header.lanes"),
        TEXEL = wgsl!(TEXEL, WIDTH = FAULT_MARKS_SIZE[0]),
        SIZE = workgroup_size,
        MAIN = ENTRY_POINT,
    );
    let marks = BindingKind::Texture(FAULT_MARKS, TextureAccess::ReadWrite);
    Shader::builtin(wgsl, &[BindingKind::ReadWrite, marks, BindingKind::Uniform], 6)
}
