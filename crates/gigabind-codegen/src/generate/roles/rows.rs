//! `#[gpu(rows = n)]`: each item's own `n` elements.

use super::role::RoleCodegen;
use super::{declare_called, lines, quads};
use crate::generate::checks::Index;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{FieldWord, Kind, KnownBound, Program, Role, Strategy, Word};

pub(super) const ROWS: RoleCodegen = RoleCodegen {
    generate,
    option: Some("rows"),
    accessors: quads::accessors,
    bound: Some(FieldWord::Extent),
    has_vectors: true,
    is_zeroed_first: true,
    reads_memory: |field| !field.is_writable(),
    bounded_arguments: |suffix| {
        Some((if suffix.ends_with('4') { Index::Quad } else { Index::Column }, 0..1))
    },
    ..RoleCodegen::INDEXED
};

/// The address comes before the test, or drivers work out the row's start again for each access.
const AT: &str = "\
fn $X_at(k: u32) -> $T {
    $CHECK
    let at = $OFFSET + gb_item * $LEN * $SIZEu + k * $SIZEu;
    $GUARD
    $READ
    return gb_$X_load(at);
}";

const AT_IN_LINE: &str = "\
fn $X_at(k: u32) -> $T {
    $CHECK
    $GUARD
    return gb_$X_get(k);
}";

const SET_IN_LINE: &str = "\
fn $X_set(k: u32, value: $T) {
    $CHECK
    if k < $OWN { gb_$X_put(k, value); }
}";

const GUARD: &str = "if k >= $OWN { return $T(); }";

const SET: &str = "\
fn $X_set(k: u32, value: $T) {
    $CHECK
    let at = $OFFSET + gb_item * $LEN * $SIZEu + k * $SIZEu;
    if k < $OWN { $WRITEgb_$X_store(at, value); }
}";

const LEN: &str = "fn $X_len() -> u32 { return $OWN; }";

/// The last row of a workgroup kernel may be short.
const SHORT: &str = "\
fn gb_$X_own() -> u32 {
    let left = $BOUND - gb_item * $LEN;
    return select(left, $LEN, left > $LEN);
}";

/// A browser takes only what comes from the header to be the same for a whole workgroup.
const SHORT_ALONE: &str = "fn gb_$X_own() -> u32 { return select($BOUND, $LEN, $BOUND > $LEN); }";

fn generate(generator: &mut Generator, subject: Subject) {
    let len = generator.fact(subject, FieldWord::Extent);
    let offset = generator.offset(subject);
    let (mut own, mut notes) = (len.clone(), Default::default());
    if generator.program.kind() == Kind::Workgroups {
        let short = if generator.variant.isolates_short_row { SHORT_ALONE } else { SHORT };
        let short = wgsl!(short, BOUND = generator.fact(subject, FieldWord::Len), LEN = len);
        generator.declare(subject, &short);
        own = subject.fill("gb_$X_own()");
        if generator.variant.is_checked {
            let element = format!("({} + gb_item) * {len} + k", generator.word(Word::StartLow));
            notes = generator.note_accesses(subject, &element);
        }
    }
    let [read, write]: [String; 2] = notes;
    let size = subject.field.ty.size();
    let fill = |text, check: &str, is_guarded: bool| {
        let text = wgsl!(text, CHECK = check, GUARD = if is_guarded { GUARD } else { "" });
        wgsl!(&text, LEN = len, OWN = own, OFFSET = offset, SIZE = size, READ = read, WRITE = write)
    };
    declare_called(generator, subject, &[("len", fill(LEN, "", true))]);
    if let Some(bytes) = generator.program.quad_bytes(subject.index, generator.variant) {
        let first = format!("{offset} / {bytes}u + gb_item * ({len} / 4u)");
        return quads::bind(generator, subject, bytes, Index::Column, (&first, &own));
    }
    let start = format!("{offset} / 16u + gb_item * ({len} * {size}u / 16u)");
    let mut texts = [AT_IN_LINE, SET_IN_LINE];
    match (generator.strategy(subject), generator.variant.known_bound(subject.index)) {
        (Strategy::CachedLine { bytes }, _) => lines::declare(generator, subject, bytes, &start),
        (Strategy::WholeRow, Some(KnownBound::Constant(len))) => {
            lines::declare_whole_row(generator, subject, len, &start)
        }
        _ => {
            Memory::bind(generator, subject);
            texts = [AT, SET];
        }
    }
    let [at, set] = texts;
    let check = generator.check(subject, Index::Column, "k", &own);
    let at = fill(at, &check, generator.guards_loads(subject));
    declare_called(generator, subject, &[("at", at), ("set", fill(set, &check, true))]);
    // A kernel may take a short row in as many quads as a full one.
    quads::by_element(generator, subject, [fill(AT, "", true), fill(SET, "", true)], &len);
}

/// Whether a row is an item of a workgroup kernel, so that a workgroup finds its place by its row.
pub(in crate::generate) fn has_rows(program: &Program) -> bool {
    program.signature().fields.iter().any(|field| field.role == Role::Rows)
}
