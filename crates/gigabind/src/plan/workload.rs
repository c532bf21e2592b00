//! A job's lengths, checked against each other.

use std::ops::Range;

use gigabind_codegen::{Field, Program, Role};

use super::Paged;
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
    /// Its row length or halo radius, or zero.
    pub extent: u64,
    pub home: Home,
}

/// Where an argument lies.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Home {
    Host,
    Pinned(Paged),
    Device(Paged),
    /// On the device, in a buffer that another field binds in a way that excludes this one.
    Crowded,
}

#[derive(Debug)]
pub(crate) struct Workload<'a> {
    pub program: &'a Program,
    pub loads: Vec<Load>,
    /// The items to run.
    pub range: Range<u64>,
    /// The extent along each axis, of a job that has a shape.
    pub shape: Vec<u64>,
}

impl<'a> Workload<'a> {
    /// With no `range`, the job is all the items that its fields or its shape hold.
    pub(crate) fn new(
        program: &'a Program,
        loads: Vec<Load>,
        shape: Vec<u64>,
        range: Option<Range<u64>>,
    ) -> Result<Self> {
        let mut workload = Self { program, loads, range: 0..0, shape };
        let name = &program.signature().name;
        let mismatch = |problem| Error::mismatch(name, problem);
        let total = workload.total_items().map_err(mismatch)?;
        let Range { start, end } =
            range.or(total.map(|total| 0..total)).ok_or_else(|| mismatch(Mismatch::NoLength))?;
        if start > end || total.is_some_and(|total| end > total) {
            return Err(mismatch(Mismatch::Range { start, end, len: total.unwrap_or(u64::MAX) }));
        }
        workload.range = start..end;
        workload.check_indices()?;
        Ok(workload)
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
                Role::Rows | Role::Whole { rows: true } if !len.is_multiple_of(extent) => {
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
        if self.program.profile().uses_index && self.items() > 0 {
            let subject = || format!("`{name}`, which calls `index()` and could call `index64()`,");
            within(self.range.end, 1 << 32, "the range of u32", subject)?;
        }
        for (_, field, Load { len, extent, .. }) in self.fields() {
            let subject = |part: &str| format!("{part} `{}` in `{name}`", field.name);
            if field.role.is_table() {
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
