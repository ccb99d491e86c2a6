"""A trained sender."""

import ctypes
import json
import os
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _data, _library, _samples, _spatial
from ._data import Cells
from ._image import Held, Image
from ._library import Cell, Error, call, close, library, strings
from ._measure import measure
from ._progress import follow
from ._samples import Rows

if TYPE_CHECKING:
    import pandas as pd

ANY_SCALE, AS_IS = 1, 2  # the flags of escell_name_image


class Word(NamedTuple):
    """What a symbol is called. The phenotype is empty if the symbol names none."""

    symbol: int
    word: str
    phenotype: str


class Model:
    """A trained sender, from `train` or `load`. It can be pickled, and shared between threads.

    Its methods find the features of a DataFrame or an AnnData by name, and take those of an array in the order of
    `features`. NaN is a missing value, and a cell with no value at all gets the symbol -1 and no phenotype.
    `layer` names what to use of an AnnData in place of X: a layer, "raw", or a key of obsm.

    They correct each sample for its staining, unless `as_is` is set, and say so to the logger "escell". Columns such as
    "sample" or "imageid" tell the samples apart; `group` names another, or gives each cell's sample. A sample that is
    transformed otherwise than the training cells, or has a dead marker, is refused unless `any_scale` is set.

    They also take an `Image`, and answer for its cells by rising id, if the model was trained on one or on the table
    of `measure`.

    A model of niches takes whole samples with their positions and cell types. `label` names the column of types, or
    gives them, if it is not the one of the training.
    """

    features: list[str]
    lexicon: list[Word]
    length: int
    """The symbols that each cell gets: 1, unless the model sends sequences."""
    record: dict[str, Any]
    """What run.json holds, such as "settings", "metrics" and "table". It is empty for a sender.onnx alone."""

    glosses: list[str]
    """Each symbol's markers, such as "CD3+ CD8hi"."""

    types: dict[str, str | None]
    """The parent of each cell type, if the model was trained with `cell_types`."""

    def __init__(self, handle: int) -> None:
        self._handle, self._threads = handle, 0
        weakref.finalize(self, close, handle)
        known = json.loads(library().escell_describe(handle))
        self.features, self.length, self.record = known["features"], known["length"], known.get("run", {})
        self._has_novelty, self._pixels = known["novelty"], "patch" in known
        self._niches, self._spatial = "niche_types" in known, bool({"niche_types", "neighbours"} & set(known))
        self.lexicon = [Word(entry["symbol"], entry["word"], entry["phenotype"]) for entry in known["lexicon"]]
        names, parents = known.get("types", []), known.get("type_parents", [])
        self.types = {name: names[parent] if parent >= 0 else None for name, parent in zip(names, parents, strict=True)}
        self.glosses = [entry.get("gloss", "") for entry in known["lexicon"]]

    def __repr__(self) -> str:
        return f"<escell.Model: {len(self.features)} features, {len(self.lexicon)} symbols>"

    @property
    def metrics(self) -> dict[str, Any]:
        """The figures on held-out cells, such as "macro_f1"."""
        return dict(self.record.get("metrics", {}))

    @property
    def skipped(self) -> dict[str, str]:
        """The columns of the training table that are not features, each with the reason."""
        columns = self.record.get("table", {}).get("layout", {}).get("columns") or []
        return {column["name"]: column["reason"] for column in columns if column["role"] != "feature"}

    @property
    def worth_labelling(self) -> list[int]:
        """The places in the training table, from 0, of the unlabelled cells to label next. The most useful is first."""
        return list(self.record.get("findings", {}).get("worth_labelling", []))

    def encode(
        self,
        cells: Cells,
        *,
        layer: str | None = None,
        label: str | Cells | None = None,
        group: str | Cells | None = None,
        as_is: bool = False,
        any_scale: bool = False,
    ) -> NDArray[np.int64]:
        """Return each cell's symbol, or its row of symbols if the model sends sequences."""
        if self._spatial and self.length > 1:
            raise Error("this model sends sequences and sees neighbours; use name(), or the command's encode")
        if self._spatial:
            return self._look_around(cells, layer, label, group, as_is, any_scale)[0]
        if isinstance(cells, Image) and self._pixels:
            return np.ascontiguousarray(self._look(cells, as_is, any_scale)["entry"])
        if isinstance(cells, Image):
            cells = measure(cells, model=self, threads=self._threads)
        matrix, places = self._locate(cells, layer)
        symbols = np.empty((matrix.shape[0], self.length), np.int64)
        for rows, values in self._corrected(cells, matrix, places, group, as_is, any_scale, []):
            self._run("encode", values, rows, symbols)
        return symbols[:, 0] if self.length == 1 else symbols

    def name(
        self,
        cells: Cells,
        *,
        layer: str | None = None,
        label: str | Cells | None = None,
        group: str | Cells | None = None,
        as_is: bool = False,
        any_scale: bool = False,
    ) -> "pd.DataFrame":
        """Return each cell's symbol, word, phenotype, confidence and novelty, under the index that the cells have.

        A novelty above 1 marks a cell that is unlike the training cells. `attrs["corrections"]` has a record for each
        sample and feature that was corrected. A model of pixels gives neither. An image's cells are indexed by their
        ids, and have their x and y. For niches the columns are symbol, word, confidence and niche, which is the word.
        A model with `types` adds confident_type, the deepest of which it is 90% sure, and its type_confidence.
        """
        import pandas as pd

        if self._spatial:
            columns = self._words(*self._look_around(cells, layer, label, group, as_is, any_scale))
            if self._niches:
                del columns["phenotype"]
                columns["niche"] = columns["word"]
            return pd.DataFrame(columns, index=_data.index_of(cells))
        if isinstance(cells, Image) and not self._pixels:
            cells = measure(cells, model=self, threads=self._threads)
            named = self.name(cells, layer=layer, group=group, as_is=as_is, any_scale=any_scale)
            named.insert(0, "x", cells["x"])
            named.insert(1, "y", cells["y"])
            return named
        if isinstance(cells, Image):
            found = self._look(cells, as_is, any_scale)
            columns = {"x": found["x"], "y": found["y"], **self._words(found["entry"], found["confidence"])}
            return pd.DataFrame(columns, index=pd.Index(found["id"], name="tile" if cells.mask is None else "cell"))
        matrix, places = self._locate(cells, layer)
        entries, confidence = np.empty(matrix.shape[0], np.int64), np.empty(matrix.shape[0], np.float32)
        novelty, deepest = np.empty_like(confidence), np.empty_like(entries)
        probabilities = np.empty((len(entries), len(self.types)), np.float32)
        corrections: list[dict[str, Any]] = []
        for rows, values in self._corrected(cells, matrix, places, group, as_is, any_scale, corrections):
            self._run("name", values, rows, entries, confidence)
            if self._has_novelty:
                self._run("novelty", values, rows, novelty)
            if self.types:
                self._run("confident_types", values, rows, deepest, probabilities)
        columns = self._words(entries, confidence) | ({"novelty": novelty} if self._has_novelty else {})
        if self.types:
            columns["confident_type"] = pd.Categorical([*self.types, None])[deepest]
            columns["type_confidence"] = np.where(deepest < 0, np.nan, probabilities[np.arange(len(deepest)), deepest])
        named = pd.DataFrame(columns, index=_data.index_of(cells))
        named.attrs["corrections"] = corrections
        return named

    def predict_proba(
        self,
        cells: Cells,
        *,
        layer: str | None = None,
        group: str | Cells | None = None,
        as_is: bool = False,
        any_scale: bool = False,
    ) -> "pd.DataFrame":
        """Return each cell's probability of each phenotype. That of its own phenotype is its confidence.

        A symbol that names no phenotype has a column under its word. A cell with no value at all has zeros.
        """
        import pandas as pd

        if isinstance(cells, Image) and not self._pixels:
            cells = measure(cells, model=self, threads=self._threads)
        matrix, places = self._locate(cells, layer)
        names = {entry.phenotype or entry.symbol: entry.phenotype or entry.word for entry in self.lexicon}
        found = np.empty((matrix.shape[0], len(names)), np.float32)
        for rows, values in self._corrected(cells, matrix, places, group, as_is, any_scale, []):
            part = np.empty((len(values), len(names)), np.float32)
            call("probabilities", self._handle, values.ctypes.data, len(values), part.ctypes.data, len(names))
            found[rows] = part
        return pd.DataFrame(found, _data.index_of(cells), list(names.values()))

    def type_probabilities(
        self,
        cells: Cells,
        *,
        layer: str | None = None,
        group: str | Cells | None = None,
        as_is: bool = False,
        any_scale: bool = False,
    ) -> "pd.DataFrame":
        """Return each cell's probability of each of `types`. A parent's is the sum of its children's."""
        import pandas as pd

        if isinstance(cells, Image) and not self._pixels:
            cells = measure(cells, model=self, threads=self._threads)
        matrix, places = self._locate(cells, layer)
        deepest = np.empty(matrix.shape[0], np.int64)
        probabilities = np.empty((len(deepest), len(self.types)), np.float32)
        for rows, values in self._corrected(cells, matrix, places, group, as_is, any_scale, []):
            self._run("confident_types", values, rows, deepest, probabilities)
        return pd.DataFrame(probabilities, index=_data.index_of(cells), columns=list(self.types))

    def annotate(
        self,
        cells: Cells,
        *,
        key: str = "escell",
        layer: str | None = None,
        label: str | Cells | None = None,
        group: str | Cells | None = None,
        as_is: bool = False,
        any_scale: bool = False,
    ) -> None:
        """Add the columns of `name` to an AnnData's obs or to a DataFrame, as escell_symbol and so on.

        Columns of those names are replaced; another `key` keeps them. Niches go beside those, as escell_niche,
        escell_niche_symbol and escell_niche_confidence.
        """
        if not _data.is_anndata(cells) and not hasattr(cells, "iloc"):
            raise Error("only an AnnData or a pandas DataFrame can be annotated; use name() for anything else")
        named = self.name(cells, layer=layer, label=label, group=group, as_is=as_is, any_scale=any_scale)
        if self._niches:
            own = {"symbol": "niche_symbol", "confidence": "niche_confidence"}
            named = named.drop(columns="word").rename(columns=own)
        for column, values in named.items():
            (cells.obs if _data.is_anndata(cells) else cells)[f"{key}_{column}"] = values.array

    def save(self, folder: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a run folder with its report. An earlier run there is replaced only with `force`.

        Its edited lexicon.csv or to-label.csv is kept as NAME.edited.csv.
        """
        call("save", self._handle, _library.path(folder), force)

    def export(self, path: str | os.PathLike[str], target: str = "onnxruntime") -> None:
        """Write the sender as an ONNX file for "onnxruntime", "opencv" or "onnx-go"."""
        call("export", self._handle, _library.path(path), target.encode())

    def set_threads(self, threads: int) -> None:
        """Limit the threads of each later call. The default, 0, is every core."""
        call("set_threads", self._handle, threads)
        self._threads = threads

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            if self.record:
                self.save(folder := folder / "run")
            else:
                self.export(folder / "sender.onnx")
            return _restore, ({file.name: file.read_bytes() for file in folder.iterdir() if file.suffix != ".html"},)

    def _words(self, entries: NDArray[np.int64], confidence: NDArray[np.float32]) -> dict[str, Any]:
        import pandas as pd

        words = [entry.word for entry in self.lexicon]
        phenotypes = [entry.phenotype or None for entry in self.lexicon]
        return {
            "symbol": entries,
            "word": pd.Categorical([*words, None])[entries].remove_unused_categories(),  # -1 picks the None.
            "phenotype": pd.Categorical([*phenotypes, None])[entries],
            "confidence": confidence,
        }

    def _look(self, image: Image, as_is: bool, any_scale: bool) -> NDArray[Any]:
        """Return a record with the fields of a Cell for each cell of the image."""
        held, cells, count = Held(image), ctypes.POINTER(Cell)(), ctypes.c_size_t()
        flags = AS_IS * as_is | ANY_SCALE * any_scale
        try:
            with held:
                follow(lambda hear: call("name_image", self._handle, held.image, flags, hear, None, cells, count))
            return np.frombuffer((Cell * count.value).from_address(ctypes.addressof(cells.contents)), Cell).copy()
        finally:
            library().escell_free(cells)

    def _look_around(
        self, cells: Cells, layer: str | None, label: Cells, group: Cells, as_is: bool, any_scale: bool
    ) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        features = {}
        if not self._niches and _data.is_anndata(cells):
            matrix, places = self._locate(cells, layer)
            features = dict(zip(self.features, _data.take(matrix, slice(None), places).T, strict=True))
        flags = AS_IS * as_is | ANY_SCALE * any_scale
        return _spatial.name(self._handle, cells, features, {"label": label, "group": group}, flags)

    def _locate(self, cells: Cells, layer: str | None) -> tuple[Cells, list[int] | None]:
        """Return the matrix, and the features' places in it unless they are all its columns, in order."""
        if self._pixels:
            raise Error("the model looks at pixels, not at a table of measurements; give it an escell.Image")
        matrix, names = _data.unpack(cells, layer)
        places, width = None, len(self.features)
        if names is not None:
            found = np.empty(width, np.uintp)
            call("match", self._handle, strings(names), len(names), found.ctypes.data)
            if found.tolist() != list(range(len(names))):
                places = found.tolist()
        elif matrix.shape[1] != width:
            raise Error(f"the array has {matrix.shape[1]} columns, and the model has {width} features")
        return matrix, places

    def _corrected(
        self,
        cells: Cells,
        matrix: Cells,
        places: list[int] | None,
        group: str | Cells | None,
        as_is: bool,
        any_scale: bool,
        corrections: list[dict[str, Any]],
    ) -> Iterator[tuple[Rows, NDArray[np.float32]]]:
        """Yield each sample's rows and its corrected values, and add what was corrected to `corrections`."""
        trained_group = self.record.get("table", {}).get("options", {}).get("group")
        for sample, rows in _samples.split(cells, matrix.shape[0], group, trained_group, self.features):
            values = _data.take(matrix, rows, places)
            try:
                if not as_is:
                    values = values.copy() if isinstance(rows, slice) else values  # They may be the caller's.
                    corrections += _samples.correct(self._handle, self.features, sample, values)
                elif not any_scale:
                    call("check_scale", self._handle, values.ctypes.data, len(values))
            except Error as error:
                if not any_scale:
                    place = f"sample {sample!r}: " if sample else ""
                    raise Error(f"{place}{error}, or accept the values with `any_scale`") from None
            yield rows, values

    def _run(self, function: str, values: NDArray[np.float32], rows: Rows, *outputs: NDArray[Any]) -> None:
        parts = [out[rows] for out in outputs]  # A slice gives views, and anything else copies.
        for block in _data.blocks(*values.shape):
            call(function, self._handle, values[block].ctypes.data, len(values[block]), *(
                part[block].ctypes.data for part in parts
            ))
        for out, part in zip(outputs, parts, strict=True):
            if not isinstance(rows, slice):
                out[rows] = part


def load(path: str | os.PathLike[str]) -> Model:
    """Load a run folder, or its sender.onnx."""
    return Model(call("open", _library.path(path)))


def _restore(files: dict[str, bytes]) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        return load(folder)
