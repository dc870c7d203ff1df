//! Files that a thread keeps in its store, so that it never needs the originals again.

use std::path::{Path, PathBuf};

use anyhow::ensure;
use pk_runtime::prelude::*;
use pk_runtime::{Store, StoredFile};

use crate::data::read_file;

/// What is taken from a folder. Settings, keys and stores have other endings.
const DATA_ENDINGS: &str = "csv tsv txt dat dta prn tab xlsx xls xpt sas7bdat rds rdata";
const MOST_FILES: usize = 50;

/// Keeps a data file, or the data files that lie directly in a folder.
///
/// Whoever can read the store can then read them, so ask first if it is shared.
pub async fn store_data(store: &dyn Store, path: &Path) -> Result<Vec<StoredFile>> {
    let cannot_read = |path: &Path| format!("cannot read {}", path.display());
    let paths = match path.is_dir() {
        true => data_files_in(path).with_context(|| cannot_read(path))?,
        false => vec![path.to_owned()],
    };
    let mut files = Vec::new();
    for path in paths {
        let bytes = read_file(&path).with_context(|| cannot_read(&path))?;
        files.push(StoredFile::put(store, &path.to_string_lossy(), bytes).await?);
    }
    Ok(files)
}

/// Simulated, for the lessons: single intravenous doses of Drugamab.
pub async fn store_sample(store: &dyn Store) -> Result<StoredFile> {
    let text = include_str!("../../../data/sample_study.csv");
    StoredFile::put(store, "sample_study.csv", text.as_bytes()).await
}

fn data_files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let ending = name.rsplit('.').next().unwrap_or_default();
        // Excel keeps a `~$` file beside each open workbook.
        let is_hidden = name.starts_with(['.', '~']);
        if !is_hidden && DATA_ENDINGS.split(' ').any(|known| known == ending) && path.is_file() {
            paths.push(path);
        }
    }
    ensure!(!paths.is_empty(), "none of its files ends in one of: {DATA_ENDINGS}");
    ensure!(paths.len() <= MOST_FILES, "it has more than {MOST_FILES} data files");
    paths.sort();
    Ok(paths)
}
