//! Part 1: a list of messages, handed along three nodes. There is no model yet.

use pk_runtime::prelude::*;

#[derive(State, Clone, Default)]
struct Relay {
    // `append` is this field's reducer: an update adds to the list, and does not replace it.
    #[state(append)]
    messages: Vec<String>,
}

async fn greet(_: Ctx, _: Arc<Relay>) -> Result<RelayUpdate> {
    Ok(Relay::update().messages(["greet: Hello!".to_owned()]))
}

async fn count(_: Ctx, relay: Arc<Relay>) -> Result<RelayUpdate> {
    Ok(Relay::update().messages([format!("count: I see {} messages.", relay.messages.len())]))
}

async fn part(_: Ctx, _: Arc<Relay>) -> Result<RelayUpdate> {
    Ok(Relay::update().messages(["part: Goodbye.".to_owned()]))
}

/// Runs the graph once, and gives its messages.
pub async fn run() -> Result<String> {
    let mut g = Graph::builder("relay", ());
    let greet = g.node("greet", greet);
    let count = g.node("count", count);
    let part = g.node("part", part);

    g.edge(START, greet);
    g.edge(greet, count);
    g.edge(count, part);
    g.edge(part, END);

    let input = Relay { messages: vec!["you: Hi.".to_owned()] };
    let done = g.build(MemoryStore::shared())?.invoke(input).await?;
    Ok(done.state.messages.join("\n"))
}
