//! Writes steps, and leaves out those whose results it knows already.

use naga::{BinaryOperator as Binary, MathFunction as Math};
use rustc_hash::FxHashMap;

use crate::code::{Action, Node, Step, Value};
use crate::ops::{Kind, Law, Op, functions, operators};

/// How early a value is known.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    Constant(u32),
    Dispatch,
    /// `rise` is what it likely gains from one lane to the next.
    Batch {
        loop_depth: usize,
        rise: Option<u32>,
    },
}

type Recipe = (Action, Vec<Value>);

pub(super) struct Builder {
    pub prologue: Vec<Node>,
    /// The innermost list of nodes that is being written.
    pub body: Vec<Node>,
    pub loop_depth: usize,
    /// All that have been written, needed or not.
    pub steps: usize,
    origins: Vec<Origin>,
    /// The results that every lane here has computed.
    known: FxHashMap<Recipe, Vec<Value>>,
    /// Those of `known` that lapse with the branch they are in, oldest first.
    scoped: Vec<Recipe>,
}

impl Builder {
    pub(super) fn new() -> Self {
        let rising = |rise| Origin::Batch { loop_depth: 0, rise: Some(rise) };
        let mut origins = vec![rising(0); Value::GIVEN];
        origins[Value::LANE.index()] = rising(1);
        Value::GRID.iter().for_each(|value| origins[value.index()] = Origin::Dispatch);
        Self {
            prologue: Vec::new(),
            body: Vec::new(),
            loop_depth: 0,
            steps: 0,
            origins,
            known: FxHashMap::default(),
            scoped: Vec::new(),
        }
    }

    pub(super) fn values(&self) -> usize {
        self.origins.len()
    }

    pub(super) fn fresh(&mut self) -> Value {
        self.origins.push(Origin::Batch { loop_depth: self.loop_depth, rise: None });
        Value(self.origins.len() as u32 - 1)
    }

    pub(super) fn constant(&mut self, word: u32) -> Value {
        let value = self.pure(Action::Constant(word), Vec::new(), 1)[0];
        self.origins[value.index()] = Origin::Constant(word);
        value
    }

    pub(super) fn as_constant(&self, value: Value) -> Option<u32> {
        match self.origins[value.index()] {
            Origin::Constant(word) => Some(word),
            _ => None,
        }
    }

    /// Whether a loop that is not open here computed `value`, so that later iterations overwrite it.
    pub(super) fn is_from_inner_loop(&self, value: Value) -> bool {
        matches!(self.origins[value.index()], Origin::Batch { loop_depth, .. } if loop_depth > self.loop_depth)
    }

    /// What `value` likely gains from one lane to the next. It only guides speed.
    pub(super) fn rise(&self, value: Value) -> Option<u32> {
        match self.origins[value.index()] {
            Origin::Batch { rise, .. } => rise,
            _ => Some(0),
        }
    }

    fn rise_of(&self, (action, inputs): &Recipe) -> Option<u32> {
        let rises = inputs.iter().map(|it| self.rise(*it)).collect::<Option<Vec<_>>>()?;
        let law = if let Action::Compute(op) = action { op.law } else { Law::None };
        match (law, &rises[..]) {
            _ if rises.iter().all(|rise| *rise == 0) => Some(0),
            (Law::Add | Law::Extreme { .. }, &[a, b]) => a.checked_add(b),
            (Law::Subtract, &[a, b]) => a.checked_sub(b),
            (Law::Multiply, &[a, 0]) => a.checked_mul(self.as_constant(inputs[1])?),
            (Law::ShiftLeft, &[a, 0]) => {
                a.checked_mul(1_u32.wrapping_shl(self.as_constant(inputs[1])?))
            }
            (Law::ShiftRight, &[a, 0]) => {
                let divisor = 1_u32.wrapping_shl(self.as_constant(inputs[1])?);
                a.is_multiple_of(divisor).then(|| a / divisor)
            }
            _ => None,
        }
    }

    pub(super) fn scope(&self) -> usize {
        self.scoped.len()
    }

    /// Forgets what was computed since [`scope`](Self::scope), as some lanes skip that.
    pub(super) fn close(&mut self, scope: usize) {
        for recipe in self.scoped.drain(scope..) {
            self.known.remove(&recipe);
        }
    }

