//! The terms in which a plan asks for buffers.

/// Imported memory starts and ends on multiples of this, which covers every page size in use.
pub(crate) const IMPORT_ALIGN: u64 = 64 << 10;

/// Where a buffer lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Device,
    /// The host writes it. It is mapped while idle.
    Upload,
    /// The host reads it. It is unmapped while idle.
    Readback,
    /// Host memory that the device reaches itself.
    Imported,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    ToDevice,
    ToHost,
}
