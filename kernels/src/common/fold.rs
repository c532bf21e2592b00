//! Sums, minima and maxima on the host. `fold.wgsl` has the device's side.

use crate::Number;
use crate::element::{Arithmetic, HasKind, key_of, of_key};
use crate::kind::Kind;

/// The operation that reduces many elements to one. Integer sums wrap.
///
/// `Min` and `Max` ignore NaN, and treat `-0.0` as less than `0.0`. If there are no elements other
/// than NaN, `Min` gives the type's greatest value and `Max` its least. For floats those are the
/// infinities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// Their sum.
    Sum,
    /// The least of them.
    Min,
    /// The greatest of them.
    Max,
}

impl Reduction {
    pub(crate) fn extreme(self) -> Option<Extreme> {
        match self {
            Self::Sum => None,
            Self::Min => Some(Extreme::Least),
            Self::Max => Some(Extreme::Greatest),
        }
    }

    /// Whether a shader needs arithmetic on `f64` to reduce elements of `source` into those of `result`.
    pub(crate) fn needs_doubles(self, source: Kind, result: Kind) -> bool {
        result.is_double() && (self == Self::Sum || source != result)
    }
}

/// A reduction of `T`, as a type, so that native loops hold no branch.
pub(crate) trait Fold<T>: Copy + Send + Sync {
    /// Its default is the identity.
    type Term: Copy + Default + Send + Sync;

    fn reduction(self) -> Reduction;
    fn term_of(self, element: T) -> Self::Term;
    fn merge(self, a: Self::Term, b: Self::Term) -> Self::Term;
    fn result_of(self, term: Self::Term) -> T;

    fn merge_all(self, terms: impl IntoIterator<Item = Self::Term>) -> Self::Term {
        terms.into_iter().fold(Self::Term::default(), |a, b| self.merge(a, b))
    }

    /// The term of all of `run`, in whichever order is quickest.
    fn term_of_all<S: Copy>(self, run: &[S], element: impl Fn(S) -> T) -> Self::Term {
        self.merge_all(run.iter().map(|it| self.term_of(element(*it))))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Adding;

impl<T: Number> Fold<T> for Adding {
    type Term = T::Total;

    fn reduction(self) -> Reduction {
        Reduction::Sum
    }

    #[inline]
    fn term_of(self, element: T) -> T::Total {
        T::to_total(element)
    }

    #[inline]
    fn merge(self, a: T::Total, b: T::Total) -> T::Total {
        Arithmetic::plus(a, b)
    }

    #[inline]
    fn result_of(self, term: T::Total) -> T {
        T::of_total(term)
    }

    fn term_of_all<S: Copy>(self, run: &[S], element: impl Fn(S) -> T) -> T::Total {
        sum_of_pairs(run, run, |it, _| element(it))
    }
}

/// The sum of `term` over two runs of equal length, in an order that vectorises.
#[inline]
pub(crate) fn sum_of_pairs<S: Copy, T: Number>(
    a: &[S],
    b: &[S],
    term: impl Fn(S, S) -> T,
) -> T::Total {
    const LANES: usize = 16;
    /// Few enough that a lane's sum of floats stays accurate.
    const STEPS: usize = 64;
    let total =
        |terms: &mut dyn Iterator<Item = T>| Fold::<T>::merge_all(Adding, terms.map(T::to_total));
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let runs = a.chunks(STEPS).zip(b.chunks(STEPS)).map(|(a, b)| {
        let add = |sums: [T; LANES], (a, b): (&[S; LANES], &[S; LANES])| {
            std::array::from_fn(|lane| T::plus(sums[lane], term(a[lane], b[lane])))
        };
        total(&mut a.iter().zip(b).fold([T::default(); LANES], add).into_iter())
    });
    let rest = total(&mut a_rest.iter().zip(b_rest).map(|(a, b)| term(*a, *b)));
    Arithmetic::plus(Fold::<T>::merge_all(Adding, runs), rest)
}

/// A minimum or a maximum. The better element has the greater term, and NaN has zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extreme {
    Least,
    Greatest,
}

impl Extreme {
    /// Turns a key into a term, and back.
    #[inline]
    fn reflect<T: HasKind>(self, key: u64) -> u64 {
        if self == Self::Least { T::KIND.greatest_key() - key } else { key }
    }

    /// The term, unless `element` is NaN.
    #[inline]
    pub(crate) fn rank<T: HasKind>(self, element: T) -> Option<u64> {
        let key = key_of(element);
        (key <= T::KIND.greatest_key()).then(|| self.reflect::<T>(key))
    }
}

impl<T: HasKind> Fold<T> for Extreme {
    type Term = u64;

    fn reduction(self) -> Reduction {
        if self == Self::Least { Reduction::Min } else { Reduction::Max }
    }

    #[inline]
    fn term_of(self, element: T) -> u64 {
        self.rank(element).unwrap_or(0)
    }

    #[inline]
    fn merge(self, a: u64, b: u64) -> u64 {
        a.max(b)
    }

    #[inline]
    fn result_of(self, term: u64) -> T {
        of_key(self.reflect::<T>(term))
    }
}

/// Evaluates `$body` with `$fold` as the [`Fold`] of a [`Reduction`].
macro_rules! with_fold {
    ($reduction:expr, |$fold:ident| $body:expr) => {
        match $reduction.extreme() {
            Some($fold) => $body,
            None => {
                let $fold = $crate::common::Adding;
                $body
            }
        }
    };
}
pub(crate) use with_fold;
