//! The terms in which a plan asks for memory.

/// Imported memory starts and ends on multiples of this, which covers every page size in use.
pub(crate) const IMPORT_ALIGN: u64 = 64 << 10;

/// Where a wgpu buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BufferKind {
    Device,
    /// The host writes it. It is mapped while idle.
    Upload,
    /// The host reads it. It is unmapped while idle.
    Readback,
    /// Host memory that the device reaches itself.
    Imported,
}

/// Where some bytes start in an array's pages. Each page fits one binding.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Paged {
    pub offset: u64,
    pub page_bytes: u64,
    /// Whether the last page's buffer ends on a multiple of 16.
    pub is_padded: bool,
}

impl Paged {
    /// Whether it can be bound as vectors of `bytes`.
    pub(super) fn is_in_vectors(&self, bytes: u64) -> bool {
        self.is_padded && (self.offset | self.page_bytes).is_multiple_of(bytes)
    }

    pub(crate) fn is_whole_words(&self, len: u64) -> bool {
        (self.offset | self.page_bytes | len).is_multiple_of(4)
    }
}

/// The staging buffers that carry one chunk of one of a job's buffers, each with its size.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct StagingLayout {
    /// What they hold.
    pub bytes: u64,
    /// Where the host writes; and where it reads, if there is no `readback`.
    pub upload: Option<(BufferKind, u64)>,
    /// What the kernel binds. Without it, that is the first of the other two.
    pub device: Option<(BufferKind, u64)>,
    pub readback: Option<(BufferKind, u64)>,
    /// What the kernel binds instead, if a second kernel fills the others from this.
    pub scratch: Option<(BufferKind, u64)>,
    /// The input whose `upload` takes this output's results, if this has no host buffer of its own.
    pub returns_through: Option<usize>,
}

impl StagingLayout {
    pub(crate) fn sizes(&self) -> impl Iterator<Item = u64> {
        [self.upload, self.device, self.readback, self.scratch]
            .into_iter()
            .flatten()
            .map(|(_, size)| size)
    }
}

/// The memory that one slot of these takes.
pub(crate) fn footprint(slot: &[StagingLayout]) -> u64 {
    slot.iter().flat_map(StagingLayout::sizes).sum()
}
