//! `#[derive(State)]`

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Ident, Path, Result, Type};

enum Reducer {
    Replace,
    Append,
    Merge,
    Custom(Path),
}

struct Field<'a> {
    ident: &'a Ident,
    /// The name in the log: `r#type` is stored as `type`.
    name: String,
    ty: &'a Type,
    reducer: Reducer,
}

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let fields = fields_of(input)?;
    let (state, vis) = (&input.ident, &input.vis);
    let update = format_ident!("{state}Update");
    let update_doc = format!("Changes to a [`{state}`]. Start one with [`{state}::update`].");

    let idents: Vec<_> = fields.iter().map(|field| field.ident).collect();
    let names: Vec<_> = fields.iter().map(|field| &field.name).collect();
    let types: Vec<_> = fields.iter().map(|field| field.ty).collect();
    let type_names = types.iter().map(|ty| ty.to_token_stream().to_string().replace(' ', ""));
    let ops: Vec<_> = fields.iter().map(Field::op).collect();
    let setters = fields.iter().map(Field::setter);
    let reducer_arms = fields.iter().map(Field::reducer_arm);

    Ok(quote! {
        #[doc = #update_doc]
        #[derive(Clone, Default)]
        #[must_use = "an update changes nothing until a node returns it"]
        #vis struct #update {
            #(
                #[doc = concat!("The change to `", #names, "`, if any.")]
                pub #idents: ::std::option::Option<#types>,
            )*
        }

        #[allow(dead_code)]
        impl #update { #(#setters)* }

        #[allow(dead_code)]
        impl #state {
            /// An update that changes nothing yet. It has one method for each field.
            pub fn update() -> #update {
                ::std::default::Default::default()
            }
        }

        impl ::pk_runtime::Update for #update {
            type State = #state;

            fn into_changes(
                self,
            ) -> ::std::result::Result<::std::vec::Vec<::pk_runtime::Change>, ::pk_runtime::ValueError> {
                let count = 0 #(+ usize::from(self.#idents.is_some()))*;
                let mut changes = ::std::vec::Vec::with_capacity(count);
                #(
                    if let ::std::option::Option::Some(value) = &self.#idents {
                        changes.push(::pk_runtime::Change::new(#ops, #names, value)?);
                    }
                )*
                ::std::result::Result::Ok(changes)
            }
        }

        impl ::pk_runtime::State for #state {
            type Update = #update;

            const FIELDS: &'static [::pk_runtime::Field] = &[
                #(::pk_runtime::Field { name: #names, op: #ops, type_name: #type_names }),*
            ];

            fn snapshot_of(
                &self,
                field: &str,
            ) -> ::std::result::Result<::pk_runtime::Change, ::pk_runtime::ValueError> {
                match field {
                    #(#names => ::pk_runtime::Change::new(::pk_runtime::Op::Set, #names, &self.#idents),)*
                    _ => ::std::result::Result::Err(::pk_runtime::ValueError::no_such_field(field)),
                }
            }

            fn apply(
                &mut self,
                change: &::pk_runtime::Change,
            ) -> ::std::result::Result<(), ::pk_runtime::ValueError> {
                match (&*change.field, change.op) {
                    #((#names, ::pk_runtime::Op::Set) => self.#idents = change.decode()?,)*
                    #(#reducer_arms)*
                    (field, _) => {
                        return ::std::result::Result::Err(::pk_runtime::ValueError::no_such_field(field));
                    }
                }
                ::std::result::Result::Ok(())
            }
        }
    })
}

fn fields_of(input: &DeriveInput) -> Result<Vec<Field<'_>>> {
    let not_a_state = || Error::new_spanned(&input.ident, "a state is a struct with named fields");
    let Data::Struct(data) = &input.data else { return Err(not_a_state()) };
    if data.fields.is_empty() {
        return Err(not_a_state());
    }
    if !input.generics.params.is_empty() {
        return Err(Error::new_spanned(&input.generics, "a state cannot be generic"));
    }
    data.fields
        .iter()
        .map(|field| {
            let ident = field.ident.as_ref().ok_or_else(not_a_state)?;
            let name = ident.unraw().to_string();
            Ok(Field { ident, name, ty: &field.ty, reducer: reducer_of(field)? })
        })
        .collect()
}

