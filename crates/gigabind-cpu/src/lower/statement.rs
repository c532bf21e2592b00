//! Statements, and calls.

use naga::{BinaryOperator as Binary, Block, Expression, Function, Handle, Statement};
use naga::{SwitchCase, SwitchValue};

use super::variables::Variable;
use super::{Frame, Item, Lowerer, Result};
use crate::code::{Label, Value};

/// Where the statements that jump go.
#[derive(Clone, Copy)]
struct Targets {
    on_break: Label,
    on_continue: Label,
    on_return: Label,
    /// Where the result goes, among what variables hold.
    result: usize,
    /// Whether nothing of the function follows, so that a `return` need not jump.
    is_last: bool,
}

impl<'a> Lowerer<'a> {
    /// Lowers the function of the frame, and returns its result.
    pub(super) fn function_body(&mut self, handle: Option<Handle<Function>>) -> Result<Vec<Value>> {
        let function = self.frame.function;
        let result_words = match &function.result {
            Some(result) => self.layout(result.ty)?.words,
            None => 0,
        };
        self.spend(function.expressions.len() / 16 + result_words as usize)?;
        let (result, top) = (self.name_words(result_words) as usize, self.private_words.top);
        self.block(&mut |this, label| {
            for (local, declared) in function.local_variables.iter() {
                this.span = function.local_variables.get_span(local);
                let layout = this.layout(declared.ty)?;
                let initial = declared.init.map(|init| this.data(init)).transpose()?;
                let pointer = this.declare(Variable::Local(handle, local), layout, initial)?;
                this.frame.locals.push(pointer);
            }
            let targets = Targets {
                on_break: label,
                on_continue: label,
                on_return: label,
                result,
                is_last: true,
            };
            this.statements(&function.body, targets)
        })?;
        self.private_words.top = top;
        Ok(self.flow.held.split_off(result))
    }

    fn statements(&mut self, block: &'a Block, targets: Targets) -> Result<()> {
        for (index, (statement, span)) in block.span_iter().enumerate() {
            if self.flow.is_dead {
                break;
            }
            self.span = *span;
            self.spend(1)?;
            let is_last = targets.is_last && index + 1 == block.len();
            self.statement(statement, Targets { is_last, ..targets })?;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement, targets: Targets) -> Result<()> {
        match statement {
            Statement::Emit(range) => range.clone().try_for_each(|handle| self.emit(handle)),
            Statement::Block(block) => self.statements(block, targets),
            Statement::If { condition, accept, reject } => {
                let condition = self.word(*condition)?;
                self.branch(condition, &mut |this, holds| {
                    this.statements(if holds { accept } else { reject }, targets)
                })
            }
            Statement::Switch { selector, cases } => self.switch(*selector, cases, targets),
            Statement::Loop { body, continuing, break_if } => {
                self.looped([body, continuing], *break_if, targets)
            }
            Statement::Call { function, arguments, result } => {
                self.call(*function, arguments, *result)
            }
            _ => self.simple(statement, targets),
        }
    }

    /// A statement with none inside it.
    fn simple(&mut self, statement: &Statement, targets: Targets) -> Result<()> {
        match *statement {
            Statement::Break => self.exit(targets.on_break),
            Statement::Continue => self.exit(targets.on_continue),
            Statement::Return { value } => {
                if let Some(value) = value {
                    let words = self.data(value)?;
                    self.flow.held[targets.result..][..words.len()].copy_from_slice(&words);
                }
                if !targets.is_last {
                    self.exit(targets.on_return);
                }
            }
            Statement::Store { pointer, value } => {
                let (handle, pointer, words) = (pointer, self.pointer(pointer)?, self.data(value)?);
                self.check_access((handle, &pointer), &words);
                self.store(&pointer, &words)?;
            }
            Statement::ImageStore { image, coordinate, value, .. } => {
                self.store_texel(image, coordinate, value)?;
            }
            _ => self.cooperate(statement)?,
        }
        Ok(())
    }

    fn looped(
        &mut self,
        [body, continuing]: [&'a Block; 2],
        break_if: Option<Handle<Expression>>,
        targets: Targets,
    ) -> Result<()> {
        let changing = self.changed_by([body, continuing]);
        self.block(&mut |this, on_break| {
            let targets = Targets { on_break, is_last: false, ..targets };
            this.repeat(&changing, &mut |this| {
                this.block(&mut |this, on_continue| {
                    this.statements(body, Targets { on_continue, ..targets })
                })?;
                this.statements(continuing, targets)?;
                let Some(condition) = break_if.filter(|_| !this.flow.is_dead) else {
                    return Ok(());
                };
                let condition = this.word(condition)?;
                this.branch(condition, &mut |this, holds| {
                    if holds {
                        this.exit(on_break);
                    }
                    Ok(())
                })
            })
        })
    }

    fn switch(
        &mut self,
        selector: Handle<Expression>,
        cases: &'a [SwitchCase],
        targets: Targets,
    ) -> Result<()> {
        let selector = self.word(selector)?;
        // An arm is a run of labels with one body. The default goes last, and takes who is left.
        let mut arms = Vec::new();
        let mut rest = cases;
        for labels in cases.split_inclusive(|case| !case.fall_through || !case.body.is_empty()) {
            let bodies = rest.split_inclusive(|case| !case.fall_through).next().unwrap_or_default();
            arms.push((labels, bodies));
            rest = &rest[labels.len()..];
        }
        arms.sort_by_key(|(labels, _)| labels.iter().any(|it| it.value == SwitchValue::Default));
        self.block(&mut |this, on_break| {
            let targets = Targets { on_break, is_last: false, ..targets };
            for (labels, bodies) in &arms {
                if this.flow.is_dead {
                    break;
                }
                let condition = this.matches(selector, labels);
                this.branch(condition, &mut |this, holds| {
                    if holds {
                        bodies.iter().try_for_each(|case| this.statements(&case.body, targets))?;
                        this.exit(on_break);
                    }
                    Ok(())
                })?;
            }
            Ok(())
        })
    }

    fn matches(&mut self, selector: Value, labels: &[SwitchCase]) -> Value {
        let mut any = self.code.constant(0);
        for case in labels {
            let word = match case.value {
                SwitchValue::I32(value) => value.cast_unsigned(),
                SwitchValue::U32(value) => value,
                SwitchValue::Default => return self.code.constant(1),
            };
            let is_equal = self.code.with_constant(Binary::Equal, selector, word);
            any = self.code.unsigned(Binary::LogicalOr, any, is_equal);
        }
        any
    }

    fn call(
        &mut self,
        handle: Handle<Function>,
        arguments: &[Handle<Expression>],
        result: Option<Handle<Expression>>,
    ) -> Result<()> {
        let (function, site) = (&self.module.functions[handle], self.span);
        self.check_call(function, arguments)?;
        let mut frame = Frame::new(function, &self.info[handle]);
        frame.arguments = arguments.iter().map(|it| self.item(*it)).collect::<Result<_>>()?;
        let caller = std::mem::replace(&mut self.frame, frame);
        self.calls.push(site);
        let words = self.function_body(Some(handle))?;
        self.calls.pop();
        self.frame = caller;
        if let Some(result) = result {
            self.define(result, words);
        }
        Ok(())
    }

    pub(super) fn define(&mut self, result: Handle<Expression>, words: Vec<Value>) {
        self.frame.expressions[result.index()] = Some(Item::Data(words));
    }
}
