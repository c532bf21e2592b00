//! Takes a call apart: into a job for the planner, data to read, and data to write.

use gigabind_codegen::{BindingKind, BindingMode, Kind, Scalar, Type, Variant};
use wgpu::Features;

use super::argument::{Argument, Arguments, Data, Extent};
use super::bytes::{Bytes, Located};
use super::inputs::{Input, Output};
use super::part::first_index;
use super::roles::ragged::link_offsets;
use super::shape::shape;
use crate::backend::{Device, Region};
use crate::base::{Error, FileBlock, Mismatch, Mode, Result, read_all};
use crate::kernel::Kernel;
use crate::plan::{Buffer, Domain, Job, Residency, Selection, Stage, role_of};

/// `inputs` and `outputs` have an entry for each buffer.
pub(super) struct Unpacked<'a> {
    pub stages: Vec<Stage<'a>>,
    pub buffers: Vec<Buffer<'a>>,
    pub inputs: Vec<Input<'a>>,
    pub outputs: Vec<Output<'a>>,
}

impl<'a> Unpacked<'a> {
    /// `uses_host_memory` says whether the device may work in the caller's own memory.
    pub(super) fn new(
        device: &Device,
        mut stages: Vec<Stage<'a>>,
        arguments: Arguments<'a>,
        uses_host_memory: bool,
    ) -> Result<Self> {
        let mut buffers = Buffer::all(&stages);
        // Data that passes through several stages, or goes with a file's, has to be staged in any case.
        let uses_host_memory =
            uses_host_memory && stages.len() == 1 && arguments.iter().all(|it| it.file().is_none());
        if stages.len() > 1 {
            add_shared_arrays(&mut buffers, &arguments);
        }
        let mut inputs = Vec::with_capacity(buffers.len());
        let mut outputs = Vec::with_capacity(buffers.len());
        let can_overflow = buffers.iter().any(|it| role_of(it.field).can_overflow);
        for (buffer, Argument { data, extent, shape }) in buffers.iter_mut().zip(arguments) {
            let (kernel, field) = (stages[buffer.stage].kernel, buffer.field);
            let temporary = match data {
                Data::Temporary(bytes) => Some(bytes),
                Data::View(_) => Some(0),
                _ => None,
            };
            let (mut input, output) = locate(device, kernel, buffer, data)?;
            let negative = || {
                let field = field.name.clone();
                Error::mismatch(kernel.name(), Mismatch::NegativeExtent { field })
            };
            let on_host = match &output {
                Output::Bytes(bytes) if !bytes.is_empty() => bytes,
                _ => input.bytes,
            };
            let elsewhere = input.region.as_ref().map(Region::len).or(input.file.map(|it| it.len));
            buffer.len = temporary.or(elsewhere).unwrap_or(on_host.len() as u64) / buffer.size;
            (buffer.extent, input.block) = (extent.ok_or_else(negative)?, FileBlock::at(on_host));
            input.shape = shape;
            if let (Ok(word), true) = (on_host.try_into(), role_of(field).is_setting) {
                let is_signed = field.ty == Type::Scalar(Scalar::I32);
                buffer.value = if is_signed {
                    i32::from_ne_bytes(word).into()
                } else {
                    u32::from_ne_bytes(word).into()
                };
            }
            // A chunk that overflows runs again, so the device must not write in place.
            let is_reachable =
                uses_host_memory && !(on_host.is_empty() || can_overflow && buffer.is_written());
            let is_array = field.role.is_split() || field.role.is_table();
            if is_reachable && device.caps().borrows && is_array {
                buffer.residency = Residency::Borrowed(on_host.as_ptr().addr() as u64 % 4);
            } else if is_reachable && field.role.is_split() {
                input.region = device.find_pinned(on_host);
                let paged = input.region.as_ref().map(Region::paged);
                buffer.residency = paged.map_or(Residency::Host, Residency::Pinned);
            } else if let Some(region) = &input.region {
                // A cast can leave elements where no binding could index them.
                let is_indexable = region.holds_elements_of(buffer.size, field.role.is_split());
                buffer.residency = if is_indexable {
                    Residency::Device(region.paged())
                } else {
                    Residency::Aliased
                };
            } else if input.image.is_some() {
                buffer.residency = Residency::Texture;
            } else if input.file.is_some() {
                buffer.residency = Residency::File;
            } else if temporary.is_some() {
                buffer.residency = Residency::Temporary;
            }
            inputs.push(input);
            outputs.push(output);
        }
        separate_aliases(&mut buffers, &mut inputs);
        for stage in &mut stages {
            (stage.overrides, stage.shape) =
                (overrides(stage, &inputs), shape(stage, &buffers, &inputs)?);
            link_offsets(stage, &mut buffers, &inputs)?;
            for view in stage.buffers.clone() {
                buffers[view].len = buffers[buffers[view].array.unwrap_or(view)].len;
            }
        }
        Ok(Self { stages, buffers, inputs, outputs })
    }

