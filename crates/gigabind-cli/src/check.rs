//! `gigabind check`: says whether a shader file would be accepted. It needs no device.

use std::path::PathBuf;

use anyhow::{Error, Result, anyhow};
use gigabind::files::DType;
use gigabind::runtime::check_shader;
use gigabind_codegen::declarations_path;

use crate::arrays::parse_dtype;
use crate::conversion::Element;
use crate::parameters::{Parameter, parse_parameter};
use crate::shader::{Shader, X, X_IN};
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A complete shader, a shader for `gigabind map`, or the kernel of a struct that has
    /// `#[gpu(declarations)]`
    #[arg(value_name = "FILE.wgsl")]
    file: PathBuf,
    /// For a `map` shader: the type of its elements
    #[arg(long, default_value = "f32", value_parser = parse_dtype)]
    dtype: DType,
    /// For a `map` shader: the name of an input. It may be repeated
    #[arg(long = "input", value_name = "NAME")]
    inputs: Vec<String>,
    /// For a `map` shader: a constant. It may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parse_parameter)]
    parameters: Vec<Parameter>,
}

pub(crate) fn run(Options { file, dtype, inputs, parameters }: &Options) -> Result<()> {
    let shader = Shader::read(file)?;
    let names = inputs.iter().map(String::as_str).filter(|name| *name != X);
    let element = Element::of(*dtype)?;
    let inputs: Vec<_> =
        [X_IN].into_iter().chain(names).map(|name| (name, element.clone())).collect();
    let beside = declarations_path(file);
    let verdict = if beside.exists() {
        let declarations = Shader::read(&beside)?;
        // They come last, so that the kernel's lines keep their numbers.
        check_shader(&shader.name, &format!("{}\n{}", shader.text, declarations.text))?;
        format!("valid with the declarations in {}", terminal::inert(&declarations.name))
    } else if shader.is_complete() {
        check_shader(&shader.name, &shader.text).map_err(advise)?;
        "a valid shader".to_owned()
    } else {
        match shader.kernel(parameters, &inputs, &element, None) {
            Ok(_) => format!("a valid kernel for `gigabind map`, over {dtype}"),
            // Declarations alone, as in a file to include, are no statements.
            Err(_)
                if shader.functions().is_empty()
                    && check_shader(&shader.name, &shader.text).is_ok() =>
            {
                "a valid shader".to_owned()
            }
            Err(error) if !shader.functions().is_empty() => return Err(advise(error)),
            Err(error) => return Err(error),
        }
    };
    Ok(terminal::print(&format!("{}: {verdict}", terminal::inert(&shader.name)))?)
}

/// `error` with a note, if fields that only a Rust struct declares could explain it.
fn advise(error: impl Into<Error>) -> Error {
    const NOTE: &str = "note: if this is the kernel of a Rust struct, `cargo check` checks it against the struct's fields\n\
        help: add `#[gpu(declarations)]` to the struct and build once, and this command knows them too";
    let error = error.into();
    let is_about_fields =
        ["cannot find", "never assigns"].iter().any(|it| error.to_string().contains(it));
    if is_about_fields { anyhow!("{error}\n{NOTE}") } else { error }
}
