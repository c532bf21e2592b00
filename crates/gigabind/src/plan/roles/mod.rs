//! What the planner knows of each role, one role to a file.

pub(crate) mod append;
mod atomic;
mod element;
pub(crate) mod halo;
pub(crate) mod list;
mod parameter;
mod plain;
pub(crate) mod ragged;
mod reduce;
pub(crate) mod role;
mod rows;
mod scalar;
pub(crate) mod unordered;
mod whole;

use gigabind_codegen::{Field, Role};

use role::RolePlanner;

pub(crate) fn role_of(field: &Field) -> &'static RolePlanner {
    match field.role {
        Role::Parameter => &parameter::PARAMETER,
        Role::Element => &element::ELEMENT,
        Role::Rows => &rows::ROWS,
        Role::Halo(_) => &halo::HALO,
        Role::Whole { .. } => &whole::WHOLE,
        Role::Reduce(_) => &reduce::REDUCE,
        Role::Atomic => &atomic::ATOMIC,
        Role::Append => &append::APPEND,
        Role::Plain { .. } => &plain::PLAIN,
        Role::Scalar => &scalar::SCALAR,
        Role::Ragged { .. } => &ragged::RAGGED,
        Role::Offsets => &ragged::OFFSETS,
        Role::Unordered => &unordered::UNORDERED,
        Role::List => &list::LIST,
        // A texture is not restored when a chunk runs again.
        Role::Texture(_) => {
            &RolePlanner { forbids_replay: Field::is_writable, ..RolePlanner::DEFAULT }
        }
        Role::Sampler | Role::Temporary => &RolePlanner::DEFAULT,
    }
}
