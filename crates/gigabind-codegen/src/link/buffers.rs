//! Plain arrays, and parameters that have a binding of their own.

use naga::{AddressSpace, ArraySize, GlobalVariable, Handle, Module, StorageAccess, TypeInner};

use super::compare::{self, Comparison};
use super::{BindingMode, Sizes, variable};
use crate::generate::probe_name;
use crate::{BindingKind, Field, Program, Role, Scalar, Type};

/// What every device allows, with one of each kind left for the header.
const MOST_UNIFORMS: usize = 11;
const MOST_INLINE_UNIFORMS: usize = 7;
const MOST_UNIFORM_BYTES: u64 = 16 << 10;

const MOST_INLINE_BYTES: u64 = 256;

/// Counts the uniform bindings.
pub(super) struct Uniforms {
    all: usize,
    inline: usize,
}

impl Uniforms {
    pub(super) fn new(module: &Module) -> Self {
        let own =
            module.global_variables.iter().filter(|(_, it)| it.space == AddressSpace::Uniform);
        Self { all: own.count(), inline: 0 }
    }
}

pub(super) fn value(
    program: &Program,
    module: &Module,
    index: usize,
    own: Option<&GlobalVariable>,
    uniforms: &mut Uniforms,
) -> Result<BindingMode, String> {
    let field = &program.signature().fields[index];
    let ty = own.map_or_else(|| Ok::<_, String>(probe(module, index)?.0), |own| Ok(own.ty))?;
    let leaves = Comparison::converting(program, module).of(ty, &field.ty, &field.name)?;
    let bytes = size(module, ty);
    let kind = match own {
        Some(own) => declared_kind(own, field)?,
        None if bytes <= MOST_UNIFORM_BYTES
            && uniforms.all < MOST_UNIFORMS
            && suits_a_uniform(&field.ty) =>
        {
            uniforms.all += 1;
            BindingKind::Uniform
        }
        None => BindingKind::Read,
    };
    let is_inline = kind == BindingKind::Uniform
        && bytes <= MOST_INLINE_BYTES
        && uniforms.inline < MOST_INLINE_UNIFORMS;
    uniforms.inline += usize::from(is_inline);
    Ok(BindingMode::Value {
        kind,
        is_inline,
        bytes: bytes.next_multiple_of(16),
        leaves: Some(leaves),
    })
}

/// Arrays and inner structs have stricter rules in uniforms.
fn suits_a_uniform(ty: &Type) -> bool {
    let is_simple = |ty: &Type| {
        matches!(ty, Type::Scalar(_)) || ty.as_vector().is_some() || ty.as_matrix().is_some()
    };
    match ty {
        Type::Struct(it) => it.members.iter().all(|member| is_simple(&member.ty)),
        _ => is_simple(ty),
    }
}

pub(super) fn plain(
    program: &Program,
    module: &Module,
    index: usize,
    own: Option<&GlobalVariable>,
) -> Result<BindingMode, String> {
    let field = &program.signature().fields[index];
    let is_single = field.role == Role::Plain { is_single: true };
    let Some(own) = own else {
        let (ty, stride) = probe(module, index)?;
        let kind = if field.is_writable() { BindingKind::ReadWrite } else { BindingKind::Read };
        let sizes =
            if is_single { repeated(size(module, ty), Some(1)) } else { repeated(stride, None) };
        return same_layout(program, module, ty, sizes.step, field)
            .map(|()| BindingMode::Plain { kind, sizes });
    };
    let kind = declared_kind(own, field)?;
    if program.signature().binds_by_position
        && let Type::Scalar(scalar) = field.ty
    {
        return same_scalars(module, own.ty, scalar)
            .map(|()| BindingMode::Plain { kind, sizes: any_sizes(module, own.ty) });
    }
    let is_open = module.types[own.ty].inner.is_dynamically_sized(&module.types);
    let one = (
        own.ty,
        repeated(size(module, own.ty).max(if is_open { field.ty.size() } else { 0 }), Some(1)),
    );
    let fits = |(ty, sizes): (_, Sizes)| {
        same_layout(program, module, ty, sizes.step, field)
            .map(|()| BindingMode::Plain { kind, sizes })
    };
    match as_array(module, own.ty)
        .or_else(|| behind_a_header(module, own.ty))
        .filter(|_| !is_single)
    {
        // A slice of one element may stand for the whole of a fixed array.
        Some(array) => fits(array).or_else(|difference| fits(one).map_err(|_| difference)),
        None => fits(one),
    }
}

