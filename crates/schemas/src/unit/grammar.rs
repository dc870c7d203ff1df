//! The grammar of units: terms joined by products and quotients, with brackets and exponents.
//!
//! ```text
//! unit = "%" | ["1"] term { joint term }        term = [number] word [exponent] | "(" unit ")"
//! ```
//!
//! Papers follow no one rule of precedence: `L/h·kg` divides by the weight, while `ng/mL·h`
//! multiplies by the time. So whatever follows a quotient divides too, except that a time after a
//! concentration multiplies it.

use super::words::{self, Base, Word};
use super::{Basis, Dimension, Unit};
use crate::number::{exponent, split_digits};

const PRODUCT_SIGNS: [char; 9] = ['·', '•', '⋅', '∙', '×', '*', '∗', '‧', '・'];
/// No real unit has more terms or brackets. The limits keep the work for one unit constant.
const MOST_TERMS: usize = 6;
const DEEPEST_BRACKETS: usize = 2;

pub(super) fn longest_unit(text: &str) -> Option<(Unit, usize)> {
    let percent = ["%", "percent", "per cent"].iter().find_map(|sign| text.strip_prefix(sign));
    if let Some(rest) =
        percent.filter(|rest| text.starts_with('%') || split_letters(rest).0.is_empty())
    {
        return Some((Unit { factor: 0.01, ..Unit::FRACTION }, text.len() - rest.len()));
    }
    let mut longest = None;
    read_terms(text, 0, &mut |product, rest, joint| {
        // In prose a space may just lead to the next word, so it must make a unit that we know.
        if let Some(unit) = product.unit()
            && (unit.dimension != Dimension::Other || joint != Joint::Space)
        {
            longest = Some((unit, text.len() - rest.len()));
        }
    });
    longest.filter(|&(_, length)| !starts_with_body_size(&text[length..]))
}

/// What is left of `L/h/kgFFM`. To stop before it would silently turn per-kg into absolute.
fn starts_with_body_size(text: &str) -> bool {
    let Some((Joint::Per, divisor)) = read_joint(text) else { return false };
    let word = read_decimal(divisor).map_or(divisor, |(_, rest)| rest.trim_start());
    word.starts_with("kg") || word.starts_with("m2")
}

#[derive(Clone, Copy, PartialEq)]
enum Joint {
    Start,
    Times,
    Space,
    Per,
}

/// Reads as many terms as it can, and shows `seen` the product so far after each.
fn read_terms<'a>(
    text: &'a str,
    depth: usize,
    seen: &mut dyn FnMut(Product, &'a str, Joint),
) -> Option<(Product, &'a str)> {
    let (mut joint, mut next) = match read_joint(text.strip_prefix('1').unwrap_or(text)) {
        Some((Joint::Per, rest)) if !text.starts_with(char::is_whitespace) => (Joint::Per, rest),
        _ => (Joint::Start, text),
    };
    let (mut product, mut read, mut dividing) = (Product::ONE, None, false);
    for _ in 0..MOST_TERMS {
        let Some((term, rest)) = read_term(next, joint, depth) else { break };
        let makes_exposure = joint != Joint::Per && term.is_time() && product.is_concentration();
        dividing |= joint == Joint::Per;
        // A term with its own negative exponent already divides, even in the misprint `L/h-1`.
        let divides = dividing && !term.inverted && !makes_exposure;
        let Some(longer) = product.times(if divides { term.inverse() } else { term }) else {
            break;
        };
        product = longer;
        read = Some((product, rest));
        seen(product, rest, if term.inverted { Joint::Per } else { joint });
        // `h−1kg−1` needs no joint.
        let glued = (term.inverted || rest.starts_with('(')).then_some((Joint::Space, rest));
        let Some(following) = read_joint(rest).or(glued) else { break };
        (joint, next) = following;
    }
    read
}

fn read_joint(text: &str) -> Option<(Joint, &str)> {
    let bare = text.trim_start();
    let spaced = bare.len() < text.len();
    let word = |word: &str| bare.strip_prefix(word).filter(|r| r.starts_with(char::is_whitespace));
    if let Some(rest) = bare.strip_prefix(['/', '∕', '⁄']).or_else(|| word("per")) {
        return Some((Joint::Per, rest.trim_start()));
    }
    if let Some(rest) = bare.strip_prefix(PRODUCT_SIGNS).or_else(|| word("x")) {
        return Some((Joint::Times, rest.trim_start()));
    }
    match bare.strip_prefix(['.', '-']) {
        Some(rest) if spaced && bare.starts_with('.') => Some((Joint::Space, rest.trim_start())),
        // No space is skipped here, so a full stop ends the unit.
        Some(rest) => Some((Joint::Space, rest)),
        None => spaced.then_some((Joint::Space, bare)),
    }
}

