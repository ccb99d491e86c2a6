"""Ordinary PyTorch modules, for test_torch.py. A sender takes [N, F] and gives [N, S]."""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import Flatten, Linear, ReLU, Sequential, Tanh, Unflatten, functional

F, S = 28, 20


def tokens() -> nn.Module:
    """Four tokens of width 8."""
    return Sequential(Linear(F, 32), Unflatten(1, (4, 8)))


def image() -> nn.Module:
    return Sequential(Linear(F, 72), Unflatten(1, (2, 6, 6)))


def mlp() -> nn.Module:
    return Sequential(
        *(nn.BatchNorm1d(F), Linear(F, 16), nn.BatchNorm1d(16), ReLU(), nn.Dropout(0.1)),
        *(Linear(16, 16, bias=False), nn.BatchNorm1d(16, affine=False), Tanh(), Linear(16, S)),
    )


def conv1d() -> nn.Module:
    return Sequential(
        *(Unflatten(1, (1, F)), nn.Conv1d(1, 8, 3, padding="same"), ReLU(), nn.MaxPool1d(2)),
        *(nn.Conv1d(8, 8, 3, stride=2, padding=2, dilation=2, groups=2), Tanh(), nn.AvgPool1d(2, ceil_mode=True)),
        *(Flatten(), Linear(32, S)),
    )


def conv2d() -> nn.Module:
    return Sequential(
        *(image(), nn.Conv2d(2, 4, 3, padding=1, padding_mode="reflect"), nn.MaxPool2d(3, 2, ceil_mode=True)),
        *(nn.ConvTranspose2d(4, 4, 3, 2, 1, 1), nn.Dropout2d(0.1), nn.Conv2d(4, 8, (3, 2), padding=1, groups=4)),
        *(Tanh(), nn.AvgPool2d(3, 2, 1), nn.Upsample(scale_factor=2, mode="bilinear"), Flatten(), Linear(384, S)),
    )


def norms() -> nn.Module:
    return Sequential(
        *(Linear(F, 32), nn.LayerNorm(32), Tanh(), nn.LayerNorm(32), Unflatten(1, (4, 8)), nn.GroupNorm(4, 4), Tanh()),
        *(nn.InstanceNorm1d(4, affine=True), Tanh(), nn.InstanceNorm1d(4), nn.GroupNorm(2, 4), Tanh()),
        *(nn.LayerNorm([4, 8], elementwise_affine=False), Flatten(), Linear(32, S)),
    )


def rms_norm() -> nn.Module:
    return Sequential(Linear(F, 16), nn.RMSNorm(16), nn.SiLU(), nn.RMSNorm(16), Linear(16, S))


def transformer() -> nn.Module:
    layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
    return Sequential(tokens(), nn.TransformerEncoder(layer, 2), Flatten(), Linear(32, S))


