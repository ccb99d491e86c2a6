"""A training as the worker describes it: the graph of the loss, the first weights, the episodes and the noise."""

import json
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from .serve import Array

Node = dict[str, Any]
# An array of whichever library runs the graph.
type Tensor = Any
NOISES = ("Uniform", "Normal", "Gumbel")
FIRST_STEPS, TENTHS = 4, 10
TYPES = {"float": "float32", "index": "int32", "bool": "bool"}


class Training:
    def __init__(self, path: str) -> None:
        described, numbers = json.loads(Path(path).read_text()), np.fromfile(path + ".f32", np.float32)

        def array(run: dict[str, int]) -> Array:
            return numbers[run["From"] : run["To"]]

        self.nodes: list[Node] = described["Nodes"]
        self.settings: dict[str, Any] = described["Training"]
        self.steps: int = self.settings["steps"]
        # An image's channels go last, where both libraries want them.
        items = array(described["Items"]).reshape(-1, *described["Item"])
        self.items = np.ascontiguousarray(np.moveaxis(items, 1, -1))
        # Each of these is by the node's place.
        self.weights: dict[int, Array] = {}
        self.constants: dict[int, Array] = {}
        self.drawn: dict[int, Array] = {}
        self.keys: dict[int, Array] = {}
        for place, node in enumerate(self.nodes):
            size = math.prod(node["Shape"])
            if node["Op"] in ("Const", "Param"):
                values = array(node["Data"]).reshape(node["Shape"]).astype(TYPES[node["Type"]])
                (self.weights if node["Op"] == "Param" else self.constants)[place] = values
            elif node["Op"] == "Input":
                kind, name = node["Name"].split(":")
                rows = array(described["Rows"][name]).astype(np.int32)
                each = size // self.items[0].size if kind == "items" else size
                rows = rows[: self.steps * each].reshape(self.steps, each)
                self.drawn[place] = array(described["Labels"]).astype(np.int32)[rows] if kind == "labels" else rows
            elif node["Op"] in NOISES:
                self.keys[place] = noise_keys(self.steps, node["Stream"])
        cosine = (1 + np.cos(np.pi * np.arange(self.steps) / self.steps)) / 2
        self.rates = (self.settings["rate"] * cosine).astype(np.float32)

    def decay(self, weight: Tensor) -> float:
        return float(self.settings["decay"]) if weight.ndim > 1 and self.settings["optimizer"] == "adamw" else 0.0

    def loss(self, ops: Mapping[str, Callable[..., Any]], leaves: dict[int, Any]) -> Tensor:
        """Compute the graph with a library's ops, each of which takes the node and then its inputs."""
        values = dict(leaves)
        for place, node in enumerate(self.nodes):
            if place not in values:
                values[place] = ops[node["Op"]](node, *[values[i] for i in node["In"]])
        return values[len(self.nodes) - 1]

    def fed(self, xp: ModuleType, items: Tensor, place: int, drawn: Tensor) -> Tensor:
        node = self.nodes[place]
        return (xp.moveaxis(items[drawn], -1, 1) if node["Name"].startswith("items:") else drawn).reshape(node["Shape"])


def summary(first: Array, losses: Array) -> Array:
    return np.concatenate([first[:FIRST_STEPS], losses.reshape(TENTHS, -1).mean(1)]).astype(np.float64)


def split_mix(state: Array) -> Array:
    state = state + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


def noise_keys(steps: int, stream: int) -> Array:
    """Return two words for each step of one node's noise, as escell derives them from the seed 0."""
    by_step = split_mix(split_mix(np.array([0x6E6F6973 << 32], np.uint64)) + np.arange(steps, dtype=np.uint64))
    keys = split_mix(split_mix(split_mix(by_step) + np.uint64(stream << 32)))
    return keys.view(np.uint32).reshape(steps, 2)


def uniform(xp: ModuleType, keys: Tensor, shape: list[int]) -> Tensor:
    """Return escell's uniform noise, in NumPy or JAX. This hash is cheaper than any of JAX's own generators."""
    size, word = math.prod(shape), np.uint32
    h = keys[:1] + xp.arange(size, dtype=word) * word(0x9E3779B9)
    h = (h ^ h >> 16) * word(0x21F0AAAD) + keys[1:]
    h = (h ^ h >> 15) * word(0x735A2D97)
    return ((((h ^ h >> 15) >> 9).astype(np.float32) + 0.5) * 2.0**-23).reshape(shape)


def common_ops(xp: ModuleType) -> dict[str, Callable[..., Any]]:
    """Return the ops that jax.numpy and torch spell alike."""

    def plain(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda _, *inputs: function(*inputs)

    def matmul(node: Node, a: Tensor, b: Tensor) -> Tensor:
        if a.ndim == 3 and a.shape[0] == 1 and b.shape[-1] == 1:  # every row has the same candidates
            return (b[..., 0] @ a[0].T).reshape(node["Shape"])
        return a @ b

    def cut(node: Node, x: Tensor) -> Tensor:
        axis = node["Attrs"]["axes"][0] % x.ndim
        return x[(slice(None),) * axis + (slice(node["Attrs"]["starts"][0], node["Attrs"]["ends"][0]),)]

    def reduce(function: Callable[..., Any]) -> Callable[..., Any]:
        return lambda node, x: function(x, tuple(node["Attrs"]["axes"] or range(x.ndim))).reshape(node["Shape"])

    names = {op: op.lower() for op in ("Abs", "Sqrt", "Exp", "Log", "Tanh", "Add", "Less", "Where")}
    names |= {"Neg": "negative", "Sub": "subtract", "Mul": "multiply", "Div": "divide", "Max": "maximum"}
    return {op: plain(getattr(xp, name)) for op, name in names.items()} | {
        "Equal": lambda _, a, b: a == b,
        "MatMul": matmul,
        "Slice": cut,
        "ReduceSum": reduce(xp.sum),
        "ReduceMax": reduce(xp.amax),
        "ArgMax": lambda node, x: xp.argmax(x, axis_of(node)).reshape(node["Shape"]),
        "Reshape": lambda node, x: x.reshape(node["Shape"]),
        "Expand": lambda node, x: xp.broadcast_to(x, node["Shape"]),
        "Concat": lambda node, *inputs: xp.concatenate(inputs, axis_of(node)),
    }


def axis_of(node: Node) -> int:
    return int(node["Attrs"]["axis"][0])
