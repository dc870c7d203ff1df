//! The node where a person reads a script before it runs.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use pk_runtime::StoredFile;
use pk_runtime::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::report::indented;
use super::state::{AnalysisUpdate, Remark};
use super::{Analysis, Attempt, Deps, Plan};
use crate::Planner;
use crate::job::{Launch, Limits, Sandbox};

/// How a script will be run. An approval holds for these terms only.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// What a sandbox lets it read, beside the system's programs and the data.
    pub folders: Vec<PathBuf>,
    /// What confines it.
    pub sandbox: Sandbox,
    /// When it is stopped.
    pub limits: Limits,
}

impl Terms {
    pub(super) fn of(launch: &Launch) -> Self {
        let Launch { command, folders, sandbox, limits, .. } = launch.clone();
        Self { command, folders, sandbox, limits }
    }

    /// An approval holds for the very terms that were shown. With none asked, any sandbox will do.
    pub(super) fn allow(&self, now: &Self, unattended: bool) -> bool {
        if unattended { now.is_confined() } else { self == now }
    }

    fn is_confined(&self) -> bool {
        matches!(self.sandbox, Sandbox::Bubblewrap { .. })
    }
}

impl fmt::Display for Terms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Command  {}", self.command.join(" "))?;
        if self.is_confined() {
            let folders = Vec::from_iter(self.folders.iter().map(|path| path.to_string_lossy()));
            writeln!(f, "Reads    the data, the system's programs, and {}", folders.join(", "))?;
        }
        let Limits { minutes, memory_mb, output_mb } = self.limits;
        writeln!(f, "Safety   {}", self.sandbox)?;
        write!(f, "Limits   {minutes} minutes, {output_mb} MB of output")?;
        if cfg!(target_os = "linux") {
            write!(f, ", {memory_mb} MB of memory")?;
        }
        Ok(())
    }
}

/// What the person is shown. Their answer holds for exactly this script, on exactly these data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptReview {
    /// Which script of the analysis it is, from 1.
    pub number: usize,
    /// The name that it will be saved under.
    pub file: String,
    /// The script, and where it came from.
    #[serde(flatten)]
    pub plan: Plan,
    /// The script that ran last.
    pub previous: Option<String>,
    /// Why that one was not enough, with the end of its errors.
    pub fault: Option<String>,
    /// What it can read.
    pub data: Vec<StoredFile>,
    /// How it will be run.
    pub terms: Terms,
    /// A copy for the person to change in their own editor.
    pub draft: PathBuf,
    /// Whether the planner can read a comment.
    pub takes_comments: bool,
}

/// The answer to a [`ScriptReview`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub enum ScriptDecision {
    /// Run it.
    Approve,
    /// Change it.
    Edit {
        /// The whole script to run. Skip this to use the copy that you changed and saved.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        script: Option<String>,
        /// Why.
        reason: String,
    },
    /// Have the planner write another.
    SendBack {
        /// What to do differently.
        reason: String,
    },
    /// End the analysis.
    Reject {
        /// Why.
        reason: String,
    },
}

impl Question for ScriptReview {
    const KIND: &'static str = "script_review";
    type Answer = ScriptDecision;

    fn check(&self, decision: &ScriptDecision) -> Result<(), String> {
        match decision {
            ScriptDecision::Edit { script: Some(script), .. } if script.trim().is_empty() => {
                Err("the script is empty".into())
            }
            ScriptDecision::SendBack { .. } if !self.takes_comments => {
                Err("the built-in planner cannot read a comment, so edit the script instead".into())
            }
            _ => Ok(()),
        }
    }

    fn text(&self) -> Option<String> {
        let Plan { script, reasoning, author, edited_by, .. } = &self.plan;
        let edited = edited_by.as_ref().map(|by| format!(", edited by {by}")).unwrap_or_default();
        Some(format!(
            "Script {number}, by {author}{edited}\n\n{script}\n\n{fault}{changes}\
             Why      {reasoning}\n\
             {terms}\n\
             To edit  Change and save {draft} before you answer. You then see it again.",
            number = self.number,
            fault = self
                .fault
                .as_ref()
                .map(|fault| format!("Needed because {fault}\n\n"))
                .unwrap_or_default(),
            changes = self
                .previous
                .as_ref()
                .map(|previous| changes(previous, script))
                .unwrap_or_default(),
            script = indented(script),
            reasoning = reasoning.replace('\n', " "),
            terms = self.terms,
            draft = self.draft.display(),
        ))
    }
}

