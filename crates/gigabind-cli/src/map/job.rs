//! Streams one array of the output through its kernel.

use std::ops::ControlFlow;

use anyhow::{Result, anyhow, ensure};
use gigabind::files::{Array, ArrayWriter, DType};
use gigabind::runtime::Arguments;
use gigabind::{Chain, Error, Fault, Gpu, Progress, SliceMut, bytemuck};

use crate::halo::Halo;
use crate::interrupt;
use crate::parameters::Parameter;
use crate::shader::{MapKernel, SHAPE, Shader, X, X_OUT};
use crate::terminal::inert;

pub(super) struct Job<'a> {
    inputs: Vec<(&'a str, &'a Array)>,
    output: DType,
    kernel: MapKernel,
    halo: Option<Halo>,
}

impl<'a> Job<'a> {
    pub(super) fn new(
        shader: &Shader,
        parameters: &[Parameter],
        inputs: Vec<(&'a str, &'a Array)>,
        output: DType,
        halo: Option<Halo>,
    ) -> Result<Self> {
        for info in inputs.iter().map(|(_, array)| array.info()) {
            ensure!(
                info.dtype.element().is_some(),
                "the tensor '{}' has the dtype {}, which is not supported; leave it out with --tensor",
                inert(&info.name),
                info.dtype
            );
        }
        let types: Vec<_> =
            inputs.iter().map(|(name, array)| (*name, array.info().dtype)).collect();
        Ok(Self {
            kernel: shader.kernel(parameters, &types, output, halo.as_ref())?,
            inputs,
            output,
            halo,
        })
    }

    pub(super) fn output(&self) -> DType {
        self.output
    }

    pub(super) fn has_f64(&self) -> bool {
        self.kernel.has_f64()
    }

    /// Writes the pending array, and tells `advance` how many more bytes of it are done.
    pub(super) fn write(
        &self,
        gpu: &Gpu,
        writer: &mut ArrayWriter,
        advance: impl Fn(u64) -> Result<()> + Sync,
    ) -> Result<()> {
        let (mut done, size) = (0, u64::from(self.output.bits() / 8));
        let heed = |progress: Progress| {
            let items = progress.done - std::mem::replace(&mut done, progress.done);
            advance(items * size).map_or(ControlFlow::Break(()), ControlFlow::Continue)
        };
        let outcome = gpu.chain(|chain| {
            chain.on_progress(heed);
            chain.run(self.arguments(chain, writer.as_slice_mut()?)?)
        });
        interrupt::check()?;
        outcome.map(drop).map_err(|error| match error {
            // The library's advice is for Rust, and a halo is the only field with an index.
            Error::Fault { fault: Fault::OutOfRange, .. } => {
                anyhow!(
                    "{}\nhelp: raise --halo",
                    error.to_string().lines().next().unwrap_or_default()
                )
            }
            other => other.into(),
        })
    }

    fn arguments<'s>(
        &'s self,
        chain: &Chain,
        output: SliceMut<'s, u8>,
    ) -> gigabind::Result<Arguments<'s>> {
        let MapKernel { kernel, sources, narrowed } = &self.kernel;
        let mut given =
            kernel.arguments().output(if narrowed.is_some() { X_OUT } else { X }, output);
        for (field, input) in sources {
            given = given.input(field, self.inputs[*input].1.as_slice::<u8>()?);
        }
        if let Some(Halo { shape, .. }) = self.halo.as_ref().filter(|it| !it.shape.is_empty()) {
            given = given.input::<u8>(SHAPE, bytemuck::cast_slice(shape));
        }
        let len = self.inputs[0].1.info().len() as usize;
        Ok(match narrowed {
            None => given,
            Some(DType::F32) => given.output(X, chain.temporary::<f32>(len)),
            Some(DType::F64) => given.output(X, chain.temporary::<f64>(len)),
            Some(DType::I32) => given.output(X, chain.temporary::<i32>(len)),
            Some(DType::I64) => given.output(X, chain.temporary::<i64>(len)),
            Some(DType::U64) => given.output(X, chain.temporary::<u64>(len)),
            Some(_) => given.output(X, chain.temporary::<u32>(len)),
        })
    }
}
