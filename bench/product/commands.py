"""A case for every command. Those that only read come first, while the store has its known size."""

import os
import shutil
import subprocess
import time
import uuid
from collections.abc import Iterator

from client import Request, serve
from formats import WRITERS
from invent import CLEARANCE, SAMPLE_HOURS
from measure import Cost, Timing, typical
from workplace import Workplace

VALUE = str(CLEARANCE).replace(".", r"\.")
DRAFT = rf'"value":{VALUE}\b'
WAITING, DONE = '"status":"waiting"', '"status":"done"'


def cases(place: Workplace) -> Iterator[Timing]:
    for group in listings, records, exports, teams, papers, answers, analyses, reviewers:
        yield from group(place)


def listings(place: Workplace) -> Iterator[Timing]:
    case, sizes = place.program.time, place.sizes
    threads, entries = f"{sizes.threads} threads", f"{sizes.approved} entries"
    yield case("inbox", threads, "inbox --json", '"ask"', sizes.threads - sizes.approved)
    yield case("threads", threads, "threads --json", '"thread"', sizes.threads + 1)
    yield case("verify, all", threads, "verify --json", '"intact":true', sizes.threads + 1)
    yield case("library, 50 found", entries, "library oral --json", '"entry"', 50)
    yield case("library, none found", entries, "library warfarin --json", '"entry"', 0)
    yield case("doctor", threads, "doctor", "store")
    yield case("completions", "", "completions bash", "extract")
    yield case("trust", "", "trust llm.example.org --json", '"file"')
    yield case("graph", "", "graph extract", "reviewer")
    yield case("graph --svg", "", "graph fit --svg", "<svg")

    def start() -> Cost:
        began = time.perf_counter()
        with serve(place.program, place.token) as desk:
            desk.send(Request("/readyz"))
            return Cost(time.perf_counter() - began, desk.cpu(), desk.peak())

    yield Timing("serve, until ready", threads, typical(start, 9))


def records(place: Workplace) -> Iterator[Timing]:
    case, thread = place.program.time, place.long_thread
    size = f"{place.sizes.send_backs} send-backs"
    yield case("show", size, f"show {thread}", VALUE)
    yield case(
        "history", size, f"history {thread} --json", '"answered"', place.sizes.send_backs + 1
    )
    yield case("history --full", size, f"history {thread} --full", VALUE)
    yield case("verify, one", size, f"verify {thread} --json", '"intact":true', 1)


def exports(place: Workplace) -> Iterator[Timing]:
    case, sizes = place.program.time, place.sizes
    for to in "nlmixr2", "nonmem":
        line = f"export {place.long_thread} --to {to}"
        yield case(f"export --to {to}", f"{sizes.send_backs} send-backs", line, VALUE)
    threads = place.exported
    for to in "csv", "json", "html", "xlsx":
        line, size = f"export {' '.join(threads)} --out table.{to}", f"{len(threads)} threads"
        expect = "xl/worksheets" if to == "xlsx" else threads[-1]
        yield case(f"export --to {to}", size, line, expect, writes=f"table.{to}")
    line, size = "export --library --to csv", f"{sizes.approved} entries"
    yield case("export --library", size, line, threads[0])
    simulate = f"simulate {threads[0]} --dose 200"
    line, size = f"{simulate} --subjects {sizes.subjects}", f"{sizes.subjects} subjects"
    yield case("simulate --subjects", size, line, rf"\n{sizes.subjects},0,")
    yield case("simulate --plot", size, f"{line} --plot curve.svg", "</svg>", writes="curve.svg")
    line = f"{simulate} --doses {sizes.doses} --every 12 --subjects 20"
    yield case("simulate --doses", f"{sizes.doses} doses", line, r"\n20,0,")


