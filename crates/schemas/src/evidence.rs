//! Where in a paper a value was read.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The sentence or table cell behind a value, with all that a reviewer needs to judge it.
///
/// Nearly every wrong answer is a number that really is in the paper, so a cell comes with its
/// column heads, caption and footnotes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Evidence {
    /// The sentence, or a table's row label and cell: `CL/F (L/h) | 0.70`.
    pub quote: String,
    /// The place as a person would name it: `Table 2`, `Results`.
    #[serde(rename = "where")]
    pub place: String,
    /// The heads above the cell, outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub column_heads: Vec<String>,
    /// The heading of the group of rows that holds the cell.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row_group: Option<String>,
    /// The table's caption.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub caption: Option<String>,
    /// The table's footnotes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub footnotes: Vec<String>,
    /// The place as a program finds it again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<Position>,
    /// The page of a PDF, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
}

impl Evidence {
    /// A quote and its place, with no further detail.
    pub fn new(quote: impl Into<String>, place: impl Into<String>) -> Self {
        Self { quote: quote.into(), place: place.into(), ..Self::default() }
    }

    /// All that leads to the quote: `Table 2, page 4, under Fixed effects, column Estimate`.
    pub fn location(&self) -> String {
        let page = self.page.map(|page| format!(", page {page}"));
        let group = self.row_group.as_ref().map(|group| format!(", under {group}"));
        let heads = (!self.column_heads.is_empty())
            .then(|| format!(", column {}", self.column_heads.join(" > ")));
        [Some(self.place.clone()), page, group, heads].into_iter().flatten().collect()
    }
}

/// The quote and its [location](Evidence::location).
impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\" ({})", self.quote, self.location())
    }
}

/// An address within a parsed document. Every index counts from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "in", rename_all = "snake_case")]
pub enum Position {
    /// A stretch of a paragraph.
    Text {
        /// The paragraph's index in the document.
        paragraph: usize,
        /// The first byte of the value in the paragraph's text.
        start: usize,
        /// The byte after its last.
        end: usize,
    },
    /// A cell of a table's grid.
    Cell {
        /// The table's index in the document.
        table: usize,
        /// The row, header rows included.
        row: usize,
        /// The column.
        column: usize,
    },
}
