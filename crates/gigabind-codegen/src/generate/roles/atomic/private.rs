//! Copies of a small atomic table in workgroup memory, which a workgroup merges into the table at its end.
//!
//! The copies of an element lie side by side, and each lane uses one. Lanes that hit the same element then
//! meet neither in one word nor in one bank.

use super::EXCHANGE;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{FieldWord, Scalar, Type, Update};

const COPIES: &str = "\
var<workgroup> gb_$X_copies: array<atomic<$WORD>, $WORDS>;
var<private> gb_$X_count: u32;
var<private> gb_$X_own: u32;

fn gb_$X_clear(lane: u32) {
    gb_$X_count = 1u;
    $DOUBLE
    gb_$X_own = lane & (gb_$X_count - 1u);
    for (var at = lane; at < $WORDSu; at += $GROUPu) { atomicStore(&gb_$X_copies[at], $EMPTY); }
    workgroupBarrier();
}

fn gb_$X_merge(lane: u32) {
    workgroupBarrier();
    for (var j = lane; j < $WORDSu; j += $GROUPu) {
        if j >= $LEN { break; }
        $START
        for (var copy = 0u; copy < gb_$X_count; copy++) {
            let at = j * gb_$X_count + ((copy + lane) & (gb_$X_count - 1u));
            let held = atomicLoad(&gb_$X_copies[at]);
            $TAKE
        }
        $UPDATE
    }
}";

const DOUBLE: &str = "if $LEN * gb_$X_count * 2u <= $SLOTSu { gb_$X_count *= 2u; }\n";

const OWN_COPY: &str = "j * gb_$X_count + gb_$X_own";

/// As in the table itself, each sum has a word behind the sums that gathers its rounding errors. They move
/// back only once their own rounding would matter, as the merge takes in what is left.
const ADD_FLOAT: &str = "\
fn gb_$X_add_to_copy(at: u32, value: f32) -> vec2<f32> {
    $EXCHANGE
    return gb_exact_sum(bitcast<f32>(seen), value);
}
fn gb_$X_add_private(at: u32, value: f32) {
    var term = value;
    for (var iteration = 0u; iteration < 0x7fffffffu; iteration++) {
        let sum = gb_$X_add_to_copy(at, term);
        if !gb_matters(sum.y, value) { break; }
        let errors = gb_$X_add_to_copy(at + $SLOTSu, sum.y);
        if gb_size(errors.x) <= gb_size(sum.x * 0x1p-17f) { break; }
        term = bitcast<f32>(atomicExchange(&gb_$X_copies[at + $SLOTSu], 0u)) + errors.y;
        if term == 0.0 { break; }
    }
}";

const TAKE_FLOAT: &str = "\
let sum = gb_exact_sum(total, bitcast<f32>(held));
total = sum.x;
error += sum.y + bitcast<f32>(atomicLoad(&gb_$X_copies[at + $SLOTSu]));";

/// An infinite sum has no error, though the formula gives NaN.
const UPDATE_FLOAT: &str = "\
if bitcast<u32>(total) != $EMPTY { gb_$X_update(j, total); }
if gb_size(error) != 0u && gb_size(error) < 0x7f800000u { gb_$X_update(j, error); }";

/// Declares the copies, and returns the statements that update the element `j` in one.
pub(super) fn declare(generator: &mut Generator, subject: Subject, words: u32) -> String {
    let update = generator.program.update(subject.field);
    let is_sum = generator.program.is_compensated(subject.field);
    let is_float = subject.field.ty == Type::Scalar(Scalar::F32);
    let (word, empty) = match (update, &subject.field.ty) {
        // Negative zero is the one float that changes no sum.
        _ if is_sum => ("u32", "0x80000000u"),
        (Update::Add, _) => ("$T", "$T()"),
        (Update::Min, Type::Scalar(Scalar::I32)) => ("i32", "0x7fffffffi"),
        (Update::Max, Type::Scalar(Scalar::I32)) => ("i32", "i32(-0x80000000)"),
        (Update::Min, _) => ("u32", "0xffffffffu"),
        (Update::Max, _) => ("u32", "0u"),
    };
    let take = match update {
        _ if is_sum => TAKE_FLOAT,
        Update::Add => "total += held;",
        Update::Min => "total = select(total, held, held < total);",
        Update::Max => "total = select(total, held, held > total);",
    };
    // A float's least or greatest is kept as its rank among the floats, which is an integer.
    let atomic = format!("{}(&gb_$X_copies[{OWN_COPY}]", update.function());
    let (start, merge, action) = match is_float {
        true if is_sum => (
            "var total = bitcast<f32>($EMPTY ^ gb_zero());\nvar error = 0.0;",
            UPDATE_FLOAT,
            format!("gb_$X_add_private({OWN_COPY}, value);"),
        ),
        true => (
            "var total = $EMPTY;",
            "if total != $EMPTY { gb_$X_update(j, bitcast<f32>(~gb_rank_f32(~total))); }",
            format!(
                "let bits = bitcast<u32>(value);\n\
                 if (bits & 0x7fffffffu) <= 0x7f800000u {{ {atomic}, gb_rank_f32(bits)); }}"
            ),
        ),
        false => (
            "var total = $EMPTY;",
            "if total != $EMPTY { gb_$X_update(j, total); }",
            format!("{atomic}, value);"),
        ),
    };
    let double = DOUBLE.repeat(5);
    let mut text = wgsl!(COPIES, DOUBLE = double, START = start, TAKE = take, UPDATE = merge);
    if is_sum {
        let wanted = "bitcast<u32>(bitcast<f32>(seen) + value)";
        let exchange = wgsl!(EXCHANGE, CELL = "gb_$X_copies[at]", WANTED = wanted);
        text += &format!("\n{}", wgsl!(ADD_FLOAT, EXCHANGE = exchange));
    }
    let text = wgsl!(
        &text,
        WORD = word,
        WORDS = words,
        SLOTS = if is_sum { words / 2 } else { words },
        EMPTY = empty,
        GROUP = generator.variant.workgroup_size,
        LEN = generator.fact(subject, FieldWord::Len),
    );
    generator.declare(subject, &text);
    generator.sections.setup.push(subject.fill("gb_$X_clear(gb_lane);"));
    generator.sections.finish.push(subject.fill("gb_$X_merge(gb_lane);"));
    action
}
