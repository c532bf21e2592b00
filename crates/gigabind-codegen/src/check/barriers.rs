//! Finds barriers that only some invocations of a workgroup reach.
//!
//! naga accepts those, and drivers then give wrong results.

use naga::diagnostic_filter::{FilterableTriggeringRule, Severity};
use naga::{
    Barrier, Binding, BuiltIn, Function, FunctionArgument, Module, Span, Statement, TypeInner,
};

use super::uniformity::{Frame, Observer, Rules, Search, Split, all_or_none, bit};
use crate::{Diagnostic, Shader};

/// The name of the rule in WGSL's `diagnostic` filters.
const RULE: [&str; 2] = ["gigabind", "barrier_uniformity"];

/// Nobody reads more errors than this.
const MOST_FOUND: usize = 100;

fn is_per_invocation(binding: Option<&Binding>) -> bool {
    use BuiltIn::*;
    let Some(Binding::BuiltIn(builtin)) = binding else { return false };
    matches!(
        builtin,
        GlobalInvocationId
            | LocalInvocationId
            | LocalInvocationIndex
            | SubgroupId
            | SubgroupInvocationId
    )
}

pub(super) fn problems(shader: &Shader, module: &Module) -> Vec<Diagnostic> {
    let rules = Rules { follows_pointers: false, follows_control: true, trusts_elements: false };
    let mut search = Search::new(module, rules, Barriers(Vec::new()));
    for entry in &module.entry_points {
        let parts = |argument: &FunctionArgument| match &module.types[argument.ty].inner {
            TypeInner::Struct { members, .. } => (0..)
                .zip(members)
                .filter(|(_, it)| is_per_invocation(it.binding.as_ref()))
                .fold(0, |parts, (member, _)| parts | bit(member)),
            _ => all_or_none(is_per_invocation(argument.binding.as_ref())),
        };
        search.run(&entry.function, entry.function.arguments.iter().map(parts).collect());
    }
    let problem = |(barrier, condition): (Span, Span)| {
        let condition =
            condition.to_range().and_then(|range| shader.wgsl.get(range)).unwrap_or_default();
        Diagnostic::new(
            shader.place_of(barrier.to_range().unwrap_or_default()),
            "only some invocations of a workgroup reach this barrier",
        )
        .help(format!("they part at `{condition}`, which depends on the invocation's id"))
        .help("guard the loads and stores instead, and let every invocation reach the barrier")
        .help(format!(
            "to allow it, write `diagnostic(off, {0});` or `@diagnostic(off, {0})`",
            RULE.join(".")
        ))
    };
    search.observer.0.into_iter().map(problem).collect()
}

/// Each barrier that is not reached by all, and the condition.
struct Barriers(Vec<(Span, Span)>);

impl Observer for Barriers {
    fn waives(&self, module: &Module, function: &Function) -> bool {
        let filters = &module.diagnostic_filters;
        let mut nodes =
            std::iter::successors(function.diagnostic_filter_leaf, |node| filters[*node].parent)
                .map(|node| &filters[node].inner);
        let ours = nodes.find(|it| matches!(&it.triggering_rule, FilterableTriggeringRule::User(name) if name.iter().map(|it| &**it).eq(RULE)));
        ours.is_some_and(|filter| filter.new_severity != Severity::Error)
    }

    fn observe(
        &mut self,
        frame: &Frame,
        statement: &Statement,
        span: Span,
        split: Split,
    ) -> Option<bool> {
        let waits = match statement {
            Statement::ControlBarrier(flags) => *flags != Barrier::SUB_GROUP,
            other => matches!(other, Statement::WorkGroupUniformLoad { .. }),
        };
        let is_new = || self.0.iter().all(|(barrier, _)| *barrier != span);
        let split =
            split.filter(|_| waits && !frame.is_waived && self.0.len() < MOST_FOUND && is_new());
        self.0.extend(split.map(|condition| (span, condition)));
        None
    }
}
