//! Writes small PDFs for the tests. Positions are points from the top left of a 600 × 800 page.

use std::fmt::Write;

pub const ROMAN: &str = "Roman";
pub const BOLD: &str = "Bold";
/// Claims `m` for µ and `2` for a minus sign, and nothing for `±` (#) and θ (q).
pub const LYING: &str = "Lying";

const FONTS: &str = "/Font << /Roman << /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>
    /Bold << /Subtype /Type1 /BaseFont /Courier-Bold >>
    /Lying << /Subtype /Type1 /BaseFont /Symbol /ToUnicode 3 0 R /Encoding << /Differences [35 /plusminus] >> >> >>";

const LIES: &str = "begincmap 1 begincodespacerange <00> <FF> endcodespacerange
    4 beginbfchar <6D> <006D> <2D> <0032> <23> <0003> <71> <0004> endbfchar endcmap";

/// Courier's glyphs are all this many ems wide, which makes positions easy to reckon.
const ADVANCE: f32 = 0.6;

#[derive(Default, Clone)]
pub struct Page {
    pub content: String,
}

impl Page {
    /// Sets a line, in which `^{..}` is raised, `_{..}` lowered and `@{..}` in the lying font.
    pub fn line(&mut self, font: &str, size: f32, (mut x, y): (f32, f32), text: &str) -> &mut Self {
        for part in text.split('}') {
            let (plain, styled) = part.split_once('{').unwrap_or((part, ""));
            let (plain, style) = plain.split_at(plain.len() - usize::from(!styled.is_empty()));
            x = self.words(font, size, (x, y), plain);
            x = match style {
                "^" => self.words(font, 0.7 * size, (x, y - 0.35 * size), styled),
                "_" => self.words(font, 0.7 * size, (x, y + 0.2 * size), styled),
                _ => self.words(LYING, size, (x, y), styled),
            };
        }
        self
    }

    /// Sets lines of 10-point body text, 12 points apart.
    pub fn prose(&mut self, (x, y): (f32, f32), lines: &[&str]) -> &mut Self {
        (0..).zip(lines).for_each(|(index, line): (u8, _)| {
            _ = self.line(ROMAN, 10.0, (x, y + 12.0 * f32::from(index)), line)
        });
        self
    }

    /// Sets the cells of `a|b|c` in 8 points, starting at `columns`.
    pub fn row(&mut self, y: f32, columns: &[f32], cells: &str) -> &mut Self {
        columns
            .iter()
            .zip(cells.split('|'))
            .for_each(|(&x, cell)| _ = self.line(ROMAN, 8.0, (x, y), cell));
        self
    }

    pub fn caption(&mut self, at: (f32, f32), text: &str) -> &mut Self {
        self.line(BOLD, 8.0, at, text)
    }

    pub fn rule(&mut self, y: f32, from: f32, to: f32) -> &mut Self {
        self.raw(&format!("{from} {0} m {to} {0} l S", 800.0 - y))
    }

    pub fn divider(&mut self, x: f32, from: f32, to: f32) -> &mut Self {
        self.raw(&format!("{x} {} 0.5 {} re f", 800.0 - to, to - from))
    }

    pub fn image(&mut self, (x, y): (f32, f32), (width, height): (f32, f32)) -> &mut Self {
        self.raw(&format!("q {width} 0 0 {height} {x} {} cm /Picture Do Q", 800.0 - y - height))
    }

    pub fn raw(&mut self, instructions: &str) -> &mut Self {
        writeln!(self.content, "{instructions}").unwrap();
        self
    }

    /// Places each word by itself, with a narrow space between, as TeX does. Returns where they end.
    fn words(&mut self, font: &str, size: f32, (mut x, y): (f32, f32), text: &str) -> f32 {
        for (index, word) in text.split(' ').enumerate() {
            x += if index > 0 { 0.3 * size } else { 0.0 };
            let hex: String = word.chars().map(|c| format!("{:02X}", c as u8)).collect();
            self.raw(&format!("BT /{font} {size} Tf {x} {} Td <{hex}> Tj ET", 800.0 - y));
            x += ADVANCE * size * word.chars().count() as f32;
        }
        x
    }
}

pub fn pdf(pages: &[&Page]) -> Vec<u8> {
    let streams: Vec<_> = pages.iter().map(|page| stream("", page.content.as_bytes())).collect();
    file(&streams, "")
}

pub fn stream(entries: &str, data: &[u8]) -> Vec<u8> {
    [format!("<< {entries} /Length {} >>\nstream\n", data.len()).as_bytes(), data, b"\nendstream"]
        .concat()
}

/// A PDF with one page for each content stream. Its form `/Loop` draws itself.
pub fn file(contents: &[Vec<u8>], trailer: &str) -> Vec<u8> {
    let kids: String = (0..contents.len()).map(|index| format!("{} 0 R ", 6 + 2 * index)).collect();
    let resources = format!("<< {FONTS} /XObject << /Picture 4 0 R /Loop 5 0 R >> >>");
    let mut objects = vec![
        b"<< /Type /Catalog /Pages 2 0 R >>".to_vec(),
        format!("<< /Type /Pages /Kids [{kids}] /MediaBox [0 0 600 800] /Resources {resources} >>")
            .into(),
        stream("", LIES.as_bytes()),
        stream(
            "/Subtype /Image /Width 1 /Height 1 /BitsPerComponent 8 /ColorSpace /DeviceGray",
            b"0",
        ),
        stream("/Subtype /Form", b"/Loop Do /Loop Do"),
    ];
    for content in contents {
        objects.push(
            format!("<< /Type /Page /Parent 2 0 R /Contents {} 0 R >>", objects.len() + 2).into(),
        );
        objects.push(content.clone());
    }

    let mut bytes = b"%PDF-1.7\n".to_vec();
    let mut index = format!("xref\n0 {}\n0000000000 65535 f \n", objects.len() + 1);
    for (number, object) in (1..).zip(&objects) {
        writeln!(index, "{:010} 00000 n ", bytes.len()).unwrap();
        bytes.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    let size = objects.len() + 1;
    write!(
        index,
        "trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{}\n%%EOF\n",
        bytes.len()
    )
    .unwrap();
    [bytes, index.into()].concat()
}
