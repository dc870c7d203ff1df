//! Makes entries of the cells where a row meets a column of estimates and its neighbours.

use pk_documents::{MarkKind, Table, Text};
use pk_schemas::{Estimation, Evidence, Level, Number, Position, Scale, Statistic};

use super::{
    caveat::Caveats,
    column::{Column, Content, companions},
    errors, levels, notes,
    row::Meaning,
    scale::{self, scales_in},
    sheet::{Row, Sheet},
    spot::{Spot, joined},
    unit::unit_in_caption,
};
use crate::{
    entry::{Entry, Role},
    figure::Figure,
    legible::legible,
    terms::{CUES, Cue, HEADS, Head, QUALIFIERS, Qualifier},
    vocabulary::Matches,
};

pub(super) struct Reader<'a> {
    index: usize,
    table: &'a Table,
    sheet: &'a Sheet<'a>,
    columns: &'a [Column],
    /// What the corner, the caption and the footnotes say of all the numbers.
    general_words: Matches<Head>,
    caption: String,
    /// The scales that the footnotes give to variability and to residual error.
    noted_scales: (Option<Scale>, Option<Scale>),
    fixed_marks: Vec<&'a str>,
    caveats: Caveats<'a>,
    has_decimal_commas: bool,
}

impl<'a> Reader<'a> {
    pub fn new(
        index: usize,
        table: &'a Table,
        sheet: &'a Sheet<'a>,
        columns: &'a [Column],
        notes: &str,
    ) -> Self {
        let says_fixed = |note: &str| QUALIFIERS.find(note).has(Qualifier::Fixed);
        Self {
            index,
            table,
            sheet,
            columns,
            general_words: HEADS.find(&format!("{} | {}", sheet.corner, table.caption)),
            caption: legible(&table.caption),
            noted_scales: (notes::scale_of_variability(notes), notes::scale_of_error(notes)),
            fixed_marks: notes::marks_of_notes(table, says_fixed),
            caveats: Caveats::new(table, notes),
            has_decimal_commas: has_decimal_commas(sheet),
        }
    }

    pub fn heads(&self, column: usize) -> Vec<String> {
        self.sheet.heads[column].iter().map(|head| head.printed.clone()).collect()
    }

    /// The entry in a column of estimates, and those in the variability columns beside it.
    pub fn entries(&self, meaning: &Meaning<'_>, at: usize) -> Vec<Entry> {
        let mut entries: Vec<Entry> =
            self.entry(meaning, at, meaning.role.clone()).into_iter().collect();
        if let Some(errors) = entries.first().and_then(|entry| two_errors(meaning, at, entry)) {
            return errors;
        }
        if let Some((entry, spot)) = entries.first().zip(meaning.row.cells[at].as_ref())
            && let Some(both) = levels::sharing_a_cell(&meaning.title, &spot.text, entry)
        {
            return both;
        }
        // The entry that the next column of RSEs or intervals is about.
        let mut subject = entries.len().checked_sub(1);
        let mut low_end = None;
        for next in companions(self.columns, at) {
            // The bootstrap's columns may stand between the estimates and their variability.
            let is_of_bootstrap = self.columns[next].words.has(Head::Resampled)
                && !self.columns[at].words.has(Head::Resampled);
            let spot = meaning.row.cells[next].as_deref().filter(|spot| !spot.is_blank());
            match (self.columns[next].content, spot, subject) {
                (Content::Estimates | Content::Variability(_), ..) if is_of_bootstrap => {
                    subject = None
                }
                (Content::Estimates, ..) => break,
                (Content::Variability(level), ..) => {
                    // Under "IIV/IOV*", a mark sets a value between occasions apart.
                    let is_marked = spot.is_some_and(|spot| {
                        spot.printed.contains(['*', '†', '‡']) || spot.printed != spot.text
                    });
                    let has_both = self.columns[next].words.has(Head::BetweenOccasion);
                    let says_so =
                        spot.is_some_and(|spot| HEADS.find(&spot.text).has(Head::BetweenOccasion));
                    let level =
                        if says_so || (is_marked && has_both) { Level::Occasion } else { level };
                    let role = match &meaning.role {
                        Role::Typical => Some(Role::Variability(level, Scale::Unclear)),
                        other => entries.is_empty().then(|| other.clone()),
                    };
                    let entry = role.and_then(|role| self.entry(meaning, next, role));
                    subject = entry.is_some().then_some(entries.len());
                    let both = entry.as_ref().zip(spot).and_then(|(entry, spot)| {
                        levels::sharing_a_cell(&self.columns[next].text, &spot.text, entry)
                    });
                    entries.extend(both.unwrap_or_else(|| Vec::from_iter(entry)));
                }
                (Content::Spread(statistic), Some(spot), Some(subject)) => {
                    self.note_spread(&mut entries[subject], statistic, spot, next, &mut low_end);
                }
                (Content::Sources, spot, _) if !spot.is_some_and(is_own_work) => {
                    entries.iter_mut().for_each(|entry| entry.estimation = Estimation::Borrowed);
                }
                _ => {}
            }
        }
        entries
    }

