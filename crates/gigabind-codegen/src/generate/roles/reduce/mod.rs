//! `#[gpu(reduce = …)]`: every item's share, combined into one partial result per workgroup.
//!
//! Shares combine in item order, so a custom function need not commute. Partial results keep the
//! kernel's width; packed types are narrowed once, at the end. A custom identity never pads a gap, or
//! one that is not neutral would count as often as the job is cut.

pub(super) mod merge;

use naga::Module;
use naga::valid::ModuleInfo;

use super::extremes::declare_extremes;
use super::role::{Problem, RoleCodegen};
use crate::generate::codec::{codec, each_scalar};
use crate::generate::memory::Memory;
use crate::generate::template::{repeat, wgsl};
use crate::generate::{Generator, Subject};
use crate::text::{Token, TokenKind, tokens};
use crate::{
    Diagnostic, Field, FieldWord, Kind, Mapping, Place, Program, Reduction, Role, Scalar, Strategy,
    Type, Word, reserved_name,
};

pub(super) const REDUCE: RoleCodegen = RoleCodegen {
    generate,
    option: Some("reduce"),
    needs_mut: true,
    shared_bytes: |field| share(field).wgsl_stride(),
    check_field,
    check_module: impure_functions,
    renamed: |role, rename| match role {
        Role::Reduce(Reduction::Custom { function, identity }) => Role::Reduce(Reduction::Custom {
            function: rename(function),
            identity: rename(identity),
        }),
        _ => role.clone(),
    },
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
var<private> gb_$X_earlier: $T;
var<workgroup> gb_$X_shares: array<$SHARE, $COUNT>;

fn gb_$X_gather(lane: u32, first: u32, step: u32) {
    $GATHER
}";

/// Leaves the workgroup's result with its first lane. Each share comes from `$WIDTH` lanes, and its items
/// begin `step` threads after those of the one before.
const TREE: &str = "\
if lane % $WIDTHu == 0u { gb_$X_shares[lane / $WIDTHu] = gb_$X_total$PART; }
for (var level = 0u; level < $LEVELSu; level++) {
    let gap = 1u << level;
    workgroupBarrier();
    let left = lane * gap * 2u;
    if left < $COUNTu$FILLED {
        gb_$X_shares[left] = gb_$X_$RULE(gb_$X_shares[left], gb_$X_shares[left + gap]);
    }
}
if lane == 0u { gb_$X_total$PART = gb_$X_shares[0]; }";

/// Leaves the subgroup's result with its first lane.
const SHUFFLE: &str = "\
fn gb_$X_shuffle(thread: u32, gap: u32) {
    var words = gb_encode$N(gb_$X_total);
    $EACH
    if thread + gap < $THREADS && thread % (2u * gap) == 0u {
        gb_$X_total = gb_$X_combine(gb_$X_total, gb_decode$N(words));
    }
}";

const KEEP_IN_ORDER: &str = "\
if gb_round == 0u {
    gb_$X_earlier = gb_$X_total;
} else if gb_thread < $THREADS && gb_lane % $WIDTHu == 0u {
    gb_$X_earlier = gb_$X_combine(gb_$X_earlier, gb_$X_total);
}";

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

const TAKE: &str = "\
fn gb_$X_take(gb_share: $T, gb_is_first: bool) {
    if gb_is_first { gb_$X_total = gb_share; } else { gb_$X_total = gb_$X_combine(gb_$X_total, gb_share); }
}";

fn generate(generator: &mut Generator, subject: Subject) {
    let variant = generator.variant;
    // A custom function is given only what the threads that have items hold.
    let threads = subject.field.custom_reduction().map(|_| {
        let per_thread = generator.program.items_per_thread(variant);
        wgsl!(
            "($ITEMS + $PERu - 1u) / $PERu",
            ITEMS = generator.word(Word::Items),
            PER = per_thread
        )
    });
    let is_shuffled = generator.strategy(subject) == Strategy::Shuffled;
    let width = if is_shuffled { variant.round_width() } else { variant.team_size() };
    declare_gather(generator, subject, width, threads.as_deref());
    declare_rule(generator, subject);

    generator.sections.setup.push(subject.fill("gb_$X_total = gb_$X_identity();"));
    generator.sections.before.push(subject.fill("$X = gb_$X_identity();"));
    match threads {
        Some(threads) => gather_in_order(generator, subject, &threads),
        None => gather_in_any_order(generator, subject),
    }
    let store = wgsl!(
        "if gb_lane == 0u && gb_group < $GROUPS { gb_$X_store(gb_group * $SIZEu, gb_$X_total); }",
        GROUPS = generator.word(Word::Groups),
        SIZE = subject.field.ty.widened().size(),
    );
    generator.sections.finish.push(subject.fill(&store));
}

