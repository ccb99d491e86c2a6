"""The programs and the simulated inputs of the benchmark. Each is made when a row first needs it."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from .peers.serve import Array
from .race import ROOT, Race, Side


@dataclass(frozen=True)
class Cells:
    """The shape of a simulated table."""

    count: int
    features: int = 28
    classes: int = 5

    def __str__(self) -> str:
        return f"{self.count}x{self.features}x{self.classes}"

    def simulate(self) -> tuple[Array, Array]:
        """Return log-normal intensities to three decimals, and classes that overlap and differ in size."""
        kinds, random = np.random.default_rng(0), np.random.default_rng(self.count)
        high = kinds.random((self.classes, self.features)) < 0.3
        centres = (high * kinds.uniform(0.5, 2, high.shape) + kinds.uniform(0, 3, self.features)).astype(np.float32)
        shares = kinds.uniform(1, 6, self.classes)
        labels = random.choice(self.classes, self.count, p=shares / shares.sum()).astype(np.int32)
        values = random.standard_normal((self.count, self.features), np.float32)
        values *= min((self.features / 60) ** 0.5, 1)
        values += centres[labels]
        return np.exp(values, out=values).round(3), labels


def call(*command: str | Path) -> None:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stderr}")


class SkippedError(Exception):
    """Says what a row lacks."""


class Stock:
    def __init__(self, folder: Path, toy: bool, compile_torch: bool) -> None:
        self.folder, self.toy, self.compile_torch = folder, toy, compile_torch
        self.built: set[str] = set()

    def size(self, full: int, toy: int) -> int:
        return min(full, toy) if self.toy else full

    def cells(self, cells: Cells) -> Cells:
        return replace(cells, count=self.size(cells.count, 3000))

    def input(self, name: str, make: Callable[[Path], object]) -> Path:
        """Return a file that is kept from one run of the benchmark to the next."""
        path = self.folder / name
        if not path.exists():
            make(self.folder / f"new-{name}")
            (self.folder / f"new-{name}").rename(path)
        return path

    def real(self, name: str) -> Path:
        """Return a file of real data, or skip the row."""
        path = Path(os.environ.get("ESCELL_DATA", ""), name).resolve()
        if not path.exists():
            raise SkippedError(f"it needs {name} in the folder that ESCELL_DATA names")
        return path

    def product(self, name: str, make: Callable[[Path], object]) -> Path:
        """Return a file that depends on escell's code, and is made anew in each run."""
        if name not in self.built:
            make(self.folder / name)
            self.built.add(name)
        return self.folder / name

    def go(self, package: str, *flags: str) -> Path:
        return self.product(package.replace("/", "-"), lambda to: call("go", "build", *flags, "-o", to, f"./{package}"))

    def c(self, source: str, *flags: str | Path) -> Path:
        path = ROOT / "bench" / source
        name = path.stem + ("-peer" if "-DPEER" in flags else "")
        return self.product(name, lambda to: call(os.environ.get("CC", "cc"), "-O2", "-o", to, path, *flags))

    def escell(self) -> Path:
        """Return the command, built without cgo as a release is."""
        if self.toy and "ESCELL" in os.environ:
            return Path(os.environ["ESCELL"])
        return self.product("escell", lambda to: call("env", "CGO_ENABLED=0", "go", "build", "-o", to, "./cmd/escell"))

    def memory(self, cells: Cells) -> dict[str, Any]:
        """Return the part of a request that names cells as bare numbers."""
        values = self.input(f"{cells}.f32", lambda to: cells.simulate()[0].tofile(to))
        labels = self.input(f"{cells}.i32", lambda to: cells.simulate()[1].tofile(to))
        return {"Values": str(values), "Labels": str(labels), "Shape": [cells.count, cells.features]}

    def table(self, cells: Cells, kind: str = "csv") -> Path:
        def write(to: Path) -> None:
            import polars as pl

            values, labels = cells.simulate()
            x, y = np.random.default_rng(1).uniform(0, 12 * cells.count**0.5, (2, cells.count)).round(1)
            names = pl.Series([f"type{label}" for label in range(cells.classes)]).gather(labels)
            table = pl.DataFrame({"cell": np.arange(cells.count), "x": x, "y": y, "label": names})
            table = table.hstack(pl.DataFrame(values, [f"CD{f + 1}" for f in range(cells.features)]))
            (table.write_csv if kind == "csv" else table.write_parquet)(to)

        return self.input(f"{cells}.{kind}", write)

    def run(self, cells: Cells) -> Path:
        """Return a run with the default settings, trained on other cells of the same kinds."""
        known = replace(cells, count=self.size(5432, 1234))
        flags = ["--label", "label", "--force", *(["--steps", "50"] if self.toy else [])]
        return self.product(
            f"run-{known}", lambda to: call(self.escell(), "train", self.table(known), *flags, "--out", to)
        )

    def pruned(self, cells: Cells, *outputs: str) -> Path:
        """Return that run's sender with only some outputs, as onnxruntime would otherwise compute them all."""
        run = self.run(cells)

        def cut(to: Path) -> None:
            import onnx

            whole = onnx.load(run / "sender.onnx")
            part = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(whole)).extract_model(
                ["features"], [*outputs]
            )
            part.metadata_props.extend(whole.metadata_props)
            onnx.save(part, to)

        return self.product(f"{run.name}-{'-'.join(outputs)}.onnx", cut)

    def out(self, name: str) -> Path:
        return self.folder / f"out-{name}"

    def serving(self, name: str, program: list[str | Path], request: dict[str, Any], cores: int = 1) -> Side:
        """Return a side that stays alive between rounds, and times itself."""
        out = self.out(name)
        return Side(name, [*program, json.dumps(request | {"Out": str(out), "Threads": cores})], out, cores)

    def worker(self, work: str, request: dict[str, Any], name: str = "escell", cores: int = 1) -> Side:
        return self.serving(name, [self.go("bench/worker"), work], request, cores)

    def command(
        self, name: str, command: list[str | Path], result: Path, cores: int = 2, removed: Sequence[Path] = ()
    ) -> Side:
        """Return a side that is timed from start to exit. The paths in `removed` go before each round, untimed."""
        environment = {"BEFORE": shlex.join(["rm", "-rf", *map(str, removed)])} if removed else {}
        return Side(name, [self.c("watch.c"), *command], result, cores, environment)

    def alone(self, *arguments: str | Path) -> Race:
        """Return a row for one of escell's commands that has no peer."""
        return Race(self.command("escell", [self.escell(), *arguments], self.out("nothing")), [], identical)

    def spelled(self, words: str, files: Mapping[str, Callable[[], Path]]) -> Race:
        """Return such a row, with the files in place of their names, and a scratch file for each OUT."""
        named = [files[word]() if word in files else word for word in words.split()]
        return self.alone(*(self.out(str(word)) if str(word).startswith("OUT") else word for word in named))


def python(peer: str, *arguments: str | Path) -> list[str | Path]:
    return [sys.executable, "-m", f"bench.peers.{peer}", *arguments]


@dataclass(frozen=True)
class Row:
    name: str
    work: str
    prepare: Callable[[Stock], Race]
    target: float | None = None


def identical(ours: Path, theirs: Path) -> None:
    assert ours.read_bytes() == theirs.read_bytes(), f"{ours} and {theirs} differ"
