//! One array or value of a job: where it lies, and how it must move.

use std::ops::Range;

use gigabind_codegen::{Access, Field, Program, Strategy, Type, Variant};

use super::layout::Paged;
use super::stage::Stage;

/// Halos do their arithmetic in `i32`, so no window that is indexed that way may be longer.
pub(crate) const MAX_SIGNED_WINDOW: u64 = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer<'a> {
    /// The first field that uses it: its stage, its index there, and its description.
    pub stage: usize,
    pub field_index: usize,
    pub field: &'a Field,
    /// The bytes in an element.
    pub size: u64,
    /// How the job as a whole uses it.
    pub access: Access,
    /// Its elements, on all ranks together.
    pub len: u64,
    /// The first element that this rank has. Byte offsets count from there.
    pub first: u64,
    /// Its row length or halo radius, or zero.
    pub extent: u64,
    /// Its value, if it is a parameter of 32-bit integer type.
    pub value: i64,
    pub residency: Residency,
    pub usage: Usage,
}

/// Where a buffer lies.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Residency {
    Host,
    Pinned(Paged),
    /// On the host, where the device can borrow whole words of it. It starts at this byte of a word.
    Borrowed(u64),
    Device(Paged),
    /// On the device, in a wgpu buffer that cannot be bound again because another field writes it.
    Aliased,
    Texture,
}

/// How a buffer reaches the kernel. Its role decides that.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Usage {
    /// It needs no memory: it travels with the commands, or is a texture or a sampler.
    Bound,
    /// Each chunk takes its own part.
    Split(Split),
    /// All of it stays on the device for the whole job.
    Table(TableUsage),
    /// Each chunk leaves results in staging, which the host gathers.
    Gathered(&'static dyn Gathered),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Split {
    /// The elements that belong to each item.
    pub per_item: u64,
    /// How many elements an item may read on each side of its own.
    pub reach: u64,
    /// Whether that reach carries on round the ends of the array.
    pub wraps: bool,
    /// Whether the shader indexes a chunk's window with an `i32`.
    pub is_signed: bool,
    /// Whether each invocation moves the elements of all its items at once, in aligned vectors.
    pub is_tiled: bool,
    /// Whether the kernel only ever stores whole words to it.
    pub is_write_only: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TableUsage {
    /// The bytes of an element on the device.
    pub size: u64,
    /// The bytes that have to lie in one binding.
    pub binding_bytes: u64,
    pub is_uniform: bool,
    /// Whether the shader indexes the binding itself, and so needs the data to start where that does.
    pub is_plain: bool,
    /// Whether an empty buffer is bound as one element of zeros, as a binding cannot be empty.
    pub is_placeholder: bool,
    /// The zeros that follow the elements, as scratch space for the shader.
    pub scratch_len: u64,
    /// Whether its writes must be undone before a chunk runs again.
    pub needs_undo: bool,
    /// Whether it is a small value, which a queued job can take along.
    pub is_queueable: bool,
}

/// How much staging a role needs for the results of a chunk.
pub(crate) trait Gathered: std::fmt::Debug + Sync {
    /// The bytes for a chunk of `size`, with values of `ty`.
    fn bytes(&self, ty: &Type, size: ChunkSize) -> u64;
    /// Roughly what each item adds to that.
    fn bytes_per_item(&self, ty: &Type, size: ChunkSize) -> u64;
    /// The device memory that the kernel works in, if a second kernel then fills `bytes` of staging from that.
    fn scratch_bytes(&self, _bytes: u64, _: ChunkSize) -> Option<u64> {
        None
    }
    /// What a chunk needs however few its items.
    fn prefix_bytes(&self) -> u64 {
        0
    }
    /// Whether the kernel only stores to it.
    fn is_write_only(&self) -> bool {
        false
    }
    /// Whether the device is needed even for a job with no items.
    fn is_always_needed(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ChunkSize<'a> {
    /// The items that a slot could carry, and those that the job has for it.
    pub capacity: u64,
    pub items: u64,
    /// The most workgroups that run those items, and the most in any chunk that the slot may serve.
    pub groups: u64,
    pub most_groups: u64,
    pub items_per_group: u64,
    pub threads_per_item: u64,
    /// The most that one binding holds.
    pub binding_bytes: u64,
    /// The field's kernel, and its index there.
    pub program: &'a Program,
    pub variant: &'a Variant,
    pub field_index: usize,
}

impl ChunkSize<'_> {
    pub(super) fn strategy(&self) -> Strategy {
        self.variant.strategy(self.field_index)
    }
}

/// The consecutive elements that a chunk needs of a split buffer. They may wrap round its end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Window {
    /// Its bytes in the array. The second range is empty unless it wraps.
    pub ranges: [Range<u64>; 2],
    /// How many of its elements come before the first item's.
    pub lead: u64,
}

