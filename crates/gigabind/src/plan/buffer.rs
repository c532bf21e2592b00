//! One array or value of a job: where it lies, and how it must move.

use std::ops::Range;

use gigabind_codegen::{Access, Field, Program, Strategy, Type, Variant};

use super::layout::Paged;
use super::stage::Stage;
use super::starts::Starts;

/// Halos do their arithmetic in `i32`, so no window that is indexed that way may be longer.
pub(crate) const MAX_SIGNED_WINDOW: u64 = 1 << 30;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer<'a> {
    /// Its field, or for an array that stages share, its first view: the stage, its index there, and its description.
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
    /// The bytes that lie in the user's array. In a halo, those before and after them have come from other ranks.
    pub own_bytes: [u64; 2],
    /// Its row length or halo radius, or zero.
    pub extent: u64,
    /// Its value, if it is a parameter of 32-bit integer type.
    pub value: i64,
    /// Present if it has ragged rows, and the host knows where they start.
    pub starts: Option<Starts<'a>>,
    /// The buffer that it is a view of, in a job of several stages.
    pub array: Option<usize>,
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
    /// On the device, where it cannot be bound: another field writes its wgpu buffer, or a cast has misaligned its elements.
    Aliased,
    Texture,
    /// In a file, which the host reads and writes chunk by chunk.
    File,
    /// Nowhere but in the chunk at hand.
    Temporary,
}

