#!/usr/bin/env python3
"""Time the Postgres store beside LangGraph's Postgres checkpointer, and print Markdown tables.

Run it under scripts/with-postgres.sh. Every run gets a new database on that server, with
fsync on and without TLS. The two sides take turns, and each figure is a median.
LangGraph's concurrent figure is the better of one connection and a pool of eight.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from typing import Any

import psycopg
from compare import number, table
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph_baseline import RUNNERS, Case, State
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

OURS = Path(__file__).parent.parent / "target/release/examples/postgres-bench"
RUNS = 3
VARIANTS = {"pause": ["connection"], "concurrent": ["connection", "pool"]}
# As in the checkpointer's own `from_conn_string`.
CONNECTION: dict[str, Any] = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}


class PostgresCase(Case):
    """A workload of langgraph_baseline.py, on the database whose URL is `db`."""

    def compile(self, builder: Any) -> Any:
        connection: Any = psycopg.connect(self.db, **CONNECTION)
        saver = PostgresSaver(connection)
        saver.setup()
        return builder.compile(saver)

    async def gather(self, builder: Any, inputs: list[State]) -> list[Any]:
        async with AsyncExitStack() as stack:
            source: Any = (
                AsyncConnectionPool(self.db, min_size=8, kwargs=CONNECTION, open=False)
                if self.variant == "pool"
                else await psycopg.AsyncConnection.connect(self.db, **CONNECTION)
            )
            saver = AsyncPostgresSaver(await stack.enter_async_context(source))
            await saver.setup()
            graph = builder.compile(saver)
            with self.timed():
                return await asyncio.gather(
                    *(
                        graph.ainvoke(value, self.config(i), durability="sync")
                        for i, value in enumerate(inputs)
                    )
                )


@contextmanager
def new_database() -> Iterator[str]:
    server = os.environ["PK_TEST_POSTGRES_URL"]
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute("CREATE DATABASE bench")
        try:
            yield f"{server.rpartition('/')[0]}/bench?sslmode=disable"
        finally:
            admin.execute("DROP DATABASE bench (FORCE)")


def measure(*command: object) -> dict[str, float]:
    """Run one case in a fresh process, which sees no setting but its database."""
    print("running", *command, file=sys.stderr)
    with new_database() as url:
        output = subprocess.check_output(list(map(str, command)), env={"BENCH_URL": url})
    figures: dict[str, float] = json.loads(output)
    return figures


def against_langgraph(n: int) -> Iterator[list[str]]:
    for workload, variants in VARIANTS.items():
        commands: list[tuple[object, ...]] = [(OURS, workload, n)]
        commands += [(sys.executable, __file__, "--case", workload, v, n) for v in variants]
        turns = [[measure(*command)["per_op_us"] for command in commands] for _ in range(RUNS)]
        ours, *theirs = map(statistics.median, zip(*turns, strict=True))
        yield [workload, str(n), *map(number, (ours, min(theirs), min(theirs) / ours))]


def floor(n: int) -> Iterator[list[str]]:
    times = [measure(OURS, "floor", n)["per_op_us"] for _ in range(RUNS)]
    yield ["one row in a commit", str(n), number(statistics.median(times))]


def scaling() -> Iterator[list[str]]:
    rates = {n: 1e6 / measure(OURS, "workers", n)["per_op_us"] for n in (1, 2, 4, 8)}
    for n, rate in rates.items():
        yield [str(n), number(rate), number(rate / rates[1])]


def crowding(most: int) -> Iterator[list[str]]:
    for n in (most // 1000, most):
        figures = measure(OURS, "waiting", n)
        yield [number(n), number(figures["answer_us"]), number(figures["inbox_us"])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="multiply every size by this")
    parser.add_argument("--case", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.case:
        workload, variant, n = args.case
        case = PostgresCase(workload, variant, "postgres", int(n), os.environ["BENCH_URL"])
        RUNNERS[workload](case)
        print(json.dumps(case.result))
        return

    heads = "On Postgres | n | Ours, µs | LangGraph, µs | Theirs ÷ ours"
    size = max(1, round(1000 * args.scale))
    table(heads, against_langgraph(size))
    table("The floor | n | µs", floor(size))
    table("Workers | Threads a second | ÷ one worker", scaling())
    table("Waiting threads | An answer, µs | The inbox, µs", crowding(round(1e6 * args.scale)))


if __name__ == "__main__":
    main()
