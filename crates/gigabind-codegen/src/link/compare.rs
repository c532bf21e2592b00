//! Compares a type of the shader with a Rust type, scalar by scalar.

use std::collections::HashSet;

use naga::common::wgsl::TypeContext;
use naga::{ArraySize, Handle, Module, ScalarKind, StructMember, TypeInner, VectorSize};

use crate::{Leaf, Program, Scalar, Struct, Type};

pub(super) struct Comparison<'m> {
    module: &'m Module,
    members_used: &'m HashSet<String>,
    /// Whether the bytes are bound as they are, rather than moved into place by the host.
    is_exact: bool,
    leaves: Vec<Leaf>,
}

/// A part of a value: its name, and its byte offset on each side.
#[derive(Clone, Copy)]
struct Part<'p> {
    path: &'p str,
    rust: u64,
    wgsl: u64,
}

impl Part<'_> {
    fn after(self, rust: u64, wgsl: u64) -> Self {
        Self { rust: self.rust + rust, wgsl: self.wgsl + wgsl, ..self }
    }
}

impl<'m> Comparison<'m> {
    pub(super) fn exact(program: &'m Program, module: &'m Module) -> Self {
        Self {
            module,
            members_used: &program.outline.members_used,
            is_exact: true,
            leaves: Vec::new(),
        }
    }

    pub(super) fn converting(program: &'m Program, module: &'m Module) -> Self {
        Self { is_exact: false, ..Self::exact(program, module) }
    }

    /// Where each scalar goes, or else the first difference.
    pub(super) fn of(
        mut self,
        own: Handle<naga::Type>,
        rust: &Type,
        name: &str,
    ) -> Result<Vec<Leaf>, String> {
        self.value(own, rust, Part { path: name, rust: 0, wgsl: 0 }).map(|()| self.leaves)
    }

    fn value(&mut self, own: Handle<naga::Type>, rust: &Type, at: Part) -> Result<(), String> {
        let module = self.module;
        let is_same = match (&module.types[own].inner, rust) {
            (TypeInner::Scalar(seen) | TypeInner::Atomic(seen), _) => {
                self.scalars(*seen, rust, 1, at)?
            }
            (TypeInner::Vector { size: VectorSize::Tri, .. }, Type::PaddedVec3) => {
                return self.value(own, rust.unpadded(), at);
            }
            (TypeInner::Vector { size, scalar }, Type::Array(element, len)) => {
                // An array's elements of three lie four apart, so Rust may have the padding too.
                let (size, is_padded) = (*size as u32, at.path.ends_with(']') || self.is_exact);
                let fits = *len == size || is_padded && *len == size.next_power_of_two();
                fits && self.scalars(*scalar, element, size, at)?
            }
            (TypeInner::Matrix { columns, rows, scalar }, Type::Array(column, len)) => {
                *len == *columns as u32 && self.columns(*scalar, *rows as u32, column, *len, at)?
            }
            (TypeInner::Array { base, size, stride }, Type::Array(element, len))
                if self.has_len(*size, *len) =>
            {
                // Two elements show whether the strides agree.
                let count = if self.is_exact { (*len).min(2) } else { *len };
                for i in 0..u64::from(count) {
                    let path = &format!("{}[{i}]", at.path);
                    self.value(
                        *base,
                        element,
                        Part { path, ..at.after(i * element.size(), i * u64::from(*stride)) },
                    )?;
                }
                true
            }
            (TypeInner::Struct { members, .. }, Type::Struct(rust)) => {
                return self.members(members, rust, at);
            }
            _ => false,
        };
        let (path, own) = (at.path, || module.to_ctx().type_to_string(own));
        if is_same {
            Ok(())
        } else {
            Err(format!("`{path}` is `{}` in WGSL and `{}` in Rust", own(), rust.rust()))
        }
    }

    /// A runtime-sized array takes its length from what is bound.
    fn has_len(&self, size: ArraySize, len: u32) -> bool {
        matches!(size, ArraySize::Constant(it) if it.get() == len)
            || size == ArraySize::Dynamic && self.is_exact
    }

    /// A column of three may be padded to four in Rust.
    fn columns(
        &mut self,
        seen: naga::Scalar,
        rows: u32,
        column: &Type,
        count: u32,
        at: Part,
    ) -> Result<bool, String> {
        let (Type::Array(element, len), padded) = (column.unpadded(), rows.next_power_of_two())
        else {
            return Ok(false);
        };
        let mut is_same = [rows, padded].contains(len);
        for i in 0..u64::from(count) {
            let (path, stride) =
                (&format!("{}[{i}]", at.path), u64::from(padded) * u64::from(seen.width));
            is_same = is_same
                && self.scalars(
                    seen,
                    element,
                    rows,
                    Part { path, ..at.after(i * column.size(), i * stride) },
                )?;
        }
        Ok(is_same)
    }

