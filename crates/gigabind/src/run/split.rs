//! The roles that are cut along with the items: elements, rows and halos.

use std::ops::Range;

use gigabind_codegen::{Access, Role};
use wgpu::WriteOnly;

use super::orders::{Binding, Orders, Station};
use super::schedule::Chunk;
use super::slot::{Bay, Slot};
use crate::Result;
use crate::lanes::Copies;
use crate::plan::{Home, Route};

pub(super) fn bind(
    station: &Station,
    index: usize,
    bay: &Bay,
    items: &Range<u64>,
    orders: &mut Orders,
) -> Result<Binding> {
    let Station { device, plan, .. } = station;
    let (field, home) = (plan.workload.field(index), plan.workload.loads[index].home);
    let (window, route) = (plan.workload.window(index, items), plan.route(index, items));
    let bytes = window.bytes();
    let (reads, writes) = (field.access != Access::Out, field.is_writable());
    let is_on_host = matches!(home, Home::Host | Home::Pinned(_));
    let region = station.inputs[index].region.iter();
    let in_place = || {
        region.clone().flat_map(|it| {
            window.stretches.iter().flat_map(|at| it.spans_of(at.start, at.end - at.start))
        })
    };

    let bound = if route == Route::Direct { in_place().next() } else { bay.bound(bytes) };
    assert!(bound.is_some() || bytes == 0, "the plan left no room for `{}`", field.name);
    match route {
        Route::Moved if reads => device.copy(&mut orders.run, in_place(), bound.clone())?,
        Route::Staged if reads => bay.send(device, &mut orders.run, bytes)?,
        // An element starts as zero in the shader, but a row is only written where the kernel says.
        _ if !reads && field.role == Role::Rows => device.clear(&mut orders.run, bound.clone())?,
        _ => {}
    }
    match route {
        Route::Moved if writes && is_on_host => {
            device.copy(&mut orders.download, bound.clone(), in_place())?
        }
        Route::Moved if writes => device.copy(&mut orders.commit, bound.clone(), in_place())?,
        Route::Staged if writes => bay.fetch(device, &mut orders.download, bytes)?,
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

/// Copies one chunk into its slot, and another out of its own, all at once.
///
/// Returns what share of the bytes went in.
pub(super) fn exchange(
    station: &Station,
    incoming: Option<(&mut Slot, &Chunk)>,
    outgoing: Option<(&Slot, &mut Chunk)>,
) -> Result<f64> {
    let Station { device, plan, inputs, .. } = station;
    let is_staged = |index: usize, items: &Range<u64>| {
        plan.workload.field(index).role.is_split() && plan.route(index, items) == Route::Staged
    };

    let mut fills = Vec::new();
    if let Some((slot, chunk)) = incoming {
        for (index, bay) in slot.bays.iter_mut().enumerate() {
            let access = plan.workload.field(index).access;
            let Some(upload) = bay
                .upload
                .as_mut()
                .filter(|_| access != Access::Out && is_staged(index, &chunk.items))
            else {
                continue;
            };
            let sources = match access {
                Access::Read => plan
                    .workload
                    .window(index, &chunk.items)
                    .stretches
                    .map(|at| &inputs[index].bytes[at.start as usize..at.end as usize]),
                _ => [&*chunk.shares[index], &[]],
            };
            fills.push((sources, upload.writer(device)?));
        }
    }
    let mut drains = Vec::new();
    if let Some((slot, Chunk { items, shares })) = outgoing {
        for (index, share) in shares
            .iter_mut()
            .enumerate()
            .filter(|(index, share)| !share.is_empty() && is_staged(*index, items))
        {
            drains.extend(
                slot.bays[index]
                    .results()
                    .map(|it| it.reader(device))
                    .transpose()?
                    .map(|reader| (reader, share)),
            );
        }
    }

    let mut copies = Copies::default();
    for (sources, writer) in &mut fills {
        sources.iter().fold(writer.bytes(), |room, source| copies.add(source, room));
    }
    let bytes_in = copies.bytes();
    for (reader, share) in &mut drains {
        copies.add(&reader[..share.len()], WriteOnly::from_mut(share));
    }
    let share_in = bytes_in as f64 / copies.bytes().max(1) as f64;
    copies.run();
    Ok(share_in)
}
