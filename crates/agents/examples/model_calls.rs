//! What a model call costs us, beside a peer, on one mock of the Chat Completions API.
//!
//!     cargo run --release -p pk-agents --example model_calls -- PYTHON bench/model_calls/peer.py
//!
//! This process is the mock. Each case runs in a fresh process, after one round to warm up, asserts
//! its results, and prints a JSON line with its own CPU time. Without a peer, only ours are run.

use std::process::Command;
use std::time::Instant;

use anyhow::ensure;
use cpu_time::ProcessTime;
use futures::future::try_join_all;
use pk_agents::{Agent, Chat, Model, Tool};
use pk_config::{Overrides, Provider, Role, Settings, Sources};
use pk_llm_provider::mock::{Act, KEY, MockServer};
use pk_llm_provider::{Gateway, Request, transport};
use pk_runtime::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const N: usize = 1000;
const ANSWER: &str = "The sum is 15.";

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Pair {
    a: f64,
    b: f64,
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // One thread, as the peer has.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    match arguments.as_slice() {
        [flag, case] if flag == "--case" => runtime.block_on(measure(case)),
        peer => runtime.block_on(serve(peer)),
    }
}

async fn serve(peer: &[String]) -> Result<()> {
    let server = MockServer::from_fn(Provider::OpenAiCompatible, reply_to).await;
    let ours = [std::env::current_exe()?.display().to_string()];
    for case in ["floor", "call", "typed", "stream", "agent_threads"] {
        for side in [&ours, peer] {
            let Some((program, arguments)) = side.split_first() else { continue };
            let mut command = Command::new(program);
            command.args(arguments).args(["--case", case]).env_clear().envs(server.variables());
            let status = tokio::task::spawn_blocking(move || command.status()).await??;
            ensure!(status.success(), "{program} failed in the case {case}");
        }
    }
    Ok(())
}

fn reply_to(request: &Value) -> Act {
    let pair = json!({ "a": 12, "b": 3 });
    let last = request["messages"].as_array().and_then(|messages| messages.last());
    if request["tools"].is_array() && last.is_some_and(|message| message["role"] == "user") {
        // Written out, because the mock would sign the call and LangChain drops that signature.
        let function = json!({ "name": "add", "arguments": pair.to_string() });
        let call = json!({ "id": "call_1", "type": "function", "function": function });
        let message = json!({ "role": "assistant", "content": "", "tool_calls": [call] });
        let choice = json!({ "index": 0, "message": message, "finish_reason": "tool_calls" });
        let usage = json!({ "prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120 });
        let reply = json!({ "object": "chat.completion", "choices": [choice], "usage": usage });
        Act::Http(200, vec![("content-type", "application/json".into())], reply.to_string())
    } else if request["response_format"].is_object() {
        Act::text(pair)
    } else {
        Act::text(ANSWER)
    }
}

async fn measure(case: &str) -> Result<()> {
    let sources = Sources { variables: std::env::vars().collect(), ..Sources::default() };
    let settings = Settings::load_from(sources, &Overrides::default())?;
    let llm = Gateway::new(&settings).model_for(Role::Agent)?.context("no model")?;
    let id = &settings.models_for(Role::Agent)[0];
    let base_url = settings.model(id)?.connection.base_urls.remove(0);
    let http = transport::client(&base_url, false)?;
    let add = Tool::new("add", "Adds two numbers.", async |Pair { a, b }| Ok(a + b))?;
    let agent = Agent::new(Model::new(Some(llm.clone())), "Use the tools.").tool(add);
    let graph = agent.graph("bench", MemoryStore::shared())?;

    let question = "Add 12 and 3.";
    let one_call = async || {
        let request = Request::new(question);
        Ok::<_, anyhow::Error>(match case {
            // The same request with no gateway: what HTTP and JSON alone cost.
            "floor" => {
                let body = json!({ "model": id.name, "messages": [{ "role": "user", "content": question }] });
                let post = http.post(format!("{base_url}/chat/completions")).bearer_auth(KEY);
                let reply = post.body(body.to_string()).send().await?.bytes().await?;
                serde_json::from_slice::<Value>(&reply)?["choices"][0]["message"]["content"]
                    == ANSWER
            }
            "call" => llm.complete(&request).await?.text() == ANSWER,
            "typed" => llm.typed::<Pair>(&request).await?.value.a == 12.0,
            _ => llm.stream(&request, |_| {}).await?.text() == ANSWER,
        })
    };
    let run = async |n: usize| {
        if case == "agent_threads" {
            let threads = (0..n).map(|_| graph.invoke(Chat::new(question)).into_future());
            let chats = try_join_all(threads).await?.into_iter().map(|done| done.state);
            for chat in chats {
                ensure!(chat.messages.len() == 4 && chat.answer() == Some(ANSWER), "{chat}");
            }
        } else {
            for _ in 0..n {
                ensure!(one_call().await?, "a wrong answer");
            }
        }
        Ok(())
    };

    run(1).await?;
    let (wall, cpu) = (Instant::now(), ProcessTime::now());
    run(N).await?;
    let (wall_s, cpu_s) = (wall.elapsed().as_secs_f64(), cpu.elapsed().as_secs_f64());
    let cpu_per_op_us = (cpu_s * 1e6 / N as f64).round();
    let line = json!({ "name": case, "by": "pk-agent", "n": N, "wall_s": wall_s, "cpu_per_op_us": cpu_per_op_us });
    println!("{line}");
    Ok(())
}
