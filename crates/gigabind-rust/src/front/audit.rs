//! Code that never runs, in which rustc confirms what each name was taken for.
//!
//! A macro sees spellings, and rustc alone knows what they mean. Each check here fails the build, on the
//! user's own token, where the two differ. The [twin](super::twin) does the same for literals and calls.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Path;

use super::Evidence;
use super::names::plain;
use crate::ir::{Bound, Constant, Generic, Id, Items, Kind, Prim, Ty, View};

#[derive(Default)]
pub(crate) struct Audit {
    /// The path of `gigabind::__private`.
    pub private: TokenStream,
    checks: Vec<TokenStream>,
    seen: HashSet<String>,
    /// The `impl` that gives each of the items' own types its id.
    declarations: TokenStream,
    /// How the code has named each of the user's types.
    spellings: HashMap<Id, Path>,
}

/// Arguments that meet the bounds of `generics`, for the checks that any would do for.
pub(super) fn samples(generics: &[Generic]) -> Vec<Ty> {
    let sample = |generic: &Generic| {
        let has_bits = generic
            .operators
            .iter()
            .any(|it| ["bit", "sh", "not"].iter().any(|start| it.method.starts_with(start)));
        match generic.bound {
            Bound::Length => Kind::Len(1).into(),
            bound if bound == Bound::Integer || has_bits => Prim::I32.into(),
            _ => Prim::F32.into(),
        }
    };
    generics.iter().map(sample).collect()
}

fn span_of(path: &Path) -> Span {
    path.segments.last().map_or_else(Span::call_site, |it| it.ident.span())
}

