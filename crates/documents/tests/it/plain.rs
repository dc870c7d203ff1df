use pk_documents::{Place, Text};

use crate::{paragraphs, parse, paths, rows};

const PAPER: &str = "Résumé of µ.\r\n\r\nRESULTS\r\n  Clearance was\r\n4.2 L/h.\r\n\r\nTable 1. Estimates\r\nName\tValue\r\nV (L)\t31\r\n\r\nReferences\r\nIt was 99 L/h.";

#[test]
fn headings_and_tables_between_tabs_are_recognised() {
    let paper = parse("a.txt", PAPER);
    assert_eq!(paragraphs(&paper), ["Résumé of µ.", "Clearance was  4.2 L/h."]);
    assert_eq!(paths(&paper), ["", "RESULTS"]);
    assert_eq!(paper.tables[0].label.as_deref(), Some("Table 1"));
    assert_eq!(
        (rows(&paper.tables[0]), paper.tables[0].header_rows),
        (vec!["Name|Value".into(), "V (L)|31".into()], 1)
    );
}

#[test]
fn offsets_count_code_points_from_the_start_of_the_file() {
    let paper = parse("a.txt", format!("\u{FEFF}{PAPER}"));
    let in_file = |place: Place, text: &Text, wanted: &str| {
        let Place::Offset(offset) = place else { panic!("{place:?} is no offset") };
        let before = text.as_str().split_once(wanted).unwrap().0.chars().count();
        PAPER.chars().skip(offset + before).take(wanted.len()).collect::<String>()
    };
    let (paragraph, cell) = (&paper.paragraphs[1], paper.tables[0].cell(1, 1).unwrap());
    assert_eq!(in_file(paragraph.place, &paragraph.text, "4.2 L/h"), "4.2 L/h");
    assert_eq!(in_file(cell.place, &cell.text, "31"), "31");
}
