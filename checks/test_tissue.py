"""Images, measurements and overlays, checked against tifffile, scikit-image, shapely and other tools' tables."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
import tifffile
from playwright.sync_api import expect, sync_playwright
from skimage.io import imread
from skimage.measure import regionprops_table
from skimage.segmentation import expand_labels

STATISTICS = ["mean", "sd", "p1", "p25", "p50", "p75", "p99"]
HEIGHT, WIDTH = 70, 90


def escell(*args, code=0):
    done = subprocess.run([os.environ["ESCELL"], *map(str, args)], capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stderr
    return done.stderr


def real(*parts):
    if "ESCELL_DATA" not in os.environ:
        pytest.skip("needs real data: set ESCELL_DATA")
    return Path(os.environ["ESCELL_DATA"], "images", *parts)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def measure(image, mask, *flags):
    if isinstance(mask, np.ndarray):
        tifffile.imwrite("mask.tif", mask)
        mask = "mask.tif"
    escell("measure", image, "--mask", mask, "--out", "cells.csv", *flags)
    return pd.read_csv("cells.csv", index_col="cell")


def squares(height, width, side=16):
    y, x = np.indices((height, width)) // side
    return (y * 1000 + x + 2).astype("int32")


def channels(table):
    return [name.removesuffix(" mean") for name in table if name.endswith(" mean")]


def assert_statistics(table, planes, mask, names=None, atol=1e-6):
    names = names or channels(table)
    assert len(names) == len(planes)
    got = table[[f"{name} {s}" for name in names for s in STATISTICS]]
    for cell in np.unique(mask[mask > 0]):
        v = planes[:, mask == cell].astype("float32").astype("float64")
        want = np.vstack([v.mean(1), v.std(1), np.percentile(v, [1, 25, 50, 75, 99], axis=1)])
        np.testing.assert_allclose(got.loc[cell], want.T.ravel(), rtol=1e-5, atol=atol)


def noise(dtype="uint16", shape=(3, HEIGHT, WIDTH)):
    values = np.random.default_rng(1).normal(0, 1, shape)
    if np.dtype(dtype).kind == "f":
        return (values * 50).astype(dtype)
    return (
        values * min(np.iinfo(dtype).max, 2**40) / 12
        + (np.dtype(dtype).kind == "u") * min(np.iinfo(dtype).max, 2**40) / 2
    ).astype(dtype)


@pytest.mark.parametrize(
    "name",
    [
        "bigtiff_tiled_stale_omexml.ome.tiff",
        "image_for_mask_int64.tiff",
        "mask_int64.tiff",
        "mcquant_mask.tiff",
        "ome_pyramid_48ch.ome.tiff",
        "ome_single_page_500_samples.ome.tiff",
        "ome_tiled_jpeg.ome.tiff",
        "qupath_cells-2c.ome.tif",
        "qupath_cells.tif",
        "spacec_codex.tif",
        "steinbock_cellprofiler_input.tiff",
    ],
)
def test_flavours_match_tifffile(name):
    with tifffile.TiffFile(real("flavours", name)) as file:
        planes, axes = file.series[0].asarray(), file.series[0].axes
    planes = np.moveaxis(planes, -1, 0) if axes.endswith("S") else planes.reshape(-1, *planes.shape[-2:])
    mask = squares(*planes.shape[1:], side=max(planes.shape[1:]) // 5)
    # JPEG decoders may round a pixel differently.
    assert_statistics(measure(real("flavours", name), mask), planes, mask, atol=1 if "jpeg" in name else 1e-6)


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        *[(d, {"byteorder": o}) for d in ["i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"] for o in "<>"],
        *[
            (d, {"compression": c, "predictor": c != "packbits", **layout})
            for d in ["u1", "u2", "f4"]
            for c in ["lzw", "zlib", "zstd", "packbits"]
            for layout in [{"tile": (32, 48), "bigtiff": True}, {"rowsperstrip": 9, "byteorder": ">"}]
        ],
        ("u2", {"planarconfig": "separate", "tile": (16, 16)}),
        ("u2", {"planarconfig": "contig", "compression": "lzw", "predictor": True}),
        ("f4", {"planarconfig": "contig", "compression": "zlib", "predictor": True}),
        ("u2", {"truncate": True}),
        ("u2", {"imagej": True, "truncate": True, "metadata": {"axes": "CYX"}}),
        ("u1", {"compression": "jpeg", "tile": (32, 32)}),
        ("u1", {"compression": "jpeg", "rowsperstrip": 16}),
        ("u1", {"bitspersample": 7}),
    ],
)
def test_storage_matches_tifffile(dtype, options):
    contig = options.get("planarconfig") == "contig"
    data = noise(dtype, (HEIGHT, WIDTH, 3)) if contig else noise(dtype)
    tifffile.imwrite("a.tif", data // 2 if "bitspersample" in options else data, photometric="minisblack", **options)
    planes, mask = tifffile.imread("a.tif"), squares(HEIGHT, WIDTH, 25)
    tolerance = 1 if options.get("compression") == "jpeg" else 1e-6
    assert_statistics(measure("a.tif", mask), np.moveaxis(planes, -1, 0) if contig else planes, mask, atol=tolerance)


@pytest.mark.parametrize("space", ["YCBCR", "RGB"])
def test_colour_jpeg(space):
    y, x = np.indices((HEIGHT, WIDTH))
    data, mask = np.dstack([2 * x, 3 * y, 250 - x - y]).astype("uint8"), squares(HEIGHT, WIDTH)
    tifffile.imwrite(
        "a.tif", data, photometric="rgb", compression="jpeg", compressionargs={"outcolorspace": space}, tile=(32, 32)
    )
    assert_statistics(
        measure("a.tif", mask), np.moveaxis(tifffile.imread("a.tif"), -1, 0), mask, ["red", "green", "blue"], atol=3
    )


NAMES = ["DAPI", "CD3ε", "HLA-DR"]


def ome(data):
    with tifffile.TiffWriter("a.tif", ome=True) as file:
        file.write(data[0, ::4, ::4], metadata={"Name": "thumbnail"})
        file.write(data, photometric="minisblack", subifds=1, metadata={"axes": "CYX", "Channel": {"Name": NAMES}})
        file.write(data[:, ::2, ::2], photometric="minisblack", subfiletype=1)


def ome_in_three_files(data):
    files = ["b.tif", "a.tif", "c.tif"]
    xml = f'<OME UUID="%s"><Image><Pixels SizeX="{WIDTH}" SizeY="{HEIGHT}" SizeC="3" SizeZ="1" SizeT="1">'
    xml += "".join(f'<Channel Name="{name}"/>' for name in NAMES)
    xml += "".join(
        f'<TiffData FirstC="{c}" IFD="0"><UUID FileName="{files[c]}">{files[c]}</UUID></TiffData>' for c in (2, 0, 1)
    )
    for plane, name in zip(data, files, strict=True):
        tifffile.imwrite(name, plane, description=(xml % name + "</Pixels></Image></OME>").encode(), metadata=None)


def imagej(data):
    tifffile.imwrite("a.tif", data, imagej=True, metadata={"axes": "CYX", "Labels": NAMES})


def imagej_slices(data):
    tifffile.imwrite(
        "a.tif", data, imagej=True, byteorder=">", metadata={"axes": "ZYX", "Labels": [f"{n}.tif\nmore" for n in NAMES]}
    )


def akoya(data):
    fields = "<ImageType>%s</ImageType><Name>Opal</Name><Biomarker>%s</Biomarker>"
    xml = f"<PerkinElmer-QPI-ImageDescription>{fields}</PerkinElmer-QPI-ImageDescription>"
    with tifffile.TiffWriter("a.tif") as file:
        for kind, planes in [
            ("FullResolution", data),
            ("Thumbnail", data[:1]),
            ("ReducedResolution", data[:, ::2, ::2]),
        ]:
            for plane, name in zip(planes, NAMES, strict=False):
                file.write(plane, description=(xml % (kind, name)).encode(), metadata=None)


def mibi(data):
    with tifffile.TiffWriter("a.tif") as file:
        for plane, name in zip(data, NAMES, strict=True):
            file.write(plane, description=json.dumps({"image.type": "SIMS", "channel.target": name}), metadata=None)


def channels_last(data):
    tifffile.imwrite(
        "a.tif", np.moveaxis(np.vstack([data, data]), 0, -1), metadata={"Channel": {"Name": [*NAMES, "a", "b", "c"]}}
    )


@pytest.mark.parametrize("write", [ome, ome_in_three_files, imagej, imagej_slices, akoya, mibi, channels_last])
def test_names_come_from_the_file(write):
    data, mask = noise(), squares(HEIGHT, WIDTH, 25)
    write(data)
    table = measure("a.tif", mask)
    assert channels(table) == NAMES + ["a", "b", "c"] * (write is channels_last)
    assert_statistics(table, data, mask, NAMES)


@pytest.mark.parametrize("kind", [{"ome": True}, {"imagej": True}, {}])
@pytest.mark.parametrize(("axes", "word"), [("ZCYX", "depth"), ("TCYX", "time"), ("ZYX", "depth")])
def test_other_axes_are_refused_unless_they_are_markers(kind, axes, word):
    data, mask = noise(shape=(2,) * (len(axes) - 2) + (HEIGHT, WIDTH)), squares(HEIGHT, WIDTH, 40)
    tifffile.imwrite("a.tif", data, metadata={"axes": axes}, **kind)
    assert_statistics(measure("a.tif", mask, "--stack"), data.reshape(-1, HEIGHT, WIDTH), mask)
    assert word in escell("measure", "a.tif", "--mask", "mask.tif", "--out", "b.csv", code=1)


def test_a_name_for_each_plane_makes_cycles_and_plain_stacks_markers():
    planes, mask = noise(shape=(4, HEIGHT, WIDTH)), squares(HEIGHT, WIDTH)
    tifffile.imwrite("codex.tif", planes.reshape(2, 1, 2, HEIGHT, WIDTH), imagej=True)
    plain = "ImageJ=1.53t\nimages=4\nslices=4\n"
    tifffile.imwrite("plain.tif", planes, description=plain, metadata=None, photometric="minisblack")
    for image in ["codex.tif", "plain.tif"]:
        assert_statistics(measure(image, mask, "--channels", "A,B,C,D"), planes, mask)
        assert "--stack" in escell("measure", image, "--mask", "mask.tif", "--out", "cells.csv", code=1)


@pytest.mark.parametrize("ome", [False, True])
def test_a_photograph_larger_than_the_tissue_is_not_the_image(ome):
    planes, mask = noise(), squares(HEIGHT, WIDTH)
    with tifffile.TiffWriter("crop.tif", ome=ome) as file:
        file.write(planes, photometric="minisblack")
        file.write(np.zeros((300, 400, 3), "uint8"), metadata={"Name": "macro image"})
    assert_statistics(measure("crop.tif", mask), planes, mask)


def test_ids_that_overflowed_are_refused():
    tifffile.imwrite("image.tif", noise(shape=(512, 512)))
    tifffile.imwrite("mask.tif", (np.arange(512 * 512).reshape(512, 512) % 60_001).astype("uint16"))
    assert "overflowed" in escell("measure", "image.tif", "--mask", "mask.tif", "--out", "cells.csv", code=1)


def refusal(image, *flags, mask="mask.tif"):
    tifffile.imwrite("mask.tif", squares(HEIGHT, WIDTH))
    return escell("measure", image, "--mask", mask, "--out", "refused.csv", *flags, code=1)


@pytest.mark.parametrize(("ome", "axes"), [(True, "CTYX"), (True, "TCYX"), (True, "CZYX"), (False, "CTYX")])
def test_cycles_come_one_by_one_in_any_dimension_order(ome, axes):
    cycles, mask = noise(shape=(2, 3, HEIGHT, WIDTH)), squares(HEIGHT, WIDTH)
    stored = cycles.swapaxes(0, 1) if axes[0] == "C" else cycles
    tifffile.imwrite("a.tif", stored, ome=ome, photometric="minisblack", metadata={"axes": axes})
    assert_statistics(measure("a.tif", mask, "--channels", "A,B,C,D,E,F"), cycles.reshape(6, HEIGHT, WIDTH), mask)


def ome_image(planes, times=1):
    """An Image element. Each plane is its position, file and page."""
    xml = f'<Image><Pixels DimensionOrder="XYZTC" SizeX="{WIDTH}" SizeY="{HEIGHT}" SizeC="3" SizeZ="1" SizeT="{times}">'
    xml += "".join(f'<Channel Name="{name}"/>' for name in NAMES)
    for position, file, page in planes:
        xml += f'<TiffData {position} IFD="{page}"><UUID FileName="{file}">urn:{file}</UUID></TiffData>'
    return xml + "</Pixels></Image>"


def write_ome(name, planes, body):
    xml = f'<OME UUID="urn:{name}">{body}</OME>'.encode()
    tifffile.imwrite(name, planes, description=xml, metadata=None, photometric="minisblack")


def test_each_position_in_a_file_of_its_own():
    data, mask, files = noise(shape=(2, 3, HEIGHT, WIDTH)), squares(HEIGHT, WIDTH), ["p0.tif", "p1.tif"]
    body = "".join(ome_image((f'FirstC="{c}"', file, c) for c in range(3)) for file in files)
    for name, planes in zip(files, data, strict=True):
        write_ome(name, planes, body)
    shutil.copy("p1.tif", "renamed.tif")
    for call, position in [("p0.tif", 0), ("p1.tif", 1), ("p0.tif --series 2", 1), ("renamed.tif", 1)]:
        image, *flags = call.split()
        assert_statistics(measure(image, mask, *flags), data[position], mask, NAMES)
    write_ome("other.tif", data[0], body)
    os.replace("other.tif", "p1.tif")
    assert "another UUID" in refusal("p0.tif", "--series", 2)
    os.remove("p1.tif")
    assert "p1.tif, which must lie beside it" in refusal("p0.tif", "--series", 2)


def test_a_companion_file_describes_the_planes():
    data, mask = noise(shape=(2, 3, HEIGHT, WIDTH)), squares(HEIGHT, WIDTH)
    for c in range(3):
        write_ome(f"c{c}.tif", data[:, c], '<BinaryOnly MetadataFile="s.companion.ome" UUID="urn:s"/>')
    assert "s.companion.ome, which must lie beside it" in refusal("c0.tif")
    for times, flags in [(1, []), (2, ["--stack"])]:
        planes = [(f'FirstC="{c}" FirstT="{t}"', f"c{c}.tif", t) for c in (2, 0, 1) for t in range(times)]
        Path("s.companion.ome").write_text(f'<OME UUID="urn:s">{ome_image(planes, times)}</OME>', encoding="utf-8")
        for image in ["c1.tif", "s.companion.ome"]:
            table = measure(image, mask, *flags)
            assert_statistics(table, data[:times].reshape(-1, HEIGHT, WIDTH), mask, None if flags else NAMES)


def test_alpha_is_no_channel_but_a_fourth_marker_is():
    data, mask = noise("uint8", (4, HEIGHT, WIDTH)), squares(HEIGHT, WIDTH)
    tifffile.imwrite("a.tif", np.moveaxis(data, 0, -1), photometric="rgb")
    assert_statistics(measure("a.tif", mask), data, mask)
    data[3], data[3, :5] = 255, 0
    tifffile.imwrite("a.tif", np.moveaxis(data, 0, -1), photometric="rgb")
    assert channels(measure("a.tif", mask)) == ["red", "green", "blue"]


def test_a_mask_must_have_the_images_orientation():
    data, mask, upside_down = noise(), squares(HEIGHT, WIDTH), [(274, "H", 1, 3, False)]
    tifffile.imwrite("a.tif", data, photometric="minisblack", extratags=upside_down)
    assert "orientations differ" in refusal("a.tif")
    tifffile.imwrite("mask.tif", mask, extratags=upside_down)
    assert_statistics(measure("a.tif", "mask.tif"), data, mask)


def test_oblong_pixels_have_no_one_size():
    tifffile.imwrite("a.tif", noise(), ome=True, metadata={"axes": "CYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 1})
    assert "--pixel-size" in refusal("a.tif", "--grow", "2um")


def test_names_in_windows_1252():
    xml = (
        f'<OME><Image><Pixels SizeX="{WIDTH}" SizeY="{HEIGHT}" SizeC="1"><Channel Name="IgG µ"/></Pixels></Image></OME>'
    )
    tifffile.imwrite("a.tif", noise()[0], description=xml.encode("cp1252"), metadata=None)
    assert channels(measure("a.tif", squares(HEIGHT, WIDTH))) == ["IgG µ"]


def test_arrays_get_advice_that_fits():
    tifffile.imwrite("a.tif", noise(), photometric="minisblack")
    np.save("mask.npy", squares(HEIGHT, WIDTH))
    Path("labels").mkdir()
    Path("labels/.zarray").write_text("{}")
    assert "numpy.load" in refusal("a.tif", mask="mask.npy")
    assert "zarr.open_array" in refusal("a.tif", mask="labels")


@pytest.mark.parametrize("tile", [None, (64, 64)])
def test_no_flipped_bit_in_a_deflate_stream_gives_wrong_values(tile):
    data, mask = noise("uint8")[:1] // 16, squares(HEIGHT, WIDTH)
    tifffile.imwrite("a.tif", data[0], compression="zlib", tile=tile)
    with tifffile.TiffFile("a.tif") as file:
        start, size = file.pages[0].dataoffsets[-1], file.pages[0].databytecounts[-1]
    want, whole = measure("a.tif", mask), Path("a.tif").read_bytes()
    for bit in np.random.default_rng(0).integers(8 * size, size=40):
        damaged = bytearray(whole)
        damaged[start + bit // 8] ^= 1 << bit % 8
        Path("a.tif").write_bytes(damaged)
        call = [os.environ["ESCELL"], "measure", "a.tif", "--mask", "mask.tif", "--out", "cells.csv"]
        done = subprocess.run(call, capture_output=True, text=True, check=False)
        assert "damaged" in done.stderr or pd.read_csv("cells.csv", index_col="cell").equals(want)


def test_series():
    data, mask = noise(shape=(2, 2, HEIGHT, WIDTH)), squares(HEIGHT, WIDTH, 40)
    with tifffile.TiffWriter("a.tif", ome=True) as file:
        for scene in data:
            file.write(scene, metadata={"axes": "CYX"})
    assert_statistics(measure("a.tif", mask, "--series", 2), data[1], mask)
    assert "--series" in escell("measure", "a.tif", "--mask", "mask.tif", "--out", "b.csv", code=1)


@pytest.mark.parametrize(
    ("dtype", "largest"), [("i1", 127), ("i4", 2**31 - 1), ("f4", 2**24), ("f8", 2**50), ("u8", 2**64 - 1)]
)
def test_ids_are_the_masks_own(dtype, largest):
    pages = np.zeros((2, HEIGHT, WIDTH), dtype)
    pages[1, 0, 0], pages[1, -3:, -2:] = largest, 5
    tifffile.imwrite("a.tif", noise()[0])
    table = measure("a.tif", pages, "--mask-page", 2)
    assert table["area"].to_dict() == {5: 6, largest: 1}
    assert not table.isna().any(axis=None)


def awkward_mask():
    """Blobs across the edges of windows, and cells with holes, in pieces, of one pixel or touching at corners."""
    random = np.random.default_rng(2)
    seeds = np.zeros((540, 560), "int32")
    seeds[random.integers(0, 540, 150), random.integers(0, 560, 150)] = random.choice(10**6, 150) + 100
    mask = expand_labels(seeds, 17)
    mask[500:530, 495:525] = random.integers(0, 5, (30, 30))
    mask[100:120, 100:300], mask[105:110, 110:130], mask[107, 115] = 7, 8, 7
    mask[0, 0], mask[-1, :3], mask[:2, -1], mask[300, 5:75] = 9, 10, 10, 11
    mask[range(200, 210), range(200, 210)] = 12
    return mask


SHAPES = {
    "centroid-1": "x",
    "centroid-0": "y",
    "axis_major_length": "major axis",
    "axis_minor_length": "minor axis",
    **{name: name for name in ["area", "perimeter", "eccentricity", "solidity", "extent"]},
}


def test_shapes_match_scikit_image():
    mask = awkward_mask()
    tifffile.imwrite("a.tif", noise(shape=mask.shape), tile=(256, 256))
    table = measure("a.tif", mask)
    ids, dense = np.unique(mask, return_inverse=True)
    want = regionprops_table(dense, properties={name.split("-")[0] for name in SHAPES})
    assert list(table.index) == list(ids[1:])
    for theirs, ours in SHAPES.items():
        np.testing.assert_allclose(table[ours], want[theirs], rtol=1e-6, atol=1e-6, err_msg=ours)


def test_grown_cells_match_scikit_image():
    nuclei = awkward_mask()
    data, cells = noise(shape=(1, *nuclei.shape)), expand_labels(nuclei, 5)
    tifffile.imwrite(
        "a.tif",
        data,
        tile=(256, 256),
        ome=True,
        metadata={"axes": "CYX", "PhysicalSizeX": 500, "PhysicalSizeXUnit": "nm"},
    )
    table = measure("a.tif", nuclei, "--grow", "2.5um", "--channels", "A")
    for name, mask in {"A": cells, "A nucleus": nuclei, "A cytoplasm": cells * (nuclei == 0)}.items():
        assert_statistics(table, data, mask, [name])
    tifffile.imwrite("nuclei.tif", nuclei > 0)
    pd.testing.assert_frame_equal(measure("a.tif", cells, "--nuclei", "nuclei.tif", "--channels", "A"), table)


def test_means_match_inform():
    stem = str(real("inform_fihc4", "FIHC4__0929309_HP_IM3_2"))
    theirs = pd.read_csv(stem + "_cell_seg_data.txt", sep="\t", index_col="Cell ID")
    for part, flags, least in [("Nucleus", [], 270), ("Cytoplasm", ["--mask-page", "cytoplasm"], 250)]:
        table = measure(stem + "_component_data.tif", stem + "_binary_seg_maps.tif", *flags)
        assert channels(table) == ["Alexa 594", "Cy3", "Cy5", "DAPI", "FITC"]
        table = table[table["area"] == theirs[f"{part} Area (pixels)"]]  # A few rings differ in inForm's own two files.
        assert len(table) >= least
        for name in channels(table):
            want = theirs[f"{part} {name} Mean (Normalized Counts, Total Weighting)"]
            np.testing.assert_allclose(table[f"{name} mean"], want[table.index], atol=0.00051)


def test_means_match_cytomapper():
    names, whole = ["H3", "CD99", "PIN", "CD8a", "CDH"], 0
    for (image, mask), theirs in pd.read_csv(real("cytomapper_pancreas", "cells.csv"), index_col="CellNb").groupby(
        ["ImageName", "MaskName"]
    ):
        table = measure(
            real("cytomapper_pancreas", image), real("cytomapper_pancreas", mask), "--channels", ",".join(names)
        )
        uncut = theirs[theirs["Area"] == table["area"].reindex(theirs.index)]
        np.testing.assert_allclose(
            table.loc[uncut.index, [f"{name} mean" for name in names]], uncut[names], rtol=1e-5, atol=1e-6
        )
        whole += len(uncut)
    assert whole == 255


MARKUP = "</script><b>T</b>"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The awkward mask, with half of its cells stained, and a run on it. Some names are markup."""
    folder, mask = tmp_path_factory.mktemp("trained"), awkward_mask()
    data = noise(shape=(2, *mask.shape)) // 100 + np.stack([mask > 0, mask % 2]).astype("uint16") * 900
    tifffile.imwrite(folder / "a.tif", data, imagej=True, metadata={"axes": "CYX", "Labels": ["DAPI", "<i>CD3</i>"]})
    tifffile.imwrite(folder / "mask.tif", mask)
    ids = np.unique(mask)[1:]
    pd.DataFrame({"cell": ids, "label": np.where(ids % 2, MARKUP, "Other")}).to_csv(folder / "labels.csv", index=False)
    escell("measure", folder / "a.tif", "--mask", folder / "mask.tif", "--out", folder / "cells.csv")
    escell("train", folder / "cells.csv", "--labels", folder / "labels.csv", "--steps", 100, "--out", folder / "run")

    def draw(out):
        escell(
            "overlay",
            folder / "run",
            folder / "a.tif",
            "--mask",
            folder / "mask.tif",
            "--pixel-size",
            0.5,
            "--out",
            out,
        )
        return Path(out).resolve()

    return mask, pd.read_csv(folder / "run" / "symbols.csv", index_col="cell"), draw


