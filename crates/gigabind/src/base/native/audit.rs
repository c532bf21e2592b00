//! The functions in which rustc confirms what `#[gpu]` has understood. They compile or they do not, and never matter at run time.

/// Only `T` itself has it.
#[diagnostic::on_unimplemented(
    message = "rustc takes this number for `{Self}`, and gigabind for `{Ours}`",
    label = "give it a suffix, such as `1_{Self}`"
)]
pub trait Inferred<Ours> {}

impl<T> Inferred<T> for T {}

/// An associated type is only compared once its type is known. A bound on `T` itself would decide what `T` is.
pub trait Typed {
    /// The type itself.
    type InRust;
}

macro_rules! typed {
    ($($type:ty),*) => { $(impl Typed for $type { type InRust = Self; })* };
}
typed!(u8, i8, u16, i16, u32, i32, u64, i64, u128, i128, usize, isize, f32, f64);

/// Gives `literal` back, if rustc finds it to be an `Ours`.
pub const fn agree<Ours, T: Typed<InRust: Inferred<Ours>>>(literal: T) -> T {
    literal
}

/// Only `Meant` itself has it.
#[diagnostic::on_unimplemented(
    message = "a kernel takes this name for `{Meant}`, but here it is `{Self}`",
    label = "write the path of your own type, starting with `self::` or `crate::`, and name no alias"
)]
pub trait Same<Meant> {}

impl<T> Same<T> for T {}

/// Compiles if both types are one.
pub const fn same_type<Written: Same<Meant>, Meant>() {}

/// A user's struct or enum that kernels can use.
#[diagnostic::on_unimplemented(
    message = "`{Self}` hides a type of the same name, which a kernel would use in its place",
    label = "give it `#[gpu]`, or rename it"
)]
pub trait Declared {
    /// A hash of its declaration.
    const ID: u64;
}

/// That of the type of a value.
pub const fn id_of<T: Declared>(_: &T) -> u64 {
    T::ID
}
