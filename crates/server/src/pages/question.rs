//! A question's page. A draft has [its own](super::review); any other gets a view that fits what
//! it shows, and a form from the schema of its answer.

use std::collections::HashSet;
use std::time::Duration;

use askama::Template;
use axum::Extension;
use axum::extract::Path;
use pk_nodes::study::DraftReview;
use pk_runtime::StoredFile;
use pk_runtime::store::reviewers::admit_second_person;
use pk_runtime::{Actor, AskId, Question as _, ThreadId};
use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::{Rendered, render, review, shares_its_name, spaced};
use crate::api::image_type;
use crate::app::Shared;

/// After this, a diff settles for marking more lines than it must.
const SLOWEST_DIFF: Duration = Duration::from_millis(200);

/// What every question's page says of it.
pub(super) struct Heading {
    pub ask: AskId,
    pub thread: ThreadId,
    pub title: String,
    pub is_fork: bool,
    /// How many events the page rests on. It follows the thread from there.
    pub events: usize,
    /// Why it takes no answer, or empty.
    pub closed: String,
}

#[derive(Template)]
#[template(path = "question.html")]
struct Question {
    reviewer: Actor,
    heading: Heading,
    kind: String,
    text: String,
    view: View,
    files: Vec<StoredFile>,
    schema: String,
}

enum View {
    Plain,
    /// A post as it will appear, in pieces that say whether they are a link.
    Post(Vec<(String, bool)>),
    /// A script's lines, against the last try if there was one.
    Script(Vec<(ChangeTag, String)>),
}

pub(super) async fn page(
    app: Shared,
    Extension(reviewer): Extension<Actor>,
    Path(ask): Path<AskId>,
) -> Rendered {
    let (log, asked) = app.question(ask).await?;
    let (workflow, started) = (app.workflow_of(&log)?, log.started());
    let mut closed = log.why_closed(ask).map(|why| why.to_string());
    // Said now, to spare the work of a review. The store applies the whole rule to the answer.
    if closed.is_none() && app.store.requires_second_person().await? {
        let starter = Vec::from_iter(started.by.iter().map(|by| by.name.clone()));
        closed = admit_second_person(&reviewer, &starter).err().map(|why| why.to_string());
    }
    let heading = Heading {
        ask,
        thread: log.thread(),
        title: if started.title.is_empty() {
            spaced(&started.workflow)
        } else {
            started.title.clone()
        },
        is_fork: started.origin.is_some(),
        events: log.records().len(),
        closed: closed.unwrap_or_default(),
    };
    if asked.kind == DraftReview::KIND {
        return review::page(reviewer, heading, asked.shown.decode()?);
    }
    let shown: Value = asked.shown.decode()?;
    let view = View::of(&shown);
    render(Question {
        reviewer,
        heading,
        kind: spaced(&asked.kind),
        text: view.remainder(&pk_terminal::question_text(&*workflow, &asked)),
        view,
        files: StoredFile::all_in(&shown),
        schema: workflow.answer_schema(&asked).unwrap_or_default().to_value().to_string(),
    })
}

/// A line that a terminal would show in two columns, such as `Why      It fits.`, or its next line.
fn labelled(line: &str) -> Option<(&str, &str)> {
    const LONGEST_LABEL: usize = 12;
    let (label, rest) = line.split_once("  ")?;
    (label.len() <= LONGEST_LABEL && (!label.is_empty() || rest.starts_with("    ")))
        .then(|| (label, rest.trim_start()))
}

impl View {
    fn of(shown: &Value) -> Self {
        let publishes = shown["tool"] == "publish";
        if let Some(post) = shown[if publishes { "arguments" } else { "post" }]["text"].as_str() {
            let piece = |word: &str| (word.to_owned(), word.starts_with("https://"));
            return Self::Post(post.split_inclusive(char::is_whitespace).map(piece).collect());
        }
        let Some(script) = shown["script"].as_str() else { return Self::Plain };
        let [before, now] = [shown["previous"].as_str().unwrap_or(script), script]
            .map(|text| text.lines().collect::<Vec<_>>());
        let diff = TextDiff::configure().timeout(SLOWEST_DIFF).diff_slices(&before, &now);
        Self::Script(
            diff.iter_all_changes().map(|line| (line.tag(), line.value().into())).collect(),
        )
    }

    /// The question's text, less the post or the indented script that this view already shows.
    fn remainder(&self, text: &str) -> String {
        let lines = match self {
            Self::Plain => return text.to_owned(),
            Self::Post(pieces) => {
                let post: String = pieces.iter().map(|(piece, _)| piece.as_str()).collect();
                return text.replacen(&format!("\n\n{post}\n"), "", 1);
            }
            Self::Script(lines) => lines,
        };
        let shown: HashSet<_> = lines.iter().map(|(_, line)| line.trim()).collect();
        let is_shown = |line: &str| line.starts_with(' ') && shown.contains(line.trim());
        let rest: Vec<_> =
            text.lines().filter(|line| !line.is_empty() && !is_shown(line)).collect();
        rest.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_script_is_marked_against_the_last_try_and_shown_once() {
        let view = View::of(&json!({ "script": "a\r\nc\r\n", "previous": "a\nb" }));
        assert_eq!(view.remainder("Script 2\n\n    a\n    c\n\nWhy  a"), "Script 2\nWhy  a");
        let View::Script(lines) = view else { panic!("not a script") };
        let expected =
            [(ChangeTag::Equal, "a"), (ChangeTag::Delete, "b"), (ChangeTag::Insert, "c")];
        assert_eq!(lines, expected.map(|(change, line)| (change, line.to_owned())));
    }
}
