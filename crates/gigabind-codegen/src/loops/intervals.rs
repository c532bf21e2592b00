//! The values that the 32-bit integers of a function can have.

use std::ops::RangeInclusive;

use naga::valid::FunctionInfo;
use naga::{
    Arena, BinaryOperator as Binary, Expression, Function, Handle, Literal, MathFunction, Module,
    Scalar, Statement, TypeInner, UnaryOperator,
};

/// A parameter or a length is small if its size is below this. Sums of a few small ones cannot overflow.
pub const SMALL_BOUND: i64 = 1 << 29;

#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    pub low: i64,
    pub high: i64,
    is_signed: bool,
    /// A bit for each of the assumptions that it comes from.
    pub sources: u64,
}

impl Interval {
    fn full(is_signed: bool) -> Self {
        let (low, high) =
            if is_signed { (i32::MIN.into(), i32::MAX.into()) } else { (0, u32::MAX.into()) };
        Self { low, high, is_signed, sources: 0 }
    }

    /// The least and the greatest value of its type.
    pub(super) fn limits(self) -> (i64, i64) {
        let full = Self::full(self.is_signed);
        (full.low, full.high)
    }

    pub(super) fn constant(self) -> Option<i64> {
        (self.low == self.high).then_some(self.low)
    }
}

/// Indexed by expression.
pub(super) struct Intervals(Vec<Option<Interval>>);

/// A global or a function whose value is within a range.
#[derive(Clone, Debug)]
pub struct Assumption {
    pub(crate) name: String,
    pub(crate) is_function: bool,
    pub(crate) values: RangeInclusive<i64>,
}

impl Assumption {
    pub(crate) fn small(name: &str, is_function: bool) -> Self {
        Self { name: name.to_owned(), is_function, values: -SMALL_BOUND..=SMALL_BOUND }
    }
}

/// What holds outside a function.
pub(super) struct Surroundings<'a> {
    pub module: &'a Module,
    /// At most 64 count.
    pub assumptions: &'a [Assumption],
    /// The results of the functions before it.
    pub results: &'a [Option<Interval>],
}

impl Intervals {
    pub(super) fn new(outside: &Surroundings, function: &Function, info: &FunctionInfo) -> Self {
        let mut intervals = Self(Vec::with_capacity(function.expressions.len()));
        for (handle, _) in function.expressions.iter() {
            let full = match *info[handle].ty.inner_with(&outside.module.types) {
                TypeInner::Scalar(Scalar::U32) => Some(Interval::full(false)),
                TypeInner::Scalar(Scalar::I32) => Some(Interval::full(true)),
                _ => None,
            };
            intervals.0.push(full.map(|full| {
                let found = intervals.exact(outside, &function.expressions, handle, full);
                // What may wrap can be anything.
                let fitting = found.filter(|it| it.0 >= full.low && it.1 <= full.high);
                fitting.map_or(full, |(low, high, sources)| Interval { low, high, sources, ..full })
            }));
        }
        intervals
    }

    pub(super) fn of(&self, value: Handle<Expression>) -> Option<Interval> {
        self.0[value.index()]
    }

    /// The result of `function`, if all it does is work that out.
    pub(super) fn result(&self, function: &Function) -> Option<Interval> {
        let is_plain = |it: &&Statement| matches!(it, Statement::Emit(_) | Statement::Call { .. });
        match function.body.iter().find(|it| !is_plain(it))? {
            Statement::Return { value } => self.of((*value)?),
            _ => None,
        }
    }

    /// The least and the greatest value with no wrapping, and its sources.
    fn exact(
        &self,
        outside: &Surroundings,
        arena: &Arena<Expression>,
        value: Handle<Expression>,
        full: Interval,
    ) -> Option<(i64, i64, u64)> {
        let (module, parts) = (outside.module, |it: Interval| (it.low, it.high, it.sources));
        let assumed = |name: &Option<String>, is_function: bool| {
            let mut assumptions = (0..64).zip(outside.assumptions);
            let (bit, it) = assumptions
                .find(|(_, it)| (Some(&it.name), it.is_function) == (name.as_ref(), is_function))?;
            Some((full.low.max(*it.values.start()), *it.values.end(), 1 << bit))
        };
        match arena[value] {
            Expression::Load { pointer } => match arena[pointer] {
                Expression::GlobalVariable(global) => {
                    assumed(&module.global_variables[global].name, false)
                }
                _ => None,
            },
            Expression::Override(it) => assumed(&module.overrides[it].name, false),
            Expression::CallResult(callee) => match outside.results[callee.index()] {
                Some(result) if result.constant().is_some() => Some(parts(result)),
                result => assumed(&module.functions[callee].name, true).or(result.map(parts)),
            },
            Expression::As { expr, .. } | Expression::Bitcast { expr, .. } => {
                self.of(expr).map(parts)
            }
            Expression::Unary { op: UnaryOperator::Negate, expr } => {
                self.of(expr).map(|it| (-it.high, -it.low, it.sources))
            }
            Expression::Binary { op, left, right } => {
                let (left, right) = (self.of(left)?, self.of(right)?);
                binary(op, left, right).map(|(low, high)| (low, high, left.sources | right.sources))
            }
            Expression::Math { fun, arg, arg1: Some(other), arg2, .. } => {
                let (a, b) = (self.of(arg)?, self.of(other)?);
                let (above, sources) =
                    ((a.low.max(b.low), a.high.max(b.high)), a.sources | b.sources);
                match (fun, arg2.and_then(|it| self.of(it))) {
                    (MathFunction::Min, _) => Some((a.low.min(b.low), a.high.min(b.high), sources)),
                    (MathFunction::Max, _) => Some((above.0, above.1, sources)),
                    (MathFunction::Clamp, Some(c)) if b.high <= c.low => {
                        Some((above.0.min(c.low), above.1.min(c.high), sources | c.sources))
                    }
                    _ => None,
                }
            }
            _ => integer_constant(module, arena, value).map(|it| (it, it, 0)),
        }
    }
}

fn binary(operator: Binary, a: Interval, b: Interval) -> Option<(i64, i64)> {
    let is_natural = a.low >= 0 && b.low >= 0;
    match operator {
        Binary::Add => Some((a.low + b.low, a.high + b.high)),
        Binary::Subtract => Some((a.low - b.high, a.high - b.low)),
        Binary::Multiply => {
            let corners = [a.low, a.high].map(|x| [b.low, b.high].map(|y| x.saturating_mul(y)));
            Some((*corners.as_flattened().iter().min()?, *corners.as_flattened().iter().max()?))
        }
        Binary::Divide if b.low > 0 => Some(((a.low / b.low).min(0), (a.high / b.low).max(0))),
        Binary::Modulo if is_natural && b.low > 0 => Some((0, b.high - 1)),
        Binary::And if is_natural => Some((0, a.high.min(b.high))),
        Binary::ShiftRight if is_natural && b.high < 32 => Some((0, a.high >> b.low)),
        _ => None,
    }
}

/// naga has folded every constant expression to a literal, or to the name of one.
pub(crate) fn integer_constant(
    module: &Module,
    arena: &Arena<Expression>,
    value: Handle<Expression>,
) -> Option<i64> {
    match arena[value] {
        Expression::Literal(Literal::U32(value)) => Some(value.into()),
        Expression::Literal(Literal::I32(value)) => Some(value.into()),
        Expression::ZeroValue(_) => Some(0),
        Expression::Constant(it) => {
            integer_constant(module, &module.global_expressions, module.constants[it].init)
        }
        _ => None,
    }
}
