//! Everything that can be wrong with a kernel, found before it runs.

mod alignment;
mod barriers;
mod indices;
mod long_functions;
mod names;
mod rules;
mod signature;
mod size;
mod standalone;
mod structs;
mod teams;
mod uniformity;
mod usage;
mod validate;
mod wording;
mod writes;

use naga::valid::ModuleInfo;
use naga::{Expression, Function, Handle, Module};

use crate::generate::{self, RoleCodegen, Scope, role_of};
use crate::{Diagnostic, Kind, Program, Shader, Variant};
pub use indices::ConstantIndices;
use long_functions::{in_parts, whole_function};
pub use names::{reserved_name, usable_name};
pub use size::{MAX_INLINED_OPERATIONS, MAX_VARIABLE_BYTES};
pub use standalone::check_standalone;
pub(crate) use validate::parse;
pub(crate) use wording::innermost;
pub use wording::readable_error;
pub(crate) use writes::written_pointers_of;

/// What checking a kernel finds besides errors.
#[derive(Clone, Debug)]
pub struct Checked {
    /// The fields that nothing uses.
    pub unused: Vec<usize>,
    /// What is left to check once the lengths of rows and the radii of halos are known.
    pub constant_indices: ConstantIndices,
}

/// Checks that the fields make sense on their own and together.
pub(crate) fn signature(program: &Program) -> Result<(), Vec<Diagnostic>> {
    verdict([signature::problems(program), names::in_signature(program)].concat())
}

/// Checks what the words of the user's text reveal.
pub(crate) fn text(program: &Program) -> Result<(), Vec<Diagnostic>> {
    verdict([names::in_text(program), rules::problems(program)].concat())
}

/// Checks the complete shader with naga.
pub(crate) fn module(
    program: &Program,
    read_by_host: &[usize],
) -> Result<Checked, Vec<Diagnostic>> {
    // A struct that has drifted makes generated code fail, with a message that explains nothing.
    verdict(
        [
            structs::problems(program),
            of_roles(program, |role, index| (role.check_use)(program, index)),
        ]
        .concat(),
    )?;
    if program.kind() == Kind::Workgroups {
        // Mistakes in the entry point itself would otherwise show in the generated one, or not at all.
        let unwrapped = generate::shader(program, &Variant::default(), Scope::Unwrapped);
        in_parts(&unwrapped, |shader| validated(program, shader))?;
    }
    in_parts(&program.generate(&Variant::default()), |shader| whole(program, shader, read_by_host))
}

fn whole(
    program: &Program,
    shader: &Shader,
    read_by_host: &[usize],
) -> Result<Checked, Vec<Diagnostic>> {
    let (module, info) = validated(program, shader)?;
    size::check(shader, &module, &info, program.is_precise()).map_err(|problem| vec![problem])?;
    let unused = usage::unused_fields(program, &module, read_by_host);
    let of_kind = match program.kind() {
        Kind::Items => {
            let of_roles = of_roles(program, |role, index| {
                (role.check_module)(program, index, &module, &info)
            });
            [
                of_roles,
                [usage::unassigned(program, &module), teams::problems(program, shader, &module)]
                    .concat(),
            ]
        }
        _ => [rules::missing_fields(program, &module, &info), barriers::problems(shader, &module)],
    };
    let of_any = [usage::lost_overrides(program, &unused), alignment::problems(shader, &module)];
    verdict([of_kind, of_any].concat().concat())?;
    Ok(Checked { unused, constant_indices: ConstantIndices::find(program, shader, &module) })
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

/// The functions that the user wrote and the kernel runs.
fn live_functions<'m>(program: &Program, module: &'m Module) -> impl Iterator<Item = &'m Function> {
    let functions = module.functions.iter().map(|(_, function)| function);
    functions.filter(|function| is_live(program, function))
}

fn is_live(program: &Program, function: &Function) -> bool {
    function.name.as_ref().is_some_and(|name| program.is_live(whole_function(name)))
}

/// What `check` finds for each field's role and index, with no problem told twice.
fn of_roles(
    program: &Program,
    check: impl Fn(&RoleCodegen, usize) -> Vec<Diagnostic>,
) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for (index, field) in program.signature().fields.iter().enumerate() {
        let new: Vec<_> =
            check(role_of(field), index).into_iter().filter(|it| !problems.contains(it)).collect();
        problems.extend(new);
    }
    problems
}

fn verdict(problems: Vec<Diagnostic>) -> Result<(), Vec<Diagnostic>> {
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}
