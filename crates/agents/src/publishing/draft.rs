//! The node that writes a draft.

use pk_llm_provider::Request;
use pk_runtime::prelude::*;
use pk_tools::Source;
use pk_tools::bluesky::Post;
use serde_json::json;

use super::{Deps, Publication, PublicationUpdate};
use crate::{Privacy, Spending, citations, text};

/// Models count characters badly, so they are asked for fewer than there is room for.
const SAFETY_MARGIN: usize = 30;

/// The characters that are left beside a source's link and the space before it.
pub(super) fn room_beside(source: &Source) -> usize {
    Post::MAX_LENGTH.saturating_sub(Post::length_of(&source.url) + 1)
}

pub(super) async fn draft(
    ctx: Ctx<Deps>,
    publication: Arc<Publication>,
) -> Result<PublicationUpdate> {
    let (Deps { model, instructions, .. }, source) = (ctx.deps(), publication.chosen()?);
    let sent_back = publication.drafts.iter().zip(&publication.comments);
    let sent_back =
        sent_back.map(|(draft, comment)| json!({ "draft": draft.text(), "comment": comment }));
    let brief = json!({
        "topic": publication.topic,
        "source": text::for_reading(source),
        "max_characters": room_beside(source).saturating_sub(SAFETY_MARGIN),
        "sent_back": sent_back.collect::<Vec<_>>(),
    });
    let request = Request::new(brief.to_string()).system(instructions.text());

    // Code adds the link, and a `Post` cannot be too long, so nobody approves what cannot be posted.
    let accept = |words: &str| {
        citations::cited(words, std::slice::from_ref(source))?;
        let words = Post::new(&words.replace(&source.url, ""))?;
        Post::new(&format!("{} {}", words.text(), source.url))
    };
    let caller = model.caller(&ctx, publication.scripted, &Privacy::default());
    let draft = caller.checked("draft", &request, accept).await?;
    Ok(Publication::update().drafts([draft.value]).usage(Spending::of(&draft.reply)))
}
