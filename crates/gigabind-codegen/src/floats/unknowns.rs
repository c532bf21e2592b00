//! Decides which floats no compiler can know, and which therefore need not be made opaque at each use.
//!
//! Results of the library are unknown, and so is what comes from memory. A variable is unknown if all that is
//! stored in it is, so a constant is made opaque once, as it is stored, and a loop that uses it pays nothing.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use naga::proc::ExpressionKindTracker;
use naga::valid::FunctionInfo;
use naga::{
    Expression, Function, Handle, LocalVariable, MathFunction, Module, Scalar, Statement, Type,
};

use super::helper::{ELEMENTARY, Shape};
use crate::check::root;
use crate::generate::role_of;
use crate::statements::all_within;
use crate::text::Keyword;
use crate::{OutOfRange, Program, Role};

type Value = Handle<Expression>;

/// What a kernel's signature adds to what its shader shows.
#[derive(Clone, Debug, Default)]
pub struct Unknowns {
    /// The globals and the functions whose values always come from memory.
    sources: HashSet<String>,
    /// The globals that the kernel writes, and that are to be kept unknown.
    variables: HashSet<String>,
}

impl Program {
    /// What the float rules may rely on, if they apply to this kernel.
    pub fn unknowns(&self) -> Option<Unknowns> {
        let mut unknowns = Unknowns::default();
        for field in self.signature().fields.iter().filter(|it| !self.is_declared_by_shader(it)) {
            let (name, role) = (&field.name, role_of(field));
            if (role.reads_memory)(field) && field.out_of_range == OutOfRange::Fault {
                unknowns.sources.insert(format!("{name}_at"));
            }
            if field.role == Role::Element {
                unknowns.sources.insert(format!("gb_{name}_load"));
            }
            // With no loop, a store would cost as much as the uses that it spares.
            match field.is_writable() {
                _ if !role.has_variable => false,
                true => self.profile().has_own_loops && unknowns.variables.insert(name.clone()),
                false => unknowns.sources.insert(name.clone()),
            };
        }
        let shared =
            self.live().filter(|it| it.keyword == Keyword::Variable && it.mentions("workgroup"));
        unknowns.variables.extend(shared.map(|it| it.name.clone()));
        self.is_precise().then_some(unknowns)
    }
}

/// The values of one function.
pub(super) struct Values<'a> {
    module: &'a Module,
    function: &'a Function,
    info: &'a FunctionInfo,
    kinds: &'a ExpressionKindTracker,
    unknowns: &'a Unknowns,
    /// The locals that an answer has taken to be unknown.
    relied_on: RefCell<BTreeMap<Handle<LocalVariable>, Shape>>,
    /// Those of them whose stores are still to be looked at.
    newly_relied_on: RefCell<Vec<Handle<LocalVariable>>>,
    /// Vectors can share their parts, which would otherwise be visited once for each path to them.
    answers: RefCell<HashMap<Value, bool>>,
}

impl<'a> Values<'a> {
    pub(super) fn new(
        module: &'a Module,
        (function, info): (&'a Function, &'a FunctionInfo),
        kinds: &'a ExpressionKindTracker,
        unknowns: &'a Unknowns,
    ) -> Self {
        let (relied_on, newly_relied_on, answers) = Default::default();
        Self { module, function, info, kinds, unknowns, relied_on, newly_relied_on, answers }
    }

    /// Whether the host works it out when it sets the overrides. It may then start a variable, which a call may not.
    pub(super) fn is_override(&self, value: Value) -> bool {
        self.kinds.is_const_or_override(value) && !self.kinds.is_const(value)
    }

    pub(super) fn is_unknown(&self, value: Value) -> bool {
        let known = self.answers.borrow().get(&value).copied();
        let answer = known.unwrap_or_else(|| self.judge(value));
        self.answers.borrow_mut().insert(value, answer);
        answer
    }