fn read_term(text: &str, joint: Joint, depth: usize) -> Option<(Product, &str)> {
    let Some(inner) = text.strip_prefix(['(', '[']) else {
        // Brackets vouch for a count as a product sign does: `L/(70 kg)`.
        let opens_group = joint == Joint::Start && depth > 0;
        return read_counted_word(text, if opens_group { Joint::Times } else { joint });
    };
    if depth == DEEPEST_BRACKETS {
        return None;
    }
    let (group, rest) = read_terms(inner, depth + 1, &mut |_, _, _| {})?;
    let rest = rest.strip_prefix([')', ']'])?;
    match read_power(rest) {
        Some((-1, rest)) => Some((Product { inverted: true, ..group.inverse() }, rest)),
        // After a space, brackets hold a remark or an abbreviation: `liters (L)`.
        _ if joint == Joint::Space => None,
        _ => Some((Product { inverted: false, ..group }, rest)),
    }
}

/// A word with its exponent, and with a count if it divides: `mL`, `h−1`, `70 kg`, `1.73 m2`.
fn read_counted_word(text: &str, joint: Joint) -> Option<(Product, &str)> {
    let (count, rest) = match read_decimal(text) {
        Some((count, rest)) if count > 0.0 && joint != Joint::Start => {
            (Some(count), rest.strip_prefix('-').unwrap_or(rest).trim_start())
        }
        _ => (None, text),
    };
    let (letters, rest) = split_letters(rest);
    let (lead, (base, size)) = match words::lookup(letters) {
        Some(word) => (Product::ONE, word),
        None => run_together(letters, rest)?,
    };
    let amount = count.unwrap_or(1.0);
    let (power, rest, body) = match (base, read_allometric_power(rest), read_power(rest)) {
        (Base::Kilogram, Some((power, rest)), _) if count.is_none() => {
            (power.signum() as i8, rest, Some(Basis::AllometricKilograms(power.abs())))
        }
        (Base::Metre, _, Some((power @ (2 | -2), rest))) => {
            (power / 2, rest, Some(Basis::SquareMetres(amount)))
        }
        (Base::Metre, ..) => return None,
        (_, _, power) => {
            let (power, rest) = power.unwrap_or((1, rest));
            (power, rest, (base == Base::Kilogram).then_some(Basis::Kilograms(amount)))
        }
    };
    // `L2` is a name, and in `5 mg/L 2 h later` the count starts something new.
    let dangling = rest.starts_with(|c: char| c.is_ascii_digit());
    let stray_count = count.is_some()
        && joint != Joint::Per
        && power > 0
        && (body.is_none() || joint == Joint::Space);
    if dangling || stray_count || (power.abs() == 2 && base != Base::Time) {
        return None;
    }
    let word = match body {
        Some(basis) => Product { body: Some((basis, 1)), ..Product::ONE },
        None => Product::of((base, size * amount)),
    };
    let word = if power.abs() == 2 { word.times(word)? } else { word };
    let term = lead.times(if power < 0 { word.inverse() } else { word })?;
    Some((Product { inverted: power < 0, ..term }, skip_body_weight(rest, base)))
}

/// Two words whose joint was lost, as in `Lh−1` and `ngh/mL`. What follows shows it to be a unit.
fn run_together(letters: &str, rest: &str) -> Option<(Product, Word)> {
    if letters.len() > 8 || !(rest.starts_with('/') || matches!(read_power(rest), Some((-1, _)))) {
        return None;
    }
    letters.char_indices().skip(1).find_map(|(at, _)| {
        let (first, second) = (words::lookup(&letters[..at])?, words::lookup(&letters[at..])?);
        use Base::{Kilogram, Mass, Moles, Time, Volume};
        let plausible = match (first.0, second.0) {
            (Mass | Moles, Time) | (Time, Mass | Moles) => true,
            (Volume, Time | Kilogram) | (Mass | Moles, Volume | Kilogram) => !rest.starts_with('/'),
            _ => false,
        };
        plausible.then(|| (Product::of(first), second))
    })
}

/// Steps over the gloss in `mL/kg bw/min`.
fn skip_body_weight(text: &str, base: Base) -> &str {
    let glosses = ["body weight", "bodyweight", "of body weight", "bw", "BW", "b.w."];
    let gloss = || glosses.iter().find_map(|gloss| text.trim_start().strip_prefix(gloss));
    (base == Base::Kilogram).then(gloss).flatten().unwrap_or(text)
}

/// An exponent of −2, −1 or 2. In `2 h-1.5 h` the dash belongs to a range.
fn read_power(text: &str) -> Option<(i8, &str)> {
    // Text taken from a PDF often has a space before a raised minus.
    let text = text.strip_prefix(' ').filter(|t| t.starts_with(['−', '⁻', '^'])).unwrap_or(text);
    let (power, rest) = exponent(text)?;
    let decimals = rest.strip_prefix('.').map_or(("", rest), split_digits);
    let continues = !decimals.0.is_empty() && !decimals.1.trim_start().starts_with("kg");
    (matches!(power, -2 | -1 | 2) && !continues).then_some((power as i8, rest))
}

