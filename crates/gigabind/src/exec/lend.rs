//! Lends arrays to the user's own code, on a device whose memory is the host's.

use super::bytes::{Bytes, Located};
use crate::backend::{BorrowedBuffer, Device, FaultQuery, Region};
use crate::base::{Mode, Result, block_on};

/// An array to read or to write, before or after it has been found in the host's memory.
pub(crate) enum Borrow<R, W> {
    Read(R),
    Write(W),
}

/// An array with its type erased.
#[doc(hidden)]
#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub struct Wanted<'a>(pub(crate) Borrow<Bytes<'a, &'a [u8]>, Bytes<'a, &'a mut [u8]>>);

/// Its bytes.
#[doc(hidden)]
#[expect(missing_debug_implementations, reason = "users cannot name it")]
pub struct Lent<'m>(pub(crate) Borrow<&'m [u8], &'m mut [u8]>);

type Found<'a> = Borrow<Located<&'a [u8]>, Located<&'a mut [u8]>>;

impl Found<'_> {
    fn region(&self) -> Option<(&Region, bool)> {
        match self {
            Self::Read(it) => Some((it.region()?, false)),
            Self::Write(it) => Some((it.region()?, true)),
        }
    }
}

/// Calls `work` with the bytes of `arrays` once all queued work has run, or not at all if they cannot be lent.
pub(crate) fn lend_arrays(
    device: &Device,
    arrays: Vec<Wanted>,
    work: &mut dyn FnMut(Vec<Lent>),
) -> Result<()> {
    device.driver.check_alive()?;
    let locate = |Wanted(array)| match array {
        Borrow::Read(it) => it.locate(device, "", "").ok().map(Borrow::Read),
        Borrow::Write(it) => it.locate(device, "", "").ok().map(Borrow::Write),
    };
    let Some(mut arrays) = arrays.into_iter().map(locate).collect::<Option<Vec<Found>>>() else {
        return Ok(());
    };
    let regions = arrays.iter().filter_map(Found::region);
    let regions = Vec::from_iter(regions.map(|(region, writes)| (region.clone(), writes)));
    let is_aliased = regions.iter().enumerate().any(|(index, (region, writes))| {
        let mut later = regions[index + 1..].iter();
        later.any(|(other, also)| (writes | also) && region.shares_buffers_with(other))
    });
    let spans: Option<Vec<_>> = regions.iter().map(|(region, _)| region.contiguous()).collect();
    let Some(spans) = spans.filter(|_| !is_aliased) else { return Ok(()) };
    if !regions.is_empty() {
        let launches = Vec::from_iter(regions.iter().flat_map(|it| it.0.dependencies().get()));
        let deadline = device.deadline(Mode::Blocking);
        block_on(device.faults.check(&device.queue, FaultQuery::Read(&launches), deadline))?;
        block_on(device.queue.finish(deadline))?;
    }
    let buffers =
        spans.iter().zip(&regions).filter_map(|(span, it)| Some((span.as_ref()?.0, it.1)));
    device.lend(&Vec::from_iter(buffers), &mut |borrowed| {
        let (mut borrowed, mut spans) = (borrowed.iter_mut(), spans.iter());
        // An empty array has no buffer.
        let mut next_buffer =
            || spans.next()?.as_ref().and_then(|it| Some((borrowed.next()?, it.1.clone())));
        let lent = arrays.iter_mut().map(|array| match array {
            Borrow::Read(Located::Host(bytes)) => Borrow::Read(*bytes),
            Borrow::Write(Located::Host(bytes)) => Borrow::Write(&mut **bytes),
            _ => match next_buffer() {
                Some((BorrowedBuffer::Read(words), range)) => {
                    Borrow::Read(&bytemuck::cast_slice(words)[range])
                }
                Some((BorrowedBuffer::Write(words), range)) => {
                    Borrow::Write(&mut bytemuck::cast_slice_mut(words)[range])
                }
                None => Borrow::Write(&mut [][..]),
            },
        });
        work(lent.map(Lent).collect());
    });
    Ok(())
}
