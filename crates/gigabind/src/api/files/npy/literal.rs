//! The Python literals that a `.npy` header is made of.

use crate::base::{FileProblem, Format, Result};

/// Sixteen structs inside each other take this many brackets.
const MOST_DEPTH: usize = 33;

pub(super) fn invalid(reason: impl ToString) -> FileProblem {
    FileProblem::header(Format::Npy, reason)
}

pub(super) enum Literal {
    Text(String),
    Bool(bool),
    Number(u64),
    Tuple(Vec<Literal>),
    List(Vec<Literal>),
}

impl Literal {
    pub(super) fn shape(&self) -> Result<Vec<u64>, FileProblem> {
        let extent = |it: &Self| if let Self::Number(extent) = it { Some(*extent) } else { None };
        let extents =
            if let Self::Tuple(parts) = self { parts.iter().map(extent).collect() } else { None };
        extents.ok_or_else(|| invalid("expected a shape, which is a tuple of lengths"))
    }
}

/// The entries of the `dict` that `text` starts with.
pub(super) fn dict(text: &str) -> Result<Vec<(String, Literal)>, FileProblem> {
    let mut rest = Cursor(text);
    rest.expect("{")?;
    rest.until("}", |rest| {
        let key = rest.string()?;
        rest.expect(":")?;
        Ok((key, rest.literal(0)?))
    })
}

pub(super) fn tuple(extents: &[u64]) -> String {
    format!("({})", String::from_iter(extents.iter().map(|extent| format!("{extent}, "))))
}

/// `text` as a string in ASCII.
pub(super) fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        ' '..='~' if !"'\\".contains(c) => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("'{}'", String::from_iter(text.chars().map(escape)))
}

/// The text that is still to be read.
struct Cursor<'a>(&'a str);

impl Cursor<'_> {
    fn skip(&mut self, token: &str) -> bool {
        self.0 = self.0.trim_start();
        self.0.strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn missing(&self, wanted: &str) -> FileProblem {
        let found = String::from_iter(self.0.trim().chars().take(20));
        invalid(format!("expected {wanted} at `{found}`"))
    }

    fn expect(&mut self, token: &str) -> Result<(), FileProblem> {
        if self.skip(token) { Ok(()) } else { Err(self.missing(&format!("`{token}`"))) }
    }

    /// The parts before `end`, which have commas between them.
    fn until<T>(
        &mut self,
        end: &str,
        mut part: impl FnMut(&mut Self) -> Result<T, FileProblem>,
    ) -> Result<Vec<T>, FileProblem> {
        let mut parts = Vec::new();
        while !self.skip(end) {
            parts.push(part(self)?);
            if !self.skip(",") {
                return self.expect(end).map(|()| parts);
            }
        }
        Ok(parts)
    }

    fn literal(&mut self, depth: usize) -> Result<Literal, FileProblem> {
        Ok(match () {
            () if depth > MOST_DEPTH => return Err(invalid("its structs are nested too deeply")),
            () if self.skip("(") => Literal::Tuple(self.until(")", |it| it.literal(depth + 1))?),
            () if self.skip("[") => Literal::List(self.until("]", |it| it.literal(depth + 1))?),
            () if self.skip("True") => Literal::Bool(true),
            () if self.skip("False") => Literal::Bool(false),
            () if self.0.starts_with(['\'', '"', 'u']) => Literal::Text(self.string()?),
            () => Literal::Number(self.number()?),
        })
    }

    fn number(&mut self) -> Result<u64, FileProblem> {
        let rest = self.0.trim_start_matches(|c: char| c.is_ascii_digit());
        let number =
            self.0[..self.0.len() - rest.len()].parse().map_err(|_| self.missing("a length"))?;
        // Python 2 marked its long integers.
        self.0 = rest.strip_prefix('L').unwrap_or(rest);
        Ok(number)
    }

    fn string(&mut self) -> Result<String, FileProblem> {
        // Python 2 prefixes Unicode strings with `u`.
        self.skip("u");
        let (text, rest) = unquote(self.0).ok_or_else(|| self.missing("a string"))?;
        self.0 = rest;
        Ok(text)
    }
}

/// The string that `text` starts with, and the rest.
fn unquote(text: &str) -> Option<(String, &str)> {
    let (mut chars, mut string) = (text.chars(), String::new());
    let quote = chars.next().filter(|it| "'\"".contains(*it))?;
    loop {
        string.push(match chars.next()? {
            end if end == quote => return Some((string, chars.as_str())),
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                kind @ ('x' | 'u' | 'U') => {
                    let digits =
                        [('x', 2), ('u', 4), ('U', 8)].into_iter().find(|it| it.0 == kind)?.1;
                    let code = (0..digits)
                        .try_fold(0, |code, _| Some(code << 4 | chars.next()?.to_digit(16)?));
                    char::from_u32(code?)?
                }
                plain => plain,
            },
            plain => plain,
        });
    }
}
