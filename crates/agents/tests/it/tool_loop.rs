use pk_config::Provider;
use pk_llm_provider::mock::{Act, BadStop, INPUT_TOKENS};
use tokio::sync::Barrier;

use super::*;

#[tokio::test]
async fn the_loop_runs_on_every_provider_and_counts_its_tokens() {
    for provider in Provider::ALL {
        let call = |a, b| ("add".to_owned(), json!({ "a": a, "b": b }));
        let acts = [Act::ToolCalls(vec![call(12, 3), call(20, 2)]), Act::text("15 and 22")];
        let server = MockServer::start(provider, acts).await;
        let tools =
            agent(server.llm()).tool(add()).tool(pk_agents::calculator::half_life().unwrap());
        let chat = graph(tools).invoke(Chat::new("Add")).await.unwrap().state;

        assert_eq!(Vec::from_iter(results(&chat).iter().map(|r| &r.content)), ["15", "22"]);
        assert_eq!((chat.messages.len(), chat.answer()), (4, Some("15 and 22")), "{provider}");
        assert_eq!(chat.usage.total.input_tokens, 2 * INPUT_TOKENS, "{provider}");
    }
}

#[tokio::test]
async fn calls_of_one_turn_run_at_once_and_keep_their_order() {
    let both = Arc::new(Barrier::new(2));
    let meet = Tool::new("meet", "Waits for the other.", move |Pair { a, .. }| {
        let both = both.clone();
        async move {
            both.wait().await;
            Ok(a)
        }
    });
    let model =
        ScriptedModel::new([calls(&[("meet", 10., 0.), ("meet", 2.5, 0.)]), Scripted::text("Met")]);
    let done = graph(agent(model.llm()).tool(meet.unwrap())).invoke(Chat::new("Go")).await.unwrap();
    assert_eq!(Vec::from_iter(results(&done.state).iter().map(|r| &r.content)), ["10", "2.5"]);
}

#[tokio::test]
async fn every_bad_call_goes_back_to_the_model() {
    let fails =
        Tool::new("fails", "Fails.", async |_: Pair| Err::<f64, _>(anyhow!("out of range")));
    let model = ScriptedModel::new([
        Scripted::tool_calls([
            ("divide", json!({})),
            ("add", json!({ "a": "twelve", "b": 3 })),
            ("add", json!("{not json")),
            ("add", json!({ "a": 1e308, "b": 1e308 })),
            ("fails", json!({ "a": 1, "b": 1 })),
        ]),
        Scripted::text("Sorry"),
    ]);
    let graph = graph(agent(model.llm()).tool(add()).tool(fails.unwrap()));
    let chat = graph.invoke(Chat::new("Go")).await.unwrap().state;

    let expected = ["The tools are: add, fails", "at /a", "Wrong arguments", "inf", "out of range"];
    assert_eq!(results(&chat).len(), expected.len());
    for (result, words) in results(&chat).iter().zip(expected) {
        assert!(result.is_error && result.content.contains(words), "{result:?}");
    }
}

#[tokio::test]
async fn a_flood_of_calls_or_of_output_is_limited() {
    let long = Tool::new("long", "Rambles.", async |_: Pair| Ok("word ".repeat(10_000)));
    let model = ScriptedModel::new([calls(&[("long", 0., 0.); 33]), Scripted::text("Done")]);
    let done = graph(agent(model.llm()).tool(long.unwrap())).invoke(Chat::new("Go")).await.unwrap();
    let results = results(&done.state);
    assert!(results[31].content.ends_with("[… cut here: 30000 more characters]"));
    assert!(results[32].is_error && results[32].content.contains("at most 32"));
}

#[tokio::test]
async fn an_endless_loop_fails_and_can_be_resumed() {
    let rounds = std::iter::repeat_n(calls(&[("add", 1., 1.)]), 4);
    let model = ScriptedModel::new(rounds.chain([Scripted::text("2")]));
    let graph = graph(agent(model.llm()).tool(add()).max_rounds(3));
    let thread = failure(graph.invoke(Chat::new("Go")).await, "limit of 3");
    assert_eq!(model.requests().len(), 3);

    let chat = graph.resume(thread).await.unwrap().state;
    assert_eq!((results(&chat).len(), chat.answer()), (4, Some("2")));
}

#[tokio::test]
async fn a_thread_outlives_its_budget_and_counts_a_failure_that_was_paid_for() {
    let cut = Act::ToolCalls(vec![("add".into(), json!({ "a": 1, "b": 2 }))])
        .stopping(BadStop::TokenLimit);
    let server = MockServer::start(Provider::Anthropic, [cut, Act::text("3")]).await;
    let store = MemoryStore::shared();
    let with = |llm| agent(llm).tool(add()).graph("test", store.clone()).unwrap();

    let poor = with(llm_with(&server, "PK_AGENT_BUDGET_USD", "0.000001"));
    let thread = failure(poor.invoke(Chat::new("Add")).await, "budget");
    failure(with(server.llm()).resume(thread).await, "LLM_MAX_OUTPUT_TOKENS");
    let chat = with(server.llm()).resume(thread).await.unwrap().state;

    assert_eq!((results(&chat).len(), chat.answer()), (0, Some("3")));
    assert_eq!(chat.usage.total.input_tokens, 2 * INPUT_TOKENS);
}

#[tokio::test]
async fn a_conversation_goes_on_and_nothing_is_doubled() {
    let model =
        ScriptedModel::from_fn(|request| Scripted::text(request.messages.len().to_string()));
    let graph = graph(agent(model.llm()).max_rounds(1));
    let thread = graph.invoke(Chat::new("One")).await.unwrap().thread;
    let chat = graph.continue_with(thread, Chat::follow_up("Two")).await.unwrap().state;
    assert_eq!((chat.messages.len(), chat.answer()), (4, Some("3")));
}

#[tokio::test]
async fn a_slow_listener_gets_every_piece_in_order() {
    let text: String = (0..500).map(|number| format!("{number} ")).collect();
    let server = MockServer::start(Provider::OpenAi, [Act::text(&text)]).await;
    for llm in [server.llm(), ScriptedModel::new([Scripted::text(&text)]).llm()] {
        let (mut events, mut heard) =
            (graph(agent(llm).streamed()).stream(Chat::new("Count")), String::new());
        while let Some(event) = events.next().await {
            tokio::task::yield_now().await;
            if let RunEvent::Token { text, .. } = event {
                heard += &text;
            }
        }
        assert_eq!(heard, text);
    }
}

#[tokio::test]
async fn a_script_and_a_model_never_stand_in_for_each_other() {
    let script = ScriptedModel::from_fn(|_| Scripted::text("Hello"));
    let only_script = graph(Agent::new(Model::new(None).with_script(&script), ""));
    failure(only_script.invoke(Chat::new("Hi")).await, "ollama pull");

    let scripted = || Chat { scripted: true, ..Chat::new("Hi") };
    failure(graph(agent(script.llm())).invoke(scripted()).await, "plays a script");
    let chat = only_script.invoke(scripted()).await.unwrap().state;
    assert!(chat.to_string().contains("Scripted"));
}
