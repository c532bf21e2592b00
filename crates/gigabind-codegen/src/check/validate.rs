//! Runs naga, and turns its errors into diagnostics about the user's text.

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, Span, TypeInner};

use crate::generate::{TESTS, changes_field, helper_names, is_write, role_of};
use crate::text::tokens;
use crate::{COLUMNS_ACCESSOR, Diagnostic, Field, MAX_NESTING, Place, Program, Shader};

pub(crate) fn parse(program: &Program, shader: &Shader) -> Result<Module, Diagnostic> {
    parse_with(shader, |name, problem| explain_unknown(program, name, problem))
        .map_err(|problem| explain_missing_result(program, problem))
}

/// Tells of `unordered`, if `problem` is that an update of a plain atomic field returns nothing.
fn explain_missing_result(program: &Program, problem: Diagnostic) -> Diagnostic {
    let Place::Text(source, range) = &problem.place else { return problem };
    let name = program.sources()[*source].text.get(range.clone()).and_then(|it| tokens(it).next());
    let name = name.map_or("", |token| token.text);
    let is_update = |field: &&Field| {
        role_of(field).option == Some("atomic")
            && name.strip_prefix(&field.name).is_some_and(|rest| {
                rest.strip_prefix('_').is_some_and(|it| changes_field(it) || it == "load")
            })
    };
    let lacks_result =
        ["does not return any value", "cannot find"].iter().any(|it| problem.message.contains(it));
    match program.signature().fields.iter().find(is_update).filter(|_| lacks_result) {
        Some(Field { name: field, .. }) => {
            let message = format!(
                "`{name}` cannot give the old value of `{field}`, which depends on the order of the items"
            );
            Diagnostic::new(problem.place, message)
                .help("if that is meant, write `#[gpu(atomic, unordered)]`")
        }
        None => problem,
    }
}

/// `explain` rewords the error for a name that is not defined.
pub(super) fn parse_with(
    shader: &Shader,
    explain: impl FnOnce(&str, &mut Diagnostic),
) -> Result<Module, Diagnostic> {
    let module = naga::front::wgsl::parse_str(&shader.wgsl).map_err(|error| {
        let spans: Vec<_> = error.labels().map(|(span, _)| span).collect();
        let mut problem = Diagnostic::new(blame(shader, spans.iter().copied()), error.message());
        let is_unknown = error.message().starts_with("no definition in scope");
        match spans.first().and_then(|span| shader.wgsl.get(span.to_range()?)) {
            Some(name) if is_unknown => explain(name, &mut problem),
            _ => {
                let labels = error.labels().map(|(_, label)| label).chain(error.notes());
                // naga has labels that only point back at the message.
                let telling = labels.filter(|it| *it != "see msg" && !error.message().contains(it));
                problem.help.extend(telling.map(str::to_owned));
            }
        }
        problem
    })?;
    check_type_depth(shader, &module).map(|()| module)
}

/// Aliases and inference nest types with no brackets to show for it, and drivers take minutes over those.
fn check_type_depth(shader: &Shader, module: &Module) -> Result<(), Diagnostic> {
    // naga puts every type after those inside it.
    let mut depths: Vec<usize> = Vec::new();
    for (handle, ty) in module.types.iter() {
        let depth = 1 + match &ty.inner {
            TypeInner::Array { base, .. } => depths[base.index()],
            TypeInner::Struct { members, .. } => {
                members.iter().map(|it| depths[it.ty.index()]).max().unwrap_or(0)
            }
            _ => 0,
        };
        if depth > MAX_NESTING {
            let place = blame(shader, [module.types.get_span(handle)].into_iter());
            return Err(Diagnostic::new(
                place,
                format!("a type nests more than {MAX_NESTING} deep"),
            ));
        }
        depths.push(depth);
    }
    Ok(())
}

pub(super) fn validate(
    program: &Program,
    shader: &Shader,
    module: &Module,
) -> Result<ModuleInfo, Diagnostic> {
    let is_set = |it: &naga::Override| {
        it.init.is_some()
            || !it.name.as_ref().is_some_and(|name| program.is_live(name))
            || program.signature().fields.iter().any(|field| it.name.as_ref() == Some(&field.name))
    };
    if let Some((unset, _)) = module.overrides.iter().find(|(_, it)| !is_set(it)) {
        let place = blame(shader, [module.overrides.get_span(unset)].into_iter());
        return Err(Diagnostic::new(place, "nothing gives this override a value")
            .help("give it a default, or make it a field of the Rust struct"));
    }
    with_naga(shader, module)
}

/// Device features are not known yet, so all are allowed.
pub(super) fn with_naga(shader: &Shader, module: &Module) -> Result<ModuleInfo, Diagnostic> {
    Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module).map_err(|error| {
        let cause = super::readable_error(&error, module);
        // naga lists spans from the whole function inwards.
        let spans: Vec<_> = error.spans().map(|(span, _)| *span).collect();
        Diagnostic::new(blame(shader, spans.into_iter().rev()), cause)
    })
}

/// The first of `spans` to lie in the user's text, or else what the first was generated for.
fn blame(shader: &Shader, spans: impl Iterator<Item = Span>) -> Place {
    let places: Vec<_> = spans.filter_map(Span::to_range).map(|it| shader.place_of(it)).collect();
    let is_option = |place: &&Place| matches!(place, Place::Field(_, Some(_)));
    let in_text = places.iter().find(|place| matches!(place, Place::Text(..)));
    places
        .iter()
        .find(is_option)
        .or(in_text)
        .or(places.first())
        .cloned()
        .unwrap_or(Place::Kernel(None))
}

fn explain_unknown(program: &Program, name: &str, problem: &mut Diagnostic) {
    let signature = program.signature();
    problem.message = format!("cannot find `{name}` in the shader or in `{}`", signature.name);
    let mut offered = Vec::new();
    for field in &signature.fields {
        let suffix = name.strip_prefix(&field.name).and_then(|rest| rest.strip_prefix('_'));
        if suffix.is_some_and(is_write) && !field.is_writable() {
            problem.message = format!("cannot call `{name}`, as `{}` is read-only", field.name);
            problem.help.push("make the field `&mut` to write it".to_owned());
            return;
        }
        offered.extend(role_of(field).has_variable.then(|| format!("`{}`", field.name)));
        let helpers = helper_names(field).into_iter().filter(|it| !it.ends_with(COLUMNS_ACCESSOR));
        offered.extend(helpers.map(|helper| format!("`{helper}()`")));
    }
    if TESTS.iter().any(|(test, _)| *test == name) {
        problem.message = format!("`{name}` takes a float, or a vector of floats");
    } else if ["isnan", "isfinite", "isinf"].contains(&&*name.replace('_', "").to_lowercase()) {
        problem.help.push("there are `is_nan(x)` and `is_finite(x)`".to_owned());
    } else if name.starts_with("team_") {
        let operations = "`team_sum`, `team_min` and `team_max` of a number or a vector";
        problem
            .help
            .push(format!("an item kernel has `team_lane()`, `team_size()`, and {operations}"));
    } else if name == "coord" {
        problem.help.push("`coord()` needs `#[gpu(shape = field)]` on the struct".to_owned());
    } else if !offered.is_empty() {
        problem.help.push(format!("`{}` gives the shader {}", signature.name, offered.join(", ")));
    }
}
