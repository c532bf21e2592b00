//! Replaces neighbouring element-wise steps with one, so that their arrays pass through registers.

use std::sync::Arc;

use gigabind_codegen::Access;

use super::passes::can_plan;
use super::step::{Array, Home, Step, last_can_join};
use crate::backend::Device;
use crate::base::Mode;
use crate::base::tuning::MOST_FUSED_STAGES;
use crate::exec::argument::{Argument, Data, Extent};
use crate::exec::bytes::Bytes;
use crate::kernel::{Fusion, Kernel, fused_kernel};

pub(super) async fn fuse_steps<'a>(
    device: &Device,
    mut steps: Vec<Step<'a>>,
    arrays: &[Array<'_>],
    mode: Mode,
) -> Vec<Step<'a>> {
    let mut first = 0;
    while first < steps.len() && !device.caps().is_checked {
        let most = MOST_FUSED_STAGES.min(steps.len() - first);
        let count = (1..=most)
            .take_while(|count| last_can_fuse(device, &steps[first..first + count], arrays))
            .count();
        let parts = first..first + count;
        let is_used_elsewhere = |array: usize| {
            let mut others = steps[..parts.start].iter().chain(&steps[parts.end..]);
            others.any(|step| step.uses(arrays).any(|it| it.array == array))
        };
        if count > 1 {
            let fusion = describe(&steps[parts.clone()], arrays, is_used_elsewhere);
            if let Some(kernel) = fused_kernel(fusion, mode).await {
                let inspected = steps[parts.clone()]
                    .iter()
                    .map(|it| it.arguments.iter().map(Argument::inspect).collect());
                let trial = joined(&kernel, inspected.collect(), steps[first].items);
                if can_plan(device, std::slice::from_ref(&trial), arrays) {
                    let items = steps[first].items;
                    let step =
                        joined(&kernel, steps.drain(parts).map(|it| it.arguments).collect(), items);
                    steps.insert(first, step);
                }
            }
        }
        first += 1;
    }
    steps
}

/// Whether the last of `steps` can be fused with the others, which can with each other.
fn last_can_fuse(device: &Device, steps: &[Step], arrays: &[Array]) -> bool {
    let Some((last, others)) = steps.split_last() else { return false };
    let (program, streamed) = (&last.kernel.program, last.uses(arrays).filter(|it| it.streams));
    let has_same_types = |other: &Step| {
        let mut pairs = other.uses(arrays).flat_map(|a| streamed.clone().map(move |b| (a, b)));
        pairs.all(|(a, b)| {
            a.array != b.array || other.fields()[a.field].ty == last.fields()[b.field].ty
        })
    };
    program.is_fusable()
        && !(program.profile().has_long_loops && device.caps().must_limit_iterations())
        && streamed
            .clone()
            .all(|a| streamed.clone().all(|b| a.array != b.array || a.field == b.field))
        && last_can_join(steps, arrays)
        && others.iter().all(|it| {
            it.items == last.items
                && it.kernel.program.is_precise() == program.is_precise()
                && has_same_types(it)
        })
}

/// Arrays are numbered in the order of their first use, so that chains of the same form share a kernel.
fn describe(steps: &[Step], arrays: &[Array], is_used_elsewhere: impl Fn(usize) -> bool) -> Fusion {
    let (mut seen, mut parts) = (Vec::new(), Vec::new());
    for step in steps {
        let mut numbers = vec![None; step.arguments.len()];
        for it in step.uses(arrays).filter(|it| it.streams) {
            let known = seen.iter().position(|array| *array == it.array);
            numbers[it.field] = Some(known.unwrap_or(seen.len()));
            seen.extend(known.is_none().then_some(it.array));
        }
        parts.push((Arc::clone(&step.kernel), numbers));
    }
    let is_temporary =
        |array: usize| matches!(arrays[array].home, Home::Unallocated) && !is_used_elsewhere(array);
    Fusion { parts, is_temporary: seen.into_iter().map(is_temporary).collect() }
}

/// The step of a fused `kernel`, given the arguments of its parts.
fn joined<'a>(kernel: &Arc<Kernel>, mut parts: Vec<Vec<Argument<'a>>>, items: u64) -> Step<'a> {
    let (program, nothing) = (&kernel.program, || Argument::new(Data::Read(Bytes::Host(&[]))));
    let fields = &program.signature().fields;
    let arguments = fields.iter().zip(program.fused_fields()).map(|(field, &(part, index))| {
        let argument = std::mem::replace(&mut parts[part][index], nothing());
        match argument.chained() {
            _ if field.is_temporary() => nothing(),
            Some(chained) if field.access != Access::Read => {
                Argument { data: Data::Write(Bytes::Chained(chained)), ..argument }
            }
            _ => argument,
        }
    });
    let arguments = arguments.collect();
    let range = fields.iter().all(|it| !it.role.is_split()).then_some(0..items);
    Step {
        kernel: Arc::clone(kernel),
        arguments,
        extent: Extent { range, ..Extent::default() },
        items,
        kernels: parts.len() as u64,
    }
}
