"""The manual: every command that it shows runs, and every link in it leads somewhere.

Each page gets a folder of small simulated inputs. Its blocks are taken in order: one of the language `sh` is run there,
and one that opens with `title=NAME` is saved there under that name.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import onnx
import pandas as pd
import pytest
import tifffile

ROOT = Path(__file__).parent.parent.resolve()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^ *```(\w*)(?: title=(\S+))?\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)

# What cannot run in a scratch folder, and what runs in its place.
EXEMPT = [
    (r"^(escell .* --slurm\b.*)$", r"\1 --help"),  # test_slurm.py submits; here the flags are only parsed
    (r"^(go test|\.ci/run)\b.*$", ""),  # these checks themselves
    (r"^(go install|goreleaser|pip install|pip wheel)\b.*$", ""),  # test_install.py and test_python.py
    (r"^go run \./cmd/escell\b", "escell"),  # the same program, already built
]


def write_tables(folder, cells):
    features = [name for name in cells if name.startswith(("CD", "Claudin"))]
    table = cells[["cell", "x", "y", "Phenotype", *features]]
    for name in ("cells.csv", "slide2.csv", "new.csv", "slides/1.csv", "slides/2.csv"):
        table.to_csv(folder / name, index=False)
    table.drop(columns="Phenotype").to_csv(folder / "intensities/1.csv", index=False)
    cells[["cell", "Phenotype"]].to_csv(folder / "phenotypes.csv", index=False)
    cells[["cell", "Phenotype"]].to_csv(folder / "labels.csv", index=False, header=["cell", "label"])

    means = [name for name in cells if name.endswith(" mean")]
    names = {name: f"Entire Cell {name.split()[0]} Mean (Normalized Counts, Total Weighting)" for name in means}
    names |= {"cell": "Cell ID", "x": "Cell X Position", "y": "Cell Y Position", "area": "Nucleus Area (pixels)"}
    for name in ("cells.txt", "slide1_cell_seg_data.txt", "slide2_cell_seg_data.txt"):
        cells[["Phenotype", *names]].rename(columns=names).to_csv(folder / name, sep="\t", index=False)

    events = cells[means].to_numpy("<f4").tobytes()
    keywords = f"/$BYTEORD/1,2,3,4/$DATATYPE/F/$MODE/L/$PAR/{len(means)}/$TOT/{len(cells)}/"
    keywords += "".join(f"$P{i}N/{name}/$P{i}B/32/$P{i}E/0,0/$P{i}R/65536/" for i, name in enumerate(means, 1))
    start = 58 + len(keywords)
    offsets = "".join(f"{place:8}" for place in (58, start - 1, start, start + len(events) - 1, 0, 0))
    (folder / "events.fcs").write_bytes(f"FCS3.0    {offsets}{keywords}".encode() + events)
    cells["Phenotype"].to_csv(folder / "gates.csv", index=False)


def write_triplets(folder):
    rows = [
        (f"gene{gene}", predicate, f"{kind}{gene % count}")
        for gene in range(40)
        for predicate, kind, count in (("marks", "type", 4), ("in", "tissue", 2), ("binds", "drug", 8))
    ]
    for name, part in (("train", rows[:-12] + rows[-12::3]), ("valid", rows[-11::3]), ("test", rows[-10::3])):
        (folder / f"{name}.tsv").write_text("".join("\t".join(row) + "\n" for row in part))
    entities = sorted({name for row in rows for name in row[::2]})
    (folder / "types.tsv").write_text("".join(f"{name}\t{name.rstrip('0123456789')}\n" for name in entities))


@pytest.fixture(scope="module")
def inputs(escell, tmp_path_factory):
    """The files that the pages name, from a corner of the demo's tissue."""
    folder, demo = tmp_path_factory.mktemp("inputs"), tmp_path_factory.mktemp("demo") / "run"
    for name in ("slides", "intensities", "images", "masks"):
        (folder / name).mkdir()
    escell("demo", "--steps", 1, "--out", demo)
    corner = np.s_[..., 380:700, 680:1040]
    image, mask = (tifffile.imread(demo / name)[corner] for name in ("simulated.ome.tif", "simulated-mask.tif"))
    metadata = {"axes": "CYX", "Channel": {"Name": ["DAPI", "CD3", "CD20", "CD68", "Claudin1"]}}
    for name in ("slide.ome.tif", "slide1_component_data.tif", "images/1.ome.tif", "images/2.ome.tif"):
        tifffile.imwrite(folder / name, image, ome=True, metadata=metadata)
    for name in ("mask.tif", "slide1_binary_seg_maps.tif", "masks/1_cells.tif", "masks/2_cells.tif"):
        tifffile.imwrite(folder / name, mask)

    escell("measure", "slide.ome.tif", "--mask", "mask.tif", "--out", "cells.csv", cwd=folder)
    labels = pd.read_csv(demo / "simulated-labels.csv", index_col="cell")["label"]
    labels = labels.replace({"CD3": "CD8+", "CD20": "B", "Claudin1": "CK+"})
    write_tables(folder, pd.read_csv(folder / "cells.csv").join(labels.rename("Phenotype"), on="cell"))
    write_triplets(folder)
    study = pd.read_csv(demo / "simulated-study.csv")
    study.to_csv(folder / "cohort.csv", index=False)
    study = study.drop(columns=["phenotype", "patient"]).rename(columns={"image": "sample", "response": "group"})
    study.to_csv(folder / "melanoma.csv", index=False)

    sender = onnx.parser.parse_model(
        '<ir_version: 7, opset_import: ["": 13]> sender (float[N,28] x) => (float[N,40] y) { y = MatMul(x, w) }'
    )
    sender.graph.initializer.append(onnx.numpy_helper.from_array(np.eye(28, 40, dtype="f4"), "w"))
    onnx.save(sender, folder / "sender.onnx")
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_run(page, inputs, tmp_path):
    folder = shutil.copytree(inputs, tmp_path / "work")
    (tmp_path / "escell").symlink_to(Path(os.environ["ESCELL"]).resolve())
    variables = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "CLONE": str(ROOT)}
    for language, title, text in FENCE.findall(page.read_text()):
        assert language not in ("bash", "shell", "console"), "mark commands as sh"
        if title:
            (folder / title).write_text(text)
        elif language == "sh":
            for pattern, replacement in EXEMPT:
                text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
            shell = ["bash", "-euxo", "pipefail", "-c", text]
            done = subprocess.run(shell, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-3000:]


def anchors(page):
    """The headings' anchors, as GitHub makes them."""
    headings = re.findall(r"^#+ (.*)$", FENCE.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text()))
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in anchors(target):
            broken.append(link)
    assert not broken
