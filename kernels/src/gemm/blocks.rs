//! Halves a product until its blocks fit the device, and runs each.

use std::ops::Range;

use gigabind::{GpuType, GpuVec, Result, Slice, SliceMut};

use super::Layout;
use super::kernels::{self, Output};
use super::plan::{IN_ORDER, Plan, Size};
use super::product::{Product, View};
use crate::common::{Budget, Call, Footprint, OutputBlock, Packed, Recast, Window, cuts};
use crate::element::{Arithmetic, HasKind, bits_of};
use crate::{Factor, tuning};

/// A block of each matrix, the sums of runs, and the staging that moves them.
const PARTS: usize = 5;

/// The indices along the rows, the columns, the depth and the two axes of the batch.
#[derive(Clone)]
struct Block([Range<usize>; 5]);

const DEPTH: usize = 2;

impl Block {
    /// Both halves, unless it is one term. Batches go first, as that copies no more than before.
    fn halves(&self, whole_depth: usize) -> Option<[Self; 2]> {
        let len = |axis: &usize| self.0[*axis].len();
        let sides: &[usize] = if whole_depth <= IN_ORDER && len(&0).max(len(&1)) > 1 {
            &[0, 1]
        } else {
            &[DEPTH, 0, 1]
        };
        let axis = [4, 3]
            .into_iter()
            .find(|axis| len(axis) > 1)
            .or(sides.iter().copied().max_by_key(len))?;
        // Round halves keep vectors aligned.
        let middle = self.0[axis].start
            + (len(&axis) / 2).next_multiple_of(if len(&axis) > 64 { 16 } else { 1 });
        let (mut first, mut second) = (self.clone(), self.clone());
        (first.0[axis].end, second.0[axis].start) = (middle, middle);
        (len(&axis) > 1).then_some([first, second])
    }
}

/// A block's arrays, where kernels can reach them.
struct Resident<'a, T: Factor> {
    a: View<Packed<'a, T>>,
    b: View<Packed<'a, T>>,
    bias: Packed<'a, T::Sum>,
    out: View<OutputBlock<'a, T::Sum>>,
    partial: GpuVec<T::Sum>,
    plan: Plan,
    alpha: T::Sum,
    beta: T::Sum,
}

pub(super) async fn multiply<T: Factor>(
    call: Call<'_>,
    product: Product<'_, T, T::Sum>,
    mut out: View<SliceMut<'_, T::Sum>>,
) -> Result<()> {
    let ([rows, cols, inner, outer], mut budget) = (out.layout.extents, Budget::left(call.gpu));
    let mut blocks = vec![Block([0..rows, 0..cols, 0..product.depth(), 0..inner, 0..outer])];
    while let Some(block) = blocks.pop() {
        let out = View { data: out.data.reborrow(), layout: out.layout };
        // Only this step may be tried again, as it writes nothing.
        let resident = Resident::new(call, budget, product, out, &block).await;
        if budget.shrinks_after(&resident) {
            blocks.push(block);
        } else if let Some(resident) = resident? {
            resident.run(call).await?;
        } else {
            let too_large =
                || gigabind::Error::out_of_memory((PARTS * size_of::<T::Sum>()) as u64, None);
            blocks.extend(block.halves(product.depth()).ok_or_else(too_large)?.into_iter().rev());
        }
    }
    Ok(())
}

/// The window that holds a part of `view`, if that fits, and the part's layout in there.
fn window<T: GpuType>(
    budget: Budget,
    data: Slice<T>,
    layout: Layout,
    ranges: [&Range<usize>; 4],
) -> Option<(Window, Layout)> {
    let ((start, part), share) = (layout.part(ranges), budget.share::<T>(PARTS));
    part.window(
        start,
        if budget.takes_memory(Footprint::of(data)) {
            share
        } else {
            budget.binding / size_of::<T>()
        },
        share,
    )
}

