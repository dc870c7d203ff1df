//! A plain string, with ranges for what plain strings lose.

use std::{fmt, ops::Range};

use unicode_normalization::char::decompose_compatible;

/// A plain string, with ranges for superscripts, subscripts, references and doubts.
///
/// Ranges count bytes of [`Text::as_str`]. White space is one space, except that a line break
/// within a cell is `\n`, and a thin space between digits (`12 500`) is U+2009.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Text {
    string: String,
    marks: Vec<Mark>,
    doubts: Vec<Doubt>,
}

/// A part of a [`Text`] that is set apart from the rest.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mark {
    /// How it is set apart.
    pub kind: MarkKind,
    /// Its bytes in the text.
    pub range: Range<usize>,
}

/// How a [`Mark`] is set apart. A raised citation has two marks, one for each fact.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MarkKind {
    /// Raised: an exponent, or a reference that the file does not tag as one.
    Superscript,
    /// Lowered.
    Subscript,
    /// A link to the reference list.
    Citation,
    /// A link to a footnote.
    Footnote,
}

/// A reason to think that the text is not what the page shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Doubt {
    /// The reason.
    pub kind: DoubtKind,
    /// The bytes in doubt.
    pub range: Range<usize>,
}

/// The reason for a [`Doubt`]. It displays as a clause for a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DoubtKind {
    /// The file does not say which character a glyph is. The text holds U+FFFD in its place, or
    /// a sign such as `−` or `±` if the glyph has its outline.
    UnmappedGlyph,
    /// A character in a number or unit comes from a symbol font, so `m` may be `µ`.
    FontChange,
    /// A table or page is a picture, and its content was not read.
    ImageOnly,
    /// The text was recognised from a scan, so any character may be wrong.
    RecognisedText,
    /// A table's rows or columns could not be told apart with confidence.
    UnclearLayout,
}

impl fmt::Display for DoubtKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UnmappedGlyph => "the file does not say which character is printed there",
            Self::FontChange => "a character comes from a symbol font and may print as another",
            Self::ImageOnly => "it is an image, so its content was not read",
            Self::RecognisedText => "its text was recognised from a scan and may be wrong",
            Self::UnclearLayout => "its rows and columns could not be told apart with confidence",
        })
    }
}

impl Text {
    /// The characters, with superscripts and subscripts in line.
    pub fn as_str(&self) -> &str {
        &self.string
    }

    /// Whether there are no characters.
    pub fn is_empty(&self) -> bool {
        self.string.is_empty()
    }

    /// The marks, ordered by where they start. They may nest.
    pub fn marks(&self) -> &[Mark] {
        &self.marks
    }

    /// The doubts, ordered by where they start.
    pub fn doubts(&self) -> &[Doubt] {
        &self.doubts
    }

    /// The text with its scripts written as in TeX, `h^{-1}` and `V_{c}`, so that a reader of the
    /// plain string cannot take `10²` for `102`.
    pub fn with_scripts(&self) -> String {
        let mut inserts = Vec::new();
        for mark in &self.marks {
            let opening = match mark.kind {
                MarkKind::Superscript => "^{",
                MarkKind::Subscript => "_{",
                MarkKind::Citation | MarkKind::Footnote => continue,
            };
            inserts.extend([(mark.range.start, opening), (mark.range.end, "}")]);
        }
        inserts.sort_by_key(|&(at, insert)| (at, insert != "}"));
        let (mut written, mut from) = (String::new(), 0);
        for (at, insert) in inserts {
            written.extend([&self.string[from..at], insert]);
            from = at;
        }
        written + &self.string[from..]
    }

    /// The text from byte `start` on.
    pub(crate) fn tail(&self, start: usize) -> Self {
        let moved = |range: &Range<usize>| {
            (range.end > start).then(|| range.start.saturating_sub(start)..range.end - start)
        };
        let mark = |mark: &Mark| Some(Mark { kind: mark.kind, range: moved(&mark.range)? });
        let doubt = |doubt: &Doubt| Some(Doubt { kind: doubt.kind, range: moved(&doubt.range)? });
        Self {
            string: self.string[start..].to_owned(),
            marks: self.marks.iter().filter_map(mark).collect(),
            doubts: self.doubts.iter().filter_map(doubt).collect(),
        }
    }

    #[cfg(feature = "pdf")]
    pub(crate) fn doubt_whole(&mut self, kind: DoubtKind) {
        self.doubts.insert(0, Doubt { kind, range: 0..self.string.len() });
    }

    /// Takes `string` as it is, so that positions in it are positions in the file.
    pub(crate) fn verbatim(string: String) -> Self {
        let unmapped = |(at, glyph): (usize, &str)| Doubt {
            kind: DoubtKind::UnmappedGlyph,
            range: at..at + glyph.len(),
        };
        let doubts = string.match_indices(is_unmapped).map(unmapped).collect();
        Self { string, marks: Vec::new(), doubts }
    }
}

