use pk_agents::research::{self, Research, Step};
use pk_tools::mock::{MockServices, TAVILY_KEY};

use super::*;

fn plan(action: &str, query: &str) -> Scripted {
    Scripted::json(json!({ "reason": "Because.", "action": action, "query": query }))
}

fn assistant(model: &ScriptedModel, settings: &Settings) -> Graph<Research> {
    let model = Model::new(Some(model.llm()));
    research::graph(model, settings, &Default::default(), MemoryStore::shared()).unwrap()
}

fn question() -> Research {
    Research::new("What is the clearance of drugamab?").unwrap()
}

#[tokio::test]
async fn sources_keep_their_labels_over_searches_and_notes() {
    let model = ScriptedModel::new([
        plan("search", "children"),
        plan("summarise", ""),
        Scripted::text("Children: 0.12 L/h [S1]."),
        plan("search", "children"),
        plan("search", "drugamab"),
        plan("answer", ""),
        Scripted::text(
            "It is 0.12 L/h in children [S1], and 0.35 L/h or 8.4 L/day in adults [S2].",
        ),
    ]);
    let services = MockServices::start().await;
    let state = assistant(&model, &services.settings(&[])).invoke(question()).await.unwrap().state;

    assert_eq!(services.queries(), ["children", "drugamab"]);
    assert_eq!(state.steps[3], Step::Searched { query: "drugamab".into(), found: 3, new: 2 });
    let prompt: Value = serde_json::from_str(&last_prompt(&model)).unwrap();
    assert_eq!(
        (&prompt["sources"][0]["label"], &prompt["notes"][0]),
        (&json!("S2"), &json!("Children: 0.12 L/h [S1]."))
    );
    let shown = state.to_string();
    assert!(
        shown.contains("[S1]  Drugamab in children") && shown.contains("[S2]  Population"),
        "{shown}"
    );
    assert!(
        shown.contains("no cited source prints: 8.4\n") && !shown.contains("assays"),
        "{shown}"
    );
}

#[tokio::test]
async fn an_invented_source_is_sent_back_and_never_becomes_the_answer() {
    let answers = ["Low [S4].", "Low (Madeup et al.).", "Low [S1]."].map(Scripted::text);
    let model = ScriptedModel::new(
        [plan("search", "drugamab"), plan("answer", "")].into_iter().chain(answers),
    );
    let services = MockServices::start().await;
    let graph = assistant(&model, &services.settings(&[]));

    let thread = failure(graph.invoke(question()).await, "Madeup");
    assert!(last_prompt(&model).contains("it cites S4"));
    assert_eq!(graph.load(thread).await.unwrap().state.answer, None);
    assert_eq!(graph.resume(thread).await.unwrap().state.answer.unwrap().cited, [0]);
}

#[tokio::test]
async fn an_outage_fails_the_thread_and_is_not_taken_for_no_results() {
    let model = ScriptedModel::new([
        plan("search", "drugamab"),
        plan("answer", ""),
        Scripted::text("Unsure."),
    ]);
    let services = MockServices::start().await;
    let graph = assistant(&model, &services.settings(&[]));
    services.answer_next(200, json!({ "errCode": 500, "errMsg": "Index offline" }));

    let thread = failure(graph.invoke(question()).await, "Europe PMC failed: Index offline");
    let state = graph.resume(thread).await.unwrap().state;
    assert_eq!(state.sources.len(), 3);
    assert!(state.answer.unwrap().warning.unwrap().contains("cites no source"));
}

#[tokio::test]
async fn a_refused_query_goes_back_to_the_planner_and_nothing_is_answered_from_memory() {
    let long = "drugamab ".repeat(50);
    let model = ScriptedModel::new([
        plan("search", &long),
        plan("answer", "unheard-of"),
        plan("summarise", ""),
    ]);
    let services = MockServices::start().await;
    let settings =
        services.settings(&[("PK_AGENT_SEARCH", "tavily"), ("TAVILY_API_KEY", TAVILY_KEY)]);
    let state = assistant(&model, &settings).invoke(question()).await.unwrap().state;

    assert!(last_prompt(&model).contains("the limit is 400"));
    assert!(matches!(
        state.steps[..],
        [Step::SearchFailed { .. }, Step::Searched { found: 0, .. }]
    ));
    assert!(state.answer.unwrap().text.starts_with("There is no answer"));
}

#[tokio::test]
async fn a_planner_that_never_answers_is_stopped() {
    let model = ScriptedModel::from_fn(|_| plan("search", "drugamab"));
    let services = MockServices::start().await;
    failure(assistant(&model, &services.settings(&[])).invoke(question()).await, "limit of 12");
    assert_eq!(services.queries().len(), 1);
}
