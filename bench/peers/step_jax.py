"""Train escell's graph in JAX, with all the steps compiled as one scan or, where that is faster, one at a time."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from .serve import Array, request, serve
from .training import TYPES, Node, Tensor, Training, axis_of, common_ops, summary, uniform

State = tuple[Any, ...]


def pick(node: Node, x: jax.Array, index: jax.Array) -> jax.Array:
    """A product with a one-hot row, whose gradient is faster than a scatter."""
    return (x * (index == jnp.arange(x.shape[-1]))).sum(-1).reshape(node["Shape"])


def convolve(node: Node, x: jax.Array, weights: jax.Array, bias: jax.Array) -> jax.Array:
    """With the channels last, which is much faster."""
    pads, layout = [(pad, pad) for pad in node["Attrs"]["pads"][:2]], ("NHWC", "OIHW", "NHWC")
    y = jax.lax.conv_general_dilated(
        x.transpose(0, 2, 3, 1), weights, node["Attrs"]["strides"], pads, None, None, layout
    )
    return (y + bias).transpose(0, 3, 1, 2)


def pool(reduce: Callable[..., jax.Array], node: Node, x: jax.Array) -> jax.Array:
    """For windows that tile the image, a reduction is faster than reduce_window."""
    n, channels, height, width = node["Shape"]
    blocks = x.transpose(0, 2, 3, 1).reshape(n, height, x.shape[2] // height, width, -1, channels)
    return reduce(blocks, (2, 4)).transpose(0, 3, 1, 2)


OPS: dict[str, Callable[..., Any]] = common_ops(jnp) | {
    "Relu": lambda _, x: jax.nn.relu(x),
    "Sigmoid": lambda _, x: jax.nn.sigmoid(x),
    "Softmax": lambda node, x: jax.nn.softmax(x, axis_of(node)),
    "LogSoftmax": lambda node, x: jax.nn.log_softmax(x, axis_of(node)),
    "Cast": lambda node, x: x.astype(TYPES[node["Type"]]),
    "Transpose": lambda node, x: x.transpose(node["Attrs"]["perm"]),
    "Gather": lambda node, x, index: jnp.take(x, index, axis_of(node), mode="clip"),
    "GatherElements": pick,
    "Conv": convolve,
    "MaxPool": partial(pool, jnp.max),
    "AveragePool": partial(pool, jnp.mean),
    "StopGradient": lambda _, x: jax.lax.stop_gradient(x),
}
QUANTILES: dict[str, Callable[[jax.Array], jax.Array]] = {
    "Uniform": lambda u: u,
    "Normal": lambda u: 2**0.5 * jax.lax.erf_inv(2 * u - 1),
    "Gumbel": lambda u: -jnp.log(-jnp.log(u)),
}


def main() -> None:
    t = Training(request()["Graph"])
    adam = optax.scale_by_adam()
    if t.settings["clip"]:
        adam = optax.chain(optax.clip_by_global_norm(t.settings["clip"]), adam)

    def step(items: Tensor, state: State, now: State) -> tuple[State, Tensor]:
        (weights, moments), (drawn, keys, rate) = state, now
        leaves = {place: jnp.asarray(values) for place, values in t.constants.items()}
        leaves |= {place: t.fed(jnp, items, place, rows) for place, rows in drawn.items()}
        for place, key in keys.items():
            leaves[place] = QUANTILES[t.nodes[place]["Op"]](uniform(jnp, key, t.nodes[place]["Shape"]))
        loss, grads = jax.value_and_grad(lambda weights: t.loss(OPS, leaves | weights))(weights)
        moves, moments = adam.update(grads, moments)
        return (jax.tree.map(lambda w, move: w - rate * (move + t.decay(w) * w), weights, moves), moments), loss

    items, start, schedule = jax.device_put((t.items, (t.weights, adam.init(t.weights)), (t.drawn, t.keys, t.rates)))
    scan, one = jax.jit(lambda items, *rest: jax.lax.scan(partial(step, items), *rest)[1]), jax.jit(step)

    def singly() -> Array:
        state, losses = start, np.empty(t.steps)
        for i in range(t.steps):
            state, losses[i] = one(items, state, jax.tree.map(itemgetter(i), (t.drawn, t.keys, t.rates)))
        return losses

    # Convolutions run slower inside a scan.
    convolves = any(node["Op"] == "Conv" for node in t.nodes)
    serve(singly if convolves else lambda: np.asarray(scan(items, start, schedule)), lambda x: summary(x, x))


if __name__ == "__main__":
    main()
