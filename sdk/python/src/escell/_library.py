"""The C library, as escell.h declares it."""

import ctypes
import functools
import os
import re
from collections.abc import Iterable
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_float, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any


class Error(ValueError):
    """What escell refuses, with the reason."""


class Column(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("type", c_int),
        ("data", c_void_p),
        ("stride", c_size_t),
        ("texts", POINTER(c_char_p)),
        ("text_count", c_size_t),
    ]


Read = CFUNCTYPE(c_int, c_void_p, c_int, c_size_t, c_size_t, c_size_t, c_size_t, c_void_p)


class Image(ctypes.Structure):
    _fields_ = [
        ("width", c_size_t),
        ("height", c_size_t),
        ("planes", POINTER(c_void_p)),
        ("plane_count", c_size_t),
        ("type", c_int),
        ("channels", POINTER(c_char_p)),
        ("mask", c_void_p),
        ("pixel_size", c_double),
        ("read", Read),
        ("read_mask", Read),
        ("user", c_void_p),
        ("block_width", c_size_t),
        ("block_height", c_size_t),
    ]


class Simulation(ctypes.Structure):
    _fields_ = [("image", Image), ("cells", c_size_t), ("classes", POINTER(c_char_p))]


class Cell(ctypes.Structure):
    _fields_ = [("id", c_int64), ("entry", c_int64), ("x", c_float), ("y", c_float), ("confidence", c_float)]


Callback = CFUNCTYPE(c_int, c_void_p, c_int64, c_int64, c_double)


class Training(ctypes.Structure):
    _fields_ = [
        ("columns", POINTER(Column)),
        ("column_count", c_size_t),
        ("cells", c_size_t),
        ("path", c_char_p),
        ("image", POINTER(Image)),
        ("cell_types", c_char_p),
        ("settings", c_char_p),
        ("out", c_char_p),
        ("force", c_int),
        ("resume", c_int),
        ("threads", c_int),
        ("progress", Callback),
        ("user", c_void_p),
    ]


Handle = c_size_t


class Measuring(ctypes.Structure):
    _fields_ = [
        ("model", Handle),
        ("nuclei", POINTER(Image)),
        ("grow", c_double),
        ("threads", c_int),
        ("progress", Callback),
        ("user", c_void_p),
    ]


class Measurements(ctypes.Structure):
    _fields_ = [
        ("cells", c_size_t),
        ("feature_count", c_size_t),
        ("features", POINTER(c_char_p)),
        ("ids", POINTER(c_int64)),
        ("x", POINTER(c_float)),
        ("y", POINTER(c_float)),
        ("values", POINTER(c_float)),
    ]


class NamedTable(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("columns", POINTER(Column)), ("column_count", c_size_t), ("rows", c_size_t)]


class StudyRequest(ctypes.Structure):
    _fields_ = [
        ("options", c_char_p),
        ("tables", POINTER(NamedTable)),
        ("table_count", c_size_t),
        ("threads", c_int),
        ("progress", Callback),
        ("user", c_void_p),
    ]


class Comparison(ctypes.Structure):
    _fields_ = [
        ("design", c_char_p),
        ("notes", POINTER(c_char_p)),
        ("note_count", c_size_t),
        ("tables", POINTER(NamedTable)),
        ("table_count", c_size_t),
    ]


# The result and the arguments of each call that can fail. Two more arguments take its message.
FALLIBLE: dict[str, list[type]] = {
    "open": [Handle, c_char_p],
    "train_with": [Handle, POINTER(Training), POINTER(c_char_p), c_size_t],
    "encode": [c_int, Handle, c_void_p, c_size_t, c_void_p],
    "name": [c_int, Handle, c_void_p, c_size_t, c_void_p, c_void_p],
    "name_table": [c_int, Handle, POINTER(Training), c_int, c_void_p, c_void_p],
    "confident_types": [c_int, Handle, c_void_p, c_size_t, c_void_p, c_void_p],
    "probabilities": [c_int, Handle, c_void_p, c_size_t, c_void_p, c_size_t],
    "novelty": [c_int, Handle, c_void_p, c_size_t, c_void_p],
    "name_image": [c_int, Handle, POINTER(Image), c_int, Callback, c_void_p, POINTER(POINTER(Cell)), POINTER(c_size_t)],
    "measure": [POINTER(Measurements), POINTER(Image), POINTER(Measuring)],
    "compare": [POINTER(Comparison), POINTER(StudyRequest)],
    "channels": [POINTER(c_char_p), c_char_p],
    "simulate": [POINTER(Simulation), ctypes.c_uint64],
    "colours": [c_int, c_void_p, c_size_t, c_void_p],
    "check_scale": [c_int, Handle, c_void_p, c_size_t],
    "correct": [c_int, Handle, c_void_p, c_size_t, c_void_p],
    "roles": [c_int, POINTER(c_char_p), c_size_t, c_void_p],
    "match": [c_int, Handle, POINTER(c_char_p), c_size_t, c_void_p],
    "set_threads": [c_int, Handle, c_int],
    "save": [c_int, Handle, c_char_p, c_int],
    "export": [c_int, Handle, c_char_p, c_char_p],
}


@functools.cache
def _load() -> tuple[ctypes.CDLL, int]:
    loaded = ctypes.CDLL(str(Path(__file__).with_name("escell.dynamic")))
    for name, (result, *arguments) in FALLIBLE.items():
        function = getattr(loaded, "escell_" + name)
        function.restype, function.argtypes = result, [*arguments, c_char_p, c_size_t]
    loaded.escell_close.restype, loaded.escell_close.argtypes = None, [Handle]
    loaded.escell_free.restype, loaded.escell_free.argtypes = None, [POINTER(Cell)]
    loaded.escell_release.restype, loaded.escell_release.argtypes = None, [c_void_p]
    loaded.escell_describe.restype, loaded.escell_describe.argtypes = c_char_p, [Handle]
    return loaded, os.getpid()


def library() -> ctypes.CDLL:
    """Load the library on first use. Its threads do not survive a fork, so a call in such a child would hang."""
    loaded, process = _load()
    if process != os.getpid():
        raise RuntimeError('escell cannot run in a forked child; use multiprocessing.get_context("spawn")')
    return loaded


def close(handle: int) -> None:
    loaded, process = _load()
    if process == os.getpid():
        loaded.escell_close(handle)


def call(name: str, *arguments: object) -> Any:  # noqa: ANN401
    message = ctypes.create_string_buffer(4096)
    result = getattr(library(), "escell_" + name)(*arguments, message, len(message))
    if message.value:
        # These settings are arguments here.
        text = re.sub(r"`table\.(label|group|features|ignore)`", r"`\1`", message.value.decode())
        raise Error(text.replace("`from`", "`from_run`").replace("`weight`", "`sample_weight`"))
    return result


def path(name: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(name)
    if b"\0" in encoded:  # C would end the name there.
        raise Error(f"{name!r} is not a file's name")
    return encoded


def strings(values: Iterable[object]) -> "ctypes.Array[c_char_p]":
    encoded = [str(value).encode() for value in values]
    return (c_char_p * len(encoded))(*encoded)
