//! Element and parameter types: their layout in Rust, which is the truth, and their form in WGSL.

use std::sync::LazyLock;

/// A number as it lies in host memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant is the Rust type of that name")]
pub enum Scalar {
    Bool,
    U8,
    I8,
    F8E4m3,
    F8E5m2,
    U16,
    I16,
    F16,
    Bf16,
    U32,
    I32,
    F32,
    U64,
    I64,
    F64,
}

impl Scalar {
    /// The scalar that Rust calls `name`.
    pub fn from_rust_name(name: &str) -> Option<Self> {
        use Scalar::*;
        [Bool, U8, I8, F8E4m3, F8E5m2, U16, I16, F16, Bf16, U32, I32, F32, U64, I64, F64]
            .into_iter()
            .find(|scalar| scalar.rust_name() == name)
    }

    /// Its name in Rust.
    pub const fn rust_name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::U8 => "u8",
            Self::I8 => "i8",
            Self::F8E4m3 => "f8_e4m3",
            Self::F8E5m2 => "f8_e5m2",
            Self::U16 => "u16",
            Self::I16 => "i16",
            Self::F16 => "f16",
            Self::Bf16 => "bf16",
            Self::U32 => "u32",
            Self::I32 => "i32",
            Self::F32 => "f32",
            Self::U64 => "u64",
            Self::I64 => "i64",
            Self::F64 => "f64",
        }
    }

    /// Its size in host memory, in bytes.
    pub const fn size(self) -> u64 {
        match self {
            Self::Bool | Self::U8 | Self::I8 | Self::F8E4m3 | Self::F8E5m2 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// The scalar that a kernel sees.
    pub const fn widened(self) -> Self {
        match self {
            Self::U8 | Self::U16 => Self::U32,
            Self::I8 | Self::I16 => Self::I32,
            Self::F8E4m3 | Self::F8E5m2 | Self::F16 | Self::Bf16 => Self::F32,
            native => native,
        }
    }

    /// Whether it is a floating-point number.
    pub const fn is_float(self) -> bool {
        matches!(self.widened(), Self::F32 | Self::F64)
    }

    /// Whether it is a float of fewer bits than `f32`, as which a kernel sees it.
    pub const fn is_packed_float(self) -> bool {
        self.is_float() && self.size() < 4
    }

    /// The least and the greatest value of an integer type.
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        let bits = self.size() * 8;
        match self.widened() {
            Self::U32 | Self::U64 => Some((0, (1 << bits) - 1)),
            Self::I32 | Self::I64 => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            _ => None,
        }
    }
}

/// The type of an element or a parameter. Its parts have no holes between them in host memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A number.
    Scalar(Scalar),
    /// A Rust array, which WGSL sees as a vector, a matrix or an array.
    Array(Box<Type>, u32),
    /// A `#[repr(C)]` struct.
    Struct(Struct),
    /// Three `f32` and four spare bytes, as in glam's `Vec3A`. WGSL sees a `vec3<f32>`.
    PaddedVec3,
}

/// A struct whose members follow each other with no holes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Struct {
    /// Its name in WGSL.
    pub name: String,
    /// Its members, in memory order.
    pub members: Vec<Member>,
}

/// One member of a [`Struct`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Its name in WGSL.
    pub name: String,
    /// Its type.
    pub ty: Type,
}

/// One scalar inside a [`Type`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    /// What it is in host memory.
    pub scalar: Scalar,
    /// Its byte offset in host memory.
    pub offset: u64,
    /// What it is in the shader.
    pub wgsl_scalar: Scalar,
    /// Its byte offset under WGSL's rules for storage buffers.
    pub wgsl_offset: u64,
}

impl Type {
    /// `[element; len]`.
    pub fn array(element: Type, len: u32) -> Self {
        Self::Array(Box::new(element), len)
    }

