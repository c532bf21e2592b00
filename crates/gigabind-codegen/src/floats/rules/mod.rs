//! Decides what replaces each float operation of a function.

pub(super) mod integers;
mod sums;

use std::collections::{HashMap, HashSet};

use naga::common::wgsl::TryToWgsl;
use naga::proc::ExpressionKindTracker;
use naga::valid::FunctionInfo;
use naga::{Arena, Module, Scalar, ScalarKind, Statement};
use naga::{
    BinaryOperator as Binary, Expression, Function, Handle, Literal, LocalVariable,
    MathFunction as Math,
};

use super::helper::{ELEMENTARY, Helper, Helpers, Shape, call, elementary_names};
use super::unknowns::Values;
use super::{Arithmetic, NativeOperations, Unknowns};
use crate::statements::all_within;

/// A call that takes the place of an expression.
pub(super) struct Replacement {
    pub helper: usize,
    pub arguments: Vec<Value>,
}

type Value = Handle<Expression>;

/// What gives a helper's result.
enum Formula {
    /// See [`Helper::new`].
    Scalars(String),
    /// An expression of the whole parameters.
    Whole(String),
    /// One for each member of the struct that `frexp` or `modf` gives.
    Members([&'static str; 2]),
}

type Rule = (Formula, Vec<Value>);

fn each(formula: impl Into<String>, arguments: &[Value]) -> Option<Rule> {
    Some((Formula::Scalars(formula.into()), arguments.to_vec()))
}

/// What the pass does to one function. Each number is that of a helper.
#[derive(Default)]
pub(super) struct Changes {
    pub replacements: HashMap<Value, Replacement>,
    /// The stores, by their pointer and their value, that make the value opaque first.
    pub stores: HashMap<(Value, Value), usize>,
    /// The locals whose first value is made opaque.
    pub locals: Vec<(Handle<LocalVariable>, usize)>,
}

/// The expressions that `function` evaluates.
fn emitted(function: &Function) -> impl Iterator<Item = Value> {
    let ranges = all_within(&function.body).filter_map(|(statement, _)| match statement {
        Statement::Emit(range) => Some(range.clone()),
        _ => None,
    });
    ranges.flatten()
}

pub(super) fn changes(
    module: &Module,
    (function, info): (&Function, &FunctionInfo),
    (arithmetic, unknowns): (Arithmetic, &Unknowns),
    helpers: &mut Helpers,
) -> Changes {
    let kinds = ExpressionKindTracker::from_arena(&function.expressions);
    let values = Values::new(module, (function, info), &kinds, unknowns);
    let rules = Rules { module, function, info, arithmetic, kinds: &kinds, values: &values };
    let emitted: Vec<_> = emitted(function).filter(|it| !values.is_override(*it)).collect();
    let fused: HashSet<_> = emitted.iter().flat_map(|it| rules.fused_into(*it)).collect();
    let mut replace = |value: Value| {
        let (formula, arguments) = rules.rule(value)?;
        let parameters = arguments.iter().map(|it| rules.shape(*it)).collect::<Option<_>>()?;
        let helper = match formula {
            Formula::Scalars(formula) => Helper::new(parameters, rules.shape(value)?, &formula),
            Formula::Members(formulas) => {
                Helper::of_struct(parameters, module, info[value].ty.handle()?, formulas)?
            }
            Formula::Whole(expression) => {
                Helper::whole(parameters, rules.shape(value)?, expression)
            }
        };
        Some((value, Replacement { helper: helpers.insert(helper), arguments }))
    };
    let replacements =
        emitted.into_iter().filter(|it| !fused.contains(it)).filter_map(&mut replace).collect();
    if rules.is_cpu() {
        return Changes { replacements, ..Changes::default() };
    }
    let mut opaque = |shape| helpers.insert(Helper::new(vec![shape], shape, "opaque($a)"));
    let stores =
        values.known_stores().into_iter().map(|(store, shape)| (store, opaque(shape))).collect();
    let locals =
        values.relied_on().into_iter().map(|(local, shape)| (local, opaque(shape))).collect();
    Changes { replacements, stores, locals }
}

/// Roughly how many operations the library brings into a shader for one scalar of `expression`.
pub(crate) fn added_operations(expression: &Expression) -> u64 {
    match *expression {
        Expression::Math { fun, .. } => fun.try_to_wgsl().map_or(0, added_by_token),
        Expression::Binary { op: Binary::Divide | Binary::Modulo, .. } => added_by_token("/"),
        _ => 0,
    }
}

/// The same for a function's name or an operator, if its operands are floats.
pub(crate) fn added_by_token(token: &str) -> u64 {
    match token {
        "/" | "%" | "sqrt" | "length" | "distance" | "normalize" => 25,
        _ if elementary_names().any(|name| name == token) => 100,
        _ => 0,
    }
}

struct Rules<'a> {
    module: &'a Module,
    function: &'a Function,
    info: &'a FunctionInfo,
    arithmetic: Arithmetic,
    kinds: &'a ExpressionKindTracker,
    values: &'a Values<'a>,
}

impl Rules<'_> {
    fn rule(&self, value: Value) -> Option<Rule> {
        match self.function.expressions[value] {
            Expression::Binary { op, left, right } if !self.is_cpu() => {
                self.operator(value, op, [left, right])
            }
            Expression::Math { fun: Math::Frexp, arg, .. } => {
                Some((Formula::Members(["frexp_fraction($a)", "frexp_exponent($a)"]), vec![arg]))
            }
            Expression::Math { fun: Math::Modf, arg, .. } => {
                Some((Formula::Members(["modf_fraction($a)", "precise_trunc($a)"]), vec![arg]))
            }
            Expression::Math { fun, arg, arg1, arg2, .. } => {
                let arguments: Vec<_> = [Some(arg), arg1, arg2].into_iter().flatten().collect();
                self.geometry(fun, &arguments).or_else(|| self.componentwise(fun, &arguments))
            }
            Expression::As { expr, target } => self.conversion(expr, target),
            _ => None,
        }
    }

