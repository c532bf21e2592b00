//! The constructs of the subset. What the host gives is right by definition.

#![expect(
    clippy::all,
    reason = "these are written to exercise the translator, and not to be good Rust"
)]

use std::f32::consts::PI;

use gigabind::{Float, Integer, Number, gpu};

use super::compare;
use crate::support::noisy;

#[gpu]
mod shapes {
    #[derive(Clone, Copy, PartialEq)]
    pub(super) enum Kind {
        Dot = 3,
        Line,
        Disc = -2,
    }

    #[derive(Clone, Copy, PartialEq)]
    pub(super) enum Shape {
        Empty,
        Square(u8),
        Box { wide: u16, high: u16 },
    }

    #[derive(Clone, Copy, PartialEq)]
    pub(super) struct Tagged(pub Kind, pub Option<u32>);

    #[derive(Clone, Copy)]
    pub(super) struct Stack {
        pub items: [u32; DEPTH],
        pub len: usize,
    }

    impl Kind {
        pub(super) fn of(x: u32) -> Self {
            [Self::Dot, Kind::Line, Self::Disc][x as usize % 3]
        }
    }

    impl Shape {
        pub(super) fn area(self) -> u32 {
            match self {
                Self::Empty => 0,
                Shape::Box { wide: 0, high: side } | Self::Box { wide: side, high: 0 } => {
                    side as u32
                }
                Self::Square(side) => side as u32 * side as u32,
                Self::Box { wide, high } => wide as u32 * high as u32,
            }
        }
    }

    impl Stack {
        pub(super) const EMPTY: Self = Self { items: [0; DEPTH], len: 0 };

        pub(super) fn push(&mut self, item: u32) -> bool {
            if self.len == DEPTH {
                return false;
            }
            self.items[self.len] = item;
            self.len += 1;
            true
        }

        pub(super) fn pop(&mut self) -> Option<u32> {
            self.len = self.len.checked_sub(1)?;
            Some(self.items[self.len])
        }
    }

    const DEPTH: usize = 2 * 3;
}
use shapes::{Kind, Shape, Stack, Tagged};

#[test]
fn structs_enums_and_methods() {
    #[gpu]
    fn run(x: u32) -> [u32; 5] {
        let shape = match Kind::of(x) {
            Kind::Dot => Shape::Empty,
            Kind::Line => Shape::Square(x as u8),
            _ => Shape::Box { high: x as u16, wide: (x >> 20) as u16 },
        };
        let tagged = Tagged(Kind::of(x >> 3), (x % 4 != 0).then(|| x >> 28));
        let (mut stack, mut sum) = (Stack { len: 1, ..Stack::EMPTY }, 0);
        let pushed = (0..x % 9).filter(|it| stack.push(it * it)).count();
        while let Some(top) = stack.pop()
            && top != 4
        {
            sum = sum * 7 + top;
        }
        let Tagged(kind, value) = tagged;
        let flags =
            (tagged == Tagged(Kind::Line, None)) as u32 + 2 * (shape != Shape::Empty) as u32;
        [shape.area(), kind as i32 as u32 ^ value.unwrap_or(99), pushed as u32, sum, flags]
    }
    compare!(run: u32 => [u32; 5], noisy(500));
}

#[gpu]
const LIMIT: i32 = 40;

#[test]
fn patterns() {
    #[gpu]
    fn run(x: u32) -> [i32; 6] {
        let (a, b, mut array) = (x as i8 as i32, (x >> 8) as i32 % 4, [x as i32 >> 16, 1, 2, 3, 4]);
        let ranges = match a {
            i32::MIN..-100 => 0,
            -100..=-1 | 7 => 1,
            LIMIT => 2,
            small @ 0..LIMIT if small % 2 == 0 => small,
            _ => 3,
        };
        let tuples = match (b, a > 0, Some(a % 3)) {
            (0, true, _) => 1,
            (1, _, Some(it)) | (it, _, Some(1)) => it + 10,
            (.., None) => 2,
            (ref other, ..) => *other,
        };
        let [first, .., last] = &mut array;
        (*first, *last) = (*last, *first);
        let Some(&picked) = array.get(b as usize * 2) else { return [ranges, tuples, 0, 0, 0, 0] };
        let mut maybe = (a < 0).then_some((a, b));
        if let Some((left, _)) = &mut maybe {
            *left *= 2;
        }
        let chained = if let Some((left, right)) = maybe
            && right > 1
            && let 0..=50 = -left
        {
            left
        } else {
            5
        };
        let many = match a & 31 {
            0 => 9,
            1 => 8,
            2 => 7,
            3 => 6,
            4 => 5,
            5 => 4,
            6 => 3,
            7 => 2,
            8 => 1,
            9 => 19,
            10 => 18,
            11 => 17,
            12 => 16,
            13 => 15,
            14 => 14,
            15 => 13,
            16 => 12,
            17 => 11,
            18 => return [0; 6],
            _ => -1,
        };
        [
            ranges,
            tuples,
            picked,
            chained,
            matches!(a as f32, -3.5..9.0 | 100.0 if b != 1) as i32,
            many,
        ]
    }
    compare!(run: u32 => [i32; 6], noisy(3000));
}