class Residual(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = Sequential(image(), nn.Conv2d(2, 8, 3, padding=1), ReLU())
        self.block = Sequential(
            *(nn.Conv2d(8, 8, 3, padding=1, bias=False), nn.BatchNorm2d(8), ReLU()),
            *(nn.Conv2d(8, 8, 3, padding=1), nn.BatchNorm2d(8)),
        )
        self.head = Sequential(ReLU(), nn.AdaptiveAvgPool2d(1), Flatten(), Linear(8, S))

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        return self.head(x + self.block(x))


class Activations(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        kinds = "ReLU LeakyReLU PReLU PReLU ELU SELU CELU GELU SiLU Mish Tanh Sigmoid Softplus Softsign Hardtanh ReLU6"
        kinds += " Hardsigmoid Hardswish LogSigmoid Softshrink Tanhshrink"
        layers = [getattr(nn, kind)() for kind in kinds.split()]
        self.layers = nn.ModuleList([*layers, nn.GELU("tanh"), nn.Softmax(-1), nn.LogSoftmax(-1)])
        self.first, self.last = Linear(F, 8), Linear(8 * len(self.layers), S)

    def forward(self, x: Tensor) -> Tensor:
        x = 3 * self.first(x)
        return self.last(torch.cat([layer(x) for layer in self.layers], 1))


class Arithmetic(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first, self.last, self.gain = Linear(F, 8), Linear(63, S), nn.Parameter(torch.tensor(2.0))

    def forward(self, x: Tensor) -> Tensor:
        x = self.first(x) * torch.linspace(1, 2, 8)
        assigned = torch.zeros_like(x)
        assigned[:, :4] = functional.glu(x)
        wide = [x.sin() + x.erf(), (x.abs() + 1) ** 0.7, 2**x, x.flip(1).cumsum(1), functional.normalize(x), assigned]
        wide += [torch.where((x >= 0) & ~(x > 1), x, -x), x[:, ::2]]
        narrow = [x.std(1), x.logsumexp(1), x.topk(2).values.mean(1)]
        return self.gain * self.last(torch.cat([*wide, torch.stack(narrow, 1)], 1))


class GRU(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gru, self.last = nn.GRU(7, 16, batch_first=True), Linear(16, S)

    def forward(self, x: Tensor) -> Tensor:
        return self.last(self.gru(x.view(-1, 4, 7))[1][-1])


class LSTM(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.last = nn.LSTM(14, 8, 2, bidirectional=True), Linear(16, S)

    def forward(self, x: Tensor) -> Tensor:
        return self.last(self.lstm(x.view(x.size(0), 2, 14).transpose(0, 1))[0].mean(0))


class Embeddings(nn.Module):
    """The output layer is tied to the embedding."""

    def __init__(self) -> None:
        super().__init__()
        self.levels, self.places = nn.Embedding(6, 4), nn.Embedding(F, 4)
        self.decode, self.last = Linear(4, 6), Linear(6 * F, S)
        self.decode.weight = self.levels.weight

    def forward(self, x: Tensor) -> Tensor:
        x = self.levels((x + 3).clamp(0, 5).long()) + self.places(torch.arange(F))
        return self.last(self.decode(x).tanh().flatten(1))


class Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens, self.last = tokens(), Linear(16, S)
        self.decoder = nn.TransformerDecoder(nn.TransformerDecoderLayer(8, 2, 8, 0, "gelu", batch_first=True), 2)

    def forward(self, x: Tensor) -> Tensor:
        x = self.tokens(x)
        return self.last(self.decoder(x[:, :2], x).flatten(1))


class CausalAttention(nn.Module):
    """Its four projections start equal, and three of them read the same input."""

    def __init__(self) -> None:
        super().__init__()
        self.tokens, self.token, self.last = tokens(), nn.Parameter(torch.randn(1, 1, 8)), Linear(40, S)
        layer = Linear(8, 8)
        self.projections = nn.ModuleList(copy.deepcopy(layer) for _ in range(4))

    def forward(self, x: Tensor) -> Tensor:
        x = torch.cat([self.token.expand(x.size(0), -1, -1), self.tokens(x)], 1)
        q, k, v = (self.projections[i](x).view(-1, 5, 2, 4).transpose(1, 2) for i in range(3))
        scores = (q @ k.transpose(-2, -1) / math.sqrt(4)).masked_fill(torch.ones(5, 5).tril() == 0, -math.inf)
        mixed = (scores.softmax(-1) @ v).transpose(1, 2).reshape(-1, 5, 8)
        return self.last((x + self.projections[3](mixed)).flatten(1))


class SharedLayers(nn.Module):
    """One block is applied twice, and a copy of it once."""

    def __init__(self) -> None:
        super().__init__()
        self.tokens, self.last = tokens(), Linear(32, S)
        self.block = Sequential(Linear(8, 8), nn.LayerNorm(8), Tanh())
        self.other = copy.deepcopy(self.block)

    def forward(self, x: Tensor) -> Tensor:
        return self.last(self.other(self.block(self.block(self.tokens(x)))).flatten(1))


class Receiver(nn.Module):
    """Takes a message [N, S] and candidates [N, K, F], and gives [N, K]."""


class AttentionReceiver(Receiver):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.attention = Linear(S, 8), Linear(F, 8), nn.MultiheadAttention(8, 2, batch_first=True)

    def forward(self, message: Tensor, candidates: Tensor) -> Tensor:
        query, keys = self.query(message), self.key(candidates)
        both = torch.cat([query[:, None], keys - keys.mean(1, keepdim=True)], 1)
        return torch.einsum("nd,nkd->nk", query, keys + self.attention(both, both, both)[0][:, 1:])


class MergingReceiver(Receiver):
    """Merges rows and candidates, and parts them again."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.joint = Linear(S, 12), Sequential(Linear(24, 16), ReLU(), Linear(16, 1))
        self.key = Sequential(nn.Conv1d(1, 3, 7, 7), Tanh(), nn.BatchNorm1d(3), Flatten())

    def forward(self, message: Tensor, candidates: Tensor) -> Tensor:
        n, k, _ = candidates.shape
        keys = self.key(candidates.reshape(n * k, 1, F)).view(n, k, -1)
        query = self.query(message).unsqueeze(1).repeat(1, k, 1)
        return self.joint(torch.cat([keys, query], -1)).squeeze(-1) + (keys * query).sum(-1)


ZOO: list[Callable[[], nn.Module]] = [
    *(mlp, conv1d, conv2d, Residual, norms, rms_norm, Activations, Arithmetic, GRU, LSTM, Embeddings),
    *(transformer, Decoder, CausalAttention, SharedLayers, AttentionReceiver, MergingReceiver),
]
