//! The functions that stand between a kernel's types and the library, which works on single floats.

use std::collections::HashMap;

use naga::common::wgsl::TryToWgsl;
use naga::{Function, Handle, MathFunction, Module, Scalar, ScalarKind, Type, TypeInner};

use super::DECLARATION_PREFIX;

/// The functions that drivers only approximate, and that naga lacks for `f64`.
pub(super) const ELEMENTARY: [MathFunction; 20] = {
    use MathFunction::*;
    [
        Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Exp, Exp2,
        Log, Log2, Pow, Degrees, Radians,
    ]
};

pub(crate) fn elementary_names() -> impl Iterator<Item = &'static str> {
    ELEMENTARY.into_iter().filter_map(TryToWgsl::try_to_wgsl)
}

pub(super) const PARAMETERS: [&str; 9] = ["a", "b", "c", "d", "e", "f", "g", "h", "i"];
const NAME_PREFIX: &str = "gb_float";

/// A scalar, a vector or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub scalar: Scalar,
    /// The length of a vector, or of a matrix's column. It is 1 for a scalar.
    pub len: u8,
    pub columns: Option<u8>,
}

impl Shape {
    pub(crate) fn scalar(scalar: Scalar) -> Self {
        Self { scalar, len: 1, columns: None }
    }

    pub(crate) fn of(ty: &TypeInner) -> Option<Self> {
        let (scalar, len, columns) = match *ty {
            TypeInner::Scalar(scalar) => (scalar, 1, None),
            TypeInner::Vector { size, scalar } => (scalar, size as u8, None),
            TypeInner::Matrix { columns, rows, scalar } => {
                (scalar, rows as u8, Some(columns as u8))
            }
            _ => return None,
        };
        Some(Self { scalar, len, columns })
    }

    pub(crate) fn is_float(self) -> bool {
        self.scalar.kind == ScalarKind::Float
    }

    pub(crate) fn scalar_name(self) -> &'static str {
        self.scalar.try_to_wgsl().unwrap_or_default()
    }

    pub(crate) fn wgsl(self) -> String {
        let (scalar, len) = (self.scalar_name(), self.len);
        match self.columns {
            Some(columns) => format!("mat{columns}x{len}<{scalar}>"),
            None if len > 1 => format!("vec{len}<{scalar}>"),
            None => scalar.to_owned(),
        }
    }

    /// A value of this shape, whose scalars `scalar` gives by their position.
    pub(crate) fn construct(self, scalar: impl Fn(u8) -> String) -> String {
        let count = self.len * self.columns.unwrap_or(1);
        let scalars = (0..count).map(|at| format!("{}({})", self.scalar_name(), scalar(at)));
        format!("{}({})", self.wgsl(), scalars.collect::<Vec<_>>().join(", "))
    }

    /// The scalar at a position of the value `name`. A single one is at every position.
    pub(crate) fn part(self, name: &str, at: u8) -> String {
        match self.columns {
            Some(_) => format!("{name}[{}][{}]", at / self.len, at % self.len),
            None if self.len > 1 => format!("{name}[{at}]"),
            None => name.to_owned(),
        }
    }

    /// The same in the library's type, which is how `f16` is widened.
    pub(super) fn operand(self, name: &str, at: u8) -> String {
        let part = self.part(name, at);
        if self.is_float() { format!("F({part})") } else { part }
    }
}

/// A function of the parameters `a`, `b`, `c` and so on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Helper {
    parameters: Vec<Shape>,
    /// The type and the expression of its result, or of each member of that.
    results: Vec<(Shape, String)>,
    /// The kernel's struct that it returns, which has no name in WGSL.
    pub structure: Option<Handle<Type>>,
}

