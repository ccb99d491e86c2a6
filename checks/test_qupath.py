"""The scripts for QuPath, on its Groovy and its OpenCV, against `escell encode`. QuPath's own calls are stand-ins."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
MARKERS = ["CD8", "FoxP3", "CD68", "CK"]
ODD_NAME = "Tumor: Positive ''' ${x} 細"


def groovy(installed, folder, script, slides):
    """Run a script on some slides, whose first column is the class."""
    for name, slide in slides.items():
        slide.to_csv(folder / f"{name}.tsv", sep="\t", index=False)
    java = [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-cp",
        f"{installed}/qupath/*:{installed}/gson/*",
        "groovy.ui.GroovyMain",
    ]
    arguments = [ROOT / "checks/qupath_stand_ins.groovy", script, *(f"{name}.tsv" for name in slides)]
    path = {"PATH": f"{Path(os.environ['ESCELL']).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(java + arguments, cwd=folder, env=os.environ | path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    results = {name: json.loads((folder / f"{name}.tsv.json").read_text()) for name in slides}
    return {name: result | {"cells": pd.DataFrame(result["cells"])} for name, result in results.items()}


@pytest.fixture(scope="module")
def cells(lung):
    table = pd.read_csv(lung).filter(regex="Phenotype|Mean|Max").sample(frac=1, random_state=0, ignore_index=True)
    table = table.rename(
        columns=lambda name: name.replace("Nucleus ", "Nucleus: ").split(" (")[0] + ": " + name.split()[-1]
    )
    return table.rename(columns={table.columns[0]: "class"}).replace({"class": {"CK+": ODD_NAME}})


def restained(slide, change):
    slide = slide.copy()
    for i, marker in enumerate(MARKERS):
        columns = slide.filter(like=marker).columns
        slide[columns] = change(slide[columns], i)
    return slide


@pytest.fixture(scope="module")
def applied(escell, installed, cells, tmp_path_factory):
    folder, new = tmp_path_factory.mktemp("qupath"), cells[3000:4500].reset_index(drop=True)
    cells[:3000].to_csv(folder / "train.csv", index=False)
    escell("train", "train.csv", "--label", "class", "--steps", 300, "--out", "run", cwd=folder)
    for _ in range(2):  # It replaces its own script.
        escell("export", "run", "--target", "qupath", "--out", "escell.groovy", cwd=folder)
    gaps = new.mask((np.random.default_rng(0).random(new.shape) < 0.02) | (new.index == 5).reshape(-1, 1))
    slides = {
        "unchanged": cells,
        "gains": restained(new, lambda x, i: x * [2.5, 0.4, 1, 0.5][i]),
        "background": restained(new, lambda x, i: 0.7 * x + x.mean()),
        "units": restained(new, lambda x, i: x * 100).assign(
            **{name: new[name] * 100 for name in new.filter(like="PDL1")}
        ),
        "one-class": new[new["class"] == "CD68+"],
        "gaps": gaps.assign(**{"class": "other"}),
        "reordered": new.rename(columns=lambda name: " ".join(name.lower().split(": ")[::-1])),
        "dead": restained(new, lambda x, i: x * (i != 3)),
        "lacking": new.iloc[:, :-1],
    }
    return folder, slides, groovy(installed, folder, "escell.groovy", slides)


@pytest.mark.parametrize("name", ["unchanged", "gains", "background", "units", "one-class", "gaps"])
def test_the_script_agrees_with_encode(escell, applied, name):
    folder, _, results = applied
    escell("encode", "run", f"{name}.tsv", "--out", "want.csv", "--corrections", "corrections.csv", cwd=folder)
    want, got = pd.read_csv(folder / "want.csv"), results[name]["cells"]
    assert results[name]["error"] is None
    corrected = name in ("gains", "background", "units")
    assert ("Corrected" in results[name]["said"]) == (len(pd.read_csv(folder / "corrections.csv")) > 0) == corrected
    assert (got["escell symbol"].fillna(-1) == want["symbol"]).mean() > 0.995
    assert (got["escell word"].fillna("") == want["word"].fillna("")).mean() > 0.995
    assert (got["escell class"].fillna("") == want["phenotype"].fillna("")).mean() > 0.995
    assert (got["escell confidence"] - want["confidence"]).abs().mean() < 1e-3


def test_names_gaps_and_refusals(applied):
    _, slides, results = applied
    assert set(results["unchanged"]["colours"]) == set(slides["unchanged"]["class"].dropna())
    assert ODD_NAME in results["unchanged"]["colours"]
    assert list(results["reordered"]["cells"]["escell word"]) == list(
        results["unchanged"]["cells"]["escell word"][3000:4500]
    )
    assert results["gains"]["cells"]["pathClass"].equals(results["gains"]["cells"]["escell class"])
    assert results["gaps"]["cells"].loc[5].dropna().to_dict() == {"pathClass": "other"}  # It is left alone.
    assert list(results["gains"]["cells"]["escell label"].fillna("")) == list(slides["gains"]["class"].fillna(""))
    assert "[CK]" in results["dead"]["error"] and "escell class" not in results["dead"]["cells"]
    assert slides["unchanged"].columns[-1] in results["lacking"]["error"]


def test_training_on_a_few_classified_cells(installed, cells, tmp_path):
    slide = cells[:1500].assign(**{"class": cells["class"].where(cells.index < 300)})
    slides = {
        "few": slide,
        "more": cells[:1500].assign(**{"class": cells["class"].where(cells.index < 350)}),
        "renamed": slide.replace({"class": {"other": "rest"}}),
        "none": slide[300:],
    }
    results = groovy(installed, tmp_path, ROOT / "hosts/qupath/train.groovy", slides)
    assert results["few"]["error"] is None and (tmp_path / "escell/run/report.html").exists()
    assert (results["few"]["cells"]["pathClass"] == cells["class"][:1500])[300:].mean() > 0.85
    continued = [name for name, result in results.items() if "keep the word" in result["said"]]
    assert continued == ["more"] and results["more"]["error"] is None
    assert set(results["renamed"]["cells"]["pathClass"]) == set(slides["renamed"]["class"].dropna())
    assert "No cell has a class" in results["none"]["error"]