/// Binds the partial results, and declares `gb_X_gather` for shares that each come from `width` lanes. With
/// `threads`, it leaves out the shares of any beyond that many.
fn declare_gather(generator: &mut Generator, subject: Subject, width: u32, threads: Option<&str>) {
    let count = generator.variant.workgroup_size / width;
    let filled = threads.map(|it| format!(" && first + (left + gap) * step < {it}"));
    let tree = wgsl!(
        TREE,
        WIDTH = width,
        COUNT = count,
        LEVELS = count.ilog2(),
        FILLED = filled.unwrap_or_default()
    );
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
        COUNT = count,
    );
    generator.declare(subject, &declarations);
    Memory::plain("gb_$X_words").declare_access(generator, subject, &subject.field.ty.widened());
}

/// Declares `gb_X_identity`, `gb_X_combine` and `gb_X_take`.
fn declare_rule(generator: &mut Generator, subject: Subject) {
    generator.declare(subject, TAKE);
    match &subject.field.role {
        Role::Reduce(Reduction::Custom { function, identity }) => {
            declare_custom(generator, subject, function, identity)
        }
        Role::Reduce(reduction) => declare_built_in(generator, subject, reduction),
        _ => {}
    }
}

/// Each round has its own total, which keeps a chain of float additions short.
fn gather_in_any_order(generator: &mut Generator, subject: Subject) {
    let (has_rounds, sections) =
        (generator.variant.mapping == Mapping::Rounds, &mut generator.sections);
    sections.after.push(subject.fill("gb_$X_total = gb_$X_combine(gb_$X_total, $X);"));
    if has_rounds {
        sections.setup.push(subject.fill("gb_$X_earlier = gb_$X_identity();"));
        sections.begin_round.push(subject.fill("gb_$X_total = gb_$X_identity();"));
        sections
            .end_round
            .push(subject.fill("gb_$X_earlier = gb_$X_combine(gb_$X_earlier, gb_$X_total);"));
        sections.finish.push(subject.fill("gb_$X_total = gb_$X_earlier;"));
    }
    sections.finish.push(subject.fill("gb_$X_gather(gb_lane, 0u, 0u);"));
}

/// The lanes that have consecutive items combine their shares after each round.
fn gather_in_order(generator: &mut Generator, subject: Subject, threads: &str) {
    let (variant, starts) = (generator.variant, generator.fact(subject, FieldWord::Starts));
    let mut take = format!("gb_$X_take($X, gb_slot == 0u && (gb_item != 0u || {starts} == 0u));");
    if variant.team_size() > 1 {
        // The function must not be given what the other lanes hold.
        take = format!("if gb_team_lane == 0u {{ {take} }}");
    }
    generator.sections.after.push(subject.fill(&take));
    if variant.mapping != Mapping::Rounds {
        let gather = format!("gb_$X_gather(gb_lane, gb_group * {}u, 1u);", variant.teams());
        return generator.sections.finish.push(subject.fill(&gather));
    }
    let (width, mut finish) = (variant.round_width(), "gb_$X_total = gb_$X_earlier;".to_owned());
    let combine = if generator.strategy(subject) == Strategy::Shuffled {
        let partial = subject.field.ty.widened();
        let each = repeat(partial.words(), "words[$K] = subgroupShuffleXor(words[$K], gap);");
        let shuffle =
            wgsl!(SHUFFLE, N = codec(generator, &partial), EACH = each, THREADS = threads);
        generator.declare(subject, &shuffle);
        let (size, rounds) = (variant.workgroup_size, generator.word(Word::Rounds));
        finish += &format!(
            "\ngb_$X_gather(gb_lane, gb_group * {size}u * {rounds}, {width}u * {rounds});"
        );
        repeat(width.ilog2().into(), "gb_$X_shuffle(gb_thread, 1u << $K);")
    } else {
        "gb_$X_gather(gb_lane, gb_thread - gb_lane, 1u);\nworkgroupBarrier();".to_owned()
    };
    let keep = wgsl!(KEEP_IN_ORDER, THREADS = threads, WIDTH = width);
    generator.sections.end_round.extend([combine, keep].map(|it| subject.fill(&it)));
    generator.sections.finish.push(subject.fill(&finish));
}

fn declare_custom(generator: &mut Generator, subject: Subject, function: &str, identity: &str) {
    let combine = "fn gb_$X_combine(gb_a: $T, gb_b: $T) -> $T { return $USER(gb_a, gb_b); }";
    let start = "fn gb_$X_identity() -> $T {\n    return $USER\n    ;\n}";
    for (option, template, text) in [("reduce", combine, function), ("identity", start, identity)] {
        let filled = wgsl!(&subject.fill(template), USER = text);
        generator.pieces.push((Place::Field(subject.index, Some(option)), filled));
    }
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
