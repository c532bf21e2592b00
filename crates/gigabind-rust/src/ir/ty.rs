//! The types of the subset.

use std::fmt;
use std::ops::RangeInclusive;

use gigabind_codegen::{Format, Scalar};
use nanoserde::{DeJson, SerJson};

/// A constructor and its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash, SerJson, DeJson)]
pub struct Ty {
    pub kind: Kind,
    pub args: Vec<Ty>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, SerJson, DeJson)]
pub enum Kind {
    Prim(Prim),
    Never,
    Tuple,
    /// Its arguments are the element and a length.
    Array,
    Slice,
    Ref,
    Mut,
    Option,
    /// `std::cmp::Ordering`.
    Ordering,
    /// One of glam's vectors, with the arguments of an array.
    Vector,
    /// One of glam's square matrices, as an array of columns.
    Matrix,
    /// glam's quaternion, as an array of four.
    Quat,
    /// glam's vector of three that takes the space of four, as an array of three.
    Vec3A,
    /// num-complex's number, as an array of two.
    Complex,
    /// A user's struct or enum: its id and its name. It has its generic arguments.
    Declared(u64, String),
    View(View),
    /// The format of a texture, by its name.
    Format(String),
    /// A range or an iterator. Its argument is the item.
    Iter(Stages),
    /// Its arguments are the parameters, and then the result.
    Closure,
    Len(u32),
    /// A generic parameter of the function: its position and its name.
    Param(u32, String),
    /// What inference has yet to find.
    Var(u32),
}

/// What an iterator has been through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, SerJson, DeJson)]
pub struct Stages {
    pub is_mapped: bool,
    pub is_filtered: bool,
}

/// What a kernel sees of a field, where that is no value and no slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerJson, DeJson)]
pub enum View {
    Halo,
    Rows,
    Scatter,
    Atomic,
    Unordered,
    Vec,
    /// Its arguments are the format and the number of axes.
    Image,
    Team,
    Item,
    /// Its arguments are the lanes along each axis.
    Group,
    Lane,
    /// Its arguments are the value, and those of its group.
    PerLane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerJson, DeJson)]
pub enum Prim {
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    Usize,
    F8E4m3,
    F8E5m2,
    F16,
    Bf16,
    F32,
    F64,
}

impl Prim {
    pub(crate) fn named(name: &str) -> Option<Self> {
        use Prim::*;
        let all = [
            Bool, U8, I8, U16, I16, U32, I32, U64, I64, Usize, F8E4m3, F8E5m2, F16, Bf16, F32, F64,
        ];
        all.into_iter().find(|it| it.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        if self == Self::Usize { "usize" } else { self.scalar().rust_name() }
    }

    /// How a device stores it.
    pub(crate) fn scalar(self) -> Scalar {
        match self {
            Self::Bool => Scalar::Bool,
            Self::U8 => Scalar::U8,
            Self::I8 => Scalar::I8,
            Self::U16 => Scalar::U16,
            Self::I16 => Scalar::I16,
            Self::U32 | Self::Usize => Scalar::U32,
            Self::I32 => Scalar::I32,
            Self::U64 => Scalar::U64,
            Self::I64 => Scalar::I64,
            Self::F8E4m3 => Scalar::F8E4m3,
            Self::F8E5m2 => Scalar::F8E5m2,
            Self::F16 => Scalar::F16,
            Self::Bf16 => Scalar::Bf16,
            Self::F32 => Scalar::F32,
            Self::F64 => Scalar::F64,
        }
    }

    /// The WGSL type that holds it.
    pub(crate) fn wgsl(self) -> &'static str {
        self.scalar().widened().rust_name()
    }

    pub(crate) fn bits(self) -> u32 {
        8 * self.scalar().size() as u32
    }

    pub(crate) fn is_integer(self) -> bool {
        self.scalar().integer_range().is_some()
    }

    pub(crate) fn is_signed(self) -> bool {
        *self.values().start() < 0
    }

    /// Whether it is a float that Rust can compute in.
    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether it is a float that is only stored, and computed with as an `f32`.
    pub(crate) fn is_packed_float(self) -> bool {
        self.scalar().is_packed_float()
    }

    /// The values of an integer on a device, or else those of a `bool`.
    pub(crate) fn values(self) -> RangeInclusive<i128> {
        let (least, most) = self.scalar().integer_range().unwrap_or((0, 1));
        least..=most
    }

    /// What is left of `value` in an integer's bits.
    pub(crate) fn wrap(self, value: i128) -> i128 {
        let (least, most) = self.values().into_inner();
        value.wrapping_sub(least).rem_euclid(most - least + 1) + least
    }

    /// The unsigned integer of the same width.
    pub(crate) fn unsigned(self) -> Self {
        match self {
            Self::I8 => Self::U8,
            Self::I16 => Self::U16,
            Self::I32 | Self::F32 => Self::U32,
            Self::I64 | Self::F64 => Self::U64,
            other => other,
        }
    }
}

impl From<Prim> for Ty {
    fn from(prim: Prim) -> Self {
        Kind::Prim(prim).into()
    }
}

impl From<Kind> for Ty {
    fn from(kind: Kind) -> Self {
        Self { kind, args: Vec::new() }
    }
}

impl Kind {
    pub(crate) fn of(self, args: impl IntoIterator<Item = Ty>) -> Ty {
        Ty { kind: self, args: args.into_iter().collect() }
    }

    /// An array, or one of glam's types.
    pub(crate) fn of_len(self, element: impl Into<Ty>, len: u32) -> Ty {
        self.of([element.into(), Self::Len(len).into()])
    }

