//! Expressions.

use std::rc::Rc;

use naga::proc::TypeResolution;
use naga::{Arena, BinaryOperator as Binary, Expression, Handle, Literal, RelationalFunction};

use super::layout::Layout;
use super::number::Number;
use super::pointer::Pointer;
use super::{Item, Lowerer, Result};
use crate::code::{Action, Value};
use crate::ops::{Kind, convert, functions};

type Id = Handle<Expression>;

impl<'a> Lowerer<'a> {
    /// Evaluates an expression just here, which matters for a load.
    pub(super) fn emit(&mut self, handle: Id) -> Result<()> {
        let span = self.frame.function.expressions.get_span(handle);
        let outer = std::mem::replace(&mut self.span, span);
        self.frame.expressions[handle.index()] = Some(self.evaluate(handle)?);
        self.span = outer;
        self.spend(1)
    }

    pub(super) fn item(&mut self, handle: Id) -> Result<Item> {
        match &self.frame.expressions[handle.index()] {
            Some(item) => Ok(item.clone()),
            // naga never emits constants and names.
            None => self.evaluate(handle),
        }
    }

    pub(super) fn data(&mut self, handle: Id) -> Result<Vec<Value>> {
        match self.item(handle)? {
            Item::Data(words) => self.spend(words.len() / 16).map(|()| words),
            _ => Err(self.unsupported("pointers and resources as values")),
        }
    }

    pub(super) fn word(&mut self, handle: Id) -> Result<Value> {
        Ok(self.data(handle)?[0])
    }

    pub(super) fn pointer(&mut self, handle: Id) -> Result<Pointer> {
        match self.item(handle)? {
            Item::Pointer(pointer) => Ok(pointer),
            _ => Err(self.unsupported("values as pointers")),
        }
    }

    pub(super) fn type_of(&mut self, handle: Id) -> Result<Rc<Layout>> {
        match &self.frame.info[handle].ty {
            TypeResolution::Handle(ty) => self.layout(*ty),
            TypeResolution::Value(inner) => self.layout_of(inner),
        }
    }

    fn evaluate(&mut self, handle: Id) -> Result<Item> {
        let expressions = &self.frame.function.expressions;
        Ok(Item::Data(match expressions[handle] {
            Expression::FunctionArgument(index) => {
                return Ok(self.frame.arguments[index as usize].clone());
            }
            Expression::GlobalVariable(global) => return self.global(global),
            Expression::LocalVariable(local) => {
                return Ok(Item::Pointer(self.frame.locals[local.index()].clone()));
            }
            Expression::AccessIndex { base, index } => match self.item(base)? {
                Item::Pointer(base) => return self.member(&base, index).map(Item::Pointer),
                _ => self.extract(base, &[index])?,
            },
            Expression::Access { base, index } => match (self.item(base)?, self.index(index)?) {
                (Item::Pointer(base), index) => {
                    return self.element(&base, index).map(Item::Pointer);
                }
                (_, index) => self.pick(base, index)?,
            },
            Expression::Swizzle { size, vector, pattern } => {
                self.extract(vector, &pattern.map(|it| it as u32)[..size as usize])?
            }
            Expression::Load { pointer } => {
                let (handle, pointer) = (pointer, self.pointer(pointer)?);
                self.check_access((handle, &pointer), &[]);
                self.load(&pointer)?
            }
            Expression::ArrayLength(array) => {
                let array = self.pointer(array)?;
                vec![self.array_length(&array)?]
            }
            Expression::Select { condition, accept, reject } => {
                let (conditions, accept, reject) =
                    (self.data(condition)?, self.data(accept)?, self.data(reject)?);
                let per_condition = accept.len() / conditions.len();
                let pick = |at: usize| {
                    self.code.select(reject[at], accept[at], conditions[at / per_condition])
                };
                (0..accept.len()).map(pick).collect()
            }
            Expression::Bitcast { expr, .. } => self.bitcast(expr, handle)?,
            Expression::ImageLoad { .. }
            | Expression::ImageSample { .. }
            | Expression::ImageQuery { .. } => self.read_texture(&expressions[handle])?,
            _ => match self.arithmetic(&expressions[handle])? {
                Some(numbers) => self.words_for(handle, &numbers)?,
                None => self.construct(expressions, handle, Self::data)?,
            },
        }))
    }

