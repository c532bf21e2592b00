//! Device work as plain data, and its encoding.

use std::sync::Arc;

use gigabind_codegen::Resource;

use super::bind_groups::{self, Groups};
use super::{Bound, Device, Pipeline, layout};
use crate::embedded::Watch;
use crate::{Result, embedded};

/// The size of the least binding that any generated shader accepts.
pub(super) const BLANK_BYTES: u64 = 16;

/// Some bytes of one buffer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub buffer: wgpu::Buffer,
    pub offset: u64,
    pub len: u64,
    /// Whether the buffer is host memory that the device reaches over the bus.
    pub imported: bool,
}

impl Span {
    pub(super) fn new(buffer: &wgpu::Buffer, offset: u64, len: u64) -> Self {
        Self { buffer: buffer.clone(), offset, len, imported: false }
    }

    pub(crate) fn part(&self, skip: u64, len: u64) -> Self {
        Self { offset: self.offset + skip, len, ..self.clone() }
    }

    /// The least binding that covers it and ends on a multiple of `unit`, and where it starts there.
    pub(crate) fn binding(mut self, align: u64, unit: u64) -> (Self, u32) {
        let lead = self.offset % align;
        self.len = (lead + self.len).next_multiple_of(unit);
        self.offset -= lead;
        (self, lead as u32)
    }
}

pub(crate) enum Command {
    /// Between two buffers, in whole words.
    Copy {
        from: Span,
        to: Span,
    },
    /// In whole words.
    Clear(Span),
    /// Writes bytes that travel with the commands, in whole words.
    Write {
        bytes: Vec<u8>,
        to: Span,
    },
    Launch(Launch),
    /// Has the ticket of its submission bring this fault record back. A submission has at most one.
    ReadFaults(Span),
    /// Reads both timestamps of a launch.
    Resolve {
        queries: wgpu::QuerySet,
        to: wgpu::Buffer,
    },
}

pub(crate) struct Launch {
    pub pipeline: Arc<Pipeline>,
    /// What to bind, in the order of the pipeline's interface, apart from inline data.
    pub bound: Vec<Bound>,
    pub header: Vec<u32>,
    /// The parameters that are inline data, in that same order.
    pub values: Vec<Vec<u8>>,
    pub grid: [u32; 3],
    /// Where to note when it starts and ends.
    pub queries: Option<wgpu::QuerySet>,
    /// Present if the embedded backend may stop it.
    pub watch: Option<Watch>,
}

impl Launch {
    pub(crate) fn new(
        pipeline: Arc<Pipeline>,
        bound: Vec<Bound>,
        header: Vec<u32>,
        grid: [u32; 3],
    ) -> Self {
        Self { pipeline, bound, header, values: Vec::new(), grid, queries: None, watch: None }
    }
}

/// Commands ready to encode, and the bytes that they expect in their buffer of inline data.
#[derive(Default)]
pub(super) struct Recording {
    steps: Vec<Step>,
    pub inline: Vec<u8>,
}

enum Step {
    Launch(Dispatch),
    Other(Command),
}

struct Dispatch {
    pipeline: Arc<Pipeline>,
    groups: Groups,
    header: Vec<u32>,
    /// Where its inline data lies.
    offsets: Vec<u32>,
    grid: [u32; 3],
    queries: Option<wgpu::QuerySet>,
    watch: Option<Watch>,
}

impl Command {
    /// The inline data that it adds to a recording, at most.
    pub(super) fn inline_bytes(&self, align: u64) -> u64 {
        match self {
            Self::Write { bytes, .. } => (bytes.len() as u64).next_multiple_of(align),
            Self::Launch(Launch { pipeline, .. }) => {
                let sizes = pipeline
                    .interface
                    .bindings
                    .iter()
                    .filter_map(|it| layout::inline_bytes(&pipeline.interface, it));
                sizes.map(|bytes| bytes.next_multiple_of(align)).sum()
            }
            _ => 0,
        }
    }
}

impl Recording {
    pub(super) fn len(&self) -> usize {
        self.steps.len()
    }

    /// Where it ends now.
    pub(super) fn mark(&self) -> [usize; 2] {
        [self.steps.len(), self.inline.len()]
    }

    /// Drops what has been added since a [`mark`](Self::mark).
    pub(super) fn rewind(&mut self, [steps, bytes]: [usize; 2]) {
        self.steps.truncate(steps);
        self.inline.truncate(bytes);
    }

    /// Empties it, leaving room for as much again.
    pub(super) fn take(&mut self) -> Self {
        let (steps, inline) =
            (Vec::with_capacity(self.len()), Vec::with_capacity(self.inline.len()));
        std::mem::replace(self, Self { steps, inline })
    }

