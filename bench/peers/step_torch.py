"""Train escell's graph in PyTorch with its fused Adam, eagerly or through torch.compile."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from .serve import Array, request, serve
from .training import FIRST_STEPS, Node, Training, axis_of, common_ops, summary, uniform


def gather(node: Node, x: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
    return x.index_select(axis_of(node), index.reshape(-1)).reshape(node["Shape"])


OPS: dict[str, Callable[..., Any]] = common_ops(torch) | {
    "Relu": lambda _, x: x.relu(),
    "Sigmoid": lambda _, x: x.sigmoid(),
    "Softmax": lambda node, x: x.softmax(axis_of(node)),
    "LogSoftmax": lambda node, x: x.log_softmax(axis_of(node)),
    "Cast": lambda node, x: x.to({"float": torch.float32, "index": torch.int64, "bool": torch.bool}[node["Type"]]),
    "Transpose": lambda node, x: x.permute(node["Attrs"]["perm"]),
    "Gather": gather,
    "Conv": lambda node, x, weights, bias: torch.conv2d(
        x.contiguous(memory_format=torch.channels_last),
        weights,
        bias,
        node["Attrs"]["strides"],
        node["Attrs"]["pads"][:2],
    ),
    "MaxPool": lambda node, x: torch.max_pool2d(x, node["Attrs"]["kernel_shape"]),
    "AveragePool": lambda node, x: torch.nn.functional.avg_pool2d(x, node["Attrs"]["kernel_shape"]),
    "GatherElements": lambda node, x, index: x.gather(axis_of(node), index.long()),
    "StopGradient": lambda _, x: x.detach(),
}
QUANTILES: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "Uniform": lambda u: u,
    "Normal": lambda u: 2**0.5 * torch.erfinv(2 * u - 1),
    "Gumbel": lambda u: -(-u.log()).log(),
}


def main() -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    t = Training(request()["Graph"])
    items, constants = torch.tensor(t.items), {place: torch.tensor(values) for place, values in t.constants.items()}
    drawn = {place: torch.tensor(rows).long() for place, rows in t.drawn.items()}
    weights = {place: torch.tensor(values, requires_grad=True) for place, values in t.weights.items()}
    decays = {t.decay(w) for w in weights.values()}

    def loss_of(leaves: dict[int, torch.Tensor]) -> torch.Tensor:
        return t.loss(OPS, constants | weights | leaves)

    forward = torch.compile(loss_of, fullgraph=True, options={"cpp_wrapper": True}) if request()["Compile"] else loss_of

    def same_noise(place: int, step: int) -> torch.Tensor:
        node = t.nodes[place]
        return QUANTILES[node["Op"]](torch.tensor(uniform(np, t.keys[place][step], node["Shape"])))

    def own_noise(place: int, _: int) -> torch.Tensor:
        op, shape = t.nodes[place]["Op"], t.nodes[place]["Shape"]
        return torch.randn(shape) if op == "Normal" else QUANTILES[op](torch.rand(shape).clamp_(min=1e-10))

    def train(steps: int, noise: Callable[[int, int], torch.Tensor]) -> Array:
        torch.manual_seed(0)
        for place, w in weights.items():
            w.data.copy_(torch.from_numpy(t.weights[place]))
        groups = [{"params": [w for w in weights.values() if t.decay(w) == d], "weight_decay": d} for d in decays]
        adam, losses = torch.optim.AdamW(groups, fused=True), np.empty(steps)
        for step in range(steps):
            leaves = {place: t.fed(torch, items, place, rows[step]) for place, rows in drawn.items()}
            loss = forward(leaves | {place: noise(place, step) for place in t.keys})
            adam.zero_grad()
            loss.backward()
            if t.settings["clip"]:
                torch.nn.utils.clip_grad_norm_(weights.values(), t.settings["clip"], foreach=True)
            for group in adam.param_groups:
                group["lr"] = float(t.rates[step])
            adam.step()
            losses[step] = loss.item()
        return losses

    # The first steps are checked on escell's noise. The timed ones use PyTorch's own, which is faster here.
    first = train(FIRST_STEPS, same_noise)
    serve(lambda: train(t.steps, own_noise), lambda losses: summary(first, losses))


if __name__ == "__main__":
    main()
