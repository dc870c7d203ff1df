//! A new example crate, from the files in `template/`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

const TEMPLATE: [(&str, &str); 3] = [
    ("Cargo.toml", include_str!("../template/manifest.toml")),
    ("README.md", include_str!("../template/README.md")),
    ("src/main.rs", include_str!("../template/main.rs")),
];

/// Writes the lesson's folder, and gives its name.
pub fn new_lesson(examples: &Path, name: &str) -> Result<String> {
    let name = name.trim().to_lowercase().replace([' ', '-'], "_");
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    ensure!(
        is_plain && name.contains(char::is_alphabetic),
        "name the lesson with letters a to z, digits and `_`, such as dose_check"
    );

    let existing =
        fs::read_dir(examples)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let highest =
        existing.collect::<Result<Vec<_>>>()?.iter().filter_map(|name| number_of(name)).max();
    let lesson = match number_of(&name) {
        Some(_) => name,
        None => format!("{:02}_{name}", highest.unwrap_or(0) + 1),
    };
    let folder = examples.join(&lesson);
    ensure!(!folder.exists(), "examples/{lesson} exists already: choose another name");
    fs::create_dir(&folder).with_context(|| format!("cannot create examples/{lesson}"))?;
    fs::create_dir(folder.join("src"))?;
    for (file, template) in TEMPLATE {
        let text = template
            .replace("lesson_template", &lesson)
            .replace("lesson-template", &format!("lesson-{}", lesson.replace('_', "-")));
        fs::write(folder.join(file), text)?;
    }
    Ok(lesson)
}

fn number_of(lesson: &str) -> Option<u16> {
    lesson.split_once('_')?.0.parse().ok()
}

#[test]
fn a_lesson_gets_the_next_number_and_overwrites_nothing() -> Result<()> {
    let examples = tempfile::tempdir()?;
    let new = |name| new_lesson(examples.path(), name);
    assert_eq!([new("08_mine")?, new("Dose check")?], ["08_mine", "09_dose_check"]);
    let manifest = fs::read_to_string(examples.path().join("09_dose_check/Cargo.toml"))?;
    assert!(
        manifest.contains("name = \"lesson-09-dose-check\"")
            && manifest.contains("name = \"09_dose_check\"")
    );
    for refused in ["08_mine", "../outside", "", "dosé"] {
        assert!(new(refused).is_err(), "{refused}");
    }
    Ok(())
}
