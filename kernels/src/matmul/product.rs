//! Checks the shapes of a product, and cuts it into blocks that fit the device.

use std::ops::Range;

use gigabind::bytemuck::Zeroable;
use gigabind::{Gpu, GpuType, Result, Slice, SliceMut};

use crate::Shape;
use crate::common::{Call, Room, Window, cuts};

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
pub(super) struct Size {
    pub rows: u32,
    pub depth: u32,
    pub cols: u32,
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

pub(super) fn in_blocks<T: GpuType + Zeroable>(
    call: Call,
    (a, a_shape): (Slice<T>, Shape),
    (b, b_shape): (Slice<T>, Shape),
    mut out: SliceMut<u32>,
    multiply: &dyn Fn(Block<T>) -> Result<()>,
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
        return call.gpu.fill(out, 0);
    }
    let product = Product { gpu: call.gpu, a, b, depth, shape, multiply };
    Room::shrinking(call.gpu, |room| product.run(room, out.reborrow()))
}

struct Product<'a, T: GpuType> {
    gpu: &'a Gpu,
    a: Slice<'a, T>,
    b: Slice<'a, T>,
    depth: usize,
    shape: Shape,
    multiply: &'a dyn Fn(Block<T>) -> Result<()>,
}

impl<T: GpuType + Zeroable> Product<'_, T> {
    fn run(&self, room: Room, mut out: SliceMut<u32>) -> Result<()> {
        let Self { gpu, depth, shape, .. } = *self;
        // A block of each matrix, and the staging that moves them.
        let len = room.share(4);
        let across = Shape::new(shape.rows.max(shape.cols), depth).part(len).cols;
        // Each step of the depth takes at most two turns of a loop.
        let block_depth = across.min(Room::turns(gpu) / 4).max(1);
        let longest = len / block_depth;
        let block = Shape::new(shape.rows.min(longest), shape.cols.min(longest)).part(len);
        for rows in cuts(shape.rows, block.rows) {
            for cols in cuts(shape.cols, block.cols) {
                Window::new(&rows, &cols, shape.cols).write(gpu, out.reborrow(), |mut out| {
                    cuts(depth, block_depth).try_for_each(|steps| {
                        self.add_block([&rows, &steps, &cols], out.reborrow())
                    })
                })?;
            }
        }
        Ok(())
    }

    fn add_block(&self, [rows, steps, cols]: [&Range<usize>; 3], out: SliceMut<u32>) -> Result<()> {
        let size =
            Size { rows: rows.len() as u32, depth: steps.len() as u32, cols: cols.len() as u32 };
        Window::new(rows, steps, self.depth).read(self.gpu, self.a, |a| {
            Window::new(steps, cols, self.shape.cols).read(self.gpu, self.b, |b| {
                (self.multiply)(Block { a, b, out, size, carries_on: steps.start > 0 })
            })
        })
    }
}
