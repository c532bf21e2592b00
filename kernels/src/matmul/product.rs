//! Checks the shapes of a product, and cuts it into blocks that fit the device.

use std::ops::Range;

use gigabind::bytemuck::Zeroable;
use gigabind::{GpuType, Result, Slice, SliceMut};

use crate::Shape;
use crate::common::{Budget, Call, Window, cuts, shrinking};
use crate::number::Kind;

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
pub(super) struct Size {
    pub rows: u32,
    pub depth: u32,
    pub cols: u32,
}

/// What the elements of both factors are.
pub(super) trait Factor: GpuType + Zeroable {
    /// `kind` is that of the sums.
    async fn multiply(call: Call<'_>, kind: Kind, block: Block<'_, Self>) -> Result<()>;
}

/// Parts of the three matrices, with no gaps between their rows.
pub(super) struct Block<'a, T: GpuType> {
    pub a: Slice<'a, T>,
    pub b: Slice<'a, T>,
    pub out: SliceMut<'a, u32>,
    pub size: Size,
    /// Whether `out` holds the sums of earlier blocks.
    pub carries_on: bool,
}

pub(super) async fn in_blocks<T: Factor>(
    call: Call<'_>,
    (a, a_shape): (Slice<'_, T>, Shape),
    (b, b_shape): (Slice<'_, T>, Shape),
    mut out: SliceMut<'_, u32>,
    kind: Kind,
) -> Result<()> {
    let (depth, shape) = (a_shape.cols, Shape::new(a_shape.rows, b_shape.cols));
    if b_shape.rows != depth {
        let expected = format!("{depth} rows high, as `a` is wide, and not {}", b_shape.rows);
        return Err(call.refuse_value("b_shape", &expected));
    }
    call.require_shape("a", a.len(), a_shape)?;
    call.require_shape("b", b.len(), b_shape)?;
    call.require_shape("out", out.len(), shape)?;
    if depth == 0 || out.is_empty() {
        return call.fill(out, 0).await;
    }
    let product = Product { call, a, b, depth, shape, kind };
    shrinking!(call.gpu, |budget| product.run(budget, out.reborrow()))
}

struct Product<'a, T: GpuType> {
    call: Call<'a>,
    a: Slice<'a, T>,
    b: Slice<'a, T>,
    depth: usize,
    shape: Shape,
    kind: Kind,
}

impl<T: Factor> Product<'_, T> {
    async fn run(&self, budget: Budget, mut out: SliceMut<'_, u32>) -> Result<()> {
        let Self { call: Call { gpu, .. }, depth, shape, .. } = *self;
        // A block of each matrix, and the staging that moves them.
        let len = budget.share(4);
        let across = Shape::new(shape.rows.max(shape.cols), depth).part(len).cols;
        // Each step of the depth takes at most two iterations of a loop.
        let block_depth = across.min(Budget::iterations(gpu) / 4).max(1);
        let longest = len / block_depth;
        let block = Shape::new(shape.rows.min(longest), shape.cols.min(longest)).part(len);
        for rows in cuts(shape.rows, block.rows) {
            for cols in cuts(shape.cols, block.cols) {
                let window = Window::new(&rows, &cols, shape.cols);
                let mut draft = window.draft(gpu, out.reborrow()).await?;
                for steps in cuts(depth, block_depth) {
                    self.add_block([&rows, &steps, &cols], draft.get_mut()).await?;
                }
                draft.finish(gpu).await?;
            }
        }
        Ok(())
    }

    async fn add_block(
        &self,
        [rows, steps, cols]: [&Range<usize>; 3],
        out: SliceMut<'_, u32>,
    ) -> Result<()> {
        let size =
            Size { rows: rows.len() as u32, depth: steps.len() as u32, cols: cols.len() as u32 };
        let a = Window::new(rows, steps, self.depth).read(self.call.gpu, self.a).await?;
        let b = Window::new(steps, cols, self.shape.cols).read(self.call.gpu, self.b).await?;
        T::multiply(
            self.call,
            self.kind,
            Block { a: a.get(), b: b.get(), out, size, carries_on: steps.start > 0 },
        )
        .await
    }
}
