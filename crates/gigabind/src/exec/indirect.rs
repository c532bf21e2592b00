//! Sizes a job whose length is that of a list, or whose grid lies in memory.
//!
//! If all its data is on the device, the job is planned for the most that it could be, and the device sizes each
//! launch. Otherwise the host waits for the number.

use std::sync::Arc;

use gigabind_codegen::{Field, Kind};

use super::argument::{Argument, Call, Data, Extent};
use super::bytes::{Bytes, Located};
use super::copy::{copy_array, read_len};
use crate::backend::{Device, List, Region};
use crate::base::{Error, Mismatch, Mode, Result, block_on};
use crate::plan::role_of;

/// What the caller allows.
#[derive(Clone, Copy)]
pub(super) struct Waiting {
    pub mode: Mode,
    /// Whether the host may wait, and whether it must anyway.
    pub is_allowed: bool,
    pub is_needed: bool,
}

impl Waiting {
    pub(super) fn check(self, call: &Call, field: &str) -> Result<()> {
        let problem =
            || Error::mismatch(call.name(), Mismatch::NeedsHost { field: field.to_owned() });
        if self.is_allowed { Ok(()) } else { Err(problem()) }
    }
}

/// Whether nothing in the call rules out that the device sizes its launches.
fn can_be_indirect(device: &Device, call: &Call, extent: &Extent, waiting: Waiting) -> bool {
    let suits = |(field, argument): (&Field, &Argument)| {
        let is_array = field.role.is_split() || field.role.is_table() || field.is_writable();
        (role_of(field).allows_indirect)(field) && (!is_array || argument.is_on(device).is_some())
    };
    device.caps().keeps_results()
        && !(waiting.is_needed || device.caps().is_checked)
        && (extent.range.is_none() && extent.first_index.is_none())
        && call.stages[0].program().signature().shape.is_none()
        && call.fields().zip(&call.arguments).all(suits)
}

/// Gives `extent` the grid at `source`, or else returns where the device will find that.
pub(super) async fn size_grid(
    device: &Device,
    (call, extent): (&Call<'_>, &mut Extent),
    source: Bytes<'_, &[u8]>,
    waiting: Waiting,
) -> Result<Option<Region>> {
    check_grid(device, call.name(), source)?;
    let depends_on_grid = |field: &Field| field.role.is_split() || role_of(field).keeps_order;
    let stays =
        can_be_indirect(device, call, extent, waiting) && !call.fields().any(depends_on_grid);
    let region = match source.locate(device, call.name(), "grid") {
        Ok(Located::Device(region)) if stays && region.spans().count() == 1 => Some(region),
        Ok(Located::Device(_)) => waiting.check(call, "grid").map(|()| None)?,
        _ => None,
    };
    extent.grid = Some(match region {
        Some(_) => [1; 3],
        None => read_grid(device, source, waiting.mode).await?,
    });
    Ok(region)
}

fn check_grid(device: &Device, kernel: &str, source: Bytes<&[u8]>) -> Result<()> {
    source.check(device, kernel, "grid")?;
    match source.len() / size_of::<[u32; 3]>() as u64 {
        1 => Ok(()),
        len => {
            let field = "grid".to_owned();
            Err(Error::mismatch(kernel, Mismatch::Length { field, len, expected: 1 }))
        }
    }
}

async fn read_grid(device: &Device, source: Bytes<'_, &[u8]>, mode: Mode) -> Result<[u32; 3]> {
    let mut grid = [0; 3];
    copy_array(device, (source, Bytes::Host(bytemuck::cast_slice_mut(&mut grid))), 1, mode).await?;
    Ok(grid)
}

/// `extent` with the grid that `source` holds now, for a call that needs the job's size on the host.
pub(crate) fn with_grid(
    device: &Device,
    call: &Call,
    extent: &Extent,
    source: Option<Bytes<&[u8]>>,
) -> Result<Extent> {
    let Some(source) = source else { return Ok(extent.clone()) };
    check_grid(device, call.name(), source)?;
    let grid = block_on(read_grid(device, source, Mode::Blocking))?;
    Ok(Extent { grid: Some(grid), ..extent.clone() })
}

/// Makes each list that the call reads an array, and cuts the other split fields to the length of the first. Returns
/// where the device will find that length, if the host does not wait for it.
pub(super) async fn size_lists(
    device: &Device,
    call: &mut Call<'_>,
    extent: &Extent,
    waiting: Waiting,
) -> Result<Option<Region>> {
    let fields = Vec::from_iter(call.fields());
    let lists =
        call.arguments.iter().enumerate().filter_map(|(index, it)| Some((index, it.read_list()?)));
    let lists: Vec<(usize, &List)> = lists.collect();
    let Some(&(first, list)) = lists.first() else { return Ok(None) };
    let capacity = list.elements.len() / fields[first].ty.size();
    let is_long_enough = |(field, argument): (&&Field, &Argument)| {
        bytes_of(field, argument, capacity).is_none_or(|it| it <= argument.len())
    };
    let stays = can_be_indirect(device, call, extent, waiting)
        && call.stages[0].program().kind() == Kind::Items
        && lists.iter().all(|(index, it)| {
            std::ptr::eq(*it, list)
                && bytes_of(fields[*index], &call.arguments[*index], 1)
                    == Some(fields[*index].ty.size())
        })
        && fields.iter().zip(&call.arguments).all(is_long_enough);
    let mut items = None;
    for &(index, list) in &lists {
        let (field, size) = (fields[index], fields[index].ty.size());
        Bytes::<&[u8]>::all(&list.count).check(device, call.name(), &field.name)?;
        let len = match stays {
            true => capacity,
            false => {
                waiting.check(call, &field.name)?;
                read_len(device, list, size, waiting.mode).await?
            }
        };
        let argument = &mut call.arguments[index];
        argument.data = Data::Read(Bytes::<&[u8]>::all(&list.elements).part(..len as usize, size));
        let [none, one] = [0, 1].map(|items| bytes_of(field, argument, items));
        items = items.or(none
            .zip(one)
            .and_then(|(none, one)| (len * size).saturating_sub(none).checked_div(one - none)));
    }
    for (index, (field, argument)) in fields.iter().zip(&mut call.arguments).enumerate() {
        let is_list = lists.iter().any(|it| it.0 == index);
        if let Some(bytes) = items.and_then(|it| bytes_of(field, argument, it)).filter(|_| !is_list)
        {
            argument.truncate(bytes);
        }
    }
    Ok(stays.then(|| Region::all(Arc::clone(&list.count))))
}

/// What this many `items` have of a field, if it is split evenly.
fn bytes_of(field: &Field, argument: &Argument, items: u64) -> Option<u64> {
    (role_of(field).elements_of)(items, argument.extent?)?.checked_mul(field.ty.size())
}
