//! Working through many papers: on all cores, in a fixed amount of memory, past any bad file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use futures::{StreamExt, stream};
use pk_documents::Format;
use pk_terminal::AlreadyReported;
use walkdir::{DirEntry, WalkDir};

use crate::fetch;

/// Papers in flight for each core, so that cores stay busy while some wait for a model or the disk.
const PAPERS_PER_CORE: usize = 4;

/// The files named, and the papers in the folders named, with their subfolders.
pub fn papers_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut papers = Vec::new();
    for path in paths.iter().flat_map(|path| expand_wildcards(path)) {
        if !path.is_dir() {
            papers.push(path);
            continue;
        }
        let before = papers.len();
        let entries = WalkDir::new(&path).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry)) {
            match entry {
                Ok(entry)
                    if entry.file_type().is_file()
                        && Format::from_extension(entry.path()).is_some() =>
                {
                    papers.push(entry.into_path());
                }
                // Trying to read it gives the error its own line among the results.
                Err(error) if error.loop_ancestor().is_none() => {
                    papers.extend(error.path().map(PathBuf::from))
                }
                _ => {}
            }
        }
        ensure!(
            papers.len() > before,
            "{} holds no PDF, Word, XML, HTML, Markdown or text file",
            path.display()
        );
    }
    let mut seen = HashSet::new();
    papers.retain(|path| seen.insert(path.clone()));
    Ok(papers)
}

/// Windows' shells pass `*.pdf` on as it is. As there, case is ignored and brackets are plain text.
fn expand_wildcards(path: &Path) -> Vec<PathBuf> {
    let typed = path.to_str().filter(|text| text.contains(['*', '?']) && !path.exists());
    let options = glob::MatchOptions { case_sensitive: false, ..Default::default() };
    let found = typed.and_then(|text| glob::glob_with(&text.replace('[', "[[]"), options).ok());
    let matches: Vec<_> = found.into_iter().flatten().flatten().collect();
    if matches.is_empty() { vec![path.to_owned()] } else { matches }
}

/// Refuses a missing file that was meant as something else, such as a link, and says so.
pub fn refuse_if_no_path(path: &Path) -> Result<()> {
    let typed = path.to_string_lossy().to_lowercase();
    if let Ok(false) | Err(_) = path.try_exists() {
        ensure!(
            !["http:", "https:", "doi:", "10."].iter().any(|start| typed.starts_with(start)),
            "cannot read {}: there is no such file, and links and DOIs are not followed. Save the \
             paper as a file, or give `extract` its id in PubMed Central, such as PMC1234567",
            path.display()
        );
        ensure!(!typed.contains(['*', '?']), "no file matches {}", path.display());
        ensure!(
            fetch::id_in(path).is_none(),
            "there is no file {}, and only `extract` fetches a paper by its id",
            path.display()
        );
    }
    Ok(())
}

/// Also what browsers and Word leave beside a paper: a saved page's parts, and lock files.
fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let saved_page = |page: &str| {
        ["html", "htm"]
            .iter()
            .any(|end| entry.path().with_file_name(format!("{page}.{end}")).exists())
    };
    name.starts_with('.')
        || name.starts_with("~$")
        || name.strip_suffix("_files").is_some_and(saved_page)
}

/// Does `work` on each paper, and hands the results to `report` in the order given.
/// `report` says whether the paper went well. If one did not, the batch ends in failure.
pub async fn for_each<Work, T>(
    papers: Vec<PathBuf>,
    work: impl Fn(PathBuf) -> Work,
    mut report: impl FnMut(&Path, Result<T>) -> Result<bool>,
) -> Result<()>
where
    Work: Future<Output = Result<T>> + Send + 'static,
    T: Send + 'static,
{
    let in_flight = PAPERS_PER_CORE * std::thread::available_parallelism().map_or(1, usize::from);
    let bar = pk_terminal::bar(papers.len(), "papers");
    let start = |path: PathBuf| {
        let task = tokio::spawn(work(path.clone()));
        async move { (path, task.await) }
    };
    let (mut results, mut all_well) = (stream::iter(papers).map(start).buffered(in_flight), true);
    while let Some((path, result)) = results.next().await {
        all_well &= report(&path, result.unwrap_or_else(|panic| Err(panic.into())))?;
        bar.inc(1);
    }
    if all_well { Ok(()) } else { Err(AlreadyReported.into()) }
}
