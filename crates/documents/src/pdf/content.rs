//! Follows a page's drawing instructions, keeping glyphs, straight lines and the places of images.

use std::{collections::HashMap, rc::Rc};

use hayro_font::kurbo::{Affine, Point, Rect, Vec2};
use hayro_syntax::{
    content::{Instruction, UntypedIter},
    object::{Array, Dict, Name, Object, ObjectIdentifier, Stream},
    page::{Page, Resources},
};

use super::{
    drawing::{Drawing, PlacedGlyph, Turn},
    fonts::Fonts,
    path::Path,
    streams::Budget,
};
use crate::{Error, Format, error::at_most, limits};

/// Forms may draw forms, and a damaged one may draw itself.
const DEEPEST_FORM: usize = 24;

/// What drawing an image or a form costs beside its bytes, so that empty ones cannot multiply for free.
const OBJECT_COST: usize = 300;

const UNIT_SQUARE: Rect = Rect::new(0.0, 0.0, 1.0, 1.0);

/// The graphics state, with the names of section 8.4 of ISO 32000 spelled out.
#[derive(Clone, Default)]
struct State {
    transform: Affine,
    /// Text outside this box is cropped away.
    visible: Rect,
    shade: Option<f32>,
    font: Option<usize>,
    font_size: f64,
    char_spacing: f64,
    word_spacing: f64,
    stretch: f64,
    leading: f64,
    rise: f64,
    is_invisible: bool,
}

impl State {
    fn crop(&mut self, bounds: Rect) {
        self.visible = self.visible.intersect(bounds.inflate(3.0, 3.0));
    }
}

/// Reads the pages of one PDF.
#[derive(Default)]
pub(super) struct Interpreter<'a> {
    pub fonts: Fonts<'a>,
    pub budget: Budget,
    forms: HashMap<ObjectIdentifier, Rc<[u8]>>,
    drawing: Drawing,
    state: State,
    text_matrix: Affine,
    line_matrix: Affine,
    path: Path,
}

