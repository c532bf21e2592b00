// What `gigabind::view` has. `src/builtins.rs` says how to read this.

impl Halo {
    fn get(&self) -> T;
    fn at(&self, offset: [i32; N]) -> T;
}

impl Rows {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool { self.len() == 0 }
    fn row(&self, row: usize) -> &[T];
    fn iter(&self) -> Iter<&[T]> { (0..self.len()).map(|row| self.row(row)) }
}

impl Scatter {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool { self.len() == 0 }
    fn get(&self, at: usize) -> T;
    fn set(&self, at: usize, value: T);
}

impl Atomic {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool { self.len() == 0 }
    fn add(&self, at: usize, value: T);
    fn min(&self, at: usize, value: T);
    fn max(&self, at: usize, value: T);
}

impl Unordered {
    fn len(&self) -> usize;
    fn is_empty(&self) -> bool { self.len() == 0 }
    fn load(&self, at: usize) -> T;
    fn swap(&self, at: usize, value: T) -> T;
    fn compare_exchange(&self, at: usize, expected: T, value: T) -> T;
    fn fetch_add(&self, at: usize, value: T) -> T;
    fn fetch_min(&self, at: usize, value: T) -> T;
    fn fetch_max(&self, at: usize, value: T) -> T;
    fn fetch_or(&self, at: usize, value: T) -> T;
    fn fetch_and(&self, at: usize, value: T) -> T;
    fn fetch_xor(&self, at: usize, value: T) -> T;
}

impl Vec {
    fn push(&mut self, value: T);
}

impl Item {
    fn index(self) -> usize { wgsl!("index()") }
    fn index64(self) -> u64 { let [low, high]: [u32; 2] = wgsl!("index64()"); (high as u64) << 32 | low as u64 }
    fn coord(self) -> [u32; N] { if N == 1 { from_fn(|_| wgsl!("index()")) } else { wgsl!("coord()") } }
}

impl Team {
    // This lane's share of `0..count`.
    fn _share(self, count: usize) -> Iter<usize>;
    // The same for the indices of a row that the lanes write.
    fn _share_row<U>(self, row: &[U]) -> Iter<usize>;
    fn sum<U>(self, count: usize, term: impl Fn(usize) -> U) -> U {
        let total: U = wgsl!("team_sum($0)", self._share(count).map(term).sum::<U>());
        total._narrowed()
    }
    fn min<U>(self, count: usize, term: impl Fn(usize) -> U) -> U {
        wgsl!("team_min($0)", self._share(count).map(term).fold(U::_GREATEST, U::min))
    }
    fn max<U>(self, count: usize, term: impl Fn(usize) -> U) -> U {
        wgsl!("team_max($0)", self._share(count).map(term).fold(U::_LEAST, U::max))
    }
    fn fill<U>(self, row: &mut [U], value: impl Fn(usize) -> U) { for at in self._share_row(row) { row[at] = value(at); } }
    fn update<U>(self, row: &mut [U], value: impl Fn(usize, U) -> U) { for at in self._share_row(row) { row[at] = value(at, row[at]); } }
    fn for_each(self, count: usize, work: impl Fn(usize)) { self._share(count).for_each(work) }
}

impl Image {
    fn size(&self) -> [u32; N];
    fn load(&self, at: [u32; N]) -> T;
    fn store(&self, at: [u32; N], value: T);
    fn sample(&self, uv: [f32; N]) -> T;
}

impl Group {
    fn id(self) -> [usize; 3];
    fn count(self) -> [usize; 3];
    fn each(self, phase: impl Fn(Lane));
    fn per_lane<U>(self, value: U) -> PerLane<U, T, M, N>;
    // The sum over the lanes before each, and that over all. The other two have only the second.
    fn _sum<U>(self, values: &PerLane<U, T, M, N>) -> (PerLane<U, T, M, N>, U);
    fn _min<U>(self, values: &PerLane<U, T, M, N>) -> (PerLane<U, T, M, N>, U);
    fn _max<U>(self, values: &PerLane<U, T, M, N>) -> (PerLane<U, T, M, N>, U);
    fn _values<U>(self, value: impl Fn(Lane) -> U) -> PerLane<U, T, M, N> {
        let mut values = self.per_lane(U::ZERO);
        self.each(|lane| values[lane] = value(lane));
        values
    }
    fn sum<U>(self, value: impl Fn(Lane) -> U) -> U { self.exclusive_scan(value).1 }
    fn min<U>(self, value: impl Fn(Lane) -> U) -> U { self._min(&self._values(|lane| U::_GREATEST.min(value(lane)))).1 }
    fn max<U>(self, value: impl Fn(Lane) -> U) -> U { self._max(&self._values(|lane| U::_LEAST.max(value(lane)))).1 }
    fn exclusive_scan<U>(self, value: impl Fn(Lane) -> U) -> (PerLane<U, T, M, N>, U) { self._sum(&self._values(value)) }
    fn inclusive_scan<U>(self, value: impl Fn(Lane) -> U) -> (PerLane<U, T, M, N>, U) {
        let values = self._values(value);
        let (mut sums, total) = self._sum(&values);
        self.each(|lane| sums[lane] += values[lane]);
        (sums, total)
    }
}

impl Lane {
    fn index(self) -> usize;
    fn _x(self) -> usize;
    fn _y(self) -> usize;
    fn _z(self) -> usize;
}
