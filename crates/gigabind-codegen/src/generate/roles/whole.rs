//! `#[gpu(whole)]`: a table that every item sees in full.

use super::pages::Pages;
use super::role::RoleCodegen;
use super::{declare_called, lines, quads};
use crate::generate::checks::Index;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{COLUMNS_ACCESSOR, FieldWord, Strategy};

pub(super) const WHOLE: RoleCodegen = RoleCodegen {
    generate: |generator, subject| generate(generator, subject, false),
    option: Some("whole"),
    accessors: quads::accessors,
    bound: Some(FieldWord::Len),
    has_vectors: true,
    reads_memory: |field| !field.is_writable(),
    ..RoleCodegen::INDEXED
};

/// With `rows` too, accessors take a row and a column.
pub(super) const WHOLE_BY_ROWS: RoleCodegen = RoleCodegen {
    generate: |generator, subject| generate(generator, subject, true),
    accessors: |_| &["at", "set", "len", "rows", COLUMNS_ACCESSOR],
    bounded_arguments: |_| Some((Index::Column, 1..2)),
    least_bound: |_, _| None,
    bound: Some(FieldWord::Extent),
    ..WHOLE
};

const AT: &str = "\
fn $X_at($INDEX) -> $T {
    var value: $T;
    $CHECK
    $FLATTEN
    if $GUARD {
        $LOAD
    }
    return value;
}";

const SET: &str = "\
fn $X_set($INDEX, value: $T) {
    $CHECK
    $FLATTEN
    if $INSIDE {
        $STORE
    }
}";

const LEN: &str = "fn $X_len() -> u32 { return $LEN; }";
const ROWS: &str = "fn $X_rows() -> u32 { return $ROWS; }";

fn generate(generator: &mut Generator, subject: Subject, by_rows: bool) {
    let len = generator.fact(subject, FieldWord::Len);
    declare_called(generator, subject, &[("len", wgsl!(LEN, LEN = len))]);
    if let Some(bytes) = generator.program.quad_bytes(subject.index, generator.variant) {
        let first = format!("{} / {bytes}u", generator.fact(subject, FieldWord::Offset));
        return quads::bind(generator, subject, bytes, Index::Element, (&first, &len));
    }
    if let Strategy::CachedLine { bytes } = generator.strategy(subject) {
        let start = format!("{} / 16u", generator.offset(subject));
        lines::declare(generator, subject, bytes, &start);
        let guard =
            if generator.guards_loads(subject) { format!("j < {len}") } else { "true".to_owned() };
        let check = generator.check(subject, Index::Element, "j", &len);
        let at = wgsl!(
            AT,
            INDEX = "j: u32",
            CHECK = check,
            FLATTEN = "",
            GUARD = guard,
            LOAD = "value = gb_$X_get(j);"
        );
        return declare_called(generator, subject, &[("at", at)]);
    }
    let mut memory = Memory::of(generator, subject);
    let pages = Pages::bind(generator, subject, memory.word_type());
    for (array, tag) in &pages.arrays {
        (memory.array, memory.tag) = (array.clone(), tag.clone());
        memory.declare_access(generator, subject, &subject.field.ty);
    }

    let mut checks = Vec::new();
    let (index, flatten, inside, rows) = if by_rows {
        let width = generator.fact(subject, FieldWord::Extent);
        let rows = generator.fact(subject, FieldWord::Rows);
        let columns = format!("fn $X_{COLUMNS_ACCESSOR}() -> u32 {{ return {width}; }}");
        declare_called(generator, subject, &[(COLUMNS_ACCESSOR, columns)]);
        checks.push(generator.check(subject, Index::Row, "row", &rows));
        checks.push(generator.check(subject, Index::Column, "k", &width));
        let inside = format!("row < {rows} && k < {width}");
        ("row: u32, k: u32", format!("let j = row * {width} + k;"), inside, rows)
    } else {
        checks.push(generator.check(subject, Index::Element, "j", &len));
        ("j: u32", String::new(), format!("j < {len}"), String::new())
    };
    let [note_read, note_write] = generator.note_accesses(subject, "j");
    let fill = |text, check: &str, is_guarded: bool| {
        wgsl!(
            text,
            INDEX = index,
            CHECK = check,
            FLATTEN = flatten,
            INSIDE = inside,
            GUARD = if is_guarded { &inside } else { "true" },
            LOAD = format!("{note_read}{}", pages.access("value = gb_$X_load$TAG(at);")),
            STORE = format!("{note_write}{}", pages.access("gb_$X_store$TAG(at, value);")),
            ROWS = rows
        )
    };
    let check = &checks.concat();
    let at = fill(AT, check, generator.guards_loads(subject));
    let helpers = [("at", at), ("set", fill(SET, check, true)), ("rows", fill(ROWS, "", true))];
    declare_called(generator, subject, &helpers);
    quads::by_element(generator, subject, [fill(AT, "", true), fill(SET, "", true)], &len);
}
