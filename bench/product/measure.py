"""What a piece of work costs, and how often it is repeated to find out."""

import re
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

FEWEST_RUNS = 3
PATIENCE_SECONDS = 0.3


@dataclass(frozen=True)
class Cost:
    """Seconds on the clock and on all cores, and the most bytes that were resident."""

    wall: float
    cpu: float
    peak: int = 0


@dataclass(frozen=True)
class Timing:
    """A case at one size. Without a cost, `size` says where it is timed instead."""

    name: str
    size: str
    cost: Cost | None


def typical(run: Callable[[], Cost], most_runs: int) -> Cost:
    """The median of as many runs as fit in a moment, after one that is kept only for its memory."""
    first = run()
    costs: list[Cost] = []
    deadline = time.perf_counter() + PATIENCE_SECONDS
    while len(costs) < FEWEST_RUNS or (len(costs) < most_runs and time.perf_counter() < deadline):
        costs.append(run())
    return Cost(
        statistics.median(cost.wall for cost in costs),
        statistics.median(cost.cpu for cost in costs),
        max(cost.peak for cost in [first, *costs]),
    )


def check(name: str, result: bytes, pattern: str, times: int | None) -> None:
    """Stops the run unless `pattern` is in the result: so many times, or else at least once."""
    found = len(re.findall(pattern.encode(), result))
    if found == 0 if times is None else found != times:
        raise SystemExit(f"{name}: found {pattern!r} {found} times in {result[:600]!r}")
