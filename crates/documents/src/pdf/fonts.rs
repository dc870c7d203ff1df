//! Which character each glyph is, and whether its font can be believed.
//!
//! Publishers' symbol fonts often claim to hold ordinary characters: `m` for µ, `2` for a minus
//! sign, `¼` for an equals sign. They give themselves away by never setting a word or a number.

use std::{collections::HashMap, sync::Arc};

use hayro_cmap::BfString;
use hayro_font::{CMapResolverFn, CharCode, Font, FontCache, FontGlyph, FontQuery, FontResolverFn};
use hayro_syntax::object::{Dict, Name};

use super::{shapes, streams::Budget};
use crate::{DoubtKind, Error};

/// Parts of the names of fonts that hold the characters they claim, even if they set no words.
const HONEST_NAMES: [&str; 15] = [
    "ital", "obli", "bold", "-it", ".i", ".b", "cmr", "cmmi", "cmbx", "lmroman", "stix", "cambria",
    "txmi", "mtmi", "nimbus",
];

/// A typeface. Subsets of one font are one face.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Face {
    id: u16,
    pub is_bold: bool,
    pub is_italic: bool,
}

/// One code of one font, as an index into [`Fonts`].
#[derive(Debug, Clone, Copy)]
pub(super) struct SymbolId(u32);

/// What a code stands for.
pub(super) struct Symbol {
    /// One character, or several for a ligature.
    pub text: String,
    /// How far it advances, in ems.
    pub width: f32,
    pub face: Face,
    pub doubt: Option<DoubtKind>,
    font: usize,
    code: CharCode,
}

struct Loaded<'a> {
    /// `None` if the font cannot be read, which leaves each of its bytes unmapped.
    font: Option<Font<'a>>,
    face: Face,
    /// Whether it is the standard font Symbol.
    is_symbol: bool,
    single_bytes: Vec<Option<SymbolId>>,
    longer_codes: HashMap<u32, SymbolId>,
}

/// The fonts of one PDF.
#[derive(Default)]
pub(super) struct Fonts<'a> {
    cache: FontCache<'a>,
    by_dict: HashMap<&'a [u8], usize>,
    loaded: Vec<Loaded<'a>>,
    face_ids: HashMap<String, u16>,
    /// For each face, whether it is known to hold the characters that it claims.
    is_honest: Vec<bool>,
    symbols: Vec<Symbol>,
}

impl<'a> Fonts<'a> {
    /// Loads a font once, and returns its index.
    pub fn load(&mut self, dict: &Dict<'a>, budget: &mut Budget) -> Result<usize, Error> {
        if let Some(&index) = self.by_dict.get(dict.data()) {
            return Ok(index);
        }
        budget.check_font(dict)?;
        let substitute: FontResolverFn = Arc::new(|query| match query {
            FontQuery::Standard(font) => Some(font.get_font_data()),
            FontQuery::Fallback(wanted) => Some(wanted.pick_standard_font().get_font_data()),
        });
        let cmaps: CMapResolverFn = Arc::new(hayro_cmap::load_embedded);
        let font = self.cache.font(dict, &substitute, &cmaps);
        let name = base_name(dict);
        let (face, is_symbol) = (self.face(&name), matches!(&*name, "symbol" | "symbolmt"));
        self.by_dict.insert(dict.data(), self.loaded.len());
        self.loaded.push(Loaded {
            font,
            face,
            is_symbol,
            single_bytes: vec![None; 256],
            longer_codes: HashMap::new(),
        });
        Ok(self.loaded.len() - 1)
    }

    /// The symbol that `bytes` start with, and the length of its code.
    pub fn read(&mut self, font: usize, bytes: &[u8]) -> (SymbolId, usize) {
        let loaded = &mut self.loaded[font];
        let single_byte = CharCode { value: bytes[0].into(), len: 1 };
        let code = loaded.font.as_ref().map_or(single_byte, |font| font.read_code(bytes, 0));
        let next = SymbolId(self.symbols.len() as u32);
        let id = match loaded.single_bytes.get_mut(code.value as usize) {
            Some(slot) => *slot.get_or_insert(next),
            None => *loaded.longer_codes.entry(code.value).or_insert(next),
        };
        if id.0 == next.0 {
            let (text, width) = loaded
                .font
                .as_ref()
                .map_or((None, 0.5), |font| describe(font, code, loaded.is_symbol));
            let text = text.unwrap_or_else(|| char::REPLACEMENT_CHARACTER.into());
            self.symbols.push(Symbol { text, width, face: loaded.face, doubt: None, font, code });
        }
        (id, usize::from(code.len).clamp(1, bytes.len()))
    }

