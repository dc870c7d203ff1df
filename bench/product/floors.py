"""What this machine needs for a process, a durable commit and an HTTP round trip."""

import http.client
import multiprocessing
import socket
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from measure import Cost, Timing, typical
from program import Program

MOST_RUNS = 200


def cases(program: Program) -> Iterator[Timing]:
    yield replace(program, binary=Path("true")).time("a process that does nothing", "", "", ".", 0)
    yield program.time("pk-agent --version", "", "--version", "pk-agent")
    yield Timing("a durable commit to SQLite", "", commit(program.folder / "floor.db"))
    yield Timing("a bare HTTP round trip (CPU: the client's)", "", round_trip())


def in_this_process(work: Callable[[], object]) -> Cost:
    def once() -> Cost:
        cpu, began = time.process_time(), time.perf_counter()
        work()
        return Cost(time.perf_counter() - began, time.process_time() - cpu)

    return typical(once, MOST_RUNS)


def commit(file: Path) -> Cost:
    with closing(sqlite3.connect(file, isolation_level=None)) as store:
        store.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE t (x)")
        return in_this_process(lambda: store.execute("INSERT INTO t VALUES (1)"))


def reply_at_once(listener: socket.socket) -> None:
    connection, _ = listener.accept()
    while connection.recv(4096):
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")


def round_trip() -> Cost:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        multiprocessing.Process(target=reply_at_once, args=[listener], daemon=True).start()
        with closing(http.client.HTTPConnection(*listener.getsockname())) as connection:

            def fetch() -> bytes:
                connection.request("GET", "/")
                return connection.getresponse().read()

            return in_this_process(fetch)
