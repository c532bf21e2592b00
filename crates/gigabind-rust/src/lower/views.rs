//! Reaches fields through the accessors that codegen gives every item kernel.

use std::collections::HashMap;

use gigabind_codegen::{COLUMNS_ACCESSOR, FAILED_FUNCTION, Field, Role};

use super::slices::{Element, Origin, Slice};
use super::value::{Atom, Value};
use super::{Lowerer, Result};
use crate::ir::{Op, Prim, Ty, View};

pub(super) struct ViewField {
    pub field: Field,
    pub element: Ty,
    /// The length of a table, in rows if it is read by rows. Then that of a row.
    pub len: Option<Atom>,
    pub columns: Option<Atom>,
}

/// On the host a team is one thread. Its lanes give the same result as long as none reads what another writes.
#[derive(Default)]
pub(super) struct Team {
    /// The index that the lane is working on, inside one of the team's loops.
    own_index: Option<String>,
    /// Each access to a field that is written: the field, whether it writes, and whether it is at that index.
    accesses: Vec<(usize, bool, bool)>,
    /// For each table that the lanes write, the index of the one loop in which they may.
    writing_loops: HashMap<usize, String>,
    /// Whether the team's loop is inside another loop.
    may_run_again: bool,
}

impl Lowerer<'_> {
    pub(super) fn enter_lane(&mut self, index: &Atom) {
        let (may_run_again, team) = (self.loop_depth() > 1, self.team.get_or_insert_default());
        (team.own_index, team.may_run_again) = (Some(index.text.clone()), may_run_again);
    }

    pub(super) fn leave_lane(&mut self) {
        self.team.get_or_insert_default().own_index = None;
    }

    /// A lane's share of a count, or of the indices of a row that the team is to write.
    fn lane_share(&mut self, whole: Value, is_row: bool) -> Result<Value> {
        if !self.is_repeated() {
            return self.refuse(
                "one lane runs this closure, so it cannot use the team",
                "write a plain loop here",
            );
        } else if !is_row {
            return self.atom(whole).map(Self::share);
        }
        match self.as_slice(Self::referent(whole))? {
            Slice { origin: Origin::Field(..), len, .. } => Ok(Self::share(len)),
            _ => self.refuse(
                "each lane has its own copy of this array, so the team cannot write it together",
                "write a plain loop, or give the field `rows`",
            ),
        }
    }

    /// Whether every lane of a team runs this code.
    fn is_repeated(&self) -> bool {
        self.team.as_ref().is_some_and(|it| it.own_index.is_none())
    }

    /// Lanes that go together must agree, or some would miss a barrier.
    pub(super) fn has_failed(&self) -> String {
        if self.is_repeated() {
            format!("(team_max(u32({FAILED_FUNCTION}())) != 0u)")
        } else {
            format!("{FAILED_FUNCTION}()")
        }
    }

    fn note_access(&mut self, Element { field, index, .. }: &Element, writes: bool) -> Result<()> {
        let ViewField { field: Field { name, role, access, .. }, .. } = &self.fields[*field];
        let Some(team) = self.team.as_mut().filter(|_| *access != gigabind_codegen::Access::Read)
        else {
            return Ok(());
        };
        let is_own = team
            .own_index
            .as_ref()
            .is_some_and(|it| *it == index.text || writes && role.is_table());
        team.accesses.push((*field, writes, is_own));
        let has = |writes, is_own| team.accesses.contains(&(*field, writes, is_own));
        let is_stray = writes && !is_own && team.own_index.is_some();
        let is_scattered = role.is_table() && has(true, true) && has(false, true);
        // Lanes do not wait for each other after a loop, so a later one could overtake its writes.
        let mut is_written_again = |own: &String| {
            team.may_run_again
                || team.writing_loops.entry(*field).or_insert_with(|| own.clone()) != own
        };
        let is_overtaken =
            writes && role.is_table() && team.own_index.as_ref().is_some_and(&mut is_written_again);
        if is_stray
            || is_overtaken
            || is_scattered
            || has(true, true) && has(false, false)
            || has(true, false) && (has(false, false) || has(false, true) || has(true, true))
        {
            let help = if role.is_table() {
                "write a table in one of the team's loops, which runs once, and do not read it"
            } else {
                "write the whole row with `team.fill` or `team.update`, and read it only at the index that a team's closure is given"
            };
            return self.refuse(format!("here one lane of the team could use an element of `{name}` while another writes it"), help);
        }
        Ok(())
    }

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
            Ok(this.impure(
                format!("{name}_at({})", Self::arguments_of(element)),
                this.fields[element.field].element.clone(),
            ))
        })
    }

    /// Writes the part of `element` that `path` names.
    pub(super) fn store(&mut self, element: &Element, path: &str, mut value: Atom) -> Result<()> {
        self.at_element(element, |this, name| {
            this.note_access(element, true)?;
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

    /// Has only one lane of a team run what `print` prints.
    fn once(&mut self, print: impl FnOnce(&mut Self)) {
        if !self.is_repeated() {
            return print(self);
        }
        self.code.push("if team_lane() == 0u {");
        print(self);
        self.code.push("}");
    }

    /// An item that has failed must not go on writing to a table, so its index becomes one that accessors drop.
    fn unless_failed(&mut self, index: &Atom) -> Atom {
        if self.code.effects == self.code.effects_before_kernel {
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
