//! Reading a derive's options.

use syn::Attribute;
use syn::meta::ParseNestedMeta;

/// Calls `read` for each option in every `#[name(..)]` among `attributes`.
pub(crate) fn for_each_option(
    attributes: &[Attribute],
    name: &str,
    mut read: impl FnMut(ParseNestedMeta<'_>) -> syn::Result<()>,
) -> syn::Result<()> {
    (attributes.iter())
        .filter(|attribute| attribute.path().is_ident(name))
        .try_for_each(|attribute| attribute.parse_nested_meta(&mut read))
}
