//! Shader modules, and their compilation into pipelines.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};

use gigabind_codegen::readable_error;
use gigabind_cpu::naga::{
    self, AddressSpace, ImageClass, ResourceBinding, StorageAccess, TypeInner,
};
use gigabind_cpu::{Checks, CompileError, Kernel, Options, SUBGROUP_SIZE};
use wgpu::custom::{
    ComputePipelineInterface, DispatchBindGroupLayout, ShaderCompilationInfoFuture,
    ShaderModuleInterface,
};
use wgpu::{BindingType, BufferBindingType, StorageTextureAccess, TextureSampleType};

use super::layout::{GroupLayout, PipelineLayout};
use super::status::{
    Checked, Handle, Refusal, Status, debug_by_name, foreign, require, unsupported,
};
use crate::base::in_compiler;

pub(super) struct Module {
    status: Arc<Status>,
    parsed: Checked<Parsed>,
    /// Set if its pipelines are to report faults.
    pub checks: OnceLock<Checks>,
}

debug_by_name!(Module);

struct Parsed {
    /// Empty for a module that came as IR.
    wgsl: String,
    module: naga::Module,
    info: naga::valid::ModuleInfo,
}

pub(super) struct Pipeline {
    pub kernel: Kernel,
    pub layout: Arc<PipelineLayout>,
    /// For each of the kernel's bindings, whether it may write there.
    pub writes: Vec<bool>,
}

impl Module {
    pub(super) fn new(status: &Arc<Status>, source: Checked<wgpu::ShaderSource>) -> Self {
        let parsed = source.and_then(|source| {
            let (module, wgsl) = match source {
                wgpu::ShaderSource::Wgsl(wgsl) => match naga::front::wgsl::parse_str(&wgsl) {
                    Ok(module) => (module, wgsl.into_owned()),
                    Err(error) => return Err(Refusal::Invalid(error.emit_to_string(&wgsl))),
                },
                wgpu::ShaderSource::Naga(module) => (module.into_owned(), String::new()),
                _ => return Err(unsupported("shaders that are neither WGSL nor naga's IR")),
            };
            let (downlevel, flags) = (wgpu::DownlevelFlags::all(), Default::default());
            let info = wgpu_naga_bridge::create_validator(status.features, downlevel, flags)
                .validate(&module)
                .map_err(|error| match &*wgsl {
                    "" => Refusal::Invalid(readable_error(&error, &module)),
                    wgsl => Refusal::Invalid(error.emit_to_string(wgsl)),
                })?;
            Ok(Parsed { wgsl, module, info })
        });
        status.report(parsed.as_ref().map_err(Clone::clone));
        Self { status: Arc::clone(status), parsed, checks: OnceLock::new() }
    }
}

impl ShaderModuleInterface for Module {
    fn get_compilation_info(&self) -> Pin<Box<dyn ShaderCompilationInfoFuture>> {
        let messages = self.parsed.as_ref().err().map(|refusal| wgpu::CompilationMessage {
            message: refusal.to_string(),
            message_type: wgpu::CompilationMessageType::Error,
            location: None,
        });
        Box::pin(std::future::ready(wgpu::CompilationInfo { messages: Vec::from_iter(messages) }))
    }
}

impl Pipeline {
    pub(super) fn new(
        status: &Status,
        descriptor: &wgpu::ComputePipelineDescriptor,
    ) -> Checked<Self> {
        let module = descriptor.module.as_custom::<Module>();
        let module = module.filter(|it| std::ptr::eq(&raw const *it.status, status));
        let Module { parsed, checks, .. } = module.ok_or_else(|| foreign("shader module"))?;
        let parsed = parsed.as_ref().map_err(Clone::clone)?;
        let entry = parsed.entry_point(descriptor.entry_point)?;
        let constants = descriptor.compilation_options.constants.iter();
        let mut options = Options::default();
        options.overrides = constants.map(|(key, value)| ((*key).to_owned(), *value)).collect();
        options.checks = checks.get().cloned();
        let kernel = parsed.compile(entry, &options)?;

        let declared = parsed.bindings(entry, &kernel);
        let layout = match descriptor.layout {
            Some(layout) => status.own(layout.as_custom(), "pipeline layout")?,
            None => Arc::new(derive_layout(status, &declared)?),
        };
        let check = |at: ResourceBinding| {
            let group = layout.groups.get(at.group as usize);
            let offered = group.and_then(|it| it.0.iter().find(|it| it.binding == at.binding));
            let wanted = declared.iter().find(|(it, _)| *it == at).map(|(_, ty)| *ty);
            let wanted = wanted.filter(|ty| offered.is_some_and(|it| serves(it.ty, *ty)));
            let ResourceBinding { group, binding } = at;
            require!(wanted.is_some(), "the layout does not fit group {group}, binding {binding}");
            Ok(wanted.is_some_and(is_writable))
        };
        Ok(Self { writes: kernel.bindings().map(check).collect::<Checked<_>>()?, kernel, layout })
    }
}

impl Parsed {
    fn entry_point(&self, name: Option<&str>) -> Checked<usize> {
        let mut fitting = self.module.entry_points.iter().enumerate().filter(|(_, entry)| {
            entry.stage == naga::ShaderStage::Compute && name.is_none_or(|name| entry.name == name)
        });
        match (fitting.next(), fitting.next()) {
            (Some((index, _)), None) => Ok(index),
            _ => Err(Refusal::Invalid("no single compute entry point fits".to_owned())),
        }
    }

