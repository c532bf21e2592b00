//! The shape of a job, and of those of its arrays that know theirs.

use super::inputs::Input;
use crate::base::{Error, Mismatch, Result, within};
use crate::plan::{Buffer, Stage};

/// What a field's shape says of how the items lie.
#[derive(PartialEq)]
struct Layout {
    /// The elements that each item has of the fastest axis that is left.
    per_item: u64,
    /// The axes that one item does not fill, fastest first. One of length 1 changes no order, and is left out.
    axes: Vec<u64>,
}

impl Layout {
    fn new(shape: &[u64], mut per_item: u64) -> Self {
        let mut axes = Vec::from_iter(shape.iter().copied().filter(|extent| *extent != 1));
        while axes.first().is_some_and(|extent| per_item > 1 && per_item.is_multiple_of(*extent)) {
            per_item /= axes.remove(0);
        }
        Self { per_item, axes }
    }

    fn contradicts(&self, other: &Self) -> bool {
        self.per_item > 0
            && self.axes.len() > 1
            && (self.per_item, self.axes.len()) == (other.per_item, other.axes.len())
            && self != other
    }
}

/// The extent along each axis, if `stage` has a shape.
///
/// Split arrays must agree with it and with each other. Counting elements would take 2 × 3 for 3 × 2.
pub(super) fn shape(stage: &Stage, buffers: &[Buffer], inputs: &[Input]) -> Result<Vec<u64>> {
    let signature = stage.program().signature();
    let own = signature
        .shape
        .map(|field| (field, extents(&inputs[stage.buffer(field)], signature.axes())));
    let arrays = stage.buffers.clone().map(|it| (&buffers[it], &inputs[it].shape[..]));
    let mut earlier = Vec::new();
    for (buffer, shape) in
        arrays.filter(|(buffer, shape)| shape.len() > 1 && buffer.field.role.is_split())
    {
        if earlier.is_empty() {
            earlier.extend(own.iter().map(|(field, shape)| {
                (&signature.fields[*field], &shape[..], Layout::new(shape, 1))
            }));
        }
        let layout = Layout::new(
            shape,
            if buffer.field.role.has_one_per_item() { 1 } else { buffer.extent },
        );
        if let Some((other, other_shape, _)) = earlier.iter().find(|it| layout.contradicts(&it.2)) {
            let (field, other) = (buffer.field.name.clone(), other.name.clone());
            let problem = Mismatch::Shape {
                field,
                shape: shape.into(),
                other,
                other_shape: (*other_shape).into(),
            };
            return Err(Error::mismatch(&signature.name, problem));
        }
        earlier.push((buffer.field, shape, layout));
    }
    let shape = own.map(|it| it.1).unwrap_or_default();
    let longest = shape.iter().copied().max().unwrap_or(0);
    within(longest, u32::MAX.into(), "the range of u32", || {
        format!("an axis of `{}`", signature.name)
    })?;
    Ok(shape)
}

fn extents(Input { bytes, image, shape, .. }: &Input, axes: usize) -> Vec<u64> {
    match image {
        Some(image) => image.size().map(u64::from)[..axes].to_vec(),
        None if !shape.is_empty() => shape.clone(),
        None => bytes.as_chunks().0.iter().map(|it| u32::from_ne_bytes(*it).into()).collect(),
    }
}
