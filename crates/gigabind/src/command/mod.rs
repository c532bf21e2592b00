//! Device work as plain data. Commands name resources by number, so building them takes no device.

mod builtins;
mod chunk;
mod launch;
mod list;
mod resource;
#[cfg(test)]
mod tests;

pub(crate) use builtins::{ListTarget, PushLog, Reporter};
pub(crate) use chunk::{ChunkCommands, StagingSpans};
pub(crate) use launch::{Binding, StageLaunch, encode_value};
pub(crate) use list::{Command, CommandList, Grid, Launch};
pub(crate) use resource::{
    BLANK_BYTES, BLANKS, Bound, BufferId, Builtin, ResourceId, Shader, Span,
};
