"""What the cross-language checks share. They need the built command in ESCELL, and real data in ESCELL_DATA."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def escell():
    """Run the command, and return its standard output."""

    def call(*args, **options):
        done = subprocess.run([os.environ["ESCELL"], *map(str, args)], capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return call


@pytest.fixture(scope="session")
def data():
    if "ESCELL_DATA" not in os.environ:
        pytest.skip("needs real data: set ESCELL_DATA")
    return Path(os.environ["ESCELL_DATA"])


@pytest.fixture(scope="session")
def lung(data):
    return data / "cells" / "inform_lung_4marker.csv"


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    """The C library, beside Go's header for it. Its flags are the wheel's, so the two are compiled once."""
    path = tmp_path_factory.mktemp("c") / "libescell.so"
    flags = ["-buildmode=c-shared", "-buildvcs=false", "-trimpath", "-ldflags=-s -w"]
    subprocess.run(["go", "build", *flags, "-o", path, "./sdk/c"], cwd=ROOT, check=True)
    return path


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A folder in which the wheel is installed. ESCELL_SITE names one that is ready."""
    if "ESCELL_SITE" in os.environ:
        return Path(os.environ["ESCELL_SITE"])

    def pip(*args):
        quick = ["--quiet", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
        subprocess.run([sys.executable, "-m", "pip", *args, *quick], check=True)

    folder = tmp_path_factory.mktemp("python")
    pip("wheel", ROOT / "sdk/python", "--wheel-dir", folder)
    shutil.rmtree(ROOT / "sdk/python/build")
    (wheel,) = folder.glob("escell-*-py3-none-*.whl")
    pip("install", wheel, "--target", folder / "site")
    return folder / "site"


@pytest.fixture(scope="session")
def package(site):
    sys.path.insert(0, str(site))
    return importlib.import_module("escell")


@pytest.fixture(scope="session")
def installed():
    """The folder of the other runtimes."""
    script = Path(__file__).parent.parent / ".ci" / "install-runtimes.sh"
    return Path(subprocess.run([script], stdout=subprocess.PIPE, text=True, check=True).stdout.strip())


@pytest.fixture(scope="session")
def display():
    """The name of a virtual X display, which listens on no network."""
    server = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(server, stdout=subprocess.PIPE, text=True) as running:
        yield ":" + running.stdout.readline().strip()
        running.terminate()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))
