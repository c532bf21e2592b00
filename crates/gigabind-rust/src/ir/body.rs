//! A function's body, with every type known and every name resolved.

use nanoserde::{DeJson, SerJson};

use super::{Constant, Location, Ty};

pub(crate) type ExprId = usize;
pub(crate) type LocalId = usize;

#[derive(Debug, Default, SerJson, DeJson)]
pub struct Body {
    pub parameters: Vec<Pattern>,
    pub root: ExprId,
    pub exprs: Vec<Expr>,
    pub locals: Vec<Local>,
    /// The files that positions refer to. A macro can bring tokens from several.
    pub files: Vec<String>,
}

#[derive(Debug, SerJson, DeJson)]
pub struct Local {
    pub name: String,
    pub ty: Ty,
    /// Whether it can be assigned after its declaration.
    pub is_mutable: bool,
}

#[derive(Debug, SerJson, DeJson)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    /// Where rustc would say that it panicked, if it can.
    pub at: Option<Position>,
}

#[derive(Clone, Copy, Debug, SerJson, DeJson)]
pub struct Position {
    pub file: usize,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, SerJson, DeJson)]
pub enum ExprKind {
    Constant(Constant),
    /// The value of a `const N: usize`, which is this type.
    Length(Ty),
    Local(LocalId),
    Deref(ExprId),
    Borrow(ExprId),
    /// One of the [slots](super::Items::slots) of a value.
    Slot(ExprId, usize),
    Index(ExprId, ExprId),
    /// The elements of an array or a slice from a start to an end. The flag is for `..=`.
    Subslice(ExprId, Option<ExprId>, Option<ExprId>, bool),
    /// A value of the expression's type. Its slots are those listed, in the order of evaluation, and
    /// the rest come from a base or are zero.
    Compose(Vec<(usize, ExprId)>, Option<ExprId>),
    Repeat(ExprId),
    Negate(ExprId),
    Not(ExprId),
    Binary(Op, ExprId, ExprId),
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    Cast(ExprId),
    /// A place and a value.
    Assign(ExprId, ExprId),
    Update(Op, ExprId, ExprId),
    /// A start and perhaps an end. The flag is for `..=`.
    Range(ExprId, Option<ExprId>, bool),
    /// What `into_iter` gives.
    Iterate(ExprId),
    Closure(Vec<Pattern>, ExprId),
    /// With the generic arguments.
    Call(Callee, Vec<Ty>, Vec<ExprId>),
    /// WGSL in which `$0` and so on stand for the operands. Only built-in methods have this.
    Wgsl(String, Vec<ExprId>),
    Panic(String),
    /// With a tuple of references to the values.
    Print(Print, ExprId),
    /// Statements, and then the value.
    Block(Vec<ExprId>, Option<ExprId>),
    /// A pattern, its value, and an `else`.
    Let(Pattern, Option<ExprId>, Option<ExprId>),
    /// The `let` in the condition of an `if` or a `while`.
    Matches(Pattern, ExprId),
    If(ExprId, ExprId, Option<ExprId>),
    Match(ExprId, Vec<Arm>),
    /// Each of these three starts with the label that jumps know it by.
    Labelled(usize, ExprId),
    While(usize, Option<ExprId>, ExprId),
    For(usize, Pattern, ExprId, ExprId),
    Break(usize, Option<ExprId>),
    Continue(usize),
    Return(Option<ExprId>),
}

#[derive(Clone, Debug, SerJson, DeJson)]
pub enum Callee {
    Item(u64),
    /// A built-in method of this name. The first generic argument is the type that has it.
    Builtin(String),
    Closure(ExprId),
}

/// What the host needs to format a line.
#[derive(Debug, SerJson, DeJson)]
pub struct Print {
    pub is_for_stderr: bool,
    /// The arguments of `format!`, in which `value0` and so on stand for the values.
    pub arguments: String,
}

#[derive(Debug, SerJson, DeJson)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<ExprId>,
    pub value: ExprId,
}

