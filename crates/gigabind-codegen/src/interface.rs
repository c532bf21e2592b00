//! What a generated shader expects from whoever runs it.

use crate::{DebugPrint, TextureAccess, TextureType};

/// The name of the generated entry point.
pub const ENTRY_POINT: &str = "gb_main";

/// An append buffer starts with the number of pushes and a flag that this number wrapped. Records
/// follow: the index of the pushing item or invocation in its chunk, then the words of the value. Records
/// that are [in order](crate::Strategy::OrderedOnDevice) have no index.
pub const APPEND_PREFIX_BYTES: u64 = 8;

/// The bindings and the header of one generated shader.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    /// Its bindings, by group and then by number.
    pub bindings: Vec<Binding>,
    /// The 32-bit words of its header, in order.
    pub header: Vec<Word>,
    /// The optional device features that it uses.
    pub needs: Needs,
    /// Its calls of `debug_print`, as the lines of its log number them.
    pub debug_prints: Vec<DebugPrint>,
}

impl Interface {
    /// The bytes of the header, if it travels in the commands rather than in a binding.
    pub fn immediate_bytes(&self) -> u32 {
        let is_bound = self.bindings.iter().any(|it| it.resource == Resource::Header);
        if is_bound { 0 } else { 4 * self.header.len() as u32 }
    }
}

/// One `@group @binding` declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// Its `@group`.
    pub group: u32,
    /// Its `@binding`.
    pub index: u32,
    /// How the shader declares it.
    pub kind: BindingKind,
    /// What is bound there.
    pub resource: Resource,
}

/// How a binding is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    /// `var<uniform>`.
    Uniform,
    /// `var<storage, read>`.
    Read,
    /// `var<storage, read_write>`.
    ReadWrite,
    /// A texture.
    Texture(TextureType, TextureAccess),
    /// A sampler.
    Sampler {
        /// Whether it may interpolate, which it cannot if it is used on a texture of integers.
        filters: bool,
    },
}

/// What a binding holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    /// The header.
    Header,
    /// The size of an indirect launch.
    Indirect,
    /// The fault record.
    Faults,
    /// The texture in which invocations mark their faults.
    FaultMarks,
    /// The log of the lines that it prints.
    Prints,
    /// A field's data, or one page of it.
    Field {
        /// The field's index.
        field: usize,
        /// Which page; zero unless the field is paged.
        page: u32,
    },
    /// A parameter that travels with the commands, as the header can.
    Value {
        /// The field's index.
        field: usize,
        /// Its size.
        bytes: u64,
    },
    /// Every page of a field, as a binding array.
    Pages {
        /// The field's index.
        field: usize,
        /// How many pages there are.
        pages: u32,
    },
}

/// One word of the header, which describes the chunk being run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// The number of items.
    Items,
    /// The number of workgroups that leave results; the grid may hold more. For a merge, those of the kernel.
    Groups,
    /// How many [rounds](crate::Mapping::Rounds) each workgroup runs.
    Rounds,
    /// The low half of the first item's position in the job.
    FirstLow,
    /// The high half of the first item's position in the job.
    FirstHigh,
    /// The low half of the first item's position in the arrays, as a fault gives it.
    StartLow,
    /// The high half of that.
    StartHigh,
    /// What tells this launch from others with the same fault record: from 1 to 2³¹ − 1.
    Launch,
    /// The job's extent along an axis.
    Shape(usize),
    /// The first item's coordinate along an axis.
    Origin(usize),
    /// Zero, which keeps a compiler from rewriting the arithmetic that it is mixed into.
    Zero,
    /// Non-zero if these items have run before, so their atomic updates must not repeat.
    Replay,
    /// The capacity of the print log, in words. It is zero if nothing is to be printed.
    PrintWords,
    /// The first item or invocation of the chunk whose pushes count.
    FirstPusher,
    /// For how many of those they count.
    Pushers,
    /// A fact about the field of this index.
    Field(usize, FieldWord),
}

/// A fact about one field in one chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldWord {
    /// This word of a parameter's bytes.
    Value(u32),
    /// Where the data starts in its binding: in bytes, or in elements if the field is paged.
    Offset,
    /// How many elements are bound: of a table, of rows, of a halo's window, of partial results before a merge's
    /// carry, or the capacity for appended records.
    Len,
    /// The length of a row, or the radius of a halo.
    Extent,
    /// How many rows a table has.
    Rows,
    /// How many elements come before the first that counts: the first item's in a halo's window, the first push
    /// to record, or the first in a ragged field's window. For a merge, the stride of its inputs.
    Lead,
    /// Non-zero if a halo's window wraps round the ends of the array.
    Cyclic,
    /// Non-zero if a reduction starts from its identity at the first item of this chunk.
    Starts,
    /// How a merge [writes the user's value](crate::Store).
    Store,
    /// Non-zero if the host has checked the offsets of a ragged field.
    Checked,
}

/// Optional device features.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    /// `u64` and `i64`.
    pub int64: bool,
    /// `f64`.
    pub float64: bool,
    /// WGSL's own `f16`.
    pub float16: bool,
    /// Subgroup operations or builtins.
    pub subgroups: bool,
    /// wgpu's cooperative matrices.
    pub matrices: bool,
}
