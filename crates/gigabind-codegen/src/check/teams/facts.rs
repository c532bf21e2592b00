//! Finds out what differs at each call and each store of a kernel that has teams.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use naga::{
    BinaryOperator, Block, Expression, Function, Handle, MathFunction, Module, Span, Statement,
};

use crate::check::uniformity::{Frame, Observer, Outcome, Rules, Search, Split};
use crate::generate::{TEAM_LANE, TEAM_OPERATIONS, TEAM_SIZE, changes_field, helper_names};
use crate::statements::all_within;
use crate::{Field, Program};

/// What a function of the shader is to a team.
#[derive(Clone, Copy)]
pub(super) enum Callee<'a> {
    Lane,
    Size,
    Operation(&'static str),
    /// A field's accessor, and its suffix.
    Accessor(&'a Field, &'a str),
}

pub(super) struct Callees<'a> {
    known: HashMap<Handle<Function>, Callee<'a>>,
    /// The team's operations, and the functions that come to call one.
    combining: HashSet<Handle<Function>>,
}

impl<'a> Callees<'a> {
    pub(super) fn new(program: &'a Program, module: &'a Module) -> Self {
        let mut callees = Self { known: HashMap::new(), combining: HashSet::new() };
        // naga puts a function after those that it calls.
        for (handle, function) in module.functions.iter() {
            let callee = function.name.as_ref().and_then(|name| callee(program, name));
            if matches!(callee, Some(Callee::Operation(_))) || callees.combines(&function.body) {
                callees.combining.insert(handle);
            }
            callees.known.extend(callee.map(|it| (handle, it)));
        }
        callees
    }

    pub(super) fn of(&self, statement: &Statement) -> Option<Callee<'a>> {
        let Statement::Call { function, .. } = statement else { return None };
        self.known.get(function).copied()
    }

    fn combines(&self, block: &Block) -> bool {
        all_within(block).any(|(statement, _)| match statement {
            Statement::Call { function, .. } => self.combining.contains(function),
            _ => false,
        })
    }
}

fn callee<'a>(program: &'a Program, name: &'a str) -> Option<Callee<'a>> {
    let is_operation =
        |it: &&str| name.strip_prefix("gb_").is_some_and(|rest| rest.starts_with(*it));
    let mut fields = program.signature().fields.iter();
    match name {
        _ if program.declared(name).is_some() => None,
        TEAM_LANE => Some(Callee::Lane),
        TEAM_SIZE => Some(Callee::Size),
        _ => TEAM_OPERATIONS.into_iter().find(is_operation).map(Callee::Operation).or_else(|| {
            let field = fields.find(|field| helper_names(field).iter().any(|it| it == name))?;
            Some(Callee::Accessor(field, &name[field.name.len() + 1..]))
        }),
    }
}

/// The difference that one search follows.
#[derive(Clone, Copy)]
pub(super) enum Subject<'a> {
    /// Between the lanes of a team.
    Lanes,
    /// The same, but a value in doubt differs.
    PossibleLanes,
    /// What is worked out from `team_lane()`, and not just chosen by it.
    LaneNumber,
    /// Between teams of different sizes, as the first lane sees it.
    Sizes,
    /// What each lane has gathered in a loop that steps by the team's size, until the lanes combine it.
    Shares { lanes: &'a Facts, sizes: &'a Facts },
}

/// What has differed at a statement, on any visit.
#[derive(Clone, Copy, Default)]
pub(super) struct Fact {
    pub indices: bool,
    /// What a call writes or combines, what a store adds to its variable, or else what it stores.
    pub value: bool,
    pub is_split: bool,
}

/// They are kept by the statement's place in the text.
#[derive(Default)]
pub(super) struct Facts(HashMap<Option<Range<usize>>, Fact>);

