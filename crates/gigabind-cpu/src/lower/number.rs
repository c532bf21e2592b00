//! Arithmetic on single scalars. An `f16` is widened when it is read, and narrowed as a result.

use naga::{BinaryOperator as Binary, Expression, Handle, MathFunction as Math, UnaryOperator};

use super::{Lowerer, Result};
use crate::code::Value;
use crate::ops::{Kind, Op, convert, functions, operators};

#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub kind: Kind,
    /// The low word, and the high one if the kind has two.
    pub words: [Value; 2],
}

impl Number {
    pub(super) fn word(kind: Kind, word: Value) -> Self {
        Self { kind, words: [word; 2] }
    }

    pub(super) fn new(kind: Kind, words: &[Value]) -> Self {
        Self { kind, words: [words[0], words[kind.words() - 1]] }
    }

    pub(super) fn used(&self) -> &[Value] {
        &self.words[..self.kind.words()]
    }
}

impl Lowerer<'_> {
    /// The scalars of an expression.
    pub(super) fn numbers(&mut self, handle: Handle<Expression>) -> Result<Vec<Number>> {
        let (words, layout) = (self.data(handle)?, self.type_of(handle)?);
        let mut rest = &words[..];
        let mut numbers = Vec::new();
        for (kind, _) in layout.scalars() {
            let number = Number::new(kind, rest);
            rest = &rest[kind.words()..];
            let is_half = kind == Kind::F16;
            numbers.push(if is_half {
                self.apply(convert::from_half(), &[number], Kind::F32)
            } else {
                number
            });
        }
        Ok(numbers)
    }

    pub(super) fn number(&mut self, handle: Handle<Expression>) -> Result<Number> {
        Ok(self.numbers(handle)?[0])
    }

    /// `numbers` as the value of the expression `result`.
    pub(super) fn words_for(
        &mut self,
        result: Handle<Expression>,
        numbers: &[Number],
    ) -> Result<Vec<Value>> {
        let mut words = Vec::new();
        for ((kind, _), number) in self.type_of(result)?.scalars().into_iter().zip(numbers) {
            match kind {
                Kind::F16 => words.push(self.apply(convert::to_half(), &[*number], kind).words[0]),
                _ => words.extend(number.used()),
            }
        }
        Ok(words)
    }

    pub(super) fn constant_words(&mut self, kind: Kind, words: [u32; 2]) -> Number {
        Number { kind, words: words.map(|word| self.code.constant(word)) }
    }

    pub(super) fn constant_like(&mut self, like: Number, value: f64) -> Number {
        self.constant_words(like.kind, like.kind.encode(value))
    }

    pub(super) fn apply(&mut self, op: &'static Op, operands: &[Number], result: Kind) -> Number {
        let inputs = operands.iter().flat_map(Number::used).copied().collect();
        Number::new(result, &self.code.compute(op, inputs))
    }

    /// Applies `op`, or refuses `name` if this type has none.
    pub(super) fn apply_if_any(
        &mut self,
        op: Option<&'static Op>,
        name: &dyn std::fmt::Debug,
        operands: &[Number],
        result: Kind,
    ) -> Result<Number> {
        let op =
            op.ok_or_else(|| self.unsupported(&format!("`{name:?}` on {:?}", operands[0].kind)))?;
        Ok(self.apply(op, operands, result))
    }

    pub(super) fn unary(&mut self, operator: UnaryOperator, a: Number) -> Result<Number> {
        self.apply_if_any(operators::unary(operator, a.kind), &operator, &[a], a.kind)
    }

    pub(super) fn binary(&mut self, operator: Binary, a: Number, b: Number) -> Result<Number> {
        use Binary::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
        let compares =
            matches!(operator, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual);
        let result = if compares { Kind::Bool } else { a.kind };
        self.apply_if_any(operators::binary(operator, a.kind), &operator, &[a, b], result)
    }

    pub(super) fn function(&mut self, function: Math, operands: &[Number]) -> Result<Number> {
        let kind = operands[0].kind;
        self.apply_if_any(functions::componentwise(function, kind), &function, operands, kind)
    }

    /// `operator` on each pair of components. A single one stands for all.
    pub(super) fn pairwise(
        &mut self,
        operator: Binary,
        a: &[Number],
        b: &[Number],
    ) -> Result<Vec<Number>> {
        (0..a.len().max(b.len()))
            .map(|at| self.binary(operator, a[at % a.len()], b[at % b.len()]))
            .collect()
    }

    pub(super) fn fold(&mut self, operator: Binary, numbers: &[Number]) -> Result<Number> {
        numbers[1..].iter().try_fold(numbers[0], |total, it| self.binary(operator, total, *it))
    }

    pub(super) fn choose(&mut self, reject: Number, accept: Number, condition: Number) -> Number {
        let pick =
            |at: usize| self.code.select(reject.words[at], accept.words[at], condition.words[0]);
        Number { kind: accept.kind, words: [0, 1].map(pick) }
    }
}
