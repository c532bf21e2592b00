//! The two passes of a summary as kernels, for the types whose every value `f64` holds with space to spare.

use std::ops::ControlFlow;

use anyhow::{Context, Result};
use gigabind::files::{Array, DType};
use gigabind::runtime::{Arguments, Field, Kernel, KernelBuilder, Type};
use gigabind::{Gpu, Progress};
use indicatif::ProgressBar;

/// A float is read by its bits, as a device may flush those that are subnormal.
const FLOAT: &str = "
fn magnitude() -> u32 { return bitcast<u32>(x) & 0x7fffffffu; }
fn value() -> f64 {
    if magnitude() >= 0x800000u { return f64(x); }
    let tiny = f64(magnitude()) * 0x1p-149lf;
    return select(tiny, -tiny, bitcast<i32>(x) < 0);
}";

const INTEGER: &str = "
fn magnitude() -> u32 { return 0u; }
fn value() -> f64 { return f64(x); }";

const TALLY: &str = "
fn kernel() {
    if magnitude() > 0x7f800000u { nans = 1lu; return; }
    if magnitude() == 0x7f800000u { infinities = 1lu; return; }
    sum = value();
    low = sum;
    high = sum;
}";

const COUNT: &str = "
fn kernel() {
    if magnitude() >= 0x7f800000u { return; }
    var bin = 0u;
    for (var step = 1u << firstLeadingBit(counts_len()); step > 0u; step /= 2u) {
        if bin + step < counts_len() && edges_at(bin + step) <= value() { bin += step; }
    }
    counts_add(bin, 1u);
}";

pub(super) fn takes(dtype: DType) -> bool {
    DType::NUMBERS.contains(&dtype) && dtype.bits() <= 32
}

/// One array on a device.
pub(super) struct Passes<'a> {
    pub gpu: &'a Gpu,
    pub array: &'a Array,
    pub bar: &'a ProgressBar,
}

impl Passes<'_> {
    /// How many elements are NaN and infinite; and the least, the greatest and the sum of the others.
    pub(super) fn tally(&self) -> Result<([u64; 2], [f64; 3])> {
        let (count, real) = (
            |name| Field::array(name, Type::of::<u64>()),
            |name| Field::array(name, Type::of::<f64>()),
        );
        let fields = [
            count("nans").sum(),
            count("infinities").sum(),
            real("low").min(),
            real("high").max(),
            real("sum").sum(),
        ];
        let kernel = self.kernel(TALLY, fields)?;
        let ([mut nans, mut infinities], [mut low, mut high, mut sum]) =
            ([0; 2], [f64::INFINITY, f64::NEG_INFINITY, 0.0]);
        let given = kernel
            .arguments()
            .value_mut("nans", &mut nans)
            .value_mut("infinities", &mut infinities);
        let given = given
            .value_mut("low", &mut low)
            .value_mut("high", &mut high)
            .value_mut("sum", &mut sum);
        self.run(given, 0..self.array.info().len())?;
        Ok(([nans, infinities], [low, high, sum]))
    }

    /// How many elements lie between each two of `edges`.
    pub(super) fn count(&self, edges: &[f64]) -> Result<Vec<u64>> {
        let fields = [
            Field::array("edges", Type::of::<f64>()).whole(),
            Field::array("counts", Type::of::<u32>()).atomic(),
        ];
        let (kernel, len, mut totals) =
            (self.kernel(COUNT, fields)?, self.array.info().len(), vec![0; edges.len() - 1]);
        // A count has 32 bits on the device.
        for start in (0..len).step_by(1 << 31) {
            let mut counts = vec![0_u32; totals.len()];
            self.run(
                kernel.arguments().input("edges", edges).output("counts", &mut counts),
                start..len.min(start + (1 << 31)),
            )?;
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += u64::from(count));
        }
        Ok(totals)
    }

    fn kernel(&self, wgsl: &str, fields: impl IntoIterator<Item = Field>) -> Result<Kernel> {
        let dtype = self.array.info().dtype;
        let x = Field::array("x", dtype.element().context("the dtype is not supported")?);
        let builder = Kernel::builder("stats", wgsl)
            .include("value", if dtype.is_float() { FLOAT } else { INTEGER });
        Ok(fields.into_iter().fold(builder.field(x), KernelBuilder::field).build()?)
    }

    fn run<'a>(&'a self, arguments: Arguments<'a>, items: std::ops::Range<u64>) -> Result<()> {
        let (before, size) = (self.bar.position(), u64::from(self.array.info().dtype.bits() / 8));
        let show = |progress: Progress| {
            self.bar.set_position(before + progress.done * size);
            ControlFlow::Continue(())
        };
        let job = self.gpu.job(arguments.input("x", self.array.as_stored_slice::<u8>()?));
        Ok(job.range(items).on_progress(show).run().map(drop)?)
    }
}
