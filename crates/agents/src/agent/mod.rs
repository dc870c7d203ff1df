//! The agent loop: the model speaks, its tools run, and it speaks again until it calls none.

mod chat;

pub use chat::{Chat, ChatUpdate};
use futures::future::join_all;
use pk_llm_provider::{Message, Request, ToolCall, ToolResult};
use pk_runtime::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::text::shortened;
use crate::tool::{AnyTool, not_run};
use crate::{Disclosure, Model, Privacy, Spending, Tool, ToolApproval};

const DEFAULT_MAX_ROUNDS: u32 = 12;
const MAX_CALLS_AT_ONCE: usize = 32;
const MAX_RESULT_CHARS: usize = 20_000;

/// A model, its instructions and its tools: the dependencies of the loop's two nodes.
pub struct Agent {
    model: Model,
    instructions: String,
    tools: Vec<Box<dyn AnyTool>>,
    max_rounds: u32,
    is_streamed: bool,
}

impl Agent {
    /// An agent with no tools yet.
    pub fn new(model: Model, instructions: impl Into<String>) -> Self {
        let (instructions, tools) = (instructions.into(), Vec::new());
        Self { model, instructions, tools, max_rounds: DEFAULT_MAX_ROUNDS, is_streamed: false }
    }

    /// Offers a tool, in place of any other of its name.
    pub fn tool<A, O>(mut self, tool: Tool<A, O>) -> Self
    where
        A: JsonSchema + Serialize + DeserializeOwned + Clone + Send + Sync + 'static,
        O: Serialize + DeserializeOwned + Send + 'static,
    {
        self.tools.retain(|other| other.spec().name() != tool.spec().name());
        self.tools.push(Box::new(tool));
        self
    }

    /// How often the model may speak with no word from a person. The default is 12.
    /// At the limit the thread fails, and resuming it allows as many rounds again.
    pub fn max_rounds(self, max_rounds: u32) -> Self {
        Self { max_rounds, ..self }
    }

    /// Streams the model's text as it is written.
    pub fn streamed(self) -> Self {
        Self { is_streamed: true, ..self }
    }

    /// START → model ⇄ tools, and model → END. Run it, or make it a node with [`Graph::as_node`].
    pub fn graph(self, name: &str, store: SharedStore) -> Result<Graph<Chat>> {
        let max_rounds = self.max_rounds;
        let mut g = Graph::builder(name, self);
        g.question::<ToolApproval>();
        g.question::<Disclosure>();
        let model = g.node("model", call_model);
        let tools = g.node("tools", run_tools);

        g.edge(START, model);
        g.route(model, |turn| match turn {
            Turn::CallsTools => tools.to(),
            Turn::Answers => END,
        });
        g.edge(tools, model);
        g.settings(model).max_visits(max_rounds);
        g.settings(tools).max_visits(max_rounds);
        Ok(g.build(store)?)
    }
}

/// The ways out of [`call_model`].
#[derive(Route)]
enum Turn {
    /// It wants tools run first.
    CallsTools,
    /// It has finished.
    Answers,
}

/// Shows the model the conversation and the tools, and appends its turn.
async fn call_model(ctx: Ctx<Agent>, chat: Arc<Chat>) -> Result<(ChatUpdate, Turn)> {
    let agent = ctx.deps();
    let request = Request::from_messages(chat.messages.iter().cloned())
        .system(&agent.instructions)
        .tools(agent.tools.iter().map(|tool| tool.spec().clone()));
    let caller = agent.model.caller(&ctx, chat.scripted, &chat.privacy).streamed(agent.is_streamed);
    let reply = caller.reply("reply", &request).await?;

    let turn = if reply.turn.tool_calls.is_empty() { Turn::Answers } else { Turn::CallsTools };
    // Only the new message: the reducer appends it to those that are there.
    let update = Chat::update().usage(Spending::of(&reply)).privacy(caller.privacy());
    Ok((update.messages([Message::Assistant(reply.turn)]), turn))
}

/// Runs all the calls of the model's last turn at once, and appends their results in its order.
async fn run_tools(ctx: Ctx<Agent>, chat: Arc<Chat>) -> Result<ChatUpdate> {
    let calls = chat.last_turn().map_or(&[][..], |turn| &turn.tool_calls);
    // Every call gets to finish, even if one fails: none may be dropped half-way through an act.
    let answers = join_all((1..).zip(calls).map(|(place, call)| answer(&ctx, place, call))).await;
    let (mut update, mut results) = (Chat::update(), Vec::new());
    for answer in answers {
        let (result, privacy) = answer?;
        results
            .push(ToolResult { content: shortened(&result.content, MAX_RESULT_CHARS), ..result });
        update = update.privacy(privacy);
    }
    Ok(update.messages([Message::ToolResults(results)]))
}

async fn answer(ctx: &Ctx<Agent>, place: usize, call: &ToolCall) -> Result<(ToolResult, Privacy)> {
    if place > MAX_CALLS_AT_ONCE {
        return Ok(not_run(
            call,
            format!("Not run: make at most {MAX_CALLS_AT_ONCE} calls at once."),
        ));
    }
    let tools = &ctx.deps().tools;
    let Some(tool) = tools.iter().find(|tool| tool.spec().name() == call.name) else {
        let names = Vec::from_iter(tools.iter().map(|tool| tool.spec().name())).join(", ");
        return Ok(not_run(call, format!("There is no such tool. The tools are: {names}.")));
    };
    // Named by its place, since a model may give two calls one id.
    tool.answer(ctx, format!("{} {place}", call.name), call).await
}
