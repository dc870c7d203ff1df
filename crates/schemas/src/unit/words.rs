//! The words that units are made of.

/// What one word of a unit measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Base {
    Volume,
    Time,
    Mass,
    Moles,
    Activity,
    /// Moles per litre in one word: `nM`.
    Molar,
    /// Body weight when it divides, and otherwise a mass.
    Kilogram,
    /// Only as `m²` of body surface.
    Metre,
}

/// A word's base, and its size in L, h, mg, µmol, IU or µmol/L.
pub(super) type Word = (Base, f64);

const PREFIXES: [(&str, f64); 16] = [
    ("", 1.0),
    ("m", 1e-3),
    ("milli", 1e-3),
    ("µ", 1e-6),
    ("μ", 1e-6),
    ("u", 1e-6),
    ("mc", 1e-6),
    ("mu", 1e-6),
    ("micro", 1e-6),
    ("n", 1e-9),
    ("nano", 1e-9),
    ("p", 1e-12),
    ("pico", 1e-12),
    ("f", 1e-15),
    ("d", 0.1),
    ("deci", 0.1),
];

/// Looks up a run of letters. Case matters only where it changes the meaning.
pub(super) fn lookup(word: &str) -> Option<Word> {
    match word {
        // In lower case these are lengths.
        "M" => return Some((Base::Molar, 1e6)),
        "mM" => return Some((Base::Molar, 1e3)),
        "µM" | "μM" | "uM" | "muM" => return Some((Base::Molar, 1.0)),
        "nM" => return Some((Base::Molar, 1e-3)),
        "pM" => return Some((Base::Molar, 1e-6)),
        "U" => return Some((Base::Activity, 1.0)),
        "mU" => return Some((Base::Activity, 1e-3)),
        "µU" | "μU" => return Some((Base::Activity, 1e-6)),
        // In upper case these are seldom units.
        "s" => return Some((Base::Time, 1.0 / 3600.0)),
        "G" | "PG" | "DG" => return None,
        _ => {}
    }
    let mut buffer = [0; 16];
    let lower = buffer.get_mut(..word.len())?;
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    let lower = str::from_utf8(lower).ok()?;
    whole_word(lower).or_else(|| {
        PREFIXES.iter().find_map(|(prefix, scale)| {
            let (base, size) = stem(lower.strip_prefix(prefix)?)?;
            Some((base, size * scale))
        })
    })
}

fn whole_word(word: &str) -> Option<Word> {
    Some(match word {
        "sec" | "secs" | "second" | "seconds" => (Base::Time, 1.0 / 3600.0),
        "min" | "mins" | "minute" | "minutes" => (Base::Time, 1.0 / 60.0),
        "h" | "hr" | "hrs" | "hour" | "hours" => (Base::Time, 1.0),
        "d" | "day" | "days" => (Base::Time, 24.0),
        "wk" | "wks" | "week" | "weeks" => (Base::Time, 168.0),
        "month" | "months" => (Base::Time, 730.5),
        "yr" | "yrs" | "year" | "years" => (Base::Time, 8766.0),
        "kg" | "kgs" | "kgbw" | "kilogram" | "kilograms" => (Base::Kilogram, 1e6),
        "m" => (Base::Metre, 1.0),
        "microm" => (Base::Molar, 1.0),
        _ => return None,
    })
}

/// The words that take a metric prefix.
fn stem(word: &str) -> Option<Word> {
    Some(match word {
        "l" | "ℓ" | "liter" | "liters" | "litre" | "litres" => (Base::Volume, 1.0),
        "g" | "gram" | "grams" => (Base::Mass, 1e3),
        "mol" | "mole" | "moles" => (Base::Moles, 1e6),
        "molar" => (Base::Molar, 1e6),
        "iu" => (Base::Activity, 1.0),
        _ => return None,
    })
}
