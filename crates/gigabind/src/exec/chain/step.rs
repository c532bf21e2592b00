//! The kernels of a chain, and the arrays that they hand to each other.

use std::sync::Arc;

use gigabind_codegen::{Access, Field};

use crate::exec::argument::{Argument, Call, Data, Extent};
use crate::exec::bytes::{Bytes, Chained};
use crate::exec::stored::Stored;
use crate::kernel::Kernel;
use crate::plan::{Stage, may_share_chunks, role_of, wraps};

/// An array of a chain.
pub(super) struct Array<'a> {
    pub home: Home<'a>,
    pub bytes: u64,
    pub element_bytes: u64,
    /// The file that takes what it holds at the end.
    pub destination: Option<Bytes<'a, &'a mut [u8]>>,
}

/// Where it lies between passes.
pub(super) enum Home<'a> {
    Read(Bytes<'a, &'a [u8]>),
    Write(Bytes<'a, &'a mut [u8]>),
    Stored(Stored),
    /// It is zeros so far, and exists only chunk by chunk.
    Unallocated,
}

/// One kernel, with its arguments. Those that can stream are all arrays of the chain.
pub(super) struct Step<'a> {
    pub kernel: Arc<Kernel>,
    pub arguments: Vec<Argument<'a>>,
    pub extent: Extent,
    /// The items of each kernel that it runs, and how many kernels those are.
    pub items: u64,
    pub kernels: u64,
}

/// One field's use of an array.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub field: usize,
    pub array: usize,
    pub access: Access,
    /// Whether the field takes all of the array, chunk by chunk.
    pub streams: bool,
}

impl Array<'_> {
    /// `None` if it lies nowhere.
    pub(super) fn bytes(&self) -> Option<Bytes<'_, &[u8]>> {
        match &self.home {
            Home::Read(bytes) => Some(*bytes),
            Home::Write(bytes) => Some(bytes.to_read()),
            Home::Stored(stored) => Some(stored.bytes()),
            Home::Unallocated => None,
        }
    }

    pub(super) fn data(&mut self, is_written: bool) -> Data<'_> {
        let bytes = match &mut self.home {
            Home::Read(bytes) => return Data::Read(*bytes),
            Home::Write(bytes) => bytes.reborrow(),
            Home::Stored(stored) => stored.bytes_mut(),
            Home::Unallocated => return Data::Temporary(self.bytes),
        };
        if is_written { Data::Write(bytes) } else { Data::Read(bytes.map(|it| &*it)) }
    }

    /// Whether it lies in a file that is only written.
    pub(super) fn is_write_only(&self) -> bool {
        self.bytes().and_then(|it| it.file()).is_some_and(|it| !it.file.is_readable())
    }
}

impl Step<'_> {
    pub(super) fn fields(&self) -> &[Field] {
        &self.kernel.program.signature().fields
    }

    pub(super) fn uses<'s>(
        &'s self,
        arrays: &'s [Array],
    ) -> impl Iterator<Item = Use> + Clone + 's {
        self.fields().iter().zip(&self.arguments).enumerate().filter_map(
            |(index, (field, argument))| {
                let Chained { array, len, .. } = argument.chained()?;
                let is_list = matches!(arrays[array].bytes(), Some(Bytes::List { .. }));
                let streams = role_of(field).can_share && len == arrays[array].bytes && !is_list;
                Some(Use { field: index, array, access: field.access, streams })
            },
        )
    }

    /// Whether all its items run, and the field of `it` has all of its array.
    pub(super) fn covers(&self, it: &Use, arrays: &[Array]) -> bool {
        let len = self.arguments[it.field].len();
        len == arrays[it.array].bytes && self.extent.range.is_none() && !self.reads_list(arrays)
    }

    fn reads_list(&self, arrays: &[Array]) -> bool {
        let is_list = |it: Use| matches!(arrays[it.array].bytes(), Some(Bytes::List { .. }));
        self.arguments.iter().any(|it| it.read_list().is_some()) || self.uses(arrays).any(is_list)
    }

    /// Whether every split field streams, so that it can work on the chunks of other steps.
    pub(super) fn streams(&self, arrays: &[Array]) -> bool {
        let split = self.fields().iter().filter(|it| it.role.is_split()).count();
        (self.extent.range.is_none() && self.extent.grid.is_none())
            && self.uses(arrays).filter(|it| it.streams).count() == split
            && self.arguments.iter().all(|it| it.file().is_none())
            && !self.reads_list(arrays)
            && split > 0
    }
}

/// Whether the last of `steps` can work on the chunks of the others. It cannot if it needs all of an array that one of them
/// writes, or writes one that they need all of.
pub(super) fn last_can_join(steps: &[Step], arrays: &[Array]) -> bool {
    let Some((last, others)) = steps.split_last() else { return false };
    let agree = |a: Use, b: Use| {
        a.array != b.array
            || a.streams && b.streams
            || a.access == Access::Read && b.access == Access::Read
    };
    steps.iter().all(|it| it.streams(arrays))
        && may_share_chunks(steps.iter().flat_map(Step::fields))
        && others
            .iter()
            .flat_map(|it| it.uses(arrays))
            .all(|a| last.uses(arrays).all(|b| agree(a, b)))
}

/// The job that runs `steps` in one pass. `arguments` are their own, in order, and `data` is that of each array.
pub(super) fn call<'c>(
    kernels: impl Iterator<Item = &'c Arc<Kernel>>,
    arguments: impl Iterator<Item = Argument<'c>>,
    uses: &[Vec<Use>],
    mut data: Vec<Option<Data<'c>>>,
) -> Call<'c> {
    let mut stages = Vec::<Stage>::new();
    for kernel in kernels {
        stages.push(Stage::new(kernel, stages.last().map_or(0, |it| it.buffers.end)));
    }
    let mut arguments = Vec::from_iter(arguments);
    // For each array that stages share, its argument.
    let mut shared = vec![None; data.len()];
    let mut take = |array: usize| match data[array] {
        Some(Data::Read(bytes)) => Data::Read(bytes),
        Some(Data::Temporary(len)) => Data::Temporary(len),
        _ => data[array].take().unwrap_or(Data::Temporary(0)),
    };
    for (stage, it) in
        stages.iter().zip(uses).flat_map(|(stage, uses)| uses.iter().map(move |it| (stage, it)))
    {
        let index = stage.buffer(it.field);
        let Some(Chained { offset, len, .. }) = arguments[index].chained() else { continue };
        arguments[index].data = if it.streams && stages.len() > 1 {
            // The ends of a window that wraps are not aligned for other views.
            let wraps = wraps(&stage.program().signature().fields[it.field]);
            let is_read_only = uses
                .iter()
                .flatten()
                .all(|other| other.array != it.array || other.access == Access::Read);
            let place = if wraps && is_read_only { &mut None } else { &mut shared[it.array] };
            Data::View(*place.get_or_insert_with(|| {
                arguments.push(Argument::new(take(it.array)));
                arguments.len() - 1
            }))
        } else {
            take(it.array).part(offset, len)
        };
    }
    Call { stages, arguments }
}
