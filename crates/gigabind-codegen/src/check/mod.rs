//! Everything that can be wrong with a kernel, found before it runs.

mod barriers;
mod names;
mod rules;
mod signature;
mod structs;
mod validate;
mod writes;

use naga::valid::ModuleInfo;
use naga::{Expression, Function, Handle, Module};

use crate::{Diagnostic, Kind, Program, Shader};
pub use names::reserved_name;
pub(crate) use validate::{innermost, parse};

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
    verdict(structs::problems(program))?;
    let module = validate::parse(program, shader).map_err(|problem| vec![problem])?;
    verdict(writes::problems(program, shader, &module))?;
    let info = validate::validate(program, shader, &module).map_err(|problem| vec![problem])?;
    verdict(match program.kind() {
        Kind::Items => rules::impure_reductions(program, &module, &info),
        _ => [rules::missing_fields(program, &module, &info), barriers::problems(shader, &module)]
            .concat(),
    })
}

/// The module of a shader whose kernel has been checked already.
pub(crate) fn validated(
    program: &Program,
    shader: &Shader,
) -> Result<(Module, ModuleInfo), Diagnostic> {
    let module = parse(program, shader)?;
    validate::validate(program, shader, &module).map(|info| (module, info))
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
