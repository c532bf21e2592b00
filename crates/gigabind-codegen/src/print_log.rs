//! The buffer in which a launch leaves what it prints.
//!
//! It starts with the number of words that lines have asked for, and the inverse of the lowest item whose line did not fit.
//! Each line is then [`LINE_HEAD_WORDS`] words, and the bits of its values. A zero ends a log that is full.

use crate::{Place, Scalar};

/// The most lines that one call prints.
pub const MAX_PRINTED_LINES: usize = 1000;

/// The most elements of an array or a slice that are printed.
pub const MAX_PRINTED_ELEMENTS: u32 = 256;

/// The most 32-bit words of values in one line.
pub const MAX_LINE_WORDS: u32 = 4096;

/// The bytes before the first line.
pub const PRINT_LOG_PREFIX_BYTES: u64 = 8;

/// A line's length, and the members of a [`PrintedLine`].
pub(crate) const LINE_HEAD_WORDS: usize = 6;

/// What the start of a log says.
#[derive(Clone, Copy, Debug)]
pub struct PrintLogHead {
    /// How many words the lines take, or would have taken.
    pub words: u32,
    /// The lowest item that has lost a line.
    pub first_lost: Option<u32>,
}

impl PrintLogHead {
    /// Reads the first two words of a log.
    pub fn read([words, lost]: [u32; 2]) -> Self {
        Self { words, first_lost: (lost != 0).then_some(!lost) }
    }
}

/// One line, as a shader has logged it.
#[derive(Clone, Copy, Debug)]
pub struct PrintedLine<'a> {
    /// Which of the kernel's calls has printed it.
    pub site: u32,
    /// The position of its item in the launch.
    pub item: u32,
    /// Which of the item's invocations has printed it.
    pub invocation: u32,
    /// For a kernel in Rust, the number of the phase or of the team's loop, and the index in that loop.
    pub order: [u32; 2],
    /// The bits of its values.
    pub words: &'a [u32],
}

impl<'a> PrintedLine<'a> {
    /// Those in `words`, which follow the start of a log. Each invocation's are in the order in which it printed them.
    pub fn all(mut words: &'a [u32]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let line = words.split_off(..*words.first()? as usize)?;
            let (&[_, site, item, invocation, step, rank], words) =
                line.split_first_chunk::<LINE_HEAD_WORDS>()?;
            Some(Self { site, item, invocation, order: [step, rank], words })
        })
    }
}

/// Reads the values of a line, one scalar after another.
#[derive(Debug)]
pub struct PrintedWords<'a>(pub &'a [u32]);

impl PrintedWords<'_> {
    /// The next 32 bits.
    pub fn word(&mut self) -> u32 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    /// The next 64 bits.
    pub fn wide(&mut self) -> u64 {
        u64::from(self.word()) | u64::from(self.word()) << 32
    }

    /// The next scalar, as Rust's `Debug` shows it.
    fn shown(&mut self, scalar: Scalar) -> String {
        match scalar {
            Scalar::Bool => (self.word() != 0).to_string(),
            Scalar::I32 => self.word().cast_signed().to_string(),
            Scalar::F32 => format!("{:?}", f32::from_bits(self.word())),
            Scalar::U64 => self.wide().to_string(),
            Scalar::I64 => self.wide().cast_signed().to_string(),
            Scalar::F64 => format!("{:?}", f64::from_bits(self.wide())),
            _ => self.word().to_string(),
        }
    }
}

/// One call of `debug_print`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugPrint {
    /// Where it is.
    pub place: Place,
    /// Each scalar that it shows, with the text before it.
    pub(crate) scalars: Vec<(String, Scalar)>,
    /// The text after the last.
    pub(crate) end: String,
}

impl DebugPrint {
    /// Its arguments, each with the value that `words` has for it.
    pub fn format(&self, words: &mut PrintedWords) -> String {
        let shown =
            self.scalars.iter().map(|(before, scalar)| before.clone() + &words.shown(*scalar));
        String::from_iter(shown) + &self.end
    }
}
