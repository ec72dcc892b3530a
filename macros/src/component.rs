//! `#[derive(Component)]`.

use crate::options::for_each_option;
use crate::relation::RelationOptions;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{DeriveInput, LitStr, parse_quote};

pub(crate) fn derive(mut input: DeriveInput) -> syn::Result<TokenStream> {
    let (mut sparse, mut tracked, mut transient) = (false, false, false);
    let mut may_clone = true;
    let mut relation = RelationOptions::default();
    // A generic type keeps the trait's default name, which includes its arguments.
    let is_plain = input.generics.params.is_empty();
    let mut name = is_plain.then(|| input.ident.unraw().to_string());
    for_each_option(&input.attrs, "component", |option| {
        if option.path.is_ident("sparse") {
            sparse = true;
        } else if option.path.is_ident("tracked") {
            tracked = true;
        } else if option.path.is_ident("transient") {
            transient = true;
        } else if option.path.is_ident("no_clone") {
            may_clone = false;
        } else if option.path.is_ident("name") {
            let given = option.value()?.parse::<LitStr>()?.value();
            if given.is_empty() {
                return Err(option.error("a component's name cannot be empty"));
            }
            name = Some(given);
        } else if !relation.parse(&option)? {
            return Err(option.error(
                "expected `sparse`, `tracked`, `transient`, `no_clone`, `relation`, `cascade` or `name = \"...\"`",
            ));
        }
        Ok(())
    })?;
    let (link_constant, relation) = relation.expand(&input, transient)?;
    if !is_plain {
        let bound = parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static);
        input.generics.make_where_clause().predicates.push(bound);
    }

    let ident = &input.ident;
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let name = name.map(|name| {
        quote! {
            fn name() -> ::std::borrow::Cow<'static, str> {
                ::std::borrow::Cow::Borrowed(#name)
            }
        }
    });
    let saving = if transient {
        quote!(::weft_ecs::__private::Saving::transient::<Self>())
    } else {
        quote! {
            use ::weft_ecs::__private::DetectNothing as _;
            ::weft_ecs::__private::Detect::<Self>(::core::marker::PhantomData).saving()
        }
    };
    let copier = if transient {
        quote!(::core::option::Option::Some(
            ::weft_ecs::__private::Copier::defaults::<Self>()
        ))
    } else if may_clone {
        quote! {
            use ::weft_ecs::__private::DetectNoClone as _;
            ::weft_ecs::__private::DetectClone::<Self>(::core::marker::PhantomData).copier()
        }
    } else {
        quote!(::core::option::Option::None)
    };
    let link = is_plain.then(|| quote!(::weft_ecs::__link_component!(#ident);));
    let marker = tracked
        .then(|| quote!(impl #generics ::weft_ecs::Tracked for #ident #arguments #bounds {}));
    Ok(quote! {
        impl #generics ::weft_ecs::Component for #ident #arguments #bounds {
            const SPARSE: bool = #sparse;
            const TRACKED: bool = #tracked;
            #link_constant
            #name

            fn serializer() -> ::core::option::Option<::weft_ecs::__private::AsSerialize> {
                use ::weft_ecs::__private::DetectNothing as _;
                ::weft_ecs::__private::Detect::<Self>(::core::marker::PhantomData).serializer()
            }

            fn saving() -> ::weft_ecs::__private::Saving {
                #saving
            }

            fn copier() -> ::core::option::Option<::weft_ecs::__private::Copier> {
                #copier
            }
        }
        #link
        #marker
        #relation
    })
}
