//! The functions that take many types, which WGSL lets nobody declare: `is_nan`, `is_finite`, a team's
//! operations, and the elementary functions on `f64`.
//!
//! Each call is renamed after its type. To learn that, naga parses the shader with a built-in function
//! of the same types in its place.

mod calls;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use naga::front::wgsl::parse_str;
use naga::proc::{ResolveContext, TypeResolution};
use naga::{Expression, Module, Scalar};

use super::Shader;
use super::teams::{TEAM_OPERATIONS, operation};
use super::template::wgsl;
use crate::floats::{DECLARATION_PREFIX, Shape, elementary_names};
use crate::statements::all_functions;
use crate::text::tokens;
use crate::{Place, Variant};
use calls::{Call, find_calls};

/// Each test, and how the bits of a float's size compare with those of infinity if it holds.
pub(crate) const TESTS: [(&str, &str); 2] = [("is_nan", ">"), ("is_finite", "<")];

/// naga has these for `f64`, but not for constants of that type.
const ROOTS: [&str; 2] = ["sqrt", "inverseSqrt"];

const TEST: &str = "fn $NAME(x: $T) -> $RESULT { return $BODY; }";
const SINGLE_BITS: &str = "(bitcast<u32>(f32($X)) & 0x7fffffffu) $RELATION 0x7f800000u";
const DOUBLE_BITS: &str = "(bitcast<u64>($X) << 1u) $RELATION 0xffe0000000000000lu";

const DECLARATION: &str = "\
// The runtime links the body of this function from its library.
fn $NAME($PARAMETERS) -> $T { return $T(); }";

/// `shader` with each such call renamed, and the functions of those names. `is_called` says whether the
/// user's text calls a function that it does not declare. `team` is the variant of a kernel that has teams.
pub(super) fn resolve_overloads(
    shader: Shader,
    team: Option<&Variant>,
    is_called: impl Fn(&str) -> bool,
) -> Shader {
    let on_f64 = elementary_names().chain(ROOTS).filter(|_| shader.interface.needs.float64);
    let names = TESTS.into_iter().map(|(name, _)| name).chain(on_f64);
    let names = names.chain(TEAM_OPERATIONS.into_iter().filter(|_| team.is_some()));
    let names: Vec<_> = names.filter(|name| is_called(name)).collect();
    if names.is_empty() || parse_str(&shader.wgsl).is_ok() {
        return shader;
    }
    // naga cannot work out any function of a constant `f64`, not even a substitute.
    let calls = find_calls(&shader.wgsl, &names);
    let doubles = calls.iter().filter(|it| it.is_constant && it.mentions_f64);
    let shader = renamed(&shader, team, doubles.map(|call| (call, Shape::scalar(Scalar::F64))));

    let mut calls = find_calls(&shader.wgsl, &names);
    calls.retain(is_substituted);
    let (substituted, places) = with_substitutes(&shader, &calls);
    let module = match parse_str(&substituted.wgsl) {
        Ok(module) => module,
        Err(error) => {
            // The checks will report the mistake in the text that this gives. It must not name a substitute.
            let spans = Vec::from_iter(error.labels().filter_map(|(span, _)| span.to_range()));
            let Some(at) = places.iter().position(|it| spans.contains(it)) else {
                return substituted;
            };
            let shader =
                renamed(&shader, team, [(&calls[at], Shape::scalar(Scalar::F64))].into_iter());
            let mut calls = find_calls(&shader.wgsl, &names);
            calls.retain(is_substituted);
            return with_substitutes(&shader, &calls).0;
        }
    };
    let shapes = shapes_by_place(&module);
    // A test of a constant has left no trace.
    let shape_at = |place| shapes.get(place).copied().unwrap_or(Shape::scalar(Scalar::F32));
    renamed(&shader, team, calls.iter().zip(places.iter().map(shape_at)))
}

/// `shader` with each call renamed after the type of its arguments, if it has such an overload.
fn renamed<'a>(
    shader: &Shader,
    team: Option<&Variant>,
    calls: impl Iterator<Item = (&'a Call, Shape)>,
) -> Shader {
    let (mut insertions, mut functions) = (Vec::new(), BTreeSet::new());
    for (Call { name, range, .. }, shape) in calls {
        let found = match team.filter(|_| TEAM_OPERATIONS.contains(&&**name)) {
            Some(variant) => team_overload(name, shape, variant, &mut functions),
            None => overload(name, shape),
        };
        let Some((prefix, suffix, function)) = found else { continue };
        insertions.extend([(range.start, prefix), (range.start + name.len(), suffix)]);
        functions.insert(function);
    }
    let mut renamed = shader.with_insertions(insertions);
    for function in functions.iter().filter(|it| !shader.wgsl.contains(*it)) {
        renamed.push(Place::Kernel(None), &format!("\n{function}\n"));
        renamed.interface.needs.int64 |= function.contains("u64");
    }
    renamed
}

