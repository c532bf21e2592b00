//! Recognises the arrays that know their shape, ndarray's and image's, by the names of their types.

use syn::parse_quote;

use crate::element::{bare, last_segment, type_arguments};

pub(super) struct Shaped {
    pub element: syn::Type,
    /// Zero if only the value knows.
    pub axes: usize,
    /// Whether it is a view through which the elements can be written.
    pub is_mutable: bool,
}

/// A path that starts in the user's own crate, such as `self::GrayImage`, is never one.
pub(super) fn recognise(ty: &syn::Type) -> Option<Shaped> {
    let syn::Type::Path(it) = bare(ty) else { return None };
    let (first, last) = (it.path.segments.first()?, it.path.segments.last()?);
    if ["self", "super", "crate"].iter().any(|own| first.ident == own) {
        return None;
    }
    let (name, arguments) = (last.ident.to_string(), type_arguments(last));
    let image = pixel(&name, &arguments).filter(|_| cfg!(feature = "image"));
    let image = image.map(|element| Shaped { element, axes: 2, is_mutable: false });
    image.or_else(|| ndarray(&name, &arguments).filter(|_| cfg!(feature = "ndarray")))
}

/// `Array2<T>`, `ArrayViewD<T>`, `ArrayRef<T, Ix3>` and the like.
fn ndarray(name: &str, arguments: &[&syn::Type]) -> Option<Shaped> {
    const FAMILIES: [&str; 6] =
        ["ArrayViewMut", "ArrayView", "ArrayRef", "ArcArray", "CowArray", "Array"];
    let suffix = FAMILIES.iter().find_map(|family| name.strip_prefix(family))?;
    let (element, axes) = match (suffix, arguments) {
        ("D", [element]) => (element, 0),
        ("", [element, dimension]) => {
            let dimension = last_segment(dimension)?.ident.to_string();
            (element, dimension.trim_start_matches("Ix").parse().unwrap_or(0))
        }
        (digit, [element]) => (element, digit.parse().ok()?),
        _ => return None,
    };
    Some(Shaped { element: (*element).clone(), axes, is_mutable: name.starts_with("ArrayViewMut") })
}

/// The element that stands for a pixel of this type of image.
fn pixel(name: &str, arguments: &[&syn::Type]) -> Option<syn::Type> {
    let (color, channel): (String, syn::Type) = match (name, arguments) {
        ("ImageBuffer", [pixel, _]) => {
            let pixel = last_segment(pixel)?;
            (pixel.ident.to_string(), (*type_arguments(pixel).first()?).clone())
        }
        (_, []) if let Some(color) = name.strip_suffix("32FImage") => {
            (color.to_owned(), parse_quote!(f32))
        }
        (_, []) => (name.strip_suffix("Image")?.to_owned(), parse_quote!(u8)),
        _ => return None,
    };
    Some(match &*color {
        "Luma" | "Gray" => channel,
        "LumaA" | "GrayAlpha" => parse_quote!([#channel; 2]),
        "Rgb" => parse_quote!([#channel; 3]),
        "Rgba" => parse_quote!([#channel; 4]),
        _ => return None,
    })
}
