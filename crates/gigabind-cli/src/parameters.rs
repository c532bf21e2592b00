//! `--param`: constants for the shader, and the type of each.

use anyhow::{Context, Result, bail, ensure};

use crate::shader::{X, is_name};

/// Each mix of types takes a build to try, so only this many are, those with the fewest integers first.
const MOST_MIXES: usize = 64;

/// A `--param`, which becomes a WGSL constant.
#[derive(Clone)]
pub(crate) struct Parameter {
    pub name: String,
    literal: String,
    /// Its value, if that is a whole number, and so may be a float or an integer.
    whole: Option<i64>,
}

pub(crate) fn parse_parameter(text: &str) -> Result<Parameter> {
    let (name, value) = text.split_once('=').context("write it as name=value")?;
    let (name, value) = (name.trim(), value.trim());
    ensure!(is_name(name) && name != X, "`{name}` cannot name a parameter");
    let (literal, whole) = match (value.parse::<i64>(), value.parse::<u64>(), value.parse::<f64>())
    {
        (Ok(integer), ..) => (integer.to_string(), Some(integer)),
        (_, Ok(large), _) => (format!("{large}lu"), None),
        (.., Ok(float)) if float.is_finite() => (format!("{float:?}"), None),
        _ if ["true", "false"].contains(&value) => (value.to_owned(), None),
        _ => bail!("`{value}` is not a finite number, such as 2 or 0.5, nor true or false"),
    };
    Ok(Parameter { name: name.to_owned(), literal, whole })
}

/// The parameters' declarations. Whole numbers are floats, but for those at the indices in `integers`.
pub(crate) fn declarations(parameters: &[Parameter], integers: &[usize]) -> String {
    let declare = |(index, it): (usize, &Parameter)| {
        let point = if it.whole.is_some() && !integers.contains(&index) { ".0" } else { "" };
        format!("const {} = {}{point};\n", it.name, it.literal)
    };
    parameters.iter().enumerate().map(declare).collect()
}

/// The indices of the parameters that are whole numbers.
pub(crate) fn whole_numbers(parameters: &[Parameter]) -> Vec<usize> {
    (0..parameters.len()).filter(|&index| parameters[index].whole.is_some()).collect()
}

/// Those that have to be integers for the shader to build. All of them, if nothing makes it build.
///
/// Beside a float, `a / b` must not divide as integers. A count or an index needs them, though.
pub(crate) fn needed_integers(
    parameters: &[Parameter],
    builds: impl Fn(&[usize]) -> bool,
) -> Vec<usize> {
    let whole = whole_numbers(parameters);
    if whole.is_empty() || builds(&[]) {
        return Vec::new();
    }
    let mut mixes = vec![Vec::new()];
    for next in 0.. {
        let Some(smaller) = mixes.get(next).filter(|_| mixes.len() < MOST_MIXES).cloned() else {
            break;
        };
        let later = whole.iter().filter(|&index| Some(index) > smaller.last());
        mixes.extend(later.map(|&index| [&smaller[..], &[index]].concat()));
    }
    let mut candidates = [whole.clone()].into_iter().chain(mixes.into_iter().skip(1));
    let Some(mut integers) = candidates.find(|it| builds(it)) else { return whole };
    for index in integers.clone() {
        let fewer: Vec<_> = integers.iter().copied().filter(|it| *it != index).collect();
        if builds(&fewer) {
            integers = fewer;
        }
    }
    integers
}
