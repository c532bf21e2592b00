//! The primitives of one matrix.

use anyhow::{Result, ensure};
use gigabind_kernels::{self as kernels, Edge, Reduction, Shape};
use rayon::prelude::*;

use super::table::Rival;
use super::{Bench, Case, close, in_rayon};
use crate::measure::verify;

fn case(name: &str, Shape { rows, cols }: Shape, rival: Rival) -> Case {
    Case::new(format!("{name}, {rows} × {cols}"), rows * cols, rival)
}

impl Bench<'_> {
    /// Shapes with these columns that take half of the data, or a little less.
    fn shapes<const N: usize>(&self, cols: [usize; N]) -> impl Iterator<Item = Shape> + use<N> {
        let len = self.host.len() / 2;
        cols.into_iter()
            .filter(move |cols| *cols <= len / 2)
            .map(move |cols| Shape::new(len / cols, cols))
    }

    pub(super) fn matrices(&mut self) -> Result<()> {
        let small = Shape::new(1024, 1024.min(self.host.len() / 1024));
        self.shapes([10, 128, 1024, 4096, 50257, 1 << 20])
            .chain([small])
            .try_for_each(|it| self.softmax(it))?;
        let flat = Shape::new(3, self.host.len() / 6);
        self.shapes([3, 100, 8192]).chain([flat, small]).try_for_each(|it| self.transpose(it))?;
        self.shapes([32, 8192, 1 << 22]).try_for_each(|it| self.sums(it))?;
        self.shapes([4096]).try_for_each(|it| self.convolve(it))
    }

    fn softmax(&mut self, shape: Shape) -> Result<()> {
        let (len, case) = (shape.rows * shape.cols, case("softmax", shape, Rival::PyTorch));
        self.row(case.in_place().target(1.3), |gpu, _, work| kernels::softmax(gpu, work, shape))?;
        self.beside_rayon(len, |_, work| in_rayon::softmax(work, shape.cols))?;
        let is_right = |(got, row): (&[f32], &[f32])| {
            let total: f64 = row.iter().map(|x| f64::from(x.exp())).sum();
            got.iter().zip(row).all(|(got, x)| close(*got, f64::from(x.exp()) / total))
        };
        let results = self.results(len)?;
        ensure!(
            results.par_chunks(shape.cols).zip(self.host.par_chunks(shape.cols)).all(is_right),
            "softmax is wrong"
        );
        Ok(())
    }

    fn transpose(&mut self, shape @ Shape { rows, cols }: Shape) -> Result<()> {
        self.row(case("transpose", shape, Rival::PyTorch).target(1.3), |gpu, data, work| {
            kernels::transpose(gpu, data, shape, work)
        })?;
        self.beside_rayon(rows * cols, |data, work| in_rayon::transpose(data, shape, work))?;
        verify(&self.results(rows * cols)?, |at| self.host[at % rows * cols + at / rows])
    }

    fn sums(&mut self, shape @ Shape { rows, cols }: Shape) -> Result<()> {
        self.row(case("row sums", shape, Rival::PyTorch), |gpu, data, work| {
            kernels::reduce_rows(gpu, data, shape, Reduction::Sum, work.slice_mut(..rows))
        })?;
        let is_right = |got: &f32, first: usize, step: usize, count: usize| {
            close(
                *got,
                self.host[first..].iter().step_by(step).take(count).map(|x| f64::from(*x)).sum(),
            )
        };
        ensure!(
            self.results(rows)?.par_iter().enumerate().all(|(row, got)| is_right(
                got,
                row * cols,
                1,
                cols
            )),
            "a row's sum is wrong"
        );
        self.row(case("column sums", shape, Rival::PyTorch), |gpu, data, work| {
            kernels::reduce_cols(gpu, data, shape, Reduction::Sum, work.slice_mut(..cols))
        })?;
        let sum = |col: usize| (0..rows).map(|row| f64::from(self.host[row * cols + col])).sum();
        ensure!(
            self.results(cols)?.par_iter().enumerate().all(|(col, got)| close(*got, sum(col))),
            "a column's sum is wrong"
        );
        Ok(())
    }

    fn convolve(&mut self, shape @ Shape { rows, cols }: Shape) -> Result<()> {
        let ones = self.gpu.upload(&[1.0; 9])?;
        self.row(case("convolve by 3 × 3", shape, Rival::None), |gpu, data, work| {
            kernels::convolve(gpu, data, shape, &ones, Shape::new(3, 3), Edge::Wrap, work)
        })?;
        let near = |at: usize, tap: usize| {
            let (y, x) = (at / cols + rows + tap / 3 - 1, at % cols + cols + tap % 3 - 1);
            f64::from(self.host[y % rows * cols + x % cols])
        };
        let is_right =
            |(at, got): (usize, &f32)| close(*got, (0..9).map(|tap| near(at, tap)).sum());
        ensure!(
            self.results(rows * cols)?.par_iter().enumerate().all(is_right),
            "convolve is wrong"
        );
        Ok(())
    }
}
