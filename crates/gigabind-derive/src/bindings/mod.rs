//! `#[derive(GpuBindings)]`.

mod dump;
mod emit;
mod field;
mod handle;
mod instance;
mod model;
mod text;

use gigabind_codegen::Program;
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
        let implement = |instance: &instance::Instance| {
            let program = Program::new(
                instance.signature.clone(),
                sources.iter().map(|it| it.source.clone()).collect(),
            );
            let shaders = program.and_then(|program| Ok((program.check()?, program.published())));
            let (shader, published) =
                shaders.map_err(|problems| text::report(&model, instance, &sources, &problems))?;
            dump::write(&instance.signature.name, &sources, &shader.wgsl)?;
            Ok(emit::implementation(&krate, &model, instance, &sources, &published.wgsl))
        };
        // One type's errors are enough: the others' are mostly the same.
        instances.iter().map(implement).collect::<Result<TokenStream, Stop>>()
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
