use pk_documents::{Document, DoubtKind, Place};

use crate::{
    paragraphs, parse, paths,
    typeset::{BOLD, Page, ROMAN, pdf},
};

/// Two pages in two columns, with the right column drawn first.
fn paper() -> Document {
    let (mut first, mut second) = (Page::default(), Page::default());
    first
        .prose(
            (310.0, 240.0),
            &[
                "ment model described the data of the",
                "volunteers better than any other did.",
                "The typical value of the clearance was",
            ],
        )
        .line(BOLD, 18.0, (50.0, 120.0), "Examplinib in healthy adults")
        .line(ROMAN, 8.0, (50.0, 140.0), "https://doi.org/10.5555/ex.1")
        .line(BOLD, 12.0, (50.0, 170.0), "Abstract")
        .prose((50.0, 186.0), &["We measured examplinib in the plasma of twelve healthy adults."])
        .line(BOLD, 12.0, (50.0, 220.0), "1 Results")
        .prose(
            (50.0, 240.0),
            &[
                "In all of the subjects whom we took in",
                "the drug was absorbed at a first-",
                "order rate, and a simple two-compart-",
            ],
        );
    second
        .prose((50.0, 120.0), &["4.2 L/h in the adults of this study."])
        .line(BOLD, 10.0, (50.0, 150.0), "1.1 Absorption")
        .prose((50.0, 166.0), &["k_{a} was 1.1 h^{-1} in the fasted state."])
        .line(BOLD, 12.0, (50.0, 200.0), "References")
        .prose((50.0, 216.0), &["Clearance was 99 L/h in another study."]);
    for (number, page) in [(11, &mut first), (12, &mut second)] {
        page.line(ROMAN, 10.0, (50.0, 40.0), "Journal of Examples").line(
            ROMAN,
            10.0,
            (290.0, 770.0),
            &number.to_string(),
        );
    }
    parse("a.pdf", pdf(&[&first, &second]))
}

fn sentence(text: &str) -> pk_documents::Text {
    parse("a.pdf", pdf(&[Page::default().prose((50.0, 200.0), &[text])])).paragraphs.remove(0).text
}

#[test]
fn a_paragraph_runs_across_columns_and_pages_past_running_heads() {
    let texts = paragraphs(&paper());
    let results = "In all of the subjects whom we took in the drug was absorbed at a first-order rate, and a simple \
        two-compartment model described the data of the volunteers better than any other did. \
        The typical value of the clearance was 4.2 L/h in the adults of this study.";
    assert_eq!(texts[2..], [results, "k_{a} was 1.1 h^{-1} in the fasted state."]);
}

#[test]
fn title_doi_abstract_and_headings_are_found() {
    let paper = paper();
    assert_eq!(paper.title.as_deref(), Some("Examplinib in healthy adults"));
    assert_eq!(paper.doi.as_deref(), Some("10.5555/ex.1"));
    assert_eq!(paths(&paper), ["", "Abstract", "1 Results", "1 Results > 1.1 Absorption"]);
    assert!(paper.section_of(&paper.paragraphs[1]).is_abstract);
}

#[test]
fn a_paragraph_knows_its_page_and_box() {
    let Place::Page { number, rect } = paper().paragraphs[3].place else { panic!("no page") };
    assert_eq!((number, rect.left, rect.top, rect.bottom), (2, 50.0, 158.5, 168.0));
}

#[test]
fn symbols_that_a_font_misnames_or_leaves_unmapped_are_doubts() {
    for (printed, read, doubt) in [
        ("It was 5 @{m}g/mL then.", "It was 5 µg/mL then.", DoubtKind::FontChange),
        ("It was @{-}0.4 then.", "It was −0.4 then.", DoubtKind::FontChange),
        ("It was 5 @{#} 2 then.", "It was 5 ± 2 then.", DoubtKind::UnmappedGlyph),
        ("Then @{q} was 5.", "Then \u{FFFD} was 5.", DoubtKind::UnmappedGlyph),
    ] {
        let text = sentence(printed);
        assert_eq!(text.as_str(), read);
        let doubts: Vec<_> =
            text.doubts().iter().map(|found| (found.kind, found.range.start)).collect();
        assert_eq!(doubts, [(doubt, printed.find('@').unwrap())], "{read}");
    }
    assert!(sentence("It was 5 mg/mL then.").doubts().is_empty());
}

#[test]
fn imitation_bold_is_read_once() {
    let mut page = Page::default();
    page.prose((50.0, 200.0), &["It was 11 L."]).prose((50.3, 200.0), &["It was 11 L."]);
    assert_eq!(paragraphs(&parse("a.pdf", pdf(&[&page]))), ["It was 11 L."]);
}
