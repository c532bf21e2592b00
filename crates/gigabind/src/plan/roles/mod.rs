//! What the planner knows of each role, one role to a file.

pub(crate) mod append;
mod atomic;
mod element;
pub(super) mod halo;
mod parameter;
mod plain;
mod reduce;
pub(crate) mod role;
mod rows;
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
        Role::Texture(_) | Role::Sampler => &RolePlanner::DEFAULT,
    }
}
