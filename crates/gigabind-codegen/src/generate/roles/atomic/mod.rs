//! `#[gpu(atomic)]`: a table that items add to, or lower or raise, in any order.

mod private;

use super::declare_called;
use super::extremes::declare_extremes;
use super::pages::Pages;
use super::role::{Problem, RoleCodegen};
use crate::generate::checks::Index;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{
    Diagnostic, Field, FieldWord, Kind, Program, Role, Scalar, Strategy, Type, Update, Word,
};

pub(super) const ATOMIC: RoleCodegen = RoleCodegen {
    generate,
    option: Some("atomic"),
    accessors: |_| &["add", "min", "max", "len"],
    needs_mut: true,
    retries: |field| field.ty == Type::Scalar(Scalar::F32),
    check_field,
    check_use: |program, index| mixed_updates(program, index).into_iter().collect(),
    ..RoleCodegen::INDEXED
};

fn check_field(Field { name, ty, .. }: &Field, _: Kind) -> Option<Problem> {
    (!matches!(ty, Type::Scalar(Scalar::U32 | Scalar::I32 | Scalar::F32))).then(|| {
        let message = format!("the elements of `{name}` cannot be updated atomically");
        (Some("atomic"), message, "use `u32`, `i32` or `f32`, or `reduce` into an array")
    })
}

fn mixed_updates(program: &Program, index: usize) -> Option<Diagnostic> {
    let field = &program.signature().fields[index];
    let updates = ["add", "min", "max"].map(|verb| format!("{}_{verb}", field.name));
    let mut calls = updates.iter().filter_map(|name| Some((name, program.call_of(name)?)));
    let ((first, _), (second, place)) = (calls.next()?, calls.next()?);
    let message =
        format!("`{first}` and `{second}` together give a result that depends on their order");
    Some(Diagnostic::new(place, message).help("use one kind of update for each atomic field"))
}

impl Program {
    /// How the kernel changes an atomic `field`.
    pub fn update(&self, field: &Field) -> Update {
        let is_called =
            |it: &Update| self.call_of(&format!("{}_{}", field.name, it.verb())).is_some();
        [Update::Min, Update::Max].into_iter().find(is_called).unwrap_or(Update::Add)
    }

    /// Whether `field` is an atomic sum of floats. Its table is then bound with as many zeros behind
    /// it, in which the shader gathers rounding errors.
    pub fn is_compensated(&self, field: &Field) -> bool {
        field.role == Role::Atomic
            && field.ty == Type::Scalar(Scalar::F32)
            && self.update(field) == Update::Add
    }
}

const UPDATE: &str = "\
fn $X_$VERB(j: u32, value: $T) {
    $CHECK
    if j < $LEN$UNLESS {
        $ACTION
    }
}";

const UPDATE_TABLE: &str = "\
fn gb_$X_update(j: u32, value: $T) {
    $ACTION
}";

/// The lanes that have the same element as the first one leave their update to that lane.
const COMBINED: &str = "\
let is_shared = j == subgroupBroadcastFirst(j);
let is_first = gb_$X_lane == subgroupBroadcastFirst(gb_$X_lane);
let combined = $COMBINE(select($NEUTRAL, value, is_shared));
if is_first || !is_shared { gb_$X_update(j, select(value, combined, is_first)); }";

const EXCHANGE: &str = "\
var seen = atomicLoad(&$CELL);
loop {
    let wanted = $WANTED;
    if wanted == seen { break; }
    let outcome = atomicCompareExchangeWeak(&$CELL, seen, wanted);
    if outcome.exchanged { break; }
    seen = outcome.old_value;
}";

const CELL: &str = "$ARRAY[at >> 2u]";

/// A float sum has a second table behind it, which gathers what rounding drops from each element.
///
/// Once that would change the element, an item moves it there. So no pass has to follow the job, and an
/// element ends within an ulp of a sum in twice the precision. An error that is tiny beside its own term is
/// dropped, which spares elements with few terms the second atomic.
const COMPENSATED: &str = "\
var term = value;
for (var iteration = 0u; iteration < 0x7fffffffu; iteration++) {
    let sum = gb_exact_sum(gb_$X_fetch_add(j, 0u, term), term);
    if !gb_matters(sum.y, value) { break; }
    let errors = gb_exact_sum(gb_$X_fetch_add(j, $LEN, sum.y), sum.y);
    if !gb_changes(errors.x, sum.x) { break; }
    term = gb_$X_take(j, $LEN) + errors.y;
    if term == 0.0 { break; }
}";

