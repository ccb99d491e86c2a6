"""Measuring from Python: in memory, and by region from dask and Zarr."""

import dask.array
import numpy as np
import pandas as pd
import pytest
import tifffile
import zarr
from scipy import ndimage

CHANNELS = ["DAPI", "CD3", "CD20", "CD68", "Claudin1"]


@pytest.fixture(scope="module")
def demo(escell, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "run"
    escell("demo", "--steps", 50, "--out", folder)
    return folder


@pytest.fixture(scope="module")
def image(package, demo):
    pixels, mask = (tifffile.imread(demo / name) for name in ("simulated.ome.tif", "simulated-mask.tif"))
    return package.Image(pixels, mask, CHANNELS)


@pytest.mark.parametrize("grow", [0, 2])
def test_the_table_is_the_commands(package, image, demo, escell, tmp_path, grow):
    files = [demo / "simulated.ome.tif", "--mask", demo / "simulated-mask.tif"]
    escell("measure", *files, *(["--grow", grow] if grow else []), "--out", tmp_path / "cells.csv")
    want = pd.read_csv(tmp_path / "cells.csv", index_col="cell")
    pd.testing.assert_frame_equal(package.measure(image, grow=grow), want, check_dtype=False, rtol=1e-5)


def test_nuclei(package, image):
    nuclei = (image.mask > 0) & (np.indices(image.mask.shape)[0] % 2 == 0)
    table = package.measure(image, nuclei=nuclei)
    want = ndimage.mean(image.pixels[1], image.mask * nuclei, table.index)
    np.testing.assert_allclose(table["CD3 nucleus mean"], want, rtol=1e-4)
    with pytest.raises(package.Error, match="`nuclei` or `grow`"):
        package.train(table, features="CD3 nucleus *", steps=1).name(image)


def test_a_model_of_measurements_takes_an_image(package, image, demo):
    model, want = package.load(demo), pd.read_csv(demo / "symbols.csv", index_col="cell")
    got = model.name(package.Image(list(image.pixels[::-1]), image.mask, CHANNELS[::-1]))
    assert got.index.equals(want.index) and list(got.word) == list(want.word)
    np.testing.assert_allclose(got[["x", "y"]], want[["x", "y"]], rtol=1e-5)
    assert list(model.encode(package.Image(image.pixels[1:], image.mask))) == list(want.symbol)
    brighter = model.name(package.Image(image.pixels * 4.0, image.mask, CHANNELS))
    assert brighter.attrs["corrections"] and (brighter.phenotype == want.phenotype).mean() > 0.97
    assert len(package.measure(package.Image(image.pixels, 0 * image.mask))) == 0
    with pytest.raises(package.Error, match="CD3.*`channels`"):
        model.name(package.Image(image.pixels, image.mask, list("abcde")))


class Watched:
    """A chunked array that counts the values that are read from it."""

    def __init__(self, array):
        self.array, self.shape, self.dtype, self.chunks = array, array.shape, array.dtype, array.chunks
        self.reads = []

    def __getitem__(self, place):
        self.reads.append((region := np.asarray(self.array[place])).size)
        return region


@pytest.mark.parametrize("chunks", [(5, 300, 200), (2, 600, 700)])
@pytest.mark.parametrize("chunked", [dask.array.from_array, lambda values, chunks: zarr.array(values, chunks=chunks)])
def test_chunked_arrays_are_read_by_region(package, image, chunked, chunks):
    pixels, mask = Watched(chunked(image.pixels, chunks)), chunked(image.mask.astype("i8"), (250, 333))
    assert package.measure(package.Image(pixels, mask, CHANNELS)).equals(package.measure(image))
    assert max(pixels.reads) < image.pixels.size / 3 and sum(pixels.reads) == image.pixels.size


def test_a_model_of_pixels_takes_chunked_arrays(package, image):
    pixels, mask = image.pixels[:, 400:600, 400:1000], image.mask[400:600, 400:1000]
    lazy = package.Image(dask.array.from_array(pixels, 100), mask)
    model = package.train(lazy, steps=5, settings={"patch": 8})
    assert model.name(lazy).equals(model.name(package.Image(pixels, mask)))


def test_a_failed_read_raises_its_own_error(package, image):
    broken = Watched(dask.array.from_array(image.pixels))
    broken.array = None
    with pytest.raises(TypeError, match="NoneType"):
        package.measure(package.Image(broken, image.mask))
    with pytest.raises(package.Error, match="whole numbers"):
        package.measure(package.Image(image.pixels, dask.array.from_array(image.mask / 2)))
