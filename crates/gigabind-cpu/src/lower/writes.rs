//! Finds the variables that a loop may change, before it is lowered.

use std::collections::BTreeSet;
use std::rc::Rc;

use naga::{Block, Expression, Function, GlobalVariable, Handle, LocalVariable, Module, Statement};
use rustc_hash::FxHashMap;

use super::pointer::{Location, Pointer};
use super::{Item, Lowerer};

/// What a pointer leads into.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Root {
    Global(Handle<GlobalVariable>),
    Local(Handle<LocalVariable>),
    Argument(u32),
}

/// What each function writes.
#[derive(Default)]
pub(super) struct Summaries(FxHashMap<Handle<Function>, Rc<BTreeSet<Root>>>);

impl Summaries {
    fn of(&mut self, module: &Module, handle: Handle<Function>) -> Rc<BTreeSet<Root>> {
        if !self.0.contains_key(&handle) {
            let (function, mut roots) = (&module.functions[handle], BTreeSet::new());
            self.scan(module, function, &function.body, &mut roots);
            self.0.insert(handle, Rc::new(roots));
        }
        Rc::clone(&self.0[&handle])
    }

    fn scan(
        &mut self,
        module: &Module,
        within: &Function,
        block: &Block,
        roots: &mut BTreeSet<Root>,
    ) {
        for statement in block {
            let mut scan = |block| self.scan(module, within, block, roots);
            match statement {
                Statement::Block(block) => scan(block),
                Statement::If { accept: first, reject: second, .. }
                | Statement::Loop { body: first, continuing: second, .. } => {
                    scan(first);
                    scan(second);
                }
                Statement::Switch { cases, .. } => cases.iter().for_each(|case| scan(&case.body)),
                Statement::Store { pointer, .. } => roots.extend(root(within, *pointer)),
                Statement::Call { function, arguments, .. } => {
                    roots.extend(self.of(module, *function).iter().filter_map(|written| {
                        match *written {
                            Root::Global(_) => Some(*written),
                            Root::Local(_) => None,
                            Root::Argument(index) => root(within, arguments[index as usize]),
                        }
                    }));
                }
                _ => {}
            }
        }
    }
}

fn root(within: &Function, mut pointer: Handle<Expression>) -> Option<Root> {
    loop {
        match within.expressions[pointer] {
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                pointer = base
            }
            Expression::GlobalVariable(global) => return Some(Root::Global(global)),
            Expression::LocalVariable(local) => return Some(Root::Local(local)),
            Expression::FunctionArgument(index) => return Some(Root::Argument(index)),
            _ => return None,
        }
    }
}

impl Lowerer<'_> {
    /// The positions, among what variables hold, that `blocks` may change.
    pub(super) fn changed_by(&mut self, blocks: [&Block; 2]) -> Vec<usize> {
        let mut roots = BTreeSet::new();
        for block in blocks {
            self.writes.scan(self.module, self.frame.function, block, &mut roots);
        }
        let locations = roots.into_iter().filter_map(|root| {
            let item = match root {
                Root::Local(local) => return Some(self.frame.locals[local.index()].location),
                Root::Global(global) => self.globals.get(&global)?,
                Root::Argument(index) => &self.frame.arguments[index as usize],
            };
            match item {
                Item::Pointer(Pointer { location, .. }) => Some(*location),
                _ => None,
            }
        });
        let words = locations.flat_map(|location| match location {
            Location::Named { first, words, .. } => first as usize..(first + words) as usize,
            _ => 0..0,
        });
        words.collect::<BTreeSet<_>>().into_iter().collect()
    }
}
