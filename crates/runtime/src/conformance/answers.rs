//! Answers, as they arrive from outside.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Semaphore;

use super::support::*;
use crate::log::Log;
use crate::store::AskFilter;
use crate::{AskId, Error, cancel};

#[derive(Serialize, Deserialize)]
struct ChooseDose {
    highest: f64,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "snake_case")]
enum Choice {
    Highest,
    Other { mg: f64 },
}

impl Question for ChooseDose {
    const KIND: &'static str = "choose_dose";
    type Answer = Choice;

    fn check(&self, choice: &Choice) -> Result<(), String> {
        match choice {
            Choice::Other { mg } if *mg > self.highest => Err(format!("{mg} mg is too much")),
            _ => Ok(()),
        }
    }
}

async fn choose(ctx: Ctx<Counter>, _: Arc<Trial>) -> Result<TrialUpdate> {
    Ok(Trial::update().dose(match ctx.ask("dose", &ChooseDose { highest: 50.0 }).await?.answer {
        Choice::Highest => 50.0,
        Choice::Other { mg } => mg,
    }))
}

async fn inbox(store: &SharedStore) -> Result<Vec<AskId>> {
    let open = store.asks(AskFilter { open: true, ..AskFilter::default() }).await?;
    Ok(open.iter().map(|ask| ask.id).collect())
}

pub async fn g2_of_simultaneous_answers_one_wins(store: SharedStore) -> Result<()> {
    let (graph, acts) = one_node(&store, gate);
    for round in 1..=20 {
        let ask = only_question(&graph.invoke(dose(10.0)).await?);
        let answer = |n: usize| {
            tokio::spawn(graph.answer(ask, true, Actor::unverified(n.to_string())).into_future())
        };
        let results = futures::future::try_join_all((0..4).map(answer)).await?;
        let winner = results.iter().position(Result::is_ok).context("nobody won")?.to_string();
        let told = |result: &&Result<_, _>| matches!(result, Err(Error::AlreadyAnswered { by, .. }) if by.name == winner);
        assert_eq!((results.iter().filter(told).count(), acts.count()), (3, round));
    }
    Ok(())
}

pub async fn g3_an_answer_names_its_question(store: SharedStore) -> Result<()> {
    let (graph, acts) = one_node(&store, |ctx, _| async move {
        ctx.ask("first", &Confirm::new("Go on?")).await?;
        ctx.ask("second", &Confirm::new("Go on?")).await?;
        Ok(note(ctx.deps().hit()))
    });
    let first = only_question(&graph.invoke(dose(0.0)).await?);
    let second = only_question(&graph.answer(first, true, reviewer()).await?);
    refused_with(graph.answer(first, true, reviewer()).await, "already answered by reviewer");
    refused_with(graph.answer(AskId([7; 8]), true, reviewer()).await, "there is no question");
    assert_eq!((inbox(&store).await?, acts.count()), (vec![second], 0));
    Ok(())
}

pub async fn g4_a_bad_answer_changes_nothing(store: SharedStore) -> Result<()> {
    let (confirm, _) = one_node(&store, gate);
    let ask = only_question(&confirm.invoke(dose(1.0)).await?);
    refused_with(confirm.answer(ask, "no", reviewer()).await, "expected a boolean");

    let (mut g, _) = around(&Counter::default(), choose);
    g.question::<ChooseDose>();
    let graph = g.build(store.clone())?;
    let paused = graph.invoke(dose(0.0)).await?;
    let (ask, digest) = (only_question(&paused), Log::load(&*store, paused.thread).await?.digest());
    for (answer, words) in [
        (json!({"decision": "yes"}), "unknown variant"),
        (json!({"decision": "other", "mg": "20"}), "expected f64"),
        (json!({"decision": "other", "mg": 500}), "500 mg is too much"),
        (json!({"decision": "highest", "mg": 20}), "`mg`"),
    ] {
        refused_with(graph.answer(ask, answer, reviewer()).await, words);
    }
    refused_with(graph.answer(ask, Choice::Other { mg: f64::NAN }, reviewer()).await, "finite");
    let log = Log::load(&*store, paused.thread).await?;
    assert_eq!((log.digest(), log.status()), (digest, Status::Waiting));
    assert_eq!(graph.answer(ask, Choice::Other { mg: 20.0 }, reviewer()).await?.state.dose, 20.0);
    Ok(())
}

pub async fn g5_a_changed_question_is_asked_again(store: SharedStore) -> Result<()> {
    let offering = |mg: f64| {
        let node = move |ctx: Ctx<Counter>, _| async move {
            let yes = ctx.ask("dose", &Confirm::new(format!("Give {mg} mg?"))).await?.answer;
            let given = ctx.step("work out", || async { Ok(if yes { mg } else { 0.0 }) }).await?;
            ctx.ask("sign", &Confirm::new("Sign?")).await?;
            Ok(Trial::update().dose(given))
        };
        one_node(&store, node).0
    };
    let (ten, hundred) = (offering(10.0), offering(100.0));

    // The code changes before the answer.
    let paused = ten.invoke(dose(-1.0)).await?;
    let again = hundred.answer(only_question(&paused), true, reviewer()).await?;
    assert_eq!(again.questions[0].shown.text(), r#"{"prompt":"Give 100 mg?"}"#);
    let changed_back = ten.resume(paused.thread).await?;
    refused_with(ten.answer(only_question(&again), true, reviewer()).await, "has changed");
    assert_eq!(inbox(&store).await?, [only_question(&changed_back)]);

    // The code changes after it: what was worked out from the old yes goes too.
    let signing = ten.answer(only_question(&changed_back), true, reviewer()).await?;
    let again = hundred.answer(only_question(&signing), true, reviewer()).await?;
    assert_eq!(hundred.answer(only_question(&again), false, reviewer()).await?.state.dose, 0.0);
    Ok(())
}

pub async fn an_undeclared_question_fails_the_node(store: SharedStore) -> Result<()> {
    failed_with(one_node(&store, choose).0.invoke(dose(0.0)).await, "must declare this question");
    assert_eq!(inbox(&store).await?, []);
    Ok(())
}

pub async fn a_cancelled_thread_takes_no_answer(store: SharedStore) -> Result<()> {
    let (graph, _) = one_node(&store, gate);
    let (paused, other) = (graph.invoke(dose(1.0)).await?, graph.invoke(dose(2.0)).await?);
    cancel(&*store, paused.thread, reviewer()).await?;
    refused_with(graph.answer(only_question(&paused), true, reviewer()).await, "is cancelled");
    assert_eq!(inbox(&store).await?, [only_question(&other)]);
    Ok(())
}

pub async fn an_answer_reaches_a_thread_that_is_still_running(store: SharedStore) -> Result<()> {
    let (acts, release) = (Counter::default(), Arc::new(Semaphore::new(0)));
    let (mut g, _) = around(&acts, gate);
    let held = release.clone();
    let slow = g.node("slow", move |_, _| {
        let held = held.clone();
        async move { Ok(held.acquire().await.map(|_| note("slow"))?) }
    });
    g.edge(START, slow);
    g.edge(slow, END);
    let graph = g.build(store.clone())?;

    let running = tokio::spawn(graph.invoke(dose(5.0)).into_future());
    while inbox(&store).await?.is_empty() {
        nap(1).await;
    }
    assert_eq!(
        graph.answer(inbox(&store).await?[0], true, reviewer()).await?.status,
        Status::Running
    );
    release.add_permits(1);
    assert_eq!(running.await??.state.notes, ["slow", "5 mg: true"]);
    assert_eq!(acts.count(), 1);
    Ok(())
}
