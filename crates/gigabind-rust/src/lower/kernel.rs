//! Specialises a function for the fields of a struct, and prints `fn kernel()`.

use std::collections::HashMap;
use std::rc::Rc;

use gigabind_codegen::{Diagnostic, Reduction, Role, Signature, Source};
use proc_macro2::TokenStream;
use quote::quote;

use super::arguments::{Argument, IN_FUNCTION, Request, problem};
use super::places::Place;
use super::reductions::dependent;
use super::slices::{Origin, Slice};
use super::teams::Team;
use super::value::{Atom, Value};
use super::views::ViewField;
use super::{Facts, Halt, Lowerer, Problem, Purpose, Result};
use crate::front::Context;
use crate::front::scope::Scope;
use crate::infer::Checker;
use crate::ir::{Id, Item, Items, Kind, Location, Pattern, Prim, Ty, View};
use crate::lanes;

/// A kernel in WGSL.
#[derive(Debug)]
pub struct Translation {
    /// The struct's, with names that WGSL allows.
    pub signature: Signature,
    /// It has `fn kernel()`.
    pub source: Source,
    /// For each of the function's parameters.
    pub arguments: Vec<Argument>,
    /// An expression for the `Printer` of each `println!`.
    pub printers: Vec<TokenStream>,
    /// Present if native code gains from running several items at once.
    pub in_lanes: Option<TokenStream>,
}

/// A function whose parameters fit the fields of a struct.
struct Kernel {
    request: Request,
    function: Rc<Item>,
    generics: Vec<Ty>,
    /// The type of each field's value, or of one element.
    elements: Vec<Ty>,
    arguments: Vec<Argument>,
}

