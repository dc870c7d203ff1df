//! A report in one HTML file, with no script and nothing to fetch.

use anyhow::Result;
use askama::Template;
use pk_pharmacometrics::simulation::illustrate;
use pk_runtime::log::{Event, NodeUpdate, Record};
use pk_schemas::{Origin, PkModel};

use crate::{Axis, Source, plot};
use pk_nodes::study::words::{self, joined};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    title: String,
    sources: &'a [Source],
}

pub(crate) fn html(sources: &[Source]) -> Result<String> {
    Ok(Page { title: joined(sources.iter().map(Source::title), ", "), sources }.render()?)
}

/// The SVG of the typical curve, and what it rests on.
struct Curve {
    svg: String,
    notes: String,
}

fn curve(model: &PkModel) -> Result<Curve> {
    let simulation = illustrate(model)?;
    // Only a logarithmic axis shows several phases at once.
    let axis = if model.compartments == Some(1) { Axis::Linear } else { Axis::Logarithmic };
    Ok(Curve {
        svg: plot(&simulation, &simulation.regimen, &[], axis),
        notes: simulation.notes.join(" "),
    })
}

/// The time and a sentence for each event that a reader would ask about. `history` has them all.
fn trail(source: &Source) -> Vec<(String, String)> {
    let entry = |Record { at, event, .. }: &Record| {
        let what = match event {
            Event::Started(started) => {
                let by = started.by.iter().map(|person| format!(" by {person}"));
                let fork = started.origin.iter().map(|origin| {
                    format!(
                        ", as a fork of thread {} at checkpoint {}",
                        origin.thread, origin.checkpoint
                    )
                });
                format!("Started{}", by.chain(fork).collect::<String>())
            }
            Event::Checkpoint(checkpoint) => {
                let nodes =
                    checkpoint.updates.iter().filter(|update| &*update.node != NodeUpdate::INPUT);
                Some(joined(nodes.map(|update| update.writer()), ", "))
                    .filter(|nodes| !nodes.is_empty())?
                    + " finished"
            }
            Event::Asked(asked) => {
                format!("Question {} was asked, showing the draft {}", asked.id, asked.digest)
            }
            Event::Answered(answered) => format!(
                "{} answered question {}: {}",
                answered.by,
                answered.ask,
                answered.answer.text()
            ),
            Event::Failed { error, .. } => format!("Failed: {error}"),
            Event::Resumed { .. } => "Resumed".to_owned(),
            Event::Cancelled { by } => format!("Cancelled by {by}"),
            Event::Finished { .. } => format!("Ended as {}", source.log.status()),
            _ => return None,
        };
        Some((at.strftime("%Y-%m-%d %H:%M:%S").to_string(), what))
    };
    source.log.records().iter().filter_map(entry).collect()
}