    /// A struct of `members`, each a name and a type.
    pub fn structure<'a>(name: &str, members: impl IntoIterator<Item = (&'a str, Type)>) -> Self {
        let members = members.into_iter().map(|(name, ty)| Member { name: name.to_owned(), ty });
        Self::Struct(Struct { name: name.to_owned(), members: members.collect() })
    }

    /// The type without any spare bytes at its end, which is all that WGSL knows of.
    pub(crate) fn unpadded(&self) -> &Self {
        static VEC3: LazyLock<Type> = LazyLock::new(|| Type::array(Type::Scalar(Scalar::F32), 3));
        if *self == Self::PaddedVec3 { &VEC3 } else { self }
    }

    /// Its size in host memory, in bytes.
    pub fn size(&self) -> u64 {
        match self {
            Self::PaddedVec3 => 16,
            Self::Scalar(scalar) => scalar.size(),
            Self::Array(element, len) => element.size().saturating_mul(u64::from(*len)),
            Self::Struct(it) => it.members.iter().fold(0, |sum, m| sum.saturating_add(m.ty.size())),
        }
    }

    /// The alignment that its widest scalar asks for in host memory.
    pub fn align(&self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.size(),
            Self::PaddedVec3 => self.unpadded().align(),
            Self::Array(element, _) => element.align(),
            Self::Struct(it) => it.members.iter().map(|m| m.ty.align()).max().unwrap_or(1),
        }
    }

    /// How many 32-bit words hold one value.
    pub fn words(&self) -> u64 {
        self.size().div_ceil(4)
    }

    /// The same type with every packed scalar at the width that a kernel sees.
    pub fn widened(&self) -> Self {
        match self {
            Self::Scalar(scalar) => Self::Scalar(scalar.widened()),
            Self::PaddedVec3 => Self::PaddedVec3,
            Self::Array(element, len) => Self::array(element.widened(), *len),
            Self::Struct(it) => {
                Self::structure(&it.name, it.members.iter().map(|m| (&*m.name, m.ty.widened())))
            }
        }
    }

    /// Calls `visit` on every type inside this one, and last on itself.
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Type)) {
        match self {
            Self::Scalar(_) => {}
            Self::PaddedVec3 => visit(&Self::Scalar(Scalar::F32)),
            Self::Array(element, _) => element.visit(visit),
            Self::Struct(it) => it.members.iter().for_each(|member| member.ty.visit(visit)),
        }
        visit(self);
    }

    /// Whether `test` holds for this type or for one inside it.
    pub fn contains(&self, test: impl Fn(&Type) -> bool) -> bool {
        let mut found = false;
        self.visit(&mut |ty| found |= test(ty));
        found
    }

    /// Its scalars, in memory order.
    pub fn leaves(&self) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.push_leaves(0, 0, &mut leaves);
        leaves
    }

    fn push_leaves(&self, offset: u64, wgsl_offset: u64, leaves: &mut Vec<Leaf>) {
        match self {
            &Self::Scalar(scalar) => {
                leaves.push(Leaf { scalar, offset, wgsl_scalar: scalar.widened(), wgsl_offset });
            }
            Self::PaddedVec3 => self.unpadded().push_leaves(offset, wgsl_offset, leaves),
            Self::Array(element, len) => {
                let (size, stride) = (element.size(), element.wgsl_stride());
                for i in 0..u64::from(*len) {
                    element.push_leaves(offset + i * size, wgsl_offset + i * stride, leaves);
                }
            }
            Self::Struct(it) => {
                let offsets = it.offsets().zip(it.wgsl_offsets());
                for (member, (own, in_wgsl)) in it.members.iter().zip(offsets) {
                    member.ty.push_leaves(offset + own, wgsl_offset + in_wgsl, leaves);
                }
            }
        }
    }

    /// The scalar and the length, if WGSL sees a vector.
    pub(crate) fn as_vector(&self) -> Option<(Scalar, u32)> {
        match self.unpadded() {
            Self::Array(element, len @ 2..=4) => match **element {
                Self::Scalar(scalar) => Some((scalar, *len)),
                _ => None,
            },
            _ => None,
        }
    }

    /// The columns and the rows, if WGSL sees a matrix.
    pub(crate) fn as_matrix(&self) -> Option<(u32, u32)> {
        match self {
            Self::Array(column, columns @ 2..=4) => match column.as_vector() {
                Some((Scalar::F32, rows)) => Some((*columns, rows)),
                _ => None,
            },
            _ => None,
        }
    }

    /// How WGSL spells it.
    pub fn wgsl(&self) -> String {
        if let Some((scalar, len)) = self.as_vector() {
            return format!("vec{len}<{}>", scalar.widened().rust_name());
        }
        if let Some((columns, rows)) = self.as_matrix() {
            return format!("mat{columns}x{rows}<f32>");
        }
        match self {
            Self::Scalar(scalar) => scalar.widened().rust_name().to_owned(),
            Self::PaddedVec3 => self.unpadded().wgsl(),
            Self::Array(element, len) => format!("array<{}, {len}>", element.wgsl()),
            Self::Struct(it) => it.name.clone(),
        }
    }

    /// How WGSL spells it in a buffer, which cannot hold `bool`.
    pub(crate) fn bound_wgsl(&self) -> String {
        if *self == Self::Scalar(Scalar::Bool) { "u32".to_owned() } else { self.wgsl() }
    }

    /// How Rust spells it.
    pub fn rust(&self) -> String {
        match self {
            Self::Scalar(scalar) => scalar.rust_name().to_owned(),
            Self::PaddedVec3 => "Vec3A".to_owned(),
            Self::Array(element, len) => format!("[{}; {len}]", element.rust()),
            Self::Struct(it) => it.name.clone(),
        }
    }

    pub(crate) fn wgsl_align(&self) -> u64 {
        match (self, self.as_vector()) {
            (_, Some((scalar, len))) => scalar.size().max(4) * u64::from(len.next_power_of_two()),
            (Self::Scalar(scalar), _) => scalar.size().max(4),
            (Self::PaddedVec3, _) => self.unpadded().wgsl_align(),
            (Self::Array(element, _), _) => element.wgsl_align(),
            (Self::Struct(it), _) => {
                it.members.iter().map(|m| m.ty.wgsl_align()).max().unwrap_or(4)
            }
        }
    }

    pub(crate) fn wgsl_size(&self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.size().max(4),
            Self::PaddedVec3 => self.unpadded().wgsl_size(),
            Self::Array(element, len) => element.wgsl_stride() * u64::from(*len),
            Self::Struct(it) => {
                let last = it.members.iter().zip(it.wgsl_offsets()).last();
                let end = last.map_or(0, |(member, offset)| offset + member.ty.wgsl_size());
                end.next_multiple_of(self.wgsl_align())
            }
        }
    }

    /// The distance between two of these in a WGSL array, in bytes.
    pub fn wgsl_stride(&self) -> u64 {
        self.wgsl_size().next_multiple_of(self.wgsl_align())
    }
}

impl Struct {
    /// The byte offset of each member in host memory.
    pub fn offsets(&self) -> impl Iterator<Item = u64> {
        self.members.iter().scan(0, |end, m| Some(std::mem::replace(end, *end + m.ty.size())))
    }

    pub(crate) fn rust(&self) -> String {
        let members: Vec<_> =
            self.members.iter().map(|m| format!("{}: {}", m.name, m.ty.rust())).collect();
        format!("struct {} {{ {} }}", self.name, members.join(", "))
    }

    /// Its declaration in WGSL.
    pub fn declaration(&self) -> String {
        let members = self.members.iter().map(|m| format!("    {}: {},\n", m.name, m.ty.wgsl()));
        format!("struct {} {{\n{}}}", self.name, members.collect::<String>())
    }

    pub(crate) fn wgsl_offsets(&self) -> impl Iterator<Item = u64> {
        self.members.iter().scan(0, |end: &mut u64, member| {
            let offset = end.next_multiple_of(member.ty.wgsl_align());
            *end = offset + member.ty.wgsl_size();
            Some(offset)
        })
    }
}