    pub(super) fn push(&mut self, action: Action, inputs: Vec<Value>, outputs: Vec<Value>) {
        self.steps += 1;
        self.body.push(Node::Step(Step { action, inputs, outputs }));
    }

    /// A step that must run just here.
    pub(super) fn ordered(
        &mut self,
        action: Action,
        inputs: Vec<Value>,
        count: usize,
    ) -> Vec<Value> {
        let outputs: Vec<_> = (0..count).map(|_| self.fresh()).collect();
        self.push(action, inputs, outputs.clone());
        outputs
    }

    /// A step whose results depend on its inputs alone.
    pub(super) fn pure(&mut self, action: Action, inputs: Vec<Value>, count: usize) -> Vec<Value> {
        let recipe = (action, inputs);
        if let Some(outputs) = self.known.get(&recipe) {
            return outputs.clone();
        }
        let outputs = self.ordered(action, recipe.1.clone(), count);
        if recipe.1.iter().any(|it| matches!(self.origins[it.index()], Origin::Batch { .. })) {
            let origin = Origin::Batch { loop_depth: self.loop_depth, rise: self.rise_of(&recipe) };
            outputs.iter().for_each(|it| self.origins[it.index()] = origin);
            self.scoped.push(recipe.clone());
        } else {
            outputs.iter().for_each(|it| self.origins[it.index()] = Origin::Dispatch);
            self.prologue.extend(self.body.pop());
        }
        self.known.insert(recipe, outputs.clone());
        outputs
    }

    pub(super) fn compute(&mut self, op: &'static Op, inputs: Vec<Value>) -> Vec<Value> {
        let constants: Option<Vec<_>> = inputs.iter().map(|it| self.as_constant(*it)).collect();
        if let Some(constants) = constants {
            return (op.once)(&constants)[..op.outputs]
                .iter()
                .map(|it| self.constant(*it))
                .collect();
        }
        match self.simplify(op.law, &inputs) {
            Some(value) => vec![value],
            None => self.pure(Action::Compute(op), inputs, op.outputs),
        }
    }

    fn simplify(&mut self, law: Law, inputs: &[Value]) -> Option<Value> {
        if let (Law::Select, &[reject, accept, condition]) = (law, inputs) {
            let holds = if reject == accept { 0 } else { self.as_constant(condition)? };
            return Some(if holds == 0 { reject } else { accept });
        }
        let &[mut a, mut b] = inputs else { return None };
        let commutes = matches!(law, Law::Add | Law::Multiply | Law::And | Law::Or);
        if commutes && self.as_constant(a).is_some() {
            (a, b) = (b, a);
        }
        let word = self.as_constant(b)?;
        let (operator, operand) = match (law, word) {
            (Law::Add | Law::Subtract | Law::Or | Law::ShiftLeft | Law::ShiftRight, 0)
            | (Law::And, u32::MAX) => return Some(a),
            (Law::Multiply | Law::And, 0) => return Some(b),
            _ if !word.is_power_of_two() => return None,
            (Law::Multiply, _) => (Binary::ShiftLeft, word.ilog2()),
            (Law::Divide, _) => (Binary::ShiftRight, word.ilog2()),
            (Law::Remainder, _) => (Binary::And, word - 1),
            _ => return None,
        };
        Some(self.with_constant(operator, a, operand))
    }

    /// Arithmetic on `u32`, which has every operator.
    pub(super) fn unsigned(&mut self, operator: Binary, a: Value, b: Value) -> Value {
        operators::binary(operator, Kind::U32).map_or(a, |op| self.compute(op, vec![a, b])[0])
    }

    pub(super) fn with_constant(&mut self, operator: Binary, a: Value, word: u32) -> Value {
        let b = self.constant(word);
        self.unsigned(operator, a, b)
    }

    pub(super) fn at_most(&mut self, a: Value, most: u32) -> Value {
        let inputs = vec![a, self.constant(most)];
        functions::componentwise(Math::Min, Kind::U32).map_or(a, |op| self.compute(op, inputs)[0])
    }

    pub(super) fn select(&mut self, reject: Value, accept: Value, condition: Value) -> Value {
        self.compute(operators::select(), vec![reject, accept, condition])[0]
    }
}
