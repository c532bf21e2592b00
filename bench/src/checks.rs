//! What range checks cost: each kernel as it runs by default, and with `out_of_range = zero`.

use anyhow::Result;
use gigabind::runtime::{Edge, Field, Kernel, OutOfRange, Type};
use gigabind::{Gpu, Slice};

use crate::measure::{RUNS, generate, medians, pattern, row, verify};

/// The elements that each item of the last two kernels reads.
const WIDTH: usize = 16;

const GATHER: &str = "fn kernel() { y = t_at(j); }";
const LOOP: &str = "fn kernel() { for (var k = 0u; k < 16u; k++) { y += t_at(j % 1024u + k); } }";
const WINDOW: &str =
    "fn kernel() { for (var d = -8; d < 8; d++) { y += t_at(d + i32(j >> 31u)); } }";

pub(crate) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    let scattered = |i: usize| (i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) as usize >> 20;
    let table = || Field::array("t", Type::of::<f32>());
    let sum = |at: &dyn Fn(usize) -> usize| (0..WIDTH).map(|k| pattern(at(k))).sum();
    compare(gpu, len, ("gather, in order", GATHER), table().whole(), |i| i, |_, j| pattern(j))?;
    compare(
        gpu,
        len,
        ("gather, at random", GATHER),
        table().whole(),
        |i| scattered(i) % len,
        |_, j| pattern(j),
    )?;
    compare(
        gpu,
        len,
        ("gather from 4 KiB", GATHER),
        table().whole(),
        |i| scattered(i) % 1024,
        |_, j| pattern(j),
    )?;
    compare(
        gpu,
        len,
        ("16 lookups in a loop", LOOP),
        table().whole(),
        |i| i,
        |_, j| sum(&|k| j % 1024 + k),
    )?;
    let around = |i: usize, _| sum(&|k| (i + k).saturating_sub(WIDTH / 2).min(len - 1));
    compare(
        gpu,
        len,
        ("16 neighbours in a loop", WINDOW),
        table().halo(8, Edge::Clamp),
        |i| i,
        around,
    )
}

/// `index` gives each item's `j`, and `expected` its result from its position and that.
fn compare(
    gpu: &Gpu,
    len: usize,
    (name, wgsl): (&str, &str),
    table: Field,
    index: impl Fn(usize) -> usize + Send + Sync,
    expected: impl Fn(usize, usize) -> f32 + Sync,
) -> Result<()> {
    let (t, j) = (generate(len, pattern), generate(len, |i| index(i) as u32));
    // A GPU is timed on resident data, where the bus hides nothing, and the CPU backend in place.
    let is_resident = !gpu.info().is_embedded();
    let on_device =
        is_resident.then(|| anyhow::Ok((gpu.upload(&t)?, gpu.upload(&j)?))).transpose()?;
    let (t, j): (Slice<f32>, Slice<u32>) =
        on_device.as_ref().map_or(((&t).into(), (&j).into()), |(t, j)| (t.into(), j.into()));
    let launches = if gpu.info().is_hardware() { 10 } else { 1 };
    let (mut y, mut resident) =
        (vec![0.0_f32; len], gpu.zeros::<f32>(if is_resident { len } else { 0 })?);
    let outputs = std::cell::RefCell::new((&mut y, &mut resident));
    let [checked, unchecked] = [OutOfRange::Fault, OutOfRange::Zero].map(|rule| {
        let fields = [
            table.clone().out_of_range(rule),
            Field::array("j", Type::of::<u32>()),
            Field::array("y", Type::of::<f32>()).out(),
        ];
        fields.into_iter().fold(Kernel::builder(name, wgsl), |all, it| all.field(it)).build()
    });
    let run = |kernel: &Kernel| {
        let (y, resident) = &mut *outputs.borrow_mut();
        for _ in 0..launches {
            let y: gigabind::SliceMut<f32> =
                if is_resident { (&mut **resident).into() } else { (&mut **y).into() };
            gpu.run(kernel.arguments().input("t", t).input("j", j).output("y", y))?;
        }
        Ok(gpu.wait()?)
    };
    let (checked, unchecked) = (checked?, unchecked?);
    let [without, with] = medians(RUNS, [&mut || run(&unchecked), &mut || run(&checked)])?;
    verify(&if is_resident { resident.to_vec()? } else { y }, |i| expected(i, index(i)))?;
    row(&format!("{name}, out_of_range = zero"), without / launches, 4 * len);
    row(
        &format!("{name}, {:.3} times that", with.as_secs_f64() / without.as_secs_f64()),
        with / launches,
        4 * len,
    );
    Ok(())
}
