//! Derive macros for `weft-ecs`. Use them through that crate, which documents each on its trait.

mod bundle;
mod component;
mod edge;
mod fields;
mod options;
mod query_data;
mod relation;
mod system_param;

use proc_macro::TokenStream;
use syn::DeriveInput;

/// Implements `Component`. Options: `#[component(sparse, tracked, transient, no_clone, name = "...")]`, and for a
/// relation `#[component(relation, cascade)]` or `#[component(relation = field)]`.
#[proc_macro_derive(Component, attributes(component))]
pub fn derive_component(input: TokenStream) -> TokenStream {
    expand(input, component::derive)
}

/// Implements `Bundle` for a struct whose fields are components or bundles.
#[proc_macro_derive(Bundle)]
pub fn derive_bundle(input: TokenStream) -> TokenStream {
    expand(input, bundle::derive)
}

/// Implements `SystemParam` for a struct whose fields are system parameters.
/// Option: `#[system_param(requires = system)]`.
#[proc_macro_derive(SystemParam, attributes(system_param))]
pub fn derive_system_param(input: TokenStream) -> TokenStream {
    expand(input, system_param::derive)
}

/// Implements `QueryData` for a struct whose fields are query data. Option: `#[query_data(mutable)]`.
#[proc_macro_derive(QueryData, attributes(query_data))]
pub fn derive_query_data(input: TokenStream) -> TokenStream {
    expand(input, query_data::derive)
}

/// Implements `Edge`. Options: `#[edge(directed, name = "...")]`.
#[proc_macro_derive(Edge, attributes(edge))]
pub fn derive_edge(input: TokenStream) -> TokenStream {
    expand(input, edge::derive)
}

fn expand(
    input: TokenStream,
    derive: fn(DeriveInput) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    syn::parse(input)
        .and_then(derive)
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
