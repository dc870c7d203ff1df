//! `pk-agent fit`

#[derive(clap::Args)]
pub struct Arguments {}

pub async fn run(_: Arguments, _: &pk_terminal::Options) -> anyhow::Result<()> {
    anyhow::bail!("this command is not available yet")
}
