//! Hands a shader to wgpu, with what its device needs changed.

use std::borrow::Cow;
use std::path::Path;

use gigabind_codegen::{
    Arithmetic, Assumption, BROWSER_SUBGROUPS, Interface, Unknowns, bound_loops, link_floats,
    merge_array_aliases, readable_error, two_row_uniform, widen_bools, with_stepwise_widening,
    zero_workgroup_memory,
};
use naga::back::pipeline_constants::process_overrides;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use wgpu::{Backend, Features};

use super::driver::Driver;
use crate::base::{Error, Result};

/// What a pipeline is compiled from.
#[derive(Default)]
pub(super) struct ShaderDescriptor<'a> {
    pub label: &'a str,
    pub wgsl: &'a str,
    pub interface: Interface,
    /// The values of its overrides, by their keys.
    pub constants: Vec<(String, f64)>,
    /// How the device computes, if the shader needs the float library.
    pub float_library: Option<Arithmetic>,
    /// Present if its floats follow Rust's rules.
    pub precise: Option<Unknowns>,
    /// What the proof that its loops end may assume.
    pub assumptions: Vec<Assumption>,
    /// Where the user wants a copy of it.
    pub dump_folder: Option<&'a Path>,
    /// Only a user's own code may read workgroup memory before it writes it.
    pub zeroes_workgroup_memory: bool,
    pub is_checked: bool,
}

/// The shader as wgpu is to get it, and the checks that it needs. This may use up the constants, and do the zeroing.
pub(super) fn adapt_shader<'a>(
    driver: &Driver,
    shader: &mut ShaderDescriptor<'a>,
) -> Result<(wgpu::ShaderSource<'a>, wgpu::ShaderRuntimeChecks)> {
    let (backend, needs) = (driver.info.adapter().backend, &shader.interface.needs);
    let is_browser = backend == Backend::BrowserWebGpu;
    let wgsl: Cow<str> = match backend {
        Backend::Vulkan if needs.int64 => with_stepwise_widening(shader.wgsl).into(),
        Backend::BrowserWebGpu if needs.subgroups => {
            [BROWSER_SUBGROUPS, shader.wgsl].concat().into()
        }
        _ => shader.wgsl.into(),
    };
    let is_parsed = !is_browser || shader.float_library.is_some();
    // wgpu reports the error of a text that does not parse.
    let Some(mut module) = is_parsed.then(|| naga::front::wgsl::parse_str(&wgsl).ok()).flatten()
    else {
        return Ok((wgpu::ShaderSource::Wgsl(wgsl), Default::default()));
    };
    let refused =
        |message| Error::Shader { kernel: shader.label.to_owned(), message, position: None };
    if let Some(name) = two_row_uniform(&module).filter(|_| backend == Backend::Gl) {
        let message = format!(
            "GL would misread the matrix of two rows in the uniform `{name}`; put it in storage"
        );
        return Err(refused(message));
    }
    let is_changed = shader
        .float_library
        .is_some_and(|it| link_floats(&mut module, it, shader.precise.as_ref()));
    if is_browser && !is_changed {
        return Ok((wgpu::ShaderSource::Wgsl(wgsl), Default::default()));
    }
    if is_browser {
        module =
            with_constants(&module, &std::mem::take(&mut shader.constants)).map_err(refused)?.0;
    }
    if backend == Backend::Vulkan {
        widen_bools(&mut module);
        merge_array_aliases(&mut module);
    }
    let loops_end = !is_browser
        && driver.extensions.has_loop_counters()
        && bound_loops(&mut module, &shader.assumptions);
    if driver.caps.is_metal && shader.zeroes_workgroup_memory {
        module =
            with_constants(&module, &std::mem::take(&mut shader.constants)).map_err(refused)?.0;
        shader.zeroes_workgroup_memory = !zero_workgroup_memory(&mut module);
    }
    #[cfg(feature = "fault-injection")]
    if let Some(profile) = driver.profile {
        let (module, _) = with_constants(&module, &shader.constants).map_err(refused)?;
        super::translation::translate(profile, &module).map_err(refused)?;
    }
    let checks =
        wgpu::ShaderRuntimeChecks { force_loop_bounding: !loops_end, ..Default::default() };
    Ok((wgpu::ShaderSource::Naga(Cow::Owned(module)), checks))
}

/// Makes the module of what [`adapt_shader`] gave. The caller guards this.
pub(super) fn create_module(
    driver: &Driver,
    label: &str,
    (source, checks): (wgpu::ShaderSource, wgpu::ShaderRuntimeChecks),
) -> wgpu::ShaderModule {
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(label), source };
    #[expect(unsafe_code, reason = "wgpu's loop counters make tiled kernels 2 to 10 times slower")]
    // SAFETY: all checks stay on but that for endless loops, where every loop is proved to end or has a
    // counter of ours. What the proof assumes of parameters and lengths is a part of the variant.
    unsafe {
        driver.raw.create_shader_module_trusted(descriptor, checks)
    }
}

/// Why the device has refused `wgsl`, if naga can tell. wgpu's own error leaves the cause out.
pub(super) fn explain_refusal(driver: &Driver, label: &str, wgsl: &str) -> Option<Error> {
    let module = naga::front::wgsl::parse_str(wgsl).ok()?;
    let validate = |features| {
        let (downlevel, flags) = (wgpu::DownlevelFlags::all(), Default::default());
        wgpu_naga_bridge::create_validator(features, downlevel, flags).validate(&module).err()
    };
    let (present, mut lacking) = (driver.caps.features, Features::all() - driver.caps.features);
    let error = validate(present)?;
    if validate(Features::all()).is_some() {
        let message = readable_error(&error, &module);
        return Some(Error::Shader { kernel: label.to_owned(), message, position: None });
    }
    // A feature comes after those that it includes, and the least that will do is named.
    for feature in lacking.iter().collect::<Vec<_>>().into_iter().rev() {
        if validate(present | (lacking - feature)).is_none() {
            lacking.remove(feature);
        }
    }
    driver.require(lacking, label).err()
}

/// `module` with its overrides replaced by their values. naga's WGSL printer, which writes the text for a browser, needs
/// that: it renames an override, and panics at one that is computed from another.
pub(super) fn with_constants(
    module: &naga::Module,
    constants: &[(String, f64)],
) -> Result<(naga::Module, ModuleInfo), String> {
    let mut validator = Validator::new(ValidationFlags::empty(), Capabilities::all());
    let info = validator.validate(module).map_err(|error| readable_error(&error, module))?;
    let resolved = process_overrides(module, &info, None, &constants.iter().cloned().collect());
    resolved
        .map(|(module, info)| (module.into_owned(), info.into_owned()))
        .map_err(|error| error.to_string())
}