impl From<&str> for Text {
    fn from(string: &str) -> Self {
        let mut builder = TextBuilder::default();
        builder.push_str(string);
        builder.finish()
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.string)
    }
}

/// The replacement character, and the private-use area, whose meaning only a font knows.
pub(crate) fn is_unmapped(c: char) -> bool {
    matches!(c, char::REPLACEMENT_CHARACTER | '\u{E000}'..='\u{F8FF}')
}

/// Builds a [`Text`], tidying white space on the way.
#[derive(Default)]
pub(crate) struct TextBuilder {
    text: Text,
    /// White space that is written only if more text follows.
    pending: Option<char>,
}

const THIN_SPACE: char = '\u{2009}';

impl TextBuilder {
    pub fn push_str(&mut self, mut rest: &str) {
        while !rest.is_empty() {
            let (plain, other) = rest.split_at(tidy_ascii_len(rest.as_bytes()));
            self.write(plain);
            let mut chars = other.chars();
            chars.next().into_iter().for_each(|c| self.push(c));
            rest = chars.as_str();
        }
    }

    pub fn push(&mut self, c: char) {
        match c {
            THIN_SPACE | '\u{202F}' if self.pending.is_none() => self.pending = Some(THIN_SPACE),
            _ if c.is_whitespace() => self.space(),
            // Soft hyphens, zero-width characters and invisible operators print nothing.
            '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{2060}'..='\u{2064}' | '\u{FEFF}' => {}
            // Ligatures, full-width forms and mathematical alphabets are styles of ordinary signs.
            '\u{FB00}'..='\u{FB06}'
            | '\u{FF01}'..='\u{FF5E}'
            | '\u{210E}'
            | '\u{1D400}'..='\u{1D7FF}' => {
                decompose_compatible(c, |letter| self.write(letter.encode_utf8(&mut [0; 4])));
            }
            _ if is_unmapped(c) || c.is_control() => {
                let start = self.len();
                self.write("\u{FFFD}");
                self.doubt(DoubtKind::UnmappedGlyph, start);
            }
            _ => self.write(c.encode_utf8(&mut [0; 4])),
        }
    }

    pub fn space(&mut self) {
        if self.pending != Some('\n') {
            self.pending = Some(' ');
        }
    }

    pub fn line_break(&mut self) {
        self.pending = Some('\n');
    }

    /// The position to give to [`Self::mark`] or [`Self::doubt`] once their text is written.
    pub fn len(&self) -> usize {
        self.text.string.len()
    }

    /// Marks all that was written since `start`.
    pub fn mark(&mut self, kind: MarkKind, start: usize) {
        let range = self.written_since(start);
        match self.text.marks.last_mut() {
            _ if range.is_empty() => {}
            Some(last) if last.kind == kind && last.range.end >= range.start => {
                last.range = last.range.start.min(range.start)..range.end;
            }
            _ => self.text.marks.push(Mark { kind, range }),
        }
    }

    /// Doubts all that was written since `start`.
    pub fn doubt(&mut self, kind: DoubtKind, start: usize) {
        let doubt = Doubt { kind, range: self.written_since(start) };
        if !doubt.range.is_empty() && self.text.doubts.last() != Some(&doubt) {
            self.text.doubts.push(doubt);
        }
    }

    pub fn finish(mut self) -> Text {
        self.text.marks.sort_by_key(|mark| mark.range.start);
        self.text.doubts.sort_by_key(|doubt| doubt.range.start);
        self.text
    }

    fn written_since(&self, start: usize) -> Range<usize> {
        self.len() - self.text.string[start..].trim_start().len()..self.len()
    }

    fn write(&mut self, piece: &str) {
        if piece.is_empty() {
            return;
        }
        let string = &mut self.text.string;
        let is_digit = |c: char| c.is_ascii_digit();
        match self.pending.take() {
            Some(_) if string.is_empty() => {}
            Some(THIN_SPACE) if !(string.ends_with(is_digit) && piece.starts_with(is_digit)) => {
                string.push(' ');
            }
            separator => string.extend(separator),
        }
        string.push_str(piece);
    }
}

/// The length of the leading ASCII words with single spaces between them, which need no tidying.
fn tidy_ascii_len(bytes: &[u8]) -> usize {
    let mut after_space = true;
    let untidy = bytes.iter().position(|&byte| {
        let is_space = byte == b' ';
        let stop = !(b' '..=b'~').contains(&byte) | (is_space & after_space);
        after_space = is_space;
        stop
    });
    bytes[..untidy.unwrap_or(bytes.len())].trim_ascii_end().len()
}
