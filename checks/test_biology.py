"""What biologists get from a run, checked from outside with pandas, scikit-learn and onnxruntime."""

import json

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score


@pytest.fixture
def train(escell, tmp_path):
    """Train on a frame, and return the run's folder, its symbols and its findings."""

    def call(cells, *options):
        cells.to_csv(tmp_path / "cells.csv", index=False)
        run = tmp_path / "run"
        escell("train", tmp_path / "cells.csv", "--out", run, "--force", "--seed", 7, *options)
        return run, pd.read_csv(run / "symbols.csv"), json.loads((run / "run.json").read_text())["findings"]

    return call


@pytest.fixture(scope="module")
def cells(lung):
    return pd.read_csv(lung)


def metadata(path, key):
    return json.loads(onnxruntime.InferenceSession(path).get_modelmeta().custom_metadata_map[key])


def outputs(path, cells, *names):
    features = cells[metadata(path, "escell.features")].to_numpy(np.float32)
    return onnxruntime.InferenceSession(path).run(names, {"features": features})


def test_confidence_and_rules_hold_on_the_test_cells(train, cells):
    run, said, _ = train(cells, "--label", "Phenotype")
    confidence, novelty = outputs(run / "sender.onnx", cells, "confidence", "novelty")
    np.testing.assert_allclose(confidence, said.confidence, atol=1e-3)
    np.testing.assert_allclose(novelty, said.novelty, atol=1e-3, rtol=1e-3)

    test = said[said.split == "test"]
    errors = test.confidence - (test.phenotype == test.Phenotype)
    assert errors.groupby(np.ceil(test.confidence * 15)).sum().abs().sum() / len(test) < 0.05
    assert test.novel.mean() < 0.03

    words = [word for word in metadata(run / "sender.onnx", "escell.lexicon") if "recall" in word.get("rule", {})]
    assert len(words) >= cells.Phenotype.nunique()
    for word in words:
        inside, own = pd.Series(True, test.index), test.symbol == word["symbol"]
        for gate in word["rule"]["gates"]:
            values = cells.loc[test.index, gate["feature"]].astype(np.float32)
            inside &= (values > np.float32(gate["threshold"])) == gate["above"]
        assert word["rule"]["recall"] == pytest.approx(inside[own].mean(), abs=1e-3)
        assert word["rule"].get("precision", np.nan) == pytest.approx(own[inside].mean(), abs=1e-3, nan_ok=True)
    commonest = max((word for word in words if word["phenotype"] == "CK+"), key=lambda word: word["rule"]["cells"])
    assert commonest["gloss"].split()[0] in ("CK+", "CKhi")


def test_a_class_that_training_never_saw_is_novel(train, cells):
    new = cells.Phenotype == "FoxP3+"
    run, _, _ = train(cells[~new], "--label", "Phenotype", "--steps", 100)
    assert roc_auc_score(new, *outputs(run / "sender.onnx", cells, "novelty")) > 0.9


