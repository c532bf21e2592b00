//! `#[gpu(reduce = …)]`: every item's share, combined into one partial result per workgroup.
//!
//! Shares combine in item order, so a custom function need not commute. Partial results keep the
//! kernel's width; packed types are narrowed once, by the host. A custom identity never pads a gap, or
//! one that is not neutral would count as often as the job is cut.

use naga::Module;
use naga::valid::ModuleInfo;

use super::extremes::declare_extremes;
use super::role::{Problem, RoleCodegen};
use crate::generate::codec::each_scalar;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::text::{Token, TokenKind, tokens};
use crate::{
    Diagnostic, Field, FieldWord, Kind, MERGE_FAN_IN, Place, Program, Reduction, Role, Scalar,
    Type, Word, reserved_name,
};

pub(super) const REDUCE: RoleCodegen = RoleCodegen {
    generate,
    option: Some("reduce"),
    needs_mut: true,
    shared_bytes: |field| share(field).wgsl_stride(),
    check_field,
    check_module: impure_functions,
    ..RoleCodegen::DEFAULT
};

fn check_field(field: &Field, kind: Kind) -> Option<Problem> {
    let name = &field.name;
    if kind == Kind::Workgroups {
        let message = format!("a workgroup kernel cannot reduce into `{name}`");
        let help = "use `atomic` or an array of partial results, or write an item kernel";
        return Some((Some("reduce"), message, help));
    }
    let (function, identity) = field.custom_reduction()?;
    (!is_expression(identity) || reserved_name(function).is_some()).then(|| {
        let message = format!("the identity of `{name}` is not one WGSL expression");
        (Some("identity"), message, "write a value, such as `\"1.0\"` or `\"vec2(0u, 0u)\"`")
    })
}

fn is_expression(text: &str) -> bool {
    let is_stray = |token: Token| {
        matches!(token.text, ";" | "{" | "}") || token.kind == TokenKind::UnclosedComment
    };
    tokens(text).next().is_some() && !tokens(text).any(is_stray)
}

/// Partial results are also combined outside any item, where only parameters have a value.
fn impure_functions(
    program: &Program,
    index: usize,
    module: &Module,
    info: &ModuleInfo,
) -> Vec<Diagnostic> {
    let fields = &program.signature().fields;
    let (name, is_custom) = (&fields[index].name, fields[index].custom_reduction().is_some());
    let is_constant = |name: &str| {
        program.declared(name).is_some()
            || fields.iter().any(|it| it.name == name && it.role == Role::Parameter)
    };
    let uses_an_item = |suffix: &str| {
        let wanted = Some(format!("gb_{name}_{suffix}"));
        let found = module.functions.iter().find(|(_, it)| it.name == wanted);
        found.is_some_and(|(function, _)| {
            module.global_variables.iter().any(|(global, it)| {
                !info[function][global].is_empty() && !it.name.as_deref().is_some_and(is_constant)
            })
        })
    };
    let options = [("reduce", "combine"), ("identity", "identity")].into_iter();
    let problems =
        options.filter(|(_, suffix)| is_custom && uses_an_item(suffix)).map(|(option, _)| {
            let message = format!("the `{option}` of `{name}` uses an item's position or data");
            Diagnostic::new(Place::Field(index, Some(option)), message)
                .help("it may use only its arguments, constants and parameters")
        });
    problems.collect()
}

/// The element and the length of a reduction whose elements pass through workgroup memory one by one.
fn by_element(field: &Field) -> Option<(&Type, u32)> {
    // A smaller value fits a full workgroup as it is. A larger one is better off in a small
    // workgroup, as each lane holds two copies.
    const BYTES: std::ops::RangeInclusive<u64> = 65..=1024;
    let Type::Array(element, len) = &field.ty else { return None };
    let is_suited = field.custom_reduction().is_none() && BYTES.contains(&field.ty.wgsl_stride());
    is_suited.then_some((element, *len))
}

