//! The built-in extractor, which needs no language model, key or network.
//!
//! [`read`] drafts a paper's PK models, and [`estimates`] lists every PK estimate in it.
//!
//! ```
//! use pk_documents::Document;
//! use pk_schemas::ParameterKind;
//!
//! let paper = "Creatinine clearance was 90 mL/min. The drug's clearance was 8.4 L/day.";
//! let extraction = pk_reader::read(&Document::parse("note.txt", paper.as_bytes())?);
//!
//! let clearance = extraction.models[0].parameter(ParameterKind::CL).unwrap();
//! assert_eq!(clearance.value(), Some(0.35));
//! # Ok::<(), pk_documents::Error>(())
//! ```
//!
//! The words that it knows are in the files of `vocabulary/`. `prose` and `table` turn sentences
//! and cells into entries, `model` groups the entries into sets and ranks them, `study` adds what
//! the text says of the route, structure and subjects, and `doubts` says what a reviewer should check.

mod doubts;
mod entry;
mod equation;
mod estimate;
mod figure;
mod legible;
mod measure;
mod model;
mod paper;
mod prose;
mod study;
mod table;
mod terms;
mod vocabulary;

pub use estimate::{Estimate, estimates};
use pk_documents::Document;
use pk_schemas::Extraction;

use crate::{model::Candidates, paper::Paper, study::Study};

/// A paper's PK models, the best first, with findings about the first.
///
/// It has no models if the paper reports no clearance or volume of its own.
pub fn read(document: &Document) -> Extraction {
    let paper = Paper::new(document);
    let drug = study::drug(&paper);
    let candidates = Candidates::find(&paper, drug.as_deref());
    let mut models = Vec::new();
    if !candidates.ranked.is_empty() {
        let study = Study::new(&paper, drug.as_deref(), &candidates.ranked);
        models.extend(candidates.ranked.iter().map(|set| model::build(set, &candidates, &study)));
    }
    let findings = doubts::raise(&paper, &candidates, models.first_mut());
    let mut extraction = Extraction { drug, doi: document.doi.clone(), models, findings };
    pk_pharmacometrics::derive_and_check(&mut extraction);
    extraction
}
