//! A matrix times a matrix, in blocks that fit the device.

use std::ops::Range;

use gigabind::{Gpu, GpuBindings, GpuType, Result, Slice, SliceMut};

use crate::common::{Call, Lanes, Room, Window, cuts};
use crate::number::Kind;
use crate::{Number, Shape, tuning};

#[derive(GpuBindings)]
#[gpu(shader = "src/matmul.wgsl", include = ["src/number.wgsl"])]
struct Matmul<'a> {
    #[gpu(whole)]
    a: Slice<'a, u32>,
    #[gpu(whole)]
    b: Slice<'a, u32>,
    #[gpu(whole)]
    out: SliceMut<'a, u32>,
    size: Size,
    side: u32,
    kind: u32,
    /// Whether `out` holds the sums of earlier blocks.
    carries_on: bool,
}

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Size {
    rows: u32,
    depth: u32,
    cols: u32,
}

/// Sets `out` to `a` times `b`. It has the rows of `a` and the columns of `b`. Integers wrap.
///
/// If `a` has no columns the product is zero, and a NaN spreads to every sum that it is in. Each sum
/// is taken in order, in `f32`. So on one adapter it repeats exactly, under any limits and wherever the
/// data lies. For a `b` of one column, [`matvec`](crate::matvec) does less work.
///
/// ```
/// use gigabind_kernels::{Shape, matmul};
///
/// let (a, b, mut out) = ([1.0, 2.0], [1.0, 2.0, 3.0, 10.0, 20.0, 30.0], [0.0; 3]);
/// matmul(&gigabind::Gpu::new()?, &a, Shape::new(1, 2), &b, Shape::new(2, 3), &mut out)?;
/// assert_eq!(out, [21.0, 42.0, 63.0]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[doc(alias = "gemm")]
pub fn matmul<'a, T: Number>(
    gpu: &Gpu,
    a: impl Into<Slice<'a, T>>,
    a_shape: Shape,
    b: impl Into<Slice<'a, T>>,
    b_shape: Shape,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    Call::run(gpu, "matmul", |call| {
        let (a, b, mut out) =
            (call.words("a", a)?, call.words("b", b)?, call.words_mut("out", out)?);
        let (depth, shape) = (a_shape.cols, Shape::new(a_shape.rows, b_shape.cols));
        if b_shape.rows != depth {
            let expected = format!("{depth} rows high, as `a` is wide, and not {}", b_shape.rows);
            return Err(call.refuse_value("b_shape", &expected));
        }
        call.require_shape("a", a.len(), a_shape)?;
        call.require_shape("b", b.len(), b_shape)?;
        call.require_shape("out", out.len(), shape)?;
        if depth == 0 || out.is_empty() {
            return gpu.fill(out, 0);
        }
        let product = Product { gpu, kind: T::KIND, a, b, depth, shape };
        Room::shrinking(gpu, |room| product.run(room, out.reborrow()))
    })
}

struct Product<'a> {
    gpu: &'a Gpu,
    kind: Kind,
    a: Slice<'a, u32>,
    b: Slice<'a, u32>,
    depth: usize,
    shape: Shape,
}

impl Product<'_> {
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
        let (gpu, side) = (self.gpu, self.side());
        let size =
            Size { rows: rows.len() as u32, depth: steps.len() as u32, cols: cols.len() as u32 };
        let grid = [size.cols.div_ceil(8 * side), size.rows.div_ceil(8 * side), 1];
        let (kind, carries_on) = (self.kind as u32, steps.start > 0);
        Window::new(rows, steps, self.depth).read(gpu, self.a, |a| {
            Window::new(steps, cols, self.shape.cols).read(gpu, self.b, |b| {
                gpu.dispatch(Matmul { a, b, out, size, side, kind, carries_on }, grid).map(drop)
            })
        })
    }

    fn side(&self) -> u32 {
        /// Each lane holds four vectors of the slabs.
        const BYTES_PER_LANE: u64 = 64;
        let fitting = self.gpu.capacity().workgroup_memory_bytes / BYTES_PER_LANE;
        let most = fitting.min(tuning::MATMUL_SIDE.pow(2).into()) as u32;
        1 << (Lanes::new(self.gpu, most).count.ilog2() / 2)
    }
}
