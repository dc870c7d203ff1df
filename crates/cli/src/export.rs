//! `pk-agent export`

use std::collections::HashSet;
use std::io::{IsTerminal, Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use futures::{StreamExt, TryStreamExt, stream};
use pk_export::{Drafts, Format, Source, export};
use pk_nodes::library;
use pk_nodes::study::Paper;
use pk_runtime::Digest;
use pk_runtime::log::Log;
use pk_runtime::store::StoreError;
use pk_terminal::{Options, Terminal, output};
use serde_json::{Value, json};

/// So that threads are decoded while others are read.
const LOADS_AT_ONCE: usize = 8;

#[derive(clap::Args)]
pub struct Arguments {
    /// The threads' ids, or their first digits. A model file takes one
    #[arg(required_unless_present = "library", value_name = "THREAD")]
    threads: Vec<String>,
    /// Also take every model in the library, or those that have these words
    #[arg(long, value_name = "WORD", num_args = 0..)]
    library: Option<Vec<String>>,
    /// The format [default: by the ending of --out]
    #[arg(long, value_name = "FORMAT", required_unless_present = "out")]
    #[arg(ignore_case = true, value_parser = formats())]
    to: Option<Format>,
    /// Write this file instead of printing
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Export a draft that nobody has approved, marked as one
    #[arg(long)]
    draft: bool,
}

fn formats() -> impl TypedValueParser<Value = Format> {
    let named = |format: Format| PossibleValue::new(format.name()).aliases(format.aliases());
    PossibleValuesParser::new(Format::ALL.map(named)).try_map(|name| name.parse::<Format>())
}

pub async fn run(
    Arguments { threads, library, to, out, draft }: Arguments,
    options: &Options,
) -> Result<()> {
    let ending = out.as_deref().and_then(Path::extension).unwrap_or_default().to_string_lossy();
    let format = to.map_or_else(|| ending.parse(), Ok).context("name a format with --to")?;
    ensure!(
        format == Format::Xlsx || !ending.eq_ignore_ascii_case("xlsx"),
        "a file named .xlsx must be a workbook: leave out --to, or name the file .{}",
        format.extension()
    );
    let is_readable =
        format != Format::Xlsx || out.is_some() || !(options.json || stdout().is_terminal());
    ensure!(is_readable, "a workbook cannot be printed: add --out FILE.xlsx");

    let terminal = Terminal::open_existing(&options.without_model()).await?;
    let loads = stream::iter(&threads).map(|thread| load(&terminal, thread, draft));
    let mut sources: Vec<_> = loads.buffered(LOADS_AT_ONCE).try_collect().await?;
    if let Some(words) = library {
        sources.extend(in_library(&terminal, &words.join(" ")).await?);
    }
    let mut seen = HashSet::new();
    sources.retain(|source| seen.insert(source.thread()));
    let contents = export(&sources, format)?;
    if let Some(path) = &out {
        let there = path.is_file().then(|| Paper::read(path)).transpose()?.map(Digest::of);
        ensure!(
            sources.iter().all(|source| Some(source.paper().sha256) != there),
            "{} is the paper itself: name another file",
            path.display()
        );
        output::file(path, |file| file.write_all(&contents))?;
    }
    if terminal.json {
        let text = out.is_none().then(|| String::from_utf8_lossy(&contents));
        let (threads, out): (Vec<_>, _) =
            (sources.iter().map(provenance).collect(), out.map(|path| path.display().to_string()));
        return Ok(output::json(
            &json!({ "format": format.name(), "out": out, "text": text, "threads": threads }),
        )?);
    }
    match (out, format) {
        (Some(_), _) => {}
        (None, Format::Xlsx) => stdout().write_all(&contents)?,
        (None, _) => output::verbatim(&String::from_utf8_lossy(&contents))?,
    }
    sources.iter().flat_map(Source::provenance).for_each(output::note);
    Ok(())
}

/// The verified thread whose id starts with `prefix`.
pub async fn load(terminal: &Terminal, prefix: &str, allow_draft: bool) -> Result<Source> {
    let drafts = if allow_draft { Drafts::Allowed } else { Drafts::Refused };
    Source::new(&*terminal.store, terminal.load(prefix).await?, drafts, &terminal.suggest("")).await
}

/// The threads of the library's models, oldest first.
async fn in_library(terminal: &Terminal, query: &str) -> Result<Vec<Source>> {
    let found = library::search(&*terminal.store, query, usize::MAX).await?.into_iter().rev();
    let models = found.filter_map(|found| Some((found.thread, found.entry.into_model()?)));
    let start = |(thread, approved)| {
        let (store, program) = (terminal.store.clone(), terminal.suggest(""));
        tokio::spawn(async move {
            let log = Log::load(&*store, thread).await?;
            let source = Source::new(&*store, log, Drafts::Refused, &program).await;
            anyhow::Ok((approved, source))
        })
    };
    let (mut loads, mut sources) =
        (stream::iter(models).map(start).buffered(LOADS_AT_ONCE), Vec::new());
    while let Some(loaded) = loads.try_next().await? {
        let (approved, source) = loaded?;
        match source {
            Ok(source) => sources.push(source),
            // A store that fails must not leave a table that looks whole.
            Err(error) if error.is::<StoreError>() || error.is::<pk_runtime::Error>() => {
                return Err(error);
            }
            // A workflow of the user's own may approve models that it does not keep as a study.
            Err(error) => output::note(format!("{} is left out: {error}", approved.paper.file)),
        }
    }
    let why = terminal.why_not_found(format!("`{}` lists them.", terminal.suggest("library")));
    ensure!(!sources.is_empty(), "no approved model was found.{why}");
    Ok(sources)
}

/// What `--json` says about the thread behind a result.
pub fn provenance(source: &Source) -> Value {
    json!({
        "thread": source.thread(),
        "digest": source.digest(),
        "draft": source.approval().is_none(),
        "approval": source.approval(),
        "caveats": source.caveats(),
        "superseded": source.superseded(),
        "simplifications": source.model().map_or(&[][..], |model| &model.simplifications),
    })
}
