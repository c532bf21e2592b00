//! The data for one run of a run-time kernel.

use gigabind_codegen::{Field, Role, Scalar, Type};

use super::kernel::{Kernel, position};
use crate::api::bindings::KernelArguments;
use crate::api::list::GpuList;
use crate::api::slice::{Slice, SliceMut};
use crate::api::texture::Texture;
use crate::base::formats::TextureFormat;
use crate::base::{Error, GpuType, Mismatch, Result, TextureSampler};
use crate::exec::{Argument, Bytes, Call, Data};

/// The data for each field of a [`Kernel`], by name.
///
/// The data must have its field's type, except that bytes (`u8`) on the host or in a file match any
/// type. A mistake is reported by the call that runs the kernel.
#[derive(Debug)]
#[must_use]
pub struct Arguments<'a> {
    kernel: &'a Kernel,
    given: Result<Vec<Option<Argument<'a>>>>,
}

impl Kernel {
    /// Arguments to fill in by name, and then to run like a derived struct.
    pub fn arguments(&self) -> Arguments<'_> {
        Arguments { kernel: self, given: Ok(self.extents.iter().map(|_| None).collect()) }
    }
}

impl<'a> Arguments<'a> {
    /// A parameter.
    pub fn value<T: GpuType>(self, name: &str, value: &'a T) -> Self {
        self.set(name, Argument::value(value), T::describe())
    }

    /// A `bool` parameter.
    pub fn flag(self, name: &str, value: bool) -> Self {
        self.set(name, Argument::flag(&value), Type::Scalar(Scalar::Bool))
    }

    /// One value that is written, such as a reduction.
    pub fn value_mut<T: GpuType>(self, name: &str, value: &'a mut T) -> Self {
        self.set(name, Argument::value_mut(value), T::describe())
    }

    /// An array that is only read.
    pub fn input<T: GpuType>(self, name: &str, array: impl Into<Slice<'a, T>>) -> Self {
        self.set(name, Argument::array(array), T::describe())
    }

    /// An array that is written. The kernel sees its old contents, unless the field is `out`.
    pub fn output<T: GpuType>(self, name: &str, array: impl Into<SliceMut<'a, T>>) -> Self {
        self.set(name, Argument::array_mut(array), T::describe())
    }

    /// The vector that an `append` field pushes onto.
    pub fn vector<T: GpuType>(self, name: &str, vector: &'a mut Vec<T>) -> Self {
        self.set(name, Argument::vector(vector), T::describe())
    }

    /// The list that an [`append_to_list`](super::Field::append_to_list) field pushes onto.
    pub fn list<T: GpuType>(self, name: &str, list: &'a mut GpuList<T>) -> Self {
        self.set(name, Argument::list(list), T::describe())
    }

    /// A texture that is only read.
    pub fn texture<F: TextureFormat, const D: usize>(
        self,
        name: &str,
        texture: &'a Texture<F, D>,
    ) -> Self {
        self.set(name, Argument::texture(texture), u32::describe())
    }

    /// A texture that is written.
    pub fn texture_mut<F: TextureFormat, const D: usize>(
        self,
        name: &str,
        texture: &'a mut Texture<F, D>,
    ) -> Self {
        let data = Data::Texture { image: &texture.image, is_mutable: true };
        self.set(name, Argument::new(data), u32::describe())
    }

    /// A sampler.
    pub fn sampler(self, name: &str, sampler: TextureSampler) -> Self {
        self.set(name, Argument::sampler(&sampler), u32::describe())
    }

    fn set(mut self, name: &str, argument: Argument<'a>, ty: Type) -> Self {
        let signature = self.kernel.inner.program.signature();
        self.given = self.given.and_then(|mut given| {
            let index = position(signature, name)?;
            let field = &signature.fields[index];
            if !fits(field, &argument.data, &ty) {
                let problem =
                    Mismatch::FieldType { field: name.to_owned(), expected: field.rust() };
                return Err(Error::mismatch(&signature.name, problem));
            }
            given[index] = Some(argument.with_extent(Some(self.kernel.extents[index])));
            Ok(given)
        });
        self
    }
}

fn fits(field: &Field, data: &Data, ty: &Type) -> bool {
    let (size, is_parameter) = (field.ty.size(), field.role == Role::Parameter);
    let is_typed = *ty == field.ty;
    let on_host = |len: u64| {
        (is_typed || *ty == Type::Scalar(Scalar::U8))
            && if is_parameter { len == size } else { len.is_multiple_of(size) }
    };
    match (&field.role, data) {
        (Role::Texture(ty), Data::Texture { image, is_mutable }) => {
            image.ty() == *ty && (*is_mutable || !field.is_writable())
        }
        (Role::Sampler, Data::Sampler(_)) => true,
        (Role::Append, Data::Vector(_)) => on_host(0),
        (Role::List, Data::List(_)) => is_typed,
        (Role::Texture(_) | Role::Sampler | Role::Append | Role::List, _) => false,
        (_, Data::Read(bytes @ Bytes::Host(_))) => !field.is_writable() && on_host(bytes.len()),
        (_, Data::Read(Bytes::File(range))) => {
            !field.is_writable() && !is_parameter && on_host(range.len)
        }
        (_, Data::Write(bytes @ (Bytes::Host(_) | Bytes::File(_)))) => {
            field.is_writable() && on_host(bytes.len())
        }
        (_, Data::Read(_)) => !field.is_writable() && is_typed && !is_parameter,
        (_, Data::Write(_)) => field.is_writable() && is_typed,
        _ => false,
    }
}

fn call<'a>(
    kernel: &'a Kernel,
    given: impl Iterator<Item = Option<Argument<'a>>>,
) -> Result<Call<'a>> {
    let signature = kernel.inner.program.signature();
    let present = |(argument, field): (Option<_>, &Field)| {
        argument.ok_or_else(|| {
            Error::mismatch(&signature.name, Mismatch::MissingField { field: field.name.clone() })
        })
    };
    Ok(Call::new(&kernel.inner, given.zip(&signature.fields).map(present).collect::<Result<_>>()?))
}

impl KernelArguments for Arguments<'_> {
    fn __to_inspect(&self) -> Result<Call<'_>> {
        let given = self.given.as_ref().map_err(Clone::clone)?;
        call(self.kernel, given.iter().map(|it| it.as_ref().map(Argument::inspect)))
    }

    fn __to_run(&mut self) -> Result<Call<'_>> {
        let given = self.given.as_mut().map_err(|error| error.clone())?;
        call(self.kernel, given.iter_mut().map(|it| it.as_mut().map(Argument::reborrow)))
    }
}

/// Lets a job be run again, or resumed, with the same arguments.
impl KernelArguments for &mut Arguments<'_> {
    fn __to_inspect(&self) -> Result<Call<'_>> {
        Arguments::__to_inspect(self)
    }

    fn __to_run(&mut self) -> Result<Call<'_>> {
        Arguments::__to_run(self)
    }
}
