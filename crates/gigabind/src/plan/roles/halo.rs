//! `#[gpu(halo = r)]`: each item owns one element, and reads those within `r` of it along each axis.

use gigabind_codegen::{Edge, Field, Mapping, Program, Role, Strategy, Tile};

use super::role::{RolePlanner, StrategyContext, Subject};
use crate::base::tuning::{INTERIOR_WIDTH, MOST_CONSTANT_RADIUS, TILE_ITEMS, TILED_NEIGHBOURS};
use crate::base::{Result, Tuning};
use crate::plan::buffer::{Buffer, MAX_SIGNED_WINDOW, Split, Usage};
use crate::plan::caps::Caps;

const MAX_RADIUS: u64 = MAX_SIGNED_WINDOW / 2;

/// The most items in a row or a plane of a job with tiles, which keeps the positions of spare ones from wrapping.
const MOST_TILED_STRIDE: u64 = 1 << 24;

pub(super) const HALO: RolePlanner = RolePlanner {
    usage,
    strategy,
    has_bound: true,
    reads_neighbours: true,
    elements_of: |items, _| Some(items),
    can_share: true,
    ..RolePlanner::DEFAULT
};

fn usage(subject: &Subject) -> Result<Usage> {
    let Buffer { field, len, extent: radius, .. } = *subject.buffer;
    let shape = subject.shape;
    let longest = shape.iter().copied().max().unwrap_or(0);
    subject.within("the halo of", "a halo's radius", radius, MAX_RADIUS)?;
    subject.within("the halo of", "a halo's axis", longest, MAX_SIGNED_WINDOW)?;
    let wraps = wraps(field);
    let shape = if shape.is_empty() { std::slice::from_ref(&len) } else { shape };
    let reach = reach(shape, radius, wraps).min(len);
    Ok(Usage::Split(Split { per_item: 1, reach, wraps, is_signed: true, ..Split::default() }))
}

/// Whether `field` has a halo that carries on round the ends of its array.
pub(crate) fn wraps(field: &Field) -> bool {
    field.role == Role::Halo(Edge::Wrap)
}

/// How far from its own element an item may read, counting round the ends of the array if it wraps.
fn reach(shape: &[u64], radius: u64, wraps: bool) -> u64 {
    let (mut reach, mut stride) = (0_u64, 1_u64);
    for (axis, &extent) in shape.iter().enumerate() {
        let steps = match wraps {
            true if axis + 1 == shape.len() => radius,
            // Wrapping round a faster axis jumps from one of its ends to the other.
            true if radius > 0 => extent.saturating_sub(1),
            _ => radius.min(extent.saturating_sub(1)),
        };
        reach = reach.saturating_add(steps.saturating_mul(stride));
        stride = stride.saturating_mul(extent);
    }
    reach
}

/// The halo fields whose neighbours the kernel reads.
fn fields_with_reads(program: &Program) -> impl Iterator<Item = usize> {
    let fields = program.signature().fields.iter().enumerate();
    fields
        .filter(|(index, it)| {
            matches!(it.role, Role::Halo(_)) && program.mentions_of(*index, "at") > 0
        })
        .map(|it| it.0)
}

/// On the CPU a path for the interior pays at any size.
pub(in crate::plan) fn cpu_strategies(program: &Program, caps: &Caps) -> Vec<(usize, Strategy)> {
    match caps.is_for_cpu && caps.tuning != Tuning::Plain {
        true => fields_with_reads(program).map(|field| (field, Strategy::Interior)).collect(),
        false => Vec::new(),
    }
}

fn strategy(context: &mut StrategyContext, field: usize, buffer: &Buffer) -> Strategy {
    let program = context.stage.program();
    let is_wide = context.stage.shape.first().is_none_or(|width| *width >= INTERIOR_WIDTH);
    match context.variant.mapping {
        _ if program.mentions_of(field, "at") == 0 => Strategy::Plain,
        Mapping::Tiles(tile) => {
            let bytes = tile_bytes(tile, buffer, program.signature().axes());
            if context.take_shared(bytes, 1) { Strategy::Tiled } else { Strategy::Plain }
        }
        _ if context.wants(is_wide && !program.profile().is_large) => Strategy::Interior,
        _ => Strategy::Plain,
    }
}

fn tile_bytes(tile: Tile, buffer: &Buffer, axes: usize) -> u64 {
    let cells: u64 = tile.with_halo(buffer.extent as u32, axes).map(u64::from).iter().product();
    cells * buffer.field.ty.wgsl_stride()
}

/// The tile for a stage, if its halos are read often enough to pay for one, and fit workgroup memory.
pub(in crate::plan) fn tile_for(context: &StrategyContext) -> Option<Tile> {
    let StrategyContext { stage, variant, choice, caps, .. } = *context;
    let shape = &stage.shape;
    let (program, size) = (stage.program(), variant.workgroup_size);
    let (profile, axes) = (program.profile(), program.signature().axes());
    let halos =
        Vec::from_iter(fields_with_reads(program).map(|it| &context.buffers[stage.buffer(it)]));
    let reads: usize =
        fields_with_reads(program).map(|field| program.mentions_of(field, "at")).max()?;
    let pays = profile.has_own_loops || reads >= TILED_NEIGHBOURS;
    let per_thread = variant.items_per_thread.unwrap_or(profile.least_items_per_thread);
    let steps = choice.tile_steps.unwrap_or(if pays { TILE_ITEMS.div_ceil(per_thread) } else { 0 });
    let is_heavy = profile.is_large || profile.has_long_loops && caps.must_limit_iterations();
    let steps = if is_heavy { steps.min(1) } else { steps };
    let fields = &program.signature().fields;
    // The items of a box are not consecutive, which the order of pushes and of custom reductions relies on.
    let needs_order =
        context.keeps_order || fields.iter().any(|it| it.custom_reduction().is_some());
    if steps == 0
        || needs_order && axes > 1
        || halos.iter().any(|it| it.extent > MOST_CONSTANT_RADIUS || it.size > 32)
    {
        return None;
    }
    let across = if size > 32 { 32 } else { size.div_ceil(2) };
    let with_steps = |steps: u32| match axes {
        1 => Tile {
            threads: [size, 1, 1],
            items: [variant.items_per_thread.unwrap_or(steps.max(per_thread)), 1, 1],
        },
        2 => Tile { threads: [across, size / across, 1], items: [per_thread, steps, 1] },
        _ => Tile { threads: [across, size / across, 1], items: [per_thread, 1, steps] },
    };
    let fits = |tile: &Tile| {
        halos.iter().map(|it| tile_bytes(*tile, it, axes) + 16).sum::<u64>()
            <= context.free_shared_bytes
    };
    let tile = (0..=steps.ilog2()).map(|halvings| with_steps(steps >> halvings)).find(fits)?;
    if axes == 1 {
        return Some(tile);
    }
    let across: u64 =
        (0..axes - 1).map(|axis| shape[axis].div_ceil(tile.extent(axis).into())).product();
    let is_filled = (0..axes).all(|axis| 2 * shape[axis] >= tile.extent(axis).into());
    let suits = (shape[0] | context.first_item).is_multiple_of(per_thread.into())
        && shape[..axes - 1].iter().product::<u64>() <= MOST_TILED_STRIDE
        && 3 * across <= caps.grid_axis.saturating_pow(2)
        && (is_filled || matches!(caps.tuning, Tuning::Candidate(_)));
    suits.then_some(tile)
}
