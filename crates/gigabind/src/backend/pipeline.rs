//! Compiles one shader.

use std::sync::Arc;

use gigabind_codegen::{ENTRY_POINT, Interface};

use super::disk_cache::DiskCache;
use super::driver::Driver;
use super::dump::dump_shader;
use super::exit;
use super::layout::{check_interface, create_layouts};
use super::resources::Handle;
use super::shader_module::{ShaderDescriptor, adapt_shader, create_module, explain_refusal};
use crate::base::{Error, Result, in_compiler};

pub(crate) struct Pipeline {
    pub(super) label: String,
    pub(super) raw: wgpu::ComputePipeline,
    pub(super) layouts: Vec<wgpu::BindGroupLayout>,
    pub interface: Interface,
}

pub(crate) type SharedPipeline = Arc<Handle<Pipeline>>;

pub(super) fn compile(
    driver: &Driver,
    disk: Option<&DiskCache>,
    mut shader: ShaderDescriptor,
) -> Result<SharedPipeline> {
    let (label, wgsl) = (shader.label, shader.wgsl);
    check_interface(driver, label, &shader.interface)?;
    let compiled = in_compiler(label, || {
        let source = adapt_shader(driver, &mut shader)?;
        shader.dump_folder.inspect(|folder| dump_shader(folder, &shader, &source.0));
        exit::loading(|| {
            let create =
                || create_pipeline(driver, disk, &shader, &create_module(driver, label, source));
            let pipeline = driver.allocating(0, create).map_err(|error| match error {
                Error::Driver { .. } => explain_refusal(driver, label, wgsl).unwrap_or(error),
                other => other,
            })?;
            check_subgroup_size(driver, &pipeline)?;
            disk.into_iter().for_each(DiskCache::save);
            Ok(Arc::new(driver.resources.register(pipeline)))
        })
    });
    compiled.map_err(|error| as_shader_error(label, error))
}

fn create_pipeline(
    driver: &Driver,
    disk: Option<&DiskCache>,
    shader: &ShaderDescriptor,
    module: &wgpu::ShaderModule,
) -> Pipeline {
    let (label, interface) = (Some(shader.label), shader.interface.clone());
    if shader.is_checked {
        driver.extensions.enable_checks(module);
    }
    let layouts = create_layouts(&driver.raw, shader.label, &interface, true);
    let layout = driver.raw.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &Vec::from_iter(layouts.iter().map(Some)),
        immediate_size: interface.immediate_bytes(),
    });
    let constants = &Vec::from_iter(shader.constants.iter().map(|(key, value)| (&**key, *value)));
    let raw = driver.raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&layout),
        module,
        entry_point: Some(ENTRY_POINT),
        compilation_options: wgpu::PipelineCompilationOptions {
            constants,
            zero_initialize_workgroup_memory: shader.zeroes_workgroup_memory,
        },
        cache: disk.map(DiskCache::raw),
    });
    Pipeline { label: shader.label.to_owned(), raw, layouts, interface }
}

/// Refuses a pipeline whose subgroups are not of the size that its shader may count on.
fn check_subgroup_size(driver: &Driver, pipeline: &Pipeline) -> Result<()> {
    match driver.caps.subgroup_size().zip(pipeline.raw.get_subgroup_size()) {
        Some((expected, actual)) if expected != actual && pipeline.interface.needs.subgroups => {
            let message =
                format!("its subgroups have {actual} lanes, and the device's others {expected}");
            Err(Error::Shader { kernel: pipeline.label.clone(), message, position: None })
        }
        _ => Ok(()),
    }
}

/// What a driver's `error` means when it was compiling `kernel`.
pub(super) fn as_shader_error(kernel: &str, error: Error) -> Error {
    match error {
        Error::Driver { message, .. } => {
            Error::Shader { kernel: kernel.to_owned(), message, position: None }
        }
        other => other,
    }
}