impl Audit {
    pub(super) fn new(krate: &Path) -> Self {
        Self { private: quote!(#krate::__private), ..Self::default() }
    }

    pub(super) fn evidence(&self) -> Evidence {
        let checks = &self.checks;
        let audit = quote! {
            #[allow(
                warnings, unused, non_local_definitions, non_snake_case, late_bound_lifetime_arguments, deprecated,
                unconditional_panic, arithmetic_overflow, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
            )]
            const _: () = { #(#checks)* };
        };
        Evidence { declarations: self.declarations.clone(), audit }
    }

    /// Adds items or statements.
    pub(crate) fn add(&mut self, check: TokenStream) {
        self.checks.push(check);
    }

    fn add_once(&mut self, check: TokenStream) {
        if !self.private.is_empty() && self.seen.insert(check.to_string()) {
            self.add(check);
        }
    }

    pub(super) fn declare(
        &mut self,
        (ident, syntax): (&Ident, &syn::Generics),
        id: Id,
        generics: &[Generic],
    ) {
        let (private, (parameters, arguments, conditions)) =
            (&self.private, syntax.split_for_impl());
        self.declarations.extend(quote! {
            #[automatically_derived]
            impl #parameters #private::Declared for #ident #arguments #conditions { const ID: ::core::primitive::u64 = #id; }
        });
        let arguments = self.sample_arguments(generics);
        self.add(quote_spanned! {ident.span()=>
            ::core::assert!(!::core::mem::needs_drop::<#ident #arguments>(), "a kernel's type cannot implement `Drop`");
        });
    }

    fn sample_arguments(&self, generics: &[Generic]) -> TokenStream {
        let arguments = samples(generics).into_iter().filter_map(|it| self.spell(&it, &|_| None));
        if generics.is_empty() { TokenStream::new() } else { quote!(<#(#arguments),*>) }
    }

    /// `path` is the user's type `id`, which has `generics`.
    pub(crate) fn declared(&mut self, path: &Path, id: Id, generics: &[Generic]) {
        let (path, private, arguments) =
            (plain(path), self.private.clone(), self.sample_arguments(generics));
        self.add_once(quote_spanned! {span_of(&path)=>
            ::core::assert!(<#path #arguments as #private::Declared>::ID == #id, "this type hides another of its name: rename one");
        });
        self.spellings.insert(id, path);
    }

    /// `ty` itself has no `member`. In a module of its own, no other trait of the user's is in scope.
    pub(super) fn no_own_member(
        &mut self,
        ty: &Ty,
        member: &Ident,
        declared: &dyn Fn(Id) -> Option<TokenStream>,
    ) {
        if let Some(ty) = self.spell(ty, declared) {
            self.add_once(quote_spanned! {member.span()=> {
                mod check {
                    struct MemberOfTheTraitAlone;
                    trait Probe { const #member: MemberOfTheTraitAlone = MemberOfTheTraitAlone; }
                    impl<T> Probe for T {}
                    const _: MemberOfTheTraitAlone = <#ty>::#member;
                }
            }});
        }
    }

    /// `path` is the built-in type `ty`, whatever its arguments.
    pub(crate) fn builtin_type(&mut self, path: &Path, ty: &Ty) {
        let (path, private) = (plain(path), self.private.clone());
        let arguments = match ty.kind {
            Kind::View(View::Halo) => quote!(<'static, u32, 1>),
            Kind::View(View::Image) => quote!(<'static, #private::formats::R32Uint, 1>),
            Kind::View(View::Item | View::Group) => quote!(<1>),
            Kind::View(View::PerLane) => quote!(<u32, 1>),
            Kind::View(View::Team | View::Lane) => quote!(),
            Kind::View(View::Vec) | Kind::Option => quote!(<u32>),
            Kind::Complex if ty.args.is_empty() => quote!(<f32>),
            Kind::View(_) => quote!(<'static, u32>),
            _ => quote!(),
        };
        let constructor = self.constructor(ty);
        let meant = self.spell(ty, &|_| None).filter(|_| !ty.args.is_empty());
        let meant = meant.unwrap_or_else(|| quote!(#constructor #arguments));
        self.add_once(
            quote_spanned!(span_of(&path)=> #private::same_type::<#path #arguments, #meant>();),
        );
    }

    /// `path` is the item of its name in `module`. rustc finds a name ambiguous if a glob gives it another meaning.
    pub(crate) fn same_item(&mut self, path: &Path, module: &TokenStream) {
        if path.leading_colon.is_some()
            && path.segments.len() == 2
            && path.segments[0].ident == "core"
        {
            return;
        }
        let (path, name) = (plain(path), path.segments.last().map(|it| &it.ident));
        let import = path.get_ident().is_none().then(|| quote!(use #path;));
        self.add_once(quote!({ #import { use #module::*; use #name as _; } }));
    }

    /// Each of `uses` is the variable that `binding` declares. A macro's hygiene or a constant of that name would
    /// make it something else.
    pub(crate) fn variable(&mut self, binding: &Ident, uses: &[Ident]) {
        self.add(quote!({ let #binding @ () = (); #(let () = #uses;)* }));
    }

    /// No trait has a `method` for `receiver`, which rustc would try before the type's own method.
    pub(crate) fn no_trait_method(&mut self, method: &Ident, receiver: &Ty) {
        if let Some(receiver) =
            self.spell(receiver, &|id| self.spellings.get(&id).map(Path::to_token_stream))
        {
            self.add_once(quote!({
                trait KernelMethod: Sized { fn #method(self) {} }
                impl<T> KernelMethod for T {}
                fn call(receiver: #receiver) { receiver.#method() }
            }));
        }
    }

    /// The constant at `path` has this type and this value.
    pub(crate) fn constant(&mut self, items: &Items, path: &Path, ty: &Ty, value: &Constant) {
        let check = self.constant_check(items, path, ty, value);
        self.add_once(check);
    }

    pub(crate) fn constant_check(
        &self,
        items: &Items,
        path: &Path,
        ty: &Ty,
        value: &Constant,
    ) -> TokenStream {
        let (span, mut tests) = (span_of(path), Vec::new());
        self.compare(items, &quote!(value), (ty, value), &mut tests);
        let spelled = self.spell(ty, &|_| Some(quote!(_)));
        let message = "a kernel would see another value: rename the constant if it hides another, or else simplify it";
        let assertion = quote_spanned!(span=> ::core::assert!(is_same, #message););
        let is_same = Ident::new("is_same", span);
        quote!(const _: () = { let value: #spelled = #path; let mut #is_same = true; #(#is_same &= #tests;)* #assertion };)
    }

    /// Adds the tests of whether `place` holds `value`.
    fn compare(
        &self,
        items: &Items,
        place: &TokenStream,
        (ty, value): (&Ty, &Constant),
        tests: &mut Vec<TokenStream>,
    ) {
        let parts = match (value, ty.prim()) {
            (Constant::Parts(parts), _) => parts,
            (Constant::Bits(bits), Some(prim)) if prim.scalar().is_float() => {
                let widen = match prim.bits() {
                    8 => quote!(.to_f32()),
                    16 => quote!(.to_f32_const()),
                    _ => quote!(),
                };
                return tests.push(match f64::from_bits(*bits).is_nan() {
                    true => quote!(#place.is_nan()),
                    false => quote!((#place #widen as f64).to_bits() == #bits),
                });
            }
            (Constant::Bits(bits), _) => return tests.push(quote!(#place as u64 == #bits)),
        };
        let slots = items.slots(ty);
        if let Kind::Declared(id, _) = ty.kind {
            let private = &self.private;
            tests.push(quote!(#private::id_of(&#place) == #id));
        }
        match (&ty.kind, &parts[..]) {
            (Kind::Option, [Constant::Bits(0), _]) => tests.push(quote!(#place.is_none())),
            (Kind::Option, [_, value]) => {
                self.compare(items, &quote!(#place.unwrap()), (&slots[1], value), tests)
            }
            (_, [discriminant]) if items.is_enum(ty) => {
                self.compare(items, place, (&slots[0], discriminant), tests)
            }
            _ => {
                let names =
                    Vec::from_iter(items.variants(ty).into_iter().flat_map(|it| it.members));
                for (slot, part) in slots.iter().zip(parts).enumerate() {
                    let number = Literal::usize_unsuffixed(slot);
                    let step = match (&ty.kind, names.get(slot)) {
                        (Kind::Array, _) => quote!([#number]),
                        (Kind::Matrix, _) => quote!(.to_cols_array_2d()[#number]),
                        (Kind::Vector | Kind::Vec3A | Kind::Quat, _) => {
                            quote!(.to_array()[#number])
                        }
                        (Kind::Complex, _) if slot == 0 => quote!(.re),
                        (Kind::Complex, _) => quote!(.im),
                        (_, Some(member)) if member.name != slot.to_string() => {
                            let name = Ident::new_raw(&member.name, Span::call_site());
                            quote!(.#name)
                        }
                        _ => quote!(.#number),
                    };
                    let column =
                        (ty.kind == Kind::Matrix).then(|| Kind::Array.of(part.0.args.clone()));
                    self.compare(
                        items,
                        &quote!(#place #step),
                        (column.as_ref().unwrap_or(part.0), part.1),
                        tests,
                    );
                }
            }
        }
    }

    /// The path of a built-in type, with no arguments.
    fn constructor(&self, ty: &Ty) -> TokenStream {
        let private = &self.private;
        let name = match &ty.kind {
            Kind::View(view) => format_ident!("{}", format!("{view:?}")),
            Kind::Option | Kind::Complex => format_ident!("{}", format!("{:?}", ty.kind)),
            _ => format_ident!("{}", ty.to_string()),
        };
        match ty.kind {
            Kind::Prim(prim) if prim.is_packed_float() => quote!(#private::#name),
            Kind::View(View::Vec) | Kind::Option | Kind::Complex => quote!(#private::#name),
            Kind::Ordering => quote!(::core::cmp::#name),
            Kind::Prim(_) => quote!(::core::primitive::#name),
            Kind::View(_) => quote!(#private::view::#name),
            Kind::Format(_) => quote!(#private::formats::#name),
            _ => quote!(#private::glam::#name),
        }
    }

    /// `ty` in tokens, if it can be named outside its function.
    pub(crate) fn spell(
        &self,
        ty: &Ty,
        declared: &dyn Fn(Id) -> Option<TokenStream>,
    ) -> Option<TokenStream> {
        let args = ty.args.iter().map(|it| self.spell(it, declared)).collect::<Option<Vec<_>>>()?;
        Some(match &ty.kind {
            Kind::Prim(_)
            | Kind::Vector
            | Kind::Vec3A
            | Kind::Matrix
            | Kind::Quat
            | Kind::Ordering
            | Kind::Format(_) => self.constructor(ty),
            Kind::Complex => {
                let (constructor, part) = (self.constructor(ty), args.first()?);
                quote!(#constructor<#part>)
            }
            Kind::Option | Kind::View(_) => {
                let constructor = self.constructor(ty);
                quote!(#constructor<#(#args),*>)
            }
            Kind::Tuple => quote!((#(#args,)*)),
            Kind::Array | Kind::Slice => quote!([#(#args);*]),
            Kind::Ref => quote!(&#(#args)*),
            Kind::Mut => quote!(&mut #(#args)*),
            Kind::Len(len) => Literal::u32_unsuffixed(*len).into_token_stream(),
            Kind::Declared(id, _) => match declared(*id)? {
                name if args.is_empty() || name.to_string() == "_" => name,
                name => quote!(#name<#(#args),*>),
            },
            _ => return None,
        })
    }
}
