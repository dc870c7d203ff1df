//! `pk-agent doctor`

use anyhow::Result;
use pk_config::Settings;
use pk_graph_builder::Resources;
use pk_llm_provider::{Diagnosis, Health};
use pk_runtime::store::AskFilter;
use pk_terminal::{Options, Terminal, output};

/// A broken part is a finding, so the command itself succeeds whenever it can report.
pub async fn run(options: &Options) -> Result<()> {
    let findings = match options.settings() {
        Ok(settings) => examine(options, &settings).await,
        Err(error) => vec![verdict("settings", Err(error))],
    };
    for diagnosis in findings {
        if options.json {
            output::json(&diagnosis)?;
            continue;
        }
        let health = match diagnosis.health {
            Health::Good => "ok",
            Health::Warning => "note",
            Health::Broken => "BROKEN",
        };
        output::text(format!("{health:<6}  {}: {}", diagnosis.subject, diagnosis.finding))?;
        if let Some(remedy) = diagnosis.remedy {
            output::text(format!("{:6}  To mend: {remedy}", ""))?;
        }
    }
    Ok(())
}

async fn examine(options: &Options, settings: &Settings) -> Vec<Diagnosis> {
    let mut findings = vec![verdict("store", store(options).await)];
    match Resources::new(settings) {
        Ok(resources) => findings.extend(resources.gateway.diagnose().await),
        Err(error) => findings.push(verdict("prompts", Err(error))),
    }
    let search = settings.search().map(|search| pk_tools::Search::new(search).name().to_owned());
    let no_account = || "no account, so posts go to a file".to_owned();
    let bluesky =
        settings.bluesky().map(|account| account.map_or_else(no_account, |a| a.to_string()));
    findings.push(verdict("search", search.map_err(Into::into)));
    findings.push(verdict("bluesky", bluesky.map_err(Into::into)));
    findings.extend(pk_fitting::diagnose(&settings.fitting()));
    findings
}

async fn store(options: &Options) -> Result<String> {
    let terminal = Terminal::open(&options.without_model()).await?;
    let waiting =
        terminal.store.asks(AskFilter { open: true, ..AskFilter::default() }).await?.len();
    Ok(format!("{}; questions waiting: {waiting}", terminal.settings.store()?))
}

fn verdict(subject: &str, checked: Result<String>) -> Diagnosis {
    let (health, finding) = match checked {
        Ok(finding) => (Health::Good, finding),
        Err(error) => (Health::Broken, format!("{error:#}")),
    };
    Diagnosis { subject: subject.to_owned(), health, finding, remedy: None }
}
