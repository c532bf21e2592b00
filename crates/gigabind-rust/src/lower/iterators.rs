//! Iterators. A whole chain is one counted loop, and each stage says how to get its item from the counter.

use std::rc::Rc;

use super::places::Place;
use super::slices::Origin;
use super::value::{Atom, Value};
use super::{Lowerer, Result};
use crate::ir::{Kind, Op, Prim, Ty};

#[derive(Clone)]
pub(super) struct Iter {
    pub counter: Counter,
    stage: Stage,
}

/// The values that the loop's counter takes. The start may lie past the end.
#[derive(Clone)]
pub(super) struct Counter {
    pub start: Atom,
    pub end: Atom,
    pub is_inclusive: bool,
    /// Whether the lanes of a team share them.
    pub is_shared: bool,
    is_filtered: bool,
    /// Whether its end only stands in for that of a range which has none.
    pub is_endless: bool,
}

#[derive(Clone)]
enum Stage {
    /// The counter itself.
    Range,
    /// A start, plus the counter times a step.
    RangeFrom(Atom, Atom),
    /// The element there, as an item of this type.
    Elements(Origin, Ty),
    Map(Rc<Iter>, Value),
    Filter(Rc<Iter>, Value),
    Zip(Rc<Iter>, Rc<Iter>),
    /// With the variable that counts, if items may have been filtered out.
    Enumerate(Rc<Iter>, Option<String>),
    /// The inner counter is this much, plus or minus so many steps.
    Strided {
        inner: Rc<Iter>,
        first: Atom,
        direction: Op,
        step: Atom,
    },
}

impl Counter {
    fn new(start: Atom, end: Atom) -> Self {
        Self {
            start,
            end,
            is_inclusive: false,
            is_shared: false,
            is_filtered: false,
            is_endless: false,
        }
    }

    fn up_to(count: Atom) -> Self {
        Self::new(Atom::integer(0, count.prim()), count)
    }
}

impl Iter {
    fn is_strided(&self) -> bool {
        match &self.stage {
            Stage::Map(inner, _) | Stage::Filter(inner, _) | Stage::Enumerate(inner, _) => {
                inner.is_strided()
            }
            other => matches!(other, Stage::Strided { .. }),
        }
    }

    /// Whether some of its items come from an array that is no variable, such as a literal.
    pub(super) fn has_listed_items(&self) -> bool {
        match &self.stage {
            Stage::Elements(origin, _) => {
                matches!(origin, Origin::Array(Place::Value(Value::Parts(..))))
            }
            Stage::Map(inner, _) | Stage::Enumerate(inner, _) | Stage::Strided { inner, .. } => {
                inner.has_listed_items()
            }
            Stage::Zip(a, b) => a.has_listed_items() || b.has_listed_items(),
            Stage::Range | Stage::RangeFrom(..) | Stage::Filter(..) => false,
        }
    }

    fn value(counter: Counter, stage: Stage) -> Value {
        Value::Iter(Rc::new(Self { counter, stage }))
    }
}

