//! Matches a function's parameters with a struct's fields.

use gigabind_codegen::{
    self as codegen, Diagnostic, Field, OutOfRange, Role, Signature, usable_name,
};

use crate::ir::{Id, Kind, Parameter, Ty, View};

/// A struct, and the function that is its kernel.
pub struct Request {
    /// The struct's.
    pub signature: Signature,
    /// The function.
    pub kernel: Id,
    /// One for each field.
    pub bindings: Vec<Binding>,
}

/// What a signature does not say of a field.
pub struct Binding {
    /// Its name in Rust.
    pub name: String,
    /// The type of its value, or of one element.
    pub element: syn::Type,
    /// The expression of its `rows`. Fields that have the same one have rows of the same length.
    pub extent: String,
    /// The value of that, if it is made of literals.
    pub constant_extent: Option<u64>,
    /// The function and the identity of a custom reduction.
    pub reduction: Option<(Id, Id)>,
}

/// What one parameter of the function is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// What the role of a field gives.
    Field {
        /// The field's index.
        index: usize,
        /// Whether the parameter is a reference.
        is_borrowed: bool,
    },
    /// A `Team`.
    Team,
    /// An `Item`.
    Item,
    /// A `Group`.
    Group,
}

/// The type through which a function sees `field`, whose elements are of type `element`.
fn parameter_type(field: &Field, element: &Ty, axes: usize) -> Option<Ty> {
    let (element, reference) = (element.clone(), Kind::reference(field.is_writable()));
    let view = |view, element| Kind::Ref.of([Kind::View(view).of([element])]);
    Some(match field.role {
        Role::Parameter | Role::Scalar | Role::Element | Role::Reduce(_) => reference.of([element]),
        Role::Whole { .. } if field.is_writable() => view(View::Scatter, element),
        Role::Whole { rows: true } => view(View::Rows, element),
        Role::Rows | Role::Ragged { .. } | Role::Whole { .. } => {
            reference.of([Kind::Slice.of([element])])
        }
        Role::Halo(_) => Kind::Ref.of([Kind::View(View::Halo).of_len(element, axes as u32)]),
        Role::Atomic => view(View::Atomic, element),
        Role::Unordered => view(View::Unordered, element),
        Role::Append | Role::List => Kind::Mut.of([Kind::View(View::Vec).of([element])]),
        Role::Texture(it) => Kind::Ref.of([Kind::View(View::Image)
            .of_len(Kind::Format(format!("{:?}", it.format)), it.axes as u32)]),
        _ => return None,
    })
}

/// How to make a struct give the type that its kernel takes, if an attribute would do that.
fn missing_attribute(taken: &Ty, given: &Ty) -> Option<&'static str> {
    let (taken, given) = (taken.referent(), given.referent());
    Some(match taken.kind {
        Kind::View(View::Halo | View::Item)
            if taken.kind == given.kind && taken.len() != given.len() =>
        {
            "give the struct `#[gpu(shape = size)]` and a field such as `size: [u32; 2]`, with one number for each axis"
        }
        _ if taken.kind == given.kind => return None,
        Kind::Slice if given.is_data() => {
            "give the field `#[gpu(whole)]` for all of the array, or `#[gpu(rows = n)]` for one row"
        }
        Kind::View(View::Halo) => "give the field `#[gpu(halo = 1, edge = clamp)]`",
        Kind::View(View::Rows) => "give the field `#[gpu(whole, rows = n)]`",
        Kind::View(View::Scatter) => "give a `&mut` field `#[gpu(whole)]`",
        Kind::View(View::Atomic) => "give the field `#[gpu(atomic)]`",
        Kind::View(View::Unordered) => "give the field `#[gpu(atomic, unordered)]`",
        Kind::View(View::Vec) => "give the field `#[gpu(append)]`",
        _ => return None,
    })
}

pub(super) fn problem<T>(
    place: codegen::Place,
    message: String,
    help: impl Into<String>,
) -> Result<T, Diagnostic> {
    Err(Diagnostic { message, place, help: vec![help.into()] })
}

pub(super) const IN_FUNCTION: codegen::Place = codegen::Place::Kernel(Some("kernel"));

impl Request {
    /// In a workgroup kernel, an array with no role is a table.
    pub(super) fn make_tables(&mut self) {
        self.signature
            .fields
            .iter_mut()
            .filter(|it| it.role == Role::Element)
            .for_each(|it| it.role = Role::Whole { rows: false });
    }

