//! The review desk: a web page and an HTTP API over a store and its workflows.
//!
//! Make a [`Desk`], give it an [`Offer`] for each workflow, and [`serve`](Desk::serve) it. A
//! workflow needs no web code: its input and its answers get forms from their schemas.
//! `examples/own_workflow.rs` is a whole program.
//!
//! Every request passes [`guard`]. The [`pages`] only read: the browser changes things through the
//! same [`api`] as any other client.
#![allow(rustdoc::private_intra_doc_links)]

mod api;
mod app;
mod desk;
mod follow;
mod guard;
mod jobs;
mod offer;
mod pages;
mod problem;

pub use desk::{Desk, Listening};
pub use offer::{Offer, Start};

/// The port that `pk-agent serve` takes unless it is told another.
pub const DEFAULT_PORT: u16 = 8642;

/// The link that logs a browser in to the desk at `url`, from the secret of a
/// [`Link`](pk_runtime::store::reviewers::CredentialKind::Link).
pub fn login_link(url: &str, secret: &str) -> String {
    format!("{}/login?link={secret}", url.trim_end_matches('/'))
}
