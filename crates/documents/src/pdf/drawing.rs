//! What is drawn on a page, in points from its top left corner.

use hayro_font::kurbo::{self, Point};

use super::fonts::SymbolId;
use crate::Rect;

/// A filled box no thicker than this, in points, is a line.
const THICKEST_LINE: f64 = 3.0;

/// Only a chart has more lines or images than this on one page.
const MOST_SHAPES: usize = 20_000;

#[derive(Default)]
pub(super) struct Drawing {
    pub width: f32,
    pub height: f32,
    pub glyphs: Vec<PlacedGlyph>,
    /// Horizontal and vertical lines, as boxes of no thickness.
    pub lines: Vec<Rect>,
    /// Shaded boxes, each with a number that tells its colour from others.
    pub shades: Vec<(Rect, f32)>,
    pub images: Vec<Rect>,
}

pub(super) struct PlacedGlyph {
    pub symbol: SymbolId,
    /// Where its baseline starts.
    pub origin: (f32, f32),
    pub width: f32,
    pub size: f32,
    pub turn: Turn,
    /// Whether it is drawn without ink, as the text recognised from a scan is.
    pub is_invisible: bool,
}

/// The direction in which text reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    Rightward,
    Upward,
    Leftward,
    Downward,
}

impl Turn {
    pub const ALL: [Self; 4] = [Self::Rightward, Self::Upward, Self::Leftward, Self::Downward];

    /// The direction of a baseline. Slanted text is a watermark or the label of an axis.
    pub fn of(dx: f64, dy: f64) -> Option<Self> {
        if dy.abs() < 0.05 * dx.abs() {
            Some(if dx > 0.0 { Self::Rightward } else { Self::Leftward })
        } else if dx.abs() < 0.05 * dy.abs() {
            Some(if dy > 0.0 { Self::Downward } else { Self::Upward })
        } else {
            None
        }
    }

    /// Turns a point about the page's corner, so that text in this direction reads rightward.
    pub fn upright(self, (x, y): (f32, f32)) -> (f32, f32) {
        match self {
            Self::Rightward => (x, y),
            Self::Upward => (-y, x),
            Self::Leftward => (-x, -y),
            Self::Downward => (y, -x),
        }
    }

    pub fn upright_rect(self, rect: Rect) -> Rect {
        let (a, b) = (self.upright((rect.left, rect.top)), self.upright((rect.right, rect.bottom)));
        Rect { left: a.0.min(b.0), top: a.1.min(b.1), right: a.0.max(b.0), bottom: a.1.max(b.1) }
    }

    /// The turn that undoes this one.
    pub fn inverse(self) -> Self {
        match self {
            Self::Upward => Self::Downward,
            Self::Downward => Self::Upward,
            same => same,
        }
    }
}

impl Drawing {
    pub fn stroke(&mut self, from: Point, to: Point) {
        let bounds = kurbo::Rect::from_points(from, to);
        if bounds.width().min(bounds.height()) < 0.6 {
            self.line(bounds);
        }
    }

    /// Fills a box. `shade` is `None` for white, which shows only as a line across a shaded area.
    pub fn fill(&mut self, bounds: kurbo::Rect, shade: Option<f32>) {
        if bounds.width().min(bounds.height()) <= THICKEST_LINE {
            if shade.is_some() || !self.shades.is_empty() {
                self.line(bounds);
            }
        } else if let Some(shade) = shade {
            // Word shades each line of a cell again, over the cell's own shade.
            let repeats = |&(under, colour): &(Rect, f32)| {
                colour == shade && under.grown(0.5).contains(rect(bounds))
            };
            if self.shades.len() < MOST_SHAPES && !self.shades.iter().rev().take(40).any(repeats) {
                self.shades.push((rect(bounds), shade));
            }
        }
    }

    pub fn image(&mut self, bounds: kurbo::Rect) {
        if bounds.height() < 1.5 {
            self.line(bounds);
        } else if self.images.len() < MOST_SHAPES {
            self.images.push(rect(bounds));
        }
    }

    /// Whether images cover at least this share of the page.
    pub fn is_covered(&self, share: f32) -> bool {
        let area: f32 =
            self.images.iter().map(|image| image.width() * (image.bottom - image.top)).sum();
        area >= share * self.width * self.height
    }

    fn line(&mut self, bounds: kurbo::Rect) {
        let Point { x, y } = bounds.center();
        if bounds.is_finite()
            && bounds.width().max(bounds.height()) > THICKEST_LINE
            && self.lines.len() < MOST_SHAPES
        {
            self.lines.push(rect(if bounds.width() > bounds.height() {
                kurbo::Rect::new(bounds.x0, y, bounds.x1, y)
            } else {
                kurbo::Rect::new(x, bounds.y0, x, bounds.y1)
            }));
        }
    }
}

fn rect(bounds: kurbo::Rect) -> Rect {
    Rect {
        left: bounds.x0 as f32,
        top: bounds.y0 as f32,
        right: bounds.x1 as f32,
        bottom: bounds.y1 as f32,
    }
}

impl Rect {
    pub(super) fn width(self) -> f32 {
        self.right - self.left
    }

    pub(super) fn centre(self) -> f32 {
        self.left.midpoint(self.right)
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub(super) fn grown(self, by: f32) -> Self {
        Self {
            left: self.left - by,
            top: self.top - by,
            right: self.right + by,
            bottom: self.bottom + by,
        }
    }

    pub(super) fn contains(self, other: Self) -> bool {
        self.union(other) == self
    }

    /// The width that two boxes share, which is negative when there is a gap between them.
    pub(super) fn shared_width(self, other: Self) -> f32 {
        self.right.min(other.right) - self.left.max(other.left)
    }
}
