"""Invented papers and data sets, the same for the same seed."""

import math
import random
from dataclasses import dataclass

CLEARANCE = 12.4
"""What every paper's final table gives for CL/F, in L/h."""

SUBJECTS = ["Exposure", "The assay", "Renal function", "Each visit", "The residual plot", "Intake"]
VERBS = ["was compared with", "did not depend on", "was recorded beside", "varied with"]
OBJECTS = ["body weight", "the study site", "serum albumin", "the plasma concentration", "age"]
MEASURES = ["Age (years)", "Height (cm)", "Albumin (g/L)", "AUC (mg h/L)", "Cmax (mg/L)", "Visits"]
SAMPLE_HOURS = [0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 24, 48]


@dataclass(frozen=True)
class Table:
    label: str
    caption: str
    rows: list[list[str]]


@dataclass(frozen=True)
class Section:
    heading: str
    paragraphs: list[str]
    tables: list[Table]


@dataclass(frozen=True)
class Paper:
    title: str
    abstract: str
    sections: list[Section]


def paper(seed: int, tables: int) -> Paper:
    """A paper with ten paragraphs for each table. The last table holds the model."""
    chance = random.Random(seed)
    drug = "".join(chance.choice("bdlmrtvz") + chance.choice("aeiou") for _ in range(4)) + "tinib"
    methods = f"Each of the 96 adult patients received 200 mg of {drug} orally."
    results = "A two-compartment model with first-order absorption described the data best."
    cohorts = [
        Section(f"Cohort {n}", prose(chance), [cohort_table(chance, n)]) for n in range(1, tables)
    ]
    return Paper(
        f"Population pharmacokinetics of oral {drug} in adults",
        f"We fitted a population model to plasma concentrations of {drug} from 96 adults.",
        [
            Section("Methods", [methods], []),
            *cohorts,
            Section("Results", [results, *prose(chance)], [model_table(tables, drug)]),
        ],
    )


def prose(chance: random.Random) -> list[str]:
    def sentence() -> str:
        claim = " ".join(chance.choice(words) for words in (SUBJECTS, VERBS, OBJECTS))
        share, samples = chance.uniform(1, 99), chance.randrange(20, 900)
        return f"{claim} in {share:.1f}% of the {samples} samples that were taken in this period."

    return [" ".join(sentence() for _ in range(9)) for _ in range(10)]


def cohort_table(chance: random.Random, number: int) -> Table:
    rows = [
        [f"{measure}, week {week}", *(f"{chance.uniform(1, 200):.1f}" for _ in range(3))]
        for week in (1, 4, 12)
        for measure in MEASURES
    ]
    heads = ["Characteristic", "Site A", "Site B", "Site C"]
    return Table(f"Table {number}", f"Characteristics of cohort {number}", [heads, *rows])


def model_table(number: int, drug: str) -> Table:
    rows = [
        ["Parameter", "Estimate", "RSE (%)"],
        ["CL/F (L/h)", str(CLEARANCE), "4.1"],
        ["Vc/F (L)", "86.2", "6.3"],
        ["Q/F (L/h)", "7.85", "11.2"],
        ["Vp/F (L)", "154", "9.4"],
        ["Ka (1/h)", "1.32", "8.8"],
        ["IIV on CL/F (variance)", "0.09", "12.0"],
        ["IIV on Vc/F (variance)", "0.16", "15.7"],
        ["Proportional residual error (CV%)", "18.6", "5.2"],
    ]
    caption = f"Parameter estimates of the final population model of {drug}"
    return Table(f"Table {number}", caption, rows)


def data_set(seed: int, subjects: int) -> str:
    """One oral dose and its samples for each subject, as CSV."""
    chance = random.Random(seed)
    lines = ["ID,TIME,AMT,DV,WT"]
    for subject in range(1, subjects + 1):
        weight, rate = chance.randrange(45, 110), chance.lognormvariate(-2, 0.3)
        lines.append(f"{subject},0,200,.,{weight}")
        for hour in SAMPLE_HOURS:
            level = 3 * (math.exp(-rate * hour) - math.exp(-1.3 * hour))
            lines.append(f"{subject},{hour},.,{level * chance.lognormvariate(0, 0.1):.4g},{weight}")
    return "\n".join(lines) + "\n"
