//! `gigabind info`: the adapters, the choice among them, and what follows from it.

use std::path::PathBuf;

use anyhow::Result;
use gigabind::{Capacity, DeviceInfo, Gpu, JobPlan};
use indicatif::BinaryBytes;
use serde_json::{Value, json};

use crate::arrays::RawOptions;
use crate::demo::{Add, GIBIBYTE, zeroed_floats};
use crate::{Device, contents, terminal};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A file of arrays, or a checkpoint's folder or index
    file: Option<PathBuf>,
    #[command(flatten)]
    raw: RawOptions,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

const ADVICE: &str = if cfg!(target_os = "linux") {
    "No GPU was found. If there is one, install the Vulkan loader (libvulkan1 on Debian and Ubuntu, \
     vulkan-loader on Fedora) and its driver: NVIDIA's own, or mesa-vulkan-drivers for AMD and Intel. A \
     container also needs the device, and for NVIDIA the `graphics` capability of its toolkit."
} else {
    "No GPU was found. If there is one, install its maker's driver."
};

struct Survey {
    adapters: Vec<DeviceInfo>,
    gpu: Gpu,
    reason: String,
    plan: JobPlan,
    advice: Option<&'static str>,
}

pub(crate) fn run(options: &Options, device: &Device) -> Result<()> {
    if let Some(path) = &options.file {
        return contents::print(options.raw.open(path)?.header(), options.json);
    }
    let (adapters, gpu) = (Gpu::adapters(), device.open()?);
    let gpus = adapters.iter().filter(|adapter| adapter.is_hardware()).count();
    let reason = match (&device.0, gpus) {
        (Some(choice), _) => format!("--device or GIGABIND_DEVICE asks for `{choice}`"),
        (None, 0) => {
            "there is no GPU, and the CPU backend is quicker than software drivers".to_owned()
        }
        (None, 1) => "it is the only GPU".to_owned(),
        (None, _) => {
            "discrete GPUs go before integrated ones, and then the first is taken".to_owned()
        }
    };
    let plan = gpu.plan(&Add { value: &mut zeroed_floats(GIBIBYTE)?, amount: 1.0 })?;
    let survey = Survey { adapters, gpu, reason, plan, advice: (gpus == 0).then_some(ADVICE) };
    Ok(if options.json {
        terminal::print_json(&survey.json())
    } else {
        terminal::print(&survey.text())
    }?)
}

impl Survey {
    fn chosen(&self) -> Option<usize> {
        self.adapters.iter().position(|adapter| adapter == self.gpu.info())
    }

    fn text(&self) -> String {
        let Self { plan, reason, .. } = self;
        let mut lines = vec!["Adapters".to_owned()];
        for (number, adapter) in self.adapters.iter().enumerate() {
            let mark = if self.chosen() == Some(number) { '*' } else { ' ' };
            lines.push(
                format!("{mark} {number}: {adapter} {}", driver(adapter)).trim_end().to_owned(),
            );
        }
        lines.push(format!("\n{} is chosen, as {reason}.\n\nLimits", self.gpu.info()));
        lines.extend(limits(&self.gpu));
        let (chunk, memory) =
            (BinaryBytes(4 * plan.largest_chunk()), BinaryBytes(plan.memory_bytes()));
        lines.push(format!(
            "\nChunk plan for 1 GiB of f32\n  chunks            {}, of up to {chunk}",
            plan.chunks()
        ));
        lines.push(format!("  buffers           {memory}"));
        lines.extend(self.advice.map(|advice| format!("\n{advice}")));
        lines.join("\n")
    }

    fn json(&self) -> Value {
        let adapter = |info: &DeviceInfo| {
            json!({
                "name": info.name(),
                "backend": if info.is_embedded() { "embedded".to_owned() } else { info.adapter().backend.to_string() },
                "driver": driver(info),
                "hardware": info.is_hardware(),
            })
        };
        let (capacity, plan) = (self.gpu.capacity(), &self.plan);
        json!({
            "adapters": self.adapters.iter().map(adapter).collect::<Vec<_>>(),
            "chosen": self.chosen(),
            "reason": self.reason,
            "limits": {
                "binding_bytes": capacity.binding_bytes,
                "storage_bindings": capacity.storage_bindings,
                "workgroup_invocations": capacity.workgroup_invocations,
                "workgroup_memory_bytes": capacity.workgroup_memory_bytes,
                "loop_turns": capacity.loop_turns,
            },
            "features": features(&self.gpu),
            "plan": {
                "bytes": 4 * plan.items(),
                "chunks": plan.chunks(),
                "chunk_bytes": 4 * plan.largest_chunk(),
                "memory_bytes": plan.memory_bytes(),
            },
            "advice": self.advice,
        })
    }
}

/// Indented lines with the device's limits and features.
pub(crate) fn limits(gpu: &Gpu) -> Vec<String> {
    let capacity = gpu.capacity();
    let Capacity { binding_bytes, storage_bindings, workgroup_invocations, .. } = capacity;
    let workgroup_memory = BinaryBytes(capacity.workgroup_memory_bytes);
    let subgroups = |[least, most]: [u32; 2]| match least == most {
        true => format!("{least} lanes"),
        false => format!("{least} to {most} lanes"),
    };
    let rows = [
        ("one binding", Some(BinaryBytes(binding_bytes).to_string())),
        ("storage bindings", Some(storage_bindings.to_string())),
        ("workgroup", Some(format!("{workgroup_invocations} invocations, {workgroup_memory}"))),
        ("subgroup", capacity.subgroup_sizes.map(subgroups)),
        ("memory budget", capacity.memory_budget.map(|it| BinaryBytes(it).to_string())),
        (
            "loops",
            capacity.loop_turns.map(|it| format!("at most {it} iterations in one invocation")),
        ),
        ("features", Some(features(gpu).join(", "))),
    ];
    rows.into_iter().filter_map(|(name, value)| Some(format!("  {name:18}{}", value?))).collect()
}

fn features(gpu: &Gpu) -> Vec<String> {
    gpu.device().features().iter_names().map(|(name, _)| name.to_lowercase()).collect()
}

pub(crate) fn driver(info: &DeviceInfo) -> String {
    format!("{} {}", info.adapter().driver, info.adapter().driver_info).trim().to_owned()
}
