"""The classes and labels that a user has given, kept on disk as they are made."""

import json
import os
from pathlib import Path
from typing import Any

from .._library import Error

FORMAT = 1

# The classes afterwards, and the new class of each cell that changes, or None.
Edit = tuple[list[str], dict[int, str | None]]


class Journal:
    """A file that only grows, with a line of JSON for each edit, undo and redo. Replaying it gives the labels.

    A change is on disk before it takes effect, and a line that a crash has cut short is passed over.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.classes: list[str] = []
        self.labels: dict[int, str] = {}
        self._undo: list[Edit] = []
        self._redo: list[Edit] = []
        for line in path.read_bytes().splitlines() if path.exists() else []:
            try:
                record = json.loads(line)
            except ValueError:
                continue
            if record["format"] > FORMAT:
                raise Error(f"{path} was written by a later version of escell; upgrade to go on with these labels")
            self._replay(record)

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    @property
    def can_redo(self) -> bool:
        return bool(self._redo)

    def label(self, cell: int, name: str | None) -> None:
        if self.labels.get(cell) != name:
            self.edit(self.classes, {cell: name})

    def add_class(self, name: str) -> None:
        self.edit([*self.classes, self._new_name(name, self.classes)], {})

    def replace_class(self, old: str, new: str | None) -> None:
        """Rename a class, or remove it with its labels."""
        if new is not None:
            new = self._new_name(new, [name for name in self.classes if name != old])
        classes = [new if name == old else name for name in self.classes]
        self.edit([name for name in classes if name], {cell: new for cell, name in self.labels.items() if name == old})

    def edit(self, classes: list[str], labels: dict[int, str | None]) -> None:
        self._append({"action": "edit", "classes": classes, "labels": list(labels.items())})

    def undo(self) -> None:
        if self._undo:
            self._append({"action": "undo"})

    def redo(self) -> None:
        if self._redo:
            self._append({"action": "redo"})

    def _new_name(self, name: str, taken: list[str]) -> str:
        name = " ".join(name.split())
        if not name or name.casefold() in map(str.casefold, taken):
            raise Error(f"there is already a class called {name}" if name else "type the class's name first")
        return name

    def _append(self, record: dict[str, Any]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with self.path.open("ab") as file:
            file.write(b"\n" + json.dumps({"format": FORMAT, **record}).encode())
            file.flush()
            os.fsync(file.fileno())
        self._replay(record)

    def _replay(self, record: dict[str, Any]) -> None:
        if record["action"] == "edit":
            self._undo.append(self._apply((record["classes"], dict(record["labels"]))))
            self._redo.clear()
        elif record["action"] == "undo" and self._undo:
            self._redo.append(self._apply(self._undo.pop()))
        elif record["action"] == "redo" and self._redo:
            self._undo.append(self._apply(self._redo.pop()))

    def _apply(self, edit: Edit) -> Edit:
        """Return the edit that takes it back."""
        inverse = self.classes, {cell: self.labels.pop(cell, None) for cell in edit[1]}
        self.classes = list(edit[0])
        self.labels |= {cell: name for cell, name in edit[1].items() if name is not None}
        return inverse
