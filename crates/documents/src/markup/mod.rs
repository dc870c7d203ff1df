//! JATS, HTML and Markdown. Each is read into one [`tree::Tree`], so that inline text, formulas
//! and table grids are understood once.

mod flow;
mod grid;
mod inline;
pub(crate) mod jats;
pub(crate) mod markdown;
mod mathml;
mod tex;
mod tree;
mod xml;
