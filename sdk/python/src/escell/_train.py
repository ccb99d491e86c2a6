"""Training."""

import contextlib
import ctypes
import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _data, _spatial
from ._data import Cells
from ._image import Held, Image
from ._library import Error, Training, call, path
from ._model import Model
from ._progress import Progress, follow


def train(
    cells: Cells | Image | str | os.PathLike[str],
    label: str | Cells | None = None,
    *,
    out: str | os.PathLike[str] | None = None,
    from_run: str | os.PathLike[str] | None = None,
    group: str | Cells | None = None,
    sample_weight: str | Cells | None = None,
    features: str | Sequence[str] | None = None,
    ignore: str | Sequence[str] | None = None,
    cell_types: str | os.PathLike[str] | None = None,
    layer: str | None = None,
    preset: str | None = None,
    symbols: int | None = None,
    steps: int | None = None,
    seed: int | None = None,
    test_fraction: float | None = None,
    as_is: bool = False,
    settings: Mapping[str, Any] | None = None,
    plugins: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    threads: int = 0,
    force: bool = False,
    resume: bool = False,
    progress: Callable[[Progress], object] | None = None,
) -> Model:
    """Learn a language, as `escell train` does. Ctrl-C stops it, and so does an exception in `progress`.

    `cells` is an AnnData, a DataFrame, an array, or the path of a table. `label` and `group` each name a column (of
    obs, for an AnnData) or give a value for each cell. No label is needed. None or NaN is an unlabelled cell, and so is
    the number -1, unless there is only one class beside it.
    Named columns get their roles as a file's do: see `Model.skipped`. `features` and `ignore` take names or patterns.
    For an `Image` they choose among the channels, and `label` and `group` each map the mask's ids to values, as a dict
    or a Series does, or give a value for each cell by rising id.
    `cell_types` names a file of types and their markers, scimap's CSV or Astir's YAML, to use in place of labels.
    Beside labels it gives their hierarchy.
    `from_run` is the folder of a run to continue: its symbols keep their numbers, words and colours.
    `sample_weight`, for a table in memory, is given as `label` is: a cell of weight 2 counts as two in training.
    `as_is` corrects no sample for its staining.
    `out` is a run folder to write. `settings` has the keys of a settings file, nested or as in "training.rate".
    The other arguments win over it.
    `plugins` gives the paths of programs to run, with your rights, whose parts `settings` can name: {"sender": "mine"}.
    """
    changes = dict(settings or {})
    changes |= {f"table.{key}": value for key, value in changes.pop("table", {}).items()}
    changes |= _given(preset=preset, symbols=symbols, seed=seed, test_fraction=test_fraction, as_is=as_is or None)
    changes |= _given(**{"from": from_run})
    changes |= _given(**{"training.steps": steps, "table.features": _listed(features), "table.ignore": _listed(ignore)})
    roles = _given(label=changes.get("table.label"), group=changes.get("table.group"))
    roles |= _given(label=label, group=group, weight=sample_weight)
    if sample_weight is not None and isinstance(cells, Image | str | os.PathLike):
        raise Error("`sample_weight` needs a table in memory, such as a DataFrame")
    request = Training(out=None if out is None else path(out), force=force, resume=resume, threads=threads)
    request.cell_types = None if cell_types is None else path(cell_types)
    pixels = Held(cells) if isinstance(cells, Image) else None
    if isinstance(cells, str | os.PathLike):
        if not all(isinstance(given, str) for given in roles.values()):
            raise Error("for a file, `label` and `group` name its columns; to give values, read it into a DataFrame")
        request.path = path(cells)
    else:
        if pixels is not None:
            request.image, held = ctypes.pointer(pixels.image), _hold_labels(roles)
        else:
            cells = _spatial.places(cells) if changes.get("preset") == "niches" else cells
            held = _hold(cells, layer, roles, changes)
        request.columns, request.column_count, request.cells = held.columns, len(held.columns), held.cells
    changes |= {role if role == "weight" else f"table.{role}": name for role, name in roles.items()}
    request.settings = json.dumps(changes, default=_plain).encode()
    programs = [path(name) for name in ([plugins] if isinstance(plugins, str | os.PathLike) else plugins)]

    def work(callback: object) -> Model:
        request.progress = callback
        return Model(call("train_with", request, (ctypes.c_char_p * len(programs))(*programs), len(programs)))

    with pixels or contextlib.nullcontext():
        return follow(work, progress)


