//! The instructions given to language models.
//!
//! They are the files of the top-level `prompts/` folder, embedded because an installed program
//! has no checkout. A user's folder can replace any of them. Each has a hash, so that the record
//! shows which wording produced a result.
//!
//! ```
//! let prompts = pk_prompts::Prompts::default();
//! assert!(prompts.extractor.text().contains("paper"));
//! assert_eq!(prompts.extractor.hash().len(), 64);
//! ```

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fs, io};

use sha2::{Digest, Sha256};

/// Declares [`Prompts`], with one field for each file of the same name.
macro_rules! prompts {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Every prompt. The default is the embedded set.
        #[derive(Debug, Clone, PartialEq, Eq)]
        pub struct Prompts {
            $($(#[$doc])* pub $name: Prompt,)*
        }

        impl Default for Prompts {
            fn default() -> Self {
                Self {
                    $($name: Prompt {
                        file: concat!(stringify!($name), ".md"),
                        source: include_str!(concat!("../../../prompts/", stringify!($name), ".md")).into(),
                    },)*
                }
            }
        }

        impl Prompts {
            fn each_mut(&mut self) -> impl Iterator<Item = &mut Prompt> {
                [$(&mut self.$name),*].into_iter()
            }
        }
    };
}

prompts! {
    /// How to read a paper.
    extractor,
    /// How to write its summary.
    reporter,
    /// How to use the PK calculator.
    calculator,
    /// How to choose the next step of a research question.
    research_planner,
    /// How to take notes from sources.
    research_summary,
    /// How to answer from sources.
    research_answer,
    /// How to draft a post.
    post,
    /// How to write and repair a model for fitting.
    fitter,
    /// What the fitter must know of nlmixr2.
    fitter_nlmixr2,
    /// What the fitter must know of NONMEM.
    fitter_nonmem,
}

impl Prompts {
    /// The embedded prompts, each replaced by the file of the same name in `folder`, if any.
    ///
    /// # Errors
    /// The folder cannot be read, or holds a Markdown file that is empty, is not text, or is named
    /// like no prompt. A misspelt name would otherwise leave the old wording silently in use.
    pub fn from_folder(folder: impl AsRef<Path>) -> Result<Self, PromptError> {
        let (folder, mut prompts) = (folder.as_ref(), Self::default());
        let unreadable = |source| PromptError::Unreadable { path: folder.into(), source };
        for entry in fs::read_dir(folder).map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let name = entry.file_name().to_string_lossy().to_lowercase();
            // Notepad adds `.txt` unasked, and Windows then hides it.
            let name = name.strip_suffix(".txt").unwrap_or(&name);
            if !name.ends_with(".md") || name.starts_with('.') || name == "readme.md" {
                continue;
            }
            let Some(prompt) = prompts.each_mut().find(|prompt| prompt.file == name) else {
                let known: Vec<_> = prompts.each_mut().map(|prompt| prompt.file).collect();
                return Err(PromptError::Unknown { path: entry.path(), known: known.join(", ") });
            };
            prompt.source = read_text(entry.path())?.into();
        }
        Ok(prompts)
    }
}

/// One prompt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Prompt {
    file: &'static str,
    source: Cow<'static, str>,
}

impl Prompt {
    /// What the model is sent. It is the same whichever line endings the file has.
    pub fn text(&self) -> String {
        self.source.trim().replace("\r\n", "\n")
    }

    /// The SHA-256 of [`Prompt::text`], in hexadecimal.
    pub fn hash(&self) -> String {
        hex::encode(Sha256::digest(self.text()))
    }
}

/// Why a folder of prompts cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum PromptError {
    /// The folder, or a file in it, cannot be read.
    #[error("cannot read prompts from {}", path.display())]
    Unreadable {
        /// The folder or file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// A Markdown file is named like no prompt.
    #[error("{} replaces no prompt; the names are {known}", path.display())]
    Unknown {
        /// The file.
        path: PathBuf,
        /// The names that it could have.
        known: String,
    },
    /// A file holds no usable text.
    #[error("the prompt {} is empty, or is not saved as UTF-8 or UTF-16", .0.display())]
    NotText(PathBuf),
}

fn read_text(path: PathBuf) -> Result<String, PromptError> {
    let bytes =
        fs::read(&path).map_err(|source| PromptError::Unreadable { path: path.clone(), source })?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed || text.contains('\0') || text.trim().is_empty() {
        return Err(PromptError::NotText(path));
    }
    Ok(text.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_file(name: &str, bytes: &[u8]) -> Result<Prompts, PromptError> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), bytes).unwrap();
        Prompts::from_folder(folder.path())
    }

    #[test]
    fn a_file_replaces_only_its_own_prompt() {
        let prompts = with_file("reporter.md", b"abc\n").unwrap();
        assert_eq!(prompts.extractor, Prompts::default().extractor);
        assert_eq!(prompts.reporter.text(), "abc");
        let sha256_of_abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(prompts.reporter.hash(), sha256_of_abc);
    }

    #[test]
    fn a_file_saved_on_windows_has_the_same_hash() {
        let hash = |name, bytes: &[u8]| with_file(name, bytes).unwrap().reporter.hash();
        let saved = "\u{feff}Use µg.\r\nBe brief.\r\n";
        let utf16: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let clean = hash("reporter.md", "Use µg.\nBe brief.\n".as_bytes());
        assert_eq!(hash("Reporter.MD", saved.as_bytes()), clean);
        assert_eq!(hash("reporter.md.txt", &utf16), clean);
    }

    #[test]
    fn a_misnamed_or_empty_file_is_an_error() {
        let misnamed = with_file("extracter.md", b"Read.").unwrap_err().to_string();
        assert!(misnamed.contains("the names are extractor.md"), "{misnamed}");
        assert!(matches!(with_file("reporter.md", b" \n"), Err(PromptError::NotText(_))));
        assert!(matches!(
            Prompts::from_folder("no such folder"),
            Err(PromptError::Unreadable { .. })
        ));
    }
}
