//! The launch of one stage on one chunk: its bindings, and the words of its header.

use std::ops::Range;

use gigabind_codegen::{
    BindingMode, FieldWord, Interface, MAX_MARKING_THREADS, Program, Resource, Store, Word,
};
use smallvec::{SmallVec, smallvec};

use super::builtins::Reporter;
use super::list::{Command, CommandList, Grid, Launch};
use super::resource::{Bound, Builtin, ResourceId, Shader, Span};
use crate::base::in_wgsl_layout;
use crate::plan::{Caps, Plan};

/// What one buffer binds for a chunk, and its words of the header.
#[derive(Clone, Debug, Default)]
pub(crate) struct Binding<'a> {
    /// Nothing for a buffer with no data; several for a paged table.
    pub pages: SmallVec<[Bound; 1]>,
    /// The bytes of a parameter.
    pub value: &'a [u8],
    pub offset: u32,
    pub len: u32,
    pub lead: u32,
    pub is_cyclic: bool,
    /// Whether a reduction starts from its identity in this chunk.
    pub starts: bool,
    /// How a merge writes the user's value.
    pub store: Store,
    /// The bytes that `pages` covers, for the views of an array that stages share.
    pub window: Option<Span>,
}

impl Binding<'_> {
    /// Binds `span`, which kernels access in multiples of `unit` bytes.
    pub(crate) fn of(caps: &Caps, span: Option<Span>, unit: u64) -> Self {
        let Some(span) = span.filter(|span| span.len > 0) else { return Self::default() };
        let (span, offset) = span.binding(caps.offset_align, unit);
        Self { pages: smallvec![Bound::Buffer(span)], offset, ..Self::default() }
    }
}

/// All that a stage's launch depends on.
pub(crate) struct StageLaunch<'a> {
    pub plan: &'a Plan<'a>,
    pub stage: usize,
    pub pipeline: ResourceId,
    pub interface: &'a Interface,
    /// For each of the job's buffers.
    pub bindings: &'a [Binding<'a>],
    /// Those of the stage.
    pub items: Range<u64>,
    pub grid: Grid,
    /// The workgroups that leave results.
    pub groups: u64,
    /// Whether these items have run before, and their atomic updates stand.
    pub is_replay: bool,
    /// The invocations whose pushes count, if not all.
    pub pushers: Option<Range<u32>>,
    /// Where the shader reports.
    pub faults: Option<Reporter>,
    /// The log of what it prints, and how many words it may add to that.
    pub prints: Option<(Span, u32)>,
    pub monitor: Option<ResourceId>,
    pub timer: Option<ResourceId>,
}