/// The lines that went and came, if they are few enough to be a help.
fn changes(before: &str, after: &str) -> String {
    const MOST_LINES: usize = 20;
    let only_in = |one: &str, other: &str, mark: char| {
        let other: HashSet<_> = other.lines().collect();
        let lines = one.lines().filter(|line| !other.contains(line));
        Vec::from_iter(lines.map(|line| format!("{mark} {}", line.trim())))
    };
    match [only_in(before, after, '-'), only_in(after, before, '+')].concat() {
        lines if lines.is_empty() || lines.len() > MOST_LINES => String::new(),
        lines => format!("Lines that went and came\n{}\n\n", indented(&lines.join("\n"))),
    }
}

/// The ways out of [`review`].
#[derive(Route, Clone, Copy)]
pub(super) enum Verdict {
    Approved,
    /// The copy was changed, so the question is asked again about that.
    Edited,
    SentBack,
    Rejected,
}

pub(super) async fn review(
    ctx: Ctx<Deps>,
    analysis: Arc<Analysis>,
) -> Result<(AnalysisUpdate, Verdict)> {
    let (update, plan, setup) = (Analysis::update(), analysis.next_plan()?, analysis.setup()?);
    if analysis.task.unattended {
        return Ok((update, Verdict::Approved));
    }
    let file = analysis.task.engine.script_file();
    let question = ScriptReview {
        number: analysis.attempts.len() + 1,
        file: file.to_owned(),
        plan: plan.clone(),
        previous: analysis.attempts.last().map(|attempt| attempt.plan.script.clone()),
        fault: analysis.attempts.last().and_then(Attempt::fault),
        data: setup.data.iter().map(|file| file.stored.clone()).collect(),
        terms: setup.terms.clone(),
        draft: analysis.folder.join(format!("next-{file}")),
        takes_comments: analysis.planner != Planner::BuiltIn,
    };
    let draft = &question.draft;
    // In a step, so that it does not overwrite the person's changes when the node runs again.
    ctx.step("write the copy", || async {
        fs::create_dir_all(&analysis.folder)?;
        Ok(fs::write(draft, format!("{}\n", plan.script.trim_end()))?)
    })
    .await?;
    let reply = ctx.ask("review", &question).await?;
    let changed =
        ctx.step("read the copy", || async { Ok(take_changes(draft, &plan.script)) }).await?;

    let edited = |script| Plan { script, edited_by: Some(reply.by.clone()), ..plan.clone() };
    Ok(match (reply.answer, changed) {
        (ScriptDecision::Edit { script: Some(script), .. }, _) => {
            (update.plan(edited(script)), Verdict::Approved)
        }
        // Even after "approve": whoever changed the copy does not expect the original to run.
        (ScriptDecision::Approve | ScriptDecision::Edit { .. }, Some(script)) => {
            ctx.progress("The copy was changed, so here is the script as it now is.").await;
            (update.plan(edited(script)), Verdict::Edited)
        }
        (ScriptDecision::Edit { .. }, None) => {
            ctx.progress(format!("{} is unchanged: was it saved?", draft.display())).await;
            (update, Verdict::Edited)
        }
        (ScriptDecision::Approve, None) => (update, Verdict::Approved),
        (ScriptDecision::SendBack { reason }, _) => {
            let text = format!("I sent this script back:\n{}\n\nMy reason: {reason}", plan.script);
            let remark = Remark { after: analysis.attempts.len(), by: Some(reply.by), text };
            (update.remarks([remark]), Verdict::SentBack)
        }
        (ScriptDecision::Reject { reason }, _) => (
            update.stopped(format!("{} rejected the script: {reason}", reply.by)),
            Verdict::Rejected,
        ),
    })
}

/// Removes the copy, and gives its text if that is not the script any more.
fn take_changes(draft: &Path, script: &str) -> Option<String> {
    let text = encoding_rs::UTF_8.decode(&fs::read(draft).ok()?).0.replace("\r\n", "\n");
    let _ = fs::remove_file(draft);
    (!text.trim().is_empty() && text.trim() != script.replace("\r\n", "\n").trim()).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_approval_holds_only_for_the_terms_that_it_shows() {
        let shown = Terms {
            command: vec!["/opt/R/Rscript".into()],
            folders: vec!["/opt/library".into()],
            sandbox: Sandbox::Bubblewrap { program: "bwrap".into() },
            limits: Limits { minutes: 1.0, memory_mb: 1, output_mb: 1 },
        };
        assert!(shown.to_string().contains("/opt/library") && shown.allow(&shown, false));
        for changed in [
            Terms { command: vec!["other".into()], ..shown.clone() },
            Terms { folders: vec!["/home".into()], ..shown.clone() },
            Terms { limits: Limits { minutes: 2.0, ..shown.limits }, ..shown.clone() },
        ] {
            assert!(!shown.allow(&changed, false) && shown.allow(&changed, true), "{changed}");
        }
        let open = Terms { sandbox: Sandbox::None { why: "it is gone".into() }, ..shown.clone() };
        assert!(!shown.allow(&open, false) && !shown.allow(&open, true));
    }
}
