//! Gives item kernels Rust's floats on any device.
//!
//! WGSL lets a driver reorder sums, assume that there is no NaN, and approximate most functions. This
//! pass replaces each such operation in naga's IR with a call into a library that is written in WGSL.
//! The library keeps the driver's instruction wherever a [`Probe`] has shown it to be right.

mod calls;
mod helper;
mod library;
mod link;
mod probe;
mod rules;
mod unknowns;

use std::collections::HashMap;

use naga::{Function, Module};

use crate::statements::{functions_with_info, types_in};
use helper::{Helper, Helpers};
pub(crate) use helper::{Shape, elementary_names};
pub use probe::{NativeOperations, Probe};
use rules::integers::hide_overflows;
pub(crate) use rules::{added_by_token, added_operations};
pub use unknowns::Unknowns;

/// The generated function that gives a zero which no compiler can know.
pub(crate) const ZERO_FUNCTION: &str = "gb_zero";

/// What a generated function begins with if it only declares one of the library's, as in `gb_library_exp_f64`.
pub(crate) const DECLARATION_PREFIX: &str = "gb_library_";

/// What a device's own arithmetic can be trusted with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// The CPU backend, whose operations are Rust's already.
    Cpu,
    /// A driver, as far as it has been probed.
    Driver {
        /// What it gets right in `f32`.
        single: NativeOperations,
        /// What it gets right in `f64`.
        double: NativeOperations,
    },
}

impl Default for Arithmetic {
    fn default() -> Self {
        Self::Driver { single: NativeOperations::default(), double: NativeOperations::default() }
    }
}

impl Arithmetic {
    fn native(self, is_double: bool) -> NativeOperations {
        match self {
            Self::Cpu => NativeOperations::ON_CPU,
            Self::Driver { double, .. } if is_double => double,
            Self::Driver { single, .. } => single,
        }
    }
}

/// Links the library's functions that a generated shader declares. If it is `precise`, its own float
/// operations go through the library too. It also guards integer arithmetic that a driver would get wrong. Returns whether anything changed.
pub fn link_floats(
    module: &mut Module,
    arithmetic: Arithmetic,
    precise: Option<&Unknowns>,
) -> bool {
    // A module that is not valid is left for wgpu to refuse.
    let Some(info) = types_in(module) else { return false };
    let mut helpers = Helpers::default();
    let is_zero = |it: &Function| it.name.as_deref() == Some(ZERO_FUNCTION);
    let hides_integers =
        arithmetic != Arithmetic::Cpu && module.functions.iter().any(|it| is_zero(it.1));
    let replacements: Vec<_> = functions_with_info(module, &info)
        .map(|function| {
            let mut changes = precise.map_or_else(Default::default, |unknowns| {
                rules::changes(module, function, (arithmetic, unknowns), &mut helpers)
            });
            if hides_integers {
                changes.replacements.extend(hide_overflows(module, function, &mut helpers));
            }
            changes
        })
        .collect();
    let declared: HashMap<_, _> = (module.functions.iter())
        .filter_map(|(handle, it)| Some((handle, helpers.insert(Helper::declared_by(module, it)?))))
        .collect();
    if helpers.is_empty() {
        return false;
    }

    // naga wants each function after those that it calls, so the kernel's own go in last.
    let mut own: Vec<_> = module.functions.drain().collect();
    let mut moved = HashMap::new();
    let zero = own.iter_mut().find(|(_, it, _)| is_zero(it)).map(|(handle, function, span)| {
        *moved.entry(*handle).or_insert(module.functions.append(std::mem::take(function), *span))
    });
    let linked = library::link_helpers(module, &helpers, arithmetic, zero);
    moved.extend(declared.into_iter().map(|(handle, helper)| (handle, linked[helper])));
    let mut replacements = replacements.into_iter();
    for ((handle, mut function, span), replacements) in own.into_iter().zip(&mut replacements) {
        if !moved.contains_key(&handle) {
            calls::redirect(&mut function, |callee| moved[&callee]);
            calls::insert(&mut function, replacements, &linked);
            moved.insert(handle, module.functions.append(function, span));
        }
    }
    for (entry, replacements) in module.entry_points.iter_mut().zip(replacements) {
        calls::redirect(&mut entry.function, |callee| moved[&callee]);
        calls::insert(&mut entry.function, replacements, &linked);
    }
    true
}
