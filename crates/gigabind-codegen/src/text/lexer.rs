//! Splits WGSL into words, numbers and single marks.

use std::ops::Range;

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name or a keyword.
    Word,
    /// A literal, up to any sign in its exponent.
    Number,
    /// One character of an operator, or a bracket.
    Mark,
    /// The rest of the text.
    UnclosedComment,
}

/// One word, number or mark.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    /// What it is.
    pub kind: TokenKind,
    /// Its text.
    pub text: &'a str,
    /// Its first byte.
    pub start: usize,
}

impl Token<'_> {
    /// Its bytes.
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// The tokens of `text`, without blank space and comments.
pub fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut position = 0;
    std::iter::from_fn(move || {
        loop {
            let start = position;
            let (kind, len) = measure(&text[start..])?;
            position += len;
            if let Some(kind) = kind {
                return Some(Token { kind, text: &text[start..position], start });
            }
        }
    })
}

/// The kind and the length of whatever `rest` begins with; no kind for what is skipped.
fn measure(rest: &str) -> Option<(Option<TokenKind>, usize)> {
    let first = rest.chars().next()?;
    let until = |end: fn(char) -> bool| rest.find(end).unwrap_or(rest.len());
    Some(if is_blank(first) {
        (None, until(|c| !is_blank(c)))
    } else if rest.starts_with("//") {
        (None, until(is_line_break))
    } else if rest.starts_with("/*") {
        block_comment_len(rest)
            .map_or((Some(TokenKind::UnclosedComment), rest.len()), |n| (None, n))
    } else if first.is_ascii_digit() {
        (Some(TokenKind::Number), until(|c| !is_word_part(c) && c != '.'))
    } else if is_word_part(first) {
        (Some(TokenKind::Word), until(|c| !is_word_part(c)))
    } else {
        (Some(TokenKind::Mark), first.len_utf8())
    })
}

fn block_comment_len(text: &str) -> Option<usize> {
    let (mut depth, mut len) = (0_usize, 0);
    loop {
        match text.as_bytes().get(len..len + 2)? {
            b"/*" => (depth, len) = (depth + 1, len + 2),
            b"*/" if depth == 1 => return Some(len + 2),
            b"*/" => (depth, len) = (depth - 1, len + 2),
            _ => len += 1,
        }
    }
}

fn is_line_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn is_blank(c: char) -> bool {
    is_line_break(c) || matches!(c, ' ' | '\t' | '\u{200e}' | '\u{200f}')
}

/// Generous beyond ASCII: naga has the last word on what may be in a name.
fn is_word_part(c: char) -> bool {
    c == '_' || c.is_ascii_alphanumeric() || !(c.is_ascii() || is_blank(c))
}
