//! Which roles, types and accesses go together.

use crate::text::tokens;
use crate::{Diagnostic, Field, Place, Reduction, Role, Scalar, Signature, Type};

/// The largest element or parameter. Offsets inside one then fit 32 bits, padded or not.
const MAX_TYPE_BYTES: u64 = 1 << 24;

pub(super) fn problems(signature: &Signature) -> Vec<Diagnostic> {
    let fields = signature.fields.iter().enumerate();
    let of_fields = fields.filter_map(|(index, field)| {
        let (option, message, help) = type_problem(field).or_else(|| role_problem(field))?;
        Some(Diagnostic::new(Place::Field(index, option), message).help(help))
    });
    of_fields.chain(shape_problem(signature)).collect()
}

/// The option to blame, the message and the remedy.
type Problem = (Option<&'static str>, String, &'static str);

fn type_problem(Field { name, ty, role, .. }: &Field) -> Option<Problem> {
    let boolean = Type::Scalar(Scalar::Bool);
    let (message, help) =
        if ty.contains(|it| *it == boolean) && (role, ty) != (&Role::Parameter, &boolean) {
            (
                format!("`{name}` holds `bool`, which can only be a parameter on its own"),
                "use `u8` or `u32`",
            )
        } else if ty.contains(|it| it.size() == 0) {
            (
                format!("`{name}` holds a type of no size, which WGSL does not have"),
                "remove what is empty",
            )
        } else if ty.size() > MAX_TYPE_BYTES {
            (
                format!("one value of `{name}` is over 16 MiB"),
                "pass a slice with `#[gpu(whole)]` or `#[gpu(rows = …)]`",
            )
        } else {
            return None;
        };
    Some((None, message, help))
}

fn role_problem(field: &Field) -> Option<Problem> {
    let name = &field.name;
    let needs_mut = |option| {
        let message = format!("`{option}` writes to `{name}`, which is read-only");
        Some((Some(option), message, "make it `&mut`"))
    };
    match (&field.role, field.is_writable()) {
        (Role::Parameter, true) => Some((
            None,
            format!("the parameter `{name}` cannot be written"),
            "give it a `reduce`, or drop the `mut`",
        )),
        (Role::Halo(_), true) => Some((
            Some("halo"),
            format!(
                "`{name}` has a halo and is written, so an item would read what another writes"
            ),
            "read from a `&[T]` with the halo, and write to a second, `&mut [T]` field",
        )),
        (Role::Reduce(_), false) => needs_mut("reduce"),
        (Role::Atomic, false) => needs_mut("atomic"),
        (Role::Append, false) => needs_mut("append"),
        (Role::Atomic, true)
            if !matches!(field.ty, Type::Scalar(Scalar::U32 | Scalar::I32 | Scalar::F32)) =>
        {
            Some((
                Some("atomic"),
                format!("the elements of `{name}` cannot be updated atomically"),
                "use `u32`, `i32` or `f32`, or `reduce` into an array",
            ))
        }
        (Role::Reduce(Reduction::Custom { identity, .. }), true) if !is_expression(identity) => {
            Some((
                Some("identity"),
                format!("the identity of `{name}` is not one WGSL expression"),
                "write a value, such as `\"1.0\"` or `\"vec2(0u, 0u)\"`",
            ))
        }
        _ => None,
    }
}

fn is_expression(text: &str) -> bool {
    tokens(text).next().is_some()
        && tokens(text).all(|token| !matches!(token.text, ";" | "{" | "}"))
}

fn shape_problem(signature: &Signature) -> Option<Diagnostic> {
    let is_shape = |field: &Field| {
        field.role == Role::Parameter && matches!(field.ty.as_vector(), Some((Scalar::U32, 2 | 3)))
    };
    (!signature.fields.get(signature.shape?).is_some_and(is_shape)).then(|| {
        Diagnostic::new(
            Place::Kernel(Some("shape")),
            "a shape is a `[u32; 2]` or `[u32; 3]` parameter",
        )
        .help("add a field such as `size: [u32; 2]`, x first, and write `shape = size`")
    })
}
