use crate::{notes, paragraphs, parse, paths, refusal, rows};

pub const PAPER: &str = "# Examplinib in adults

DOI: [10.5555/ex.1](https://doi.org/10.5555/ex.1)

## Abstract

Clearance was
**4.2** L/h.

## Results

Table 1 shows the estimates.

**Table 1.** Estimates

| Name | Value |
|---|---|
| k<sub>a</sub> (h^-1^) | 1.1<br>0.9<sup>a</sup> |

<sup>a</sup> When fed.

### Table 2.

| Name | Value |
|---|---|
| $\\omega^2$ | 0.04 |

Table 2: Variability

## References

1. Clearance was 99 L/h.
";

#[test]
fn a_paper_has_its_metadata_and_sections_but_no_references() {
    let paper = parse("a.md", PAPER);
    assert_eq!(paper.title.as_deref(), Some("Examplinib in adults"));
    assert_eq!(paper.doi.as_deref(), Some("10.5555/ex.1"));
    assert_eq!(paragraphs(&paper)[1..], ["Clearance was 4.2 L/h.", "Table 1 shows the estimates."]);
    assert_eq!(paths(&paper), ["", "Abstract", "Results"]);
    assert!(paper.section_of(&paper.paragraphs[1]).is_abstract);
}

#[test]
fn captions_are_found_before_and_after_their_tables() {
    let tables = parse("a.md", PAPER).tables;
    let captions: Vec<_> =
        tables.iter().map(|table| (table.label.as_deref(), table.caption.as_str())).collect();
    assert_eq!(captions, [(Some("Table 1"), "Estimates"), (Some("Table 2"), "Variability")]);
    assert_eq!(rows(&tables[0]), ["Name|Value", "k_{a} (h^{-1})|1.1\n0.9^{a}"]);
    assert_eq!(notes(&tables[0]), ["^{a} When fed."]);
    assert_eq!(rows(&tables[1])[1], "ω^{2}|0.04");
}

#[test]
fn signs_of_arithmetic_are_not_taken_for_markup() {
    for text in
        ["CL = 2*3*4", "It was ~5 L and ~6 L", "x^2*y^2", "P < 0.05 & n > 3", "It costs $5 or $6"]
    {
        assert_eq!(paragraphs(&parse("a.md", text)), [text]);
    }
}

#[test]
fn an_html_table_may_leave_its_end_tags_out() {
    let paper = parse("a.md", "<table><tr><th colspan=2>Both<tr><td>CL<td>4.2</table>\n\nAfter.");
    assert_eq!(rows(&paper.tables[0]), ["Both|Both", "CL|4.2"]);
    assert_eq!(paragraphs(&paper), ["After."]);
}

#[test]
fn no_break_spaces_read_as_spaces() {
    assert_eq!(parse("a.md", PAPER.replace(' ', "\u{A0}")), parse("a.md", PAPER));
}

#[test]
fn deep_nesting_is_refused() {
    assert!(refusal("a.md", ">".repeat(10_000) + " deep").contains("more than 200 levels"));
}

#[test]
fn a_table_pasted_with_tabs_is_a_table() {
    let paper =
        parse("a.md", "Table 1. Estimates\nName\tValue\tRSE\nCL\t4.2\t8\nV\t31\nIt ends here.");
    assert_eq!(paper.tables[0].label.as_deref(), Some("Table 1"));
    assert_eq!(rows(&paper.tables[0]), ["Name|Value|RSE", "CL|4.2|8", "V|31|"]);
    assert_eq!(paragraphs(&paper), ["It ends here."]);
}

#[test]
fn a_table_without_a_caption_leaves_the_next_its_own() {
    let grid = "| a | b |\n|---|---|\n| 1 | 2 |";
    let labels = |text: String| {
        Vec::from_iter(
            parse("a.md", text).tables.into_iter().map(|table| table.label.unwrap_or_default()),
        )
    };
    assert_eq!(labels(format!("{grid}\n\nTable 1. A\n\n{grid}")), ["", "Table 1"]);
    assert_eq!(
        labels(format!("{grid}\n\nTable 1. A\n\n{grid}\n\nTable 2. B")),
        ["Table 1", "Table 2"]
    );
}
