//! Buffers, and their mapping.

#![expect(
    unsafe_code,
    reason = "wgpu declares some methods unsafe, and their bodies here are safe"
)]

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use wgpu::custom::{
    BufferInterface, BufferMapCallback, BufferMappedRangeInterface, DispatchBufferMappedRange,
    QuerySetInterface,
};
use wgpu::{BufferAsyncError, BufferUsages, Features, MapMode, WriteOnly};

use super::resource::Place;
use super::status::{Checked, Status, debug_by_name, foreign, require, unsupported};
use super::store::{State, Store};
use super::timeline::Timeline;
use crate::base::{Result, lock};

pub(super) struct Buffer {
    timeline: Arc<Timeline>,
    pub store: Arc<Store>,
    size: u64,
    usage: BufferUsages,
}

/// A mapped range. One that wgpu is about to refuse is empty.
struct View {
    store: Arc<Store>,
    words: Arc<Vec<u32>>,
    /// The bytes of `words` that it shows.
    shown: Range<usize>,
    on_drop: Return,
}

enum Return {
    Nothing,
    /// The store's own words, which it took.
    Words,
    /// A copy, to this byte of the store.
    Copy(usize),
}

pub(super) struct QuerySet {
    status: Arc<Status>,
    store: Arc<Store>,
    ty: wgpu::QueryType,
    count: u32,
}

debug_by_name!(Buffer, View, QuerySet);

impl Buffer {
    pub(super) fn new(timeline: &Arc<Timeline>, descriptor: &wgpu::BufferDescriptor) -> Self {
        let &wgpu::BufferDescriptor { size, usage, mapped_at_creation, .. } = descriptor;
        let allocate = || {
            let most = timeline.status.limits.max_buffer_size;
            require!(size <= most, "a buffer of {size} bytes is beyond `max_buffer_size`, {most}");
            let store = Store::zeroed(size)?;
            if mapped_at_creation {
                *lock(&store.state) = State::Mapped { mode: MapMode::Write, views: 0 };
            }
            Ok(store)
        };
        let store = timeline.status.report(allocate()).unwrap_or_else(Store::invalid);
        Self { timeline: Arc::clone(timeline), store, size, usage }
    }

    /// Where `len` bytes from `offset` lie, or all from there on, and how many words they are.
    pub(super) fn place(
        buffer: Option<&Self>,
        status: &Status,
        usage: BufferUsages,
        offset: u64,
        len: Option<u64>,
    ) -> Checked<(Place, usize)> {
        let buffer = buffer.filter(|it| std::ptr::eq(&raw const *it.timeline.status, status));
        let Self { store, size, usage: usages, .. } = buffer.ok_or_else(|| foreign("buffer"))?;
        store.check_exists()?;
        require!(usages.contains(usage), "the buffer lacks the usage {usage:?}");
        let len = len.unwrap_or(size.saturating_sub(offset));
        let is_inside =
            offset.saturating_add(len) <= *size || store.placeholder_for.get().is_some();
        require!(is_inside, "{len} bytes from {offset} on pass the end of a buffer of {size}");
        let is_whole = (offset | len).is_multiple_of(4) || usage == BufferUsages::UNIFORM;
        require!(is_whole, "{len} bytes from {offset} on are not whole words");
        Ok((Place::new(store, (offset / 4) as usize), len.div_ceil(4) as usize))
    }

    fn request(&self, mode: MapMode) -> Checked<Arc<()>> {
        let usage = match mode {
            MapMode::Read => BufferUsages::MAP_READ,
            MapMode::Write => BufferUsages::MAP_WRITE,
        };
        require!(self.usage.contains(usage), "the buffer lacks the usage {usage:?}");
        self.store.check_idle()?;
        let token = Arc::new(());
        *lock(&self.store.state) = State::Mapping(Arc::clone(&token));
        Ok(token)
    }
}

impl BufferInterface for Buffer {
    fn map_async(&self, mode: MapMode, _: Range<u64>, callback: BufferMapCallback) {
        let (store, status) = (Arc::clone(&self.store), Arc::clone(&self.timeline.status));
        let Some(token) = status.report(self.request(mode)) else {
            return callback(Err(BufferAsyncError));
        };
        let grant = move || {
            let mut state = lock(&store.state);
            let is_wanted = matches!(&*state, State::Mapping(it) if Arc::ptr_eq(it, &token));
            if !is_wanted || status.is_lost() {
                drop(state);
                return callback(Err(BufferAsyncError));
            }
            *state = State::Mapped { mode, views: 0 };
            drop(state);
            callback(Ok(()));
        };
        self.timeline.after(Some(self.store.last_use.load(Ordering::Relaxed)), Box::new(grant));
    }

