//! Finds the accesses that are out of range by constants alone.

use naga::{Module, Statement};

use super::live_functions;
use crate::generate::{Index, describe_index, role_of};
use crate::loops::integer_constant;
use crate::statements::all_within;
use crate::{Diagnostic, Place, Program, Shader, sites};

/// The constant indices into an item kernel's rows and halos.
#[derive(Clone, Debug, Default)]
pub struct ConstantIndices(Vec<ConstantIndex>);

#[derive(Clone, Debug)]
struct ConstantIndex {
    field: usize,
    what: Index,
    value: i64,
    place: Place,
}

impl ConstantIndices {
    pub(super) fn find(program: &Program, shader: &Shader, module: &Module) -> Self {
        let (accessors, mut found) = (sites::accessors(program), Vec::new());
        for function in live_functions(program, module) {
            for (statement, span) in all_within(&function.body) {
                let Statement::Call { function: callee, arguments, .. } = statement else {
                    continue;
                };
                let accessor =
                    module.functions[*callee].name.as_ref().and_then(|it| accessors.get(it));
                let Some((field, suffix)) = accessor else { continue };
                let role = role_of(&program.signature().fields[*field]);
                let Some((what, bounded)) = (role.bounded_arguments)(suffix) else { continue };
                let indices = &arguments[bounded.start..bounded.end.min(arguments.len())];
                let values = indices
                    .iter()
                    .filter_map(|it| integer_constant(module, &function.expressions, *it));
                found.extend(values.map(|value| {
                    let place = shader.place_of(span.to_range().unwrap_or_default());
                    ConstantIndex { field: *field, what, value, place }
                }));
            }
        }
        Self(found)
    }

    /// Refuses those that are out of range. `extents` has each field's row length or halo radius, if
    /// that is known.
    pub fn check(&self, program: &Program, extents: &[Option<u64>]) -> Result<(), Vec<Diagnostic>> {
        let problem = |ConstantIndex { field, what, value, place }: &ConstantIndex| {
            let (extent, size) = (extents[*field]?, value.unsigned_abs());
            let (bound, is_within) = match what {
                Index::Offset => (extent, size <= extent),
                Index::Quad => (extent.div_ceil(4), size < extent.div_ceil(4)),
                _ => (extent, size < extent),
            };
            let name = &program.signature().fields[*field].name;
            (!is_within).then(|| {
                Diagnostic::new(
                    place.clone(),
                    describe_index(name, *what, *value as u32, bound as u32),
                )
                .help("to read zero and drop writes there, give the field `out_of_range = zero`")
            })
        };
        super::verdict(self.0.iter().filter_map(problem).collect())
    }
}