    /// Checks the lengths of the job against each other, and its workgroups against each of `devices`.
    pub(super) async fn into_job(
        self,
        devices: &[&Device],
        extent: &Extent,
        selection: Selection,
        mode: Mode,
    ) -> Result<(Job<'a>, Vec<Input<'a>>, Vec<Output<'a>>)> {
        let first_index = first_index(&self.stages, &self.buffers, &self.inputs, extent)?;
        let Stage { kernel, overrides, .. } = &self.stages[0];
        let refuse = |problem| Err(Error::mismatch(kernel.name(), problem));
        let domain = match (kernel.program.kind(), extent.grid) {
            (Kind::Items, None) => Domain::Items,
            (Kind::Workgroups, Some(workgroups)) => {
                let variant = Variant { overrides: overrides.clone(), ..Variant::default() };
                let reflection = kernel.reflect(variant, mode).await?;
                let mut caps = devices.iter().map(|it| it.caps());
                caps.try_for_each(|it| it.check_workgroup(kernel.name(), &reflection))?;
                Domain::Grid { workgroups, reflection }
            }
            (Kind::Items, _) => return refuse(Mismatch::UnwantedGrid),
            (Kind::Workgroups, _) => return refuse(Mismatch::NoGrid),
            (Kind::Bindings, _) => return refuse(Mismatch::NoShader),
        };
        let reduces_on_host = selection.reduces_on_host || !devices[0].caps().keeps_results();
        let selection =
            Selection { range: extent.range.clone(), first_index, reduces_on_host, ..selection };
        let job = Job::new(self.buffers, self.stages, domain, selection)?;
        Ok((job, self.inputs, self.outputs))
    }
}

/// Links each view to its array, and adds a buffer for that.
fn add_shared_arrays(buffers: &mut Vec<Buffer>, arguments: &[Argument]) {
    for (buffer, argument) in buffers.iter_mut().zip(arguments) {
        buffer.array = if let Data::View(array) = argument.data { Some(array) } else { None };
    }
    let shared = Vec::from_iter(
        (buffers.len()..arguments.len()).filter_map(|it| Buffer::shared(buffers, it)),
    );
    buffers.extend(shared);
}

/// Checks that `device` can use `data` as `buffer`.
fn locate<'a>(
    device: &Device,
    kernel: &Kernel,
    buffer: &Buffer,
    data: Data<'a>,
) -> Result<(Input<'a>, Output<'a>)> {
    let (mut input, mut output) = (Input::default(), Output::Bytes(&mut []));
    let (name, field) = (kernel.name(), &buffer.field.name);
    match data {
        Data::Read(Bytes::File(range)) | Data::Write(Bytes::File(range)) => {
            input.file = Some(range)
        }
        Data::View(_) | Data::Temporary(_) => {}
        Data::List(list) => {
            let region = |storage| {
                Bytes::<&[u8]>::all(storage)
                    .locate(device, name, field)
                    .map(|it| it.region().cloned())
            };
            (input.region, input.count) = (region(&list.elements)?, region(&list.count)?);
        }
        Data::Read(bytes) => match bytes.locate(device, name, field)? {
            Located::Host(bytes) => input.bytes = bytes,
            Located::Device(region) => input.region = Some(region),
        },
        Data::Write(bytes) => match bytes.locate(device, name, field)? {
            Located::Host(bytes) => output = Output::Bytes(bytes),
            Located::Device(region) => input.region = Some(region),
        },
        Data::Vector(vector) => output = Output::Vector(vector),
        Data::Texture { image, .. } if image.is_on(&device.memory) => input.image = Some(image),
        Data::Texture { .. } => {
            return Err(Error::mismatch(name, Mismatch::OtherDevice { field: field.clone() }));
        }
        Data::Sampler(sampler) => {
            // Integers cannot be interpolated, even where the call would not do so.
            let nearest_only = BindingMode::Handle(BindingKind::Sampler { filters: false });
            if *kernel.program.binding_mode(buffer.field_index) == nearest_only
                && sampler.filter != wgpu::FilterMode::Nearest
            {
                let expected =
                    "a nearest sampler, as it is used on a texture of integers".to_owned();
                let problem = Mismatch::Value { field: field.clone(), expected };
                return Err(Error::mismatch(name, problem));
            }
            if sampler.address_mode == wgpu::AddressMode::ClampToBorder {
                device.driver.require(Features::ADDRESS_MODE_CLAMP_TO_BORDER, "a sampler")?;
            }
            input.sampler = Some(sampler);
        }
    }
    Ok((input, output))
}

/// wgpu refuses a buffer that is bound twice if either binding writes, so one field keeps it and
/// the others go through copies. Tables come first, as copying one costs the most memory.
fn separate_aliases(buffers: &mut [Buffer], inputs: &mut [Input]) {
    if inputs.iter().filter(|it| it.region.is_some()).count() < 2 {
        return;
    }
    for index in 0..buffers.len() {
        let rank = |index: usize| {
            (!buffers[index].is_written(), !buffers[index].field.role.is_table(), index)
        };
        let excludes = |other: usize| {
            let regions = inputs[index].region.as_ref().zip(inputs[other].region.as_ref());
            buffers[other].is_written()
                && role_of(buffers[other].field).binds_argument
                && rank(other) < rank(index)
                && regions.is_some_and(|(a, b)| a.shares_buffers_with(b))
        };
        if (0..buffers.len()).any(excludes) {
            match buffers[index].residency {
                Residency::Pinned(_) => {
                    (buffers[index].residency, inputs[index].region) = (Residency::Host, None);
                }
                _ => buffers[index].residency = Residency::Aliased,
            }
        }
    }
}

/// The values of the fields that set overrides, as a variant holds them.
fn overrides(stage: &Stage, inputs: &[Input]) -> Vec<u64> {
    let program = stage.program();
    let fields = program.signature().fields.iter().zip(stage.buffers.clone()).enumerate();
    let set = fields
        .filter(|(index, _)| matches!(program.binding_mode(*index), BindingMode::Override { .. }));
    let values = set.flat_map(|(_, (field, buffer))| read_all(&field.ty, inputs[buffer].bytes));
    values.map(|it| it.to_f64().to_bits()).collect()
}
