//! Refuses a kernel whose result would plainly depend on the size of its teams.
//!
//! One search follows what differs between the lanes of a team. A second looks through the eyes of the first
//! lane, whose outputs count, and follows what differs between teams of different sizes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use naga::{Block, Expression, Function, Handle, Module, Span, Statement};

use super::uniformity::{Frame, Observer, Search, Split};
use super::writes;
use crate::generate::{TEAM_LANE, TEAM_OPERATIONS, TEAM_SIZE, TEAM_SUM, helper_names, is_write};
use crate::sites::takes_index;
use crate::statements::all_within;
use crate::{Diagnostic, Field, Program, Shader};

/// Nobody reads more errors than this.
const MOST_FOUND: usize = 20;

const COMBINE: &str = "combine the lanes' values with `team_sum`, `team_min` or `team_max`";
const ONE_LANE: &str = "do it in one lane, under `if team_lane() == 0u`";

struct Problem {
    message: String,
    help: &'static str,
    /// Whether the problem is that something is the same for all lanes.
    is_sameness: bool,
}

impl Problem {
    fn new(message: String, help: &'static str) -> Option<Self> {
        Some(Self { message, help, is_sameness: false })
    }

    fn sameness(message: String, help: &'static str) -> Option<Self> {
        Some(Self { message, help, is_sameness: true })
    }
}

/// What a function of the shader is to a team.
#[derive(Clone, Copy)]
enum Callee<'a> {
    Lane,
    Size,
    Operation(&'static str),
    /// A field's accessor, and its suffix.
    Accessor(&'a Field, &'a str),
}

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    Lanes,
    Sizes,
}

struct Teams<'a> {
    program: &'a Program,
    callees: &'a HashMap<Handle<Function>, Callee<'a>>,
    subject: Subject,
    found: Vec<(Span, Problem)>,
    /// The calls at which something has differed. The search passes a call many times, and only at first may
    /// a value in a loop look the same for all lanes.
    differing: HashSet<Option<Range<usize>>>,
}

pub(super) fn problems(program: &Program, shader: &Shader, module: &Module) -> Vec<Diagnostic> {
    let mut functions = module.functions.iter().map(|(_, function)| function);
    let kernel = functions.find(|it| it.name.as_ref() == Some(&program.entry));
    let Some(kernel) = kernel.filter(|_| program.profile().uses_teams) else { return Vec::new() };
    let named =
        module.functions.iter().filter_map(|(handle, it)| Some((handle, it.name.as_ref()?)));
    let callees =
        &named.filter_map(|(handle, name)| Some((handle, callee(program, name)?))).collect();
    let mut found = Vec::new();
    for subject in [Subject::Lanes, Subject::Sizes] {
        let teams =
            Teams { program, callees, subject, found: Vec::new(), differing: HashSet::new() };
        let mut search = Search::new(module, teams);
        let outcome = search.function(kernel, &[], None, false);
        let Teams { found: all, differing, .. } = search.observer;
        found.extend(
            all.into_iter()
                .filter(|(span, it)| !it.is_sameness || !differing.contains(&span.to_range())),
        );
        // Of each output, the last assignment is blamed.
        let mut outputs = writes::all(program, module);
        outputs.retain(|(global, _)| subject == Subject::Sizes && outcome.varies(*global));
        for (global, span) in outputs.into_iter().collect::<BTreeMap<_, _>>() {
            let name = module.global_variables[global].name.as_deref().unwrap_or_default();
            let message = format!(
                "`{name}` comes from the first lane, where it depends on the size of the team"
            );
            found.extend(Problem::new(message, COMBINE).map(|it| (span, it)));
        }
        // A call that not all lanes reach makes what follows it meaningless.
        if !found.is_empty() {
            break;
        }
    }
    let problem = |(span, Problem { message, help, .. }): (Span, Problem)| {
        Diagnostic::new(shader.place_of(span.to_range().unwrap_or_default()), message).help(help)
    };
    found.into_iter().take(MOST_FOUND).map(problem).collect()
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

impl Teams<'_> {
    /// What is wrong with a call, given which of its arguments differ between lanes.
    fn judge_lanes(&self, callee: Callee, varying: &[bool], is_split: bool) -> Option<Problem> {
        let calls = |name: &str| self.program.call_of(name).is_some();
        let (field, suffix) = match callee {
            Callee::Operation(name) if is_split => {
                let message = format!("only some lanes of a team reach this `{name}`");
                return Problem::new(
                    message,
                    "call it after the loop or the branch, where every lane comes",
                );
            }
            Callee::Operation(TEAM_SUM) if !varying.contains(&true) => {
                let message = "every lane gives `team_sum` the same value, so the sum depends on the size of the team";
                return Problem::sameness(
                    message.to_owned(),
                    "give each lane its own share, starting from `team_lane()`",
                );
            }
            Callee::Accessor(field, suffix) if takes_index(suffix) => (field, suffix),
            _ => return None,
        };
        let (name, changes) =
            (&field.name, is_write(suffix) || matches!(suffix, "add" | "min" | "max"));
        let (indices, value) = varying.split_at(varying.len().saturating_sub(changes.into()));
        let is_set = || ["set", "set4", "store"].iter().any(|it| calls(&format!("{name}_{it}")));
        match (indices.contains(&true), value.contains(&true)) {
            (true, _) if !calls(TEAM_SIZE) => Problem::new(
                format!("the lanes share out `{name}` without asking for `team_size()`"),
                "start at `team_lane()`, and step by `team_size()`",
            ),
            _ if is_split || indices.contains(&true) => None,
            (_, false) if suffix == "add" => {
                Problem::sameness(format!("every lane of a team adds this to `{name}`"), ONE_LANE)
            }
            (_, true) if is_write(suffix) => Problem::sameness(
                format!("the lanes of a team write different values to one element of `{name}`"),
                COMBINE,
            ),
            _ if !changes && is_set() => Problem::sameness(
                format!(
                    "every lane reads this element of `{name}`, while another may be writing it"
                ),
                "read it in one lane, and share it with `team_sum`; or write to another field",
            ),
            _ => None,
        }
    }
}

