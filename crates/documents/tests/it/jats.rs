use pk_documents::{Document, DoubtKind, MarkKind, ParagraphKind};

use crate::{notes, paragraphs, parse, paths, refusal, rows};

pub const PAPER: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<article article-type="research-article"><front><article-meta>
  <article-id pub-id-type="pmid">1</article-id><article-id pub-id-type="doi">10.5555/ex.1</article-id>
  <title-group><article-title>Examplinib in <italic>adults</italic></article-title></title-group>
  <abstract><sec><title>Results</title><p>Clearance was 4.2&#xA0;L/h.</p></sec></abstract>
</article-meta></front>
<body><sec><title>Results</title><sec><title>Final model</title>
  <p>k<sub>a</sub> was 1.1 h<sup>&minus;1</sup>.<xref ref-type="bibr"><sup>12</sup></xref>
  <table-wrap><label>TABLE 2.</label><caption><p>Estimates</p></caption><table>
    <thead><tr><th rowspan="2">Name</th><th colspan="2">Final</th></tr><tr><th>Value</th><th>RSE</th></tr></thead>
    <tbody><tr><td colspan="3">Fixed effects</td></tr>
      <tr><td>&emsp;CL<break/>Exponent</td><td>4.2<break/>0.7</td><td>8<xref ref-type="table-fn">a</xref></td></tr>
      <tr><td>Variability</td><td/><td/></tr><tr><td>CL</td><td>25</td><td>12</td></tr></tbody></table>
    <table-wrap-foot><fn><label>a</label><p>By bootstrap.</p></fn></table-wrap-foot></table-wrap>
  It fitted well.</p>
  <fig><label>Figure 1</label><caption><p>Profiles</p></caption></fig>
</sec></sec></body>
<back><ref-list><ref><mixed-citation>Clearance was 99 L/h.</mixed-citation></ref></ref-list></back></article>"#;

fn with_body(body: &str) -> String {
    format!("<article><body>{body}</body></article>")
}

fn body(body: &str) -> Document {
    parse("a.xml", with_body(body))
}

#[test]
fn a_paper_has_its_metadata_and_sections_but_no_references() {
    let paper = parse("a.xml", PAPER);
    assert_eq!(paper.title.as_deref(), Some("Examplinib in adults"));
    assert_eq!(paper.doi.as_deref(), Some("10.5555/ex.1"));
    assert_eq!(paper.article_type.as_deref(), Some("research-article"));
    assert_eq!(
        paragraphs(&paper),
        [
            "Clearance was 4.2 L/h.",
            "k_{a} was 1.1 h^{−1}.^{12} It fitted well.",
            "Figure 1 Profiles"
        ]
    );
    assert_eq!(paths(&paper)[..2], ["Abstract > Results", "Results > Final model"]);
    let in_abstract = |index: usize| paper.section_of(&paper.paragraphs[index]).is_abstract;
    assert!(in_abstract(0) && !in_abstract(1));
    assert_eq!(paper.paragraphs[2].kind, ParagraphKind::FigureCaption);

    let text = &paper.paragraphs[1].text;
    let citation = text.marks().iter().find(|mark| mark.kind == MarkKind::Citation).unwrap();
    assert_eq!(&text.as_str()[citation.range.clone()], "12");
}

#[test]
fn a_table_keeps_its_spans_breaks_groups_and_notes() {
    let table = &parse("a.xml", PAPER).tables[0];
    assert_eq!((table.label.as_deref(), table.caption.as_str()), (Some("Table 2"), "Estimates"));
    assert_eq!(table.header_rows, 2);
    assert_eq!(rows(table)[..2], ["Name|Final|Final", "Name|Value|RSE"]);
    assert_eq!(rows(table)[3], "CL\nExponent|4.2\n0.7|8a");
    assert_eq!(table.cell(3, 2).unwrap().text.marks()[0].kind, MarkKind::Footnote);
    assert!(table.cell(3, 0).unwrap().indented);
    assert_eq!(
        table.column_heads(2).map(|head| head.text.as_str()).collect::<Vec<_>>(),
        ["Final", "RSE"]
    );
    let groups: Vec<_> = table
        .row_groups()
        .into_iter()
        .map(|group| (group.heading.text.as_str(), group.rows))
        .collect();
    assert_eq!(groups, [("Fixed effects", 3..4), ("Variability", 5..6)]);
    assert_eq!(notes(table), ["a By bootstrap."]);
}

