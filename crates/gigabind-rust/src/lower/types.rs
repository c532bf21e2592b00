//! Types in WGSL, and values as one expression of them.

use gigabind_codegen::{Member, Scalar, Struct, Type};

use super::value::{Atom, Known, Value};
use super::{Lowerer, Result};
use crate::ir::{Constant, Kind, Ty};

impl Lowerer<'_> {
    /// `ty` has no references. The types of the fields are there from the start, under the names that codegen gives them.
    fn layout(&mut self, ty: &Ty) -> Type {
        if let Some(known) = self.layouts.get(ty) {
            return known.clone();
        }
        let layout = match ty.prim() {
            Some(prim) => Type::Scalar(prim.scalar()),
            None if ty.is_sequence() => {
                Type::array(self.layout(&ty.args[0]), ty.len().unwrap_or(1))
            }
            None => self.declare_struct(ty),
        };
        self.layouts.insert(ty.clone(), layout.clone());
        layout
    }

    fn declare_struct(&mut self, ty: &Ty) -> Type {
        let slots = self.items.slots(ty);
        if slots.is_empty() {
            return Type::Scalar(Scalar::Bool);
        }
        let member = |(slot, ty)| Member { name: format!("m{slot}"), ty: self.layout(ty) };
        let members = Vec::from_iter(slots.iter().enumerate().map(member));
        let name = self.code.name(&if ty.kind == Kind::Tuple {
            "Tuple".to_owned()
        } else {
            ty.to_string()
        });
        let list =
            Vec::from_iter(members.iter().map(|it| format!("{}: {}", it.name, it.ty.wgsl())));
        self.code.declarations.insert(format!("struct {name} {{ {} }}", list.join(", ")));
        Type::Struct(Struct { name, members })
    }

    /// Makes a field's type, and those in it, go by codegen's declarations.
    pub(super) fn adopt(&mut self, ty: &Ty, layout: &Type) {
        match layout {
            Type::Scalar(_) | Type::PaddedVec3 => {}
            Type::Array(element, _) => self.adopt(&ty.args[0], element),
            Type::Struct(it) => {
                self.code.taken.insert(it.name.clone());
                self.layouts.insert(ty.clone(), layout.clone());
                self.items
                    .slots(ty)
                    .iter()
                    .zip(&it.members)
                    .for_each(|(ty, member)| self.adopt(ty, &member.ty));
            }
        }
    }

    pub(super) fn wgsl(&mut self, ty: &Ty) -> String {
        self.layout(&ty.erased()).wgsl()
    }

    /// What follows a value of `ty` to name one of its slots, and the type of that.
    pub(super) fn slot_of(&mut self, ty: &Ty, slot: usize) -> (String, Ty) {
        match self.layout(ty) {
            Type::Struct(it) => {
                (format!(".{}", it.members[slot].name), self.items.slots(ty).swap_remove(slot))
            }
            _ => (format!("[{slot}]"), ty.args[0].clone()),
        }
    }

    pub(super) fn zero(&self, ty: &Ty) -> Value {
        match ty.prim() {
            Some(prim) => Atom::from_bits(0, prim).into(),
            None => Value::Parts(
                ty.clone(),
                self.items.slots(ty).iter().map(|it| self.zero(it)).collect(),
            ),
        }
    }

    pub(super) fn constant(&self, constant: &Constant, ty: &Ty) -> Value {
        match (constant, ty.prim()) {
            (Constant::Bits(bits), Some(prim)) => Atom::from_bits(*bits, prim).into(),
            (Constant::Bits(_), None) => self.zero(ty),
            (Constant::Parts(parts), _) => {
                let parts = parts
                    .iter()
                    .zip(self.items.slots(ty))
                    .map(|(part, ty)| self.constant(part, &ty));
                Value::Parts(ty.clone(), parts.collect())
            }
        }
    }

    /// `value` as one WGSL expression. A reference gives what it refers to.
    pub(super) fn atom(&mut self, value: Value) -> Result<Atom> {
        let (is_zero, is_constant) = (value.is_zero(), value.to_constant().is_some());
        let (ty, parts) = match self.force(value)? {
            Value::Atom(atom) => return Ok(atom),
            Value::Parts(ty, parts) => (ty, parts),
            _ => {
                return self.refuse(
                    "a device cannot keep this value in a variable",
                    "use it where it is made",
                );
            }
        };
        let mut texts = Vec::new();
        for part in parts.into_iter().filter(|_| !is_zero) {
            texts.push(self.atom(part)?.text);
        }
        let text = format!("{}({})", self.wgsl(&ty), texts.join(", "));
        Ok(if is_constant {
            Atom { known: Known::Constant, ..Atom::unknown(text, ty) }
        } else {
            self.pure(text, ty)
        })
    }

    /// The slots of `value`.
    pub(super) fn parts(&mut self, value: Value) -> Result<Vec<Value>> {
        match self.force(value)? {
            Value::Parts(_, parts) => Ok(parts),
            other => {
                let whole = self.atom(other)?;
                let slots = 0..self.items.slots(&whole.ty).len();
                let part = |slot| {
                    let (path, ty) = self.slot_of(&whole.ty, slot);
                    self.pure(format!("{whole}{path}"), ty).into()
                };
                Ok(slots.map(part).collect())
            }
        }
    }
}
