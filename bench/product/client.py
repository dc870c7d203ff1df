"""A running `pk-agent serve`, and one connection to it."""

import http.client
import json
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from measure import Cost, Timing, check, typical
from program import Program

MOST_RUNS = 50


@dataclass(frozen=True)
class Request:
    path: str
    body: bytes | dict[str, Any] | None = None
    """With a body, it is a POST."""


class Desk:
    def __init__(self, pid: int, url: str, token: str) -> None:
        self.pid = pid
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc)
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def send(self, request: Request) -> bytes:
        """The reply's body, or where it redirects to."""
        body = json.dumps(request.body).encode() if isinstance(request.body, dict) else request.body
        self.connection.request("GET" if body is None else "POST", request.path, body, self.headers)
        reply = self.connection.getresponse()
        content = reply.read()
        if reply.status >= 400:
            raise SystemExit(f"{request.path}: {reply.status} {content!r}")
        return content or reply.headers.get("Location", "").encode()

    def result(self, path: str, body: bytes | dict[str, Any] | None = None) -> Any:
        return json.loads(self.send(Request(path, body)))

    def cpu(self) -> float:
        """Its own seconds, and to the nearest tick those of the processes that drew its pages."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        children = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
        # Linux numbers a process's CPU clock so; Python has no clock_getcpuclockid.
        return time.clock_gettime(~self.pid << 3 | 2) + children

    def peak(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return 1024 * int(re.findall(r"VmHWM:\s+(\d+)", status)[0])

    def time(
        self,
        name: str,
        size: str,
        request: str | Request | Callable[[], Request],
        expect: str,
        times: int | None = None,
    ) -> Timing:
        """Times a request. A function makes what each run uses up, outside the time."""

        def once() -> Cost:
            made = request() if callable(request) else request
            # This sets the server's peak back to what it holds now.
            Path(f"/proc/{self.pid}/clear_refs").write_text("5")
            cpu, began = self.cpu(), time.perf_counter()
            reply = self.send(Request(made) if isinstance(made, str) else made)
            cost = Cost(time.perf_counter() - began, self.cpu() - cpu, self.peak())
            check(name, reply, expect, times)
            return cost

        return Timing(name, size, typical(once, MOST_RUNS))


@contextmanager
def serve(program: Program, token: str) -> Iterator[Desk]:
    command = [str(program.binary), "serve", "--port", "0", "--json"]
    with subprocess.Popen(
        command, cwd=program.folder, env=program.environment(), stdout=subprocess.PIPE
    ) as process:
        try:
            assert process.stdout
            yield Desk(process.pid, json.loads(process.stdout.readline())["url"], token)
        finally:
            process.terminate()
