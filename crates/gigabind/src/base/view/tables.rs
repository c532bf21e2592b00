//! Arrays that every item sees in full. Those that are written are made of relaxed atomics, which cost
//! what plain loads and stores do.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

use zerocopy::{FromBytes, IntoBytes};

use crate::base::element::{GpuType, bytes_of, bytes_of_mut, from_bytes, zero};
use crate::base::numeric::{Integer, Number};

/// A `whole` field that has `rows`, and is only read.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a, T> {
    elements: &'a [T],
    pub(crate) columns: usize,
    len: usize,
}

impl<'a, T> Rows<'a, T> {
    /// A view of `elements` as rows of `columns` elements each.
    #[inline(always)]
    pub fn new(elements: &'a [T], columns: usize) -> Self {
        Self { elements, columns, len: elements.len().checked_div(columns).unwrap_or(0) }
    }

    /// The number of rows.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// One row. It panics if there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, row: usize) -> &'a [T] {
        check(row, self.len);
        &self.elements[row * self.columns..][..self.columns]
    }

    /// Each row in turn.
    #[inline(always)]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a [T]> + DoubleEndedIterator {
        (0..self.len).map(|row| self.row(row))
    }
}

#[inline(always)]
#[track_caller]
fn check(index: usize, len: usize) {
    assert!(index < len, "index out of bounds: the len is {len} but the index is {index}");
}

/// The memory of a table, in one of three widths. The other two are empty.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cells<'a> {
    pub bytes: &'a [AtomicU8],
    pub words: &'a [AtomicU32],
    pub wide: &'a [AtomicU64],
    /// Whether no other thread uses it, so that an update needs no lock.
    pub is_private: bool,
}

impl<'a> Cells<'a> {
    /// `bytes`, in cells of `width`, for which they must be aligned.
    pub(crate) fn new(bytes: &'a mut [u8], width: usize) -> Self {
        fn view<A: FromBytes + IntoBytes + zerocopy::KnownLayout>(bytes: &mut [u8]) -> &[A] {
            <[A]>::mut_from_bytes(bytes).map_or(&[], |it| it)
        }
        match width {
            8 => Self { wide: view(bytes), ..Self::default() },
            4 => Self { words: view(bytes), ..Self::default() },
            _ => Self { bytes: view(bytes), ..Self::default() },
        }
    }
}

/// Declares a view of cells, with what all of those have.
macro_rules! table {
    ($(#[$doc:meta])* $name:ident, $bound:path, $width:expr $(, $sizes:pat => $refusal:literal)?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name<'a, T> {
            cells: Cells<'a>,
            len: usize,
            element: PhantomData<T>,
        }

        impl<'a, T: GpuType + $bound> $name<'a, T> {
            /// A view of `elements`.
            pub fn new(elements: &'a mut [T]) -> Self {
                $(const { assert!(matches!(size_of::<T>(), $sizes), $refusal) };)?
                Self::of(elements.len(), Cells::new(bytes_of_mut(elements), $width))
            }

            #[inline(always)]
            pub(crate) fn of(len: usize, cells: Cells<'a>) -> Self {
                Self { cells, len, element: PhantomData }
            }

            /// The number of elements.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.len
            }

            /// Whether it has none.
            pub fn is_empty(&self) -> bool {
                self.len == 0
            }
        }
    };
}

table! {
    /// A `whole` field that is written. No item may read or write an element that another item
    /// sets. An index that is out of range panics.
    Scatter, Copy, if align_of::<T>() >= 4 { 4 } else { 1 }
}

impl<T: GpuType> Scatter<'_, T> {
    /// The element at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, index: usize) -> T {
        check(index, self.len);
        let (mut value, Cells { bytes, words, .. }) = ([zero()], self.cells);
        let own = bytes_of_mut(&mut value);
        match size_of::<T>().is_multiple_of(4) && !words.is_empty() {
            true => (own.as_chunks_mut().0.iter_mut().zip(&words[index * (size_of::<T>() / 4)..]))
                .for_each(|(to, cell)| *to = cell.load(Relaxed).to_ne_bytes()),
            false => own
                .iter_mut()
                .zip(&bytes[index * size_of::<T>()..])
                .for_each(|(to, cell)| *to = cell.load(Relaxed)),
        }
        value[0]
    }

    /// Replaces the element at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn set(&self, index: usize, value: T) {
        check(index, self.len);
        let (own, Cells { bytes, words, .. }) =
            (bytes_of(std::slice::from_ref(&value)), self.cells);
        match size_of::<T>().is_multiple_of(4) && !words.is_empty() {
            true => (own.as_chunks().0.iter().zip(&words[index * (size_of::<T>() / 4)..]))
                .for_each(|(from, cell)| cell.store(u32::from_ne_bytes(*from), Relaxed)),
            false => own
                .iter()
                .zip(&bytes[index * size_of::<T>()..])
                .for_each(|(from, cell)| cell.store(*from, Relaxed)),
        }
    }
}

table! {
    /// An `atomic` field of `u32`, `i32` or `f32`. A kernel may call only one of `add`, `min` and
    /// `max` on each field. An index that is out of range panics.
    ///
    /// Elements of another size fail the build:
    ///
    /// ```compile_fail,E0080
    /// gigabind::view::Atomic::new(&mut [0_u64; 2]).add(1, 5);
    /// ```
    Atomic, Number, 4, 4 => "an `Atomic` holds `u32`, `i32` or `f32`"
}

