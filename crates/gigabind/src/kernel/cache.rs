//! Remembers the kernels that are built at run time, and with them their pipelines.

use std::sync::{Arc, LazyLock, Mutex};

use gigabind_codegen::{Signature, Source};
use hashlink::LruCache;

use super::checked::{Fusion, Kernel};
use crate::base::{Mode, Result, lock};

const MAX_CACHED_KERNELS: usize = 128;

/// The checked kernel of this content, which is the same one while it is used often enough.
pub(crate) async fn cached_kernel(
    signature: Signature,
    sources: Vec<Source>,
) -> Result<Arc<Kernel>> {
    type Content = (Signature, Vec<Source>);
    static RECENT: LazyLock<Mutex<LruCache<Content, Arc<Kernel>>>> =
        LazyLock::new(|| Mutex::new(LruCache::new(MAX_CACHED_KERNELS)));
    let content = (signature, sources);
    if let Some(kernel) = lock(&RECENT).get(&content) {
        return Ok(Arc::clone(kernel));
    }
    let (signature, sources) = content.clone();
    let kernel = Mode::current().block(move || Kernel::checked(signature, sources)).await?;
    lock(&RECENT).insert(content, Arc::clone(&kernel));
    Ok(kernel)
}

/// The same for a fused kernel, if there can be one.
pub(crate) async fn fused_kernel(fusion: Fusion, mode: Mode) -> Option<Arc<Kernel>> {
    type Content = (Vec<(u64, Vec<Option<usize>>)>, Vec<bool>);
    static RECENT: LazyLock<Mutex<LruCache<Content, Option<Arc<Kernel>>>>> =
        LazyLock::new(|| Mutex::new(LruCache::new(MAX_CACHED_KERNELS)));
    let parts = fusion.parts.iter().map(|(kernel, arrays)| (kernel.id, arrays.clone()));
    let content = (parts.collect(), fusion.is_temporary.clone());
    if let Some(known) = lock(&RECENT).get(&content) {
        return known.clone();
    }
    let kernel = mode.block(move || Kernel::fused(&fusion)).await;
    lock(&RECENT).insert(content, kernel.clone());
    kernel
}
