//! From the spelling of an element or parameter type to its layout.

use gigabind_codegen::{Scalar, Type, fingerprint};
use gigabind_rust::Answer;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    DeriveInput, Error, Expr, ExprLit, Field, GenericArgument, Lit, Path, PathArguments,
    PathSegment,
};

use crate::lookup::{Known, crates};

/// Why a derive cannot produce its real output.
pub(crate) enum Stop {
    /// This type must describe itself first.
    Ask(Path),
    /// Nothing can; with no errors, another derive has said why.
    Failed(Vec<Error>),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(vec![error])
    }
}

pub(crate) fn fail<T>(at: impl ToTokens, message: impl std::fmt::Display) -> Result<T, Stop> {
    Err(Error::new_spanned(at, message).into())
}

/// Every value, or else the first question, or else every error.
pub(crate) fn gather<T>(
    results: impl IntoIterator<Item = Result<T, Stop>>,
) -> Result<Vec<T>, Stop> {
    let mut values = Vec::new();
    let mut errors: Option<Vec<Error>> = None;
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(Stop::Failed(more)) => errors.get_or_insert_default().extend(more),
            Err(ask) => return Err(ask),
        }
    }
    errors.map_or(Ok(values), |errors| Err(Stop::Failed(errors)))
}

/// The fields of `item`, which `derive` needs to be a struct with named fields.
pub(crate) fn named_fields<'a>(
    item: &'a DeriveInput,
    derive: &str,
) -> Result<Vec<&'a Field>, Stop> {
    match &item.data {
        syn::Data::Struct(it) if it.fields.iter().all(|field| field.ident.is_some()) => {
            Ok(it.fields.iter().collect())
        }
        syn::Data::Enum(_) if derive == "GpuType" => fail(
            &item.ident,
            format!(
                "`{derive}` needs a struct\nhelp: pass the variant's number as a `u32`, and `match` on that"
            ),
        ),
        _ => fail(
            &item.ident,
            format!("`{derive}` needs a struct with named fields, as WGSL uses the names"),
        ),
    }
}

/// `ty` without the parentheses and invisible groups that macros leave.
pub(crate) fn bare(ty: &syn::Type) -> &syn::Type {
    match ty {
        syn::Type::Group(it) => bare(&it.elem),
        syn::Type::Paren(it) => bare(&it.elem),
        _ => ty,
    }
}

/// The last segment of `ty`, if that is a path.
pub(crate) fn last_segment(ty: &syn::Type) -> Option<&PathSegment> {
    if let syn::Type::Path(it) = bare(ty) { it.path.segments.last() } else { None }
}

/// The generic arguments of `segment` that are types.
pub(crate) fn type_arguments(segment: &PathSegment) -> Vec<&syn::Type> {
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return Vec::new() };
    let arguments = arguments.args.iter();
    arguments
        .filter_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None })
        .collect()
}

pub(crate) fn resolve(ty: &syn::Type, known: &Known) -> Result<Type, Stop> {
    match bare(ty) {
        syn::Type::Array(array) => {
            let len = literal_len(&array.len)?;
            Ok(Type::array(resolve(&array.elem, known)?, len))
        }
        syn::Type::Path(it) if it.qself.is_none() => resolve_path(&it.path, known),
        _ => fail(ty, format!("this type cannot go to the GPU\nhelp: {WHAT_CAN}")),
    }
}

const WHAT_CAN: &str = "use a number, an array, or a struct with `#[derive(GpuType)]`";

const IMAGE_HELP: &str = "a buffer such as `RgbaImage` can be a field with gigabind's feature `image`, and a struct of your own with `#[derive(GpuType)]`";

fn literal_len(len: &Expr) -> Result<u32, Stop> {
    match len {
        Expr::Group(group) => literal_len(&group.expr),
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => Ok(number.base10_parse()?),
        _ => fail(
            len,
            "a derive cannot evaluate this length\n\
             help: write a number, or spell the type out with `#[gpu(as = [f32; 8])]`",
        ),
    }
}