    fn operator(&self, value: Value, op: Binary, operands: [Value; 2]) -> Option<Rule> {
        let [left, right] = operands;
        let shapes = [self.shape(left).filter(|it| it.is_float())?, self.shape(right)?];
        let has_matrix = shapes.iter().any(|it| it.columns.is_some());
        let formula = match op {
            Binary::Multiply if has_matrix && shapes.iter().all(|it| it.len > 1) => {
                return self.opaque_call(&operands, |all| all.join(" * "));
            }
            Binary::Multiply => match operands.iter().any(|it| self.is_nonzero_constant(*it)) {
                true => "multiply($a, $b)",
                false => &format!("multiply({})", self.factors(operands)),
            },
            Binary::Add | Binary::Subtract => return self.sum(value, op, operands),
            Binary::Divide => "divide($a, $b)",
            Binary::Modulo => "remainder($a, $b)",
            // naga's `!=` is false for NaN.
            Binary::NotEqual => "!equal($a, $b)",
            Binary::Equal => "equal($a, $b)",
            Binary::Less => "less($a, $b)",
            Binary::LessEqual => "less_or_equal($a, $b)",
            Binary::Greater => "greater($a, $b)",
            Binary::GreaterEqual => "greater_or_equal($a, $b)",
            _ => return None,
        };
        each(formula, &operands)
    }

    fn factors(&self, [a, b]: [Value; 2]) -> String {
        format!("{}, {}", self.hidden("$a", a), self.hidden("$b", b))
    }

    /// `name`, made opaque if a compiler might find `value` to be a constant that it can simplify: a
    /// zero would drop the other factor's NaN, and a one would leave a plain sum.
    fn hidden(&self, name: &str, value: Value) -> String {
        let size = constant_value(self.module, &self.function.expressions, value).map(f64::abs);
        match self.is_nonzero_constant(value) && size != Some(1.0) || self.values.is_unknown(value)
        {
            true => name.to_owned(),
            false => format!("opaque({name})"),
        }
    }

