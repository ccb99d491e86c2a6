"""escell compare beside pandas and scipy, on real cohorts, in Python, and in Chromium."""

import shutil
import xml.etree.ElementTree as ET

import anndata
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from scipy import spatial, stats
from test_report import CLIPPED

TYPES = ["B", "Macrophage", "Stroma", "T", "Tumour"]


def simulate(groups, patients, paired=False):
    """Two images for each patient and group. The last group has more B cells, and T cells that keep to the left."""
    random, images = np.random.default_rng(1), []
    for g, group in enumerate(groups):
        for patient in range(patients + (0 if paired else g)):
            weights = np.exp(0.2 * random.normal(size=5)) * [4 if group == groups[-1] else 1, 2, 3, 3, 6]
            for image in range(2):
                n = random.integers(400, 700)
                x, y = random.integers(0, 1600, (2, n)) / 4
                label = random.choice(TYPES, n, p=weights / weights.sum())
                x = np.where((label == "T") & (group == groups[-1]), x / 4, x)
                name = f"p{patient}" if paired else f"{group}{patient}"
                columns = {"image": f"{group}{patient}-{image}", "patient": name, "arm": group, "x": x, "y": y}
                niche = np.where(y < 100 + 150 * (group == groups[-1]), "edge", np.where(x < 200, "core", "rim"))
                images.append(pd.DataFrame(columns | {"label": label, "niche": niche, "CD3": random.gamma(4, size=n)}))
    return pd.concat(images, ignore_index=True)


def compare(escell, folder, cells, *flags):
    if isinstance(cells, pd.DataFrame):
        cells.to_csv(folder / "cells.csv", index=False)
        cells = folder / "cells.csv"
    escell("compare", cells, "--out", folder / "study", *flags)
    return {path.stem: pd.read_csv(path) for path in (folder / "study").glob("*.csv")}


def reference_test(values, paired):
    """The p-value and, for two groups, the interval. The values are indexed by group and patient."""
    groups = [part.to_numpy() for _, part in values.groupby("arm")]
    if len(groups) == 2:
        result = (stats.ttest_rel if paired else stats.ttest_ind)(groups[1], groups[0])
        return result.pvalue, result.confidence_interval()
    return (f_test(values, paired, 0) if paired else stats.f_oneway(*groups).pvalue), None


def error_variance(values, paired):
    """The residual mean square of a least-squares fit of the groups, and of the patients if paired; and its degrees."""
    design = pd.get_dummies(values.index.to_frame()[["arm", "patient"] if paired else ["arm"]], dtype=float).to_numpy()
    degrees = len(values) - np.linalg.matrix_rank(design)
    return ((values - design @ np.linalg.lstsq(design, values)[0]) ** 2).sum() / degrees, degrees


