"""Runs the sides of a row in turn, on the same cores, and checks that they agree."""

import os
import signal
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@dataclass
class Side:
    """A program that does the work once for each line of its input, and answers with the time that it took."""

    name: str
    command: Sequence[str | Path]
    result: Path
    cores: int = 1
    environment: dict[str, str] = field(default_factory=dict)


@dataclass
class Race:
    ours: Side
    peers: list[Side]
    # Raises an AssertionError unless our result and a peer's are the same.
    agree: Callable[[Path, Path], None]
    # Times are shown for one of this many steps, cells or calls.
    count: int = 1


@dataclass
class Figures:
    name: str
    seconds: list[float] = field(default_factory=list)
    peak_kib: int = 0

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def cores(count: int) -> list[int]:
    return sorted(os.sched_getaffinity(0))[-count:]


class Runner:
    def __init__(self, side: Side, stack: ExitStack) -> None:
        self.side, self.figures = side, Figures(side.name)
        self.log = stack.enter_context(tempfile.TemporaryFile("w+"))
        # Without these two, OpenBLAS picks the kernels of the processor that it finds.
        inherited = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
        side.result.unlink(missing_ok=True)
        self.process = stack.enter_context(
            subprocess.Popen(
                side.command,
                cwd=ROOT,
                env=inherited | {"OMP_NUM_THREADS": str(side.cores)} | side.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.log,
                text=True,
                preexec_fn=lambda: os.sched_setaffinity(0, cores(side.cores)),
            )
        )
        stack.callback(self.process.send_signal, signal.SIGCONT)

    def once(self, by_processor: bool) -> float:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        os.write(self.process.stdin.fileno(), b"\n")
        answer = self.process.stdout.readline().split()
        if not answer:
            self.log.seek(0)
            raise RuntimeError(f"{self.side.name} failed:\n{self.log.read()[-3000:]}")
        # OpenMP's threads spin for up to 200 ms after their work, which would take a core from the next side.
        self.process.send_signal(signal.SIGSTOP)
        own = Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        self.figures.peak_kib = max(self.figures.peak_kib, *map(int, [own, *answer[2:]]))
        return float(answer[by_processor])


def run(race: Race, rounds: int, by_processor: bool) -> list[Figures]:
    """Return our figures, then those of each peer from the fastest on. With no rounds, the warm-up is all."""
    with ExitStack() as stack:
        runners = []
        for side in [race.ours, *race.peers]:
            # A peer may need what our side writes as it starts.
            runners.append(Runner(side, stack))
            runners[-1].figures.seconds = [runners[-1].once(by_processor)]
        for peer in race.peers:
            race.agree(race.ours.result, peer.result)
        racing = runners
        for turn in range(rounds):
            for runner in racing:
                runner.figures.seconds[turn:] = [runner.once(by_processor)]
            # A peer that is far behind another cannot be the one that is shown.
            best = {runner: min(runner.figures.seconds) for runner in racing[1:]}
            racing = racing[:1] + [runner for runner in best if best[runner] < 2 * min(best.values())]
    return [runners[0].figures, *sorted((runner.figures for runner in runners[1:]), key=lambda f: f.median)]
