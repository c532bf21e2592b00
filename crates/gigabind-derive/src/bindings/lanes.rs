//! The loop that runs a Rust kernel for several items at once. It gathers their arguments, and stores their results if all went well.

use gigabind_codegen::{Program, Role};
use gigabind_rust::Argument;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::instance::Instance;
use super::native::{Steps, variable};

/// `body` is the kernel for all lanes, and `item` the statements that run the one at `__at`.
pub(super) fn batches<'s>(
    private: &TokenStream,
    (instance, program): (&Instance, &Program),
    arguments: impl Iterator<Item = (&'s Argument, &'s Steps)>,
    (body, item): (&TokenStream, &TokenStream),
) -> TokenStream {
    let [mut before_loop, mut gather, mut commit, mut effects] =
        [(); 4].map(|()| TokenStream::new());
    let (lanes, axes) = (quote!(#private::lanes), instance.signature.axes());
    for (argument, Steps { before_call, argument: given, after_call, .. }) in arguments {
        let for_each_lane = |value| quote!(#lanes::each(#[inline(always)] |__lane| { let __at = __batch.at(__lane); #before_call #value }));
        let &Argument::Field { index, is_borrowed } = argument else {
            let items = for_each_lane(given.clone());
            gather.extend(quote!(let __items = #items;));
            continue;
        };
        let (field, element) = (&instance.signature.fields[index], &instance.elements[index]);
        let [own, pending] = ["field", "effects"].map(|it| variable(it, index));
        let value = if is_borrowed { quote!(*#given) } else { given.clone() };
        let gathered = match field.role {
            Role::Parameter | Role::Scalar => quote!(&#value),
            Role::Element | Role::Reduce(_) => for_each_lane(value.clone()),
            Role::Rows => for_each_lane(given.clone()),
            Role::Append => quote!(()),
            _ => given.clone(),
        };
        gather.extend(quote!(let mut #own = #gathered;));
        let effect = match field.role {
            Role::Append => quote!((#given).push(__value)),
            Role::Atomic => {
                let update =
                    format_ident!("{}", format!("{:?}", program.update(field)).to_lowercase());
                quote!((#given).#update(__index, __value))
            }
            _ => {
                commit.extend(
                    field
                        .is_writable()
                        .then(|| quote!({ #before_call #value = #own[__lane]; #after_call })),
                );
                continue;
            }
        };
        before_loop.extend(quote!(let mut #pending = #lanes::Effects::<#element>::new();));
        gather.extend(quote!(#pending.clear();));
        effects
            .extend(quote!(for (__index, __value) in __batch.in_order(&mut #pending) { #effect; }));
    }
    quote! {
        #before_loop
        for __batch in #lanes::Batch::<#axes>::all(__block) {
            #gather
            let mut __kernel = { #[inline(always)] || { use #lanes::*; #body } };
            if __batch.is_worthwhile() && __kernel() {
                for __lane in 0..__batch.len { let __at = __batch.at(__lane); #commit }
                #effects
            } else {
                for __lane in 0..__batch.len { let __at = __batch.start(__lane); #item }
            }
        }
    }
}
