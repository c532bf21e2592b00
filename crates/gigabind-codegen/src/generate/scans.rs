//! Sums, minima, maxima and prefix sums over the lanes of a workgroup kernel that was written in Rust.

use super::Generator;
use super::teams::shuffle;
use super::template::{repeat, wgsl};
use crate::Scalar;
use crate::text::ComputeEntry;

/// `gb_scan_sum_f32(value, lane)` gives the sum of the values of the lanes before, and `gb_scan_total_f32()` must follow it
/// with that of all. With `min` or `max` for `sum`, only the total has a meaning.
pub const SCAN_PREFIX: &str = "gb_scan_";

const OPERATIONS: [(&str, &str); 3] =
    [("sum", "$A + $B"), ("min", "min($A, $B)"), ("max", "max($A, $B)")];

const SCALARS: [Scalar; 6] =
    [Scalar::U32, Scalar::I32, Scalar::F32, Scalar::U64, Scalar::I64, Scalar::F64];

/// The total's barriers keep the next scan from overwriting what a lane still reads.
const IN_MEMORY: &str = "\
fn gb_scan_$NAME_$S(share: $S, lane: u32) -> $S {
    var value = share;
    gb_shares_$S[lane] = value;
    workgroupBarrier();
    $STEPS
    return select($S(), gb_shares_$S[max(lane, 1u) - 1u], lane > 0u);
}";

const STEP_IN_MEMORY: &str = "\
if lane >= $GAPu { value = $COMBINED; }
workgroupBarrier();
gb_shares_$S[lane] = value;
workgroupBarrier();";

const TOTAL_IN_MEMORY: &str = "\
var<workgroup> gb_shares_$S: array<$S, $COUNT>;
fn gb_scan_total_$S() -> $S { return workgroupUniformLoad(&gb_shares_$S[$COUNT - 1]); }";

/// Every lane combines the subgroups' shares in the same order, and so gets the same bits.
const IN_SUBGROUPS: &str = "\
fn gb_scan_$NAME_$S(share: $S, lane: u32) -> $S {
    var value = share;
    $STEPS
    if lane % $WIDTHu == $WIDTHu - 1u { gb_shares_$S[lane / $WIDTHu] = value; }
    let inside = select($S(), $PREVIOUS, lane % $WIDTHu > 0u);
    workgroupBarrier();
    var before = $S();
    var total = gb_shares_$S[0];
    $SHARES
    gb_total_$S = total;
    return before + inside;
}";

const STEP_IN_SUBGROUP: &str = "\
{
    let other = $OTHER;
    value = select(value, $COMBINED, lane % $WIDTHu >= $GAPu);
}";

const SHARE: &str = "\
before = select(before, total, lane / $WIDTHu == $K + 1u);
total = $COMBINED;";

/// Integers come out the same in any order, so the device's own operations serve. Lane `k` of a subgroup takes the `k`th share.
const OF_INTEGERS: &str = "\
fn gb_scan_$NAME_$S(share: $S, lane: u32) -> $S {
    let value = $INSIDE(share);
    if lane % $WIDTHu == $WIDTHu - 1u { gb_shares_$S[lane / $WIDTHu] = value; }
    workgroupBarrier();
    let other = gb_shares_$S[min(lane % $WIDTHu, $COUNTu - 1u)];
    gb_total_$S = $ACROSS(select($SPARE, other, lane % $WIDTHu < $COUNTu));
    return subgroupAdd(select($S(), other, lane % $WIDTHu < lane / $WIDTHu)) + value - share;
}";

const TOTAL_IN_SUBGROUPS: &str = "\
var<workgroup> gb_shares_$S: array<$S, $COUNT>;
var<private> gb_total_$S: $S;
fn gb_scan_total_$S() -> $S {
    workgroupBarrier();
    return gb_total_$S;
}";

/// Declares those that the kernel calls. Its size is made of literals.
pub(super) fn declare(generator: &mut Generator, entry: &ComputeEntry) {
    if !generator.program.profile().scans {
        return;
    }
    let lanes: u32 = entry.size.iter().filter_map(|it| it.trim().parse::<u32>().ok()).product();
    for (scalar, (name, operation)) in
        SCALARS.into_iter().flat_map(|it| OPERATIONS.map(|operation| (it, operation)))
    {
        if generator
            .program
            .call_of(&format!("{SCAN_PREFIX}{name}_{}", scalar.rust_name()))
            .is_some()
        {
            let texts = match generator.variant.subgroup_size {
                Some(width)
                    if !scalar.is_float() && scalar.size() == 4 && lanes <= width * width =>
                {
                    of_integers(name, width, lanes / width)
                }
                Some(width) => in_subgroups(operation, scalar, width, lanes / width),
                None => in_memory(operation, lanes),
            };
            texts
                .iter()
                .for_each(|it| generator.shared(wgsl!(it, NAME = name, S = scalar.rust_name())));
        }
    }
}

/// The powers of two below `lanes`.
fn gaps(lanes: u32) -> impl Iterator<Item = u32> {
    (0..u32::BITS).map(|level| 1 << level).take_while(move |gap| *gap < lanes)
}

fn in_memory(operation: &str, lanes: u32) -> [String; 2] {
    let step = |gap: u32| {
        let combined = wgsl!(operation, A = format!("gb_shares_$S[lane - {gap}u]"), B = "value");
        wgsl!(STEP_IN_MEMORY, GAP = gap, COMBINED = combined)
    };
    [
        wgsl!(IN_MEMORY, STEPS = Vec::from_iter(gaps(lanes).map(step)).join("\n")),
        wgsl!(TOTAL_IN_MEMORY, COUNT = lanes),
    ]
}

fn in_subgroups(operation: &str, scalar: Scalar, width: u32, count: u32) -> [String; 2] {
    let earlier = |gap| shuffle("subgroupShuffleUp", scalar.size(), gap);
    let combined = wgsl!(operation, A = "other", B = "value");
    let step =
        |gap: u32| wgsl!(STEP_IN_SUBGROUP, OTHER = earlier(gap), COMBINED = combined, GAP = gap);
    let share = wgsl!(SHARE, COMBINED = wgsl!(operation, A = "total", B = "gb_shares_$S[$K + 1u]"));
    let scan = wgsl!(
        IN_SUBGROUPS,
        STEPS = Vec::from_iter(gaps(width).map(step)).join("\n"),
        PREVIOUS = earlier(1),
        SHARES = repeat(u64::from(count) - 1, &share),
    );
    [wgsl!(&scan, WIDTH = width), wgsl!(TOTAL_IN_SUBGROUPS, COUNT = count)]
}

fn of_integers(name: &str, width: u32, count: u32) -> [String; 2] {
    let (inside, across, spare) = match name {
        "sum" => ("subgroupInclusiveAdd", "subgroupAdd", "$S()"),
        "min" => ("subgroupMin", "subgroupMin", "other"),
        _ => ("subgroupMax", "subgroupMax", "other"),
    };
    [
        wgsl!(
            OF_INTEGERS,
            INSIDE = inside,
            ACROSS = across,
            SPARE = spare,
            WIDTH = width,
            COUNT = count
        ),
        wgsl!(TOTAL_IN_SUBGROUPS, COUNT = count),
    ]
}
