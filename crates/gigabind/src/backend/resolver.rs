//! Looks up what commands name, and makes their bind groups.

use std::num::NonZeroU64;
use std::sync::{Arc, Mutex, OnceLock};

use gigabind_codegen::{FAULT_MARKS, FAULT_MARKS_SIZE, INDIRECT_BYTES, Interface, Resource};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wgpu::{BindingResource, BufferBinding};

use super::driver::Driver;
use super::encoder::{Address, Dispatch, Recording, Resolved};
use super::exit::InDriver;
use super::image::{create_sampler, create_texture};
use super::layout::{check_interface, create_layouts, inline_size};
use super::pipeline::Pipeline;
use super::pipeline_cache::PipelineCache;
use super::resources::{BindGroupKey, BindGroups};
use crate::base::{Result, TextureSampler, lock};
use crate::command::{
    BLANK_BYTES, BLANKS, Bound, BufferId, Command, CommandList, Grid, Shader, Span,
};
use crate::plan::BufferKind;

/// Also owns the resources that commands name by their purpose, most of which are made on first use.
pub(crate) struct Resolver {
    driver: Arc<Driver>,
    pipelines: Arc<PipelineCache>,
    blanks: [wgpu::Buffer; BLANKS],
    indirect: wgpu::Buffer,
    /// By the number of the borrowed buffer.
    placeholders: Mutex<FxHashMap<usize, wgpu::Buffer>>,
    samplers: Mutex<FxHashMap<TextureSampler, wgpu::Sampler>>,
    fault_marks: OnceLock<wgpu::TextureView>,
}

enum Found {
    Buffer(Address, u64),
    Texture(wgpu::TextureView),
    Sampler(wgpu::Sampler),
}

impl Resolver {
    /// The caller guards this.
    pub(super) fn new(driver: &Arc<Driver>, pipelines: &Arc<PipelineCache>) -> Self {
        let blanks = [(); BLANKS].map(|()| driver.create_buffer(BufferKind::Device, BLANK_BYTES));
        let indirect = driver.create_buffer(BufferKind::Device, INDIRECT_BYTES);
        let (placeholders, samplers, fault_marks) = Default::default();
        let (driver, pipelines) = (Arc::clone(driver), Arc::clone(pipelines));
        Self { driver, pipelines, blanks, indirect, placeholders, samplers, fault_marks }
    }

    /// Resolves `commands` for the queue, which always has the same `inline` buffer.
    pub(super) fn resolve(
        &self,
        commands: CommandList,
        inline: &wgpu::Buffer,
    ) -> Result<Vec<Resolved>> {
        let known = &self.driver.resources.bind_groups;
        self.resolve_with(commands, |pipeline, key| {
            if let Some(groups) = lock(known).get(&key) {
                return Ok(Arc::clone(groups));
            }
            let _in_driver = InDriver::enter();
            let Pipeline { label, layouts, interface, .. } = pipeline;
            let groups = self.bind(label, Some(layouts), interface, &key.1, inline)?;
            lock(known).insert(key, Arc::clone(&groups));
            Ok(groups)
        })
    }

    /// Resolves `commands` for the caller to submit, with a buffer of inline data of their own.
    pub(super) fn resolve_apart(&self, commands: CommandList) -> Result<(Recording, wgpu::Buffer)> {
        let (driver, align) = (&self.driver, self.driver.caps.uniform_align);
        // Bind groups have to wait for the buffer, whose size is known only at the end.
        let (mut recording, mut bound) = (Recording::default(), Vec::new());
        let resolved = self.resolve_with(commands, |_, key| {
            bound.push(key.1);
            Ok(BindGroups::default())
        })?;
        resolved.into_iter().for_each(|command| recording.push(command, align));
        let size = (recording.inline.len() as u64).max(BLANK_BYTES);
        let inline = driver.allocating(size, || driver.create_buffer(BufferKind::Device, size))?;
        let mut bound = bound.iter();
        for command in &mut recording.commands {
            if let Resolved::Launch(Dispatch { pipeline, groups, .. }) = command
                && let Some(bound) = bound.next()
            {
                let Pipeline { label, layouts, interface, .. } = &**pipeline;
                *groups = self.bind(label, Some(layouts), interface, bound, &inline)?;
            }
        }
        Ok((recording, inline))
    }

    /// Group 0 of a shader that has no other and no inline data, for a pipeline of the user's own.
    pub(crate) fn bind_group(
        &self,
        label: &str,
        interface: &Interface,
        bound: &[Bound],
    ) -> Result<wgpu::BindGroup> {
        check_interface(&self.driver, label, interface)?;
        Ok(self.bind(label, None, interface, bound, &self.blanks[0])?[0].clone())
    }

