//! Numbers as papers print them: `1,784`, `− 0.365`, `.31`, `1.28 × 10⁶`.

use std::str::FromStr;

/// The characters that papers use for a minus sign.
pub(crate) const MINUS_SIGNS: [char; 7] = ['-', '−', '–', '‐', '‑', '⁻', '－'];
const SUPERSCRIPT_DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
/// Typographic spaces and apostrophes, which between digits can only group thousands.
const GROUP_MARKS: [char; 6] = ['\u{a0}', '\u{2009}', '\u{202f}', '\u{2008}', '\'', '’'];

/// A printed number. It is always finite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Number {
    /// The usual reading in an English paper.
    pub value: f64,
    /// Another possible reading: `1,784` may be 1.784. A caller that uses `value` must say so,
    /// unless the rest of the paper settles it.
    pub alternative: Option<f64>,
}

/// The text is not one number.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a number")]
pub struct NumberError(String);

impl Number {
    /// The longest number at the very start of `text`, and its length in bytes.
    ///
    /// A leading dash is read as a minus, so step over the dash of a range first.
    pub fn parse_prefix(text: &str) -> Option<(Self, usize)> {
        let (sign, unsigned) = match text.strip_prefix(MINUS_SIGNS) {
            Some(rest) => (-1.0, rest.strip_prefix(char::is_whitespace).unwrap_or(rest)),
            None => (1.0, text.strip_prefix('+').unwrap_or(text)),
        };
        let (mantissa, rest) = Mantissa::parse(unsigned)?;
        let power = power_of_ten(rest);
        let read = |digits: &str, exponent: i32| {
            // Going through the decimal text gives the very number that `1.28e6` would.
            let value: f64 = match exponent {
                0 => digits.parse().ok()?,
                _ => format!("{digits}e{exponent}").parse().ok()?,
            };
            value.is_finite().then_some(sign * value)
        };
        let exponent = power.as_ref().map_or(0, |power| power.exponent);
        let alternative = match &power {
            Some(power) if power.flattened => read(&mantissa.digits, 0),
            _ => mantissa.alternative.and_then(|digits| read(&digits, exponent)),
        };
        let number = Self { value: read(&mantissa.digits, exponent)?, alternative };
        Some((number, text.len() - power.map_or(rest, |power| power.rest).len()))
    }
}

impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        let text = text.trim();
        match Self::parse_prefix(text) {
            Some((number, length)) if length == text.len() => Ok(number),
            _ => Err(NumberError(text.to_owned())),
        }
    }
}

/// Rounds to a number of significant figures.
pub fn significant(value: f64, figures: usize) -> f64 {
    format!("{value:.*e}", figures.saturating_sub(1)).parse().unwrap_or(value)
}

/// The part before any power of ten, respelt as Rust reads it.
struct Mantissa {
    digits: String,
    alternative: Option<String>,
}

impl Mantissa {
    fn parse(text: &str) -> Option<(Self, &str)> {
        let (lead, mut rest) = split_digits(text);
        let mut digits = lead.to_owned();
        let mut mark = None;
        if (1..=3).contains(&lead.len()) && !lead.starts_with('0') {
            while let Some((next_mark, group, after)) = thousands_group(rest)
                && mark.is_none_or(|mark| mark == next_mark)
            {
                digits.push_str(group);
                (mark, rest) = (Some(next_mark), after);
            }
        }
        let decimal_marks: &[char] = match (lead, mark) {
            ("", _) => &['.'],
            (_, Some(',' | '.')) => &[if mark == Some(',') { '.' } else { ',' }],
            _ if power_of_ten(rest).is_some() => &[],
            _ => &['.', ',', '·'],
        };
        let (fraction, after) = rest.strip_prefix(decimal_marks).map_or(("", rest), split_digits);
        // `0,35` has a decimal comma, but `5,10` may be a list.
        let may_be_list =
            mark.is_none() && lead != "0" && rest.starts_with(',') && !fraction.is_empty();
        if !fraction.is_empty() {
            digits.push('.');
            digits.push_str(fraction);
            rest = after;
        }
        let alternative = match (mark, &digits[lead.len()..]) {
            (Some(','), group) if group.len() == 3 => Some(format!("{lead}.{group}")),
            // An ordinary space may just as well part two numbers.
            (Some(' '), _) => Some(lead.to_owned()),
            _ => may_be_list.then(|| lead.to_owned()),
        };
        (!digits.is_empty()).then_some((Self { digits, alternative }, rest))
    }
}

