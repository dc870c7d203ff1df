//! Running other programs.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Runs a command to its end, and gives its standard output.
pub fn run(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {name}"))?;
    ensure!(output.status.success(), "{name} ended with {}: see above", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs cargo in the workspace, with the versions of `Cargo.lock`.
pub fn cargo(root: &Path, arguments: &[&str]) -> Result<String> {
    let mut cargo = Command::new(env!("CARGO"));
    // `cargo run` describes this package in variables that some build scripts watch, so passing
    // them on would cause needless rebuilds.
    for (name, _) in env::vars_os() {
        let starts_with = |prefix| name.to_string_lossy().starts_with(prefix);
        if starts_with("CARGO_PKG_") || starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(&name);
        }
    }
    run(cargo.current_dir(root).args(arguments).arg("--locked"))
}
