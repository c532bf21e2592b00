//! Chooses an adapter, and opens it.

use std::sync::{Arc, Mutex};

use gigabind_codegen::Arithmetic;
use wgpu::{Adapter, Backends, DeviceType, Features};

use super::device::Device;
use super::driver::Driver;
use super::extensions::{Extensions, NoExtensions};
use super::import;
use super::probes::{Findings, probe, probe_browser, probe_subgroup_size};
use crate::base::profile::Profile;
use crate::base::{DeviceInfo, Error, IS_WEB, Result, Settings, lock};
use crate::plan::BINDING_ARRAYS;

/// Picks an adapter by its index in [`adapters`] or by a part of its name.
pub(crate) const DEVICE_VARIABLE: &str = "GIGABIND_DEVICE";

/// The choice that picks the CPU backend.
const CPU_CHOICE: &str = "cpu";

/// The optional features that kernels or the runtime can use.
const WANTED: Features = Features::SHADER_F16
    .union(Features::SHADER_F64)
    .union(Features::SHADER_INT64)
    .union(Features::SHADER_INT64_ATOMIC_MIN_MAX)
    .union(Features::SHADER_INT64_ATOMIC_ALL_OPS)
    .union(Features::SHADER_FLOAT32_ATOMIC)
    .union(Features::FLOAT32_FILTERABLE)
    .union(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES)
    .union(Features::SUBGROUP)
    .union(Features::SUBGROUP_BARRIER)
    .union(Features::COMPUTE_PIPELINE_SUBGROUP_SIZE)
    .union(Features::TIMESTAMP_QUERY)
    .union(Features::PIPELINE_CACHE)
    .union(BINDING_ARRAYS);

/// Which adapter to open, and how.
#[derive(Clone, Debug, Default)]
pub(crate) struct Request {
    pub choice: Option<String>,
    pub require_hardware: bool,
    pub limits: Option<wgpu::Limits>,
}

