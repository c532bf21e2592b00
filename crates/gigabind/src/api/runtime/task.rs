//! A complete shader over numbered buffers.

use gigabind_codegen::{Access, Field, Role, Signature, Source, Type};

use crate::api::gpu::Gpu;
use crate::api::slice::Slice;
use crate::base::{
    Error, GpuType, Mismatch, Mode, Report, Result, block_on, bytes_of_mut, copy_on_host,
    element_bytes, zeroed_vec,
};
use crate::exec::{Argument, Call, Extent, Options, start_job};
use crate::kernel::cached_kernel;

/// What messages call a task.
const NAME: &str = "task";

/// A shader, its buffers and its grid. It comes from [`Gpu::shader_task`].
///
/// In group 0, the inputs are bound from binding 0 on, and are read-only. The outputs follow, are
/// `read_write`, and start as zeros.
///
/// A buffer of bytes matches any WGSL type. A buffer of another scalar, such as `f32`, matches any
/// WGSL type made only of that scalar. Vectors and structs are checked as the derive checks them.
///
/// ```
/// let wgsl = "
///     @group(0) @binding(0) var<storage, read> x: array<f32>;
///     @group(0) @binding(1) var<storage, read_write> y: array<f32>;
///     @compute @workgroup_size(1)
///     fn main(@builtin(global_invocation_id) id: vec3<u32>) { y[id.x] = 2.0 * x[id.x]; }";
/// let gpu = gigabind::Gpu::new()?;
/// let task = gpu.shader_task(wgsl).input(&[1.0_f32, 2.0]).output::<f32>(2);
/// assert_eq!(task.grid([2, 1, 1]).run()?.to_vec::<f32>(0)?, [2.0, 4.0]);
/// # Ok::<(), gigabind::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "a task does nothing until it is run"]
pub struct ShaderTask<'a> {
    gpu: &'a Gpu,
    wgsl: &'a str,
    entry: Option<String>,
    inputs: Vec<(Type, Argument<'a>)>,
    /// Each with its size in bytes.
    outputs: Vec<(Type, usize)>,
    grid: Option<[u32; 3]>,
}

/// What a [`ShaderTask`] wrote, in the order that its outputs were added.
#[derive(Clone, Debug)]
pub struct Outputs {
    buffers: Vec<Vec<u8>>,
    report: Report,
}

impl Gpu {
    /// Creates a task for a complete shader whose text is known only at run time.
    pub fn shader_task<'a>(&'a self, wgsl: &'a str) -> ShaderTask<'a> {
        let (inputs, outputs) = (Vec::new(), Vec::new());
        ShaderTask { gpu: self, wgsl, entry: None, inputs, outputs, grid: None }
    }
}

impl<'a> ShaderTask<'a> {
    /// Adds the next input, from host or device memory.
    pub fn input<T: GpuType>(mut self, data: impl Into<Slice<'a, T>>) -> Self {
        self.inputs.push((T::describe(), Argument::array(data)));
        self
    }

    /// Adds the next input, as bytes.
    pub fn input_bytes(self, bytes: &'a [u8]) -> Self {
        self.input(bytes)
    }

    /// Adds the next output, of `len` elements.
    pub fn output<T: GpuType>(mut self, len: usize) -> Self {
        self.outputs.push((T::describe(), len.saturating_mul(element_bytes::<T>() as usize)));
        self
    }

    /// Adds the next output, of `len` bytes.
    pub fn output_bytes(self, len: usize) -> Self {
        self.output::<u8>(len)
    }

    /// Sets the number of workgroups along each axis, which may exceed the device's limit.
    pub fn grid(mut self, workgroups: [u32; 3]) -> Self {
        self.grid = Some(workgroups);
        self
    }

    /// Chooses the entry point, where the shader has several.
    pub fn entry(mut self, function: &str) -> Self {
        self.entry = Some(function.to_owned());
        self
    }

    /// Runs the shader, and waits for it to finish.
    pub fn run(self) -> Result<Outputs> {
        block_on(self.run_async())
    }

    /// [`run`](Self::run), without blocking.
    pub async fn run_async(self) -> Result<Outputs> {
        let Self { gpu, wgsl, entry, inputs, outputs, grid } = self;
        let field = |side: &str, number: usize, ty: &Type, access| {
            Field::new(&format!("{side} {number}"), ty.clone(), Role::Element, access)
        };
        let read = (0..).zip(&inputs).map(|(n, (ty, _))| field("input", n, ty, Access::Read));
        let written = (0..).zip(&outputs).map(|(n, (ty, _))| field("output", n, ty, Access::Out));
        let fields = read.chain(written).collect();
        let name = NAME.to_owned();
        let signature =
            Signature { name, fields, entry, binds_by_position: true, ..Signature::default() };
        let kernel = &cached_kernel(signature, vec![Source::new("wgsl", wgsl)]).await?;
        let grid = Some(grid.ok_or_else(|| Error::mismatch(NAME, Mismatch::NoGrid))?);

        let mut buffers =
            outputs.iter().map(|(_, len)| zeroed_vec::<u8>(*len)).collect::<Result<Vec<_>>>()?;
        let inputs = inputs.into_iter().map(|(_, argument)| argument);
        let mut arguments: Vec<Argument<'_>> = inputs.collect();
        arguments.extend(buffers.iter_mut().map(Argument::array_mut));
        let options =
            Options { extent: Extent { grid, ..Extent::default() }, ..Options::default() };
        let report = start_job(&gpu.device, Call::new(kernel, arguments), options).await?;
        if buffers.is_empty() {
            gpu.device.queue.finish(gpu.device.deadline(Mode::current())).await?;
        }
        Ok(Outputs { buffers, report })
    }
}

impl Outputs {
    /// The bytes of one output. Outputs are numbered from 0.
    pub fn bytes(&self, output: usize) -> Result<&[u8]> {
        let unknown =
            || Error::mismatch(NAME, Mismatch::UnknownField { field: format!("output {output}") });
        self.buffers.get(output).map(Vec::as_slice).ok_or_else(unknown)
    }

    /// The elements of one output. Outputs are numbered from 0.
    pub fn to_vec<T: GpuType>(&self, output: usize) -> Result<Vec<T>> {
        let (bytes, stride) = (self.bytes(output)?, element_bytes::<T>());
        if !(bytes.len() as u64).is_multiple_of(stride) {
            let (field, bytes) = (format!("output {output}"), bytes.len() as u64);
            return Err(Error::mismatch(NAME, Mismatch::Stride { field, bytes, least: 0, stride }));
        }
        let mut values = zeroed_vec(bytes.len() / size_of::<T>())?;
        copy_on_host(bytes, bytes_of_mut(&mut values));
        Ok(values)
    }

    /// Every output, as bytes.
    pub fn into_bytes(self) -> Vec<Vec<u8>> {
        self.buffers
    }

    /// How long the run took, and how many bytes it transferred.
    pub fn report(&self) -> &Report {
        &self.report
    }
}
