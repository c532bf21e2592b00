//! The layouts of bind groups and pipelines.

use std::sync::Arc;

use wgpu::BindGroupLayoutEntry;
use wgpu::custom::{BindGroupLayoutInterface, PipelineLayoutInterface};

use super::status::{Checked, Handle, Status, require, unsupported};

/// Its entries, by their binding numbers.
#[derive(Default, PartialEq)]
pub(super) struct GroupLayout(pub Vec<BindGroupLayoutEntry>);

pub(super) struct PipelineLayout {
    pub groups: Vec<Arc<GroupLayout>>,
    pub immediate_bytes: u32,
}

impl BindGroupLayoutInterface for Handle<GroupLayout> {}
impl PipelineLayoutInterface for Handle<PipelineLayout> {}

impl GroupLayout {
    pub(super) fn new(entries: &[BindGroupLayoutEntry]) -> Checked<Self> {
        if entries.iter().any(|entry| entry.count.is_some()) {
            return Err(unsupported("binding arrays"));
        }
        let mut entries = entries.to_vec();
        entries.sort_by_key(|entry| entry.binding);
        let is_unique = entries.windows(2).all(|pair| pair[0].binding != pair[1].binding);
        require!(is_unique, "a layout has two entries for one binding");
        Ok(Self(entries))
    }
}

impl PipelineLayout {
    pub(super) fn new(
        status: &Status,
        descriptor: &wgpu::PipelineLayoutDescriptor,
    ) -> Checked<Self> {
        let most = status.limits.max_immediate_size;
        require!(descriptor.immediate_size <= most, "`max_immediate_size` is {most}");
        let groups = descriptor.bind_group_layouts.iter().map(|layout| {
            layout.map_or(Ok(Arc::default()), |it| status.own(it.as_custom(), "bind group layout"))
        });
        let groups = groups.collect::<Checked<_>>()?;
        Ok(Self { groups, immediate_bytes: descriptor.immediate_size })
    }
}
