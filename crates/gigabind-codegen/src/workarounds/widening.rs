//! Splits each conversion that changes both an integer's width and its sign.
//!
//! naga 31's SPIR-V extends by the sign of the result, so `i64(3000000000u)` would be negative.

use naga::valid::FunctionInfo;
use naga::{Expression, Function, Module, Scalar};

use crate::statements::{functions_with_info, types_in};
use crate::text::tokens;

/// `wgsl` with `i64(u64(x))` for each `i64(x)` of a `u32`, and so on. Lines keep their numbers.
/// Text that is not valid stays as it is.
pub fn with_stepwise_widening(wgsl: &str) -> String {
    let mut text = wgsl.to_owned();
    let Ok(module) = naga::front::wgsl::parse_str(wgsl) else { return text };
    let Some(info) = types_in(&module) else { return text };
    let mut insertions: Vec<_> = functions_with_info(&module, &info)
        .flat_map(|(function, info)| insertions(wgsl, &module, function, info))
        .collect();
    insertions.sort();
    insertions.iter().rev().for_each(|(at, insertion)| text.insert_str(*at, insertion));
    text
}

fn insertions(
    wgsl: &str,
    module: &Module,
    function: &Function,
    info: &FunctionInfo,
) -> Vec<(usize, String)> {
    let around = |(handle, expression): (_, &Expression)| {
        let Expression::As { expr, target } = *expression else { return None };
        let (size, scalar) = info[expr].ty.inner_with(&module.types).vector_size_and_scalar()?;
        let wide = match (scalar, target) {
            (Scalar::U32, Scalar::I64) => "u64",
            (Scalar::I32, Scalar::U64) => "i64",
            _ => return None,
        };
        let call = function.expressions.get_span(handle).to_range()?;
        let open = tokens(wgsl.get(call.clone())?).find(|token| token.text == "(")?;
        let step = size.map_or(format!("{wide}("), |size| format!("vec{}<{wide}>(", size as u8));
        Some([(call.start + open.range().end, step), (call.end, ")".to_owned())])
    };
    function.expressions.iter().filter_map(around).flatten().collect()
}
