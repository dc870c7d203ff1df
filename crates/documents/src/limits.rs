//! The largest input that is read. Each limit is far above what a real paper needs.

/// Bytes in a file.
pub const FILE_BYTES: usize = 100 << 20;

/// Bytes in a file of any format but PDF.
pub const TEXT_BYTES: usize = 32 << 20;

/// Levels of nested elements in XML, HTML and Markdown.
pub const NESTING: usize = 200;

/// Columns in a table.
pub const TABLE_COLUMNS: usize = 1_000;

/// Grid positions in all of a document's tables, with merged cells expanded.
pub const TABLE_POSITIONS: usize = 500_000;

/// Grids under one table's label.
pub const TABLE_PARTS: usize = 100;

/// Pages in a PDF.
pub const PDF_PAGES: usize = 2_000;

/// Bytes in one stream of a PDF once it is decompressed. Images are never decompressed.
pub const PDF_STREAM_BYTES: usize = 64 << 20;

/// Bytes of drawing instructions and fonts in a whole PDF, counting a form each time it is drawn.
pub const PDF_CONTENT_BYTES: usize = 256 << 20;

/// Glyphs on one page of a PDF.
pub const PDF_PAGE_GLYPHS: usize = 100_000;

/// Glyphs in a whole PDF.
pub const PDF_GLYPHS: usize = 5_000_000;
