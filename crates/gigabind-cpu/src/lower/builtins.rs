//! The arguments of the entry point.

use naga::{BinaryOperator as Binary, Binding, BuiltIn, Handle, Type, TypeInner};

use super::{Item, Lowerer, Result};
use crate::SUBGROUP_SIZE;
use crate::code::Value;

/// Where a lane is.
struct Position {
    workgroup: [Value; 3],
    index: Value,
    local: [Value; 3],
}

impl Lowerer<'_> {
    /// `is_packed` says whether a batch holds several workgroups.
    pub(super) fn entry_arguments(&mut self, is_packed: bool) -> Result<Vec<Item>> {
        let ([width, height, depth], code) = (self.workgroup_size, &mut self.code);
        let (mut workgroup, mut index) = (Value::WORKGROUP, Value::LANE);
        if is_packed {
            let later = code.with_constant(Binary::Divide, Value::LANE, width * height * depth);
            workgroup[0] = code.unsigned(Binary::Add, workgroup[0], later);
            index = code.with_constant(Binary::Modulo, Value::LANE, width * height * depth);
        }
        let mut along = |stride: u32, extent: u32, is_last: bool| {
            let steps = code.with_constant(Binary::Divide, index, stride);
            if is_last && extent > 1 {
                steps
            } else {
                code.with_constant(Binary::Modulo, steps, extent)
            }
        };
        let local = [
            along(1, width, height * depth == 1),
            along(width, height, depth == 1),
            along(width * height, depth, true),
        ];
        let position = Position { workgroup, index, local };
        let arguments = self.frame.function.arguments.iter();
        arguments
            .map(|it| self.argument(it.ty, it.binding.as_ref(), &position).map(Item::Data))
            .collect()
    }

    fn argument(
        &mut self,
        ty: Handle<Type>,
        binding: Option<&Binding>,
        at: &Position,
    ) -> Result<Vec<Value>> {
        match (binding, &self.module.types[ty].inner) {
            (Some(Binding::BuiltIn(builtin)), _) => self.builtin(*builtin, at),
            (None, TypeInner::Struct { members, .. }) => {
                let members =
                    members.iter().map(|it| self.argument(it.ty, it.binding.as_ref(), at));
                Ok(members.collect::<Result<Vec<_>>>()?.concat())
            }
            _ => Err(self.unsupported("inputs with a location")),
        }
    }

    fn builtin(&mut self, builtin: BuiltIn, at: &Position) -> Result<Vec<Value>> {
        let (size, code) = (self.workgroup_size, &mut self.code);
        let invocations: u32 = size.iter().product();
        Ok(match builtin {
            BuiltIn::GlobalInvocationId => {
                let mut global = |first, axis: usize, local| {
                    let start = code.with_constant(Binary::Multiply, first, size[axis]);
                    code.unsigned(Binary::Add, start, local)
                };
                // The same number, but a line even across the workgroups of one batch.
                let x = match size[0] == invocations {
                    true => global(Value::WORKGROUP[0], 0, Value::LANE),
                    false => global(at.workgroup[0], 0, at.local[0]),
                };
                vec![
                    x,
                    global(at.workgroup[1], 1, at.local[1]),
                    global(at.workgroup[2], 2, at.local[2]),
                ]
            }
            BuiltIn::LocalInvocationId => at.local.to_vec(),
            BuiltIn::LocalInvocationIndex => vec![at.index],
            BuiltIn::WorkGroupId => at.workgroup.to_vec(),
            BuiltIn::WorkGroupSize => size.map(|extent| code.constant(extent)).to_vec(),
            BuiltIn::NumWorkGroups => Value::GRID.to_vec(),
            BuiltIn::NumSubgroups => vec![code.constant(invocations.div_ceil(SUBGROUP_SIZE))],
            BuiltIn::SubgroupSize => vec![code.constant(SUBGROUP_SIZE)],
            BuiltIn::SubgroupId => {
                vec![code.with_constant(Binary::Divide, at.index, SUBGROUP_SIZE)]
            }
            BuiltIn::SubgroupInvocationId => {
                vec![code.with_constant(Binary::Modulo, at.index, SUBGROUP_SIZE)]
            }
            other => return Err(self.unsupported_variant(&other)),
        })
    }
}
