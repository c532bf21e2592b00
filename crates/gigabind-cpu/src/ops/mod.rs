//! The arithmetic. Each operation is written once on Rust's numbers, and compiled for one lane and
//! for blocks of them. None can panic, as inactive lanes hold anything.

pub(crate) mod bits;
pub(crate) mod convert;
pub(crate) mod functions;
pub(crate) mod operators;
pub(crate) mod packing;
mod words;

use std::hash::{Hash, Hasher};

use crate::lanes::{BLOCK_LANES, Block, Ones, Operand, widest};
pub(crate) use words::Kind;
use words::Words;

/// Three operands of 64 bits.
pub(crate) const MOST_INPUTS: usize = 6;

pub(crate) struct Op {
    pub once: fn(&[u32]) -> [u32; 2],
    /// Takes the inputs, the low and the high output, and the blocks to compute.
    pub blocks: fn(&[Operand], &mut [Block], &mut [Block], u32),
    pub outputs: usize,
    pub law: Law,
    text: &'static str,
}

/// What an operation on single words does to values that rise evenly from lane to lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Law {
    None,
    Add,
    Subtract,
    Multiply,
    /// Unsigned, as are the next three.
    Divide,
    Remainder,
    ShiftRight,
    ShiftLeft,
    And,
    Or,
    /// `<` and the like.
    Order {
        is_signed: bool,
        is_less: bool,
        or_equal: bool,
    },
    Equality,
    /// `min` or `max`.
    Extreme {
        is_signed: bool,
    },
    Select,
}

impl PartialEq for Op {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Op {}

impl Hash for Op {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl std::fmt::Debug for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.text)
    }
}

/// `op!(|a: u32, b: u32| -> u32 { … })`, perhaps after its [`Law`] and a semicolon.
macro_rules! op {
    (|$($input:ident: $ty:ty),+| -> $output:ty $body:block) => {
        $crate::ops::op!($crate::ops::Law::None; |$($input: $ty),+| -> $output $body)
    };
    ($law:expr; |$($input:ident: $ty:ty),+| -> $output:ty $body:block) => {{
        use $crate::ops::{Op, Words, map};
        const INPUTS: usize = 0 $(+ <$ty>::COUNT)+;
        const OUTPUTS: usize = <$output>::COUNT;
        #[inline(always)]
        fn each(mut rest: &[u32]) -> [u32; 2] {
            $(let $input = <$ty>::take(&mut rest);)+
            let result: $output = $body;
            result.words()
        }
        static OP: Op = Op {
            once: each,
            blocks: |inputs, low, high, live| map::<INPUTS, OUTPUTS, _>(inputs, low, high, live, each),
            outputs: OUTPUTS,
            law: $law,
            text: stringify!($body),
        };
        &OP
    }};
}
use op;

/// The operation for `$kind` if that is among those listed, with `T` as its Rust type.
macro_rules! typed {
    ($kind:expr, [$($variant:ident),+], $($op:tt)+) => {
        $crate::ops::typed!(@each $kind, [$($variant),+], { $crate::ops::op!($($op)+) })
    };
    (@each $kind:expr, [$($variant:ident),+], $op:block) => {
        match $kind {
            $($crate::ops::Kind::$variant => {
                type T = $crate::ops::words::rust::$variant;
                Some($op)
            })+
            _ => None,
        }
    };
}
use typed;

macro_rules! integers {
    ($kind:expr, $($op:tt)+) => { $crate::ops::typed!($kind, [U32, I32, U64, I64], $($op)+) };
}
use integers;

macro_rules! floats {
    ($kind:expr, $($op:tt)+) => { $crate::ops::typed!($kind, [F32, F64], $($op)+) };
}
use floats;

/// `law` if `T` is one word, as pairs of words follow none.
const fn narrow<T: Words>(law: Law) -> Law {
    if T::COUNT == 1 { law } else { Law::None }
}

widest! {
    fn map<const INPUTS: usize, const OUTPUTS: usize, F: Fn(&[u32]) -> [u32; 2]>(
        inputs: &[Operand],
        low: &mut [Block],
        high: &mut [Block],
        live: u32,
        each: F,
    ) {
        // A copy, which the compiler can keep in registers.
        let inputs: [Operand; INPUTS] = std::array::from_fn(|input| inputs[input]);
        for block in Ones(live) {
            let mut blocks = [inputs[0].block(block); INPUTS];
            for input in 1..INPUTS {
                blocks[input] = inputs[input].block(block);
            }
            let mut spare = Block::default();
            let (low, high) = (&mut low[block], if OUTPUTS == 2 { &mut high[block] } else { &mut spare });
            for lane in 0..BLOCK_LANES {
                let mut words = [0; INPUTS];
                for input in 0..INPUTS {
                    words[input] = blocks[input].0[lane];
                }
                [low.0[lane], high.0[lane]] = each(&words);
            }
        }
    }
}
