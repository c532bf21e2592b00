//! Finds the fields that a shader does not use, and the drift that this reveals.

use std::collections::HashSet;

use naga::{Expression, Module};

use super::{live_functions, writes};
use crate::generate::{changes_field, helper_names, role_of};
use crate::text::{Keyword, tokens};
use crate::{Access, Diagnostic, Field, Kind, Place, Program, Role};

/// The fields that neither the shader nor the host's side of the job uses.
pub(super) fn unused_fields(
    program: &Program,
    module: &Module,
    read_by_host: &[usize],
) -> Vec<usize> {
    let signature = program.signature();
    if program.kind() == Kind::Bindings {
        return Vec::new();
    }
    // naga tells a field from a local variable of its name, which the text alone cannot.
    let expressions = live_functions(program, module).flat_map(|it| it.expressions.iter());
    let globals = expressions.filter_map(|(_, expression)| match *expression {
        Expression::GlobalVariable(global) => module.global_variables[global].name.as_deref(),
        _ => None,
    });
    let identities = signature.fields.iter().filter_map(Field::custom_reduction);
    let identities = identities.map(|(_, identity)| tokens(identity).map(|it| it.text));
    let used: HashSet<_> = globals.chain(identities.flatten()).collect();
    let mentioned: HashSet<_> =
        program.live().flat_map(|it| &it.mentions).map(|it| &*it.name).collect();
    let is_used = |index: usize, field: &Field| {
        let is_override =
            module.overrides.iter().any(|(_, it)| it.name.as_ref() == Some(&field.name));
        if is_override { &mentioned } else { &used }.contains(&*field.name)
            || helper_names(field).iter().any(|helper| mentioned.contains(&**helper))
            || role_of(field).checks_its_data
            || signature.shape == Some(index)
            || read_by_host.contains(&index)
    };
    let fields = signature.fields.iter().enumerate();
    fields.filter(|(index, field)| !is_used(*index, field)).map(|(index, _)| index).collect()
}

/// An override that runs on its default, beside a parameter that goes nowhere, is one that was renamed.
pub(super) fn lost_overrides(program: &Program, unused: &[usize]) -> Vec<Diagnostic> {
    let fields = &program.signature().fields;
    let mut unused = unused.iter().map(|&index| &fields[index]);
    // One that sets an override of another entry point has lost nothing.
    let is_stray = |it: &&Field| it.role == Role::Parameter && program.declared(&it.name).is_none();
    let Some(Field { name: parameter, .. }) = unused.find(is_stray) else { return Vec::new() };
    let unset = program.live().filter(|it| {
        it.keyword == Keyword::Override && fields.iter().all(|field| field.name != it.name)
    });
    let problems = unset.map(|it| {
        let message = format!(
            "nothing uses the parameter `{parameter}`, and the override `{}` has no field",
            it.name
        );
        Diagnostic::new(it.place(), message)
            .help("if one is meant to set the other, give them the same name")
            .help(format!("if not, remove `{parameter}`, or make `{}` a `const`", it.name))
    });
    problems.collect()
}

/// An `out` field starts afresh, so one that an item kernel never writes only loses its contents.
pub(super) fn unassigned(program: &Program, module: &Module) -> Vec<Diagnostic> {
    let written = writes::all(program, module).into_iter();
    let assigned: HashSet<_> =
        written.filter_map(|(global, _)| module.global_variables[global].name.as_deref()).collect();
    let calls = |name: &str| program.live().any(|it| it.mentions(name));
    let is_written = |field: &Field| {
        let writes = |helper: &&String| changes_field(&helper[field.name.len() + 1..]);
        let is_stored =
            matches!(field.role, Role::Texture(_)) && calls("textureStore") && calls(&field.name);
        assigned.contains(&*field.name)
            || is_stored
            || helper_names(field).iter().filter(writes).any(|it| calls(it))
    };
    let fields = program.signature().fields.iter().enumerate();
    let problems =
        fields.filter(|(_, it)| it.access == Access::Out && !is_written(it)).map(|(index, it)| {
            let problem = Diagnostic::new(
                Place::Field(index, Some("out")),
                format!("the kernel never assigns `{}`", it.name),
            );
            match program.live().any(|function| function.mentions(&it.name)) {
                true => problem
                    .help(format!("a `let` or `var` named `{}` would hide the field", it.name)),
                false => problem.help("assign it, or remove the field"),
            }
        });
    problems.collect()
}
