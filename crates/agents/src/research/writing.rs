//! The two nodes that write. Neither can cite what was not retrieved.

use pk_llm_provider::Request;
use pk_prompts::Prompt;
use pk_runtime::prelude::*;
use serde_json::json;

use super::{Answer, Deps, Research, ResearchUpdate, Step};
use crate::{Spending, citations, text};

/// Reads the new sources into a note, which later prompts hold in their place.
pub(super) async fn summarise(ctx: Ctx<Deps>, research: Arc<Research>) -> Result<ResearchUpdate> {
    let Deps { model, prompts, .. } = ctx.deps();
    let request = request(&prompts.research_summary, &research);
    let accept = |note: &str| citations::cited(note, &research.sources).map(|_| note.to_owned());
    let caller = model.caller(&ctx, research.scripted, &research.privacy).streamed(true);
    let note = caller.checked("summary", &request, accept).await?;

    Ok(Research::update()
        .notes([note.value])
        .summarised(research.sources.len())
        .steps([Step::Summarised { sources: research.sources.len() - research.summarised }])
        .usage(Spending::of(&note.reply))
        .privacy(caller.privacy()))
}

pub(super) async fn answer(ctx: Ctx<Deps>, research: Arc<Research>) -> Result<ResearchUpdate> {
    let (Deps { model, prompts, .. }, sources) = (ctx.deps(), &research.sources);
    if sources.is_empty() {
        // A model would answer from memory, and that is not what was asked for.
        let text = "There is no answer, because no source was retrieved.".to_owned();
        return Ok(Research::update().answer(Answer { text, cited: Vec::new(), warning: None }));
    }
    let accept = |text: &str| {
        let cited = Vec::from_iter(citations::cited(text, sources)?);
        let warning = match cited.as_slice() {
            [] => Some("This answer cites no source, so nothing supports it.".to_owned()),
            cited => citations::doubts(text, cited.iter().map(|&index| &sources[index])),
        };
        Ok(Answer { text: text.trim().to_owned(), cited, warning })
    };
    let request = request(&prompts.research_answer, &research);
    let caller = model.caller(&ctx, research.scripted, &research.privacy);
    let answer = caller.checked("answer", &request, accept).await?;
    let update = Research::update().usage(Spending::of(&answer.reply)).privacy(caller.privacy());
    Ok(update.answer(answer.value))
}

/// The question, the notes, and the sources that the notes do not cover yet.
fn request(instructions: &Prompt, research: &Research) -> Request {
    let unread = research.sources.iter().enumerate().skip(research.summarised);
    let labelled = unread.map(|(index, source)| {
        let mut source = text::for_reading(source);
        source["label"] = citations::label(index).into();
        source
    });
    let sources: Vec<_> = labelled.collect();
    let material =
        json!({ "question": research.question, "notes": research.notes, "sources": sources });
    Request::new(material.to_string()).system(instructions.text())
}