impl<T: GpuType + Number> Atomic<'_, T> {
    /// Adds `value` to the element at `index`. Integers wrap.
    #[inline(always)]
    #[track_caller]
    pub fn add(&self, index: usize, value: T) {
        let Cells { words, wide, is_private, .. } = self.cells;
        match (T::IS_FLOAT, is_private) {
            // A job sums floats as `f64` beside the table, so that an element does not stall as it grows.
            (true, _) if !wide.is_empty() => {
                let add = |sum| (f64::from_bits(sum) + value.cast::<f64>()).to_bits();
                match is_private {
                    true => wide[index].store(add(wide[index].load(Relaxed)), Relaxed),
                    false => drop(wide[index].update(Relaxed, Relaxed, add)),
                }
            }
            (true, _) => self.update(index, |held| held + value),
            (false, true) => {
                words[index].store(words[index].load(Relaxed).wrapping_add(value.cast()), Relaxed)
            }
            (false, false) => drop(words[index].fetch_add(value.cast(), Relaxed)),
        }
    }

    /// Lowers the element at `index` to `value`, if that is less. It ignores NaN, and −0 is less
    /// than 0.
    #[inline(always)]
    #[track_caller]
    pub fn min(&self, index: usize, value: T) {
        self.update(index, |held| {
            if is_below(value, held) || is_nan(held) && !is_nan(value) { value } else { held }
        });
    }

    /// Raises the element at `index` to `value`, if that is greater. It ignores NaN, and −0 is less
    /// than 0.
    #[inline(always)]
    #[track_caller]
    pub fn max(&self, index: usize, value: T) {
        self.update(index, |held| {
            if is_below(held, value) || is_nan(held) && !is_nan(value) { value } else { held }
        });
    }

    #[inline(always)]
    #[track_caller]
    fn update(&self, index: usize, change: impl Fn(T) -> T) {
        let cell = &self.cells.words[index];
        let change =
            |bits: u32| from_bytes::<u32>(bytes_of(&[change(from_bytes(&bits.to_ne_bytes()))]));
        match self.cells.is_private {
            true => cell.store(change(cell.load(Relaxed)), Relaxed),
            false => drop(cell.try_update(Relaxed, Relaxed, |held| {
                Some(change(held)).filter(|new| *new != held)
            })),
        }
    }
}

#[inline(always)]
fn is_nan<T: Number>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

#[inline(always)]
fn is_below<T: Number>(a: T, b: T) -> bool {
    a < b || T::IS_FLOAT && a == b && a.cast::<f32>().total_cmp(&b.cast()).is_lt()
}

table! {
    /// An `atomic, unordered` field of 32-bit or 64-bit integers. Each operation returns the
    /// element's previous value. An index that is out of range panics.
    Unordered, Integer, size_of::<T>(), 4 | 8 => "an `Unordered` holds integers of 32 or 64 bits"
}

/// Declares the methods that combine an element with a value.
macro_rules! fetches {
    ($($(#[$doc:meta])* $name:ident => $combine:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        #[track_caller]
        pub fn $name(&self, index: usize, value: T) -> T {
            self.fetch(index, |held| $combine(held, value))
        }
    )*};
}

impl<T: GpuType + Integer> Unordered<'_, T> {
    fetches! {
        /// Adds `value` to the element at `index`, and wraps.
        fetch_add => T::wrapping_add;
        /// Sets the element at `index` to the minimum of itself and `value`.
        fetch_min => T::min;
        /// Sets the element at `index` to the maximum of itself and `value`.
        fetch_max => T::max;
        /// Combines the element at `index` with `value` by bitwise or.
        fetch_or => T::bitor;
        /// Combines the element at `index` with `value` by bitwise and.
        fetch_and => T::bitand;
        /// Combines the element at `index` with `value` by bitwise exclusive or.
        fetch_xor => T::bitxor;
        /// Replaces the element at `index` with `value`.
        swap => |_, value| value;
    }

    /// Reads the element at `index`.
    #[inline(always)]
    #[track_caller]
    pub fn load(&self, index: usize) -> T {
        self.fetch(index, |held| held)
    }

    /// Replaces the element if it equals `expected`. It never fails spuriously.
    #[inline(always)]
    #[track_caller]
    pub fn compare_exchange(&self, index: usize, expected: T, value: T) -> T {
        self.fetch(index, |held| if held == expected { value } else { held })
    }

    #[inline(always)]
    #[track_caller]
    fn fetch(&self, index: usize, change: impl Fn(T) -> T) -> T {
        let changed = |held: T| Some(change(held)).filter(|new| *new != held);
        match size_of::<T>() {
            8 => self.cells.wide[index]
                .try_update(Relaxed, Relaxed, |it| changed(it.cast()).map(T::cast))
                .unwrap_or_else(|it| it)
                .cast(),
            _ => self.cells.words[index]
                .try_update(Relaxed, Relaxed, |it| changed(it.cast()).map(T::cast))
                .unwrap_or_else(|it| it)
                .cast(),
        }
    }
}
