"""The napari plugin: in a real window, which napari_user.py drives, and its parts that need none."""

import importlib
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def test_label_crash_resume_and_apply(site, display, escell, tmp_path):
    variables = {"DISPLAY": display, "PYTHONPATH": str(site), "QT_QPA_PLATFORM": "xcb"}
    variables |= {f"XDG_{kind}_HOME": str(tmp_path / "home") for kind in ("CONFIG", "DATA")}
    for scenario, status in (("label", -signal.SIGKILL), ("resume", 0)):
        command = [sys.executable, "-X", "faulthandler", Path(__file__).with_name("napari_user.py"), scenario]
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr

    cells = pd.read_csv(tmp_path / "cells.csv", index_col="cell")
    assert cells.label.dropna().to_dict() == dict(json.loads((tmp_path / "labels.json").read_text()))
    assert (cells.word == "Helper T").any() and "Helper T" in (tmp_path / "run/lexicon.csv").read_text()
    escell("overlay", "run", "slide2.ome.tif", "--mask", "mask2.tif", "--out", "slide2.png", cwd=tmp_path)


@pytest.fixture
def plugin(package, tmp_path, monkeypatch):
    monkeypatch.setenv("ESCELL_LABELS", str(tmp_path / "labels"))
    return lambda name: importlib.import_module(f"escell._napari.{name}")


def test_the_journal_replays_any_history_and_any_torn_end(plugin, package, tmp_path):
    Journal, path, random = plugin("journal").Journal, tmp_path / "labels.jsonl", np.random.default_rng(0)
    journal, done, undone = Journal(path), [], []

    def state(journal):
        return list(journal.classes), dict(journal.labels)

    for step in range(200):
        before, action = state(journal), random.integers(8)
        if action < 2:
            source, target, call = (done, undone, journal.undo) if action else (undone, done, journal.redo)
            call()
            if source:
                assert state(journal) == source.pop()
                target.append(before)
        else:
            if action == 2 or not journal.classes:
                journal.add_class(f'Zelle\n"{step}" é')
            elif action == 3:
                journal.replace_class(journal.classes[0], f"new {step}" if step % 2 else None)
            else:
                journal.label(int(random.integers(9)), random.choice([None, *journal.classes]))
            if state(journal) != before:
                done, undone = [*done, before], []
        if step % 7 == 0:
            with path.open("ab") as file:
                file.write(b'\n{"format": 1, "action": "ed')
            before, journal = state(journal), Journal(path)
            assert state(journal) == before
    with pytest.raises(package.Error, match="already a class"):
        journal.add_class(journal.classes[0].upper())


def test_labels_follow_their_cells(plugin, package):
    Session, (image, _) = plugin("session").Session, plugin("sample").simulate()
    first = Session(image)
    first.journal.edit(["a"], {1: "a", 2: "a", 3000: "a"})
    assert Session(package.Image(image.pixels[1:], image.mask), grow=2).journal.labels == first.journal.labels
    ids = np.arange(image.mask.max() + 1)
    ids[[2, 3000]] = 3000, 0
    edited = Session(package.Image(image.pixels, ids[image.mask]))
    edited.inherit(first)
    assert edited.journal.labels == {1: "a"}


def test_words_and_classes_through_retraining(plugin, tmp_path):
    Session, (image, truth) = plugin("session").Session, plugin("sample").simulate()
    session, truth = Session(image), pd.Series(truth, range(1, len(truth) + 1))
    session.journal.edit(sorted(set(truth)), truth.groupby(truth).sample(8, random_state=0).to_dict())

    def train():
        named = session.train(session.labels()).named
        session.keep()
        return named

    first = train()
    word = first.word[first.phenotype == "CD3"].mode()[0]
    session.rename(word, "=Helper, \"T\"")
    session.journal.replace_class("CD20", "B cell")
    second = train()
    assert (second.word[first.word == word] == "=Helper, \"T\"").mean() > 0.9
    assert (second.phenotype[first.phenotype == "CD20"] == "B cell").mean() > 0.9
    assert not second.word.str.contains("CD20").any()
    session.save(tmp_path / "run")
    session.journal.replace_class("CD68", None)
    assert "CD68" not in set(train().phenotype)

    # On another slide, labels of one class correct the run, which keeps its other classes.
    image, truth = plugin("sample").simulate(1)
    session = Session(image)
    session.adopt_classes(opened := session.open(tmp_path / "run"))
    before = opened.named.phenotype.astype(str)
    missed = pd.Series(truth, before.index).replace("CD20", "B cell").loc[lambda true: true != before]
    name = missed.mode()[0]
    wrong = missed.index[missed == name][:6].tolist()
    session.journal.edit(session.journal.classes, dict.fromkeys(wrong, name))
    after = train().phenotype.astype(str)
    assert (after[wrong] == name).mean() > 0.6 and (after == before).mean() > 0.9 and set(after) == set(before)
