use pk_documents::{Document, DoubtKind, Place};

use crate::{
    notes, paragraphs, parse, rows,
    typeset::{Page, pdf},
};

const PROSE: [&str; 3] = [
    "The model described all of the data well",
    "and no covariate that we tested improved",
    "its fit to a degree that would matter.",
];

const SIMPLE: [&str; 3] = ["Name|Value|RSE", "CL (L/h)|4.2|8", "V (L)|31.5|12"];

fn read(pages: &[&Page]) -> Document {
    parse("a.pdf", pdf(pages))
}

/// Sets rows 12 points apart between three rules, 200 points wide, with the top rule at `(x, y)`.
fn ruled(page: &mut Page, (x, y): (f32, f32), rows: &[&str]) {
    let mut baseline = y;
    for row in rows {
        baseline += 12.0;
        page.row(baseline - 3.0, &[x + 2.0, x + 100.0, x + 160.0], row);
    }
    for at in [y, y + 12.0, baseline] {
        page.rule(at, x, x + 200.0);
    }
}

/// A table with a spanning head, groups, wrapped cells and notes.
pub fn full_table() -> Page {
    let columns = [52.0, 170.0, 230.0, 300.0];
    let mut page = Page::default();
    page.caption((50.0, 150.0), "Table 2. Estimates of the final")
        .caption((50.0, 160.0), "model")
        .rule(165.0, 50.0, 380.0)
        .row(175.0, &columns, "Name|Estimate|Bootstrap")
        .rule(179.0, 228.0, 380.0)
        .row(189.0, &columns, "||Median|95% CI")
        .rule(194.0, 50.0, 380.0)
        .row(204.0, &columns, "Fixed effects")
        .row(214.0, &columns, "Volume of the central|31.5|31.2|28.0-35.1")
        .row(224.0, &columns, "compartment (L)")
        .row(234.0, &columns, "k_{a} (h^{-1})|1.1^{a}|1.2|0.9-1.4")
        .row(244.0, &columns, "|(12%)")
        .row(254.0, &columns, "Variability")
        .row(264.0, &columns, "CL (%)|25||20-31")
        .rule(269.0, 50.0, 380.0)
        .row(279.0, &columns, "CI, confidence interval.")
        .row(289.0, &columns, "^{a} When fasted.")
        .prose((50.0, 320.0), &PROSE);
    page
}

const FULL_ROWS: [&str; 7] = [
    "Name|Estimate|Bootstrap|Bootstrap",
    "Name|Estimate|Median|95% CI",
    "Fixed effects|||",
    "Volume of the central compartment (L)|31.5|31.2|28.0-35.1",
    "k_{a} (h^{-1})|1.1^{a} (12%)|1.2|0.9-1.4",
    "Variability|||",
    "CL (%)|25||20-31",
];

#[test]
fn spanning_heads_wrapped_cells_groups_and_notes_are_rebuilt() {
    let paper = read(&[&full_table()]);
    let table = &paper.tables[0];
    assert_eq!(
        (table.label.as_deref(), table.caption.as_str()),
        (Some("Table 2"), "Estimates of the final model")
    );
    assert_eq!(rows(table), FULL_ROWS);
    assert_eq!((table.header_rows, table.row_groups().len(), table.doubt), (2, 2, None));
    assert_eq!(notes(table), ["CI, confidence interval.", "^{a} When fasted."]);
    assert_eq!(paragraphs(&paper), [PROSE.join(" ")]);
}

#[test]
fn a_table_turned_on_its_side_is_read_and_placed_as_displayed() {
    let mut page = Page::default();
    page.raw("0 1 -1 0 800 0 cm").raw(&full_table().content);
    let table = &read(&[&page]).tables[0];
    assert_eq!(rows(table), FULL_ROWS);
    let Place::Page { number: 1, rect } = table.cell(3, 1).unwrap().place else {
        panic!("no page")
    };
    assert_eq!((rect.left, rect.bottom), (208.0, 630.0));
}

#[test]
fn a_table_in_one_column_leaves_the_other_alone() {
    let mut page = Page::default();
    page.prose((50.0, 150.0), &PROSE).caption((320.0, 140.0), "Table 1 Estimates");
    ruled(&mut page, (320.0, 145.0), &SIMPLE);
    let paper = read(&[&page]);
    assert_eq!(rows(&paper.tables[0]), SIMPLE);
    assert_eq!(paragraphs(&paper), [PROSE.join(" ")]);
}