/// A mark followed by exactly three digits.
fn thousands_group(text: &str) -> Option<(char, &str, &str)> {
    let mark = text.chars().next()?;
    let (group, rest) = split_digits(&text[mark.len_utf8()..]);
    let groups = match mark {
        ',' | ' ' => true,
        // Only `1.234,5` shows a point to be a thousands mark; `1.234,5.678` is a list.
        '.' => rest.strip_prefix(',').map(split_digits).is_some_and(|(decimals, after)| {
            !decimals.is_empty()
                && after.strip_prefix('.').is_none_or(|t| split_digits(t).0.is_empty())
        }),
        _ => GROUP_MARKS.contains(&mark),
    };
    (groups && group.len() == 3).then_some((mark, group, rest))
}

struct Power<'a> {
    exponent: i32,
    /// `× 106` is probably 10⁶ with its superscript lost, but may be a product.
    flattened: bool,
    rest: &'a str,
}

fn power_of_ten(text: &str) -> Option<Power<'_>> {
    if let Some(rest) = text.strip_prefix(['e', 'E']) {
        let (exponent, rest) = signed_integer(rest)?;
        return Some(Power { exponent, flattened: false, rest });
    }
    let times = text.trim_start().strip_prefix(['×', 'x', 'X', '*', '·', '⋅', '∙'])?;
    let raised = times.trim_start().strip_prefix("10")?;
    let (exponent, rest) = exponent(raised)?;
    let flattened = raised.starts_with(|c: char| c.is_ascii_digit());
    // `2 × 100 mg` and the decimal `4·105` are not powers.
    let is_power = !flattened || ((2..=9).contains(&exponent) && !text.starts_with('·'));
    is_power.then_some(Power { exponent, flattened, rest })
}

/// A whole exponent in any notation: `-1`, `(−1)`, `^2`, `^{-1}`, `^-1^`, `⁻¹`.
pub(crate) fn exponent(text: &str) -> Option<(i32, &str)> {
    let bare = text.strip_prefix('^').unwrap_or(text);
    if let Some(inner) = bare.strip_prefix(['(', '{']) {
        let (exponent, rest) = signed_integer(inner)?;
        return Some((exponent, rest.strip_prefix([')', '}'])?));
    }
    let (exponent, rest) = signed_integer(bare)?;
    let closed = rest.strip_prefix('^').filter(|_| bare.len() < text.len());
    Some((exponent, closed.unwrap_or(rest)))
}

fn signed_integer(text: &str) -> Option<(i32, &str)> {
    let (sign, text) = match text.strip_prefix(MINUS_SIGNS) {
        Some(rest) if text.starts_with('−') => (-1, rest.trim_start()),
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix(['+', '⁺']).unwrap_or(text)),
    };
    let raised = text.starts_with(SUPERSCRIPT_DIGITS);
    let digit = |c: char| match raised {
        true => SUPERSCRIPT_DIGITS.iter().position(|&d| d == c).map(|d| d as i32),
        false => c.to_digit(10).map(|d| d as i32),
    };
    let rest = text.trim_start_matches(|c| digit(c).is_some());
    let mut digits = text[..text.len() - rest.len()].chars().filter_map(digit);
    let first = digits.next()?;
    let value = digits.try_fold(first, |sum, digit| sum.checked_mul(10)?.checked_add(digit))?;
    Some((sign * value, rest))
}

pub(crate) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}
