//! The archive that users download: the command, its manual, completions and licences.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::notices;
use crate::programs::{cargo, run};

const COPIED: [&str; 6] = ["README.md", "CHANGELOG.md", "LICENSE", ".env.example", "docs", "data"];

/// Each shell, and the file name that it looks for.
const COMPLETIONS: [(&str, &str); 5] = [
    ("bash", "pk-agent.bash"),
    ("elvish", "pk-agent.elv"),
    ("fish", "pk-agent.fish"),
    ("powershell", "_pk-agent.ps1"),
    ("zsh", "_pk-agent"),
];

/// Writes the archive and its checksum, and gives the archive's path.
pub fn dist(root: &Path, binary: Option<PathBuf>) -> Result<PathBuf> {
    let system = run(Command::new("rustc").args(["--print", "host-tuple"]))?.trim().to_owned();
    let metadata = cargo(root, &["metadata", "--format-version=1", "--filter-platform", &system])?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let target = Path::new(metadata["target_directory"].as_str().context("no target folder")?);

    let program = format!("pk-agent{EXE_SUFFIX}");
    if binary.is_none() {
        cargo(root, &["build", "--release", "--package", "pk-agent"])?;
    }
    let binary = binary.unwrap_or_else(|| target.join("release").join(&program));

    let name = format!("pk-agent-{}-{system}", env!("CARGO_PKG_VERSION"));
    let out = target.join("dist");
    let folder = out.join(&name);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    copy(&binary, &folder.join(&program))?;
    for path in COPIED {
        for entry in WalkDir::new(root.join(path)) {
            let entry = entry?;
            if entry.file_type().is_file() {
                copy(entry.path(), &folder.join(entry.path().strip_prefix(root)?))?;
            }
        }
    }
    fs::create_dir(folder.join("completions"))?;
    for (shell, file) in COMPLETIONS {
        let script = run(Command::new(folder.join(&program)).args(["completions", shell]))?;
        fs::write(folder.join("completions").join(file), script)?;
    }
    fs::write(folder.join("THIRD-PARTY-NOTICES.txt"), notices::of_pk_agent(root, &metadata)?)?;
    pack(&out, &name)
}

fn copy(from: &Path, to: &Path) -> Result<u64> {
    to.parent().map(fs::create_dir_all).transpose()?;
    fs::copy(from, to).with_context(|| format!("cannot copy {}", from.display()))
}

/// Packs the folder `name` of `out`, and writes a checksum in the form that `sha256sum -c` reads.
fn pack(out: &Path, name: &str) -> Result<PathBuf> {
    // Windows' own tar writes zip files. The one that Git puts on the PATH does not.
    let (tar, archive) = match std::env::var_os("SystemRoot").filter(|_| cfg!(windows)) {
        Some(windows) => (Path::new(&windows).join(r"System32\tar.exe"), format!("{name}.zip")),
        None => ("tar".into(), format!("{name}.tar.gz")),
    };
    // Without the variable, macOS adds a `._` file beside each real one.
    run(Command::new(tar)
        .current_dir(out)
        .env("COPYFILE_DISABLE", "1")
        .args(["-acf", &archive, name]))?;

    let digest = hex::encode(Sha256::digest(fs::read(out.join(&archive))?));
    fs::write(out.join(format!("{archive}.sha256")), format!("{digest}  {archive}\n"))?;
    Ok(out.join(archive))
}
