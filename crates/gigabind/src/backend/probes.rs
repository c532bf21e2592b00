//! Runs small shaders when a device opens, to find out what its driver gets wrong without a word.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use gigabind_codegen::{Arithmetic, Probe};
use wgpu::BufferUsages as Usages;
use wgpu::util::{BufferInitDescriptor, DeviceExt};

use super::driver::Driver;
use super::plain_pipeline::{bind_alone, plain_pipeline};
use crate::base::{Countdown, Deadline, DeviceInfo, Mode, lock};

/// Twice the limit of the drivers that are known to have one.
const ITERATIONS: u32 = 1 << 17;

/// The second word keeps a compiler from solving the loop.
const LOOP: &str = "
@group(0) @binding(0) var<storage, read_write> words: vec2<u32>;
@compute @workgroup_size(1)
fn main() {
    var state = vec2(0u, words.y);
    while state.x < words.x && state.y != 0u { state = vec2(state.x + 1u, state.y * 3u); }
    words = state;
}";

/// What the probes have found.
#[derive(Clone, Copy, Default)]
pub(super) struct Findings {
    /// The iterations after which the driver ends a loop, if it does.
    pub loop_limit: Option<u32>,
    pub arithmetic: Arithmetic,
}

/// Probes each adapter once. A page cannot wait here, so a browser's floats are not trusted yet.
pub(super) fn probe(driver: &Driver) -> Findings {
    static KNOWN: Mutex<Vec<((DeviceInfo, bool), Findings)>> = Mutex::new(Vec::new());
    if let Some(arithmetic) = driver.extensions.arithmetic() {
        return Findings { loop_limit: None, arithmetic };
    } else if driver.health.is_webgpu {
        return Findings::default();
    }
    let has_f64 = driver.caps.features.contains(wgpu::Features::SHADER_F64);
    let (mut known, key) = (lock(&KNOWN), (driver.info.clone(), has_f64));
    if let Some((_, findings)) = known.iter().find(|(it, _)| *it == key) {
        return *findings;
    }
    // A probe that cannot run, as under very small limits, is tried again on the next device.
    let mut has_failed = false;
    let mut run = |wgsl: &str, input: &[u8], workgroups| {
        let output = driver.guarded(|| {
            let (readback, _) = submit(&driver.raw, wgsl, input, workgroups);
            driver.raw.poll(wgpu::PollType::wait_indefinitely()).ok()?;
            read(&readback)
        });
        let output = output.ok().flatten();
        has_failed |= output.is_none();
        output
    };
    let loop_limit = (driver.info.is_software_driver())
        .then(|| run(LOOP, bytemuck::cast_slice(&[ITERATIONS, 1]), 1))
        .and_then(|words| Some(u32::from_ne_bytes(*words?.first_chunk()?)))
        .filter(|iterations| *iterations < ITERATIONS);
    let [single, double] = [Some(Probe::f32()), has_f64.then(Probe::f64)].map(|probe| {
        let judged = probe
            .and_then(|it| run(&it.wgsl, &it.input, it.workgroups).map(|out| (it.judge)(&out)));
        judged.unwrap_or_default()
    });
    let findings = Findings { loop_limit, arithmetic: Arithmetic::Driver { single, double } };
    tracing::debug!(?loop_limit, ?single, ?double, "probed");
    known.extend((!has_failed).then_some((key, findings)));
    findings
}

/// The size of subgroups on an Apple GPU. Metal tells it only for each pipeline, and on the GPUs of other makers
/// it differs from one to the next.
pub(super) fn probe_subgroup_size(driver: &Driver) -> Option<u32> {
    let is_apple = driver.info.name().starts_with("Apple") || driver.profile.is_some();
    driver.caps.subgroup_sizes.filter(|_| driver.caps.is_metal && is_apple)?;
    let size = || plain_pipeline(&driver.raw, "gigabind probe", LOOP).get_subgroup_size();
    driver.guarded(size).ok()?
}

/// Probes a browser's `f32`, which is all the floats that it has.
pub(super) async fn probe_browser(
    driver: &Driver,
    timeout: Option<Duration>,
) -> Option<Arithmetic> {
    let Probe { wgsl, input, workgroups, judge } = Probe::f32();
    let submitted = || driver.guarded(|| submit(&driver.raw, &wgsl, &input, workgroups));
    let (readback, mapped) =
        driver.health.confirmed(Mode::Async, submitted).await.flatten().ok()?;
    mapped.wait(Deadline::new(Mode::Async, timeout)).await.ok()?;
    Some(Arithmetic::Driver { single: judge(&read(&readback)?), double: Default::default() })
}

fn read(buffer: &wgpu::Buffer) -> Option<Vec<u8>> {
    Some(buffer.get_mapped_range(..).ok()?.to_vec())
}

/// Runs a shader whose one buffer starts as `contents`. The countdown tells when the copy of that is mapped.
fn submit(
    device: &wgpu::Device,
    wgsl: &str,
    contents: &[u8],
    workgroups: u32,
) -> (wgpu::Buffer, Arc<Countdown>) {
    let pipeline = plain_pipeline(device, "gigabind probe", wgsl);
    let create =
        |usage| device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage });
    let words = create(Usages::STORAGE | Usages::COPY_SRC);
    let readback = create(Usages::MAP_READ | Usages::COPY_DST);
    let group = bind_alone(device, &pipeline, &words);
    let mut encoder = device.create_command_encoder(&wgpu::CommandEncoderDescriptor::default());
    let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(workgroups, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&words, 0, &readback, 0, None);
    let mapped = Arc::<Countdown>::default();
    let callback = mapped.expect();
    encoder
        .map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., |it| callback.report(it.is_ok()));
    device.queue().submit([encoder.finish()]);
    (readback, mapped)
}