impl Observer for Teams<'_> {
    const FOLLOWS_POINTERS: bool = true;

    fn observe(
        &mut self,
        frame: &Frame,
        statement: &Statement,
        span: Span,
        split: Split,
    ) -> Option<bool> {
        let Statement::Call { function, arguments, .. } = statement else { return None };
        let callee = *self.callees.get(function)?;
        let varying =
            Vec::from_iter(arguments.iter().map(|it: &Handle<Expression>| frame.varies(*it)));
        let verdict = match (self.subject, callee) {
            (Subject::Lanes, _) => self.judge_lanes(callee, &varying, split.is_some()),
            (_, Callee::Accessor(field, "push")) if split.is_some() || varying.contains(&true) => {
                let message = format!(
                    "only the first lane pushes to `{}`, and what it pushes here depends on the size of the team",
                    field.name
                );
                Problem::new(
                    message,
                    "push only what all the lanes have, such as the result of `team_sum`",
                )
            }
            _ => None,
        };
        match verdict {
            None => drop(self.differing.insert(span.to_range())),
            Some(problem) => {
                self.differing.extend((!problem.is_sameness).then_some(span.to_range()));
                let is_new = self
                    .found
                    .iter()
                    .all(|(known, it)| *known != span || it.is_sameness != problem.is_sameness);
                self.found
                    .extend((is_new && self.found.len() < MOST_FOUND).then_some((span, problem)));
            }
        }
        Some(match callee {
            Callee::Lane => self.subject == Subject::Lanes,
            Callee::Size => self.subject == Subject::Sizes,
            Callee::Operation(_) => false,
            Callee::Accessor(..) => varying.contains(&true),
        })
    }

    /// A loop in which the lanes combine values takes a row a team's width at a time, and so covers all of it.
    fn ignores_exits(&self, body: &Block) -> bool {
        let combines = |(statement, _): (&Statement, Span)| matches!(statement, Statement::Call { function, .. } if matches!(self.callees.get(function), Some(Callee::Operation(_))));
        self.subject == Subject::Sizes && all_within(body).any(combines)
    }
}
