//! Gives each field of a stage its strategy, and tells the shader what is known of its bounds.
//!
//! A small job keeps the plain code, so a short program compiles one shader for each kernel.

use gigabind_codegen::{KnownBound, SMALL_BOUND, Strategy};

use super::buffer::Buffer;
use super::chunks::Plan;
use super::roles::role_of;
use crate::base::tuning::{CONSTANT_TABLE_LEN, MOST_CONSTANT_RADIUS};

impl Plan<'_> {
    /// Gives each field of `stage` its strategy, once the data's alignment and the tables' pages are known.
    pub(super) fn choose_strategies(&mut self, stage: usize) {
        let program = self.job.stages[stage].program();
        let buffer = |field: usize| &self.job.fields(stage)[field];
        let large =
            program.loop_bounds().filter(|field| buffer(*field).length().abs() >= SMALL_BOUND);
        self.variants[stage].large_bounds = large.collect();
        if !self.has_strategies(stage) {
            return;
        }
        let (known_bounds, overwritten) = (self.known_bounds(stage), self.overwritten(stage));
        let variant = &mut self.variants[stage];
        (variant.known_bounds, variant.overwritten) = (known_bounds, overwritten);

        let (mut context, mut chosen) = (self.strategy_context(stage), Vec::new());
        for (field, buffer) in self.fields(stage) {
            let strategy = match context.variant.strategy(field) {
                Strategy::Plain => (role_of(buffer.field).strategy)(&mut context, field, buffer),
                earlier => earlier,
            };
            chosen.extend((strategy != Strategy::Plain).then_some((field, strategy)));
        }
        let uses_subgroups = context.has_subgroups
            && chosen.iter().any(|(_, it)| {
                matches!(it, Strategy::Interior | Strategy::Shuffled | Strategy::SubgroupCombined)
            })
            && !self.caps.is_for_cpu;
        let variant = &mut self.variants[stage];
        variant.strategies = chosen;
        if uses_subgroups {
            variant.subgroup_size = self.caps.subgroup_size();
        }
    }

    /// A bound is a constant where few values of it are likely, and else shares the word of an earlier one
    /// that is equal. A parameter only follows another field.
    fn known_bounds(&self, stage: usize) -> Vec<(usize, KnownBound)> {
        let program = self.job.stages[stage].program();
        let has_constant_lengths = self.choice.has_constant_lengths && program.is_precise();
        let is_constant = |buffer: &Buffer| match buffer.extent {
            radius if role_of(buffer.field).reads_neighbours => radius <= MOST_CONSTANT_RADIUS,
            0 => has_constant_lengths && buffer.len <= CONSTANT_TABLE_LEN,
            _ => has_constant_lengths,
        };
        let leaders = self
            .fields(stage)
            .filter(|(_, it)| role_of(it.field).has_bound && !self.caps.is_for_cpu);
        let followers = self.fields(stage).filter(|(field, it)| {
            role_of(it.field).is_setting && program.loop_bounds().any(|it| it == *field)
        });
        let known = |(field, buffer): (usize, &Buffer)| {
            let mut equal = leaders.clone().filter(|(_, other)| other.bound() == buffer.bound());
            let bound = match equal.clone().any(|(_, other)| is_constant(other)) {
                true => KnownBound::Constant(buffer.bound().try_into().ok()?),
                false => {
                    KnownBound::SameAs(equal.next().map(|it| it.0).filter(|first| *first != field)?)
                }
            };
            Some((field, bound))
        };
        leaders.clone().chain(followers).filter_map(known).collect()
    }

    fn overwritten(&self, stage: usize) -> Vec<usize> {
        let (program, buffers) = (self.job.stages[stage].program(), self.job.fields(stage));
        let is_overwritten = |field: &usize| {
            (role_of(buffers[*field].field).is_overwritten)(program, *field, buffers)
        };
        (0..buffers.len()).filter(is_overwritten).collect()
    }
}
