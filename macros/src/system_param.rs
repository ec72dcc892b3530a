//! `#[derive(SystemParam)]`: the struct forwards everything to a nested tuple of its fields.

use crate::fields::{nest, rename_lifetime, struct_fields, value_names};
use crate::options::for_each_option;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::{DeriveInput, Expr, GenericParam, Generics};

pub(crate) fn derive(input: DeriveInput) -> syn::Result<TokenStream> {
    let (members, types) = struct_fields(&input, "SystemParam")?;
    if let Some(second) = input.generics.lifetimes().nth(1) {
        let message = "a system parameter has one lifetime: write `Query<'w, &'static T>`, \
                       `Res<'w, T>`, `Local<'w, T>` and `Commands<'w>`";
        return Err(syn::Error::new_spanned(second, message));
    }
    let requirements = requirements(&input)?;
    let lifetime = input.generics.lifetimes().next();
    let lifetime = lifetime.map(|param| &param.lifetime.ident);
    let rename = |tokens: TokenStream, to: &str| rename_lifetime(tokens, lifetime, to);

    let values = value_names(types.len());
    let (fields, pattern) = (rename(nest(&types), "static"), nest(&values));
    let fields = quote!(<#fields as ::weft_ecs::SystemParam>);

    let mut state_generics: Generics = input.generics.clone();
    state_generics.params = (state_generics.params.into_iter())
        .filter(|param| !matches!(param, GenericParam::Lifetime(_)))
        .collect();
    let (state_parameters, state_arguments, _) = state_generics.split_for_impl();

    let ident = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let item = rename(quote!(#ident #arguments), "__run");
    // A requirement is the user's code inside an `unsafe impl`, so it must not change what is declared.
    // This span hides the argument from it, and a closure keeps it from returning early.
    let declare = Ident::new("declare", Span::mixed_site());
    let fetches = [quote!(fetch), quote!(fetch_again)].map(|fetch| {
        quote! {
            #[inline]
            unsafe fn #fetch<'__run>(
                state: &'__run mut Self::State,
                run: &::weft_ecs::__private::Run<'__run>,
            ) -> Self::Item<'__run> {
                // SAFETY: the caller's promise covers each field.
                let #pattern = unsafe { #fields::#fetch(&mut state.0, run) };
                #ident { #(#members: #values),* }
            }
        }
    });
    Ok(quote! {
        const _: () = {
            // The wrapper lets a public parameter have fields of private types.
            pub struct __State #state_parameters (#fields::State) #bounds;

            // SAFETY: every method forwards to the fields, which uphold the contract.
            unsafe impl #generics ::weft_ecs::SystemParam for #ident #arguments #bounds {
                type State = __State #state_arguments;
                type Item<'__run> = #item;

                fn declare(#declare: &mut ::weft_ecs::__private::Declare<'_>) -> Self::State {
                    #(#declare.require_system((|| #requirements)());)*
                    __State(#fields::declare(#declare))
                }

                #(#fetches)*

                #[inline]
                unsafe fn begin_run(state: &mut Self::State, run: &::weft_ecs::__private::Run<'_>) {
                    // SAFETY: the caller's promise covers each field.
                    unsafe { #fields::begin_run(&mut state.0, run) }
                }

                fn list_kept<'__run>(
                    state: &'__run mut Self::State,
                    list: &mut ::weft_ecs::__private::KeptList<'__run>,
                ) {
                    #fields::list_kept(&mut state.0, list)
                }

                fn flush(state: &mut Self::State, flush: &mut ::weft_ecs::__private::Flush<'_>) {
                    #fields::flush(&mut state.0, flush)
                }
            }
        };
    })
}

/// The arguments of each `#[system_param(requires = ..)]`.
fn requirements(input: &DeriveInput) -> syn::Result<Vec<Expr>> {
    let mut requirements = Vec::new();
    for_each_option(&input.attrs, "system_param", |option| {
        if !option.path.is_ident("requires") {
            return Err(option.error("expected `requires = <a system's function or handle>`"));
        }
        requirements.push(option.value()?.parse()?);
        Ok(())
    })?;
    Ok(requirements)
}
