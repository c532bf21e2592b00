//! The commands of one chunk, and those that carry it through its staging buffers.

use super::list::CommandList;
use super::resource::Span;
use crate::plan::Caps;

/// Three lists, in the order that they run.
#[derive(Debug, Default)]
pub(crate) struct ChunkCommands {
    /// What comes before the kernels, and the kernels.
    pub run: CommandList,
    /// What brings the results to the host.
    pub download: CommandList,
    /// What writes the user's `GpuVec`s from the slot, once the chunk is known to have succeeded.
    pub commit: CommandList,
    /// Whether `run` or `download` changes the user's data.
    pub writes_early: bool,
    pub bytes_uploaded: u64,
    pub bytes_downloaded: u64,
}

/// The staging buffers of one of a job's buffers in one slot, each as long as what they hold.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StagingSpans {
    /// Where the host writes the chunk.
    pub input: Option<Span>,
    /// What kernels bind. It may be one of the others.
    pub bound: Option<Span>,
    /// Where the host reads the results.
    pub output: Option<Span>,
    /// What the kernel binds instead, if a second kernel fills `bound` from this.
    pub scratch: Option<Span>,
}

impl StagingSpans {
    /// The first `len` bytes of what kernels bind.
    pub(crate) fn bound(&self, len: u64) -> Option<Span> {
        self.bound.map(|span| span.part(0, len))
    }
}

impl ChunkCommands {
    /// Brings `len` bytes from where the host wrote them to where kernels find them.
    pub(crate) fn upload(&mut self, caps: &Caps, staging: StagingSpans, len: u64) {
        carry(&mut self.run, caps, staging.input, staging.bound, len);
    }

    /// Brings `len` bytes from where kernels left them to where the host reads them.
    pub(crate) fn download(&mut self, caps: &Caps, staging: StagingSpans, len: u64) {
        carry(&mut self.download, caps, staging.bound, staging.output, len);
    }

    /// Takes `run`, followed by `download`.
    pub(crate) fn take_run_and_download(&mut self) -> CommandList {
        self.run.append(&mut self.download);
        std::mem::take(&mut self.run)
    }
}

fn carry(commands: &mut CommandList, caps: &Caps, from: Option<Span>, to: Option<Span>, len: u64) {
    // Every staging buffer is padded to 16 bytes, and whole vectors move fastest.
    let len = len.next_multiple_of(16);
    if let Some((from, to)) = from.zip(to).filter(|(from, to)| from.buffer != to.buffer) {
        commands.copy(caps, [from.part(0, len)], [to.part(0, len)]);
    }
}
