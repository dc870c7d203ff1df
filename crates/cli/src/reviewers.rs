//! `pk-agent reviewers`

use anyhow::{Result, ensure};
use pk_runtime::Store;
use pk_runtime::store::reviewers::{self, CredentialFilter, CredentialKind};
use pk_terminal::{Options, Terminal, output};
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List every live token, session and link [default]
    List,
    /// Print a link that logs a reviewer's browser in, once and within a day
    Link {
        /// The name for the record. Use the person's system user name, if they also use commands
        name: String,
        /// Where the desk is
        #[arg(long, default_value_t = format!("http://127.0.0.1:{}", pk_server::DEFAULT_PORT))]
        url: String,
    },
    /// Print a new token for a reviewer's scripts. It cannot be shown again
    #[command(alias = "add")]
    Token {
        /// The name for the record
        name: String,
    },
    /// End all of a reviewer's tokens, sessions and links
    Revoke {
        /// The reviewer
        name: String,
    },
    /// Take answers only from a logged-in reviewer who did not start the thread, for good
    RequireSecondPerson,
}

pub async fn run(Arguments { command }: Arguments, options: &Options) -> Result<()> {
    let terminal = Terminal::open(&options.without_model()).await?;
    let store = &*terminal.store;
    let lines = match command.unwrap_or(Command::List) {
        Command::List => list(store).await?,
        Command::Link { name, url } => {
            let secret = reviewers::issue(store, &name, CredentialKind::Link).await?;
            let link = pk_server::login_link(&url, &secret);
            vec![(json!({ "reviewer": name, "link": link }), link)]
        }
        Command::Token { name } => {
            let token = reviewers::issue(store, &name, CredentialKind::Token).await?;
            vec![(json!({ "reviewer": name, "token": token }), token)]
        }
        Command::Revoke { name } => {
            let count = reviewers::revoke(store, &name).await?;
            ensure!(
                count > 0,
                "{name} has no token, session or link: see `{}`",
                terminal.suggest("reviewers")
            );
            vec![(
                json!({ "reviewer": name, "revoked": count }),
                format!("{name} can log in no more."),
            )]
        }
        Command::RequireSecondPerson => {
            store.require_second_person().await?;
            vec![(json!({ "requires_second_person": true }), SECOND_PERSON.to_owned())]
        }
    };
    for (json, text) in lines {
        if terminal.json { output::json(&json) } else { output::text(text) }?;
    }
    Ok(())
}

const SECOND_PERSON: &str =
    "This store takes answers only from a logged-in reviewer who did not start the thread.";

/// Each line as JSON and as text.
async fn list(store: &dyn Store) -> Result<Vec<(Value, String)>> {
    let mut credentials = store.credentials(CredentialFilter::All).await?;
    credentials.retain(|credential| credential.is_live());
    credentials.sort_by_key(|credential| (credential.reviewer.to_lowercase(), credential.issued));
    if credentials.is_empty() {
        output::note("Nobody can log in. `pk-agent serve` prints a first link.");
    }
    if store.requires_second_person().await? {
        output::note(SECOND_PERSON);
    }
    let lines = credentials.into_iter().map(|credential| {
        let (reviewer, kind, issued) = (credential.reviewer, credential.kind, credential.issued);
        let text =
            format!("{reviewer:<20}  {:<8}  since {}", kind.to_string(), issued.strftime("%F"));
        (json!({ "reviewer": reviewer, "kind": kind, "issued": issued }), text)
    });
    Ok(lines.collect())
}
