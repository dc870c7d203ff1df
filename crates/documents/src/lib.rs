//! Papers as sections, paragraphs and table grids, each with its place.
//!
//! [`Document::parse`] reads JATS XML, Markdown and plain text; with the features `html`, `pdf`
//! and `word` it also reads web pages, PDFs and `.docx` files. It knows nothing of pharmacokinetics.
//!
//! ```
//! use pk_documents::Document;
//!
//! let paper = "# A trial\n\nTable 1. Estimates\n\n| Name | Value |\n|---|---|\n| CL | 3.2 |";
//! let document = Document::parse("trial.md", paper.as_bytes())?;
//!
//! let table = &document.tables[0];
//! assert_eq!(table.label.as_deref(), Some("Table 1"));
//! assert_eq!(table.cell(1, 1).unwrap().text.as_str(), "3.2");
//! # Ok::<(), pk_documents::Error>(())
//! ```

mod conventions;
mod document;
mod error;
mod flat;
mod format;
pub mod limits;
mod markup;
mod outline;
#[cfg(feature = "pdf")]
mod pdf;
mod plain;
mod table;
mod text;

pub use document::{Document, Paragraph, ParagraphKind, Place, Rect, Section};
pub use error::Error;
pub use format::Format;
pub use table::{Cell, RowGroup, Table};
pub use text::{Doubt, DoubtKind, Mark, MarkKind, Text};
