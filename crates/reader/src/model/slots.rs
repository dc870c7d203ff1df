//! Gives each parameter of a model its entry. Numbering is local: `V2` is peripheral beside a
//! `V1`, and central beside a `V3`.

use pk_schemas::{Dimension, ParameterKind};

use crate::{
    entry::{Entry, Role},
    measure::Measure,
};

/// More rivals than this would not help a reviewer.
const MOST_RIVALS: usize = 8;

/// A parameter's entry.
pub(crate) struct Slot {
    pub kind: ParameterKind,
    pub entry: Entry,
    /// Other entries of the set that could have been taken.
    pub rivals: Vec<Entry>,
}

/// The slots that the entries fill, and the entries that are left.
pub(super) fn assign(entries: Vec<Entry>) -> (Vec<Slot>, Vec<Entry>) {
    use {Measure as M, ParameterKind as K};
    let (mut pool, others): (Vec<_>, Vec<_>) = entries.into_iter().partition(is_usable);
    // An entry with a proper unit goes before one that may be a coefficient.
    pool.sort_by_cached_key(|entry| !entry.has_fitting_unit());
    let mut pool = Pool { entries: pool, slots: Vec::new() };

    let clearances = pool.take(M::Clearance);
    let mut flows = pool.take(M::Flow);
    let (central, mut peripheral) =
        pool.volumes(!flows.is_empty() || others.iter().any(is_transfer));
    // Some programs call the flows CL2 and CL3.
    let is_flow = |entry: &Entry| {
        flows.is_empty()
            && !peripheral.is_empty()
            && entry.name.index.is_some_and(|index| index > 1)
    };
    let (numbered, clearances): (Vec<_>, Vec<_>) = clearances.into_iter().partition(is_flow);
    flows.extend(numbered);

    // The first flow goes with the first volume, in whatever order a table lists them.
    for entries in [&mut flows, &mut peripheral] {
        if entries.iter().all(|entry| entry.name.index.is_some() && entry.has_fitting_unit()) {
            entries.sort_by_key(|entry| entry.name.index);
        }
    }
    let has_two_peripherals =
        distinct_count(&peripheral) > 1 && (distinct_count(&flows) > 1 || flows.is_empty());
    let second_volume = split_second(&mut peripheral, has_two_peripherals);
    let second_flow = split_second(&mut flows, has_two_peripherals);
    let mut bioavailability = pool.take(M::Bioavailability);
    // Beside a reference, any other F is that of another product or route than the model's.
    let is_relative = bioavailability.iter().any(is_reference);
    // A negative F is on the logit scale, or is a covariate's effect.
    bioavailability.retain(|entry| !is_relative && entry.printed.value > 0.0);
    let (ka, lag) = (pool.take(M::AbsorptionRate), pool.take(M::Lag));
    let filled = [
        (K::CL, clearances),
        (K::V, central),
        (K::Q, flows),
        (K::Vp, peripheral),
        (K::Q2, second_flow),
        (K::Vp2, second_volume),
        (K::Ka, ka),
        (K::Tlag, lag),
        (K::F, bioavailability),
    ];
    filled.into_iter().for_each(|(kind, entries)| pool.fill(kind, entries));
    pool.entries.extend(others);
    (pool.slots, pool.entries)
}

struct Pool {
    entries: Vec<Entry>,
    slots: Vec<Slot>,
}

impl Pool {
    /// Takes out the entries of a measure.
    fn take(&mut self, measure: Measure) -> Vec<Entry> {
        self.entries.extract_if(.., |entry| entry.name.measure == measure).collect()
    }

