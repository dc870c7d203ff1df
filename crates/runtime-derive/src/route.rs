//! `#[derive(Route)]`

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Fields, Result};

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let route = &input.ident;
    let Data::Enum(data) = &input.data else {
        return Err(Error::new_spanned(route, "a route is an enum with one variant for each way"));
    };
    if let Some(variant) = data.variants.iter().find(|v| !matches!(v.fields, Fields::Unit)) {
        let message = "a route only names a way: put this data in the state";
        return Err(Error::new_spanned(&variant.fields, message));
    }
    let variants: Vec<_> = data.variants.iter().map(|variant| &variant.ident).collect();
    let names = variants.iter().map(ToString::to_string);
    Ok(quote! {
        impl ::pk_runtime::Route for #route {
            fn all() -> ::std::vec::Vec<Self> {
                ::std::vec![#(Self::#variants),*]
            }

            fn name(&self) -> &'static str {
                match *self { #(Self::#variants => #names),* }
            }
        }
    })
}
