//! Branches, joins, fan-out and subgraphs.

use super::support::*;
use crate::Node;

/// A node that notes its own name, after a while.
fn noting(g: &mut Builder, name: &'static str, milliseconds: u64) -> Node {
    g.node(name, move |_, _| async move {
        nap(milliseconds).await;
        Ok(note(name))
    })
}

/// START → a fan-out over `keys` → `last` → END.
fn over<Fut: Future<Output = Result<TrialUpdate>> + Send + 'static>(
    store: &SharedStore,
    keys: Vec<u64>,
    work: impl Fn(Ctx<Counter>, u64) -> Fut + Send + Sync + 'static,
) -> Result<(Graph<Trial>, Counter)> {
    let counter = Counter::default();
    let mut g = Graph::builder("trial", counter.clone());
    let each = g.fan_out("each", move |_| keys.clone().into_iter().map(|key| (key, key)), work);
    let last = noting(&mut g, "last", 0);
    g.edge(START, each);
    g.edge(each, last);
    g.edge(last, END);
    g.settings(each).concurrency(3);
    Ok((g.build(store.clone())?, counter))
}

pub async fn g14_parallel_updates_merge_in_key_order(store: SharedStore) -> Result<()> {
    let (graph, _) = over(&store, vec![10, 2, 1], |_, key| async move {
        nap(30 / key).await;
        Ok(note(key).best(Some(key as f64)))
    })?;
    let done = graph.invoke(dose(0.0)).await?;
    assert_eq!(done.state.notes, ["1", "2", "10", "last"]);
    assert_eq!((done.state.best, &graph.load(done.thread).await?.state), (Some(1.0), &done.state));
    Ok(())
}

pub async fn g14_two_writers_of_a_field_leave_the_thread_readable(
    store: SharedStore,
) -> Result<()> {
    let (graph, _) =
        over(&store, vec![1, 2], |_, key| async move { Ok(note(key).dose(key as f64)) })?;
    let thread =
        failed_with(graph.invoke(dose(7.0)).await, "`each[1]` and `each[2]` both set `dose`");
    assert_eq!(graph.load(thread).await?.state, dose(7.0));

    let (mended, _) = over(&store, vec![1, 2], |_, key| async move { Ok(note(key)) })?;
    assert_eq!(mended.resume(thread).await?.state.notes, ["1", "2", "last"]);

    let nested = |child: &Graph<Trial>| {
        let mut g = Graph::<Trial>::builder("study", ());
        let notes_of = |arm: Trial| Trial::update().notes(arm.notes);
        let arm = g.subgraph("arm", child.as_node(|_| dose(7.0), notes_of));
        g.edge(START, arm);
        g.edge(arm, END);
        g.build(store.clone())
    };
    let thread = failed_with(nested(&graph)?.invoke(dose(0.0)).await, "both set `dose`");
    assert_eq!(nested(&mended)?.resume(thread).await?.state.notes, ["1", "2", "last"]);
    Ok(())
}

pub async fn a_join_waits_for_branches_of_any_length(store: SharedStore) -> Result<()> {
    let mut g = Graph::builder("trial", Counter::default());
    let (short, long, last) =
        (noting(&mut g, "short", 0), noting(&mut g, "long", 10), noting(&mut g, "last", 0));
    let review = g.node("review", gate);
    g.edge(START, short);
    g.edge(START, long);
    g.edge(long, review);
    g.join([short, review], last);
    g.edge(last, END);
    let graph = g.build(store)?;

    let paused = graph.invoke(dose(1.0)).await?;
    let done = graph.answer(only_question(&paused), true, reviewer()).await?;
    assert_eq!(done.state.notes, ["long", "short", "1 mg: true", "last"]);
    Ok(())
}

pub async fn a_join_that_cannot_complete_fails(store: SharedStore) -> Result<()> {
    #[derive(Route)]
    enum Way {
        On,
        Out,
    }
    let mut g = Graph::builder("trial", Counter::default());
    let [left, right, last] = ["left", "right", "last"].map(|name| noting(&mut g, name, 0));
    let choose = g.node("choose", |_, _| async { Ok((Trial::update(), Way::Out)) });
    g.edge(START, left);
    g.edge(START, choose);
    g.route(choose, |way| if matches!(way, Way::On) { right.to() } else { END });
    g.join([left, right], last);
    g.edge(last, END);
    failed_with(g.build(store)?.invoke(dose(0.0)).await, "`left` waits at the join `last`");
    Ok(())
}

pub async fn fan_out_keeps_to_its_limit_and_redoes_only_failures(store: SharedStore) -> Result<()> {
    let (finished, flaky) = (Counter::default(), Counter::default());
    let (graph, started) = over(&store, (0..12).collect(), move |ctx, key| {
        let (finished, flaky) = (finished.clone(), flaky.clone());
        async move {
            assert!(ctx.deps().hit() <= finished.count() + 3, "more than three items at once");
            nap(2).await;
            finished.hit();
            if key == 4 && flaky.hit() == 1 {
                bail!("item 4 is unlucky");
            }
            Ok(note(key))
        }
    })?;
    let thread = failed_with(graph.invoke(dose(0.0)).await, "each#1[4]: item 4 is unlucky");
    let notes = graph.resume(thread).await?.state.notes;
    assert_eq!(
        (notes.join(" "), started.count()),
        ("0 1 2 3 4 5 6 7 8 9 10 11 last".to_owned(), 13)
    );
    Ok(())
}

pub async fn fan_out_takes_no_items_but_not_equal_keys(store: SharedStore) -> Result<()> {
    let work = |_, key| async move { Ok(note(key)) };
    assert_eq!(over(&store, vec![], work)?.0.invoke(dose(0.0)).await?.state.notes, ["last"]);
    failed_with(over(&store, vec![3, 1, 3], work)?.0.invoke(dose(0.0)).await, "have the key `3`");
    Ok(())
}

pub async fn subgraphs_pause_and_resume_side_by_side(store: SharedStore) -> Result<()> {
    let drafts = Counter::default();
    let mut child = Graph::builder("arm", drafts.clone());
    let draft = child.node("draft", |ctx, trial: Arc<Trial>| async move {
        ctx.deps().hit();
        Ok(Trial::update().dose(trial.dose * 10.0))
    });
    let review = child.node("review", gate);
    child.edge(START, draft);
    child.edge(draft, review);
    child.edge(review, END);
    let child = child.build(store.clone())?;

    let mut g = Graph::<Trial>::builder("study", ());
    let notes_of = |arm: Trial| Trial::update().notes(arm.notes);
    let arms =
        g.fan_out_subgraph("arms", |_| [("a/1", 1.0), ("b", 2.0)], child.as_node(dose, notes_of));
    let pooled =
        g.subgraph("pooled", child.as_node(|study: Arc<Trial>| dose(study.dose), notes_of));
    g.edge(START, arms);
    g.edge(arms, pooled);
    g.edge(pooled, END);
    let graph = g.build(store)?;

    let paused = graph.invoke(dose(3.0)).await?;
    let tasks: Vec<_> = paused.questions.iter().map(|asked| &asked.task).collect();
    assert_eq!(tasks, ["arms#1[a%2F1]/review#1", "arms#1[b]/review#1"]);
    let half = graph.answer(paused.questions[1].id, false, reviewer()).await?;
    let pooling = graph.answer(only_question(&half), false, reviewer()).await?;
    let done = graph.answer(only_question(&pooling), false, reviewer()).await?;
    assert_eq!(done.state.notes, ["10 mg: false", "20 mg: false", "30 mg: false"]);
    assert_eq!(drafts.count(), 3);
    Ok(())
}