    pub fn symbol(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id.0 as usize]
    }

    /// Learns which faces set words or numbers, from symbols in the order they were drawn.
    pub fn observe(&mut self, drawn: impl Iterator<Item = SymbolId>) {
        let (mut face, mut letters, mut digits) = (None, 0, 0);
        for id in drawn {
            let symbol = &self.symbols[id.0 as usize];
            if face.replace(symbol.face) != Some(symbol.face) {
                (letters, digits) = (0, 0);
            }
            let first = symbol.text.as_bytes()[0];
            letters = if first.is_ascii_alphabetic() { letters + 1 } else { 0 };
            digits = if first.is_ascii_digit() || first == b'.' { digits + 1 } else { 0 };
            self.is_honest[usize::from(symbol.face.id)] |= letters >= 4 || digits >= 3;
        }
    }

    /// Once all pages are observed, doubts what cannot be believed, and looks at its outline.
    pub fn settle(&mut self) {
        for symbol in &mut self.symbols {
            let claimed = symbol.text.chars().next().unwrap_or_default();
            let is_ordinary = claimed.is_ascii_alphanumeric() || "¼½þðÞ$!".contains(claimed);
            symbol.doubt = match claimed {
                char::REPLACEMENT_CHARACTER => Some(DoubtKind::UnmappedGlyph),
                _ if is_ordinary && !self.is_honest[usize::from(symbol.face.id)] => {
                    Some(DoubtKind::FontChange)
                }
                _ => continue,
            };
            let Some(font) = &self.loaded[symbol.font].font else { continue };
            if let FontGlyph::Outline(glyph) = font.glyph(font.map_code(symbol.code), symbol.code) {
                let outline = glyph.outline();
                if outline.is_empty() && glyph.glyph_id() != hayro_font::GlyphId::NOTDEF {
                    symbol.text = " ".into();
                } else if let Some(sign) = shapes::recognise(&outline, claimed) {
                    symbol.text = sign.into();
                }
            }
        }
    }

    fn face(&mut self, name: &str) -> Face {
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let next = u16::try_from(self.face_ids.len()).unwrap_or(u16::MAX);
        let id = *self.face_ids.entry(name.to_owned()).or_insert(next);
        if usize::from(id) == self.is_honest.len() {
            self.is_honest.push(has(&HONEST_NAMES) && !has(&["greek", "symbol", "mathematicalpi"]));
        }
        Face {
            id,
            is_bold: has(&["bold", "black", "heavy", "demi", "-medi", "-bd", ".b", "cmbx"]),
            is_italic: has(&["ital", "obli", "-it", "boldit", ".i", ".bi", "cmti"]),
        }
    }
}

/// The characters that a font claims for a code, if they mean anything, and its width in ems.
fn describe(font: &Font<'_>, code: CharCode, is_symbol: bool) -> (Option<String>, f32) {
    let claimed = match font.glyph(font.map_code(code), code) {
        FontGlyph::Outline(glyph) => glyph.as_unicode(),
        FontGlyph::Type3(glyph) => glyph.as_unicode(),
    };
    let text = claimed.map(|claimed| match claimed {
        // A soft hyphen that is drawn is a hyphen, or a minus sign.
        BfString::Char('\u{AD}') => "-".to_owned(),
        BfString::Char(c @ '\u{F000}'..='\u{F0FF}') if is_symbol => {
            symbol_character(c as u8).into()
        }
        BfString::Char(c) => c.into(),
        BfString::String(text) => text.chars().take(8).collect(),
    });
    let is_meaningless = |c: char| crate::text::is_unmapped(c) || (c.is_control() && c != '\t');
    let text = text.filter(|text| !text.is_empty() && !text.contains(is_meaningless));
    (text, font.code_advance(code).x as f32 / hayro_font::UNITS_PER_EM)
}

/// A font's name in lower case, without the six letters and the plus sign that mark a subset.
fn base_name(dict: &Dict<'_>) -> String {
    let name = dict.get::<Name<'_>>("BaseFont");
    let name = name.as_ref().map_or("", Name::as_str);
    name.split_once('+')
        .filter(|(tag, _)| tag.len() == 6)
        .map_or(name, |(_, name)| name)
        .to_ascii_lowercase()
}

/// What a code means in the font Symbol, which Word maps to the private-use area.
fn symbol_character(code: u8) -> char {
    let letter = |alphabet: &str, first: u8| alphabet.chars().nth(usize::from(code - first));
    let known = match code {
        b'A'..=b'Z' => letter("ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", b'A'),
        b'a'..=b'z' => letter("αβχδεφγηιϕκλμνοπθρστυϖωξψζ", b'a'),
        0xB0..=0xB4 => letter("°±″≥×", 0xB0),
        b'-' => Some('−'),
        0xA3 => Some('≤'),
        0xA5 => Some('∞'),
        0xB7 => Some('•'),
        0xD7 => Some('·'),
        b' ' | b'%' | b'('..=b'?' | b'[' | b']' => Some(code.into()),
        _ => None,
    };
    known.unwrap_or(char::REPLACEMENT_CHARACTER)
}