fn resolve_path(path: &Path, known: &Known) -> Result<Type, Stop> {
    let name = path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default();
    if let Some(scalar) = Scalar::from_rust_name(&name) {
        return Ok(Type::Scalar(scalar));
    }
    if let Some(ty) = glam(&name).filter(|_| is_from_glam(path)) {
        return Ok(ty);
    }
    if let Some(part) = complex_part(path, known)? {
        return Ok(Type::array(part, 2));
    }
    let is_generic = path.segments.iter().any(|segment| !segment.arguments.is_none());
    let help = match &*name {
        "usize" => "its size differs between machines: use `u32` or `u64`",
        "isize" => "its size differs between machines: use `i32` or `i64`",
        "u128" | "i128" | "char" => "use a number of 64 bits or fewer, such as `u32`",
        "String" | "str" => "pass text as bytes, in a `#[gpu(whole)]` field of `&[u8]`",
        "Vec" | "Box" | "Arc" if is_generic => "pass a slice, as `&[T]` or `&mut [T]`",
        "GpuVec" | "PinnedVec" => {
            "use `Slice<'a, T>` or `SliceMut<'a, T>`, and pass it with `.into()`"
        }
        _ if is_generic && name.contains("Array") => {
            "ndarray's types need gigabind's feature `ndarray`"
        }
        "ImageBuffer" if is_generic => IMAGE_HELP,
        _ if is_generic => WHAT_CAN,
        _ => match known.get(path) {
            None => return Err(Stop::Ask(path.clone())),
            Some(Answer::Item(id)) if let Some(ty) = known.imports.items.layout(id) => {
                return Ok(ty);
            }
            Some(Answer::Broken) => return Err(Stop::Failed(Vec::new())),
            Some(_) if name.ends_with("Image") => IMAGE_HELP,
            Some(_) => {
                "add `#[derive(Clone, Copy, GpuType)]` and `#[repr(C)]` to it; \
                 if it is an alias, name what it stands for with `#[gpu(as = Type)]`"
            }
        },
    };
    fail(path, format!("`{name}` cannot go to the GPU\nhelp: {help}"))
}

/// The type of the parts, if `path` is one of num-complex's numbers. No struct of the user's can be generic.
fn complex_part(path: &Path, known: &Known) -> Result<Option<Type>, Stop> {
    let Some(last) = path.segments.last() else { return Ok(None) };
    let is_from_num = match path.get_ident() {
        Some(_) => crates().num_complex,
        None => path
            .segments
            .iter()
            .any(|it| it.ident == "num_complex" || it.ident == "num" && crates().num_complex),
    };
    Ok(match (&*last.ident.to_string(), &type_arguments(last)[..]) {
        ("Complex", [part]) => match resolve(part, known)? {
            float @ Type::Scalar(Scalar::F32 | Scalar::F64) => Some(float),
            _ => {
                return fail(
                    part,
                    "a complex number's parts must be `f32` or `f64`\nhelp: for others, use an array of two",
                );
            }
        },
        ("Complex32", []) if is_from_num => Some(Type::Scalar(Scalar::F32)),
        ("Complex64", []) if is_from_num => Some(Type::Scalar(Scalar::F64)),
        _ => None,
    })
}

/// The layout of the glam type of this name.
fn glam(name: &str) -> Option<Type> {
    let (scalar, shape) = match name.split_at_checked(1)? {
        ("U", shape) if shape.starts_with("Vec") => (Scalar::U32, shape),
        ("I", shape) if shape.starts_with("Vec") => (Scalar::I32, shape),
        ("D", shape) if shape.starts_with("Vec") => (Scalar::F64, shape),
        _ => (Scalar::F32, name),
    };
    let vector = |len| Type::array(Type::Scalar(scalar), len);
    Some(match shape {
        "Vec2" => vector(2),
        "Vec3" => vector(3),
        "Vec3A" if scalar == Scalar::F32 => Type::PaddedVec3,
        "Vec4" | "Quat" => vector(4),
        "Mat2" => Type::array(vector(2), 2),
        "Mat3" => Type::array(vector(3), 3),
        "Mat4" => Type::array(vector(4), 4),
        _ => return None,
    })
}

fn is_from_glam(path: &Path) -> bool {
    if path.get_ident().is_some() {
        crates().glam
    } else {
        path.segments.iter().any(|it| it.ident == "glam")
    }
}

/// Has the compiler confirm that `spelled` means the type that the derive took it for.
pub(crate) fn assert_meaning(krate: &Path, spelled: &syn::Type, taken_for: &Type) -> TokenStream {
    let expected = fingerprint::of(taken_for);
    let message = format!(
        "this type was read as `{}`, but is something else: write its full path, or `#[gpu(as = Type)]`",
        taken_for.wgsl()
    );
    quote_spanned! {spelled.span()=>
        const _: () = ::core::assert!(<#spelled as #krate::GpuType>::FINGERPRINT == #expected, #message);
    }
}
