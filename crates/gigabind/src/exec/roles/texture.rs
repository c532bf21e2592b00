//! Textures and samplers, which are bound as they are.

use crate::backend::Image;
use crate::command::{Binding, Bound, Builtin, ChunkCommands, CommandList};
use crate::exec::context::Context;
use crate::exec::inputs::Input;
use crate::plan::Job;

pub(in crate::exec) fn bound(input: &Input) -> Option<Bound> {
    input.image.map(Image::bound).or(input.sampler.map(Bound::Sampler))
}

pub(super) fn bind(
    context: &Context,
    index: usize,
    commands: &mut ChunkCommands,
) -> Binding<'static> {
    commands.writes_early |= context.plan.job.buffers[index].is_written();
    Binding { pages: bound(&context.inputs[index]).into_iter().collect(), ..Binding::default() }
}

/// The commands that start each `out` texture afresh.
pub(in crate::exec) fn clear_outputs(Context { plan, inputs, .. }: &Context) -> CommandList {
    let mut commands = CommandList::default();
    outputs(plan.job, inputs)
        .for_each(|it| commands.clear_texture(plan.caps, it.bound(), it.ty(), it.size()));
    commands
}

/// The kernels that those commands launch.
pub(in crate::exec) fn clear_kernels(job: &Job, inputs: &[Input]) -> Vec<Builtin> {
    outputs(job, inputs).map(|image| Builtin::ClearTexture(image.ty())).collect()
}

fn outputs<'i>(job: &Job, inputs: &[Input<'i>]) -> impl Iterator<Item = &'i Image> {
    let buffers = job.buffers.iter().zip(inputs);
    buffers.filter_map(|(buffer, input)| input.image.filter(|_| !buffer.is_read()))
}
