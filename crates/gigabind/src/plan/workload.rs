//! A job's lengths, checked against each other.

use std::ops::Range;

use gigabind_codegen::{Field, Program, Role};

use super::Paged;
use super::grid::Grid;
use crate::error::within;
use crate::{Error, Mismatch, Result};

/// Halos do their arithmetic in `i32`, which these leave room for.
pub(super) const MOST_HALO_EXTENT: u64 = 1 << 30;
const MOST_HALO_RADIUS: u64 = 1 << 29;

/// What planning knows of one argument.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Load {
    /// Its elements.
    pub len: u64,
    /// The first that is here, if other ranks have the rest. It is also where bytes count from.
    pub first: u64,
    /// Its row length or halo radius, or zero.
    pub extent: u64,
    pub home: Home,
}

/// Where an argument lies.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Home {
    Host,
    Pinned(Paged),
    /// On the host, where the device can borrow whole words of it. It starts at this byte of one.
    Lent(u64),
    Device(Paged),
    /// On the device, in a buffer that another field binds in a way that excludes this one.
    Crowded,
}

impl Home {
    pub(crate) fn is_on_host(self) -> bool {
        matches!(self, Self::Host | Self::Pinned(_) | Self::Lent(_))
    }
}

#[derive(Debug)]
pub(crate) struct Workload<'a> {
    pub program: &'a Program,
    pub loads: Vec<Load>,
    /// The items to run.
    pub range: Range<u64>,
    /// What `index()` gives for item zero.
    pub first_index: u64,
    /// The extent along each axis, of a job that has a shape.
    pub shape: Vec<u64>,
    /// Present for a workgroup kernel, whose shape counts workgroups.
    pub grid: Option<Grid>,
    /// As in a variant.
    pub overrides: Vec<u64>,
    /// Whether the fields are only to be bound, so that nothing can travel with commands.
    pub is_bare: bool,
}

impl<'a> Workload<'a> {
    /// With no `range`, the job is all the items that its fields or its shape hold.
    pub(crate) fn new(
        program: &'a Program,
        loads: Vec<Load>,
        shape: Vec<u64>,
        range: Option<Range<u64>>,
    ) -> Result<Self> {
        let workload = Self { shape, ..Self::empty(program, loads) };
        let total =
            workload.total_items().map_err(|it| Error::mismatch(&program.signature().name, it))?;
        workload.select(range, total)
    }

    pub(super) fn empty(program: &'a Program, loads: Vec<Load>) -> Self {
        Self {
            program,
            loads,
            range: 0..0,
            first_index: 0,
            shape: Vec::new(),
            grid: None,
            overrides: Vec::new(),
            is_bare: false,
        }
    }

    /// Chooses `range` of the `total` items, or all of them.
    pub(super) fn select(mut self, range: Option<Range<u64>>, total: Option<u64>) -> Result<Self> {
        let mismatch = |problem| Error::mismatch(&self.program.signature().name, problem);
        let Range { start, end } =
            range.or(total.map(|total| 0..total)).ok_or_else(|| mismatch(Mismatch::NoLength))?;
        if start > end || total.is_some_and(|total| end > total) {
            return Err(mismatch(Mismatch::Range { start, end, len: total.unwrap_or(u64::MAX) }));
        }
        self.range = start..end;
        self.check_indices().map(|()| self)
    }

    pub(crate) fn numbered_from(mut self, first_index: u64) -> Result<Self> {
        if first_index == 0 {
            return Ok(self);
        }
        let subject =
            || format!("`{}`, numbered from {first_index},", self.program.signature().name);
        within(self.range.end, u64::MAX - first_index, "the range of u64", subject)?;
        self.first_index = first_index;
        self.check_indices().map(|()| self)
    }

    pub(crate) fn items(&self) -> u64 {
        self.range.end - self.range.start
    }