    fn resolve_with(
        &self,
        commands: CommandList,
        mut bind: impl FnMut(&Pipeline, BindGroupKey) -> Result<BindGroups>,
    ) -> Result<Vec<Resolved>> {
        let resources = &self.driver.resources;
        let mut resolved = Vec::with_capacity(commands.len());
        for command in commands.0 {
            resolved.push(match command {
                Command::Copy { from, to } => {
                    Resolved::Copy { from: self.address(from)?, to: self.address(to)?, len: to.len }
                }
                Command::Clear(span) => Resolved::Clear { at: self.address(span)?, len: span.len },
                Command::Write { bytes, to } => {
                    Resolved::Write { bytes, offset: 0, to: self.address(to)?, len: to.len }
                }
                Command::ReadTimer { timer, to } => {
                    Resolved::ReadTimer { queries: resources.get(timer)?, to: self.address(to)? }
                }
                // A submission with a fence has made a copy of it. One without has nobody to tell.
                Command::ReadFaults(_) => continue,
                Command::Launch(mut launch) => {
                    let id = match launch.shader {
                        Shader::Kernel(id) => id,
                        Shader::Builtin(builtin) => self.pipelines.builtin(builtin)?.id,
                    };
                    let pipeline = resources.get(id)?;
                    let monitor =
                        launch.monitor.map(|(id, item)| resources.get(id).map(|it| (it, item)));
                    Resolved::Launch(Dispatch {
                        groups: bind(&pipeline, (id, std::mem::take(&mut launch.bound)))?,
                        queries: launch.timer.map(|id| resources.get(id)).transpose()?,
                        monitor: monitor.transpose()?,
                        indirect: (launch.grid == Grid::Indirect).then(|| self.indirect.clone()),
                        offsets: SmallVec::new(),
                        pipeline,
                        launch,
                    })
                }
            });
        }
        Ok(resolved)
    }

    fn address(&self, span: Span) -> Result<Address> {
        let driver = &self.driver;
        let buffer = match span.buffer {
            BufferId::Allocated(id) => wgpu::Buffer::clone(&*driver.resources.get(id)?),
            BufferId::Indirect => self.indirect.clone(),
            BufferId::Blank(number) => self.blanks[number].clone(),
            BufferId::Borrowed(number) => remembered(&self.placeholders, number, || {
                let buffer = driver.allocating(0, || driver.create_buffer(BufferKind::Device, 0));
                buffer.inspect(|buffer| driver.extensions.make_placeholder(buffer, number))
            })?,
        };
        Ok((buffer, span.offset))
    }

    fn find(&self, bound: &Bound) -> Result<Found> {
        let driver = &self.driver;
        Ok(match *bound {
            Bound::Buffer(span) => Found::Buffer(self.address(span)?, span.len),
            Bound::Texture(id) => {
                Found::Texture(wgpu::TextureView::clone(&*driver.resources.get(id)?))
            }
            Bound::Sampler(sampler) => Found::Sampler(remembered(&self.samplers, sampler, || {
                create_sampler(driver, sampler)
            })?),
            Bound::FaultMarks => Found::Texture(match self.fault_marks.get() {
                Some(view) => view.clone(),
                None => {
                    let (view, _) =
                        create_texture(driver, FAULT_MARKS.format, &FAULT_MARKS_SIZE, 0)?;
                    self.fault_marks.get_or_init(|| view).clone()
                }
            }),
        })
    }

    /// Binds `bound` in the order of `interface`, and its inline data in `inline`.
    fn bind(
        &self,
        label: &str,
        layouts: Option<&[wgpu::BindGroupLayout]>,
        interface: &Interface,
        bound: &[Bound],
        inline: &wgpu::Buffer,
    ) -> Result<BindGroups> {
        let found = bound.iter().map(|it| self.find(it)).collect::<Result<Vec<_>>>()?;
        let binding =
            |buffer, offset, len| BufferBinding { buffer, offset, size: NonZeroU64::new(len) };
        let buffers = Vec::from_iter(found.iter().map(|it| match it {
            Found::Buffer((buffer, offset), len) => binding(buffer, *offset, *len),
            _ => binding(inline, 0, 0),
        }));
        let (mut entries, mut next) = (Vec::new(), 0);
        for declared in &interface.bindings {
            let (resource, count) = match (inline_size(interface, declared), declared.resource) {
                (Some(bytes), _) => (BindingResource::Buffer(binding(inline, 0, bytes)), 0),
                (_, Resource::Pages { pages, .. }) => {
                    (BindingResource::BufferArray(&buffers[next..][..pages as usize]), pages)
                }
                _ => match &found[next] {
                    Found::Buffer(..) => (BindingResource::Buffer(buffers[next].clone()), 1),
                    Found::Texture(view) => (BindingResource::TextureView(view), 1),
                    Found::Sampler(sampler) => (BindingResource::Sampler(sampler), 1),
                },
            };
            next += count as usize;
            entries
                .push((declared.group, wgpu::BindGroupEntry { binding: declared.index, resource }));
        }
        let (raw, name) = (&self.driver.raw, Some(label));
        self.driver.allocating(0, || {
            let layouts =
                layouts.map_or_else(|| create_layouts(raw, label, interface, false), Vec::from);
            let groups = (0..).zip(&layouts).map(|(group, layout)| {
                let entries = entries.iter().filter(|it| it.0 == group).map(|it| it.1.clone());
                let entries = &Vec::from_iter(entries);
                raw.create_bind_group(&wgpu::BindGroupDescriptor { label: name, layout, entries })
            });
            groups.collect()
        })
    }
}

fn remembered<K: Eq + std::hash::Hash, V: Clone>(
    known: &Mutex<FxHashMap<K, V>>,
    key: K,
    create: impl FnOnce() -> Result<V>,
) -> Result<V> {
    let mut known = lock(known);
    let value = known.get(&key).cloned().map_or_else(create, Ok)?;
    Ok(known.entry(key).or_insert(value).clone())
}
