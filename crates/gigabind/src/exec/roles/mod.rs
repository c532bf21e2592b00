//! What each role does when a job runs. This file, [`results`] and [`substitute`] only pass calls on.
//!
//! Roles that move in the same way share that code: [`split`] is for elements, rows and halos, and
//! [`table`] for what stays on the device.

pub(super) mod append;
mod atomic;
pub(super) mod halo;
pub(super) mod list;
pub(super) mod native;
pub(super) mod ragged;
pub(super) mod reduce;
pub(super) mod results;
pub(super) mod split;
pub(super) mod substitute;
pub(super) mod table;
pub(super) mod texture;
mod totals;

use gigabind_codegen::Role;

use crate::command::{Binding, ChunkCommands};
use crate::exec::chunk::Chunk;
use crate::exec::context::Context;
use crate::exec::slot::Slot;
use crate::plan::Buffer;
use table::Table;

/// What each buffer binds for `chunk`. This adds the commands that get it there and back.
pub(super) fn bind_buffers<'r>(
    context: &Context<'r>,
    tables: &[Table],
    slot: &Slot,
    chunk: &Chunk,
    commands: &mut ChunkCommands,
) -> Vec<Binding<'r>> {
    let bind = |(index, buffer): (usize, &Buffer)| {
        let bind_table = |commands| {
            let table = tables.iter().find(|table| table.buffer() == index);
            table.map(|it| it.bind(context, &chunk.pass, commands)).unwrap_or_default()
        };
        match buffer.field.role {
            Role::Parameter => {
                Binding { value: context.inputs[index].bytes, ..bind_table(commands) }
            }
            Role::Reduce(_) => reduce::bind(context, index, slot, chunk, commands),
            Role::List => list::bind(&context.plan, index, slot, chunk, commands),
            // With no items, nothing else is touched. A view is bound for each launch.
            _ if chunk.len() == 0 || buffer.array.is_some() => Binding::default(),
            Role::Temporary => Binding::default(),
            Role::Texture(_) | Role::Sampler => texture::bind(context, index, commands),
            Role::Ragged { .. } if !buffer.is_split() => bind_table(commands),
            Role::Element | Role::Rows | Role::Ragged { .. } | Role::Offsets | Role::Halo(_) => {
                split::bind(context, index, slot, chunk, commands)
            }
            Role::Whole { .. }
            | Role::Atomic
            | Role::Unordered
            | Role::Scalar
            | Role::Plain { .. } => bind_table(commands),
            Role::Append => append::bind(&context.plan, index, slot, chunk, commands),
        }
    };
    context.plan.job.indexed().map(bind).collect()
}
