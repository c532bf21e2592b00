//! Matrix products of many shapes.

use anyhow::{Result, ensure};
use gigabind::{Gpu, bf16, f16, wgpu};
use gigabind_kernels::{Factor, Gemm, Layout};
use rayon::prelude::*;

use super::table::Rival;
use super::{Bench, Case, in_rayon, median_of, until_idle};

/// The batch, the rows, the depth and the columns of a product.
pub(super) type Size = [usize; 4];

pub(super) const SIZES: [Size; 16] = [
    [1, 256, 256, 256],
    [1, 512, 512, 512],
    [1, 1000, 1000, 1000],
    [1, 2048, 2048, 2048],
    [1, 4096, 4096, 4096],
    [1, 1023, 4095, 2049],
    [1, 64, 4096, 4096],
    [1, 8, 4096, 4096],
    [1, 1, 8192, 8192],
    [1, 16384, 4096, 1],
    [1, 128, 65536, 128],
    [1, 4096, 64, 4096],
    [1, 1 << 20, 32, 32],
    [1, 1024, 768, 50257],
    [96, 512, 512, 64],
    [1024, 64, 64, 64],
];

/// As in a layer of a network, and in attention.
const WITH_B_TRANSPOSED: [Size; 2] = [[1, 2048, 768, 3072], [96, 512, 64, 512]];

const CUBE: Size = [1, 4096, 4096, 4096];

pub(super) fn with_matrix_units() -> gigabind::Result<Gpu> {
    #[expect(unsafe_code, reason = "wgpu has no other way to cooperative matrices")]
    // SAFETY: only products of `f16` use them here, within arrays of fixed sizes.
    let consent = unsafe { wgpu::ExperimentalFeatures::enabled() };
    Gpu::builder().cooperative_matrices(consent).build()
}

pub(super) fn layouts([batch, rows, depth, cols]: Size, is_transposed: bool) -> [Layout; 3] {
    let dense = |rows, cols| Layout::new(rows, cols).batch(batch, rows * cols);
    [
        dense(rows, depth),
        if is_transposed { dense(cols, depth).transposed() } else { dense(depth, cols) },
        dense(rows, cols),
    ]
}

impl Bench<'_> {
    pub(super) fn products(&mut self) -> Result<()> {
        // The CPU would take seconds for each run of the largest.
        let most_terms = if self.gpu.info().is_hardware() { usize::MAX } else { 1 << 31 };
        let len = self.host.len();
        let fits = |[batch, rows, depth, cols]: &Size| {
            batch * (rows * depth + depth * cols).max(rows * cols) <= len
                && batch * rows * depth * cols <= most_terms
        };
        for (sizes, is_transposed) in [(&SIZES[..], false), (&WITH_B_TRANSPOSED[..], true)] {
            for size in sizes.iter().copied().filter(fits) {
                self.product(self.gpu, "f32", (size, is_transposed), Some(2.0), |x| x)?;
                self.beside_rayon(len, |data, out| {
                    in_rayon::product(data, size, is_transposed, out)
                })?;
            }
        }
        if fits(&CUBE) {
            self.product(self.gpu, "f64", (CUBE, false), None, f64::from)?;
            self.product(self.gpu, "bf16", (CUBE, false), None, bf16::from_f32)?;
            let with_units = &with_matrix_units()?;
            self.product(with_units, "f16", (CUBE, false), Some(2.0), f16::from_f32)?;
            self.product(with_units, "f16", (WITH_B_TRANSPOSED[0], true), None, f16::from_f32)?;
        }
        Ok(())
    }

    /// The factors are the first elements of the data, one after the other.
    fn product<T: Factor<Sum: Into<f64>> + Into<f64>>(
        &mut self,
        gpu: &Gpu,
        name: &str,
        (size @ [batch, rows, depth, cols], is_transposed): (Size, bool),
        target: Option<f64>,
        convert: impl Fn(f32) -> T + Sync,
    ) -> Result<()> {
        let factors = Vec::from_par_iter(
            self.host[..batch * depth * (rows + cols)].par_iter().map(|x| convert(*x)),
        );
        let (a, b) = factors.split_at(batch * rows * depth);
        let (left, right, mut out) =
            (gpu.upload(a)?, gpu.upload(b)?, gpu.zeros(batch * rows * cols)?);
        let [of_a, of_b, of_out] = layouts(size, is_transposed);
        let time = median_of(gpu, || {
            Ok(until_idle(gpu, || Gemm::new(&left, of_a, &right, of_b).run(gpu, &mut out, of_out))?
                .0)
        })?;
        let extent = Vec::from_iter(size[usize::from(batch == 1)..].iter().map(usize::to_string))
            .join(" × ");
        let name =
            format!("{name} {}product, {extent}", if is_transposed { "transposed " } else { "" });

        // Weighted sums of the rows show a wrong element, and take far less work than the product.
        let weight = |col: usize| (1 + col % 7) as f64;
        let weighed = Vec::from_par_iter((0..batch * depth).into_par_iter().map(|line| {
            let at = |col| {
                if is_transposed {
                    (line / depth * cols + col) * depth + line % depth
                } else {
                    line * cols + col
                }
            };
            (0..cols).map(|col| b[at(col)].into() * weight(col)).sum::<f64>()
        }));
        let out = out.to_vec()?;
        let errors =
            out.par_chunks(cols).zip(a.par_chunks(depth)).enumerate().map(|(row, (got, a))| {
                let got: f64 =
                    got.iter().enumerate().map(|(col, it)| (*it).into() * weight(col)).sum();
                (got / a
                    .iter()
                    .zip(&weighed[row / rows * depth..])
                    .map(|(a, b)| (*a).into() * b)
                    .sum::<f64>()
                    - 1.0)
                    .abs()
            });
        // Matrix units round towards zero, so their errors add up where those of `fma` cancel.
        let tolerance = if gpu.capacity().cooperative_matrices.is_empty() { 2e-6 } else { 5e-5 };
        let worst = errors.max_by(f64::total_cmp).unwrap_or_default();
        ensure!(worst < tolerance, "{name} is wrong by {worst:e}");
        self.add(Case::new(name, 0, Rival::PyTorch).target(target), time);
        Ok(())
    }
}
