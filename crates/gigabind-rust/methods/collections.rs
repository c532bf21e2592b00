// Options, arrays, slices, iterators and free functions. `src/builtins.rs` says how to read this.

impl Functions {
    fn swap<U>(a: &mut U, b: &mut U) { (*a, *b) = (*b, *a); }
    fn replace<U>(place: &mut U, value: U) -> U { let old = *place; *place = value; old }
    fn min<U>(a: U, b: U) -> U { a.min(b) }
    fn max<U>(a: U, b: U) -> U { a.max(b) }
    fn from_fn<U, const L: usize>(element: impl Fn(usize) -> U) -> [U; L];
}

impl Option {
    fn is_some(&self) -> bool { matches!(self, Some(_)) }
    fn is_none(&self) -> bool { !self.is_some() }
    fn is_some_and(self, test: impl Fn(T) -> bool) -> bool { self.map_or(false, test) }
    fn is_none_or(self, test: impl Fn(T) -> bool) -> bool { self.map_or(true, test) }
    fn unwrap(self) -> T { let Some(it) = self else { panic!("called `Option::unwrap()` on a `None` value") }; it }
    fn unwrap_or(self, other: T) -> T { match self { Some(it) => it, None => other } }
    fn unwrap_or_else(self, other: impl Fn() -> T) -> T { match self { Some(it) => it, None => other() } }
    fn map<U>(self, convert: impl Fn(T) -> U) -> Option<U> { self.and_then(|it| Some(convert(it))) }
    fn map_or<U>(self, other: U, convert: impl Fn(T) -> U) -> U { match self { Some(it) => convert(it), None => other } }
    fn map_or_else<U>(self, other: impl Fn() -> U, convert: impl Fn(T) -> U) -> U { match self { Some(it) => convert(it), None => other() } }
    fn and_then<U>(self, next: impl Fn(T) -> Option<U>) -> Option<U> { self.map_or(None, next) }
    fn filter(self, test: impl Fn(&T) -> bool) -> Self { self.and_then(|it| test(&it).then_some(it)) }
    fn or(self, other: Self) -> Self { if self.is_some() { self } else { other } }
    fn or_else(self, other: impl Fn() -> Self) -> Self { if self.is_some() { self } else { other() } }
    fn zip<U>(self, other: Option<U>) -> Option<(T, U)> { self.and_then(|a| other.map(|b| (a, b))) }
    fn copied<U>(self) -> Option<U> { self.map(|it| *it) }
    fn take(&mut self) -> Self { replace(self, None) }
}

impl Ordering {
    fn is_lt(self) -> bool { self == Self::Less }
    fn is_le(self) -> bool { self != Self::Greater }
    fn is_eq(self) -> bool { self == Self::Equal }
    fn is_ne(self) -> bool { self != Self::Equal }
    fn is_ge(self) -> bool { self != Self::Less }
    fn is_gt(self) -> bool { self == Self::Greater }
    fn reverse(self) -> Self { match self { Self::Less => Self::Greater, Self::Equal => Self::Equal, Self::Greater => Self::Less } }
    fn then(self, other: Self) -> Self { if self.is_eq() { other } else { self } }
}

impl Array {
    fn map<U>(self, convert: impl Fn(T) -> U) -> [U; N] { from_fn(|at| convert(self[at])) }
    fn as_slice(&self) -> &[T] { self }
    fn as_mut_slice(&mut self) -> &mut [T] { self }
    fn from<S>(value: S) -> Self;
    fn into<U>(self) -> U;
}

