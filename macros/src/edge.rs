//! `#[derive(Edge)]`.

use crate::options::for_each_option;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{DeriveInput, LitStr};

pub(crate) fn derive(input: DeriveInput) -> syn::Result<TokenStream> {
    if !input.generics.params.is_empty() {
        let reason = "an edge type cannot be generic, since it needs one name in checkpoints; \
                      wrap each use of it in a struct of its own, and derive `Edge` for those";
        return Err(syn::Error::new_spanned(input.generics, reason));
    }
    let ident = &input.ident;
    let (mut directed, mut name) = (false, ident.unraw().to_string());
    for_each_option(&input.attrs, "edge", |option| {
        if option.path.is_ident("directed") {
            directed = true;
            return Ok(());
        }
        if !option.path.is_ident("name") {
            return Err(option.error("expected `directed` or `name = \"...\"`"));
        }
        name = option.value()?.parse::<LitStr>()?.value();
        if name.is_empty() {
            return Err(option.error("an edge type's name cannot be empty"));
        }
        Ok(())
    })?;
    Ok(quote! {
        impl ::weft_ecs::networks::Edge for #ident {
            const NAME: &'static str = #name;
            const DIRECTED: bool = #directed;

            fn codec() -> ::core::option::Option<::weft_ecs::__private::EdgeCodec> {
                use ::weft_ecs::__private::DetectNoEdge as _;
                ::weft_ecs::__private::DetectEdge::<Self>(::core::marker::PhantomData).codec()
            }
        }
    })
}