    pub(crate) fn field(&self, index: usize) -> &'a Field {
        &self.program.signature().fields[index]
    }

    /// Each field, with its index and its load.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (usize, &'a Field, Load)> + Clone {
        let fields = self.program.signature().fields.iter().zip(&self.loads);
        fields.enumerate().map(|(index, (field, load))| (index, field, *load))
    }

    /// The fields that are cut along with the items.
    pub(crate) fn split_fields(&self) -> impl Iterator<Item = (usize, &'a Field, Load)> + Clone {
        self.fields().filter(|(_, field, _)| field.role.is_split())
    }

    pub(crate) fn has_role(&self, test: impl Fn(&Role) -> bool) -> bool {
        self.fields().any(|(_, field, _)| test(&field.role))
    }

    /// What the accessors of a field keep within: its row length, its halo's radius or its length.
    pub(super) fn bound(&self, index: usize) -> u64 {
        let Load { len, extent, .. } = self.loads[index];
        if self.field(index).role.is_split() { extent } else { len }
    }

    /// Whether the job gives the host results of data that lies on the device.
    pub(crate) fn reads_back(&self) -> bool {
        let is_on_device = |field: &Field, load: Load| {
            matches!(field.role, Role::Texture(_)) || !load.home.is_on_host()
        };
        self.fields().any(|(_, field, load)| is_on_device(field, load))
            && self
                .fields()
                .any(|(_, field, load)| field.is_writable() && !is_on_device(field, load))
    }

    /// Whether the device may borrow any field.
    pub(crate) fn is_lent(&self) -> bool {
        self.loads.iter().any(|load| matches!(load.home, Home::Lent(_)))
    }

    /// The bytes of the split field at `index` that come before `item`. Its last row may be short.
    pub(crate) fn bytes_before(&self, index: usize, item: u64) -> u64 {
        let (Load { first, len, .. }, size) = (self.loads[index], self.field(index).ty.size());
        item.saturating_mul(self.item_bytes(index)).min(len * size).saturating_sub(first * size)
    }

    /// The coordinates of `item`, in a job that has a shape.
    pub(crate) fn coordinate(&self, item: u64, axis: usize) -> u64 {
        item / self.shape[..axis].iter().product::<u64>().max(1) % self.shape[axis].max(1)
    }

    /// The number of items that everything which has one agrees on.
    fn total_items(&self) -> Result<Option<u64>, Mismatch> {
        let shaped = self.program.signature().shape.map(|field| {
            (
                self.field(field),
                self.shape.iter().fold(1_u64, |items, extent| items.saturating_mul(*extent)),
            )
        });
        let mut agreed = shaped;
        for (_, field, Load { len, extent, .. }) in self.fields() {
            let items = match field.role {
                Role::Rows if !len.is_multiple_of(extent) => {
                    return Err(Mismatch::Rows { field: field.name.clone(), len, row: extent });
                }
                Role::Reduce(_) if len != 1 => {
                    return Err(Mismatch::NotOneValue { field: field.name.clone(), len });
                }
                // Any number of empty rows makes an empty array.
                Role::Rows if extent > 0 => len / extent,
                Role::Element | Role::Halo(_) => len,
                _ => continue,
            };
            let (other, other_items) = *agreed.get_or_insert((field, items));
            if items != other_items {
                return Err(Mismatch::Items {
                    field: field.name.clone(),
                    items,
                    other: other.name.clone(),
                    other_items,
                });
            }
        }
        Ok(agreed.map(|(_, items)| items))
    }

    /// Refuses a job whose positions would not fit the integers that the kernel sees them as.
    fn check_indices(&self) -> Result<()> {
        let name = &self.program.signature().name;
        if self.program.profile().uses_index && self.grid.is_none() && self.items() > 0 {
            let subject = || format!("`{name}`, which calls `index()` and could call `index64()`,");
            within(self.first_index + self.range.end, 1 << 32, "the range of u32", subject)?;
        }
        for (_, field, Load { len, extent, .. }) in self.fields() {
            let subject = |part: &str| format!("{part} `{}` in `{name}`", field.name);
            if field.role == (Role::Whole { rows: true }) && !len.is_multiple_of(extent) {
                return Err(Error::mismatch(
                    name,
                    Mismatch::Rows { field: field.name.clone(), len, row: extent },
                ));
            }
            // A plain array meets the binding limit first, and that error has the remedy.
            if matches!(field.role, Role::Whole { .. } | Role::Atomic) {
                within(len.max(extent), u32::MAX.into(), "the range of u32", || {
                    subject("indexing")
                })?;
            }
            if let Role::Halo(_) = field.role {
                let longest = self.shape.iter().copied().max().unwrap_or(0);
                within(extent, MOST_HALO_RADIUS, "a halo's radius", || subject("the halo of"))?;
                within(longest, MOST_HALO_EXTENT, "a halo's axis", || subject("the halo of"))?;
            }
        }
        Ok(())
    }
}