impl Slice {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool { self.len() == 0 }
    fn iter(&self) -> Iter<&T> { self.into_iter() }
    fn iter_mut(&mut self) -> Iter<&mut T> { self.into_iter() }
    fn get(&self, at: usize) -> Option<&T> { (at < self.len()).then(|| &self[at]) }
    fn first(&self) -> Option<&T> { self.get(0) }
    fn last(&self) -> Option<&T> { self.get(self.len()._minus(1)) }
    fn contains(&self, value: &T) -> bool { self.iter().any(|it| it == value) }
    fn split_at(&self, at: usize) -> (&[T], &[T]) { (&self[..at], &self[at..]) }
    fn split_at_mut(&mut self, at: usize) -> (&mut [T], &mut [T]) { (&mut self[..at], &mut self[at..]) }
    fn fill(&mut self, value: T) { for it in self { *it = value; } }
    fn swap(&mut self, a: usize, b: usize) { (self[a], self[b]) = (self[b], self[a]); }
    fn reverse(&mut self) { for at in 0..self.len() / 2 { self.swap(at, self.len()._minus(at + 1)); } }
    fn copy_from_slice(&mut self, from: &[T]) {
        assert!(self.len() == from.len(), "the slices of `copy_from_slice` differ in length");
        for at in 0..self.len() { self[at] = from[at]; }
    }
    fn windows(&self, size: usize) -> Iter<&[T]> {
        assert!(size > 0, "window size must be non-zero");
        (0..self.len().saturating_sub(size._minus(1))).map(|at| &self[at..][..size])
    }
    fn chunks(&self, size: usize) -> Iter<&[T]> {
        (0..self.len()).step_by(size).map(|at| &self[at..][..size.min(self.len()._minus(at))])
    }
    fn chunks_mut(&mut self, size: usize) -> Iter<&mut [T]> {
        (0..self.len()).step_by(size).map(|at| &mut self[at..][..size.min(self.len()._minus(at))])
    }
    fn chunks_exact(&self, size: usize) -> Iter<&[T]> { (0..self.len() / size).map(|at| &self[at * size..][..size]) }
    fn chunks_exact_mut(&mut self, size: usize) -> Iter<&mut [T]> { (0..self.len() / size).map(|at| &mut self[at * size..][..size]) }
}

impl Iterator {
    fn map<U>(self, convert: impl Fn(T) -> U) -> Iter<U>;
    fn filter(self, test: impl Fn(&T) -> bool) -> Iter<T>;
    fn filter_map<U>(self, convert: impl Fn(T) -> Option<U>) -> Iter<U> { self.map(convert).filter(|it| it.is_some()).map(|it| it.unwrap()) }
    fn copied<U>(self) -> Iter<U> { self.map(|it| *it) }
    fn cloned<U>(self) -> Iter<U> { self.copied() }
    fn zip<U>(self, other: Iter<U>) -> Iter<(T, U)>;
    fn enumerate(self) -> Iter<(usize, T)>;
    fn rev(self) -> Iter<T>;
    fn step_by(self, step: usize) -> Iter<T>;
    fn skip(self, count: usize) -> Iter<T>;
    fn take(self, count: usize) -> Iter<T>;
    fn contains(&self, value: &T) -> bool;

    fn for_each(self, work: impl Fn(T)) { for it in self { work(it); } }
    fn fold<U>(self, start: U, step: impl Fn(U, T) -> U) -> U { let mut total = start; for it in self { total = step(total, it); } total }
    fn reduce(self, step: impl Fn(T, T) -> T) -> Option<T> { self.fold(None, |total: Option<T>, it| Some(total.map_or(it, |total| step(total, it)))) }
    fn sum<U>(self) -> U { self.fold(U::_NOTHING, |total, it| total + it) }
    fn product<U>(self) -> U { self.fold(U::ONE, |total, it| total * it) }
    fn count(self) -> usize { self.fold(0_u32, |count, _| count + 1) as usize }
    fn min(self) -> Option<T> { self.reduce(|best, it| if it < best { it } else { best }) }
    fn max(self) -> Option<T> { self.reduce(|best, it| if it < best { best } else { it }) }
    fn min_by(self, compare: impl Fn(&T, &T) -> Ordering) -> Option<T> { self.reduce(|best, it| if compare(&best, &it).is_gt() { it } else { best }) }
    fn max_by(self, compare: impl Fn(&T, &T) -> Ordering) -> Option<T> { self.reduce(|best, it| if compare(&best, &it).is_gt() { best } else { it }) }
    fn min_by_key<U>(self, key: impl Fn(&T) -> U) -> Option<T> {
        self.map(|it| (key(&it), it)).reduce(|best, it| if it.0 < best.0 { it } else { best }).map(|it| it.1)
    }
    fn max_by_key<U>(self, key: impl Fn(&T) -> U) -> Option<T> {
        self.map(|it| (key(&it), it)).reduce(|best, it| if it.0 < best.0 { best } else { it }).map(|it| it.1)
    }
    fn any(&mut self, test: impl Fn(T) -> bool) -> bool { let mut found = false; for it in *self { if test(it) { found = true; break; } } found }
    fn all(&mut self, test: impl Fn(T) -> bool) -> bool { !self.any(|it| !test(it)) }
    fn find(&mut self, test: impl Fn(&T) -> bool) -> Option<T> { let mut found = None; for it in *self { if test(&it) { found = Some(it); break; } } found }
    fn position(&mut self, test: impl Fn(T) -> bool) -> Option<usize> {
        let mut found = None;
        for (at, it) in (*self).enumerate() { if test(it) { found = Some(at); break; } }
        found
    }
}
