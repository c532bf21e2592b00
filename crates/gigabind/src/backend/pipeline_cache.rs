//! Compiles each variant of each kernel once, and each of the runtime's own kernels.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use gigabind_codegen::{Arithmetic, Kind, Variant};
use hashlink::LruCache;
use rustc_hash::FxHashMap;

use super::builtins::builtin_shader;
use super::disk_cache::DiskCache;
use super::driver::Driver;
use super::exit::DropGuard;
use super::pipeline::{SharedPipeline, as_shader_error, compile};
use super::shader_module::ShaderDescriptor;
use crate::base::{Mode, Result, Settings, lock, on_reused_thread};
use crate::command::Builtin;
use crate::kernel::Kernel;

/// Each value of an override is a variant, so only the latest of a kernel are kept.
const MOST_VARIANTS: usize = 64;

/// A pipeline, or the wait for the one thread that compiles it.
type Entry = Arc<OnceLock<Result<SharedPipeline>>>;

/// The pipelines of one kernel, which are kept for as long as it lives.
struct Compiled {
    kernel: Weak<Kernel>,
    variants: LruCache<Variant, Entry>,
}

pub(crate) struct PipelineCache {
    driver: Arc<Driver>,
    arithmetic: Arithmetic,
    /// By the kernel's id.
    kernels: Mutex<FxHashMap<u64, Compiled>>,
    builtins: Mutex<FxHashMap<Builtin, SharedPipeline>>,
    disk: Option<DiskCache>,
    dump_folder: Option<PathBuf>,
    drop_guard: DropGuard,
}

impl PipelineCache {
    pub(super) fn new(
        driver: &Arc<Driver>,
        arithmetic: Arithmetic,
        settings: &Settings,
    ) -> Arc<Self> {
        let (kernels, builtins, drop_guard) = Default::default();
        let dump_folder = settings.dump_folder.clone();
        let disk =
            settings.cache_folder.as_deref().and_then(|folder| DiskCache::open(driver, folder));
        let driver = Arc::clone(driver);
        Arc::new(Self { driver, arithmetic, kernels, builtins, disk, dump_folder, drop_guard })
    }

    pub(crate) async fn get(
        self: &Arc<Self>,
        kernel: &Arc<Kernel>,
        variant: &Variant,
        mode: Mode,
    ) -> Result<SharedPipeline> {
        if let Some(pipeline) = self.latest(kernel, variant) {
            return Ok(pipeline);
        }
        let entry = self.entry(kernel, variant);
        if let Some(ready) = entry.get() {
            return ready.clone();
        }
        let name = kernel.name();
        let (cache, kernel, variant) = (Arc::clone(self), Arc::clone(kernel), variant.clone());
        let compile = move || {
            let _span = tracing::debug_span!("compile", kernel = kernel.name()).entered();
            on_reused_thread(move || cache.compile_kernel(&kernel, &variant))
        };
        if self.driver.health.is_webgpu {
            let compiled = self.driver.health.confirmed(mode, compile).await.flatten();
            return entry.get_or_init(|| compiled.map_err(|it| as_shader_error(name, it))).clone();
        }
        mode.block(move || entry.get_or_init(compile).clone()).await
    }

    /// The pipeline, if it is the kernel's latest. That is the usual case, and comparing costs less than hashing.
    fn latest(&self, kernel: &Kernel, variant: &Variant) -> Option<SharedPipeline> {
        let kernels = lock(&self.kernels);
        let (_, entry) =
            kernels.get(&kernel.id)?.variants.iter().next_back().filter(|it| it.0 == variant)?;
        entry.get()?.as_ref().ok().cloned()
    }

    fn entry(&self, kernel: &Arc<Kernel>, variant: &Variant) -> Entry {
        let mut kernels = lock(&self.kernels);
        let known = kernels.get_mut(&kernel.id).and_then(|it| it.variants.get(variant));
        // A failure is not remembered, as it may have been for want of memory.
        if let Some(entry) = known.filter(|entry| !matches!(entry.get(), Some(Err(_)))) {
            return Arc::clone(entry);
        }
        kernels.retain(|_, compiled| compiled.kernel.strong_count() > 0);
        let fresh =
            || Compiled { kernel: Arc::downgrade(kernel), variants: LruCache::new(MOST_VARIANTS) };
        let entry = Entry::default();
        let compiled = kernels.entry(kernel.id).or_insert_with(fresh);
        compiled.variants.insert(variant.clone(), Arc::clone(&entry));
        entry
    }

    fn compile_kernel(&self, kernel: &Kernel, variant: &Variant) -> Result<SharedPipeline> {
        let (program, shader) = (&kernel.program, kernel.program.generate(variant));
        let constants = program.constants(variant).map(|(key, value)| (key.to_owned(), value));
        let needs_library = program.is_precise() || shader.needs_library();
        let descriptor = ShaderDescriptor {
            label: kernel.name(),
            wgsl: &shader.wgsl,
            constants: constants.collect(),
            float_library: needs_library.then_some(self.arithmetic),
            precise: program.unknowns(),
            assumptions: program.assumptions(variant),
            dump_folder: self.dump_folder.as_deref(),
            zeroes_workgroup_memory: program.kind() == Kind::Workgroups
                && !program.signature().skips_zero_init,
            is_checked: variant.is_checked,
            interface: shader.interface,
        };
        compile(&self.driver, self.disk.as_ref(), descriptor)
    }

    pub(super) fn builtin(&self, builtin: Builtin) -> Result<SharedPipeline> {
        if let Some(pipeline) = lock(&self.builtins).get(&builtin) {
            return Ok(Arc::clone(pipeline));
        }
        let (label, wgsl, interface) = builtin_shader(builtin, &self.driver.caps);
        let _span = tracing::debug_span!("compile", kernel = label).entered();
        let descriptor = ShaderDescriptor { label, wgsl: &wgsl, interface, ..Default::default() };
        let pipeline = compile(&self.driver, self.disk.as_ref(), descriptor)?;
        Ok(Arc::clone(lock(&self.builtins).entry(builtin).or_insert(pipeline)))
    }

    /// Compiles the copy kernels and `others` in the background, as an async call must not do so when it
    /// comes to need them. A failure shows then.
    pub(crate) async fn prepare_builtins(self: &Arc<Self>, mut others: Vec<Builtin>) {
        others.extend([Builtin::CopyVectors, Builtin::CopyBytes]);
        others.retain(|it| !lock(&self.builtins).contains_key(it));
        if !others.is_empty() {
            let cache = Arc::clone(self);
            let compile = move || others.into_iter().for_each(|it| drop(cache.builtin(it)));
            Mode::Async.block(compile).await;
        }
    }
}

impl Drop for PipelineCache {
    fn drop(&mut self) {
        self.drop_guard.enter();
    }
}
