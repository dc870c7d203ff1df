//! What an analysis came to. Code writes it, and every number in it is from a fit's own output.

use std::path::PathBuf;
use std::{fmt, fs};

use pk_nodes::library;
use pk_runtime::Fatal;
use pk_runtime::prelude::*;

use super::prepare::{Contents, MOST_WARNINGS};
use super::state::AnalysisUpdate;
use super::{Analysis, Attempt, Deps, Task};
use crate::Planner;
use crate::engine::Fit;

/// How many of the last lines of a failed script's errors are shown.
const ERROR_LINES: usize = 8;

pub(super) async fn report(ctx: Ctx<Deps>, analysis: Arc<Analysis>) -> Result<AnalysisUpdate> {
    let last = analysis.attempts.last().context("no script has run")?;
    let report = write_report(&ctx, &analysis)?;
    let files = Vec::from_iter(analysis.task.data.iter().map(|stored| &*stored.file));
    let entry = library::Analysis {
        task: format!("{} ({})", analysis.task_carried_out(), files.join(", ")),
        summary: last.fits.first().map_or_else(|| last.stdout.clone(), Fit::to_string),
        from_patient_data: analysis.privacy.holds_patient_data(),
    };
    library::add(&ctx, entry)?;
    Ok(Analysis::update().fit(last.fits.first().cloned()).report(report))
}

/// The thread fails, so that nothing downstream takes it for a result. Its report is still written.
pub(super) async fn give_up(ctx: Ctx<Deps>, analysis: Arc<Analysis>) -> Result<AnalysisUpdate> {
    write_report(&ctx, &analysis)?;
    let why = analysis.stopped.as_deref().unwrap_or_default();
    bail!(Fatal(format!(
        "the analysis is not done: {why}. Start again, or fork it from before a script"
    )))
}

fn write_report(ctx: &Ctx<Deps>, analysis: &Analysis) -> Result<String> {
    let mut report =
        format!("# Analysis {}\n\n{}\n", ctx.thread(), indented(&analysis.to_string()));
    if let Some(last) = analysis.attempts.last() {
        for file in last.images() {
            report += &format!("\n![{file}]({}/{file})\n", last.folder);
        }
        report += &format!("\n## The last script\n\n{}\n", indented(&last.plan.script));
    }
    report += "\n## Data\n";
    for stored in &analysis.task.data {
        report +=
            &format!("\n{}\n", indented(&format!("{}\nSHA-256 {}", stored.file, stored.sha256)));
    }
    fs::create_dir_all(&analysis.folder)?;
    fs::write(report_path(analysis, &ctx.thread().to_string()), &report)?;
    Ok(report)
}

/// A fork shares the folder of its original, whose report it must not replace.
fn report_path(Analysis { folder, .. }: &Analysis, thread: &str) -> PathBuf {
    let is_own = folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(thread));
    folder.join(if is_own { "report.md".to_owned() } else { format!("report-{thread}.md") })
}

/// Sets text apart, so that it can pose neither as our own words nor as Markdown.
pub(super) fn indented(text: &str) -> String {
    let lines = text.trim_end().lines().flat_map(|line| line.split('\r'));
    Vec::from_iter(lines.map(|line| format!("    {line}").trim_end().to_owned())).join("\n")
}

impl Attempt {
    /// Only those whose names cannot break out of a link.
    fn images(&self) -> impl Iterator<Item = &str> {
        let is_plain = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
        let names = self.files.iter().map(|stored| &*stored.file).filter(is_plain);
        names.filter(|name| name.ends_with(".svg") || name.ends_with(".png"))
    }

    /// Why it was not enough, with the end of its errors.
    pub(super) fn fault(&self) -> Option<String> {
        let shortfall = self.shortfall()?.replace('\n', " ");
        Some(format!("{shortfall}\n{}", self.last_errors()).trim_end().to_owned())
    }

    fn last_errors(&self) -> String {
        let lines = Vec::from_iter(self.stderr.lines().filter(|_| !self.ending.is_success()));
        indented(&lines[lines.len().saturating_sub(ERROR_LINES)..].join("\n"))
    }

    fn results(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.last_errors().is_empty() {
            writeln!(f, "\nThe end of its errors\n{}", self.last_errors())?;
        }
        let Some((best, others)) = self.fits.split_first() else {
            let printed = if self.stdout.is_empty() { "(nothing)" } else { &self.stdout };
            return writeln!(f, "\nWhat it printed\n{}", indented(printed));
        };
        writeln!(f, "\n{best}")?;
        for other in others {
            let is_misleading = other.converged && !other.is_comparable_with(best);
            let caveat = if is_misleading {
                " (by another method or on other rows, so not comparable)"
            } else {
                ""
            };
            writeln!(f, "{}{caveat}", other.headline())?;
        }
        Ok(())
    }
}

impl Analysis {
    /// The built-in planner does what it always does, whatever the words say.
    fn task_carried_out(&self) -> &str {
        if self.planner == Planner::BuiltIn { Task::USUAL } else { self.task.title() }
    }
}

impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Task        {}", self.task_carried_out())?;
        if self.task_carried_out() != self.task.title() {
            writeln!(f, "Not read    \"{}\", since no language model is set", self.task.title())?;
        }
        for file in self.setup.iter().flat_map(|setup| &setup.data) {
            let name = &file.stored.file;
            match &file.contents {
                Contents::Fault(fault) => writeln!(f, "Data        {name}: {fault}")?,
                Contents::Summary(summary) => {
                    writeln!(f, "Data        {name}: {}", summary.counts())?;
                    for warning in summary.warnings().take(MOST_WARNINGS) {
                        writeln!(f, "Warning     {warning}")?;
                    }
                }
            }
        }
        // With nobody asked, this is the only place where the planner's choices are seen.
        if let (Planner::BuiltIn, true, [first, ..]) =
            (self.planner, self.task.unattended, &self.attempts[..])
        {
            writeln!(f, "Plan        {}", first.plan.reasoning)?;
        }
        for (number, Attempt { plan, folder, ending, .. }) in (1..).zip(&self.attempts) {
            let edited = plan.edited_by.as_ref().map(|by| format!(" and {by}")).unwrap_or_default();
            let unattended = if self.task.unattended { ", unattended" } else { "" };
            writeln!(
                f,
                "Script {number:<4} by {}{edited}{unattended}, in {folder}, {ending}",
                plan.author
            )?;
        }
        if let Some(last) = self.attempts.last() {
            last.results(f)?;
        }
        writeln!(f)?;
        if let Some(conclusion) = &self.conclusion {
            let caveat =
                if self.planner == Planner::BuiltIn { "" } else { " (the planner's own words)" };
            writeln!(f, "Conclusion  {}{caveat}", conclusion.replace('\n', " "))?;
        }
        if let Some(why) = &self.stopped {
            writeln!(f, "NOT DONE    {}", why.replace('\n', " "))?;
        }
        if self.planner != Planner::BuiltIn {
            writeln!(f, "Planner     {}", self.usage.credit(self.planner == Planner::Scripted))?;
        }
        if self.setup.is_some() {
            writeln!(f, "Folder      {}", self.folder.display())?;
        }
        Ok(())
    }
}
