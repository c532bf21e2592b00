//! Zeroes workgroup memory with all of a workgroup's invocations.
//!
//! naga's own code for Metal has the first invocation do it alone, while the others wait.

use naga::proc::IndexableLength;
use naga::{
    AddressSpace, Barrier, BinaryOperator, Binding, Block, BuiltIn, Expression, Function,
    FunctionArgument, GlobalVariable, Handle, Literal, LocalVariable, Module, Range, Scalar, Span,
    Statement, Type, TypeInner,
};

use crate::statements::types_in;

/// One step from a variable towards a part of it.
#[derive(Clone, Copy)]
enum Access {
    Member(u32),
    Element { len: u32 },
}

/// All the scalars, vectors or matrices that one path leads to.
struct Leaves {
    variable: Handle<GlobalVariable>,
    path: Vec<Access>,
    ty: TypeInner,
}

/// Makes the one entry point of `module` start by zeroing its workgroup memory. Its overrides must have their
/// values. Says whether it could.
pub fn zero_workgroup_memory(module: &mut Module) -> bool {
    let Some(all) = all_leaves(module) else { return false };
    if all.is_empty() {
        return true;
    }
    let mut handle_of = |inner| module.types.insert(Type { name: None, inner }, Span::UNDEFINED);
    let word = handle_of(TypeInner::Scalar(Scalar::U32));
    let types = Vec::from_iter(all.iter().map(|it| handle_of(it.ty.clone())));
    let entry = &mut module.entry_points[0];
    let (lanes, function) = (entry.workgroup_size.iter().product(), &mut entry.function);
    let (lane, mut body) = (lane_of(function, word), Block::new());
    for (leaves, ty) in all.iter().zip(types) {
        body.extend_block(zeroing_loop(function, leaves, [word, ty], (lane, lanes)));
    }
    body.push(Statement::ControlBarrier(Barrier::WORK_GROUP), Span::UNDEFINED);
    body.append(&mut function.body);
    function.body = body;
    true
}

fn all_leaves(module: &Module) -> Option<Vec<Leaves>> {
    let (info, mut all) =
        (types_in(module).filter(|_| module.entry_points.len() == 1)?, Vec::new());
    let variables = module.global_variables.iter().filter(|(handle, it)| {
        it.space == AddressSpace::WorkGroup && !info.get_entry_point(0)[*handle].is_empty()
    });
    let mut open = Vec::from_iter(variables.map(|(variable, it)| (variable, Vec::new(), it.ty)));
    while let Some((variable, path, ty)) = open.pop() {
        let part = |access, ty| (variable, [&path[..], &[access]].concat(), ty);
        match &module.types[ty].inner {
            TypeInner::Array { base, size, .. } => match size.resolve(module.to_ctx()).ok()? {
                IndexableLength::Known(len) => open.push(part(Access::Element { len }, *base)),
                IndexableLength::Dynamic => return None,
            },
            TypeInner::Struct { members, .. } => {
                open.extend(
                    (0..).zip(members).map(|(index, it)| part(Access::Member(index), it.ty)),
                );
            }
            TypeInner::Atomic(it) => {
                all.push(Leaves { variable, path, ty: TypeInner::Scalar(*it) })
            }
            other => all.push(Leaves { variable, path, ty: other.clone() }),
        }
    }
    Some(all)
}

/// The invocation's index in its workgroup, which becomes an argument unless it is one.
fn lane_of(function: &mut Function, word: Handle<Type>) -> Handle<Expression> {
    let binding = Some(Binding::BuiltIn(BuiltIn::LocalInvocationIndex));
    let index =
        function.arguments.iter().position(|it| it.binding == binding).unwrap_or_else(|| {
            function.arguments.push(FunctionArgument { name: None, ty: word, binding });
            function.arguments.len() - 1
        });
    function.expressions.append(Expression::FunctionArgument(index as u32), Span::UNDEFINED)
}

/// `for (var k = lane; k < count; k += lanes) { leaves[k] = ty(); }`
fn zeroing_loop(
    function: &mut Function,
    leaves: &Leaves,
    [word, ty]: [Handle<Type>; 2],
    (lane, lanes): (Handle<Expression>, u32),
) -> Block {
    let counter = LocalVariable { name: None, ty: word, init: None };
    let counter = function.local_variables.append(counter, Span::UNDEFINED);
    let mut add = |expression| function.expressions.append(expression, Span::UNDEFINED);
    let binary = |op, left, right| Expression::Binary { op, left, right };
    // Constants come first, as they must lie outside every `Emit`.
    let (mut count, mut steps) = (1, Vec::new());
    for access in leaves.path.iter().rev() {
        let len = if let Access::Element { len } = *access { len } else { 1 };
        steps.push((*access, [count, len].map(|it| add(Expression::Literal(Literal::U32(it))))));
        count = len.saturating_mul(count);
    }
    let [count, lanes] = [count, lanes].map(|it| add(Expression::Literal(Literal::U32(it))));
    let (counter, zero) = (add(Expression::LocalVariable(counter)), add(Expression::ZeroValue(ty)));
    let mut pointer = add(Expression::GlobalVariable(leaves.variable));

    let k = add(Expression::Load { pointer: counter });
    let is_done = add(binary(BinaryOperator::GreaterEqual, k, count));
    for (access, [stride, len]) in steps.into_iter().rev() {
        pointer = match access {
            Access::Member(index) => add(Expression::AccessIndex { base: pointer, index }),
            Access::Element { .. } => {
                let outer = add(binary(BinaryOperator::Divide, k, stride));
                let index = add(binary(BinaryOperator::Modulo, outer, len));
                add(Expression::Access { base: pointer, index })
            }
        };
    }
    let next = add(binary(BinaryOperator::Add, k, lanes));
    let (accept, reject) = (Block::from_vec(vec![Statement::Break]), Block::new());
    let body = Block::from_vec(vec![
        Statement::Emit(Range::new_from_bounds(k, next)),
        Statement::If { condition: is_done, accept, reject },
        Statement::Store { pointer, value: zero },
        Statement::Store { pointer: counter, value: next },
    ]);
    Block::from_vec(vec![
        Statement::Store { pointer: counter, value: lane },
        Statement::Loop { body, continuing: Block::new(), break_if: None },
    ])
}

#[cfg(test)]
mod tests {
    use naga::valid::Validator;

    use super::zero_workgroup_memory;

    #[test]
    fn a_length_that_an_override_gives_needs_no_fallback() {
        let wgsl = "
            override len = 9u;
            struct Cell { counts: array<atomic<u32>, 3>, turn: mat2x2f }
            var<workgroup> cells: array<Cell, len>;
            @compute @workgroup_size(4) fn main() { atomicAdd(&cells[1].counts[2], 1u); }";
        let mut module = naga::front::wgsl::parse_str(wgsl).unwrap();
        assert!(zero_workgroup_memory(&mut module));
        Validator::new(Default::default(), Default::default()).validate(&module).unwrap();
    }
}
