//! `#[gpu(atomic, unordered)]`: a table with every atomic operation. Each returns the old value.

use super::declare_called;
use super::pages::Pages;
use super::role::{Problem, RoleCodegen};
use crate::generate::checks::Index;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{Field, FieldWord, Kind, Scalar, Type};

pub(super) const UNORDERED: RoleCodegen = RoleCodegen {
    generate,
    option: Some("unordered"),
    accessors: |_| ACCESSORS,
    needs_mut: true,
    check_field,
    ..RoleCodegen::INDEXED
};

/// The short names let a kernel that was written for a plain atomic field stay as it is.
#[rustfmt::skip]
const ACCESSORS: &[&str] = &[
    "fetch_add", "fetch_min", "fetch_max", "fetch_or", "fetch_and", "fetch_xor",
    "add", "min", "max", "or", "and", "xor",
    "swap", "load", "compare_exchange", "len",
];

const OPERATION: &str = "\
fn $X_$SUFFIX(j: u32$PARAMETERS) -> $T {
    var old: $T;
    $CHECK
    if j < $LEN {
        $ACCESS
    }
    return old;
}";

/// WGSL's own may fail though the element is as expected.
const COMPARE_EXCHANGE: &str = "\
loop {
    let outcome = atomicCompareExchangeWeak(&$CELL, expected, value);
    old = outcome.old_value;
    if outcome.exchanged || old != expected { break; }
}";

fn check_field(Field { name, ty, .. }: &Field, _: Kind) -> Option<Problem> {
    (!matches!(ty, Type::Scalar(Scalar::U32 | Scalar::I32 | Scalar::U64 | Scalar::I64))).then(
        || {
            let message = format!("the elements of `{name}` have no unordered atomics");
            (Some("unordered"), message, "use `u32`, `i32`, `u64` or `i64`")
        },
    )
}

fn generate(generator: &mut Generator, subject: Subject) {
    let pages = Pages::bind(generator, subject, "atomic<$T>");
    let len = generator.fact(subject, FieldWord::Len);
    let check = generator.check(subject, Index::Element, "j", &len);
    let cell = format!("$ARRAY[at / {}u]", subject.field.ty.size());
    let update = |function| (", value: $T", format!("old = atomic{function}(&$CELL, value);"));
    let accessor = |suffix: &&'static str| {
        let (parameters, action) = match suffix.trim_start_matches("fetch_") {
            "len" => return (*suffix, format!("fn $X_len() -> u32 {{ return {len}; }}")),
            "load" => ("", "old = atomicLoad(&$CELL);".to_owned()),
            "compare_exchange" => (", expected: $T, value: $T", COMPARE_EXCHANGE.to_owned()),
            "swap" => update("Exchange".to_owned()),
            verb => update(verb[..1].to_uppercase() + &verb[1..]),
        };
        let access = pages.access(&wgsl!(&action, CELL = cell));
        let text = wgsl!(
            OPERATION,
            SUFFIX = suffix,
            PARAMETERS = parameters,
            CHECK = check,
            LEN = len,
            ACCESS = access
        );
        (*suffix, text)
    };
    declare_called(generator, subject, &Vec::from_iter(ACCESSORS.iter().map(accessor)));
}
