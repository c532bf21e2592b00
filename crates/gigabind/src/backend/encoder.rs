//! Commands whose resources have been looked up, and their encoding.

use std::sync::Arc;

use gigabind_codegen::Resource;
use smallvec::SmallVec;

use super::driver::Driver;
use super::extensions::Monitor;
use super::layout::inline_size;
use super::pass_counter::PassCounter;
use super::pipeline::Pipeline;
use super::resources::BindGroups;
use crate::command::{Grid, Launch};

/// A buffer, and an offset in it.
pub(super) type Address = (wgpu::Buffer, u64);

/// The bytes of a `Write` are copied from `offset` in the inline data.
pub(super) enum Resolved {
    Copy { from: Address, to: Address, len: u64 },
    Clear { at: Address, len: u64 },
    Write { bytes: Vec<u8>, offset: u64, to: Address, len: u64 },
    Launch(Dispatch),
    ReadTimer { queries: Arc<wgpu::QuerySet>, to: Address },
}

pub(super) struct Dispatch {
    pub launch: Launch,
    pub pipeline: Arc<Pipeline>,
    pub groups: BindGroups,
    pub queries: Option<Arc<wgpu::QuerySet>>,
    pub monitor: Option<(Arc<Monitor>, u64)>,
    /// Holds its grid, if that is not given.
    pub indirect: Option<wgpu::Buffer>,
    /// Where its header and its values lie in the inline data.
    pub offsets: SmallVec<[u32; 4]>,
}

impl Resolved {
    pub(super) fn is_launch(&self) -> bool {
        matches!(self, Self::Launch(_))
    }

    /// The inline data that it adds to a recording.
    pub(super) fn inline_bytes(&self, align: u64) -> u64 {
        match self {
            Self::Write { len, .. } => len.next_multiple_of(align),
            Self::Launch(Dispatch { pipeline, .. }) => {
                let interface = &pipeline.interface;
                let sizes = interface.bindings.iter().filter_map(|it| inline_size(interface, it));
                sizes.map(|bytes| bytes.next_multiple_of(align)).sum()
            }
            _ => 0,
        }
    }
}

/// The commands of one submission, and the bytes that they expect in their buffer of inline data.
#[derive(Default)]
pub(crate) struct Recording {
    pub(super) commands: Vec<Resolved>,
    pub(super) inline: Vec<u8>,
}

impl Recording {
    pub(super) fn push(&mut self, mut command: Resolved, align: u64) {
        let mut add = |bytes: &[u8]| {
            let offset = self.inline.len();
            self.inline.extend_from_slice(bytes);
            self.inline.resize(self.inline.len().next_multiple_of(align as usize), 0);
            offset
        };
        match &mut command {
            Resolved::Write { bytes, offset, .. } => *offset = add(&std::mem::take(bytes)) as u64,
            Resolved::Launch(Dispatch { launch, pipeline, offsets, .. }) => {
                let mut values = launch.values.iter();
                let inline =
                    pipeline.interface.bindings.iter().filter_map(|it| match it.resource {
                        Resource::Header => Some(bytemuck::cast_slice(&launch.header)),
                        Resource::Value { .. } => values.next().map(Vec::as_slice),
                        _ => None,
                    });
                offsets.extend(inline.map(|bytes| add(bytes) as u32));
            }
            _ => {}
        }
        self.commands.push(command);
    }

    /// Its commands in order: the launches of one compute pass together, and each other command alone.
    fn groups(&self) -> impl Iterator<Item = &[Resolved]> {
        self.commands.chunk_by(|a, b| match (a, b) {
            (Resolved::Launch(a), Resolved::Launch(b)) => a.launch.timer == b.launch.timer,
            _ => false,
        })
    }

    /// How many compute passes it takes.
    pub(super) fn passes(&self) -> usize {
        self.groups().filter(|it| it[0].is_launch()).count()
    }