    /// Adds `command`. Its inline data will be in `inline_buffer`, and `bind` makes its bind groups.
    pub(super) fn push(
        &mut self,
        command: Command,
        inline_buffer: &wgpu::Buffer,
        align: u64,
        bind: impl FnOnce(&Pipeline, Vec<Bound>) -> Result<Groups>,
    ) -> Result<()> {
        let offset = self.inline.len();
        let end = offset + command.inline_bytes(align) as usize;
        let step = match command {
            Command::Write { bytes, to } => {
                self.inline.extend(bytes);
                Step::Other(Command::Copy {
                    from: Span::new(inline_buffer, offset as u64, to.len),
                    to,
                })
            }
            Command::Launch(Launch { pipeline, bound, header, values, grid, queries, watch }) => {
                let groups = bind(&pipeline, bound)?;
                let (mut values, mut offsets) = (values.iter(), Vec::new());
                for binding in &pipeline.interface.bindings {
                    let bytes = match binding.resource {
                        Resource::Header => bytemuck::cast_slice(&header),
                        Resource::Value { .. } => values.next().map_or(&[][..], Vec::as_slice),
                        _ => continue,
                    };
                    offsets.push(self.inline.len() as u32);
                    self.inline.extend_from_slice(bytes);
                    self.inline.resize(self.inline.len().next_multiple_of(align as usize), 0);
                }
                Step::Launch(Dispatch { pipeline, groups, header, offsets, grid, queries, watch })
            }
            other => Step::Other(other),
        };
        self.inline.resize(end, 0);
        self.steps.push(step);
        Ok(())
    }

    pub(super) fn encode(&self, encoder: &mut wgpu::CommandEncoder) {
        let share_a_pass = |a: &Step, b: &Step| {
            [a, b].iter().all(|step| matches!(step, Step::Launch(Dispatch { queries: None, .. })))
        };
        for steps in self.steps.chunk_by(share_a_pass) {
            match &steps[0] {
                Step::Launch(first) => encode_pass(encoder, first.queries.as_ref(), steps),
                Step::Other(Command::Copy { from, to }) => {
                    encoder.copy_buffer_to_buffer(
                        &from.buffer,
                        from.offset,
                        &to.buffer,
                        to.offset,
                        to.len,
                    );
                }
                Step::Other(Command::Clear(span)) => {
                    encoder.clear_buffer(&span.buffer, span.offset, Some(span.len))
                }
                Step::Other(Command::Resolve { queries, to }) => {
                    encoder.resolve_query_set(queries, 0..2, to, 0)
                }
                // `submit` and `push` have turned these into the steps above.
                Step::Other(
                    Command::Write { .. } | Command::Launch(_) | Command::ReadFaults(_),
                ) => {}
            }
        }
    }
}

fn encode_pass(
    encoder: &mut wgpu::CommandEncoder,
    queries: Option<&wgpu::QuerySet>,
    steps: &[Step],
) {
    let timestamp_writes = queries.map(|query_set| wgpu::ComputePassTimestampWrites {
        query_set,
        beginning_of_pass_write_index: Some(0),
        end_of_pass_write_index: Some(1),
    });
    let mut pass =
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
    let mut current = None;
    for step in steps {
        let Step::Launch(Dispatch {
            pipeline,
            groups,
            header,
            offsets,
            grid: [x, y, z],
            watch,
            ..
        }) = step
        else {
            continue;
        };
        let previous = current.replace((pipeline.id, header));
        if previous.is_none_or(|(id, _)| id != pipeline.id) {
            pass.set_pipeline(&pipeline.raw);
        }
        let interface = &pipeline.interface;
        if previous != current && interface.immediate_bytes() > 0 {
            pass.set_immediates(0, bytemuck::cast_slice(header));
        }
        let mut offsets = &offsets[..];
        for (index, group) in (0..).zip(groups.iter()) {
            let moving = interface
                .bindings
                .iter()
                .filter(|it| it.group == index && layout::inline_bytes(interface, it).is_some());
            pass.set_bind_group(
                index,
                group,
                offsets.split_off(..moving.count()).unwrap_or_default(),
            );
        }
        watch.iter().for_each(|watch| embedded::watch(&pass, watch));
        pass.dispatch_workgroups(*x, *y, *z);
    }
}

impl Device {
    /// Encodes `commands` into the caller's own encoder, with inline data of their own.
    pub(crate) fn encode_into(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        commands: Vec<Command>,
    ) -> Result<()> {
        let align = self.caps.uniform_align;
        let size = commands
            .iter()
            .map(|command| command.inline_bytes(align))
            .sum::<u64>()
            .max(BLANK_BYTES);
        let usage = wgpu::BufferUsages::UNIFORM
            | wgpu::BufferUsages::COPY_SRC
            | wgpu::BufferUsages::COPY_DST;
        let descriptor = wgpu::BufferDescriptor {
            label: Some("gigabind inline"),
            size,
            usage,
            mapped_at_creation: false,
        };
        let inline = self.allocating(size, || self.raw.create_buffer(&descriptor))?;
        let mut recording = Recording::default();
        for command in commands {
            recording.push(command, &inline, align, |pipeline, bound| {
                bind_groups::create(self, pipeline, &bound, &inline)
            })?;
        }
        self.guarded(|| {
            self.raw.queue().write_buffer(&inline, 0, &recording.inline);
            recording.encode(encoder);
        })
    }
}