impl Facts {
    pub(super) fn find(
        (module, kernel): (&Module, &Function),
        callees: &Callees,
        subject: Subject,
    ) -> (Self, Outcome) {
        let rules = Rules {
            follows_pointers: true,
            follows_control: !matches!(subject, Subject::LaneNumber | Subject::Shares { .. }),
            trusts_elements: !matches!(subject, Subject::PossibleLanes),
        };
        let mut search =
            Search::new(module, rules, Recorder { callees, subject, facts: Self::default() });
        let outcome = search.run(kernel, Vec::new());
        (search.observer.facts, outcome)
    }

    /// `None` if the kernel never comes there.
    pub(super) fn get(&self, span: Span) -> Option<Fact> {
        self.0.get(&span.to_range()).copied()
    }

    pub(super) fn at(&self, span: Span) -> Fact {
        self.get(span).unwrap_or_default()
    }
}

/// What a store of `value` through `pointer` adds to what was there, or takes from it.
pub(super) fn increment(
    function: &Function,
    pointer: Handle<Expression>,
    value: Handle<Expression>,
) -> Option<Handle<Expression>> {
    let expressions = &function.expressions;
    let is_old = |it: Handle<Expression>| matches!(expressions[it], Expression::Load { pointer: from } if expressions[from] == expressions[pointer]);
    match expressions[value] {
        Expression::Binary { op: BinaryOperator::Add | BinaryOperator::Subtract, left, right }
            if is_old(left) =>
        {
            Some(right)
        }
        Expression::Binary { op: BinaryOperator::Add, left, right } if is_old(right) => Some(left),
        Expression::Math { fun: MathFunction::Fma, arg, arg2: Some(old), .. } if is_old(old) => {
            Some(arg)
        }
        _ => None,
    }
}

struct Recorder<'a> {
    callees: &'a Callees<'a>,
    subject: Subject<'a>,
    facts: Facts,
}

impl Observer for Recorder<'_> {
    fn observe(
        &mut self,
        frame: &Frame,
        statement: &Statement,
        span: Span,
        split: Split,
    ) -> Option<bool> {
        let any = |values: &[Handle<Expression>]| values.iter().any(|it| frame.varies(*it));
        let callee = self.callees.of(statement);
        let (indices, value) = match (statement, callee) {
            (&Statement::Store { pointer, value }, _) => {
                (false, frame.varies(increment(frame.function, pointer, value).unwrap_or(value)))
            }
            (Statement::Call { arguments, .. }, Some(callee)) => {
                let values =
                    !matches!(callee, Callee::Accessor(_, suffix) if !changes_field(suffix));
                let (indices, value) =
                    arguments.split_at(arguments.len().saturating_sub(values.into()));
                (any(indices), any(value))
            }
            _ => return None,
        };
        let fact = self.facts.0.entry(span.to_range()).or_default();
        fact.indices |= indices;
        fact.value |= value;
        fact.is_split |= split.is_some();
        Some(match callee? {
            Callee::Lane => !matches!(self.subject, Subject::Sizes | Subject::Shares { .. }),
            Callee::Size => matches!(self.subject, Subject::Sizes),
            Callee::Operation(_) => false,
            Callee::Accessor(..) => indices || value,
        })
    }

    /// A loop in which the lanes combine values takes a row a team's width at a time, and so covers all of it.
    fn ignores_exits(&self, body: &Block) -> bool {
        matches!(self.subject, Subject::Sizes) && self.callees.combines(body)
    }

    fn distrusts_stores(&self, statement: &Statement) -> bool {
        let (Subject::Shares { lanes, sizes }, Statement::Loop { body, continuing, .. }) =
            (self.subject, statement)
        else {
            return false;
        };
        // The update of a `while` loop ends the block that holds its body.
        let inner = body
            .iter()
            .filter_map(|it| if let Statement::Block(it) = it { Some(it) } else { None });
        let mut statements = inner.chain([body, continuing]).flat_map(Block::span_iter);
        let steps_by_size = |(statement, span): (&Statement, &Span)| {
            matches!(statement, Statement::Store { .. })
                && sizes.at(*span).value
                && !lanes.at(*span).value
        };
        statements.any(steps_by_size) && !self.callees.combines(body)
    }
}
