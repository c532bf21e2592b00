//! Turns an entry point into a [`Program`], by following it with all that is known ahead of a run.
//!
//! Calls are inlined, and a variable is only a name for the values last stored in it. One that is
//! large, or indexed as the shader runs, lives in the lane's own memory instead.

mod builder;
mod builtins;
mod checks;
mod cooperation;
mod expression;
mod flow;
mod geometry;
mod layout;
mod math;
mod number;
mod pointer;
mod statement;
mod texture;
mod variables;
mod writes;

use std::rc::Rc;

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{Function, GlobalVariable, Handle, Module, ResourceBinding, Span, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::code::{self, Check, Need, Node, Program, Value};
use crate::lanes::MOST_LANES;
use crate::{Checks, CompileError};
use builder::Builder;
use layout::Layout;
use pointer::Pointer;
use variables::Variable;

type Result<T> = std::result::Result<T, CompileError>;

/// Inlining can grow a shader without bound.
const MOST_STEPS: usize = 2_000_000;

/// A workgroup this large fills its batch well enough, and alone there its indices form lines.
const LEAST_UNPACKED: u32 = 256;

/// What an expression stands for.
#[derive(Clone, Debug)]
enum Item {
    /// The words of its scalars, in order.
    Data(Vec<Value>),
    Pointer(Pointer),
    /// A texture or a sampler, by its place among the bindings.
    Handle(usize),
}

/// One call of a function.
struct Frame<'a> {
    function: &'a Function,
    info: &'a FunctionInfo,
    arguments: Vec<Item>,
    locals: Vec<Pointer>,
    expressions: Vec<Option<Item>>,
}

struct Lowerer<'a> {
    module: &'a Module,
    info: &'a ModuleInfo,
    checks: Option<&'a Checks>,
    placed_checks: Vec<Check>,
    code: Builder,
    flow: flow::Flow,
    frame: Frame<'a>,
    /// The calls that are open, outermost first.
    calls: Vec<Span>,
    /// What is being lowered.
    span: Span,
    layouts: FxHashMap<Handle<Type>, Rc<Layout>>,
    globals: FxHashMap<Handle<GlobalVariable>, Item>,
    bindings: Vec<(ResourceBinding, Need)>,
    writes: writes::Summaries,
    /// The variables that have turned out to need memory.
    indexed: FxHashSet<Variable>,
    private_words: variables::Stack,
    workgroup_words: u32,
    workgroup_size: [u32; 3],
    /// Whether invocations work together, so that a batch must be a single workgroup.
    cooperates: bool,
}

pub(crate) fn entry_point(
    module: &Module,
    info: &ModuleInfo,
    index: usize,
    checks: Option<&Checks>,
) -> Result<Program> {
    let entry = &module.entry_points[index];
    let size = entry.workgroup_size.iter().fold(1_u32, |size, axis| size.saturating_mul(*axis));
    within(size.wrapping_sub(1) as usize + 1, MOST_LANES, "invocations in a workgroup")?;
    let mut indexed = FxHashSet::default();
    let mut is_packed = size < LEAST_UNPACKED;
    // Each pass may learn something that earlier steps depend on.
    loop {
        let known = indexed.len();
        let mut lowerer = Lowerer {
            module,
            info,
            checks,
            placed_checks: Vec::new(),
            code: Builder::new(),
            flow: flow::Flow::default(),
            frame: Frame::new(&entry.function, info.get_entry_point(index)),
            calls: Vec::new(),
            span: Span::UNDEFINED,
            layouts: FxHashMap::default(),
            globals: FxHashMap::default(),
            bindings: Vec::new(),
            writes: writes::Summaries::default(),
            indexed,
            private_words: variables::Stack::default(),
            workgroup_words: 0,
            workgroup_size: entry.workgroup_size,
            cooperates: false,
        };
        lowerer.declare_globals()?;
        lowerer.frame.arguments = lowerer.entry_arguments(is_packed)?;
        lowerer.function_body(None)?;
        if lowerer.indexed.len() == known && !(is_packed && lowerer.cooperates) {
            return Ok(lowerer.finish(if is_packed { MOST_LANES as u32 / size } else { 1 }));
        }
        is_packed &= !lowerer.cooperates;
        indexed = lowerer.indexed;
    }
}

fn within(needed: usize, most: usize, what: &'static str) -> Result<()> {
    if needed > most { Err(CompileError::Limit { what, most }) } else { Ok(()) }
}

impl<'a> Frame<'a> {
    fn new(function: &'a Function, info: &'a FunctionInfo) -> Self {
        let expressions = vec![None; function.expressions.len()];
        Self { function, info, arguments: Vec::new(), locals: Vec::new(), expressions }
    }
}

impl Lowerer<'_> {
    fn finish(self, workgroups_per_batch: u32) -> Program {
        let values = self.code.values();
        let Builder { mut prologue, mut body, .. } = self.code;
        code::prune([&mut prologue, &mut body], self.flow.edges, values);
        code::fuse(&mut body, values);
        let registers = code::allocate([&mut prologue, &mut body], values);
        code::finish(&mut body);
        let (mut steps, mut labels, mut loops) = (1, 0, false);
        code::walk(&body, &mut |node| match node {
            Node::Block(label, _) => labels = labels.max(label.0 + 1),
            Node::Loop(_) => loops = true,
            _ => steps += 1,
        });
        Program {
            prologue,
            body,
            checks: self.placed_checks,
            registers,
            labels,
            steps,
            loops,
            bindings: self.bindings,
            workgroup_size: self.workgroup_size,
            workgroups_per_batch,
            workgroup_words: self.workgroup_words as usize,
            private_words: self.private_words.peak as usize,
        }
    }

    /// Counts `work` that may leave no step behind, and refuses a shader that needs too much.
    fn spend(&mut self, work: usize) -> Result<()> {
        self.code.steps = self.code.steps.saturating_add(work);
        within(self.code.steps, MOST_STEPS, "steps in a shader, with its calls inlined")
    }

    fn unsupported(&self, feature: &str) -> CompileError {
        CompileError::Unsupported { feature: feature.to_owned(), span: self.span }
    }

    /// Names a variant of one of naga's enums.
    fn unsupported_variant(&self, variant: &dyn std::fmt::Debug) -> CompileError {
        let text = format!("{variant:?}");
        let name = text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        self.unsupported(&format!("`{name}`"))
    }
}
