//! The extractor and the reporter, with the built-in reader and with a scripted model.

mod extractor;
mod reporter;
mod two_readings;

use pk_documents::Document;
use pk_llm_provider::{Request, Scripted, ScriptedModel};
use pk_nodes::{Draft, Extractor};
use pk_prompts::Prompts;
use pk_schemas::{Extraction, Severity};
use serde_json::{Value, json};

const SAMPLE: &str = include_str!("../../../../data/sample_paper.md");

/// The sample paper with some of its words replaced.
fn sample_with(changes: &[(&str, &str)]) -> String {
    changes.iter().fold(SAMPLE.replace("\r\n", "\n"), |paper, (old, new)| {
        assert!(paper.contains(old), "the sample does not say `{old}`");
        paper.replace(old, new)
    })
}

fn document(markdown: &str) -> Document {
    Document::parse("paper.md", markdown.as_bytes()).unwrap()
}

fn extractor(model: Option<&ScriptedModel>) -> Extractor {
    Extractor::new(model.map(ScriptedModel::llm), &Prompts::default())
}

async fn extract(paper: &str, model: Option<&ScriptedModel>) -> Draft {
    extractor(model).run(&document(paper), &[]).await.unwrap()
}

fn cited(value: &str, unit: &str) -> Value {
    json!({"value": value, "unit": unit, "place": ""})
}

/// One set of a model's answer, from each parameter's kind, value and unit.
fn set(parameters: &[(&str, &str, &str)]) -> Value {
    let parameter = |&(kind, value, unit): &(&str, &str, &str)| json!({"kind": kind, "printed": cited(value, unit), "apparent": false, "fixed": false});
    json!({
        "parameters": parameters.iter().map(parameter).collect::<Vec<_>>(),
        "label": "", "analyte": "", "matrix": "", "unsupported": [], "variability": [],
        "covariances": [], "residual": [], "covariates": [], "reported": [],
    })
}

fn answer(sets: &[Value]) -> Scripted {
    Scripted::json(json!({"drug": "Drugamab", "models": sets}))
}

/// A model that gives the same answer however often it is asked.
fn insisting_on(set: Value) -> ScriptedModel {
    ScriptedModel::from_fn(move |_| answer(std::slice::from_ref(&set)))
}

/// The first model's converted values, such as `CL 0.35 L/h`.
fn values(extraction: &Extraction) -> Vec<String> {
    let parameters = extraction.models.iter().take(1).flat_map(|model| &model.parameters);
    let mut values: Vec<_> = parameters.map(|p| format!("{} {}", p.name(), p.quantity)).collect();
    values.sort();
    values
}

/// The warnings and errors, one to a line.
fn alarms(extraction: &Extraction) -> String {
    let alarms = extraction.findings.iter().filter(|finding| finding.severity > Severity::Info);
    alarms.map(|finding| &*finding.message).collect::<Vec<_>>().join("\n")
}

/// A request as a person would read it.
fn transcript(request: &Request) -> String {
    let turns = request.messages.iter().map(|message| match message {
        pk_llm_provider::Message::User(text) => format!("--- user\n{text}"),
        pk_llm_provider::Message::Assistant(turn) => format!("--- assistant\n{}", turn.text),
        other => panic!("no tools are offered, but the request holds {other:?}"),
    });
    let system = format!("--- system\n{}", request.system.as_deref().unwrap_or_default());
    [system].into_iter().chain(turns).collect::<Vec<_>>().join("\n")
}
