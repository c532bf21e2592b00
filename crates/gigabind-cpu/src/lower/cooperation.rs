//! The statements through which invocations work together: barriers, atomics and subgroups.

use naga::{AtomicFunction as Atomic, BallotFindBitOrder, Barrier, BinaryOperator as Binary};
use naga::{CollectiveOperation, Direction, Expression, GatherMode, Handle, MathFunction as Math};
use naga::{Statement, SubgroupOperation as Combine};

use super::number::Number;
use super::pointer::{Place, Pointer};
use super::{Lowerer, Result};
use crate::SUBGROUP_SIZE;
use crate::code::{Action, CheckKind, SubgroupAction, Value};
use crate::ops::{Kind, Op, functions, operators};

impl Lowerer<'_> {
    pub(super) fn cooperate(&mut self, statement: &Statement) -> Result<()> {
        // Atomics count too: a workgroup may wait for an earlier one, which then must not wait with it.
        self.cooperates = true;
        let (result, words) = match *statement {
            Statement::ControlBarrier(barrier) => {
                self.meet(barrier);
                (None, Vec::new())
            }
            Statement::MemoryBarrier(_) => (None, self.code.ordered(Action::Fence, Vec::new(), 0)),
            Statement::WorkGroupUniformLoad { pointer, result } => {
                self.meet(Barrier::WORK_GROUP);
                let pointer = self.pointer(pointer)?;
                (Some(result), self.load(&pointer)?)
            }
            Statement::Atomic { pointer, fun, value, result } => {
                (result, self.atomic(pointer, fun, value)?)
            }
            Statement::SubgroupBallot { result, predicate } => {
                let vote = predicate.map(|it| self.word(it)).transpose()?;
                let zero = self.code.constant(0);
                (Some(result), vec![self.ballot(vote), zero, zero, zero])
            }
            Statement::SubgroupBallotFindBit { order, argument, result } => {
                let ballot = self.word(argument)?;
                (Some(result), vec![self.find_bit(ballot, order)?])
            }
            Statement::SubgroupGather { mode, argument, result } => {
                let (source, words) = (self.source_lane(mode)?, self.data(argument)?);
                let action = Action::Subgroup(SubgroupAction::Shuffle);
                let shuffle = |word| self.code.ordered(action, vec![word, source], 1)[0];
                (Some(result), words.into_iter().map(shuffle).collect())
            }
            Statement::SubgroupCollectiveOperation { op, collective_op, argument, result } => {
                let numbers = self.numbers(argument)?.into_iter();
                let combined = numbers.map(|it| self.combine(op, collective_op, it));
                let combined = combined.collect::<Result<Vec<_>>>()?;
                (Some(result), self.words_for(result, &combined)?)
            }
            ref other => return Err(self.unsupported_variant(other)),
        };
        if let Some(result) = result {
            self.define(result, words);
        }
        Ok(())
    }

    /// Lanes move in lockstep, so they have all met already.
    fn meet(&mut self, barrier: Barrier) {
        let size = self.workgroup_size.iter().product();
        let lanes = if barrier == Barrier::SUB_GROUP { SUBGROUP_SIZE } else { size };
        let orders_workgroup_memory = barrier.intersects(Barrier::WORK_GROUP | Barrier::SUB_GROUP);
        let orders_tables = barrier.contains(Barrier::STORAGE);
        self.check(CheckKind::Barrier { lanes, orders_workgroup_memory, orders_tables }, &[]);
        if barrier.intersects(Barrier::STORAGE | Barrier::TEXTURE) {
            self.code.ordered(Action::Fence, Vec::new(), 0);
        }
    }

    fn atomic(
        &mut self,
        pointer: Handle<Expression>,
        function: Atomic,
        value: Handle<Expression>,
    ) -> Result<Vec<Value>> {
        let (pointer, value) = (self.pointer(pointer)?, self.number(value)?);
        let binary = |operator| operators::binary(operator, value.kind);
        let mut expected = None;
        let op = match function {
            Atomic::Add => binary(Binary::Add),
            Atomic::Subtract => binary(Binary::Subtract),
            Atomic::And => binary(Binary::And),
            Atomic::ExclusiveOr => binary(Binary::ExclusiveOr),
            Atomic::InclusiveOr => binary(Binary::InclusiveOr),
            Atomic::Min => functions::componentwise(Math::Min, value.kind),
            Atomic::Max => functions::componentwise(Math::Max, value.kind),
            Atomic::Exchange { compare: None } => Some(operators::exchange(value.kind)),
            Atomic::Exchange { compare: Some(compare) } => {
                expected = Some(self.number(compare)?);
                Some(operators::compare_exchange(value.kind))
            }
        };
        let op = op.ok_or_else(|| self.unsupported_variant(&function))?;
        let operands = [value.used(), expected.as_ref().map_or(&[], Number::used)].concat();
        let mut words = self.update(&pointer, op, &operands);
        if let Some(expected) = expected {
            let [low, high] = [0, words.len() - 1]
                .map(|at| self.code.unsigned(Binary::Equal, words[at], expected.words[at]));
            words.push(self.code.unsigned(Binary::And, low, high));
        }
        Ok(words)
    }

    /// Applies `op` to the atomic at `pointer` and to `operands`, and gives the words that it held.
    pub(super) fn update(
        &mut self,
        pointer: &Pointer,
        op: &'static Op,
        operands: &[Value],
    ) -> Vec<Value> {
        let Place { space, address, offset, .. } = self.places(pointer).swap_remove(0);
        self.rule_out_sweeping(space);
        let inputs = [&[address], operands].concat();
        self.code.ordered(
            Action::Update { space, offset, op },
            inputs,
            pointer.layout.words as usize,
        )
    }

    fn ballot(&mut self, vote: Option<Value>) -> Value {
        let vote = vote.unwrap_or_else(|| self.code.constant(1));
        self.code.ordered(Action::Subgroup(SubgroupAction::Ballot), vec![vote], 1)[0]
    }

    fn find_bit(&mut self, ballot: Value, order: BallotFindBitOrder) -> Result<Value> {
        let function = match order {
            BallotFindBitOrder::Lsb => Math::FirstTrailingBit,
            BallotFindBitOrder::Msb => Math::FirstLeadingBit,
        };
        Ok(self.function(function, &[Number::word(Kind::U32, ballot)])?.words[0])
    }

    /// The machine takes it modulo the size of a subgroup.
    fn source_lane(&mut self, mode: GatherMode) -> Result<Value> {
        let (operator, operand) = match mode {
            GatherMode::BroadcastFirst => {
                let active = self.ballot(None);
                return self.find_bit(active, BallotFindBitOrder::Lsb);
            }
            GatherMode::Broadcast(lane) | GatherMode::Shuffle(lane) => return self.word(lane),
            GatherMode::QuadBroadcast(lane) => {
                let (quad, lane) =
                    (self.code.with_constant(Binary::And, Value::LANE, !3), self.word(lane)?);
                return Ok(self.code.unsigned(Binary::Add, quad, lane));
            }
            GatherMode::ShuffleDown(delta) => (Binary::Add, self.word(delta)?),
            GatherMode::ShuffleUp(delta) => (Binary::Subtract, self.word(delta)?),
            GatherMode::ShuffleXor(mask) => (Binary::ExclusiveOr, self.word(mask)?),
            GatherMode::QuadSwap(Direction::X) => (Binary::ExclusiveOr, self.code.constant(1)),
            GatherMode::QuadSwap(Direction::Y) => (Binary::ExclusiveOr, self.code.constant(2)),
            GatherMode::QuadSwap(Direction::Diagonal) => {
                (Binary::ExclusiveOr, self.code.constant(3))
            }
        };
        Ok(self.code.unsigned(operator, Value::LANE, operand))
    }

    fn combine(
        &mut self,
        how: Combine,
        collective: CollectiveOperation,
        number: Number,
    ) -> Result<Number> {
        let kind = number.kind;
        let binary = |operator| operators::binary(operator, kind);
        let [least, most] = kind.extremes();
        let (op, identity) = match how {
            Combine::All => (binary(Binary::And), kind.encode(1.0)),
            Combine::And => (binary(Binary::And), kind.encode(-1.0)),
            Combine::Any | Combine::Or => (binary(Binary::InclusiveOr), [0; 2]),
            Combine::Xor => (binary(Binary::ExclusiveOr), [0; 2]),
            Combine::Add => (binary(Binary::Add), [0; 2]),
            Combine::Mul => (binary(Binary::Multiply), kind.encode(1.0)),
            Combine::Min => (functions::componentwise(Math::Min, kind), most),
            Combine::Max => (functions::componentwise(Math::Max, kind), least),
        };
        let op = op.ok_or_else(|| self.unsupported_variant(&how))?;
        let inputs = [number.used(), self.constant_words(kind, identity).used()].concat();
        let action = Action::Subgroup(SubgroupAction::Combine(op, collective));
        Ok(Number::new(kind, &self.code.ordered(action, inputs, kind.words())))
    }
}
