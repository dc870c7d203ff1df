use pk_agents::library::search_library;
use pk_agents::research::{self, Research, Step};
use pk_agents::{Disclosure, Privacy};
use pk_config::Provider;
use pk_llm_provider::mock::Act;
use pk_nodes::library::{self, Analysis};
use pk_tools::mock::MockServices;

use super::*;

fn confidential() -> Chat {
    Chat { privacy: Privacy::patient_data(), ..Chat::new("Subject 7 weighs 81 kg") }
}

/// A cloud model counts as hosted even behind a server on loopback.
const HOSTED: &str = "ollama:qwen3:8b-cloud";

#[tokio::test]
async fn a_hosted_model_or_fallback_gets_patient_data_only_after_one_yes() {
    for setting in ["LLM_MODEL", "LLM_FALLBACKS"] {
        let server = MockServer::from_fn(Provider::Ollama, |_| Act::text("Noted")).await;
        let graph = graph(agent(llm_with(&server, setting, HOSTED)));

        let waiting = graph.invoke(confidential()).await.unwrap();
        let shown = waiting.questions[0].shown.decode::<Disclosure>().unwrap().text().unwrap();
        assert!(shown.contains("Subject 7 weighs 81 kg") && shown.contains(HOSTED), "{shown}");
        failure(say(&graph, &waiting, reject("No contract")).await, "nothing was sent");
        assert!(server.requests().is_empty());

        let waiting = graph.invoke(confidential()).await.unwrap();
        let thread = say(&graph, &waiting, approve()).await.unwrap().thread;
        let later = graph.continue_with(thread, Chat::follow_up("And?")).await.unwrap();
        assert_eq!((later.status, server.requests().len()), (Status::Done, 2));
        assert_eq!(graph.invoke(Chat::new("Public")).await.unwrap().status, Status::Done);
    }
}

#[tokio::test]
async fn a_local_model_needs_no_leave_but_each_search_does() {
    let search =
        |query| Scripted::json(json!({ "reason": "", "action": "search", "query": query }));
    let model = ScriptedModel::new([search("subject 7"), search("drugamab"), search("children")]);
    let services = MockServices::start().await;
    let (model, settings) = (Model::new(Some(model.llm())), services.settings(&[]));
    let graph =
        research::graph(model, &settings, &Default::default(), MemoryStore::shared()).unwrap();

    let input = Research { privacy: Privacy::patient_data(), ..Research::new("Why?").unwrap() };
    let first = graph.invoke(input).await.unwrap();
    let second = say(&graph, &first, reject("Names a subject")).await.unwrap();
    let third = say(&graph, &second, approve()).await.unwrap();
    assert!(matches!(third.state.steps[..], [Step::SearchFailed { .. }, Step::Searched { .. }]));
    assert_eq!((third.status, services.queries()), (Status::Waiting, vec!["drugamab".to_owned()]));
}

#[tokio::test]
async fn a_library_entry_from_patient_data_marks_the_conversation() {
    let store = MemoryStore::shared();
    let mut g = Graph::<Chat>::builder("shelve", ());
    let shelve = g.node("shelve", |ctx: Ctx, _| async move {
        for (task, from_patient_data) in [("Ward", true), ("Review", false)] {
            let analysis =
                Analysis { task: task.into(), summary: "CL is low".into(), from_patient_data };
            library::add(&ctx, analysis)?;
        }
        Ok(Chat::update())
    });
    g.edge(START, shelve);
    g.edge(shelve, END);
    g.build(store.clone()).unwrap().invoke(Chat::default()).await.unwrap();

    for (words, status, requests) in [("review", Status::Done, 2), ("ward", Status::Waiting, 1)] {
        let call = Act::ToolCalls(vec![("search_library".into(), json!({ "words": words }))]);
        let server = MockServer::start(Provider::Ollama, [call, Act::text("Low")]).await;
        let agent = agent(llm_with(&server, "LLM_MODEL", HOSTED));
        let graph = graph(agent.tool(search_library(store.clone()).unwrap()));
        let outcome = graph.invoke(Chat::new("What do we know?")).await.unwrap();
        assert!(results(&outcome.state)[0].content.contains("CL is low"));
        assert_eq!((outcome.status, server.requests().len()), (status, requests));
    }
}
