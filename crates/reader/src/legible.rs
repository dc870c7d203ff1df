//! A cell's text as one plain string in which nothing is run together.

use pk_documents::{MarkKind, Text};

/// Symbols that modelling programs run into a parameter's name, as in `TVCL`.
const PREFIXES: [&str; 7] = ["ETA", "RUV", "TV", "IIV", "BSV", "IOV", "BOV"];

/// The text without references, with `^` before an exponent and `_` around a subscript.
pub(crate) fn legible(text: &Text) -> String {
    let source = text.as_str();
    let (mut plain, mut from) = (String::with_capacity(source.len()), 0);
    for (at, mark) in text.marks().iter().enumerate() {
        if mark.range.start < from || mark.range.is_empty() {
            continue;
        }
        let marked = &source[mark.range.clone()];
        plain.push_str(&source[from..mark.range.start]);
        from = mark.range.end;
        let is_link = |other: &pk_documents::Mark| {
            other.range == mark.range
                && matches!(other.kind, MarkKind::Citation | MarkKind::Footnote)
        };
        match mark.kind {
            MarkKind::Subscript => {
                plain.truncate(plain.trim_end_matches(' ').len());
                plain.extend(["_", marked]);
                plain.extend(source[from..].starts_with(char::is_alphanumeric).then_some('_'));
            }
            MarkKind::Superscript
                if is_exponent(&plain, marked)
                    && !text.marks().get(at + 1).is_some_and(is_link) =>
            {
                plain.truncate(plain.trim_end_matches(' ').len());
                plain.push('^');
                plain.extend(marked.chars().filter(|c| !c.is_whitespace()));
            }
            _ => {}
        }
    }
    plain.push_str(&source[from..]);
    plain
}

/// Whether raised text is a power, given the text before it. If not, it is a reference.
pub(crate) fn is_exponent(before: &str, raised: &str) -> bool {
    let before = before.trim_end();
    let digits = raised.trim_start_matches(['-', '−', '–', '‐', '‑', '+', ' ']);
    let is_signed = digits.len() < raised.len();
    if before.ends_with(')') && raised.starts_with(['θ', 'Θ']) {
        return true;
    }
    if !digits.chars().all(|c| c.is_ascii_digit() || c == '.') {
        return false;
    }
    let base = &before[before.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len()..];
    match base {
        "" => is_signed || digits.contains('.') || matches!(digits, "1" | "2" | "3"),
        _ => base == "10",
    }
}

/// Parts the words of `tvCl` and `IIVCL`, so that each can be looked up.
pub(crate) fn loosened(label: &str) -> String {
    let mut loose = String::with_capacity(label.len() + 2);
    let mut word_start = 0;
    for c in label.chars() {
        let word = &loose[word_start..];
        // `tvCl` and `PropErr`, but not `CrCl`.
        let tail = word.strip_prefix(|c: char| c.is_ascii_uppercase()).unwrap_or(word);
        let is_camel = tail.len() > 1 && tail.bytes().all(|byte| byte.is_ascii_lowercase());
        if (c.is_ascii_uppercase() && is_camel)
            || (c.is_ascii_alphabetic() && PREFIXES.contains(&word))
        {
            loose.push('_');
            word_start = loose.len();
        }
        loose.push(c);
        if !c.is_ascii_alphabetic() {
            word_start = loose.len();
        }
    }
    // Phoenix writes `CL_F` for CL/F. The 2 of `σ_2` numbers it, and is no square.
    let respellings = [("_F ", "/F "), ("_F_", "/F_"), ("σ_2", "σ #2"), ("ω_2", "ω #2")];
    if loose.contains('_') {
        loose.push(' ');
        return respellings.iter().fold(loose, |text, (from, to)| text.replace(from, to));
    }
    loose
}
