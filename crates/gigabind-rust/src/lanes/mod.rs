//! Prints a kernel as Rust that runs several items at once, one in each lane of the host's vectors.
//!
//! LLVM does that itself for a kernel with no loop, and cannot where each item loops. This works on the lowered kernel, whose types and
//! control flow naga has read. A value is *uniform* if it is the same for all lanes, and then stays a scalar. Any other is an array, and a
//! mask says which lanes are running.
//!
//! The code changes nothing until it has ended. At a fault it gives `false`, and the items run one by one, so that the user's own
//! function panics. It names what the runtime's `lanes` module has, and `__field0` and so on for what the derive has gathered.

mod expressions;
mod fields;
mod flow;
mod variables;

use std::collections::{HashMap, HashSet};

use gigabind_codegen::Signature;
use naga::proc::TypeResolution;
use naga::{Expression, Function, Handle, Module, Scalar, ScalarKind};
use proc_macro2::TokenStream;

use flow::Region;
use variables::{Pointer, Variable};

/// A function that stands for a method of the host's floats is named with this, the type and the method.
pub(crate) const HOST_PREFIX: &str = "gb_host_";

/// With more, rustc takes seconds for one kernel.
const MOST_LINES: usize = 3000;

/// The vector operations that must come with each one that goes lane by lane.
const VECTOR_OPERATIONS_PER_GATHER: u64 = 4;

/// How often a loop is taken to run.
const ITERATIONS: u64 = 8;

/// One scalar of a value.
#[derive(Clone)]
struct Leaf {
    /// A name or a literal.
    text: String,
    scalar: Scalar,
    is_varying: bool,
}

/// What later code shows to vary among the lanes. The kernel is printed again until nothing is added.
#[derive(Clone, Default, PartialEq)]
struct Varying {
    variables: HashSet<Variable>,
    /// The loops and the blocks that only some lanes may leave, by where they start.
    regions: HashSet<usize>,
}

struct Printer<'a> {
    module: &'a Module,
    kernel: &'a Function,
    types: &'a [TypeResolution],
    signature: &'a Signature,
    varying: Varying,
    lines: Vec<String>,
    values: HashMap<Handle<Expression>, Vec<Leaf>>,
    pointers: HashMap<Handle<Expression>, Pointer>,
    /// What the code is inside of, outermost first.
    regions: Vec<Region>,
    names: usize,
    /// The operations inside loops that are on whole vectors, and those that go lane by lane.
    cost: [u64; 2],
}

/// Whether it is worth lowering the kernel for [`print`], given its shader.
pub(crate) fn may_gain(signature: &Signature, wgsl: &str) -> bool {
    signature.fields.iter().all(fields::is_supported)
        && ["for (", "loop {"].iter().any(|it| wgsl.contains(it))
}

/// A block that gives whether all items have ended well, if the kernel has such a form and gains from it.
pub(crate) fn print(signature: &Signature, wgsl: &str) -> Option<TokenStream> {
    let module = naga::front::wgsl::parse_str(&(fields::stubs(signature) + wgsl)).ok()?;
    let kernel =
        module.functions.iter().map(|it| it.1).find(|it| it.name.as_deref() == Some("kernel"))?;
    let (types, mut varying) = (&expressions::types_of(&module, kernel)?, Varying::default());
    loop {
        let (lines, values, pointers, regions, names, cost) = Default::default();
        let mut printer = Printer {
            module: &module,
            kernel,
            types,
            signature,
            varying: varying.clone(),
            lines,
            values,
            pointers,
            regions,
            names,
            cost,
        };
        printer.declare_variables()?;
        printer.body()?;
        printer.store_fields()?;
        if printer.varying == varying {
            let [vectors, gathers] = printer.cost;
            let gains = vectors > 0 && vectors / VECTOR_OPERATIONS_PER_GATHER >= gathers;
            return gains
                .then(|| format!("{{ {} true }}", printer.lines.join("\n")).parse().ok())
                .flatten();
        }
        varying = printer.varying;
    }
}

fn rust_type(scalar: Scalar) -> String {
    match scalar.kind {
        ScalarKind::Bool => "bool".to_owned(),
        ScalarKind::Float => format!("f{}", 8 * scalar.width),
        ScalarKind::Sint => format!("i{}", 8 * scalar.width),
        _ => format!("u{}", 8 * scalar.width),
    }
}

impl Leaf {
    fn uniform(text: impl Into<String>, scalar: Scalar) -> Self {
        Self { text: text.into(), scalar, is_varying: false }
    }

    /// Its value in the lane `__lane`. Lanes hold a `bool` as a mask, as the host's comparisons give it.
    fn in_lane(&self) -> String {
        match (self.is_varying, self.scalar) {
            (false, _) => self.text.clone(),
            (true, Scalar::BOOL) => format!("is_set({}[__lane])", self.text),
            (true, _) => format!("{}[__lane]", self.text),
        }
    }

    /// An expression for its value in every lane.
    fn in_all_lanes(&self) -> String {
        if self.is_varying {
            self.text.clone()
        } else {
            format!("[{}; LANES]", as_held(&self.text, self.scalar))
        }
    }
}

/// `value` as a lane holds it.
fn as_held(value: &str, scalar: Scalar) -> String {
    if scalar == Scalar::BOOL { format!("mask({value})") } else { value.to_owned() }
}

impl Printer<'_> {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("__v{}", self.names)
    }

    fn push(&mut self, line: impl Into<String>) -> Option<()> {
        self.lines.push(line.into());
        (self.lines.len() <= MOST_LINES).then_some(())
    }

    /// Names an expression for one lane, which `is_varying` if it mentions the lane.
    fn define(&mut self, expression: &str, scalar: Scalar, is_varying: bool) -> Option<Leaf> {
        let text = self.name();
        match is_varying {
            true => self.push(format!(
                "let {text} = each(#[inline(always)] |__lane| {});",
                as_held(expression, scalar)
            ))?,
            false => self.push(format!("let {text} = {expression};"))?,
        }
        Some(Leaf { text, scalar, is_varying })
    }

    /// The same for an operation on `operands`, for which `$0` and so on stand.
    fn apply(&mut self, template: &str, operands: &[&Leaf], scalar: Scalar) -> Option<Leaf> {
        let fill = |text: String, (at, it): (usize, &&Leaf)| {
            text.replace(&format!("${at}"), &it.in_lane())
        };
        let is_varying = operands.iter().any(|it| it.is_varying);
        self.count(is_varying, false);
        self.define(
            &operands.iter().enumerate().fold(template.to_owned(), fill),
            scalar,
            is_varying,
        )
    }

    fn count(&mut self, is_varying: bool, is_by_lane: bool) {
        let depth = self.loop_depth();
        if is_varying && depth > 0 {
            self.cost[usize::from(is_by_lane)] += ITERATIONS.pow(depth.min(8));
        }
    }

    /// Gives up unless something `holds` in each lane that is running.
    fn require(&mut self, holds: &Leaf) -> Option<()> {
        match holds.is_varying {
            true => {
                self.push(format!("if any(without(__mask, {})) {{ return false; }}", holds.text))
            }
            false => self.push(format!("if !{} {{ return false; }}", holds.text)),
        }
    }
}
