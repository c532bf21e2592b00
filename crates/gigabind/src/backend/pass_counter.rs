//! Counts the compute passes that ran to their end.
//!
//! On Metal each pass is a command buffer of its own. macOS can abort one and still run those after it, and wgpu
//! does not read a command buffer's status. So the last dispatch of each pass advances a count on the device.

use super::driver::Driver;
use super::plain_pipeline::{bind_alone, plain_pipeline};

/// The count lies beside each of a completion marker's two numbers, so that one copy brings both.
const ADVANCE: &str = "
@group(0) @binding(0) var<storage, read_write> numbers: vec4<u32>;
@compute @workgroup_size(1)
fn advance() { numbers += vec4(0u, 1u, 0u, 1u); }";

pub(super) struct PassCounter {
    pipeline: wgpu::ComputePipeline,
    group: wgpu::BindGroup,
}

impl PassCounter {
    /// The caller guards this.
    pub(super) fn new(driver: &Driver, numbers: &wgpu::Buffer) -> Self {
        let pipeline = plain_pipeline(&driver.raw, "gigabind pass counter", ADVANCE);
        Self { group: bind_alone(&driver.raw, &pipeline, numbers), pipeline }
    }

    pub(super) fn advance(&self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    }
}
