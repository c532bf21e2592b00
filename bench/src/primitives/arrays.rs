//! The primitives of one array.

use anyhow::{Context, Result, ensure};
use gigabind::{SliceMut, f16};
use gigabind_kernels::{self as kernels, Keep, Reduction};
use rayon::prelude::*;

use super::table::Rival;
use super::{Bench, Case, close, in_rayon, median_of, until_idle};
use crate::measure::verify;

impl Bench<'_> {
    /// The rows that run at every length.
    pub(super) fn arrays(&mut self, len: usize) -> Result<()> {
        let case = |name, at_full_size| {
            let target = match len.ilog2() {
                16 | 20 => Some(2.5),
                28 => Some(at_full_size),
                _ => None,
            };
            Case::of_array(name, len, Rival::Cub).target(target)
        };
        let sum = self.row(case("sum", 1.15), |gpu, data, _| kernels::sum(gpu, data))?;
        self.beside_rayon(len, |data, _| in_rayon::sum(data))?;
        ensure!(
            close(sum, self.host[..len].par_iter().map(|x| f64::from(*x)).sum()),
            "the sum is wrong"
        );

        self.row(case("scan", 1.15).in_place(), |gpu, _, work| kernels::inclusive_scan(gpu, work))?;
        self.beside_rayon(len, |_, work| in_rayon::scan(work))?;
        let mut exact = 0.0;
        let is_right = self.results(len)?.iter().zip(&self.host).all(|(got, x)| {
            exact += f64::from(*x);
            close(*got, exact)
        });
        ensure!(is_right, "the scan is wrong");

        let count = self.row(case("select", 1.15), |gpu, data, work| {
            kernels::select(gpu, data, Keep::Above(0.5), work)
        })?;
        self.beside_rayon(len, in_rayon::select)?;
        ensure!(
            self.results(count)?.iter().eq(self.host[..len].iter().filter(|x| **x > 0.5)),
            "select is wrong"
        );

        let counts = self.row(case("histogram", 1.15), |gpu, data, _| {
            kernels::histogram(gpu, data, 0.0..=1.0, 256)
        })?;
        self.beside_rayon(len, |data, _| in_rayon::histogram(data))?;
        ensure!(counts == in_rayon::histogram(&self.host[..len]), "the histogram is wrong");

        self.row(case("sort", 1.3).in_place(), |gpu, _, work| kernels::sort(gpu, work))?;
        self.beside_rayon(len, |_, work| in_rayon::sort(work))?;
        let mut sorted = self.host[..len].to_vec();
        in_rayon::sort(&mut sorted);
        verify(&self.results(len)?, |index| sorted[index])?;

        self.row(Case::of_array("random", len, Rival::PyTorch).target(1.3), |gpu, _, work| {
            kernels::random(gpu, 1, 0, work)
        })?;
        self.beside_rayon(len, |_, work| in_rayon::random(1, work))?;
        in_rayon::random(1, &mut sorted);
        verify(&self.results(len)?, |index| sorted[index])
    }

    /// The rows that run at the full length only.
    pub(super) fn others(&mut self, len: usize) -> Result<()> {
        /// The second arrays of this many stay allocated between calls.
        const EVERYDAY_PAIRS: usize = 1 << 24;
        let index = self.row(Case::of_array("argmax", len, Rival::PyTorch), |gpu, data, _| {
            kernels::argmax(gpu, data)
        })?;
        let top = self.host.iter().copied().fold(0.0, f32::max);
        ensure!(index == self.host.iter().position(|x| *x == top), "argmax is wrong");
        let best = self.row(Case::of_array("top 100", len, Rival::PyTorch), |gpu, data, _| {
            kernels::top_k(gpu, data, 100)
        })?;
        let above = self.host.par_iter().filter(|x| **x > best[99].1).count();
        ensure!(
            above < 100 && best.iter().all(|(index, x)| self.host[*index] == *x),
            "top_k is wrong"
        );
        if len > EVERYDAY_PAIRS {
            self.sort_pairs(EVERYDAY_PAIRS)?;
        }
        self.sort_pairs(len)?;
        self.wide(len / 2)?;
        self.runs(len)?;
        self.conversions(len)
    }

    fn sort_pairs(&mut self, len: usize) -> Result<()> {
        let (gpu, mut values) = (self.gpu, self.gpu.zeros::<f32>(len)?);
        let time = median_of(gpu, || {
            let (data, mut keys) = (self.data.slice(..len), self.work.slice_mut(..len));
            gpu.copy(data, &mut keys)?;
            gpu.copy(data, &mut values)?;
            Ok(until_idle(gpu, || kernels::sort_by_key(gpu, keys, &mut values))?.0)
        })?;
        self.add(Case::of_array("sort pairs", len, Rival::Cub), time);
        let keys = self.results(len)?;
        ensure!(keys.is_sorted() && keys == values.to_vec()?, "sort_by_key is wrong");
        Ok(())
    }

    fn wide(&mut self, len: usize) -> Result<()> {
        type Call = fn(&gigabind::Gpu, SliceMut<u64>) -> gigabind::Result<()>;
        let (gpu, mut data) = (self.gpu, self.gpu.zeros::<u64>(len)?);
        kernels::random(gpu, 2, 0, &mut data)?;
        let (mut sorted, mut sums) = (data.to_vec()?, data.to_vec()?);
        sorted.par_sort_unstable();
        (1..len).for_each(|at| sums[at] = sums[at].wrapping_add(sums[at - 1]));
        let calls: [(_, Call, _); 2] = [
            ("sort u64", |gpu, it| kernels::sort(gpu, it), sorted),
            ("scan u64", |gpu, it| kernels::inclusive_scan(gpu, it), sums),
        ];
        for (name, call, expected) in calls {
            let mut work = self
                .work
                .slice_mut(..)
                .try_cast::<u64>()
                .context("the work array is whole words")?;
            let time = median_of(gpu, || {
                gpu.copy(&data, &mut work)?;
                Ok(until_idle(gpu, || call(gpu, work.reborrow()))?.0)
            })?;
            let mut got = vec![0; len];
            gpu.copy(work, &mut got)?;
            verify(&got, |index| expected[index])?;
            self.add(Case::of_array(name, len, Rival::Cub), time);
        }
        Ok(())
    }

    /// The keys come in runs of 16.
    fn runs(&mut self, len: usize) -> Result<()> {
        let keys = self
            .gpu
            .upload(&Vec::from_par_iter((0..len as u32).into_par_iter().map(|it| it / 16)))?;
        let mut out_keys = self.gpu.zeros(len)?;
        let count = self.row(Case::of_array("unique", len, Rival::None), |gpu, _, _| {
            kernels::unique(gpu, &keys, &mut out_keys)
        })?;
        verify(&out_keys.to_vec()?[..len / 16], |index| index as u32)?;
        let sums =
            self.row(Case::of_array("reduce_by_key", len, Rival::None), |gpu, data, work| {
                kernels::reduce_by_key(gpu, &keys, data, Reduction::Sum, &mut out_keys, work)
            })?;
        let is_right =
            |(got, run): (&f32, &[f32])| close(*got, run.iter().map(|x| f64::from(*x)).sum());
        let are_right = self.results(sums)?.par_iter().zip(self.host.par_chunks(16)).all(is_right);
        ensure!([count, sums] == [len / 16; 2] && are_right, "the runs are wrong");
        Ok(())
    }

    fn conversions(&mut self, len: usize) -> Result<()> {
        let mut halves = self.gpu.zeros::<f16>(len)?;
        self.row(Case::of_array("cast to f16", len, Rival::PyTorch), |gpu, data, _| {
            kernels::cast(gpu, data, &mut halves)
        })?;
        verify(&halves.to_vec()?, |index| f16::from_f32(self.host[index]))?;
        let (mut codes, mut scales) = (self.gpu.zeros(len)?, self.gpu.zeros(len / 32)?);
        self.row(Case::of_array("quantise by 32", len, Rival::None), |gpu, data, _| {
            kernels::quantise(gpu, data, 32, &mut codes, &mut scales)
        })?;
        self.row(Case::of_array("dequantise", len, Rival::None), |gpu, _, work| {
            kernels::dequantise(gpu, &codes, &scales, 32, work)
        })?;
        let back = self.results(len)?;
        ensure!(
            back.par_iter().zip(&self.host).all(|(a, b)| (a - b).abs() < 0.004),
            "quantising is wrong"
        );
        Ok(())
    }
}
