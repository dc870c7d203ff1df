//! From a paper to a summary.

use pk_nodes::study::{self, Deps, DraftReview, Study, Verdict};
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