impl Lowerer<'_> {
    pub(super) fn range(start: Atom, end: Option<Atom>, is_inclusive: bool) -> Value {
        match end {
            Some(end) => {
                Iter::value(Counter { is_inclusive, ..Counter::new(start, end) }, Stage::Range)
            }
            None => {
                let (counter, step) = (
                    Counter::up_to(Atom::index(u32::MAX as usize)),
                    Atom::integer(1, start.prim()),
                );
                Iter::value(Counter { is_endless: true, ..counter }, Stage::RangeFrom(start, step))
            }
        }
    }

    /// A lane's share of `0..count`.
    pub(super) fn share(count: Atom) -> Value {
        Iter::value(Counter { is_shared: true, ..Counter::up_to(count) }, Stage::Range)
    }

    /// An iterator over an array or a slice, whose items are of type `item`.
    pub(super) fn iterate(&mut self, source: Value, item: &Ty) -> Result<Value> {
        let slice = self.as_slice(Self::referent(source))?;
        Ok(Iter::value(
            Counter::new(slice.start, slice.end),
            Stage::Elements(slice.origin, item.clone()),
        ))
    }

    pub(super) fn iter_of(&mut self, value: Value) -> Result<Rc<Iter>> {
        match self.force(value)? {
            Value::Iter(iter) => Ok(iter),
            _ => self.refuse(
                "a device cannot iterate over this",
                "write the whole chain in one expression",
            ),
        }
    }

    /// How many values `counter` takes, as a `usize` or a `u64`.
    fn count(&mut self, Counter { start, end, is_inclusive, .. }: &Counter) -> Atom {
        let prim = if start.prim().bits() == 64 { Prim::U64 } else { Prim::Usize };
        let top = self.extreme(false, end.clone(), start.clone());
        let most = top.range().1 - start.range().0;
        let [top, bottom] = [top, start.clone()].map(|it| self.integer_cast(it, prim));
        let span = self.wrapping(Op::Sub, top, bottom).between(0, most);
        if !is_inclusive {
            return span;
        }
        let fits = self.compare(Op::Ne, span.clone(), Atom::integer(*prim.values().end(), prim));
        self.require(
            &fits,
            "a device cannot count the items of a range that has every value of its type",
        );
        let has_any = self.compare(Op::Le, start.clone(), end.clone());
        let last = self.integer_cast(has_any, prim);
        self.wrapping(Op::Add, span, last)
    }

    /// `count` of the items of `inner`, from the one at `first` on.
    fn strided(inner: Rc<Iter>, count: Atom, first: Atom, direction: Op, step: Atom) -> Value {
        let counter = Counter { is_filtered: inner.counter.is_filtered, ..Counter::up_to(count) };
        Iter::value(counter, Stage::Strided { inner, first, direction, step })
    }

    /// A method of `Iterator` that has no body.
    pub(super) fn iterator_method(
        &mut self,
        name: &str,
        mut arguments: Vec<Value>,
    ) -> Result<Value> {
        let (inner, argument) =
            (self.iter_of(arguments.remove(0))?, arguments.pop().unwrap_or_else(Value::unit));
        let counter = inner.counter.clone();
        match name {
            "map" => return Ok(Iter::value(counter, Stage::Map(inner, argument))),
            "filter" => {
                return Ok(Iter::value(
                    Counter { is_filtered: true, ..counter },
                    Stage::Filter(inner, argument),
                ));
            }
            "zip" => return self.iter_of(argument).and_then(|other| self.zip(inner, other)),
            "contains" => return self.contains(&inner, argument),
            _ if counter.start.prim().scalar().is_float() => {
                return self.refuse("a range of floats has no items", "count in integers");
            }
            "enumerate" => {
                let variable = counter
                    .is_filtered
                    .then(|| self.variable("position", &Prim::Usize.into(), Some(&Atom::index(0))));
                return Ok(Iter::value(counter, Stage::Enumerate(inner, variable)));
            }
            _ => {}
        }
        let count = self.count(&counter);
        let [zero, one] = [0, 1].map(|it| Atom::integer(it, count.prim()));
        if name == "rev" {
            let last = self.wrapping(Op::Sub, count.clone(), one.clone());
            return Ok(Self::strided(inner, count, last, Op::Sub, one));
        }
        let amount = self.atom(argument).map(|it| self.integer_cast(it, count.prim()))?;
        if name == "step_by" {
            let is_positive = self.compare(Op::Ne, amount.clone(), zero.clone());
            self.require(&is_positive, "a step or a chunk size is zero");
        }
        if counter.is_endless && name != "take" {
            let Stage::RangeFrom(start, step) = &inner.stage else {
                return self.refuse(
                    format!("a kernel cannot have `{name}` here, as the chain has no end"),
                    &format!("put `{name}` first"),
                );
            };
            let distance = self.steps(amount, step);
            return Ok(Iter::value(
                counter,
                match name {
                    "step_by" => Stage::RangeFrom(start.clone(), distance),
                    _ => Stage::RangeFrom(
                        self.integer_operation(Op::Add, start.clone(), distance),
                        step.clone(),
                    ),
                },
            ));
        } else if name == "step_by" {
            let step = self.extreme(false, amount, one);
            let steps = self.builtin(
                "div_ceil",
                std::slice::from_ref(&step.ty),
                vec![count.into(), step.clone().into()],
                &step.ty,
            )?;
            return Ok(Self::strided(inner, self.atom(steps)?, zero, Op::Add, step));
        }
        let taken = self.extreme(true, count.clone(), amount);
        Ok(match name {
            "take" => Self::strided(inner, taken, zero, Op::Add, one),
            _ => Self::strided(
                inner,
                self.wrapping(Op::Sub, count, taken.clone()),
                taken,
                Op::Add,
                one,
            ),
        })
    }

    /// `count` times `step`, in the type of `step`.
    fn steps(&mut self, count: Atom, step: &Atom) -> Atom {
        let count = self.integer_cast(count, step.prim());
        self.integer_operation(Op::Mul, count, step.clone())
    }

    fn zip(&mut self, a: Rc<Iter>, b: Rc<Iter>) -> Result<Value> {
        let (mut sides, [left, right]) = ([Rc::clone(&a), Rc::clone(&b)], [&a.counter, &b.counter]);
        if left.start.text != right.start.text
            || left.start.ty != right.start.ty
            || left.is_inclusive
            || right.is_inclusive
        {
            let prim = if left.start.prim().bits().max(right.start.prim().bits()) == 64 {
                Prim::U64
            } else {
                Prim::Usize
            };
            for side in &mut sides {
                let count = self.count(&side.counter);
                let (count, [zero, one]) =
                    (self.integer_cast(count, prim), [0, 1].map(|it| Atom::integer(it, prim)));
                *side = self.iter_of(Self::strided(Rc::clone(side), count, zero, Op::Add, one))?;
            }
        }
        let (is_endless, [a, b]) = (left.is_endless && right.is_endless, sides);
        let end = self.extreme(true, a.counter.end.clone(), b.counter.end.clone());
        Ok(Iter::value(
            Counter { is_endless, ..Counter::new(a.counter.start.clone(), end) },
            Stage::Zip(a, b),
        ))
    }

    fn contains(&mut self, Iter { counter, stage }: &Iter, value: Value) -> Result<Value> {
        if let Stage::RangeFrom(start, _) = stage {
            return self.binary(Op::Le, start.clone().into(), value);
        }
        let is_past_start = self.binary(Op::Le, counter.start.clone().into(), value.clone())?;
        let is_before_end = self.binary(
            if counter.is_inclusive { Op::Le } else { Op::Lt },
            value,
            counter.end.clone().into(),
        )?;
        self.binary(Op::BitAnd, is_past_start, is_before_end)
    }

    /// The item of `iter` where its counter is `at`. If a filter drops that, the loop goes on with the next.
    pub(super) fn item(&mut self, iter: &Iter, at: Atom) -> Result<Value> {
        let Counter { start, end, is_inclusive, .. } = &iter.counter;
        let at = at.between(start.range().0, end.range().1 - i128::from(!is_inclusive));
        self.less.extend((!is_inclusive).then(|| (at.text.clone(), end.text.clone())));
        Ok(match &iter.stage {
            Stage::Range => at.into(),
            Stage::RangeFrom(start, step) => {
                let distance = self.steps(at, step);
                self.integer_operation(Op::Add, start.clone(), distance).into()
            }
            Stage::Elements(origin, ty) => {
                let place = self.element(origin, at, None)?;
                if ty.kind == Kind::Mut { self.borrow(place, ty)? } else { self.read(place)? }
            }
            Stage::Map(inner, convert) => {
                self.item(inner, at).and_then(|it| self.call_closure(convert.clone(), vec![it]))?
            }
            Stage::Filter(inner, test) => {
                let item = self.item(inner, at)?;
                let reference = if let Value::Ref(_) = item {
                    Value::Ref(Box::new(Place::Value(item.clone())))
                } else {
                    item.clone()
                };
                let passes = self
                    .call_closure(test.clone(), vec![reference])
                    .and_then(|it| self.atom(it))?;
                self.code.push(format!("if !{passes} {{ continue; }}"));
                item
            }
            Stage::Zip(a, b) => {
                let parts = vec![
                    self.item_with_no_effect(a, at.clone(), "zip")?,
                    self.item_with_no_effect(b, at, "zip")?,
                ];
                self.pair(parts)
            }
            Stage::Enumerate(inner, variable) => {
                let item = self.item(inner, at.clone())?;
                let position = self.position(at, start, variable.as_deref());
                self.pair(vec![position.into(), item])
            }
            Stage::Strided { inner, first, direction, step } => {
                let (origin, distance) =
                    (&inner.counter.start, self.wrapping(Op::Mul, at, step.clone()));
                let offset = self.wrapping(*direction, first.clone(), distance);
                let offset = self.integer_cast(offset, origin.prim());
                let at = self.wrapping(Op::Add, origin.clone(), offset);
                if *direction == Op::Sub && inner.is_strided() {
                    self.item_with_no_effect(inner, at, "rev")?
                } else {
                    self.item(inner, at)?
                }
            }
        })
    }

    /// The same where the host may also run the closures of `iter` for items that `method` drops.
    fn item_with_no_effect(&mut self, iter: &Iter, at: Atom, method: &str) -> Result<Value> {
        let (since, item) = (self.code.mark(), self.item(iter, at)?);
        if self.code.has_outer_write(since) {
            return self.refuse(
                format!("a closure before `{method}` cannot change anything outside it"),
                "do that in the body of a `for` loop",
            );
        }
        Ok(item)
    }

    /// How many items have come before the one where the counter is `at`.
    fn position(&mut self, at: Atom, start: &Atom, variable: Option<&str>) -> Atom {
        if let Some(variable) = variable {
            let position = self.pure(variable, Prim::Usize);
            self.code.push(format!("{variable}++;"));
            return position;
        }
        let (prim, most) = (
            if at.prim().bits() == 64 { Prim::U64 } else { Prim::Usize },
            at.range().1 - start.range().0,
        );
        let [at, start] = [at, start.clone()].map(|it| self.integer_cast(it, prim));
        let position = self.wrapping(Op::Sub, at, start).between(0, most);
        self.cast(position, Prim::Usize)
    }

    fn pair(&mut self, parts: Vec<Value>) -> Value {
        let type_of = |mut value: &Value| loop {
            match value {
                Value::Ref(place) if let Place::Value(inner) = &**place => value = inner,
                Value::Ref(place) => break Self::type_at(place).cloned(),
                Value::Atom(Atom { ty, .. }) | Value::Parts(ty, _) => break Some(ty.clone()),
                // Such a pair is only ever taken apart.
                _ => break None,
            }
        };
        Value::Parts(
            Kind::Tuple.of(parts.iter().map(|it| type_of(it).unwrap_or_else(Ty::unit))),
            parts,
        )
    }
}