    fn entry(&self, meaning: &Meaning<'_>, at: usize, role: Role) -> Option<Entry> {
        let spot = meaning.row.cells[at].as_deref()?;
        let figure = spot.figure.as_ref().filter(|_| !spot.text.starts_with(['(', '[']))?;
        let label = &meaning.title;
        let evidence = Evidence {
            column_heads: self.heads(at),
            row_group: meaning.group.clone(),
            position: Some(Position::Cell {
                table: self.index,
                row: spot.cell.rows.start,
                column: spot.cell.columns.start,
            }),
            page: spot.cell.place.page().or(self.table.place.page()),
            ..Evidence::new(format!("{label} | {}", spot.printed), self.table.name(self.index))
        };
        let mut entry = Entry::new(meaning.label.name.clone(), label, &spot.text, figure, evidence);
        entry.role = role;
        self.settle_scale(&mut entry.role, meaning, spot, figure, at);
        if entry.printed.unit.is_none() && matches!(entry.role, Role::Typical | Role::Residual(..))
        {
            entry.printed.unit = meaning.label.unit.clone();
        }
        if entry.printed.unit.is_none() && entry.role == Role::Typical {
            entry.printed.unit = unit_in_caption(&self.caption, entry.name.measure);
        }
        self.settle_comma(&mut entry);
        let texts = || meaning.row.stub.iter().map(|stub| &stub.cell.text).chain([&spot.cell.text]);
        let doubt = texts().flat_map(Text::doubts).map(|doubt| doubt.kind).next();
        entry.doubt = doubt.or(self.table.doubt);
        let marks: Vec<_> = texts().flat_map(notes::marks).map(|(_, mark)| mark).collect();
        if entry.role == Role::Typical && entry.name.measure.is_structural() {
            let (column, rest) = (&self.columns[at], &spot.text[figure.end..]);
            entry.caveat = entry.caveat.or(self.caveats.on(&entry, meaning, column, rest, &marks));
        }
        let is_marked = marks.iter().any(|mark| self.fixed_marks.contains(mark));
        if spot.cell.text.marks().iter().any(|mark| mark.kind == MarkKind::Citation) {
            entry.estimation = Estimation::Borrowed;
        } else if is_marked || meaning.label.words.has(Qualifier::Fixed) || says_fixed(spot) {
            entry.estimation = Estimation::Fixed;
        }
        self.note_statistics(&mut entry, figure, &HEADS.find(label), at);
        Some(entry)
    }

    /// A comma is read as in the table's other numbers. Only `1,784` and `1.784` among decimal
    /// commas, and `4,8` among decimal points, stay in doubt.
    fn settle_comma(&self, entry: &mut Entry) {
        if self.has_decimal_commas && may_group_thousands(&entry.written.0) {
            entry.other_reading = entry.written.0.replace('.', "").parse().ok();
        }
        let Some(other) = entry.other_reading.filter(|_| entry.written.0.contains(',')) else {
            return;
        };
        let is_read_as_decimal = entry.printed.value.fract() != 0.0;
        if is_read_as_decimal == self.has_decimal_commas {
            entry.other_reading = None;
        } else if self.has_decimal_commas {
            entry.other_reading = Some(std::mem::replace(&mut entry.printed.value, other));
        }
    }

    /// The scale of a random effect is in the cell, else the label, the heads or the notes.
    fn settle_scale(
        &self,
        role: &mut Role,
        meaning: &Meaning<'_>,
        spot: &Spot<'_>,
        figure: &Figure,
        at: usize,
    ) {
        // Under `ω² (×10⁻²)` the number as printed is on no scale.
        if *role == Role::Typical || joined(&meaning.row.stub).contains("10^") {
            return;
        }
        let (column, mut elsewhere) = (&self.columns[at], meaning.scales.clone());
        if column.content != Content::Estimates {
            let (shared, unit) = (QUALIFIERS.find(&column.text), meaning.label.unit.as_deref());
            elsewhere.extend(scales_in(&shared).filter(|&it| scale::may_inherit(role, unit, it)));
        }
        elsewhere.extend(match role {
            Role::Variability(..) => self.noted_scales.0,
            Role::Residual(..) => self.noted_scales.1,
            _ => None,
        });
        scale::settle(role, &spot.text, figure, &elsewhere);
    }

