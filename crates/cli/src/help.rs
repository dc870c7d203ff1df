//! What `--help` says beyond the flags, and the shells' completions.

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;
use pk_terminal::output;

const FIRST_STEPS: &str = "\
First steps:
  pk-agent extract paper.pdf           read a paper, and review its draft
  pk-agent export THREAD --to nonmem   use the model that you approved

A THREAD is the record of one paper or analysis, and an ASK is a question that it has for you.
`threads` and `inbox` list their ids.";

const EDITS: &str = r#"Changes to a paper's model:
  --set "CL=0.4 L/h"              a parameter, with its unit; CL/F marks it as apparent
  --set "CL=rival 1"              another value that the paper gives
  --set ka=misread                the paper has no such parameter; none leaves a real one out
  --set compartments=2            likewise drug, route and apparent
  --set "IIV.CL=0.09 variance"    variability, as variance, sd or cv%
  --set cv=log_normal             the paper's formula for CV%, or approximate
  --set "residual.proportional=20 cv%"
  --set "CL.EGFR=power 0.67 at 100"
  --set simplify=maturation       leave out a part that cannot be exported

`export THREAD --draft --to nonmem` lists the changes that a model file still needs."#;

/// The command, with its examples.
pub fn with_examples(command: Command) -> Command {
    command.after_help(FIRST_STEPS).mut_subcommand("edit", |edit| edit.after_help(EDITS))
}

#[derive(clap::Args)]
#[command(after_help = "\
Put the line for your shell in its start-up file:
  bash         eval \"$(pk-agent completions bash)\"
  zsh          source <(pk-agent completions zsh)
  fish         pk-agent completions fish | source
  PowerShell   pk-agent completions powershell | Out-String | Invoke-Expression")]
pub struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn completions(Completions { shell }: Completions, mut command: Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, env!("CARGO_PKG_NAME"), &mut script);
    // For bash, clap_complete spells a name with a hyphen in two ways, which then never match.
    Ok(output::verbatim(&String::from_utf8(script)?.replace("pk__subcmd__agent", "pk__agent"))?)
}
