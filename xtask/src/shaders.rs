//! Finds every kernel in the workspace, validates it, and translates it for every backend.
//!
//! Scanning sources would miss kernels that macros write. So the derive is asked to dump each
//! shader while clippy checks every target.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow, ensure};
use gigabind_codegen::{Arithmetic, ITEM_FUNCTION, link_floats, merge_array_aliases};
use naga::back::{hlsl, msl, spv};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::shell::{cargo, root, run};

/// Validates every kernel, and writes the complete shaders and their SPIR-V to `out` if given.
pub(crate) fn validate(out: Option<&Path>) -> Result<()> {
    // A name that Cargo has not seen makes it check every kernel's crate again.
    let unique = SystemTime::UNIX_EPOCH.elapsed()?.as_nanos();
    let folder =
        std::env::temp_dir().join(format!("gigabind-shaders-{}-{unique}", std::process::id()));
    std::fs::create_dir(&folder)?;
    let outcome = validate_in(&folder, out);
    std::fs::remove_dir_all(&folder)?;
    outcome
}

fn validate_in(folder: &Path, out: Option<&Path>) -> Result<()> {
    let mut check = cargo("clippy --workspace --all-targets --all-features -- --deny warnings");
    check.env("GIGABIND_SHADER_DUMP", folder);
    run(check)?;

    let (mut claimed, mut failures) = (BTreeSet::new(), 0);
    let dumps = wgsl_files(folder)?;
    ensure!(!dumps.is_empty(), "no kernel was found");
    for dump in &dumps {
        let wgsl = std::fs::read_to_string(dump)?;
        let mut lines = wgsl.lines();
        let name = lines
            .next()
            .and_then(|line| line.strip_prefix("// kernel: "))
            .context("a dump has no name")?;
        for source in lines.map_while(|line| line.strip_prefix("// source: ")) {
            claimed.insert(Path::new(source).canonicalize()?);
        }
        let mut spirv = Vec::new();
        match translate(&wgsl, &mut spirv) {
            Ok(targets) => println!("ok      {name}: {targets}"),
            Err(error) => {
                println!("FAILED  {name}: {error:#}");
                failures += 1;
            }
        }
        if let Some(out) = out {
            std::fs::create_dir_all(out)?;
            let path = out.join(dump.file_name().unwrap_or_default());
            std::fs::write(&path, &wgsl)?;
            let bytes = Vec::from_iter(spirv.into_iter().flat_map(u32::to_le_bytes));
            if !bytes.is_empty() {
                std::fs::write(path.with_extension("spv"), bytes)?;
            }
        }
    }
    // The float library and the translator's helpers belong to no struct.
    let libraries = ["crates/gigabind-codegen", "crates/gigabind-rust"].map(|it| root().join(it));
    for file in wgsl_files(root())?
        .into_iter()
        .filter(|file| !libraries.iter().any(|it| file.starts_with(it)))
    {
        let text = std::fs::read(&file)?;
        let is_generated = ["// kernel: ", gigabind_codegen::DECLARATIONS_HEADER]
            .iter()
            .any(|it| text.starts_with(it.as_bytes()));
        if !is_generated && !claimed.contains(&file.canonicalize()?) {
            println!(
                "FAILED  {}: no struct claims this file",
                file.strip_prefix(root())?.display()
            );
            failures += 1;
        }
    }
    ensure!(failures == 0, "{failures} shaders failed");
    println!("{} kernels are valid", dumps.len());
    Ok(())
}

