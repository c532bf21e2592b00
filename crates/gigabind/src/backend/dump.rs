//! Writes each kernel's shaders to a folder as they are compiled, for a user who wants to read them.

use std::path::Path;

use naga::back::wgsl::{WriterFlags, write_string};
use xxhash_rust::xxh3::xxh3_64;

use super::replace_file::replace_file;
use super::shader_module::{ShaderDescriptor, with_constants};

/// A name that is longer would not fit every file system.
const MOST_NAME_CHARACTERS: usize = 64;

/// Writes `NAME-HASH.wgsl` as it was generated, and `NAME-HASH.final.wgsl` as wgpu gets it.
pub(super) fn dump_shader(folder: &Path, shader: &ShaderDescriptor, source: &wgpu::ShaderSource) {
    let (kernel, wgsl) = (shader.label, shader.wgsl);
    let last = match source {
        wgpu::ShaderSource::Wgsl(text) => Some(text.to_string()),
        wgpu::ShaderSource::Naga(module) => with_constants(module, &shader.constants)
            .ok()
            .and_then(|(module, info)| write_string(&module, &info, WriterFlags::empty()).ok()),
        _ => None,
    };
    // A kernel that is built at run time can have any text for a name.
    let name = kernel
        .chars()
        .take(MOST_NAME_CHARACTERS)
        .map(|it| if it.is_ascii_alphanumeric() { it } else { '_' });
    let stem = format!("{}-{:016x}", name.collect::<String>(), xxh3_64(wgsl.as_bytes()));
    for (ending, text) in [("wgsl", Some(wgsl)), ("final.wgsl", last.as_deref())] {
        let file = folder.join(format!("{stem}.{ending}"));
        if let Some(Err(error)) = text.map(|text| replace_file(&file, text.as_bytes())) {
            eprintln!("gigabind: GIGABIND_DUMP cannot write {}: {error}", file.display());
        }
    }
}
