//! Recognises a few signs by their outlines, for fonts that do not say what their glyphs are.

use hayro_font::kurbo::{BezPath, Point, Shape};

/// The sign that an outline draws, in units of 1/1000 em, given the character its font claims.
pub(super) fn recognise(outline: &BezPath, claimed: char) -> Option<char> {
    let bounds = outline.bounding_box();
    let is_at_mid_height = (150.0..420.0).contains(&bounds.center().y);
    if bounds.width() < 300.0 {
        return (bounds.width().max(bounds.height()) < 180.0 && is_at_mid_height).then_some('·');
    }
    // A real `m` or `l` stands on the baseline, where µ hangs below it.
    if matches!(claimed, 'm' | 'l') && bounds.y0 < -100.0 && bounds.y1 < 600.0 {
        return Some('µ');
    }
    if bounds.height() < 120.0 {
        return is_at_mid_height.then_some('−');
    }

    // Whether there is ink at a fraction of the width and the height, from the bottom left.
    let ink = |x: f64, y: f64| {
        outline
            .contains(Point::new(bounds.x0 + x * bounds.width(), bounds.y0 + y * bounds.height()))
    };
    let steps = [0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95];
    let is_bar = |y| steps.iter().all(|&x| ink(x, y));
    let is_blank = |y| steps.iter().all(|&x| !ink(x, y));
    let is_stem = |y| ink(0.5, y) && !ink(0.3, y) && !ink(0.7, y) && !ink(0.05, y) && !ink(0.95, y);
    let is_upright_empty =
        [(0.5, 0.1), (0.5, 0.9), (0.1, 0.5), (0.9, 0.5)].iter().all(|&(x, y)| !ink(x, y));
    let is_diagonal_full =
        [0.15, 0.3, 0.5, 0.7, 0.85].iter().all(|&x| ink(x, x) && ink(x, 1.0 - x));
    let is_cross = is_upright_empty && is_diagonal_full && !matches!(claimed, 'x' | 'X');
    if is_bar(0.04) && is_bar(0.96) && is_blank(0.5) && bounds.height() < 400.0 {
        Some('=')
    } else if is_bar(0.5) && is_stem(0.1) && is_stem(0.9) {
        Some('+')
    } else if is_bar(0.03)
        && is_stem(0.9)
        && (45..72).any(|percent| is_bar(f64::from(percent) / 100.0))
    {
        Some('±')
    } else if is_cross {
        Some('×')
    } else {
        None
    }
}