/// Specialises a function for the fields of a struct.
pub fn translate(context: Context, request: Request) -> Result<Translation, Diagnostic> {
    let (items, krate, kernel) =
        (&context.imports.items, context.krate, Kernel::new(context, request)?);
    let (lowerer, signature) =
        kernel.lower(items, Purpose::Shader).or_else(|Problem { message, help, at }| {
            let place =
                at.map(|Location { file, line, column }| format!("\n --> {file}:{line}:{column}"));
            problem(IN_FUNCTION, message + &place.unwrap_or_default(), help)
        })?;
    let printers =
        lowerer.printers.iter().map(|it| it.tokens(items, &quote!(#krate::__private))).collect();
    let (is_plain, name) = (
        lowerer.group.is_none() && lowerer.team.is_none() && !lowerer.facts.prints,
        &kernel.function.function().signature.name,
    );
    let source = lowerer.code.into_source(name);
    let for_host = (is_plain && lanes::may_gain(&signature, &source.text))
        .then(|| kernel.lower(items, Purpose::Host).ok())
        .flatten();
    let in_lanes =
        for_host.and_then(|(it, _)| lanes::print(&signature, &it.code.into_source(name).text));
    Ok(Translation { signature, source, arguments: kernel.arguments, printers, in_lanes })
}

impl Kernel {
    fn new(context: Context, mut request: Request) -> Result<Self, Diagnostic> {
        let item = context
            .imports
            .items
            .get(request.kernel)
            .filter(|it| matches!(**it, Item::Function(_)));
        let Some((scope, function)) = Scope::new(context, &[]).ok().zip(item) else {
            return problem(IN_FUNCTION, "this is not a function".to_owned(), "name a `#[gpu] fn`");
        };
        let signature = &function.function().signature;
        let takes =
            |view| signature.parameters.iter().filter(|it| it.ty.kind == Kind::View(view)).count();
        if takes(View::Group) > 0 {
            if takes(View::Group) + takes(View::Team) + takes(View::Item) > 1 {
                let message =
                    "a workgroup kernel takes one `Group`, and no `Item` or `Team`".to_owned();
                return problem(IN_FUNCTION, message, "use `group.id()` and the lane");
            }
            request.make_tables();
        }
        let element = |ty| Checker::new(&scope).member_type(ty).unwrap_or_else(|_| Ty::unit());
        let elements = Vec::from_iter(request.bindings.iter().map(|it| element(&it.element)));
        let mut generics = vec![None; signature.generics.len()];
        let arguments = signature
            .parameters
            .iter()
            .map(|it| request.argument(it, &elements, &mut generics))
            .collect::<Result<Vec<_>, _>>()?;
        elements
            .iter()
            .enumerate()
            .try_for_each(|(index, element)| request.check_field(index, element, &arguments))?;
        let Some(generics) = generics.into_iter().collect::<Option<Vec<_>>>() else {
            let message =
                "the fields do not decide all of the kernel's generic parameters".to_owned();
            return problem(IN_FUNCTION, message, "call it from a kernel that has none");
        };
        if signature.result != Ty::unit() {
            let message = format!("a kernel gives no value, and this gives `{}`", signature.result);
            return problem(IN_FUNCTION, message, "assign it to a `&mut` parameter");
        }
        let kernel = Self { request, function, generics, elements, arguments };
        kernel.check_reductions().map(|()| kernel)
    }

    fn check_reductions(&self) -> Result<(), Diagnostic> {
        let (body, fields) = (&self.function.function().body, &self.request.signature.fields);
        let written = |(argument, pattern): (&Argument, &Pattern)| match (argument, pattern) {
            (Argument::Field { index, .. }, Pattern::Bind(local))
                if fields[*index].is_writable() =>
            {
                Some((*index, *local))
            }
            _ => None,
        };
        let (indices, locals): (Vec<_>, Vec<_>) =
            self.arguments.iter().zip(&body.parameters).filter_map(written).unzip();
        for (&index, &local) in indices.iter().zip(&locals) {
            if let Role::Reduce(_) = fields[index].role
                && let Some(other) = dependent(body, local, &locals)
            {
                let [name, other] = [local, other].map(|it| &body.locals[it].name);
                return problem(
                    gigabind_codegen::Place::Field(index, Some("reduce")),
                    format!(
                        "`{other}` depends on `{name}`, which starts afresh for each item and is no running result"
                    ),
                    "for a value with its position, reduce one struct with a function of your own; for running sums, use a scan",
                );
            }
        }
        Ok(())
    }

    fn lower<'a>(
        &self,
        items: &'a Items,
        purpose: Purpose,
    ) -> Result<(Lowerer<'a>, Signature), Problem> {
        let mut facts = Facts::default();
        loop {
            let (mut signature, mut lowerer) = (
                self.request.renamed(),
                Lowerer { purpose, facts: facts.clone(), ..Lowerer::new(items) },
            );
            let outcome = lowerer.begin_kernel(self, &mut signature).and_then(|values| {
                lowerer.finish_function(&self.function, self.generics.clone(), values)
            });
            if let Err(Halt::Refused(problem)) = outcome {
                return Err(problem);
            } else if lowerer.facts == facts {
                lowerer.code.drop_last_barriers();
                return Ok((lowerer, signature));
            }
            facts = lowerer.facts;
        }
    }
}

impl Lowerer<'_> {
    /// Begins `fn kernel()`, and gives the value of each argument.
    fn begin_kernel(&mut self, kernel: &Kernel, signature: &mut Signature) -> Result<Vec<Value>> {
        let Kernel { request, elements, arguments, .. } = kernel;
        for (field, element) in signature.fields.iter().zip(elements) {
            self.code.taken.insert(field.name.clone());
            self.adopt(element, &field.ty);
        }
        for ((field, element), binding) in
            signature.fields.iter_mut().zip(elements).zip(&request.bindings)
        {
            if let Some(reduction) = binding.reduction {
                field.role = Role::Reduce(self.reduction(&binding.name, reduction, element)?);
            }
        }
        self.team = arguments.contains(&Argument::Team).then(Team::default);
        match arguments
            .iter()
            .zip(&kernel.function.function().signature.parameters)
            .find(|it| *it.0 == Argument::Group)
        {
            Some((_, group)) => self.begin_workgroup_kernel(&group.ty.substitute(&kernel.generics)),
            None => self.code.push("fn kernel() {"),
        }
        self.declare_steps();
        self.code.effects_before_kernel = self.code.effects;
        let mut row_lengths = HashMap::new();
        for ((field, element), binding) in
            signature.fields.iter().zip(elements).zip(&request.bindings)
        {
            // The last row of a workgroup kernel may be short.
            let may_be_short = self.group.is_some() && field.role == Role::Rows;
            let mut length =
                |call: String| Atom { is_trusted: true, ..self.pure(call, Prim::Usize) };
            let columns = Self::row_length(field).map(|call| match binding.constant_extent {
                _ if may_be_short => length(call),
                Some(len) if len <= u32::MAX.into() => Atom::index(len as usize),
                _ => row_lengths.entry(&binding.extent).or_insert_with(|| length(call)).clone(),
            });
            let suffix = if field.role == (Role::Whole { rows: true }) && !field.is_writable() {
                "rows"
            } else {
                "len"
            };
            let len = field.role.is_table().then(|| length(format!("{}_{suffix}()", field.name)));
            self.fields.push(ViewField {
                field: field.clone(),
                element: element.clone(),
                len,
                columns,
            });
        }
        let value = |it: &Argument| match *it {
            Argument::Field { index, is_borrowed } => self.field_value(index, is_borrowed),
            _ => Ok(Value::View(None)),
        };
        arguments.iter().map(value).collect()
    }

    fn field_value(&mut self, index: usize, is_borrowed: bool) -> Result<Value> {
        let ViewField { field, element, len, columns } = &self.fields[index];
        let slice = |len: &Option<Atom>| {
            Value::Slice(Box::new(Slice::whole(
                Origin::Field(index, None),
                len.clone().unwrap_or(Atom::index(0)),
            )))
        };
        Ok(match field.role {
            Role::Parameter if self.group.is_some() && element.prim() == Some(Prim::Bool) => {
                self.pure(format!("{} != 0u", field.name), Prim::Bool).into()
            }
            Role::Scalar if self.group.is_some() => {
                self.broadcast(Atom::unknown(field.name.clone(), element.clone()))?.into()
            }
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
        })
    }

    fn reduction(
        &mut self,
        name: &str,
        (function, identity): (Id, Id),
        element: &Ty,
    ) -> Result<Reduction> {
        let (combine, identity) = (self.item_of(function)?, self.item_of(identity)?);
        if let (Item::Function(combine), Item::Constant(ty, identity)) = (&*combine, &*identity)
            && let (signature, mut generics) =
                (&combine.signature, vec![None; combine.signature.generics.len()])
            && let [a, b] = &signature.parameters[..]
            && [&a.ty, &b.ty, &signature.result, ty]
                .into_iter()
                .all(|it| it.fits(element, &mut generics))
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
