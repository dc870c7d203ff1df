//! Decompresses a PDF's streams within the limits. The PDF library sets none of its own.

use hayro_syntax::{
    Filter,
    object::{Array, Dict, Stream},
};
use memchr::memmem;
use miniz_oxide::inflate::{self, TINFLStatus};

use crate::{Error, Format, error::at_most_bytes, limits};

/// No compression method of PDF packs more bytes than this into one.
const GREATEST_RATIO: usize = 3_000;

/// Counts the bytes that a PDF has made us decompress and interpret.
#[derive(Default)]
pub(super) struct Budget {
    spent: usize,
}

impl Budget {
    pub fn spend(&mut self, bytes: usize) -> Result<(), Error> {
        self.spent += bytes;
        at_most_bytes(self.spent, limits::PDF_CONTENT_BYTES, "MiB of page content")
    }

    /// The bytes of a stream. A wrong checksum is an error, since it may hide a wrong digit.
    pub fn decode(&mut self, stream: &Stream<'_>) -> Result<Vec<u8>, Error> {
        let raw = stream.raw_data();
        let filters = stream.filters();
        let bytes = if filters[..] == [Filter::FlateDecode]
            && !stream.dict().contains_key("DecodeParms")
        {
            inflate(&raw)?
        } else {
            let compresses = |filter: &&Filter| {
                matches!(filter, Filter::FlateDecode | Filter::LzwDecode | Filter::RunLengthDecode)
            };
            refuse_layers(filters.iter().filter(compresses).count())?;
            if filters.iter().any(|filter| compresses(&filter)) {
                // These rare filters cannot be stopped midway, so their worst case must be bearable.
                at_most_bytes(
                    raw.len(),
                    limits::PDF_STREAM_BYTES >> 6,
                    "MiB in an old-style stream",
                )?;
            }
            stream.decoded_data().map_err(|_| corrupt())?.into_owned()
        };
        self.spend(bytes.len())?;
        Ok(bytes)
    }

    /// Checks the streams that loading `font` will decompress.
    pub fn check_font(&mut self, font: &Dict<'_>) -> Result<(), Error> {
        let descendant = font
            .get::<Array<'_>>("DescendantFonts")
            .and_then(|fonts| fonts.iter::<Dict<'_>>().next());
        let descriptor = descendant.as_ref().unwrap_or(font).get::<Dict<'_>>("FontDescriptor");
        for dict in [Some(font), descendant.as_ref(), descriptor.as_ref()].into_iter().flatten() {
            let keys =
                ["ToUnicode", "Encoding", "CIDToGIDMap", "FontFile", "FontFile2", "FontFile3"];
            for stream in keys.into_iter().filter_map(|key| dict.get::<Stream<'_>>(key)) {
                let size = stream.raw_data().len();
                if size * GREATEST_RATIO <= limits::PDF_STREAM_BYTES && stream.filters().len() < 2 {
                    self.spend(size)?;
                } else if let Err(refusal @ Error::TooLarge { .. }) = self.decode(&stream) {
                    return Err(refusal);
                }
            }
        }
        Ok(())
    }

    /// Checks the streams that index a file's objects, which are decompressed as it is opened.
    pub fn check_index(&mut self, file: &[u8]) -> Result<(), Error> {
        let mut start = 0;
        for end in memmem::find_iter(file, "endstream") {
            let object = &file[std::mem::replace(&mut start, end + "endstream".len())..end];
            let Some(at) = memmem::find(object, "stream".as_bytes()) else { continue };
            let (before, data) = object.split_at(at + "stream".len());
            let dict = &before[memmem::rfind(before, b"obj").unwrap_or(0)..];
            let count = |name: &str| memmem::find_iter(dict, name).count();
            if count("/ObjStm") + count("/XRef") > 0 {
                refuse_layers(count("/Fl") + count("/LZW") + count("/RunLength"))?;
                match inflate(data.trim_ascii_start()) {
                    Ok(bytes) => self.spend(bytes.len())?,
                    Err(refusal @ Error::TooLarge { .. }) => return Err(refusal),
                    // It may be encrypted. If it is damaged, opening the file says so.
                    Err(_) => {}
                }
            }
        }
        Ok(())
    }
}

fn inflate(raw: &[u8]) -> Result<Vec<u8>, Error> {
    let limit = limits::PDF_STREAM_BYTES;
    inflate::decompress_to_vec_zlib_with_limit(raw, limit).or_else(|error| match error.status {
        TINFLStatus::HasMoreOutput => {
            Err(Error::TooLarge { limit: limit >> 20, what: "MiB in one stream" })
        }
        _ if raw.trim_ascii().is_empty() => Ok(Vec::new()),
        // Some writers leave the checksum out.
        TINFLStatus::FailedCannotMakeProgress => {
            inflate::decompress_to_vec_with_limit(raw.get(2..).unwrap_or_default(), limit)
                .map_err(|_| corrupt())
        }
        _ => Err(corrupt()),
    })
}

/// Compressing twice gains an honest file nothing, and lets a few bytes grow without bound.
fn refuse_layers(layers: usize) -> Result<(), Error> {
    crate::error::at_most(layers, 1, "layer of compression in a stream")
}

fn corrupt() -> Error {
    Format::Pdf.damaged("a page's content cannot be decompressed")
}
