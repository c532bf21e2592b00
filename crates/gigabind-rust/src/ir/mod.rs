//! Checked items. They name each other by [`Id`], and so need no scope.

#![expect(unreachable_pub, reason = "nanoserde's derive cannot read `pub(crate)`")]
#![expect(clippy::question_mark, reason = "nanoserde's derives write it")]

mod body;
mod items;
mod ty;

use nanoserde::{DeJson, SerJson};

pub(crate) use body::{
    Arm, Body, Callee, Expr, ExprId, ExprKind, Local, LocalId, Op, Pattern, Position,
};
pub use items::Items;
pub(crate) use ty::{Kind, Prim, Stages, Ty, View};

/// A hash of an item's text, and of all that the item uses.
pub type Id = u64;

/// A place in a Rust file, as `std::panic::Location` counts it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// The path that the compiler shows.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
}

#[derive(Debug, SerJson, DeJson)]
pub enum Item {
    Function(Function),
    Constant(Ty, Constant),
    Type(TypeDef),
}

#[derive(Debug, SerJson, DeJson)]
pub struct Function {
    pub signature: Signature,
    pub body: Body,
}

#[derive(Clone, Debug, SerJson, DeJson)]
pub struct Signature {
    pub name: String,
    pub generics: Vec<Generic>,
    pub parameters: Vec<Parameter>,
    pub result: Ty,
}

#[derive(Clone, Debug, SerJson, DeJson)]
pub struct Parameter {
    /// Empty if it is a pattern.
    pub name: String,
    pub ty: Ty,
}

#[derive(Clone, Debug, SerJson, DeJson)]
pub struct Generic {
    pub name: String,
    pub bound: Bound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, SerJson, DeJson)]
pub enum Bound {
    Any,
    Number,
    Integer,
    Float,
    /// It is a `const N: usize`.
    Length,
}

#[derive(Clone, Debug, PartialEq, SerJson, DeJson)]
pub enum Constant {
    /// The low 64 bits of an integer or a `bool`, or a float's bits as an `f64`.
    Bits(u64),
    /// One for each of the type's [slots](Items::slots).
    Parts(Vec<Constant>),
}

/// A struct, which has one variant, or an enum.
#[derive(Debug, SerJson, DeJson)]
pub struct TypeDef {
    pub name: String,
    pub is_enum: bool,
    pub variants: Vec<Variant>,
    /// Whether `==` is known to compare member by member.
    pub derives_equality: bool,
    /// Its methods and constants.
    pub associated: Vec<Associated>,
    /// Present if it is a `GpuType`.
    pub wgsl_name: Option<String>,
}

#[derive(Clone, Debug, SerJson, DeJson)]
pub struct Associated {
    pub name: String,
    pub id: u64,
}

#[derive(Clone, Debug, SerJson, DeJson)]
pub struct Variant {
    pub name: String,
    pub discriminant: i32,
    pub members: Vec<Member>,
}

#[derive(Clone, Debug, SerJson, DeJson)]
pub struct Member {
    /// A number, in a tuple struct.
    pub name: String,
    pub wgsl_name: String,
    pub ty: Ty,
}

impl Signature {
    pub(crate) fn has_receiver(&self) -> bool {
        self.parameters.first().is_some_and(|it| it.name == "self")
    }
}