#[derive(Clone, Debug, SerJson, DeJson)]
pub enum Pattern {
    /// It matches if all of these do. With none, it is `_`.
    All(Vec<Pattern>),
    Either(Vec<Pattern>),
    Bind(LocalId),
    BindReference(LocalId),
    /// The value stands in this relation to a constant.
    Compare(Op, ExprId),
    Slot(usize, Box<Pattern>),
    Deref(Box<Pattern>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, SerJson, DeJson)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Op {
    /// It is the same in Rust and in WGSL.
    pub(crate) fn symbol(self) -> &'static str {
        ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">="]
            [self as usize]
    }

    /// The method of its trait in `std::ops`.
    pub(crate) fn method(self, assigns: bool) -> String {
        format!("{self:?}{}", if assigns { "_assign" } else { "" }).to_lowercase()
    }

    pub(crate) fn is_comparison(self) -> bool {
        self as usize >= Self::Eq as usize
    }

    pub(crate) fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }
}

impl Pattern {
    pub(crate) const ANY: Self = Self::All(Vec::new());

    /// The variables that it binds.
    pub(crate) fn locals(&self) -> Vec<LocalId> {
        match self {
            Self::All(parts) => parts.iter().flat_map(Self::locals).collect(),
            Self::Either(cases) => cases.first().map(Self::locals).unwrap_or_default(),
            Self::Bind(local) | Self::BindReference(local) => vec![*local],
            Self::Compare(..) => Vec::new(),
            Self::Slot(_, inner) | Self::Deref(inner) => inner.locals(),
        }
    }
}

impl ExprKind {
    /// The expressions directly inside it. The subject of an `if` or a `match` is first.
    pub(crate) fn operands(&self) -> Vec<ExprId> {
        let list = |some: &[ExprId], more: &[Option<ExprId>]| {
            some.iter().chain(more.iter().flatten()).copied().collect()
        };
        match self {
            Self::Constant(_)
            | Self::Length(_)
            | Self::Local(_)
            | Self::Panic(_)
            | Self::Continue(_) => Vec::new(),
            Self::Deref(a)
            | Self::Borrow(a)
            | Self::Slot(a, _)
            | Self::Repeat(a)
            | Self::Negate(a)
            | Self::Not(a)
            | Self::Cast(a)
            | Self::Iterate(a)
            | Self::Closure(_, a)
            | Self::Print(_, a)
            | Self::Matches(_, a)
            | Self::Labelled(_, a) => vec![*a],
            Self::Index(a, b)
            | Self::Binary(_, a, b)
            | Self::And(a, b)
            | Self::Or(a, b)
            | Self::Assign(a, b)
            | Self::Update(_, a, b)
            | Self::For(_, _, a, b) => vec![*a, *b],
            Self::Subslice(a, b, c, _) => list(&[*a], &[*b, *c]),
            Self::Range(a, b, _) | Self::While(_, b, a) => list(&[*a], &[*b]),
            Self::If(a, b, c) => list(&[*a, *b], &[*c]),
            Self::Let(_, a, b) => list(&[], &[*a, *b]),
            Self::Break(_, a) | Self::Return(a) => list(&[], &[*a]),
            Self::Block(all, last) => list(all, &[*last]),
            Self::Call(Callee::Closure(callee), _, all) => list(all, &[Some(*callee)]),
            Self::Call(_, _, all) | Self::Wgsl(_, all) => all.clone(),
            Self::Compose(slots, base) => slots.iter().map(|it| it.1).chain(*base).collect(),
            Self::Match(subject, arms) => {
                let of_arms = arms.iter().flat_map(|it| it.guard.into_iter().chain([it.value]));
                [*subject].into_iter().chain(of_arms).collect()
            }
        }
    }
}

impl Body {
    /// `root` and all the expressions inside it.
    pub(crate) fn subtree(&self, root: ExprId) -> impl Iterator<Item = ExprId> {
        let mut open = vec![root];
        std::iter::from_fn(move || {
            open.pop().inspect(|it| open.extend(self.exprs[*it].kind.operands()))
        })
    }

    pub(crate) fn location(&self, Position { file, line, column }: Position) -> Location {
        Location { file: self.files[file].clone(), line, column }
    }
}