    fn judge(&self, value: Value) -> bool {
        let is_source = |name: &Option<String>| {
            name.as_ref().is_some_and(|it| self.unknowns.sources.contains(it))
        };
        match self.function.expressions[value] {
            _ if self.is_override(value) => false,
            Expression::Binary { .. } => true,
            Expression::Math { fun, .. } => {
                matches!(fun, MathFunction::Sqrt | MathFunction::InverseSqrt | MathFunction::Dot)
                    || ELEMENTARY.contains(&fun)
            }
            Expression::Unary { expr: inner, .. }
            | Expression::Splat { value: inner, .. }
            | Expression::Swizzle { vector: inner, .. }
            | Expression::AccessIndex { base: inner, .. } => self.is_unknown(inner),
            Expression::Compose { ref components, .. } => {
                components.iter().all(|it| self.is_unknown(*it))
            }
            Expression::CallResult(callee) => is_source(&self.module.functions[callee].name),
            Expression::Load { pointer } => match *root(self.function, pointer) {
                Expression::LocalVariable(local) => {
                    let shape = self.plain_floats(self.function.local_variables[local].ty);
                    self.relied_on.borrow_mut().extend(shape.map(|shape| (local, shape)));
                    self.newly_relied_on.borrow_mut().extend(shape.map(|_| local));
                    shape.is_some()
                }
                Expression::GlobalVariable(global) => {
                    is_source(&self.module.global_variables[global].name)
                        || self.is_kept_unknown(pointer)
                }
                _ => false,
            },
            _ => false,
        }
    }

    /// The shape of `ty`, if it is a float or a vector of those that the library takes as they are.
    fn plain_floats(&self, ty: Handle<Type>) -> Option<Shape> {
        Shape::of(&self.module.types[ty].inner).filter(|it| is_plain(*it))
    }

    /// Whether `pointer` points into a variable that must only be given unknown values. An argument may
    /// point into any.
    fn is_kept_unknown(&self, pointer: Value) -> bool {
        match *root(self.function, pointer) {
            Expression::LocalVariable(local) => self.relied_on.borrow().contains_key(&local),
            Expression::GlobalVariable(global) => {
                let it = &self.module.global_variables[global];
                (self.plain_floats(it.ty).is_some() || it.space == naga::AddressSpace::WorkGroup)
                    && it.name.as_ref().is_some_and(|it| self.unknowns.variables.contains(it))
            }
            _ => true,
        }
    }

    /// The stores, as a pointer and a value, that would give such a variable what a compiler may know.
    pub(super) fn known_stores(&self) -> Vec<((Value, Value), Shape)> {
        let mut by_local = HashMap::<_, Vec<_>>::new();
        let mut open = Vec::new();
        for (statement, _) in all_within(&self.function.body) {
            let Statement::Store { pointer, value } = *statement else { continue };
            let shape = Shape::of(self.info[value].ty.inner_with(&self.module.types));
            let Some(store) = shape.filter(|it| is_plain(*it)).map(|it| ((pointer, value), it))
            else {
                continue;
            };
            match *root(self.function, pointer) {
                _ if self.is_kept_unknown(pointer) => open.push(store),
                Expression::LocalVariable(local) => by_local.entry(local).or_default().push(store),
                _ => {}
            }
        }
        // A stored value may rely on further locals, whose stores then count too.
        let mut known = Vec::new();
        while !open.is_empty() {
            known.extend(open.drain(..).filter(|((_, value), _)| !self.is_unknown(*value)));
            let locals = self.newly_relied_on.take();
            open.extend(locals.iter().filter_map(|local| by_local.remove(local)).flatten());
        }
        known
    }

    /// The locals that must start unknown. This comes after all other questions.
    pub(super) fn relied_on(&self) -> BTreeMap<Handle<LocalVariable>, Shape> {
        self.relied_on.take()
    }
}

fn is_plain(shape: Shape) -> bool {
    shape.columns.is_none() && [Scalar::F32, Scalar::F64].contains(&shape.scalar)
}