    fn get_mapped_range(
        &self,
        range: Range<u64>,
    ) -> Result<DispatchBufferMappedRange, wgpu::MapRangeError> {
        let (start, end) = (range.start as usize, range.end as usize);
        let (words, shown, on_drop) = match &mut *lock(&self.store.state) {
            State::Mapped { mode: MapMode::Read, .. } => {
                (Arc::clone(&self.store.words()), start..end, Return::Nothing)
            }
            State::Mapped { views: views @ 0, .. } if range == (0..self.size) => {
                *views = 1;
                (std::mem::take(&mut *self.store.words()), start..end, Return::Words)
            }
            // Other views may be writing beside this one.
            State::Mapped { views, .. } => {
                *views += 1;
                let words = self.store.words();
                let copy = words.get(start / 4..end.div_ceil(4)).unwrap_or_default().to_vec();
                (Arc::new(copy), start % 4..start % 4 + end - start, Return::Copy(start))
            }
            _ => (Arc::default(), 0..0, Return::Nothing),
        };
        let store = Arc::clone(&self.store);
        Ok(DispatchBufferMappedRange::custom(View { store, words, shown, on_drop }))
    }

    fn unmap(&self) {
        let mut state = lock(&self.store.state);
        if !matches!(*state, State::Destroyed) {
            *state = State::Idle;
        }
    }

    fn destroy(&self) {
        self.timeline.release(&self.store);
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn usage(&self) -> BufferUsages {
        self.usage
    }
}

impl View {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words).get(self.shown.clone()).unwrap_or_default()
    }
}

impl BufferMappedRangeInterface for View {
    unsafe fn read_slice(&self) -> &[u8] {
        self.bytes()
    }

    unsafe fn write_slice(&mut self) -> WriteOnly<'_, [u8]> {
        let bytes = bytemuck::cast_slice_mut(Arc::make_mut(&mut self.words).as_mut_slice());
        WriteOnly::from_mut(bytes.get_mut(self.shown.clone()).unwrap_or_default())
    }

    #[cfg(target_family = "wasm")]
    fn as_uint8array(&self) -> &js_sys::Uint8Array {
        panic!("as in wgpu, only a buffer of a browser's own device lies in a `Uint8Array`")
    }
}

impl Drop for View {
    fn drop(&mut self) {
        match self.on_drop {
            Return::Nothing => return,
            Return::Words => *self.store.words() = std::mem::take(&mut self.words),
            Return::Copy(start) => {
                let (mut words, copy) = (self.store.words(), self.bytes());
                let bytes: &mut [u8] =
                    bytemuck::cast_slice_mut(Arc::make_mut(&mut words).as_mut_slice());
                if let Some(target) = bytes.get_mut(start..start + copy.len()) {
                    target.copy_from_slice(copy);
                }
            }
        }
        if let State::Mapped { views, .. } = &mut *lock(&self.store.state) {
            *views = views.saturating_sub(1);
        }
    }
}

impl QuerySet {
    pub(super) fn new(status: &Arc<Status>, descriptor: &wgpu::QuerySetDescriptor) -> Self {
        let &wgpu::QuerySetDescriptor { ty, count, .. } = descriptor;
        let allocate = || {
            let wgpu::QueryType::Timestamp = ty else {
                return Err(unsupported("queries other than timestamps"));
            };
            let is_enabled = status.features.contains(Features::TIMESTAMP_QUERY);
            require!(is_enabled, "timestamps need the feature TIMESTAMP_QUERY");
            Store::zeroed(8 * u64::from(count))
        };
        let store = status.report(allocate()).unwrap_or_else(Store::invalid);
        Self { status: Arc::clone(status), store, ty, count }
    }

    /// Where `count` timestamps from `first` on lie.
    pub(super) fn place(
        set: Option<&Self>,
        status: &Status,
        first: u32,
        count: u32,
    ) -> Checked<Place> {
        let set = set.filter(|it| std::ptr::eq(&raw const *it.status, status));
        let set = set.ok_or_else(|| foreign("query set"))?;
        set.store.check_exists()?;
        require!(first.saturating_add(count) <= set.count, "the set has {} queries", set.count);
        Ok(Place::new(&set.store, 2 * first as usize))
    }
}

impl QuerySetInterface for QuerySet {
    fn destroy(&self) {
        self.store.destroy();
    }

    fn ty(&self) -> wgpu::QueryType {
        self.ty
    }

    fn count(&self) -> u32 {
        self.count
    }
}
