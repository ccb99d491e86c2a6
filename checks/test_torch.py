"""PyTorch modules as agents, from both of its exporters."""

import hashlib
import json
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch
from torch import nn
from torch_zoo import ZOO, AttentionReceiver, CausalAttention, F, Receiver, S, mlp, rms_norm

ROOT = Path(__file__).parent.parent
STEPS = 2
BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d)
pytestmark = pytest.mark.filterwarnings("ignore")


def examples(module, n, k):
    if isinstance(module, Receiver):
        return torch.randn(n, S), torch.randn(n, k, F)
    return (torch.randn(n, F),)


def named(args):
    return dict(zip(["message", "candidates"] if len(args) == 2 else ["seen"], args, strict=True))


def write(module, path, dynamo=False, dynamic=False, rows=2):
    args = examples(module, rows, 3)
    axes = {name: {0: "n", 1: "k"} if x.dim() == 3 else {0: "n"} for name, x in named(args).items()}
    options = {"dynamic_shapes": [*axes.values()]} if dynamo else {"dynamic_axes": axes, "input_names": [*axes]}
    torch.onnx.export(module, args, path, dynamo=dynamo, **(options if dynamic else {}))
    return path


@pytest.fixture(scope="module")
def descend(tmp_path_factory):
    """Has escell take steps on the loss sum(scores * mix), and write before.onnx and after.onnx beside the file."""
    program = tmp_path_factory.mktemp("descend") / "descend"
    subprocess.run(["go", "build", "-o", program, "./export/testdata/descend"], cwd=ROOT, check=True)

    def call(path, args, mix, rate):
        job = {name: str(path.with_name(f"{name}.onnx")) for name in ("before", "after")}
        job |= {"file": str(path), "item": [F], "symbols": S, "rate": rate, "steps": STEPS}
        job |= {"rows": len(mix), "candidates": mix.size(1) * (len(args) - 1), "mix": mix.flatten().tolist()}
        job["inputs"] = {name: x.flatten().tolist() for name, x in named(args).items()}
        return subprocess.run([program], input=json.dumps(job), capture_output=True, text=True)

    return call


def descend_in_pytorch(module, args, mix):
    """Takes the same steps, without dropout. Returns the rate, at which the first step has a length of 0.1."""
    for layer in module.modules():
        layer.training = isinstance(layer, BATCH_NORMS)
    rate = None
    for _ in range(STEPS):
        module.zero_grad()
        (module(*args) * mix).sum().backward()
        rate = rate or 0.1 / float(nn.utils.get_total_norm([p.grad for p in module.parameters()]))
        torch.optim.SGD(module.parameters(), rate).step()
    module.eval()
    return rate


def fold_batch_norms(module):
    """Does what the TorchScript exporter does to an untrained batch normalisation after a convolution."""
    for layers in module.modules():
        for i in range(1, len(layers) if isinstance(layers, nn.Sequential) else 0):
            if isinstance(layers[i], BATCH_NORMS) and isinstance(layers[i - 1], (nn.Conv1d, nn.Conv2d)):
                if layers[i - 1].bias is None:
                    layers[i - 1].bias = layers[i].bias
                layers[i] = nn.Identity()


def scores(path, args):
    return onnxruntime.InferenceSession(path).run(None, {name: x.numpy() for name, x in named(args).items()})[0]


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    """Four classes of simulated cells."""
    path, random = tmp_path_factory.mktemp("simulated") / "cells.csv", np.random.default_rng(0)
    classes = np.arange(600) % 4
    values = random.normal(size=(4, F))[classes] + 0.5 * random.normal(size=(len(classes), F))
    pd.DataFrame(values).add_prefix("CD").assign(kind=np.array([*"abcd"])[classes]).to_csv(path, index=False)
    return path


@pytest.mark.parametrize("dynamic", [False, True], ids=["fixed", "dynamic"])
@pytest.mark.parametrize("dynamo", [False, True], ids=["torchscript", "default"])
@pytest.mark.parametrize("kind", ZOO, ids=lambda kind: kind.__name__)
def test_zoo(escell, descend, simulated, tmp_path, kind, dynamo, dynamic):
    """Equal outputs after equal steps mean equal gradients, with the same weights trained, tied and untied."""
    if kind is rms_norm and not dynamo:
        pytest.skip("the TorchScript exporter has no RMSNorm")
    torch.manual_seed(0)
    module = kind()
    # Half of the fixed examples have one row. With more, the default exporter stores a learned token once for each.
    single = not dynamic and (dynamo if kind is CausalAttention else (ZOO.index(kind) + dynamo) % 2 == 0)
    path = write(module, tmp_path / "net.onnx", dynamo, dynamic, rows=1 if single else 2)
    if not dynamo:
        fold_batch_norms(module)
    args, others = examples(module, 6, 5), examples(module, 7, 4)
    before, mix = module.eval()(*others).detach().numpy(), torch.randn_like(module(*args))
    done = descend(path, args, mix, descend_in_pytorch(module, args, mix))
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) == sum(parameter.numel() for parameter in module.parameters())
    change, ours = module(*others).detach().numpy() - before, scores(tmp_path / "before.onnx", others)
    np.testing.assert_allclose(ours, before, atol=1e-4 * abs(before).max())
    np.testing.assert_allclose(scores(tmp_path / "after.onnx", others) - ours, change, atol=5e-4 * abs(change).max())

    role = ["--receiver", path, "--sender", "dense"] if isinstance(module, Receiver) else ["--sender", path]
    quick = ["--steps", 150, "--threads", 1]
    for setting in ("game.batch=32", "refit=false", "replays=0", "training.checks=1"):
        quick += ["--set", setting]
    escell("train", simulated, "--label", "kind", "--symbols", S, *role, *quick, "--out", tmp_path / "run")
    metrics = json.loads((tmp_path / "run/run.json").read_text())["metrics"]
    assert metrics["accuracy"] > 0.9 and metrics["identification"] > 0.8


