//! The thread commands, which work the same for every workflow.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use pk_runtime::log::Log;
use pk_runtime::store::{ThreadInfo, find_ask, find_thread};
use pk_runtime::{Digest, Error, Status, ThreadId, Workflow, cancel};
use serde_json::json;

use crate::{Terminal, Workflows, history, output};

/// Add these to a program's own commands with `#[command(flatten)]`, or use them alone with
/// `#[command(subcommand)]`. An id may be cut short to any prefix that is unique.
#[derive(clap::Subcommand, Clone, Debug)]
#[command(about = None, long_about = None)]
pub enum ThreadCommand {
    /// List the questions that wait for an answer
    Inbox,
    /// Approve what a question shows
    Approve {
        /// The question's id, or its first digits
        ask: String,
    },
    /// Change a draft, and approve it as changed
    Edit {
        /// The question's id, or its first digits
        ask: String,
        /// A change, such as "CL=0.4 L/h". Repeat the flag for more
        #[arg(long, value_name = "NAME=VALUE")]
        set: Vec<String>,
        /// Use the model with this number instead of the first
        #[arg(long, value_name = "N")]
        choose: Option<usize>,
        /// Why, for the record
        #[arg(long)]
        reason: String,
    },
    /// Reject what a question shows
    Reject {
        /// The question's id, or its first digits
        ask: String,
        /// Why, for the record
        #[arg(long)]
        reason: String,
    },
    /// Have a draft made again, with your comment
    SendBack {
        /// The question's id, or its first digits
        ask: String,
        /// What should be done differently
        #[arg(long)]
        reason: String,
    },
    /// Answer any question, with JSON or at a prompt
    Answer {
        /// The question's id, or its first digits
        ask: String,
        /// The answer. Without it, you are prompted
        #[arg(value_name = "JSON", allow_negative_numbers = true)]
        answer: Option<String>,
    },
    /// List the threads, newest first
    Threads {
        /// List at most this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Show a thread as it stands
    Show {
        /// The thread's id, or its first digits
        thread: String,
    },
    /// Show a thread's audit trail: who did what, when, and why
    History {
        /// The thread's id, or its first digits
        thread: String,
        /// Also print each question as it was shown
        #[arg(long)]
        full: bool,
    },
    /// Go on with a thread that failed or was interrupted
    Resume {
        /// The thread's id, or its first digits
        thread: String,
    },
    /// Start a new thread from a checkpoint of another, as to review a model again
    Fork {
        /// The thread's id, or its first digits
        thread: String,
        /// The checkpoint's number, as `history` shows it [default: just before the last question]
        #[arg(long, value_name = "N")]
        at: Option<u64>,
    },
    /// End a thread for good, and withdraw its questions
    Cancel {
        /// The thread's id, or its first digits
        thread: String,
    },
    /// Check that the record has not been altered
    Verify {
        /// The thread's id, or its first digits [default: every thread]
        thread: Option<String>,
        /// A digest that was printed earlier, which the thread must still contain
        #[arg(long, requires = "thread")]
        digest: Option<Digest>,
    },
    /// Draw a workflow as a Mermaid flowchart
    Graph {
        /// The workflow's name
        workflow: Option<String>,
        /// Print an SVG image instead
        #[arg(long)]
        svg: bool,
        /// Write this file instead of printing; a name that ends in .svg implies --svg
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
}

impl ThreadCommand {
    /// Whether it may run nodes, and so needs the models.
    pub fn runs_nodes(&self) -> bool {
        use ThreadCommand::*;
        !matches!(
            self,
            Inbox
                | Threads { .. }
                | Show { .. }
                | History { .. }
                | Cancel { .. }
                | Verify { .. }
                | Graph { .. }
        )
    }
}

impl Terminal {
    /// Carries out a thread command.
    pub async fn command(&self, command: ThreadCommand, workflows: &impl Workflows) -> Result<()> {
        use ThreadCommand::*;
        let decide = async |ask: &str, decision| self.answer(workflows, ask, Some(decision)).await;
        match command {
            Inbox => self.inbox(workflows.listed()).await,
            Approve { ask } => decide(&ask, json!({ "decision": "approve" })).await,
            Edit { ask, set, choose, reason } => {
                let mut edit = json!({ "decision": "edit", "set": set, "reason": reason });
                if let Some(number) = choose {
                    edit["choose"] = number.into();
                }
                decide(&ask, edit).await
            }
            Reject { ask, reason } => {
                decide(&ask, json!({ "decision": "reject", "reason": reason })).await
            }
            SendBack { ask, reason } => {
                decide(&ask, json!({ "decision": "send_back", "reason": reason })).await
            }
            Answer { ask, answer } => {
                let not_json =
                    "the answer is not JSON: check the quotes, or leave it out to be prompted";
                let answer =
                    answer.as_deref().map(serde_json::from_str).transpose().context(not_json)?;
                self.answer(workflows, &ask, answer).await
            }
            Threads { limit } => self.threads(workflows.listed(), limit).await,
            Show { thread } => {
                let log = self.load(&thread).await?;
                let notice = workflows.superseded(&log).await?;
                self.show_with(&*workflow_of(workflows, &log)?, &log, notice)
            }
            History { thread, full } => {
                let log = self.load(&thread).await?;
                let workflow = full.then(|| workflow_of(workflows, &log)).transpose()?;
                history::print(&log, workflow.as_deref(), self.json)
            }
            Resume { thread } => {
                let log = self.load(&thread).await?;
                let workflow = workflow_of(workflows, &log)?;
                self.resume_when_free(&*workflow, log.thread()).await?;
                self.attend(&*workflow, log.thread()).await
            }
            Fork { thread, at } => {
                let log = self.load(&thread).await?;
                let workflow = workflow_of(workflows, &log)?;
                let (thread, at) = match at {
                    Some(at) => (log.thread(), at),
                    None => self.last_question(log).await?,
                };
                self.run(&*workflow, workflow.fork(thread, at)).await
            }
            Cancel { thread } => {
                let thread = self.find(&thread).await?.id;
                cancel(&*self.store, thread, self.user.clone()).await?;
                (self.on_cancel)(&Log::load(&*self.store, thread).await?)?;
                Ok(match self.json {
                    true => output::json(&json!({ "thread": thread, "status": Status::Cancelled })),
                    false => output::text(format!("Thread {thread} is cancelled.")),
                }?)
            }
            Verify { thread, digest } => self.verify(thread.as_deref(), digest).await,
            Graph { workflow, svg, out } => self.draw(workflows, workflow, svg, out),
        }
    }

    /// The verified log of the thread whose id starts with `prefix`.
    pub async fn load(&self, prefix: &str) -> Result<Log> {
        Ok(Log::load(&*self.store, self.find(prefix).await?.id).await?)
    }

    pub(crate) async fn find(&self, prefix: &str) -> Result<ThreadInfo> {
        match find_thread(&*self.store, prefix).await {
            Err(unknown @ Error::UnknownThread(_)) => match find_ask(&*self.store, prefix).await {
                Ok(ask) => bail!("{prefix} is a question, and its thread is {}", ask.thread),
                Err(_) => bail!("{unknown}.{}", self.where_listed("threads")),
            },
            found => Ok(found?),
        }
    }

    pub(crate) fn where_listed(&self, command: &str) -> String {
        self.why_not_found(format!("`{}` lists them.", self.suggest(command)))
    }

    /// The thread and checkpoint that asked last. A fork may have begun after its original's question.
    async fn last_question(&self, mut log: Log) -> Result<(ThreadId, u64)> {
        let history = self.suggest(format!("history {}", log.thread()));
        loop {
            if let Some(checkpoint) = log.checkpoint_of_last_question() {
                return Ok((log.thread(), checkpoint));
            }
            let Some(origin) = &log.started().origin else {
                bail!("this thread asked nothing: give --at with a checkpoint from `{history}`")
            };
            log = Log::load(&*self.store, origin.thread).await?;
        }
    }

    fn draw(
        &self,
        workflows: &impl Workflows,
        name: Option<String>,
        svg: bool,
        out: Option<PathBuf>,
    ) -> Result<()> {
        let workflow =
            name.or(workflows.listed()).map(|name| workflows.find(&name)).transpose()?.flatten();
        let workflow = workflow.with_context(|| {
            format!("name one of the workflows: {}", workflows.names().join(", "))
        })?;
        let svg = svg || out.as_ref().is_some_and(|path| output::has_ending(path, "svg"));
        let (format, picture) =
            if svg { ("svg", workflow.svg()) } else { ("mermaid", workflow.mermaid()) };
        if let Some(path) = out {
            return output::file(&path, |file| file.write_all(picture.as_bytes()));
        }
        Ok(match self.json {
            true => output::json(&json!({ "workflow": workflow.name(), format: picture })),
            false => output::verbatim(&picture),
        }?)
    }
}

pub(crate) fn workflow_of(workflows: &impl Workflows, log: &Log) -> Result<Arc<dyn Workflow>> {
    let (thread, name) = (log.thread(), &log.started().workflow);
    workflows.find(name)?.with_context(|| {
        format!("thread {thread} belongs to `{name}`: use the program that started it")
    })
}
