//! Compares two arrays number by number, as NumPy's `isclose` does, in `f64`.

use anyhow::{Result, ensure};
use gigabind::bytemuck::Pod;
use gigabind::files::{Array, DType};
use gigabind::{bf16, f8_e4m3, f8_e5m2, f16};
use indicatif::ProgressBar;
use rayon::prelude::*;

use crate::columns::{Column, element_bytes};

/// The bytes that a thread takes at a time.
const PIECE_BYTES: usize = 1 << 14;

#[derive(clap::Args)]
pub(super) struct Tolerance {
    /// The relative tolerance. Two numbers are close if |a - b| <= atol + rtol * |b|
    #[arg(long, default_value = "1e-5", value_parser = parse_tolerance)]
    rtol: f64,
    /// The absolute tolerance. See --rtol
    #[arg(long, default_value = "1e-8", value_parser = parse_tolerance)]
    atol: f64,
    /// Treat two NaNs as close
    #[arg(long)]
    equal_nan: bool,
}

fn parse_tolerance(text: &str) -> Result<f64> {
    let tolerance: f64 = text.parse()?;
    ensure!(tolerance.is_finite() && tolerance >= 0.0, "a tolerance is finite, and not negative");
    Ok(tolerance)
}

#[derive(Clone, Copy, Default)]
pub(super) struct Difference {
    /// The pairs that are not close, and those among them that have a NaN or an infinity.
    pub outside: u64,
    pub not_finite: u64,
    /// The greatest over the finite pairs. The relative one leaves out those whose reference is zero.
    pub absolute: f64,
    pub relative: f64,
}

impl Difference {
    fn and(self, other: Self) -> Self {
        Self {
            outside: self.outside + other.outside,
            not_finite: self.not_finite + other.not_finite,
            absolute: self.absolute.max(other.absolute),
            relative: self.relative.max(other.relative),
        }
    }

    fn between(a: Number, b: Number, Tolerance { rtol, atol, equal_nan }: &Tolerance) -> Self {
        if ![a.re, a.im, b.re, b.im].iter().all(|it| it.is_finite()) {
            let is_close = (a.re, a.im) == (b.re, b.im) || *equal_nan && a.is_nan() && b.is_nan();
            return Self {
                outside: (!is_close).into(),
                not_finite: (!is_close).into(),
                ..Self::default()
            };
        }
        let modulus = |re: f64, im: f64| if im == 0.0 { re.abs() } else { re.hypot(im) };
        let (absolute, reference) =
            (modulus((a.re - b.re) + (a.rest - b.rest), a.im - b.im), modulus(b.re, b.im));
        let relative = if reference == 0.0 { 0.0 } else { absolute / reference };
        Self {
            outside: (absolute > atol + rtol * reference).into(),
            not_finite: 0,
            absolute,
            relative,
        }
    }
}

#[derive(Clone, Copy)]
struct Number {
    re: f64,
    /// What `re` has rounded away of a 64-bit integer.
    rest: f64,
    im: f64,
}

impl Number {
    fn real(value: impl Into<f64>) -> Self {
        Self { re: value.into(), rest: 0.0, im: 0.0 }
    }

    fn complex([re, im]: [impl Into<f64>; 2]) -> Self {
        Self { im: im.into(), ..Self::real(re) }
    }

    fn integer(value: impl Into<i128>) -> Self {
        let value = value.into();
        Self { rest: (value - value as f64 as i128) as f64, ..Self::real(value as f64) }
    }

    fn is_nan(self) -> bool {
        self.re.is_nan() || self.im.is_nan()
    }
}

/// Whether it is only compared with itself, and with no tolerance. A hundred-thousandth of a date is hours.
pub(super) fn is_exact(dtype: DType) -> bool {
    matches!(dtype, DType::Other(_) | DType::DateTime(_) | DType::TimeDelta(_))
}

fn numbers(column: &Column, elements: &[u8]) -> Vec<Number> {
    fn each<T: Pod>(
        (column, elements): (&Column, &[u8]),
        number: impl Fn(T) -> Number,
    ) -> Vec<Number> {
        column.values(elements).iter().copied().map(number).collect()
    }
    let all = (column, elements);
    match column.dtype {
        DType::I8 => each::<i8>(all, Number::real),
        DType::U16 => each::<u16>(all, Number::real),
        DType::I16 => each::<i16>(all, Number::real),
        DType::U32 => each::<u32>(all, Number::real),
        DType::I32 => each::<i32>(all, Number::real),
        DType::U64 => each::<u64>(all, Number::integer),
        DType::I64 => each::<i64>(all, Number::integer),
        DType::F8E4m3 => each::<f8_e4m3>(all, Number::real),
        DType::F8E5m2 => each::<f8_e5m2>(all, Number::real),
        DType::F16 => each::<f16>(all, Number::real),
        DType::Bf16 => each::<bf16>(all, Number::real),
        DType::F32 => each::<f32>(all, Number::real),
        DType::F64 => each::<f64>(all, Number::real),
        DType::C64 => each::<[f32; 2]>(all, Number::complex),
        DType::C128 => each::<[f64; 2]>(all, Number::complex),
        DType::Bool => each(all, |byte: u8| Number::real(byte.min(1))),
        DType::DateTime(_) | DType::TimeDelta(_) => {
            each(
                all,
                |time: i64| {
                    if time == i64::MIN { Number::real(f64::NAN) } else { Number::integer(time) }
                },
            )
        }
        _ => each::<u8>(all, Number::real),
    }
}

/// For each pair of `columns`. The arrays have their elements in the same order.
pub(super) fn of(
    arrays: [&Array; 2],
    columns: &[Vec<Column>; 2],
    tolerance: &Tolerance,
    bar: &ProgressBar,
) -> Result<Vec<Difference>> {
    let exact = Tolerance { rtol: 0.0, atol: 0.0, ..*tolerance };
    let of_piece = |(a, b): (&[u8], &[u8])| {
        let of_column = |(own, other): (&Column, &Column)| {
            let pairs = numbers(own, a).into_iter().zip(numbers(other, b));
            let differences = pairs.map(|(a, b)| {
                Difference::between(a, b, if is_exact(own.dtype) { &exact } else { tolerance })
            });
            differences.fold(Difference::default(), Difference::and)
        };
        Vec::from_iter(columns[0].iter().zip(&columns[1]).map(of_column))
    };
    let join = |a: Vec<Difference>, b: Vec<Difference>| {
        a.into_iter().zip(b).map(|(a, b)| a.and(b)).collect()
    };
    let none = || vec![Difference::default(); columns[0].len()];
    // The array of wider elements sets the blocks, so that neither takes more memory than one.
    let sizes = arrays.map(|it| element_bytes(it.info()));
    let (wider, mut total, mut others) = (usize::from(sizes[1] > sizes[0]), none(), Vec::new());
    arrays[wider].for_each_block(|first, block: &[u8]| {
        others.resize(block.len() / sizes[wider] * sizes[1 - wider], 0);
        arrays[1 - wider].read(first, &mut others)?;
        let ([a, b], len) = (
            if wider == 0 { [block, &others] } else { [&others, block] },
            PIECE_BYTES.div_ceil(sizes[wider]),
        );
        let pieces = a.par_chunks(len * sizes[0]).zip(b.par_chunks(len * sizes[1]));
        total = join(std::mem::take(&mut total), pieces.map(of_piece).reduce(none, join));
        bar.inc(a.len() as u64);
        anyhow::Ok(())
    })?;
    Ok(total)
}
