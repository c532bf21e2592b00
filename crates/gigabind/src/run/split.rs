//! The roles that are cut along with the items: elements, rows and halos.

use std::ops::Range;

use gigabind_codegen::{Access, Role};
use wgpu::WriteOnly;

use super::orders::{Binding, Orders, Station};
use super::schedule::Chunk;
use super::slot::Slot;
use crate::Result;
use crate::device::Writer;
use crate::lanes::Copies;
use crate::plan::Route;

pub(super) fn bind(
    station: &Station,
    index: usize,
    slot: &Slot,
    items: &Range<u64>,
    orders: &mut Orders,
) -> Result<Binding> {
    let Station { device, plan, .. } = station;
    let (field, home) = (plan.workload.field(index), plan.workload.loads[index].home);
    let (window, route) = (plan.workload.window(index, items), plan.route(index, items));
    let (bay, bytes) = (&slot.bays[index], window.bytes());
    let (reads, writes) = (field.access != Access::Out, field.is_writable());
    let is_on_host = home.is_on_host();
    let region = station.inputs[index].region.iter();
    let in_place = || {
        region.clone().flat_map(|it| {
            window.stretches.iter().flat_map(|at| it.spans_of(at.start, at.end - at.start))
        })
    };

    let bound = match route {
        Route::Direct => in_place().next(),
        Route::Lent => Some(device.loan(index, bytes)?),
        Route::Moved | Route::Staged => bay.bound(bytes),
    };
    assert!(bound.is_some() || bytes == 0, "the plan left no room for `{}`", field.name);
    match route {
        Route::Moved if reads => device.copy(&mut orders.run, in_place(), bound.clone())?,
        Route::Staged if reads => bay.send(device, &mut orders.run, bytes)?,
        // An element starts as zero in the shader, but a row is only written where the kernel says.
        _ if !reads && matches!(field.role, Role::Rows) => {
            device.clear(&mut orders.run, bound.clone())?
        }
        _ => {}
    }
    match route {
        Route::Moved if writes && is_on_host => {
            device.copy(&mut orders.download, bound.clone(), in_place())?
        }
        Route::Moved if writes => device.copy(&mut orders.commit, bound.clone(), in_place())?,
        Route::Staged if writes => {
            let lender = &slot.bays[plan.rooms[index].lender.unwrap_or(index)];
            bay.fetch_into(lender, device, &mut orders.download, bytes)?
        }
        _ => {}
    }
    orders.writes_early |=
        writes && (route == Route::Direct || route == Route::Moved && is_on_host);
    orders.bytes_uploaded += if is_on_host && reads { bytes } else { 0 };
    orders.bytes_downloaded += if is_on_host && writes { bytes } else { 0 };
    Ok(Binding {
        len: (bytes / field.ty.size()) as u32,
        lead: window.lead as u32,
        is_cyclic: window.wraps(),
        ..Binding::of(device, bound, plan.unit(index))
    })
}

/// What a sweep of copies does besides emptying a slot.
#[derive(Default)]
pub(super) struct Errand<'e, 'a> {
    /// The chunk to fill the slot with.
    pub incoming: Option<&'e Chunk<'a>>,
    /// What this thread does while the others start copying.
    pub meanwhile: Option<&'e mut (dyn FnMut(&Station) + Send)>,
}

/// Copies one chunk out of `slot` and another into it, all at once.
///
/// Returns what share of the bytes went in.
pub(super) fn exchange(
    station: &Station,
    slot: &mut Slot,
    mut outgoing: Option<&mut Chunk>,
    Errand { incoming, meanwhile }: Errand,
) -> Result<f64> {
    let Station { device, plan, inputs, .. } = station;
    let mut moves = Vec::new();
    for ((index, field, _), bay) in plan.workload.fields().zip(&mut slot.bays) {
        let is_staged =
            |items: &Range<u64>| field.role.is_split() && plan.route(index, items) == Route::Staged;
        let sources = match (incoming.filter(|chunk| is_staged(&chunk.items)), field.access) {
            (Some(chunk), Access::Read) => {
                let stretches = plan.workload.window(index, &chunk.items).stretches;
                stretches.map(|at| &inputs[index].bytes[at.start as usize..at.end as usize])
            }
            (Some(chunk), Access::ReadWrite) => [&*chunk.shares[index], &[]],
            _ => [&[][..]; 2],
        };
        let owner = plan.rooms.iter().position(|room| room.lender == Some(index)).unwrap_or(index);
        let leaving = outgoing
            .as_mut()
            .filter(|chunk| plan.rooms[index].lender.is_none() && is_staged(&chunk.items));
        let share = leaving.map_or(&mut [][..], |chunk| std::mem::take(&mut chunk.shares[owner]));
        let upload = bay.upload.as_mut().filter(|_| !sources[0].is_empty() || !share.is_empty());
        let readback = bay.readback.as_ref().filter(|_| !share.is_empty());
        if upload.is_some() || readback.is_some() {
            let writer = upload.map(|buffer| buffer.writer(device)).transpose()?;
            let reader = readback.map(|buffer| buffer.reader(device)).transpose()?;
            moves.push((sources, writer, reader, share));
        }
    }

    let mut copies = Copies::default();
    let (mut bytes_in, mut bytes_out) = (0, 0);
    for ([first, second], writer, reader, share) in &mut moves {
        (bytes_in, bytes_out) = (bytes_in + first.len() + second.len(), bytes_out + share.len());
        let room = match writer {
            // An imported buffer serves both ways, but never for a window that wraps.
            Some(Writer::Imported(staging)) => {
                if !share.is_empty() {
                    copies.swap(share, staging, first);
                    continue;
                }
                Some(WriteOnly::from_mut(&mut **staging))
            }
            Some(Writer::Mapped(view)) => Some(view.slice(..)),
            None => None,
        };
        if let Some(room) = room {
            let rest = copies.stage(first, room);
            copies.stage(second, rest);
        }
        if let Some(staging) = reader {
            copies.unstage(staging, share);
        }
    }
    copies.run(|| meanwhile.into_iter().for_each(|work| work(station)));
    Ok(bytes_in as f64 / (bytes_in + bytes_out).max(1) as f64)
}