    /// The candidates for the central volume, and the peripheral volumes. `has_transfer` tells
    /// whether a flow or a rate constant shows that there is a second compartment.
    fn volumes(&mut self, has_transfer: bool) -> (Vec<Entry>, Vec<Entry>) {
        let mut central = self.take(Measure::CentralVolume);
        let mut peripheral = self.take(Measure::PeripheralVolume);
        let (mut numbered, plain): (Vec<_>, Vec<_>) =
            self.take(Measure::Volume).into_iter().partition(|entry| entry.name.index.is_some());
        numbered.sort_by_key(|entry| entry.name.index);
        let lowest = numbered.first().and_then(|entry| entry.name.index);

        // The lowest number is central, unless another name claims that: "V, V2" or "Vp, V2, Q".
        let is_alone = distinct_count(&numbered) == 1;
        let follows_plain = is_alone && plain.iter().any(|entry| entry.name.variant.is_empty());
        let follows_plasma = is_alone && has_transfer && peripheral.len() == 1;
        if lowest == Some(1) || (central.is_empty() && !follows_plain && !follows_plasma) {
            central.extend(numbered.extract_if(.., |entry| entry.name.index == lowest));
        }
        central.extend(plain);
        // With no other sign of a second compartment, a further number may be a metabolite's.
        if has_transfer || !peripheral.is_empty() || lowest == Some(1) || follows_plain {
            peripheral.append(&mut numbered);
        }
        self.entries.append(&mut numbered);
        // Beside a tissue volume `Vp` is the volume of plasma, and alone it is the parent drug's.
        if central.is_empty()
            && !peripheral.is_empty()
            && (distinct_count(&peripheral) > 1 || !has_transfer)
        {
            central.push(peripheral.remove(0));
        }
        if central.is_empty() && peripheral.is_empty() {
            let is_whole = |entry: &mut Entry| {
                matches!(entry.name.measure, Measure::TerminalVolume | Measure::SteadyStateVolume)
            };
            central.extend(self.entries.extract_if(.., is_whole));
        }
        (central, peripheral)
    }

    fn fill(&mut self, kind: ParameterKind, entries: Vec<Entry>) {
        let mut entries = entries.into_iter();
        if let Some(entry) = entries.next() {
            self.slots.push(Slot { kind, entry, rivals: entries.take(MOST_RIVALS).collect() });
        }
    }
}

/// Whether an entry can be a parameter. Chloride in mmol/L cannot. A `ka` in `l/h` is a misprint:
/// it is kept, and the reviewer is told that it cannot be converted.
fn is_usable(entry: &Entry) -> bool {
    let is_misnamed = entry.unit().is_some_and(|unit| {
        let may_be_misprint =
            matches!(unit.dimension, Dimension::Flow | Dimension::Volume | Dimension::Rate);
        !entry.name.measure.accepts(unit)
            && (!may_be_misprint || entry.name.measure.is_dimensionless())
    });
    entry.role == Role::Typical
        && entry.name.measure.is_structural()
        && !entry.is_range
        && !is_misnamed
}

fn is_transfer(entry: &Entry) -> bool {
    entry.name.measure == Measure::TransferRate
}

/// A bioavailability of exactly 1 or 100% is a reference, and no result.
fn is_reference(entry: &Entry) -> bool {
    [1.0, 100.0].contains(&entry.printed.value)
}

/// Whether two entries are for different compartments, and not one value in two units.
fn are_distinct(first: &Entry, second: &Entry) -> bool {
    let basis = |entry: &Entry| entry.unit().and_then(|unit| unit.per);
    let are_numbered_apart = first.name.index != second.name.index;
    let is_same_name = first.label == second.label || first.name.variant != second.name.variant;
    basis(first) == basis(second)
        && second.has_fitting_unit() == first.has_fitting_unit()
        && (are_numbered_apart || !is_same_name)
}

fn distinct_count(entries: &[Entry]) -> usize {
    let Some(first) = entries.first() else { return 0 };
    1 + usize::from(entries.iter().any(|entry| are_distinct(first, entry)))
}

/// Takes out the entry for the second peripheral compartment.
fn split_second(entries: &mut Vec<Entry>, exists: bool) -> Vec<Entry> {
    let second = entries.iter().position(|entry| exists && are_distinct(&entries[0], entry));
    second.map(|at| entries.remove(at)).into_iter().collect()
}
