//! Signs of life on standard error. Bars and spinners appear only on a terminal.

use std::io::Write;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use pk_runtime::{Error, Outcome, Run, RunEvent};

use crate::output;

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// A bar over a known number of things. It disappears when dropped.
pub fn bar(length: usize, things: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {msg}, {eta} left")
        .expect("a valid template");
    let bar = ProgressBar::new(length as u64).with_style(style).with_message(things);
    BARS.add(bar.with_finish(ProgressFinish::AndClear))
}

/// Takes the bars off the screen while something is printed.
pub(crate) fn aside<T>(print: impl FnOnce() -> T) -> T {
    BARS.suspend(print)
}

fn spinner(message: String) -> ProgressBar {
    let spinner = BARS.add(ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear));
    if !spinner.is_hidden() {
        spinner.set_message(message);
        spinner.enable_steady_tick(Duration::from_millis(120));
    }
    spinner
}

/// Runs to the outcome, showing the node at work, its messages and a model's words as they come.
pub(crate) async fn follow(run: Run<()>) -> Result<Outcome<()>, Error> {
    let (mut events, mut working, mut mid_line) = (run.stream(), None, false);
    while let Some(event) = events.next().await {
        if !matches!(event, RunEvent::Token { .. }) && std::mem::take(&mut mid_line) {
            output::note("");
        }
        match event {
            RunEvent::NodeStarted { node, .. } => working = Some(spinner(node.into_owned())),
            RunEvent::Progress { message, .. } => output::note(message),
            RunEvent::Retrying { task, error } => {
                output::note(format!("{task} will try again: {error}"))
            }
            RunEvent::Token { text, .. } => {
                drop(working.take());
                let _ = write!(std::io::stderr(), "{}", output::harmless(&text));
                mid_line = true;
            }
            _ => {}
        }
    }
    if mid_line {
        output::note("");
    }
    drop(working);
    events.outcome().await
}
