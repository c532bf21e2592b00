//! Compiles each variant of each kernel once.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use gigabind_codegen::{BindingKind, ENTRY_POINT, Interface, Resource, Variant};
use rustc_hash::FxHashMap;
use wgpu::Features;

use super::Device;
use super::disk_cache::DiskCache;
use crate::error::within;
use crate::kernel::Kernel;
use crate::sync::{Mode, lock};
use crate::{Error, Result};

pub(crate) struct Pipeline {
    pub(super) id: u64,
    pub(super) label: String,
    pub(super) raw: wgpu::ComputePipeline,
    pub(super) layouts: Vec<wgpu::BindGroupLayout>,
    pub interface: Interface,
}

/// A pipeline, or the wait for the one thread that compiles it.
type Entry = Arc<OnceLock<Result<Arc<Pipeline>>>>;

pub(super) struct Pipelines {
    /// By the kernel's id. A kernel has one variant, or a few.
    known: Mutex<FxHashMap<u64, Vec<(Variant, Entry)>>>,
    disk: Option<DiskCache>,
}

impl Pipelines {
    pub(super) fn new(raw: &wgpu::Device, cache_folder: Option<PathBuf>) -> Self {
        Self {
            known: Mutex::default(),
            disk: cache_folder.and_then(|folder| DiskCache::open(raw, &folder)),
        }
    }
}

impl Pipeline {
    /// The size of the header's binding, or zero if it has none.
    pub(super) fn header_bytes(&self) -> u64 {
        header_bytes(&self.interface)
    }
}

fn header_bytes(interface: &Interface) -> u64 {
    (interface.header.len() as u64 * 4 - u64::from(interface.immediate_bytes()))
        .next_multiple_of(16)
}

/// The layout of one group of `interface`. A `moving_header` is bound with a dynamic offset.
pub(crate) fn layout_entries(
    interface: &Interface,
    group: u32,
    moving_header: bool,
) -> Vec<wgpu::BindGroupLayoutEntry> {
    let entries =
        interface.bindings.iter().filter(|binding| binding.group == group).map(|binding| {
            let ty = match binding.kind {
                BindingKind::Uniform => wgpu::BufferBindingType::Uniform,
                kind => wgpu::BufferBindingType::Storage { read_only: kind == BindingKind::Read },
            };
            let has_dynamic_offset = moving_header && binding.resource == Resource::Header;
            wgpu::BindGroupLayoutEntry {
                binding: binding.index,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None },
                count: match binding.resource {
                    Resource::Pages { pages, .. } => NonZeroU32::new(pages),
                    _ => None,
                },
            }
        });
    entries.collect()
}

impl Device {
    pub(crate) async fn pipeline(
        self: &Arc<Self>,
        kernel: &Arc<Kernel>,
        variant: &Variant,
        mode: Mode,
    ) -> Result<Arc<Pipeline>> {
        let entry = {
            let mut known = lock(&self.pipelines.known);
            let variants = known.entry(kernel.id).or_default();
            // A failure is not remembered, as it may have been for want of memory.
            variants.retain(|(_, entry)| !matches!(entry.get(), Some(Err(_))));
            let index = variants.iter().position(|(it, _)| it == variant).unwrap_or_else(|| {
                variants.push((variant.clone(), Entry::default()));
                variants.len() - 1
            });
            match variants[index].1.get() {
                Some(ready) => return ready.clone(),
                None => Arc::clone(&variants[index].1),
            }
        };
        let (device, kernel, variant) = (Arc::clone(self), Arc::clone(kernel), variant.clone());
        let compile = move || {
            let shader = kernel.program.generate(&variant);
            device.compile(kernel.name(), &shader.wgsl, shader.interface)
        };
        mode.block(move || entry.get_or_init(compile).clone()).await
    }

    /// Refuses a kernel that needs `features` unless the device has them.
    pub(crate) fn require(&self, features: Features, kernel: &str) -> Result<()> {
        let features = features - self.caps.features;
        if features.is_empty() {
            return Ok(());
        }
        Err(Error::MissingFeature {
            kernel: kernel.to_owned(),
            features,
            adapter: self.info.name().to_owned(),
        })
    }

    pub(super) fn compile(
        &self,
        label: &str,
        wgsl: &str,
        interface: Interface,
    ) -> Result<Arc<Pipeline>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let _span = tracing::debug_span!("compile", kernel = label).entered();
        let mut features = Features::empty();
        features.set(Features::SHADER_F16, interface.needs.float16);
        features.set(Features::SHADER_F64, interface.needs.float64);
        features.set(Features::SHADER_INT64, interface.needs.int64);
        self.require(features, label)?;
        let subject = || format!("the header of `{label}`");
        within(
            header_bytes(&interface),
            self.caps.header_bytes,
            "max_uniform_buffer_binding_size",
            subject,
        )?;

        let compiled = self.guarded(|| self.create_pipeline(label, wgsl, &interface));
        let (raw, layouts) = compiled.map_err(|error| match error {
            Error::Driver { message, .. } => Error::Shader { kernel: label.to_owned(), message },
            other => other,
        })?;
        self.pipelines.disk.iter().for_each(DiskCache::save);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Ok(Arc::new(Pipeline { id, label: label.to_owned(), raw, layouts, interface }))
    }

    fn create_pipeline(
        &self,
        label: &str,
        wgsl: &str,
        interface: &Interface,
    ) -> (wgpu::ComputePipeline, Vec<wgpu::BindGroupLayout>) {
        let label = Some(label);
        let module = self.raw.create_shader_module(wgpu::ShaderModuleDescriptor {
            label,
            source: wgpu::ShaderSource::Wgsl(wgsl.into()),
        });
        let last_group = interface.bindings.iter().map(|binding| binding.group).max().unwrap_or(0);
        let layouts: Vec<_> = (0..=last_group)
            .map(|group| layout_entries(interface, group, true))
            .map(|entries| {
                self.raw.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                    label,
                    entries: &entries,
                })
            })
            .collect();
        let bind_group_layouts: &Vec<_> = &layouts.iter().map(Some).collect();
        let layout = self.raw.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts,
            immediate_size: interface.immediate_bytes(),
        });
        let pipeline = self.raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&layout),
            module: &module,
            entry_point: Some(ENTRY_POINT),
            // Generated code writes its workgroup memory before it reads it.
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                zero_initialize_workgroup_memory: false,
            },
            cache: self.pipelines.disk.as_ref().map(DiskCache::raw),
        });
        (pipeline, layouts)
    }
}
