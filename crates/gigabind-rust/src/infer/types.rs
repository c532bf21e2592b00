//! Types and signatures, as they are written.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{
    FnArg, GenericArgument, Path, PathArguments, ReceiverKind, ReturnType, Type, TypeParamBound,
};

use super::Checker;
use crate::front::names::Known;
use crate::front::path_key;
use crate::front::scope::Meaning;
use crate::ir::{Constant, Item, Kind, Parameter, Prim, Signature, Stages, Ty, View};
use crate::stop::{Result, mistyped, refuse};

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
        // The implicit parameters of a built-in method are no part of its signature.
        let (first, mut parameters) =
            (if self.is_builtin() { self.generics.len() } else { 0 }, Vec::new());
        self.declare_generics(&syntax.generics)?;
        self.is_in_parameters = true;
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
        self.is_in_parameters = false;
        let (result, generics) = (
            self.result_type(&syntax.output)?.unwrap_or_else(Ty::unit),
            self.generics[first..].to_vec(),
        );
        Ok(Signature {
            name: syntax.ident.unraw().to_string(),
            generics,
            parameters,
            result,
            is_constant: false,
            of_trait: None,
        })
    }

    pub(super) fn result_type(&mut self, syntax: &ReturnType) -> Result<Option<Ty>> {
        if let ReturnType::Type(_, ty) = syntax { self.ty(ty).map(Some) } else { Ok(None) }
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
            Type::ImplTrait(it) if self.is_in_parameters => self.anonymous_generic(it)?,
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
        let name = path_key(path);
        self.aliases.iter().rfind(|it| name == it.0).map(|it| it.1.clone())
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
                    self.scope.audit.borrow_mut().declared(path, id, &it.generics);
                    return Ok(Kind::Declared(id, it.name.clone())
                        .of(self.instantiate(last, &it.generics)?));
                }
                _ => return mistyped(path, "this is no type"),
            },
        };
        let lengths: &[bool] = match ty.kind {
            Kind::View(View::Team | View::Lane) => &[],
            Kind::View(View::Item) => &[true],
            Kind::View(View::Group) => &[true; 3],
            Kind::View(View::PerLane) => &[false, true, true, true],
            Kind::View(View::Halo | View::Image) | Kind::Vector if ty.args.is_empty() => {
                &[false, true]
            }
            Kind::View(_) | Kind::Option | Kind::Iter(_) => &[false],
            Kind::Complex if ty.args.is_empty() => {
                let part = self.arguments(&last.arguments, &[false], has_views)?.pop();
                return Ok(Kind::Complex.of_len(part.unwrap_or_else(|| self.fresh()), 2));
            }
            _ => return Ok(ty),
        };
        let (mut args, default) = (
            self.arguments(&last.arguments, lengths, has_views)?,
            1 + u32::from(ty.kind == Kind::View(View::Image)),
        );
        while args.len() < lengths.len() {
            args.push(if lengths[args.len()] { Kind::Len(default).into() } else { self.fresh() });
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
