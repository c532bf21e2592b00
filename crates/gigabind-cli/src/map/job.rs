//! Streams one array of the output through its kernel.

use std::ops::ControlFlow;

use anyhow::{Context, Result, anyhow};
use gigabind::files::{Array, ArrayInfo, ArrayWriter, DType};
use gigabind::runtime::Arguments;
use gigabind::{Chain, Error, Fault, Gpu, Progress, SliceMut, bytemuck};

use crate::conversion::Element;
use crate::halo::Halo;
use crate::interrupt;
use crate::parameters::Parameter;
use crate::shader::{MapKernel, SHAPE, Shader, X, X_OUT};
use crate::terminal::inert;

/// What a shader calls the type of the first input, if that is a struct.
const STRUCT: &str = "Record";

pub(super) struct Job<'a> {
    inputs: Vec<(&'a str, &'a Array)>,
    output: DType,
    kernel: MapKernel,
    halo: Option<Halo>,
}

impl<'a> Job<'a> {
    /// The result has the type `dtype`, or else that of the first input.
    pub(super) fn new(
        shader: &Shader,
        parameters: &[Parameter],
        inputs: Vec<(&'a str, &'a Array)>,
        dtype: Option<DType>,
        halo: Option<Halo>,
    ) -> Result<Self> {
        let infos = Vec::from_iter(inputs.iter().map(|(_, array)| array.info()));
        let element = |&(name, array): &(&'a str, &Array)| {
            let info @ ArrayInfo { dtype, .. } = array.info();
            // Structs of one kind share a name, so that one can be assigned to another.
            let kind = infos.iter().position(|it| it.has_elements_of(info)).filter(|it| *it > 0);
            let ty =
                info.element(&kind.map_or(STRUCT.to_owned(), |it| format!("{STRUCT}{}", it + 1)));
            let ty = ty.with_context(|| {
                format!("the tensor '{}' has the dtype {dtype}, which is not supported; leave it out with --tensor", inert(&info.name))
            })?;
            Ok((name, Element { dtype: *dtype, ty }))
        };
        let elements = inputs.iter().map(element).collect::<Result<Vec<_>>>()?;
        let output = dtype.map_or(Ok(elements[0].1.clone()), Element::of)?;
        let kernel = shader.kernel(parameters, &elements, &output, halo.as_ref())?;
        Ok(Self { kernel, inputs, output: output.dtype, halo })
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
        let is_fortran = writer.pending().is_some_and(ArrayInfo::is_transposed);
        let lined_up = |(_, array): &(&str, &Array)| match is_fortran {
            true => Ok(Array::clone(array)),
            false => array.in_c_order(writer.scratch_folder()),
        };
        let inputs = self.inputs.iter().map(lined_up).collect::<gigabind::Result<Vec<_>>>()?;
        let outcome = gpu.chain(|chain| {
            chain.on_progress(heed);
            chain.run(self.arguments(chain, &inputs, writer.as_stored_slice_mut()?)?)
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
        inputs: &'s [Array],
        output: SliceMut<'s, u8>,
    ) -> gigabind::Result<Arguments<'s>> {
        let MapKernel { kernel, sources, narrowed } = &self.kernel;
        let mut given =
            kernel.arguments().output(if narrowed.is_some() { X_OUT } else { X }, output);
        for (field, input) in sources {
            given = given.input(field, inputs[*input].as_stored_slice::<u8>()?);
        }
        if let Some(Halo { shape, .. }) = self.halo.as_ref().filter(|it| !it.shape.is_empty()) {
            given = given.input::<u8>(SHAPE, bytemuck::cast_slice(shape));
        }
        let len = inputs[0].info().len() as usize;
        Ok(match narrowed {
            None => given,
            Some(DType::F32) => given.output(X, chain.temporary::<f32>(len)),
            Some(DType::F64) => given.output(X, chain.temporary::<f64>(len)),
            Some(DType::C128) => given.output(X, chain.temporary::<[f64; 2]>(len)),
            Some(DType::I32) => given.output(X, chain.temporary::<i32>(len)),
            Some(DType::I64) => given.output(X, chain.temporary::<i64>(len)),
            Some(DType::U64) => given.output(X, chain.temporary::<u64>(len)),
            Some(_) => given.output(X, chain.temporary::<u32>(len)),
        })
    }
}
