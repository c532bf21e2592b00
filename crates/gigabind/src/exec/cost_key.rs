//! Decides which jobs can share an estimate of their throughput.

use gigabind_codegen::{Type, fingerprint};

use super::inputs::Input;
use crate::base::{Number, read_all};
use crate::plan::{Buffer, Job, role_of};

/// An array of more floats is like data, and only its greatest counts.
const MOST_SETTINGS: usize = 16;

/// A hash of all that may set how long an item takes, apart from the data. Only magnitudes
/// count, so that a step counter does not make every launch measure again.
pub(super) fn cost_key(job: &Job, inputs: &[Input]) -> u64 {
    let mut key = job.stages.iter().map(|stage| stage.kernel.id).fold(0, fingerprint::mix);
    let mut add = |magnitude: u64| key = fingerprint::mix(key, magnitude);
    let loops = |buffer: &Buffer| job.stages[buffer.stage].program().profile().loops;
    for (buffer, input) in job.buffers.iter().zip(inputs).filter(|(buffer, _)| loops(buffer)) {
        let field = buffer.field;
        add(Number::Integer(buffer.extent.into()).magnitude());
        if field.role.is_table() {
            add(Number::Integer(buffer.len.into()).magnitude());
        } else if !role_of(field).is_setting {
            continue;
        } else if let Type::Scalar(scalar) = field.ty {
            // Most parameters are such, and a launch should not allocate for each.
            add(Number::read(scalar, input.bytes).magnitude());
        } else {
            let numbers = read_all(&field.ty, input.bytes);
            let is_data = matches!(field.ty, Type::Array(..))
                && numbers.len() > MOST_SETTINGS
                && numbers.iter().all(|it| matches!(it, Number::Float(_)));
            let magnitudes = numbers.into_iter().map(Number::magnitude);
            match is_data {
                true => add(magnitudes.max().unwrap_or(0)),
                false => magnitudes.for_each(&mut add),
            }
        }
    }
    key
}
