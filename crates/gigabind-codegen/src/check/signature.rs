//! Which roles, types and accesses go together.

use crate::text::{Token, TokenKind, tokens};
use crate::{
    Diagnostic, Field, Kind, OutOfRange, Place, Program, Reduction, Role, Scalar, Signature, Type,
};

/// The largest element or parameter. Offsets inside one then fit 32 bits, padded or not.
const MAX_TYPE_BYTES: u64 = 1 << 24;

pub(super) fn problems(program: &Program) -> Vec<Diagnostic> {
    let (signature, kind) = (program.signature(), program.kind());
    let fields = signature.fields.iter().enumerate();
    let of_fields = fields.filter_map(|(index, field)| {
        let (option, message, help) = type_problem(field)
            .or_else(|| kind_problem(field, kind))
            .or_else(|| role_problem(field))
            .or_else(|| range_problem(field))?;
        Some(Diagnostic::new(Place::Field(index, option), message).help(help))
    });
    of_fields.chain(shape_problem(signature, kind)).collect()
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
        } else if ty.contains(has_misaligned_part) {
            (
                format!("`{name}` holds a struct with a member that is not aligned"),
                "order members from the widest scalar down, and pad the end to a multiple of it",
            )
        } else {
            return None;
        };
    Some((None, message, help))
}

/// Only a type that is described at run time can be like this.
fn has_misaligned_part(ty: &Type) -> bool {
    let Type::Struct(it) = ty else { return false };
    let mut members = it.members.iter().zip(it.offsets());
    !ty.size().is_multiple_of(ty.align())
        || members.any(|(member, offset)| !offset.is_multiple_of(member.ty.align()))
}

fn kind_problem(Field { name, role, .. }: &Field, kind: Kind) -> Option<Problem> {
    let option = match role {
        Role::Rows => "rows",
        Role::Halo(_) => "halo",
        Role::Whole { .. } => "whole",
        Role::Reduce(_) => "reduce",
        Role::Atomic => "atomic",
        Role::Append => "append",
        _ => return None,
    };
    let (message, help) = match (kind, role) {
        (Kind::Bindings, _) => (
            format!("`{option}` needs a shader, and this struct has none"),
            "add `#[gpu(wgsl = \"…\")]` or `#[gpu(shader = \"path\")]`",
        ),
        (Kind::Workgroups, Role::Halo(_)) => (
            format!("a workgroup kernel cannot give `{name}` a halo"),
            "use `whole`, or write an item kernel",
        ),
        (Kind::Workgroups, Role::Reduce(_)) => (
            format!("a workgroup kernel cannot reduce into `{name}`"),
            "use `atomic` or an array of partial results, or write an item kernel",
        ),
        _ => return None,
    };
    Some((Some(option), message, help))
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
        (Role::Sampler, true) => {
            Some((None, format!("the sampler `{name}` cannot be written"), "drop the `mut`"))
        }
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
        (Role::Reduce(Reduction::Custom { identity, function }), true)
            if !is_expression(identity) || super::reserved_name(function).is_some() =>
        {
            Some((
                Some("identity"),
                format!("the identity of `{name}` is not one WGSL expression"),
                "write a value, such as `\"1.0\"` or `\"vec2(0u, 0u)\"`",
            ))
        }
        _ => None,
    }
}

fn range_problem(Field { name, role, out_of_range, .. }: &Field) -> Option<Problem> {
    (*out_of_range != OutOfRange::Fault && !role.is_indexed()).then(|| {
        let message = format!("`{name}` has no accessor that takes an index");
        (
            Some("out_of_range"),
            message,
            "`out_of_range` is for `rows`, `halo`, `whole`, `atomic` and textures",
        )
    })
}

fn is_expression(text: &str) -> bool {
    let is_stray = |token: Token| {
        matches!(token.text, ";" | "{" | "}") || token.kind == TokenKind::UnclosedComment
    };
    tokens(text).next().is_some() && !tokens(text).any(is_stray)
}

fn shape_problem(signature: &Signature, kind: Kind) -> Option<Diagnostic> {
    if signature.shape.is_some() && kind != Kind::Items {
        return Some(
            Diagnostic::new(Place::Kernel(Some("shape")), "only an item kernel has a shape")
                .help("remove it: `dispatch` takes the grid"),
        );
    }
    let is_shape = |field: &Field| {
        matches!(
            (&field.role, field.ty.as_vector()),
            (Role::Texture(_), _) | (Role::Parameter, Some((Scalar::U32, 2 | 3)))
        )
    };
    (!signature.fields.get(signature.shape?).is_some_and(is_shape)).then(|| {
        Diagnostic::new(
            Place::Kernel(Some("shape")),
            "a shape is a `[u32; 2]` or `[u32; 3]` parameter, or a texture",
        )
        .help("add a field such as `size: [u32; 2]`, x first, and write `shape = size`")
    })
}
