//! Copies and clears at any byte, which the device's own commands do only at whole words.
//!
//! Shaders also carry data over the bus. The device runs its copy commands one after another, but
//! runs two launches at once, so an upload and a download each get their own direction of the bus.

use std::sync::{Arc, OnceLock};

use gigabind_codegen::{Binding, BindingKind, Interface, Resource, Word};

use super::pipeline::Recipe;
use super::{Bound, Command, Device, Launch, Pipeline, Span};
use crate::Result;
use crate::tuning::BUS_WORKGROUPS;

const PRELUDE: &str = "
struct Header { source: u32, destination: u32, len: u32, keep: u32 }
@group(0) @binding(0) var<storage, read> source: array<Unit>;
@group(0) @binding(1) var<storage, read_write> destination: array<Unit>;

@compute @workgroup_size(GROUP)
fn gb_main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
    let end = (header.destination + header.len + UNIT - 1u) / UNIT;
    for (var unit = header.destination / UNIT + id.x; unit < end; unit += grid.x * GROUP) {
        carry(unit);
    }
}";

/// For spans that start and end on multiples of 16.
const WIDE: &str = "
alias Unit = vec4<u32>;
const UNIT = 16u;
fn carry(unit: u32) {
    destination[unit] = source[unit - header.destination / UNIT + header.source / UNIT];
}";

/// Each invocation owns one word of the destination. With `keep` zero, it clears.
const ANY: &str = "
alias Unit = u32;
const UNIT = 4u;
fn carry(unit: u32) {
    let first = max(unit * 4u, header.destination);
    let count = min(unit * 4u + 4u, header.destination + header.len) - first;
    let at = (first - header.destination + header.source) & header.keep;
    let shift = (at & 3u) * 8u;
    let high = source[((at + count - 1u) & header.keep) >> 2u];
    var bits = ((source[at >> 2u] >> shift) | ((high << (31u - shift)) << 1u)) & header.keep;
    if count < 4u {
        bits = insertBits(destination[unit], bits, (first & 3u) * 8u, count * 8u);
    }
    destination[unit] = bits;
}";

/// The most turns of its loop that an invocation takes, far below where some drivers cut loops.
const MOST_TURNS: u64 = 4096;

#[derive(Default)]
pub(super) struct Movers {
    wide: OnceLock<Arc<Pipeline>>,
    any: OnceLock<Arc<Pipeline>>,
}

impl Movers {
    pub(super) fn are_ready(&self) -> bool {
        self.wide.get().and(self.any.get()).is_some()
    }
}

impl Device {
    /// Adds commands that copy the bytes of `from` to `to`, in order, until either ends.
    /// No buffer may be in both.
    pub(crate) fn copy(
        &self,
        commands: &mut Vec<Command>,
        from: impl IntoIterator<Item = Span>,
        to: impl IntoIterator<Item = Span>,
    ) -> Result<()> {
        let mut sources = from.into_iter();
        let mut source = sources.next();
        for mut room in to {
            while let Some(rest) = source.take_if(|_| room.len > 0) {
                let len = rest.len.min(room.len);
                if len > 0 {
                    self.copy_span(commands, rest.part(0, len), room.part(0, len))?;
                }
                room = room.part(len, room.len - len);
                source = if len < rest.len {
                    Some(rest.part(len, rest.len - len))
                } else {
                    sources.next()
                };
            }
        }
        Ok(())
    }

    fn copy_span(&self, commands: &mut Vec<Command>, from: Span, to: Span) -> Result<()> {
        let crosses_bus = (from.imported || to.imported) && !self.caps.shares_memory;
        let alignment = 1 << (from.offset | to.offset | to.len).trailing_zeros().min(4);
        if alignment >= 4 && !crosses_bus {
            commands.push(Command::Copy { from, to });
            return Ok(());
        }
        self.launch_mover(commands, Some(from), to, alignment == 16, crosses_bus)
    }

    /// Adds commands that set `spans` to zero.
    pub(crate) fn clear(
        &self,
        commands: &mut Vec<Command>,
        spans: impl IntoIterator<Item = Span>,
    ) -> Result<()> {
        for span in spans.into_iter().filter(|span| span.len > 0) {
            match (span.offset | span.len).is_multiple_of(4) {
                true => commands.push(Command::Clear(span)),
                false => self.launch_mover(commands, None, span, false, false)?,
            }
        }
        Ok(())
    }

    /// Adds commands that write `bytes` to the start of `to`, which must begin on a word and have
    /// room for the last one in full.
    pub(crate) fn write(&self, commands: &mut Vec<Command>, bytes: &[u8], to: &Span) {
        let step = self.caps.inline_bytes;
        for (piece, bytes) in (0..).zip(bytes.chunks(step as usize)) {
            let to = to.part(piece * step, (bytes.len() as u64).next_multiple_of(4));
            commands.push(Command::Write { bytes: bytes.to_vec(), to });
        }
    }

    fn launch_mover(
        &self,
        commands: &mut Vec<Command>,
        from: Option<Span>,
        to: Span,
        wide: bool,
        crosses_bus: bool,
    ) -> Result<()> {
        let caps = &self.caps;
        let (unit, len) = (if wide { 16 } else { 4 }, to.len);
        let keep = if from.is_some() { u32::MAX } else { 0 };
        let (source, source_lead) =
            from.unwrap_or_else(|| self.blank(false)).binding(caps.offset_align, unit);
        let (destination, lead) = to.binding(caps.offset_align, unit);
        let full = (len / unit + 2).div_ceil(caps.workgroup_size.into());
        let groups =
            if crosses_bus { full.min(BUS_WORKGROUPS).max(full / MOST_TURNS) } else { full };
        let (bound, header) = (
            vec![Bound::Buffer(source), Bound::Buffer(destination)],
            vec![source_lead, lead, len as u32, keep],
        );
        let grid = [groups.min(caps.grid_axis) as u32, 1, 1];
        commands.push(Command::Launch(Launch::new(self.mover(wide)?, bound, header, grid)));
        Ok(())
    }

    pub(super) fn mover(&self, wide: bool) -> Result<Arc<Pipeline>> {
        let (cell, body) = if wide { (&self.movers.wide, WIDE) } else { (&self.movers.any, ANY) };
        if let Some(pipeline) = cell.get() {
            return Ok(Arc::clone(pipeline));
        }
        let field = |field| Resource::Field { field, page: 0 };
        let bindings = [
            (BindingKind::Read, field(0)),
            (BindingKind::ReadWrite, field(1)),
            (BindingKind::Uniform, Resource::Header),
        ];
        let (count, header) = match self.caps.immediate_bytes {
            0..16 => (3, "@group(0) @binding(2) var<uniform>"),
            _ => (2, "var<immediate>"),
        };
        let bindings = (0..count).zip(bindings).map(|(index, (kind, resource))| Binding {
            group: 0,
            index,
            kind,
            resource,
        });
        // Only the length of the header matters here.
        let interface = Interface {
            bindings: bindings.collect(),
            header: vec![Word::Items; 4],
            ..Interface::default()
        };
        let wgsl = format!(
            "const GROUP = {}u;\n{header} header: Header;{body}{PRELUDE}",
            self.caps.workgroup_size
        );
        let pipeline = self.compile(&Recipe::new("gigabind copy", &wgsl), interface)?;
        Ok(Arc::clone(cell.get_or_init(|| pipeline)))
    }
}
