//! The second gate, and the act. The question is inside the tool, so no caller can leave it out.

use std::path::PathBuf;

use pk_config::BlueskyAccount;
use pk_runtime::prelude::*;
use pk_tools::bluesky::{Post, Session, Stamp};
use serde_json::json;

use super::{Deps, Ending, Publication, PublicationUpdate};
use crate::{Ran, Tool};

#[derive(Route)]
pub(super) enum Confirmation {
    Given,
    Denied,
}

pub(super) async fn publish(
    ctx: Ctx<Deps>,
    publication: Arc<Publication>,
) -> Result<(PublicationUpdate, Confirmation)> {
    let post = publication.post.clone().context("no post has been approved")?;
    let file = publication.folder.join(format!("post-{}.txt", ctx.thread()));
    let account = ctx.deps().account.clone()?;
    keep_to_one_account(&ctx, account.as_ref()).await?;
    let tool = tool(account, file)?;

    let mut update = Publication::update();
    Ok(match tool.run(&ctx, "publish", post).await? {
        Ran::Denied(reason) => (update.ending(Ending::Rejected(reason)), Confirmation::Denied),
        Ran::Done { output, edit } => {
            if let Some((post, _)) = edit {
                update = update.post(post);
            }
            (update.ending(output.map_err(anyhow::Error::msg)?), Confirmation::Given)
        }
    })
}

/// The first account that logs in is the thread's for good. Otherwise a thread that had posted, and
/// was killed before it could record that, could be resumed elsewhere and end as "not posted".
async fn keep_to_one_account(ctx: &Ctx<Deps>, account: Option<&BlueskyAccount>) -> Result<()> {
    let log_in = || async {
        let account = account.context("no account is set")?;
        Session::open(account).await?;
        Ok(account.to_string())
    };
    let first = match ctx.step("account", log_in).await {
        // An error is not recorded, so an account may still be set later.
        Err(_) if account.is_none() => return Ok(()),
        first => first?,
    };
    let is_same = account.is_some_and(|account| account.to_string() == first);
    anyhow::ensure!(is_same, "this thread posts as {first}: set that account again, and resume");
    Ok(())
}

fn tool(account: Option<BlueskyAccount>, file: PathBuf) -> Result<Tool<Post, Ending, Deps>> {
    // The question names the destination, so a yes to a file is never taken for a yes to Bluesky.
    let question = match &account {
        Some(account) => format!("Post this in public, as {account}? This is the last question."),
        None => format!("No Bluesky account is set. Write this to {}?", file.display()),
    };
    let act = move |ctx, call: String, post| {
        let (account, file) = (account.clone(), file.clone());
        async move {
            match account {
                Some(account) => send(&ctx, &call, &post, &account).await,
                None => save(&ctx, &call, &post, file).await,
            }
        }
    };
    Ok(Tool::acting("publish", "Publishes a post.", act)?
        .ask_first(move |_| Some(question.clone())))
}

async fn send(
    ctx: &Ctx<Deps>,
    call: &str,
    post: &Post,
    account: &BlueskyAccount,
) -> Result<Ending> {
    let session = Session::open(account).await?;
    // Recorded before anything is sent, so that every attempt sends the very same record.
    let stamp = ctx.step(&format!("{call} stamp"), || async { Ok(Stamp::now()) }).await?;
    let send = |_| async { Ok(Ending::Posted(session.publish(post, &stamp).await?)) };
    let intent = json!({ "account": session.did(), "post": post, "stamp": stamp });
    ctx.effect(call, &intent, send).idempotent().await
}

async fn save(ctx: &Ctx<Deps>, call: &str, post: &Post, file: PathBuf) -> Result<Ending> {
    let write = |_| async {
        let written = std::fs::write(&file, format!("{}\n", post.text()));
        written.with_context(|| format!("cannot write {}", file.display()))?;
        Ok(Ending::Saved(file.clone()))
    };
    ctx.effect(call, &json!({ "file": file.to_string_lossy(), "post": post }), write)
        .idempotent()
        .await
}
