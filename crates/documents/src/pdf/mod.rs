//! PDFs, rebuilt from the positions of their glyphs.
//!
//! A PDF holds no words, paragraphs or tables, only instructions to draw. So:
//!
//! 1. [`content`] follows the instructions, and [`fonts`] says which character each glyph is.
//! 2. [`sheet`] turns the glyphs upright, and [`runs`] joins them into phrases.
//! 3. [`margins`] removes running heads and footers.
//! 4. [`tables`] finds each caption, and takes out the table that belongs to it.
//! 5. [`prose`] reads what is left in columns, as headings and paragraphs.

mod blocks;
mod content;
mod drawing;
mod fonts;
mod margins;
mod paragraphs;
mod path;
mod prose;
mod runs;
mod shapes;
mod sheet;
mod streams;
mod tables;
mod wrapping;

use hayro_syntax::{LoadPdfError, Pdf};

use self::{
    content::Interpreter, drawing::Drawing, paragraphs::BodyStyle, sheet::Sheet,
    wrapping::Vocabulary,
};
use crate::{
    Document, DoubtKind, Error, Format, Place, Rect, conventions, error::at_most, limits,
    outline::Outline,
};

/// A page with fewer glyphs than this has at most a stamp or a running head.
const FEW_GLYPHS: usize = 200;

pub(crate) fn parse(bytes: &[u8]) -> Result<Document, Error> {
    let mut outline = Outline::new(Format::Pdf);
    // The PDF library may panic on a damaged file, which must not end a batch.
    let read = std::panic::catch_unwind(|| read_sheets(bytes));
    let Pages { mut sheets, count, doubts } =
        read.map_err(|_| Format::Pdf.damaged("its objects cannot be read"))??;
    outline.document.doubts = doubts;
    outline.document.doi = doi(&sheets);

    margins::remove(&mut sheets, count);
    let body = BodyStyle::of(&sheets).ok_or(Error::Empty)?;
    let vocabulary = Vocabulary::of(&sheets);
    let (tables, placed) = tables::take(&mut sheets, body, &vocabulary)?;
    let mut flow = prose::Flow::default();
    sheets.iter_mut().zip(placed).for_each(|(sheet, placed)| flow.add(sheet, &placed, body));
    flow.write(tables, &vocabulary, body, &mut outline)?;
    Ok(outline.finish())
}

struct Pages {
    sheets: Vec<Sheet>,
    count: usize,
    doubts: Vec<(Place, DoubtKind)>,
}

fn read_sheets(bytes: &[u8]) -> Result<Pages, Error> {
    // The library would rebuild what it can of a file cut short, and lose the rest in silence.
    if memchr::memmem::rfind(&bytes[bytes.len().saturating_sub(32 << 10)..], b"%%EOF").is_none() {
        return Err(Format::Pdf.damaged("its end is missing, as after a broken download"));
    }
    let mut budget = streams::Budget::default();
    budget.check_index(bytes)?;
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => Error::Encrypted,
        LoadPdfError::Invalid => Format::Pdf.damaged("its pages cannot be found"),
    })?;
    let count = pdf.pages().len();
    at_most(count, limits::PDF_PAGES, "pages")?;

    let mut interpreter = Interpreter::default();
    let (mut drawings, mut doubts, mut glyph_count) = (Vec::new(), Vec::new(), 0);
    for (number, page) in (1..).zip(pdf.pages().iter()) {
        let mut drawing = interpreter.draw(page)?;
        glyph_count += drawing.glyphs.len();
        at_most(glyph_count, limits::PDF_GLYPHS, "glyphs")?;
        let doubt = page_doubt(&drawing);
        if doubt != Some(DoubtKind::RecognisedText) {
            drawing.glyphs.retain(|glyph| !glyph.is_invisible);
        }
        let rect = Rect { left: 0.0, top: 0.0, right: drawing.width, bottom: drawing.height };
        doubts.extend(doubt.map(|doubt| (Place::Page { number, rect }, doubt)));
        interpreter.fonts.observe(drawing.glyphs.iter().map(|glyph| glyph.symbol));
        drawings.push(drawing);
    }
    let pictures = doubts.iter().filter(|(_, doubt)| *doubt == DoubtKind::ImageOnly).count();
    let has_images = drawings.iter().any(|drawing| !drawing.images.is_empty());
    if (count > 0 && 4 * pictures >= 3 * count) || (glyph_count == 0 && has_images) {
        return Err(Error::Scanned);
    }

    let mut fonts = interpreter.fonts;
    fonts.settle();
    let glyphs = drawings.iter().flat_map(|drawing| &drawing.glyphs);
    if 2 * glyphs
        .filter(|glyph| fonts.symbol(glyph.symbol).doubt == Some(DoubtKind::UnmappedGlyph))
        .count()
        > glyph_count
    {
        return Err(Format::Pdf.damaged("its fonts do not say which characters they draw"));
    }
    let sheets =
        (1..).zip(drawings).flat_map(|(number, drawing)| Sheet::split(number, &drawing, &fonts));
    Ok(Pages { sheets: sheets.collect(), count, doubts })
}

/// Whether a page is a scan, with or without recognised text behind it.
fn page_doubt(drawing: &Drawing) -> Option<DoubtKind> {
    let invisible = drawing.glyphs.iter().filter(|glyph| glyph.is_invisible).count();
    if !drawing.is_covered(0.7) {
        None
    } else if 2 * invisible > drawing.glyphs.len() {
        Some(DoubtKind::RecognisedText)
    } else {
        (drawing.glyphs.len() < FEW_GLYPHS).then_some(DoubtKind::ImageOnly)
    }
}

/// Of the DOIs on the first page, the one that the first pages repeat most.
fn doi(sheets: &[Sheet]) -> Option<String> {
    let mut found = Vec::new();
    for sheet in sheets.iter().take_while(|sheet| sheet.page <= 3) {
        let has_slash = |phrase: &&runs::Run| phrase.glyphs.iter().any(|glyph| glyph.char == '/');
        let texts = sheet.phrases.iter().filter(has_slash).map(runs::Run::text);
        let dois = texts.filter_map(|text| {
            let doi = conventions::find_doi(text.as_str())?;
            // A DOI that ends its line with a dash or a full stop may go on in the next.
            let is_whole =
                !doi.ends_with(['-', '/']) && !text.as_str().ends_with(&format!("{doi}."));
            Some((doi, sheet.page, is_whole))
        });
        found.extend(dois.take(20));
    }
    let count = |doi: &str| found.iter().filter(|(other, ..)| other == doi).count();
    let on_first_page = found.iter().filter(|(_, page, _)| *page == 1).rev();
    on_first_page
        .max_by_key(|(doi, _, is_whole)| (*is_whole, count(doi)))
        .map(|(doi, ..)| doi.clone())
}

/// The value with this share of the others below it.
fn quantile(mut values: Vec<f32>, share: f32) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    values.get((values.len() as f32 * share) as usize).copied()
}