    /// What the value is, and what its brackets hold: the label says, else the heads or the caption.
    fn note_statistics(
        &self,
        entry: &mut Entry,
        figure: &Figure,
        label_words: &Matches<Head>,
        at: usize,
    ) {
        let sources = [label_words, &self.columns[at].words, &self.general_words];
        let centre = sources
            .iter()
            .find_map(|words| words.first_of(&[Head::Mean, Head::GeometricMean, Head::Median]));
        entry.statistic = centre.map(|centre| match centre {
            Head::GeometricMean => Statistic::GeometricMean,
            Head::Median => Statistic::Median,
            _ => Statistic::Mean,
        });
        // "Estimate (IIV, %CV)".
        let column = &self.columns[at];
        let has_variability =
            column.content == Content::Estimates && column.words.has(Head::BetweenSubject);
        let is_spread = |word: &Head| Head::SPREADS.contains(word);
        let naming = sources
            .into_iter()
            .skip(usize::from(entry.role != Role::Typical))
            .find(|words| words.has_any(&Head::SPREADS));
        let mut announced: Vec<Head> =
            naming.into_iter().flat_map(Matches::terms).filter(is_spread).collect();
        if has_variability {
            entry.statistic = Some(Statistic::Typical);
            announced.extend((!announced.contains(&Head::Cv)).then_some(Head::Cv));
        }
        if column.content != Content::Estimates {
            announced.retain(|word| !matches!(word, Head::Cv | Head::StandardDeviation));
        }
        for aside in &figure.asides {
            let fits = |word: &Head| {
                matches!(word, Head::Interval | Head::Range) == (aside.numbers.len() == 2)
            };
            let statistic = aside
                .statistic
                .or_else(|| Some(announced.remove(announced.iter().position(fits)?)));
            entry.precision.note(statistic, &aside.numbers, figure.number.value);
        }
        self.describe_interval(entry, at);
    }

    /// Records a cell of a column of RSEs or intervals. An interval's ends may be two columns.
    fn note_spread(
        &self,
        entry: &mut Entry,
        statistic: Head,
        spot: &Spot<'_>,
        at: usize,
        low_end: &mut Option<f64>,
    ) {
        if says_fixed(spot) {
            entry.estimation = Estimation::Fixed;
        }
        let mut numbers = numbers_in(&spot.text);
        if let (Head::Interval | Head::Range, &[end]) = (statistic, &numbers[..]) {
            match low_end.take() {
                Some(low) => numbers.insert(0, low),
                None => *low_end = Some(end),
            }
        }
        if statistic == Head::Cv {
            scale::settle_by_cv(&mut entry.role, entry.printed.value, &numbers);
        }
        entry.precision.note(Some(statistic), &numbers, entry.printed.value);
        self.describe_interval(entry, at);
    }

    fn describe_interval(&self, entry: &mut Entry, at: usize) {
        let column = &self.columns[at];
        let Some(interval) = &mut entry.precision.interval else { return };
        if interval.level_percent.is_none()
            && interval.method.is_none()
            && column.words.has(Head::Interval)
        {
            interval.level_percent = numbers_in(&column.text)
                .into_iter()
                .find(|level| [80.0, 90.0, 95.0, 99.0].contains(level));
            interval.method = column.words.has(Head::Resampled).then(|| "resampling".to_owned());
        }
    }
}

/// The errors of a cell that holds two, of which `entry` is the first number.
fn two_errors(meaning: &Meaning<'_>, at: usize, entry: &Entry) -> Option<Vec<Entry>> {
    let spot =
        meaning.row.cells[at].as_ref().filter(|_| matches!(entry.role, Role::Residual(..)))?;
    errors::sharing_a_cell(&joined(&meaning.row.stub), &spot.text, entry)
}

/// Whether a table's fractions are all printed as `4,8`.
fn has_decimal_commas(sheet: &Sheet<'_>) -> bool {
    let spots = sheet.rows.iter().flat_map(Row::spots);
    let figures = spots.filter_map(|spot| Some((&spot.text, spot.figure.as_ref()?)));
    let mut fractions = figures
        .filter(|(_, figure)| figure.number.value.fract() != 0.0)
        .map(|(text, figure)| &text[figure.span.clone()])
        .filter(|number| !may_group_thousands(number))
        .peekable();
    fractions.peek().is_some()
        && fractions.all(|number| !number.contains(['.', '·', '^', 'e', 'E']))
}

/// Whether a number is like `1.260`, which is 1260 where the comma is the decimal mark.
fn may_group_thousands(number: &str) -> bool {
    number.split_once('.').is_some_and(|(lead, group)| {
        (1..=3).contains(&lead.len()) && !lead.starts_with('0') && group.len() == 3
    })
}

fn says_fixed(spot: &Spot<'_>) -> bool {
    HEADS.find(&spot.text).has(Head::Fixed)
}

fn is_own_work(source: &Spot<'_>) -> bool {
    HEADS.find(&source.text).has_any(&[Head::Own, Head::Estimate])
        && !CUES.find(&source.text).has(Cue::Cited)
}

/// The numbers of `(7.75, 8.66)` or `−0.4–1.2`, where a dash after a number is not a minus.
fn numbers_in(text: &str) -> Vec<f64> {
    let (mut numbers, mut rest, mut follows_number) = (Vec::new(), text, false);
    while let Some(c) = rest.chars().next() {
        let number = Number::parse_prefix(rest).filter(|_| !follows_number || c.is_ascii_digit());
        numbers.extend(number.map(|(number, _)| number.value));
        follows_number = number.is_some() || (follows_number && matches!(c, ' ' | '%'));
        rest = &rest[number.map_or(c.len_utf8(), |(_, length)| length)..];
    }
    numbers
}
