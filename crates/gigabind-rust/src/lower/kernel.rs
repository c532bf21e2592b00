//! Matches a function's parameters with a struct's fields, and prints `fn kernel()`.

use std::collections::HashMap;

use gigabind_codegen::{
    self as codegen, Diagnostic, Field, OutOfRange, Reduction, Role, Signature, Source, usable_name,
};

use super::places::Place;
use super::slices::{Origin, Slice};
use super::value::{Atom, Value};
use super::views::{Team, ViewField};
use super::{Halt, Lowerer, Problem};
use crate::front::Context;
use crate::front::scope::Scope;
use crate::infer::Checker;
use crate::ir::{Id, Item, Kind, Location, Parameter, Prim, Ty, View};

/// A struct, and the function that is its kernel.
pub struct Request<'a> {
    /// The struct's.
    pub signature: &'a Signature,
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
}

/// A kernel in WGSL.
#[derive(Debug)]
pub struct Translation {
    /// The struct's, with names that WGSL allows.
    pub signature: Signature,
    /// It has `fn kernel()`.
    pub source: Source,
    /// For each of the function's parameters.
    pub arguments: Vec<Argument>,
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
        _ => return None,
    })
}

/// Whether `written` can be `actual`. It fills in the `generics` that this takes.
fn fits(written: &Ty, actual: &Ty, generics: &mut [Option<Ty>]) -> bool {
    match written.kind {
        Kind::Param(position, _) => {
            generics[position as usize].get_or_insert_with(|| actual.clone()) == actual
        }
        _ => {
            written.kind == actual.kind
                && written.args.len() == actual.args.len()
                && written
                    .args
                    .iter()
                    .zip(&actual.args)
                    .all(|(written, actual)| fits(written, actual, generics))
        }
    }
}

fn problem<T>(
    place: codegen::Place,
    message: String,
    help: impl Into<String>,
) -> Result<T, Diagnostic> {
    Err(Diagnostic { message, place, help: vec![help.into()] })
}

const IN_FUNCTION: codegen::Place = codegen::Place::Kernel(Some("kernel"));

