//! What an item kernel may not do, because its result would depend on how the job is cut.

use naga::valid::ModuleInfo;

use crate::text::Keyword;
use crate::{Diagnostic, Place, Program, Reduction, Role};

const ALONE: &str = "an item runs alone, so that the result cannot depend on how items are grouped";

pub(super) fn problems(program: &Program) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for declaration in program.live() {
        let name = &declaration.name;
        if declaration.keyword == Keyword::Variable && declaration.mentions("workgroup") {
            let message = format!("an item kernel cannot use the workgroup memory `{name}`");
            problems.push(Diagnostic::new(declaration.place(), message).help(ALONE));
        }
        let is_field = program.signature().fields.iter().any(|field| field.name == *name);
        if declaration.has_attribute("binding") && !is_field {
            let message = format!("an item kernel cannot declare the binding `{name}`");
            let help = "remove the declaration, and add a field to the Rust struct";
            problems.push(Diagnostic::new(declaration.place(), message).help(help));
        }
        for call in declaration.mentions.iter().filter(|it| it.called && is_collective(&it.name)) {
            if program.declared(&call.name).is_none() {
                let place = Place::Text(declaration.source, call.range.clone());
                let message = format!("an item kernel cannot call `{}`", call.name);
                problems.push(Diagnostic::new(place, message).help(ALONE));
            }
        }
    }
    problems.extend(mixed_atomics(program));
    problems
}

fn is_collective(function: &str) -> bool {
    let families =
        ["subgroup", "quadBroadcast", "quadSwap", "workgroupUniformLoad", "coopLoad", "coopStore"];
    families.iter().any(|family| function.starts_with(family))
        || ["workgroupBarrier", "storageBarrier", "textureBarrier"].contains(&function)
}

fn mixed_atomics(program: &Program) -> impl Iterator<Item = Diagnostic> {
    let atomics = program.signature().fields.iter().filter(|field| field.role == Role::Atomic);
    atomics.filter_map(|field| {
        let updates = ["add", "min", "max"].map(|verb| format!("{}_{verb}", field.name));
        let mut calls = updates.iter().filter_map(|name| Some((name, program.call_of(name)?)));
        let ((first, _), (second, place)) = (calls.next()?, calls.next()?);
        let message =
            format!("`{first}` and `{second}` together give a result that depends on their order");
        Some(Diagnostic::new(place, message).help("use one kind of update for each atomic field"))
    })
}

/// Partial results are also combined outside any item, where only parameters have a value.
pub(super) fn impure_reductions(
    program: &Program,
    module: &naga::Module,
    info: &ModuleInfo,
) -> Vec<Diagnostic> {
    let fields = &program.signature().fields;
    let is_constant = |name: &str| {
        program.declared(name).is_some()
            || fields.iter().any(|it| it.name == name && it.role == Role::Parameter)
    };
    let uses_an_item = |function_name: &str| {
        let mut functions = module.functions.iter();
        let Some((function, _)) =
            functions.find(|(_, it)| it.name.as_deref() == Some(function_name))
        else {
            return false;
        };
        module.global_variables.iter().any(|(global, it)| {
            !info[function][global].is_empty() && !it.name.as_deref().is_some_and(is_constant)
        })
    };
    let mut problems = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        if !matches!(field.role, Role::Reduce(Reduction::Custom { .. })) {
            continue;
        }
        for (option, function) in [("reduce", "combine"), ("identity", "identity")] {
            if uses_an_item(&format!("gb_{}_{function}", field.name)) {
                let message =
                    format!("the `{option}` of `{}` uses an item's position or data", field.name);
                let help = "it may use only its arguments, constants and parameters";
                problems
                    .push(Diagnostic::new(Place::Field(index, Some(option)), message).help(help));
            }
        }
    }
    problems
}
