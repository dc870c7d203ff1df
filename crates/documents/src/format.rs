//! Which format a file is in, and its bytes as text.

use std::{borrow::Cow, fmt, path::Path};

use encoding_rs::{Encoding, UTF_8};

use crate::{Error, error::at_most_bytes, limits};

/// A format in which a paper can be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// JATS XML, as PubMed Central and publishers serve it.
    Jats,
    /// A publisher's web page.
    Html,
    /// Markdown, with pipe tables or HTML tables.
    Markdown,
    /// Plain text.
    Text,
    /// A PDF with a text layer.
    Pdf,
    /// A Word document in the `.docx` format.
    Word,
}

const EXTENSIONS: [(&str, Format); 11] = [
    ("docx", Format::Word),
    ("pdf", Format::Pdf),
    ("xml", Format::Jats),
    ("nxml", Format::Jats),
    ("jats", Format::Jats),
    ("html", Format::Html),
    ("htm", Format::Html),
    ("xhtml", Format::Html),
    ("md", Format::Markdown),
    ("markdown", Format::Markdown),
    ("txt", Format::Text),
];

/// The first bytes of files that people mistake for readable papers.
const UNSUPPORTED: [(&[u8], &str); 10] = [
    (b"\xD0\xCF\x11\xE0", "an Office document in the old format or with a password"),
    (b"From: <Saved by", "a web page packed in a single file"),
    (b"MIME-Version:", "a web page packed in a single file"),
    (b"bplist00", "a web archive"),
    (b"{\\rtf", "a rich text document"),
    (b"%!PS", "PostScript"),
    (b"\x1F\x8B", "a compressed archive"),
    (b"\xFD7zXZ", "a compressed archive"),
    (b"\x89PNG", "an image"),
    (b"\xFF\xD8\xFF", "an image"),
];

const DATA_EXTENSIONS: [&str; 6] = ["csv", "tsv", "dat", "dta", "prn", "tab"];
const FEWEST_RECORDS: usize = 5;

/// How many of a file's first bytes tell its format.
const HEAD_BYTES: usize = 4096;

impl Format {
    /// The format that a file's extension names, in any letter case.
    /// In a folder, the files for which this is `Some` are the papers.
    pub fn from_extension(path: impl AsRef<Path>) -> Option<Self> {
        // Word keeps `~$paper.docx` beside an open document, and macOS `._paper.pdf` on some disks.
        let name = path.as_ref().file_name()?.as_encoded_bytes();
        let is_companion = name.starts_with(b"~$") || name.starts_with(b"._");
        let extension = path.as_ref().extension().filter(|_| !is_companion)?;
        EXTENSIONS.iter().find(|(name, _)| extension.eq_ignore_ascii_case(name)).map(|pair| pair.1)
    }

    /// Tells a file's format from its first bytes and its name, without parsing it.
    ///
    /// The content wins over the name: a download saved as `paper.pdf` is often a web page.
    ///
    /// # Errors
    /// The file is empty, binary, a data set, too large, or in a format that this build does not read.
    pub fn detect(file_name: impl AsRef<Path>, bytes: &[u8]) -> Result<Self, Error> {
        at_most_bytes(bytes.len(), limits::FILE_BYTES, "MiB")?;
        if let Some((_, kind)) = UNSUPPORTED.iter().find(|(magic, _)| bytes.starts_with(magic)) {
            return Err(Error::Unsupported(kind));
        }
        if bytes.starts_with(b"PK\x03\x04") {
            return Self::Word.if_built();
        }
        let head = UTF_8.decode(&bytes[..bytes.len().min(HEAD_BYTES)]).0.to_ascii_lowercase();
        let head = head.trim_start();
        let named = Self::from_extension(&file_name);
        if head.starts_with("%pdf-") || (named == Some(Self::Pdf) && head.contains("%pdf-")) {
            return Self::Pdf.if_built();
        }
        if head.is_empty() && bytes.len() <= HEAD_BYTES {
            return Err(Error::Empty);
        }
        if looks_binary(head) {
            return Err(Error::Binary);
        }
        at_most_bytes(bytes.len(), limits::TEXT_BYTES, "MiB of text")?;
        if is_named_as_data(file_name.as_ref()) || holds_records(head) {
            return Err(Error::DataSet);
        }
        let opens_with = |tag: &str| head.starts_with('<') && head.contains(tag);
        match named {
            _ if opens_with("<!doctype html") || opens_with("<html") => Self::Html.if_built(),
            Some(format @ (Self::Markdown | Self::Html)) => format.if_built(),
            _ if head.starts_with("<?xml") || opens_with("<article") => Ok(Self::Jats),
            Some(Self::Pdf) => Err(Self::Pdf.damaged("it does not start as a PDF does")),
            Some(Self::Word) => Err(Self::Word.damaged("it does not start as a .docx file does")),
            Some(format) => Ok(format),
            None => Ok(Self::Text),
        }
    }

