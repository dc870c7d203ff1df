//! The start and end of a program: logging, Ctrl-C, errors and the exit status.

mod logging;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches};

use crate::shell::program_name;
use crate::{Options, Terminal, output};

/// Ends a program with a failure status and no further message.
#[derive(Debug)]
pub struct AlreadyReported;

impl std::fmt::Display for AlreadyReported {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("see the messages above")
    }
}

impl std::error::Error for AlreadyReported {}

// A program's own arguments, beside the thread commands and the options of every command.
#[derive(clap::Parser)]
struct CommandLine<A: clap::Args, C: clap::Subcommand> {
    #[command(flatten)]
    arguments: A,
    #[command(subcommand)]
    command: Option<C>,
    #[command(flatten)]
    options: Options,
}

/// The whole `main` of a program with one workflow. It reads the command line, opens the terminal,
/// and runs `body`. `C` is usually [`ThreadCommand`](crate::ThreadCommand).
pub fn program<A: clap::Args, C: clap::Subcommand>(
    body: impl AsyncFnOnce(Terminal, A, Option<C>) -> Result<()>,
) -> ExitCode {
    // The flattened parts each set the first line of `--help`, and the program's own must win.
    let about = A::augment_args(clap::Command::new("")).get_about().cloned().unwrap_or_default();
    let matches = CommandLine::<A, C>::command().about(about).get_matches();
    let CommandLine { arguments, command, options } =
        CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    main(async { body(Terminal::open(&options).await?, arguments, command).await })
}

/// Runs a program to its exit status. `PK_AGENT_LOG=debug` shows more than warnings.
pub fn main(program: impl Future<Output = Result<()>>) -> ExitCode {
    let _logging = logging::start();

    // Ctrl-C drops the program instead of killing it, so its threads are free to resume at once.
    let until_interrupted = async {
        tokio::select! {
            biased;
            Ok(()) = tokio::signal::ctrl_c() => None,
            result = program => Some(result),
        }
    };
    let ended = tokio::runtime::Runtime::new().map(|runtime| runtime.block_on(until_interrupted));
    match ended.unwrap_or_else(|error| Some(Err(error.into()))) {
        Some(Ok(())) => ExitCode::SUCCESS,
        Some(Err(error)) if error.is::<AlreadyReported>() => ExitCode::FAILURE,
        // The reader has seen enough, as with `| head`. The work is unfinished, so it is no success.
        Some(Err(error)) if error.downcast_ref().is_some_and(is_broken_pipe) => ExitCode::from(141),
        Some(Err(error)) => {
            output::note(format!("error: {error:#}"));
            ExitCode::FAILURE
        }
        None => {
            output::note(format!(
                "\nStopped, with nothing lost. See `{} threads`.",
                program_name()
            ));
            ExitCode::from(130)
        }
    }
}

fn is_broken_pipe(error: &io::Error) -> bool {
    error.kind() == ErrorKind::BrokenPipe
}