/// Says which languages the shader was translated to.
fn translate(wgsl: &str, spirv: &mut Vec<u32>) -> Result<&'static str> {
    let mut module =
        naga::front::wgsl::parse_str(wgsl).map_err(|error| anyhow!(error.emit_to_string(wgsl)))?;
    // A device that is trusted with nothing gets the most of the float library.
    let is_item_kernel =
        module.functions.iter().any(|(_, it)| it.name.as_deref() == Some(ITEM_FUNCTION));
    link_floats(&mut module, Arithmetic::default(), is_item_kernel.then(Default::default).as_ref());
    merge_array_aliases(&mut module);
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    let info = info.map_err(|error| anyhow!(error.emit_to_string(wgsl)))?;
    // Fields give these their values at run time.
    let unset = module.overrides.iter().map(|(_, it)| it).filter(|it| it.init.is_none());
    let constants = unset
        .filter_map(|it| Some((it.id.map(|id| id.to_string()).or(it.name.clone())?, 1.0)))
        .collect();
    let (module, info) =
        naga::back::pipeline_constants::process_overrides(&module, &info, None, &constants)?;

    let options = spv::Options { lang_version: (1, 6), ..Default::default() };
    let words = spv::write_vec(&module, &info, &options, None).context("SPIR-V")?;
    // The declarations for a user's own pipeline have no entry point, which Vulkan requires.
    spirv.extend(words.into_iter().filter(|_| !module.entry_points.is_empty()));
    // A value in the middle of an expression has no entry among the module's types.
    let values = module
        .functions
        .iter()
        .flat_map(|(function, it)| it.expressions.iter().map(move |(value, _)| (function, value)));
    let of_values =
        values.map(|(function, value)| info[function][value].ty.inner_with(&module.types));
    if module
        .types
        .iter()
        .map(|(_, ty)| &ty.inner)
        .chain(of_values)
        .any(|ty| ty.scalar() == Some(naga::Scalar::F64))
    {
        return Ok("SPIR-V (wgpu has f64 on Vulkan only)");
    }
    if module
        .types
        .iter()
        .any(|(_, ty)| matches!(ty.inner, naga::TypeInner::CooperativeMatrix { .. }))
    {
        return Ok("SPIR-V (only Vulkan has cooperative matrices of 16 × 16)");
    }
    to_hlsl(&module, &info, hlsl::ShaderModel::V6_2).context("HLSL 6.2")?;
    let options = msl::Options { lang_version: (2, 4), ..Default::default() };
    let (_, translation) =
        msl::write_string(&module, &info, &options, &Default::default()).context("MSL")?;
    translation.entry_point_names.into_iter().try_for_each(|name| name.map(drop)).context("MSL")?;
    // Without DXC, wgpu uses FXC, which has none of these.
    let beyond_fxc = Capabilities::SUBGROUP
        | Capabilities::SUBGROUP_BARRIER
        | Capabilities::SHADER_FLOAT16
        | Capabilities::SHADER_INT64
        | Capabilities::SHADER_FLOAT32_ATOMIC;
    if Validator::new(ValidationFlags::all(), !beyond_fxc).validate(&module).is_err() {
        return Ok("SPIR-V, HLSL 6.2, MSL");
    }
    to_hlsl(&module, &info, hlsl::ShaderModel::V5_1).context("HLSL 5.1")?;
    Ok("SPIR-V, HLSL 5.1 and 6.2, MSL")
}

fn to_hlsl(
    module: &naga::Module,
    info: &ModuleInfo,
    shader_model: hlsl::ShaderModel,
) -> Result<()> {
    let options = hlsl::Options { shader_model, ..Default::default() };
    let translation = hlsl::Writer::new(String::new(), &options, &Default::default())
        .write(module, info, None)?;
    Ok(translation.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?)
}

/// The `.wgsl` files under `folder`, in order, apart from those in build and hidden folders, and in other
/// workspaces.
fn wgsl_files(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    for entry in folder.read_dir()? {
        let entry = entry?;
        let path = entry.path();
        let is_skipped = entry.file_name().to_string_lossy().starts_with('.')
            || path.join("CACHEDIR.TAG").exists()
            || path.join("Cargo.lock").exists();
        if entry.file_type()?.is_dir() && !is_skipped {
            files.extend(wgsl_files(&path)?);
        } else if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("wgsl")) {
            files.insert(path);
        }
    }
    Ok(files)
}
