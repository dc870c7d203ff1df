"""A case for every route of the API, and for every page."""

import itertools
from collections.abc import Iterator
from typing import Any

from client import Desk, Request
from commands import DONE, DRAFT, VALUE, WAITING
from measure import Timing
from workplace import APPROVE, Workplace


def cases(place: Workplace, desk: Desk) -> Iterator[Timing]:
    for group in fixed, listings, records, papers, changes, logins:
        yield from group(place, desk)


def fixed(_: Workplace, desk: Desk) -> Iterator[Timing]:
    expected = {
        "/healthz": "ok",
        "/readyz": "ready",
        "/metrics": "pk_desk",
        "/openapi.json": "paths",
        "/assets/desk.css": "color",
        "/api/workflows": "extract",
    }
    for path, expect in expected.items():
        yield desk.time(f"GET {path}", "", path, expect)


def listings(place: Workplace, desk: Desk) -> Iterator[Timing]:
    threads, entries = f"{place.sizes.threads} threads", f"{place.sizes.approved} entries"
    for path, size, expect, times in [
        ("/api/threads", threads, '"thread"', 50),
        ("/api/threads?status=failed", threads, '"thread"', 0),
        ("/api/asks", threads, '"ask"', 50),
        ("/api/library?q=oral", entries, '"entry"', 50),
        ("/", threads, "/asks/", None),
        ("/next", threads, "/asks/", 1),
        ("/threads", threads, 'href="/threads/', 50),
        ("/library?q=oral", entries, VALUE, None),
    ]:
        yield desk.time(f"GET {path}", size, path, expect, times)


def records(place: Workplace, desk: Desk) -> Iterator[Timing]:
    size = f"{place.sizes.send_backs} send-backs"
    for route, expect in [
        ("/api/threads/{thread}", DRAFT),
        ("/api/threads/{thread}/events", DONE),
        ("/api/threads/{thread}/export?to=nonmem", VALUE),
        ("/api/threads/{thread}/export?to=html", VALUE),
        ("/threads/{thread}", VALUE),
        ("/threads/{thread}/graph.svg", "<svg"),
    ]:
        yield desk.time(f"GET {route}", size, route.format(thread=place.long_thread), expect)


def upload(place: Workplace, desk: Desk, name: str) -> Any:
    return desk.result(f"/api/files?name={name}", (place.program.folder / name).read_bytes())


def papers(place: Workplace, desk: Desk) -> Iterator[Timing]:
    size, ask = f"{place.sizes.tables} tables", place.draft()["ask"]
    xml, pdf = upload(place, desk, "paper.xml"), upload(place, desk, "paper.pdf")
    for route, file, expect in [
        ("/api/asks/{ask}", xml, DRAFT),
        ("/asks/{ask}", xml, VALUE),
        ("/api/files/{sha256}?name=paper.xml", xml, "</article>"),
        ("/papers/{sha256}?name=paper.xml", xml, VALUE),
        ("/papers/{sha256}?name=paper.pdf", pdf, VALUE),
        ("/papers/{sha256}/pages/{number}", pdf, "PNG"),
    ]:
        yield desk.time(f"GET {route}", size, route.format(ask=ask, number=2, **file), expect)
    edit = Request(f"/asks/{ask}/preview", {"set": ["CL=13.7 L/h"]})
    yield desk.time("POST /asks/{ask}/preview", size, edit, r"13\.7")


def changes(place: Workplace, desk: Desk) -> Iterator[Timing]:
    size, numbers = f"{place.sizes.tables} tables", itertools.count()
    content = (place.program.folder / "paper.xml").read_bytes()

    def new_file() -> Request:
        return Request("/api/files?name=new.xml", content + b"<!-- %d -->" % next(numbers))

    def start() -> Request:
        file = new_file()
        paper = desk.result(file.path, file.body)
        return Request("/api/threads?wait=60", {"workflow": "extract", "input": {"paper": paper}})

    def on_a_draft(route: str, body: dict[str, Any]) -> Request:
        return Request(route.format_map(place.draft()), body)

    yield desk.time("GET /api/files/check", "", "/api/files/check?name=a.pdf&bytes=9", ".", 0)
    yield desk.time("POST /api/files", size, new_file, "sha256")
    yield desk.time("POST /api/threads", size, start, DRAFT)
    answer, cancel = "/api/asks/{ask}/answer", "/api/threads/{thread}/cancel"
    yield desk.time(f"POST {answer}", size, lambda: on_a_draft(f"{answer}?wait=60", APPROVE), DONE)
    yield desk.time(f"POST {cancel}", size, lambda: on_a_draft(cancel, {}), '"cancelled"')
    fork = Request(f"/api/threads/{place.long_thread}/fork?wait=60", {"at": 1})
    yield desk.time(
        "POST /api/threads/{thread}/fork", f"{place.sizes.send_backs} send-backs", fork, WAITING
    )


def logins(place: Workplace, desk: Desk) -> Iterator[Timing]:
    def link() -> str:
        return "/login" + str(place.program.result("reviewers link bo")["link"]).split("/login")[1]

    yield desk.time("GET /login", "", link(), "bo")
    yield desk.time("POST /login", "", lambda: Request(link(), b""), "^/$")
    yield desk.time("POST /logout", "", Request("/logout", b""), "^/$")


def with_a_model(place: Workplace, desk: Desk) -> Iterator[Timing]:
    def resume() -> Request:
        return Request(f"/api/threads/{place.failed_thread()}/resume?wait=60", {})

    size = f"{place.sizes.tables} tables"
    yield desk.time("POST /api/threads/{thread}/resume", size, resume, WAITING)
