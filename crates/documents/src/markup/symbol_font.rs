//! The Symbol font, in which word processors store `m` and print µ.

/// What the letters `a` to `z` print as, and `A` to `Z`.
const LOWER: &str = "αβχδεφγηιϕκλμνοπθρστυϖωξψζ";
const UPPER: &str = "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ";

/// The character that a code of the font prints. Word adds U+F000 to the codes.
pub(super) fn printed(stored: char) -> char {
    let letter = |alphabet: &str, index: u8| alphabet.chars().nth(index.into());
    let code = u32::from(stored);
    let code = u8::try_from(code.checked_sub(0xF000).unwrap_or(code)).ok();
    let known = code.and_then(|code| match code {
        b'a'..=b'z' => letter(LOWER, code - b'a'),
        b'A'..=b'Z' => letter(UPPER, code - b'A'),
        b'-' => Some('−'),
        b'"' | b'$' | b'\'' => None,
        b' '..=b'?' | b'[' | b']' | b'\n' | b'\r' => Some(code.into()),
        b'~' => Some('∼'),
        0xA0 => Some(' '),
        0xA3 => Some('≤'),
        0xA5 => Some('∞'),
        0xB0 | 0xB1 => Some(code.into()),
        0xB3 => Some('≥'),
        0xB4 => Some('×'),
        0xB7 | 0xD7 => Some('·'),
        0xD6 => Some('√'),
        _ => None,
    });
    // Any other character than the font's own is printed from another font, as it is.
    known.unwrap_or(if code.is_some() { char::REPLACEMENT_CHARACTER } else { stored })
}
