//! `#[gpu(rows = n)]`: each item's own `n` elements.

use super::declare_called;
use crate::generate::checks::Checked;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{FieldWord, Kind};

const AT: &str = "\
fn $X_at(k: u32) -> $T {
    $CHECK
    if k >= $OWN { return $T(); }
    return gb_$X_load($OFFSET + (gb_item * $LEN + k) * $SIZEu);
}";

const SET: &str = "\
fn $X_set(k: u32, value: $T) {
    $CHECK
    if k < $OWN { gb_$X_store($OFFSET + (gb_item * $LEN + k) * $SIZEu, value); }
}";

const LEN: &str = "fn $X_len() -> u32 { return $OWN; }";

/// The last row of a workgroup kernel may be short.
const SHORT: &str = "\
fn gb_$X_own() -> u32 {
    let left = $BOUND - gb_item * $LEN;
    return select(left, $LEN, left > $LEN);
}";

pub(super) fn generate(generator: &mut Generator, subject: Subject) {
    Memory::bind(generator, subject);
    let len = generator.fact(subject, FieldWord::Extent);
    let offset = generator.fact(subject, FieldWord::Offset);
    let mut own = len.clone();
    if generator.program.kind() == Kind::Workgroups {
        let short = wgsl!(SHORT, BOUND = generator.fact(subject, FieldWord::Len), LEN = len);
        generator.declare(subject, &short);
        own = "gb_$X_own()".to_owned();
    }
    let check = generator.check(subject, Checked::Column, "k", &own);
    let fill = |text| {
        wgsl!(
            text,
            CHECK = check,
            LEN = len,
            OWN = own,
            OFFSET = offset,
            SIZE = subject.field.ty.size()
        )
    };
    declare_called(generator, subject, &[("at", fill(AT)), ("set", fill(SET)), ("len", fill(LEN))]);
}
