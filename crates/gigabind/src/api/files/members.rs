//! What one element of an array is made of: its type for kernels and for Rust, and its byte order.

use std::collections::HashSet;

use gigabind_codegen::{self as codegen, Scalar, reserved_name};

use super::dtype::DType;
use super::info::ArrayInfo;
use crate::api::runtime::field::Type;
use crate::base::{FileProblem, GpuType};

impl ArrayInfo {
    /// The element type for a field of a [`runtime::Kernel`](crate::runtime::Kernel). If it is a
    /// struct, WGSL calls it `name`.
    ///
    /// In a member's name, `_` replaces each character that WGSL does not allow. A name that WGSL
    /// reserves gets a trailing `_`.
    pub fn element(&self, name: &str) -> Option<Type> {
        let DType::Struct(_) = self.dtype else { return self.dtype.element() };
        let names = wgsl_names(&self.members);
        let member = |(it, own): (&Self, &String)| {
            let element = it.element(&format!("{name}_{own}"))?;
            it.shape
                .iter()
                .try_rfold(element, |ty, len| Some(Type::array(ty, (*len).try_into().ok()?)))
        };
        let types = self.members.iter().zip(&names).map(member).collect::<Option<Vec<_>>>()?;
        Some(Type::structure(name, names.iter().map(String::as_str).zip(types)))
    }

    /// Whether its elements are of the same type as those of `other`, whatever their byte order.
    pub fn has_elements_of(&self, other: &Self) -> bool {
        let is_same = |(a, b): (&Self, &Self)| {
            (&a.name, &a.shape) == (&b.name, &b.shape) && a.has_elements_of(b)
        };
        (self.dtype, self.members.len()) == (other.dtype, other.members.len())
            && self.members.iter().zip(&other.members).all(is_same)
    }

    /// Refuses `T` unless it is the type of the elements, or the bytes that can stand for any.
    pub(super) fn check_view<T: GpuType>(&self) -> Result<(), FileProblem> {
        let rust = T::describe();
        if rust == u8::describe() || self.is_viewed_as(&rust) {
            return Ok(());
        }
        let members =
            Vec::from_iter(self.members.iter().map(|it| format!("{:?}: {}", it.name, it.dtype)));
        let members = if members.is_empty() {
            String::new()
        } else {
            format!(" {{ {} }}", members.join(", "))
        };
        Err(self.problem(format!(
            "holds {}{members}, and not {}",
            self.dtype,
            std::any::type_name::<T>()
        )))
    }

    fn is_viewed_as(&self, rust: &codegen::Type) -> bool {
        match (self.dtype, rust) {
            (DType::Bool, _) => *rust == codegen::Type::Scalar(Scalar::U8),
            (DType::Struct(_), codegen::Type::Struct(rust)) => {
                let members = self.members.iter().zip(wgsl_names(&self.members));
                self.members.len() == rust.members.len()
                    && members
                        .zip(&rust.members)
                        .all(|((own, name), rust)| own.is_member(&name, rust))
            }
            (dtype, _) => dtype.element().is_some_and(|it| it.0 == *rust),
        }
    }

    /// Whether this member, which WGSL would call `name`, is the `rust` one.
    fn is_member(&self, name: &str, rust: &codegen::Member) -> bool {
        if self.name.is_empty() {
            return self.bytes() == rust.ty.size();
        }
        let element = self.shape.iter().try_fold(&rust.ty, |ty, extent| match ty {
            codegen::Type::Array(element, len) if u64::from(*len) == *extent => Some(&**element),
            _ => None,
        });
        name == rust.name && element.is_some_and(|it| self.is_viewed_as(it))
    }

    pub(super) fn needs_swapping(&self) -> bool {
        match self.dtype {
            DType::Struct(_) => self.members.iter().any(Self::needs_swapping),
            _ => self.is_big_endian != cfg!(target_endian = "big"),
        }
    }

    /// Turns whole elements between the file's byte order and the host's.
    pub(super) fn swap_if_needed(&self, bytes: &mut [u8]) {
        fn swap<const N: usize>(bytes: &mut [u8]) {
            bytes.as_chunks_mut::<N>().0.iter_mut().for_each(|scalar| scalar.reverse());
        }
        match self.dtype.part().unit() {
            _ if !self.needs_swapping() => {}
            size if !self.members.is_empty() => {
                let mut start = 0;
                for member in &self.members {
                    let part = start..start + member.bytes() as usize;
                    start = part.end;
                    bytes
                        .chunks_exact_mut(size)
                        .for_each(|it| member.swap_if_needed(&mut it[part.clone()]));
                }
            }
            2 => swap::<2>(bytes),
            4 => swap::<4>(bytes),
            8 => swap::<8>(bytes),
            _ => {}
        }
    }
}

/// A different, valid name for each of `members`. One that is valid already stays as it is.
fn wgsl_names(members: &[ArrayInfo]) -> Vec<String> {
    let is_valid = |name: &str| name.is_ascii() && reserved_name(name).is_none();
    let mut taken: HashSet<_> =
        members.iter().map(|it| it.name.clone()).filter(|it| is_valid(it)).collect();
    let rename = |(position, ArrayInfo { name, .. }): (usize, &ArrayInfo)| {
        if is_valid(name) {
            return name.clone();
        }
        let mut word: String =
            name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        if !word.starts_with(|c: char| c.is_ascii_alphabetic()) {
            word = format!("m{position}{word}");
        }
        if !is_valid(&word) {
            word.push('_');
        }
        while !taken.insert(word.clone()) {
            word += &position.to_string();
        }
        word
    };
    members.iter().enumerate().map(rename).collect()
}
