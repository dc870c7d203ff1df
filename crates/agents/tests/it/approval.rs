use parking_lot::Mutex;
use pk_config::Provider;
use pk_llm_provider::mock::Act;

use super::*;

type Doses = Arc<Mutex<Vec<f64>>>;

/// Gives a dose of `a`, and asks first if that is above 10.
fn give(doses: &Doses) -> Tool<Pair, String> {
    let doses = doses.clone();
    let act = move |ctx: Ctx<Agent>, call: String, Pair { a, .. }| {
        let doses = doses.clone();
        async move {
            let give = |_| async {
                doses.lock().push(a);
                Ok(format!("gave {a}"))
            };
            ctx.effect(&call, &a, give).await
        }
    };
    let tool = Tool::acting("give", "Gives a dose.", act).unwrap();
    tool.ask_first(|dose| (dose.a > 10.0).then(|| "Give this much?".into()))
}

fn dosing(doses: &Doses, wanted: &[(&str, f64, f64)]) -> Graph<Chat> {
    let model = ScriptedModel::new([calls(wanted), Scripted::text("Done")]);
    graph(agent(model.llm()).tool(give(doses)).tool(add()))
}

#[tokio::test]
async fn a_call_is_approved_edited_or_denied() {
    for (answer, given, told) in [
        (approve(), vec![100.0], "gave 100"),
        (
            edit("a = 20"),
            vec![20.0],
            "A person changed the arguments to {\"a\":20.0,\"b\":0.0} (Erratum).\ngave 20",
        ),
        (reject("Too much"), vec![], "A person denied this call: Too much"),
    ] {
        let doses = Doses::default();
        let graph = dosing(&doses, &[("give", 100., 0.)]);
        let waiting = graph.invoke(Chat::new("Dose")).await.unwrap();
        assert!(doses.lock().is_empty());

        let chat = say(&graph, &waiting, answer).await.unwrap().state;
        assert_eq!((&*doses.lock(), &*results(&chat)[0].content), (&given, told));
    }
}

#[tokio::test]
async fn a_bad_edit_changes_nothing() {
    let doses = Doses::default();
    let graph = dosing(&doses, &[("give", 100., 0.)]);
    let waiting = graph.invoke(Chat::new("Dose")).await.unwrap();
    for change in ["a=ten", "a=1,5", "dose=10", "10"] {
        assert!(
            matches!(say(&graph, &waiting, edit(change)).await, Err(Error::BadAnswer(_))),
            "{change}"
        );
    }
    say(&graph, &waiting, approve()).await.unwrap();
    assert_eq!(*doses.lock(), [100.0]);
}

#[tokio::test]
async fn each_call_of_a_batch_has_its_own_answer_and_runs_once() {
    let doses = Doses::default();
    let batch =
        [("give", 5., 0.), ("give", 50., 0.), ("add", 1., 1.), ("give", 70., 0.), ("give", 6., 0.)];
    let graph = dosing(&doses, &batch);
    let waiting = graph.invoke(Chat::new("Dose")).await.unwrap();
    assert_eq!(waiting.questions.len(), 2);

    let waiting = say(&graph, &waiting, approve()).await.unwrap();
    let chat = say(&graph, &waiting, reject("No")).await.unwrap().state;
    doses.lock().sort_by(f64::total_cmp);
    assert_eq!(*doses.lock(), [5.0, 6.0, 50.0]);
    assert_eq!(
        Vec::from_iter(results(&chat).iter().map(|r| r.is_error)),
        [false, false, false, true, false]
    );
}

/// These mocks refuse a conversation that has lost the signature of a tool call.
#[tokio::test]
async fn signed_thinking_survives_a_pause_and_a_new_graph() {
    for provider in [Provider::Anthropic, Provider::Gemini, Provider::OpenAi, Provider::Bedrock] {
        let call = Act::ToolCalls(vec![("give".into(), json!({ "a": 100, "b": 0 }))]);
        let server = MockServer::start(provider, [call, Act::text("Given")]).await;
        let (store, doses) = (MemoryStore::shared(), Doses::default());
        let fresh = || agent(server.llm()).tool(give(&doses)).graph("test", store.clone()).unwrap();

        let waiting = fresh().invoke(Chat::new("Dose")).await.unwrap();
        let done = say(&fresh(), &waiting, approve()).await.unwrap();
        assert_eq!((done.state.answer(), server.requests().len()), (Some("Given"), 2));
    }
}