    fn arithmetic(&mut self, expression: &Expression) -> Result<Option<Vec<Number>>> {
        Ok(Some(match *expression {
            Expression::Unary { op, expr } => self
                .numbers(expr)?
                .into_iter()
                .map(|it| self.unary(op, it))
                .collect::<Result<_>>()?,
            Expression::Binary { op, left, right } => match self.matrix_product(op, left, right)? {
                Some(product) => product,
                None => {
                    let (left, right) = (self.numbers(left)?, self.numbers(right)?);
                    self.pairwise(op, &left, &right)?
                }
            },
            Expression::Relational { fun, argument } => {
                let numbers = self.numbers(argument)?;
                match fun {
                    RelationalFunction::All => vec![self.fold(Binary::And, &numbers)?],
                    RelationalFunction::Any => vec![self.fold(Binary::InclusiveOr, &numbers)?],
                    _ => {
                        let op = functions::classify(fun, numbers[0].kind);
                        let classify = |it| self.apply_if_any(op, &fun, &[it], Kind::Bool);
                        numbers.into_iter().map(classify).collect::<Result<_>>()?
                    }
                }
            }
            Expression::Math { fun, arg, arg1, arg2, arg3 } => {
                let arguments: Vec<_> =
                    [Some(arg), arg1, arg2, arg3].into_iter().flatten().collect();
                self.math(fun, &arguments)?
            }
            Expression::As { expr, target } => {
                let to = self.kind(target)?;
                let numbers = self.numbers(expr)?.into_iter();
                let converted = numbers.map(|it| match convert::convert(it.kind, to) {
                    Some(op) => self.apply(op, &[it], to),
                    None => Number { kind: to, ..it },
                });
                converted.collect()
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn constant_expression(&mut self, handle: Id) -> Result<Vec<Value>> {
        self.construct(&self.module.global_expressions, handle, Self::constant_expression)
    }

    /// The expressions that constants are made of too. `operand` evaluates others of `arena`.
    fn construct(
        &mut self,
        arena: &'a Arena<Expression>,
        handle: Id,
        operand: fn(&mut Self, Id) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        let words = match arena[handle] {
            Expression::Literal(literal) => self.literal(literal)?,
            Expression::Constant(constant) => {
                self.constant_expression(self.module.constants[constant].init)?
            }
            Expression::ZeroValue(ty) => {
                let words = self.layout(ty)?.words as usize;
                self.spend(words)?;
                vec![self.code.constant(0); words]
            }
            Expression::Compose { ref components, .. } => {
                components.iter().map(|it| operand(self, *it)).collect::<Result<Vec<_>>>()?.concat()
            }
            Expression::Splat { size, value } => operand(self, value)?.repeat(size as usize),
            ref other => return Err(self.unsupported_variant(other)),
        };
        self.spend(words.len() / 16).map(|()| words)
    }

    fn literal(&mut self, literal: Literal) -> Result<Vec<Value>> {
        let bits = match literal {
            Literal::F64(value) => value.to_bits(),
            Literal::F32(value) => value.to_bits().into(),
            Literal::F16(value) => value.to_bits().into(),
            Literal::U32(value) => value.into(),
            Literal::I32(value) => value.cast_unsigned().into(),
            Literal::U64(value) => value,
            Literal::I64(value) => value.cast_unsigned(),
            Literal::Bool(value) => value.into(),
            // `kind` refuses these.
            _ => 0,
        };
        let kind = self.kind(literal.scalar())?;
        Ok(self.constant_words(kind, [bits as u32, (bits >> 32) as u32]).used().to_vec())
    }

    /// An index as one word. One that needs two is out of every range.
    fn index(&mut self, handle: Id) -> Result<Number> {
        let index = self.number(handle)?;
        let &[low, high] = index.used() else { return Ok(index) };
        let (beyond, is_large) =
            (self.code.constant(u32::MAX), self.code.with_constant(Binary::NotEqual, high, 0));
        Ok(Number::word(Kind::U32, self.code.select(low, beyond, is_large)))
    }

    /// The words of those parts of `base`.
    fn extract(&mut self, base: Id, indices: &[u32]) -> Result<Vec<Value>> {
        let (words, layout) = (self.data(base)?, self.type_of(base)?);
        let mut extracted = Vec::new();
        for index in indices {
            let part = self.part(&layout, (*index).min(layout.count().saturating_sub(1)))?;
            extracted.extend(&words[part.offset_words as usize..][..part.layout.words as usize]);
        }
        Ok(extracted)
    }

    fn pick(&mut self, base: Id, index: Number) -> Result<Vec<Value>> {
        let count = self.type_of(base)?.count();
        let index = self.clamp_index(index, count);
        if let Some(index) = self.code.as_constant(index) {
            return self.extract(base, &[index]);
        }
        let words = self.data(base)?;
        let stride = words.len() / count as usize;
        let options =
            |word| [index].into_iter().chain(words.iter().copied().skip(word).step_by(stride));
        Ok((0..stride)
            .map(|word| self.code.pure(Action::Pick, options(word).collect(), 1)[0])
            .collect())
    }

    fn bitcast(&mut self, from: Id, to: Id) -> Result<Vec<Value>> {
        let words = self.data(from)?;
        let (from_halves, to_halves) =
            (self.type_of(from)?.has_halves, self.type_of(to)?.has_halves);
        let code = &mut self.code;
        Ok(match (from_halves, to_halves) {
            (true, false) => {
                let join = |&[low, high]: &[Value; 2]| {
                    let high = code.with_constant(Binary::ShiftLeft, high, 16);
                    code.unsigned(Binary::InclusiveOr, low, high)
                };
                words.as_chunks().0.iter().map(join).collect()
            }
            (false, true) => {
                let split = |word| {
                    [
                        code.with_constant(Binary::And, word, 0xffff),
                        code.with_constant(Binary::ShiftRight, word, 16),
                    ]
                };
                words.into_iter().flat_map(split).collect()
            }
            _ => words,
        })
    }
}
