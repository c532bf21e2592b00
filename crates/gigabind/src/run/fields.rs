//! Takes a job's arguments apart: into lengths for the planner, data to read, and data to write.

use std::sync::Arc;

use gigabind_codegen::{Access, BindingKind, Field, Passage, Program, Role, Type, fingerprint};

use crate::argument::{Argument, Arguments, Data, Growable};
use crate::data::file_block::FileBlock;
use crate::data::number::{Number, in_wgsl_layout, read_all};
use crate::data::slice::{Bytes, Located};
use crate::device::{Bound, Command, Dependencies, Device, Image, Region, Unchecked};
use crate::plan::{Home, Load, Workload};
use crate::sync::Mode;
use crate::{Error, Mismatch, Result, TextureSampler};

pub(super) struct Fields<'a> {
    pub loads: Vec<Load>,
    pub shape: Vec<u64>,
    pub inputs: Inputs<'a>,
    /// For each field, the host memory that it writes.
    pub outputs: Vec<Output<'a>>,
}

/// For each field, what any thread may look at.
pub(super) struct Inputs<'a>(Vec<Input<'a>>);

#[derive(Default)]
pub(super) struct Input<'a> {
    /// A parameter, or a read-only array on the host.
    pub bytes: &'a [u8],
    /// The device's view of the array, if it has one.
    pub region: Option<Region>,
    /// What a texture or a sampler binds.
    pub handle: Option<Bound>,
    image: Option<&'a Image>,
    /// Present if the array is one block of a file.
    pub block: Option<FileBlock>,
}

pub(super) enum Output<'a> {
    /// Empty if the field writes nothing on the host.
    Bytes(&'a mut [u8]),
    Vector(&'a mut dyn Growable),
}

impl<'a> Fields<'a> {
    pub(super) fn new(
        device: &Device,
        program: &Program,
        arguments: Arguments<'a>,
        mode: Mode,
    ) -> Result<Self> {
        let signature = program.signature();
        let count = arguments.len();
        let (mut loads, mut inputs, mut outputs) =
            (Vec::with_capacity(count), Vec::with_capacity(count), Vec::with_capacity(count));
        // A chunk whose appends overflow runs again, so the device must not write in place.
        let repeats = signature.fields.iter().any(|field| matches!(field.role, Role::Append));
        for (field, Argument { data, extent }) in signature.fields.iter().zip(arguments) {
            let negative = || {
                Error::mismatch(
                    &signature.name,
                    Mismatch::NegativeExtent { field: field.name.clone() },
                )
            };
            let (mut input, mut output) = (Input::default(), Output::Bytes(&mut []));
            match data {
                Data::Read(bytes) => match bytes.locate(device, &signature.name, &field.name)? {
                    Located::Host(bytes) => input.bytes = bytes,
                    Located::Device(region) => input.region = Some(region),
                },
                Data::Write(bytes) => match bytes.locate(device, &signature.name, &field.name)? {
                    Located::Host(bytes) => output = Output::Bytes(bytes),
                    Located::Device(region) => input.region = Some(region),
                },
                Data::Vector(vector) => output = Output::Vector(vector),
                Data::Texture { image, .. } if image.is_on(device) => {
                    (input.handle, input.image) = (Some(image.bound()), Some(image))
                }
                Data::Texture { .. } => {
                    return Err(Error::mismatch(
                        &signature.name,
                        Mismatch::OtherDevice { field: field.name.clone() },
                    ));
                }
                Data::Sampler(sampler) => {
                    check_filter(program, inputs.len(), sampler)?;
                    input.handle = Some(device.sampler(sampler)?);
                }
            }
            let on_host = match &output {
                Output::Bytes(bytes) if !bytes.is_empty() => bytes,
                _ => input.bytes,
            };
            input.block = FileBlock::at(on_host);
            let (bytes, mut home) = match &input.region {
                Some(region) => (region.len(), Home::Device(region.paged())),
                None => (on_host.len() as u64, Home::Host),
            };
            let is_reachable = !(on_host.is_empty() || repeats && field.is_writable());
            if is_reachable && device.caps.borrows && mode == Mode::Blocking {
                let is_array = field.role.is_split() || field.role.is_table();
                home = if is_array { Home::Lent(on_host.as_ptr().addr() as u64 % 4) } else { home };
            } else if is_reachable && field.role.is_split() {
                input.region = device.find_pinned(on_host, mode);
                home = input.region.as_ref().map_or(home, |region| Home::Pinned(region.paged()));
            }
            loads.push(Load {
                first: 0,
                len: bytes / field.ty.size(),
                extent: extent.ok_or_else(negative)?,
                home,
            });
            inputs.push(input);
            outputs.push(output);
        }
        separate(&signature.fields, &mut inputs, &mut loads);
        let shape = match signature.shape.map(|field| &inputs[field]) {
            None => Vec::new(),
            Some(Input { image: Some(image), .. }) => {
                image.size()[..signature.axes()].iter().map(|it| u64::from(*it)).collect()
            }
            Some(Input { bytes, .. }) => bytes
                .as_chunks()
                .0
                .iter()
                .map(|extent| u32::from_ne_bytes(*extent).into())
                .collect(),
        };
        Ok(Self { loads, shape, inputs: Inputs(inputs), outputs })
    }
}

/// Integers cannot be interpolated, even where the call would not do so.
fn check_filter(program: &Program, index: usize, sampler: TextureSampler) -> Result<()> {
    let is_nearest_only =
        *program.passage(index) == Passage::Handle(BindingKind::Sampler { filters: false });
    if is_nearest_only && sampler.filter != wgpu::FilterMode::Nearest {
        let field = program.signature().fields[index].name.clone();
        let expected = "a nearest sampler, as it is used on a texture of integers".to_owned();
        return Err(Error::mismatch(
            &program.signature().name,
            Mismatch::Value { field, expected },
        ));
    }
    Ok(())
}

/// wgpu refuses a buffer that is bound twice if either binding writes, so one field keeps it and
/// the others go through copies. Tables come first, as copying one costs the most memory.
fn separate(fields: &[Field], inputs: &mut [Input], loads: &mut [Load]) {
    let rank = |index: usize| (!fields[index].is_writable(), !fields[index].role.is_table(), index);
    let is_bound = |index: usize| !matches!(fields[index].role, Role::Reduce(_));
    for index in 0..fields.len() {
        let excludes = |other: usize| {
            let shared = inputs[index].region.as_ref().zip(inputs[other].region.as_ref());
            fields[other].is_writable()
                && is_bound(other)
                && rank(other) < rank(index)
                && shared.is_some_and(|(a, b)| a.shares_buffers_with(b))
        };
        if (0..fields.len()).any(excludes) {
            match loads[index].home {
                Home::Device(_) => loads[index].home = Home::Crowded,
                _ => (loads[index].home, inputs[index].region) = (Home::Host, None),
            }
        }
    }
}

impl<'a> std::ops::Index<usize> for Inputs<'a> {
    type Output = Input<'a>;

    fn index(&self, field: usize) -> &Input<'a> {
        &self.0[field]
    }
}

