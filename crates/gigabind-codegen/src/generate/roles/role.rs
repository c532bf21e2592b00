//! The questions that each role answers for the checks and the generator.

use std::ops::Range;

use naga::Module;
use naga::valid::ModuleInfo;

use crate::generate::checks::Index;
use crate::generate::{Generator, Subject};
use crate::{Diagnostic, Field, FieldWord, Kind, Program, Role};

/// What is wrong with a field: the option to blame, the message and the remedy.
pub(crate) type Problem = (Option<&'static str>, String, &'static str);

/// What an accessor's indices count, and which of its arguments they are.
pub(crate) type BoundedArguments = Option<(Index, Range<usize>)>;

pub(crate) struct RoleCodegen {
    /// Declares the field's bindings, variables and accessors.
    pub(super) generate: fn(&mut Generator, Subject),
    /// The option of `#[gpu(…)]` that asks for this role.
    pub option: Option<&'static str>,
    /// The suffixes of the field's accessors.
    pub accessors: fn(&Field) -> &'static [&'static str],
    /// Whether the kernel sees the field under its own name.
    pub has_variable: bool,
    /// Whether its accessors take an index.
    pub is_indexed: bool,
    /// The fact that a variant may [know](crate::KnownBound).
    pub bound: Option<FieldWord>,
    /// Whether it can move an element of 8 or 16 bytes, or a multiple of those, in vectors.
    pub has_vectors: bool,
    /// Whether each item's row has a length of its own.
    pub has_own_length: bool,
    /// Whether what the field holds can be at fault, whatever the kernel does.
    pub checks_its_data: bool,
    /// Whether what its accessor reads in range always comes from memory.
    pub reads_memory: fn(&Field) -> bool,
    /// Whether an `out` field is zeroed before the kernel runs, unless that is sure to write all of each row.
    pub is_zeroed_first: bool,
    /// Whether a workgroup kernel may declare the field's binding itself.
    pub allows_own_binding: bool,
    /// Whether its accessors need the item's coordinates.
    pub needs_coord: bool,
    /// Whether the field must be `&mut`.
    pub needs_mut: bool,
    /// Whether its accessors retry in a loop.
    pub retries: fn(&Field) -> bool,
    /// The workgroup memory that it takes for each invocation, in bytes.
    pub shared_bytes: fn(&Field) -> u64,
    /// Checks the field on its own, for a kind of kernel.
    pub check_field: fn(&Field, Kind) -> Option<Problem>,
    /// Checks the field at an index against the user's text and the other fields.
    pub check_use: fn(&Program, usize) -> Vec<Diagnostic>,
    /// Checks the field at an index against an item kernel's complete shader.
    pub check_module: fn(&Program, usize, &Module, &ModuleInfo) -> Vec<Diagnostic>,
    /// The role, with any WGSL that it has passed through a function.
    pub renamed: fn(&Role, Rename) -> Role,
    /// The message and the remedy for an assignment to a read-only field of this name.
    pub refuse_write: fn(&str) -> (String, String),
    /// The arguments of an accessor that the row length or the radius bounds, by its suffix.
    pub bounded_arguments: fn(&str) -> BoundedArguments,
    /// The least length or radius that has these literal indices in range, by the accessor's suffix.
    pub least_bound: fn(&str, &[Option<i64>]) -> Option<u64>,
}

impl RoleCodegen {
    pub(super) const DEFAULT: Self = Self {
        generate: |_, _| {},
        option: None,
        accessors: |_| &[],
        has_variable: true,
        is_indexed: false,
        bound: None,
        has_vectors: false,
        has_own_length: false,
        checks_its_data: false,
        reads_memory: |_| false,
        is_zeroed_first: false,
        allows_own_binding: false,
        needs_coord: false,
        needs_mut: false,
        retries: |_| false,
        shared_bytes: |_| 0,
        check_field: |_, _| None,
        check_use: |_, _| Vec::new(),
        check_module: |_, _, _, _| Vec::new(),
        renamed: |role, _| role.clone(),
        refuse_write: |name| {
            let message = format!("cannot assign to `{name}`, which is read-only");
            (message, "make the field a `&mut [T]` to write it".to_owned())
        },
        bounded_arguments: |_| None,
        least_bound: |_, _| None,
    };

    /// An array that the kernel reaches only through accessors that take one index.
    pub(super) const INDEXED: Self =
        Self { has_variable: false, is_indexed: true, least_bound, ..Self::DEFAULT };
}

fn least_bound(suffix: &str, indices: &[Option<i64>]) -> Option<u64> {
    let index = u64::try_from((*indices.first()?)?).ok()?;
    Some(index.saturating_mul(if suffix.ends_with('4') { 4 } else { 1 }).saturating_add(1))
}

/// Gives WGSL with its top-level names changed.
pub(crate) type Rename<'a> = &'a dyn Fn(&str) -> String;
