use pk_runtime::prelude::*;

#[derive(State, Clone, Default)]
struct Study {
    papers: Vec<u32>,
}

#[derive(Route)]
enum Verdict {
    Approve,
    Redo,
    Reject,
}

async fn idle<T>(_: Ctx, _: T) -> Result<StudyUpdate> {
    Ok(Study::update())
}

fn every_kind_of_node() -> Result<Graph<Study>> {
    let mut inner = Graph::builder("fit", ());
    let run = inner.node("end", idle);
    inner.edge(START, run);
    inner.edge(run, END);
    let inner = inner.build(MemoryStore::shared())?;

    let mut g = Graph::<Study>::builder("study", ());
    let read = g.fan_out("read", |study| study.papers.clone().into_iter().enumerate(), idle);
    let data = g.node("data", idle);
    let review = g.node("review", |_, _| async { Ok((Study::update(), Verdict::Approve)) });
    let fit = g.subgraph("fit", inner.as_node(|_| Study::default(), |_| Study::update()));
    g.edge(START, read);
    g.edge(START, data);
    g.join([read, data], review);
    g.route(review, |verdict| match verdict {
        Verdict::Approve => fit.to(),
        Verdict::Redo => review.to(),
        Verdict::Reject => REJECTED,
    });
    g.edge(fit, END);
    Ok(g.build(MemoryStore::shared())?)
}

#[test]
fn mermaid_shows_routes_joins_fan_out_and_subgraphs() -> Result<()> {
    insta::assert_snapshot!(every_kind_of_node()?.mermaid());
    Ok(())
}

#[cfg(feature = "svg")]
#[test]
fn svg_labels_every_node_and_route() -> Result<()> {
    let svg = every_kind_of_node()?.svg();
    for label in ["START", "data", "review", "fit", "end", "Approve", "Redo", "REJECTED"] {
        assert!(svg.contains(&format!(">{label}<")), "{label} is missing");
    }
    Ok(())
}
