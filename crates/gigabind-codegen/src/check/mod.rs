//! Everything that can be wrong with a kernel, found before it runs.

mod names;
mod rules;
mod signature;
mod structs;
mod validate;
mod writes;

use crate::{Diagnostic, Program, Shader, Signature};
pub use names::reserved_name;

/// Checks that the fields make sense on their own and together.
pub(crate) fn signature(signature: &Signature) -> Result<(), Vec<Diagnostic>> {
    verdict([signature::problems(signature), names::in_signature(signature)].concat())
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
    let info = validate::validate(shader, &module).map_err(|problem| vec![problem])?;
    verdict(rules::impure_reductions(program, &module, &info))
}

fn verdict(problems: Vec<Diagnostic>) -> Result<(), Vec<Diagnostic>> {
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}
