//! The shader that merges the partial results of a reduction on the device. It runs no items.
//!
//! A workgroup leaves its result in the place of its first input, so each launch reads with a longer stride
//! than the one before. The last has one workgroup, and may also write the user's value.

use super::{declare_gather, declare_rule};
use crate::generate::codec::each_scalar;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject, faults, teams};
use crate::{
    BindingKind, ENTRY_POINT, Field, FieldWord, Reduction, Resource, Role, Scalar, Type, Word,
};

/// How the last launch of a merge writes the user's value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Store {
    /// It does not.
    #[default]
    Nothing,
    /// The result replaces the value.
    Fresh,
    /// The result is combined with the value.
    OntoValue,
    /// It is combined with the carry: what earlier chunks have left, before that was rounded to the field's type.
    OntoCarry,
}

/// The carry takes the space of this many partial results: a total, and its rounding errors.
pub const CARRY_LEN: u64 = 2;

/// The most partial results of `field` that one invocation merges. Some drivers limit an invocation's iterations.
pub fn merge_fan_in(field: &Field) -> u32 {
    match field.ty.size() {
        ..=32 => 32,
        33..=1024 => 4,
        _ => 2,
    }
}

const ENTRY: &str = "\
var<private> gb_inputs: u32;

@compute @workgroup_size($LANES)
fn $MAIN(
    @builtin(workgroup_id) gb_id: vec3<u32>,
    @builtin(num_workgroups) gb_grid: vec3<u32>,
    @builtin(local_invocation_index) gb_lane: u32,
) {
    $SETUP
    let gb_first = (gb_id.y * gb_grid.x + gb_id.x) * $SPANu;
    let gb_all = ($PARTIALS + $STRIDE - 1u) / $STRIDE;
    gb_inputs = select(0u, select(gb_all - gb_first, $SPANu, gb_all - gb_first > $SPANu), gb_first < gb_all);
    let gb_each = (gb_inputs + $LANESu - 1u) / $LANESu;
    gb_$X_total = gb_$X_identity();
    for (var gb_k = 0u; gb_k < $FANu; gb_k++) {
        let gb_at = gb_lane * gb_each + gb_k;
        if gb_k >= gb_each || gb_at >= gb_inputs { break; }
        gb_$X_take(gb_$X_load((gb_first + gb_at) * $STRIDE * $SIZEu), gb_k == 0u);
    }
    gb_$X_gather(gb_lane, 0u, gb_each);
    if gb_lane == 0u && (gb_inputs > 0u || gb_first == 0u) {
        gb_$X_store(gb_first * $STRIDE * $SIZEu, gb_$X_total);
        $FINISH
    }
    $REPORT
}";

const FINISH: &str = "\
fn gb_$X_finish(store: u32) {
    var total = gb_$X_total;
    var errors: $T;
    if store != $FRESHu {
        var earlier = gb_$X_load_value($OFFSET);
        if store == $CARRIEDu {
            earlier = gb_$X_load($CARRY * $SIZEu);
            errors = gb_$X_load(($CARRY + 1u) * $SIZEu);
        }
        total = earlier;
        if gb_inputs > 0u {
            let added = gb_$X_total;
            total = gb_$X_combine(earlier, added);
            $COMPENSATE
        }
    }
    gb_$X_store($CARRY * $SIZEu, total);
    gb_$X_store(($CARRY + 1u) * $SIZEu, errors);
    gb_$X_store_value($OFFSET, $RESULT);
}";

/// Knuth's two-sum, so that a sum over many chunks does not drift. A sum that is not finite has no error.
const COMPENSATE: &str = "\
if (bitcast<u32>(f32(total$P)) & 0x7f800000u) != 0x7f800000u {
    let taken = total$P - earlier$P;
    errors$P += (earlier$P - (total$P - taken)) + (added$P - taken);
}";

/// Declares the field and the entry point. If it `stores`, the user's value is the field's second page.
pub(in crate::generate) fn generate(generator: &mut Generator, subject: Subject, stores: bool) {
    let (lanes, fan_in) = (generator.variant.workgroup_size, merge_fan_in(subject.field));
    let size = subject.field.ty.widened().size();
    teams::declare_lanes(generator);
    declare_gather(generator, subject, 1, Some("gb_inputs"));
    declare_rule(generator, subject);
    let mut finish = String::new();
    if stores {
        declare_finish(generator, subject, size);
        finish = wgsl!(
            "if $STORE != 0u { gb_$X_finish($STORE); }",
            STORE = generator.fact(subject, FieldWord::Store)
        );
    }
    let entry = wgsl!(
        ENTRY,
        MAIN = ENTRY_POINT,
        SETUP = generator.sections.setup.join("\n"),
        PARTIALS = generator.word(Word::Groups),
        STRIDE = generator.fact(subject, FieldWord::Lead),
        LANES = lanes,
        FAN = fan_in,
        SPAN = lanes * fan_in,
        SIZE = size,
        FINISH = finish,
        REPORT = if faults::declare_report(generator, "1u") { "gb_report(0u);" } else { "" },
    );
    generator.declare(subject, &entry);
}

fn declare_finish(generator: &mut Generator, subject: Subject, size: u64) {
    let Field { ty, role, .. } = subject.field;
    let memory = Memory {
        tag: "_value".to_owned(),
        atomic: !ty.size().is_multiple_of(4),
        ..Memory::plain("gb_$X_value")
    };
    let binding =
        generator.bind(Resource::Field { field: subject.index, page: 1 }, BindingKind::ReadWrite);
    generator.declare(subject, &format!("{binding} gb_$X_value: array<{}>;", memory.word_type()));
    memory.declare_access(generator, subject, ty);

    let is_compensated = *role == Role::Reduce(Reduction::Sum)
        && ty.contains(|it| matches!(it, Type::Scalar(it) if it.is_float()));
    let compensate =
        each_scalar(ty, &|scalar: Scalar, at| match is_compensated && scalar.is_float() {
            true => wgsl!(COMPENSATE, P = at.path),
            false => String::new(),
        });
    let finish = wgsl!(
        FINISH,
        FRESH = Store::Fresh as u32,
        CARRIED = Store::OntoCarry as u32,
        OFFSET = generator.fact(subject, FieldWord::Offset),
        CARRY = generator.fact(subject, FieldWord::Len),
        SIZE = size,
        COMPENSATE = if is_compensated { &compensate } else { "" },
        RESULT = if is_compensated { "gb_$X_combine(total, errors)" } else { "total" },
    );
    generator.declare(subject, &finish);
}
