//! Reading a struct's fields.

use syn::{Data, DeriveInput, Member, Type};

/// The names (or positions) and the types of the fields, or an error if `input` is no struct.
pub(crate) fn struct_fields(
    input: &DeriveInput,
    derive: &str,
) -> syn::Result<(Vec<Member>, Vec<Type>)> {
    let Data::Struct(data) = &input.data else {
        let message = format!("`{derive}` can only be derived for a struct");
        return Err(syn::Error::new_spanned(&input.ident, message));
    };
    let types = data.fields.iter().map(|field| field.ty.clone()).collect();
    Ok((data.fields.members().collect(), types))
}
