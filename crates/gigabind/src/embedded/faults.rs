//! Turns on the interpreter's checks, and passes on what they find.

use gigabind_codegen::{CHECK_FUNCTION, ITEM_VARIABLE};
use gigabind_cpu::{Checks, Fault, FaultKind};

use super::pass::Pass;
use super::pipeline::Module;
use super::{Finding, Sighting, Watch};
use crate::sync::lock;

/// Makes the pipelines of `module`, which holds a checked variant, stop at a fault.
pub(crate) fn check(module: &wgpu::ShaderModule) {
    let mut checks = Checks::default();
    checks.assertion = Some(CHECK_FUNCTION.to_owned());
    checks.watched = Some(ITEM_VARIABLE.to_owned());
    if let Some(module) = module.as_custom::<Module>() {
        let _ = module.checks.set(checks);
    }
}

/// Has the next dispatch of `pass` tell `watch` of its fault.
pub(crate) fn watch(pass: &wgpu::ComputePass, watch: &Watch) {
    if let Some(pass) = pass.as_custom::<Pass>() {
        *lock(&pass.watch) = Some(Watch::clone(watch));
    }
}

pub(super) fn sighting(fault: Fault) -> Sighting {
    Sighting {
        finding: match fault.kind {
            FaultKind::OutOfRange { index, len } => Finding::Index { index, len },
            FaultKind::Barrier { arrived, expected } => Finding::Barrier { arrived, expected },
            FaultKind::Assertion { arguments } => Finding::Accessor(arguments),
            other => Finding::Other(other.to_string()),
        },
        spans: fault.spans.iter().filter_map(|span| span.to_range()).collect(),
        workgroup: fault.workgroup,
        invocation: fault.invocation,
        item: fault.watched,
    }
}
