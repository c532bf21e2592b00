//! A compiled shader, and what a run of it is given.

use naga::back::PipelineConstants;
use naga::back::pipeline_constants::process_overrides;
use naga::valid::ModuleInfo;
use naga::{Module, ResourceBinding, ShaderStage};

use crate::code::{Need, Program};
use crate::{CompileError, Memory, Resource, RunError, TableAccesses, lower, schedule};

/// How to compile a shader.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The values of overrides, by name or by id.
    pub overrides: PipelineConstants,
    /// Present to stop at an index out of range, a barrier that some invocations miss, or a data race in workgroup memory.
    pub checks: Option<Checks>,
}

/// What a checked shader adds to the checks that all have.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Checks {
    /// A function whose first argument is a `bool`. A call with `false` is a fault, which reports
    /// the other arguments.
    pub assertion: Option<String>,
    /// A private `u32` whose value faults report.
    pub watched: Option<String>,
    /// A function of a table's number, an index, whether the access is a write, a `u32` that stands for what is written, and
    /// which of its item's invocations makes it, counted over the item's workgroups. A call that races with another is a fault. The watched value says which item makes it.
    pub table_access: Option<String>,
}

/// Runs some work on the calling thread and on up to so many others, and returns when all have finished.
pub type Pool = dyn Fn(usize, &(dyn Fn() + Sync)) + Sync;

/// How to run a kernel.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Dispatch<'a> {
    /// The workgroups along each axis.
    pub workgroups: [u32; 3],
    /// The words of `var<immediate>`.
    pub immediates: &'a [u32],
    /// With none, the calling thread does all the work.
    pub pool: Option<&'a Pool>,
    /// Ends the run once it holds. It is asked before each batch, and in each iteration of a loop.
    pub stop: Option<&'a (dyn Fn() -> bool + Sync)>,
    /// Where to note the calls of [`Checks::table_access`], and the item that a watched value of zero stands for.
    pub table_accesses: Option<(&'a TableAccesses, u64)>,
}

impl std::fmt::Debug for Dispatch<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Dispatch").field("workgroups", &self.workgroups).finish_non_exhaustive()
    }
}

impl Dispatch<'_> {
    /// A run over a grid of `workgroups`.
    pub fn new(workgroups: [u32; 3]) -> Self {
        Self { workgroups, immediates: &[], pool: None, stop: None, table_accesses: None }
    }
}

/// A compute entry point, ready to run.
#[derive(Debug)]
pub struct Kernel(Program);

impl Kernel {
    /// Compiles `entry_point`. `info` must come from validating this very `module`.
    pub fn compile(
        module: &Module,
        info: &ModuleInfo,
        entry_point: &str,
        options: &Options,
    ) -> Result<Self, CompileError> {
        let stage = ShaderStage::Compute;
        let find = |module: &Module| {
            let mut entries = module.entry_points.iter();
            entries
                .position(|it| it.stage == stage && it.name == entry_point)
                .ok_or_else(|| CompileError::NoEntryPoint(entry_point.to_owned()))
        };
        find(module)?;
        let (module, info) =
            process_overrides(module, info, Some((stage, entry_point)), &options.overrides)
                .map_err(|error| CompileError::Overrides(error.to_string()))?;
        lower::entry_point(&module, &info, find(&module)?, options.checks.as_ref()).map(Self)
    }

    /// The bindings that the entry point uses, in the order that [`run`](Self::run) takes them.
    pub fn bindings(&self) -> impl ExactSizeIterator<Item = ResourceBinding> {
        self.0.bindings.iter().map(|(binding, _)| *binding)
    }

    /// The invocations in a workgroup, along each axis.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.0.workgroup_size
    }

    /// Runs every workgroup, and returns when all have finished.
    pub fn run(&self, dispatch: &Dispatch, resources: Vec<Resource>) -> Result<(), RunError> {
        for (slot, &(binding, need)) in self.0.bindings.iter().enumerate() {
            let is_writable = |memory: &Memory| !matches!(memory, Memory::Read(_));
            let (fits, expected) = match (need, resources.get(slot)) {
                (Need::Buffer { writes, .. }, Some(Resource::Buffer(memory))) => {
                    (!writes || is_writable(memory), "a writable buffer")
                }
                (Need::Texture { writes }, Some(Resource::Texture(texture))) => {
                    (!writes || is_writable(&texture.texels), "a writable texture")
                }
                (Need::Buffer { .. }, _) => (false, "a buffer"),
                (Need::Texture { .. }, _) => (false, "a texture"),
                (Need::Sampler, given) => {
                    (matches!(given, Some(Resource::Sampler(_))), "a sampler")
                }
            };
            if !fits {
                return Err(RunError::Resource { binding, expected });
            }
        }
        schedule::run(&self.0, dispatch, resources)
    }
}
