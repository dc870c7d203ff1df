//! An approval covers the draft that was seen, and no other.

use pk_export::{Drafts, Source};
use pk_nodes::study::{Deps, Paper, Study};
use pk_runtime::log::Log;
use pk_runtime::{Actor, Error, MemoryStore};
use pk_schemas::Review;

#[tokio::test]
async fn a_draft_that_is_changed_after_its_approval_is_neither_reported_nor_exported()
-> anyhow::Result<()> {
    let (store, deps) = (MemoryStore::shared(), Deps::built_in());
    let graph = pk_graph_builder::extract(deps.clone(), store.clone())?;
    let thread = graph.invoke(Study::new(Paper::sample(&*store).await?, &deps)).await?.thread;
    let ask = Log::load(&*store, thread).await?.open_questions()[0].id;
    graph.answer(ask, Review::Approve {}, Actor::unverified("ana")).await?;
    let export = async |thread| {
        Source::new(&*store, Log::load(&*store, thread).await?, Drafts::Refused, "pk-agent").await
    };

    let same = graph.fork(thread, 2, |_| {}).await?.thread;
    assert_eq!(
        export(same).await?.provenance()[0],
        format!("Approved by ana (not authenticated) before the fork from thread {thread}.")
    );

    let drop_clearance = |study: &mut Study| {
        drop(study.draft.as_mut().unwrap().extraction.models[0].parameters.remove(0))
    };
    let Err(Error::Failed { thread: altered, .. }) = graph.fork(thread, 2, drop_clearance).await
    else {
        panic!("it was reported")
    };
    assert!(export(altered).await.unwrap_err().to_string().contains("changed after its approval"));
    Ok(())
}
