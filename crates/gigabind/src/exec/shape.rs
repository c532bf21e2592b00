//! The shape of a job, and of those of its arrays that know theirs.

use super::inputs::Input;
use crate::base::{Error, Mismatch, Result, within};
use crate::plan::Stage;

/// The extent along each axis, if `stage` has a shape.
///
/// Arrays that give each item one element must agree with it and with each other. Counting elements would take 2 × 3 for 3 × 2.
pub(super) fn shape(stage: &Stage, inputs: &[Input]) -> Result<Vec<u64>> {
    let signature = stage.program().signature();
    let own = signature
        .shape
        .map(|field| (field, extents(&inputs[stage.buffer(field)], signature.axes())));
    let arrays = signature.fields.iter().enumerate().filter_map(|(index, field)| {
        let shape = &inputs[stage.buffer(index)].shape[..];
        (field.role.has_one_per_item() && shape.len() > 1).then_some((index, shape))
    });
    for (index, shape) in arrays.clone() {
        let mut others =
            own.iter().map(|(field, shape)| (*field, &shape[..])).chain(arrays.clone());
        if let Some((other, other_shape)) =
            others.find(|it| it.1.len() == shape.len()).filter(|it| it.1 != shape)
        {
            let [field, other] = [index, other].map(|it| signature.fields[it].name.clone());
            let problem = Mismatch::Shape {
                field,
                shape: shape.into(),
                other,
                other_shape: other_shape.into(),
            };
            return Err(Error::mismatch(&signature.name, problem));
        }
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
