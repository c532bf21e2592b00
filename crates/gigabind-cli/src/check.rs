//! `gigabind check`: says whether a shader file would be accepted. It needs no device.

use std::path::PathBuf;

use anyhow::Result;
use gigabind::files::DType;
use gigabind::runtime::check_shader;

use crate::arrays::parse_dtype;
use crate::parameters::{Parameter, parse_parameter};
use crate::shader::{Shader, X, X_IN};
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A complete shader, or one for `gigabind map`
    #[arg(value_name = "FILE.wgsl")]
    file: PathBuf,
    /// The type of the elements that `map` would give it
    #[arg(long, default_value = "f32", value_parser = parse_dtype)]
    dtype: DType,
    /// The name of an input that `map` would give it. It may be repeated
    #[arg(long = "input", value_name = "NAME")]
    inputs: Vec<String>,
    /// A constant that `map` would give it. It may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parse_parameter)]
    parameters: Vec<Parameter>,
}

pub(crate) fn run(Options { file, dtype, inputs, parameters }: &Options) -> Result<()> {
    let shader = Shader::read(file)?;
    let names = inputs.iter().map(String::as_str).filter(|name| *name != X);
    let inputs: Vec<_> = [X_IN].into_iter().chain(names).map(|name| (name, *dtype)).collect();
    let verdict = if shader.is_complete() {
        check_shader(&shader.name, &shader.text)?;
        "a valid shader".to_owned()
    } else {
        match shader.kernel(parameters, &inputs, *dtype, None) {
            Ok(_) => format!("a valid kernel for `gigabind map`, over {dtype}"),
            // Declarations alone, as in a file to include, are no statements.
            Err(_)
                if shader.functions().is_empty()
                    && check_shader(&shader.name, &shader.text).is_ok() =>
            {
                "a valid shader".to_owned()
            }
            Err(error) => return Err(error),
        }
    };
    Ok(terminal::print(&format!("{}: {verdict}", terminal::inert(&shader.name)))?)
}
