//! Hands a shader's text to wgpu.

use std::borrow::Cow;

use gigabind_codegen::{
    BROWSER_SUBGROUPS, Interface, has_only_counted_loops, readable_error, two_row_uniform,
    with_stepwise_widening,
};
use wgpu::{Backend, Features};

use super::Device;
use crate::{Error, Result};

impl Device {
    /// Refuses a shader whose uniforms the backend would misread.
    pub(super) fn check_uniforms(&self, label: &str, wgsl: &str) -> Result<()> {
        let is_gl = self.info.adapter().backend == Backend::Gl;
        let Some(name) = is_gl.then(|| two_row_uniform(wgsl)).flatten() else { return Ok(()) };
        let message = format!(
            "GL would misread the matrix of two rows in the uniform `{name}`; put it in storage"
        );
        Err(Error::Shader { kernel: label.to_owned(), message, position: None })
    }

    /// Why this device has refused `wgsl`, if naga can tell. wgpu's own error leaves the cause out.
    pub(super) fn explain_refusal(&self, label: &str, wgsl: &str) -> Option<Error> {
        let module = naga::front::wgsl::parse_str(wgsl).ok()?;
        let validate = |features| {
            let (downlevel, flags) = (wgpu::DownlevelFlags::all(), Default::default());
            wgpu_naga_bridge::create_validator(features, downlevel, flags).validate(&module).err()
        };
        let (present, mut lacking) = (self.caps.features, Features::all() - self.caps.features);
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
        self.require(lacking, label).err()
    }

    pub(super) fn shader_module(
        &self,
        label: &str,
        wgsl: &str,
        interface: &Interface,
    ) -> wgpu::ShaderModule {
        let (backend, needs) = (self.info.adapter().backend, &interface.needs);
        let wgsl: Cow<str> = match backend {
            Backend::Vulkan if needs.int64 => with_stepwise_widening(wgsl).into(),
            Backend::BrowserWebGpu if needs.subgroups => [BROWSER_SUBGROUPS, wgsl].concat().into(),
            _ => wgsl.into(),
        };
        let has_counters = !self.info.is_embedded() && backend != Backend::BrowserWebGpu;
        // The word spares most shaders a parse.
        let loops_end = has_counters && wgsl.contains("for") && has_only_counted_loops(&wgsl);
        let checks =
            wgpu::ShaderRuntimeChecks { force_loop_bounding: !loops_end, ..Default::default() };
        let source = wgpu::ShaderSource::Wgsl(wgsl);
        let descriptor = wgpu::ShaderModuleDescriptor { label: Some(label), source };
        #[expect(
            unsafe_code,
            reason = "wgpu's loop counters make tiled kernels 2 to 10 times slower"
        )]
        // SAFETY: all checks stay on but that for endless loops, where this text is proved to have none.
        unsafe {
            self.raw.create_shader_module_trusted(descriptor, checks)
        }
    }
}