    fn if_built(self) -> Result<Self, Error> {
        let feature = match self {
            Self::Pdf if !cfg!(feature = "pdf") => "pdf",
            Self::Html if !cfg!(feature = "html") => "html",
            Self::Word if !cfg!(feature = "word") => "word",
            _ => return Ok(self),
        };
        Err(Error::FeatureOff { format: self, feature })
    }

    pub(crate) fn damaged(self, cause: impl fmt::Display) -> Error {
        Error::Damaged { format: self, cause: cause.to_string() }
    }

    /// The file as text, in the encoding that its byte-order mark or markup declares, or UTF-8.
    pub(crate) fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
        let declared = match self {
            Self::Jats => declared_encoding(bytes, "encoding="),
            Self::Html => declared_encoding(bytes, "charset="),
            _ => None,
        };
        let (text, encoding, malformed) = declared.unwrap_or(UTF_8).decode(bytes);
        if malformed { Err(Error::Encoding(encoding.name())) } else { Ok(text) }
    }
}

fn looks_binary(head: &str) -> bool {
    let controls = head.chars().filter(|c| c.is_control() && !c.is_whitespace()).count();
    head.contains('\0') || controls * 20 > head.len()
}

fn is_named_as_data(file_name: &Path) -> bool {
    let extension = file_name.extension().unwrap_or_default();
    DATA_EXTENSIONS.iter().any(|name| extension.eq_ignore_ascii_case(name))
}

/// Whether most lines are rows of numbers that start with a subject. They may be patients' records,
/// which must not reach a language model as a paper would.
fn holds_records(head: &str) -> bool {
    let (mut lines, mut records, mut subject) = (0, 0, "");
    for line in head.lines().filter(|line| !line.trim().is_empty()) {
        let fields = line.split([',', ';', '\t', ' ', '"']).filter(|field| !field.is_empty());
        let fields: Vec<_> = fields.collect();
        let is_number = |field: &&str| *field == "." || field.parse::<f64>().is_ok();
        let numbers = fields.iter().copied().filter(is_number).count();
        let is_subject = |first: &&str| is_number(first) || *first == subject;
        lines += 1;
        records += usize::from(
            numbers > 1 && 2 * numbers >= fields.len() && fields.first().is_some_and(is_subject),
        );
        subject = fields.first().copied().unwrap_or_default();
    }
    records >= FEWEST_RECORDS && 2 * records > lines
}

fn declared_encoding(bytes: &[u8], key: &str) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]).to_ascii_lowercase();
    let value = head.split_once(key)?.1.trim_start_matches(['"', '\'']);
    let label = value.split(['"', '\'', ' ', ';', '>']).next()?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label(label.as_bytes()).map(Encoding::output_encoding)
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Jats => "JATS XML",
            Self::Html => "HTML",
            Self::Markdown => "Markdown",
            Self::Text => "plain text",
            Self::Pdf => "PDF",
            Self::Word => "Word",
        })
    }
}
