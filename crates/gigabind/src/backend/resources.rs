//! Finds a resource by the number that commands know it by, and remembers the bind groups that hold it.

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use hashlink::LruCache;
use rustc_hash::FxHashMap;

use super::exit::DropGuard;
use crate::base::{Error, Result, lock};
use crate::command::{Bound, BufferId, ResourceId, Span};

const MOST_BIND_GROUPS: usize = 512;

/// The groups of one launch, from group 0 on.
pub(super) type BindGroups = Arc<[wgpu::BindGroup]>;

/// A pipeline, and what it binds.
pub(super) type BindGroupKey = (ResourceId, Vec<Bound>);

pub(crate) struct Resources {
    by_id: Mutex<FxHashMap<ResourceId, Arc<dyn Any + Send + Sync>>>,
    /// Making one costs more than the launch that uses it.
    pub(super) bind_groups: Mutex<LruCache<BindGroupKey, BindGroups>>,
}

/// Owns a resource that commands can name for as long as this lives.
pub(crate) struct Handle<T> {
    pub id: ResourceId,
    pub value: Arc<T>,
    resources: Arc<Resources>,
    drop_guard: DropGuard,
}

impl Resources {
    pub(super) fn new() -> Arc<Self> {
        let bind_groups = Mutex::new(LruCache::new(MOST_BIND_GROUPS));
        Arc::new(Self { by_id: Mutex::default(), bind_groups })
    }

    pub(crate) fn register<T: Any + Send + Sync>(self: &Arc<Self>, value: T) -> Handle<T> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (id, value) = (ResourceId(NEXT_ID.fetch_add(1, Ordering::Relaxed)), Arc::new(value));
        lock(&self.by_id).insert(id, Arc::<T>::clone(&value));
        Handle { id, value, resources: Arc::clone(self), drop_guard: DropGuard::default() }
    }

    pub(super) fn get<T: Any + Send + Sync>(&self, id: ResourceId) -> Result<Arc<T>> {
        let found = lock(&self.by_id).get(&id).cloned().and_then(|it| it.downcast().ok());
        let message = || "a command names a resource that is gone".to_owned();
        found.ok_or_else(|| Error::Driver { message: message(), resume_at: None })
    }
}

impl Handle<wgpu::Buffer> {
    pub(super) fn span(&self, offset: u64, len: u64) -> Span {
        Span::new(BufferId::Allocated(self.id), 0).part(offset, len)
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        self.drop_guard.enter();
        lock(&self.resources.by_id).remove(&self.id);
        // A bind group would keep it alive.
        let is_this = |bound: &Bound| match *bound {
            Bound::Buffer(span) => span.buffer == BufferId::Allocated(self.id),
            other => other == Bound::Texture(self.id),
        };
        lock(&self.resources.bind_groups)
            .retain(|(pipeline, bound), _| *pipeline != self.id && !bound.iter().any(is_this));
    }
}
