"""The rows that time one training step."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .peers.training import FIRST_STEPS
from .race import Race
from .stock import Cells, Row, Stock, identical, python

PAPER = {"preset": "paper-informed"}
DEFAULT = {"preset": "default", "game": {"brief": True}}
WIDE = {
    "preset": "paper-target",
    "game": {"batch": 256},
    "sender": {"name": "dense", "hidden": [256, 256], "noise": 0},
    "receiver": {"embedding": 64},
    "training": {"rate": 0.001},
}
USUAL, BROAD = Cells(4000), Cells(4000, 56)


def lstm(batch: int, length: int, symbols: int, embedding: int, hidden: int) -> dict[str, Any]:
    agent = {"hidden": hidden, "embedding": embedding}
    sizes = {"game": {"batch": batch}, "length": length, "symbols": symbols}
    return {"preset": "sequence", "sender": agent, "receiver": agent} | sizes


def same_losses(ours: Path, theirs: Path) -> None:
    """The first steps agree closely. Later ones drift apart by rounding, and in PyTorch by its own noise."""
    a, b = np.fromfile(ours), np.fromfile(theirs)
    np.testing.assert_allclose(b[:FIRST_STEPS], a[:FIRST_STEPS], rtol=1e-3)
    np.testing.assert_allclose(b[FIRST_STEPS:].mean(), a[FIRST_STEPS:].mean(), atol=0.1 * a[0])


def training(stock: Stock, cells: Cells, settings: dict[str, Any], steps: int) -> dict[str, Any]:
    settings = settings | {"training": settings.get("training", {}) | {"steps": steps}}
    return stock.memory(stock.cells(cells)) | {"Settings": settings}


def step(cells: Cells, settings: dict[str, Any], steps: int, stock: Stock, avx2: bool = False) -> Race:
    return against_libraries(stock, training(stock, cells, settings, stock.size(steps, 10)), avx2)


def against_libraries(stock: Stock, request: dict[str, Any], avx2: bool = False) -> Race:
    graph = {"Graph": str(stock.out("graph"))}
    ours = stock.worker("step", request | graph)
    peers = [
        stock.serving("JAX", python("step_jax"), graph),
        stock.serving("PyTorch", python("step_torch"), graph | {"Compile": False}),
    ]
    if stock.compile_torch:
        peers.append(stock.serving("torch.compile", python("step_torch"), graph | {"Compile": True}))
    if avx2:
        ours.environment = {"ESCELL_KERNELS": "avx2"}
        for peer in peers:
            peer.environment = {"LD_PRELOAD": str(stock.c("avx2.c", "-shared", "-fPIC"))}
    return Race(ours, peers, same_losses, request["Settings"]["training"]["steps"])


def convolution(channels: int, side: int, filters: list[int], steps: int, stock: Stock) -> Race:
    """Patches that are already scaled, and not turned. The last plane marks the cell's own pixels."""
    shape, steps = [stock.size(1000, 100), channels + 1, side, side], stock.size(steps, 10)
    labels = np.arange(shape[0], dtype=np.int32) % 5

    def write(to: Path) -> None:
        pixels = np.random.default_rng(0).standard_normal(shape, np.float32)
        pixels[:, 0] += labels[:, None, None] / 4
        pixels[:, -1] = pixels[:, -1] > 0
        pixels.tofile(to)

    # The low rate keeps the filters alive: escell would skip the zero gradient of a dead one.
    agent, schedule = {"name": "conv", "filters": filters}, {"rate": 0.0003, "steps": steps}
    settings = {
        "game": {"name": "classification", "batch": 128},
        "sender": agent,
        "receiver": agent,
        "training": schedule,
    }
    values, classes = stock.input(f"patches-{shape}.f32", write), stock.input(f"patches-{shape[0]}.i32", labels.tofile)
    return against_libraries(
        stock, {"Values": str(values), "Labels": str(classes), "Shape": shape, "Settings": DEFAULT | settings}
    )


def two_cores(cells: Cells, settings: dict[str, Any], steps: int, stock: Stock) -> Race:
    steps = stock.size(steps, 10)
    request = training(stock, cells, settings, steps)
    return Race(stock.worker("step", request, cores=2), [stock.worker("step", request, "one core")], identical, steps)


def through_plugin(cells: Cells, settings: dict[str, Any], steps: int, stock: Stock) -> Race:
    steps = stock.size(steps, 10)
    request = training(stock, cells, settings, steps)
    ours = stock.worker("step", request | {"Plugin": True})
    return Race(ours, [stock.worker("step", request, "in process")], identical, steps)


ROWS = [
    Row("step-paper", "`paper-informed` step", partial(step, USUAL, PAPER, 2000), 4),
    Row("step-default", "Default step", partial(step, USUAL, DEFAULT, 500), 2),
    Row("step-default-7", "The same, 7 features, 3 classes", partial(step, Cells(4000, 7, 3), DEFAULT, 500), 2),
    Row("step-default-700", "The same, 700 features, 60 classes", partial(step, Cells(4000, 700, 60), DEFAULT, 30), 2),
    Row("step-wide", "Wide step", partial(step, BROAD, WIDE, 200), 2),
    Row("step-paper-avx2", "`paper-informed` step, AVX2", partial(step, USUAL, PAPER, 2000, avx2=True), 2),
    Row("step-wide-avx2", "Wide step, AVX2", partial(step, BROAD, WIDE, 200, avx2=True), 1.3),
    Row("step-lstm", "LSTM step: 4 symbols, 64 units", partial(step, USUAL, lstm(32, 4, 10, 16, 64), 300), 2),
    Row("step-lstm-wide", "The same, 10 symbols, 256 units", partial(step, USUAL, lstm(128, 10, 100, 64, 256), 20), 2),
    Row("step-conv", "Convolutional step: 5 channels, 12 pixels", partial(convolution, 5, 12, [16, 32], 100), 2),
    Row("step-conv-wide", "The same, 40 channels, 16 pixels", partial(convolution, 40, 16, [32, 64], 20), 2),
    Row("plugin", "`paper-informed` step, all parts in a plugin", partial(through_plugin, USUAL, PAPER, 20_000)),
    Row("plugin-wide", "The same, wide step", partial(through_plugin, BROAD, WIDE, 500)),
    Row("cores-step", "Wide step, two cores", partial(two_cores, BROAD, WIDE, 500), 1.7),
]
