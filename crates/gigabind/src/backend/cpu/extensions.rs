//! What the CPU backend does beyond wgpu's interface.

use std::sync::Arc;

use gigabind_codegen::{ACCESS_FUNCTION, Arithmetic, CHECK_FUNCTION, ITEM_VARIABLE};
use gigabind_cpu::Checks;

use super::buffer::Buffer;
use super::device::Device;
use super::pass::Pass;
use super::pipeline::Module;
use crate::backend::extensions::{BorrowedBuffer, Extensions, Monitor};
use crate::base::{DeviceInfo, Result, Settings, Tuning, lock};
use crate::plan::Caps;

pub(in crate::backend) struct CpuExtensions;

impl Extensions for CpuExtensions {
    fn adjust(&self, caps: &mut Caps, _: &DeviceInfo, settings: &Settings) -> Result<()> {
        // Its vectors span neighbouring invocations, and the more of those the better.
        let is_simulating = settings.profile.is_some();
        if settings.checks || !(is_simulating || matches!(settings.tuning, Tuning::Candidate(_))) {
            (caps.is_for_cpu, caps.workgroup_size) = (true, caps.widest_workgroup());
        }
        (caps.is_checked, caps.stops_kernels) = (settings.checks, true);
        // A chunk that stops midway must not have written the user's memory.
        caps.borrows =
            caps.shares_memory && settings.timeout.is_none() && !settings.checks && !is_simulating;
        caps.runs_native = caps.borrows && !settings.interprets;
        Ok(())
    }

    fn arithmetic(&self) -> Option<Arithmetic> {
        Some(Arithmetic::Cpu)
    }

    fn has_loop_counters(&self) -> bool {
        false
    }

    fn enable_checks(&self, module: &wgpu::ShaderModule) {
        let mut checks = Checks::default();
        checks.assertion = Some(CHECK_FUNCTION.to_owned());
        checks.table_access = Some(ACCESS_FUNCTION.to_owned());
        checks.watched = Some(ITEM_VARIABLE.to_owned());
        if let Some(module) = module.as_custom::<Module>() {
            let _ = module.checks.set(checks);
        }
    }

    fn monitor(&self, pass: &wgpu::ComputePass, monitor: &Arc<Monitor>, first_item: u64) {
        if let Some(pass) = pass.as_custom::<Pass>() {
            *lock(&pass.monitor) = Some((Arc::clone(monitor), first_item));
        }
    }

    fn make_placeholder(&self, buffer: &wgpu::Buffer, number: usize) {
        if let Some(buffer) = buffer.as_custom::<Buffer>() {
            let _ = buffer.store.placeholder_for.set(number);
        }
    }

    fn run_borrowing(
        &self,
        device: &wgpu::Device,
        borrowed: &mut [BorrowedBuffer],
        submit: &mut dyn FnMut(),
    ) -> bool {
        device
            .as_custom::<Device>()
            .is_some_and(|it| it.queue.timeline().run_borrowing(borrowed, submit))
    }

    fn lend(
        &self,
        device: &wgpu::Device,
        buffers: &[(&wgpu::Buffer, bool)],
        work: &mut dyn FnMut(&mut [BorrowedBuffer]),
    ) {
        if buffers.is_empty() {
            return work(&mut []);
        }
        self.run_borrowing(device, &mut [], &mut || {
            let stores = Vec::from_iter(
                buffers
                    .iter()
                    .filter_map(|(it, writes)| Some((&it.as_custom::<Buffer>()?.store, *writes))),
            );
            // One that is read needs no lock, so several fields can share it.
            let mut held = Vec::from_iter(stores.iter().map(|(store, writes)| {
                if *writes { Ok(store.words()) } else { Err(Arc::clone(&store.words())) }
            }));
            work(&mut Vec::from_iter(held.iter_mut().map(|it| match it {
                Ok(guard) => BorrowedBuffer::Write(&mut Arc::make_mut(guard)[..]),
                Err(words) => BorrowedBuffer::Read(words),
            })));
        });
    }

    fn lose(&self, device: &wgpu::Device) {
        if let Some(device) = device.as_custom::<Device>() {
            device.queue.status().lose(wgpu::DeviceLostReason::Destroyed, "");
        }
    }
}
