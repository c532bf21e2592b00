//! `#[gpu(ragged = starts)]` and `#[gpu(offsets)]`: rows of any length, and where each starts.
//!
//! A ragged field's binding holds a window of its array. The fields of one `offsets` have the same window, so they
//! share the variables that tell where an item's row lies in it.

use super::role::{Problem, RoleCodegen};
use super::{declare_called, lines, quads};
use crate::generate::checks::Index;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{
    Diagnostic, Field, FieldWord, Kind, Place, Program, Role, Scalar, Strategy, Type, Word,
};

pub(super) const OFFSETS: RoleCodegen = RoleCodegen {
    generate: generate_offsets,
    option: Some("offsets"),
    has_variable: false,
    checks_its_data: true,
    check_field: check_offsets,
    check_use: |program, index| unused_offsets(program, index).into_iter().collect(),
    ..RoleCodegen::DEFAULT
};

pub(super) const RAGGED: RoleCodegen = RoleCodegen {
    generate: generate_ragged,
    option: Some("ragged"),
    accessors: quads::accessors,
    has_vectors: true,
    has_own_length: true,
    is_zeroed_first: true,
    reads_memory: |field| !field.is_writable(),
    check_field: |field, kind| in_workgroups(field, kind, "ragged"),
    check_use: |program, index| missing_offsets(program, index).into_iter().collect(),
    least_bound: |_, _| None,
    ..RoleCodegen::INDEXED
};

fn in_workgroups(field: &Field, kind: Kind, option: &'static str) -> Option<Problem> {
    let message =
        || format!("a workgroup kernel cannot have ragged rows, as `{}` asks", field.name);
    (kind == Kind::Workgroups)
        .then(|| (Some(option), message(), "use `whole`, or write an item kernel with a team"))
}

fn check_offsets(field: &Field, kind: Kind) -> Option<Problem> {
    let name = &field.name;
    let (message, help) = match field.ty {
        _ if field.is_writable() => {
            (format!("the offsets `{name}` cannot be written"), "make it a `&[u32]`")
        }
        Type::Scalar(Scalar::U32 | Scalar::I32 | Scalar::U64 | Scalar::I64) => {
            return in_workgroups(field, kind, "offsets");
        }
        _ => (
            format!("the elements of `{name}` cannot be offsets"),
            "use `u32`, `u64`, `i32` or `i64`",
        ),
    };
    Some((Some("offsets"), message, help))
}

/// The indices of the fields whose rows the `offsets` delimit.
fn ragged_fields(program: &Program, offsets: usize) -> impl Iterator<Item = usize> {
    let fields = &program.signature().fields;
    (0..fields.len()).filter(move |it| fields[*it].role == Role::Ragged { offsets })
}

fn unused_offsets(program: &Program, index: usize) -> Option<Diagnostic> {
    let name = &program.signature().fields[index].name;
    ragged_fields(program, index).next().is_none().then(|| {
        Diagnostic::new(
            Place::Field(index, Some("offsets")),
            format!("no field has the rows that `{name}` delimits"),
        )
        .help(format!("give one `#[gpu(ragged = {name})]`"))
    })
}

fn missing_offsets(program: &Program, index: usize) -> Option<Diagnostic> {
    let fields = &program.signature().fields;
    let Role::Ragged { offsets } = fields[index].role else { return None };
    let other = fields.get(offsets).filter(|it| it.role != Role::Offsets)?;
    let problem = Diagnostic::new(
        Place::Field(index, Some("ragged")),
        format!("`{}` holds no offsets", other.name),
    );
    Some(problem.help("give it `#[gpu(offsets)]`"))
}

/// An item whose offsets are wrong has an empty row.
const LOCATE: &str = "\
$BINDING gb_$X_words: array<u32>;
var<private> gb_$X_first: u32;
var<private> gb_$X_count: u32;

