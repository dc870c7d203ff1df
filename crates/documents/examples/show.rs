//! Prints papers as this crate reads them: `cargo run -p pk-documents --all-features --example show FILE...`

use std::process::ExitCode;

use pk_documents::{Document, Place, Table, Text};

fn main() -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for path in std::env::args().skip(1) {
        let bytes = std::fs::read(&path).map_err(|error| error.to_string());
        match bytes
            .and_then(|bytes| Document::parse(&path, &bytes).map_err(|error| error.to_string()))
        {
            Ok(document) => show(&document),
            Err(error) => {
                eprintln!("{path}: {error}");
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}

fn show(document: &Document) {
    println!("TITLE {}", document.title.as_deref().unwrap_or("-"));
    println!("DOI {}", document.doi.as_deref().unwrap_or("-"));
    for (place, doubt) in &document.doubts {
        println!("DOUBT{} {:?}", page(place), doubt);
    }
    for paragraphs in document.paragraphs.chunk_by(|a, b| a.section == b.section) {
        let section = document.section_of(&paragraphs[0]);
        let kind = if section.is_abstract { "ABSTRACT" } else { "SECTION" };
        println!("\n{kind} {}", section.path.join(" > "));
        for paragraph in paragraphs {
            println!(
                "{:?}{}: {}",
                paragraph.kind,
                page(&paragraph.place),
                written(&paragraph.text)
            );
        }
    }
    document.tables.iter().for_each(show_table);
}

fn show_table(table: &Table) {
    let label = table.label.as_deref().unwrap_or("-");
    println!("\nTABLE {label}{}: {}", page(&table.place), written(&table.caption));
    if let Some(doubt) = table.doubt {
        println!("DOUBT {doubt}");
    }
    for row in 0..table.row_count() {
        let position = |column| match table.cell(row, column) {
            Some(cell) if cell.columns.start < column => "<".to_owned(),
            Some(cell) if cell.rows.start < row => "^".to_owned(),
            Some(cell) => written(&cell.text),
            None => String::new(),
        };
        let cells: Vec<_> = (0..table.column_count()).map(position).collect();
        println!(
            "{} | {}",
            if row < table.header_rows { "HEAD" } else { "ROW " },
            cells.join(" | ")
        );
    }
    for note in &table.footnotes {
        println!("NOTE {}", written(note));
    }
}

fn page(place: &Place) -> String {
    place.page().map(|number| format!(" (page {number})")).unwrap_or_default()
}

fn written(text: &Text) -> String {
    let doubts = text
        .doubts()
        .iter()
        .map(|doubt| format!(" ⟦{:?}: {}⟧", doubt.kind, &text.as_str()[doubt.range.clone()]));
    text.with_scripts().replace('\n', " ⏎ ") + &doubts.collect::<String>()
}
