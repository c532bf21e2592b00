//! Workgroup memory: the variables that are declared outside the phases, and assigned inside one.
//!
//! A store to one component of a vector may rewrite the rest. So a variable in which lanes assign scalars is *split*: it holds arrays
//! where other values have vectors.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::code::root_of;
use super::contention::is_contended;
use super::groups::LANE_INDEX;
use super::places::Place;
use super::value::{Atom, Value};
use super::{Lowerer, Result};
use crate::ir::{ExprId, ExprKind, Item, LocalId, Ty};

/// A variable in Rust: its function, and its number there.
pub(super) type VariableKey = (*const Item, LocalId);

/// The WGSL variables that the uniform code has declared.
#[derive(Default)]
pub(super) struct Variables {
    shared: HashSet<String>,
    /// Those of them that hold vectors, and are not split.
    with_vectors: HashMap<String, Option<VariableKey>>,
    /// Those of which each lane has a copy. A temporary has no key.
    private: HashMap<String, Option<VariableKey>>,
}

impl Lowerer<'_> {
    fn key_of(&self, local: LocalId) -> VariableKey {
        (Rc::as_ptr(&self.frames[self.frame].function), local)
    }

    pub(super) fn must_share(&self, local: LocalId) -> bool {
        self.is_uniform() && self.facts.shared.contains(&self.key_of(local))
    }

    pub(super) fn is_shared(&self, place: &str) -> bool {
        self.group.as_ref().is_some_and(|it| it.variables.shared.contains(root_of(place)))
    }

    /// Notes the variable `name` of a `local` or a temporary.
    pub(super) fn note_variable(&mut self, name: &str, local: Option<LocalId>) {
        let key = local.map(|it| self.key_of(it));
        if let Some(group) = self.group.as_mut().filter(|it| it.phase.is_none()) {
            group.variables.private.insert(name.to_owned(), key);
        }
    }

    /// A phase that assigns a variable of the uniform code makes it workgroup memory, when the kernel is lowered again.
    pub(super) fn note_assignment(&mut self, place: &str) -> Result<()> {
        match self
            .group
            .as_ref()
            .filter(|it| it.phase.is_some())
            .and_then(|it| it.variables.private.get(root_of(place)))
        {
            Some(&Some(key)) => self.facts.shared.extend([key]),
            Some(None) => {
                return self.refuse(
                    "a phase cannot assign to a temporary of the workgroup",
                    "keep that in a `let mut`",
                );
            }
            None => {}
        }
        Ok(())
    }

    fn shared_type(&mut self, ty: &Ty) -> String {
        if ty.is_sequence() {
            return format!("array<{}, {}>", self.shared_type(&ty.args[0]), ty.len().unwrap_or(1));
        }
        let (own, slots) = (self.wgsl(ty), self.items.slots(ty));
        if slots.is_empty() {
            return own;
        }
        let mut member = |(slot, ty): (usize, &Ty), of: &Ty| {
            format!("{}: {}", &self.slot_of(of, slot).0[1..], self.shared_type(ty))
        };
        let members = Vec::from_iter(slots.iter().enumerate().map(|it| member(it, ty))).join(", ");
        self.code.declarations.insert(format!("struct gb_Shared_{own} {{ {members} }}"));
        format!("gb_Shared_{own}")
    }

    fn declare_shared(&mut self, hint: &str, ty: &Ty, key: Option<VariableKey>) -> String {
        let (name, [split, plain]) = (self.code.name(hint), [self.shared_type(ty), self.wgsl(ty)]);
        let has_vectors = split != plain && key.is_none_or(|it| !self.facts.split.contains(&it));
        self.code
            .declarations
            .insert(format!("var<workgroup> {name}: {};", if has_vectors { plain } else { split }));
        if let Some(group) = &mut self.group {
            group.variables.shared.insert(name.clone());
            group.variables.with_vectors.extend(has_vectors.then(|| (name.clone(), key)));
        }
        name
    }

    fn has_vectors(&self, place: &str) -> bool {
        self.group.as_ref().is_some_and(|it| it.variables.with_vectors.contains_key(root_of(place)))
    }

    /// Notes that several lanes store a `ty` in the variable of `place` at once.
    fn note_stores(&mut self, place: &str, ty: &Ty) {
        let key =
            self.group.as_ref().and_then(|it| *it.variables.with_vectors.get(root_of(place))?);
        self.facts.split.extend(key.filter(|_| ty.prim().is_some()));
    }

    /// Starts the variable `local` with `value` in each of its elements that lie `depth` arrays deep.
    pub(super) fn define_shared(
        &mut self,
        local: LocalId,
        value: Option<Value>,
        depth: usize,
    ) -> Result<()> {
        let function = self.current();
        let declared = &function.function().body.locals[local];
        let ty = self.concrete(&declared.ty).erased();
        let name = self.declare_shared(&declared.name, &ty, Some(self.key_of(local)));
        self.frames[self.frame].locals[local] = Some(Place::Variable(name.clone(), ty.clone()));
        // Workgroup memory starts as zeros.
        let Some(value) = value.filter(|it| !it.is_zero() || self.loop_depth() > 0) else {
            return Ok(());
        };
        let types =
            Vec::from_iter(std::iter::successors(Some(&ty), |it| it.args.first()).take(depth + 1));
        let lens = types[..depth].iter().map(|it| u64::from(it.len().unwrap_or(1)));
        let (at, count) =
            (self.code.name("at"), lens.clone().fold(1, u64::saturating_mul).min(u32::MAX.into()));
        let mut stride = count;
        let path = String::from_iter(lens.map(|len| {
            stride = (stride / len).max(1);
            format!("[{at} / {stride}u % {len}u]")
        }));
        let (value, lanes) = (self.force(value)?, self.group.as_ref().map_or(1, |it| it.lanes()));
        self.code
            .push(format!("for (var {at} = {LANE_INDEX}; {at} < {count}u; {at} += {lanes}u) {{"));
        self.note_stores(&name, types[depth]);
        self.store_shared(&(name + &path), types[depth], value)?;
        self.code.push("}");
        self.code.push("workgroupBarrier();");
        Ok(())
    }

    /// `let mut local = value;` for workgroup memory. The lanes share the work of a `[element; N]`.
    pub(super) fn fill_shared(&mut self, local: LocalId, mut value: ExprId) -> Result<()> {
        let (function, mut depth) = (self.current(), 0);
        while let ExprKind::Repeat(element) = function.function().body.exprs[value].kind {
            (value, depth) = (element, depth + 1);
        }
        let value = self.eval(value)?;
        self.define_shared(local, Some(value), depth)
    }

    /// Prints code that has no barrier, as not every lane may run it.
    fn store_shared(&mut self, place: &str, ty: &Ty, value: Value) -> Result<()> {
        let (has_vectors, group) = (self.has_vectors(place), self.group.take());
        let outcome = match has_vectors {
            true => self.atom(value).map(|it| self.located(format!("{place} = {it};"), None)),
            false => self.store_scalars(place, ty, value),
        };
        self.group = group;
        outcome
    }

    fn store_scalars(&mut self, place: &str, ty: &Ty, value: Value) -> Result<()> {
        if let Some(len) =
            ty.len().filter(|it| ty.is_sequence() && *it > super::expr::MOST_UNROLLED)
        {
            let (array, at) = (self.atom(value)?, self.code.name("at"));
            self.code.push(format!("for (var {at} = 0u; {at} < {len}u; {at}++) {{"));
            let element = self.pure(format!("{array}[{at}]"), ty.args[0].clone());
            self.store_scalars(&format!("{place}[{at}]"), &ty.args[0], element.into())?;
            self.code.push("}");
        } else if self.items.slots(ty).is_empty() {
            let value = self.atom(value)?;
            self.located(format!("{place} = {value};"), None);
        } else {
            for (slot, part) in self.parts(value)?.into_iter().enumerate() {
                let (step, ty) = self.slot_of(ty, slot);
                self.store_scalars(&(place.to_owned() + &step), &ty, part)?;
            }
        }
        Ok(())
    }

    pub(super) fn write_shared(&mut self, place: &str, ty: &Ty, value: Value) -> Result<()> {
        let value = self.force(value)?;
        self.code.note_write(place);
        let Some(phase) = self.phase_mut() else {
            self.code.push(format!("if {LANE_INDEX} == 0u {{"));
            self.store_shared(place, ty, value)?;
            self.code.push("}");
            self.code.push("workgroupBarrier();");
            return Ok(());
        };
        phase.uses_workgroup_memory = true;
        let (is_update, start) = (phase.reads.iter().any(|it| it == place), phase.start);
        if is_update
            && self.group.as_ref().is_some_and(|it| it.lanes() > 1)
            && is_contended(place, self.code.texts(), start, |it| self.is_shared(it))
        {
            let name = root_of(place).rsplit_once('_').map_or("", |it| it.0);
            let help = "use `group.sum`, `min` or `max`; give each lane its own with `group.per_lane`; or count in a field that is `atomic`";
            return self.refuse(format!("several lanes could update `{name}` at once"), help);
        }
        self.note_stores(place, ty);
        self.store_shared(place, ty, value)
    }

    pub(super) fn read_shared(&mut self, place: &str, ty: &Ty) -> Result<Value> {
        let loaded = match self.phase_mut() {
            Some(phase) => {
                phase.uses_workgroup_memory = true;
                phase.reads.push(place.to_owned());
                self.impure(place, ty.clone())
            }
            None => {
                self.note_uniform_read();
                self.impure(format!("workgroupUniformLoad(&{place})"), ty.clone())
            }
        };
        if self.has_vectors(place) { Ok(loaded.into()) } else { self.with_vectors(loaded) }
    }

    /// `value` as other variables hold it.
    fn with_vectors(&mut self, value: Atom) -> Result<Value> {
        let ty = value.ty.clone();
        if self.shared_type(&ty) == self.wgsl(&ty) {
            return Ok(value.into());
        } else if ty.is_sequence() {
            return self.array(&ty, false, |this, at| {
                let element = this.pure(format!("{value}[{at}]"), ty.args[0].clone());
                this.with_vectors(element)
            });
        }
        let parts = self
            .parts(value.into())?
            .into_iter()
            .map(|it| self.atom(it).and_then(|it| self.with_vectors(it)));
        Ok(Value::Parts(ty, parts.collect::<Result<_>>()?))
    }

    /// `value`, which is the same for every lane, in a form that a browser knows to be so.
    pub(super) fn broadcast(&mut self, value: Atom) -> Result<Atom> {
        let (name, ty) = (self.declare_shared("same", &value.ty, None), value.ty.clone());
        self.write_shared(&name, &ty, value.into())?;
        Ok(self.impure(format!("workgroupUniformLoad(&{name})"), ty))
    }
}
