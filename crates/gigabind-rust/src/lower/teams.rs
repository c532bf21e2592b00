//! Teams: what their lanes share, and what would make them differ from the host.

use std::collections::HashMap;

use gigabind_codegen::{FAILED_FUNCTION, Field, Role};

use super::slices::{Element, Origin, Slice};
use super::value::{Atom, Value};
use super::views::ViewField;
use super::{Lowerer, Purpose, Result};

/// On the host a team is one thread. Its lanes give the same result as long as none reads what another writes.
#[derive(Default)]
pub(super) struct Team {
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

    /// The index that the lane is working on, inside one of the team's loops.
    pub(super) fn own_index(&self) -> Option<&str> {
        self.team.as_ref()?.own_index.as_deref()
    }

    pub(super) fn leave_lane(&mut self) {
        self.team.get_or_insert_default().own_index = None;
    }

    /// A lane's share of a count, or of the indices of a row that the team is to write.
    pub(super) fn lane_share(&mut self, whole: Value, is_row: bool) -> Result<Value> {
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
    pub(super) fn is_repeated(&self) -> bool {
        self.team.as_ref().is_some_and(|it| it.own_index.is_none())
    }

    /// Lanes that go together must agree, or some would miss a barrier.
    pub(super) fn has_failed(&mut self) -> String {
        match self.has_stopped() {
            Some(uniform) => uniform,
            // Native code stops at its first fault.
            None if self.purpose == Purpose::Host => "false".to_owned(),
            None if self.is_repeated() => format!("(team_max(u32({FAILED_FUNCTION}())) != 0u)"),
            None => format!("{FAILED_FUNCTION}()"),
        }
    }

    pub(super) fn note_access(
        &mut self,
        Element { field, index, .. }: &Element,
        writes: bool,
    ) -> Result<()> {
        self.note_use(*field)?;
        let ViewField { field: Field { name, role, access, .. }, .. } = &self.fields[*field];
        let is_table = role.is_table() || matches!(role, Role::Texture(_));
        let Some(team) = self.team.as_mut().filter(|_| *access != gigabind_codegen::Access::Read)
        else {
            return Ok(());
        };
        let is_own =
            team.own_index.as_ref().is_some_and(|it| *it == index.text || writes && is_table);
        team.accesses.push((*field, writes, is_own));
        let has = |writes, is_own| team.accesses.contains(&(*field, writes, is_own));
        let is_stray = writes && !is_own && team.own_index.is_some();
        let is_scattered = is_table && has(true, true) && has(false, true);
        // Lanes do not wait for each other after a loop, so a later one could overtake its writes.
        let mut is_written_again = |own: &String| {
            team.may_run_again
                || team.writing_loops.entry(*field).or_insert_with(|| own.clone()) != own
        };
        let is_overtaken =
            writes && is_table && team.own_index.as_ref().is_some_and(&mut is_written_again);
        if is_stray
            || is_overtaken
            || is_scattered
            || has(true, true) && has(false, false)
            || has(true, false) && (has(false, false) || has(false, true) || has(true, true))
        {
            let help = if is_table {
                "write a table in one of the team's loops, which runs once, and do not read it"
            } else {
                "write the whole row with `team.fill` or `team.update`, and read it only at the index that a team's closure is given"
            };
            return self.refuse(format!("here one lane of the team could use an element of `{name}` while another writes it"), help);
        }
        Ok(())
    }

    /// Has only one lane of a team run what `print` prints.
    pub(super) fn once(&mut self, print: impl FnOnce(&mut Self)) {
        if !self.is_repeated() {
            return print(self);
        }
        self.code.push("if team_lane() == 0u {");
        print(self);
        self.code.push("}");
    }
}