    pub(super) fn argument(
        &self,
        Parameter { name, ty }: &Parameter,
        elements: &[Ty],
        generics: &mut [Option<Ty>],
    ) -> Result<Argument, Diagnostic> {
        let (axes, bindings) = (self.signature.axes(), &self.bindings);
        let named = |name: &str| bindings.iter().position(|it| it.name == name);
        let (argument, expected) =
            match (&ty.kind, named(name).or_else(|| named(name.strip_prefix('_')?))) {
                (Kind::View(View::Team), _) => return Ok(Argument::Team),
                (Kind::View(View::Group), _) => return Ok(Argument::Group),
                (Kind::View(View::Item), _) => {
                    (Argument::Item, Kind::View(View::Item).of([Kind::Len(axes as u32).into()]))
                }
                (_, Some(index))
                    if let Some(expected) =
                        parameter_type(&self.signature.fields[index], &elements[index], axes) =>
                {
                    let is_borrowed = ty.is_reference();
                    let may_be_copied = expected.kind == Kind::Ref && expected.is_data();
                    (
                        Argument::Field { index, is_borrowed },
                        if may_be_copied && !is_borrowed {
                            elements[index].clone()
                        } else {
                            expected
                        },
                    )
                }
                _ => {
                    let fields = bindings
                        .iter()
                        .zip(&self.signature.fields)
                        .filter(|(_, it)| !matches!(it.role, Role::Offsets | Role::Sampler));
                    let names =
                        Vec::from_iter(fields.map(|(it, _)| format!("`{}`", it.name))).join(", ");
                    let subject = if name.is_empty() {
                        "a parameter that is a pattern".to_owned()
                    } else {
                        format!("the parameter `{name}`")
                    };
                    return problem(
                        IN_FUNCTION,
                        format!("`{}` has no field for {subject}", self.signature.name),
                        format!("parameters are named after fields, and there are {names}"),
                    );
                }
            };
        if ty.fits(&expected, generics) {
            return Ok(argument);
        }
        let place = if let Argument::Field { index, .. } = argument {
            codegen::Place::Field(index, None)
        } else {
            IN_FUNCTION
        };
        problem(
            place,
            format!("the kernel takes `{name}` as `{ty}`, and is given `{expected}`"),
            match missing_attribute(ty, &expected) {
                Some(advice) => format!("{advice}, or write `{name}: {expected}`"),
                None => format!("write `{name}: {expected}`, or change the struct"),
            },
        )
    }

    pub(super) fn check_field(
        &self,
        index: usize,
        element: &Ty,
        arguments: &[Argument],
    ) -> Result<(), Diagnostic> {
        let (field, name) = (&self.signature.fields[index], &self.bindings[index].name);
        let uses = arguments
            .iter()
            .filter(|it| matches!(it, Argument::Field { index: own, .. } if *own == index))
            .count();
        let place = |option| codegen::Place::Field(index, option);
        match parameter_type(field, element, self.signature.axes()) {
            _ if field.out_of_range == OutOfRange::Zero => problem(
                place(Some("out_of_range")),
                "in Rust, an index that is out of range panics".to_owned(),
                "remove this, and use `get(index)` or an `if`",
            ),
            None if field.role != Role::Offsets => problem(
                place(None),
                "a kernel in Rust cannot use a sampler".to_owned(),
                "remove it, and call the image's `sample`",
            ),
            _ if field.role == Role::Parameter
                && field.is_writable()
                && arguments.contains(&Argument::Group) =>
            {
                problem(
                    place(None),
                    format!("all workgroups would write `{name}` at once"),
                    "make it a slice, with `#[gpu(atomic)]` if they are to add to it",
                )
            }
            Some(ty) if uses == 0 && field.role != Role::Parameter => problem(
                place(Some("name")),
                format!("the kernel has no parameter for `{name}`"),
                format!("add `{name}: {ty}` to the function"),
            ),
            _ if uses > 1 => problem(
                IN_FUNCTION,
                format!("the kernel has two parameters for `{name}`"),
                "remove one",
            ),
            _ => Ok(()),
        }
    }

    /// The signature, with each field renamed that WGSL or the translation needs the name of.
    pub(super) fn renamed(&self) -> Signature {
        let mut signature = Signature { aliases: Vec::new(), ..self.signature.clone() };
        for index in 0..signature.fields.len() {
            let is_ours = |name: &str| {
                ["opaque_", "table_", "float_from_bits", "product_fits"]
                    .iter()
                    .any(|it| name.starts_with(it) && !name.ends_with('_'))
            };
            while !usable_name(&signature, index) || is_ours(&signature.fields[index].name) {
                let name = &mut signature.fields[index].name;
                *name = if name.starts_with("gb_") || name.starts_with('_') {
                    format!("field_{name}")
                } else {
                    format!("{name}_")
                };
            }
        }
        signature
    }
}
