//! The type that `x` has between an input's and an output's, and how it becomes the output's.

use anyhow::{Context, Result};
use gigabind::files::DType;
use gigabind::runtime::Type;

/// The type of an array's elements, with all that a kernel needs to know of it.
#[derive(Clone)]
pub(crate) struct Element {
    pub dtype: DType,
    pub ty: Type,
}

impl Element {
    /// Any but a struct.
    pub(crate) fn of(dtype: DType) -> Result<Self> {
        let ty = dtype.element().with_context(|| format!("the dtype {dtype} is not supported"))?;
        Ok(Self { dtype, ty })
    }

    /// `value`, which is one of these, as one of `other`. There is none where that would have to choose a part.
    pub(crate) fn converted(&self, value: &str, other: &Self) -> Option<String> {
        let (own, wanted) = (self.ty.wgsl(), other.ty.wgsl());
        Some(match (self.dtype, other.dtype) {
            _ if own == wanted => value.to_owned(),
            (DType::C64 | DType::C128, DType::C64 | DType::C128) => format!("{wanted}({value})"),
            (DType::C64 | DType::C128 | DType::Struct(_), _) | (_, DType::Struct(_)) => {
                return None;
            }
            (_, DType::C64 | DType::C128) => {
                format!("{wanted}({}({value}), 0)", other.dtype.part())
            }
            (_, DType::Bool) => format!("{value} != 0"),
            _ => format!("{wanted}({value})"),
        })
    }
}

/// The type that a kernel sees elements of `dtype` as.
pub(crate) fn widened(dtype: DType) -> DType {
    match dtype {
        _ if dtype.bits() >= 32 || !DType::NUMBERS.contains(&dtype) => dtype,
        _ if dtype.is_float() => DType::F32,
        _ if dtype.is_signed() => DType::I32,
        _ => DType::U32,
    }
}

/// The type of `x`: the output's, unless that would lose what the input holds.
pub(crate) fn working_type(input: DType, output: DType) -> DType {
    let wide = widened(output);
    let input = match (input, output) {
        (DType::C128, DType::C64) => return input,
        _ if !DType::NUMBERS.contains(&output) => return output,
        (DType::DateTime(_) | DType::TimeDelta(_), _) => DType::I64,
        _ if !DType::NUMBERS.contains(&input) => return wide,
        _ => input,
    };
    let holds_input = match (input.is_float(), wide.is_float()) {
        (true, false) => false,
        (false, true) => true,
        _ if input.is_signed() == wide.is_signed() => wide.bits() >= input.bits(),
        _ => wide.is_signed() && wide.bits() > input.bits(),
    };
    if holds_input { wide } else { widened(input) }
}

/// Rounds an `f64` to odd, after which rounding to fewer bits gives what one rounding would.
const TO_ODD: &str = "\
    let near = f32(x);
    let towards_zero = bitcast<u32>(near) - u32(abs(f64(near)) > abs(x));
    return bitcast<f32>(towards_zero | u32(f64(near) != x));";

/// The body of a function that returns its `x`, of the `working` type, for a store to `output`.
pub(crate) fn narrowing(working: DType, output: DType) -> String {
    let wide = widened(output);
    if working == DType::F64 && output.is_float() && output != wide {
        return TO_ODD.to_owned();
    } else if output == DType::C64 {
        return "return vec2<f32>(x);".to_owned();
    } else if !working.is_float() || output.is_float() {
        return format!("return {wide}(x);");
    }
    // WGSL saturates only at the ends of its own types, and there at the last float within them.
    let least: i128 = if output.is_signed() { -(1 << (output.bits() - 1)) } else { 0 };
    let past = least + (1 << output.bits());
    let suffix = if output == DType::U64 { "lu" } else { "" };
    // `max` would ignore NaN, which must reach the conversion to become zero.
    let raised = format!("select(x, {least}.0, x < {least}.0)");
    format!("return select({wide}({raised}), {}{suffix}, x >= {past}.0);", past - 1)
}

pub(crate) fn is_integer(dtype: DType) -> bool {
    DType::NUMBERS.contains(&dtype.part()) && !dtype.part().is_float()
}