    /// Compares `count` consecutive scalars. Another type gives `false`, and another place an error.
    fn scalars(
        &mut self,
        seen: naga::Scalar,
        rust: &Type,
        count: u32,
        at: Part,
    ) -> Result<bool, String> {
        let (Some(seen), &Type::Scalar(rust)) = (scalar(seen), rust) else { return Ok(false) };
        let converts = seen == rust.widened() || (rust, seen) == (Scalar::Bool, Scalar::U32);
        if seen != rust && (self.is_exact || !converts) {
            return Ok(false);
        }
        if self.is_exact && at.rust != at.wgsl {
            return Err(format!(
                "`{}` is at byte {} in WGSL and at byte {} in Rust",
                at.path, at.wgsl, at.rust
            ));
        }
        self.leaves.extend((0..u64::from(count)).map(|i| Leaf {
            scalar: rust,
            offset: at.rust + i * rust.size(),
            wgsl_scalar: seen,
            wgsl_offset: at.wgsl + i * seen.size(),
        }));
        Ok(true)
    }

    /// Members agree in name and order, apart from padding that the shader never touches.
    fn members(&mut self, own: &[StructMember], rust: &Struct, at: Part) -> Result<(), String> {
        let is_padding = |name: &str| {
            let word = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
            name.starts_with('_') || matches!(word, "pad" | "padding")
        };
        let in_wgsl = |name: &str| own.iter().find(|it| it.name.as_deref() == Some(name));
        let used = self.members_used;
        let counts =
            |name: &str| !is_padding(name) || used.contains(name) && in_wgsl(name).is_some();
        // Padding that both sides have is carried along if it agrees, and is no error if it does not.
        for (rust, offset) in
            rust.members.iter().zip(rust.offsets()).filter(|(it, _)| !counts(&it.name))
        {
            let _ = in_wgsl(&rust.name)
                .map(|own| self.value(own.ty, &rust.ty, at.after(offset, own.offset.into())));
        }
        let mut own = own
            .iter()
            .map(|it| (it.name.as_deref().unwrap_or_default(), it))
            .filter(|(name, _)| counts(name));
        let mut rust = rust.members.iter().zip(rust.offsets()).filter(|(it, _)| counts(&it.name));
        let path = at.path;
        loop {
            match (own.next(), rust.next()) {
                (None, None) => return Ok(()),
                (Some((name, _)), None) => {
                    return Err(format!("Rust has no member `{path}.{name}`"));
                }
                (None, Some((rust, _))) => {
                    return Err(format!("WGSL has no member `{path}.{}`", rust.name));
                }
                (Some((name, _)), Some((rust, _))) if name != rust.name => {
                    return Err(format!(
                        "WGSL has `{path}.{name}` where Rust has `{path}.{}`",
                        rust.name
                    ));
                }
                (Some((name, own)), Some((rust, offset))) => {
                    self.value(
                        own.ty,
                        &rust.ty,
                        Part {
                            path: &format!("{path}.{name}"),
                            ..at.after(offset, own.offset.into())
                        },
                    )?;
                }
            }
        }
    }
}

pub(super) fn scalar(own: naga::Scalar) -> Option<Scalar> {
    let letter = match own.kind {
        ScalarKind::Bool => return Some(Scalar::Bool),
        ScalarKind::Uint => 'u',
        ScalarKind::Sint => 'i',
        _ => 'f',
    };
    Scalar::from_rust_name(&format!("{letter}{}", own.width * 8))
}

/// `ty` and every type inside it, each once.
fn types_in(module: &Module, ty: Handle<naga::Type>) -> Vec<&naga::Type> {
    let (mut found, mut next) = (vec![ty], 0);
    while let Some(&ty) = found.get(next) {
        let inner = match &module.types[ty].inner {
            TypeInner::Array { base, .. } => vec![*base],
            TypeInner::Struct { members, .. } => members.iter().map(|member| member.ty).collect(),
            _ => Vec::new(),
        };
        for ty in inner {
            found.extend((!found.contains(&ty)).then_some(ty));
        }
        next += 1;
    }
    found.into_iter().map(|ty| &module.types[ty]).collect()
}

pub(super) fn scalars_in(module: &Module, ty: Handle<naga::Type>) -> Vec<Scalar> {
    let of = |ty: &naga::Type| match ty.inner {
        TypeInner::Atomic(own) => scalar(own),
        ref other => scalar(other.scalar()?),
    };
    types_in(module, ty).into_iter().filter_map(of).collect()
}

/// The declaration of each struct in `ty`.
pub(super) fn structs_in(module: &Module, ty: Handle<naga::Type>) -> Vec<String> {
    let describe = |ty: &naga::Type| {
        let TypeInner::Struct { members, .. } = &ty.inner else { return None };
        let member = |it: &StructMember| {
            format!(
                "{}: {}",
                it.name.as_deref().unwrap_or_default(),
                module.to_ctx().type_to_string(it.ty)
            )
        };
        Some(format!(
            "struct {} {{ {} }}",
            ty.name.as_ref()?,
            members.iter().map(member).collect::<Vec<_>>().join(", ")
        ))
    };
    types_in(module, ty).into_iter().filter_map(describe).collect()
}
