//! What a backend may offer beyond wgpu's interface. The defaults are those of a driver, which has none.

use std::any::Any;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use gigabind_codegen::{Arithmetic, Variant};
use web_time::Instant;

use crate::base::{DeviceInfo, Error, Result, Settings};
use crate::kernel::Kernel;
use crate::plan::Caps;

/// Memory that is worked in where it lies.
pub(crate) enum BorrowedBuffer<'a> {
    Read(&'a [u32]),
    Write(&'a mut [u32]),
}

/// Lets a device stop the launches of one stage, and say why in the user's terms.
#[cfg_attr(not(feature = "cpu"), expect(dead_code, reason = "only the CPU backend looks inside"))]
pub(crate) struct Monitor {
    pub kernel: Arc<Kernel>,
    pub variant: Variant,
    /// The user's grid, if there is one, and whether an item is all the workgroups of one x.
    pub grid: Option<([u64; 3], bool)>,
    pub timeout: Option<Duration>,
    /// When time is up. Without it, the timeout counts from each launch's start.
    pub end: Option<Instant>,
    /// Takes the error of the first launch that is stopped.
    pub stopped: Arc<Mutex<Option<Error>>>,
    /// What the device keeps from one launch to the next, to find a race between two chunks.
    pub accesses: OnceLock<Box<dyn Any + Send + Sync>>,
}

pub(crate) trait Extensions: Sync {
    /// Adds what it can do to `caps`, or refuses `settings`.
    fn adjust(&self, _: &mut Caps, info: &DeviceInfo, settings: &Settings) -> Result<()> {
        let reason = format!("only the CPU backend checks kernels, and this is {info}");
        if settings.checks { Err(Error::NoDevice { reason }) } else { Ok(()) }
    }

    /// How it computes with floats, if that is known without a probe.
    fn arithmetic(&self) -> Option<Arithmetic> {
        None
    }

    /// Whether wgpu adds a counter to each loop of its shaders, unless it is told not to.
    fn has_loop_counters(&self) -> bool {
        true
    }

    /// Makes the pipelines of `module`, which holds a checked variant, stop at a fault.
    fn enable_checks(&self, _module: &wgpu::ShaderModule) {}

    /// Puts the next dispatch of `pass` under `monitor`.
    fn monitor(&self, _pass: &wgpu::ComputePass, _monitor: &Arc<Monitor>, _first_item: u64) {}

    /// Makes `buffer` a placeholder for the borrowed buffer of this `number`.
    fn make_placeholder(&self, _buffer: &wgpu::Buffer, _number: usize) {}

    /// Runs all that `submit` submits before it returns, with `borrowed` behind the placeholders.
    ///
    /// Says whether that work ran, which it does in full or not at all.
    fn run_borrowing(
        &self,
        _: &wgpu::Device,
        _borrowed: &mut [BorrowedBuffer],
        submit: &mut dyn FnMut(),
    ) -> bool {
        submit();
        false
    }

    /// Calls `work` with the memory of `buffers`, while no submission runs. Each says whether it is written, and
    /// one that is must be there only once. Only a backend that [runs native code](Caps::runs_native) is asked.
    fn lend(
        &self,
        _: &wgpu::Device,
        _buffers: &[(&wgpu::Buffer, bool)],
        _work: &mut dyn FnMut(&mut [BorrowedBuffer]),
    ) {
    }

    /// Loses `device` as a failing driver would, for a test.
    fn lose(&self, device: &wgpu::Device) {
        // wgpu's own `destroy` panics while a buffer is in view, which a real loss does not.
        #[cfg(not(target_family = "wasm"))]
        device.as_core().inspect(|core| core.destroy());
        #[cfg(target_family = "wasm")]
        device.destroy();
    }
}

/// Those of wgpu's own backends.
pub(super) struct NoExtensions;

impl Extensions for NoExtensions {}