/// What goes before and after `name` in a call on a `shape`, and the function that is then called.
fn overload(name: &str, shape: Shape) -> Option<(String, String, String)> {
    let (ty, is_double) = (shape.wgsl(), shape.scalar == Scalar::F64);
    let suffix = format!("_{}", ty.replace(['<', '>'], ""));
    let Some((_, relation)) = TESTS.iter().find(|(test, _)| *test == name) else {
        let parameters =
            if is_binary(name) { format!("a: {ty}, b: {ty}") } else { format!("a: {ty}") };
        let name = format!("{DECLARATION_PREFIX}{name}{suffix}");
        let function = wgsl!(DECLARATION, NAME = name, PARAMETERS = parameters, T = ty);
        return is_double.then(|| (DECLARATION_PREFIX.to_owned(), suffix, function));
    };
    let (bits, result) = (
        if is_double { DOUBLE_BITS } else { SINGLE_BITS },
        Shape { scalar: Scalar::BOOL, ..shape },
    );
    let body = result.construct(|at| wgsl!(bits, X = shape.part("x", at), RELATION = relation));
    let function = wgsl!(
        TEST,
        NAME = format!("gb_{name}{suffix}"),
        T = ty,
        RESULT = result.wgsl(),
        BODY = body
    );
    shape.is_float().then(|| ("gb_".to_owned(), suffix, function))
}

/// The same for an operation of a team, which adds what it needs to `declarations`.
fn team_overload(
    name: &str,
    shape: Shape,
    variant: &Variant,
    declarations: &mut BTreeSet<String>,
) -> Option<(String, String, String)> {
    if shape.columns.is_some() || shape.scalar == Scalar::BOOL {
        return None;
    }
    let (ty, (body, needed)) = (shape.wgsl(), operation(name, shape, variant));
    declarations.extend(needed);
    let suffix = format!("_{}", ty.replace(['<', '>'], ""));
    let function =
        wgsl!(TEST, NAME = format!("gb_{name}{suffix}"), T = ty, RESULT = ty, BODY = body);
    Some(("gb_".to_owned(), suffix, function))
}

/// naga works out constant calls itself, and a substitute would change their value.
fn is_substituted(call: &Call) -> bool {
    is_test(&call.name)
        || TEAM_OPERATIONS.contains(&&*call.name)
        || !call.is_constant && !ROOTS.contains(&&*call.name)
}

fn is_test(name: &str) -> bool {
    TESTS.iter().any(|(test, _)| *test == name)
}

fn is_binary(name: &str) -> bool {
    matches!(name, "pow" | "atan2")
}

/// `shader` with a built-in function in the place of each call, and where the name of each then is.
fn with_substitutes(shader: &Shader, calls: &[Call]) -> (Shader, Vec<Range<usize>>) {
    let words: HashSet<_> = tokens(&shader.wgsl).map(|token| token.text).collect();
    // A name that the text does not have cannot be hidden by one of its own.
    let unused =
        |names: &[&'static str]| *names.iter().find(|it| !words.contains(*it)).unwrap_or(&names[0]);
    let (unary, binary) =
        (unused(&["abs", "sign", "ceil", "trunc"]), unused(&["max", "min", "step"]));
    let (mut blanked, mut insertions) = (shader.clone(), Vec::new());
    for Call { name, range, .. } in calls {
        let substitute = match name {
            _ if TEAM_OPERATIONS.contains(&&**name) => "subgroupBroadcastFirst",
            _ if is_binary(name) => binary,
            _ => unary,
        };
        blanked.wgsl.replace_range(range.start..range.start + name.len(), &" ".repeat(name.len()));
        if is_test(name) {
            insertions.extend([(range.start, "(".to_owned()), (range.end, " != 0)".to_owned())]);
        }
        insertions.push((range.start + name.len(), substitute.to_owned()));
    }
    insertions.sort();
    let (mut moved, mut inserted) = (HashMap::new(), 0);
    for (at, text) in &insertions {
        moved.insert(*at, at + inserted..at + inserted + text.len());
        inserted += text.len();
    }
    let places = calls.iter().map(|it| moved[&(it.range.start + it.name.len())].clone()).collect();
    (blanked.with_insertions(insertions), places)
}

/// The types of expressions, by their place. naga places a call at the name of its function.
fn shapes_by_place(module: &Module) -> HashMap<Range<usize>, Shape> {
    let mut shapes = HashMap::new();
    for function in all_functions(module) {
        let context =
            ResolveContext::with_locals(module, &function.local_variables, &function.arguments);
        let mut types: Vec<TypeResolution> = Vec::new();
        for (handle, expression) in function.expressions.iter() {
            let Ok(ty) = context.resolve(expression, |earlier| Ok(&types[earlier.index()])) else {
                break;
            };
            // A scalar beside a vector is widened at the scalar's own place.
            let is_widened = matches!(expression, Expression::Splat { .. });
            let place = function.expressions.get_span(handle).to_range().filter(|_| !is_widened);
            shapes.extend(place.zip(Shape::of(ty.inner_with(&module.types))));
            types.push(ty);
        }
    }
    shapes
}
