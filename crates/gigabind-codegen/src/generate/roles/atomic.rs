//! `#[gpu(atomic)]`: a table that items add to, or lower or raise, in any order.

use super::declare_called;
use super::pages::Pages;
use crate::generate::checks::Index;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{FieldWord, Role, Scalar, Type, Word};

const UPDATE: &str = "\
fn $X_$VERB(j: u32, value: $T) {
    $CHECK
    if j < $LEN$UNLESS {
        $ACTION
    }
}";

const EXCHANGE: &str = "\
var seen = atomicLoad(&$ARRAY[at >> 2u]);
loop {
    let wanted = $WANTED;
    if wanted == seen { break; }
    let outcome = atomicCompareExchangeWeak(&$ARRAY[at >> 2u], seen, wanted);
    if outcome.exchanged { break; }
    seen = outcome.old_value;
}";

/// Compares bits, so that the sign of zero does not depend on which item came first.
const PICK_FLOAT: &str = "\
fn gb_rank(bits: u32) -> u32 { return select(bits | 0x80000000u, ~bits, bits >= 0x80000000u); }
fn gb_pick(seen: u32, offered: u32, lower: bool) -> u32 {
    if (offered & 0x7fffffffu) > 0x7f800000u { return seen; }
    if (seen & 0x7fffffffu) > 0x7f800000u { return offered; }
    return select(seen, offered, (gb_rank(offered) < gb_rank(seen)) == lower);
}";

pub(super) fn generate(generator: &mut Generator, subject: Subject) {
    let verb = generator.program.update(subject.field).verb();
    let is_float = subject.field.ty == Type::Scalar(Scalar::F32);
    let is_native = !is_float || verb == "add" && generator.variant.float_atomics;
    let action = match (verb, is_native) {
        ("add", true) => "atomicAdd(&$ARRAY[at >> 2u], value);".to_owned(),
        ("min", true) => "atomicMin(&$ARRAY[at >> 2u], value);".to_owned(),
        (_, true) => "atomicMax(&$ARRAY[at >> 2u], value);".to_owned(),
        ("add", false) => wgsl!(EXCHANGE, WANTED = "bitcast<u32>(bitcast<f32>(seen) + value)"),
        (_, false) => {
            generator.shared(PICK_FLOAT);
            wgsl!(
                EXCHANGE,
                WANTED = format!("gb_pick(seen, bitcast<u32>(value), {})", verb == "min")
            )
        }
    };
    let pages =
        Pages::bind(generator, subject, if is_native { "atomic<$T>" } else { "atomic<u32>" });

    let len = generator.fact(subject, FieldWord::Len);
    // A chunk runs again when its appends overflow, and must not count twice.
    let unless = match generator.program.signature().fields.iter().any(|it| it.role == Role::Append)
    {
        true => format!(" && {} == 0u", generator.word(Word::Replay)),
        false => String::new(),
    };
    let check = generator.check(subject, Index::Element, "j", &len);
    let update = wgsl!(
        UPDATE,
        CHECK = check,
        VERB = verb,
        LEN = len,
        UNLESS = unless,
        ACTION = pages.access(&action)
    );
    let len = format!("fn $X_len() -> u32 {{ return {len}; }}");
    declare_called(generator, subject, &[(verb, update), ("len", len)]);
}
