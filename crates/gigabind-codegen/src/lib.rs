//! Turns a kernel's [`Signature`] and shader text into complete WGSL, the [`Interface`] a runtime
//! must serve, and [`Diagnostic`]s that point into the user's own text.
//!
//! This crate is a part of `gigabind` and has no stable API of its own. It knows naga, and nothing
//! of devices or Rust syntax, so the derive and the runtime generate the very same shaders.

#![forbid(unsafe_code)]

mod analysis;
mod check;
mod declarations;
mod diagnostic;
mod entry;
mod fault_record;
pub mod fingerprint;
mod floats;
mod fuse;
mod generate;
mod interface;
mod link;
mod loops;
mod origin;
mod print_log;
mod profile;
mod program;
mod reflect;
mod signature;
mod sites;
mod statements;
mod strategy;
mod text;
mod texture;
mod types;
mod variant;
mod workarounds;

pub use analysis::{Columns, Cover};
pub use check::{
    Checked, ConstantIndices, MAX_INLINED_OPERATIONS, MAX_VARIABLE_BYTES, check_standalone,
    readable_error, reserved_name, usable_name,
};
pub use declarations::{DECLARATIONS_HEADER, declarations, declarations_path};
pub use diagnostic::{Diagnostic, Excerpt, Place};
pub use entry::Kind;
pub use fault_record::{
    FAULT_MARKS, FAULT_MARKS_SIZE, FAULT_RECORD_BYTES, FaultCause, FaultRecord,
    MAX_MARKING_THREADS, MAX_REPORTING_ITEMS,
};
pub use floats::{Arithmetic, NativeOperations, Probe, Unknowns, link_floats};
pub use fuse::Part;
pub use generate::{
    ACCESS_FUNCTION, BROWSER_SUBGROUPS, CARRY_LEN, CHECK_FUNCTION, INDIRECT_BYTES, ITEM_FUNCTION,
    ITEM_VARIABLE, LIST_COUNT_BYTES, OrderedLog, PRINT_LINE_FUNCTION, PRINT_WORD_FUNCTION,
    SCAN_PREFIX, Shader, Store, TEAM_SHARE_BYTES, append_pushes, count_pushes, gather_faults,
    merge_fan_in, order_pushes, prepare_grid, prepare_items, words_of_scalar,
};
pub use interface::{
    APPEND_PREFIX_BYTES, Binding, BindingKind, ENTRY_POINT, FieldWord, Interface, Needs, Resource,
    Word,
};
pub use link::{BindingMode, Sizes};
pub use loops::{Assumption, SMALL_BOUND, bound_loops};
pub use origin::{
    ASSERT_FUNCTION, COLUMNS_ACCESSOR, FAILED_FUNCTION, Failure, Origin, REQUIRE_FUNCTION,
};
pub use print_log::{
    DebugPrint, MAX_LINE_WORDS, MAX_PRINTED_ELEMENTS, MAX_PRINTED_LINES, PRINT_LOG_PREFIX_BYTES,
    PrintLogHead, PrintedLine, PrintedWords,
};
pub use profile::Profile;
pub use program::Program;
pub use reflect::Reflection;
pub use signature::{Access, Edge, Field, OutOfRange, Reduction, Role, Signature, Update};
pub use strategy::{KnownBound, Mapping, Strategy, Tile};
pub use text::{
    Literal, MAX_CHAINED, MAX_CONSTANT_VALUES, MAX_NESTING, MAX_TEXT_BYTES, Source, Token,
    TokenKind, check_bounds, tokens,
};
pub use texture::{Format, TextureAccess, TextureType};
pub use types::{Leaf, Member, Scalar, Struct, Type};
pub use variant::{FaultChecks, Merge, Paging, Variant};
pub use workarounds::{
    merge_array_aliases, two_row_uniform, widen_bools, with_stepwise_widening,
    zero_workgroup_memory,
};
