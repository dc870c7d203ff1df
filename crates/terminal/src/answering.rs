//! Giving an answer from the command line, and seeing its thread on.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use pk_runtime::log::Log;
use pk_runtime::store::{find_ask, find_thread};
use pk_runtime::{Error, Status, ThreadId, Workflow};
use serde_json::{Value, json};

use crate::commands::workflow_of;
use crate::{Terminal, Workflows, form};

impl Terminal {
    pub(crate) async fn answer(
        &self,
        workflows: &impl Workflows,
        prefix: &str,
        answer: Option<Value>,
    ) -> Result<()> {
        let ask = match find_ask(&*self.store, prefix).await {
            Err(Error::UnknownQuestion(_)) if find_thread(&*self.store, prefix).await.is_ok() => {
                bail!(
                    "{prefix} is a thread, and an answer needs the id of its question: see `{}`",
                    self.suggest("inbox")
                )
            }
            Err(unknown @ Error::UnknownQuestion(_)) => {
                bail!("{unknown}.{}", self.where_listed("inbox"))
            }
            found => found?,
        };
        let log = Log::load(&*self.store, ask.thread).await?;
        let workflow = workflow_of(workflows, &log)?;
        let Some(asked) = log.open_questions().into_iter().find(|asked| asked.id == ask.id) else {
            return Err(log
                .why_closed(ask.id)
                .unwrap_or(Error::UnknownQuestion(ask.id.to_string()))
                .into());
        };
        let schema = workflow.answer_schema(&asked).unwrap_or_default().to_value();
        match answer {
            Some(mut answer) => {
                if schema["type"] == "boolean" && answer == json!({ "decision": "approve" }) {
                    answer = true.into();
                }
                match self.advance(workflow.answer(ask.id, &answer, self.user.clone())).await {
                    Err(error @ Error::BadAnswer(_)) if !is_a_known_decision(&answer, &schema) => {
                        bail!("{error}. It takes {}", form::examples(&schema).join(" or "))
                    }
                    advanced => advanced?,
                };
            }
            None if !self.is_interactive() => {
                bail!(
                    "there is no terminal to prompt on: give {}",
                    form::examples(&schema).join(" or ")
                )
            }
            None if self.interview(&*workflow, &asked).await? => {}
            None => return Ok(()),
        }
        if Log::load(&*self.store, ask.thread).await?.status() == Status::Running {
            // A live holder will use the answer itself, and a dead one never will.
            match self.resume_when_free(&*workflow, ask.thread).await {
                Ok(()) | Err(Error::Busy(_)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        self.attend(&*workflow, ask.thread).await
    }

    /// A process that was killed keeps its threads until its lease runs out, so this waits that long.
    pub(crate) async fn resume_when_free(
        &self,
        workflow: &dyn Workflow,
        thread: ThreadId,
    ) -> Result<(), Error> {
        let began = Instant::now();
        loop {
            match self.advance(workflow.resume(thread)).await {
                Err(Error::Busy(_)) if began.elapsed() <= self.store.lease_time() => {
                    tokio::time::sleep(Duration::from_millis(200)).await;
                }
                resumed => return resumed.map(drop),
            }
        }
    }
}

fn is_a_known_decision(answer: &Value, schema: &Value) -> bool {
    form::choice_names(schema).iter().any(|name| answer["decision"] == **name)
}
