//! Proves that every item writes the first so many columns of its row, which then need no zeros.

use std::collections::HashSet;

use naga::{BinaryOperator, Expression, Function, Handle, LocalVariable, Module, Statement};

use crate::generate::{TEAM_LANE, TEAM_SIZE};
use crate::loops::{Loop, flattened, integer_constant, written_locals};
use crate::statements::{all_within, with_inner};
use crate::{Program, Role};

/// The columns that every item writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cover {
    /// How many, from the first on.
    pub columns: Columns,
    /// Whether one loop writes them in order, and the kernel has no other access to the row.
    pub is_in_order: bool,
}

/// A number of columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Columns {
    /// This many.
    Constant(u64),
    /// The value of the parameter at this index, or what the `_len()` of that field gives.
    Of(usize),
}

/// The kernel's own function.
struct Kernel<'a> {
    program: &'a Program,
    module: &'a Module,
    function: &'a Function,
    /// The name of the row's `set`.
    set: String,
}

pub(super) fn find(program: &Program, module: &Module, index: usize) -> Option<Cover> {
    let (_, function) =
        module.functions.iter().find(|(_, it)| it.name.as_ref() == Some(&program.entry))?;
    let name = &program.signature().fields[index].name;
    let kernel = Kernel { program, module, function, set: format!("{name}_set") };
    let mentions = |suffix| program.mentions_of(index, suffix);
    let is_read = mentions("at") + mentions("at4") > 0;
    let may_read = |callee: &str| {
        is_read && (program.declared(callee).is_some() || callee.starts_with(&format!("{name}_at")))
    };
    let stops = |statement: &Statement| match statement {
        Statement::Call { function, .. } => may_read(kernel.name(*function)),
        other => matches!(other, Statement::Return { .. }),
    };
    let (statements, mut written) = (flattened(&function.body), HashSet::new());
    for (position, &statement) in statements.iter().enumerate() {
        if with_inner(statement).any(stops) {
            break;
        }
        if let Some(columns) = kernel.loop_cover(statement, &statements[..position]) {
            let is_in_order = !is_read && mentions("set") + mentions("set4") == 1;
            return Some(Cover { columns, is_in_order });
        }
        written.extend(kernel.column_set(statement).and_then(|it| kernel.constant(it)));
    }
    let count = (0..).take_while(|column| written.contains(column)).count() as u64;
    (count > 0).then_some(Cover { columns: Columns::Constant(count), is_in_order: false })
}

impl Kernel<'_> {
    fn name(&self, function: Handle<Function>) -> &str {
        self.module.functions[function].name.as_deref().unwrap_or_default()
    }

    fn constant(&self, value: Handle<Expression>) -> Option<i64> {
        integer_constant(self.module, &self.function.expressions, value)
    }

    /// The generated function whose result `value` is.
    fn result_of(&self, value: Handle<Expression>) -> Option<&str> {
        let Expression::CallResult(callee) = self.function.expressions[value] else { return None };
        Some(self.name(callee)).filter(|name| self.program.declared(name).is_none())
    }

    /// The column that `statement` writes, if it is a call of the row's `set`.
    fn column_set(&self, statement: &Statement) -> Option<Handle<Expression>> {
        let Statement::Call { function, arguments, .. } = statement else { return None };
        arguments.first().copied().filter(|_| self.name(*function) == self.set)
    }

    /// The columns of `for (var c = 0u; c < columns; c++) { y_set(c, …); }`, or of a team's form of that.
    fn loop_cover(&self, statement: &Statement, before: &[&Statement]) -> Option<Columns> {
        let Statement::Loop { body, break_if: None, .. } = statement else { return None };
        let it = Loop::of(self.function, statement)?;
        // The loop must end only at its test.
        let breaks = all_within(body).filter(|it| matches!(it.0, Statement::Break)).count();
        let (counter, bound) = it.first_test().filter(|_| breaks == 1)?;
        let mut before_step =
            it.always.iter().take_while(|statement| !self.writes(statement, counter));
        let is_written = before_step.any(|statement| {
            self.column_set(statement).and_then(|value| it.loaded(value)) == Some(counter)
        });
        let (BinaryOperator::Add, step) = *it.steps().get(&counter)? else { return None };
        let start = self.start_of(counter, before)?;
        let is_alone =
            start.is_none_or(|it| self.constant(it) == Some(0)) && self.constant(step) == Some(1);
        let is_team = start.and_then(|it| self.result_of(it)) == Some(TEAM_LANE)
            && self.result_of(step) == Some(TEAM_SIZE);
        self.columns(bound).filter(|_| is_written && (is_alone || is_team))
    }

    fn writes(&self, statement: &Statement, local: Handle<LocalVariable>) -> bool {
        with_inner(statement).any(|it| written_locals(self.function, it).any(|it| it == local))
    }

    /// What `counter` holds after the statements `before`: a value, or else zero.
    fn start_of(
        &self,
        counter: Handle<LocalVariable>,
        before: &[&Statement],
    ) -> Option<Option<Handle<Expression>>> {
        match before.iter().rfind(|statement| self.writes(statement, counter)) {
            Some(Statement::Store { value, .. }) => Some(Some(*value)),
            Some(_) => None,
            None => Some(self.function.local_variables[counter].init),
        }
    }

    fn columns(&self, bound: Handle<Expression>) -> Option<Columns> {
        let (fields, expressions) = (&self.program.signature().fields, &self.function.expressions);
        if let Expression::Load { pointer } = expressions[bound]
            && let Expression::GlobalVariable(global) = expressions[pointer]
        {
            let name = self.module.global_variables[global].name.as_ref()?;
            return fields
                .iter()
                .position(|it| it.name == *name && it.role == Role::Parameter)
                .map(Columns::Of);
        }
        match self.result_of(bound).and_then(|name| name.strip_suffix("_len")) {
            Some(name) => fields.iter().position(|it| it.name == name).map(Columns::Of),
            None => self.constant(bound)?.try_into().ok().map(Columns::Constant),
        }
    }
}