/// How a buffer reaches the kernel. Its role decides that.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Usage {
    /// It needs no memory: it travels with the commands, or is a texture or a sampler.
    Bound,
    /// Each chunk takes its own part.
    Split(Split),
    /// Each launch binds a part of what the chunk has of another buffer.
    View(Split),
    /// All of it stays on the device for the whole job.
    Table(TableUsage),
    /// Each chunk leaves results in staging, which the host or the device gathers.
    Gathered(&'static dyn Gathered),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Split {
    /// The elements that belong to each item.
    pub per_item: u64,
    /// The elements behind those of the last item.
    pub surplus: u64,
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
    /// Whether a further shader of the kernel merges them.
    fn is_merged_by_device(&self) -> bool {
        false
    }
    /// Whether the host never sees them.
    fn stays_on_device(&self) -> bool {
        false
    }
    /// What takes its place if all of the job's data is on the device.
    fn kept_on_device(&self) -> Option<&'static dyn Gathered> {
        None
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
    /// The elements of the user's array.
    pub len: u64,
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
    /// How many of its elements come before the first item's. Of ragged rows, how many come before it in the array.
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
    /// A buffer for each field of `stages`, empty and on the host so far.
    pub(crate) fn all(stages: &[Stage<'a>]) -> Vec<Self> {
        let mut buffers = Vec::with_capacity(stages[0].buffers.len());
        for (stage, it) in stages.iter().enumerate() {
            let fields = it.program().signature().fields.iter().enumerate();
            buffers.extend(fields.map(|(field_index, field)| Self {
                stage,
                field_index,
                field,
                size: field.ty.size(),
                access: field.access,
                len: 0,
                first: 0,
                own_bytes: [0, u64::MAX],
                extent: 0,
                value: 0,
                starts: None,
                array: None,
                residency: Residency::Host,
                usage: Usage::Bound,
            }));
        }
        buffers
    }

    /// The buffer at `index`, which some of `views` are views of.
    pub(crate) fn shared(views: &[Self], index: usize) -> Option<Self> {
        let mut views = views.iter().filter(|it| it.array == Some(index));
        let first = *views.next()?;
        let is_updated = first.access == Access::Read && views.any(Self::is_written);
        Some(Self {
            access: if is_updated { Access::ReadWrite } else { first.access },
            array: None,
            ..first
        })
    }

    pub(crate) fn is_read(&self) -> bool {
        self.access != Access::Out
    }

    pub(crate) fn is_written(&self) -> bool {
        self.access != Access::Read
    }

    pub(crate) fn is_on_host(&self) -> bool {
        matches!(
            self.residency,
            Residency::Host | Residency::Pinned(_) | Residency::Borrowed(_) | Residency::File
        )
    }

    pub(crate) fn is_temporary(&self) -> bool {
        matches!(self.residency, Residency::Temporary)
    }

    /// Whether a chunk's results for it stay on the device.
    pub(crate) fn is_gathered_on_device(&self) -> bool {
        matches!(self.usage, Usage::Gathered(it) if it.stays_on_device())
    }

    pub(crate) fn is_merged_by_device(&self) -> bool {
        matches!(self.usage, Usage::Gathered(it) if it.is_merged_by_device())
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        matches!(self.residency, Residency::Borrowed(_))
    }

    /// Whether it keeps its job from being queued and left to run.
    pub(crate) fn needs_host(&self) -> bool {
        match self.usage {
            Usage::Bound | Usage::View(_) | Usage::Table(TableUsage { is_queueable: true, .. }) => {
                false
            }
            Usage::Gathered(it) => !it.stays_on_device(),
            Usage::Split(_) | Usage::Table(_) => self.is_on_host() && self.len > 0,
        }
    }

    pub(crate) fn is_split(&self) -> bool {
        matches!(self.usage, Usage::Split(_))
    }

    /// How it is split. Items own nothing of a buffer that is not.
    pub(crate) fn split(&self) -> Split {
        if let Usage::Split(split) | Usage::View(split) = self.usage {
            split
        } else {
            Split::default()
        }
    }

    /// What the kernel's `_len()` gives for it at most, or its value if it is a parameter.
    pub(super) fn length(&self) -> i64 {
        match self.usage {
            _ if self.starts.is_some() => self.len.cast_signed(),
            Usage::Split(_) | Usage::View(_) => self.extent.cast_signed(),
            _ if self.field.role.is_table() || self.field.role.is_split() => self.len.cast_signed(),
            _ => self.value,
        }
    }

    /// What its accessors' last index must keep within, or its value if it is a parameter.
    pub(super) fn bound(&self) -> i64 {
        if self.extent > 0 { self.extent.cast_signed() } else { self.length() }
    }

    /// The bytes that belong to one item, or to an average one if its rows are ragged.
    pub(crate) fn item_bytes(&self) -> u64 {
        self.starts.map_or(self.split().per_item, |it| it.average()).saturating_mul(self.size)
    }

    /// The most bytes that belong to any one item.
    pub(super) fn longest_item_bytes(&self) -> u64 {
        self.starts.map_or(self.item_bytes(), |it| it.longest * self.size)
    }

    /// What every item's bytes are a multiple of.
    pub(super) fn item_alignment(&self) -> u64 {
        if self.starts.is_some() { self.size } else { self.item_bytes() }
    }

    /// The bytes that come before `item`. The last item's may be fewer than the others'.
    pub(crate) fn bytes_before(&self, item: u64) -> u64 {
        if let Some(starts) = &self.starts {
            return starts.at(item) * self.size;
        }
        let bytes = item.saturating_mul(self.item_bytes()).min(self.len * self.size);
        bytes.saturating_sub(self.first * self.size)
    }

    /// The parts of `bytes` that lie before the user's array, in it, and after it. Each counts from the start of its own memory.
    pub(crate) fn pieces(&self, bytes: &Range<u64>) -> [Range<u64>; 3] {
        let [start, end] = self.own_bytes;
        [0..start, start..end, end..u64::MAX].map(|piece| {
            let [start, end] =
                [bytes.start, bytes.end].map(|it| it.clamp(piece.start, piece.end) - piece.start);
            start..end
        })
    }

    /// What `items` need of it.
    pub(crate) fn window(&self, items: &Range<u64>) -> Window {
        if let Some(starts) = &self.starts {
            let bytes = self.bytes_before(items.start)..self.bytes_before(items.end);
            return Window { ranges: [bytes, 0..0], lead: starts.at(items.start) };
        }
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

    /// The most bytes that the window of any `items` consecutive items has. Ragged rows are cut to fit this.
    pub(crate) fn window_bytes(&self, items: u64) -> u64 {
        if let Some(starts) = &self.starts {
            return items.saturating_mul(starts.average()).max(starts.longest).min(self.len)
                * self.size;
        }
        let Split { per_item, reach, .. } = self.split();
        items.saturating_mul(per_item).saturating_add(2 * reach).min(self.len) * self.size
    }
}