#[gpu]
fn first_factor(x: u32, tries: &mut u32) -> Option<u32> {
    for a in 2..9 {
        for b in 2..=a {
            *tries += 1;
            if x % (a * b) == 0 {
                return Some(a);
            }
        }
    }
    None
}

#[test]
fn loops_and_jumps() {
    #[gpu]
    fn run(x: u32) -> [u32; 6] {
        let (mut tries, mut sum, mut n) = (0, 0, x % 1000 + 1);
        let factor = first_factor(x, &mut tries).unwrap_or(0);
        'rows: for i in 0..5 {
            let mut j = 0;
            loop {
                j += 1;
                match (x >> (i + j)) & 3 {
                    0 => continue 'rows,
                    1 if j > 3 => break 'rows,
                    _ if j > 6 => break,
                    1 => continue,
                    _ => sum += i * j,
                }
            }
            sum += 100;
        }
        let steps;
        let mut count = 0;
        steps = loop {
            if n == 1 || count > 50 {
                break count;
            }
            (n, count) = (if n % 2 == 0 { n / 2 } else { 3 * n + 1 }, count + 1);
        };
        let block = 'found: {
            for bit in (0..32).rev() {
                if x >> bit & 7 == 5 {
                    break 'found bit;
                }
            }
            77
        };
        let ends = (u32::MAX - x % 4..=u32::MAX).count()
            + (250..=u8::MAX).filter(|it| it % 2 == x as u8 % 2).count();
        [factor, tries, sum, steps, block, ends as u32]
    }
    compare!(run: u32 => [u32; 6], noisy(500));
}

#[test]
fn evaluation_order() {
    #[gpu]
    fn next(state: &mut u32) -> u32 {
        *state = state.wrapping_mul(5).wrapping_add(1);
        *state >> 8
    }
    #[gpu]
    fn run(mut x: u32) -> [u32; 6] {
        let (mut array, copy) = ([1, 2, 3, 4], x);
        array[next(&mut x) as usize % 4] = next(&mut x);
        array[next(&mut x) as usize % 4] ^= next(&mut x);
        let mixed =
            x ^ {
                x >>= 1;
                x
            } ^ next(&mut x);
        let skipped = copy % 2 == 0 && next(&mut x) % 2 == 0 || next(&mut x) % 3 == 0;
        let Stack { items, len } = Stack { len: next(&mut x) as usize, items: [next(&mut x); 6] };
        let snapshot = array;
        for (at, old) in array.into_iter().enumerate() {
            array[3 - at] = old.wrapping_add(1);
        }
        let [front, .., back] = &mut array;
        std::mem::swap(front, back);
        [
            array[0] ^ array[1] << 1 ^ snapshot[2] ^ array[3] << 2,
            mixed,
            skipped as u32,
            items[5],
            len as u32,
            x,
        ]
    }
    compare!(run: u32 => [u32; 6], noisy(300));
}

#[gpu]
fn sort<T: Number>(row: &mut [T]) {
    for end in 1..row.len() {
        let mut at = end;
        while at > 0 && row[at - 1] > row[at] {
            row.swap(at - 1, at);
            at -= 1;
        }
    }
}

#[gpu]
fn middle(row: &[u32]) -> &[u32] {
    &row[1..row.len() - 1]
}

