"""Builds the C library and the command into the package. It needs Go, a C compiler, and the rest of the repository."""

import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Command, Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext

HERE = Path(__file__).resolve().parent
CLONE = HERE.parent.parent


def go_build(package: str, mode: str, out: Path) -> None:
    if not shutil.which("go") or not (CLONE / package).is_dir():
        raise SystemExit("Building escell needs Go 1.26 or later on PATH, and a whole clone of its repository.")
    flags = [f"-buildmode={mode}", "-buildvcs=false", "-trimpath", "-ldflags=-s -w", "-o", str(out)]
    subprocess.run(["go", "build", *flags, package], cwd=CLONE, env={**os.environ, "CGO_ENABLED": "1"}, check=True)


class BuildLibrary(build_ext):
    def run(self) -> None:
        package = (HERE / "src" if self.editable_mode else Path(self.build_lib).resolve()) / "escell"
        library = package / "escell.dynamic"  # ctypes loads any name, so one serves every system.
        go_build("./sdk/c", "c-shared", library)
        library.with_suffix(".h").unlink()


class BuildCommand(Command):
    """Makes the command the wheel's one script, so that it starts without Python."""

    def initialize_options(self) -> None:
        self.build_dir = None

    def finalize_options(self) -> None:
        self.set_undefined_options("build", ("build_scripts", "build_dir"))

    def get_source_files(self) -> list[str]:
        return []

    def run(self) -> None:
        # A position-independent executable reuses the packages that were compiled for the library.
        name = "escell.exe" if os.name == "nt" else "escell"
        go_build("./cmd/escell", "pie", Path(str(self.build_dir), name).resolve())


class Native(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(
    distclass=Native,
    scripts=["escell"],
    cmdclass={"build_ext": BuildLibrary, "build_scripts": BuildCommand, "bdist_wheel": WheelForAnyPython},
)
