"""The widget's controls and their layout."""

from napari import Viewer
from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QCheckBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from .lists import NameList
from .slide_panel import SlidePanel


class Controls(QWidget):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.slide = SlidePanel(viewer)
        self.new_class = QLineEdit(placeholderText="New class, such as T cell")
        self.add, self.remove = QPushButton("Add"), QPushButton("Remove", toolTip="The selected class and its labels")
        self.classes = NameList(["Class", "Labelled", "Cells"], stretched=0)
        self.undo, self.redo = QPushButton("Undo", toolTip="Ctrl+Z"), QPushButton("Redo", toolTip="Ctrl+Shift+Z")
        self.next = QPushButton("Next cell", toolTip="Go to the cell that is most worth labelling (N)")
        self.live, self.train = QCheckBox("Train after each click", checked=True), QPushButton("Train")
        self.words = NameList(["Word", "Gloss", "Cells"], stretched=1)
        self.by_word, self.outlines = QCheckBox("Colour by word"), QCheckBox("Outlines only")
        self.cell, self.status = _text(lines=3), _text(lines=2)
        self.save, self.open = QPushButton("Save run"), QPushButton("Open run")
        self.export = QPushButton("Save table", toolTip="Each cell's label, word and confidence, as CSV")
        self.progress, self.cancel = QProgressBar(textVisible=False), QPushButton("Cancel", enabled=False)

        self.labelling = _column(
            [self.new_class, self.add, self.remove],
            [self.classes],
            [self.undo, self.redo, self.next],
            [self.live, self.train],
            [self.words],
            [self.by_word, self.outlines],
            [self.cell],
            [self.save, self.open, self.export],
        )
        self.tabs = QTabWidget()
        self.tabs.addTab(self.slide, "1. Slide")
        self.tabs.addTab(self.labelling, "2. Label")
        self.tabs.setTabEnabled(1, False)
        _column([self.tabs], [self.status], [self.progress, self.cancel], parent=self)
        self.setMinimumWidth(340)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)


def _text(lines: int) -> QLabel:
    label = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText, alignment=Qt.AlignmentFlag.AlignTop)
    label.setMinimumHeight(lines * label.fontMetrics().lineSpacing() + 4)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def _column(*rows: list[QWidget], parent: QWidget | None = None) -> QWidget:
    parent = QWidget() if parent is None else parent
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(4, 4, 4, 4)
    for widgets in rows:
        layout.addLayout(row := QHBoxLayout())
        for widget in widgets:
            row.addWidget(widget)
    return parent
