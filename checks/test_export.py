"""Run folders, seen from outside: onnx.checker, onnxruntime, and a real Ctrl-C."""

import json
import os
import signal
import subprocess
import time

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest


@pytest.fixture(scope="module", params=["default", "paper-informed", "paper-target"])
def run(request, escell, lung, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / request.param
    escell("train", lung, "--label", "Phenotype", "--preset", request.param, "--out", folder)
    return folder


def features_of(session):
    return json.loads(session.get_modelmeta().custom_metadata_map["escell.features"])


def test_models_pass_the_checker(run):
    for agent in ("sender", "receiver"):
        onnx.checker.check_model(run / f"{agent}.onnx", full_check=True)


def test_onnxruntime_gives_the_same_symbols_with_missing_values(run, escell, lung, tmp_path):
    sender = onnxruntime.InferenceSession(run / "sender.onnx")
    table, names = pd.read_csv(lung), features_of(sender)
    table[names] = table[names].mask(np.random.default_rng(0).random((len(table), len(names))) < 0.02)
    table.loc[3, names[0]] = np.inf
    table.to_csv(tmp_path / "holes.csv", index=False)
    escell("encode", run, tmp_path / "holes.csv", "--out", tmp_path / "out.csv")
    ours = pd.read_csv(tmp_path / "out.csv")

    symbols, scores = sender.run(["symbol", "scores"], {"features": table[names].to_numpy(np.float32)})
    assert symbols.dtype == np.int64 and np.isfinite(scores).all()
    assert (scores.argmax(axis=1) == symbols).all()
    # Two symbols may differ only where their scores tie within rounding.
    assert (scores.max(axis=1) - scores[np.arange(len(ours)), ours.symbol] < 1e-4).all()
    assert (symbols == ours.symbol).mean() > 0.999


def test_reported_figures_are_those_of_the_test_cells(run, lung):
    sender, receiver = (onnxruntime.InferenceSession(run / f"{agent}.onnx") for agent in ("sender", "receiver"))
    stored, reported = pd.read_csv(run / "symbols.csv"), json.loads((run / "run.json").read_text())["metrics"]
    test = stored[stored.split == "test"]
    assert len(test) == reported["cells"] == pytest.approx(0.2 * len(stored), abs=3)
    recall = (test.phenotype == test.Phenotype).groupby(test.Phenotype).mean()
    assert recall.mean() == pytest.approx(reported["balanced_accuracy"])

    cells, random = pd.read_csv(lung)[features_of(sender)].to_numpy(np.float32), np.random.default_rng(0)
    rounds = np.stack([random.choice(rows, 20_000) for rows in test.groupby("Phenotype").groups.values()], axis=1)
    target = random.integers(rounds.shape[1], size=len(rounds))
    symbols = stored.symbol.to_numpy()[rounds[np.arange(len(rounds)), target]]
    (picks,) = receiver.run(["scores"], {"symbol": symbols, "candidates": cells[rounds]})
    assert (picks.argmax(axis=1) == target).mean() == pytest.approx(reported["identification"], abs=0.01)
    # The default has one symbol for most classes, so the receiver misses about as often as the sender misnames a cell.
    assert reported["identification"] > (0.88 if run.name == "default" else 0.92)


def test_ctrl_c_then_resume_gives_the_unbroken_model(escell, lung, tmp_path):
    train = ["train", str(lung), "--label", "Phenotype", "--preset", "paper-target", "--steps", "200000", "--out"]
    escell(*train, tmp_path / "whole")
    with subprocess.Popen([os.environ["ESCELL"], *train, tmp_path / "cut"], stderr=subprocess.PIPE, text=True) as job:
        job.stderr.readline()  # The table has been read.
        time.sleep(0.7)
        job.send_signal(signal.SIGINT)
        assert "--resume" in job.stderr.read()
    assert job.returncode == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.checkpoint", "whole"]
    escell(*train, tmp_path / "cut", "--resume", "--threads", 1)
    assert (tmp_path / "cut" / "sender.onnx").read_bytes() == (tmp_path / "whole" / "sender.onnx").read_bytes()
    assert not (tmp_path / "cut.checkpoint").exists()
