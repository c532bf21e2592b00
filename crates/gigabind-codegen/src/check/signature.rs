//! Which roles, types and accesses go together.

use crate::generate::{Problem, role_of};
use crate::{Diagnostic, Field, Kind, OutOfRange, Place, Program, Role, Scalar, Signature, Type};

/// The largest element or parameter. Offsets inside one then fit 32 bits, padded or not.
const MAX_TYPE_BYTES: u64 = 1 << 24;

pub(super) fn problems(program: &Program) -> Vec<Diagnostic> {
    let (signature, kind) = (program.signature(), program.kind());
    let fields = signature.fields.iter().enumerate();
    let of_fields = fields.filter_map(|(index, field)| {
        let (option, message, help) = type_problem(field, kind)
            .or_else(|| role_problem(field, kind))
            .or_else(|| range_problem(field))?;
        Some(Diagnostic::new(Place::Field(index, option), message).help(help))
    });
    of_fields.chain(shape_problem(signature, kind)).collect()
}

fn type_problem(Field { name, ty, role, .. }: &Field, kind: Kind) -> Option<Problem> {
    let boolean = Type::Scalar(Scalar::Bool);
    // A buffer cannot hold one, so the generated code must convert it.
    let takes_bools = (role, ty) == (&Role::Parameter, &boolean)
        || role.has_one_per_item() && kind == Kind::Items;
    let (message, help) = if ty.contains(|it| *it == boolean) && !takes_bools {
        (format!("`{name}` holds `bool`, which its role does not take"), "use `u8` or `u32`")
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

fn role_problem(field: &Field, kind: Kind) -> Option<Problem> {
    let (role, name) = (role_of(field), &field.name);
    if let Some(option) = role.option.filter(|_| kind == Kind::Bindings) {
        let message = format!("`{option}` needs a shader, and this struct has none");
        return Some((
            role.option,
            message,
            "add `#[gpu(wgsl = \"…\")]` or `#[gpu(shader = \"path\")]`",
        ));
    }
    if let Some(option) = role.option.filter(|_| role.needs_mut && !field.is_writable()) {
        let message = format!("`{option}` writes to `{name}`, which is read-only");
        return Some((role.option, message, "make it `&mut`"));
    }
    (role.check_field)(field, kind)
}

fn range_problem(field: &Field) -> Option<Problem> {
    (field.out_of_range != OutOfRange::Fault && !role_of(field).is_indexed).then(|| {
        let message = format!("`{}` has no accessor that takes an index", field.name);
        let help = "`out_of_range` is for `rows`, `ragged`, `halo`, `whole`, `atomic` and textures";
        (Some("out_of_range"), message, help)
    })
}

fn shape_problem(signature: &Signature, kind: Kind) -> Option<Diagnostic> {
    if signature.shape.is_some() && kind != Kind::Items {
        return Some(
            Diagnostic::new(Place::Kernel(Some("shape")), "only an item kernel has a shape")
                .help("remove it: `dispatch` takes the grid"),
        );
    }
    let is_shape = |field: &Field| {
        (1..=3).contains(&field.axes) && (field.role.has_one_per_item() || field.role.is_table())
            || matches!(
                (&field.role, field.ty.as_vector()),
                (Role::Texture(_), _) | (Role::Parameter, Some((Scalar::U32, 2 | 3)))
            )
    };
    (!signature.fields.get(signature.shape?).is_some_and(is_shape)).then(|| {
        Diagnostic::new(
            Place::Kernel(Some("shape")),
            "a shape is a `[u32; 2]` or `[u32; 3]` parameter, a texture, an image, or an ndarray with no `rows` whose type has one to three axes",
        )
        .help("add a field such as `size: [u32; 2]`, x first, and write `shape = size`")
    })
}
