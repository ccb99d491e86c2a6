"""The part of the widget that picks an image, its channels and its cells."""

from collections.abc import Iterator

import dask.array
import numpy as np
from napari import Viewer
from napari.layers import Image as ImageLayer
from napari.layers import Labels, Layer
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QComboBox, QFormLayout, QListWidget, QListWidgetItem, QPushButton, QSpinBox, QWidget

from .. import Error, Image
from .._library import call, library, path
from .._regions import Array

CHECKED = Qt.CheckState.Checked


class SlidePanel(QWidget):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer = viewer
        self._images: list[list[ImageLayer]] = []
        self._masks: list[Labels] = []
        self._listed: list[ImageLayer] = []  # the layers whose channels are shown
        self.image, self.mask_layer = QComboBox(), QComboBox()
        self.channels = QListWidget(toolTip="Untick a channel to leave it out. Double-click to rename it.")
        self.grow = QSpinBox(maximum=200, suffix=" pixels", specialValueText="no")
        self.grow.setToolTip("If the labels layer holds nuclei, how far each cell reaches beyond its nucleus")
        self.measure = QPushButton("Measure the cells")
        form = QFormLayout(self)
        form.addRow("Image", self.image)
        form.addRow("Channels", self.channels)
        form.addRow("Cells", self.mask_layer)
        form.addRow("Grow nuclei", self.grow)
        form.addRow(self.measure)
        events = viewer.layers.events
        for event in (events.inserted, events.removed):
            event.connect(self._list_layers)
        events.renamed.connect(self._relist)
        self.image.activated.connect(self._list_channels)
        self._list_layers()

    def chosen(self) -> tuple[Image, Labels, list[Array]]:
        """Return the image to measure, with the labels layer and its levels."""
        if not self._images:
            raise Error("open an image first, or try File > Open Sample > Simulated colon")
        if not self._masks:
            raise Error("open the cells' mask too; if it opened as an image, right-click it for Convert to Labels")
        source = self._masks[self.mask_layer.currentIndex()]
        levels = [_squeezed(level) for level in (source.data if source.multiscale else [source.data])]
        if len(levels[0].shape) != 2:
            raise Error(f"{source.name} has the shape {levels[0].shape}, and the cells must lie in one plane")
        items = [self.channels.item(i) for i in range(self.channels.count())]
        kept = [i for i, item in enumerate(items) if item.checkState() == CHECKED]
        if not kept:
            raise Error("tick at least one channel")
        arrays = [_pixels(layer) for layer in self._listed]
        if len(arrays[0].shape) > 3:
            raise Error(f"the image has the shape {arrays[0].shape}; project it, or keep one plane of each channel")
        if len(arrays[0].shape) == 2:
            pixels = [arrays[i] for i in kept]
        else:
            pixels = arrays[0] if len(kept) == len(items) else _sliceable(arrays[0])[kept]
        names = [items[i].text() for i in kept]
        return Image(pixels, levels[0], None if names == _numbered(len(items)) else names), source, levels

    def _list_layers(self, event: object = None) -> None:
        layers = [layer for layer in self._viewer.layers if "escell" not in layer.metadata]
        images, masks = list(_group(layers)), [layer for layer in layers if isinstance(layer, Labels)]
        if masks != self._masks:
            self._masks = masks
            _fill(self.mask_layer, [layer.name for layer in masks])
        if images != self._images:
            self._images = images
            _fill(self.image, [each[0].name + (f" and {len(each) - 1} more" if each[1:] else "") for each in images])
            self._list_channels()

    def _relist(self, event: object) -> None:
        self._images, self._masks = [], []
        self._list_layers()

    def _list_channels(self) -> None:
        self._listed = self._images[self.image.currentIndex()] if self._images else []
        self.channels.clear()
        for name in (name for layer in self._listed for name in _channel_names(layer)):
            item = QListWidgetItem(name, self.channels)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            item.setCheckState(CHECKED)


def _fill(box: QComboBox, names: list[str]) -> None:
    """Select the last, which was opened last."""
    box.clear()
    box.addItems(names)
    box.setCurrentIndex(len(names) - 1)


def _group(layers: list[Layer]) -> Iterator[list[ImageLayer]]:
    """Yield the layers of each image: one with all its channels, or all the single planes of one size."""
    planes: dict[tuple[int, ...], list[ImageLayer]] = {}
    for layer in layers:
        if isinstance(layer, ImageLayer):
            shape = tuple(_pixels(layer).shape)
            if len(shape) == 2:
                planes.setdefault(shape, []).append(layer)
            else:
                yield [layer]
    yield from planes.values()


def _sliceable(array: Array) -> Array:
    """Slicing a Zarr array would load it."""
    return array if isinstance(array, np.ndarray) else dask.array.asarray(array)


def _squeezed(array: Array) -> Array:
    single = [size == 1 for size in array.shape[:-2]]
    return _sliceable(array)[tuple(0 if one else slice(None) for one in single)] if any(single) else array


def _pixels(layer: ImageLayer) -> Array:
    data = layer.data[0] if layer.multiscale else layer.data
    return _squeezed(np.moveaxis(_sliceable(data), -1, 0) if layer.rgb else data)


def _numbered(count: int) -> list[str]:
    return [f"channel {i + 1}" for i in range(count)]


def _channel_names(layer: ImageLayer) -> list[str]:
    shape = _pixels(layer).shape
    if len(shape) == 2:
        return [layer.name]
    names = _names_in_file(layer.source.path) if layer.source.path else []
    return names if len(names) == shape[0] else _numbered(shape[0])


def _names_in_file(file: str) -> list[str]:
    try:
        found = call("channels", path(file))
    except Error:  # napari reads more formats than escell does.
        return []
    names: list[str] = []
    while found[len(names)] is not None:
        names.append(found[len(names)].decode())
    library().escell_release(found)
    return names
