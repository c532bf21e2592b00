//! The extent of a matrix.

/// The extent of a matrix or an image that is stored row after row, with no gaps.
///
/// Rows come first, as in mathematics. A kernel's `shape` field has the opposite order:
/// `[cols, rows]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// How many rows it has.
    pub rows: usize,
    /// How many elements each row has.
    pub cols: usize,
}

impl Shape {
    /// `rows` of `cols` elements each.
    pub const fn new(rows: usize, cols: usize) -> Self {
        Self { rows, cols }
    }

    /// The largest part of at most `len` elements: square, or else as long as a side allows.
    pub(crate) fn part(self, len: usize) -> Self {
        let cols = self.cols.min(len.isqrt().max(len / self.rows.max(1))).max(1);
        Self::new(self.rows.min(len / cols), cols)
    }
}
