//! JATS, HTML, Markdown and Word. Each is read into one [`tree::Tree`], so that inline text, formulas
//! and table grids are understood once.

mod flow;
mod grid;
#[cfg(feature = "html")]
pub(crate) mod html;
mod inline;
pub(crate) mod jats;
pub(crate) mod markdown;
mod mathml;
mod symbol_font;
mod tex;
mod tree;
#[cfg(feature = "word")]
pub(crate) mod word;
mod xml;
