//! Sizes the workgroups of an item kernel, and decides which items each invocation takes.

use gigabind_codegen::{Kind, Mapping, Program};

use super::buffer::Buffer;
use super::caps::Caps;
use super::chunks::Plan;
use super::roles::role::StrategyContext;
use super::roles::{halo, role_of};
use super::teams::{form_teams, shared_bytes, usable_subgroup};
use crate::base::Tuning;
use crate::base::tuning::{
    CONSTANT_ELEMENTS, CONSTANT_TABLE_LEN, STRATEGY_ELEMENTS, TUNED_ELEMENTS, WIDE_WORKGROUP,
};

/// An invocation's elements of one field have to fit its registers.
const MOST_BYTES_PER_THREAD: u64 = 128;

/// With more items for each invocation, a kernel that loops can take ten times as long.
const MOST_LOOPING_ITEMS: u32 = 4;

/// Merging a smaller workgroup's results on the device would take too many rounds.
const LEAST_ROUNDS_WORKGROUP: u32 = 16;

/// The largest workgroup, up to the device's usual one, whose reductions fit workgroup memory.
pub(super) fn plain_workgroup_size(program: &Program, caps: &Caps) -> u32 {
    // wgpu rounds each workgroup variable up to 16 bytes.
    let (shared, padding) =
        (program.profile().shared_bytes_per_thread, 16 * program.profile().shared_variables);
    let needed = |threads: u64| shared * threads + if threads < 4 { padding } else { 0 };
    let mut size = caps.workgroup_size;
    while size > 1 && needed(size.into()) > caps.shared_bytes {
        size /= 2;
    }
    size
}