def f_test(values, paired, added_variance):
    (error, degrees), k = error_variance(values, paired), values.groupby("arm").ngroups
    between = ((values.groupby("arm").transform("mean") - values.mean()) ** 2).sum() / (k - 1)
    return stats.f.sf(between / (error + added_variance), k - 1, degrees)


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("groups", ["ab", "abc"])
def test_the_tests_are_scipys(escell, tmp_path, groups, paired):
    cells = simulate(groups, 7, paired)
    got = compare(escell, tmp_path, cells, "--by", "arm")
    tests = got["tests"].fillna({"other": ""}).set_index(["kind", "label", "other"]).sort_index()
    assert np.allclose(tests.q, stats.false_discovery_control(tests.p), rtol=1e-9, atol=0)
    assert list(tests.loc["abundance"].query("q <= 0.05").index) == [("B", "")]
    assert tests.q["contact", "T", "T"] < 0.05 and tests.q["niche", "edge", ""] < 0.05

    counts = pd.crosstab([cells.arm, cells.patient], cells.label)
    shares, prior = counts.div(counts.sum(axis=1), axis=0), 0.5 / counts.sum(axis=1).median()
    logs, logits = np.log2(shares + prior), np.log2((shares + prior) / (1 - shares + prior))
    ratios = logs.sub(logs.mean(axis=1), axis=0)
    bias = (ratios.groupby("arm").mean() - ratios.mean()).median(axis=1)
    of_median = np.pi / 2 * np.median([error_variance(ratios[name], paired)[0] for name in TYPES]) / len(TYPES)
    for name in TYPES:
        row = tests.loc["abundance", name, ""]
        values = ratios[name].sub(bias, level="arm")
        p, means = f_test(values, paired, of_median), values.groupby("arm").mean()
        assert np.isclose(row.share_p, reference_test(logits[name], paired)[0], rtol=1e-6, atol=0)
        assert row.p == 1 and name != "B" or np.isclose(row.p, max(p, row.share_p), rtol=1e-6, atol=0)
        assert np.isclose(row.effect, means[row.group] - means[row.reference])
        assert np.isclose(abs(row.effect), np.ptp(means)) and (row.low * row.high > 0) == (p < 0.05)

    contacts = got["contacts"].merge(got["quality"][["sample", "patient"]]).rename(columns={"group": "arm"})
    pooled = contacts.groupby(["label", "other", "arm", "patient"])[["count", "expected"]].sum()
    for pair in [("T", "T"), ("T", "Tumour"), ("Macrophage", "Stroma")]:
        row, part = tests.loc["contact", *pair], pooled.loc[pair]
        p, interval = reference_test(np.log2((part["count"] + 1) / (part.expected + 1)), paired)
        assert np.isclose(row.p, p, rtol=1e-3, atol=0)
        assert interval is None or np.allclose([row.low, row.high], interval, atol=1e-5)


