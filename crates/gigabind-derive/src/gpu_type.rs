//! `#[derive(GpuType)]`.

use gigabind_codegen::{Member, Scalar, Struct, Type, fingerprint, reserved_name};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, Field, Ident, Path};

use crate::element::{Stop, assert_meaning, fail, gather, named_fields, resolve};
use crate::lookup::{Known, answering_macro};
use crate::options::{AS, CRATE, MARKED, NAME, Options, crate_path};

pub(crate) const TASK: &str = "element";

pub(crate) fn expand(item: &DeriveInput, known: &Known) -> TokenStream {
    let krate = crate_path(&item.attrs);
    let errors = match read(item, known) {
        Ok((layout, fields)) => {
            let (answer, implementation) =
                (describe(item, &krate, known), implement(item, &krate, layout, &fields));
            return quote!(#answer #implementation);
        }
        Err(Stop::Ask(path)) => return known.ask(TASK, &item.to_token_stream(), &krate, &[path]),
        Err(Stop::Failed(errors)) => errors,
    };
    // The build fails, so this placeholder only keeps one mistake to one error.
    let errors = errors.iter().map(syn::Error::to_compile_error);
    let answer = (!is_marked(item)).then(|| answering_macro(&item.ident, &item.vis, None));
    let ident = &item.ident;
    let stand_in = item.generics.params.is_empty().then(|| {
        quote! {
            unsafe impl #krate::GpuType for #ident {
                const FINGERPRINT: u64 = 0;
                fn describe() -> #krate::__private::Type { ::core::unreachable!() }
            }
        }
    });
    quote!(#(#errors)* #answer #stand_in)
}

/// Whether `#[gpu]` describes the struct, with its methods.
fn is_marked(item: &DeriveInput) -> bool {
    Options::parse(&item.attrs, &[NAME, CRATE, MARKED]).is_ok_and(|it| it.has(MARKED.0))
}

/// The struct's own macro, through which kernels and other structs learn of it.
fn describe(item: &DeriveInput, krate: &Path, known: &Known) -> Option<TokenStream> {
    let items =
        [syn::parse2(quote!(#[derive(GpuType)] #item)).ok().filter(|_| !is_marked(item))?];
    Some(crate::marked::answers(
        &items,
        gigabind_rust::define(known.context(krate), &items),
        |it| it.declarations,
    ))
}

/// A member as Rust has it.
struct RustMember<'a> {
    field: &'a Field,
    /// Its type, or what `as` says that stands for.
    spelled: syn::Type,
}

fn read<'a>(item: &'a DeriveInput, known: &Known) -> Result<(Struct, Vec<RustMember<'a>>), Stop> {
    let name = checked_name(&Options::parse(&item.attrs, &[NAME, CRATE, MARKED])?, &item.ident)?;
    let fields = named_fields(item, "GpuType")?;
    if !item.generics.params.is_empty() {
        return fail(
            &item.generics,
            "a `GpuType` cannot be generic\nhelp: declare one struct for each type",
        );
    }
    if fields.is_empty() {
        return fail(&item.ident, "WGSL has no empty structs\nhelp: add a member");
    }
    check_repr(item)?;
    let (members, rust): (Vec<_>, Vec<_>) =
        gather(fields.into_iter().map(|field| read_member(field, known)))?.into_iter().unzip();
    let layout = Struct { name, members };
    for (position, (member, offset)) in layout.members.iter().zip(layout.offsets()).enumerate() {
        let ident = &rust[position].field.ident;
        if layout.members[..position].iter().any(|earlier| earlier.name == member.name) {
            return fail(
                ident,
                format!("two members are named `{}`\nhelp: change one's `name`", member.name),
            );
        }
        check_hole(offset, member.ty.align(), ident, &format!("before `{}`", member.name))?;
    }
    let whole = Type::Struct(layout.clone());
    check_hole(whole.size(), whole.align(), &item.ident, "at the end")?;
    Ok((layout, rust))
}

fn read_member<'a>(field: &'a Field, known: &Known) -> Result<(Member, RustMember<'a>), Stop> {
    let options = Options::parse(&field.attrs, &[NAME, AS])?;
    let Some(ident) = &field.ident else { return Err(Stop::Failed(Vec::new())) };
    let name = checked_name(&options, ident)?;
    let spelled = options.value("as").unwrap_or_else(|| field.ty.clone());
    let ty = resolve(&spelled, known)?;
    if ty.contains(|it| *it == Type::Scalar(Scalar::Bool)) {
        return fail(
            spelled,
            "a `bool` cannot be a member, as a kernel could store any byte\nhelp: use `u8` or `u32`",
        );
    }
    if ty.contains(|it| it.size() == 0) {
        return fail(spelled, "WGSL has no empty arrays\nhelp: remove this member");
    }
    Ok((Member { name, ty }, RustMember { field, spelled }))
}

fn checked_name(options: &Options, ident: &Ident) -> Result<String, Stop> {
    let name = options.wgsl_name(ident);
    let Some(problem) = reserved_name(&name) else { return Ok(name) };
    let at = options.tokens("name").unwrap_or_else(|| quote!(#ident));
    fail(at, format!("{problem}\nhelp: give it another name in WGSL with `#[gpu(name = \"…\")]`"))
}

fn check_repr(item: &DeriveInput) -> Result<(), Stop> {
    let lists = item.attrs.iter().filter(|it| it.path().is_ident("repr"));
    let words: Vec<_> = lists
        .filter_map(|it| it.meta.require_list().ok())
        .flat_map(|it| it.tokens.clone())
        .collect();
    if let Some(packed) = words.iter().find(|word| word.to_string() == "packed") {
        return fail(
            packed,
            "a `GpuType` cannot be packed\nhelp: remove `packed`, and put larger members first",
        );
    }
    if !words.iter().any(|word| matches!(&*word.to_string(), "C" | "transparent")) {
        return fail(
            &item.ident,
            "Rust may reorder the members of this struct\nhelp: add `#[repr(C)]`",
        );
    }
    Ok(())
}

fn check_hole(end: u64, align: u64, at: impl ToTokens, location: &str) -> Result<(), Stop> {
    match end.next_multiple_of(align) - end {
        0 => Ok(()),
        hole => fail(
            at,
            format!(
                "Rust leaves a {hole}-byte hole {location}, which holds no defined value\n\
                 help: put larger members first, or fill it with a member such as `_pad: [u8; {hole}]`"
            ),
        ),
    }
}

fn implement(item: &DeriveInput, krate: &Path, layout: Struct, rust: &[RustMember]) -> TokenStream {
    let ident = &item.ident;
    let checks = rust.iter().zip(&layout.members).map(|(RustMember { field, spelled }, member)| {
        let meaning = assert_meaning(krate, spelled, &member.ty);
        let real = &field.ty;
        // A value of one type may coerce to another, and a marker of it cannot.
        let is_same = quote_spanned! {spelled.span()=>
            const _: ::core::marker::PhantomData<#spelled> = ::core::marker::PhantomData::<#real>;
        };
        quote!(#meaning #is_same)
    });
    let checks: Vec<_> = checks.collect();
    let (name, member_names) =
        (layout.name.clone(), layout.members.iter().map(|it| it.name.clone()));
    let member_names: Vec<_> = member_names.collect();
    let member_types = rust.iter().map(|member| &member.spelled);
    let ty = Type::Struct(layout);
    let (size, fingerprint) = (ty.size(), fingerprint::of(&ty));
    let has_no_holes = quote_spanned! {ident.span()=>
        const _: () = ::core::assert!(
            ::core::mem::size_of::<#ident>() as u64 == #size,
            "alignment leaves a hole in this struct: put the most aligned members first, or fill it",
        );
    };
    // Sound because the struct is `repr(C)`, each member is a `GpuType`, and together they fill it.
    quote! {
        #(#checks)*
        #has_no_holes
        #[automatically_derived]
        unsafe impl #krate::GpuType for #ident {
            const FINGERPRINT: u64 = #fingerprint;
            fn describe() -> #krate::__private::Type {
                #krate::__private::Type::structure(
                    #name,
                    [#((#member_names, <#member_types as #krate::GpuType>::describe())),*],
                )
            }
        }
    }
}
