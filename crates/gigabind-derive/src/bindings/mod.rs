//! `#[derive(GpuBindings)]`.

mod dump;
mod emit;
mod extent;
mod field;
mod handle;
mod instance;
mod model;
mod text;

use gigabind_codegen::{Checked, Diagnostic, Program};
use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

use crate::element::Stop;
use crate::lookup::{Derive, Known};
use crate::options::crate_path;
use model::Model;

pub(crate) fn expand(item: &DeriveInput, known: &Known) -> TokenStream {
    let krate = crate_path(&item.attrs);
    let mut rebuild_triggers = dump::trigger();
    let outcome = Model::read(item).and_then(|model| {
        let sources = text::load(&model)?;
        rebuild_triggers.extend(sources.iter().map(text::Text::trigger));
        let instances = instance::all(&model, known)?;
        let mut unused = Vec::from_iter(0..model.fields.len());
        let implement = |instance: &instance::Instance| {
            let (program, checked) = check(&model, instance, &sources)
                .map_err(|problems| text::report(&model, instance, &sources, &problems))?;
            unused.retain(|index| checked.unused.contains(index));
            dump::write(&program, &sources)?;
            Ok(emit::implementation(&krate, &model, instance, &sources, &program.published().wgsl))
        };
        // One type's errors are enough: the others' are mostly the same.
        let implementations =
            instances.iter().map(implement).collect::<Result<TokenStream, Stop>>()?;
        let warnings = emit::unused_warnings(&model, &unused);
        Ok(quote!(#implementations #warnings))
    });
    match outcome {
        Ok(implementations) => quote!(#rebuild_triggers #implementations),
        Err(Stop::Ask(path)) => known.ask(Derive::Bindings, item, &krate, &path),
        Err(Stop::Failed(errors)) => {
            let errors = errors.iter().map(syn::Error::to_compile_error);
            let stand_in = emit::stand_in(&krate, item);
            quote!(#(#errors)* #rebuild_triggers #stand_in)
        }
    }
}

fn check(
    model: &Model,
    instance: &instance::Instance,
    texts: &[text::Text],
) -> Result<(Program, Checked), Vec<Diagnostic>> {
    let sources = texts.iter().map(|it| it.source.clone()).collect();
    let program = Program::new(instance.signature.clone(), sources)?;
    let checked = program.check(&model.extent_inputs())?;
    checked.constant_indices.check(&program, &model.constant_extents())?;
    Ok((program, checked))
}