    fn compile(&self, entry: usize, options: &Options) -> Checked<Kernel> {
        let name = &self.module.entry_points[entry].name;
        let compile = || Ok(Kernel::compile(&self.module, &self.info, name, options));
        let compiled = in_compiler(name, compile).map_err(|it| Refusal::Invalid(it.to_string()))?;
        compiled.map_err(|error| match &error {
            CompileError::Unsupported { span, .. }
                if span.is_defined() && !self.wgsl.is_empty() =>
            {
                let line = span.location(&self.wgsl).line_number;
                Refusal::Invalid(format!("{error}, which line {line} uses"))
            }
            _ => Refusal::Invalid(error.to_string()),
        })
    }

    /// The bindings that the entry point names, and their types. Those that it touches come first.
    fn bindings(&self, entry: usize, kernel: &Kernel) -> Vec<(ResourceBinding, BindingType)> {
        let uses = self.info.get_entry_point(entry);
        let (used, others): (Vec<_>, Vec<_>) =
            self.module.global_variables.iter().partition(|(handle, _)| !uses[*handle].is_empty());
        let named = others
            .into_iter()
            .filter(|(_, global)| kernel.bindings().any(|binding| Some(binding) == global.binding));
        let globals = used.into_iter().chain(named);
        globals.filter_map(|(_, it)| Some((it.binding?, self.binding_type(it)))).collect()
    }

    fn binding_type(&self, global: &naga::GlobalVariable) -> BindingType {
        let buffer =
            |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        match (global.space, &self.module.types[global.ty].inner) {
            (AddressSpace::Uniform, _) => buffer(BufferBindingType::Uniform),
            (AddressSpace::Storage { access }, _) => buffer(BufferBindingType::Storage {
                read_only: !access.contains(StorageAccess::STORE),
            }),
            (_, TypeInner::Image { dim, class, .. }) => texture_type(*dim, *class),
            _ => BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        }
    }
}

fn texture_type(dimension: naga::ImageDimension, class: ImageClass) -> BindingType {
    let view_dimension = match dimension {
        naga::ImageDimension::D1 => wgpu::TextureViewDimension::D1,
        naga::ImageDimension::D2 => wgpu::TextureViewDimension::D2,
        _ => wgpu::TextureViewDimension::D3,
    };
    let sample_type = match class {
        ImageClass::Storage { format, access } => {
            let access =
                match [StorageAccess::LOAD, StorageAccess::STORE].map(|it| access.contains(it)) {
                    [true, true] => StorageTextureAccess::ReadWrite,
                    [true, false] => StorageTextureAccess::ReadOnly,
                    _ => StorageTextureAccess::WriteOnly,
                };
            let format = wgpu_naga_bridge::map_storage_format_from_naga(format);
            return BindingType::StorageTexture { access, format, view_dimension };
        }
        ImageClass::Sampled { kind: naga::ScalarKind::Uint, .. } => TextureSampleType::Uint,
        ImageClass::Sampled { kind: naga::ScalarKind::Sint, .. } => TextureSampleType::Sint,
        _ => TextureSampleType::Float { filterable: true },
    };
    BindingType::Texture { sample_type, view_dimension, multisampled: false }
}

fn is_writable(ty: BindingType) -> bool {
    match ty {
        BindingType::Buffer { ty, .. } => ty == BufferBindingType::Storage { read_only: false },
        BindingType::StorageTexture { access, .. } => access != StorageTextureAccess::ReadOnly,
        _ => false,
    }
}

/// Whether a layout's entry of the type `offered` does for a variable of the type `wanted`.
fn serves(offered: BindingType, wanted: BindingType) -> bool {
    let is_uniform = |ty| matches!(ty, BindingType::Buffer { ty: BufferBindingType::Uniform, .. });
    std::mem::discriminant(&offered) == std::mem::discriminant(&wanted)
        && is_uniform(offered) == is_uniform(wanted)
        && is_writable(offered) >= is_writable(wanted)
}

fn derive_layout(
    status: &Status,
    declared: &[(ResourceBinding, BindingType)],
) -> Checked<PipelineLayout> {
    let count = declared.iter().map(|(at, _)| at.group.saturating_add(1)).max().unwrap_or(0);
    let wgpu::Limits { max_bind_groups, max_immediate_size, .. } = status.limits;
    require!(count <= max_bind_groups, "`max_bind_groups` is {max_bind_groups}");
    let group = |group| {
        let members = declared.iter().filter(|(at, _)| at.group == group);
        let entries = members.map(|&(at, ty)| wgpu::BindGroupLayoutEntry {
            binding: at.binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        });
        GroupLayout::new(&entries.collect::<Vec<_>>()).map(Arc::new)
    };
    let groups = (0..count).map(group).collect::<Checked<_>>()?;
    Ok(PipelineLayout { groups, immediate_bytes: max_immediate_size })
}

impl ComputePipelineInterface for Handle<Pipeline> {
    fn get_bind_group_layout(&self, index: u32) -> DispatchBindGroupLayout {
        let layout = self.status.own(Some(self), "pipeline").and_then(|pipeline| {
            let most = self.status.limits.max_bind_groups;
            require!(index < most, "`max_bind_groups` is {most}");
            let group = pipeline.layout.groups.get(index as usize);
            Ok(GroupLayout(group.map_or(Vec::new(), |group| group.0.clone())))
        });
        DispatchBindGroupLayout::custom(self.status.handle(layout))
    }

    fn get_subgroup_size(&self) -> Option<u32> {
        Some(SUBGROUP_SIZE)
    }
}