def test_geojson_polygons_are_valid_and_exact(trained):
    mask, symbols, draw = trained
    features = json.loads(draw("a.geojson").read_text())["features"]
    assert [int(feature["properties"]["name"]) for feature in features] == list(symbols.index)
    shapes = [shapely.geometry.shape(feature["geometry"]) for feature in features]
    for shape, feature, (cell, word) in zip(shapes, features, symbols["word"].items(), strict=True):
        y, x = np.nonzero(mask == cell)
        assert shape.is_valid, shapely.is_valid_reason(shape)
        assert shape.area == len(x) and shapely.contains_xy(shape, x + 0.5, y + 0.5).all()
        assert feature["properties"]["objectType"] == "detection"
        assert feature["properties"]["classification"]["name"] == symbols["phenotype"][cell]
        assert feature["properties"]["metadata"]["escell word"] == word
    assert shapely.get_num_interior_rings(shapely.get_parts(shapes)).any() and min(s.area for s in shapes) == 1


def test_tiff_of_symbols(trained):
    mask, symbols, draw = trained
    want = (symbols["symbol"] + 1).reindex(mask.ravel(), fill_value=0)
    np.testing.assert_array_equal(tifffile.imread(draw("symbols.tif")).ravel(), want)


# How many pixels of a layer's tiles are opaque and at least so green.
PIXELS = """([layer, green]) => [...document.querySelectorAll(layer + " canvas")].reduce((count, canvas) => {
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    copy.drawImage(canvas, 0, 0);
    const data = copy.getImageData(0, 0, canvas.width, canvas.height).data;
    for (let i = 0; i < data.length; i += 4) count += data[i + 3] > 200 && data[i + 1] >= green;
    return count;
}, 0)"""


