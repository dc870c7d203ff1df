//! Values as they are stored: JSON that loses nothing on the way in or out.

mod finite;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Digest;

/// A value that cannot be stored, or a stored value that does not fit its type.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ValueError(String);

impl ValueError {
    #[doc(hidden)]
    pub fn no_such_field(field: &str) -> Self {
        Self(format!("the state has no field `{field}` that takes this change"))
    }

    pub(crate) fn within(self, place: &str) -> Self {
        Self(format!("`{place}`: {self}"))
    }
}

impl From<serde_json::Error> for ValueError {
    fn from(error: serde_json::Error) -> Self {
        Self(error.to_string())
    }
}

/// A value in the log, kept as the JSON text that was written.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Json(Box<RawValue>);

impl Json {
    /// Encodes a value. NaN and infinity are refused, since JSON would turn them into `null`.
    pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Self, ValueError> {
        value.serialize(finite::RefuseNonFinite)?;
        Ok(Self(serde_json::value::to_raw_value(value)?))
    }

    /// Decodes the value. A field that `T` would silently drop is an error.
    pub fn decode<T: DeserializeOwned>(&self) -> Result<T, ValueError> {
        let mut dropped = None;
        let mut text = serde_json::Deserializer::from_str(self.text());
        let value = serde_ignored::deserialize(&mut text, |path| dropped = Some(path.to_string()))?;
        match dropped {
            Some(path) => Err(ValueError(format!("the type has no place for `{path}`"))),
            None => Ok(value),
        }
    }

    /// The JSON text.
    pub fn text(&self) -> &str {
        self.0.get()
    }

    /// The hash of the value with its keys sorted, so that equal values have equal digests.
    pub fn digest(&self) -> Result<Digest, ValueError> {
        let mut value: Value = self.decode()?;
        value.sort_all_objects();
        Ok(Digest::of(serde_json::to_vec(&value)?))
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
    }
}
