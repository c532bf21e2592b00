//! Finds a division of whole-number constants whose result is rounded down, and then taken as a float.
//!
//! WGSL works out `1 / 2` before it looks at what the result is for, so `x *= 1 / 2` gives zeros. naga
//! leaves no trace of that, so this builds the shader again with a factor of one before the `/`.

use std::thread::Builder;

use gigabind_codegen::{Token, TokenKind, tokens};
use naga::{Expression, Literal};

use crate::shader::X;

/// naga recurses as deep as an expression is.
const PARSER_STACK_BYTES: usize = 256 << 20;

/// Describes the first such division in `text`. `build` gives the complete shader of a text, if that is valid.
pub(crate) fn find(text: &str, build: impl Fn(&str) -> Option<String>) -> Option<String> {
    let all: Vec<_> = tokens(text).collect();
    let is_doubtful = |at: &usize| {
        all[*at].text == "/"
            && all[at + 1].text != "="
            && !is_typed(all[at - 1])
            && !is_typed(all[at + 1])
    };
    let slashes: Vec<_> = (1..all.len().saturating_sub(1)).filter(is_doubtful).collect();
    let with_factor = |factor: &str, slashes: &[usize]| {
        let (mut changed, mut copied) = (String::new(), 0);
        for at in slashes.iter().map(|&at| all[at].start) {
            changed.extend([&text[std::mem::replace(&mut copied, at)..at], "* ", factor, " "]);
        }
        build(&(changed + &text[copied..]))
    };
    let mut groups = Vec::from_iter((!slashes.is_empty()).then_some(&slashes[..]));
    while let Some(group) = groups.pop() {
        let as_floats = with_factor("1.0", group).and_then(literals);
        let is_exact =
            as_floats.is_some() && as_floats == with_factor("1", group).and_then(literals);
        if is_exact || ["1i", "1u", "1li", "1lu"].iter().any(|it| with_factor(it, group).is_some())
        {
            continue;
        }
        match *group {
            [at] if as_floats.is_some() => return Some(describe(text, &all, at)),
            [_] => {}
            _ => groups.extend(<[_; 2]>::from(group.split_at(group.len() / 2)).into_iter().rev()),
        }
    }
    None
}

/// Whether `token` alone shows its side of a division to have a fixed type.
fn is_typed(token: Token) -> bool {
    token.text == X || token.kind == TokenKind::Number && token.text.contains(['.', 'i', 'u'])
}

/// The values in a shader, once its constant expressions are worked out.
fn literals(wgsl: String) -> Option<Vec<Literal>> {
    let parse = move || naga::front::wgsl::parse_str(&wgsl).ok();
    let module = Builder::new().stack_size(PARSER_STACK_BYTES).spawn(parse).ok()?.join().ok()??;
    let arenas = module.functions.iter().map(|(_, function)| &function.expressions);
    let expressions = arenas.chain([&module.global_expressions]).flat_map(|arena| arena.iter());
    let literals = expressions.filter_map(|(_, expression)| match expression {
        Expression::Literal(literal) => Some(*literal),
        _ => None,
    });
    Some(literals.collect())
}

/// The message for the division at the token `slash`.
fn describe(text: &str, all: &[Token], slash: usize) -> String {
    let is_end = |token: &Token| matches!(token.text, ";" | "{" | "}");
    let first = all[..slash].iter().rposition(is_end).map_or(0, |at| at + 1);
    let last = all[slash..].iter().position(is_end).map_or(all.len(), |len| slash + len) - 1;
    let sides = [all[slash - 1], all[slash + 1]].map(|it| it.text.parse::<u64>());
    let advice = match sides {
        [Ok(left), Ok(right)] => format!("write `{left}.0 / {right}.0`"),
        _ => "make one side a float, as in `1.0 / n` or `f32(a) / b`".to_owned(),
    };
    format!(
        "`{}` divides whole numbers, which rounds down, and then uses the result as a float\nhelp: {advice}",
        &text[all[first].start..all[last].range().end]
    )
}
