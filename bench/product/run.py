"""Times every command, route, page and library entry point, at a usual size and at ten times it.

It needs Linux and GNU time. docs/speed.md gives the method.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import commands
import floors
import routes
import table
from client import Desk, serve
from measure import Cost, Timing
from program import Program
from workplace import Sizes, Workplace, prepare

PAGES = Path(__file__).parents[2] / "crates/server/src/pages/mod.rs"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the pk-agent to time")
    parser.add_argument("--library", help="the command that runs crates/cli/benches/library.rs")
    parser.add_argument("--seed", type=int, default=1, help="another gives other inputs")
    parser.add_argument("--keep", type=Path, help="a new folder for the inputs and stores")
    arguments = parser.parse_args()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        for scale in 1, 10:
            folder = (arguments.keep or Path(scratch)).resolve() / f"x{scale}"
            with prepare(arguments.binary.resolve(), folder, Sizes(scale), arguments.seed) as place:
                results.append(time_all(place, arguments.library))
    print(table.markdown(*results))


def time_all(place: Workplace, library: str | None) -> table.Groups:
    groups = {"Floors": collect(floors.cases(place.program))}
    groups["Commands"] = collect(commands.cases(place))
    require(commands_of(place.program), groups["Commands"])
    with serve(place.program, place.token) as desk:
        groups["HTTP"] = collect(routes.cases(place, desk))
    with serve(place.with_model, place.token) as desk:
        groups["HTTP"] += collect(routes.with_a_model(place, desk))
        require(routes_of(desk), groups["HTTP"])
    if library:
        command = [*shlex.split(library), str(place.program.folder)]
        rows = map(json.loads, subprocess.check_output(command).splitlines())
        groups["Library"] = [Timing(row["name"], row["size"], Cost(**row["cost"])) for row in rows]
    return groups


def collect(cases: Iterable[Timing]) -> list[Timing]:
    timings = []
    for timing in cases:
        print(timing.name, timing.size, sep="\t", file=sys.stderr)
        timings.append(timing)
    return timings


def commands_of(program: Program, parent: str = "") -> list[str]:
    """Every command that `--help` lists, or in its place its subcommands."""
    usage = program.run(f"{parent} --help")[0].decode()
    listed = usage.partition("Commands:\n")[2].partition("\n\n")[0]
    names = [f"{parent} {name}".strip() for name in re.findall(r"(?m)^  (?!help\b)(\S+)", listed)]
    return [leaf for name in names for leaf in commands_of(program, name) or [name]]


def routes_of(desk: Desk) -> list[str]:
    """The API's routes by its own description, and the pages by the server's source."""
    paths = desk.result("/openapi.json")["paths"]
    pages = re.findall(r'\.route\("([^"]+)", (get|post)', PAGES.read_text())
    found = [(path, method) for path in paths for method in paths[path]] + pages
    return [f"{method.upper()} {path}" for path, method in found]


def require(names: list[str], timings: list[Timing]) -> None:
    def has_a_case(name: str) -> bool:
        return any(re.match(re.escape(name) + "($|[ ,?])", timing.name) for timing in timings)

    if missing := [name for name in names if not has_a_case(name)]:
        raise SystemExit(f"add a case in bench/product for: {', '.join(missing)}")


if __name__ == "__main__":
    main()
