//! Finds assignments to variables that a kernel may only read.
//!
//! An item's fields are private variables, which WGSL would let a kernel assign with no effect on the data.

use std::collections::HashSet;

use naga::{Expression, Function, GlobalVariable, Handle, Module, Span, Statement};

use crate::generate::role_of;
use crate::statements::{all_functions, all_within};
use crate::{Diagnostic, Kind, Place, Program, Shader};

pub(super) fn problems(program: &Program, shader: &Shader, module: &Module) -> Vec<Diagnostic> {
    let problem = |(global, span): (Handle<GlobalVariable>, Span)| {
        let name = module.global_variables[global].name.as_deref().unwrap_or_default();
        judge(program, name, shader.place_of(span.to_range()?))
    };
    all(program, module).into_iter().filter_map(problem).collect()
}

/// Each write to a global in the user's live functions, also through a pointer that is passed on.
pub(super) fn all(program: &Program, module: &Module) -> Vec<(Handle<GlobalVariable>, Span)> {
    let global =
        |(function, pointer, span): (&Function, _, _)| match *super::root(function, pointer) {
            Expression::GlobalVariable(global) => Some((global, span)),
            _ => None,
        };
    written_pointers_of(program, module).into_iter().filter_map(global).collect()
}

/// Each pointer that the user's live functions write through, or pass to a function that does.
pub(crate) fn written_pointers_of<'m>(
    program: &Program,
    module: &'m Module,
) -> Vec<(&'m Function, Handle<Expression>, Span)> {
    let mut writes = Vec::new();
    // For each function, the arguments that it writes through. naga puts it after those that it calls.
    let mut written_arguments: Vec<HashSet<u32>> = Vec::new();
    for function in all_functions(module) {
        let is_live = super::is_live(program, function);
        let mut own = HashSet::new();
        for (pointer, span) in written_pointers(function, &written_arguments) {
            if let Expression::FunctionArgument(position) = *super::root(function, pointer) {
                own.insert(position);
            }
            writes.extend(is_live.then_some((function, pointer, span)));
        }
        written_arguments.push(own);
    }
    writes
}

fn judge(program: &Program, name: &str, place: Place) -> Option<Diagnostic> {
    let (message, help) = match program.signature().fields.iter().find(|field| field.name == name) {
        Some(field) if field.is_writable() => return None,
        Some(field) => (role_of(field).refuse_write)(name),
        None if program.kind() != Kind::Items => return None,
        None => (
            format!("an item kernel cannot keep state in `{name}`, which would leak between items"),
            "declare it inside the function, and pass a pointer to helpers".to_owned(),
        ),
    };
    Some(Diagnostic::new(place, message).help(help))
}

fn written_pointers(
    function: &Function,
    written_arguments: &[HashSet<u32>],
) -> Vec<(Handle<Expression>, Span)> {
    let mut pointers = Vec::new();
    for (statement, span) in all_within(&function.body) {
        match statement {
            Statement::Store { pointer, .. } => pointers.push((*pointer, span)),
            Statement::Call { function: callee, arguments, .. } => {
                let written = written_arguments.get(callee.index());
                let passed = (0..)
                    .zip(arguments)
                    .filter(|(at, _)| written.is_some_and(|it| it.contains(at)));
                pointers.extend(passed.map(|(_, pointer)| (*pointer, span)));
            }
            _ => {}
        }
    }
    pointers
}