def _given(**values: object) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _listed(names: str | Sequence[str] | None) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else [str(name) for name in names]


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise Error(f"a setting cannot be a {type(value).__name__}")


def _hold(cells: Cells, layer: str | None, roles: dict[str, Any], changes: dict[str, Any]) -> _data.Table:
    """Return the columns, and leave the names of the label's and the group's in `roles`."""
    matrix, names = _data.unpack(cells, layer)
    if names is None:  # Without names there is nothing to tell a role by.
        names = _data.numbered(matrix.shape[1])
        changes.setdefault("table.features", names)
    named = list(zip(names, _data.columns_of(matrix), strict=True))
    for role, given in roles.items():
        name = given if isinstance(given, str) else role
        if isinstance(given, str) and _data.is_anndata(cells):
            if given not in cells.obs:
                raise Error(f"obs has no column {given!r}; its columns are {list(cells.obs)}")
            given = cells.obs[given]
        if not isinstance(given, str):
            _check_order(role, getattr(given, "index", None), _data.index_of(cells))
            while name in names:
                name += "_"
            named.append((name, given))
        roles[role] = name
    named = [(name, without_minus_one(values) if name == roles.get("label") else values) for name, values in named]
    if _data.is_anndata(cells):
        # These tell the cells and their samples apart, and place them on the report's map.
        positions = np.asarray(cells.obsm["spatial"]).T if "spatial" in cells.obsm else ()
        extras = [("cell id", cells.obs_names), *zip(("x", "y"), positions, strict=False)]
        wanted = {_data.SAMPLE} if len(positions) else {_data.SAMPLE, _data.POSITION}
        known = zip(cells.obs.columns, _data.roles_of(list(cells.obs.columns)), strict=True)
        extras += [(name, cells.obs[name]) for name, role in known if role in wanted]
        named = [extra for extra in extras if extra[0] not in dict(named)] + named
    return _data.Table(named, matrix.shape[0])


def without_minus_one(labels: Cells) -> Cells:
    """Blank scikit-learn's mark for an unlabelled cell. Labels such as -1 and 1 alone are two classes."""
    import pandas as pd

    if np.ndim(labels) != 1:
        return labels
    series = pd.Series(labels, copy=False)
    distinct = series.dropna().unique()
    if len(distinct) == 2 or not any(value == -1 for value in distinct):
        return labels
    return series.astype(object).mask(series.isin([-1]), None)


def _check_order(role: str, theirs: Cells, ours: Cells) -> None:
    """Values go with cells by their place. Someone who counts on a Series' index would get wrong labels in silence."""
    if ours is None or not hasattr(theirs, "equals") or len(theirs) != len(ours) or theirs.equals(ours):
        return
    if theirs.isin(ours).all() and ours.isin(theirs).all():
        raise Error(f"`{role}` lists the cells in another order; reindex it by theirs, or pass its .to_numpy()")


def _hold_labels(roles: dict[str, Any]) -> _data.Table:
    """Return the labels and groups of an image's cells, and leave the names of their columns in `roles`."""
    import pandas as pd

    if any(isinstance(given, str) for given in roles.values()):
        raise Error("an image has no columns; give each cell's value by its id in the mask, as a dict or a Series")
    if any(isinstance(given, pd.Series) and given.index.name is None for given in roles.values()):
        # Row numbers would pass for ids, and give each cell its neighbour's label.
        raise Error('index the Series by the ids in the mask, and name its index, as set_index("cell") does')
    try:
        frame = pd.DataFrame(roles)
    except ValueError as error:
        raise Error(f"`label` and `group` must be of the same cells: {error}") from None
    if "label" in frame:
        frame["label"] = without_minus_one(frame["label"])
    by_id = any(isinstance(given, Mapping | pd.Series) for given in roles.values())
    roles.update({role: role for role in roles})
    return _data.Table([*([("cell", frame.index)] if by_id else []), *frame.items()], len(frame))
