//! Finds the tables that each item walks a stretch of, as the rows of a sparse matrix are.

use std::collections::HashMap;

use naga::{BinaryOperator, Expression, Function, Module, Statement};

use crate::Program;
use crate::loops::{Loop, integer_constant};
use crate::statements::{all_functions, for_each_block, with_inner};

/// The tables whose every read is `t_at(j)` in a loop that counts `j` up by one, from no constant.
pub(super) fn find(program: &Program, module: &Module) -> Vec<usize> {
    let mut walks = HashMap::<_, usize>::new();
    for function in all_functions(module) {
        for_each_block(&mut function.body.clone(), &mut |block| {
            for callee in
                block.windows(2).flat_map(|pair| walking_calls(module, function, pair)).flatten()
            {
                *walks.entry(callee).or_default() += 1;
            }
        });
    }
    let fields = program.signature().fields.iter().enumerate();
    let tables = fields.filter(|(_, it)| it.role.is_table());
    let is_walked = |name: &str, index| {
        walks.get(&*format!("{name}_at")) == Some(&program.mentions_of(index, "at"))
    };
    tables.filter(|(index, it)| is_walked(&it.name, *index)).map(|(index, _)| index).collect()
}

/// The functions that get just the counter, if `pair` is the start and the body of such a loop.
fn walking_calls<'m>(
    module: &'m Module,
    function: &Function,
    pair: &[Statement],
) -> Option<Vec<&'m str>> {
    let [Statement::Store { pointer, value }, statement] = pair else { return None };
    let Expression::LocalVariable(counter) = function.expressions[*pointer] else { return None };
    let (it, constant) = (Loop::of(function, statement)?, |value| {
        integer_constant(module, &function.expressions, value)
    });
    let (BinaryOperator::Add, step) = *it.steps().get(&counter)? else { return None };
    let calls = with_inner(statement).filter_map(|statement| match statement {
        Statement::Call { function, arguments, .. }
            if arguments.iter().map(|value| it.loaded(*value)).eq([Some(counter)]) =>
        {
            module.functions[*function].name.as_deref()
        }
        _ => None,
    });
    (constant(step) == Some(1) && constant(*value).is_none()).then(|| calls.collect())
}
