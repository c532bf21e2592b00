//! `#[derive(GpuBindings)]`.

mod constructor;
mod declarations;
mod dump;
mod emit;
mod extent;
mod field;
mod handle;
mod instance;
mod lanes;
mod model;
mod native;
mod rust;
mod shaped;
mod text;

use gigabind_codegen::{Checked, Diagnostic, Program, Source};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{DeriveInput, Path};

use crate::element::Stop;
use crate::lookup::Known;
use crate::options::crate_path;
use instance::Instance;
use model::Model;
use rust::Function;

pub(crate) const TASK: &str = "bindings";

pub(crate) fn expand(item: &DeriveInput, known: &Known) -> TokenStream {
    let krate = crate_path(&item.attrs);
    let mut rebuild_triggers = dump::trigger();
    let mut constructor = None;
    let outcome = Model::read(item).and_then(|model| {
        constructor = constructor::constructor(&model);
        let texts = text::load(&model)?;
        rebuild_triggers.extend(texts.iter().map(text::Text::trigger));
        let (instances, function) = (instance::all(&model, known)?, Function::find(&model, known)?);
        instances.first().map_or(Ok(()), |it| declarations::write(&model, it, &texts))?;
        let mut unused = Vec::from_iter(0..model.fields.len());
        let implement = |instance| {
            let (implementation, own) = match &function {
                Some(function) => function.implement(&krate, &model, instance, known)?,
                None => implement_wgsl(&krate, &model, &instance, &texts)?,
            };
            unused.retain(|index| own.contains(index));
            Ok(implementation)
        };
        // One type's errors are enough: the others' are mostly the same.
        let implementations =
            instances.into_iter().map(implement).collect::<Result<TokenStream, Stop>>()?;
        let warnings = emit::unused_warnings(&model, &unused);
        Ok(quote!(#implementations #warnings))
    });
    match outcome {
        Ok(implementations) => quote!(#rebuild_triggers #implementations #constructor),
        Err(Stop::Ask(path)) => known.ask_in_block(TASK, &item.to_token_stream(), &krate, &path),
        Err(Stop::Failed(errors)) => {
            let last_resort =
                errors.is_empty().then(|| crate::marked::unmarked::last_resort(&item.ident));
            let errors = errors.iter().map(syn::Error::to_compile_error);
            let stand_in = emit::stand_in(&krate, item);
            quote!(#(#errors)* #last_resort #rebuild_triggers #stand_in #constructor)
        }
    }
}

/// The implementation for one choice of types, and the fields that nothing uses.
fn implement_wgsl(
    krate: &Path,
    model: &Model,
    instance: &Instance,
    texts: &[text::Text],
) -> Result<(TokenStream, Vec<usize>), Stop> {
    let sources = texts.iter().map(|it| it.source.clone()).collect();
    let (program, checked) = check(model, instance, sources)
        .and_then(|it| it.1.constant_indices.check(&it.0, &model.constant_extents()).map(|()| it))
        .map_err(|problems| text::report(model, instance, (texts, &[]), &problems))?;
    dump::write(&program, texts)?;
    let sources = texts.iter().map(|it| it.source_tokens(krate));
    let sources = quote!(::core::convert::From::from([#(#sources),*]));
    let parts = (
        sources,
        quote!(#krate::__private::HostCode { native: ::core::option::Option::None, printers: &[] }),
    );
    Ok((
        emit::implementation(krate, model, instance, parts, &program.published().wgsl),
        checked.unused,
    ))
}

fn check(
    model: &Model,
    instance: &Instance,
    sources: Vec<Source>,
) -> Result<(Program, Checked), Vec<Diagnostic>> {
    let program = Program::new(instance.signature.clone(), sources)?;
    program.check(&model.extent_inputs()).map(|checked| (program, checked))
}
