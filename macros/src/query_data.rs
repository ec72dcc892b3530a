//! `#[derive(QueryData)]`: the struct forwards everything to a nested tuple of its fields.
//!
//! The tuple decides what is matched, declared and fetched. The struct only gives the tuple's values names, in
//! assignments that the compiler checks, so no struct can make it unsound.

use crate::fields::{forbid_drop, nest, rename_lifetime, struct_fields, value_names};
use crate::options::for_each_option;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, GenericParam, Generics, Member, Type, parse_quote};

pub(crate) fn derive(input: DeriveInput) -> syn::Result<TokenStream> {
    let (members, types) = struct_fields(&input, "QueryData")?;
    let is_mutable = is_mutable(&input)?;
    check_shape(&input, &types, is_mutable)?;
    let shape = Shape {
        input: &input,
        members,
    };
    let terms: Vec<TokenStream> = types.iter().map(|ty| shape.at("static", ty)).collect();
    let ident = &input.ident;

    let (twin, impls) = if is_mutable {
        let twin = format_ident!("{ident}ReadOnly");
        let read_terms = projected(&terms, quote!(ReadOnly));
        let lifetime = input
            .generics
            .lifetimes()
            .next()
            .map(|param| &param.lifetime);
        let field_types = projected(&read_terms, quote!(Item<#lifetime>));
        let definition = shape.struct_like(&twin, input.generics.clone(), &field_types);
        let doc = format!(
            "A [`{ident}`] with every `&mut T` as `&T`, which a query's reading methods give."
        );
        let writing = shape.implement(ident, &terms, &twin);
        let reading = shape.implement(&twin, &read_terms, &twin);
        (quote!(#[doc = #doc] #definition), quote!(#writing #reading))
    } else {
        (quote!(), shape.implement(ident, &terms, ident))
    };

    let no_drop = forbid_drop(&input, "QueryDataMustNotImplementDrop");
    let (fields, generics) = (nest(&terms), shape.generics(None));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let visibility = &input.vis;
    Ok(quote! {
        #twin

        // The struct is taken apart and put together again on its way to a row function.
        #no_drop

        // A field's type is written out in several items, and must mean the same in each. So they share one scope.
        const _: () = {
            use ::weft_ecs::__private::query as __query;

            // Nor may it depend on `Self`, which a function does not have.
            #[allow(dead_code)]
            fn __fields_cannot_name_self #parameters (_: ::core::marker::PhantomData<#fields>) #bounds {}

            // The wrappers let a public struct have fields of private types.
            #visibility struct __Ids #parameters (<#fields as ::weft_ecs::__private::query::Term>::Ids) #bounds;

            impl #parameters ::core::marker::Copy for __Ids #arguments #bounds {}

            impl #parameters ::core::clone::Clone for __Ids #arguments #bounds {
                fn clone(&self) -> Self {
                    *self
                }
            }

            #impls
        };
    })
}

/// Whether the struct has `#[query_data(mutable)]`.
fn is_mutable(input: &DeriveInput) -> syn::Result<bool> {
    let mut is_mutable = false;
    for_each_option(&input.attrs, "query_data", |option| {
        is_mutable = option.path.is_ident("mutable");
        is_mutable
            .then_some(())
            .ok_or_else(|| option.error("expected `mutable`"))
    })?;
    Ok(is_mutable)
}

/// Names the likely mistakes, for which the compiler's own messages would be about the generated code.
fn check_shape(input: &DeriveInput, types: &[Type], is_mutable: bool) -> syn::Result<()> {
    let refuse = |place: &dyn ToTokens, message: &str| Err(syn::Error::new_spanned(place, message));
    let one_lifetime = "query data borrows for the struct's one lifetime: write `struct Body<'w>`, with fields \
                        such as `&'w T`, `&'w mut T` and `Mut<'w, T>`";
    let is_static = |ty: &&Type| match ty {
        Type::Reference(reference) => reference
            .lifetime
            .as_ref()
            .is_some_and(|it| it.ident == "static"),
        _ => false,
    };
    if let Some(second) = input.generics.lifetimes().nth(1) {
        refuse(second, one_lifetime)
    } else if let Some(field) = types.iter().find(is_static) {
        refuse(field, one_lifetime)
    } else if types.is_empty() {
        refuse(
            &input.ident,
            "query data needs a field; `()` is the data that gives nothing",
        )
    } else if is_mutable && input.generics.lifetimes().next().is_none() {
        refuse(
            &input.ident,
            "a struct with no lifetime cannot write; remove `#[query_data(mutable)]`",
        )
    } else {
        Ok(())
    }
}

/// An associated type of each of `terms`.
fn projected(terms: &[TokenStream], associated: TokenStream) -> Vec<TokenStream> {
    let project = |term: &TokenStream| quote!(<#term as ::weft_ecs::QueryData>::#associated);
    terms.iter().map(project).collect()
}

/// What the user's struct shares with those that are made for it: its generics and the names of its fields.
struct Shape<'a> {
    input: &'a DeriveInput,
    members: Vec<Member>,
}

impl Shape<'_> {
    /// `tokens` with another lifetime in place of the struct's.
    fn at(&self, lifetime: &str, tokens: impl ToTokens) -> TokenStream {
        let own = self.input.generics.lifetimes().next();
        rename_lifetime(
            tokens.into_token_stream(),
            own.map(|param| &param.lifetime.ident),
            lifetime,
        )
    }

    /// The struct's generics, with `lifetime` or none in place of its own.
    fn generics(&self, lifetime: Option<GenericParam>) -> Generics {
        let own = &self.input.generics;
        let others =
            (own.params.iter()).filter(|param| !matches!(param, GenericParam::Lifetime(_)));
        let params = lifetime.iter().chain(others);
        let params = self.at("static", quote!(#(#params),*));
        let bounds = self.at("static", &own.where_clause);
        let mut generics: Generics = parse_quote!(<#params>);
        generics.where_clause = parse_quote!(#bounds);
        generics
    }

    /// A struct with the same field names and visibilities, and other types.
    fn struct_like(&self, ident: &Ident, generics: Generics, types: &[TokenStream]) -> TokenStream {
        let mut like = self.input.clone();
        like.attrs = vec![parse_quote!(#[allow(dead_code)])];
        (like.ident, like.generics) = (ident.clone(), generics);
        if let Data::Struct(data) = &mut like.data {
            for (field, ty) in data.fields.iter_mut().zip(types) {
                field
                    .attrs
                    .retain(|attribute| attribute.path().is_ident("doc"));
                field.ty = parse_quote!(#ty);
            }
        }
        like.into_token_stream()
    }

    /// Makes `ident`, whose fields are the items of `terms`, query data. It only reads if it is its own `read_only`.
    fn implement(&self, ident: &Ident, terms: &[TokenStream], read_only: &Ident) -> TokenStream {
        let term = self.implement_term(ident, terms);
        let (generics, arguments, bounds) = self.input.generics.split_for_impl();
        let (members, values) = (&self.members, value_names(terms.len()));
        let (fields, pattern) = (nest(terms), nest(&values));
        let fields = quote!(<#fields as ::weft_ecs::QueryData>);
        let item = self.at("__w", quote!(#ident #arguments));
        let read_only_type = self.at("static", quote!(#read_only #arguments));

        let borrowing = self.generics(Some(parse_quote!('__w)));
        let slice_types = projected(terms, quote!(Slices<'__w>));
        let slices_ident = format_ident!("__{ident}Slices", span = Span::call_site());
        let slices = self.struct_like(&slices_ident, borrowing.clone(), &slice_types);
        let (_, slice_arguments, _) = borrowing.split_for_impl();

        let promise = (ident == read_only).then(|| {
            let proofs = terms.iter().map(|term| {
                quote_spanned!(term.span()=> ::weft_ecs::__private::query::assert_read_only::<#term>();)
            });
            quote! {
                // SAFETY: no field writes, or the seal would not compile.
                unsafe impl #generics ::weft_ecs::ReadOnlyData for #ident #arguments #bounds {
                    const SEAL: __query::ReadOnlySeal = {
                        #(#proofs)*
                        __query::ReadOnlySeal
                    };
                }
            }
        });
        quote! {
            #term
            #slices
            #promise

            // SAFETY: every method forwards to the fields, which uphold the contract.
            unsafe impl #generics ::weft_ecs::QueryData for #ident #arguments #bounds {
                type Item<'__w> = #item;
                type Slices<'__w> = #slices_ident #slice_arguments;
                type ReadOnly = #read_only_type;
                const CONTIGUOUS: bool = #fields::CONTIGUOUS;

                #[inline]
                fn borrows(visit: &mut impl ::core::ops::FnMut(__query::Borrow)) {
                    #fields::borrows(visit)
                }

                #[inline]
                fn shorten<'__long: '__short, '__short>(item: Self::Item<'__long>) -> Self::Item<'__short> {
                    let #ident { #(#members: #values),* } = item;
                    let #pattern = #fields::shorten(#pattern);
                    #ident { #(#members: #values),* }
                }

                #[inline]
                unsafe fn fetch<'__w>(cursor: &Self::Cursor<'__w>, row: __query::Row) -> Self::Item<'__w> {
                    // SAFETY: the caller's promise covers each field.
                    let #pattern = unsafe { #fields::fetch(&cursor.0, row) };
                    #ident { #(#members: #values),* }
                }

                #[inline]
                unsafe fn slices<'__w>(
                    cursor: &Self::Cursor<'__w>,
                    first: __query::Row,
                    entities: &'__w [::weft_ecs::Entity],
                ) -> Self::Slices<'__w> {
                    // SAFETY: the caller's promise covers each field.
                    let #pattern = unsafe { #fields::slices(&cursor.0, first, entities) };
                    #slices_ident { #(#members: #values),* }
                }
            }
        }
    }

    /// Makes `ident` match the rows that the tuple of `terms` does.
    fn implement_term(&self, ident: &Ident, terms: &[TokenStream]) -> TokenStream {
        let (generics, arguments, bounds) = self.input.generics.split_for_impl();
        let (plain, borrowing) = (self.generics(None), self.generics(Some(parse_quote!('__w))));
        let (_, ids_arguments, _) = plain.split_for_impl();
        let (cursor_parameters, cursor_arguments, cursor_bounds) = borrowing.split_for_impl();
        let (visibility, fields) = (&self.input.vis, nest(terms));
        let fields = quote!(<#fields as __query::Term>);
        let cursor = format_ident!("__{ident}Cursor", span = Span::call_site());
        quote! {
            #visibility struct #cursor #cursor_parameters (#fields::Cursor<'__w>) #cursor_bounds;

            impl #cursor_parameters ::core::marker::Copy for #cursor #cursor_arguments #cursor_bounds {}

            impl #cursor_parameters ::core::clone::Clone for #cursor #cursor_arguments #cursor_bounds {
                fn clone(&self) -> Self {
                    *self
                }
            }

            // SAFETY: every item forwards to the fields, which uphold the contract.
            unsafe impl #generics __query::Term for #ident #arguments #bounds {
                type Ids = __Ids #ids_arguments;
                type Cursor<'__w> = #cursor #cursor_arguments;
                const DENSE: bool = #fields::DENSE;
                const OPENS_BY_COLUMNS: bool = #fields::OPENS_BY_COLUMNS;

                fn declare(store: &mut __query::Store, access: &mut __query::QueryAccess) {
                    #fields::declare(store, access)
                }

                #[inline]
                fn ids(components: &__query::Components) -> Self::Ids {
                    __Ids(#fields::ids(components))
                }

                #[inline]
                fn narrow<'__w>(ids: Self::Ids, tables: &'__w __query::Tables, candidates: &mut &'__w [__query::TableId]) {
                    #fields::narrow(ids.0, tables, candidates)
                }

                #[inline]
                fn narrow_to_set<'__w>(
                    ids: Self::Ids,
                    sets: __query::SparseView<'__w>,
                    members: &mut ::core::option::Option<&'__w [::weft_ecs::Entity]>,
                ) {
                    #fields::narrow_to_set(ids.0, sets, members)
                }

                #[inline]
                fn open<'__w>(
                    ids: Self::Ids,
                    sets: __query::SparseView<'__w>,
                    table: &'__w __query::Table,
                    ticks: __query::Ticks,
                ) -> ::core::option::Option<Self::Cursor<'__w>> {
                    #fields::open(ids.0, sets, table, ticks).map(#cursor)
                }

                #[inline]
                fn accepts(cursor: &Self::Cursor<'_>, row: __query::Row) -> bool {
                    #fields::accepts(&cursor.0, row)
                }

                #[inline]
                fn skip(cursor: &Self::Cursor<'_>, entities: &[::weft_ecs::Entity], index: usize) -> usize {
                    #fields::skip(&cursor.0, entities, index)
                }
            }
        }
    }
}
