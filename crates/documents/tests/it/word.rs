use std::io::{Cursor, Write};

use pk_documents::limits;
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::{paragraphs, parse, paths, refusal, rows};

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive.start_file(*name, SimpleFileOptions::default().compression_level(Some(1))).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

const STYLES: &str = "<w:styles>
    <w:style w:styleId='Raised'><w:rPr><w:vertAlign w:val='superscript'/></w:rPr></w:style>
    <w:style w:styleId='Marker'><w:basedOn w:val='Raised'/></w:style>
    <w:style w:styleId='Hidden'><w:rPr><w:vanish/></w:rPr></w:style>
    <w:style w:styleId='Circle'><w:basedOn w:val='Circle'/></w:style></w:styles>";

fn cell(format: &str, text: &str) -> String {
    format!("<w:tc><w:tcPr>{format}</w:tcPr>{}</w:tc>", paragraph("", &[run("", text)]))
}

fn docx(body: &str) -> Vec<u8> {
    let document = format!("<w:document><w:body>{body}</w:body></w:document>");
    zipped(&[("word/document.xml", &document), ("word/styles.xml", STYLES)])
}

fn run(format: &str, text: &str) -> String {
    format!("<w:r><w:rPr>{format}</w:rPr><w:t>{text}</w:t></w:r>")
}

fn paragraph(style: &str, runs: &[String]) -> String {
    format!("<w:p><w:pPr><w:pStyle w:val='{style}'/></w:pPr>{}</w:p>", runs.concat())
}

#[test]
fn text_is_read_as_it_prints() {
    let raised = "<w:vertAlign w:val='superscript'/>";
    let sentence = [
        run("", "CL was "),
        format!("<w:del>{}</w:del><w:ins>{}</w:ins>", run("", "9"), run("", "4")),
        run("<w:vanish/>", "7"),
        "<w:r><w:instrText>ADDIN 12</w:instrText><w:sym w:font='Symbol' w:char='F0B1'/></w:r>"
            .into(),
        run("<w:strike w:val='0'/>", "1 "),
        run("<w:rFonts w:ascii='Symbol'/>", "m"),
        run("", "L h"),
        run(raised, "−"),
        run(raised, "1"),
    ];
    let body = [
        paragraph("Title", &[run("", "Examplinib")]),
        paragraph("Heading1", &[run("", "Results")]),
        paragraph("Normal", &sentence),
    ];
    let paper = parse("a.DOCX", docx(&body.concat()));
    assert_eq!(paper.title.as_deref(), Some("Examplinib"));
    assert_eq!(paragraphs(&paper), ["CL was 4±1 μL h^{−1}"]);
    assert_eq!(paths(&paper), ["Results"]);
}

#[test]
fn merged_cells_keep_their_columns() {
    let table = [
        [cell("<w:vMerge w:val='restart'/>", "Name"), cell("<w:gridSpan w:val='2'/>", "Final")]
            .concat(),
        [cell("<w:vMerge/>", ""), cell("", "Value"), cell("", "RSE")].concat(),
        [cell("", "CL"), cell("", "4.2"), cell("", "8")].concat(),
        ["<w:trPr><w:gridBefore w:val='2'/></w:trPr>".into(), cell("", "9")].concat(),
    ];
    let table = table.map(|row| format!("<w:tr>{row}</w:tr>")).concat();
    let caption = paragraph("Caption", &[run("", "Table 2. Estimates")]);
    let paper = parse("a.docx", docx(&format!("{caption}<w:tbl>{table}</w:tbl>")));
    let table = &paper.tables[0];
    assert_eq!((table.label.as_deref(), table.header_rows), (Some("Table 2"), 2));
    assert_eq!(rows(table), ["Name|Final|Final", "Name|Value|RSE", "CL|4.2|8", "||9"]);
}

#[test]
fn a_named_style_raises_or_hides_text_too() {
    let styled = |style, text| run(&format!("<w:rStyle w:val='{style}'/>"), text);
    let runs = [styled("Circle", "CL was 12.3"), styled("Hidden", "7"), styled("Marker", "2")];
    assert_eq!(paragraphs(&parse("a.docx", docx(&paragraph("", &runs)))), ["CL was 12.3^{2}"]);
}

#[test]
fn a_fraction_keeps_its_grouping() {
    let (above, below) = (run("", "PMA"), run("", "PMA+47.7"));
    let fraction = format!("<m:f><m:num>{above}</m:num><m:den>{below}</m:den></m:f>");
    assert_eq!(paragraphs(&parse("a.docx", docx(&paragraph("", &[fraction])))), ["PMA/(PMA+47.7)"]);
}

#[test]
fn odd_merges_shift_no_value() {
    let table = [
        [
            cell("<w:vMerge/>", ""),
            cell("<w:hMerge w:val='restart'/>", "Final"),
            cell("<w:hMerge/>", ""),
        ],
        [cell("", "CL"), cell("<w:gridSpan w:val='0'/>", "4.2"), cell("", "8")],
    ];
    let table = table.map(|row| format!("<w:tr>{}</w:tr>", row.concat())).concat();
    let paper = parse("a.docx", docx(&format!("<w:tbl>{table}</w:tbl>")));
    assert_eq!(rows(&paper.tables[0]), ["|Final|Final", "CL|4.2|8"]);
}

#[test]
fn other_archives_and_bombs_are_refused() {
    assert!(refusal("a.xlsx", zipped(&[("xl/workbook.xml", "<a/>")])).contains("a spreadsheet"));
    assert!(refusal("a.docx", docx(&" ".repeat(limits::TEXT_BYTES))).contains("too large"));
    let wide = "<w:tr><w:trPr><w:gridBefore w:val='900'/></w:trPr><w:tc/></w:tr>".repeat(50_000);
    assert!(refusal("a.docx", docx(&format!("<w:tbl>{wide}</w:tbl>"))).contains("too large"));
}