#[test]
fn slices_and_iterators() {
    #[gpu]
    fn run(x: u32) -> [u32; 16] {
        let mut row: [u32; 20] = std::array::from_fn(|at| (x >> at) % 100);
        let (cut, step) = (x as usize % 19, x as usize % 3 + 1);
        sort(&mut row[cut..]);
        let (left, right) = row.split_at_mut(10);
        for (mut a, b) in left.iter_mut().zip(right.iter().rev()) {
            let twice = &mut a;
            **twice += b;
        }
        right[..2].copy_from_slice(&left[3..=4]);
        right.chunks_mut(3).for_each(|part| part[0] += 1);
        let weigh = |sum: u32, it: u32| sum.wrapping_mul(3).wrapping_add(it);
        let mut calls = 0;
        [
            row.iter().copied().fold(0, weigh),
            middle(middle(&row)).iter().rev().step_by(step).copied().fold(0, weigh),
            row.iter().enumerate().skip(cut).take(5).map(|(at, it)| at as u32 * it).sum(),
            row.iter()
                .filter(|it| **it % 2 == 0)
                .enumerate()
                .map(|(at, it)| at as u32 ^ it)
                .fold(0, weigh),
            row.iter().filter(|&&it| it > 30).rev().map(|it| it + 1).fold(0, weigh),
            (1..).zip(&row[cut..]).map(|(a, b)| a * b).sum::<u32>(),
            (-3_i8..=x as i8 % 9)
                .rev()
                .zip(5_u64..9)
                .map(|(a, b)| (a as u32).wrapping_add(b as u32))
                .fold(0, weigh),
            row.iter().any(|it| {
                calls += 1;
                *it > 90
            }) as u32
                + 2 * row.iter().all(|it| *it > 2) as u32,
            calls,
            row.iter().position(|it| *it == 7).map_or(99, |it| it as u32),
            row.iter().copied().find(|it| it % 7 == 3).unwrap_or(0),
            *row[..cut].iter().max().unwrap_or(&0) + row[cut..].iter().copied().min().unwrap(),
            row.windows(step).map(|it| it[0] ^ it[step - 1]).fold(0, weigh),
            row.chunks(step + 4).map(|it| it.len() as u32 * it.last().unwrap()).fold(0, weigh),
            row.chunks_exact(7).map(|it| it.iter().sum::<u32>()).fold(0, weigh)
                + (x % 9..5).product::<u32>(),
            row.contains(&5) as u32
                + (10..20).contains(&row[0]) as u32
                + row.map(|it| it / 2)[cut]
                + row[cut..cut].first().copied().unwrap_or(4),
        ]
    }
    compare!(run: u32 => [u32; 16], noisy(300));
}

#[gpu]
const SQUARES: [u16; 20] =
    [0, 1, 4, 9, 16, 25, 36, 49, 64, 81, 100, 121, 144, 169, 196, 225, 256, 289, 324, 361];

#[gpu]
const EDGES: (f32, [f32; 2]) = (f32::NEG_INFINITY, [1.0 / 3.0, halved(2.0 * PI)]);

#[gpu]
const fn halved(x: f32) -> f32 {
    x / 2.0
}

#[gpu]
fn horner<T: Float, const N: usize>(terms: [T; N], x: T) -> T {
    terms.iter().fold(T::ZERO, |sum, term| (sum * x).floor() + *term) + N.cast::<T>()
}

#[gpu]
fn mixed<T>(x: T, twice: impl Fn(T) -> T) -> u32
where
    T: Integer,
{
    (twice(x).rotate_left(3) ^ T::MAX >> 2).count_ones()
        + T::BITS
        + x.min(T::ONE).abs().cast::<u32>() % 8
}

#[test]
fn constants_and_generics() {
    #[gpu]
    fn run(x: u32) -> [f32; 6] {
        const SHIFT: u32 = WIDTH as u32 - 2;
        const WIDTH: usize = 6;
        let small = (x >> SHIFT) as u8 % 8;
        [
            SQUARES[x as usize % SQUARES.len()] as f32,
            EDGES.1[x as usize % 2].max(EDGES.0),
            horner([1.0, 2.0, 3.0], small as f32) + horner([2.0; WIDTH], 0.5),
            (mixed(small, |it| it + it)
                + mixed(x as i16 / 4, |it| it * 2)
                + mixed(x, u32::reverse_bits)) as f32,
            (!0 as u64 >> 60) as f32 + 2.9 as u8 as f32 + 1 as f32 / 0.5,
            std::f32::consts::TAU * [0.0_f32, -1.0, 1.0 / 0.0][x as usize % 3].min(4.0),
        ]
    }
    compare!(run: u32 => [f32; 6], noisy(100));
}