/// What each lane holds of a reduction in workgroup memory.
fn share(field: &Field) -> &Type {
    by_element(field).map_or(&field.ty, |(element, _)| element)
}

const DECLARATIONS: &str = "\
$BINDING gb_$X_words: array<u32>;
var<private> $X: $T;
var<private> gb_$X_total: $T;
var<workgroup> gb_$X_shares: array<$SHARE, $GROUP>;

fn gb_$X_finish(group: u32, lane: u32) {
    $GATHER
    if lane == 0u && group < $GROUPS { gb_$X_store(group * $SIZEu, gb_$X_total); }
}";

/// Leaves the workgroup's result with its first lane.
const TREE: &str = "\
gb_$X_shares[lane] = gb_$X_total$PART;
for (var level = 0u; level < $LEVELSu; level++) {
    let gap = 1u << level;
    workgroupBarrier();
    let left = lane * gap * 2u;
    if left < $GROUPu$FILLED {
        gb_$X_shares[left] = gb_$X_$RULE(gb_$X_shares[left], gb_$X_shares[left + gap]);
    }
}
if lane == 0u { gb_$X_total$PART = gb_$X_shares[0]; }";

const BY_ELEMENT: &str = "\
for (var i = 0u; i < $LENu; i++) {
    $TREE
    workgroupBarrier();
}";

const IDENTITY: &str = "\
fn gb_$X_identity() -> $T {
    var value: $T;
    $BODY
    return value;
}";

const COMBINE: &str = "\
fn gb_$X_$RULE(left: $OF, right: $OF) -> $OF {
    var value: $OF;
    $BODY
    return value;
}";

/// Only the device can run a custom function, so the host sends partial results back to be merged.
const MERGE: &str = "\
for (var gb_k = gb_thread * $FANu; gb_k < (gb_thread + 1u) * $FANu; gb_k++) {
    if gb_k >= $LEN { break; }
    gb_$X_take(gb_$X_load($OFFSET + gb_k * $SIZEu), gb_k == gb_thread * $FANu);
}";

const TAKE: &str = "\
fn gb_$X_take(gb_share: $T, gb_is_first: bool) {
    if gb_is_first { gb_$X_total = gb_share; } else { gb_$X_total = gb_$X_combine(gb_$X_total, gb_share); }
}";

/// Whether the right one of two lanes has had any item or partial result.
const FILLED: &str = " && group * $GROUPu + left + gap < ($ITEMS + $PERu - 1u) / $PERu + ($LEN + $FANu - 1u) / $FANu";