def test_viewer_works_offline(trained):
    _, symbols, draw = trained
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults = browser.new_page(viewport={"width": 1100, "height": 800}, offline=True), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
        page.goto(draw("a.html").as_uri())
        expect(page.locator("#summary")).to_contain_text(f"{len(symbols)} cells")
        expect(page.locator(".scale")).to_contain_text("µm")

        def count(layer, green):
            return f"({PIXELS})([{layer!r}, {green}])"

        def point(x, y):
            at = page.evaluate("([x, y]) => viewer.then(v => v.map.latLngToContainerPoint([y, x]))", [x, y])
            page.mouse.move(at["x"], at["y"])

        page.evaluate("viewer.then(v => { v.map.setView([107, 150], 1, {animate: false}); })")
        for x, cell in [(125.5, 8), (115.5, 7), (200.5, 7)]:  # In a hole, on the island in it, and around it.
            point(x, 107.5)
            expect(page.locator("#tip")).to_contain_text(f"Cell {cell} ")
            expect(page.locator("#tip")).to_contain_text(symbols["word"][cell])
        expect(page.locator("#tip")).to_contain_text("<i>CD3</i>")
        page.mouse.wheel(0, -200)
        page.wait_for_function("() => document.querySelector('.scale').textContent !== '20 µm'")

        page.wait_for_function(f"() => {count('.image', 150)} > 1000")
        page.get_by_role("checkbox", name="CD3").uncheck()
        page.wait_for_function(f"() => {count('.image', 150)} === 0")

        page.get_by_role("checkbox", name="Outlines").uncheck()
        page.get_by_role("checkbox", name="Labels").uncheck()
        page.wait_for_function(f"() => {count('.marks', 0)} === 0")
        page.locator("#symbols .row", has_text=symbols["word"][7]).first.click()
        page.wait_for_function(f"() => {count('.marks', 0)} > 100")
        expect(page.locator("#gallery figcaption")).to_have_count(1)
        page.locator("#gallery button").first.click()
        expect(page.locator("#tip")).to_contain_text(symbols["word"][7])
        assert page.locator("b, i").count() == 0 and not faults


