//! Fetches a later batch's memory into the cache while this one is computed.
//!
//! A batch loads, computes and stores in turn, so memory would otherwise idle for most of it.

use std::ops::Range;

use crate::lanes::widest;

const LINE_BYTES: usize = 64;
const MOST_STREAMS: usize = 8;

/// On Zen 4, add-one takes about 9% longer with one, and no less with three.
const BATCHES_AHEAD: usize = 2;

#[derive(Default)]
pub(super) struct Ahead {
    /// Addresses that are wanted soon, oldest first from `first` on.
    streams: [Range<usize>; MOST_STREAMS],
    first: usize,
    len: usize,
    /// The bytes to fetch in each pause, which spreads a batch's evenly over it.
    share: usize,
    /// Those of this batch so far.
    bytes: usize,
    pauses: usize,
}

impl Ahead {
    /// Expects each later batch to use the `words` after those of the one before, from `start` on.
    pub(super) fn follow(&mut self, start: *const u32, words: usize) {
        let bytes = words * size_of::<u32>();
        let first = start.addr().wrapping_add(BATCHES_AHEAD * bytes);
        let wanted = first..first.wrapping_add(bytes);
        // A stencil's neighbours mostly share their lines.
        let is_known = self.streams.iter().any(|it| it.end.abs_diff(wanted.end) < 4 * LINE_BYTES);
        if !is_known && self.len < MOST_STREAMS {
            self.streams[(self.first + self.len) % MOST_STREAMS] = wanted;
            (self.len, self.bytes) = (self.len + 1, self.bytes + bytes);
        }
    }

    /// Fetches one share.
    #[inline(always)]
    pub(super) fn pause(&mut self) {
        self.pauses += 1;
        if self.len > 0 {
            fetch(self);
        }
    }

    pub(super) fn end_batch(&mut self) {
        self.share = self.bytes.div_ceil(self.pauses.max(1));
        (self.bytes, self.pauses) = (0, 0);
    }
}

widest! {
    fn fetch(ahead: &mut Ahead) {
        let mut left = ahead.share.max(LINE_BYTES);
        while left > 0 && ahead.len > 0 {
            let stream = &mut ahead.streams[ahead.first];
            let bytes = left.min(stream.len());
            multiversion::target::match_target! {
                "x86_64+avx2" => for line in 0..bytes.div_ceil(LINE_BYTES) {
                    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
                    let address = stream.start.wrapping_add(line * LINE_BYTES);
                    _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address));
                },
                _ => (),
            };
            (stream.start, left) = (stream.start + bytes, left - bytes);
            if stream.start >= stream.end {
                (ahead.first, ahead.len) = ((ahead.first + 1) % MOST_STREAMS, ahead.len - 1);
            }
        }
    }
}