fn reducer_of(field: &syn::Field) -> Result<Reducer> {
    let mut reducer = Reducer::Replace;
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("state")) {
        attribute.parse_nested_meta(|meta| {
            if !matches!(reducer, Reducer::Replace) {
                return Err(meta.error("a field has one reducer at most"));
            }
            reducer = if meta.path.is_ident("append") {
                Reducer::Append
            } else if meta.path.is_ident("merge") {
                Reducer::Merge
            } else if meta.path.is_ident("reduce") {
                Reducer::Custom(meta.value()?.parse()?)
            } else {
                return Err(meta.error("expected `append`, `merge` or `reduce = your_function`"));
            };
            Ok(())
        })?;
    }
    Ok(reducer)
}

impl Field<'_> {
    fn op(&self) -> TokenStream {
        match self.reducer {
            Reducer::Replace => quote!(::pk_runtime::Op::Set),
            Reducer::Append => quote!(::pk_runtime::Op::Append),
            Reducer::Merge => quote!(::pk_runtime::Op::Put),
            Reducer::Custom(_) => quote!(::pk_runtime::Op::Reduce),
        }
    }

    fn setter(&self) -> TokenStream {
        let Self { ident, name, ty, .. } = self;
        match &self.reducer {
            Reducer::Replace => {
                // `impl Into` lets callers write "text" or leave out `Some`, but would stop a
                // number such as `1` from taking the field's type.
                let accepted = if self.is_named(&["String", "Option"]) {
                    quote!(impl ::std::convert::Into<#ty>)
                } else {
                    quote!(#ty)
                };
                quote! {
                    #[doc = concat!("Replaces `", #name, "`.")]
                    pub fn #ident(mut self, value: #accepted) -> Self {
                        self.#ident = ::std::option::Option::Some(value.into());
                        self
                    }
                }
            }
            Reducer::Append => quote! {
                #[doc = concat!("Adds items to the end of `", #name, "`.")]
                pub fn #ident(
                    mut self,
                    items: impl ::std::iter::IntoIterator<Item = <#ty as ::pk_runtime::ListField>::Item>,
                ) -> Self {
                    self.#ident.get_or_insert_default().extend(items);
                    self
                }
            },
            Reducer::Merge => quote! {
                #[doc = concat!("Puts one entry into `", #name, "`.")]
                pub fn #ident(
                    mut self,
                    key: <#ty as ::pk_runtime::MapField>::Key,
                    value: <#ty as ::pk_runtime::MapField>::Value,
                ) -> Self {
                    self.#ident.get_or_insert_default().insert(key, value);
                    self
                }
            },
            Reducer::Custom(reduce) => quote! {
                #[doc = concat!("Offers a value to the reducer of `", #name, "`.")]
                pub fn #ident(mut self, value: #ty) -> Self {
                    self.#ident = ::std::option::Option::Some(match &self.#ident {
                        ::std::option::Option::Some(earlier) => #reduce(earlier, value),
                        ::std::option::Option::None => value,
                    });
                    self
                }
            },
        }
    }

    fn reducer_arm(&self) -> TokenStream {
        let (Self { ident, name, ty, .. }, op) = (self, self.op());
        match &self.reducer {
            Reducer::Replace => quote!(),
            Reducer::Append | Reducer::Merge => {
                quote!((#name, #op) => self.#ident.extend(change.decode::<#ty>()?),)
            }
            Reducer::Custom(reduce) => quote_spanned! {reduce.span()=>
                (#name, #op) => self.#ident = #reduce(&self.#ident, change.decode::<#ty>()?),
            },
        }
    }

    fn is_named(&self, names: &[&str]) -> bool {
        let Type::Path(ty) = self.ty else { return false };
        ty.path.segments.last().is_some_and(|last| names.iter().any(|name| last.ident == name))
    }
}
