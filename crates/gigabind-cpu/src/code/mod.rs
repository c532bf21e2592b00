//! A shader with its calls inlined and its values split into words.
//!
//! Control flow stays nested, and only ever narrows the set of active lanes. A step may overwrite
//! its outputs in lanes that are not active, so whatever outlives a branch or a loop is carried out
//! of it by [`Action::Merge`].

mod allocate;
mod fuse;
mod prune;

use naga::{CollectiveOperation, ResourceBinding, Span};

use crate::ops::Op;
pub(crate) use allocate::allocate;
pub(crate) use fuse::fuse;
pub(crate) use prune::prune;

/// A word in every lane. After [`allocate`], it is the number of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value(pub u32);

impl Value {
    /// The lane's number in its batch.
    pub(crate) const LANE: Self = Self(0);
    /// The id of the batch's first workgroup.
    pub(crate) const WORKGROUP: [Self; 3] = [Self(1), Self(2), Self(3)];
    pub(crate) const GRID: [Self; 3] = [Self(4), Self(5), Self(6)];
    /// How many values the machine provides.
    pub(crate) const GIVEN: usize = 7;

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub(crate) struct Program {
    /// The steps whose results hold for a whole dispatch.
    pub prologue: Vec<Node>,
    pub body: Vec<Node>,
    pub checks: Vec<Check>,
    pub registers: usize,
    pub labels: usize,
    pub steps: usize,
    pub loops: bool,
    pub bindings: Vec<(ResourceBinding, Need)>,
    pub workgroup_size: [u32; 3],
    pub workgroups_per_batch: u32,
    pub workgroup_words: usize,
    /// For each lane.
    pub private_words: usize,
}

/// Lanes that are further apart than this many words do not sweep.
pub(crate) const MOST_SWEPT_RISE: u32 = 16;

/// What a binding must be given.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Need {
    /// `is_swept` says that neighbouring lanes always load and store nearby words.
    Buffer {
        writes: bool,
        is_swept: bool,
    },
    Texture {
        writes: bool,
    },
    Sampler,
}

/// How many blocks enclose a [`Node::Block`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Label(pub usize);

/// A tag of its own is quicker to branch on than one hidden in a field.
#[derive(Debug)]
#[repr(u8)]
pub(crate) enum Node {
    Step(Step),
    /// The commonest step, in the form that [`finish`] gives it.
    Binary {
        op: &'static Op,
        inputs: [Value; 2],
        output: Value,
    },
    If {
        condition: Value,
        accept: Vec<Node>,
        reject: Vec<Node>,
    },
    /// Lanes that exit it wait at its end.
    Block(Label, Vec<Node>),
    Exit(Label),
    /// Repeats while any lane is active.
    Loop(Vec<Node>),
    /// Stands for merges that were not known yet when it was written, until [`prune`].
    Edge(usize),
}

#[derive(Debug)]
pub(crate) struct Step {
    pub action: Action,
    pub inputs: Vec<Value>,
    pub outputs: Vec<Value>,
}

/// Where words are loaded from, and stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Binding(usize),
    Immediates,
    Workgroup,
}

/// Each variant lists its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub(crate) enum Action {
    Constant(u32),
    /// The operands.
    Compute(&'static Op),
    /// An index that is in range, and the options.
    Pick,
    /// Marks its output as holding nothing, ahead of the merges into it.
    Forget,
    /// The source, for the active lanes alone. `takes` says that nothing reads it later.
    Merge {
        takes: bool,
    },
    /// The source, for all lanes.
    Assign {
        takes: bool,
    },
    /// A binding's length in words.
    Length(usize),
    /// An address, to which `offset` is added.
    Load {
        space: Space,
        offset: u32,
    },
    /// An address, and the word.
    Store {
        space: Space,
        offset: u32,
    },
    /// An address in a binding, and up to three operands of `op`, whose result is stored there. The
    /// output is scratch space for that.
    StoreResult {
        slot: usize,
        offset: u32,
        op: &'static Op,
    },
    /// An address, and the operands of `op` after the old value of one or two words, which is the output.
    Update {
        space: Space,
        offset: u32,
        op: &'static Op,
    },
    /// As `Load`, from the lane's own memory.
    LoadPrivate {
        offset: u32,
    },
    /// As `Store`, to the lane's own memory.
    StorePrivate {
        offset: u32,
    },
    ClearPrivate {
        offset: u32,
        words: u32,
    },
    /// Orders this thread's accesses to storage.
    Fence,
    Subgroup(SubgroupAction),
    Texture(usize, TextureAction),
    /// One of the program's checks.
    Check(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SubgroupAction {
    /// A condition.
    Ballot,
    /// A word, and the lane of the subgroup to read it from.
    Shuffle,
    /// The words of a number, and then those of the identity.
    Combine(&'static Op, CollectiveOperation),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TextureAction {
    Size,
    /// Three coordinates.
    Load,
    /// Three coordinates, and four channels.
    Store,
    /// Three coordinates, three offsets, and the level.
    Sample {
        sampler: usize,
        axes: usize,
        gathered: Option<usize>,
    },
}

/// Its inputs are the watched value, and then as its kind says.
#[derive(Debug)]
pub(crate) struct Check {
    pub kind: CheckKind,
    pub spans: Vec<Span>,
    pub watches: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum CheckKind {
    /// An index, and a length.
    Index { is_signed: bool },
    /// Each run of this many lanes must arrive whole, or not at all.
    Barrier { lanes: u32, orders_workgroup_memory: bool, orders_tables: bool },
    /// A condition, and what to report.
    Assertion,
    /// An address, to which `offset` is added, and for a store its words.
    WorkgroupAccess { offset: u32, words: u32 },
    /// What [`Checks::table_access`](crate::Checks::table_access) is given.
    TableAccess,
}

impl Action {
    /// Whether it must run even if nothing reads its outputs.
    fn has_effect(&self) -> bool {
        matches!(
            self,
            Self::Store { .. }
                | Self::StoreResult { .. }
                | Self::Update { .. }
                | Self::StorePrivate { .. }
                | Self::ClearPrivate { .. }
                | Self::Fence
                | Self::Texture(_, TextureAction::Store)
                | Self::Check(_)
        )
    }
}

/// Readies steps for the machine, after all other passes.
pub(crate) fn finish(nodes: &mut [Node]) {
    for node in nodes {
        match node {
            Node::Step(Step { action: Action::Compute(op), inputs, outputs }) => {
                if let (&[a, b], &[output]) = (&inputs[..], &outputs[..]) {
                    *node = Node::Binary { op, inputs: [a, b], output };
                }
            }
            Node::If { accept, reject, .. } => {
                finish(accept);
                finish(reject);
            }
            Node::Block(_, body) | Node::Loop(body) => finish(body),
            _ => {}
        }
    }
}

/// Calls `visit` on each node before those inside it.
pub(crate) fn walk(nodes: &[Node], visit: &mut impl FnMut(&Node)) {
    for node in nodes {
        visit(node);
        match node {
            Node::If { accept, reject, .. } => {
                walk(accept, visit);
                walk(reject, visit);
            }
            Node::Block(_, body) | Node::Loop(body) => walk(body, visit),
            _ => {}
        }
    }
}
