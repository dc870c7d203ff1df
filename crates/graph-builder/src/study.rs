//! From a paper to a summary.

use std::path::Path;

use pk_nodes::study::{self, Deps, DraftReview, Paper, Study, Verdict};
use pk_runtime::Digest;
use pk_runtime::prelude::*;

/// START → extractor → reporter → END, with nobody in between.
pub fn hello_world(deps: Deps, store: SharedStore) -> Result<Graph<Study>> {
    let mut g = Graph::builder("hello_world", deps);
    let extractor = g.node("extractor", study::extract);
    let reporter = g.node("reporter", study::report);

    g.edge(START, extractor);
    g.edge(extractor, reporter);
    g.edge(reporter, END);
    Ok(g.build(store)?)
}

/// The workflow of `pk-agent extract`: nothing is reported until an expert has approved it.
pub fn extract(deps: Deps, store: SharedStore) -> Result<Graph<Study>> {
    let mut g = Graph::builder("extract", deps);
    g.question::<DraftReview>();
    let extractor = g.node("extractor", study::extract);
    let reviewer = g.node("reviewer", study::review);
    let reporter = g.node("reporter", study::report);

    g.edge(START, extractor);
    g.edge(extractor, reviewer);
    g.route(reviewer, |verdict| match verdict {
        Verdict::Approved => reporter.to(),
        Verdict::SentBack => extractor.to(),
        Verdict::Rejected => REJECTED,
    });
    g.edge(reporter, END);
    Ok(g.build(store)?)
}

/// The key of a thread of [`extract`]: all that could change its draft. The file's name can, since
/// its ending can decide the format.
pub fn extract_key(paper: &Paper, deps: &Deps) -> String {
    let name = Path::new(&paper.file).file_name().unwrap_or_default().display();
    let (version, settings) = (env!("CARGO_PKG_VERSION"), deps.extractor.settings_key());
    Digest::of(format!("{version} {} {settings} {name}", paper.sha256)).to_string()
}
