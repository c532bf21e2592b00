//! A copy whose stores bypass the cache, and so need not fetch the lines that they overwrite.

#![expect(unsafe_code, reason = "it takes a quarter off the host's share of a round trip")]

use std::arch::x86_64::{__m128i, _MM_HINT_T1, _mm_prefetch, _mm_sfence, _mm_stream_si128};

/// The processor's own prefetching stops at the end of each page.
const PREFETCH_BYTES: usize = 4096;

const LINE_BYTES: usize = 64;

/// Copies `from` to `to`, which is equally long.
pub(super) fn copy_past_cache(from: &[u8], to: &mut [u8]) {
    let lead = to.as_ptr().align_offset(LINE_BYTES).min(to.len());
    let ((to_head, to), (from_head, from)) = (to.split_at_mut(lead), from.split_at(lead));
    let (to_lines, to_tail) = to.as_chunks_mut::<LINE_BYTES>();
    let (from_lines, from_tail) = from.as_chunks::<LINE_BYTES>();
    to_head.copy_from_slice(from_head);
    to_tail.copy_from_slice(from_tail);
    for (to, from) in to_lines.iter_mut().zip(from_lines) {
        // SAFETY: every x86-64 has SSE, and a prefetch may name any address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(from.as_ptr().wrapping_add(PREFETCH_BYTES).cast()) };
        let vectors: [__m128i; 4] = bytemuck::cast(*from);
        for (to, vector) in bytemuck::cast_slice_mut::<u8, __m128i>(to).iter_mut().zip(vectors) {
            // SAFETY: `to` is an aligned, exclusive reference, and is not used before the fence.
            unsafe { _mm_stream_si128(to, vector) };
        }
    }
    // SAFETY: every x86-64 has SSE.
    unsafe { _mm_sfence() };
}
