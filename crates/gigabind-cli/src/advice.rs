//! Words a shader's errors for the command's users, who may know neither Rust nor WGSL.

use gigabind::files::DType;
use gigabind_codegen::tokens;

use crate::conversion::is_integer;
use crate::shader::{Shader, X, X_IN};

/// The library's error, with advice for the command in place of that for Rust.
pub(crate) fn explain(error: &gigabind::Error, shader: &Shader, working: DType) -> anyhow::Error {
    let message = match error {
        gigabind::Error::Shader { message, .. } => message.clone(),
        other => other.to_string(),
    };
    let advise = |line: &str| match line {
        _ if !line.trim_start().starts_with("help:") => Some(line.to_owned()),
        _ if line.contains("&mut") => {
            Some("help: inputs are only read; assign the result to `x`".to_owned())
        }
        _ if line.contains("#[gpu") => Some("help: choose another name".to_owned()),
        _ if let Some((_, names)) = line.split_once("gives the shader ") => Some(format!(
            "help: there are {names}; --param adds a constant, and --halo the neighbours `{X}_at()`"
        )),
        _ => (!line.contains("allowed type")).then(|| line.to_owned()),
    };
    let mut lines: Vec<_> = message.lines().filter_map(advise).collect();
    if is_integer(working) && ["AbstractFloat", "f32"].iter().any(|it| message.contains(it)) {
        lines.push(format!("help: `x` is {working} here; `--dtype f32` makes it a float"));
    } else if working == DType::Bool {
        lines.push(format!(
            "help: `x` is a bool here, and `{X_IN}` is the input, as in `x = {X_IN} > 0.5;`"
        ));
    }
    lines.extend(syntax_advice(shader, &message).map(|advice| format!("help: {advice}")));
    anyhow::Error::msg(lines.join("\n"))
}

/// What WGSL has in the place of another language's syntax.
fn syntax_advice(shader: &Shader, message: &str) -> Option<&'static str> {
    let words = Vec::from_iter(tokens(&shader.text).map(|token| token.text));
    Some(match () {
        _ if words.contains(&"?") => {
            "WGSL has no `?:`; write `select(if_false, if_true, condition)`"
        }
        _ if shader.text.contains("**") && message.contains("pointer") => {
            "write a power as `pow(x, 2.0)`"
        }
        _ if words.windows(3).any(|it| matches!(it, [".", _, "("])) => {
            "WGSL has no methods; write `sqrt(x)` for `x.sqrt()`"
        }
        _ if message.contains("expected assignment") => "assign the result, as in `x = x * 2.0;`",
        _ if message.contains("cannot take") => {
            "WGSL does not mix types; convert one side, as in `f32(b)`"
        }
        _ => return None,
    })
}
