//! Refuses a kernel whose result would plainly depend on the size of its teams.

mod facts;
mod starts;

use std::collections::{BTreeMap, HashSet};

use naga::{Module, Span, Statement};

use super::{live_functions, writes};
use crate::generate::{TEAM_SIZE, TEAM_SUM, changes_field, is_write};
use crate::sites::takes_index;
use crate::statements::all_within;
use crate::{Diagnostic, Field, Program, Shader};
use facts::{Callee, Callees, Fact, Facts, Subject};

/// Nobody reads more errors than this.
const MOST_FOUND: usize = 20;

const COMBINE: &str = "combine the lanes' values with `team_sum`, `team_min` or `team_max`";
const ONE_LANE: &str = "do it in one lane, under `if team_lane() == 0u`";
const STRIDE: &str = "start at `team_lane()`, and step by `team_size()`";

/// A message and its help.
type Problem = (String, &'static str);

/// What differs at one call, for each [`Subject`].
struct Call {
    lanes: Fact,
    possible_lanes: Fact,
    lane_number: Fact,
    sizes: Fact,
    shares: Fact,
    is_in_loop: bool,
}

/// What the kernel calls anywhere.
struct Calls<'a> {
    asks_for_size: bool,
    written: HashSet<&'a str>,
}

pub(super) fn problems(program: &Program, shader: &Shader, module: &Module) -> Vec<Diagnostic> {
    let kernel =
        live_functions(program, module).find(|it| it.name.as_ref() == Some(&program.entry));
    let Some(kernel) = kernel.filter(|_| program.profile().uses_teams) else { return Vec::new() };
    let callees = Callees::new(program, module);
    let find = |subject| Facts::find((module, kernel), &callees, subject);
    let [lanes, possible_lanes, lane_number] =
        [Subject::Lanes, Subject::PossibleLanes, Subject::LaneNumber].map(|it| find(it).0);
    let (sizes, first_lane) = find(Subject::Sizes);
    let (shares, _) = find(Subject::Shares { lanes: &possible_lanes, sizes: &sizes });

    let statements = || live_functions(program, module).flat_map(|it| all_within(&it.body));
    let written = statements().filter_map(|(statement, _)| match callees.of(statement)? {
        Callee::Accessor(field, suffix) if is_write(suffix) => Some(&*field.name),
        _ => None,
    });
    let calls =
        Calls { asks_for_size: program.call_of(TEAM_SIZE).is_some(), written: written.collect() };
    let (mut found, mut outer_loop) = (Vec::new(), Span::UNDEFINED);
    for (statement, span) in statements() {
        let is_in_loop = outer_loop.is_defined()
            && Span::total_span([outer_loop, span].into_iter()) == outer_loop;
        if matches!(statement, Statement::Loop { .. }) && !is_in_loop {
            outer_loop = span;
        }
        let Some((callee, lanes)) = callees.of(statement).zip(lanes.get(span)) else { continue };
        let [possible_lanes, lane_number, sizes, shares] =
            [&possible_lanes, &lane_number, &sizes, &shares].map(|it| it.at(span));
        let call = Call { lanes, possible_lanes, lane_number, sizes, shares, is_in_loop };
        found.extend(judge(callee, &call, &calls).map(|problem| (span, problem)));
    }
    for function in live_functions(program, module) {
        let message = "every lane starts this sum from the same value, which `team_sum` would count once for each lane";
        let problem = (message.to_owned(), "start from zero, and add that value after `team_sum`");
        let sums =
            starts::counted_for_each_lane(program, (module, function), &callees, &possible_lanes);
        found.extend(sums.into_iter().map(|span| (span, problem.clone())));
    }
    // Such mistakes make the outputs meaningless. Otherwise, of each output the last assignment is blamed.
    if found.is_empty() {
        let outputs = writes::all(program, module).into_iter().filter(|it| first_lane.varies(it.0));
        for (global, span) in outputs.collect::<BTreeMap<_, _>>() {
            let name = module.global_variables[global].name.as_deref().unwrap_or_default();
            let message = format!(
                "`{name}` comes from the first lane, where it depends on the size of the team"
            );
            found.push((span, (message, COMBINE)));
        }
    }
    let diagnostic = |(span, (message, help)): (Span, Problem)| {
        Diagnostic::new(shader.place_of(span.to_range().unwrap_or_default()), message).help(help)
    };
    found.into_iter().take(MOST_FOUND).map(diagnostic).collect()
}

fn judge(callee: Callee, call: &Call, calls: &Calls) -> Option<Problem> {
    match callee {
        Callee::Operation(name) if call.lanes.is_split => Some((
            format!("only some lanes of a team reach this `{name}`"),
            "call it after the loop or the branch, where every lane comes",
        )),
        Callee::Operation(TEAM_SUM) if !call.possible_lanes.value => Some((
            "every lane gives `team_sum` the same value, so the sum depends on the size of the team".to_owned(),
            "give each lane its own share, starting from `team_lane()`",
        )),
        Callee::Accessor(Field { name, .. }, "push") if call.sizes.is_split || call.sizes.value => Some((
            format!("only the first lane pushes to `{name}`, and what it pushes here depends on the size of the team"),
            "push only what all the lanes have, such as the result of `team_sum`",
        )),
        Callee::Accessor(field, suffix) if takes_index(suffix) => judge_access(field, suffix, call, calls),
        _ => None,
    }
}

fn judge_access(
    Field { name, .. }: &Field,
    suffix: &str,
    call: &Call,
    calls: &Calls,
) -> Option<Problem> {
    let lacks_step = !calls.asks_for_size || call.is_in_loop && !call.sizes.indices;
    let is_one_element = !call.possible_lanes.indices && !call.possible_lanes.is_split;
    Some(if call.lane_number.indices && lacks_step {
        (format!("the lanes share out `{name}` without asking for `team_size()`"), STRIDE)
    } else if is_one_element && call.sizes.indices && changes_field(suffix) {
        (format!("the lanes share out `{name}` without asking for `team_lane()`"), STRIDE)
    } else if is_one_element && suffix.ends_with("add") && !call.possible_lanes.value {
        (format!("every lane of a team adds this to `{name}`"), ONE_LANE)
    } else if is_one_element
        && matches!(suffix, "xor" | "fetch_xor" | "swap" | "compare_exchange")
        && !call.possible_lanes.value
    {
        (format!("every lane of a team makes this update of `{name}`"), ONE_LANE)
    } else if is_one_element && is_write(suffix) && call.lanes.value {
        (format!("the lanes of a team write different values to one element of `{name}`"), COMBINE)
    } else if is_one_element && !changes_field(suffix) && calls.written.contains(&**name) {
        (
            format!("every lane reads this element of `{name}`, while another may be writing it"),
            "read it in one lane, and share it with `team_sum`; or write to another field",
        )
    } else if is_write(suffix) && call.shares.value && !call.shares.indices {
        (format!("what goes into `{name}` here comes from one lane's share of a loop"), COMBINE)
    } else {
        return None;
    })
}
