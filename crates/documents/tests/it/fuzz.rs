//! No input makes a parser panic, and whatever it returns is well formed.
//!
//! These run a few seeded cases. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make that a long run,
//! and `FUZZ_PAPERS` names a folder of real papers to damage as well.

use std::sync::LazyLock;

use pk_documents::{Document, Text};
use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
    test_runner::RngSeed,
};

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

static PAPERS: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
    let mut papers = vec![
        ("a.xml".to_owned(), crate::jats::PAPER.into()),
        ("a.md".to_owned(), crate::markdown::PAPER.into()),
        ("a.txt".to_owned(), crate::markdown::PAPER.replace('|', "\t").into()),
        #[cfg(feature = "html")]
        ("a.html".to_owned(), crate::html::PAGE.into()),
        #[cfg(feature = "pdf")]
        ("a.pdf".to_owned(), crate::typeset::pdf(&[&crate::pdf_tables::full_table()])),
    ];
    for entry in std::env::var_os("FUZZ_PAPERS")
        .into_iter()
        .flat_map(|folder| std::fs::read_dir(folder).unwrap())
    {
        let path = entry.unwrap().path();
        papers.push((path.display().to_string(), std::fs::read(&path).unwrap()));
    }
    papers
});

/// Pieces of each format's syntax, parted by `¦`.
const SYNTAX: &str = "<sup>¦</sup>¦<sub>¦</sub>¦<br>¦<table>¦</table>¦<tr>¦<td rowspan=3>¦<td colspan=2>¦<math>¦<mfrac>¦<mfenced separators=µ>¦\
    <msub>¦<a href=#fn>¦<figure>¦</figure>¦<p>¦<¦>¦&¦&#0;¦&mu;¦$¦$$¦\\frac¦\\¦{¦}¦^¦_¦~¦*¦|¦\n|-|-|\n¦\n¦\n\n¦\t¦ ¦# ¦Table 1¦. ¦\
    Abstract¦References¦10.5555/¦µ¦\u{2009}¦\u{E000}¦𝜃¦9¦-¦x";

fn syntax() -> impl Strategy<Value = &'static str> {
    select(SYNTAX.split('¦').collect::<Vec<_>>())
}

/// Parses a file, and checks all that a caller may rely on without checking.
fn check(name: &str, bytes: &[u8]) {
    let document = match Document::parse(name, bytes) {
        Ok(document) => document,
        Err(error) => {
            return assert!(
                !error.to_string().contains("objects cannot be read"),
                "a panic was caught"
            );
        }
    };
    let check_text = |text: &Text| {
        let ranges = text
            .marks()
            .iter()
            .map(|mark| &mark.range)
            .chain(text.doubts().iter().map(|doubt| &doubt.range));
        for range in ranges {
            assert!(
                text.as_str().get(range.clone()).is_some_and(|part| !part.is_empty()),
                "{text:?}"
            );
        }
        assert!(text.with_scripts().len() >= text.as_str().len());
    };
    for paragraph in &document.paragraphs {
        assert!(paragraph.section < document.sections.len() && !paragraph.text.is_empty());
        check_text(&paragraph.text);
    }
    for table in &document.tables {
        assert!(table.section < document.sections.len() && table.header_rows <= table.row_count());
        table.footnotes.iter().chain([&table.caption]).for_each(check_text);
        for cell in table.cells() {
            check_text(&cell.text);
            for (row, column) in cell
                .rows
                .clone()
                .flat_map(|row| cell.columns.clone().map(move |column| (row, column)))
            {
                assert!(
                    table.cell(row, column).is_some_and(|found| std::ptr::eq(found, cell)),
                    "cells overlap"
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn damaged_papers(paper: Index, edits in vec((any::<Index>(), 0..12_usize, syntax(), any::<Option<u8>>()), 1..6)) {
        let (name, bytes) = paper.get(&PAPERS);
        let mut bytes = bytes.clone();
        for (at, removed, inserted, overwritten) in edits {
            let at = at.index(bytes.len());
            match overwritten {
                // This keeps the offsets in a PDF's index right.
                Some(byte) => bytes[at] = byte & 0x7F,
                None => drop(bytes.splice(at..bytes.len().min(at + removed), inserted.bytes())),
            }
        }
        check(name, &bytes);
    }

    #[test]
    fn jumbled_syntax(pieces in vec(syntax(), 0..60)) {
        let text = pieces.concat();
        for name in ["a.md", "a.html", "a.txt"] {
            check(name, text.as_bytes());
        }
        check("a.xml", format!("<article><body><p><tex-math><![CDATA[{text}]]></tex-math></p></body></article>").as_bytes());
    }

    #[test]
    fn merged_cells_never_overlap_or_get_lost(spans in vec(vec((0..4_u8, 0..4_u8), 1..5), 2..6)) {
        let cell = |(rows, columns): &(u8, u8)| format!("<td rowspan='{rows}' colspan='{columns}'>x</td>");
        let rows: String = spans.iter().map(|row| format!("<tr>{}</tr>", row.iter().map(cell).collect::<String>())).collect();
        let xml = format!("<article><body><table>{rows}</table></body></article>");
        check("a.xml", xml.as_bytes());
        prop_assert_eq!(crate::parse("a.xml", xml).tables[0].cells().len(), spans.concat().len());
    }
}

#[cfg(feature = "pdf")]
proptest! {
    #![proptest_config(config())]

    #[test]
    fn scattered_pdf_tables(pages in vec(vec((0..12_u8, 0..40_u8, 0..10_u8, select(
        &["4.2", "(8%)", "Name", "and so on-", "k_{a}", "^{b}", "±", "@{-}", "Table 1", "Table 1 (continued)", "Results",
          "A long remark that runs on across several of the columns"][..]
    )), 0..90), 1..3)) {
        let scatter = |marks: &Vec<(u8, u8, u8, &str)>| {
            let mut page = crate::typeset::Page::default();
            page.caption((50.0, 140.0), "Table 1 Scattered").rule(145.0, 50.0, 420.0);
            for &(column, line, kind, text) in marks {
                let (x, y) = (50.0 + 28.0 * f32::from(column), 155.0 + 5.0 * f32::from(line));
                match kind {
                    0 => page.rule(y + 2.0, x.min(50.0 + y % 2.0 * 300.0), 420.0),
                    1 => page.divider(x - 2.0, 145.0, y),
                    2 => page.prose((x, y), &[text]),
                    _ => page.row(y, &[x], text),
                };
            }
            page
        };
        let pages: Vec<_> = pages.iter().map(scatter).collect();
        check("a.pdf", &crate::typeset::pdf(&pages.iter().collect::<Vec<_>>()));
    }
}
