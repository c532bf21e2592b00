//! Convolution in two dimensions. The image streams, with a halo.

mod native;

use std::cmp::Reverse;
use std::ops::Range;

use gigabind::runtime::Edge;
use gigabind::{Error, Gpu, GpuBindings, GpuType, Result, Slice, SliceMut, block_on};

use crate::common::{Call, Recast, Scratch, by_type, copy_rows, cuts};
use crate::{Number, Shape};

/// Convolves `image` with `weights`, into an `out` of the image's shape. Integers wrap.
///
/// The weights are flipped, as in mathematics. With `rows` by `cols` weights, `out[y][x]` is the
/// sum of `weights[i][j] * image[y + rows / 2 - i][x + cols / 2 - j]`, where the divisions round
/// down. `edge` says what is read beyond the image.
///
/// The image may be empty, but there must be at least one weight. A NaN spreads to every sum that
/// includes it. Each sum is added in order, so the result is deterministic on one adapter.
///
/// The image can be of any size, but a square whose side is the weights' longer side plus four must
/// fit one binding. If the driver ends loops early, as lavapipe does, the loop over the weights
/// must fit its [`loop_turns`](gigabind::Capacity::loop_turns).
///
/// ```
/// use gigabind_kernels::{Edge, Shape, convolve};
///
/// let (gpu, mut out) = (gigabind::Gpu::new()?, [0; 4]);
/// convolve(&gpu, &[1, 2, 4, 8], Shape::new(1, 4), &[1, 0, -1], Shape::new(1, 3), Edge::Clamp, &mut out)?;
/// assert_eq!(out, [1, 3, 6, 4]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn convolve<'a, T: Number>(
    gpu: &Gpu,
    image: impl Into<Slice<'a, T>>,
    shape: Shape,
    weights: impl Into<Slice<'a, T>>,
    weights_shape: Shape,
    edge: Edge,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(convolve_async(gpu, image, shape, weights, weights_shape, edge, out))
}

/// [`convolve`], without blocking.
pub async fn convolve_async<'a, T: Number>(
    gpu: &Gpu,
    image: impl Into<Slice<'a, T>>,
    shape: Shape,
    weights: impl Into<Slice<'a, T>>,
    weights_shape: Shape,
    edge: Edge,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let call = Call::new(gpu, "convolve");
    let (image, weights) = (call.input("image", image)?, call.input("weights", weights)?);
    let mut out = call.output("out", out)?;
    call.require_shape("image", image.len(), shape)?;
    call.require_shape("weights", weights.len(), weights_shape)?;
    call.require_shape("out", out.len(), shape)?;
    call.require(!weights.is_empty(), "weights", "at least one number")?;
    call.within("weights", "the range of u32", weights.len(), u32::MAX as usize)?;
    let native = gpu.run_native_async((image, weights, out.reborrow()), |(image, weights, out)| {
        native::convolve((image, shape), (weights, weights_shape), edge, out)
    });
    if native.await?.flatten().is_some() {
        return Ok(());
    }
    if let Some(iterations) = gpu.capacity().loop_turns {
        // The end of each loop takes an iteration too.
        let needed = weights.len() + 2 * weights_shape.rows + 1;
        call.within("weights", "loop_turns", needed, iterations as usize)?;
    }
    let extent = [weights_shape.cols as u32, weights_shape.rows as u32];
    Filter { call, weights, extent, edge }.run(image, shape, out).await
}

struct Filter<'a, T> {
    call: Call<'a>,
    weights: Slice<'a, T>,
    /// The columns and the rows of the weights.
    extent: [u32; 2],
    edge: Edge,
}