impl Request<'_> {
    fn argument(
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
                        .filter(|(_, it)| it.role != Role::Offsets);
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
        if fits(ty, &expected, generics) {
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
            format!("write `{name}: {expected}`, or change the struct"),
        )
    }

    fn check_field(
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
                "a kernel in Rust cannot use textures".to_owned(),
                "write this kernel in WGSL",
            ),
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
    fn renamed(&self) -> Signature {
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

/// Specialises a function for the fields of a struct.
pub fn translate(context: Context, request: &Request) -> Result<Translation, Diagnostic> {
    let (items, scope) = (&context.imports.items, Scope::new(context, &[]).ok());
    let item = items.get(request.kernel).filter(|it| matches!(**it, Item::Function(_)));
    let Some((scope, item)) = scope.zip(item) else {
        return problem(IN_FUNCTION, "this is not a function".to_owned(), "name a `#[gpu] fn`");
    };
    let element = |binding: &Binding| {
        Checker::new(&scope).member_type(&binding.element).unwrap_or_else(|_| Ty::unit())
    };
    let (elements, function) =
        (Vec::from_iter(request.bindings.iter().map(element)), &item.function().signature);
    let mut generics = vec![None; function.generics.len()];
    let arguments = function
        .parameters
        .iter()
        .map(|it| request.argument(it, &elements, &mut generics))
        .collect::<Result<Vec<_>, _>>()?;
    elements
        .iter()
        .enumerate()
        .try_for_each(|(index, element)| request.check_field(index, element, &arguments))?;
    let Some(generics) = generics.into_iter().collect::<Option<Vec<_>>>() else {
        return problem(
            IN_FUNCTION,
            "the fields do not decide all of the kernel's generic parameters".to_owned(),
            "call it from a kernel that has none",
        );
    };
    if function.result != Ty::unit() {
        return problem(
            IN_FUNCTION,
            format!("a kernel gives no value, and this gives `{}`", function.result),
            "assign it to a `&mut` parameter",
        );
    }

    let (mut signature, mut lowerer) = (request.renamed(), Lowerer::new(items));
    let outcome = lowerer
        .kernel(request, (&mut signature, elements), &arguments)
        .and_then(|values| lowerer.finish_function(&item, generics, values));
    match outcome {
        Err(Halt::Refused(Problem { message, help, at })) => {
            let place =
                at.map(|Location { file, line, column }| format!("\n --> {file}:{line}:{column}"));
            problem(IN_FUNCTION, message + &place.unwrap_or_default(), help)
        }
        _ => Ok(Translation {
            source: lowerer.code.into_source(&function.name),
            signature,
            arguments,
        }),
    }
}

impl Lowerer<'_> {
    /// Begins `fn kernel()`, and gives the value of each argument.
    fn kernel(
        &mut self,
        request: &Request,
        (signature, elements): (&mut Signature, Vec<Ty>),
        arguments: &[Argument],
    ) -> super::Result<Vec<Value>> {
        for (field, element) in signature.fields.iter().zip(&elements) {
            self.code.taken.insert(field.name.clone());
            self.adopt(element, &field.ty);
        }
        for ((field, element), binding) in
            signature.fields.iter_mut().zip(&elements).zip(&request.bindings)
        {
            if let Some(reduction) = binding.reduction {
                field.role = Role::Reduce(self.reduction(&binding.name, reduction, element)?);
            }
        }
        self.team = arguments.contains(&Argument::Team).then(Team::default);
        self.code.push("fn kernel() {");
        self.code.effects_before_kernel = self.code.effects;
        let mut row_lengths = HashMap::new();
        for ((field, element), binding) in
            signature.fields.iter().zip(elements).zip(&request.bindings)
        {
            let mut length =
                |call: String| Atom { is_trusted: true, ..self.pure(call, Prim::Usize) };
            let columns = Self::row_length(field).map(|call| match binding.constant_extent {
                Some(len) if len <= u32::MAX.into() => Atom::index(len as usize),
                _ => row_lengths.entry(&binding.extent).or_insert_with(|| length(call)).clone(),
            });
            let suffix = if field.role == (Role::Whole { rows: true }) && !field.is_writable() {
                "rows"
            } else {
                "len"
            };
            let len = field.role.is_table().then(|| length(format!("{}_{suffix}()", field.name)));
            self.fields.push(ViewField { field: field.clone(), element, len, columns });
        }
        Ok(arguments
            .iter()
            .map(|it| {
                if let Argument::Field { index, is_borrowed } = *it {
                    self.field_value(index, is_borrowed)
                } else {
                    Value::View(None)
                }
            })
            .collect())
    }

    fn field_value(&mut self, index: usize, is_borrowed: bool) -> Value {
        let ViewField { field, element, len, columns } = &self.fields[index];
        let slice = |len: &Option<Atom>| {
            Value::Slice(Box::new(Slice::whole(
                Origin::Field(index, None),
                len.clone().unwrap_or(Atom::index(0)),
            )))
        };
        match field.role {
            Role::Rows | Role::Ragged { .. } => slice(columns),
            Role::Whole { rows: false } if !field.is_writable() => slice(len),
            Role::Parameter | Role::Scalar | Role::Element | Role::Reduce(_) => match field
                .is_writable()
                || is_borrowed && element.prim().is_none()
            {
                true => Value::Ref(Box::new(Place::Variable(field.name.clone(), element.clone()))),
                false => {
                    Atom { is_trusted: true, ..self.pure(field.name.clone(), element.clone()) }
                        .into()
                }
            },
            _ => Value::View(Some(index)),
        }
    }

    fn reduction(
        &mut self,
        name: &str,
        (function, identity): (Id, Id),
        element: &Ty,
    ) -> super::Result<Reduction> {
        let (combine, identity) = (self.item_of(function)?, self.item_of(identity)?);
        if let (Item::Function(combine), Item::Constant(ty, identity)) = (&*combine, &*identity)
            && let (signature, mut generics) =
                (&combine.signature, vec![None; combine.signature.generics.len()])
            && let [a, b] = &signature.parameters[..]
            && [&a.ty, &b.ty, &signature.result, ty]
                .into_iter()
                .all(|it| fits(it, element, &mut generics))
            && let Some(generics) = generics.into_iter().collect()
        {
            let identity = self.atom(self.constant(identity, ty))?;
            let (start, ty) = (self.code.name("identity"), self.wgsl(ty));
            self.code.declarations.insert(format!("fn {start}() -> {ty} {{ return {identity}; }}"));
            return Ok(Reduction::Custom {
                function: self.function(function, generics)?,
                identity: format!("{start}()"),
            });
        }
        let help = format!(
            "give `reduce` a `#[gpu] fn({element}, {element}) -> {element}`, and `identity` a `#[gpu] const` of that type"
        );
        self.refuse(format!("this cannot reduce `{name}`"), &help)
    }
}