def teams(place: Workplace) -> Iterator[Timing]:
    yield Timing("worker", "see `make bench-postgres`", None)
    server = os.environ.get("PK_TEST_POSTGRES_URL")
    if server is None:
        yield Timing("copy-store", "needs scripts/with-postgres.sh", None)
        return

    def into_a_new_database() -> str:
        name, psql = f"copy_{uuid.uuid4().hex}", f"{os.environ['PK_TEST_POSTGRES_BIN']}/psql"
        subprocess.run([psql, "--quiet", "-c", f"CREATE DATABASE {name}", server], check=True)
        return f"copy-store threads.db --store {server.rpartition('/')[0]}/{name} --json"

    count = place.sizes.threads
    yield place.program.time(
        "copy-store", f"{count} threads", into_a_new_database, rf":{count + 1}\b"
    )


def papers(place: Workplace) -> Iterator[Timing]:
    case, sizes = place.program.time, place.sizes
    tables, batch = f"{sizes.tables} tables", f"{sizes.batch} papers"

    def afresh(paths: str) -> str:
        return f"extract {paths} --json --store stores/{uuid.uuid4().hex}.db"

    for ending in WRITERS:
        yield case(f"extract, {ending}", tables, f"extract paper.{ending} --again --json", DRAFT)
    yield case("extract, by id", tables, "extract PMC1234567 --again --json", DRAFT)
    yield place.with_model.time(
        "extract, with a model", tables, "extract paper.xml --again --json", DRAFT
    )
    yield case("extract, into a new store", tables, lambda: afresh("paper.xml"), DRAFT)
    yield case("extract, a folder", batch, lambda: afresh("batch"), WAITING, sizes.batch)
    yield case("extract, read before", batch, "extract batch --json", WAITING, sizes.batch)
    yield case("estimates", tables, "estimates paper.xml --json", VALUE)
    yield case("estimates, a folder", batch, "estimates batch --json", '"estimates"', sizes.batch)


def answers(place: Workplace) -> Iterator[Timing]:
    case, ask_model, size = (
        place.program.time,
        place.with_model.time,
        f"{place.sizes.tables} tables",
    )

    def on_a_draft(line: str) -> str:
        return line.format_map(place.draft()) + " --json"

    yield case("approve", size, lambda: on_a_draft("approve {ask}"), DONE)
    yield case("edit", size, lambda: on_a_draft("edit {ask} --set CL=13L/h --reason Erratum"), DONE)
    yield case("reject", size, lambda: on_a_draft("reject {ask} --reason No"), '"rejected"')
    yield case("answer", size, lambda: on_a_draft('answer {ask} {{"decision":"approve"}}'), DONE)
    yield case("cancel", size, lambda: on_a_draft("cancel {thread}"), '"cancelled"')
    yield ask_model(
        "send-back", size, lambda: on_a_draft("send-back {ask} --reason Again"), WAITING
    )
    yield ask_model("resume", size, lambda: f"resume {place.failed_thread()} --json", WAITING)
    line = f"fork {place.long_thread} --at 1 --json"
    yield case("fork", f"{place.sizes.send_backs} send-backs", line, WAITING)


def analyses(place: Workplace) -> Iterator[Timing]:
    case, sizes = place.program.time, place.sizes
    samples = sizes.data_subjects * len(SAMPLE_HOURS)
    rows = f"{samples + sizes.data_subjects} rows"
    yield case("data", rows, "data data.csv --json", rf'"observations":{samples}\b')
    if shutil.which("Rscript"):
        yield case("fit, to the first question", rows, "fit data.csv --json", WAITING)
    else:
        yield Timing("fit", "needs scripts/with-r.sh", None)
    yield place.with_model.time(
        "research", f"{sizes.searches} searches", "research Clearance? --json", DONE
    )


def reviewers(place: Workplace) -> Iterator[Timing]:
    case = place.program.time

    def revoke() -> str:
        place.program.run("reviewers token cy")
        return "reviewers revoke cy --json"

    yield case("reviewers list", "", "reviewers list", "ann")
    yield case("reviewers link", "", "reviewers link bo", "/login")
    yield case("reviewers token", "", "reviewers token bo", "[0-9a-f]{64}")
    yield case("reviewers revoke", "", revoke, '"revoked":1')
    line = "reviewers require-second-person --store strict.db"
    yield case("reviewers require-second-person", "", line, "did not start")