/// `gb_exact_sum` gives a sum and its rounding error, which a driver would take for zero if it could see.
const EXACT_SUM: &str = "\
fn gb_opaque(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) + $ZERO); }
fn gb_size(x: f32) -> u32 { return bitcast<u32>(gb_opaque(x)) & 0x7fffffffu; }
fn gb_exact_sum(a: f32, b: f32) -> vec2<f32> {
    let is_larger = gb_size(a) > gb_size(b);
    let sum = gb_opaque(a + b);
    return vec2<f32>(sum, gb_opaque(select(b, a, is_larger) - sum) + select(a, b, is_larger));
}
fn gb_matters(error: f32, term: f32) -> bool {
    return gb_size(error) < 0x7f800000u && gb_size(error) > gb_size(term * 0x1p-22f);
}
fn gb_changes(error: f32, sum: f32) -> bool { return gb_size(sum + error) != gb_size(sum); }";

/// Each gives what the element held, `skip` elements after `j`.
const FLOAT_ACCESS: &str = "\
fn gb_$X_fetch_add(j: u32, skip: u32, value: f32) -> f32 {
    var held: f32;
    $ADD
    return held;
}
fn gb_$X_take(j: u32, skip: u32) -> f32 {
    var held: f32;
    $TAKE
    return held;
}";

fn generate(generator: &mut Generator, subject: Subject) {
    let update = generator.program.update(subject.field);
    let verb = update.verb();
    let action = if generator.program.is_compensated(subject.field) {
        compensated_add(generator, subject)
    } else if subject.field.ty == Type::Scalar(Scalar::F32) {
        declare_extremes(generator, Scalar::F32);
        let wanted = format!("gb_pick_bits_f32(seen, bitcast<u32>(value), {})", verb == "min");
        let exchange = wgsl!(EXCHANGE, CELL = CELL, WANTED = wanted);
        Pages::bind(generator, subject, "atomic<u32>").access(&exchange)
    } else {
        let pages = Pages::bind(generator, subject, "atomic<$T>");
        pages.access(&format!("{}(&{CELL}, value);", update.function()))
    };
    generator.declare(subject, &wgsl!(UPDATE_TABLE, ACTION = action));
    let action = match generator.strategy(subject) {
        Strategy::PrivateCopies { words } => private::declare(generator, subject, words),
        Strategy::SubgroupCombined => combined(generator, subject, update),
        _ => "gb_$X_update(j, value);".to_owned(),
    };

    let len = generator.fact(subject, FieldWord::Len);
    let unless = match generator.variant.may_repeat {
        true => format!(" && {} == 0u", generator.word(Word::Replay)),
        false => String::new(),
    };
    let check = generator.check(subject, Index::Element, "j", &len);
    let update =
        wgsl!(UPDATE, CHECK = check, VERB = verb, LEN = len, UNLESS = unless, ACTION = action);
    let len = format!("fn $X_len() -> u32 {{ return {len}; }}");
    declare_called(generator, subject, &[(verb, update), ("len", len)]);
}

/// The statements that combine an update of integers with others in the subgroup.
fn combined(generator: &mut Generator, subject: Subject, update: Update) -> String {
    generator.declare(subject, "var<private> gb_$X_lane: u32;");
    generator.sections.setup.push(subject.fill("gb_$X_lane = gb_lane;"));
    let (combine, neutral) = match update {
        Update::Add => ("subgroupAdd", "$T()"),
        Update::Min => ("subgroupMin", "subgroupBroadcastFirst(value)"),
        Update::Max => ("subgroupMax", "subgroupBroadcastFirst(value)"),
    };
    wgsl!(COMBINED, COMBINE = combine, NEUTRAL = neutral)
}

/// Declares what adding to a float needs, and returns the statements that do so.
fn compensated_add(generator: &mut Generator, subject: Subject) -> String {
    let (word, add, take) = match generator.variant.float_atomics {
        true => (
            "atomic<f32>",
            "held = atomicAdd(&$ARRAY[at >> 2u], value);".to_owned(),
            "held = atomicExchange(&$ARRAY[at >> 2u], 0.0);",
        ),
        false => (
            "atomic<u32>",
            wgsl!(EXCHANGE, CELL = CELL, WANTED = "bitcast<u32>(bitcast<f32>(seen) + value)")
                + "\nheld = bitcast<f32>(seen);",
            "held = bitcast<f32>(atomicAnd(&$ARRAY[at >> 2u], 0u));",
        ),
    };
    let pages = Pages::bind_skipping(generator, subject, word, "skip");
    let access = wgsl!(FLOAT_ACCESS, ADD = pages.access(&add), TAKE = pages.access(take));
    generator.declare(subject, &access);
    let exact_sum = wgsl!(EXACT_SUM, ZERO = generator.zero());
    generator.shared(exact_sum);
    wgsl!(COMPENSATED, LEN = generator.fact(subject, FieldWord::Len))
}
