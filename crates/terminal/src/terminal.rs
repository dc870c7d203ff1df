//! Running a thread in front of a person: its progress, its questions, and where it ends up.

use std::io::{IsTerminal, stderr, stdin};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use inquire::InquireError;
use pk_config::{Settings, StoreLocation};
use pk_runtime::log::{Asked, Log};
use pk_runtime::{
    Actor, Error, Graph, MemoryStore, Outcome, Run, SharedStore, Status, ThreadId, Workflow,
};
use serde_json::{Value, json};

use crate::{AlreadyReported, Options, form, output, progress, quoted, shell};

/// The workflows that a program can run. A single [`Graph`] is such a set.
pub trait Workflows {
    /// The workflow with this name, if the program has it.
    fn find(&self, name: &str) -> Result<Option<Arc<dyn Workflow>>>;

    /// The names of all of them.
    fn names(&self) -> Vec<String>;

    /// The only workflow whose threads are listed, or nothing to list the whole store.
    fn listed(&self) -> Option<String> {
        None
    }

    /// A sentence for `show`, if a later thread has overruled this one's result.
    fn superseded(&self, _log: &Log) -> impl Future<Output = Result<Option<String>>> {
        async { Ok(None) }
    }
}

impl<S: pk_runtime::State> Workflows for Graph<S>
where
    Self: Workflow,
{
    fn find(&self, name: &str) -> Result<Option<Arc<dyn Workflow>>> {
        Ok((name == self.name()).then(|| Arc::new(self.clone()) as Arc<dyn Workflow>))
    }

    fn names(&self) -> Vec<String> {
        vec![self.name().to_owned()]
    }

    fn listed(&self) -> Option<String> {
        Some(self.name().to_owned())
    }
}

/// One run of a program: its settings, its store, and the person at the keyboard.
pub struct Terminal {
    /// What was configured.
    pub settings: Settings,
    /// Where the threads are.
    pub store: SharedStore,
    /// The system's user. The record says that this name was not authenticated.
    pub user: Actor,
    /// Whether results are printed as JSON.
    pub json: bool,
    /// How to reach the same store again, for the commands that are suggested.
    again: String,
    /// The store's file, if there is none yet and [`store`](Self::store) stands in for it.
    missing: Option<PathBuf>,
    pub(crate) on_cancel: fn(&Log) -> Result<()>,
}

impl Terminal {
    /// Loads the settings and opens the store, which is created if need be.
    pub async fn open(options: &Options) -> Result<Self> {
        let settings = options.settings()?;
        let store = options.open_store(&settings).await?;
        Ok(Self::new(options, settings, store))
    }

    /// For a command that adds nothing to an empty store, so that a mistyped path creates none.
    pub async fn open_existing(options: &Options) -> Result<Self> {
        let settings = options.settings()?;
        if let StoreLocation::Sqlite(path) = settings.store()?
            && let Ok(false) = path.try_exists()
        {
            let missing = Some(path.to_owned());
            return Ok(Self { missing, ..Self::new(options, settings, MemoryStore::shared()) });
        }
        let store = options.open_store(&settings).await?;
        Ok(Self::new(options, settings, store))
    }

    fn new(options: &Options, settings: Settings, store: SharedStore) -> Self {
        if let Some(hint) = settings.hint() {
            output::note(hint);
        }
        let user = Actor::unverified(whoami::username().unwrap_or_else(|_| "unknown user".into()));
        let (json, again) = (options.json, shell::program_with(options));
        Self { settings, store, user, json, again, missing: None, on_cancel: |_| Ok(()) }
    }

    /// What to add when nothing was found: `advice`, unless the store itself is not there.
    pub fn why_not_found(&self, advice: impl std::fmt::Display) -> String {
        match &self.missing {
            Some(path) => format!(" There is no store at {} yet.", path.display()),
            None => format!(" {advice}").trim_end().to_owned(),
        }
    }

    /// Has `cancel` also stop what a thread left running outside this process, such as a job.
    pub fn on_cancel(self, on_cancel: fn(&Log) -> Result<()>) -> Self {
        Self { on_cancel, ..self }
    }

    /// Whether there is someone to answer a prompt.
    pub fn is_interactive(&self) -> bool {
        !self.json && stdin().is_terminal() && stderr().is_terminal()
    }

    /// How to run another command on the same store: `pk-agent inbox`.
    pub fn suggest(&self, command: impl std::fmt::Display) -> String {
        format!("{} {command}", self.again)
    }

