//! The user's WGSL, and the kernel that runs it on elements of given types.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gigabind::files::DType;
use gigabind::runtime::{Field, Kernel, KernelBuilder};

use crate::conversion::{narrowing, widened, working_type};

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

/// A `--param`, which becomes a WGSL constant.
#[derive(Clone)]
pub(crate) struct Parameter {
    name: String,
    literal: String,
    is_integer: bool,
}

pub(crate) fn parse_parameter(text: &str) -> Result<Parameter> {
    let (name, value) = text.split_once('=').context("write it as name=value")?;
    let (name, value) = (name.trim(), value.trim());
    ensure!(is_name(name) && name != X, "`{name}` cannot name a parameter");
    let (literal, is_integer) =
        match (value.parse::<i64>(), value.parse::<u64>(), value.parse::<f64>()) {
            (Ok(integer), ..) => (integer.to_string(), true),
            (_, Ok(large), _) => (format!("{large}lu"), false),
            (.., Ok(float)) if float.is_finite() => (format!("{float:?}"), false),
            _ if ["true", "false"].contains(&value) => (value.to_owned(), false),
            _ => bail!("`{value}` is not a finite number, such as 2 or 0.5, nor true or false"),
        };
    Ok(Parameter { name: name.to_owned(), literal, is_integer })
}

impl Parameter {
    fn declaration(&self, as_float: bool) -> String {
        let point = if as_float && self.is_integer { ".0" } else { "" };
        format!("const {} = {}{point};\n", self.name, self.literal)
    }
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
        let text = text.trim_start_matches('\u{feff}').to_owned();
        ensure!(!text.trim().is_empty(), "{name}: it is empty");
        Ok(Self { name, text })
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
        let (text, (source, source_type)) = (self.module()?, inputs[0]);
        let working = working_type(source_type, output);
        let narrowed = (working != widened(output)).then_some(working);
        let mut fields = vec![Field::array(X, element(narrowed.unwrap_or(output))?).out()];
        for (name, dtype) in inputs {
            fields.push(Field::array(name, element(*dtype)?));
        }
        let mut wrapper = format!("fn map_element() {{ {X} = {working}({source}); kernel(); ");
        if narrowed.is_some() {
            fields.push(Field::array(X_OUT, element(output)?).out());
            let (wide, body) = (widened(output), narrowing(working, output));
            wrapper += &format!(
                "{X_OUT} = map_result({X}); }}\nfn map_result(x: {working}) -> {wide} {{ {body} "
            );
        }
        wrapper += "}";
        let build = |as_floats| {
            let constants: String = parameters.iter().map(|it| it.declaration(as_floats)).collect();
            let builder = Kernel::builder(&self.name, &text).include("--param", &constants);
            let builder = builder.include("gigabind map", &wrapper).entry("map_element");
            fields.iter().cloned().fold(builder, KernelBuilder::field).build()
        };
        // Beside a float, `1 / n` must not divide as integers. A count or an index needs them, though.
        let kernel = build(working.is_float()).or_else(|_| build(false));
        Ok(MapKernel { kernel: kernel.map_err(|error| explain(&error, working))?, narrowed })
    }

    /// The text with its `fn kernel()`.
    fn module(&self) -> Result<String> {
        let functions = self.functions();
        if !functions.is_empty() {
            ensure!(
                functions.iter().any(|name| name == "kernel"),
                "{}: it has functions, and no `fn kernel()`",
                self.name
            );
            return Ok(self.text.clone());
        }
        let code = self.text.lines().flat_map(|line| line.split("//").next());
        let words: Vec<_> = code
            .flat_map(|line| line.split([' ', '\t', ';', ':', '=']))
            .filter(|it| !it.is_empty())
            .collect();
        let hides_x = words.windows(2).any(|pair| matches!(pair, ["let" | "var", X]));
        ensure!(
            !hides_x,
            "{}: declaring `x` hides the element; assign it instead, as in `x = x * 2.0;`",
            self.name
        );
        Ok(format!("fn kernel() {{ {}\n;}}", self.text))
    }
}

/// The library's error, with advice for the command in place of that for Rust.
fn explain(error: &gigabind::Error, working: DType) -> anyhow::Error {
    let message = error.to_string();
    let advise = |line: &str| match line {
        _ if !line.trim_start().starts_with("help:") => Some(line.to_owned()),
        _ if line.contains("&mut") => {
            Some("help: inputs are only read; assign the result to `x`".to_owned())
        }
        _ if line.contains("#[gpu") => Some("help: choose another name".to_owned()),
        _ => (!line.contains("allowed type")).then(|| line.to_owned()),
    };
    let mut lines: Vec<_> = message.lines().filter_map(advise).collect();
    if !working.is_float() && ["AbstractFloat", "f32"].iter().any(|it| message.contains(it)) {
        lines.push(format!("help: `x` is {working} here; `--dtype f32` makes it a float"));
    } else if working == DType::F64 && message.contains("f64") {
        lines.push("help: `x` is f64 here, which most functions do not take; write `x = f64(exp(f32(x)));`".to_owned());
    }
    anyhow::Error::msg(lines.join("\n"))
}

pub(crate) struct MapKernel {
    pub kernel: Kernel,
    /// The type of `x`, if the result is [`X_OUT`] instead.
    pub narrowed: Option<DType>,
}
