//! The choices in a generated shader that depend on the device or the data.

use crate::{KnownBound, Mapping, Strategy};

/// One way to generate a kernel. Only its overrides can change the result, beyond how sums of floats round.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// Invocations in a workgroup of an item kernel: a power of two.
    pub workgroup_size: u32,
    /// The consecutive items of one invocation, if not the kernel's usual number: a power of two.
    pub items_per_thread: Option<u32>,
    /// Which items an invocation runs.
    pub mapping: Mapping,
    /// Present if the shader uses subgroups, which are all of this size and all full.
    pub subgroup_size: Option<u32>,
    /// The fields whose strategy is not the plain one.
    pub strategies: Vec<(usize, Strategy)>,
    /// The fields of whose bound the shader knows something.
    pub known_bounds: Vec<(usize, KnownBound)>,
    /// The fields that [bound a loop](crate::Program::loop_bounds), and are not [small](crate::SMALL_BOUND).
    pub large_bounds: Vec<usize>,
    /// The `out` rows that the kernel writes in full, and that are therefore not zeroed first.
    pub overwritten: Vec<usize>,
    /// Present if the shader runs no items, and merges the partial results of a reduction.
    pub merge: Option<Merge>,
    /// Whether the device works out the size of each launch.
    pub is_indirect: bool,
    /// Whether items may run again, with [`Word::Replay`](crate::Word::Replay) set.
    pub may_repeat: bool,
    /// Whether it is for the CPU backend, whose vectors span invocations. Each of those then
    /// runs fewer items.
    pub is_for_cpu: bool,
    /// Whether the CPU backend checks it. A workgroup kernel's accessors then call
    /// [`CHECK_FUNCTION`](crate::CHECK_FUNCTION).
    pub is_checked: bool,
    /// What the shader itself reports.
    pub faults: FaultChecks,
    /// Whether element fields start on 16-byte boundaries, so threads can move vectors of words.
    pub aligned: bool,
    /// The fields that the shader could take in vectors, but that do not lie on the boundaries of those.
    pub misaligned: Vec<usize>,
    /// Whether any field that is bound as quads may end inside one.
    pub has_short_quads: bool,
    /// Whether a short last row has a launch to itself, so that a barrier may depend on its length.
    pub isolates_short_row: bool,
    /// Whether the device adds floats atomically itself.
    pub float_atomics: bool,
    /// The tables that span several bindings.
    pub paging: Vec<Paging>,
    /// Whether the pages of a table share one binding array.
    pub binding_arrays: bool,
    /// A header of up to this many bytes travels in the commands, and takes no binding.
    pub immediate_bytes: u32,
    /// Whether a workgroup kernel's small parameters travel in the header. That spares a write to a buffer for each submission,
    /// and lavapipe 22.3 overruns its heap while it compiles a shader with many uniform buffers. A browser would not let a barrier depend on them.
    pub packs_parameters: bool,
    /// For each field that sets an override, in order, the bits of its value as an `f64`.
    pub overrides: Vec<u64>,
}

impl Variant {
    /// How the field at `index` is moved or combined.
    pub fn strategy(&self, index: usize) -> Strategy {
        self.strategies.iter().find(|(field, _)| *field == index).map_or(Strategy::Plain, |it| it.1)
    }

    /// What the shader knows of the bound of the field at `index`.
    pub fn known_bound(&self, index: usize) -> Option<KnownBound> {
        self.known_bounds.iter().find(|(field, _)| *field == index).map(|it| it.1)
    }

    /// The lanes that run each item.
    pub fn team_size(&self) -> u32 {
        if let Mapping::Teams(size) = self.mapping { size } else { 1 }
    }

    /// The teams in a workgroup, which are its invocations in a kernel that has none.
    pub fn teams(&self) -> u32 {
        self.workgroup_size / self.team_size()
    }

    /// How many lanes take consecutive items over all their rounds.
    pub(crate) fn round_width(&self) -> u32 {
        let shuffles = self.strategies.iter().any(|it| it.1 == Strategy::Shuffled);
        self.subgroup_size.filter(|_| shuffles).unwrap_or(self.workgroup_size)
    }
}

/// Which reduction a shader merges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Merge {
    /// The field's index.
    pub field: usize,
    /// Whether the user's value is bound too, so that the result can stay on the device.
    pub stores: bool,
}

/// What a shader reports in its fault record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FaultChecks {
    /// Whether an item kernel's accessors report what is out of range.
    pub indices: bool,
    /// Whether it reports that the driver has cut its loops short.
    pub loops: bool,
    /// Whether the fields take every storage binding. It then marks a texture, and
    /// [`gather_faults`](crate::gather_faults) fills the record.
    pub marks_texture: bool,
}

impl FaultChecks {
    /// Whether the shader reports anything.
    pub fn any(self) -> bool {
        self.indices || self.loops
    }
}

/// How a table is spread over bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Paging {
    /// The table's index among the fields.
    pub field: usize,
    /// How many bindings it takes.
    pub pages: u32,
    /// The elements in each page but the last.
    pub page_len: u32,
}

impl Default for Variant {
    fn default() -> Self {
        Self {
            workgroup_size: 256,
            items_per_thread: None,
            mapping: Mapping::Linear,
            subgroup_size: None,
            strategies: Vec::new(),
            known_bounds: Vec::new(),
            large_bounds: Vec::new(),
            overwritten: Vec::new(),
            merge: None,
            is_indirect: false,
            may_repeat: false,
            is_for_cpu: false,
            is_checked: false,
            faults: FaultChecks::default(),
            aligned: true,
            misaligned: Vec::new(),
            has_short_quads: false,
            isolates_short_row: false,
            float_atomics: false,
            paging: Vec::new(),
            binding_arrays: false,
            immediate_bytes: 0,
            packs_parameters: false,
            overrides: Vec::new(),
        }
    }
}
