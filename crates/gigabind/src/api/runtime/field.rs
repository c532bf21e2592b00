//! The fields and the types of a run-time kernel.

use gigabind_codegen::{
    self as codegen, Access, Edge, OutOfRange, Reduction, Role, Scalar, TextureType,
};

use crate::base::formats::TextureFormat;
use crate::base::{Error, GpuType, Mismatch, Result};

/// The type of an element or a parameter, as it lies in host memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Type(pub(crate) codegen::Type);

impl Type {
    /// The type of a Rust value.
    pub fn of<T: GpuType>() -> Self {
        Self(T::describe())
    }

    /// The scalar that Rust calls `name`, such as `u8`, `bf16`, `f32` or `bool`.
    pub fn named(name: &str) -> Result<Self> {
        let unknown =
            || Error::mismatch("Type::named", Mismatch::UnknownType { name: name.to_owned() });
        Scalar::from_rust_name(name)
            .map(|scalar| Self(codegen::Type::Scalar(scalar)))
            .ok_or_else(unknown)
    }

    /// `[element; len]`.
    pub fn array(element: Self, len: u32) -> Self {
        Self(codegen::Type::array(element.0, len))
    }

    /// A struct whose members follow each other with no padding. They need not be aligned.
    pub fn structure<'a>(name: &str, members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self(codegen::Type::structure(name, members.into_iter().map(|(name, ty)| (name, ty.0))))
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.0.size()
    }

    /// Its name in WGSL, such as `vec3<f32>`.
    pub fn wgsl(&self) -> String {
        self.0.wgsl()
    }
}

/// One field of a [`Kernel`](super::Kernel). Its methods mirror the derive's options.
///
/// A field has one role, except that `whole` and `rows` can be combined. Building the kernel fails
/// if a field was given two.
#[derive(Clone, Debug)]
#[must_use]
pub struct Field {
    pub(super) inner: codegen::Field,
    pub(super) extent: u64,
    /// The name of the field that has its rows' offsets, if it is ragged.
    offsets: Option<String>,
    /// The methods that have given it a role.
    roles: Vec<&'static str>,
}

impl Field {
    fn new(name: &str, ty: Type, role: Role) -> Self {
        let inner = codegen::Field::new(name, ty.0, role, Access::Read);
        Self { inner, extent: 0, offsets: None, roles: Vec::new() }
    }

    /// `name: T`.
    pub fn parameter(name: &str, ty: Type) -> Self {
        Self::new(name, ty, Role::Parameter)
    }

    /// `name: &[T]`, to which the methods below can give a role.
    pub fn array(name: &str, ty: Type) -> Self {
        Self::new(name, ty, Role::Element)
    }

    /// `name: &Texture<F, D>`.
    pub fn texture<F: TextureFormat, const D: usize>(name: &str) -> Self {
        const { assert!(1 <= D && D <= 3, "a texture has one, two or three axes") };
        let role = Role::Texture(TextureType { format: F::FORMAT, axes: D });
        Self::parameter(name, Type::of::<u32>()).with_role("texture", role)
    }

    /// `name: TextureSampler`.
    pub fn sampler(name: &str) -> Self {
        Self::parameter(name, Type::of::<u32>()).with_role("sampler", Role::Sampler)
    }

    /// Makes the field `&mut`. Reductions, atomics and appends are mutable without this.
    pub fn mutable(mut self) -> Self {
        if self.inner.access == Access::Read {
            self.inner.access = Access::ReadWrite;
        }
        self
    }

    /// Makes it `&mut` and `#[gpu(out)]`.
    pub fn out(mut self) -> Self {
        self.inner.access = Access::Out;
        self
    }

    /// `#[gpu(rows = len)]`.
    pub fn rows(self, len: u64) -> Self {
        let role = if let Role::Whole { .. } = self.inner.role {
            Role::Whole { rows: true }
        } else {
            Role::Rows
        };
        Self { extent: len, ..self.with_role("rows", role) }
    }