impl<'a> Interpreter<'a> {
    pub fn draw(&mut self, page: &Page<'a>) -> Result<Drawing, Error> {
        let (width, height) = page.render_dimensions();
        self.drawing = Drawing { width, height, ..Drawing::default() };
        self.state = State {
            transform: Affine::new(page.initial_transform(true).as_coeffs()),
            // The largest page that PDF allows.
            visible: Rect::new(0.0, 0.0, width.min(14_400.0).into(), height.min(14_400.0).into()),
            shade: Some(0.0),
            stretch: 1.0,
            ..State::default()
        };

        let missing = || Format::Pdf.damaged("a page's content is missing");
        let parts = match page.raw().get::<Array<'_>>("Contents") {
            Some(parts) => {
                let streams: Vec<_> = parts.iter::<Stream<'_>>().collect();
                (streams.len() == parts.raw_iter().count())
                    .then_some(streams)
                    .ok_or_else(missing)?
            }
            None if page.raw().contains_key("Contents") => {
                vec![page.raw().get("Contents").ok_or_else(missing)?]
            }
            None => Vec::new(),
        };
        let mut content = Vec::new();
        for part in parts {
            content.append(&mut self.budget.decode(&part)?);
            content.push(b'\n');
        }
        self.run(&content, page.resources(), 0)?;
        Ok(std::mem::take(&mut self.drawing))
    }

    fn run(
        &mut self,
        content: &[u8],
        resources: &Resources<'a>,
        depth: usize,
    ) -> Result<(), Error> {
        let mut saved = Vec::new();
        let mut fonts_by_name = HashMap::new();
        let mut instructions = UntypedIter::new(content);
        while let Some(instruction) = instructions.next() {
            let (numbers, count) = numbers(&instruction);
            match (&**instruction.operator, &numbers[..count], instruction.operands().last()) {
                (b"q", ..) => {
                    at_most(saved.len(), 50 * limits::NESTING, "levels of saved drawing state")?;
                    saved.push(self.state.clone());
                }
                (b"Q", ..) => self.state = saved.pop().unwrap_or_else(|| self.state.clone()),
                (b"cm", &[a, b, c, d, e, f], _) => {
                    self.state.transform *= Affine::new([a, b, c, d, e, f])
                }
                (b"Tf", &[size], _) => {
                    let Some(Object::Name(name)) = instruction.operands().next() else { continue };
                    if !fonts_by_name.contains_key(&name[..]) {
                        let dict = resources.get_font(name).unwrap_or_default();
                        fonts_by_name
                            .insert(name.to_vec(), self.fonts.load(&dict, &mut self.budget)?);
                    }
                    (self.state.font, self.state.font_size) =
                        (fonts_by_name.get(&name[..]).copied(), size);
                }
                (b"Tj" | b"TJ", _, Some(shown)) => self.show(shown)?,
                (b"'" | b"\"", spacing, Some(shown)) => {
                    if let &[word, char] = spacing {
                        (self.state.word_spacing, self.state.char_spacing) = (word, char);
                    }
                    self.next_line(0.0, -self.state.leading);
                    self.show(shown)?;
                }
                (b"Do", _, Some(Object::Name(name))) => self.object(name, resources, depth)?,
                (b"BI", ..) => self.image(),
                (operator, numbers, _) => {
                    self.set_text_state(operator, numbers);
                    self.trace(operator, numbers);
                }
            }
        }
        Ok(())
    }

    fn set_text_state(&mut self, operator: &[u8], numbers: &[f64]) {
        match (operator, numbers) {
            (b"BT", _) => (self.text_matrix, self.line_matrix) = Default::default(),
            (b"Tm", &[a, b, c, d, e, f]) => {
                self.line_matrix = Affine::new([a, b, c, d, e, f]);
                self.text_matrix = self.line_matrix;
            }
            (b"Td", &[x, y]) => self.next_line(x, y),
            (b"TD", &[x, y]) => {
                self.state.leading = -y;
                self.next_line(x, y);
            }
            (b"T*", _) => self.next_line(0.0, -self.state.leading),
            (b"Tc", &[spacing]) => self.state.char_spacing = spacing,
            (b"Tw", &[spacing]) => self.state.word_spacing = spacing,
            (b"Tz", &[percent]) => self.state.stretch = percent / 100.0,
            (b"TL", &[leading]) => self.state.leading = leading,
            (b"Ts", &[rise]) => self.state.rise = rise,
            (b"Tr", &[mode]) => self.state.is_invisible = mode == 3.0,
            _ => {}
        }
    }

    /// Builds and paints paths.
    fn trace(&mut self, operator: &[u8], numbers: &[f64]) {
        match operator {
            b"S" | b"s" | b"B" | b"B*" | b"b" | b"b*" => self.path.stroke(&mut self.drawing),
            b"f" | b"F" | b"f*" => self.path.fill(self.state.shade, &mut self.drawing),
            // A figure cropped from a whole page still holds that page's text, out of sight.
            b"W" | b"W*" => std::mem::take(&mut self.path)
                .bounds()
                .into_iter()
                .for_each(|bounds| self.state.crop(bounds)),
            b"n" => self.path.clear(),
            b"g" | b"rg" | b"k" | b"sc" | b"scn" => self.state.shade = shade(operator, numbers),
            _ => self.path.extend(operator, numbers, self.state.transform),
        }
    }

    fn next_line(&mut self, x: f64, y: f64) {
        self.line_matrix *= Affine::translate((x, y));
        self.text_matrix = self.line_matrix;
    }

    /// Shows a string, or an array of strings with the distances between them.
    fn show(&mut self, shown: &Object<'_>) -> Result<(), Error> {
        match shown {
            Object::String(string) => self.show_string(string.as_bytes())?,
            Object::Number(back) => self.advance(-back.as_f64() / 1000.0 * self.state.font_size),
            Object::Array(items) => {
                items.iter::<Object<'_>>().try_for_each(|item| self.show(&item))?
            }
            _ => {}
        }
        Ok(())
    }

    fn show_string(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        let state = &self.state;
        let Some(font) = state.font else { return Ok(()) };
        let matrix = state.transform * self.text_matrix;
        let [a, b, c, d, ..] = matrix.as_coeffs();
        let along = Vec2::new(a, b) * state.stretch;
        let scale = along.length();
        // The height across the baseline, which the slant of imitation italics does not change.
        let size = (state.font_size * Vec2::new(a, b).normalize().cross(Vec2::new(c, d))).abs();
        let turn = Turn::of(along.x * state.font_size, along.y * state.font_size);
        let start = matrix * Point::new(0.0, state.rise);

        let mut travelled = 0.0;
        while !bytes.is_empty() {
            let (symbol, code_len) = self.fonts.read(font, bytes);
            let width = f64::from(self.fonts.symbol(symbol).width) * state.font_size;
            let origin = start + along * travelled;
            if let Some(turn) = turn
                && (1.0..200.0).contains(&size)
                && (width * scale).abs() < 1_000.0
                && state.visible.contains(origin)
            {
                at_most(
                    self.drawing.glyphs.len() + 1,
                    limits::PDF_PAGE_GLYPHS,
                    "glyphs on a page",
                )?;
                self.drawing.glyphs.push(PlacedGlyph {
                    symbol,
                    origin: (origin.x as f32, origin.y as f32),
                    width: (width * scale).abs() as f32,
                    size: size as f32,
                    turn,
                    is_invisible: state.is_invisible,
                });
            }
            let word_spacing = if bytes[..code_len] == *b" " { state.word_spacing } else { 0.0 };
            travelled += width + state.char_spacing + word_spacing;
            bytes = &bytes[code_len..];
        }
        self.advance(travelled);
        Ok(())
    }

    fn advance(&mut self, distance: f64) {
        self.text_matrix *= Affine::translate((distance * self.state.stretch, 0.0));
    }

    fn image(&mut self) {
        self.drawing.image(self.state.transform.transform_rect_bbox(UNIT_SQUARE));
    }

    /// Draws an image, or a form: a piece of content with a name.
    fn object(
        &mut self,
        name: &Name<'_>,
        outer: &Resources<'a>,
        depth: usize,
    ) -> Result<(), Error> {
        let Some(stream) = outer.get_x_object(name) else { return Ok(()) };
        let dict = stream.dict();
        self.budget.spend(OBJECT_COST + dict.data().len())?;
        if dict.get::<Name<'_>>("Subtype").as_deref() != Some(b"Form") {
            self.image();
            return Ok(());
        }
        at_most(depth + 1, DEEPEST_FORM, "levels of forms within forms")?;
        let content = match self.forms.get(&stream.obj_id()) {
            Some(content) => self.budget.spend(content.len()).map(|()| content.clone())?,
            None => self.budget.decode(&stream)?.into(),
        };
        self.forms.insert(stream.obj_id(), content.clone());

        let saved = self.state.clone();
        self.state.transform *= dict.get::<[f64; 6]>("Matrix").map(Affine::new).unwrap_or_default();
        if let Some([x0, y0, x1, y1]) = dict.get::<[f64; 4]>("BBox") {
            let bounds = self.state.transform.transform_rect_bbox(Rect::new(x0, y0, x1, y1));
            self.state.crop(bounds);
        }
        let own = dict.get::<Dict<'a>>("Resources");
        self.budget.spend(own.as_ref().map_or(0, |own| own.data().len()))?;
        let own = own.map(Resources::new);
        self.run(&content, own.as_ref().unwrap_or(outer), depth + 1)?;
        self.state = saved;
        Ok(())
    }
}

/// An instruction's numbers, of which none that we follow has more than six, and their count.
fn numbers(instruction: &Instruction<'_, '_>) -> ([f64; 6], usize) {
    let (mut numbers, mut count) = ([0.0; 6], 0);
    for operand in instruction.operands().take(6) {
        if let Object::Number(number) = operand {
            numbers[count] = number.as_f64();
            count += 1;
        }
    }
    (numbers, count)
}

/// A number that tells a fill colour from others, or `None` for white.
fn shade(operator: &[u8], inks: &[f64]) -> Option<f32> {
    let is_white =
        matches!((operator, inks), (b"g", [1.0]) | (_, [1.0, 1.0, 1.0] | [0.0, 0.0, 0.0, 0.0]));
    (!is_white).then(|| inks.iter().fold(0.0, |mixed, ink| 3.0 * mixed + ink) as f32)
}