impl Plan<'_> {
    /// Each field of `stage`, with its buffer.
    pub(super) fn fields(
        &self,
        stage: usize,
    ) -> impl Iterator<Item = (usize, &Buffer<'_>)> + Clone {
        self.job.fields(stage).iter().enumerate()
    }

    pub(super) fn has_strategies(&self, stage: usize) -> bool {
        let program = self.job.stages[stage].program();
        program.kind() == Kind::Items
            && !program.profile().prints
            && !self.caps.is_checked
            && !self.job.is_bindings_only
            && match self.caps.tuning {
                Tuning::Plain => false,
                Tuning::Candidate(_) => true,
                _ => self.job.elements() >= STRATEGY_ELEMENTS,
            }
    }

    pub(super) fn strategy_context(&self, stage: usize) -> StrategyContext<'_> {
        let (program, variant) = (self.job.stages[stage].program(), &self.variants[stage]);
        let profile = program.profile();
        let taken = profile.shared_bytes_per_thread * u64::from(variant.teams())
            + 16 * profile.shared_variables
            + shared_bytes(variant);
        StrategyContext {
            buffers: &self.job.buffers,
            first_item: self.job.range.start,
            keeps_order: self.job.keeps_order,
            caps: self.caps,
            choice: self.choice,
            stage: &self.job.stages[stage],
            variant,
            has_subgroups: usable_subgroup(self.caps, profile, self.choice, variant).is_some(),
            free_shared_bytes: self.caps.shared_bytes.saturating_sub(taken),
        }
    }

    /// Sizes the workgroups of `stage`, and gives it teams or tiles. The alignment of the data depends on this.
    pub(super) fn map_items(&mut self, stage: usize) {
        let (caps, program) = (self.caps, self.job.stages[stage].program());
        if caps.is_for_cpu || caps.tuning == Tuning::Plain {
            return;
        }
        let has_strategies = self.has_strategies(stage);
        if has_strategies {
            let (size, per_thread) =
                (self.workgroup_size(stage), self.chosen_items_per_thread(stage));
            let variant = &mut self.variants[stage];
            (variant.workgroup_size, variant.items_per_thread) = (size, per_thread);
        }
        if program.profile().uses_teams {
            form_teams(self.job, stage, caps, self.choice, &mut self.variants[stage]);
        } else if has_strategies
            && let Some(tile) = halo::tile_for(&self.strategy_context(stage))
            && self.allows_items_per_thread(stage, tile.items[0])
        {
            let variant = &mut self.variants[stage];
            variant.mapping = Mapping::Tiles(tile);
            variant.items_per_thread = Some(tile.items[0]);
        }
    }

    /// Drops the teams or the tiles that the data's alignment or the tables' pages have ruled out, and adds rounds.
    pub(super) fn settle_mapping(&mut self, stage: usize) {
        let (program, variant) = (self.job.stages[stage].program(), &mut self.variants[stage]);
        // A tile needs every chunk to start on an invocation's first item.
        let has_head = self.head_items > 0 && matches!(variant.mapping, Mapping::Tiles(_));
        // The marks of faults are in the order of the items.
        let marks_texture = variant.faults.marks_texture;
        if has_head || marks_texture && self.job.grid.is_none() {
            if variant.team_size() > 1 {
                variant.workgroup_size = plain_workgroup_size(program, self.caps);
            }
            (variant.mapping, variant.subgroup_size) = (Mapping::Linear, None);
        }
        let may_have_rounds = variant.mapping == Mapping::Linear
            && variant.workgroup_size >= LEAST_ROUNDS_WORKGROUP
            && !(marks_texture
                || self.caps.is_for_cpu
                || self.job.keeps_order
                || self.job.is_indirect);
        if may_have_rounds && self.has_strategies(stage) && self.gains_from_rounds(stage) {
            self.variants[stage].mapping = Mapping::Rounds;
        }
    }

    fn gains_from_rounds(&self, stage: usize) -> bool {
        let context = self.strategy_context(stage);
        self.fields(stage).any(|(_, it)| (role_of(it.field).gains_from_rounds)(&context, it))
    }

    fn workgroup_size(&self, stage: usize) -> u32 {
        let (program, items) =
            (self.job.stages[stage].program(), self.job.items() * self.job.stages[stage].scale);
        let profile = program.profile();
        let merges =
            items >= CONSTANT_ELEMENTS && !profile.has_own_loops && self.gains_from_rounds(stage);
        let is_long_table = |(field, it): (usize, &Buffer)| {
            it.field.role.is_table()
                && it.len > CONSTANT_TABLE_LEN
                && program.loop_bounds().any(|it| it == field)
        };
        let is_wide = merges || items >= TUNED_ELEMENTS && self.fields(stage).any(is_long_table);
        let fits = |size: &u32| {
            *size <= self.caps.widest_workgroup()
                && profile.shared_bytes_per_thread * u64::from(*size) <= self.caps.shared_bytes / 2
        };
        let size = self.choice.workgroup_size.or(is_wide.then_some(WIDE_WORKGROUP));
        size.filter(fits).unwrap_or(self.variants[stage].workgroup_size)
    }

    /// In a job of several stages, a launch may start on any item of the job.
    fn allows_items_per_thread(&self, stage: usize, count: u32) -> bool {
        self.job.stages.len() == 1 || self.job.stages[stage].scale.is_multiple_of(count.into())
    }

    /// The choice's number, if it suits the kernel and is not its usual one.
    fn chosen_items_per_thread(&self, stage: usize) -> Option<u32> {
        let (program, count) = (self.job.stages[stage].program(), self.choice.items_per_thread?);
        let tiled = self.fields(stage).filter(|(_, it)| it.split().is_tiled);
        let (profile, widest) =
            (program.profile(), tiled.map(|(_, it)| it.size).max().unwrap_or(0));
        let suits = count >= profile.least_items_per_thread
            && (count <= MOST_LOOPING_ITEMS || !profile.has_own_loops)
            && widest * u64::from(count) <= MOST_BYTES_PER_THREAD
            && self.allows_items_per_thread(stage, count)
            && !profile.is_large;
        (suits && count != program.items_per_thread(&self.variants[stage])).then_some(count)
    }
}
