//! The `GpuBindings` implementation.

use gigabind_codegen::{Access, Reduction, Role, Scalar, TextureType, Type};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, DeriveInput, Ident, Path};

use super::field::{FieldModel, Holder};
use super::instance::{Instance, substitute};
use super::model::Model;
use crate::element::assert_meaning;

const BOOL: Type = Type::Scalar(Scalar::Bool);

/// `sources` and `host` are expressions for what `LazyKernel` takes.
pub(super) fn implementation(
    krate: &Path,
    model: &Model,
    instance: &Instance,
    (sources, host): (TokenStream, TokenStream),
    wgsl: &str,
) -> TokenStream {
    let DeriveInput { ident, generics, .. } = model.item;
    let lifetimes = generics.lifetimes();
    let (_, arguments, conditions) = generics.split_for_impl();
    let target = substitute(quote!(#ident #arguments #conditions), &instance.choice);

    let fields = instance.elements.iter().zip(&instance.signature.fields);
    let meanings = fields
        .filter(|(_, it)| it.ty != BOOL)
        .map(|(element, it)| assert_meaning(krate, element, &it.ty));
    let signature = signature(krate, instance);
    let (inspect, reborrow) =
        (arguments_of(krate, model, instance, false), arguments_of(krate, model, instance, true));
    quote! {
        #(#meanings)*
        #[automatically_derived]
        impl<#(#lifetimes),*> #krate::GpuBindings for #target {
            const WGSL: &'static ::core::primitive::str = #wgsl;
            fn __kernel() -> &'static #krate::__private::LazyKernel {
                static KERNEL: #krate::__private::LazyKernel =
                    #krate::__private::LazyKernel::new(|| #signature, || #sources, #host);
                &KERNEL
            }
            fn __inspect(&self) -> #krate::__private::Arguments<'_> { #inspect }
            fn __reborrow(&mut self) -> #krate::__private::Arguments<'_> { #reborrow }
        }
    }
}

/// An implementation for a build that fails, which only keeps one mistake to one error.
pub(super) fn stand_in(krate: &Path, item: &DeriveInput) -> TokenStream {
    let ident = &item.ident;
    let (parameters, arguments, conditions) = item.generics.split_for_impl();
    quote! {
        impl #parameters #krate::GpuBindings for #ident #arguments #conditions {
            const WGSL: &'static ::core::primitive::str = "";
            fn __kernel() -> &'static #krate::__private::LazyKernel { ::core::unreachable!() }
            fn __inspect(&self) -> #krate::__private::Arguments<'_> { ::core::unreachable!() }
            fn __reborrow(&mut self) -> #krate::__private::Arguments<'_> { ::core::unreachable!() }
        }
    }
}

