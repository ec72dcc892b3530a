//! The options `relation` and `cascade` of `#[derive(Component)]`.

use crate::fields::struct_fields;
use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::meta::ParseNestedMeta;
use syn::{Data, DeriveInput, Member, Meta, Token};

#[derive(Default)]
pub(crate) struct RelationOptions {
    is_relation: bool,
    field: Option<Member>,
    cascades: bool,
}

impl RelationOptions {
    /// Returns whether the option was one of these.
    pub(crate) fn parse(&mut self, option: &ParseNestedMeta<'_>) -> syn::Result<bool> {
        if option.path.is_ident("relation") {
            self.is_relation = true;
            if option.input.peek(Token![=]) {
                self.field = Some(option.value()?.parse()?);
            }
        } else if option.path.is_ident("cascade") {
            self.cascades = true;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The constant for the `Component` implementation, and the implementation of `Relation`.
    pub(crate) fn expand(
        self,
        input: &DeriveInput,
        is_transient: bool,
    ) -> syn::Result<(TokenStream, TokenStream)> {
        check_fields_are_unmarked(input)?;
        let (ident, cascades) = (&input.ident, self.cascades);
        let refuse = |reason: &str| Err(syn::Error::new_spanned(ident, reason));
        if !self.is_relation && cascades {
            return refuse("`cascade` is for relations; write `#[component(relation, cascade)]`");
        } else if !self.is_relation {
            return Ok(Default::default());
        } else if is_transient {
            return refuse("a relation cannot be `transient`, since a load would lose its target");
        } else if !input.generics.params.is_empty() {
            // A load could not tell that it is a relation before the program has used it.
            return refuse("a relation cannot be generic; declare a type for each kind of link");
        }
        let Ok((members, _)) = struct_fields(input, "Component") else {
            return refuse("a relation must be a struct with an `Entity` field");
        };
        let field = match (self.field, &members[..]) {
            (Some(named), _) => named,
            (None, [only]) => only.clone(),
            (None, _) => {
                return refuse("say which field holds the target, as in `relation = employer`");
            }
        };
        let constant = quote! {
            const LINK: ::core::option::Option<::weft_ecs::__private::Link> =
                ::core::option::Option::Some(::weft_ecs::__private::Link {
                    target: |value| value.downcast_ref().map(<Self as ::weft_ecs::relations::Relation>::target),
                    cascades: #cascades,
                });
        };
        let implementation = quote! {
            impl ::weft_ecs::relations::Relation for #ident {
                #[inline]
                fn target(&self) -> ::weft_ecs::Entity {
                    self.#field
                }
            }
        };
        Ok((constant, implementation))
    }
}

/// An attribute on a field has no effect, so the type would silently be no relation, or not cascade.
fn check_fields_are_unmarked(input: &DeriveInput) -> syn::Result<()> {
    let Data::Struct(data) = &input.data else {
        return Ok(());
    };
    let is_option = |token: TokenTree| matches!(token, TokenTree::Ident(word) if word == "relation" || word == "cascade");
    let mut attributes = data.fields.iter().flat_map(|field| &field.attrs);
    let marked = attributes.find(|attribute| {
        matches!(&attribute.meta, Meta::List(list)
            if list.path.is_ident("component") && list.tokens.clone().into_iter().any(is_option))
    });
    marked.map_or(Ok(()), |attribute| {
        let message = "put this on the struct, and name the field there, as in `#[component(relation = employer)]`";
        Err(syn::Error::new_spanned(attribute, message))
    })
}