#[test]
fn printing_and_debug_assertions_are_left_to_the_host() {
    #[gpu]
    fn run(x: u32) -> u32 {
        let (half, none) = (x / 2, 0_u32);
        debug_assert!(half <= x, "{half} is more than {x}");
        if half < none {
            println!("{} {half}", x + 1);
        }
        assert_eq!(half, x >> 1);
        half
    }
    compare!(run: u32 => u32, noisy(10));
}

#[test]
fn products_of_two_large_words_wrap() {
    #[gpu]
    fn run(x: u32) -> [u64; 3] {
        let large = u64::from(x).wrapping_add(0x9e37_79b9_7f4a_7c15);
        [
            large.wrapping_mul(0xd134_2543_de82_ef95),
            large.wrapping_mul(u64::MAX - u64::from(x)),
            (large | 1 << 63) << (x % 2 + 62),
        ]
    }
    compare!(run: u32 => [u64; 3], noisy(50));
}

#[test]
fn ranges_with_no_end_take_steps_of_any_size() {
    #[gpu]
    fn run(x: u32) -> [u64; 4] {
        [
            (u64::from(x)..).step_by(1 << 30).take(8).sum(),
            (1_u64..)
                .skip(4_000_000_000)
                .step_by(1_000_000_000)
                .skip(3)
                .step_by(2)
                .take(x as usize % 9)
                .sum(),
            (x as usize % 7..).step_by(3).zip([5, 6, 7]).map(|(a, b)| a as u64 * b).sum(),
            (0_u64..).find(|it| it * it > u64::from(x % 1000)).unwrap(),
        ]
    }
    compare!(run: u32 => [u64; 4], noisy(50));
}

#[test]
fn short_lists_bytes_and_temporaries() {
    #[gpu]
    fn pair(x: u32) -> (u32, [u32; 2]) {
        (x, [x / 2, 7])
    }
    #[gpu]
    fn run(x: u32) -> [u32; 12] {
        let (bytes, mut total, mut calls) = (x.to_le_bytes(), 0_u32, 0);
        for (at, (a, b)) in [(1, 2), (x % 5, 3), (4, x % 9)].into_iter().enumerate().rev() {
            for c in [a, b] {
                total = total * 3 + c + at as u32;
            }
        }
        for c in [1, x % 3, 2] {
            if c == 0 {
                break;
            }
            total += c;
        }
        let counted: u32 = (0..x % 5)
            .map(|it| {
                calls += 1;
                it
            })
            .take(3)
            .sum();
        let kinds = |it: u8| {
            [
                it.is_ascii(),
                it.is_ascii_digit(),
                it.is_ascii_alphabetic(),
                it.is_ascii_alphanumeric(),
                it.is_ascii_whitespace(),
            ]
            .iter()
            .fold(0, |all, it| 2 * all + u32::from(*it))
        };
        [
            total,
            10 * counted + calls,
            std::mem::replace(&mut pair(x).1[x as usize % 2], 1),
            u32::from_be_bytes(bytes) ^ u32::from(u16::from_le_bytes([bytes[1], bytes[2]])),
            i64::from_le_bytes((-i64::from(x)).to_be_bytes()) as u32
                ^ u32::from((x as i16).to_be_bytes()[0]),
            kinds(bytes[0]),
            u32::from(bytes[0].to_ascii_lowercase()) << 8
                | u32::from(bytes[0].to_ascii_uppercase()),
            b"0123456789abcdef"[x as usize % 16].into(),
            [pair(x), pair(3)].first().copied().unwrap().1[0],
            bytes.iter().filter_map(|it| it.checked_sub(100)).map(u32::from).sum(),
            bytes.iter().enumerate().max_by_key(|it| *it.1 % 4).map_or(9, |it| it.0 as u32),
            (0..x % 6).min_by_key(|it| (it + x % 7) % 3).unwrap_or(9),
        ]
    }
    compare!(run: u32 => [u32; 12], (0..256).chain(noisy(100)));
}
