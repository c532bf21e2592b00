//! Hashes of types that `const` code can compute too.
//!
//! A derive reads a type's name and not its meaning. Comparing fingerprints at compile time proves
//! that the type Rust resolved is the type the shader was checked against.

use crate::{Scalar, Type};

/// The fingerprint of a scalar.
pub const fn scalar(scalar: Scalar) -> u64 {
    text(1, scalar.rust_name())
}

/// The fingerprint of an array, from its element's.
pub const fn array(element: u64, len: u64) -> u64 {
    mix(mix(2, element), len)
}

/// The fingerprint of [`Type::PaddedVec3`].
pub const PADDED_VEC3: u64 = text(4, "Vec3A");

/// The fingerprint of any type.
pub fn of(ty: &Type) -> u64 {
    match ty {
        Type::Scalar(it) => scalar(*it),
        Type::PaddedVec3 => PADDED_VEC3,
        Type::Array(element, len) => array(of(element), u64::from(*len)),
        Type::Struct(it) => (it.members.iter())
            .fold(text(3, &it.name), |hash, member| mix(text(hash, &member.name), of(&member.ty))),
    }
}

/// Folds `text` into `hash`.
pub const fn text(mut hash: u64, text: &str) -> u64 {
    let mut rest = text.as_bytes();
    while let [byte, tail @ ..] = rest {
        hash = mix(hash, *byte as u64);
        rest = tail;
    }
    hash
}

/// Folds `value` into `hash`.
pub const fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(23) ^ value).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
