//! Random formulas of floats, and the interval in which WGSL allows the value of each.

use std::fmt;

use super::Dice;

const ULP: f64 = f32::EPSILON as f64;

/// A function, where it is well behaved, and the error that WGSL allows it.
#[derive(Clone, Copy)]
pub(super) struct Function {
    name: &'static str,
    exact: fn(f64) -> f64,
    domain: [f64; 2],
    absolute: f64,
    ulps: f64,
}

const fn function(
    name: &'static str,
    exact: fn(f64) -> f64,
    domain: [f64; 2],
    absolute: f64,
    ulps: f64,
) -> Function {
    Function { name, exact, domain, absolute, ulps }
}

/// Where WGSL derives a function's accuracy from others, this is the most that gives on the domain.
const FUNCTIONS: [Function; 20] = [
    function("sin", f64::sin, [-3.0, 3.0], 1.0 / 2048.0, 0.0),
    function("cos", f64::cos, [-3.0, 3.0], 1.0 / 2048.0, 0.0),
    function("tan", f64::tan, [-1.0, 1.0], 2.4e-3, 2.5),
    function("asin", f64::asin, [-0.875, 0.875], 6.81e-5, 4096.0),
    function("acos", f64::acos, [-0.875, 0.875], 6.77e-5, 4096.0),
    function("atan", f64::atan, [-64.0, 64.0], 0.0, 4096.0),
    function("sinh", f64::sinh, [-4.0, 4.0], 12.0 * ULP, 12.0),
    function("cosh", f64::cosh, [-4.0, 4.0], 0.0, 12.0),
    function("tanh", f64::tanh, [-4.0, 4.0], 1e-5, 0.0),
    function("asinh", f64::asinh, [0.0, 16.0], 12.0 * ULP, 3.0),
    function("acosh", f64::acosh, [1.5, 16.0], 12.0 * ULP, 3.0),
    function("atanh", f64::atanh, [-0.75, 0.75], 8.0 * ULP, 3.0),
    function("exp", f64::exp, [-4.0, 4.0], 0.0, 11.0),
    function("exp2", f64::exp2, [-4.0, 4.0], 0.0, 11.0),
    function("log", f64::ln, [0.125, 64.0], 4.0 * ULP, 3.0),
    function("log2", f64::log2, [0.125, 64.0], 4.0 * ULP, 3.0),
    function("sqrt", f64::sqrt, [0.125, 64.0], 0.0, 4.5),
    function("inverseSqrt", |x| 1.0 / x.sqrt(), [0.125, 64.0], 0.0, 2.0),
    function("abs", f64::abs, [-64.0, 64.0], 0.0, 0.0),
    function("floor", f64::floor, [-64.0, 64.0], 0.0, 0.0),
];

pub(super) enum Formula {
    Input(usize),
    Call(Function, Box<Self>),
    /// Its text, with `A` and `B` for the operands, and its exact value.
    Pair(&'static str, fn(f64, f64) -> f64, Box<[Self; 2]>),
}

impl Formula {
    pub(super) fn new(dice: &mut Dice, depth: usize) -> Self {
        type Pair = (&'static str, fn(f64, f64) -> f64);
        const PAIRS: [Pair; 6] = [
            ("(A + B)", |a, b| a + b),
            ("(A - B)", |a, b| a - b),
            ("(A * B)", |a, b| a * b),
            ("(A / max(B, 0.5))", |a, b| a / b.max(0.5)),
            ("min(A, B)", f64::min),
            ("max(A, B)", f64::max),
        ];
        match if depth == 0 { 0 } else { dice.below(8) } {
            0 => Self::Input(dice.below(3)),
            1..4 => Self::Call(dice.pick(&FUNCTIONS), Box::new(Self::new(dice, depth - 1))),
            _ => {
                let (text, exact) = dice.pick(&PAIRS);
                Self::Pair(text, exact, Box::new([(); 2].map(|()| Self::new(dice, depth - 1))))
            }
        }
    }

    pub(super) fn bounds(&self, inputs: &[f32]) -> [f64; 2] {
        let around = |values: &[f64], absolute: f64, ulps: f64| {
            let error = |value: f64| absolute + ulps * ULP * value.abs();
            let low = values.iter().map(|it| it - error(*it)).fold(f64::INFINITY, f64::min);
            [low, values.iter().map(|it| it + error(*it)).fold(f64::NEG_INFINITY, f64::max)]
        };
        match self {
            Self::Input(index) => [inputs[*index].into(); 2],
            Self::Call(Function { exact, domain, absolute, ulps, .. }, argument) => {
                let [low, high] = argument.bounds(inputs).map(|it| it.clamp(domain[0], domain[1]));
                // On its domain, a function turns round at one of these or nowhere.
                let turns =
                    [-1.0, 0.0, 1.0].map(|it| (it * std::f64::consts::FRAC_PI_2).clamp(low, high));
                let values: Vec<_> = [low, high].into_iter().chain(turns).map(exact).collect();
                around(&values, *absolute, *ulps)
            }
            Self::Pair(_, exact, operands) => {
                let [a, b] = operands.each_ref().map(|it| it.bounds(inputs));
                // A sum may be regrouped, so it rounds as its largest term does.
                let largest = a.iter().chain(&b).fold(0.0, |most, it| it.abs().max(most));
                around(a.map(|a| b.map(|b| exact(a, b))).as_flattened(), ULP * largest, 2.5)
            }
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(index) => write!(f, "x[{index}]"),
            Self::Call(Function { name, domain: [low, high], .. }, argument) => {
                write!(f, "{name}(clamp({argument}, {low:?}, {high:?}))")
            }
            Self::Pair(text, _, operands) => {
                let [a, b] = operands.each_ref().map(ToString::to_string);
                f.write_str(&text.replace('A', &a).replace('B', &b))
            }
        }
    }
}
