"""The timings of both sizes as one Markdown table."""

from measure import Timing

HEADS = ["Case", "Usual size", "ms", "CPU ms", "10×: ms", "CPU ms", "Ratio", "CPU ratio", "Peak MB"]

Groups = dict[str, list[Timing]]


def markdown(usual: Groups, large: Groups) -> str:
    rows = [HEADS, ["---", "---", *["--:"] * (len(HEADS) - 2)]]
    for group, timings in usual.items():
        rows.append([f"**{group}**"])
        rows += [cells(*pair) for pair in zip(timings, large[group], strict=True)]
    return "\n".join(f"| {' | '.join(row + [''] * (len(HEADS) - len(row)))} |" for row in rows)


def cells(usual: Timing, large: Timing) -> list[str]:
    one, ten = usual.cost, large.cost
    if one is None or ten is None:
        return [usual.name, usual.size]
    times = [milliseconds(seconds) for seconds in (one.wall, one.cpu, ten.wall, ten.cpu)]
    ratios = [f"{ten.wall / one.wall:.1f}", f"{ten.cpu / one.cpu:.1f}" if one.cpu else ""]
    peaks = f"{one.peak / 1e6:.0f}; {ten.peak / 1e6:.0f}" if one.peak else ""
    return [usual.name, usual.size, *times, *ratios, peaks]


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.0f}" if seconds >= 0.00995 else f"{seconds * 1000:.2g}"
