//! What an expression gives while it is being lowered.

use std::fmt;
use std::rc::Rc;

use super::iterators::Iter;
use super::places::Place;
use super::slices::Slice;
use crate::ir::{Constant, ExprId, Prim, Ty};

/// The types here have no references in them.
#[derive(Clone)]
pub(super) enum Value {
    Atom(Atom),
    /// A value whose slots have not been put together yet.
    Parts(Ty, Vec<Value>),
    /// A shared reference may also be a plain copy of what it refers to.
    Ref(Box<Place>),
    Slice(Box<Slice>),
    /// A view, with its field's index. One that stands for no field has none.
    View(Option<usize>),
    /// The variable in which each lane keeps its own, and the type of that.
    PerLane(String, Ty),
    Iter(Rc<Iter>),
    /// The frame that made it, and its expression there.
    Closure(usize, ExprId),
}

/// A WGSL expression that costs nothing to repeat, and whose value never changes: a `let` or a literal.
#[derive(Clone)]
pub(super) struct Atom {
    pub text: String,
    pub ty: Ty,
    pub known: Known,
    /// Whether it is right even in an item that has failed, which runs on with wrong values.
    pub is_trusted: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Known {
    Nothing,
    /// The least and the greatest value of an integer or a `bool`.
    Between(i128, i128),
    Float(f64),
    /// It is an array or a struct of constants.
    Constant,
}

/// WGSL has no literal for an infinity or a NaN, and a constant expression may not give one.
pub(crate) const FROM_BITS: &str = "float_from_bits";

impl Atom {
    pub(super) fn unknown(text: String, ty: Ty) -> Self {
        Self { text, ty, known: Known::Nothing, is_trusted: false }
    }

    /// `value` must fit `prim`.
    pub(super) fn integer(value: i128, prim: Prim) -> Self {
        let text = match prim.wgsl() {
            "bool" => (value != 0).to_string(),
            // Without its sign, the least value would not fit.
            signed @ ("i32" | "i64") if value == -1 << (prim.bits().max(32) - 1) => {
                format!("{signed}({} - 1)", value + 1)
            }
            "i64" => format!("{value}li"),
            "u64" => format!("{value}lu"),
            word => format!("{value}{}", &word[..1]),
        };
        Self { text, ty: prim.into(), known: Known::Between(value, value), is_trusted: true }
    }

    pub(super) fn index(value: usize) -> Self {
        Self::integer(value as i128, Prim::Usize)
    }

    pub(super) fn bool(value: bool) -> Self {
        Self::integer(value.into(), Prim::Bool)
    }

    /// `value` is rounded to `prim`.
    pub(super) fn float(value: f64, prim: Prim) -> Self {
        let narrow = value as f32;
        let (text, value) = match prim {
            Prim::F64 if value.is_finite() => (format!("{value:?}lf"), value),
            Prim::F64 => (format!("{FROM_BITS}64({:#x}lu)", value.to_bits()), value),
            // The shortest digits of `f32::MAX` are a little more than it, which a browser refuses.
            _ if narrow.abs() < f32::MAX => (format!("{narrow:?}f"), narrow.into()),
            _ => (format!("{FROM_BITS}32({:#x}u)", narrow.to_bits()), narrow.into()),
        };
        Self { text, ty: prim.into(), known: Known::Float(value), is_trusted: true }
    }

    pub(super) fn from_bits(bits: u64, prim: Prim) -> Self {
        match prim.scalar().is_float() {
            true => Self::float(f64::from_bits(bits), prim),
            false => Self::integer(prim.wrap(bits.into()), prim),
        }
    }

    /// It must be a scalar.
    pub(super) fn prim(&self) -> Prim {
        self.ty.prim().unwrap_or(Prim::Bool)
    }

    /// The least and the greatest value that it can have.
    pub(super) fn range(&self) -> (i128, i128) {
        if let Known::Between(low, high) = self.known {
            (low, high)
        } else {
            self.prim().values().into_inner()
        }
    }

    /// Its value, if it is an integer or a `bool` that is known.
    pub(super) fn value(&self) -> Option<i128> {
        if let Known::Between(low, high) = self.known { (low == high).then_some(low) } else { None }
    }

    /// Whether naga might work it out at build time.
    pub(super) fn is_constant(&self) -> bool {
        self.value().is_some() || matches!(self.known, Known::Float(_) | Known::Constant)
    }

    /// The same, known to be within these bounds.
    pub(super) fn between(self, low: i128, high: i128) -> Self {
        let (low, high) = (low.max(self.range().0), high.min(self.range().1));
        match high - low {
            0 => Self::integer(low, self.prim()),
            // Such code never runs.
            ..0 => self,
            _ => Self { known: Known::Between(low, high), ..self },
        }
    }

    /// The same bits as another type that WGSL holds in the same way.
    pub(super) fn retyped(self, prim: Prim) -> Self {
        let (low, high) = self.range();
        let known = if self.prim().is_integer() { Known::Between(low, high) } else { self.known };
        Self { ty: prim.into(), known, ..self }
    }
}

impl fmt::Display for Atom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<Atom> for Value {
    fn from(atom: Atom) -> Self {
        Self::Atom(atom)
    }
}

impl Value {
    pub(super) fn unit() -> Self {
        Self::Parts(Ty::unit(), Vec::new())
    }

    pub(super) fn to_constant(&self) -> Option<Constant> {
        match self {
            Self::Atom(Atom { known: Known::Float(value), .. }) => {
                Some(Constant::Bits(value.to_bits()))
            }
            Self::Atom(atom) => atom.value().map(|it| Constant::Bits(it as u64)),
            Self::Parts(_, parts) => {
                parts.iter().map(Self::to_constant).collect::<Option<_>>().map(Constant::Parts)
            }
            _ => None,
        }
    }

    pub(super) fn is_zero(&self) -> bool {
        match self {
            Self::Parts(_, parts) => parts.iter().all(Self::is_zero),
            other => other.to_constant() == Some(Constant::Bits(0)),
        }
    }
}
