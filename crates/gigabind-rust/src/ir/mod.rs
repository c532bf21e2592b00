//! Checked items. They name each other by [`Id`], and so need no scope.

#![expect(unreachable_pub, reason = "nanoserde's derive cannot read `pub(crate)`")]
#![expect(clippy::question_mark, reason = "nanoserde's derives write it")]

mod body;
mod items;
mod ty;

use nanoserde::{DeJson, SerJson};

pub(crate) use body::{
    Arm, Body, Callee, Expr, ExprId, ExprKind, Local, LocalId, Op, Pattern, Position, Print,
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
    Trait(TraitDef),
    Implementation(Implementation),
}

#[derive(Debug, SerJson, DeJson)]
pub struct Function {
    pub signature: Signature,
    pub body: Body,
}

#[derive(Clone, Debug, SerJson, DeJson)]
pub struct Signature {
    pub name: String,
    /// Those of its `impl` come first. In a trait, the first is `Self`.
    pub generics: Vec<Generic>,
    pub parameters: Vec<Parameter>,
    pub result: Ty,
    /// Whether it stands for a constant whose value depends on generic arguments.
    pub is_constant: bool,
    /// The trait that declares it. An implementation's own function then takes its place, if there is one.
    pub of_trait: Option<u64>,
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
    /// The user's traits that it has, with their supertraits.
    pub traits: Vec<u64>,
    /// The operators that it has. Each gives the type itself.
    pub operators: Vec<OperatorBound>,
}

#[derive(Clone, Debug, SerJson, DeJson)]
pub struct OperatorBound {
    /// Such as `add` or `add_assign`.
    pub method: String,
    pub operand: Ty,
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
    pub generics: Vec<Generic>,
    pub variants: Vec<Variant>,
    /// Whether `==` is known to compare member by member.
    pub derives_equality: bool,
    /// The `impl` blocks that are for it, or that take it as an operand.
    pub implementations: Vec<u64>,
    /// Present if it is a `GpuType`.
    pub wgsl_name: Option<String>,
}

#[derive(Debug, SerJson, DeJson)]
pub struct TraitDef {
    /// What it says of `Self`.
    pub own: Generic,
    pub members: Vec<Associated>,
    pub implementations: Vec<u64>,
}

/// An `impl` block.
#[derive(Debug, SerJson, DeJson)]
pub struct Implementation {
    pub generics: Vec<Generic>,
    pub ty: Ty,
    pub of: Implemented,
    pub members: Vec<Associated>,
}

#[derive(Debug, SerJson, DeJson)]
pub enum Implemented {
    Inherent,
    Trait(u64),
    /// The type of the right operand if there is one, and that of the result.
    Operator(Option<Ty>, Ty),
}

/// A method or a constant.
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

impl Generic {
    pub(crate) fn new(name: &str, bound: Bound) -> Self {
        Self { name: name.to_owned(), bound, traits: Vec::new(), operators: Vec::new() }
    }
}

impl Associated {
    pub(crate) fn find(all: &[Self], name: &str) -> Option<Id> {
        all.iter().find(|it| it.name == name).map(|it| it.id)
    }
}

impl Signature {
    pub(crate) fn has_receiver(&self) -> bool {
        self.parameters.first().is_some_and(|it| it.name == "self")
    }
}
