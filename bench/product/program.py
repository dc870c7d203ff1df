"""Running `pk-agent`, with none of your settings or keys."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from measure import Cost, Timing, check, typical

MOST_RUNS = 9


@dataclass(frozen=True)
class Program:
    binary: Path
    folder: Path
    variables: dict[str, str]

    def environment(self) -> dict[str, str]:
        own = {"HOME": str(self.folder), "PK_AGENT_STORE": "threads.db", "LLM_MODEL": "none"}
        return {"PATH": os.environ["PATH"], **own, **self.variables}

    def run(self, line: str, weigh: bool = False, status: int = 0) -> tuple[bytes, Cost]:
        """What a command prints, and its cost. No argument may hold a space."""
        # A child of Python would count Python's memory as its own, so GNU time is put in between.
        scales = ["time", "--format=%M", "--output=peak"] if weigh else []
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            began = time.perf_counter()
            process = subprocess.Popen(
                [*scales, str(self.binary), *line.split()],
                cwd=self.folder,
                env=self.environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
            _, ending, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(ending)
            output.seek(0)
            errors.seek(0)
            printed = output.read()
            if process.returncode != status:
                raise SystemExit(f"`{line:.200}` failed: {errors.read()!r} {printed[:600]!r}")
        peak = 1024 * int((self.folder / "peak").read_text()) if weigh else 0
        return printed, Cost(wall, usage.ru_utime + usage.ru_stime, peak)

    def result(self, line: str, status: int = 0) -> Any:
        return json.loads(self.run(f"{line} --json", status=status)[0])

    def time(
        self,
        name: str,
        size: str,
        line: str | Callable[[], str],
        expect: str,
        times: int | None = None,
        writes: str | None = None,
    ) -> Timing:
        """Times a command. A function makes what each run uses up, outside the time."""
        weighings = iter([True])

        def once() -> Cost:
            arguments = line if isinstance(line, str) else line()
            printed, cost = self.run(arguments, weigh=next(weighings, False))
            result = (self.folder / writes).read_bytes() if writes else printed
            check(name, result, expect, times)
            return cost

        return Timing(name, size, typical(once, MOST_RUNS))

    def with_variables(self, **variables: str) -> "Program":
        return replace(self, variables=self.variables | variables)
