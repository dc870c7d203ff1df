use pk_documents::{DoubtKind, Place, Text};

use crate::{notes, paragraphs, parse, paths, rows};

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

#[test]
fn text_copied_from_a_web_page_has_no_blank_lines() {
    let prose = "It goes on. ".repeat(20);
    let table = "Table 1.\tEstimates\nName\tValue\nCL\t4.2\nVariability\nCL\t30\nV\t\n* Fixed.";
    let paper = parse(
        "a.txt",
        format!("Kinetics of examplinib in rats\nResults\n{prose}\n{table}\n{prose}"),
    );
    assert_eq!(paper.title.as_deref(), Some("Kinetics of examplinib in rats"));
    let table = &paper.tables[0];
    assert_eq!((table.label.as_deref(), table.caption.as_str()), (Some("Table 1"), "Estimates"));
    assert_eq!(rows(table), ["Name|Value", "CL|4.2", "Variability|", "CL|30", "V|"]);
    assert_eq!(notes(table), ["* Fixed."]);
}

#[test]
fn heads_that_lost_their_merged_cells_are_a_doubt() {
    let table = "Name\tBase\tFinal\nValue\tRSE\tValue\tRSE\nCL\t4.2\t8\t4.6\t7";
    assert_eq!(parse("a.txt", table).tables[0].doubt, Some(DoubtKind::UnclearLayout));
    assert_eq!(parse("a.txt", PAPER).tables[0].doubt, None);
}
