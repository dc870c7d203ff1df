use pk_documents::DoubtKind;

use crate::{notes, paragraphs, parse, paths, refusal, rows};

pub const PAGE: &str = r##"<!DOCTYPE html><html><head><meta charset="utf-8">
<meta name="citation_title" content="Examplinib in adults"><meta name="citation_doi" content="10.5555/ex.1">
<script>if (a < b) document.write("<p>Clearance was 77 L/h.</p>")</script></head>
<body><nav><p>Home</p></nav><aside><p>Most read</p></aside><ARTICLE>
<h1>Examplinib in adults</h1><div hidden><h3>An author's card</h3></div>
<h2>Abstract</h2><p>Clearance was 4.2&nbsp;L/h.
<h2>Results</h2><p>k<sub>a</sub> was 1.1 h<span class="sup">&minus;1</span>.
<div class="article-table-content"><h3>Table 1.</h3><p>Estimates</p>
  <div><table><tr><td rowspan=2>Name<td colspan=2>Final<tr><td>Value<td>RSE<tr><td>CL<td>4.2<br>3.9<td>8</table></div>
  <a href="/t1">Open in a new tab</a><div>Estimated by bootstrap.</div></div>
<figure><figcaption>Table 2 Variability</figcaption><img src="t2.png"></figure>
<h2>References</h2><ol><li>Clearance was 99 L/h.</ol></ARTICLE></body></html>"##;

#[test]
fn a_page_is_read_without_its_furniture() {
    let paper = parse("a.html", PAGE);
    assert_eq!(paper.title.as_deref(), Some("Examplinib in adults"));
    assert_eq!(paper.doi.as_deref(), Some("10.5555/ex.1"));
    assert_eq!(paragraphs(&paper), ["Clearance was 4.2 L/h.", "k_{a} was 1.1 h^{−1}."]);
    assert_eq!(paths(&paper), ["Abstract", "Results"]);
}

#[test]
fn a_table_gets_the_caption_and_notes_that_share_its_wrapper() {
    let tables = parse("a.html", PAGE).tables;
    assert_eq!(
        (tables[0].label.as_deref(), tables[0].caption.as_str()),
        (Some("Table 1"), "Estimates")
    );
    assert_eq!(rows(&tables[0]), ["Name|Final|Final", "Name|Value|RSE", "CL|4.2\n3.9|8"]);
    assert_eq!(tables[0].header_rows, 2);
    assert_eq!(notes(&tables[0]), ["Estimated by bootstrap."]);
    assert_eq!(
        (tables[1].label.as_deref(), tables[1].doubt),
        (Some("Table 2"), Some(DoubtKind::ImageOnly))
    );
}

#[test]
fn a_table_that_lays_out_the_page_is_looked_into() {
    let paper = parse(
        "a.htm",
        "<table><tr><td><p>Text.<table><tr><td>CL<td>4.2<tr><td>V<td>31</table></table>",
    );
    assert_eq!(paragraphs(&paper), ["Text."]);
    assert_eq!(rows(&paper.tables[0]), ["CL|4.2", "V|31"]);
}

#[test]
fn deep_nesting_is_refused() {
    assert!(refusal("a.html", "<div>".repeat(100_000)).contains("more than 200 levels"));
}

#[test]
fn a_page_sent_in_place_of_the_paper_is_refused() {
    let landing = "<html><h2>Abstract</h2><p>Buy this article.";
    let barrier = "<html><title>Just a moment...</title><p>Checking your browser.";
    for (name, page) in [("a.pdf", landing), ("a.html", barrier)] {
        assert!(refusal(name, page).contains("a web page without the paper"), "{name}");
    }
    assert_eq!(parse("a.pdf", PAGE), parse("a.html", PAGE));
}

#[test]
fn a_word_processor_s_page_has_bold_headings_and_a_symbol_font() {
    let page = "<html><p><b>Kinetics of examplinib in rats</b><p><b>2. Results</b>
        <p>CL was 4 <span style='font-size:9pt;font-family:Symbol'>m</span>L/min
        <font face=Symbol>&#xF0B1;</font> 1.";
    let paper = parse("a.htm", page);
    assert_eq!(paper.title.as_deref(), Some("Kinetics of examplinib in rats"));
    assert_eq!(paragraphs(&paper), ["CL was 4 μL/min ± 1."]);
    assert_eq!(paths(&paper), ["2. Results"]);
}