impl Input<'_> {
    fn dependencies(&self) -> Option<&Dependencies> {
        self.image.map(|it| &it.dependencies).or(self.region.as_ref().map(Region::dependencies))
    }
}

impl Inputs<'_> {
    /// The unchecked launches that the job's arrays and textures depend on.
    pub(super) fn dependencies(&self) -> Vec<Arc<Unchecked>> {
        let mut all = Vec::new();
        self.0.iter().filter_map(Input::dependencies).for_each(|it| all.append(&mut it.get()));
        all
    }

    /// Makes what the job writes on the device depend on `launches`.
    pub(super) fn add_dependencies(&self, workload: &Workload, launches: &[Arc<Unchecked>]) {
        if launches.is_empty() {
            return;
        }
        let written = workload.fields().filter(|(_, field, _)| field.is_writable());
        written
            .filter_map(|(index, ..)| self[index].dependencies())
            .for_each(|it| it.add(launches));
    }

    pub(super) fn regions(&self) -> impl Iterator<Item = &Region> {
        self.0.iter().filter_map(|input| input.region.as_ref())
    }

    /// The values of the fields that set overrides, as a variant holds them.
    pub(super) fn overrides(&self, program: &Program) -> Vec<u64> {
        let fields = program.signature().fields.iter().enumerate();
        let set =
            fields.filter(|(index, _)| matches!(program.passage(*index), Passage::Override { .. }));
        set.flat_map(|(index, field)| read_all(&field.ty, self[index].bytes))
            .map(|it| it.to_f64().to_bits())
            .collect()
    }

    /// The commands that start each `out` texture afresh.
    pub(super) fn clear_textures(
        &self,
        device: &Device,
        workload: &Workload,
    ) -> Result<Vec<Command>> {
        self.fresh_images(workload).map(|image| device.clear_image(image)).collect()
    }

    pub(super) fn fresh_images(&self, workload: &Workload) -> impl Iterator<Item = &Image> {
        let fresh = workload.fields().filter(|(_, field, _)| field.access == Access::Out);
        fresh.filter_map(|(index, ..)| self[index].image)
    }

    /// A hash of all that may set how long an item takes, apart from the data. Only magnitudes
    /// count, so that a step counter does not make every launch measure again.
    pub(super) fn cost_key(&self, kernel: u64, workload: &Workload) -> u64 {
        /// An array of more floats is like data, and only its greatest counts.
        const MOST_SETTINGS: usize = 16;
        let mut key = kernel;
        let mut add = |magnitude: u64| key = fingerprint::mix(key, magnitude);
        for (index, field, load) in workload.fields().filter(|_| workload.program.profile().loops) {
            add(Number::Integer(load.extent.into()).magnitude());
            if field.role.is_table() {
                add(Number::Integer(load.len.into()).magnitude());
            } else if matches!(field.role, Role::Parameter) {
                let numbers = read_all(&field.ty, self[index].bytes);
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
}

/// The `bytes` of the field at `index` as its binding holds them, if it is a parameter that has one.
pub(super) fn encode(program: &Program, index: usize, bytes: &[u8]) -> Option<Vec<u8>> {
    let Passage::Value { bytes: len, leaves, .. } = program.passage(index) else { return None };
    Some(match leaves {
        Some(leaves) => in_wgsl_layout(leaves, *len, bytes),
        None => in_wgsl_layout(&program.signature().fields[index].ty.leaves(), *len, bytes),
    })
}

/// Whether `argument` lies on `device`, if it lies on any.
pub(super) fn is_on(argument: &Argument, device: &Device) -> Option<bool> {
    match argument.data {
        Data::Read(Bytes::Device { storage, .. }) | Data::Write(Bytes::Device { storage, .. }) => {
            Some(storage.is_on(device))
        }
        Data::Texture { image, .. } => Some(image.is_on(device)),
        _ => None,
    }
}
