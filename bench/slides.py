"""The rows that time commands on images.

A slide has 8 channels of 16 bits, and a round cell in every square of a grid.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from .peers.serve import Array
from .race import Race, Side
from .stock import Row, Stock, call, identical, python

CHANNELS, TILE = 8, 512


def write_slide(image: Path, mask: Path, side: int, pitch: int) -> None:
    """Write a tile at a time, so the slide may be larger than memory. Its ids are sparse and in random order."""
    random = np.random.default_rng(0)
    tiles, across = -(-side // TILE), TILE // pitch
    ids = np.arange(1, (tiles * across) ** 2 + 1, dtype="uint32")
    grid = (random.permutation(ids) * 1000).reshape(tiles * across, -1)
    y, x = np.indices((TILE, TILE))
    radii = pitch * random.uniform(0.35, 0.5, (across, across))[y // pitch, x // pitch]
    inside = np.hypot(y % pitch - (pitch - 1) / 2, x % pitch - (pitch - 1) / 2) < radii
    noise = random.gamma(2, 300, (7, TILE, TILE)).astype("uint16")

    def labels() -> Iterator[Array]:
        for row, column in np.ndindex(tiles, tiles):
            # The shift makes cells cross the edges of tiles.
            down, right = (y + 5 + row * TILE) // pitch, (x + 5 + column * TILE) // pitch
            yield grid[down % len(grid), right % len(grid)] * np.roll(inside, (-5, -5), (0, 1))

    pixels = (noise[i % len(noise)] for i in range(CHANNELS * tiles * tiles))
    options: dict[str, Any] = {"tile": (TILE, TILE), "bigtiff": True, "photometric": "minisblack"}
    tifffile.imwrite(mask, labels(), shape=(side, side), dtype="uint32", compression="zstd", **options)
    tifffile.imwrite(image, pixels, shape=(CHANNELS, side, side), dtype="uint16", **options)


def slide(stock: Stock, side: int, pitch: int) -> tuple[Path, Path]:
    side = stock.size(side, 256)
    mask = stock.folder / f"mask-{side}-{pitch}.tif"
    return stock.input(f"slide-{side}-{pitch}.tif", lambda to: write_slide(to, mask, side, pitch)), mask


def measuring(stock: Stock, side: int, pitch: int, name: str, cores: int) -> Side:
    (image, mask), out = slide(stock, side, pitch), stock.out(f"{name}.csv")
    return stock.command(name, [stock.escell(), "measure", image, "--mask", mask, "--out", out], out, cores)


def same_measures(ours: Path, theirs: Path) -> None:
    import polars as pl

    some = pl.read_csv(ours, columns=["solidity", "channel 8 sd", "channel 8 p99"]).to_numpy()
    np.testing.assert_allclose(some, np.fromfile(theirs).reshape(-1, 3), rtol=1e-5)


def measure(side: int, pitch: int, stock: Stock) -> Race:
    image, mask = slide(stock, side, pitch)
    peer = stock.serving("scikit-image", python("measure"), {"Image": str(image), "Mask": str(mask)})
    return Race(measuring(stock, side, pitch, "escell", 1), [peer], same_measures)


def measure_on_two_cores(stock: Stock) -> Race:
    return Race(measuring(stock, 8192, 16, "escell", 2), [measuring(stock, 8192, 16, "one core", 1)], identical)


def overlay(side: int, kind: str, stock: Stock) -> Race:
    def train(to: Path) -> None:
        table = measuring(stock, 1024, 16, "known", 1)
        call(*table.command[1:])
        call(
            stock.escell(), "train", table.result, "--preset", "paper-target", "--steps", "300", "--force", "--out", to
        )

    run, (image, mask), out = stock.product("run-slide", train), slide(stock, side, 16), stock.out(f"overlay.{kind}")
    return stock.alone("overlay", run, image, "--mask", mask, "--out", out)


ROWS = [
    Row("measure", "`measure`, 4,100 cells 14 pixels wide", partial(measure, 1024, 16)),
    Row("measure-wide", "The same, 1,000 cells 27 pixels wide", partial(measure, 1024, 32)),
    Row("cores-measure", "The same, 262,000 cells 14 pixels wide", measure_on_two_cores, 1.7),
    Row("overlay", "`overlay` as HTML, 4,100 cells", partial(overlay, 1024, "html")),
    Row("overlay-large", "`overlay` as GeoJSON, 262,000 cells", partial(overlay, 8192, "geojson")),
]
