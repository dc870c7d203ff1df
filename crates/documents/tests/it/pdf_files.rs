use miniz_oxide::deflate::compress_to_vec_zlib;
use pk_documents::DoubtKind;

use crate::{
    paragraphs, parse, refusal,
    typeset::{Page, file, pdf, stream},
};

fn sentence() -> Page {
    Page::default().prose((50.0, 200.0), &["Clearance was 4.2 L/h."]).clone()
}

fn scan() -> Page {
    Page::default().image((0.0, 0.0), (600.0, 800.0)).clone()
}

fn deflated(data: &[u8]) -> Vec<u8> {
    compress_to_vec_zlib(data, 1)
}

#[test]
fn a_compressed_page_is_read_unless_its_checksum_is_wrong() {
    let mut data = deflated(sentence().content.as_bytes());
    let with = |data: &[u8]| file(&[stream("/Filter /FlateDecode", data)], "");
    assert_eq!(paragraphs(&parse("a.pdf", with(&data))), ["Clearance was 4.2 L/h."]);
    *data.last_mut().unwrap() ^= 1;
    assert!(refusal("a.pdf", with(&data)).contains("damaged"));
}

#[test]
fn scanned_encrypted_and_damaged_files_say_so() {
    let whole = pdf(&[&sentence()]);
    let key = "7A".repeat(32);
    let encrypt = format!(
        "/ID [<01> <01>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >>"
    );
    let twice = deflated(&deflated(b"BT ET"));
    for (bytes, cause) in [
        (pdf(&[&scan(), &scan()]), "scanned"),
        (file(&[stream("", b"BT ET")], &encrypt), "encrypted"),
        (whole[..whole.len() / 2].to_vec(), "its end is missing"),
        (b"%PDF-1.7\nrubbish\n%%EOF".to_vec(), "damaged"),
        (file(&[b"null".to_vec()], ""), "content is missing"),
        (pdf(&[&Page::default()]), "empty"),
        (pdf(&[Page::default().prose((50.0, 200.0), &["@{qqqq}"])]), "fonts do not say"),
        (pdf(&[Page::default().raw("/Loop Do")]), "forms within forms"),
        (
            file(&[stream("/Filter [/FlateDecode /FlateDecode]", &twice)], ""),
            "layer of compression",
        ),
    ] {
        let message = refusal("a.pdf", bytes);
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
#[ignore = "inflates 64 MiB, which is slow unless optimised; run by make fuzz"]
fn a_decompression_bomb_is_refused() {
    let bomb = deflated(&vec![b' '; pk_documents::limits::PDF_STREAM_BYTES + 1]);
    for entries in ["/Filter /FlateDecode", "/Type /ObjStm /Filter /FlateDecode"] {
        assert!(refusal("a.pdf", file(&[stream(entries, &bomb)], "")).contains("more than 64 MiB"));
    }
}

#[test]
fn pictures_of_pages_among_pages_of_text_are_doubts() {
    let mut recognised = scan();
    recognised.raw("3 Tr").prose((50.0, 300.0), &["Volume was 31 L."]);
    let paper = parse("a.pdf", pdf(&[&sentence(), &scan(), &recognised]));
    let doubts: Vec<_> = paper.doubts.iter().map(|(place, doubt)| (place.page(), *doubt)).collect();
    assert_eq!(doubts, [(Some(2), DoubtKind::ImageOnly), (Some(3), DoubtKind::RecognisedText)]);
    assert_eq!(paragraphs(&paper)[1], "Volume was 31 L.");
}

#[test]
fn text_that_the_page_does_not_show_is_left_out() {
    let mut page = sentence();
    page.raw("q 0 0 10 10 re W n").prose((50.0, 500.0), &["Cropped away."]).raw("Q");
    page.prose((700.0, 300.0), &["Off the page."])
        .raw("3 Tr")
        .prose((50.0, 400.0), &["Without ink."]);
    assert_eq!(paragraphs(&parse("a.pdf", pdf(&[&page]))), ["Clearance was 4.2 L/h."]);
}
