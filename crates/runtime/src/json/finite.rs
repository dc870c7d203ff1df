//! A serializer that writes nothing, and fails on NaN or infinity.
//!
//! `serde_json` writes both as `null`, which reads back as "no value" in an `Option<f64>`.

use serde::ser::{self, Error as _, Serialize};
use serde_json::Error;

type Checked = Result<(), Error>;

#[derive(Clone, Copy)]
pub(super) struct RefuseNonFinite;

macro_rules! accept {
    ($($method:ident($($argument:ty),*) -> $output:ty = $value:expr;)*) => {
        $(fn $method(self, $(_: $argument),*) -> Result<$output, Error> { Ok($value) })*
    };
    ($($method:ident($($argument:ty),*)),*) => {
        accept! { $($method($($argument),*) -> () = ();)* }
    };
}

macro_rules! look_inside {
    ($receiver:ty: $($method:ident($($argument:ty),*)),*) => {
        $(fn $method<T: Serialize + ?Sized>(self: $receiver, $(_: $argument,)* value: &T) -> Checked {
            value.serialize(RefuseNonFinite)
        })*
    };
}

impl ser::Serializer for RefuseNonFinite {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f64(self, number: f64) -> Checked {
        if number.is_finite() {
            Ok(())
        } else {
            Err(Error::custom(format!("{number} cannot be stored: numbers must be finite")))
        }
    }

    fn serialize_f32(self, number: f32) -> Checked {
        self.serialize_f64(number.into())
    }

    accept! {
        serialize_bool(bool), serialize_char(char), serialize_str(&str), serialize_bytes(&[u8]),
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64),
        serialize_i128(i128), serialize_u128(u128), serialize_none(), serialize_unit(),
        serialize_unit_struct(&'static str), serialize_unit_variant(&'static str, u32, &'static str)
    }

    accept! {
        serialize_seq(Option<usize>) -> Self = Self;
        serialize_tuple(usize) -> Self = Self;
        serialize_tuple_struct(&'static str, usize) -> Self = Self;
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Self = Self;
        serialize_map(Option<usize>) -> Self = Self;
        serialize_struct(&'static str, usize) -> Self = Self;
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> Self = Self;
    }

    look_inside! {
        Self: serialize_some(), serialize_newtype_struct(&'static str),
        serialize_newtype_variant(&'static str, u32, &'static str)
    }
}

macro_rules! containers {
    ($($container:ident { $($methods:tt)* })*) => {
        $(impl ser::$container for RefuseNonFinite {
            type Ok = ();
            type Error = Error;
            look_inside! { &mut Self: $($methods)* }
            accept! { end() }
        })*
    };
}

containers! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key(), serialize_value() }
    SerializeStruct { serialize_field(&'static str) }
    SerializeStructVariant { serialize_field(&'static str) }
}