#[test]
fn captions_may_stand_below_or_beside_their_tables() {
    for (x, below_top) in [(200.0, 48.0), (50.0, 8.0)] {
        let mut page = Page::default();
        for (y, caption) in [(150.0, "Table 1 First"), (215.0, "Table 2 Second")] {
            ruled(&mut page, (200.0, y), &SIMPLE);
            page.caption((x, y + below_top), caption);
        }
        let tables = read(&[page.prose((50.0, 400.0), &PROSE)]).tables;
        let found: Vec<_> =
            tables.iter().map(|table| (table.caption.as_str(), rows(table))).collect();
        assert_eq!(
            found,
            [
                ("First", SIMPLE.map(String::from).to_vec()),
                ("Second", SIMPLE.map(String::from).to_vec())
            ]
        );
    }
}

#[test]
fn a_table_without_rules_is_found_by_its_caption() {
    let mut page = Page::default();
    page.caption((50.0, 140.0), "TABLE I. Estimates").prose((50.0, 220.0), &PROSE);
    [160.0, 172.0, 184.0]
        .into_iter()
        .zip(SIMPLE)
        .for_each(|(y, row)| _ = page.row(y, &[50.0, 150.0, 210.0], row));
    let table = &read(&[&page]).tables[0];
    assert_eq!((rows(table), table.header_rows), (SIMPLE.map(String::from).to_vec(), 1));
}

#[test]
fn a_grid_s_rules_say_which_cells_are_merged() {
    let columns = [52.0, 102.0, 152.0];
    let mut page = Page::default();
    page.caption((50.0, 140.0), "Table 1 Estimates").prose((50.0, 240.0), &PROSE);
    page.row(159.0, &columns, "Name|Group|Value").row(171.0, &columns, "CL|Fed|4.2").row(
        183.0,
        &columns,
        "|Fasted|3.9",
    );
    page.rule(150.0, 50.0, 200.0)
        .rule(162.0, 50.0, 200.0)
        .rule(174.0, 100.0, 200.0)
        .rule(186.0, 50.0, 200.0);
    [50.0, 100.0, 150.0, 200.0].into_iter().for_each(|x| _ = page.divider(x, 150.0, 186.0));
    assert_eq!(
        rows(&read(&[&page]).tables[0]),
        ["Name|Group|Value", "CL|Fed|4.2", "CL|Fasted|3.9"]
    );
}

#[test]
fn cells_centred_on_their_rows_stay_together() {
    let columns = [52.0, 170.0];
    let mut page = Page::default();
    page.caption((50.0, 140.0), "Table 1 Estimates")
        .rule(145.0, 50.0, 250.0)
        .row(154.0, &columns, "Name|Value")
        .rule(158.0, 50.0, 250.0);
    for (y, cells) in [
        (168.0, "Apparent"),
        (173.0, "|4.2"),
        (178.0, "Clearance"),
        (188.0, "Central"),
        (193.0, "|31.5"),
        (198.0, "Volume"),
    ] {
        page.row(y, &columns, cells);
    }
    page.rule(203.0, 50.0, 250.0).prose((50.0, 240.0), &PROSE);
    assert_eq!(
        rows(&read(&[&page]).tables[0]),
        ["Name|Value", "Apparent Clearance|4.2", "Central Volume|31.5"]
    );
}

#[test]
fn a_heading_is_not_taken_for_the_rest_of_the_cell_above_it() {
    let mut page = Page::default();
    ruled(
        page.caption((50.0, 140.0), "Table 1 Estimates"),
        (50.0, 145.0),
        &["Name|Value|RSE", "Clearance (L/h)|4.2|8", "IIV", "CL|25|9", "", "Additive|0.1|7"],
    );
    page.row(202.0, &[130.8], "Residual").prose((50.0, 260.0), &PROSE);
    let table = &read(&[&page]).tables[0];
    let headings: Vec<_> =
        table.row_groups().iter().map(|group| group.heading.text.as_str()).collect();
    assert_eq!(headings, ["IIV", "Residual"]);
}

#[test]
fn a_label_spans_the_rows_around_it_only_if_labels_are_centred() {
    for (printed, read_as) in [
        (
            ["|1|7", "Fed|2|8", "|3|9", "Fasted|4|6"],
            ["Fed|1|7", "Fed|2|8", "Fed|3|9", "Fasted|4|6"],
        ),
        (["Fed|1|7", "|2|8", "Fasted|3|9", "|4|6"], ["Fed|1|7", "|2|8", "Fasted|3|9", "|4|6"]),
    ] {
        let mut page = Page::default();
        page.caption((50.0, 140.0), "Table 1 Estimates").prose((50.0, 260.0), &PROSE);
        ruled(&mut page, (50.0, 145.0), &[&["Group|Day|CL"], &printed[..]].concat());
        assert_eq!(rows(&read(&[&page]).tables[0])[1..], read_as);
    }
}

