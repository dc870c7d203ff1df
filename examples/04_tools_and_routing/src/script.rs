//! What `--scripted` plays in place of a model. It only chooses calls: every result is a tool's.

use pk_llm_provider::{ErrorKind, Message, Scripted, ScriptedModel};
use serde_json::{Value, json};

const SUM: &str = "What is the sum of 12, 3 and 22?";
const NESTED: &str = "What is (2+7)+(2*7)?";
const DRUG: &str = "What is metformin?";
const PK: &str = "CL is 5 mL/min and V is 6 L. Give CL in L/h, and the half-life.";
const FOLLOW_UP: &str = "Double that.";
const EXERCISE: &str = "What is 1/0?";

pub const SAMPLES: [&str; 4] = [SUM, NESTED, DRUG, PK];

pub fn model() -> ScriptedModel {
    ScriptedModel::from_fn(|request| {
        let (mut question, mut results, mut previous) = ("", Vec::new(), None);
        for message in &request.messages {
            match message {
                Message::User(text) => (question, previous) = (text, results.drain(..).next_back()),
                Message::ToolResults(batch) => results.extend(batch.iter().map(|r| &*r.content)),
                Message::Assistant(_) => {}
            }
        }
        next_turn(question, &results, previous)
    })
}

/// `results` are those since the question, and `previous` is the last one before it.
fn next_turn(question: &str, results: &[&str], previous: Option<&str>) -> Scripted {
    let number = |text: &str| serde_json::from_str(text).unwrap_or(Value::from(text));
    let pair = |a, b| json!({ "a": number(a), "b": number(b) });
    match (question, results, previous) {
        (SUM, [], _) => Scripted::tool_calls([("add", pair("12", "3"))]),
        (SUM, [so_far], _) => Scripted::tool_calls([("add", pair(so_far, "22"))]),
        (NESTED, [], _) => {
            Scripted::tool_calls([("add", pair("2", "7")), ("multiply", pair("2", "7"))])
        }
        (NESTED, [sum, product], _) => Scripted::tool_calls([("add", pair(sum, product))]),
        (FOLLOW_UP, [], Some(that)) => Scripted::tool_calls([("multiply", pair(that, "2"))]),
        (SUM | NESTED | FOLLOW_UP, [.., result], _) => Scripted::text(format!("It is {result}.")),
        (DRUG, ..) => Scripted::text("A biguanide that lowers blood glucose in type 2 diabetes."),
        (PK, [], _) => {
            let (cl, v) =
                (json!({ "value": 5, "unit": "mL/min" }), json!({ "value": 6, "unit": "L" }));
            Scripted::tool_calls([
                ("convert_units", json!({ "value": 5, "from": "mL/min", "to": "L/h" })),
                ("half_life", json!({ "clearance": cl, "volume": v })),
            ])
        }
        (PK, [cl, half_life], _) => {
            Scripted::text(format!("CL is {cl}, and the half-life is {half_life}."))
        }
        (EXERCISE, [], _) => Scripted::tool_calls([("divide", pair("1", "0"))]),
        (EXERCISE, [result], _) => Scripted::text(format!("The tool said: {result}")),
        _ => {
            let known =
                format!("the script knows only {SAMPLES:?}, {FOLLOW_UP:?} and {EXERCISE:?}");
            Scripted::error(ErrorKind::BadRequest, known)
        }
    }
}