def test_example_learns(escell, lung, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["agents.py", str(F), "40"])
    runpy.run_path(ROOT / "examples/pytorch/agents.py", run_name="__main__")
    agents = ["--sender", tmp_path / "sender.onnx", "--receiver", "receiver.onnx"]
    escell("train", lung, "--label", "Phenotype", "--symbols", 40, "--steps", 300, "--out", "run", *agents)
    text = Path("run/run.json").read_text()
    record = json.loads(text)
    assert record["metrics"]["balanced_accuracy"] > 0.85 and record["metrics"]["identification"] > 0.85
    assert record["settings"]["sender"]["name"] == "sender.onnx" and str(tmp_path) not in text
    for file in tmp_path.glob("*.onnx*"):
        file.unlink()
    escell("export", "run", "--target", "opencv", "--out", "opencv.onnx")


def training(lung, sender, *options):
    command = [os.environ["ESCELL"], "train", lung, "--label", "Phenotype", "--symbols", str(S), "--sender", sender]
    return [*command, "--out", sender.parent / "run", *options]


def refusal(*args):
    done = subprocess.run(training(*args), capture_output=True, text=True)
    assert done.returncode == 1
    return done.stderr


def test_refusals(lung, tmp_path):
    class Odd(nn.Linear):
        def forward(self, x):
            return super().forward(x).atan().acos()

    class Centred(nn.Linear):
        def forward(self, x):
            return super().forward(x - x.mean(0))

    assert "no op Acos, Atan" in refusal(lung, write(Odd(F, S), tmp_path / "odd.onnx"))
    message = refusal(lung, write(nn.Linear(F, 7), tmp_path / "narrow.onnx"))
    assert "gives [N 7]" in message and "takes [N 28] and gives [N 20]" in message
    for rows in (1, 2):
        message = refusal(lung, write(Centred(F, S), tmp_path / "centred.onnx", rows=rows))
        assert "centred.onnx" in message and "averages over the batch" in message
    (tmp_path / "cut.onnx").write_bytes((tmp_path / "narrow.onnx").read_bytes()[:300])
    assert "cut short" in refusal(lung, tmp_path / "cut.onnx")


class ByPlace(AttentionReceiver):
    def forward(self, message, candidates):
        return super().forward(message, candidates) * torch.arange(candidates.size(1))


class InTurn(Receiver):
    def __init__(self):
        super().__init__()
        self.gru = nn.GRU(F, S, batch_first=True)

    def forward(self, message, candidates):
        return (self.gru(candidates)[1][0] * message).sum(1, keepdim=True) * candidates[..., 0]


class AcrossRows(nn.Linear):
    def forward(self, x):
        return super().forward((x @ x.T).softmax(1) @ x)


@pytest.mark.parametrize(
    "module, dynamic, reason",
    [
        (ByPlace(), False, "on their places"),
        (ByPlace(), True, "on their places"),
        (InTurn(), False, "cannot run along the rows or the candidates"),
        (AcrossRows(F, S), False, "mixes the rows"),
        (AcrossRows(F, S), True, "mixes the rows"),
    ],
)
def test_what_does_not_generalise_is_refused(descend, tmp_path, module, dynamic, reason):
    path = write(module, tmp_path / "net.onnx", dynamic=dynamic)
    args = examples(module, 2, 3)
    assert reason in descend(path, args, module(*args), 0).stderr


def test_digest_and_resume(escell, lung, tmp_path):
    path = write(mlp(), tmp_path / "net.onnx")
    subprocess.run(training(lung, path, "--steps", "20"), check=True)
    recorded = json.loads((tmp_path / "run/run.json").read_text())["settings"]["sender"]
    assert recorded == {"name": "net.onnx", "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}

    endless = ["--steps", "10000000"]
    with subprocess.Popen(training(lung, path, *endless, "--force"), stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(1.5)
        process.send_signal(signal.SIGINT)
        process.communicate()
    write(mlp(), path)
    assert "ONNX file net.onnx changed" in refusal(lung, path, *endless, "--force", "--resume")
