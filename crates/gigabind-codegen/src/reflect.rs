//! What only naga can tell of a kernel, once its overrides have their values.

use naga::back::pipeline_constants::process_overrides;
use naga::{AddressSpace, Expression, Function, Module, ShaderStage};

use crate::check::{root, validated};
use crate::{Diagnostic, ENTRY_POINT, Place, Program, Variant};

/// The facts of one variant's entry point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reflection {
    /// The invocations in a workgroup, along each axis.
    pub workgroup_size: [u32; 3],
    /// The workgroup memory that it uses, as devices count it.
    pub workgroup_bytes: u64,
    /// The fields that the shader calls `arrayLength` on.
    pub measured: Vec<usize>,
}

impl Program {
    /// Validates `variant`, and reads its facts.
    pub fn reflect(&self, variant: &Variant) -> Result<Reflection, Vec<Diagnostic>> {
        let shader = self.generate(variant);
        let (module, info) = validated(self, &shader)?;
        let constants =
            self.constants(variant).map(|(key, value)| (key.to_owned(), value)).collect();
        let (module, info) = process_overrides(
            &module,
            &info,
            Some((ShaderStage::Compute, ENTRY_POINT)),
            &constants,
        )
        .map_err(|error| {
            let cause = crate::check::innermost(&error);
            vec![Diagnostic::new(
                Place::Kernel(None),
                format!("its overrides cannot have these values: {cause}"),
            )]
        })?;
        let Some(entry) = module.entry_points.first() else {
            return Err(vec![Diagnostic::new(Place::Kernel(None), "it has no entry point")]);
        };
        let usage = info.get_entry_point(0);
        let shared = module.global_variables.iter().filter(|(global, it)| {
            it.space == AddressSpace::WorkGroup && !usage[*global].is_empty()
        });
        let bytes = shared
            .map(|(_, it)| module.types[it.ty].inner.try_size(module.to_ctx()).unwrap_or(u32::MAX));
        let fields = self.signature().fields.iter().enumerate();
        let is_measured =
            |name: &str| module.functions.iter().any(|(_, it)| measures(&module, it, name));
        Ok(Reflection {
            workgroup_size: entry.workgroup_size,
            workgroup_bytes: bytes.map(|bytes| u64::from(bytes).next_multiple_of(16)).sum(),
            measured: fields
                .filter(|(_, field)| is_measured(&field.name))
                .map(|(index, _)| index)
                .collect(),
        })
    }
}

/// Whether `function` may call `arrayLength` on the variable `name`.
fn measures(module: &Module, function: &Function, name: &str) -> bool {
    function.expressions.iter().any(|(_, expression)| match *expression {
        Expression::ArrayLength(array) => match *root(function, array) {
            Expression::GlobalVariable(global) => {
                module.global_variables[global].name.as_deref() == Some(name)
            }
            _ => true,
        },
        _ => false,
    })
}