    /// The argument of a root, made opaque unless it is unknown already. The root is then unknown too.
    fn hidden_root(&self, value: Value) -> &'static str {
        if self.values.is_unknown(value) { "$a" } else { "opaque($a)" }
    }

    fn componentwise(&self, function: Math, arguments: &[Value]) -> Option<Rule> {
        let native = self.native(arguments[0]).filter(|_| !self.is_cpu())?;
        let is_replaced = match function {
            Math::Fma if native.fma => {
                let factors = self.factors([arguments[0], arguments[1]]);
                return each(format!("multiply_add({factors}, opaque($c))"), arguments);
            }
            Math::InverseSqrt if self.shape(arguments[0])?.scalar != Scalar::F64 => {
                return each(format!("inverseSqrt({})", self.hidden_root(arguments[0])), arguments);
            }
            Math::Saturate => return each("precise_clamp($a, 0.0, 1.0)", arguments),
            Math::Step => return each("less_or_equal($a, $b)", arguments),
            Math::Round | Math::Floor | Math::Ceil | Math::Trunc => !native.rounding,
            Math::Min | Math::Max | Math::Clamp => true,
            Math::Sign | Math::Fract | Math::Ldexp | Math::Fma => true,
            Math::Sqrt | Math::InverseSqrt | Math::Mix | Math::SmoothStep => true,
            _ => ELEMENTARY.contains(&function),
        };
        each(call(function.try_to_wgsl().filter(|_| is_replaced)?, arguments.len()), arguments)
    }

    fn geometry(&self, function: Math, arguments: &[Value]) -> Option<Rule> {
        let shape = self.shape(arguments[0]).filter(|it| it.is_float())?;
        let padded = |scalar: &dyn Fn(u8) -> String| {
            let scalars =
                (0..4).map(|at| if at < shape.len { scalar(at) } else { "0.0".to_owned() });
            format!("vec4<F>({})", scalars.collect::<Vec<_>>().join(", "))
        };
        let (a, b) = (|at| shape.operand("a", at), |at| shape.operand("b", at));
        let formula = match function {
            Math::Length => format!("precise_length({})", padded(&a)),
            Math::Distance => {
                format!("precise_length({})", padded(&|at| format!("add({}, -{})", a(at), b(at))))
            }
            Math::Normalize => format!("normalized($a, {})", padded(&a)),
            _ if self.is_cpu() => return None,
            Math::Dot => {
                let factors = self.factors([arguments[0], arguments[1]]);
                let at = |at| factors.replace("$a", &a(at)).replace("$b", &b(at));
                let first = format!("multiply({})", at(0));
                (1..shape.len).fold(first, |sum, next| format!("multiply_add({}, {sum})", at(next)))
            }
            Math::Cross | Math::Reflect | Math::Refract | Math::FaceForward | Math::Determinant => {
                let name = function.try_to_wgsl()?;
                return self.opaque_call(arguments, |all| format!("{name}({})", all.join(", ")));
            }
            _ => return None,
        };
        each(formula, arguments)
    }

    /// The driver's own operation, on arguments of which it knows nothing.
    fn opaque_call(&self, arguments: &[Value], call: impl Fn(&[String]) -> String) -> Option<Rule> {
        let opaque = |(argument, name): (&Value, &str)| {
            let shape = self.shape(*argument)?;
            Some(shape.construct(|at| format!("opaque({})", shape.operand(name, at))))
        };
        let all: Vec<_> =
            arguments.iter().zip(["a", "b", "c"]).map(opaque).collect::<Option<_>>()?;
        Some((Formula::Whole(call(&all)), arguments.to_vec()))
    }

    /// WGSL stops at the last float that an integer type holds, and Rust at the type's last value.
    fn conversion(&self, value: Value, target: Scalar) -> Option<Rule> {
        let from = self.shape(value)?.scalar;
        if from.kind != ScalarKind::Float {
            let is_loose = (from, target) == (Scalar::U32, Scalar::F32)
                && !self.arithmetic.native(false).rounding;
            return each("nearest_float($a)", &[value]).filter(|_| is_loose);
        }
        let (name, bits) = (target.try_to_wgsl()?, 8 * target.width);
        let (most, beyond, is_kept) = match target.kind {
            // naga's GLSL lets a negative number wrap.
            ScalarKind::Uint => (format!("~{name}(0)"), bits, "greater($a, 0.0)"),
            ScalarKind::Sint => {
                (format!("{name}({})", (1_u64 << (bits - 1)) - 1), bits - 1, "!is_nan($a)")
            }
            // Otherwise a driver may skip the rounding of an `f64` that is narrowed and widened again.
            ScalarKind::Float if (from, target) == (Scalar::F32, Scalar::F64) && !self.is_cpu() => {
                return each("opaque($a)", &[value]);
            }
            ScalarKind::Float if target == Scalar::F16 && !self.is_cpu() => {
                return each("$a", &[value]);
            }
            _ => return None,
        };
        let saturated = format!("select({name}($a), {most}, $a >= 0x1p{beyond})");
        each(
            if self.is_cpu() { saturated } else { format!("select(0, {saturated}, {is_kept})") },
            &[value],
        )
    }

    fn is_cpu(&self) -> bool {
        self.arithmetic == Arithmetic::Cpu
    }

    fn shape(&self, value: Value) -> Option<Shape> {
        Shape::of(self.info[value].ty.inner_with(&self.module.types))
    }

    /// What the device gets right for the type of `value`, if that is a float's.
    fn native(&self, value: Value) -> Option<NativeOperations> {
        let shape = self.shape(value).filter(|it| it.is_float())?;
        Some(self.arithmetic.native(shape.scalar == Scalar::F64))
    }

    /// Whether it is a constant that no device takes for zero.
    fn is_nonzero_constant(&self, value: Value) -> bool {
        let constant = constant_value(self.module, &self.function.expressions, value);
        constant.is_some_and(|it| it.abs() >= f32::MIN_POSITIVE.into())
    }
}

/// The value of a constant float, or of a vector that repeats one.
fn constant_value(module: &Module, arena: &Arena<Expression>, value: Value) -> Option<f64> {
    match arena[value] {
        Expression::Literal(Literal::F32(it)) => Some(it.into()),
        Expression::Literal(Literal::F64(it)) => Some(it),
        Expression::Splat { value, .. } => constant_value(module, arena, value),
        Expression::Constant(constant) => {
            constant_value(module, &module.global_expressions, module.constants[constant].init)
        }
        _ => None,
    }
}
