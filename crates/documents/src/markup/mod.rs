//! JATS, HTML and Markdown. Each is read into one [`tree::Tree`], so that inline text, formulas
//! and table grids are understood once.

mod flow;
mod grid;
#[cfg(feature = "html")]
pub(crate) mod html;
mod inline;
pub(crate) mod jats;
pub(crate) mod markdown;
mod mathml;
mod tex;
mod tree;
mod xml;
