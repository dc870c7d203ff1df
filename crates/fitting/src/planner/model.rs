//! A language model as the planner: what it is shown, and what it answers.

use anyhow::Result;
use pk_llm_provider::{Message, Request, Scripted, ScriptedModel};
use pk_prompts::Prompts;
use pk_runtime::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Move;
use crate::{Analysis, Attempt, Engine, Plan};

/// The next step of the analysis.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Answer {
    /// Why this is the next step, or the conclusion.
    reasoning: String,
    /// Whether the task calls for fitting a population model.
    fits_a_model: bool,
    /// The whole of the next script. Empty when done.
    script: String,
    /// Whether the last script has met the task.
    done: bool,
}

impl Answer {
    pub fn into_move(self, analysis: &Analysis, request: &Request, author: String) -> Move {
        let Self { reasoning, fits_a_model, script, done } = self;
        let last = analysis.attempts.last().map(|attempt| &attempt.plan);
        let script = without_fence(&script).to_owned();
        // "Done" beside a new script is a hope: that script has yet to run.
        if script.is_empty() || (done && last.is_some_and(|last| last.script.trim() == script)) {
            return Move::Conclude(reasoning);
        }
        // A fit that will not converge does not turn the task into one that needs no fit.
        let fits_a_model = fits_a_model || last.is_some_and(|last| last.fits_a_model);
        let prompt_hash = request.system.as_ref().map(Digest::of);
        Move::Run(Plan { script, reasoning, fits_a_model, author, prompt_hash, edited_by: None })
    }
}

fn without_fence(script: &str) -> &str {
    let fenced = script.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced
        .and_then(|inside| inside.split_once('\n'))
        .map_or(script, |(_language, code)| code)
        .trim()
}

/// The task, the data, an example, and all that has happened. Only the last attempt is shown whole.
pub(crate) fn request(analysis: &Analysis, prompts: &Prompts) -> Result<Request> {
    let (engine, setup) = (analysis.task.engine, analysis.setup()?);
    let mut parts = vec![tagged("task", analysis.task.title())];
    parts.extend(setup.data.iter().map(|file| tagged("data", &file.to_string())));
    if let Some(example) = setup.start.as_ref().and_then(|start| start.script(engine, &[1]).ok()) {
        parts.push(tagged("example", &example));
    }
    for done in 0..=analysis.attempts.len() {
        if let Some(attempt) = done.checked_sub(1).map(|index| &analysis.attempts[index]) {
            parts.extend(observation(attempt, done, done == analysis.attempts.len()));
        }
        let remarks = analysis.remarks.iter().filter(|remark| remark.after == done);
        parts.extend(remarks.map(|remark| {
            tagged(if remark.by.is_some() { "comment" } else { "check" }, &remark.text)
        }));
    }
    parts.push(format!("Scripts that you may still propose: {}.", analysis.tries_left()));

    let of_engine = match engine {
        Engine::Nlmixr2 => &prompts.fitter_nlmixr2,
        Engine::Nonmem => &prompts.fitter_nonmem,
    };
    let instructions = format!("{}\n\n{}", prompts.fitter.text(), of_engine.text());
    Ok(Request::new(parts.join("\n\n")).system(instructions))
}

fn observation(attempt: &Attempt, number: usize, is_last: bool) -> Vec<String> {
    let edited = if attempt.plan.edited_by.is_some() { ", as the person edited it," } else { "" };
    let mut parts = vec![
        tagged("reasoning", &attempt.plan.reasoning),
        tagged("outcome", &format!("Script {number}{edited} {}.", attempt.ending)),
    ];
    if is_last {
        parts.push(tagged("script", &attempt.plan.script));
        parts.extend([tagged("stdout", &attempt.stdout), tagged("stderr", &attempt.stderr)]);
        let files = Vec::from_iter(attempt.files.iter().map(|stored| &*stored.file));
        parts.push(tagged("files", &files.join(", ")));
    }
    let fits =
        attempt.fits.iter().map(|fit| if is_last { fit.to_string() } else { fit.headline() });
    parts.extend(fits.map(|fit| tagged("fit", &fit)));
    parts.extend(
        attempt
            .shortfall()
            .filter(|_| is_last)
            .map(|why| tagged("check", &format!("Not done: {why}."))),
    );
    parts
}

/// Text that cannot close its own tag, and so cannot pose as the person's.
fn tagged(tag: &str, text: &str) -> String {
    format!("<{tag}>\n{}\n</{tag}>", text.trim_end().replace("</", "<\\/"))
}

/// Plays a model that makes a slip, reads R's real error, and repairs it.
pub fn lesson_script() -> ScriptedModel {
    ScriptedModel::from_fn(|request| {
        let Some(Message::User(prompt)) = request.messages.first() else {
            return Scripted::text("");
        };
        let example =
            prompt.split("<example>").nth(1).and_then(|rest| rest.split("</example>").next());
        let example = example.unwrap_or_default();
        let (reasoning, script) = if !prompt.contains("<outcome>") {
            ("Fit one compartment, as in the example.", example.replace("read.csv", "read_csv"))
        } else if prompt.contains("could not find function") {
            ("R knows no read_csv without readr, so use read.csv.", example.to_owned())
        } else {
            ("The one-compartment model has converged.", String::new())
        };
        let done = script.is_empty();
        Scripted::json(
            json!({ "reasoning": reasoning, "fits_a_model": true, "script": script, "done": done }),
        )
    })
}