/// The exponent of `kg^0.75` or `kg−0.75`.
fn read_allometric_power(text: &str) -> Option<(f64, &str)> {
    let bare = text.trim_start_matches(['^', '(', '{']);
    let unsigned = bare.strip_prefix(crate::number::MINUS_SIGNS).unwrap_or(bare);
    let (power, rest) = read_decimal(unsigned).filter(|(power, _)| power.fract() != 0.0)?;
    let bracketed = text[..text.len() - bare.len()].contains(['(', '{']);
    let rest = if bracketed { rest.strip_prefix([')', '}'])? } else { rest };
    let sign = if unsigned.len() < bare.len() { -1.0 } else { 1.0 };
    (power < 1.0).then_some((sign * power, rest.strip_prefix('^').unwrap_or(rest)))
}

fn read_decimal(text: &str) -> Option<(f64, &str)> {
    let (whole, rest) = split_digits(text);
    let rest = match rest.strip_prefix('.').map(split_digits) {
        Some((decimals, rest)) if !whole.is_empty() && !decimals.is_empty() => rest,
        _ => rest,
    };
    let value: f64 = text[..text.len() - rest.len()].parse().ok()?;
    value.is_finite().then_some((value, rest))
}

/// A raised footnote letter, as in `L/hᵃ`, is not part of the word.
fn split_letters(text: &str) -> (&str, &str) {
    let is_letter = |c: char| c.is_alphabetic() && !matches!(c, 'ʰ'..='˿' | 'ᴬ'..='ᶿ');
    text.split_at(text.find(|c| !is_letter(c)).unwrap_or(text.len()))
}

/// Terms multiplied together.
#[derive(Clone, Copy)]
struct Product {
    /// The exponents of mass, moles, activity, volume and time.
    powers: [i16; 5],
    factor: f64,
    /// A body size, and its exponent of 1 or −1.
    body: Option<(Basis, i8)>,
    /// Whether it was printed with a negative exponent.
    inverted: bool,
}

impl Product {
    const ONE: Self = Self { powers: [0; 5], factor: 1.0, body: None, inverted: false };

    fn of((base, factor): Word) -> Self {
        let powers = match base {
            Base::Mass | Base::Kilogram => [1, 0, 0, 0, 0],
            Base::Moles => [0, 1, 0, 0, 0],
            Base::Activity => [0, 0, 1, 0, 0],
            Base::Volume => [0, 0, 0, 1, 0],
            Base::Time => [0, 0, 0, 0, 1],
            Base::Molar => [0, 1, 0, -1, 0],
            Base::Metre => [0; 5],
        };
        Self { powers, factor, ..Self::ONE }
    }

    fn inverse(self) -> Self {
        Self {
            powers: self.powers.map(|power| -power),
            factor: self.factor.recip(),
            body: self.body.map(|(basis, power)| (basis, -power)),
            ..self
        }
    }

    /// `None` if both have a body size.
    fn times(self, other: Self) -> Option<Self> {
        (self.body.is_none() || other.body.is_none()).then(|| Self {
            powers: std::array::from_fn(|i| self.powers[i] + other.powers[i]),
            factor: self.factor * other.factor,
            body: self.body.or(other.body),
            inverted: false,
        })
    }

    fn is_time(self) -> bool {
        matches!(self.powers, [0, 0, 0, 0, 1 | 2])
    }

    fn is_concentration(self) -> bool {
        // The last pattern is a concentration in tissue, `ng/g`.
        matches!(self.powers, [mass, moles, activity, -1, 0] if mass + moles + activity == 1)
            || (self.powers == [0; 5] && self.factor != 1.0)
    }

    fn unit(self) -> Option<Unit> {
        let dimension = match self.powers {
            [0, 0, 0, 1, 0] => Dimension::Volume,
            [0, 0, 0, 1, -1] => Dimension::Flow,
            [1, 0, 0, 0, 0] => Dimension::Mass,
            [0, 1, 0, 0, 0] => Dimension::Moles,
            [0, 0, 1, 0, 0] => Dimension::Activity,
            [1, 0, 0, 0, -1] => Dimension::MassRate,
            [0, 0, 0, 0, 0] if self.body.is_some() => {
                // `kg` alone is a mass. `1/kg` is a misprint for litres, which is not guessed.
                let is_weight = self.body == Some((Basis::Kilograms(1.0), 1));
                return is_weight.then(|| Self::of((Base::Mass, 1e6)).unit())?;
            }
            _ if self.body.is_some() => Dimension::Other,
            [0, 0, 0, 0, -1] => Dimension::Rate,
            [0, 0, 0, 0, 1] => Dimension::Time,
            [1, 0, 0, -1, 0] => Dimension::Concentration,
            [0, 1, 0, -1, 0] => Dimension::MolarConcentration,
            [0, 0, 1, -1, 0] => Dimension::ActivityConcentration,
            [1, 0, 0, -1, 1] => Dimension::Exposure,
            [0, 1, 0, -1, 1] => Dimension::MolarExposure,
            [0, 0, 1, -1, 1] => Dimension::ActivityExposure,
            _ => Dimension::Other,
        };
        Some(match self.body {
            Some((_, 1)) => Unit { dimension: Dimension::Other, per: None, factor: self.factor },
            body => Unit { dimension, per: body.map(|(basis, _)| basis), factor: self.factor },
        })
    }
}