def test_three_commands_make_a_figure_of_real_tissue():
    folder = real("spatialproteomics_if")
    image = [folder / "input.tiff", "--mask", folder / "segmentation.tiff"]
    escell("measure", *image, "--channels", folder / "channels.txt", "--out", "cells.csv")
    escell("train", "cells.csv", "--labels", folder / "labels.csv", "--steps", 100, "--out", "run")
    assert "3640 cells" in escell("overlay", "run", *image, "--zoom", 2, "--out", "figure.png")
    figure = imread("figure.png")
    assert figure.shape[1] > 2000 and figure[:1000, :1000].mean() < 128 < figure[:1000, 1100:2000].mean()


def test_symbols_from_informs_own_table():
    stem = str(real("inform_fihc4", "FIHC4__0929309_HP_IM3_2"))
    escell("train", stem + "_cell_seg_data.txt", "--label", "Phenotype", "--steps", 100, "--out", "run")
    call = [
        "overlay",
        "run",
        stem + "_component_data.tif",
        "--mask",
        stem + "_binary_seg_maps.tif",
        "--out",
        "a.geojson",
    ]
    assert "--table" in escell(*call, code=1)
    escell(*call, "--table", "run/symbols.csv")
    cells = [feature["properties"] for feature in json.loads(Path("a.geojson").read_text())["features"]]
    want = pd.read_csv("run/symbols.csv", index_col="Cell ID")["word"]
    assert {int(cell["name"]): cell["metadata"]["escell word"] for cell in cells} == want.to_dict()
    escell(*call, "--table", stem + "_cell_seg_data.txt")
    assert [feature["properties"] for feature in json.loads(Path("a.geojson").read_text())["features"]] == cells


def test_the_image_is_found_in_a_table_of_several():
    folder = real("cytomapper_pancreas")
    escell("train", folder / "cells.csv", "--label", "CellType", "--steps", 50, "--out", "run")
    symbols = pd.read_csv("run/symbols.csv")
    for name in ["E34", "J02"]:
        files = [folder / f"{name}_imc.tiff", "--mask", folder / f"{name}_mask.tiff", "--out", "a.geojson"]
        escell("overlay", "run", *files, "--table", "run/symbols.csv")
        cells = [feature["properties"] for feature in json.loads(Path("a.geojson").read_text())["features"]]
        want = symbols[symbols["ImageName"] == f"{name}_imc.tiff"].set_index("CellNb")["word"]
        assert {int(cell["name"]): cell["metadata"]["escell word"] for cell in cells} == want.to_dict()
