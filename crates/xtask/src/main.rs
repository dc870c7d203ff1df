//! Chores of this workspace.

mod dist;
mod new_lesson;
mod notices;
mod programs;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;

/// Chores of this workspace.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Chore {
    /// Create a working example crate in examples/
    NewLesson {
        /// Such as dose_check. It gets the next free number, unless it starts with one
        name: String,
    },
    /// Build pk-agent for this system, and pack it into an archive in target/dist/
    Dist {
        /// Pack this build of pk-agent instead of making one
        #[arg(long, value_name = "FILE")]
        binary: Option<PathBuf>,
    },
}

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).context("no workspace")?;
    match Chore::parse() {
        Chore::NewLesson { name } => {
            let lesson = new_lesson::new_lesson(&root.join("examples"), &name)?;
            println!("Created examples/{lesson}. Its README.md says how to add a node.");
            println!("Run it with: cargo run --bin {lesson}");
        }
        Chore::Dist { binary } => println!("{}", dist::dist(root, binary)?.display()),
    }
    Ok(())
}