fn gb_$X_offset(item: u32) -> u32 {
    let at = $OFFSET / 4u + ($LEAD + item) * $WORDSu;
    return $VALUE;
}
fn gb_$X_locate() {
    let start = gb_$X_offset(gb_item);
    let end = gb_$X_offset(gb_item + 1u);
    var len = 0xfffffffeu;
    $SHORTEST
    $CHECKS
    gb_$X_first = start;
    gb_$X_count = select(0u, end - start, (start <= end) & (end <= len));
}";

/// Where the host has checked the offsets, their low words tell their places in the window.
const WIDE_VALUE: &str =
    "select(0xffffffffu, gb_$X_words[at] - $BASE, (gb_$X_words[at + 1u] == 0u) | ($CHECKED != 0u))";

fn generate_offsets(generator: &mut Generator, subject: Subject) {
    let fields = Vec::from_iter(ragged_fields(generator.program, subject.index));
    let Some(&first) = fields.first() else { return };
    let mut fact_of = |field: usize, fact| generator.word(Word::Field(field, fact));
    let shorten = |field: &usize| {
        wgsl!("len = select(len, $LEN, $LEN < len);", LEN = fact_of(*field, FieldWord::Len))
    };
    let shortest = Vec::from_iter(fields.iter().map(shorten)).join("\n");
    let (base, words) = (fact_of(first, FieldWord::Lead), subject.field.ty.words());
    let value = match words {
        1 => format!("gb_$X_words[at] - {base}"),
        _ => wgsl!(WIDE_VALUE, BASE = base, CHECKED = fact_of(first, FieldWord::Checked)),
    };
    let checks = [
        generator.check_data(subject, Index::PastEnd, "(start <= len)", ["start", "len"]),
        generator.check_data(subject, Index::PastEnd, "(end <= len)", ["end", "len"]),
        generator.check_data(subject, Index::Falling, "(start <= end)", ["start", "end"]),
    ];
    let text = wgsl!(
        LOCATE,
        BINDING = generator.bind_field(subject),
        OFFSET = generator.offset(subject),
        LEAD = generator.fact(subject, FieldWord::Lead),
        WORDS = words,
        VALUE = value,
        SHORTEST = shortest,
        CHECKS = checks.join("\n"),
    );
    generator.declare(subject, &text);
    generator.sections.before.push(subject.fill("gb_$X_locate();"));
}

const AT: &str = "\
fn $X_at(k: u32) -> $T {
    $CHECK
    $GUARD
    return $LOAD;
}";

const GUARD: &str = "if k >= $COUNT { return $T(); }";

const SET: &str = "\
fn $X_set(k: u32, value: $T) {
    $CHECK
    if k < $COUNT { gb_$X_store($OFFSET + ($FIRST + k) * $SIZEu, value); }
}";

fn generate_ragged(generator: &mut Generator, subject: Subject) {
    let Role::Ragged { offsets } = subject.field.role else { return };
    let name = &generator.program.signature().fields[offsets].name;
    let (first, count) = (format!("gb_{name}_first"), format!("gb_{name}_count"));
    let offset = generator.offset(subject);
    let load = if let Strategy::CachedLine { bytes } = generator.strategy(subject) {
        lines::declare(generator, subject, bytes, &format!("{offset} / 16u"));
        "gb_$X_get($FIRST + k)"
    } else {
        Memory::bind(generator, subject);
        "gb_$X_load($OFFSET + ($FIRST + k) * $SIZEu)"
    };
    let fill = |text, check: &str, is_guarded: bool| {
        let text =
            wgsl!(text, CHECK = check, GUARD = if is_guarded { GUARD } else { "" }, LOAD = load);
        wgsl!(&text, OFFSET = offset, FIRST = first, COUNT = count, SIZE = subject.field.ty.size())
    };
    let check = generator.check(subject, Index::Column, "k", &count);
    let helpers = [
        ("len", format!("fn $X_len() -> u32 {{ return {count}; }}")),
        ("at", fill(AT, &check, generator.guards_loads(subject))),
        ("set", fill(SET, &check, true)),
    ];
    declare_called(generator, subject, &helpers);
    quads::by_element(generator, subject, [fill(AT, "", true), fill(SET, "", true)], &count);
}
