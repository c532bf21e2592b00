//! Puts what a checked launch finds into the user's terms: their shader's line, and their item.

use std::ops::Range;
use std::sync::Arc;

use gigabind_codegen::{Diagnostic, ITEM_FUNCTION, Place, Role, Variant};

use super::orders::Station;
use crate::device::Verdict;
use crate::embedded::{Finding, Sighting, Watch};
use crate::kernel::Kernel;
use crate::{Error, Fault};

/// What is known of a launch ahead of its fault.
struct Scene {
    kernel: Arc<Kernel>,
    variant: Variant,
    items: Range<u64>,
    /// The workgroups along x of the launch.
    width: u64,
    /// The user's grid, if there is one.
    grid: Option<[u64; 3]>,
}

/// Gives `verdict` the fault of the launch of `items` over `launch`, if it has one.
pub(super) fn watch(
    station: &Station,
    items: Range<u64>,
    launch: [u32; 3],
    verdict: Verdict,
) -> Watch {
    let workload = station.plan.workload;
    let scene = Scene {
        kernel: Arc::clone(station.kernel),
        variant: station.plan.variant.clone(),
        items,
        width: launch[0].into(),
        grid: workload.grid.and_then(|_| workload.shape[..].try_into().ok()),
    };
    Arc::new(move |sighting| drop(verdict.set(scene.explain(&sighting))))
}

impl Scene {
    fn explain(&self, sighting: &Sighting) -> Error {
        let program = &self.kernel.program;
        let (fault, what) = match &sighting.finding {
            Finding::Index { index, len } => (
                Fault::OutOfRange,
                format!("the index {index} is out of range for a length of {len}"),
            ),
            Finding::Barrier { arrived, expected } => (
                Fault::Barrier,
                format!("only {arrived} of {expected} invocations reach a barrier"),
            ),
            Finding::Accessor(words) => (Fault::OutOfRange, program.describe_check(words)),
            Finding::Other(words) => (Fault::OutOfRange, words.clone()),
        };
        let shader = program.generate(&self.variant);
        let mut places = sighting.spans.iter().map(|span| shader.place_of(span.clone()));
        let place = places.find(|place| matches!(place, Place::Text(..)));
        // A reduction's function also runs between items.
        let mut calls = sighting.spans.iter().filter_map(|span| shader.wgsl.get(span.clone()));
        let is_in_item = calls.any(|call| call.starts_with(ITEM_FUNCTION));
        let (item, who) = match self.grid {
            Some(grid) => {
                let (item, [x, y, z]) = self.locate(sighting.workgroup, grid);
                let invocation = sighting.invocation;
                (Some(item), format!(", in invocation {invocation} of workgroup ({x}, {y}, {z})"))
            }
            None => {
                let item = sighting.item.filter(|_| is_in_item);
                let item = item.map(|within| self.items.start + u64::from(within));
                (item, item.map_or(String::new(), |item| format!(", in item {item}")))
            }
        };
        let place = place.unwrap_or(Place::Kernel(None));
        let problem = Diagnostic { message: what + &who, place, help: Vec::new() };
        Error::fault(self.kernel.name(), fault, item, &problem, program.sources())
    }

    /// The item of a workgroup of the launch, and its place in the user's grid.
    fn locate(&self, [x, y, _]: [u32; 3], [width, height, depth]: [u64; 3]) -> (u64, [u64; 3]) {
        let group = u64::from(y) * self.width + u64::from(x);
        if self.kernel.program.signature().fields.iter().any(|field| field.role == Role::Rows) {
            let row = self.items.start + group / (height * depth);
            return (row, [row, group % height, group / height % depth]);
        }
        let item = self.items.start + group;
        (item, [item % width, item / width % height, item / width / height])
    }
}
