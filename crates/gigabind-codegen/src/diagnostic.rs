//! Problems with a kernel, and how they print.

use std::fmt::Write;
use std::ops::Range;

/// One problem with a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// What is wrong.
    pub message: String,
    /// Where.
    pub place: Place,
    /// Remedies and explanations.
    pub help: Vec<String>,
}

/// Where a problem lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// In the kernel as a whole, or in the option of this name on its struct.
    Kernel(Option<&'static str>),
    /// In the field of this index, or in the option of this name on it.
    Field(usize, Option<&'static str>),
    /// In these bytes of the source of this index.
    Text(usize, Range<usize>),
}

/// The line of a file that a diagnostic points into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excerpt {
    /// The file, as the user knows it.
    pub path: String,
    /// The line number, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// What is before the marked characters, those, and what is after them.
    quoted: Option<[String; 3]>,
}

impl Diagnostic {
    /// A problem with no remedy to offer.
    pub fn new(place: Place, message: impl Into<String>) -> Self {
        Self { message: message.into(), place, help: Vec::new() }
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.help.push(help.into());
        self
    }

    /// The message in the compiler's style, with the line it points into if there is one.
    pub fn render(&self, excerpt: Option<&Excerpt>) -> String {
        let mut text = self.message.clone();
        if let Some(Excerpt { path, line, column, quoted: None }) = excerpt {
            let _ = write!(text, "\n --> {path}:{line}:{column}");
        }
        if let Some(Excerpt { path, line, column, quoted: Some([before, marked, after]) }) = excerpt
        {
            let gutter = " ".repeat(line.to_string().len());
            let indent = " ".repeat(before.chars().count());
            let carets = "^".repeat(marked.chars().count().max(1));
            let _ = write!(
                text,
                "\n{gutter}--> {path}:{line}:{column}\n{line} | {before}{marked}{after}\n\
                 {gutter} | {indent}{carets}"
            );
        }
        for help in &self.help {
            let _ = write!(text, "\nhelp: {help}");
        }
        text
    }
}

impl Excerpt {
    /// The most characters shown on either side of the marked ones, and of those.
    const CONTEXT: usize = 80;

    /// The line of `text` on which the bytes `range` begin.
    pub fn new(path: &str, text: &str, range: Range<usize>) -> Self {
        let start = text.floor_char_boundary(range.start);
        let line_start = text[..start].rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |len| start + len);
        let end = text.floor_char_boundary(range.end).clamp(start, line_end);
        let columns_before = text[line_start..start].chars().count();
        let shown = |part: &str, skip: usize| {
            let visible = part.chars().skip(skip).take(Self::CONTEXT);
            visible.map(|c| if c.is_control() { ' ' } else { c }).collect()
        };
        Self {
            path: path.to_owned(),
            line: text[..start].matches('\n').count() + 1,
            column: columns_before + 1,
            quoted: Some([
                shown(&text[line_start..start], columns_before.saturating_sub(Self::CONTEXT)),
                shown(&text[start..end], 0),
                shown(&text[end..line_end], 0),
            ]),
        }
    }

    /// A place in a file whose text is not at hand.
    pub fn unquoted(path: &str, line: u32, column: u32) -> Self {
        Self { path: path.to_owned(), line: line as usize, column: column as usize, quoted: None }
    }

    /// The same place, where the text itself begins at `line` and `column` of its file.
    pub(crate) fn starting_at(mut self, line: usize, column: usize) -> Self {
        if self.line == 1 {
            self.column += column.saturating_sub(1);
        }
        self.line += line.saturating_sub(1);
        self
    }
}