/// An expression that gives each scalar of `result` by `formula`, in which `$a` is the matching scalar of `a`.
fn by_scalars(parameters: &[Shape], result: Shape, formula: &str) -> (Shape, String) {
    let expression = result.construct(|at| {
        (parameters.iter().zip(PARAMETERS)).fold(formula.to_owned(), |text, (shape, name)| {
            text.replace(&format!("${name}"), &shape.operand(name, at))
        })
    });
    // Otherwise a driver may skip the rounding to `f16` where the result is widened again.
    let factor = if result.scalar == Scalar::F16 { " * f16(opaque(1.0))" } else { "" };
    (result, expression + factor)
}

impl Helper {
    /// One that works [`by_scalars`].
    pub(super) fn new(parameters: Vec<Shape>, result: Shape, formula: &str) -> Self {
        Self {
            results: vec![by_scalars(&parameters, result, formula)],
            parameters,
            structure: None,
        }
    }

    pub(super) fn whole(parameters: Vec<Shape>, result: Shape, expression: String) -> Self {
        Self { parameters, results: vec![(result, expression)], structure: None }
    }

    /// One that gives each member of the struct `ty` [`by_scalars`].
    pub(super) fn of_struct(
        parameters: Vec<Shape>,
        module: &Module,
        ty: Handle<Type>,
        formulas: [&str; 2],
    ) -> Option<Self> {
        let TypeInner::Struct { members, .. } = &module.types[ty].inner else { return None };
        let results = members.iter().zip(formulas).map(|(member, formula)| {
            Some(by_scalars(&parameters, Shape::of(&module.types[member.ty].inner)?, formula))
        });
        Some(Self { results: results.collect::<Option<_>>()?, parameters, structure: Some(ty) })
    }

    pub(super) fn is_double(&self) -> bool {
        self.parameters[0].scalar == Scalar::F64
    }

    /// The one that `function` declares, if it is a declaration.
    pub(super) fn declared_by(module: &Module, function: &Function) -> Option<Self> {
        let (name, _) =
            function.name.as_ref()?.strip_prefix(DECLARATION_PREFIX)?.split_once('_')?;
        let shape = Shape::of(&module.types[function.result.as_ref()?.ty].inner)?;
        let count = function.arguments.len();
        Some(Self::new(vec![shape; count], shape, &call(name, count)))
    }

    pub(super) fn wgsl(&self, number: usize) -> String {
        let parameters = self.parameters.iter().zip(PARAMETERS);
        let parameters: String =
            parameters.map(|(it, name)| format!("{name}: {}, ", it.wgsl())).collect();
        let start = format!("fn {NAME_PREFIX}{number}({parameters})");
        if let [(result, expression)] = &self.results[..] {
            return format!("{start} -> {} {{ return {expression}; }}\n", result.wgsl());
        }
        let (members, values): (String, String) = (self.results.iter().zip(PARAMETERS))
            .map(|((shape, value), name)| {
                (format!("{name}: {}, ", shape.wgsl()), format!("{value}, "))
            })
            .collect();
        let name = format!("gb_Result{number}");
        format!("struct {name} {{ {members} }}\n{start} -> {name} {{ return {name}({values}); }}\n")
    }
}

/// The formula that calls the library's form of the built-in function `name` with `count` arguments.
pub(super) fn call(name: &str, count: usize) -> String {
    format!("precise_{name}({})", ["$a", "$b", "$c"][..count].join(", "))
}

/// Distinct helpers, numbered from zero.
#[derive(Default)]
pub(super) struct Helpers {
    all: Vec<Helper>,
    numbers: HashMap<Helper, usize>,
}

impl Helpers {
    pub(super) fn insert(&mut self, helper: Helper) -> usize {
        *self.numbers.entry(helper).or_insert_with_key(|helper| {
            self.all.push(helper.clone());
            self.all.len() - 1
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (usize, &Helper)> {
        self.all.iter().enumerate()
    }

    /// The helper that is called `name`, and its number.
    pub(super) fn named(&self, name: &str) -> Option<(usize, &Helper)> {
        let number = name.strip_prefix(NAME_PREFIX)?.parse().ok()?;
        Some((number, self.all.get(number)?))
    }
}
