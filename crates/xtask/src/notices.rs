//! The licences of the libraries that are compiled into the command.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use crate::programs::cargo;

const INTRODUCTION: &str = "\
pk-agent contains Rust's standard library (MIT OR Apache-2.0) and the libraries listed here.
None has been changed, and the source of each is at its address. Their licence files follow.
A library that comes with no such file is under the standard text of the licence that it names.
";

/// The notices for this system's build, given the output of `cargo metadata`.
pub fn of_pk_agent(root: &Path, metadata: &Value) -> Result<String> {
    // Unlike the metadata, the tree leaves out what only tests and other packages need.
    let tree = cargo(root, &["tree", "--package=pk-agent", "--edges=normal", "--prefix=none"])?;
    let packages = metadata["packages"].as_array().context("cargo listed no packages")?;
    let is_used = |package: &&Value| {
        let (name, is_ours) = (name(package) + " ", package["source"].is_null());
        !is_ours && tree.lines().any(|line| format!("{line} ").starts_with(&name))
    };
    notices(packages.iter().filter(is_used))
}

/// Lists the packages, and then each distinct licence text once, under the files that hold it.
fn notices<'a>(packages: impl Iterator<Item = &'a Value>) -> Result<String> {
    let mut list = String::new();
    let mut files_by_text = BTreeMap::<_, BTreeSet<_>>::new();
    for package in packages {
        let field = |key| package[key].as_str().unwrap_or_default();
        list +=
            &format!("{}\n    {}\n    {}\n", name(package), field("license"), field("repository"));
        let authors = package["authors"].as_array().into_iter().flatten().filter_map(Value::as_str);
        list.extend(authors.map(|author| format!("    by {author}\n")));

        // Fonts and C code that a package bundles have their own licences, deeper down.
        let folder =
            Path::new(field("manifest_path")).parent().context("a package has no folder")?;
        for entry in WalkDir::new(folder).into_iter().filter_entry(is_shipped) {
            let path = entry?.into_path();
            if is_licence(&path) {
                let text = String::from_utf8_lossy(&fs::read(&path)?).trim().to_owned();
                let file = format!("{}: {}\n", name(package), path.strip_prefix(folder)?.display());
                files_by_text.entry(text).or_default().insert(file);
            }
        }
    }
    let rule = "=".repeat(80);
    let section =
        |(text, files)| format!("\n{rule}\n{}{rule}\n\n{text}\n", String::from_iter(files));
    Ok(format!(
        "{INTRODUCTION}\n{list}{}",
        String::from_iter(files_by_text.into_iter().map(section))
    ))
}

/// As `cargo tree` prints it.
fn name(package: &Value) -> String {
    ["name", "version"].map(|key| package[key].as_str().unwrap_or_default()).join(" v")
}

fn is_shipped(entry: &DirEntry) -> bool {
    !matches!(entry.file_name().to_str(), Some("tests" | "benches" | "examples" | ".github"))
}

fn is_licence(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = ["license", "licence", "copying", "copyright", "notice"];
    words.iter().any(|word| name.contains(word)) && !name.ends_with(".rs") && path.is_file()
}

#[test]
fn bundled_licences_are_found_and_shared_ones_printed_once() -> Result<()> {
    let registry = tempfile::tempdir()?;
    for (file, text) in [
        ("one/LICENSE", "Shared terms."),
        ("two/LICENSE-MIT", "Shared terms.\n"),
        ("two/fonts/Licence.txt", "Font terms."),
        ("two/src/notice.rs", "Code."),
    ] {
        let path = registry.path().join(file);
        fs::create_dir_all(path.parent().unwrap())?;
        fs::write(path, text)?;
    }
    let packages = ["one", "two"].map(|name| {
        let manifest = registry.path().join(name).join("Cargo.toml");
        serde_json::json!({ "name": name, "version": "1.0.0", "manifest_path": manifest })
    });
    let notices = notices(packages.iter())?;
    assert!(notices.contains("one v1.0.0: LICENSE\ntwo v1.0.0: LICENSE-MIT\n"), "{notices}");
    let counts =
        ["Shared terms.", "Font terms.", "Code."].map(|text| notices.matches(text).count());
    assert_eq!(counts, [1, 1, 0]);
    Ok(())
}
