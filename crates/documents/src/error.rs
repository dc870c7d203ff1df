//! Why a file could not be read.

use crate::Format;

/// Why a file could not be read. Messages leave the file's name to the caller.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The file has no bytes, or no text.
    #[error("the file is empty: it holds no text")]
    Empty,
    /// The file is neither text nor a PDF.
    #[error(
        "the file holds binary data, not a paper; give a PDF, Word, JATS XML, HTML, Markdown or text file"
    )]
    Binary,
    /// The file is of a known kind that is not read.
    #[error(
        "the file is {0}, which cannot be read; save the paper as PDF, .docx, HTML, JATS XML, Markdown or text"
    )]
    Unsupported(&'static str),
    /// The file holds records, which may be patients'.
    #[error("the file looks like a data set, not a paper; see `pk-agent data` and `pk-agent fit`")]
    DataSet,
    /// The file is the page that a publisher sent in place of the paper.
    #[error(
        "the file is a web page without the paper, such as a sign-in or error page; download the paper again in a browser"
    )]
    NotThePaper,
    /// The format is read only when a cargo feature is on.
    #[error(
        "this build cannot read {format}; use the `pk-agent` command, or turn on the feature `{feature}` of pk-documents"
    )]
    FeatureOff {
        /// The file's format.
        format: Format,
        /// The feature that reads it.
        feature: &'static str,
    },
    /// The bytes are not valid in the file's encoding.
    #[error("the file is not valid {0} text; save it again with the encoding UTF-8")]
    Encoding(&'static str),
    /// The file breaks the rules of its format.
    #[error("the {format} file is damaged: {cause}; download or save it again")]
    Damaged {
        /// The file's format.
        format: Format,
        /// What is wrong with it.
        cause: String,
    },
    /// The file is past one of the [`limits`](crate::limits).
    #[error("the file is too large to read: it has more than {limit} {what}")]
    TooLarge {
        /// The limit.
        limit: usize,
        /// What the limit counts.
        what: &'static str,
    },
    /// The XML uses an entity of its own, which could expand without bound.
    #[error("the XML uses the entity &{0}; and only standard entities are expanded")]
    Entity(String),
    /// The XML holds several papers, whose values must not be mixed.
    #[error("the XML holds {0} articles; give each a file of its own")]
    SeveralArticles(usize),
    /// The PDF needs a password.
    #[error("the PDF is encrypted; save a copy without a password")]
    Encrypted,
    /// The PDF's pages are pictures.
    #[error(
        "the PDF is scanned: its pages are images with no text; use the publisher's PDF, HTML or XML"
    )]
    Scanned,
}

/// Refuses a `count` above `limit`.
pub(crate) fn at_most(count: usize, limit: usize, what: &'static str) -> Result<(), Error> {
    if count > limit { Err(Error::TooLarge { limit, what }) } else { Ok(()) }
}

/// Refuses more `bytes` than `limit`, which the message gives in MiB.
pub(crate) fn at_most_bytes(bytes: usize, limit: usize, what: &'static str) -> Result<(), Error> {
    at_most(bytes.div_ceil(1 << 20), limit >> 20, what)
}
