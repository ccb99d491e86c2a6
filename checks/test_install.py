"""Each way to install escell, from a fresh clone, doing the main job in a folder outside it."""

import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
MODULE = "github.com/escell/escell"
# The targets are compiled from nothing, and unoptimised code compiles in little over half the time.
FLAGS = "-trimpath '-gcflags=all=-N -l -dwarf=false'"


def run(*args, cwd, **variables):
    done = subprocess.run([*map(str, args)], cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", "--quiet", ROOT, folder, cwd=ROOT)
    run("git", "checkout", "--quiet", "-B", "main", cwd=folder)
    return folder


def main_job(binary, lung, folder, *options):
    run(binary, "train", lung, "--label", "Phenotype", "--out", "run", *options, cwd=folder)
    run(binary, "encode", "run", lung, "--out", "symbols.csv", cwd=folder)
    symbols = pd.read_csv(folder / "symbols.csv")
    assert (symbols.phenotype == symbols.Phenotype).mean() > 0.75


def assert_knows_its_commit(binary, clone):
    said = run(binary, "version", cwd=binary.parent)
    assert run("git", "rev-parse", "HEAD", cwd=clone).strip() in said and "kernels" in said


def test_go_install_without_cgo(clone, lung, tmp_path):
    run("go", "install", "./cmd/escell", cwd=clone, CGO_ENABLED="0", GOBIN=str(tmp_path), GOFLAGS=FLAGS)
    assert_knows_its_commit(tmp_path / "escell", clone)
    main_job(tmp_path / "escell", lung, tmp_path)


def test_release_archives(clone, lung, tmp_path):
    """Each target takes minutes, so three of the six stand for every system and both processors."""
    native = f"linux_{run('go', 'env', 'GOARCH', cwd=clone).strip()}"
    targets, config = [native, "darwin_arm64", "windows_amd64"], (clone / ".goreleaser.yaml").read_text()
    every = "    goos: [linux, darwin, windows]\n    goarch: [amd64, arm64]\n"
    (tmp_path / "three.yaml").write_text(config.replace(every, f"    targets: {targets}\n"))
    run("goreleaser", "release", "--snapshot", "--clean", "--config", tmp_path / "three.yaml", cwd=clone, GOFLAGS=FLAGS)
    archives = {"_".join(path.name.split(".tar")[0].removesuffix(".zip").split("_")[-2:]): path
                for path in (clone / "dist").glob("escell_*") if path.suffix in (".gz", ".zip")}
    assert set(archives) == set(targets)
    assert {"escell.exe", "LICENSE", "THIRD_PARTY.md"} <= set(zipfile.ZipFile(archives["windows_amd64"]).namelist())
    with tarfile.open(archives[native]) as archive:
        archive.extractall(tmp_path, filter="data")
    assert_knows_its_commit(tmp_path / "escell", clone)
    main_job(tmp_path / "escell", lung, tmp_path)


def test_modules_that_require_escell_from_git(clone, lung, tmp_path):
    """An embedding program and a plugin, with no replace directive."""
    variables = {
        "GOPRIVATE": MODULE, "CGO_ENABLED": "0", "GOFLAGS": f"{FLAGS} -mod=mod -buildvcs=false",
        "GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": f"url.file://{clone}.insteadOf", "GIT_CONFIG_VALUE_0": f"https://{MODULE}",
    }
    commit = run("git", "rev-parse", "HEAD", cwd=clone).strip()
    run("go", "mod", "init", "example.org/host", cwd=tmp_path)
    for name, example in (("embedder", "embed-go"), ("plugin", "plugin-sender")):
        (tmp_path / name).mkdir()
        shutil.copy(ROOT / "examples" / example / "main.go", tmp_path / name)
    run("go", "get", f"{MODULE}@{commit}", cwd=tmp_path, **variables)
    run("go", "build", "-o", "bin/", "./embedder", "./plugin", cwd=tmp_path, **variables)
    assert "replace" not in (tmp_path / "go.mod").read_text()
    assert "T cell" in run(tmp_path / "bin" / "embedder", "embedded", cwd=tmp_path)
    main_job(os.environ["ESCELL"], lung, tmp_path, "--plugin", tmp_path / "bin" / "plugin", "--sender", "nearest")
