//! A state that grows: writing it, and reading it back.

use pk_bench::{Measured, Stopwatch};
use pk_runtime::ThreadId;
use pk_runtime::log::Log;
use pk_runtime::prelude::*;
use serde::{Deserialize, Serialize};

use crate::case::Case;
use crate::payload::text;
use crate::steps::Next;

const MESSAGE_BYTES: usize = 1024;

#[derive(Clone, Serialize, Deserialize)]
struct Message {
    speaker: String,
    id: String,
    content: String,
}

#[derive(State, Clone, Default)]
struct Chat {
    #[state(append)]
    messages: Vec<Message>,
}

async fn speak(ctx: Ctx<usize>, chat: Arc<Chat>) -> Result<(ChatUpdate, Next)> {
    let turn = chat.messages.len();
    let speaker = ["agent", "tool"][turn % 2].to_owned();
    let message = Message { speaker, id: turn.to_string(), content: text(turn, MESSAGE_BYTES) };
    Ok((Chat::update().messages([message]), Next::until(turn + 1, *ctx.deps())))
}

fn graph(case: &Case) -> Result<Graph<Chat>> {
    let mut g = Graph::builder("chat", case.n);
    let (agent, tool) = (g.node("agent", speak), g.node("tool", speak));
    g.edge(START, agent);
    for (node, other) in [(agent, tool), (tool, agent)] {
        g.route(node, |next| match next {
            Next::Again => other.to(),
            Next::Stop => END,
        });
        g.settings(node).max_visits(case.n.try_into()?);
    }
    Ok(g.build(case.open_store()?)?)
}

/// The chat that an earlier process left in the store.
async fn finished(case: &Case) -> Result<(Graph<Chat>, ThreadId)> {
    let graph = graph(case)?;
    let thread = graph.store().threads(Default::default()).await?.pop().context("no chat")?.id;
    Ok((graph, thread))
}

fn check(case: &Case, chat: Chat) {
    let contents = chat.messages.into_iter().map(|message| message.content);
    assert!(contents.eq((0..case.n).map(|turn| text(turn, MESSAGE_BYTES))));
}

/// Agent and tool take turns to append a message, `n` in all.
pub async fn chat(case: &Case) -> Result<Measured> {
    let graph = graph(case)?;
    let stopwatch = Stopwatch::start();
    let done = graph.invoke(Chat::default()).await?;
    let measured = stopwatch.stop(case.n);
    check(case, graph.load(done.thread).await?.state);
    Ok(measured)
}

/// Loads the last state 20 times, verifying the whole chain each time.
pub async fn latest(case: &Case) -> Result<Measured> {
    let ((graph, thread), mut chat) = (finished(case).await?, Chat::default());
    let stopwatch = Stopwatch::start();
    for _ in 0..20 {
        chat = graph.load(thread).await?.state;
    }
    let measured = stopwatch.stop(20);
    check(case, chat);
    Ok(measured)
}

/// Visits every checkpoint, with its state.
pub async fn history(case: &Case) -> Result<Measured> {
    let (graph, thread) = finished(case).await?;
    let stopwatch = Stopwatch::start();
    let sizes = graph.history(thread, |at| at.state.messages.len()).await?;
    let measured = stopwatch.stop(case.n);
    assert!(sizes.into_iter().eq(0..=case.n));
    Ok(measured)
}

/// Lists the checkpoints without rebuilding their states.
pub async fn listing(case: &Case) -> Result<Measured> {
    let (graph, thread) = finished(case).await?;
    let stopwatch = Stopwatch::start();
    let checkpoints = Log::load(&**graph.store(), thread).await?.checkpoints().count();
    let measured = stopwatch.stop(case.n);
    assert_eq!(checkpoints, case.n + 1);
    Ok(measured)
}
