"""Time escell beside its peers, and print a Markdown table.

It needs Linux, Go, a C compiler, and the packages of .ci/requirements.txt and bench/requirements.txt.

    python -m bench [ROW...]

A ROW is a name or a pattern, such as 'step-*'. Without one, every row runs.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from . import alternatives, commands, encoding, race, slides, spatial, steps, triplets
from .stock import Row, SkippedError, Stock

ROWS = [row for rows in (alternatives, spatial, steps, encoding, commands, slides, triplets) for row in rows.ROWS]
HEADER = """| Row | Work | escell | Peer | Its time | Ratio (range) | Target | MiB: escell, peer |
|---|---|---:|---|---:|---:|---:|---:|"""


def duration(seconds: float) -> str:
    unit, size = next((u, size) for u, size in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)] if seconds >= size)
    return f"{float(f'{seconds / (size or 1e-9):.3g}'):g} {unit}"


def verdict(ratio: float, target: float | None) -> str:
    return "" if target is None else f"{target:g}" + ("" if ratio >= target else ", **missed**")


def line(row: Row, count: int, figures: list[race.Figures]) -> str:
    ours, *peers = figures
    cells = [f"`{row.name}`", row.work, duration(ours.median / count), "", "", "", "", f"{ours.peak_kib >> 10:,}"]
    if peers:
        peer = peers[0]
        ratio, ratios = peer.median / ours.median, [b / a for a, b in zip(ours.seconds, peer.seconds, strict=True)]
        digits = 2 if ratio < 3 else 1 if ratio < 30 else 0
        target = verdict(ratio, row.target)
        spread = f"**{ratio:.{digits}f}** ({min(ratios):.{digits}f}–{max(ratios):.{digits}f})"
        cells[3:] = peer.name, duration(peer.median / count), spread, target, f"{cells[-1]}, {peer.peak_kib >> 10:,}"
    return "| " + " | ".join(cells) + " |"


def machine(stock: Stock) -> str:
    """Name the processor, and measure what its cores can do alone and together."""
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (text.partition(":") for text in lines)}
    peak = stock.c("peak.c", "-march=native", "-ffp-contract=fast")

    def rate(count: int) -> float:
        loops = [subprocess.Popen(["taskset", "-c", str(c), peak], stdout=subprocess.PIPE) for c in race.cores(count)]
        return sum(float(loop.communicate()[0]) for loop in loops)

    one, two = (max(rate(count) for _ in range(3)) for count in (1, 2))
    return (
        f"{facts.get('model name', os.uname().machine)} (family {facts.get('cpu family', 'unknown')}). A loop of "
        f"nothing but multiply-adds reaches {one:.0f} GFLOP/s on one core, and {two / one:.2f} times that on two.\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench", None, __doc__, None, [], argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", default=["*"], metavar="ROW")
    parser.add_argument("--list", action="store_true", help="name the rows and stop")
    parser.add_argument("--rounds", type=int, default=3, help="timed rounds, after one to warm up (default 3)")
    parser.add_argument("--quick", action="store_true", help="one round at toy size: checks that both sides agree")
    parser.add_argument("--compile", action="store_true", help="race torch.compile too, which takes minutes to start")
    parser.add_argument("--processor-time", action="store_true", help="for a busy machine: leave out the waiting")
    parser.add_argument("--folder", type=Path, help="keep the inputs (3 GB) here for the next run")
    args = parser.parse_args()
    for pattern in args.rows:
        if not any(fnmatch(row.name, pattern) for row in ROWS):
            parser.error(f"no row matches {pattern!r}; --list names them")
    chosen = [row for row in ROWS if any(fnmatch(row.name, pattern) for pattern in args.rows)]
    if args.list:
        print(*(row.name for row in chosen), sep="\n")
        return

    failed, boosting = False, []
    with tempfile.TemporaryDirectory() as scratch:
        stock = Stock((args.folder or Path(scratch)).resolve(), args.quick, args.compile)
        stock.folder.mkdir(parents=True, exist_ok=True)
        print("Toy sizes: these times mean nothing.\n" if args.quick else machine(stock), HEADER, sep="\n", flush=True)
        for row in chosen:
            try:
                prepared = row.prepare(stock)
                figures = race.run(prepared, 0 if args.quick else args.rounds, args.processor_time)
            except SkippedError as reason:
                print(f"| `{row.name}` | {row.work} | Skipped: {reason} | | | | | |", flush=True)
                continue
            except (AssertionError, RuntimeError, BrokenPipeError) as error:
                print(f"{row.name}: {error}", file=sys.stderr)
                failed = True
                continue
            print(line(row, prepared.count, figures), flush=True)
            if row in alternatives.BOOSTING:
                boosting.append(figures[1].median / figures[0].median)
            if row is alternatives.BOOSTING[-1] and len(boosting) == len(alternatives.BOOSTING):
                mean = statistics.geometric_mean(boosting)
                met = verdict(mean, alternatives.BOOSTING_TARGET)
                print(f"| | The geometric mean of these | | | | **{mean:.2f}** | {met} | |", flush=True)
            for other in figures[2:]:
                print(f"{row.name}: {other.name} took {duration(other.median / prepared.count)}", file=sys.stderr)
    sys.exit(failed)


if __name__ == "__main__":
    main()
