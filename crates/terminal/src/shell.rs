//! Commands that are suggested to the user, written so that they can be pasted.

use crate::Options;

/// `text` as one word of a command, which no shell takes for anything but text.
///
/// Double quotes are preferred, since Windows' `cmd` knows no others.
///
/// ```
/// assert_eq!(pk_terminal::quoted("cv=log_normal"), "cv=log_normal");
/// assert_eq!(pk_terminal::quoted("CL=0.4 L/h"), "\"CL=0.4 L/h\"");
/// assert_eq!(pk_terminal::quoted("$(date)"), "'$(date)'");
/// ```
pub fn quoted(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_=/:.".contains(c);
    // PowerShell takes curly quotes for straight ones.
    let is_live = |c: char| "\"$`!“”„".contains(c) || (c == '\\' && !cfg!(windows));
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else if !text.contains(is_live) {
        format!("\"{text}\"")
    } else if cfg!(windows) {
        format!("'{}'", text.replace(['\'', '‘', '’', '‚', '‛'], "''"))
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// What the user would type to run this program again.
pub(crate) fn program_name() -> String {
    let path = std::path::PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    match std::env::var_os("CARGO") {
        Some(_) => format!("cargo run --bin {name} --"),
        None => name.into_owned(),
    }
}

/// The same, with the flags that lead to the same store and model.
pub(crate) fn program_with(options: &Options) -> String {
    let Options { store, profile, model, .. } = options;
    let mut command = program_name();
    for (flag, value) in [("store", store), ("profile", profile), ("model", model)] {
        match value.as_deref() {
            // A URL may hold a password.
            Some(url) if url.contains("://") => command += &format!(" --{flag} URL"),
            None => {}
            Some(value) => command += &format!(" --{flag} {}", quoted(value)),
        }
    }
    command
}