impl<'a, T: Factor> Resident<'a, T> {
    /// It is `None` if the block is too large.
    async fn new(
        call: Call<'_>,
        budget: Budget,
        product: Product<'a, T, T::Sum>,
        out: View<SliceMut<'a, T::Sum>>,
        Block([rows, cols, depth, inner, outer]): &Block,
    ) -> Result<Option<Self>> {
        let (gpu, Product { a, b, alpha, .. }) = (call.gpu, product);
        let windows = (
            window(budget, a.data, a.layout, [rows, depth, inner, outer]),
            window(budget, b.data, b.layout, [depth, cols, inner, outer]),
            window(budget, out.data.as_slice(), out.layout, [rows, cols, inner, outer]),
        );
        let (Some((of_a, a_layout)), Some((of_b, b_layout)), Some((of_out, layout))) = windows
        else {
            return Ok(None);
        };
        // A later stretch of the depth adds to what the first has written.
        let is_first = depth.start == 0;
        let beta = if is_first { product.beta } else { T::Sum::ONE };
        let of_bias =
            Window::stretch(if is_first && !product.bias.is_empty() { cols.clone() } else { 0..0 });
        let is_read = !is_first
            || product.reads_out()
            || of_out.shape.rows * of_out.shape.cols > layout.len();
        let size = Size {
            rows: rows.len(),
            cols: cols.len(),
            depth: depth.len(),
            batches: layout.batches(),
            whole_depth: product.depth(),
            has_dense_rows: b_layout.strides[1] == 1,
        };
        let plan = Plan::new(
            gpu,
            T::KIND,
            size,
            budget.share::<T::Sum>(PARTS).min(tuning::MOST_PARTIAL_SUMS),
        );
        Ok(Some(Self {
            a: View { data: of_a.read(gpu, a.data).await?, layout: a_layout },
            b: View { data: of_b.read(gpu, b.data).await?, layout: b_layout },
            bias: of_bias.read(gpu, product.bias).await?,
            out: View { data: of_out.for_output(gpu, out.data, is_read).await?, layout },
            partial: gpu
                .scratch_async(if plan.runs > 1 { plan.runs * layout.len() } else { 0 })
                .await?,
            plan,
            alpha,
            beta,
        }))
    }

    async fn run(mut self, call: Call<'_>) -> Result<()> {
        let (layout, plan, depth) = (self.out.layout, self.plan, self.a.layout.extents[1]);
        let [rows, cols, inner, outer] = layout.extents.map(|extent| 0..extent);
        for steps in cuts(depth.max(1), plan.run * plan.runs) {
            let (steps, is_first) = (steps.start..steps.end.min(depth), steps.start == 0);
            let (a_start, a_layout) = self.a.layout.part([&rows, &steps, &inner, &outer]);
            let (b_start, b_layout) = self.b.layout.part([&steps, &cols, &inner, &outer]);
            let factors = [
                View { data: self.a.data.get().slice(a_start..).recast(), layout: a_layout },
                View { data: self.b.data.get().slice(b_start..).recast(), layout: b_layout },
            ];
            let output = Output {
                out: View { data: self.out.data.get_mut().recast(), layout },
                bias: if is_first { self.bias.get().recast() } else { Slice::default() },
                alpha: bits_of(self.alpha),
                beta: bits_of(if is_first { self.beta } else { T::Sum::ONE }),
            };
            let runs = steps.len().div_ceil(plan.run);
            if runs <= 1 {
                kernels::multiply(call, T::KIND, plan, factors, output).await?;
                continue;
            }
            let (mut partial, area) =
                (self.partial.slice_mut(..runs * layout.len()), rows.len() * cols.len());
            let dense = Layout::new(rows.len(), cols.len())
                .batch(inner.len(), area)
                .batch(outer.len(), area * inner.len());
            let sums = View { data: partial.reborrow().recast(), layout: dense };
            let sums =
                Output { out: sums, bias: Slice::default(), alpha: bits_of(T::Sum::ONE), beta: 0 };
            kernels::multiply(call, T::KIND, plan, factors, sums).await?;
            kernels::merge(call, T::Sum::KIND, partial.as_slice().recast(), runs, output).await?;
        }
        self.out.data.finish().await
    }
}