impl<T: Number> Filter<'_, T> {
    /// A halo takes whole rows. Where those are too long, the image is cut into ever narrower strips.
    async fn run(&self, image: Slice<'_, T>, shape: Shape, mut out: SliceMut<'_, T>) -> Result<()> {
        if image.is_empty() {
            return Ok(());
        }
        let mut outcome = self.stream(image, shape, out.reborrow()).await;
        let (margin, mut width) = (self.extent[0] as usize / 2, shape.cols);
        while matches!(outcome, Err(Error::Limit { .. } | Error::OutOfMemory { .. }))
            && width > 2 * margin + 1
        {
            width = (width / 2).max(2 * margin + 1);
            let mut strips: Vec<_> = cuts(shape.cols, width - 2 * margin).collect();
            // The widest goes first, so that a refusal comes before anything is written.
            strips.sort_by_key(|cols| {
                Reverse(cols.len() + self.margins(shape, cols).iter().sum::<usize>())
            });
            for cols in strips {
                outcome = self.strip(image, shape, cols, out.reborrow()).await;
                if outcome.is_err() {
                    break;
                }
            }
        }
        outcome
    }

    /// The columns that are needed before `cols`, and after.
    fn margins(&self, shape: Shape, cols: &Range<usize>) -> [usize; 2] {
        let margin = self.extent[0] as usize / 2;
        [cols.start, shape.cols - cols.end]
            .map(|inside| if self.edge == Edge::Wrap { margin } else { margin.min(inside) })
    }

    /// Works out `cols`, from a copy that has the columns on either side of them too.
    async fn strip(
        &self,
        image: Slice<'_, T>,
        shape: Shape,
        cols: Range<usize>,
        out: SliceMut<'_, T>,
    ) -> Result<()> {
        let (gpu, [before, after]) = (self.call.gpu, self.margins(shape, &cols));
        let strip = Shape::new(shape.rows, before + cols.len() + after);
        let len = strip.rows * strip.cols;
        let mut source = Scratch::beside(gpu, image, len).await?;
        let first = (cols.start + shape.cols - before) % shape.cols;
        let unwrapped = strip.cols.min(shape.cols - first);
        for (from, to) in [(first, 0..unwrapped), (0, unwrapped..strip.cols)] {
            if !to.is_empty() {
                let (piece, to) =
                    (Shape::new(shape.rows, to.len()), source.get_mut().slice_mut(to.start..));
                copy_rows(gpu, piece, (image.slice(from..), shape.cols), (to, strip.cols)).await?;
            }
        }
        let mut result = Scratch::beside(gpu, out.as_slice(), len).await?;
        self.stream(source.get(), strip, result.get_mut()).await?;
        let (from, to) = (result.get().slice(before..), out.slice_mut(cols.start..));
        copy_rows(gpu, Shape::new(shape.rows, cols.len()), (from, strip.cols), (to, shape.cols))
            .await
    }

    async fn stream(&self, image: Slice<'_, T>, shape: Shape, out: SliceMut<'_, T>) -> Result<()> {
        let Self { call, weights, extent: [cols, rows], .. } = *self;
        call.within("image", "the range of u32", shape.rows.max(shape.cols), u32::MAX as usize)?;
        let size = [shape.cols as u32, shape.rows as u32];
        macro_rules! run_with {
            ($edge:ident, $number:ident) => {{
                // `fast_math` lets a driver fuse each product with its sum.
                #[derive(GpuBindings)]
                #[gpu(shader = "src/convolve/convolve.wgsl", shape = size, types(N = [$number]), fast_math)]
                struct Convolve<'a, N: GpuType> {
                    #[gpu(halo = rows.max(cols) / 2, edge = $edge, out_of_range = zero)]
                    image: Slice<'a, N>,
                    #[gpu(whole, out_of_range = zero)]
                    weights: Slice<'a, N>,
                    #[gpu(out)]
                    out: SliceMut<'a, N>,
                    start: N,
                    size: [u32; 2],
                    rows: u32,
                    cols: u32,
                }
                let (image, weights, out) = (image.recast(), weights.recast(), out.recast());
                call.run_stencil(Convolve { image, weights, out, start: $number::default(), size, rows, cols }).await
            }};
        }
        macro_rules! run {
            ($number:ident, $sum:ident) => {
                match self.edge {
                    Edge::Clamp => run_with!(clamp, $number),
                    Edge::Wrap => run_with!(wrap, $number),
                    Edge::Mirror => run_with!(mirror, $number),
                    Edge::Zero => run_with!(zero, $number),
                    _ => {
                        Err(call
                            .refuse_value("edge", "one that this release of the primitives knows"))
                    }
                }
            };
        }
        by_type!(T::KIND, run, [(u32, u32), (f32, f32), (u64, u64), (f64, f64)])
    }
}