#[test]
fn a_cals_table_is_a_grid_too() {
    let paper = body(
        r#"<table-wrap><oasis:table><oasis:tgroup><oasis:colspec colname="a"/><oasis:colspec colname="b"/>
        <oasis:thead><oasis:row><oasis:entry namest="a" nameend="b">Both</oasis:entry></oasis:row></oasis:thead>
        <oasis:tbody><oasis:row><oasis:entry morerows="1">CL</oasis:entry><oasis:entry>1</oasis:entry></oasis:row>
        <oasis:row><oasis:entry>2</oasis:entry></oasis:row></oasis:tbody></oasis:tgroup></oasis:table></table-wrap>"#,
    );
    assert_eq!(rows(&paper.tables[0]), ["Both|Both", "CL|1", "CL|2"]);
}

#[test]
fn formulas_become_readable_text() {
    let paper = body(
        r"<disp-formula><label>(1)</label><mml:math><mml:msub><mml:mi>𝜃</mml:mi> <mml:mn>1</mml:mn></mml:msub><mml:mo>×</mml:mo>
          <mml:msup><mml:mfrac><mml:mi>WT</mml:mi><mml:mn>70</mml:mn></mml:mfrac><mml:mn>0.75</mml:mn></mml:msup></mml:math></disp-formula>
        <disp-formula><tex-math>\documentclass{minimal}\begin{document}$${\text{CV}}=\sqrt{e^{\omega}-1}\cdot\frac{a+b}{2}$$\end{document}</tex-math></disp-formula>",
    );
    assert_eq!(paragraphs(&paper), ["θ_{1}×(WT/70)^{0.75}", "CV=sqrt(e^{ω}-1)·(a+b)/2"]);
}

#[test]
fn pictures_of_tables_and_symbols_are_doubts() {
    let paper = body(
        "<p>It was <inline-graphic/>0.4.</p><table-wrap><label>Table 1</label><graphic/></table-wrap>",
    );
    assert_eq!(paper.tables[0].doubt, Some(DoubtKind::ImageOnly));
    let text = &paper.paragraphs[0].text;
    assert_eq!(&text.as_str()[text.doubts()[0].range.end..], "0.4.");
}

#[test]
fn hostile_and_broken_xml_is_refused() {
    let laughs = r#"<!DOCTYPE article [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]><article><body><p>&b;</p></body></article>"#;
    let table = |rows: &str| with_body(&format!("<table-wrap><table>{rows}</table></table-wrap>"));
    let wide = r#"<tr><td colspan="1000" rowspan="9999">x</td></tr>"#;
    for (xml, cause) in [
        (laughs.to_owned(), "entity &b;"),
        (with_body(&"<sec>".repeat(100_000)), "more than 200 levels"),
        (table(r#"<tr><td colspan="4000000000">x</td></tr>"#), "more than 1000 columns"),
        (table(&format!("{wide}{}", "<tr/>".repeat(3_000))), "more than 500000 table cells"),
        (PAPER[..PAPER.find("<back>").unwrap()].to_owned(), "ends before its last closing tag"),
        (with_body("\n<p>a</b>"), "(line 2)"),
        (
            format!("<pmc-articleset>{0}{0}</pmc-articleset>", with_body("<p>a</p>")),
            "holds 2 articles",
        ),
    ] {
        let message = refusal("a.xml", xml);
        assert!(message.contains(cause), "{cause}: {message}");
    }
}
