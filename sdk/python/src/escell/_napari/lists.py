"""The lists of classes and of words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from qtpy.QtCore import Qt, QTimer, Signal
from qtpy.QtGui import QColor, QIcon, QPixmap
from qtpy.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

KEY = Qt.ItemDataRole.UserRole


class NameList(QTreeWidget):
    """Rows of a colour, a name that a double-click edits, and further columns."""

    renamed = Signal(str, str)

    def __init__(self, headers: list[str], stretched: int) -> None:
        super().__init__()
        self.setHeaderLabels(headers)
        self.setRootIsDecorated(False)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(stretched, QHeaderView.ResizeMode.Stretch)
        self._waiting: tuple[Sequence[Sequence[str]], NDArray[np.uint8]] | None = None
        self.itemDoubleClicked.connect(lambda item, _: self.editItem(item, 0))
        self.itemChanged.connect(self._edited)

    def closeEditor(self, editor: object, hint: object) -> None:
        super().closeEditor(editor, hint)
        QTimer.singleShot(0, self._catch_up)

    def selected(self) -> str | None:
        items = self.selectedItems()
        return items[0].data(0, KEY) if items else None

    def select(self, name: str | None) -> None:
        for item in map(self.topLevelItem, range(self.topLevelItemCount())):
            if item.data(0, KEY) == name:
                self.setCurrentItem(item)

    def show_rows(self, rows: Sequence[Sequence[str]], colours: NDArray[np.uint8]) -> None:
        """Replace the rows, once the user has stopped typing in one."""
        self._waiting = rows, colours
        if self.state() != self.State.EditingState:
            self._catch_up()

    def _catch_up(self) -> None:
        if self._waiting is None:
            return
        (rows, colours), self._waiting = self._waiting, None
        selected, scrolled = self.selected(), self.verticalScrollBar().value()
        self.clear()
        for row, colour in zip(rows, colours, strict=False):
            item, swatch = QTreeWidgetItem(list(row)), QPixmap(12, 12)
            swatch.fill(QColor(*colour.tolist()))
            item.setIcon(0, QIcon(swatch))
            item.setData(0, KEY, row[0])
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            self.addTopLevelItem(item)
        self.select(selected)
        self.verticalScrollBar().setValue(scrolled)

    def _edited(self, item: QTreeWidgetItem) -> None:
        old, new = item.data(0, KEY), " ".join(item.text(0).split())
        if item.text(0) != old:
            item.setText(0, old)  # The new name shows once it has been accepted.
            if new not in ("", old):
                QTimer.singleShot(0, lambda: self.renamed.emit(old, new))  # Its slot may delete the item.
