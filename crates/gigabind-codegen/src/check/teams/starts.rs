//! Finds sums that start from a value other than zero in every lane, which `team_sum` would count once for each.

use std::collections::HashSet;

use naga::{Arena, Expression, Function, Handle, Literal, Module, Span, Statement};

use super::facts::{Callee, Callees, Facts, increment};
use crate::check::root;
use crate::generate::TEAM_SUM;
use crate::statements::all_within;
use crate::{Access, Program, Role};

/// Each such call of `team_sum` in `function`. It reads the statements in the order of the text, and in doubt finds none.
pub(super) fn counted_for_each_lane(
    program: &Program,
    (module, function): (&Module, &Function),
    callees: &Callees,
    lanes: &Facts,
) -> Vec<Span> {
    let variable = |pointer| match *root(function, pointer) {
        Expression::LocalVariable(local) => Some(Ok(local)),
        Expression::GlobalVariable(global) => Some(Err(global)),
        _ => None,
    };
    let is_zero = |value| is_zero(module, &function.expressions, value);
    let has_old_value = |name: &Option<String>| {
        let mut fields = program.signature().fields.iter();
        function.name.as_ref() == Some(&program.entry)
            && fields.any(|it| {
                name.as_ref() == Some(&it.name)
                    && it.role == Role::Element
                    && it.access == Access::ReadWrite
            })
    };
    let locals =
        function.local_variables.iter().filter(|(_, it)| it.init.is_some_and(|it| !is_zero(it)));
    let globals = module.global_variables.iter().filter(|(_, it)| has_old_value(&it.name));
    let mut started: HashSet<_> =
        locals.map(|it| Ok(it.0)).chain(globals.map(|it| Err(it.0))).collect();
    let mut found = Vec::new();
    for (statement, span) in all_within(&function.body) {
        match (statement, callees.of(statement)) {
            (&Statement::Store { pointer, value }, _)
                if increment(function, pointer, value).is_none() =>
            {
                let Some(stored) = variable(pointer) else { continue };
                let is_common = lanes.get(span).is_some_and(|it| !it.value && !it.is_split);
                let is_whole = *root(function, pointer) == function.expressions[pointer];
                match is_common && is_whole && !is_zero(value) {
                    true => started.insert(stored),
                    false => started.remove(&stored),
                };
            }
            (Statement::Call { arguments, .. }, Some(Callee::Operation(TEAM_SUM))) => {
                let Some(&Expression::Load { pointer }) =
                    arguments.last().map(|it| &function.expressions[*it])
                else {
                    continue;
                };
                let is_whole = *root(function, pointer) == function.expressions[pointer];
                let is_started = variable(pointer).is_some_and(|it| started.contains(&it));
                found.extend((is_whole && is_started && lanes.at(span).value).then_some(span));
            }
            // A function of the user's may reset any global, and whatever it gets a pointer to.
            (Statement::Call { arguments, .. }, None) => {
                let passed = Vec::from_iter(arguments.iter().filter_map(|it| variable(*it)));
                started.retain(|it| it.is_ok() && !passed.contains(it));
            }
            _ => {}
        }
    }
    found
}

fn is_zero(module: &Module, arena: &Arena<Expression>, value: Handle<Expression>) -> bool {
    match arena[value] {
        Expression::ZeroValue(_) => true,
        Expression::Literal(literal) => Literal::zero(literal.scalar()) == Some(literal),
        Expression::Constant(it) => {
            is_zero(module, &module.global_expressions, module.constants[it].init)
        }
        Expression::Splat { value, .. } | Expression::As { expr: value, .. } => {
            is_zero(module, arena, value)
        }
        Expression::Compose { ref components, .. } => {
            components.iter().all(|it| is_zero(module, arena, *it))
        }
        _ => false,
    }
}
