//! The names of `core`, glam, num-complex and gigabind that a kernel may use with no `#[gpu]` on them.
//!
//! They are recognised by their spelling, and the [audit](super::audit) has rustc confirm each one.

use syn::Path;

use super::Crates;
use crate::ir::{Kind, Prim, Ty, View};
use crate::stop::{Result, refuse};

pub(crate) enum Known {
    /// One that takes arguments comes without them.
    Type(Ty),
    /// A built-in function, and the path of its module.
    Function(&'static str),
    /// `Vec3::new` and so on, under its short name.
    Constructor(Ty),
    /// One of `f32::consts`, with its type if the path has that.
    FloatConstant(Option<Prim>),
    /// `None` or `Some`.
    Variant(usize),
}

#[rustfmt::skip]
const VIEWS: [View; 11] = [
    View::Halo, View::Rows, View::Scatter, View::Atomic, View::Unordered, View::Image, View::Team, View::Item, View::Group,
    View::Lane, View::PerLane,
];

/// The traits of `std::ops` that a module may implement for kernels. All but the last two also have an `Assign` form.
const OPERATORS: [&str; 12] =
    ["Add", "Sub", "Mul", "Div", "Rem", "BitAnd", "BitOr", "BitXor", "Shl", "Shr", "Neg", "Not"];

const FUNCTIONS: [(&str, &str); 5] =
    [("swap", "mem"), ("replace", "mem"), ("min", "cmp"), ("max", "cmp"), ("from_fn", "array")];

/// `E` is left out, as programs have an `E` of their own more often than they import this one.
#[rustfmt::skip]
const FLOAT_CONSTANTS: [&str; 18] = [
    "PI", "TAU", "SQRT_2", "LN_2", "LN_10", "LOG2_E", "LOG10_E", "LOG2_10", "LOG10_2", "FRAC_1_PI", "FRAC_2_PI",
    "FRAC_2_SQRT_PI", "FRAC_1_SQRT_2", "FRAC_PI_2", "FRAC_PI_3", "FRAC_PI_4", "FRAC_PI_6", "FRAC_PI_8",
];

pub(crate) const NO_HEAP: &str = "use an array of fixed length, or pass the data in a field";
pub(crate) const NO_TEXT: &str = "work on bytes, such as `b'a'` and `&[u8]`";

/// What `path` means, unless it is the user's own item.
pub(crate) fn known(path: &Path, crates: Crates) -> Result<Option<Known>> {
    let words = Vec::from_iter(path.segments.iter().map(|it| it.ident.to_string()));
    let Some((name, modules)) = words.split_last() else { return Ok(None) };
    let is_in = |module: &str| modules.iter().any(|it| it == module);
    let is_std = modules.first().is_some_and(|it| matches!(&**it, "std" | "core" | "alloc"));
    let (is_bare, name) = (modules.is_empty(), &**name);
    let view = VIEWS.into_iter().find(|it| format!("{it:?}") == name);
    let function = FUNCTIONS
        .into_iter()
        .find(|it| it.0 == name && modules.last().is_some_and(|last| last == it.1));
    let glam = (is_in("glam") || is_bare && crates.glam).then(|| glam_item(name)).flatten();
    let is_in_num =
        is_in("num_complex") || crates.num_complex && modules.first().is_some_and(|it| it == "num");
    let complex =
        (is_in_num || is_bare && crates.num_complex).then(|| complex_type(name)).flatten();
    Ok(Some(match name {
        _ if let Some(prim) = Prim::named(name) => Known::Type(prim.into()),
        _ if let Some(item) = glam => item,
        _ if let Some(ty) = complex => Known::Type(ty),
        _ if let Some(view) = view.filter(|_| is_bare || is_in("view")) => {
            Known::Type(Kind::View(view).into())
        }
        _ if (is_bare || is_in("formats"))
            && Ty::from(Kind::Format(name.to_owned())).texel().is_some() =>
        {
            Known::Type(Kind::Format(name.to_owned()).into())
        }
        _ if let Some((_, module)) = function => Known::Function(module),
        _ if is_in("consts") && name == "E"
            || (is_bare || is_in("consts")) && FLOAT_CONSTANTS.contains(&name) =>
        {
            Known::FloatConstant(modules.iter().find_map(|it| Prim::named(it)))
        }
        _ if is_in("glam") || is_bare && crates.glam && matches!(name, "Mat3A" | "BVec3A") => {
            let help = "of glam, a kernel has `Vec2` to `Vec4`, their `D`, `I`, `U` and `B` forms, `Vec3A`, `Mat2` to `Mat4` and `Quat`";
            return refuse(path, format!("a kernel cannot use `{name}`"), help);
        }
        "Ordering" if is_bare || is_in("cmp") => Known::Type(Kind::Ordering.into()),
        _ if !is_bare && !is_std => return Ok(None),
        "Option" => Known::Type(Kind::Option.into()),
        "Vec" => Known::Type(Kind::View(View::Vec).into()),
        "None" => Known::Variant(0),
        "Some" => Known::Variant(1),
        _ => {
            let help = match name {
                "isize" => "use `i32` or `i64`",
                "u128" | "i128" => "use integers of 64 bits or fewer",
                "char" | "str" | "String" => NO_TEXT,
                "Box" | "Rc" | "Arc" | "HashMap" | "HashSet" | "BTreeMap" | "VecDeque" => NO_HEAP,
                "Result" | "Ok" | "Err" => "use an `Option`, or end the job with `panic!`",
                "Default" => "write the value out",
                "drop" => "remove the call",
                _ if is_std => {
                    "of the standard library, a kernel has numbers, arrays, slices, `Option` and iterators"
                }
                _ => return Ok(None),
            };
            return refuse(path, format!("a kernel cannot use `{name}`"), help);
        }
    }))
}

/// The method of the operator whose trait `path` names, such as `add_assign`.
pub(crate) fn operator_method(path: &Path) -> Option<String> {
    let name = path.segments.last()?.ident.to_string();
    OPERATORS
        .contains(&name.trim_end_matches("Assign"))
        .then(|| name.replace("Assign", "_assign").to_lowercase())
}

fn complex_type(name: &str) -> Option<Ty> {
    match name {
        "Complex" => Some(Kind::Complex.into()),
        "Complex32" => Some(Kind::Complex.of_len(Prim::F32, 2)),
        "Complex64" => Some(Kind::Complex.of_len(Prim::F64, 2)),
        _ => None,
    }
}

fn glam_item(name: &str) -> Option<Known> {
    match name {
        "Vec3A" => return Some(Known::Type(Kind::Vec3A.of_len(Prim::F32, 3))),
        "vec3a" => return Some(Known::Constructor(Kind::Vec3A.of_len(Prim::F32, 3))),
        _ => {}
    }
    let (family, len) = name.split_at_checked(name.len().checked_sub(1)?)?;
    let len = len.parse().ok().filter(|it| (2..=4).contains(it));
    let element = match &*family.to_lowercase() {
        "qua" if name == "Quat" => return Some(Known::Type(Kind::Quat.of_len(Prim::F32, 4))),
        "mat" if family == "Mat" => {
            return Some(Known::Type(
                Kind::Matrix.of_len(Kind::Vector.of_len(Prim::F32, len?), len?),
            ));
        }
        "vec" => Prim::F32,
        "dvec" => Prim::F64,
        "uvec" => Prim::U32,
        "ivec" => Prim::I32,
        "bvec" => Prim::Bool,
        _ => return None,
    };
    let vector = Kind::Vector.of_len(element, len?);
    match vector.to_string() {
        spelled if spelled == name => Some(Known::Type(vector)),
        spelled => (spelled.to_lowercase() == name).then_some(Known::Constructor(vector)),
    }
}

/// The type that a path such as `Vec3::new` or `f32::MAX` starts with. Rust's naming rules tell it from a module.
pub(crate) fn owner_of(path: &Path) -> Option<Path> {
    let owner = path.segments.iter().nth_back(1)?.ident.to_string();
    let is_type = owner.starts_with(char::is_uppercase)
        || Prim::named(&owner).is_some()
        || matches!(&*owner, "isize" | "u128" | "i128" | "char");
    let segments = path.segments.iter().take(path.segments.len() - 1).cloned();
    is_type.then(|| Path { leading_colon: path.leading_colon, segments: segments.collect() })
}

/// `path` with no generic arguments.
pub(crate) fn plain(path: &Path) -> Path {
    let mut plain = path.clone();
    plain.segments.iter_mut().for_each(|it| it.arguments = syn::PathArguments::None);
    plain
}
