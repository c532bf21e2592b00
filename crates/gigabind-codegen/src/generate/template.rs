//! Fills the `$NAME` holes of WGSL templates.

/// `wgsl!(template, NAME = value, …)`. Holes that are not named stay for a later pass.
macro_rules! wgsl {
    ($template:expr, $($key:ident = $value:expr),+ $(,)?) => {
        $crate::generate::template::fill($template, &[$((stringify!($key), $value.to_string())),+])
    };
}
pub(super) use wgsl;

/// Loops shorter than this are written out, so that every index is a constant.
pub(crate) const UNROLL_LIMIT: u64 = 32;

/// A hole that stands alone on its line takes that line's indentation for each of its own.
pub(super) fn fill(template: &str, values: &[(&str, String)]) -> String {
    let value_of = |key: &str| values.iter().find(|(name, _)| *name == key).map(|(_, it)| it);
    let mut lines = Vec::new();
    for line in template.lines() {
        let content = line.trim_start();
        if let Some(block) = content.strip_prefix('$').and_then(value_of) {
            let indent = &line[..line.len() - content.len()];
            lines.extend(block.lines().map(|inner| format!("{indent}{inner}")));
            continue;
        }
        let mut parts = line.split('$');
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let key_len = part.find(|c: char| !c.is_ascii_uppercase()).unwrap_or(part.len());
            match value_of(&part[..key_len]) {
                Some(value) => filled.extend([value, &part[key_len..]]),
                None => filled.extend(["$", part]),
            }
        }
        lines.push(filled);
    }
    lines.join("\n")
}

/// Statements that run `body` with `$K` as each number below `count`.
pub(super) fn repeat(count: u64, body: &str) -> String {
    const LOOP: &str = "for (var k = 0u; k < $COUNTu; k++) {\n    $BODY\n}";
    if count > UNROLL_LIMIT {
        return wgsl!(LOOP, COUNT = count, BODY = wgsl!(body, K = "k"));
    }
    (0..count).map(|k| wgsl!(body, K = format!("{k}u"))).collect::<Vec<_>>().join("\n")
}
