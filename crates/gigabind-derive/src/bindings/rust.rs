//! `#[gpu(kernel = path)]`: a kernel that is a Rust function.

use gigabind_codegen::{Failure, Origin, Source};
use gigabind_rust::{Answer, Argument, Binding, Id, Request, Translation, translate};
use proc_macro2::TokenStream;
use quote::quote;
use syn::Path;

use super::field::FieldModel;
use super::instance::Instance;
use super::model::Model;
use super::{check, dump, emit, native, text};
use crate::element::{Stop, fail};
use crate::lookup::Known;
use crate::marked::unmarked;

/// The marked items that a struct names.
pub(super) struct Function {
    path: Path,
    id: Id,
    /// For each field, the function and the identity of a custom reduction.
    reductions: Vec<Option<(Id, Id)>>,
}

fn find(path: &Path, known: &Known) -> Result<Id, Stop> {
    match known.get(path) {
        _ if path.segments.iter().any(|it| !it.arguments.is_none()) => {
            fail(path, "the fields decide a kernel's generic arguments\nhelp: remove them")
        }
        None => Err(Stop::Ask(path.clone())),
        Some(Answer::Item(id)) => Ok(id),
        Some(Answer::Unmarked) => Err(Stop::Failed(Vec::from_iter(unmarked::error(path)))),
        Some(Answer::Broken) => Err(Stop::Failed(Vec::new())),
    }
}

/// The paths of the function and the identity of a field's own reduction.
pub(super) fn reduction_paths(field: &FieldModel) -> Option<(Path, Path)> {
    field.options.value("reduce").zip(field.options.value("identity"))
}

impl Function {
    /// There is none if the kernel is in WGSL.
    pub(super) fn find(model: &Model, known: &Known) -> Result<Option<Self>, Stop> {
        let path = model.options.value::<Path>("kernel");
        let reduction = |field: &FieldModel| match (
            reduction_paths(field),
            field.options.tokens("identity"),
            &path,
        ) {
            (Some((function, identity)), _, Some(_)) => {
                Ok(Some((find(&function, known)?, find(&identity, known)?)))
            }
            (Some((_, identity)), ..) => {
                fail(identity, "in a WGSL kernel, the identity is WGSL\nhelp: write it in quotes")
            }
            (None, Some(text), Some(_)) => fail(
                text,
                "in a Rust kernel, the identity is a constant\nhelp: name a `#[gpu] const`",
            ),
            _ => Ok(None),
        };
        let reductions = model.fields.iter().map(reduction).collect::<Result<_, _>>()?;
        path.map(|path| Ok(Self { id: find(&path, known)?, path, reductions })).transpose()
    }

    /// The implementation for one choice of types, and the fields that nothing uses.
    pub(super) fn implement(
        &self,
        krate: &Path,
        model: &Model,
        instance: Instance,
        known: &Known,
    ) -> Result<(TokenStream, Vec<usize>), Stop> {
        let fields = model
            .fields
            .iter()
            .zip(&instance.elements)
            .zip(model.constant_extents())
            .zip(&self.reductions);
        let bindings = fields.map(|(((field, element), constant_extent), reduction)| Binding {
            name: syn::ext::IdentExt::unraw(&field.ident).to_string(),
            element: element.clone(),
            extent: field.extent().map_or_else(|| format!("{:?}", field.role), |it| it.to_string()),
            constant_extent,
            reduction: *reduction,
        });
        let request = Request {
            signature: instance.signature.clone(),
            kernel: self.id,
            bindings: bindings.collect(),
        };
        let Translation { signature, source, arguments, printers, in_lanes } =
            translate(known.context(krate), request)
                .map_err(|problem| text::report(model, &instance, (&[], &[]), &[problem]))?;
        let (instance, sources) = (Instance { signature, ..instance }, [source]);
        let (program, checked) = check(model, &instance, sources.to_vec())
            .map_err(|problems| text::report(model, &instance, (&[], &sources), &problems))?;
        dump::write(&program, &[])?;
        let native =
            native::kernel(krate, &self.path, (model, &instance, &program), (&arguments, in_lanes));
        let host = quote!({
            #[allow(warnings, clippy::all, clippy::pedantic, clippy::nursery)]
            const PRINTERS: &[#krate::__private::Printer] = &[#(#printers),*];
            #krate::__private::HostCode { native: #native, printers: PRINTERS }
        });
        let parts = (source_tokens(krate, &sources[0]), host);
        // rustc itself warns of a parameter that the function does not use.
        let is_taken = |field: &usize| {
            arguments.iter().any(|it| matches!(it, Argument::Field { index, .. } if index == field))
        };
        let unused = checked.unused.into_iter().filter(|it| !is_taken(it)).collect();
        Ok((
            emit::implementation(krate, model, &instance, parts, &program.published().wgsl),
            unused,
        ))
    }
}

/// An expression that builds the list of just `source` again.
fn source_tokens(krate: &Path, Source { path, text, origins, .. }: &Source) -> TokenStream {
    let rows = origins.iter().flatten().map(|Origin { bytes, file, line, column, failure }| {
        let (start, end) = (bytes.start, bytes.end);
        let (kind, message) = match failure {
            Some(Failure::Panic(message)) => ("Panic".to_owned(), &**message),
            other => (other.as_ref().map(|it| format!("{it:?}")).unwrap_or_default(), ""),
        };
        quote!((#start, #end, #file, #line, #column, #kind, #message))
    });
    quote!(#krate::__private::translated(#path, #text, &[#(#rows),*]))
}
