//! Refuses a shader that is small as text, but that a driver could not compile in bounded memory.
//!
//! Drivers inline every call, and split arrays and structs into their scalars.

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{AddressSpace, Function, Module, Span, Statement, TypeInner};

use crate::floats::{Shape, added_operations};
use crate::statements::all_within;
use crate::{Diagnostic, Shader};

/// The most operations in a shader once its calls are inlined. One on an array or a struct counts once
/// for every 16 bytes.
pub const MAX_INLINED_OPERATIONS: u64 = 500_000;

/// The most bytes in the variables that one invocation has at a time, and in any one value.
pub const MAX_VARIABLE_BYTES: u64 = 256 << 10;

/// What one call of a function comes to, with all the calls that it makes.
#[derive(Clone, Copy, Default)]
struct Size {
    operations: u64,
    variable_bytes: u64,
}

/// If `is_precise`, the float library's code for each operation counts too.
pub(super) fn check(
    shader: &Shader,
    module: &Module,
    info: &ModuleInfo,
    is_precise: bool,
) -> Result<(), Diagnostic> {
    let refuse = |span: Span, message: String| {
        Diagnostic::new(shader.place_of(span.to_range().unwrap_or_default()), message)
    };
    let too_large = |span| {
        refuse(
            span,
            format!("an invocation may have at most {MAX_VARIABLE_BYTES} bytes of variables"),
        )
        .help("keep large arrays in a field")
    };
    let mut private_bytes = 0;
    for (handle, global) in
        module.global_variables.iter().filter(|it| it.1.space == AddressSpace::Private)
    {
        private_bytes += bytes(module, &module.types[global.ty].inner);
        if private_bytes > MAX_VARIABLE_BYTES {
            return Err(too_large(module.global_variables.get_span(handle)));
        }
    }
    let functions = module
        .functions
        .iter()
        .map(|(it, function)| (function, &info[it], module.functions.get_span(it)));
    let entries = module.entry_points.iter().enumerate();
    let entries = entries
        .map(|(index, it)| (&it.function, info.get_entry_point(index), first_span(&it.function)));
    // naga puts every function after those that it calls.
    let mut sizes = Vec::new();
    for (function, info, span) in functions.chain(entries) {
        let size = measure(module, function, info, &sizes, is_precise).map_err(too_large)?;
        if private_bytes + size.variable_bytes > MAX_VARIABLE_BYTES {
            return Err(too_large(span));
        }
        if size.operations > MAX_INLINED_OPERATIONS {
            let message = format!(
                "a shader may have at most {MAX_INLINED_OPERATIONS} operations, with its calls inlined"
            );
            return Err(refuse(span, message).help("a loop counts once, however often it runs"));
        }
        sizes.push(size);
    }
    Ok(())
}

/// Fails with the place of a variable or a value that is too large by itself.
fn measure(
    module: &Module,
    function: &Function,
    info: &FunctionInfo,
    earlier: &[Size],
    is_precise: bool,
) -> Result<Size, Span> {
    let within = |ty: &TypeInner, span| {
        Some(bytes(module, ty)).filter(|it| *it <= MAX_VARIABLE_BYTES).ok_or(span)
    };
    let mut size = Size::default();
    for (handle, local) in function.local_variables.iter() {
        let bytes =
            within(&module.types[local.ty].inner, function.local_variables.get_span(handle))?;
        size.variable_bytes += bytes;
        size.operations += bytes / 16;
    }
    for (handle, expression) in function.expressions.iter() {
        let ty = info[handle].ty.inner_with(&module.types);
        size.operations += (within(ty, function.expressions.get_span(handle))? / 16).max(1);
        if let Some(shape) = Shape::of(ty).filter(|it| is_precise && it.is_float()) {
            size.operations += u64::from(shape.len) * added_operations(expression);
        }
    }
    let mut deepest = 0;
    for (statement, _) in all_within(&function.body) {
        match *statement {
            Statement::Call { function, .. } => {
                let callee = earlier[function.index()];
                size.operations += 1 + callee.operations;
                deepest = deepest.max(callee.variable_bytes);
            }
            Statement::Store { value, .. } => {
                size.operations +=
                    (bytes(module, info[value].ty.inner_with(&module.types)) / 16).max(1)
            }
            Statement::Emit(_) => {}
            _ => size.operations += 1,
        }
    }
    Ok(Size { variable_bytes: size.variable_bytes + deepest, ..size })
}

fn bytes(module: &Module, ty: &TypeInner) -> u64 {
    ty.try_size(module.to_ctx()).unwrap_or(u32::MAX).into()
}

/// An entry point has no place of its own in naga's IR.
fn first_span(function: &Function) -> Span {
    all_within(&function.body).map(|(_, span)| span).find(Span::is_defined).unwrap_or_default()
}
