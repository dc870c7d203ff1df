#!/usr/bin/env python3
"""Score the built-in reader on a labelled corpus, and fail if it is below the floors.

The papers and sentences are split by a hash of their ids into a part that the reader was tuned on
and a part that was first set aside. Both have since been studied, so these scores guard against
regressions; docs/reader.md has the estimate for unseen input.
"""

import argparse
import hashlib
import importlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType
from typing import Any

Record = dict[str, Any]

PAPER_F1 = 0.95
SENTENCE_F1 = 0.90
STRUCTURE = 0.90
VARIABILITY = 0.90
MOST_RIGHT_BUT_FLAGGED = 0.25


def first_byte(name: str) -> int:
    return hashlib.sha256(name.encode()).digest()[0]


def run(binary: Path, arguments: list[str], files: list[Path], scratch: Path) -> list[Record]:
    """Runs the command with no model, and with none of the caller's settings or keys."""
    environment = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
    environment |= {"LLM_MODEL": "none", "PK_AGENT_STORE": str(scratch / "store.sqlite")}
    done = subprocess.run(
        [str(binary), *arguments, "--json", *map(str, files)],
        cwd=scratch,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    if done.returncode != 0:
        sys.exit(f"{binary.name} {arguments[0]} failed:\n{done.stderr}")
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def score_papers(binary: Path, corpus: Path, folder: Path, scorer: ModuleType) -> list[str]:
    """Prints the scores, and returns the floors that were missed."""
    gold = scorer.read(folder / "gold.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        results = run(binary, ["extract"], [folder / g["file"] for g in gold], Path(scratch))
    papers = scorer.score(gold, results)
    traps = (corpus / "papers" / "TRAPS.md").read_text(encoding="utf-8")
    aside = [p for p in papers if first_byte(p.id) % 4 == 0 and p.id not in traps]
    tuned = [p for p in papers if p not in aside]
    for name, part in (("tuned", tuned), ("once set aside", aside), ("all", papers)):
        print(f"papers, {name + ':':16}{scorer.summary(part)}")
    for p in papers:
        if not p.right:
            warned = "flagged" if p.flagged else "NOT FLAGGED"
            print(f"  {p.id}: {p.matched} right of {p.predicted} given, {p.gold} wanted; {warned}")

    right = [p for p in papers if p.right]
    positive = [p for p in papers if p.gold]
    floors = {
        f"parameter F1 of {PAPER_F1}": scorer.f1(papers) >= PAPER_F1,
        "no paper wrong without a warning": all(p.right or p.flagged for p in papers),
        f"at most {MOST_RIGHT_BUT_FLAGGED:.0%} of the right papers flagged": (
            sum(p.flagged for p in right) <= MOST_RIGHT_BUT_FLAGGED * len(right)
        ),
        f"structure of {STRUCTURE:.0%}": (
            sum(p.structure for p in positive) >= STRUCTURE * len(positive)
        ),
        f"variability of {VARIABILITY:.0%}": (
            sum(p.spreads_found for p in papers) >= VARIABILITY * sum(p.spreads for p in papers)
        ),
    }
    return [floor for floor, is_met in floors.items() if not is_met]


def score_sentences(binary: Path, corpus: Path, scorer: ModuleType) -> list[str]:
    """Prints the scores, and returns the floors that were missed."""
    gold = scorer.read(corpus / "sentences" / "dev.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch) / f"{sentence['id']}.txt" for sentence in gold]
        for file, sentence in zip(files, gold, strict=True):
            file.write_bytes(sentence["text"].encode())
        results = run(binary, ["estimates"], files, Path(scratch))
    found = {Path(r["file"]).stem: {**r, "id": Path(r["file"]).stem} for r in results}

    # The hash of every article in this half of the data set is even, so an eighth is a quarter.
    aside = [s for s in gold if first_byte(s["id"].split("-")[0]) % 8 == 0]
    tuned = [s for s in gold if s not in aside]
    for name, part in (("tuned", tuned), ("once set aside", aside), ("all", gold)):
        scores = scorer.score(part, [found[sentence["id"]] for sentence in part])
        pairs, triples = scores["pairs"], scores["triples"]
        print(
            f"sentences, {name + ':':16}pair F1 {pairs.f1:.3f} (precision {pairs.precision:.3f}, "
            f"recall {pairs.recall:.3f}); with units {triples.f1:.3f}; {len(part)} sentences"
        )
    return [] if pairs.f1 >= SENTENCE_F1 else [f"sentence pair F1 of {SENTENCE_F1}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the pk-agent command")
    parser.add_argument("corpus", type=Path, help="holds papers/, sentences/ and the two scorers")
    parser.add_argument(
        "--papers",
        type=Path,
        metavar="FOLDER",
        help="score only this folder, which has its own gold.jsonl, and apply no floors",
    )
    arguments = parser.parse_args()
    binary, corpus = arguments.binary.resolve(), arguments.corpus.resolve()
    for needed in (binary, corpus / "score_papers.py", corpus / "score_sentences.py"):
        if not needed.is_file():
            sys.exit(f"{needed} does not exist")
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(corpus))
    papers, sentences = map(importlib.import_module, ("score_papers", "score_sentences"))

    if arguments.papers:
        score_papers(binary, corpus, arguments.papers.resolve(), papers)
        return
    missed = score_papers(binary, corpus, corpus / "papers", papers)
    missed += score_sentences(binary, corpus, sentences)
    if missed:
        sys.exit("below the floor: " + "; ".join(missed))


if __name__ == "__main__":
    main()