impl Window {
    pub(crate) fn bytes(&self) -> u64 {
        self.ranges.iter().map(|it| it.end - it.start).sum()
    }

    pub(crate) fn wraps(&self) -> bool {
        !self.ranges[1].is_empty()
    }
}

impl<'a> Buffer<'a> {
    /// The buffers that `stages` use, each empty and on the host so far.
    pub(crate) fn all(stages: &[Stage<'a>]) -> Vec<Self> {
        let mut buffers: Vec<Self> = Vec::with_capacity(stages[0].buffers.len());
        for (stage, it) in stages.iter().enumerate() {
            let fields = it.program().signature().fields.iter().zip(&it.buffers);
            for (field_index, (field, &buffer)) in fields.enumerate() {
                match buffers.get_mut(buffer) {
                    Some(shared) if field.is_writable() && shared.access == Access::Read => {
                        shared.access = Access::ReadWrite;
                    }
                    Some(_) => {}
                    None => buffers.push(Self {
                        stage,
                        field_index,
                        field,
                        size: field.ty.size(),
                        access: field.access,
                        len: 0,
                        first: 0,
                        extent: 0,
                        value: 0,
                        residency: Residency::Host,
                        usage: Usage::Bound,
                    }),
                }
            }
        }
        buffers
    }

    pub(crate) fn is_read(&self) -> bool {
        self.access != Access::Out
    }

    pub(crate) fn is_written(&self) -> bool {
        self.access != Access::Read
    }

    pub(crate) fn is_on_host(&self) -> bool {
        matches!(self.residency, Residency::Host | Residency::Pinned(_) | Residency::Borrowed(_))
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        matches!(self.residency, Residency::Borrowed(_))
    }

    /// Whether it keeps its job from being queued and left to run.
    pub(crate) fn needs_host(&self) -> bool {
        match self.usage {
            Usage::Bound | Usage::Table(TableUsage { is_queueable: true, .. }) => false,
            Usage::Gathered(_) => true,
            Usage::Split(_) | Usage::Table(_) => self.is_on_host() && self.len > 0,
        }
    }

    pub(crate) fn is_split(&self) -> bool {
        matches!(self.usage, Usage::Split(_))
    }

    /// How it is split. Items own nothing of a buffer that is not.
    pub(crate) fn split(&self) -> Split {
        if let Usage::Split(split) = self.usage { split } else { Split::default() }
    }

    /// What the kernel's `_len()` gives for it at most, or its value if it is a parameter.
    pub(super) fn length(&self) -> i64 {
        match self.usage {
            Usage::Split(_) => self.extent.cast_signed(),
            _ if self.field.role.is_table() => self.len.cast_signed(),
            _ => self.value,
        }
    }

    /// What its accessors' last index must keep within, or its value if it is a parameter.
    pub(super) fn bound(&self) -> i64 {
        if self.extent > 0 { self.extent.cast_signed() } else { self.length() }
    }

    /// The bytes that belong to one item.
    pub(crate) fn item_bytes(&self) -> u64 {
        self.split().per_item.saturating_mul(self.size)
    }

    /// The bytes that come before `item`. The last item's may be fewer than the others'.
    pub(crate) fn bytes_before(&self, item: u64) -> u64 {
        let bytes = item.saturating_mul(self.item_bytes()).min(self.len * self.size);
        bytes.saturating_sub(self.first * self.size)
    }

    /// What `items` need of it.
    pub(crate) fn window(&self, items: &Range<u64>) -> Window {
        let (Split { per_item, reach, wraps, .. }, len) = (self.split(), self.len);
        let (start, end) = (items.start * per_item, items.end * per_item);
        let (first, second, lead) = if wraps && end - start + 2 * reach >= len {
            (0..len, 0..0, start)
        } else if wraps && start < reach {
            (len + start - reach..len, 0..end + reach, reach)
        } else if wraps && end + reach > len {
            (start - reach..len, 0..end + reach - len, reach)
        } else {
            (start.saturating_sub(reach)..len.min(end + reach), 0..0, reach.min(start))
        };
        let here = |elements: Range<u64>| {
            let start = match elements.start.checked_sub(self.first) {
                Some(start) => start,
                None if elements.is_empty() => 0,
                // What a rank has of a halo may wrap round the end too.
                None => elements.start + len - self.first,
            };
            start * self.size..(start + elements.end - elements.start) * self.size
        };
        Window { ranges: [first, second].map(here), lead }
    }

    /// The most bytes that the window of any `items` consecutive items has.
    pub(crate) fn window_bytes(&self, items: u64) -> u64 {
        let Split { per_item, reach, .. } = self.split();
        items.saturating_mul(per_item).saturating_add(2 * reach).min(self.len) * self.size
    }
}