    /// Runs a thread and prints where it ends up. On a terminal its questions are asked at once.
    /// Otherwise, or if the person leaves, they wait in the inbox.
    pub async fn run<S: 'static>(&self, workflow: &dyn Workflow, run: Run<S>) -> Result<()> {
        let thread = self.advance(run.untyped()).await?;
        self.attend(workflow, thread).await
    }

    /// Asks a stored thread's questions, if someone is there, and prints where it ends up.
    pub async fn attend(&self, workflow: &dyn Workflow, thread: ThreadId) -> Result<()> {
        let mut log = Log::load(&*self.store, thread).await?;
        while self.is_interactive()
            && log.status() == Status::Waiting
            && let Some(asked) = log.open_questions().first()
        {
            if !self.interview(workflow, asked).await? {
                output::note(format!(
                    "The question waits. Come back with: {}",
                    self.suggest(format!("answer {}", asked.id))
                ));
                return Ok(());
            }
            log = Log::load(&*self.store, thread).await?;
        }
        self.show(workflow, &log)?;
        if log.status() == Status::Failed { Err(AlreadyReported.into()) } else { Ok(()) }
    }

    /// Shows one question and prompts until an answer is accepted. False if the person leaves it.
    pub(crate) async fn interview(&self, workflow: &dyn Workflow, asked: &Asked) -> Result<bool> {
        let schema =
            workflow.answer_schema(asked).context("this program does not know the question")?;
        output::note(question_text(workflow, asked));
        output::note("");
        loop {
            let answer = match tokio::task::block_in_place(|| form::fill(schema.as_value())) {
                Err(InquireError::OperationCanceled | InquireError::OperationInterrupted) => {
                    return Ok(false);
                }
                answer => answer?,
            };
            match self.advance(workflow.answer(asked.id, &answer, self.user.clone())).await {
                Err(error @ Error::BadAnswer(_)) => output::note(error),
                advanced => return Ok(advanced.map(|_| true)?),
            }
        }
    }

    /// A thread that fails is a result to be shown. Only a refusal is an error.
    pub(crate) async fn advance(&self, run: Run<()>) -> Result<ThreadId, Error> {
        match progress::follow(run.by(self.user.clone())).await {
            Ok(Outcome { thread, .. }) | Err(Error::Failed { thread, .. }) => Ok(thread),
            Err(error) => Err(error),
        }
    }

    /// Prints a thread as it stands, and what can be done next.
    pub fn show(&self, workflow: &dyn Workflow, log: &Log) -> Result<()> {
        self.show_with(workflow, log, None)
    }

    pub(crate) fn show_with(
        &self,
        workflow: &dyn Workflow,
        log: &Log,
        superseded: Option<String>,
    ) -> Result<()> {
        if self.json {
            let mut line = Self::to_json(workflow, log)?;
            if let Some(sentence) = superseded {
                line["superseded"] = sentence.into();
            }
            return Ok(output::json(&line)?);
        }
        let (thread, status, questions) = (log.thread(), log.status(), log.open_questions());
        let texts: Vec<_> = questions.iter().map(|asked| question_text(workflow, asked)).collect();
        let body = if texts.is_empty() { workflow.present(log)?.text } else { texts.join("\n\n") };
        output::text(format!("{}\n\n{}", body.trim_end(), standing(log)))?;
        superseded.map(output::text).transpose()?;
        if status.is_over() {
            output::text(format!("Its digest, to keep for `verify`: {}", log.digest()))?;
        }
        if let Some(error) = log.failure() {
            output::note(format!("error: {error}"));
        }
        if matches!(status, Status::Failed | Status::Interrupted) {
            output::note(format!(
                "To go on from there: {}",
                self.suggest(format!("resume {thread}"))
            ));
        }
        for asked in &questions {
            output::note(self.ways_to_answer(workflow, asked));
        }
        Ok(())
    }

    /// A thread as `--json` prints it: its state's fields, and where it stands.
    pub fn to_json(workflow: &dyn Workflow, log: &Log) -> Result<Value> {
        let questions = log.open_questions();
        let question =
            |asked: &Asked| json!({ "ask": asked.id, "kind": asked.kind, "task": asked.task });
        let mut line = match workflow.present(log)?.json {
            state @ Value::Object(_) => state,
            state => json!({ "state": state }),
        };
        line["thread"] = json!(log.thread());
        line["workflow"] = json!(workflow.name());
        line["status"] = json!(log.status());
        line["ask"] = json!(questions.first().map(|asked| asked.id));
        line["asks"] = questions.iter().map(question).collect();
        line["error"] = json!(log.failure());
        line["digest"] = json!(log.digest());
        Ok(line)
    }

    fn ways_to_answer(&self, workflow: &dyn Workflow, asked: &Asked) -> String {
        let (ask, schema) = (asked.id, workflow.answer_schema(asked).unwrap_or_default());
        let names = form::choice_names(schema.as_value());
        let way = |(index, example): (usize, String)| match names.get(index).map(String::as_str) {
            Some("approve") if !example.contains(',') => format!("approve {ask}"),
            Some("edit") if example.contains("\"set\"") => {
                format!("edit {ask} --set \"NAME=VALUE\" --reason TEXT")
            }
            Some("reject") if example.contains("\"reason\"") => {
                format!("reject {ask} --reason TEXT")
            }
            Some("send_back") if example.contains("\"reason\"") => {
                format!("send-back {ask} --reason TEXT")
            }
            _ => format!("answer {ask} {}", quoted(&example)),
        };
        let ways = form::examples(schema.as_value()).into_iter().enumerate().map(way);
        let ways =
            ways.chain([format!("answer {ask}")]).map(|way| format!("\n  {}", self.suggest(way)));
        format!("Answer with one of these. The last prompts you.{}", ways.collect::<String>())
    }
}

pub(crate) fn standing(log: &Log) -> String {
    let verb = if log.status() == Status::Failed { "has" } else { "is" };
    format!("Thread {} {verb} {}.", log.thread(), log.status())
}

/// A question's own text, or else its prompt and its other fields.
pub fn question_text(workflow: &dyn Workflow, asked: &Asked) -> String {
    let listed = || match asked.shown.decode().unwrap_or_default() {
        Value::Object(mut fields) => {
            let prompt =
                fields.remove("prompt").and_then(|prompt| prompt.as_str().map(String::from));
            let field = |(name, value): (String, Value)| match value {
                Value::String(text) => format!("  {name:<10}  {text}"),
                value => format!("  {name:<10}  {value}"),
            };
            prompt.into_iter().chain(fields.into_iter().map(field)).collect::<Vec<_>>().join("\n")
        }
        Value::String(text) => text,
        value => value.to_string(),
    };
    workflow.question_text(asked).unwrap_or_else(listed).trim_end().to_owned()
}
