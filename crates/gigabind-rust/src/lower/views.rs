//! Reaches fields through the accessors that codegen gives every item kernel.

use gigabind_codegen::{COLUMNS_ACCESSOR, FAILED_FUNCTION, Field, Role};

use super::slices::{Element, Origin, Slice};
use super::value::{Atom, Value};
use super::{Lowerer, Purpose, Result};
use crate::ir::{Op, Prim, Ty, View};

pub(super) struct ViewField {
    pub field: Field,
    pub element: Ty,
    /// The length of a table, in rows if it is read by rows. Then that of a row.
    pub len: Option<Atom>,
    pub columns: Option<Atom>,
}

impl Lowerer<'_> {
    fn arguments_of(Element { row, index, .. }: &Element) -> String {
        row.as_ref().map_or(index.to_string(), |row| format!("{row}, {index}"))
    }

    /// Runs `access` with faults blamed on the code that named `element`.
    fn at_element<T>(
        &mut self,
        element: &Element,
        access: impl FnOnce(&mut Self, &str) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.at, element.at.clone());
        let outcome = access(self, &self.fields[element.field].field.name.clone());
        self.at = outer;
        outcome
    }

    pub(super) fn load(&mut self, element: &Element) -> Result<Atom> {
        self.at_element(element, |this, name| {
            this.note_access(element, false)?;
            let value = this.impure(
                format!("{name}_at({})", Self::arguments_of(element)),
                this.fields[element.field].element.clone(),
            );
            if let Some(bound) = &element.bound {
                this.stop_unless(&format!("{} < {bound}", element.index));
            }
            let is_row = this.fields[element.field].field.role == Role::Rows;
            if is_row && this.is_uniform() { this.broadcast(value) } else { Ok(value) }
        })
    }

    /// Writes the part of `element` that `path` names.
    pub(super) fn store(&mut self, element: &Element, path: &str, mut value: Atom) -> Result<()> {
        self.at_element(element, |this, name| {
            this.note_access(element, true)?;
            if this.group.is_some() && !path.is_empty() {
                let help = "a device stores whole elements, so copy the element, change it and assign it; or make its parts the elements";
                return this.refuse(format!("a lane cannot assign to a part of an element of `{name}`"), help);
            }
            this.code.note_write(name);
            let (arguments, ty) =
                (Self::arguments_of(element), this.fields[element.field].element.clone());
            this.once(|this| {
                if !path.is_empty() {
                    let old = this.impure(format!("{name}_at({arguments})"), ty.clone());
                    let whole = this.variable("element", &ty, Some(&old));
                    this.code.push(format!("{whole}{path} = {value};"));
                    value.text = whole;
                }
                this.located(format!("{name}_set({arguments}, {value});"), None);
            });
            Ok(())
        })
    }

    /// An item that has failed must not go on writing to a table, so its index becomes one that accessors drop.
    pub(super) fn unless_failed(&mut self, index: &Atom) -> Atom {
        if self.code.effects == self.code.effects_before_kernel || self.purpose == Purpose::Host {
            return index.clone();
        }
        self.pure(format!("select({index}, 0xffffffffu, {FAILED_FUNCTION}())"), Prim::Usize)
    }

    pub(super) fn view_method(
        &mut self,
        view: View,
        name: &str,
        mut arguments: Vec<Value>,
        ty: &Ty,
    ) -> Result<Value> {
        let receiver = self.force(arguments.remove(0))?;
        let Value::View(Some(field)) = receiver else {
            return self.lane_share(arguments.remove(0), name == "_share_row");
        };
        if view == View::Image {
            return self.image_method(field, name, arguments, ty);
        } else if name != "len" {
            self.note_use(field)?;
        }
        if view == View::Halo && name == "at" {
            arguments = self.parts(arguments.remove(0))?;
        }
        let mut atoms =
            arguments.into_iter().map(|it| self.atom(it)).collect::<Result<Vec<_>>>()?;
        let ViewField { field: Field { name: own, .. }, len, columns, .. } = &self.fields[field];
        let (own, len, columns) =
            (own.clone(), len.clone().unwrap_or(Atom::index(0)), columns.clone());
        match (view, name, columns) {
            (_, "len", _) => return Ok(len.into()),
            (View::Halo, "get", _) => return Ok(self.pure(own, ty.clone()).into()),
            (View::Rows, _, Some(columns)) => {
                self.check_index(&atoms[0], &len);
                return Ok(Value::Slice(Box::new(Slice::whole(
                    Origin::Field(field, atoms.pop()),
                    columns,
                ))));
            }
            (View::Scatter, _, columns) => return self.scatter(field, columns, atoms),
            (View::Unordered, ..) if self.is_repeated() => {
                return self.refuse(
                    format!("every lane of the team would call `{name}` here"),
                    "call it in one of the team's closures",
                );
            }
            (View::Atomic | View::Unordered, ..) => atoms[0] = self.unless_failed(&atoms[0]),
            _ => {}
        }
        let call = format!(
            "{own}_{name}({})",
            Vec::from_iter(atoms.iter().map(Atom::to_string)).join(", ")
        );
        if view != View::Halo {
            self.code.note_write(&own);
        }
        match view {
            View::Atomic => self.once(|this| this.located(call + ";", None)),
            View::Vec => self.located(call + ";", None),
            _ => return Ok(self.impure(call, ty.clone()).into()),
        }
        Ok(Value::unit())
    }

    /// `get`, or `set` if there is a value after the index.
    fn scatter(
        &mut self,
        field: usize,
        columns: Option<Atom>,
        mut arguments: Vec<Atom>,
    ) -> Result<Value> {
        let (mut index, value, mut row) = (arguments.remove(0), arguments.pop(), None);
        if value.is_some() {
            index = self.unless_failed(&index);
        }
        if let Some(columns) = columns {
            let columns = self.extreme(false, columns, Atom::index(1));
            row = Some(self.wrapping(Op::Div, index.clone(), columns.clone()));
            index = self.wrapping(Op::Rem, index, columns);
        }
        let element = Element { field, row, index, bound: None, at: self.at.clone() };
        match value {
            Some(value) => self.store(&element, "", value).map(|()| Value::unit()),
            None => self.load(&element).map(Value::Atom),
        }
    }

    /// The call that gives the length of a row of `field`, if it has rows.
    pub(super) fn row_length(field: &Field) -> Option<String> {
        match field.role {
            Role::Rows | Role::Ragged { .. } => Some(format!("{}_len()", field.name)),
            Role::Whole { rows: true } => Some(format!("{}_{COLUMNS_ACCESSOR}()", field.name)),
            _ => None,
        }
    }
}