fn generate(generator: &mut Generator, subject: Subject) {
    let Role::Reduce(reduction) = &subject.field.role else { return };
    let partial = subject.field.ty.widened();
    let group = generator.variant.workgroup_size;
    let filled = match reduction {
        Reduction::Custom { .. } => wgsl!(
            FILLED,
            GROUP = group,
            ITEMS = generator.word(Word::Items),
            PER = generator.program.items_per_thread(generator.variant),
            LEN = generator.fact(subject, FieldWord::Len),
            FAN = MERGE_FAN_IN
        ),
        _ => String::new(),
    };
    let tree = wgsl!(TREE, GROUP = group, LEVELS = group.ilog2(), FILLED = filled);
    let gather = match by_element(subject.field) {
        Some((_, len)) => {
            wgsl!(BY_ELEMENT, LEN = len, TREE = wgsl!(&tree, PART = "[i]", RULE = "pair"))
        }
        None => wgsl!(&tree, PART = "", RULE = "combine"),
    };
    let declarations = wgsl!(
        DECLARATIONS,
        BINDING = generator.bind_field(subject),
        SHARE = share(subject.field).wgsl(),
        GATHER = gather,
        GROUP = group,
        GROUPS = generator.word(Word::Groups),
        SIZE = partial.size()
    );
    generator.declare(subject, &declarations);
    Memory::plain("gb_$X_words").declare_access(generator, subject, &partial);

    let sections = &mut generator.sections;
    sections.setup.push(subject.fill("gb_$X_total = gb_$X_identity();"));
    sections.before.push(subject.fill("$X = gb_$X_identity();"));
    sections.finish.push(subject.fill("gb_$X_finish(gb_group, gb_lane);"));

    let Reduction::Custom { function, identity } = reduction else {
        sections.after.push(subject.fill("gb_$X_total = gb_$X_combine(gb_$X_total, $X);"));
        return declare_built_in(generator, subject, reduction);
    };
    generator.declare(subject, TAKE);
    let starts = generator.fact(subject, FieldWord::Starts);
    let take = format!("gb_$X_take($X, gb_slot == 0u && (gb_item != 0u || {starts} == 0u));");
    generator.sections.after.push(subject.fill(&take));
    let combine = "fn gb_$X_combine(gb_a: $T, gb_b: $T) -> $T { return $USER(gb_a, gb_b); }";
    let start = "fn gb_$X_identity() -> $T {\n    return $USER\n    ;\n}";
    for (option, template, text) in [("reduce", combine, function), ("identity", start, identity)] {
        let filled = wgsl!(&subject.fill(template), USER = text);
        generator.pieces.push((Place::Field(subject.index, Some(option)), filled));
    }
    let merge = wgsl!(
        MERGE,
        FAN = MERGE_FAN_IN,
        LEN = generator.fact(subject, FieldWord::Len),
        OFFSET = generator.fact(subject, FieldWord::Offset),
        SIZE = partial.size()
    );
    generator.sections.setup.push(subject.fill(&merge));
}

fn declare_built_in(generator: &mut Generator, subject: Subject, reduction: &Reduction) {
    let ty = &subject.field.ty;
    let rule = |scalar: Scalar| match (reduction, scalar.integer_range()) {
        (Reduction::Sum, _) => "value$P = left$P + right$P;".to_owned(),
        (_, None) => {
            let float = if scalar == Scalar::F64 { "f64" } else { "f32" };
            format!("value$P = gb_pick_{float}(left$P, right$P, {});", *reduction == Reduction::Min)
        }
        (Reduction::Min, _) => "value$P = select(left$P, right$P, right$P < left$P);".to_owned(),
        _ => "value$P = select(left$P, right$P, right$P > left$P);".to_owned(),
    };
    let element = by_element(subject.field).map(|(element, _)| ("pair", element));
    for (name, ty) in [("combine", ty)].into_iter().chain(element) {
        let body = each_scalar(ty, &|scalar, at| wgsl!(&rule(scalar), P = at.path));
        generator.declare(subject, &wgsl!(COMBINE, RULE = name, OF = ty.wgsl(), BODY = body));
    }

    let mut start = String::new();
    if *reduction != Reduction::Sum {
        let highest = *reduction == Reduction::Min;
        start = each_scalar(ty, &|scalar, at| {
            format!("value{} = {};", at.path, extreme(scalar, highest))
        });
        for float in [Scalar::F32, Scalar::F64] {
            if start.contains(&format!("gb_bits_{}", float.rust_name())) {
                declare_extremes(generator, float);
            }
        }
    }
    generator.declare(subject, &wgsl!(IDENTITY, BODY = start));
}

fn extreme(scalar: Scalar, highest: bool) -> String {
    let sign = if highest { '7' } else { 'f' };
    match (scalar.integer_range(), scalar) {
        (Some(_), Scalar::U64) if highest => format!("{}lu", u64::MAX),
        (Some((_, most)), _) if highest => most.to_string(),
        // The least `i64` has no literal of its own.
        (Some((least, _)), _) => format!("{} - 1", least + 1),
        (None, Scalar::F64) => format!("gb_bits_f64(0x{sign}ff0000000000000lu)"),
        (None, _) => format!("gb_bits_f32(0x{sign}f800000u)"),
    }
}