/// An expression that builds the signature again at run time.
fn signature(krate: &Path, Instance { signature, elements, choice }: &Instance) -> TokenStream {
    let private = quote!(#krate::__private);
    let describe = |spelled: &syn::Type, ty: &Type| match *ty == BOOL {
        true => quote!(#private::BOOL),
        false => quote_spanned!(spelled.span()=> <#spelled as #krate::GpuType>::describe()),
    };
    let fields = signature.fields.iter().zip(elements).map(|(field, element)| {
        let (name, ty, role) =
            (&field.name, describe(element, &field.ty), role(&private, &field.role));
        let access = variant(&field.access);
        let (out_of_range, axes) = (variant(&field.out_of_range), field.axes);
        quote!(#private::Field {
            out_of_range: #private::OutOfRange::#out_of_range,
            axes: #axes,
            ..#private::Field::new(#name, #ty, #role, #private::Access::#access)
        })
    });
    let aliases = signature.aliases.iter().zip(choice).map(|((name, ty), (_, spelled))| {
        let ty = describe(spelled, ty);
        quote!((::core::convert::From::from(#name), #ty))
    });
    let optional = |value: Option<TokenStream>| match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    };
    let (name, fast_math) = (&signature.name, signature.fast_math);
    let skips_zero_init = signature.skips_zero_init;
    let entry =
        optional(signature.entry.as_ref().map(|entry| quote!(::core::convert::From::from(#entry))));
    let shape = optional(signature.shape.map(|shape| quote!(#shape)));
    quote! {
        #private::Signature {
            name: ::core::convert::From::from(#name),
            fields: ::core::convert::From::from([#(#fields),*]),
            entry: #entry,
            shape: #shape,
            aliases: ::core::convert::From::from([#(#aliases),*]),
            binds_by_position: false,
            fast_math: #fast_math,
            skips_zero_init: #skips_zero_init,
        }
    }
}

/// The name of an enum's variant that has no fields.
pub(super) fn variant(value: &impl std::fmt::Debug) -> Ident {
    format_ident!("{}", format!("{value:?}"))
}

fn role(private: &TokenStream, role: &Role) -> TokenStream {
    let (name, payload) = match role {
        Role::Whole { rows } => (quote!(Whole), quote!({ rows: #rows })),
        Role::Ragged { offsets } => (quote!(Ragged), quote!({ offsets: #offsets })),
        Role::Texture(TextureType { format, axes }) => {
            let format = variant(format);
            (
                quote!(Texture),
                quote!((#private::TextureType { format: #private::Format::#format, axes: #axes })),
            )
        }
        Role::Halo(edge) => {
            let edge = variant(edge);
            (quote!(Halo), quote!((#private::Edge::#edge)))
        }
        Role::Reduce(Reduction::Custom { function, identity }) => (
            quote!(Reduce),
            quote!((#private::Reduction::Custom {
                function: ::core::convert::From::from(#function),
                identity: ::core::convert::From::from(#identity),
            })),
        ),
        Role::Reduce(built_in) => {
            let built_in = variant(built_in);
            (quote!(Reduce), quote!((#private::Reduction::#built_in)))
        }
        plain => {
            let plain = variant(plain);
            (quote!(#plain), quote!())
        }
    };
    quote!(#private::Role::#name #payload)
}

/// A body that lists the fields' data, borrowed mutably where `is_mutable` allows and the field needs it.
fn arguments_of(krate: &Path, model: &Model, instance: &Instance, is_mutable: bool) -> TokenStream {
    let this = Ident::new("self", Span::call_site());
    // These come first, as one may ask for the shape of an array that is then borrowed mutably.
    let mut extents = TokenStream::new();
    let arguments = model.fields.iter().enumerate().map(|(index, field)| {
        let (ident, element) = (&field.ident, &instance.elements[index]);
        let writes = is_mutable && field.access != Access::Read;
        let mutability = writes.then(|| quote!(mut));
        let through = (!matches!(
            field.holder,
            Holder::Value | Holder::AnySlice | Holder::Shaped { is_reference: false, .. }
        ))
        .then(|| quote!(*));
        let constructor = match (field.holder, writes) {
            _ if let Role::Texture(TextureType { format, axes }) = field.role => {
                let format = variant(&format);
                quote!(texture::<#krate::formats::#format, #axes>)
            }
            _ if field.role == Role::Sampler => quote!(sampler),
            _ if instance.signature.fields[index].ty == BOOL => quote!(flag),
            (Holder::Value | Holder::Reference, false) => quote!(value::<#element>),
            (Holder::Value | Holder::Reference, true) => quote!(value_mut::<#element>),
            (Holder::Shaped { .. }, false) => quote!(shaped::<#element, _>),
            (Holder::Shaped { .. }, true) => quote!(shaped_mut::<#element, _>),
            _ if field.role == Role::List => quote!(list::<#element>),
            (_, true) if field.role == Role::Append => quote!(vector::<#element>),
            (_, false) => quote!(array::<#element>),
            (_, true) => quote!(array_mut::<#element>),
        };
        let extent = extent(krate, &this, field, model).map(|value| {
            let name = format_ident!("extent{index}", span = Span::mixed_site());
            extents.extend(quote!(let #name = #value;));
            quote!(.with_extent(#name))
        });
        quote_spanned! {field.ty.span()=>
            #krate::__private::Argument::#constructor(&#mutability #through #this.#ident) #extent
        }
    });
    let arguments = Vec::from_iter(arguments);
    quote!(#extents ::core::convert::From::from([#(#arguments),*]))
}

/// The value of `rows` or `halo`, with the fields that it names in scope.
fn extent(krate: &Path, this: &Ident, field: &FieldModel, model: &Model) -> Option<TokenStream> {
    let expression = field.extent()?;
    let mut inputs = field.extent_inputs(&model.fields);
    inputs.sort_by_key(|(name, _)| name.to_string());
    inputs.dedup_by_key(|(name, _)| name.to_string());
    let bindings = inputs.iter().map(|(name, input)| {
        let (ident, prefix) = match input.holder {
            Holder::Reference => (&input.ident, quote!(*)),
            Holder::Shaped { .. } => (&input.ident, quote!(&)),
            _ => (&input.ident, quote!()),
        };
        quote!(let #name = #prefix #this.#ident;)
    });
    let span = expression.span();
    let expression = super::extent::checked(krate, syn::parse2(expression).ok()?);
    // The span makes rustc point at the expression if its value is no integer.
    Some(quote_spanned!(span=> {
        use #krate::__private::extent as __extent;
        __extent(|| {
            #[allow(unused_imports, reason = "only some expressions need it")]
            use #krate::__private::AnyOperands as _;
            #(#bindings)*
            #[allow(unused_parens, clippy::needless_question_mark, reason = "the operators became calls")]
            ::core::option::Option::Some(#expression)
        })
    }))
}

/// Has the compiler give its own warning for each of the `unused` fields, which the code above reads.
pub(super) fn unused_warnings(model: &Model, unused: &[usize]) -> Option<TokenStream> {
    fn allowed(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
        attributes.iter().filter(|it| it.path().is_ident("allow"))
    }
    let fields: Vec<_> = unused.iter().map(|&index| &model.fields[index]).collect();
    let (name, of_struct) = (&model.item.ident, allowed(&model.item.attrs));
    let members = fields.iter().map(|FieldModel { ident, attributes, .. }| {
        let allowed = allowed(attributes);
        // The compiler says nothing of a field that ends in a macro's own tokens.
        quote_spanned!(ident.span()=> #(#allowed)* #ident: __Unused)
    });
    let idents = fields.iter().map(|field| &field.ident);
    (!fields.is_empty()).then(|| {
        quote! {
            #(#of_struct)*
            const _: () = {
                struct __Unused;
                struct #name { #(#members),* }
                let _ = #name { #(#idents: __Unused),* };
            };
        }
    })
}
