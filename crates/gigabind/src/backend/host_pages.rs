//! Host memory aligned so that a driver can import it.

#![expect(unsafe_code, reason = "no safe type allocates with an alignment chosen by a driver")]

use std::alloc::Layout;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::base::{Error, Result};
use crate::plan::IMPORT_ALIGN;

/// An allocation that whoever imports it keeps alive.
pub(crate) struct HostPages {
    allocation: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its memory, and gives access only through a raw pointer.
unsafe impl Send for HostPages {}
// SAFETY: as above.
unsafe impl Sync for HostPages {}

impl HostPages {
    /// The start and the length are multiples of this.
    pub(crate) const ALIGN: u64 = IMPORT_ALIGN;

    /// At least `bytes` zeros.
    pub(crate) fn zeroed(bytes: u64) -> Result<Arc<Self>> {
        // Aligning by hand lets the allocator hand out untouched pages instead of writing zeros.
        let rounded = bytes.max(1).checked_next_multiple_of(Self::ALIGN);
        let padded = rounded.and_then(|it| it.checked_add(Self::ALIGN));
        let layout = padded.and_then(|it| Layout::array::<u8>(it.try_into().ok()?).ok());
        let pages = layout.and_then(|layout| {
            // SAFETY: the layout is not empty.
            let allocation = NonNull::new(unsafe { std::alloc::alloc_zeroed(layout) })?;
            Some(Self { allocation, layout })
        });
        pages.map(Arc::new).ok_or(Error::out_of_memory(bytes, None))
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.allocation.as_ptr().map_addr(|address| address.next_multiple_of(Self::ALIGN as usize))
    }

    pub(crate) fn len(&self) -> u64 {
        self.layout.size() as u64 - Self::ALIGN
    }
}

impl Drop for HostPages {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and every import holds an `Arc` of it.
        unsafe { std::alloc::dealloc(self.allocation.as_ptr(), self.layout) };
    }
}
