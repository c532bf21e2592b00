//! Hands a shader's text to wgpu.

use std::borrow::Cow;

use gigabind_codegen::{Interface, has_only_counted_loops, with_stepwise_widening};

use super::Device;

impl Device {
    pub(super) fn shader_module(
        &self,
        label: &str,
        wgsl: &str,
        interface: &Interface,
    ) -> wgpu::ShaderModule {
        let is_vulkan = self.info.adapter().backend == wgpu::Backend::Vulkan;
        let wgsl: Cow<str> = match interface.needs.int64 && is_vulkan {
            true => with_stepwise_widening(wgsl).into(),
            false => wgsl.into(),
        };
        // The word spares most shaders a parse.
        let loops_end =
            !self.info.is_embedded() && wgsl.contains("for") && has_only_counted_loops(&wgsl);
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
