//! What a label names: "central volume", `CL/F`, or "creatinine clearance".

use pk_schemas::ParameterKind::{self, CL, F, Ka, Q, Q2, Tlag, V, Vp, Vp2};

use super::Folded;

/// What a number is the value of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    Parameter(ParameterKind),
    /// Vss or Vz, which is V only if there is no peripheral compartment.
    TotalVolume,
    HalfLife,
    DistributionHalfLife,
    /// Something that is easily taken for one of the above, such as a creatinine clearance.
    Lookalike,
}

use Subject::{DistributionHalfLife, HalfLife, Lookalike, Parameter, TotalVolume};

/// What a name may mean, the likeliest first. Papers number their compartments in their own ways.
type Meanings = &'static [Subject];

const FLOWS: Meanings = &[Parameter(Q), Parameter(Q2)];
const SECOND_FLOW: Meanings = &[Parameter(Q2), Parameter(Q)];
const PERIPHERAL: Meanings = &[Parameter(Vp), Parameter(Vp2)];
const ANY_VOLUME: Meanings = &[Parameter(Vp), Parameter(Vp2), Parameter(V)];
const SECOND_PERIPHERAL: Meanings = &[Parameter(Vp2), Parameter(Vp)];

/// Words that make a clearance or a volume something other than the drug's.
#[rustfmt::skip]
const LOOKALIKES: &[&str] = &[
    "creatinine", "cl cr ", "inulin", "urea ", "glomerular", "intrinsic", "in vitro", "renal cl",
    "urinary cl", "dialysis cl", "urine vol", "injection vol", "infusion vol", "sample vol",
    "blood vol", "plasma vol", "tumor vol", "tumour vol",
];

/// The meanings of each name in `text`, in order.
pub(crate) fn subjects_in(text: &str) -> Vec<Meanings> {
    // `V_{c}` is one word, and the F of `CL/F` is none.
    let text = text.replace(" _{", "_").replace("_{", "_").replace("/F", " ").replace("/ F", " ");
    let clauses = text.split([',', ';']).flat_map(|clause| clause.split(" and "));
    clauses.flat_map(subjects_in_clause).collect()
}

fn subjects_in_clause(clause: &str) -> Vec<Meanings> {
    let folded = Folded::new(clause);
    let words = clause.split(|c: char| !c.is_alphanumeric() && c != '_');
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let plain = |word: &str| word.replace('_', "").to_lowercase();
    let name_at = |at: usize| {
        let next = words.get(at + 1).map(|word| plain(word)).unwrap_or_default();
        noun(&plain(words[at]), &next).or_else(|| symbol(words[at]))
    };
    (0..words.len()).filter_map(name_at).map(|meanings| qualified(meanings, &folded)).collect()
}

fn noun(word: &str, next: &str) -> Option<Meanings> {
    Some(match (word, next) {
        ("clearance" | "clearances", _) => &[Parameter(CL)],
        ("intercompartmental", _) | ("inter", "compartmental") => FLOWS,
        ("volume" | "volumes", _) => &[Parameter(V)],
        ("absorption", "rate" | "constant") | ("ka" | "k01" | "tvka" | "θka", _) => {
            &[Parameter(Ka)]
        }
        ("lag" | "tlag" | "alag" | "alag1" | "lagtime", _) => &[Parameter(Tlag)],
        ("bioavailability", _) => &[Parameter(F)],
        ("half", "life" | "lives" | "time") | ("t1", "2" | "2β" | "2z") | ("t½" | "thalf", _) => {
            &[HalfLife]
        }
        ("flow" | "elimination", "rate")
        | (
            "crcl" | "clcr" | "clr" | "clint" | "gfr" | "egfr" | "vmax" | "tmax" | "ke" | "kel",
            _,
        ) => &[Lookalike],
        _ => return None,
    })
}

/// Symbols are told from ordinary words by their capitals: `CLtot` and `Vc`, not "Class".
fn symbol(word: &str) -> Option<Meanings> {
    let word =
        word.trim_start_matches("TV").trim_start_matches("tv").trim_start_matches(['θ', '_']);
    let word = word.trim_end_matches("pop");
    Some(match &*word.replace('_', "").to_lowercase() {
        "q2" | "q3" | "q4" | "cld2" | "cl3" => SECOND_FLOW,
        "q" | "q1" | "qp" | "cld" | "cld1" | "clic" | "cl2" => FLOWS,
        "v" | "vc" | "vd" | "v1" => &[Parameter(V)],
        "vp" | "vt" | "vp1" => PERIPHERAL,
        "vp2" => SECOND_PERIPHERAL,
        "vss" | "vdss" | "vz" | "varea" | "vdarea" | "vβ" => &[TotalVolume],
        "v2" | "v3" | "v4" => ANY_VOLUME,
        "f" | "f1" | "frel" | "fabs" => &[Parameter(F)],
        "cl" | "clt" | "clb" | "clp" | "cls" | "clss" | "cltot" => &[Parameter(CL)],
        _ if word.starts_with("CL") || word.starts_with("Cl_") => &[Parameter(CL)],
        _ if word.starts_with("V_") => ANY_VOLUME,
        _ if word.starts_with("Q_") => FLOWS,
        _ if word.starts_with("F_") => &[Parameter(F)],
        _ => return None,
    })
}

/// Narrows a name by the other words of its clause.
fn qualified(meanings: Meanings, clause: &Folded) -> Meanings {
    let second = clause.has_any(&["second ", "deep ", "slow "]);
    match meanings[0] {
        Parameter(CL | V) if clause.has_any(LOOKALIKES) => &[Lookalike],
        Parameter(CL | Q)
            if clause.has_any(&[
                "intercomp",
                "inter comp",
                "distribution clear",
                "distributional",
            ]) =>
        {
            if second {
                SECOND_FLOW
            } else {
                FLOWS
            }
        }
        Parameter(CL) if clause.has_any(&["peripheral comp"]) => {
            &[Parameter(CL), Parameter(Q), Parameter(Q2)]
        }
        Parameter(V | Vp) if clause.has_any(&["peripheral", "tissue"]) => {
            if second {
                SECOND_PERIPHERAL
            } else {
                PERIPHERAL
            }
        }
        Parameter(Vp) if clause.has_any(&["central"]) => &[Parameter(V)],
        Parameter(V) if clause.has_any(&["steady state"]) => &[TotalVolume],
        HalfLife if clause.has_any(&["absorption half"]) => &[Lookalike],
        HalfLife
            if clause.has_any(&[
                "distribution half",
                "distribution phase",
                "initial",
                "alpha",
                "α",
            ]) =>
        {
            &[DistributionHalfLife]
        }
        _ => meanings,
    }
}
