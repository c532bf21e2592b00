//! Checks that a shader would translate for the platform that a device stands in for.

use naga::back::{hlsl, msl};
use naga::valid::{ModuleInfo, ValidationFlags};

use crate::base::profile::Profile;

/// `module` must have no overrides. One that the profile's features do not allow is left for wgpu to refuse.
pub(super) fn translate(profile: Profile, module: &naga::Module) -> Result<(), String> {
    let (downlevel, flags) = (wgpu::DownlevelFlags::all(), ValidationFlags::all());
    let mut validator = wgpu_naga_bridge::create_validator(profile.features(), downlevel, flags);
    let Ok(info) = validator.validate(module) else { return Ok(()) };
    match profile {
        Profile::Apple => to_msl(module, &info).map_err(|it| format!("in MSL: {it}")),
        Profile::Fxc => to_hlsl(module, &info).map_err(|it| format!("in HLSL 5.1: {it}")),
        Profile::WebGpu => Ok(()),
    }
}

fn to_msl(module: &naga::Module, info: &ModuleInfo) -> Result<(), Box<dyn std::error::Error>> {
    let options = msl::Options { lang_version: (3, 0), ..Default::default() };
    let (_, translation) = msl::write_string(module, info, &options, &Default::default())?;
    Ok(translation.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?)
}

fn to_hlsl(module: &naga::Module, info: &ModuleInfo) -> Result<(), Box<dyn std::error::Error>> {
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V5_1, ..Default::default() };
    let translation = hlsl::Writer::new(String::new(), &options, &Default::default())
        .write(module, info, None)?;
    Ok(translation.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?)
}
