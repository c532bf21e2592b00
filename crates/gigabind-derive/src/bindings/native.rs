//! The loop that runs a Rust kernel on the CPU. It calls the user's own function, so rustc also checks each parameter here.

use gigabind_codegen::{Access, Field, Program, Reduction, Role, Scalar, Type};
use gigabind_rust::Argument;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Path;
use syn::spanned::Spanned;

use super::emit::variant;
use super::instance::Instance;
use super::lanes;
use super::model::Model;
use super::rust::reduction_paths;

/// What the loop does for one parameter. It can name `block`, and inside the loop `at`.
#[derive(Default)]
pub(super) struct Steps {
    pub before_loop: TokenStream,
    pub before_call: TokenStream,
    pub argument: TokenStream,
    pub after_call: TokenStream,
    pub after_loop: TokenStream,
}

/// An expression for the `Option<NativeKernel>` of a struct.
pub(super) fn kernel(
    krate: &Path,
    function: &Path,
    (model, instance, program): (&Model, &Instance, &Program),
    (arguments, in_lanes): (&[Argument], Option<TokenStream>),
) -> TokenStream {
    let (private, axes, extents) =
        (quote!(#krate::__private), instance.signature.axes(), model.constant_extents());
    let (fields, is_in_group) = (&instance.signature.fields, arguments.contains(&Argument::Group));
    let is_own = |index: &usize| {
        fields[*index].is_writable()
            && matches!(
                fields[*index].role,
                Role::Element | Role::Rows | Role::Ragged { .. } | Role::Reduce(_)
            )
    };
    let mut own = (0..fields.len()).filter(is_own);
    let passed: [Option<usize>; 3] = std::array::from_fn(|_| own.next());
    let steps = Vec::from_iter(arguments.iter().map(|argument| match *argument {
        Argument::Team => {
            Steps { argument: quote!(#private::view::Team::new()), ..Steps::default() }
        }
        Argument::Group => Steps { argument: quote!(__group), ..Steps::default() },
        Argument::Item => Steps { argument: quote!(__at.item()), ..Steps::default() },
        Argument::Field { index, is_borrowed } => {
            let subject = Subject {
                private: &private,
                index,
                element: &instance.elements[index],
                extent: extents[index],
                is_in_group,
                is_passed: passed.contains(&Some(index)),
            };
            subject.steps(&fields[index], is_borrowed)
        }
    }));
    let [before_loop, before_call, arguments_given, after_call, after_loop] = [
        (|it| &it.before_loop) as fn(&Steps) -> &TokenStream,
        |it| &it.before_call,
        |it| &it.argument,
        |it| &it.after_call,
        |it| &it.after_loop,
    ]
    .map(|part| Vec::from_iter(steps.iter().map(part)));
    let has_halo = model.fields.iter().any(|it| matches!(it.role, Role::Halo(_)));
    let each = match has_halo || axes > 1 && arguments.contains(&Argument::Item) {
        true => quote!(each_in_rows),
        false => quote!(each),
    };
    let has_rows = fields.iter().any(|it| it.role == Role::Rows);
    let groups = is_in_group.then(|| quote!(for __group in __block.groups(__at, #has_rows)));
    let has_sums = fields.iter().any(is_summed);
    let slices = passed.map(|index| match index.map(|index| (index, &instance.elements[index])) {
        Some((index, element)) => quote!(__block.elements_mut::<#element>(#index)),
        None => quote!(&mut [(); 0]),
    });
    let names =
        passed.map(|index| index.map_or(quote!(_), |it| variable("all", it).into_token_stream()));
    let fields = model.fields.iter().zip(fields).zip(&instance.elements).map(|((written, field), element)| match reduction_paths(written) {
        Some((function, identity)) => {
            let function = marked(&function);
            quote!(#private::NativeField::reduced::<#element>(|shares| #private::fold::<#element>(shares, #identity, |a, b| #function(a, b))))
        }
        None if is_summed(field) => quote!(#private::NativeField::summed::<#element>()),
        None => quote!(#private::NativeField::of::<#element>()),
    });
    let function = marked(function);
    let item =
        quote!(#(#before_call)* #groups { #function(#(#arguments_given),*); } #(#after_call)*);
    let (mut items, has_lanes) = (
        quote!(__block.#each::<#axes>(#has_sums, #[inline(always)] |__at| { #item });),
        in_lanes.is_some(),
    );
    if let Some(body) = in_lanes {
        let in_batches = lanes::batches(
            &private,
            (instance, program),
            arguments.iter().zip(&steps),
            (&body, &item),
        );
        // Unoptimised, it would be slower still, and would not panic where an integer overflows.
        items =
            quote!(#[cfg(debug_assertions)] #items #[cfg(not(debug_assertions))] { #in_batches });
    }
    let module = if has_lanes { quote!(#private::lanes) } else { private.clone() };
    quote! {{
        #[allow(late_bound_lifetime_arguments, unused, clippy::all, clippy::pedantic, clippy::nursery)]
        const NATIVE: #private::NativeKernel = #private::NativeKernel {
            fields: &[#(#fields),*],
            has_lanes: #has_lanes,
            run: |__block| #module::vectorised(#(#slices,)* #[inline(always)] |#(#names),*| {
                #(#before_loop)*
                #items
                #(#after_loop)*
            }),
        };
        ::core::option::Option::Some(NATIVE)
    }}
}

/// Whether the loop adds up the shares of a reduction itself. That spares a second pass, in which no memory would be read ahead.
fn is_summed(field: &Field) -> bool {
    field.role == Role::Reduce(Reduction::Sum)
        && matches!(field.ty, Type::Scalar(it) if it.size() >= 4)
}

pub(super) fn variable(word: &str, field: usize) -> syn::Ident {
    format_ident!("__{word}{field}", span = Span::call_site())
}

/// `function` with the lifetime that only a marked function has.
fn marked(function: &Path) -> TokenStream {
    quote_spanned!(function.span()=> #function::<'static>)
}

struct Subject<'a> {
    private: &'a TokenStream,
    index: usize,
    element: &'a syn::Type,
    /// Its row length or radius, if that is a constant. The compiler can then unroll loops and drop checks.
    extent: Option<u64>,
    /// Whether the loop is given its elements as a parameter.
    is_passed: bool,
    is_in_group: bool,
}

impl Subject<'_> {
    fn steps(&self, field: &Field, is_borrowed: bool) -> Steps {
        let Self { private, index, element, .. } = self;
        let [all, own, extent, len] =
            ["all", "own", "extent", "len"].map(|it| variable(it, *index));
        let extent_value = self
            .extent
            .map_or(quote!(__block.extent(#index)), |it| quote!(#it as ::core::primitive::usize));
        let (mutability, borrow) =
            (field.is_writable().then(|| quote!(mut)), is_borrowed.then(|| quote!(&)));
        let elements = if self.is_passed {
            quote!(#all)
        } else if field.is_writable() {
            quote!(__block.elements_mut::<#element>(#index))
        } else {
            quote!(__block.elements::<#element>(#index))
        };
        let plain = |before_loop, argument| Steps { before_loop, argument, ..Steps::default() };
        let view = |constructor| {
            plain(quote!(let #all = __block.#constructor::<#element>(#index);), quote!(&#all))
        };
        // A local variable stays in a register, where the element itself would be stored twice.
        let starting_as = |start| Steps {
            before_call: quote!(let mut #own = #extent;),
            after_call: quote!(*__at.of_mut(#all) = #own;),
            ..plain(quote!(let (#all, #extent) = (#elements, #start);), quote!(&mut #own))
        };
        let row = |before_loop, range| {
            let zeros = (field.access == Access::Out).then(|| quote!(#own.fill(#private::zero());));
            Steps {
                before_call: quote!(let #own = &#mutability #all #range; #zeros),
                ..plain(before_loop, quote!(#own))
            }
        };
        match field.role {
            Role::Parameter if field.ty == Type::Scalar(Scalar::Bool) => plain(
                quote!(let #all = __block.elements::<u8>(#index)[0] != 0;),
                quote!(#borrow #all),
            ),
            Role::Parameter | Role::Scalar => {
                plain(quote!(let #all = #borrow #elements[0];), quote!(#all))
            }
            Role::Element if field.access == Access::Out => {
                starting_as(quote!(#private::zero::<#element>()))
            }
            Role::Element if field.is_writable() => {
                plain(quote!(let #all = #elements;), quote!(__at.of_mut(#all)))
            }
            Role::Element => plain(quote!(let #all = #elements;), quote!(#borrow *__at.of(#all))),
            Role::Reduce(_) if is_summed(field) => {
                let mut steps = starting_as(quote!(#private::zero::<#element>()));
                steps.before_loop.extend(quote!(#all.fill(#extent);));
                steps.after_call =
                    match field.ty.contains(|it| matches!(it, Type::Scalar(it) if it.is_float())) {
                        true => quote!(#all[__at.sum] += #own;),
                        false => {
                            quote!(#all[__at.sum] = <#element>::wrapping_add(#all[__at.sum], #own);)
                        }
                    };
                steps
            }
            Role::Reduce(_) => starting_as(quote!(__block.identity::<#element>(#index))),
            // The last row of a workgroup kernel may be short.
            Role::Rows if self.is_in_group => row(
                quote!(let (#all, #extent) = (#elements, #extent_value); let #len = #all.len();),
                quote!([__at.offset() * #extent..(__at.offset() * #extent + #extent).min(#len)]),
            ),
            Role::Rows => row(
                quote!(let (#all, #extent) = (#elements, #extent_value);),
                quote!([__at.offset() * #extent..][..#extent]),
            ),
            Role::Ragged { .. } => row(
                quote!(let (#all, #extent) = (#elements, __block.starts(#index));),
                quote!([#extent[__at.offset()]..#extent[__at.offset() + 1]]),
            ),
            Role::Halo(edge) => {
                let edge = variant(&edge);
                plain(
                    quote!(let (#all, #extent) = (#elements, #extent_value);),
                    quote!(&__at.halo(#all, #extent, #private::Edge::#edge)),
                )
            }
            Role::Whole { .. } if field.is_writable() => view(quote!(scatter)),
            Role::Whole { rows: true } => plain(
                quote!(let #all = #private::view::Rows::new(#elements, #extent_value);),
                quote!(&#all),
            ),
            Role::Whole { rows: false } => plain(quote!(let #all = #elements;), quote!(#all)),
            // The interpreter runs a kernel that has textures. The call is still there for rustc to check.
            Role::Texture(_) => plain(quote!(), quote!(::core::unreachable!())),
            Role::Atomic => view(quote!(atomic)),
            Role::Unordered => view(quote!(unordered)),
            _ => Steps {
                after_loop: quote!(__block.append(#index, &#all);),
                ..plain(quote!(let mut #all = #private::Vec::<#element>::new();), quote!(&mut #all))
            },
        }
    }
}
