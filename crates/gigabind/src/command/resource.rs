//! How commands name buffers, textures and the rest.

use gigabind_codegen::{INDIRECT_BYTES, TextureType};

use crate::base::TextureSampler;

/// The size of the least binding that any generated shader accepts.
pub(crate) const BLANK_BYTES: u64 = 16;

/// One blank buffer is for reading. The others are for writing, as a browser refuses two such bindings of one buffer.
pub(crate) const BLANKS: usize = 17;

/// Something that the backend has made. It must live until the commands that name it are handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ResourceId(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BufferId {
    Allocated(ResourceId),
    /// The host memory of this number, which the device borrows for one submission.
    Borrowed(usize),
    /// Holds the size of the indirect launch at hand.
    Indirect,
    /// What is bound for a field that has no data, as a binding cannot be empty.
    Blank(usize),
}

/// Some bytes of one buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Span {
    pub buffer: BufferId,
    pub offset: u64,
    pub len: u64,
    /// Whether the buffer is host memory that the device reaches over the bus.
    pub is_imported: bool,
    /// Whether it is a GPU's own memory, which a kernel can bind.
    pub is_on_gpu: bool,
}

impl Span {
    /// The first `len` bytes of `buffer`.
    pub(crate) fn new(buffer: BufferId, len: u64) -> Self {
        Self { buffer, offset: 0, len, is_imported: false, is_on_gpu: false }
    }

    pub(crate) fn blank() -> Self {
        Self::new(BufferId::Blank(0), BLANK_BYTES)
    }

    /// For the writable binding of this `number` among those of a launch that have no data.
    pub(crate) fn writable_blank(number: usize) -> Self {
        Self::new(BufferId::Blank(1 + number % (BLANKS - 1)), BLANK_BYTES)
    }

    pub(crate) fn indirect() -> Self {
        Self::new(BufferId::Indirect, INDIRECT_BYTES)
    }

    pub(crate) fn part(self, skip: u64, len: u64) -> Self {
        Self { offset: self.offset + skip, len, ..self }
    }

    /// The least binding that covers it and ends on a multiple of `unit`, and where it starts there.
    pub(crate) fn binding(self, align: u64, unit: u64) -> (Self, u32) {
        let lead = self.offset % align;
        let len = (lead + self.len).next_multiple_of(unit);
        (Self { offset: self.offset - lead, len, ..self }, lead as u32)
    }
}

/// What one binding holds, or one page of a binding array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bound {
    Buffer(Span),
    Texture(ResourceId),
    Sampler(TextureSampler),
    /// The texture that a kernel marks its faults in, if it has no binding left for a record.
    FaultMarks,
}

/// What a launch runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shader {
    Kernel(ResourceId),
    Builtin(Builtin),
}

/// The runtime's own kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Builtin {
    /// Copies between spans that start and end on multiples of 16.
    CopyVectors,
    /// Copies or clears at any byte.
    CopyBytes,
    ClearTexture(TextureType),
    /// Fills a fault record from [`Bound::FaultMarks`].
    GatherFaults,
    /// Copies the pushes in an ordered log to staging.
    OrderPushes,
    /// Copies them onto a list.
    AppendPushes,
    /// Adds them to the list's length.
    CountPushes,
    /// Sizes an indirect launch from a count of items.
    PrepareItems,
    /// Sizes one from a grid.
    PrepareGrid,
}