    /// Asks about each pass whether to drop it, for a test.
    pub(super) fn skip_passes_if(&mut self, mut is_skipped: impl FnMut() -> bool) {
        let verdicts = self.groups().flat_map(|group| {
            std::iter::repeat_n(!(group[0].is_launch() && is_skipped()), group.len())
        });
        let mut stays = Vec::from_iter(verdicts).into_iter();
        self.commands.retain(|_| stays.next() == Some(true));
    }

    /// Queues the write of its `inline` buffer. The caller guards this, and the two functions below.
    pub(super) fn write_inline(&self, driver: &Driver, inline: &wgpu::Buffer) {
        if !self.inline.is_empty() {
            driver.queue.write_buffer(inline, 0, &self.inline);
        }
    }

    /// Encodes its launches, which must be all that it has.
    pub(super) fn encode_in_pass(&self, driver: &Driver, pass: &mut wgpu::ComputePass) {
        encode_launches(driver, pass, &self.commands);
    }

    /// Each of its passes advances `counter`, if there is one.
    pub(super) fn encode(
        &self,
        driver: &Driver,
        encoder: &mut wgpu::CommandEncoder,
        inline: &wgpu::Buffer,
        counter: Option<&PassCounter>,
    ) {
        for commands in self.groups() {
            match &commands[0] {
                Resolved::Copy { from, to, len } => {
                    encoder.copy_buffer_to_buffer(&from.0, from.1, &to.0, to.1, *len)
                }
                Resolved::Clear { at, len } => encoder.clear_buffer(&at.0, at.1, Some(*len)),
                Resolved::Write { offset, to, len, .. } => {
                    encoder.copy_buffer_to_buffer(inline, *offset, &to.0, to.1, *len)
                }
                Resolved::Launch(first) => {
                    let mut pass = begin_pass(encoder, first.queries.as_deref());
                    encode_launches(driver, &mut pass, commands);
                    counter.iter().for_each(|it| it.advance(&mut pass));
                }
                Resolved::ReadTimer { queries, to } => {
                    encoder.resolve_query_set(queries, 0..2, &to.0, to.1)
                }
            }
        }
    }
}

fn begin_pass<'e>(
    encoder: &'e mut wgpu::CommandEncoder,
    queries: Option<&wgpu::QuerySet>,
) -> wgpu::ComputePass<'e> {
    let timestamp_writes = queries.map(|query_set| wgpu::ComputePassTimestampWrites {
        query_set,
        beginning_of_pass_write_index: Some(0),
        end_of_pass_write_index: Some(1),
    });
    encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes })
}

fn encode_launches(driver: &Driver, pass: &mut wgpu::ComputePass, launches: &[Resolved]) {
    let mut current = None;
    for command in launches {
        let Resolved::Launch(dispatch) = command else { continue };
        let Dispatch { launch, pipeline, groups, offsets, monitor, indirect, .. } = dispatch;
        let interface = &pipeline.interface;
        let previous = current.replace((launch.shader, &launch.header));
        if previous.is_none_or(|(shader, _)| shader != launch.shader) {
            pass.set_pipeline(&pipeline.raw);
        }
        if previous != current && interface.immediate_bytes() > 0 {
            pass.set_immediates(0, bytemuck::cast_slice(&launch.header));
        }
        let mut offsets = &offsets[..];
        for (index, group) in (0..).zip(groups.iter()) {
            let in_group = interface.bindings.iter().filter(|it| it.group == index);
            let inline = in_group.filter_map(|it| inline_size(interface, it)).count();
            pass.set_bind_group(index, group, offsets.split_off(..inline).unwrap_or_default());
        }
        if let Some((monitor, first_item)) = monitor {
            driver.extensions.monitor(pass, monitor, *first_item);
        }
        match launch.grid {
            Grid::Given([x, y, z]) => pass.dispatch_workgroups(x, y, z),
            Grid::Indirect => {
                indirect.iter().for_each(|grid| pass.dispatch_workgroups_indirect(grid, 0))
            }
        }
    }
}