    /// `#[gpu(ragged = offsets)]`.
    pub fn ragged(self, offsets: &str) -> Self {
        Self {
            offsets: Some(offsets.to_owned()),
            ..self.with_role("ragged", Role::Ragged { offsets: 0 })
        }
    }

    /// `#[gpu(offsets)]`.
    pub fn offsets(self) -> Self {
        self.with_role("offsets", Role::Offsets)
    }

    /// `#[gpu(scalar)]`.
    pub fn scalar(self) -> Self {
        self.with_role("scalar", Role::Scalar)
    }

    /// `#[gpu(halo = radius, edge = edge)]`.
    pub fn halo(self, radius: u64, edge: Edge) -> Self {
        Self { extent: radius, ..self.with_role("halo", Role::Halo(edge)) }
    }

    /// `#[gpu(whole)]`.
    pub fn whole(self) -> Self {
        let rows = matches!(self.inner.role, Role::Rows | Role::Whole { rows: true });
        self.with_role("whole", Role::Whole { rows })
    }

    /// `#[gpu(reduce = sum)]`.
    pub fn sum(self) -> Self {
        self.with_role("sum", Role::Reduce(Reduction::Sum)).mutable()
    }

    /// `#[gpu(reduce = min)]`.
    pub fn min(self) -> Self {
        self.with_role("min", Role::Reduce(Reduction::Min)).mutable()
    }

    /// `#[gpu(reduce = max)]`.
    pub fn max(self) -> Self {
        self.with_role("max", Role::Reduce(Reduction::Max)).mutable()
    }

    /// `#[gpu(reduce = function, identity = identity)]`.
    pub fn reduce(self, function: &str, identity: &str) -> Self {
        let (function, identity) = (function.to_owned(), identity.to_owned());
        self.with_role("reduce", Role::Reduce(Reduction::Custom { function, identity })).mutable()
    }

    /// `#[gpu(atomic)]`.
    pub fn atomic(self) -> Self {
        self.with_role("atomic", Role::Atomic).mutable()
    }

    /// `#[gpu(atomic, unordered)]`.
    pub fn unordered_atomic(self) -> Self {
        self.with_role("unordered_atomic", Role::Unordered).mutable()
    }

    /// `#[gpu(append)]` on a [`GpuList`](crate::GpuList).
    pub fn append_to_list(self) -> Self {
        self.with_role("append_to_list", Role::List).mutable()
    }

    /// `#[gpu(append)]` on a `Vec`.
    pub fn append(self) -> Self {
        self.with_role("append", Role::Append).mutable()
    }

    /// `#[gpu(out_of_range = …)]`.
    pub fn out_of_range(mut self, rule: OutOfRange) -> Self {
        self.inner.out_of_range = rule;
        self
    }

    fn with_role(mut self, method: &'static str, role: Role) -> Self {
        self.inner.role = role;
        self.roles.push(method);
        self
    }

    /// The field as codegen has it. `position` finds another field by its name.
    pub(super) fn resolve(
        &self,
        position: impl Fn(&str) -> Result<usize>,
    ) -> Result<codegen::Field> {
        let mut field = self.inner.clone();
        if let Some(name) = &self.offsets {
            field.role = Role::Ragged { offsets: position(name)? };
        }
        Ok(field)
    }

    pub(super) fn check_roles(&self, kernel: &str) -> Result<()> {
        let agree = |a, b| a == b || matches!([a, b], ["rows", "whole"] | ["whole", "rows"]);
        let Some([first, second]) = self.roles.array_windows().find(|[a, b]| !agree(*a, *b)) else {
            return Ok(());
        };
        let expected = format!("given one role, and not both `{first}` and `{second}`");
        Err(Error::mismatch(kernel, Mismatch::Value { field: self.inner.name.clone(), expected }))
    }
}
