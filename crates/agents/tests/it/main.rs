//! The loop and the workflows, on scripted models and mock services.

mod approval;
mod privacy;
mod publishing;
mod research;
mod tool_loop;

use pk_agents::{Agent, Chat, Model, Tool};
use pk_config::{Overrides, Role, Settings, Sources};
use pk_llm_provider::mock::MockServer;
use pk_llm_provider::{Gateway, Llm, Message, Scripted, ScriptedModel, ToolResult};
use pk_runtime::prelude::*;
use pk_runtime::{Error, ThreadId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Pair {
    a: f64,
    b: f64,
}

fn add() -> Tool<Pair, f64> {
    Tool::new("add", "Adds.", async |Pair { a, b }| Ok(a + b)).unwrap()
}

fn calls(calls: &[(&str, f64, f64)]) -> Scripted {
    Scripted::tool_calls(calls.iter().map(|&(name, a, b)| (name, json!({ "a": a, "b": b }))))
}

fn agent(llm: Llm) -> Agent {
    Agent::new(Model::new(Some(llm)), "Be brief.")
}

fn graph(agent: Agent) -> Graph<Chat> {
    agent.graph("test", MemoryStore::shared()).unwrap()
}

/// A mock's model, under further settings.
fn llm_with(server: &MockServer, name: &str, value: &str) -> Llm {
    let sources = Sources { variables: server.variables().into(), ..Sources::default() };
    let settings = Settings::load_from(sources.with_variable(name, value), &Overrides::default());
    Gateway::new(&settings.unwrap()).model_for(Role::Agent).unwrap().unwrap()
}

fn results(chat: &Chat) -> Vec<&ToolResult> {
    let batches = chat.messages.iter().filter_map(|message| match message {
        Message::ToolResults(results) => Some(results),
        _ => None,
    });
    batches.flatten().collect()
}

fn last_prompt(model: &ScriptedModel) -> String {
    match model.requests().pop().and_then(|mut request| request.messages.pop()) {
        Some(Message::User(prompt)) => prompt,
        other => panic!("{other:?}"),
    }
}

/// Answers a thread's first question.
async fn say<S: State>(
    graph: &Graph<S>,
    to: &Outcome<S>,
    answer: Value,
) -> Result<Outcome<S>, Error> {
    graph.answer(to.questions[0].id, answer, Actor::unverified("ada")).await
}

fn approve() -> Value {
    json!({ "decision": "approve" })
}

fn reject(reason: &str) -> Value {
    json!({ "decision": "reject", "reason": reason })
}

fn edit(change: &str) -> Value {
    json!({ "decision": "edit", "set": [change], "reason": "Erratum" })
}

#[track_caller]
fn failure<S>(outcome: Result<Outcome<S>, Error>, words: &str) -> ThreadId {
    match outcome.err() {
        Some(Error::Failed { thread, message, .. }) if message.contains(words) => thread,
        other => panic!("expected a failure with {words:?}, not {other:?}"),
    }
}
