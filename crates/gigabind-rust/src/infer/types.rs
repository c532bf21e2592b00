//! Types and signatures, as they are written.

use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{
    FnArg, GenericArgument, GenericParam, Path, PathArguments, ReceiverKind, ReturnType, Type,
    TypeParamBound,
};

use super::Checker;
use crate::front::names::Known;
use crate::front::scope::Meaning;
use crate::ir::{
    Bound, Constant, Generic, Item, Kind, Parameter, Prim, Signature, Stages, Ty, View,
};
use crate::stop::{Result, mistyped, refuse};

/// The bounds that give a type no operation of its own.
const MARKERS: [&str; 9] =
    ["Copy", "Clone", "Debug", "Sized", "Send", "Sync", "GpuType", "PartialEq", "PartialOrd"];

impl Checker<'_> {
    pub(crate) fn signature(&mut self, syntax: &syn::Signature) -> Result<Signature> {
        if syntax.asyncness.is_some()
            || syntax.abi.is_some()
            || matches!(syntax.safety, syn::Safety::Unsafe(_))
        {
            return refuse(
                &syntax.ident,
                "a kernel's function cannot be `async`, `unsafe` or `extern`",
                "remove that",
            );
        }
        let (generics, mut parameters) = (self.generics(&syntax.generics)?, Vec::new());
        for input in &syntax.inputs {
            let (name, ty) = match input {
                FnArg::Typed(it) => {
                    let name = if let syn::Pat::Ident(it) = &*it.pat {
                        it.ident.unraw().to_string()
                    } else {
                        String::new()
                    };
                    (name, self.ty(&it.ty)?)
                }
                FnArg::Receiver(it) => {
                    let own =
                        self.type_path(&syn::Ident::new("Self", it.self_token.span).into())?;
                    let ty = match &it.kind {
                        ReceiverKind::Reference(_, _, mutability) => {
                            Kind::reference(mutability.is_some()).of([own])
                        }
                        ReceiverKind::Typed(_, ty) => self.ty(ty)?,
                        _ => own,
                    };
                    ("self".to_owned(), ty)
                }
            };
            parameters.push(Parameter { name, ty });
        }
        let result = self.result_type(&syntax.output)?.unwrap_or_else(Ty::unit);
        Ok(Signature { name: syntax.ident.unraw().to_string(), generics, parameters, result })
    }

    pub(super) fn result_type(&mut self, syntax: &ReturnType) -> Result<Option<Ty>> {
        if let ReturnType::Type(_, ty) = syntax { self.ty(ty).map(Some) } else { Ok(None) }
    }

    fn generics(&mut self, syntax: &syn::Generics) -> Result<Vec<Generic>> {
        const LIFETIMES: &str = "a kernel's lifetimes cannot have bounds";
        let (mut generics, mut bounds) = (Vec::new(), Vec::new());
        for parameter in &syntax.params {
            let (ident, bound) = match parameter {
                GenericParam::Lifetime(it) if it.bounds.is_empty() => continue,
                GenericParam::Lifetime(it) => return refuse(it, LIFETIMES, "remove the bound"),
                GenericParam::Const(it) if self.ty(&it.ty)?.prim() == Some(Prim::Usize) => {
                    (&it.ident, Bound::Length)
                }
                GenericParam::Const(it) => {
                    return refuse(
                        &it.ty,
                        "a kernel's const parameter is a `usize`",
                        "pass other values as arguments",
                    );
                }
                GenericParam::Type(it) => {
                    bounds.extend(it.bounds.iter().map(|bound| (it.ident.to_string(), bound)));
                    (&it.ident, Bound::Any)
                }
            };
            generics.push(Generic { name: ident.to_string(), bound });
        }
        for predicate in syntax.where_clause.iter().flat_map(|it| &it.predicates) {
            let syn::WherePredicate::Type(it) = predicate else {
                return refuse(predicate, LIFETIMES, "remove the bound");
            };
            bounds.extend(
                it.bounds.iter().map(|bound| (it.bounded_ty.to_token_stream().to_string(), bound)),
            );
        }
        for (name, syntax) in bounds {
            let bound = self.bound(syntax)?;
            let generic = generics.iter_mut().find(|it| it.name == name);
            if let Some(generic) = generic
                .filter(|it| bound != Bound::Any && matches!(it.bound, Bound::Any | Bound::Number))
            {
                generic.bound = bound;
            }
        }
        for Generic { name, bound } in &generics {
            // The parameters of a built-in method have their types already when its body is checked.
            if self.aliases.iter().all(|it| it.0 != *name) {
                self.generic(name, *bound);
            }
        }
        Ok(generics)
    }

    pub(crate) fn generic(&mut self, name: &str, bound: Bound) {
        self.alias(name, Kind::Param(self.bounds.len() as u32, name.to_owned()).into());
        self.bounds.push(bound);
    }

    fn bound(&self, syntax: &TypeParamBound) -> Result<Bound> {
        let path = if let TypeParamBound::Trait(it) = syntax { Some(&it.path) } else { None };
        let name = path
            .and_then(|it| it.segments.last())
            .map(|it| it.ident.to_string())
            .unwrap_or_default();
        let bound = [Bound::Number, Bound::Integer, Bound::Float]
            .into_iter()
            .find(|it| format!("{it:?}") == name);
        match path.zip(bound) {
            Some((path, bound)) => {
                let audit = &mut self.scope.audit.borrow_mut();
                let private = audit.private.clone();
                audit.same_item(path, &quote!(#private::bounds));
                Ok(bound)
            }
            None if MARKERS.contains(&&*name) => Ok(Bound::Any),
            None => {
                let help = "bound it by gigabind's `Number`, `Float` or `Integer`, and take a closure as `impl Fn(…)`";
                refuse(syntax, "a kernel's type parameter cannot have this bound", help)
            }
        }
    }

    pub(crate) fn member_type(&mut self, syntax: &Type) -> Result<Ty> {
        let ty = self.type_with(syntax, false)?;
        if !ty.is_data() || ty.contains(&|it| *it == Kind::Ref) {
            return refuse(
                syntax,
                "a member of a kernel's struct holds plain data",
                "pass this as an argument of its own",
            );
        }
        Ok(ty)
    }

    pub(crate) fn ty(&mut self, syntax: &Type) -> Result<Ty> {
        self.type_with(syntax, true)
    }

    fn type_with(&mut self, syntax: &Type, has_views: bool) -> Result<Ty> {
        let mut inner = |ty| self.type_with(ty, has_views);
        Ok(match syntax {
            Type::Group(it) => inner(&it.elem)?,
            Type::Paren(it) => inner(&it.elem)?,
            Type::Reference(it) => Kind::reference(it.mutability.is_some()).of([inner(&it.elem)?]),
            Type::Slice(it) => Kind::Slice.of([inner(&it.elem)?]),
            Type::Tuple(it) => {
                Kind::Tuple.of(it.elems.iter().map(inner).collect::<Result<Vec<_>>>()?)
            }
            Type::Array(it) => Kind::Array.of([inner(&it.elem)?, self.length(&it.len)?]),
            Type::Never(_) => Kind::Never.into(),
            Type::Infer(_) => self.fresh(),
            Type::Path(it) if it.qself.is_none() => self.named_type(&it.path, has_views)?,
            Type::ImplTrait(it) if let Some(closure) = self.closure_type(it)? => closure,
            _ => {
                let help = "name a number, an array, a slice or a struct, or take a closure as `impl Fn(…)`";
                return refuse(syntax, "a kernel cannot use this type", help);
            }
        })
    }

    fn closure_type(&mut self, syntax: &syn::TypeImplTrait) -> Result<Option<Ty>> {
        let Some(TypeParamBound::Trait(bound)) = syntax.bounds.first() else { return Ok(None) };
        let Some(PathArguments::Parenthesized(it)) =
            bound.path.segments.last().map(|it| &it.arguments)
        else {
            return Ok(None);
        };
        let mut args = it.inputs.iter().map(|it| self.ty(&it.ty)).collect::<Result<Vec<_>>>()?;
        args.push(self.result_type(&it.output)?.unwrap_or_else(Ty::unit));
        Ok(Some(Kind::Closure.of(args)))
    }

    pub(crate) fn type_path(&mut self, path: &Path) -> Result<Ty> {
        self.named_type(path, true)
    }

    pub(super) fn find_alias(&self, path: &Path) -> Option<Ty> {
        let name = path.get_ident()?;
        self.aliases.iter().rfind(|it| name == &it.0).map(|it| it.1.clone())
    }

    fn named_type(&mut self, path: &Path, has_views: bool) -> Result<Ty> {
        if let Some(ty) = self.find_alias(path) {
            return Ok(ty);
        }
        let Some(last) = path.segments.last() else { return mistyped(path, "this is no type") };
        let ty: Ty = match &*last.ident.to_string() {
            "Iter" if self.is_builtin() => Kind::Iter(Stages::default()).into(),
            "Vector" if self.is_builtin() => Kind::Vector.into(),
            _ => match self.scope.resolve(path, has_views)? {
                Meaning::Known(Known::Type(ty)) => {
                    self.scope.audit.borrow_mut().builtin_type(path, &ty);
                    ty
                }
                Meaning::Item { id, ref item, .. } if let Item::Type(it) = &**item => {
                    self.scope.audit.borrow_mut().declared(path, id);
                    Kind::Declared(id, it.name.clone()).into()
                }
                _ => return mistyped(path, "this is no type"),
            },
        };
        let lengths: &[bool] = match ty.kind {
            Kind::View(View::Team) => &[],
            Kind::View(View::Item) => &[true],
            Kind::View(View::Halo) | Kind::Vector if ty.args.is_empty() => &[false, true],
            Kind::View(_) | Kind::Option | Kind::Iter(_) => &[false],
            _ => return Ok(ty),
        };
        let mut args = self.arguments(&last.arguments, lengths, has_views)?;
        while args.len() < lengths.len() {
            // A view has one axis unless it says otherwise.
            args.push(if lengths[args.len()] { Kind::Len(1).into() } else { self.fresh() });
        }
        Ok(ty.kind.of(args))
    }

    /// The generic arguments that are written. `lengths` says which are numbers.
    pub(super) fn arguments(
        &mut self,
        syntax: &PathArguments,
        lengths: &[bool],
        has_views: bool,
    ) -> Result<Vec<Ty>> {
        let PathArguments::AngleBracketed(syntax) = syntax else { return Ok(Vec::new()) };
        let written = syntax.args.iter().filter(|it| !matches!(it, GenericArgument::Lifetime(_)));
        let argument = |(argument, is_length): (&GenericArgument, &bool)| match argument {
            GenericArgument::Type(ty) if !is_length => self.type_with(ty, has_views),
            other => self.length(&syn::parse2(other.to_token_stream())?),
        };
        written.zip(lengths).map(argument).collect()
    }

    pub(super) fn length(&mut self, syntax: &syn::Expr) -> Result<Ty> {
        match syntax {
            syn::Expr::Group(it) => self.length(&it.expr),
            syn::Expr::Infer(_) => Ok(self.fresh()),
            syn::Expr::Path(it) if let Some(ty) = self.find_alias(&it.path) => Ok(ty),
            _ => match self.constant(syntax, &Prim::Usize.into())? {
                Constant::Bits(len @ 1..) => Ok(Kind::Len(len as u32).into()),
                _ => refuse(syntax, "a device has no empty arrays", "give it an element"),
            },
        }
    }
}
