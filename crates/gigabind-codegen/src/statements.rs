//! Walks the functions of a module in naga's IR, and their statements and expressions.

use naga::valid::{Capabilities, FunctionInfo, ModuleInfo, ValidationFlags, Validator};
use naga::{Block, Expression, Function, Handle, Module, Span, Statement, Type};

/// Every function, and then every entry point.
pub(crate) fn all_functions(module: &Module) -> impl Iterator<Item = &Function> {
    let functions = module.functions.iter().map(|(_, function)| function);
    functions.chain(module.entry_points.iter().map(|entry| &entry.function))
}

/// The same, each with its part of `info`.
pub(crate) fn functions_with_info<'a>(
    module: &'a Module,
    info: &'a ModuleInfo,
) -> impl Iterator<Item = (&'a Function, &'a FunctionInfo)> {
    let functions = module.functions.iter().map(|(handle, _)| &info[handle]);
    let entries = (0..module.entry_points.len()).map(|index| info.get_entry_point(index));
    all_functions(module).zip(functions.chain(entries))
}

/// The type of every expression, with none of the checks that finding those does not need.
pub(crate) fn types_in(module: &Module) -> Option<ModuleInfo> {
    Validator::new(ValidationFlags::empty(), Capabilities::all()).validate(module).ok()
}

/// The statements of `block`, at any depth, in the order of the text.
pub(crate) fn all_within(block: &Block) -> impl Iterator<Item = (&Statement, Span)> {
    let mut open = vec![block.span_iter()];
    std::iter::from_fn(move || {
        let (statement, span) = loop {
            match open.last_mut()?.next() {
                Some(next) => break next,
                None => drop(open.pop()),
            }
        };
        open.extend(blocks_of(statement).into_iter().rev().map(Block::span_iter));
        Some((statement, *span))
    })
}

/// `statement`, and then all within it.
pub(crate) fn with_inner(statement: &Statement) -> impl Iterator<Item = &Statement> {
    let inner = blocks_of(statement).into_iter().flat_map(all_within);
    std::iter::once(statement).chain(inner.map(|(statement, _)| statement))
}

fn blocks_of(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::Block(inner) => vec![inner],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter().map(|it| &it.body).collect(),
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        _ => Vec::new(),
    }
}

/// Shows `visit` every block within `block`, and then that.
pub(crate) fn for_each_block(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    for statement in block.iter_mut() {
        let inner = match statement {
            Statement::Block(inner) => vec![inner],
            Statement::If { accept, reject, .. } => vec![accept, reject],
            Statement::Switch { cases, .. } => cases.iter_mut().map(|it| &mut it.body).collect(),
            Statement::Loop { body, continuing, .. } => vec![body, continuing],
            _ => Vec::new(),
        };
        inner.into_iter().for_each(|inner| for_each_block(inner, visit));
    }
    visit(block);
}

/// The type that `expression` names, for a pass that renumbers types.
pub(crate) fn named_type(expression: &mut Expression) -> Option<&mut Handle<Type>> {
    match expression {
        Expression::ZeroValue(ty)
        | Expression::Compose { ty, .. }
        | Expression::Bitcast { ty, .. }
        | Expression::AtomicResult { ty, .. }
        | Expression::WorkGroupUniformLoadResult { ty }
        | Expression::SubgroupOperationResult { ty } => Some(ty),
        _ => None,
    }
}
