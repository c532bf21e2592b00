//! Sizes the teams of a kernel that has them.
//!
//! The size decides how a sum of floats rounds. So it depends only on the length of a row and on the device,
//! and never on how the job is cut or tuned.

use gigabind_codegen::{Mapping, Profile, TEAM_SHARE_BYTES, Variant};

use super::buffer::Buffer;
use super::caps::Caps;
use super::choice::Choice;
use super::job::Job;
use super::roles::ragged::offsets_of;
use super::roles::role_of;
use crate::base::tuning::{LEAST_WORKGROUP_TEAM, MOST_TEAM_SHARES, team_for_row};

/// wgpu rounds each workgroup variable up to 16 bytes, and a team has one for each type of number.
const PADDING_BYTES: u64 = 6 * 16;

/// What an item is taken to read of a table, when nothing tells.
const USUAL_STRETCH: u64 = 256;

/// The size of a subgroup, if the shader may use those.
pub(super) fn usable_subgroup(
    caps: &Caps,
    profile: Profile,
    choice: Choice,
    variant: &Variant,
) -> Option<u32> {
    let is_allowed = !profile.hides_subgroups && !choice.avoids_subgroups;
    caps.subgroup_size().filter(|size| is_allowed && *size <= variant.workgroup_size)
}

pub(super) fn form_teams(
    job: &Job,
    stage: usize,
    caps: &Caps,
    choice: Choice,
    variant: &mut Variant,
) {
    let profile = job.stages[stage].program().profile();
    let subgroup = usable_subgroup(caps, profile, choice, variant);
    let width = subgroup.unwrap_or(1);
    let taken = profile.shared_bytes_per_thread + 16 * profile.shared_variables + PADDING_BYTES;
    let shares =
        (caps.shared_bytes.saturating_sub(taken) / TEAM_SHARE_BYTES).clamp(1, MOST_TEAM_SHARES);
    // A browser cannot tell that a whole workgroup reaches a team's barriers.
    let most = if caps.is_browser { width } else { width << shares.ilog2() };
    let wanted = team_for_row(row_length(job, stage));
    let size = wanted.min(most.min(caps.widest_workgroup()).into()) as u32;
    // A team that is larger than a subgroup is a workgroup, and a small workgroup wastes the device.
    let is_workgroup = size > width && wanted >= LEAST_WORKGROUP_TEAM;
    let size = if is_workgroup { size } else { size.min(width) };
    if size > 1 {
        (variant.mapping, variant.subgroup_size) = (Mapping::Teams(size), subgroup);
        variant.workgroup_size = if is_workgroup { size } else { variant.workgroup_size };
    }
}

/// The workgroup memory that the teams of `variant` may take.
pub(super) fn shared_bytes(variant: &Variant) -> u64 {
    match variant.team_size() / variant.subgroup_size.unwrap_or(1) {
        0 | 1 => 0,
        shares => u64::from(shares) * TEAM_SHARE_BYTES + PADDING_BYTES,
    }
}

/// The longest row, where ragged ones count as their average. With no rows, a team is taken to share out an item's
/// part of the largest table, or its halo.
fn row_length(job: &Job, stage: usize) -> u64 {
    let (buffers, shape) = (job.fields(stage).iter(), &job.stages[stage].shape);
    let items = buffers
        .clone()
        .find_map(|it| (it.len - it.split().surplus).checked_div(it.split().per_item));
    let items = items.or((!shape.is_empty()).then(|| shape.iter().product()));
    let is_halo = |it: &Buffer| role_of(it.field).reads_neighbours;
    let rows = buffers
        .clone()
        .filter(|it| it.field.role.is_split() && !is_halo(it))
        .map(|it| offsets_of(it.field).and(items).map_or(it.extent, |items| it.len / items.max(1)));
    let others = buffers.filter(|it| role_of(it.field).has_bound).map(|it| match items {
        _ if it.field.role.is_split() => 2 * it.extent,
        Some(items) => it.extent.max(it.len / items.max(1)),
        // The range of the job is all that counts its items, and that must not matter.
        None if it.extent == 0 => it.len.min(USUAL_STRETCH),
        None => it.extent,
    });
    rows.filter(|len| *len > 0).max().or(others.max()).unwrap_or(0)
}
