"""One slide being labelled: its cells, labels and model. It knows nothing of Qt, and its slow calls suit a worker."""

import csv
import hashlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import platformdirs
from numpy.typing import NDArray

from .. import Error, Image, Model, Progress, Word, load, measure, train
from .journal import Journal

Report = Callable[[Progress], object]

# These keep a training near a second, however large the slide. From few labels, the means alone also give a better
# model than all the statistics do.
FEATURES = r"^(x|y|area)$| mean$"
MAX_UNLABELLED = 10_000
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
        self._run = self._trained  # where the latest model is kept
        self._cells = self.table  # with that model's features
        self._classes = list(self.journal.classes)  # as that model knows them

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
        self._classes = list(self.journal.classes)

    def can_train(self) -> bool:
        """An opened run can be corrected by one label. Otherwise it takes two classes."""
        return len(set(self.journal.labels.values())) >= (2 if self._run == self._trained else 1)

    def labels(self) -> pd.Categorical:
        """Return each cell's label. Unlike the journal, the copy is safe to use on another thread."""
        labels, classes = self.journal.labels, self.journal.classes
        codes = np.full(len(self.table), -1)
        codes[self.table.index.get_indexer(list(labels))] = [classes.index(name) for name in labels.values()]
        return pd.Categorical.from_codes(codes, classes)

    def train(self, labels: pd.Categorical, progress: Report | None = None) -> Result:
        """Learn from every label, and keep the words of the model before. Call `keep` afterwards."""
        classes, rows = list(labels.categories), self._sampled | labels.notna()
        earlier = self._run if self._can_continue(classes, set(labels.dropna())) else None
        run, cells = (self._run, self._cells) if earlier else (self._trained, self.table)
        model = train(cells[rows], labels[rows], from_run=earlier, settings=SETTINGS, progress=progress)
        self._run, self._cells, self._classes = run, cells, classes
        self.result = Result(model, model.name(cells, any_scale=True), self._suggestions(model, rows))
        return self.result

    def _can_continue(self, classes: list[str], labelled: set[str]) -> bool:
        """Pass renamed classes on to the kept run. It cannot be continued once one of its classes has gone."""
        if not self._run.exists() or (model := load(self._run))._pixels:
            return False
        pairs = zip(self._classes, classes, strict=False)
        renamed = {old: new for old, new in pairs if old not in classes and new not in self._classes}
        lexicon = [_with_class(entry, renamed.get(entry.phenotype, entry.phenotype)) for entry in model.lexicon]
        if renamed:
            self._write_lexicon(lexicon)
        phenotypes = {entry.phenotype for entry in lexicon}
        if self._run != self._trained:
            return phenotypes <= set(classes)
        # Before a class has labels, its cells get words of the others. Those are not worth keeping unless renamed.
        return phenotypes == labelled or phenotypes < labelled and any(_number(entry) is None for entry in lexicon)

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
        self._cells, self._classes = self.table if model._pixels else cells, []
        return self.result

    def rename(self, old: str, new: str) -> Result:
        result = self._current()
        before = result.model.lexicon
        if not any(entry.word == old for entry in before):
            raise Error(f"the word {old} was lost in the latest training")
        lexicon = [entry._replace(word=new) if entry.word == old else entry for entry in before]
        if len({entry.phenotype for entry in lexicon if entry.word == new}) > 1:
            raise Error(f"{new} is already a word of another class")
        self._write_lexicon(lexicon)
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

    def _write_lexicon(self, lexicon: list[Word]) -> None:
        """Edit the kept run's lexicon.csv, as a user would. An apostrophe marks text there."""
        rows = [(symbol, "'" + word, "'" + phenotype) for symbol, word, phenotype in lexicon]
        draft = self._run / "lexicon.part"
        with draft.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([Word._fields, *rows])
        draft.replace(self._run / "lexicon.csv")

    def _current(self) -> Result:
        if self.result is None:
            raise Error("there is no model yet; label cells of two classes, or open a run")
        return self.result

    def _suggestions(self, model: Model, rows: NDArray[np.bool_]) -> list[int]:
        return self.table.index[rows][model.worth_labelling].tolist()


def _number(entry: Word) -> str | None:
    """Return what follows the class in a word, such as "/2", or None if the user has renamed the word."""
    match = re.fullmatch(re.escape(entry.phenotype) + r"((?:/v?\d+)?)", entry.word)
    return match[1] if match else None


def _with_class(entry: Word, name: str) -> Word:
    number = _number(entry)
    return Word(entry.symbol, entry.word if number is None else name + number, name)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _as_text(name: str) -> str:
    """Keep a spreadsheet from taking a name for a formula."""
    return "'" + name if name.startswith(("=", "+", "-", "@")) else name
