//! A thread's log as an audit trail.

use anyhow::Result;
use pk_runtime::log::{Checkpoint, Event, Log, NodeUpdate, Started};
use pk_runtime::{Actor, Json, Op, Workflow};
use serde_json::Value;

use crate::output;
use crate::terminal::{question_text, standing};

/// Longer values are summed up. `--json` has them whole.
const LONGEST_VALUE: usize = 240;

/// With a workflow, questions are printed as they were shown.
pub(crate) fn print(log: &Log, workflow: Option<&dyn Workflow>, json: bool) -> Result<()> {
    if json {
        return Ok(log.records().iter().try_for_each(output::json)?);
    }
    output::text(format!("{} Times are in UTC.", standing(log)))?;
    let mut checkpoints = 0..;
    for record in log.records() {
        let number = record.event.as_checkpoint().and_then(|_| checkpoints.next());
        let mut lines = describe(&record.event, number);
        if let (Event::Asked(asked), Some(workflow)) = (&record.event, workflow) {
            lines.extend(question_text(workflow, asked).lines().map(|line| format!("| {line}")));
        }
        // A value's own line breaks are escaped as JSON, but an error or a title may have some.
        let lines: Vec<_> = lines.iter().map(|line| line.replace('\n', " / ")).collect();
        let at = record.at.strftime("%Y-%m-%d %H:%M:%S");
        output::text(format!("{at}  {}", lines.join(&format!("\n{:23}", ""))))?;
    }
    Ok(output::text(format!("Digest: {}", log.digest()))?)
}

/// An event in words: a headline, then any details. A checkpoint needs its number.
pub fn describe(event: &Event, checkpoint_number: Option<u64>) -> Vec<String> {
    let by = |person: &Option<Actor>| {
        person.as_ref().map(|person| format!(" by {person}")).unwrap_or_default()
    };
    let with = |headline: String, name: &str, value: &Json| {
        [vec![headline], outline(name, value)].concat()
    };
    match event {
        Event::Started(started) => {
            let Started { workflow, version, origin, .. } = &**started;
            let fork = origin.iter().map(|origin| {
                format!("as a fork of {} at checkpoint {}", origin.thread, origin.checkpoint)
            });
            std::iter::once(format!("Started{}: {workflow}, version {version}", by(&started.by)))
                .chain(fork)
                .collect()
        }
        Event::Checkpoint(checkpoint) => describe_checkpoint(checkpoint, checkpoint_number),
        Event::Step { task, name, value } => with(format!("{task} recorded a step"), name, value),
        Event::Asked(asked) => {
            let lines = [
                format!("{} asked question {} ({})", asked.task, asked.id, asked.name),
                format!("shown: {}", asked.digest),
            ];
            lines
                .into_iter()
                .chain(
                    asked
                        .replaces
                        .map(|old| format!("it voids question {old}, which showed something else")),
                )
                .collect()
        }
        Event::Answered(answered) => vec![
            format!("{} answered question {}", answered.by, answered.ask),
            format!("saw: {}", answered.saw),
            format!("said: {}", answered.answer.text()),
        ],
        Event::EffectIntended { task, name, key, input } => {
            with(format!("{task} began `{name}`, with the key {key}"), "input", input)
        }
        Event::EffectDone { task, name, result } => {
            with(format!("{task} finished `{name}`"), "result", result)
        }
        Event::Remembered(entry) if entry.forgets() => {
            vec![format!("Taken out of the {}: {}", entry.shelf, entry.key)]
        }
        Event::Remembered(entry) => vec![format!("Added to the {}: {}", entry.shelf, entry.words)],
        Event::Returned { task, .. } => vec![format!("{task} returned")],
        Event::Retried { task, error } => vec![format!("{task} was tried again after: {error}")],
        Event::Failed { task: Some(task), error } => vec![format!("Failed in {task}: {error}")],
        Event::Failed { task: None, error } => vec![format!("Failed: {error}")],
        Event::Resumed { by: person } => vec![format!("Resumed{}", by(person))],
        Event::Continued { by: person } => vec![format!("Given new input{}", by(person))],
        Event::Migrated(migrated) => vec![format!("Migrated to version {}", migrated.version)],
        Event::Cancelled { by } => vec![format!("Cancelled by {by}")],
        Event::Finished { rejected: false } => vec!["Done".to_owned()],
        Event::Finished { rejected: true } => vec!["Ended as rejected".to_owned()],
    }
}

fn describe_checkpoint(checkpoint: &Checkpoint, number: Option<u64>) -> Vec<String> {
    let writer = |update: &NodeUpdate| match &update.route {
        _ if update.node == NodeUpdate::INPUT => "the input".to_owned(),
        Some(route) => format!("{} ({route})", update.writer()),
        None => update.writer(),
    };
    let writers = checkpoint.updates.iter().map(writer).collect::<Vec<_>>().join(", ");
    let name = match number {
        Some(number) => format!("Checkpoint {number}"),
        None => format!("Within {}", checkpoint.scope.as_deref().unwrap_or_default()),
    };
    let next = if checkpoint.next.is_empty() {
        String::new()
    } else {
        format!("; next: {}", checkpoint.next.join(", "))
    };
    let mut lines = vec![format!("{name}, after {writers}{next}")];
    for update in &checkpoint.updates {
        let is_blank_input = |value: &Json| {
            update.node == NodeUpdate::INPUT && ["null", "[]", "{}"].contains(&value.text())
        };
        for change in update.changes.iter().filter(|change| !is_blank_input(&change.value)) {
            let added = if change.op == Op::Set { "" } else { " (added)" };
            lines.extend(outline(&format!("{}{added}", change.field), &change.value));
        }
    }
    lines
}

fn outline(name: &str, value: &Json) -> Vec<String> {
    fn walk(name: &str, value: &Value, depth: usize, lines: &mut Vec<String>) {
        let text = value.to_string();
        match value {
            _ if text.len() <= LONGEST_VALUE => lines.push(format!("{name}: {text}")),
            Value::Object(fields) if depth < 2 && fields.len() <= 12 => {
                fields.iter().for_each(|(key, field)| {
                    walk(&format!("{name}.{key}"), field, depth + 1, lines)
                });
            }
            Value::Array(items) => {
                lines.push(format!("{name}: a list of {}, {} bytes", items.len(), text.len()))
            }
            _ => lines.push(format!(
                "{name}: {}… ({} bytes)",
                &text[..text.floor_char_boundary(LONGEST_VALUE / 3)],
                text.len()
            )),
        }
    }
    let mut lines = Vec::new();
    walk(name, &value.decode().unwrap_or_default(), 0, &mut lines);
    lines
}