/// Every adapter, best first.
pub(crate) async fn adapters() -> Vec<Adapter> {
    if IS_WEB {
        // A browser offers one, and even in software that has more threads than a page does.
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let offered = wgpu::Instance::default().request_adapter(&options).await;
        return offered.into_iter().chain(cpu_adapter()).collect();
    }
    let list = async |wanted: Backends| {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        // These are wgpu's flags for a release build, as a debug build is no reason to slow kernels.
        descriptor.flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
        descriptor = descriptor.with_env();
        descriptor.backends &= wanted;
        let instance = {
            // NVIDIA's driver on Linux can crash when two threads load it at once.
            static LOADING: Mutex<()> = Mutex::new(());
            let _alone = lock(&LOADING);
            wgpu::Instance::new(descriptor)
        };
        instance.enumerate_adapters(wanted).await
    };
    // Loading GL costs time and memory, and it only ever lists the same hardware again.
    let mut adapters = list(Backends::PRIMARY).await;
    if adapters.is_empty() {
        adapters = list(Backends::GL).await;
    }
    // The sort is stable, so this stays ahead of software drivers.
    adapters.splice(..0, cpu_adapter());
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

async fn choose(request: &Request, checks: bool) -> Result<Adapter> {
    let default =
        || if checks { Some(CPU_CHOICE.to_owned()) } else { std::env::var(DEVICE_VARIABLE).ok() };
    let choice = request.choice.clone().or_else(default).unwrap_or_default().trim().to_lowercase();
    if choice == CPU_CHOICE && !request.require_hardware {
        let reason = "the CPU backend was left out of this build; it is gigabind's feature `cpu`";
        return cpu_adapter().ok_or_else(|| Error::NoDevice { reason: reason.to_owned() });
    }
    let mut adapters = adapters().await;
    let infos: Vec<_> =
        adapters.iter().map(|adapter| DeviceInfo::new(adapter.get_info())).collect();
    let by_index = choice.parse::<usize>().ok().filter(|&index| index < infos.len().max(10));
    let is_chosen = |index: usize, info: &DeviceInfo| match by_index {
        Some(wanted) => index == wanted,
        None if choice == CPU_CHOICE => info.is_embedded(),
        // Mesa's Vulkan driver goes by the name of the renderer behind it.
        None if choice == "lavapipe" => {
            info.name().starts_with("llvmpipe") && info.adapter().backend == wgpu::Backend::Vulkan
        }
        None if choice == "webgpu" => info.adapter().backend == wgpu::Backend::BrowserWebGpu,
        None => info.name().to_lowercase().contains(&choice),
    };
    let is_allowed = |info: &DeviceInfo| info.is_hardware() || !request.require_hardware;
    let suits = |&index: &usize| is_chosen(index, &infos[index]) && is_allowed(&infos[index]);
    if let Some(index) = (0..infos.len()).find(suits) {
        return Ok(adapters.swap_remove(index));
    }
    let found: Vec<_> =
        infos.iter().enumerate().map(|(index, info)| format!("{index}: {info}")).collect();
    let kind = if request.require_hardware { "hardware adapter" } else { "adapter" };
    let reason = match (&found[..], &*choice) {
        ([], _) => "no adapter was found; install your GPU's driver, or turn on gigabind's \
                    feature `cpu`"
            .to_owned(),
        (_, "") => format!("there is no {kind} among {}", found.join("; ")),
        _ => format!("no {kind} matches `{choice}` among {}", found.join("; ")),
    };
    Err(Error::NoDevice { reason })
}

pub(crate) async fn open(request: &Request, settings: Settings) -> Result<Device> {
    let adapter = choose(request, settings.checks).await?;
    let info = DeviceInfo::new(adapter.get_info());
    let simulated = settings.profile.map(|it| it.limits().or_worse_values_from(&adapter.limits()));
    let limits = request.limits.clone().or(simulated).unwrap_or_else(|| adapter.limits());
    let mut refusal = Ok(());
    limits.check_limits_with_fail_fn(&adapter.limits(), true, |limit, needed, available| {
        let subject = format!("opening {} with these limits", info.name());
        refusal = Err(Error::Limit { subject, limit, needed, available });
    });
    refusal?;

    let mut wanted = WANTED;
    wanted.set(Features::MAPPABLE_PRIMARY_BUFFERS, settings.shares_memory(&info));
    // Other backends emulate these, or have not been tried with them.
    let is_vulkan = info.adapter().backend == wgpu::Backend::Vulkan;
    wanted.set(Features::IMMEDIATES, info.is_embedded() || is_vulkan);
    #[cfg(target_family = "wasm")]
    wanted.set(Features::SUBGROUP, info.is_embedded() || browser_has("subgroup_id") == Some(true));
    let experimental_features = settings.experimental;
    wanted.set(Features::EXPERIMENTAL_COOPERATIVE_MATRIX, experimental_features.is_enabled());
    wanted &= settings.profile.map_or(Features::all(), Profile::features);
    let descriptor = wgpu::DeviceDescriptor {
        label: Some("gigabind"),
        required_features: adapter.features() & wanted,
        required_limits: limits,
        experimental_features,
        // The runtime pools its buffers itself, so large blocks behind them would be waste.
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    // A device holds its queue only weakly, so this must live until the runtime has it too.
    let refused = |error| Error::NoDevice { reason: format!("{info} would not open: {error}") };
    let ((raw, _queue), imports) = match import::open(&adapter, &descriptor) {
        Some(opened) => (opened, true),
        None => (adapter.request_device(&descriptor).await.map_err(refused)?, false),
    };
    let (driver, mut arithmetic) = start(raw, descriptor.required_limits, &settings, imports)?;
    if driver.health.is_webgpu {
        arithmetic = probe_browser(&driver, settings.timeout).await.unwrap_or_default();
    }
    let health = Arc::clone(&driver.health);
    driver.raw.set_device_lost_callback(move |reason, message| {
        health.lose(&format!("{reason:?} {message}").trim().to_lowercase());
    });
    let mut device = Device::new(driver, Some(&adapter), arithmetic, &settings)?;
    if descriptor.required_features.contains(Features::EXPERIMENTAL_COOPERATIVE_MATRIX) {
        device.matrices = adapter.cooperative_matrix_properties();
    }
    tracing::info!(device = %info, "opened");
    Ok(device)
}

/// Whether the browser's WGSL has an extension of the language. wgpu passes on only some.
#[cfg(target_family = "wasm")]
fn browser_has(extension: &str) -> Option<bool> {
    let path = ["navigator", "gpu", "wgslLanguageFeatures"];
    let member = |object, name: &str| js_sys::Reflect::get(&object, &name.into());
    let extensions = path.into_iter().try_fold(js_sys::global().into(), member).ok()?;
    let has = js_sys::Function::from(member(extensions.clone(), "has").ok()?);
    has.call1(&extensions, &extension.into()).ok()?.as_bool()
}

pub(crate) fn adopt(raw: wgpu::Device, request: &Request, settings: Settings) -> Result<Device> {
    #[cfg(not(target_family = "wasm"))]
    if raw.as_core().is_some_and(|core| core.get_queue().is_none()) {
        let reason =
            "the device's queue has been dropped; keep it until the `Gpu` is made".to_owned();
        return Err(Error::NoDevice { reason });
    }
    let limits = raw.limits();
    let (driver, arithmetic) = start(raw, limits, &settings, false)?;
    if request.require_hardware && !driver.info.is_hardware() {
        return Err(Error::NoDevice { reason: format!("{} is no hardware adapter", driver.info) });
    }
    Device::new(driver, None, arithmetic, &settings)
}

/// Finds out what `raw` can do. `imports` says whether it was opened with the means to share host memory.
fn start(
    raw: wgpu::Device,
    limits: wgpu::Limits,
    settings: &Settings,
    imports: bool,
) -> Result<(Driver, Arithmetic)> {
    let extensions: &dyn Extensions = match DeviceInfo::new(raw.adapter_info()).is_embedded() {
        #[cfg(feature = "cpu")]
        true => &super::cpu::extensions::CpuExtensions,
        _ => &NoExtensions,
    };
    let mut driver = Driver::new(raw, limits, extensions, settings)?;
    let may_import = imports && settings.profile.is_none() && driver.caps.allow_imports();
    driver.caps.imports = may_import && import::works(&driver);
    if let Some(size) = probe_subgroup_size(&driver) {
        driver.caps.subgroup_sizes = Some([size; 2]);
    }
    let Findings { loop_limit, arithmetic } = probe(&driver);
    driver.caps.loop_limit = loop_limit;
    Ok((driver, arithmetic))
}

/// There is none without the `cpu` feature.
pub(crate) fn cpu_adapter() -> Option<Adapter> {
    #[cfg(feature = "cpu")]
    return Some(super::cpu::adapter::adapter());
    #[cfg(not(feature = "cpu"))]
    None
}
