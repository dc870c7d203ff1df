//! A thread as a model file, a table or a report. The command and the web server both call this.
//!
//! ```
//! use pk_export::{Drafts, Format, Source, export};
//! use pk_runtime::log::Log;
//! # use pk_nodes::study::{Deps, Paper, Study};
//! # #[tokio::main] async fn main() -> anyhow::Result<()> {
//! # let (deps, store) = (Deps::built_in(), pk_runtime::MemoryStore::shared());
//! # let graph = pk_graph_builder::extract(deps.clone(), store.clone())?;
//! # let thread = graph.invoke(Study::new(Paper::sample(&*store).await?, &deps)).await?.thread;
//!
//! let log = Log::load(&*store, thread).await?;
//! let source = Source::new(&*store, log, Drafts::Allowed, "pk-agent").await?;
//! let table = String::from_utf8(export(&[source], Format::Csv)?)?;
//! assert!(table.contains("Drugamab,DRAFT,parameter,CL,0.35,L/h"));
//! # Ok(()) }
//! ```

mod advice;
mod plot;
mod report;
mod source;
mod table;

use std::str::FromStr;

use anyhow::{Result, anyhow, bail};
use pk_pharmacometrics::write::{self, NonmemData};
use pk_pharmacometrics::{LinearModel, Refusal};
use pk_schemas::PkModel;
pub use plot::{Axis, plot};
pub use source::{Drafts, Source};

/// What an export is written as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// An R function for nlmixr2 and rxode2.
    Nlmixr2,
    /// A NONMEM control stream.
    Nonmem,
    /// A table with a row for each value.
    Csv,
    /// The same table for Excel.
    Xlsx,
    /// The same table as a list of objects.
    Json,
    /// A report that needs no other file.
    Html,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 6] =
        [Self::Nlmixr2, Self::Nonmem, Self::Csv, Self::Xlsx, Self::Json, Self::Html];

    /// Its name in a command or an address.
    pub fn name(self) -> &'static str {
        self.names().0
    }

    /// How a file's name usually ends, without the dot.
    pub fn extension(self) -> &'static str {
        self.names().1
    }

    /// What else people call it.
    pub fn aliases(self) -> &'static [&'static str] {
        match self {
            Self::Nlmixr2 => &["R", "rxode2"],
            Self::Nonmem => &["mod", "ctl"],
            _ => &[],
        }
    }

    /// Its `Content-Type`.
    pub fn media_type(self) -> &'static str {
        self.names().2
    }

    fn names(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Nlmixr2 => ("nlmixr2", "R", "text/plain; charset=utf-8"),
            Self::Nonmem => ("nonmem", "mod", "text/plain; charset=utf-8"),
            Self::Csv => ("csv", "csv", "text/csv; charset=utf-8"),
            Self::Xlsx => (
                "xlsx",
                "xlsx",
                "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
            ),
            Self::Json => ("json", "json", "application/json"),
            Self::Html => ("html", "html", "text/html; charset=utf-8"),
        }
    }
}

/// Reads a format's name or its extension, in any letter case.
impl FromStr for Format {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_meant = |format: &Self| {
            let mut names = format.aliases().iter().copied().chain([format.name()]);
            names.any(|name| name.eq_ignore_ascii_case(text))
        };
        let unknown = || anyhow!("the formats are {}", Self::ALL.map(Self::name).join(", "));
        Self::ALL.into_iter().find(is_meant).ok_or_else(unknown)
    }
}

/// The contents of the file. A table or a report takes many threads, and a model file one.
///
/// Every error is a refusal, written for the person who asked.
pub fn export(sources: &[Source], format: Format) -> Result<Vec<u8>> {
    match (format, sources) {
        (Format::Csv, _) => table::csv(sources),
        (Format::Xlsx, _) => table::xlsx(sources),
        (Format::Json, _) => table::json(sources),
        (Format::Html, _) => Ok(report::html(sources)?.into_bytes()),
        (Format::Nlmixr2, [source]) => {
            Ok(write::nlmixr2(&runnable(source, LinearModel::for_nlmixr2)?, &source.remarks())
                .into_bytes())
        }
        (Format::Nonmem, [source]) => {
            let model = runnable(source, LinearModel::new)?;
            Ok(write::nonmem(&model, &NonmemData::usual(&model), &source.remarks()).into_bytes())
        }
        (Format::Nlmixr2 | Format::Nonmem, _) => {
            bail!("a model file holds one model: export one thread at a time")
        }
    }
}

fn runnable(
    source: &Source,
    make: fn(&PkModel) -> Result<LinearModel, Refusal>,
) -> Result<LinearModel> {
    make(source.model()?).map_err(|refusal| source.advise(&refusal))
}