impl StageLaunch<'_> {
    pub(crate) fn add_to(&self, commands: &mut CommandList) {
        let stage = &self.plan.job.stages[self.stage];
        let mut bound = Vec::with_capacity(self.interface.bindings.len());
        let (mut values, mut writable_blanks) = (Vec::new(), 0);
        for declared in &self.interface.bindings {
            let (field, pages) = match declared.resource {
                Resource::Field { field, page } => (field, page..page + 1),
                Resource::Pages { field, pages } => (field, 0..pages),
                Resource::Value { field, .. } => {
                    values.extend(encode_value(stage.program(), field, self.binding(field).value));
                    continue;
                }
                Resource::Faults => {
                    bound.extend(self.faults.map(|(record, _)| Bound::Buffer(record)));
                    continue;
                }
                Resource::Prints => {
                    bound.extend(self.prints.map(|(log, _)| Bound::Buffer(log)));
                    continue;
                }
                Resource::FaultMarks => {
                    bound.push(Bound::FaultMarks);
                    continue;
                }
                Resource::Indirect => {
                    bound.push(Bound::Buffer(Span::indirect()));
                    continue;
                }
                Resource::Header => continue,
            };
            let is_writable = stage.program().signature().fields[field].is_writable();
            let page = |page| self.binding(field).pages.get(page as usize).copied();
            let mut blank = || {
                writable_blanks += usize::from(is_writable);
                Bound::Buffer(if is_writable {
                    Span::writable_blank(writable_blanks)
                } else {
                    Span::blank()
                })
            };
            bound.extend(pages.map(|it| page(it).unwrap_or_else(&mut blank)));
        }
        let marks_faults = self.faults.filter(|_| bound.contains(&Bound::FaultMarks));
        let launch = Launch {
            shader: Shader::Kernel(self.pipeline),
            bound,
            header: self.interface.header.iter().map(|word| self.word(*word)).collect(),
            values,
            grid: self.grid,
            timer: self.timer,
            monitor: self.monitor.map(|monitor| (monitor, self.items.start)),
        };
        commands.push(Command::Launch(launch));
        commands.extend(
            marks_faults.map(|(record, number)| Command::Launch(self.gather_marks(record, number))),
        );
    }

    fn gather_marks(&self, record: Span, number: u32) -> Launch {
        let (plan, start) = (self.plan, self.items.start);
        let in_launch = plan.groups(self.stage, &self.items)
            * u64::from(plan.variants[self.stage].workgroup_size);
        let (threads, lanes) = match plan.job.grid {
            None => (in_launch, 1),
            Some(_) if !plan.variants[self.stage].faults.indices => (1, 1),
            Some(_) if plan.job.is_indirect => (u64::MAX, plan.job.threads_per_item()),
            Some(_) => (
                (self.items.end - start) * plan.job.threads_per_item(),
                plan.job.threads_per_item(),
            ),
        };
        let threads = threads.min(MAX_MARKING_THREADS);
        let per_thread = plan.items_per_thread(self.stage);
        let header = vec![
            number,
            start as u32,
            (start >> 32) as u32,
            threads as u32,
            per_thread,
            lanes as u32,
        ];
        let grid = plan.caps.grid(threads.div_ceil(plan.caps.workgroup_size.into()));
        let bound = vec![Bound::Buffer(record), Bound::FaultMarks];
        Launch { timer: self.timer, ..Launch::builtin(Builtin::GatherFaults, bound, header, grid) }
    }

    fn binding(&self, field: usize) -> &Binding<'_> {
        &self.bindings[self.plan.job.stages[self.stage].buffer(field)]
    }

    fn word(&self, word: Word) -> u32 {
        let (job, Range { start, end }) = (self.plan.job, self.items.clone());
        match word {
            Word::Items => (end - start) as u32,
            Word::Groups => self.groups as u32,
            Word::Rounds => self.plan.rounds(self.stage, end - start) as u32,
            Word::FirstLow => (job.first_index + start) as u32,
            Word::FirstHigh => ((job.first_index + start) >> 32) as u32,
            Word::StartLow => start as u32,
            Word::StartHigh => (start >> 32) as u32,
            Word::Launch => self.faults.map_or(0, |(_, number)| number),
            Word::Shape(axis) => job.stages[self.stage].shape[axis] as u32,
            Word::Origin(axis) => job.stages[self.stage].coordinate(start, axis) as u32,
            Word::Zero => 0,
            Word::Replay => self.is_replay.into(),
            Word::PrintWords => {
                self.prints.filter(|_| !self.is_replay).map_or(0, |(_, words)| words)
            }
            Word::FirstPusher => self.pushers.as_ref().map_or(0, |it| it.start),
            Word::Pushers => self.pushers.as_ref().map_or(u32::MAX, |it| it.end - it.start),
            Word::Field(field, fact) => {
                let binding = self.binding(field);
                let buffer = &job.fields(self.stage)[field];
                match fact {
                    FieldWord::Value(number) => {
                        let bytes =
                            binding.value.chunks(4).nth(number as usize).unwrap_or_default();
                        bytes.iter().rfold(0, |word, byte| word << 8 | u32::from(*byte))
                    }
                    FieldWord::Offset => binding.offset,
                    FieldWord::Len => binding.len,
                    FieldWord::Lead => binding.lead,
                    FieldWord::Cyclic => binding.is_cyclic.into(),
                    FieldWord::Starts => binding.starts.into(),
                    FieldWord::Store => binding.store as u32,
                    FieldWord::Checked => buffer.starts.is_some().into(),
                    FieldWord::Extent => buffer.extent as u32,
                    FieldWord::Rows => buffer.len.checked_div(buffer.extent).unwrap_or(0) as u32,
                }
            }
        }
    }
}

/// The `bytes` of the field at `index` as its binding holds them, if it is a parameter that has one.
pub(crate) fn encode_value(program: &Program, index: usize, bytes: &[u8]) -> Option<Vec<u8>> {
    let BindingMode::Value { bytes: len, leaves, .. } = program.binding_mode(index) else {
        return None;
    };
    Some(match leaves {
        Some(leaves) => in_wgsl_layout(leaves, *len, bytes),
        None => in_wgsl_layout(&program.signature().fields[index].ty.leaves(), *len, bytes),
    })
}