    pub(crate) fn reference(is_mutable: bool) -> Self {
        if is_mutable { Self::Mut } else { Self::Ref }
    }
}

impl Ty {
    pub(crate) fn unit() -> Self {
        Kind::Tuple.into()
    }

    pub(crate) fn prim(&self) -> Option<Prim> {
        if let Kind::Prim(prim) = self.kind { Some(prim) } else { None }
    }

    pub(crate) fn is_reference(&self) -> bool {
        matches!(self.kind, Kind::Ref | Kind::Mut)
    }

    /// What lies behind all its references.
    pub(crate) fn referent(&self) -> &Self {
        if self.is_reference() { self.args[0].referent() } else { self }
    }

    /// Whether it is one of glam's vectors.
    pub(crate) fn is_vector(&self) -> bool {
        matches!(self.kind, Kind::Vector | Kind::Vec3A)
    }

    /// Whether it is an array, a complex number, or one of glam's types.
    pub(crate) fn is_sequence(&self) -> bool {
        self.is_vector()
            || matches!(self.kind, Kind::Array | Kind::Matrix | Kind::Quat | Kind::Complex)
    }

    /// The length of one of those, if that is known.
    pub(crate) fn len(&self) -> Option<u32> {
        if let Kind::Len(len) = self.args.get(1)?.kind { Some(len) } else { None }
    }

    pub(crate) fn contains(&self, test: &impl Fn(&Kind) -> bool) -> bool {
        test(&self.kind) || self.args.iter().any(|it| it.contains(test))
    }

    /// Whether a WGSL variable can hold it. A shared reference is held as a copy, which nothing can tell from the original.
    pub(crate) fn is_data(&self) -> bool {
        use Kind::{Closure, Iter, Mut, Slice, View};
        !self.contains(&|it| matches!(it, Mut | Slice | View(_) | Iter(_) | Closure))
    }

    /// The same type with `generics` in the place of its parameters.
    pub(crate) fn substitute(&self, generics: &[Self]) -> Self {
        match &self.kind {
            Kind::Param(position, _) => generics[*position as usize].clone(),
            kind => kind.clone().of(self.args.iter().map(|it| it.substitute(generics))),
        }
    }

    /// Whether it can be `actual`. This fills in the `generics` that that takes.
    pub(crate) fn fits(&self, actual: &Self, generics: &mut [Option<Self>]) -> bool {
        match self.kind {
            Kind::Param(position, _) => {
                generics[position as usize].get_or_insert_with(|| actual.clone()) == actual
            }
            _ => {
                self.kind == actual.kind
                    && self.args.len() == actual.args.len()
                    && self
                        .args
                        .iter()
                        .zip(&actual.args)
                        .all(|(own, actual)| own.fits(actual, generics))
            }
        }
    }

    /// What a kernel sees of a pixel, if this is a format.
    pub(crate) fn texel(&self) -> Option<Self> {
        let format =
            Format::ALL.into_iter().find(|it| self.kind == Kind::Format(format!("{it:?}")))?;
        let channel = Prim::named(format.channel().rust_name())?;
        Some(if format.is_single_channel() {
            channel.into()
        } else {
            Kind::Array.of_len(channel, 4)
        })
    }

    /// The same type with no references, at any depth.
    pub(crate) fn erased(&self) -> Self {
        let Self { kind, args } = self.referent();
        kind.clone().of(args.iter().map(Self::erased))
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |types: &[Ty]| Vec::from_iter(types.iter().map(Ty::to_string)).join(", ");
        match (&self.kind, &self.args[..]) {
            (Kind::Prim(prim), _) => f.write_str(prim.name()),
            (Kind::Never, _) => f.write_str("!"),
            (Kind::Tuple, parts) => write!(f, "({})", list(parts)),
            (Kind::Array, [element, len]) => write!(f, "[{element}; {len}]"),
            (Kind::Slice, [element]) => write!(f, "[{element}]"),
            (Kind::Ref, [referent]) => write!(f, "&{referent}"),
            (Kind::Mut, [referent]) => write!(f, "&mut {referent}"),
            (Kind::Option, [value]) => write!(f, "Option<{value}>"),
            (Kind::Vector, [element, len]) => match element.prim() {
                Some(Prim::F32) => write!(f, "Vec{len}"),
                Some(Prim::F64) => write!(f, "DVec{len}"),
                _ => write!(f, "{}Vec{len}", element.to_string()[..1].to_uppercase()),
            },
            (Kind::Matrix, [_, len]) => write!(f, "Mat{len}"),
            (Kind::Quat | Kind::Vec3A | Kind::Ordering, _) => write!(f, "{:?}", self.kind),
            (Kind::Complex, [part, _]) => write!(f, "Complex<{part}>"),
            (Kind::Declared(_, name) | Kind::Param(_, name) | Kind::Format(name), []) => {
                f.write_str(name)
            }
            (Kind::Declared(_, name), args) => write!(f, "{name}<{}>", list(args)),
            (Kind::View(view), []) => write!(f, "{view:?}"),
            (Kind::View(view), args) => write!(f, "{view:?}<{}>", list(args)),
            (Kind::Iter(_), [item]) => write!(f, "impl Iterator<Item = {item}>"),
            (Kind::Closure, [parameters @ .., result]) => {
                write!(f, "impl Fn({}) -> {result}", list(parameters))
            }
            (Kind::Len(len), _) => write!(f, "{len}"),
            _ => f.write_str("_"),
        }
    }
}