#[test]
fn a_marked_heading_under_the_last_rule_does_not_end_the_table() {
    let mut page = Page::default();
    ruled(page.caption((50.0, 140.0), "Table 1 Estimates"), (50.0, 145.0), &SIMPLE);
    for (y, row) in
        [(190.0, "^{a} Residual error"), (202.0, "Additive|0.1|7"), (214.0, "Proportional|0.2|9")]
    {
        page.row(y, &[52.0, 150.0, 210.0], row);
    }
    let table = &read(&[page.prose((50.0, 260.0), &PROSE)]).tables[0];
    assert_eq!(rows(table)[3..], ["^{a} Residual error||", "Additive|0.1|7", "Proportional|0.2|9"]);
}

#[test]
fn a_table_runs_on_to_the_next_page_with_or_without_its_caption_and_head() {
    let rest = ["Name|Value|RSE", "Q (L/h)|1.7|20", "Vp (L)|88.0|15"];
    for (caption, rest) in [("Table 1 (continued)", &rest[..]), ("", &rest[..]), ("", &rest[1..])] {
        let (mut first, mut second) = (Page::default(), Page::default());
        ruled(
            first.prose((50.0, 150.0), &PROSE).caption((50.0, 640.0), "Table 1 Estimates"),
            (50.0, 645.0),
            &SIMPLE,
        );
        ruled(
            second.prose((50.0, 250.0), &PROSE).caption((50.0, 140.0), caption),
            (50.0, 145.0),
            rest,
        );
        let tables = read(&[&first, &second]).tables;
        assert_eq!(tables.len(), 1);
        assert_eq!(rows(&tables[0])[2..], ["V (L)|31.5|12", "Q (L/h)|1.7|20", "Vp (L)|88.0|15"]);
        assert_eq!(tables[0].cell(4, 1).unwrap().place.page(), Some(2));
    }
}

#[test]
fn a_caption_and_a_head_may_each_be_parted_from_what_follows() {
    let mut pages = [(); 3].map(|()| Page::default());
    pages[0].prose((50.0, 150.0), &PROSE).caption((50.0, 690.0), "Table 1 Estimates for the");
    pages[1].caption((50.0, 140.0), "final model.");
    ruled(&mut pages[1], (50.0, 145.0), &SIMPLE[..1]);
    ruled(pages[2].prose((50.0, 250.0), &PROSE), (50.0, 145.0), &SIMPLE[1..]);
    let tables = read(&pages.each_ref()).tables;
    assert_eq!(tables[0].caption.as_str(), "Estimates for the final model.");
    assert_eq!((rows(&tables[0]), tables[0].header_rows), (SIMPLE.map(String::from).to_vec(), 1));
}

#[test]
fn a_table_at_the_foot_of_a_page_does_not_swallow_the_next_page() {
    let (mut first, mut second) = (Page::default(), Page::default());
    ruled(
        first.caption((50.0, 640.0), "Table 1 Wide").rule(645.0, 50.0, 540.0),
        (50.0, 645.0),
        &SIMPLE,
    );
    ruled(
        second.prose((50.0, 150.0), &PROSE).caption((320.0, 150.0), "Table 2 Narrow"),
        (320.0, 155.0),
        &SIMPLE,
    );
    let paper = read(&[&first, &second]);
    assert_eq!(paper.tables.iter().map(rows).collect::<Vec<_>>(), [SIMPLE, SIMPLE]);
    assert_eq!(paragraphs(&paper), [PROSE.join(" ")]);
}

#[test]
fn a_picture_of_a_table_is_a_doubt_and_a_mention_is_nothing() {
    let mut page = Page::default();
    page.prose(
        (50.0, 150.0),
        &["The estimates of the model are given in", "Table 1. They were all very precise."],
    );
    page.caption((50.0, 240.0), "Table 2 Estimates")
        .image((50.0, 250.0), (300.0, 100.0))
        .prose((50.0, 400.0), &PROSE);
    let tables = read(&[&page]).tables;
    let found: Vec<_> = tables.iter().map(|table| (table.label.as_deref(), table.doubt)).collect();
    assert_eq!(found, [(Some("Table 2"), Some(DoubtKind::ImageOnly))]);
}
