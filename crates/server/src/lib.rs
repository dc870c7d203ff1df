//! The review desk: a web page and an HTTP API over a store and its workflows.
//!
//! Make a [`Desk`], give it an [`Offer`] for each workflow, and [`serve`](Desk::serve) it. A
//! workflow needs no web code: its input and its answers get forms from their schemas.
//! `examples/own_workflow.rs` is a whole program.
//!
//! ```
//! # use pk_runtime::prelude::*;
//! # #[tokio::main] async fn main() -> Result<()> {
//! let desk = pk_server::Desk::new(MemoryStore::shared()).listen(0).await?;
//! let link = desk.first_link("ann").await?.context("somebody can log in already")?;
//! assert!(link.starts_with(desk.url()));
//! tokio::spawn(desk.run());
//! # Ok(()) }
//! ```
//!
//! Every request passes [`guard`]. The [`pages`] only read: the browser changes things through the
//! same [`api`] as any other client.
#![allow(rustdoc::private_intra_doc_links)]

mod api;
mod app;
mod desk;
mod drawing;
mod follow;
mod guard;
mod jobs;
mod offer;
mod pages;
mod problem;
mod upkeep;

pub use desk::{Desk, Listening};
pub use drawing::draw_if_asked;
pub use offer::{Offer, Start};

/// The port that `pk-agent serve` takes unless it is told another.
pub const DEFAULT_PORT: u16 = 8642;

/// The megabytes that a reviewer may upload in a day, unless the desk is told otherwise.
pub const DEFAULT_UPLOADS_MB: u32 = 5_000;

/// The link that logs a browser in to the desk at `url`, from the secret of a
/// [`Link`](pk_runtime::store::reviewers::CredentialKind::Link).
pub fn login_link(url: &str, secret: &str) -> String {
    format!("{}/login?link={secret}", url.trim_end_matches('/'))
}
