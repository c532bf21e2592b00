//! Everything that can be wrong with a kernel, found before it runs.

mod barriers;
mod names;
mod rules;
mod signature;
mod standalone;
mod structs;
mod validate;
mod wording;
mod writes;

use naga::valid::ModuleInfo;
use naga::{Expression, Function, Handle, Module};

use crate::generate::{self, Scope};
use crate::{Diagnostic, Kind, Program, Shader, Variant};
pub use names::reserved_name;
pub use standalone::{check_standalone, function_names};
pub(crate) use validate::parse;
pub(crate) use wording::innermost;

/// Checks that the fields make sense on their own and together.
pub(crate) fn signature(program: &Program) -> Result<(), Vec<Diagnostic>> {
    verdict([signature::problems(program), names::in_signature(program)].concat())
}

/// Checks what the words of the user's text reveal.
pub(crate) fn text(program: &Program) -> Result<(), Vec<Diagnostic>> {
    verdict([names::in_text(program), rules::problems(program)].concat())
}

/// Checks the complete shader with naga.
pub(crate) fn module(program: &Program, shader: &Shader) -> Result<(), Vec<Diagnostic>> {
    // A struct that has drifted makes generated code fail, with a message that explains nothing.
    verdict([structs::problems(program), rules::unrepeatable_textures(program)].concat())?;
    if program.kind() == Kind::Workgroups {
        // Mistakes in the entry point itself would otherwise show in the generated one, or not at all.
        validated(program, &generate::shader(program, &Variant::default(), Scope::Unwrapped))?;
    }
    let (module, info) = validated(program, shader)?;
    verdict(match program.kind() {
        Kind::Items => rules::impure_reductions(program, &module, &info),
        _ => [rules::missing_fields(program, &module, &info), barriers::problems(shader, &module)]
            .concat(),
    })
}

pub(crate) fn validated(
    program: &Program,
    shader: &Shader,
) -> Result<(Module, ModuleInfo), Vec<Diagnostic>> {
    let module = parse(program, shader).map_err(|problem| vec![problem])?;
    verdict(writes::problems(program, shader, &module))?;
    let info = validate::validate(program, shader, &module).map_err(|problem| vec![problem])?;
    Ok((module, info))
}

/// The variable or argument that `pointer` points into.
pub(crate) fn root(function: &Function, mut pointer: Handle<Expression>) -> &Expression {
    while let Expression::Access { base, .. } | Expression::AccessIndex { base, .. } =
        function.expressions[pointer]
    {
        pointer = base;
    }
    &function.expressions[pointer]
}

fn verdict(problems: Vec<Diagnostic>) -> Result<(), Vec<Diagnostic>> {
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}
