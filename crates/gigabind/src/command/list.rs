//! Commands, and how copies and clears of any bytes turn into them.
//!
//! The device's own commands take whole words only, so a kernel does the rest. Kernels also carry data
//! over the bus: the device runs its copy commands one after another, but runs two launches at once, so
//! an upload and a download each get their own direction of the bus.

use std::ops::{Deref, DerefMut};

use gigabind_codegen::TextureType;

use super::resource::{Bound, Builtin, ResourceId, Shader, Span};
use crate::base::tuning::{BUS_WORKGROUPS, KERNEL_COPY_BYTES};
use crate::plan::Caps;

/// The most iterations of its loop that a copying invocation takes, far below where some drivers cut loops.
pub(super) const MOST_ITERATIONS: u64 = 4096;

/// Copies, clears and writes take whole words.
///
/// The bytes of a `Write` travel with the commands. `ReadFaults` has the fence of its submission bring a
/// fault record back, and `ReadTimer` writes both timestamps of a timer.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Command {
    Copy { from: Span, to: Span },
    Clear(Span),
    Write { bytes: Vec<u8>, to: Span },
    Launch(Launch),
    ReadFaults(Span),
    ReadTimer { timer: ResourceId, to: Span },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Launch {
    pub shader: Shader,
    /// What to bind, in the order of the shader's interface, apart from inline data.
    pub bound: Vec<Bound>,
    pub header: Vec<u32>,
    /// The parameters that are inline data, in that same order.
    pub values: Vec<Vec<u8>>,
    pub grid: Grid,
    /// Consecutive launches with the same timer are timed together.
    pub timer: Option<ResourceId>,
    /// Who is told if the device stops the launch, and the launch's first item.
    pub monitor: Option<(ResourceId, u64)>,
}

/// The workgroups of a launch.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Grid {
    Given([u32; 3]),
    /// Those that an earlier launch has left in [`Span::indirect`].
    Indirect,
}

impl Launch {
    pub(crate) fn builtin(
        builtin: Builtin,
        bound: Vec<Bound>,
        header: Vec<u32>,
        grid: [u32; 3],
    ) -> Self {
        let (shader, grid) = (Shader::Builtin(builtin), Grid::Given(grid));
        Self { shader, bound, header, values: Vec::new(), grid, timer: None, monitor: None }
    }
}

#[derive(Debug, Default)]
pub(crate) struct CommandList(pub Vec<Command>);

impl CommandList {
    /// Copies the bytes of `from` to `to`, in order, until either ends. No buffer may be in both.
    pub(crate) fn copy(
        &mut self,
        caps: &Caps,
        from: impl IntoIterator<Item = Span>,
        to: impl IntoIterator<Item = Span>,
    ) {
        let mut sources = from.into_iter();
        let mut source = sources.next();
        for mut to in to {
            while let Some(rest) = source.take_if(|_| to.len > 0) {
                let len = rest.len.min(to.len);
                if len > 0 {
                    self.copy_span(caps, rest.part(0, len), to.part(0, len));
                }
                to = to.part(len, to.len - len);
                let left = rest.part(len, rest.len - len);
                source = if left.len > 0 { Some(left) } else { sources.next() };
            }
        }
    }

    fn copy_span(&mut self, caps: &Caps, from: Span, to: Span) {
        let crosses_bus = (from.is_imported || to.is_imported) && !caps.shares_memory;
        let alignment = 1 << (from.offset | to.offset | to.len).trailing_zeros().min(4);
        let is_large = alignment == 16 && to.len >= KERNEL_COPY_BYTES;
        let suits_a_kernel = is_large
            && from.is_on_gpu
            && to.is_on_gpu
            && to.len + caps.offset_align <= caps.binding_bytes;
        match alignment >= 4 && !crosses_bus && !suits_a_kernel {
            true => self.push(Command::Copy { from, to }),
            false => self.launch_copy(caps, Some(from), to, alignment == 16, crosses_bus),
        }
    }

    pub(crate) fn clear(&mut self, caps: &Caps, spans: impl IntoIterator<Item = Span>) {
        for span in spans.into_iter().filter(|span| span.len > 0) {
            match (span.offset | span.len).is_multiple_of(4) {
                true => self.push(Command::Clear(span)),
                false => self.launch_copy(caps, None, span, false, false),
            }
        }
    }

    /// Writes `bytes` to the start of `to`, which must begin on a word and hold the last one in full.
    pub(crate) fn write(&mut self, caps: &Caps, bytes: &[u8], to: Span) {
        for (piece, bytes) in (0..).zip(bytes.chunks(caps.inline_bytes as usize)) {
            let to = to.part(piece * caps.inline_bytes, (bytes.len() as u64).next_multiple_of(4));
            self.push(Command::Write { bytes: bytes.to_vec(), to });
        }
    }

    pub(crate) fn clear_texture(
        &mut self,
        caps: &Caps,
        texture: Bound,
        ty: TextureType,
        size: [u32; 3],
    ) {
        let grid = [size[0].div_ceil(caps.workgroup_size), size[1], size[2]];
        let grid = grid.map(|groups| groups.min(caps.grid_axis as u32));
        let launch = Launch::builtin(Builtin::ClearTexture(ty), vec![texture], Vec::new(), grid);
        self.push(Command::Launch(launch));
    }

    /// With nothing to copy `from`, it clears.
    fn launch_copy(
        &mut self,
        caps: &Caps,
        from: Option<Span>,
        to: Span,
        is_wide: bool,
        crosses_bus: bool,
    ) {
        let (builtin, unit) =
            if is_wide { (Builtin::CopyVectors, 16) } else { (Builtin::CopyBytes, 4) };
        let (source, source_lead) = from.unwrap_or(Span::blank()).binding(caps.offset_align, unit);
        let (destination, lead) = to.binding(caps.offset_align, unit);
        let full = (to.len / unit + 2).div_ceil(caps.workgroup_size.into());
        let groups =
            if crosses_bus { full.min(BUS_WORKGROUPS).max(full / MOST_ITERATIONS) } else { full };
        let keep = if from.is_some() { u32::MAX } else { 0 };
        let bound = vec![Bound::Buffer(source), Bound::Buffer(destination)];
        let header = vec![source_lead, lead, to.len as u32, keep];
        let grid = [groups.min(caps.grid_axis) as u32, 1, 1];
        self.push(Command::Launch(Launch::builtin(builtin, bound, header, grid)));
    }
}

impl Deref for CommandList {
    type Target = Vec<Command>;

    fn deref(&self) -> &Vec<Command> {
        &self.0
    }
}

impl DerefMut for CommandList {
    fn deref_mut(&mut self) -> &mut Vec<Command> {
        &mut self.0
    }
}
