//! The user's WGSL, and the kernel that runs it on elements of given types.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gigabind::files::DType;
use gigabind::runtime::{Field, Kernel};

/// The element that the shader assigns.
pub(crate) const X: &str = "x";

/// The input that has no name of its own, as it was read.
pub(crate) const X_IN: &str = "x_in";

/// What is stored, where `x` is of a type that has to be narrowed first.
pub(crate) const X_OUT: &str = "x_out";

pub(crate) struct Shader {
    pub name: String,
    pub text: String,
}

/// A `--param`, as a WGSL constant. Its type is abstract, so `2` serves for a float too.
#[derive(Clone)]
pub(crate) struct Parameter(String);

pub(crate) fn parse_parameter(text: &str) -> Result<Parameter> {
    let (name, value) = text.split_once('=').context("write it as name=value")?;
    let (name, value) = (name.trim(), value.trim());
    ensure!(is_name(name), "`{name}` is not a name that WGSL allows");
    let literal = match (value.parse::<i64>(), value.parse::<u64>(), value.parse::<f64>()) {
        (Ok(integer), ..) => integer.to_string(),
        (_, Ok(large), _) => format!("{large}lu"),
        (.., Ok(float)) if float.is_finite() => format!("{float:?}"),
        _ if ["true", "false"].contains(&value) => value.to_owned(),
        _ => bail!("`{value}` is not a finite number, such as 2 or 0.5, nor true or false"),
    };
    Ok(Parameter(format!("const {name} = {literal};\n")))
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

impl Shader {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = std::fs::read(path).with_context(|| name.clone())?;
        let text = String::from_utf8(bytes)
            .ok()
            .with_context(|| format!("{name}: it is not text in UTF-8"))?;
        Ok(Self { name, text: text.trim_start_matches('\u{feff}').to_owned() })
    }

    /// The names of its functions. With none, it is statements.
    pub(crate) fn functions(&self) -> Vec<String> {
        gigabind::runtime::function_names(&self.text)
    }

    /// The kernel from `inputs`, of which the first starts `x`, to elements of `output`.
    pub(crate) fn kernel(
        &self,
        parameters: &[Parameter],
        inputs: &[(&str, DType)],
        output: DType,
    ) -> Result<MapKernel> {
        let element = |dtype: DType| {
            dtype.element().with_context(|| format!("the dtype {dtype} is not supported"))
        };
        let text = match self.functions().is_empty() {
            true => format!("fn kernel() {{ {}\n;}}", self.text),
            false => self.text.clone(),
        };
        let (source, source_type) = inputs[0];
        let working = working_type(source_type, output);
        let narrowed = (working != widened(output)).then_some(working);
        let store = narrowed
            .map(|working| format!("{X_OUT} = {};", narrowing(working, output)))
            .unwrap_or_default();
        let wrapper =
            format!("fn map_element() {{ {X} = {working}({source}); kernel(); {store} }}");
        let constants: String = parameters.iter().map(|parameter| &*parameter.0).collect();
        let mut builder = Kernel::builder(&self.name, &text)
            .include("--param", &constants)
            .include("gigabind map", &wrapper)
            .entry("map_element")
            .field(Field::array(X, element(narrowed.unwrap_or(output))?).out());
        for (name, dtype) in inputs {
            builder = builder.field(Field::array(name, element(*dtype)?));
        }
        if narrowed.is_some() {
            builder = builder.field(Field::array(X_OUT, element(output)?).out());
        }
        match builder.build() {
            Ok(kernel) => Ok(MapKernel { kernel, narrowed }),
            Err(error) if working.is_float() => Err(error.into()),
            Err(error) => {
                bail!("{error}\nnote: `x` is {working} here; `--dtype f32` makes it a float")
            }
        }
    }
}

pub(crate) struct MapKernel {
    pub kernel: Kernel,
    /// The type of `x`, if the result is [`X_OUT`] instead.
    pub narrowed: Option<DType>,
}

/// The type that a kernel sees elements of `dtype` as.
fn widened(dtype: DType) -> DType {
    match dtype {
        _ if dtype.bits() >= 32 => dtype,
        _ if dtype.is_float() => DType::F32,
        _ if dtype.is_signed() => DType::I32,
        _ => DType::U32,
    }
}

/// The type of `x`: the output's, unless that would lose what the input holds.
fn working_type(input: DType, output: DType) -> DType {
    let wide = widened(output);
    let holds_input = match (input.is_float(), wide.is_float()) {
        (true, false) => false,
        (false, true) => true,
        _ if input.is_signed() == wide.is_signed() => wide.bits() >= input.bits(),
        _ => wide.is_signed() && wide.bits() > input.bits(),
    };
    if holds_input { wide } else { widened(input) }
}

/// `x` as the output. WGSL saturates a float only at the ends of its own types.
fn narrowing(working: DType, output: DType) -> String {
    let wide = widened(output);
    if !working.is_float() || output.is_float() || output == wide {
        return format!("{wide}({X})");
    }
    let least = if output.is_signed() { -(1 << (output.bits() - 1)) } else { 0 };
    format!("{wide}(clamp({X}, {least}.0, {}.0))", least + (1 << output.bits()) - 1)
}
