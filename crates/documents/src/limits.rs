//! The largest input that is read. Each limit is far above what a real paper needs.

/// Bytes in a file.
pub const FILE_BYTES: usize = 100 << 20;

/// Levels of nested elements in XML, HTML and Markdown.
pub const NESTING: usize = 200;

/// Columns in a table.
pub const TABLE_COLUMNS: usize = 1_000;

/// Grid positions in all of a document's tables, with merged cells expanded.
pub const TABLE_POSITIONS: usize = 2_000_000;

/// Grids under one table's label.
pub const TABLE_PARTS: usize = 100;
