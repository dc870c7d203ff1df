use pk_documents::{Document, Error, Format, limits};

use crate::{jats, markdown, paragraphs, parse, refusal};

#[test]
fn files_that_are_not_papers_are_refused_with_their_cause() {
    for (name, bytes, cause) in [
        ("a.md", &b""[..], "empty"),
        ("a.txt", b"\xEF\xBB\xBF \r\n\r\n", "empty"),
        ("a.md", b"<!-- nothing -->", "empty"),
        ("a.txt", b"\x7FELF\x02\x01\0\0", "binary"),
        ("a.docx", b"PK\x03\x04\x14\0", "Word"),
        ("a.doc", b"\xD0\xCF\x11\xE0", "save the paper as PDF, .docx"),
        ("a.mhtml", b"From: <Saved by Blink>", "packed in a single file"),
        ("study.CSV", b"ID,TIME,DV\n1,0,.", "a data set"),
        (
            "study.txt",
            b"ID TIME DV\nA 0 .\nA 1 4.2\nA 2 3.1\nA 4 2\nB 0 .\nB 1 5\nB 2 4",
            "a data set",
        ),
        ("a.pdf", b"\x89PNG\r\n", "an image"),
        ("a.pdf", b"Access denied", "does not start as a PDF"),
        ("a.txt", b"5 \xB5g/mL", "save it again with the encoding UTF-8"),
        ("a.xml", b"<?xml version='1.0'?><orders/>", "without a JATS <article>"),
    ] {
        let message = refusal(name, bytes);
        assert!(message.contains(cause), "{name}: {message}");
    }
}

#[test]
fn an_oversized_file_is_refused_unread() {
    let refused = Format::detect("a.txt", &vec![0; limits::FILE_BYTES + 1]);
    assert_eq!(refused, Err(Error::TooLarge { limit: 100, what: "MiB" }));
}

#[test]
fn content_wins_over_the_name() {
    assert_eq!(Format::detect("download", jats::PAPER.as_bytes()), Ok(Format::Jats));
    assert_eq!(Format::detect("PAPER.MD", b"# Title"), Ok(Format::Markdown));
    let page = Format::detect("paper.pdf", b"<!DOCTYPE html><p>Sign in");
    assert!(matches!(page, Ok(Format::Html) | Err(Error::FeatureOff { format: Format::Html, .. })));
}

#[test]
fn a_folder_s_papers_are_known_by_their_extensions() {
    assert_eq!(Format::from_extension("a/b.PDF"), Some(Format::Pdf));
    assert_eq!(Format::from_extension("b.nxml"), Some(Format::Jats));
    assert_eq!(Format::from_extension("a/~$paper.docx"), None);
    assert_eq!(Format::from_extension("gold.jsonl"), None);
}

#[cfg(not(feature = "pdf"))]
#[test]
fn a_format_that_is_not_built_names_its_feature() {
    assert!(refusal("a.pdf", "%PDF-1.7").contains("feature `pdf`"));
}

#[test]
fn files_as_windows_saves_them_read_the_same() {
    for (name, clean) in [("a.xml", jats::PAPER), ("a.md", markdown::PAPER)] {
        let saved = format!("\u{FEFF}{}", clean.replace('\n', "\r\n"));
        let little: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = saved.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [saved.as_bytes(), &little, &big] {
            assert_eq!(Document::parse(name, bytes), Ok(parse(name, clean)), "{name}");
        }
    }
}

#[test]
fn xml_is_read_in_the_encoding_that_it_declares() {
    let latin = b"<?xml version='1.0' encoding='ISO-8859-1'?><article><body><p>5 \xB5g</p></body></article>";
    assert_eq!(paragraphs(&parse("a.xml", latin)), ["5 µg"]);
}
