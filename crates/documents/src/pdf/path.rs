//! The path that a page's instructions are building, reduced to what may be a rule or a shade.

use hayro_font::kurbo::{Affine, Point, Rect};

use super::drawing::Drawing;

/// No table is drawn with more pieces than this in one path.
const MOST_PIECES: usize = 20_000;

/// A path's straight edges, and the bounds of its parts.
#[derive(Default)]
pub(super) struct Path {
    edges: Vec<(Point, Point)>,
    parts: Vec<Part>,
}

struct Part {
    start: Point,
    end: Point,
    bounds: Rect,
    /// Whether it has no long slanted or curved side. Borders may have mitred or round corners.
    is_box: bool,
}

impl Path {
    /// Follows an instruction that extends the path, and ignores any other.
    pub fn extend(&mut self, operator: &[u8], numbers: &[f64], transform: Affine) {
        let at = |x, y| transform * Point::new(x, y);
        match (operator, numbers) {
            (b"m", &[x, y]) => self.move_to(at(x, y)),
            (b"l", &[x, y]) => self.line_to(at(x, y), true),
            (b"c" | b"v" | b"y", &[.., x, y]) => self.line_to(at(x, y), false),
            (b"h", _) => self
                .parts
                .last()
                .map(|part| part.start)
                .into_iter()
                .for_each(|start| self.line_to(start, true)),
            (b"re", &[x, y, width, height]) => {
                self.move_to(at(x, y));
                for (x, y) in [(x + width, y), (x + width, y + height), (x, y + height), (x, y)] {
                    self.line_to(at(x, y), true);
                }
            }
            _ => {}
        }
    }

    pub fn bounds(&self) -> Option<Rect> {
        self.parts.iter().map(|part| part.bounds).reduce(|all, part| all.union(part))
    }

    pub fn stroke(&mut self, drawing: &mut Drawing) {
        self.edges.iter().for_each(|&(from, to)| drawing.stroke(from, to));
        self.clear();
    }

    pub fn fill(&mut self, shade: Option<f32>, drawing: &mut Drawing) {
        self.parts
            .iter()
            .filter(|part| part.is_box)
            .for_each(|part| drawing.fill(part.bounds, shade));
        self.clear();
    }

    pub fn clear(&mut self) {
        self.edges.clear();
        self.parts.clear();
    }

    fn move_to(&mut self, start: Point) {
        self.parts.truncate(MOST_PIECES);
        self.parts.push(Part {
            start,
            end: start,
            bounds: Rect::from_points(start, start),
            is_box: true,
        });
    }

    fn line_to(&mut self, to: Point, is_straight: bool) {
        let Some(part) = self.parts.last_mut() else { return };
        let from = std::mem::replace(&mut part.end, to);
        part.bounds = part.bounds.union_pt(to);
        part.is_box &= (to.x - from.x).abs().min((to.y - from.y).abs()) < 4.0;
        if is_straight && self.edges.len() < MOST_PIECES {
            self.edges.push((from, to));
        }
    }
}
