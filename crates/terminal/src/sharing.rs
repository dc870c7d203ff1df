//! Asking before a person's data go into a store that others can read.

use anyhow::{Result, ensure};
use inquire::Confirm;
use pk_config::StoreLocation;

use crate::Terminal;

/// For a program that stores a data set. Add it to the arguments with `#[command(flatten)]`.
#[derive(clap::Args, Clone, Copy, Debug)]
#[command(about = None, long_about = None)]
pub struct Sharing {
    /// Copy the data into a Postgres store, where others can read them, without asking first
    #[arg(long)]
    share_data: bool,
}

impl Sharing {
    /// Returns once the data may go into the terminal's store. With nobody to ask, that takes the flag.
    pub fn confirm(self, terminal: &Terminal) -> Result<()> {
        let store = terminal.settings.store()?;
        if self.share_data || matches!(store, StoreLocation::Sqlite(_)) {
            return Ok(());
        }
        let question = format!("Store the data set in {store}, where others can read it?");
        let ask = || Confirm::new(&question).with_default(false).prompt_skippable();
        ensure!(
            terminal.is_interactive() && tokio::task::block_in_place(ask)? == Some(true),
            "the data set was not copied into {store}, where others could read it: agree with \
             --share-data, or keep it on this machine with --store FILE"
        );
        Ok(())
    }
}
