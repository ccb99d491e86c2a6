"""One slide being labelled: its cells, labels and model. It knows nothing of Qt, and its slow calls suit a worker."""

import csv
import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import platformdirs
from numpy.typing import NDArray

from .. import Error, Image, Model, Progress, load, measure, train
from .journal import Journal

Report = Callable[[Progress], object]

# These keep a training near a second, however large the slide. From few labels, the means alone also give a better
# model than all the statistics do.
FEATURES = r"^(x|y|area)$| mean$"
MAX_UNLABELLED = 25_000
SETTINGS = {"training.steps": 400, "replays": 0, "test_fraction": 0}


@dataclass(frozen=True)
class Result:
    """A model, with what `Model.name` says of the slide's cells."""

    model: Model
    named: pd.DataFrame
    suggestions: list[int]
    """The ids of the cells to label next."""


def home() -> Path:
    return Path(os.environ.get("ESCELL_LABELS") or platformdirs.user_data_path("escell", False) / "labels")


class Session:
    """The labels are filed under a digest of the cells' ids and positions, so the same mask finds them again."""

    def __init__(self, image: Image, grow: float = 0, progress: Report | None = None) -> None:
        self.image, self.grow = image, grow
        self.table = measure(image, grow=grow, progress=progress).filter(regex=FEATURES)
        if self.table.empty:
            raise Error("the labels layer has no cells")
        # Growing moves the centres, and must not lose the labels.
        plane = image.pixels[:1]
        self.places = (measure(Image(plane, image.mask), progress=progress) if grow else self.table)[["x", "y"]]
        self.folder = home() / _digest(self.places.index.to_numpy().tobytes() + self.places.to_numpy().tobytes())
        self.journal = Journal(self.folder / "labels.jsonl")
        self.result: Result | None = None
        self._sampled = np.random.default_rng(0).permutation(len(self.table)) < MAX_UNLABELLED
        self._trained = self.folder / f"run-{_digest(repr(list(self.table)).encode())}"
        self._run = self._trained  # where the result's model is kept

    def inherit(self, earlier: "Session") -> None:
        """Take the labels from before the mask was edited, of the cells that are still in their places."""
        if self.journal.classes or not earlier.journal.labels:
            return
        ids = self.places.index.intersection(list(earlier.journal.labels))
        stayed = ids[(self.places.loc[ids] - earlier.places.loc[ids]).abs().max(axis=1) < 3]
        if len(stayed):
            self.journal.edit(earlier.journal.classes, {int(cell): earlier.journal.labels[cell] for cell in stayed})

    def adopt_classes(self, result: Result) -> None:
        """Offer the phenotypes of a run as classes, so that its cells can be corrected."""
        known = {name.casefold() for name in ["", *self.journal.classes]}
        new = dict.fromkeys(word.phenotype for word in result.model.lexicon if word.phenotype.casefold() not in known)
        if new:
            self.journal.edit([*self.journal.classes, *new], {})

    def labels(self) -> pd.Categorical:
        """Return each cell's label. Unlike the journal, the copy is safe to use on another thread."""
        labels, classes = self.journal.labels, self.journal.classes
        codes = np.full(len(self.table), -1)
        codes[self.table.index.get_indexer(list(labels))] = [classes.index(name) for name in labels.values()]
        return pd.Categorical.from_codes(codes, classes)

    def train(self, labels: pd.Categorical, progress: Report | None = None) -> Result:
        """Learn from every label, and keep the words of the model before. Call `keep` afterwards."""
        rows = self._sampled | labels.notna()
        model = train(self.table[rows], labels[rows], settings=SETTINGS, progress=progress)
        named = model.name(self.table, as_is=True, any_scale=True)
        self._run, self.result = self._trained, Result(model, named, self._suggestions(model, rows))
        return self.result

    def keep(self) -> None:
        """Store the model, for the next training to start from."""
        self.save(self._run, force=True)

    def suggest(self, progress: Report | None = None) -> list[int]:
        """Return cells of many kinds to label, before there is a model."""
        return self._suggestions(train(self.table[self._sampled], settings=SETTINGS, progress=progress), self._sampled)

    def open(self, path: str | Path, progress: Report | None = None) -> Result:
        """Apply a saved run. It is copied, so that renaming a word leaves the user's folder alone."""
        model = load(path)
        cells = self.image if model._pixels else measure(self.image, grow=self.grow, model=model, progress=progress)
        named = model.name(cells)
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        model.save(self.folder / "opened", force=True)
        doubtful = named["confidence"][named["symbol"] >= 0].nsmallest(50).index
        self._run, self.result = self.folder / "opened", Result(model, named, doubtful.tolist())
        return self.result

    def rename(self, old: str, new: str) -> Result:
        """Edit the kept run's lexicon.csv, as a user would."""
        result, path = self._current(), self._run / "lexicon.csv"
        before = result.model.lexicon
        if not any(entry.word == old for entry in before):
            raise Error(f"the word {old} was lost in the latest training")
        rows = [(symbol, "'" + (new if word == old else word), "'" + phenotype) for symbol, word, phenotype in before]
        if len({row[2] for row in rows if row[1] == "'" + new}) > 1:
            raise Error(f"{new} is already a word of another class")
        draft = path.with_suffix(".draft")
        with draft.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("symbol", "word", "phenotype"), *rows])
        draft.replace(path)
        model = load(self._run)
        words = np.array([*(entry.word for entry in model.lexicon), None], dtype=object)
        named = result.named.assign(word=pd.Categorical(words[result.named["symbol"]]))
        self.result = Result(model, named, result.suggestions)
        return self.result

    def save(self, folder: str | Path, *, force: bool = False) -> None:
        self._current().model.save(folder, force=force)

    def export(self, path: str | Path, labels: pd.Categorical) -> None:
        """Write each cell's label and word as a table, which `escell train --labels` reads."""
        table = self.places.assign(label=labels)
        if self.result is not None:
            table = table.join(self.result.named[["word", "phenotype", "confidence"]])
        for name in table.select_dtypes("category"):
            table[name] = table[name].map(_as_text, na_action="ignore")
        draft = Path(f"{path}.part")
        table.to_csv(draft, encoding="utf-8")
        draft.replace(path)

    def _current(self) -> Result:
        if self.result is None:
            raise Error("there is no model yet; label cells of two classes, or open a run")
        return self.result

    def _suggestions(self, model: Model, rows: NDArray[np.bool_]) -> list[int]:
        return self.table.index[rows][model.worth_labelling].tolist()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _as_text(name: str) -> str:
    """Keep a spreadsheet from taking a name for a formula."""
    return "'" + name if name.startswith(("=", "+", "-", "@")) else name
