"""The C library as a host uses it, and the programs that embed escell."""

import io
import json
import subprocess
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent


def run(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def compile_c(library):
    def build(source):
        folder = library.parent
        program, link = folder / Path(source).stem, [f"-I{folder}", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lescell"]
        run("cc", "-Wall", "-Wextra", "-Werror", "-pthread", "-Isdk/c", source, "-o", program, *link)
        return program

    return build


def test_host(compile_c, escell, lung, tmp_path):
    escell("train", lung, "--label", "Phenotype", "--steps", 100, "--out", tmp_path / "run")
    cells = pd.read_csv(lung)[json.loads(escell("inspect", lung, "--json"))["features"]]
    cells.to_numpy("float32").tofile(tmp_path / "cells")
    host = compile_c("checks/testdata/host.c")
    done = run(host, tmp_path / "run", tmp_path / "cells", str(len(cells)), tmp_path / "scratch")
    got = pd.read_csv(io.StringIO(done.stdout), sep="\t", names=["symbol", "word"])
    assert got.equals(pd.read_csv(tmp_path / "run/symbols.csv")[["symbol", "word"]])
    assert done.stderr == ""


@pytest.mark.parametrize("language", ["c", "go"])
def test_example(compile_c, escell, tmp_path, language):
    program = [compile_c("examples/embed-c/main.c")] if language == "c" else ["go", "run", "./examples/embed-go"]
    lines = run(*program, tmp_path / "run").stdout.splitlines()
    assert [line.split("\t")[0] for line in lines] == ["T cell", "B cell", "Tumour"]
    escell("report", tmp_path / "run")


def test_header_is_cpp_too():
    run("c++", "-fsyntax-only", "-Wall", "-Werror", "-pedantic", "-x", "c++", "sdk/c/escell.h")