/// The element type and the sizes of an array, or of a struct that holds nothing else.
fn as_array(module: &Module, ty: Handle<naga::Type>) -> Option<(Handle<naga::Type>, Sizes)> {
    match module.types[ty].inner {
        TypeInner::Array { base, size: ArraySize::Constant(len), stride } => {
            Some((base, repeated(stride.into(), Some(len.get()))))
        }
        TypeInner::Array { base, stride, .. } => Some((base, repeated(stride.into(), None))),
        TypeInner::Struct { ref members, .. } if members.len() == 1 => {
            as_array(module, members[0].ty)
        }
        _ => None,
    }
}

/// The same for a struct that ends in a runtime-sized array, if whole elements cover what is before.
fn behind_a_header(module: &Module, ty: Handle<naga::Type>) -> Option<(Handle<naga::Type>, Sizes)> {
    let TypeInner::Struct { members, span } = &module.types[ty].inner else { return None };
    let last = members.last()?;
    let (element, sizes) = as_array(module, last.ty)?;
    let fits = sizes.most == u64::MAX && u64::from(last.offset).is_multiple_of(sizes.step);
    fits.then(|| (element, Sizes { least: u64::from(*span).next_multiple_of(sizes.step), ..sizes }))
}

fn repeated(step: u64, len: Option<u32>) -> Sizes {
    let exact = len.map(|len| step * u64::from(len));
    Sizes { least: exact.unwrap_or(0), most: exact.unwrap_or(u64::MAX), step }
}

/// The sizes that fit `ty`, whatever the host takes its bytes for.
fn any_sizes(module: &Module, ty: Handle<naga::Type>) -> Sizes {
    let least = size(module, ty);
    match (module.types[ty].inner.is_dynamically_sized(&module.types), as_array(module, ty)) {
        (true, Some((_, sizes))) => sizes,
        (true, None) => Sizes { least, most: u64::MAX, step: 4 },
        // Hosts habitually pad a struct to 16 bytes.
        (false, _) => Sizes { least, most: least.next_multiple_of(16), step: 2 },
    }
}

fn same_layout(
    program: &Program,
    module: &Module,
    ty: Handle<naga::Type>,
    stride: u64,
    field: &Field,
) -> Result<(), String> {
    Comparison::exact(program, module).of(ty, &field.ty, &field.name)?;
    match field.ty.size() {
        size if size == stride => Ok(()),
        size => Err(format!(
            "its second element starts at byte {stride} in WGSL and at byte {size} in Rust"
        )),
    }
}

/// Bytes fit anything, and other scalars whatever is made of them alone.
fn same_scalars(module: &Module, ty: Handle<naga::Type>, rust: Scalar) -> Result<(), String> {
    match compare::scalars_in(module, ty).into_iter().find(|scalar| *scalar != rust) {
        Some(scalar) if rust != Scalar::U8 => Err(format!(
            "it holds `{}` in WGSL and `{}` in Rust",
            scalar.rust_name(),
            rust.rust_name()
        )),
        _ => Ok(()),
    }
}

fn declared_kind(own: &GlobalVariable, field: &Field) -> Result<BindingKind, String> {
    let kind = match own.space {
        AddressSpace::Uniform => BindingKind::Uniform,
        AddressSpace::Storage { access } if access.contains(StorageAccess::STORE) => {
            BindingKind::ReadWrite
        }
        AddressSpace::Storage { .. } => BindingKind::Read,
        _ => return Err("it is not a buffer in WGSL".to_owned()),
    };
    match (kind == BindingKind::ReadWrite, field.is_writable()) {
        (true, false) => Err("it is `read_write` in WGSL and read-only in Rust".to_owned()),
        (false, true) => Err("it is read-only in WGSL and `&mut` in Rust".to_owned()),
        _ => Ok(kind),
    }
}

/// The type that WGSL gives a field which the shader does not declare, and its stride.
fn probe(module: &Module, index: usize) -> Result<(Handle<naga::Type>, u64), String> {
    let array = variable(module, &probe_name(index)).and_then(|probe| as_array(module, probe.ty));
    array.map(|(ty, sizes)| (ty, sizes.step)).ok_or_else(|| "WGSL has no such type".to_owned())
}

fn size(module: &Module, ty: Handle<naga::Type>) -> u64 {
    module.types[ty].inner.try_size(module.to_ctx()).unwrap_or(u32::MAX).into()
}
