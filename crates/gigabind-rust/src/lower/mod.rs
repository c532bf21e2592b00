//! Runs checked code as far as it can be run at build time, and prints the rest as WGSL.
//!
//! References, slices, closures and iterators exist only here. What reaches the shader is numbers, arrays and
//! structs. Each intermediate value gets a `let`, which fixes the order of evaluation.

mod arguments;
mod calls;
mod casts;
mod code;
mod contention;
mod expr;
mod flow;
mod for_loops;
mod groups;
mod host;
mod images;
mod integers;
mod iterators;
mod kernel;
mod operators;
mod overloads;
mod patterns;
mod places;
mod printing;
mod reductions;
mod shared;
mod slices;
mod teams;
mod types;
mod value;
mod views;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use gigabind_codegen::Type;

use crate::ir::{Body, Constant, Function, Id, Item, Items, Location, Signature, Ty};
pub use arguments::{Argument, Binding, Request};
use code::Code;
use flow::Target;
use groups::{Group, Hazards};
pub use kernel::{Translation, translate};
use places::Place;
use printing::Printer;
use shared::VariableKey;
use teams::Team;
pub(crate) use value::FROM_BITS;
use views::ViewField;

struct Lowerer<'a> {
    items: &'a Items,
    /// Empty while a constant is being evaluated.
    fields: Vec<ViewField>,
    purpose: Purpose,
    code: Code,
    /// The WGSL of each type so far, and the name of each function.
    layouts: HashMap<Ty, Type>,
    functions: HashMap<(Id, Vec<Ty>), String>,
    /// One for each call so far, as a closure can outlive the call that made it.
    frames: Vec<Frame>,
    frame: usize,
    /// What the code is inside of, outermost first.
    targets: Vec<Target>,
    /// Pairs of atoms of which the first is known to be the lesser.
    less: Vec<(String, String)>,
    /// The user's code that is being run. A built-in method leaves it at its call.
    at: Option<Location>,
    /// How many copies of the code the unrolled loops around it make.
    copies: i128,
    /// Present in a kernel that has a team.
    team: Option<Team>,
    /// Present in a workgroup kernel.
    group: Option<Group>,
    facts: Facts,
    printers: Vec<Printer>,
    /// How many calls of traits' members and of operators the code is inside of.
    nested_overloads: usize,
}

/// What the code is lowered for. Only a shader has calls that are not inlined.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Shader,
    Constant,
    /// It becomes native code for [several items at once](crate::lanes).
    Host,
}

/// What later code decides about earlier code. A kernel is lowered again until nothing is added to this.
#[derive(Clone, Default, PartialEq)]
struct Facts {
    /// The variables that are workgroup memory.
    shared: HashSet<VariableKey>,
    /// Those of them in which lanes assign scalars.
    split: HashSet<VariableKey>,
    hazards: Hazards,
    prints: bool,
}

struct Frame {
    function: Rc<Item>,
    generics: Vec<Ty>,
    locals: Vec<Option<Place>>,
}

/// Why an expression has no value.
enum Halt {
    /// It jumps or panics, so nothing after it is printed.
    Diverged,
    Refused(Problem),
}

struct Problem {
    message: String,
    help: String,
    at: Option<Location>,
}

type Result<T, E = Halt> = std::result::Result<T, E>;

/// `None` if the code has diverged.
fn reached<T>(outcome: Result<T>) -> Result<Option<T>> {
    if let Err(Halt::Diverged) = outcome { Ok(None) } else { outcome.map(Some) }
}

impl Item {
    fn function(&self) -> &Function {
        let Self::Function(function) = self else {
            unreachable!("the checker lets only functions be called")
        };
        function
    }
}

impl<'a> Lowerer<'a> {
    fn new(items: &'a Items) -> Self {
        let (fields, code, layouts, functions, frames, targets, less, at, team) =
            Default::default();
        Self {
            items,
            fields,
            purpose: Purpose::Shader,
            code,
            layouts,
            functions,
            frames,
            frame: 0,
            targets,
            less,
            at,
            copies: 1,
            team,
            group: None,
            facts: Facts::default(),
            printers: Vec::new(),
            nested_overloads: 0,
        }
    }

    /// Starts a frame for a call, and gives its number.
    fn add_frame(&mut self, function: &Rc<Item>, generics: Vec<Ty>) -> usize {
        let locals = vec![None; function.function().body.locals.len()];
        self.frames.push(Frame { function: Rc::clone(function), generics, locals });
        self.frames.len() - 1
    }

    /// The function that is being run.
    fn current(&self) -> Rc<Item> {
        Rc::clone(&self.frames[self.frame].function)
    }

    /// A type of that function, with its generic arguments filled in.
    fn concrete(&self, ty: &Ty) -> Ty {
        ty.substitute(&self.frames[self.frame].generics)
    }

    fn refuse<T>(&self, message: impl Into<String>, help: &str) -> Result<T> {
        Err(Halt::Refused(Problem {
            message: message.into(),
            help: help.to_owned(),
            at: self.at.clone(),
        }))
    }
}

/// The value of the root of `body`, if none of it is left for run time.
pub(crate) fn evaluate(items: &Items, body: Body) -> Option<Constant> {
    let signature = Signature {
        name: String::new(),
        generics: Vec::new(),
        parameters: Vec::new(),
        result: Ty::unit(),
        is_constant: true,
        of_trait: None,
    };
    let (root, mut lowerer) =
        (body.root, Lowerer { purpose: Purpose::Constant, ..Lowerer::new(items) });
    lowerer.add_frame(&Rc::new(Item::Function(Function { signature, body })), Vec::new());
    lowerer.eval(root).ok()?.to_constant().filter(|_| lowerer.code.len() == 0)
}
