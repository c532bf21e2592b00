//! `#[gpu(rows = n)]`: each item's own `n` elements.

use super::declare_called;
use crate::FieldWord;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};

const AT: &str = "\
fn $X_at(k: u32) -> $T {
    if k >= $LEN { return $T(); }
    return gb_$X_load($OFFSET + (gb_item * $LEN + k) * $SIZEu);
}";

const SET: &str = "\
fn $X_set(k: u32, value: $T) {
    if k < $LEN { gb_$X_store($OFFSET + (gb_item * $LEN + k) * $SIZEu, value); }
}";

const LEN: &str = "fn $X_len() -> u32 { return $LEN; }";

pub(super) fn generate(generator: &mut Generator, subject: Subject) {
    Memory::bind(generator, subject);
    let len = generator.fact(subject, FieldWord::Extent);
    let offset = generator.fact(subject, FieldWord::Offset);
    let fill = |text| wgsl!(text, LEN = len, OFFSET = offset, SIZE = subject.field.ty.size());
    declare_called(generator, subject, &[("at", fill(AT)), ("set", fill(SET)), ("len", fill(LEN))]);
}