def test_counts_and_contacts_are_those_of_pandas_and_a_tree(escell, tmp_path):
    cells = simulate("ab", 3).query("image != 'a0-0' or label != 'B'").sample(frac=1, random_state=0)
    got = compare(escell, tmp_path, cells, "--by", "arm")
    for table, column in (("composition", "label"), ("composition-niches", "niche")):
        counts, mine = pd.crosstab(cells.image, cells[column]), got[table].set_index(["sample", "label"])
        assert (mine["count"].unstack() == counts).all(axis=None)
        assert np.allclose(mine.fraction.unstack(), counts.div(counts.sum(axis=1), axis=0))

    image = cells[cells.image == "b1-0"]
    tree, labels = spatial.KDTree(image[["x", "y"]]), image.label.to_numpy()
    touch = 1.5 * np.sort(tree.query(tree.data, 2)[0][:, 1])[len(image) // 2]
    pairs, random = tree.query_pairs(touch * (1 + 1e-10), output_type="ndarray"), np.random.default_rng(0)
    codes = np.searchsorted(TYPES, labels)
    ends = np.sort([order[pairs] for order in [codes, *(random.permutation(codes) for _ in range(2000))]], axis=2)
    for row in got["contacts"].query("sample == 'b1-0'").itertuples():
        count, *shuffled = (ends == [TYPES.index(row.label), TYPES.index(row.other)]).all(2).sum(1)
        assert row.count == count and abs(row.expected - np.mean(shuffled)) < 0.1 * np.std(shuffled)
        assert np.isclose(row.z, (count - np.mean(shuffled)) / np.std(shuffled), rtol=0.1, atol=0.1)


def test_infiltrating_cells_are_found(escell, data, tmp_path):
    tests = compare(escell, tmp_path, data / "cells/spectre_mouse_cns_flow.csv", "--by", "group")["tests"]
    assert {"Infil Macrophages", "CD4 T cells"} <= set(tests.query("q <= 0.05 and effect > 0").label)


def test_mixing_is_found(escell, data, tmp_path):
    tests = compare(escell, tmp_path, data / "cohorts/tnbc_mibi.csv.gz", "--by", "group")["tests"]
    found = tests.query("kind == 'contact' and q <= 0.05").set_index(["label", "other"]).effect
    assert found["Epithelial", "Epithelial"] < 0 < found["CD11c-high", "Epithelial"]


def test_two_sites_differ_in_staining(data, package):
    sheet = pd.DataFrame({"sample": [f"s{i:02}" for i in range(1, 17)], "site": np.repeat(["A", "B"], 8)})
    study = package.compare(data / "cohorts/multicentre_cytof.csv.gz", "site", samples=sheet)
    assert any("differ in the staining" in note for note in study.notes)


def test_an_encoded_cohort_gets_its_staining_and_corrections(escell, tmp_path):
    cells = simulate("ab", 3).drop(columns=["CD3", "niche"])
    random = np.random.default_rng(2)
    for name in TYPES:
        cells[f"{name} marker mean"] = np.where(cells.label == name, 8, 1) * random.lognormal(0, 0.2, len(cells))
    cells.to_csv(tmp_path / "train.csv", index=False)
    escell("train", tmp_path / "train.csv", "--label", "label", "--steps", 100, "--out", tmp_path / "run")
    cells.loc[cells.image == "b2-1", "T marker mean"] *= 3
    (tmp_path / "slides").mkdir()
    for name, image in cells.groupby("image"):
        image.drop(columns=["image", "label"]).to_csv(tmp_path / f"slides/{name}.csv", index=False)
    escell("encode", tmp_path / "run", tmp_path / "slides", "--out", tmp_path / "symbols.csv")
    flags = ["--by", "arm", "--run", tmp_path / "run", "--measurements", tmp_path / "slides"]
    got = compare(escell, tmp_path, tmp_path / "symbols.csv", *flags)
    (row,) = got["staining"].query("flagged == 1").itertuples()
    assert (row.sample, row.marker) == ("b2-1.csv", "T marker") and abs(row.correction - 1 / 3) < 0.04
    symbols, quality = pd.read_csv(tmp_path / "symbols.csv"), got["quality"].set_index("sample").sort_index()
    assert np.allclose(quality.novel, symbols.groupby("file").novel.mean())
    assert np.allclose(quality.doubtful, (symbols.confidence < 0.5).groupby(symbols.file).mean())


def test_python_gives_the_commands_tables(escell, package, tmp_path):
    cells = simulate("ab", 4)
    want = compare(escell, tmp_path, cells, "--by", "arm")
    obs = cells[["image", "label", "niche"]].astype("category").rename(index=str)
    adata = anndata.AnnData(cells[["CD3"]].rename(index=str), obs=obs, obsm={"spatial": cells[["x", "y"]].to_numpy()})
    sheet = cells.groupby("image")[["patient", "arm"]].first()
    for study in (package.compare(cells, "arm"), package.compare(adata, "arm", samples=sheet, out=tmp_path / "python")):
        for name, table in want.items():
            got = getattr(study, name.removeprefix("composition-"))
            pd.testing.assert_frame_equal(got.fillna(np.nan), table, check_dtype=False, rtol=1e-5)
        assert study.words is None
    assert (tmp_path / "python/report.html").exists()

    few = package.compare(cells[cells.patient.isin(["a0", "a1", "b0"])], "arm")
    assert few.tests.empty and "q" in few.tests and "Too few" in few.notes[0]
    with pytest.raises(package.Error, match="no column"):
        package.compare(cells, "outcome")


@pytest.mark.parametrize("case", ["plain", "awkward"])
def test_the_report(escell, tmp_path, case):
    markup = "</script><img src=x onerror='window.ran=1'> & a long name that no axis has room for"
    cells = simulate("ab", 6) if case == "plain" else simulate("abcd", 3, paired=True).replace(["T", "b"], markup)
    compare(escell, tmp_path, cells, "--by", "arm")
    with sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.goto((tmp_path / "study/report.html").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 900})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            assert page.evaluate(CLIPPED) == []
        assert "Niche maps" in page.inner_text("nav") and page.evaluate("window.ran") is None
        for title in ("Labels by sample", "B", "Contacts in a", "a0-0", "Staining"):
            with page.expect_download() as saved:
                page.get_by_label(f"Save {title} as SVG", exact=True).click()
            assert title in ET.parse(saved.value.path()).getroot().itertext()
        assert not faults


def test_the_demo_finds_what_it_planted(escell, tmp_path):
    escell("demo", "--steps", 1, "--out", tmp_path / "demo")
    found = pd.read_csv(tmp_path / "demo/study/tests.csv").query("q <= 0.05")
    assert list(found.query("kind == 'abundance'").label) == ["B cell"]
    assert found.query("label == 'T cell' and other == 'Tumour'").effect.item() > 1
