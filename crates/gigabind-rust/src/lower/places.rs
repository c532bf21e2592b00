//! Where values lie, and how they are read and written there.

use super::slices::Element;
use super::value::{Atom, FROM_BITS, Value};
use super::{Lowerer, Result};
use crate::ir::{ExprId, ExprKind, Kind, LocalId, Ty, View};

#[derive(Clone)]
pub(super) enum Place {
    /// A temporary, or a variable that never changes.
    Value(Value),
    /// A WGSL variable or a part of one.
    Variable(String, Ty),
    /// An element of a field, what follows it to name a part, and the type of that part.
    Element(Box<Element>, String, Ty),
}

/// A constant array of more elements is declared once, and not wherever it is indexed.
const MOST_INLINE_ELEMENTS: u32 = 16;

impl Lowerer<'_> {
    pub(super) fn place(&mut self, id: ExprId) -> Result<Place> {
        let function = self.current();
        let expr = &function.function().body.exprs[id];
        match expr.kind {
            ExprKind::Local(local) => {
                let place =
                    self.frames[self.frame].locals[local].clone().ok_or(super::Halt::Diverged)?;
                if matches!(&place, Place::Variable(name, _) if self.is_shared(name)) {
                    self.locate(expr);
                }
                Ok(place)
            }
            ExprKind::Deref(reference) => self.eval(reference).map(Self::referent),
            ExprKind::Slot(base, slot) => self.place(base).map(|base| self.slot(base, slot)),
            ExprKind::Index(base, lane)
                if function.function().body.exprs[lane].ty.kind == Kind::View(View::Lane) =>
            {
                let (values, _) = (self.eval(base)?, self.eval(lane)?);
                let Value::PerLane(name, ty) = self.force(values)? else {
                    return self
                        .refuse("a device cannot find these values", "index the variable itself");
                };
                Ok(Place::Variable(name, ty))
            }
            ExprKind::Index(base, index) => {
                let (base, index) = (self.place(base)?, self.eval_index(index)?);
                self.locate(expr);
                let slice = self.as_slice(base)?;
                self.index(&slice, index)
            }
            ExprKind::Subslice(base, start, end, is_inclusive) => {
                let base = self.place(base)?;
                let (start, end) = (
                    start.map(|it| self.eval_atom(it)).transpose()?,
                    end.map(|it| self.eval_atom(it)).transpose()?,
                );
                self.locate(expr);
                let slice = self.as_slice(base)?;
                Ok(Place::Value(Value::Slice(Box::new(self.subslice(
                    slice,
                    start,
                    end,
                    is_inclusive,
                )))))
            }
            _ => self.eval(id).map(Place::Value),
        }
    }

    pub(super) fn referent(reference: Value) -> Place {
        if let Value::Ref(place) = reference { *place } else { Place::Value(reference) }
    }

    pub(super) fn slot(&mut self, base: Place, slot: usize) -> Place {
        match base {
            Place::Value(Value::Parts(_, mut parts)) => Place::Value(parts.swap_remove(slot)),
            Place::Value(Value::Atom(Atom { text, ty, .. })) | Place::Variable(text, ty) => {
                let (path, ty) = self.slot_of(&ty, slot);
                Place::Variable(text + &path, ty)
            }
            Place::Element(element, path, ty) => {
                let (step, ty) = self.slot_of(&ty, slot);
                Place::Element(element, path + &step, ty)
            }
            Place::Value(other) => Place::Value(other),
        }
    }

    /// The element at `index` of an array, with no check.
    pub(super) fn array_element(&mut self, array: Place, index: &Atom) -> Result<Place> {
        let len = Self::type_at(&array).and_then(Ty::len).unwrap_or(1);
        if let Some(slot) = index.value() {
            // If it is out of range, the item has failed.
            return Ok(self.slot(array, slot.min(i128::from(len) - 1) as usize));
        }
        Ok(match array {
            Place::Variable(text, ty) => {
                Place::Variable(format!("{text}[{index}]"), ty.args[0].clone())
            }
            Place::Element(element, path, ty) => {
                Place::Element(element, format!("{path}[{index}]"), ty.args[0].clone())
            }
            Place::Value(value) => {
                let mut array = self.atom(value)?;
                if array.is_constant()
                    && len > MOST_INLINE_ELEMENTS
                    && !array.text.contains(FROM_BITS)
                {
                    let name =
                        format!("table_{:x}", gigabind_codegen::fingerprint::text(0, &array.text));
                    self.code.declarations.insert(format!("var<private> {name} = {array};"));
                    array.text = name;
                }
                Place::Variable(format!("{array}[{index}]"), array.ty.args[0].clone())
            }
        })
    }

    pub(super) fn type_at(place: &Place) -> Option<&Ty> {
        match place {
            Place::Value(Value::Atom(Atom { ty, .. }) | Value::Parts(ty, _))
            | Place::Variable(_, ty)
            | Place::Element(.., ty) => Some(ty),
            Place::Value(_) => None,
        }
    }

    pub(super) fn read(&mut self, place: Place) -> Result<Value> {
        Ok(match place {
            Place::Value(value) => value,
            Place::Variable(text, ty) if self.is_shared(&text) => self.read_shared(&text, &ty)?,
            Place::Variable(text, ty) => self.pure(text, ty).into(),
            Place::Element(element, path, ty) => {
                let whole = self.load(&element)?;
                if path.is_empty() { whole } else { self.pure(format!("{whole}{path}"), ty) }.into()
            }
        })
    }

    /// What lies behind all the references of `value`.
    pub(super) fn force(&mut self, mut value: Value) -> Result<Value> {
        while let Value::Ref(place) = value {
            value = self.read(*place)?;
        }
        Ok(value)
    }

    pub(super) fn write(&mut self, place: Place, value: Value) -> Result<()> {
        if let Place::Variable(text, ty) = &place
            && self.is_shared(text)
        {
            return self.write_shared(text, ty, value);
        }
        let value = self.atom(value)?;
        match place {
            Place::Variable(text, _) => {
                self.note_assignment(&text)?;
                self.code.note_write(&text);
                self.code.push(format!("{text} = {value};"));
            }
            Place::Element(element, path, _) => self.store(&element, &path, value)?,
            Place::Value(_) => {
                return self.refuse(
                    "a kernel cannot assign to a part of this value",
                    "keep its parts in variables of their own",
                );
            }
        }
        Ok(())
    }

    /// A tuple that holds more than data has no variable, so a write to a part of it would be lost.
    fn check_mutable(&self, ty: &Ty) -> Result<()> {
        if ty.kind == Kind::View(View::Lane) {
            return self.refuse(
                "a kernel cannot change a `Lane`",
                "copy its `x`, `y` or `z` to a variable",
            );
        } else if ty.kind == Kind::Tuple && !ty.is_data() {
            return self.refuse(
                format!("a kernel cannot change a `{ty}`"),
                "keep its parts in variables of their own",
            );
        }
        Ok(())
    }

    /// The place that `id` names, for a `&mut`. A part of a temporary is copied, as only a `let` holds that.
    pub(super) fn mutable_place(&mut self, id: ExprId) -> Result<Place> {
        let (function, mut root, place) = (self.current(), id, self.place(id)?);
        let exprs = &function.function().body.exprs;
        while let ExprKind::Slot(base, _) | ExprKind::Index(base, _) = exprs[root].kind {
            root = base;
        }
        match exprs[root].kind {
            ExprKind::Local(_) | ExprKind::Deref(_) | ExprKind::Subslice(..) => Ok(place),
            _ => self.read(place).map(Place::Value),
        }
    }

    /// A reference of type `ty` to `place`.
    pub(super) fn borrow(&mut self, place: Place, ty: &Ty) -> Result<Value> {
        let is_mutable = ty.kind == Kind::Mut;
        if is_mutable {
            self.check_mutable(&ty.args[0])?;
        }
        let place = match place {
            Place::Value(value @ Value::Ref(_)) if !ty.args[0].is_data() || !is_mutable => {
                Place::Value(value)
            }
            Place::Value(value) if is_mutable && ty.args[0].is_data() => {
                let value = self.atom(value)?;
                let name = self.variable("temporary", &value.ty, Some(&value));
                self.note_variable(&name, None);
                Place::Variable(name, value.ty)
            }
            Place::Value(value) => return Ok(value),
            Place::Element(ref element, ..) if is_mutable => {
                self.check_element(element);
                place
            }
            // Copying an array would cost more than what is then read of it.
            Place::Variable(_, ref ty)
                if is_mutable
                    || ty.contains(&|it| matches!(it, Kind::Array | Kind::Declared(..))) =>
            {
                place
            }
            _ => return self.read(place),
        };
        Ok(Value::Ref(Box::new(place)))
    }

    /// Starts the variable `local` of the current frame, with no value if it is assigned later.
    pub(super) fn define(&mut self, local: LocalId, value: Option<Value>) -> Result<()> {
        let function = self.current();
        let declared = &function.function().body.locals[local];
        let ty = self.concrete(&declared.ty);
        if declared.is_mutable {
            self.check_mutable(&ty)?;
        }
        let place = match value {
            Some(value) if !declared.is_mutable || !ty.is_data() => Place::Value(value),
            _ if self.must_share(local) => return self.define_shared(local, value, 0),
            _ => {
                let value = value.map(|it| self.atom(it)).transpose()?;
                let name = self.variable(&declared.name, &ty, value.as_ref());
                self.note_variable(&name, Some(local));
                Place::Variable(name, ty.erased())
            }
        };
        self.frames[self.frame].locals[local] = Some(place);
        Ok(())
    }
}
