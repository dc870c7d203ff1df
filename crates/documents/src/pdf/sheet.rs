//! The text of a page that reads in one direction, turned upright, with the rules around it.

use super::{
    drawing::{Drawing, Turn},
    fonts::Fonts,
    runs::{self, Glyph, PHRASE_GAP, Run},
};
use crate::{Place, Rect};

/// A straight line: horizontal at the height `at`, or vertical at that distance from the left.
#[derive(Debug, Clone, Copy)]
pub(super) struct Rule {
    pub at: f32,
    pub from: f32,
    pub to: f32,
}

impl Rule {
    pub fn covers(&self, position: f32) -> bool {
        (self.from..=self.to).contains(&position)
    }

    /// A horizontal rule as a box.
    pub fn rect(&self) -> Rect {
        Rect { left: self.from, top: self.at, right: self.to, bottom: self.at }
    }
}

/// Parallel rules, ordered by [`Rule::at`].
pub(super) struct Rules(pub Vec<Rule>);

impl Rules {
    /// Only a chart has more rules than this. A table's are among the longest.
    const MOST: usize = 1_500;

    /// Joins the pieces in which rules are often drawn, one for each cell.
    fn new(mut pieces: Vec<Rule>) -> Self {
        pieces.sort_by(|a, b| a.at.total_cmp(&b.at));
        let mut rules: Vec<Rule> = Vec::new();
        for level in pieces.chunk_by_mut(|a, b| b.at - a.at < 0.6) {
            level.sort_by(|a, b| a.from.total_cmp(&b.from));
            let first = rules.len();
            for piece in level {
                match rules[first..].last_mut() {
                    Some(last) if piece.from < last.to + 1.6 => last.to = last.to.max(piece.to),
                    _ => rules.push(*piece),
                }
            }
        }
        rules.sort_by(|a, b| (b.to - b.from).total_cmp(&(a.to - a.from)));
        rules.truncate(Self::MOST);
        rules.sort_by(|a, b| a.at.total_cmp(&b.at));
        Self(rules)
    }

    pub fn between(&self, from: f32, to: f32) -> impl DoubleEndedIterator<Item = &Rule> {
        let rules = &self.0[self.0.partition_point(|rule| rule.at < from)..];
        rules[..rules.partition_point(|rule| rule.at <= to)].iter()
    }

    /// Whether a rule between `from` and `to` passes `position`.
    pub fn separate(&self, from: f32, to: f32, position: f32) -> bool {
        self.between(from, to).any(|rule| rule.covers(position))
    }
}

pub(super) struct Sheet {
    pub page: u32,
    turn: Turn,
    /// The page's edges.
    pub bounds: Rect,
    /// Whether it may hold prose. A little text on its side is a table, a label or a stamp.
    pub is_main: bool,
    /// Runs of words with no wide gap, from the top down.
    pub phrases: Vec<Run>,
    /// Horizontal rules, and the upper and lower edges of shaded areas.
    pub rules: Rules,
    /// Vertical rules.
    pub dividers: Rules,
}

impl Sheet {
    /// One sheet for each direction in which the page has text.
    pub fn split(page: u32, drawing: &Drawing, fonts: &Fonts<'_>) -> Vec<Self> {
        let count = |turn| drawing.glyphs.iter().filter(|glyph| glyph.turn == turn).count();
        let counts = Turn::ALL.map(|turn| (turn, count(turn)));
        let most = counts.iter().map(|(_, count)| *count).max().unwrap_or(0);
        let sheet = |(turn, count)| {
            Self::new(page, drawing, fonts, turn, turn == Turn::Rightward || 2 * count > most)
        };
        counts.into_iter().filter(|(_, count)| *count > 0).map(sheet).collect()
    }

    fn new(page: u32, drawing: &Drawing, fonts: &Fonts<'_>, turn: Turn, is_main: bool) -> Self {
        let (mut rules, mut dividers) = (Vec::new(), Vec::new());
        for Rect { left, top, right, bottom } in
            drawing.lines.iter().map(|&line| turn.upright_rect(line))
        {
            if top == bottom {
                rules.push(Rule { at: top, from: left, to: right });
            } else {
                dividers.push(Rule { at: left, from: top, to: bottom });
            }
        }
        for shade in drawing.shades.iter().map(|&(shade, _)| turn.upright_rect(shade)) {
            rules.extend([shade.top, shade.bottom].map(|at| Rule {
                at,
                from: shade.left,
                to: shade.right,
            }));
        }
        let dividers = Rules::new(dividers);

        let mut phrases =
            runs::chain(runs::words(&glyphs(drawing, fonts, turn)), |phrase, word| {
                let gap = phrase.gap_to(word);
                let is_divided =
                    || dividers.separate(phrase.right, word.left, word.baseline - 0.3 * word.size);
                gap < PHRASE_GAP && (gap < 0.2 || !is_divided())
            });
        // Some journals type their rules, as dots or dashes.
        let is_typed_rule = |phrase: &mut Run| {
            phrase.glyphs.len() >= 10
                && phrase.glyphs.iter().all(|glyph| ".·_-–—…".contains(glyph.char))
        };
        let typed = phrases.extract_if(.., is_typed_rule);
        rules.extend(typed.map(|rule| Rule {
            at: rule.baseline - 0.15 * rule.size,
            from: rule.left,
            to: rule.right,
        }));
        let rules = Rules::new(rules);
        let bounds = turn.upright_rect(Rect {
            left: 0.0,
            top: 0.0,
            right: drawing.width,
            bottom: drawing.height,
        });
        Self { page, turn, bounds, is_main, phrases, rules, dividers }
    }

    /// Whether this is the next page after `other`, read in the same direction.
    pub fn follows(&self, other: &Self) -> bool {
        self.page == other.page + 1 && self.turn == other.turn && self.is_main
    }

    /// The phrases whose baselines lie between two heights.
    pub fn phrases_between(&self, top: f32, bottom: f32) -> &[Run] {
        let phrases = &self.phrases[self.phrases.partition_point(|phrase| phrase.baseline < top)..];
        &phrases[..phrases.partition_point(|phrase| phrase.baseline <= bottom)]
    }

    /// Removes the phrases in `area`.
    pub fn clear(&mut self, area: Rect) {
        self.phrases.retain(|phrase| {
            !(area.top..=area.bottom).contains(&phrase.baseline)
                || !(area.left..=area.right).contains(&phrase.rect().centre())
        });
    }

    /// Where a box of this sheet is on the page as it is displayed.
    pub fn place(&self, rect: Rect) -> Place {
        Place::Page { number: self.page, rect: self.turn.inverse().upright_rect(rect) }
    }
}

fn glyphs(drawing: &Drawing, fonts: &Fonts<'_>, turn: Turn) -> Vec<Glyph> {
    let mut glyphs = Vec::new();
    let mut follows_space = false;
    for placed in drawing.glyphs.iter().filter(|placed| placed.turn == turn) {
        let symbol = fonts.symbol(placed.symbol);
        let (mut left, baseline) = turn.upright(placed.origin);
        let width = placed.width / symbol.text.chars().count() as f32;
        for char in symbol.text.chars() {
            let is_space = char.is_whitespace() || char == '\u{200B}';
            if !is_space {
                let (size, face, doubt) = (placed.size, symbol.face, symbol.doubt);
                glyphs.push(Glyph {
                    char,
                    left,
                    right: left + width,
                    baseline,
                    size,
                    face,
                    doubt,
                    follows_space,
                });
            }
            follows_space = is_space;
            left += width;
        }
    }
    glyphs
}
