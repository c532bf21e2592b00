//! What a kernel may not do, because its result would depend on how the job is cut.

use naga::common::wgsl::TypeContext;
use naga::valid::ModuleInfo;

use crate::text::Keyword;
use crate::{Diagnostic, Kind, Place, Program};

const ALONE: &str = "an item runs alone, so that the result cannot depend on how items are grouped";

pub(super) fn problems(program: &Program) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for declaration in program.live().filter(|_| program.kind() == Kind::Items) {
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
    let immediates =
        program.live().filter(|it| it.keyword == Keyword::Variable && it.mentions("immediate"));
    problems.extend(immediates.map(|it| {
        Diagnostic::new(it.place(), format!("nothing sets the immediate `{}`", it.name))
            .help("remove the declaration, and add a field of that name to the Rust struct")
    }));
    problems
}

fn is_collective(function: &str) -> bool {
    let families =
        ["subgroup", "quadBroadcast", "quadSwap", "workgroupUniformLoad", "coopLoad", "coopStore"];
    families.iter().any(|family| function.starts_with(family))
        || ["workgroupBarrier", "storageBarrier", "textureBarrier"].contains(&function)
}

/// The shader's own bindings that the entry point uses and no field serves.
pub(super) fn missing_fields(
    program: &Program,
    module: &naga::Module,
    info: &ModuleInfo,
) -> Vec<Diagnostic> {
    let signature = program.signature();
    let is_used = |global: naga::Handle<naga::GlobalVariable>| {
        (0..module.entry_points.len()).any(|entry| !info.get_entry_point(entry)[global].is_empty())
    };
    let bound = module
        .global_variables
        .iter()
        .filter(|(global, it)| it.binding.is_some() && is_used(*global));
    let missing = bound.filter_map(|(_, it)| {
        let own = program
            .declared(it.name.as_ref()?)
            .filter(|own| signature.fields.iter().all(|field| field.name != own.name))?;
        let binding = format!("`{}: {}`", own.name, module.to_ctx().type_to_string(it.ty));
        let fields: Vec<_> =
            signature.fields.iter().map(|field| format!("`{}`", field.rust())).collect();
        Some(match signature.binds_by_position {
            true => Diagnostic::new(
                own.place(),
                format!("the shader binds {binding}, and no input or output is there"),
            )
            .help(format!(
                "{} buffers were given, for the first bindings of group 0",
                fields.len()
            )),
            false => Diagnostic::new(
                own.place(),
                format!("the shader binds {binding}, and `{}` has no such field", signature.name),
            )
            .help(format!(
                "Rust has {}",
                if fields.is_empty() { "no fields".to_owned() } else { fields.join(", ") }
            )),
        })
    });
    missing.collect()
}
