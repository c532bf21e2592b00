//! Finds assignments to variables that a kernel may only read.
//!
//! An item's fields are private variables, which WGSL would let a kernel assign with no effect on the data.

use naga::{Block, Expression, Function, GlobalVariable, Handle, Module, Span, Statement};

use crate::{Diagnostic, Kind, Place, Program, Role, Shader};

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Global(Handle<GlobalVariable>),
    /// Whatever this pointer argument points to.
    Argument(u32),
}

pub(super) fn problems(program: &Program, shader: &Shader, module: &Module) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    // naga puts every function after those that it calls.
    let mut by_function: Vec<Vec<(Target, Span)>> = Vec::new();
    let functions = module.functions.iter().map(|(_, function)| function);
    for function in functions.chain(module.entry_points.iter().map(|entry| &entry.function)) {
        let mut writes = Vec::new();
        collect(function, &function.body, &by_function, &mut writes);
        let is_live = function.name.as_ref().is_some_and(|name| program.is_live(name));
        for (target, span) in writes.iter().filter(|_| is_live) {
            if let (Target::Global(global), Some(range)) = (target, span.to_range()) {
                let name = module.global_variables[*global].name.as_deref().unwrap_or_default();
                problems.extend(judge(program, name, shader.place_of(range)));
            }
        }
        by_function.push(writes);
    }
    problems
}

fn judge(program: &Program, name: &str, place: Place) -> Option<Diagnostic> {
    let (message, help) = match program.signature().fields.iter().find(|field| field.name == name) {
        Some(field) if field.is_writable() => return None,
        Some(field) if field.role == Role::Parameter => (
            format!("cannot assign to the parameter `{name}`"),
            format!("work on a copy: `var own = {name};`"),
        ),
        Some(field) if !matches!(field.role, Role::Halo(_)) => (
            format!("cannot assign to `{name}`, which is read-only"),
            "make the field a `&mut [T]` to write it".to_owned(),
        ),
        Some(_) => (
            format!("cannot assign to `{name}`, which has a halo"),
            "write to a second, `&mut [T]` field".to_owned(),
        ),
        None if program.kind() != Kind::Items => return None,
        None => (
            format!("an item kernel cannot keep state in `{name}`, which would leak between items"),
            "declare it inside the function, and pass a pointer to helpers".to_owned(),
        ),
    };
    Some(Diagnostic::new(place, message).help(help))
}

fn collect(
    function: &Function,
    block: &Block,
    earlier: &[Vec<(Target, Span)>],
    writes: &mut Vec<(Target, Span)>,
) {
    for (statement, &span) in block.span_iter() {
        let mut write_through =
            |pointer| writes.extend(target(function, pointer).map(|it| (it, span)));
        let inner: Vec<&Block> = match statement {
            Statement::Store { pointer, .. } => {
                write_through(*pointer);
                continue;
            }
            Statement::Call { function: callee, arguments, .. } => {
                let callee_writes = earlier.get(callee.index()).map_or(&[][..], Vec::as_slice);
                for (position, argument) in (0..).zip(arguments) {
                    if callee_writes.iter().any(|(it, _)| *it == Target::Argument(position)) {
                        write_through(*argument);
                    }
                }
                continue;
            }
            Statement::Block(block) => vec![block],
            Statement::If { accept, reject, .. } => vec![accept, reject],
            Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
            Statement::Loop { body, continuing, .. } => vec![body, continuing],
            _ => continue,
        };
        inner.into_iter().for_each(|block| collect(function, block, earlier, writes));
    }
}

fn target(function: &Function, pointer: Handle<Expression>) -> Option<Target> {
    match *super::root(function, pointer) {
        Expression::GlobalVariable(global) => Some(Target::Global(global)),
        Expression::FunctionArgument(position) => Some(Target::Argument(position)),
        _ => None,
    }
}