def test_an_unlabelled_table_gets_names_that_can_be_edited(escell, train, cells, tmp_path):
    run, said, _ = train(cells.drop(columns="Phenotype"), "--symbols", 24)
    assert said.symbol.nunique() == 24
    for marker in ("CD8", "FoxP3", "CD68", "CK"):
        assert f1_score(cells.Phenotype == marker + "+", said.phenotype.str.contains(marker)) > 0.5, marker

    lexicon = pd.read_csv(run / "lexicon.csv")
    tumour = lexicon.phenotype == "CK+"
    assert tumour.sum() > 1
    lexicon.loc[tumour, ["word", "phenotype"]] = "Tumeur épithéliale"
    lexicon[::-1].to_csv(run / "lexicon.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    escell("encode", run, tmp_path / "cells.csv", "--out", tmp_path / "again.csv")
    escell("export", run, "--out", tmp_path / "edited.onnx")
    escell("report", run)
    assert list(pd.read_csv(tmp_path / "again.csv").word) == list(lexicon.word[said.symbol])
    assert [word["word"] for word in metadata(tmp_path / "edited.onnx", "escell.lexicon")] == list(lexicon.word)
    report = (run / "report.html").read_text()
    assert "Tumeur épithéliale" in report
    assert ">CK+/1<" not in report.replace("&#43;", "+")


def test_ten_labels_a_class_are_enough(train, data):
    cells = pd.read_csv(data / "cells" / "flowsom_mouse_gated.csv").rename_axis("cell").reset_index()
    given = cells.groupby("label").cumcount() < 10
    few = cells.assign(label=cells.label.where(given))
    run, said, _ = train(few, "--label", "label", "--test-fraction", 0, "--steps", 600)
    assert balanced_accuracy_score(cells.label, said.phenotype) > 0.92

    picks = pd.read_csv(run / "to-label.csv")
    assert list(picks.cell) == list(picks.table_row - 1)
    assert not given[picks.cell].any()
    assert cells.label[picks.cell].nunique() >= 5


@pytest.mark.parametrize(("hidden", "inside", "marker"), [("CD8+", "FoxP3+", "CD8"), ("FoxP3+", "other", "FoxP3")])
def test_a_hidden_class_comes_back(train, cells, hidden, inside, marker):
    _, said, found = train(cells.replace({"Phenotype": {hidden: inside}}), "--label", "Phenotype", "--steps", 600)
    best = max(found["populations"], key=lambda p: f1_score(cells.Phenotype == hidden, said.symbol.isin(p["symbols"])))
    assert f1_score(cells.Phenotype == hidden, said.symbol.isin(best["symbols"])) > 0.75
    assert best["family"] == inside
    assert any(m["marker"] == marker and m["shift"] > 2 for m in best["markers"])
    assert best["recurs"] >= 2


def test_a_simulated_cloud_is_no_finding_and_a_stained_slide_is_flagged(train):
    random = np.random.default_rng(0)
    cells = pd.DataFrame(random.lognormal(0, 0.4, (6000, 6)), columns=["CD3", "CD4", "CD8", "CD20", "CD68", "CK"])
    cells["label"], cells["sample"] = np.repeat(["plain", "stained"], 3000), random.choice(list("abcd"), 6000)
    cells.loc[cells.label == "stained", "CD3"] *= 10
    cells.loc[(cells.label == "stained") & (cells["sample"] == "c"), "CK"] *= 20
    _, said, found = train(cells, "--label", "label", "--steps", 600)
    assert {p["family"] for p in found["populations"]} == {"stained"}
    assert [p.get("only_in") for p in found["populations"]] == [None, "c"]
    flagged = said[said.symbol.isin([s["symbol"] for s in found["slide_symbols"]])]
    assert len(flagged) > 600
    assert (flagged["sample"] == "c").mean() > 0.95


@pytest.mark.parametrize(("name", "text", "rest"), [
    ("types.csv", ",,CK,CD8,FoxP3,CD68\nall,CK+,pos,,,\nall,CD8+,,pos,,\nall,FoxP3+,,,pos,\nall,CD68+,,,,pos\n",
     "Unknown"),
    ("types.yml", "cell_types:\n  CK+: [CK]\n  CD8+: [CD8]\n  FoxP3+: [FoxP3]\n  CD68+: [CD68]\n", "Other"),
])
def test_cell_types_stand_in_for_labels(train, cells, tmp_path, name, text, rest):
    (tmp_path / name).write_text(text)
    _, said, _ = train(cells.drop(columns="Phenotype"), "--cell-types", tmp_path / name, "--steps", 400)
    assert balanced_accuracy_score(cells.Phenotype, said.phenotype.replace(rest, "other")) > 0.75


def test_a_hierarchy_beside_labels_holds_exactly(escell, train, cells, tmp_path):
    rows = "all,Immune", "Immune,T cell", "T cell,CD8+", "T cell,FoxP3+", "Immune,CD68+", "all,CK+"
    (tmp_path / "types.csv").write_text("\n".join(rows))
    cells = cells.copy()
    cells.iloc[0, 3:] = None
    run, said, _ = train(cells, "--label", "Phenotype", "--cell-types", tmp_path / "types.csv", "--steps", 300)
    types = pd.DataFrame(metadata(run / "sender.onnx", "escell.types"))
    deepest, p = outputs(run / "sender.onnx", cells, "confident_type", "type_probabilities")
    assert deepest[0] == -1 and not p[0].any()
    for parent, children in types.groupby("parent"):
        np.testing.assert_allclose(p[1:, children.index].sum(1), 1 if parent < 0 else p[1:, parent], atol=1e-5)
    # A parent comes before its children, so the deepest sure type is the last.
    sure = p >= np.float32(0.9)
    assert list(deepest) == [max(np.flatnonzero(row), default=-1) for row in sure]
    assert (types.name.reindex(deepest).fillna("").to_numpy() == said.confident_type.fillna("")).mean() > 0.999
    np.testing.assert_allclose(said.type_confidence[deepest >= 0].dropna().min(), 0.9, atol=0.01)

    under = {"Immune": ["CD8+", "FoxP3+", "CD68+"], "T cell": ["CD8+", "FoxP3+"]}
    test = said[(said.split == "test") & said.confident_type.notna()]
    pairs = zip(test.Phenotype, test.confident_type, strict=True)
    assert np.mean([label in under.get(name, [name]) for label, name in pairs]) > 0.9
    assert said.confident_type.isin(under).any()
    for target in ("opencv", "onnx-go"):
        escell("export", run, "--target", target, "--out", tmp_path / f"{target}.onnx")
