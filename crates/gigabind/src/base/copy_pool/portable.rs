//! Replaces `non_temporal.rs` on processors where that has not been measured.

pub(super) fn copy_past_cache(from: &[u8], to: &mut [u8]) {
    to.copy_from_slice(from);
}
