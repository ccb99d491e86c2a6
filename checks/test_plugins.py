"""Plugins as their authors meet them: the scaffold, the Go examples, and a sender written in Python."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import grpc
import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent


def go(*args, cwd):
    done = subprocess.run(["go", *map(str, args)], cwd=cwd, env={**os.environ, "GOPROXY": "off"}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def record(run):
    return json.loads((run / "run.json").read_text())


def test_scaffold_trains_and_is_not_needed_afterwards(escell, lung, tmp_path):
    module, run = tmp_path / "my plugin", tmp_path / "run"
    escell("plugin", "new", module, "--sdk", ROOT)
    source = (module / "sender.go").read_text()
    (module / "sender.go").write_text(source.replace("graph.Relu(", "graph.Tanh("))
    go("build", cwd=module)
    plugin = module / "my-plugin"

    parts = json.loads(escell("list", "--plugin", plugin, "--json"))["parts"]
    assert [p["kind"] for p in parts if p.get("plugin") == "my-plugin"] == ["sender", "receiver", "game"]
    assert escell("plugin", "check", plugin).count("  ok  ") == 15
    escell("train", lung, "--label", "Phenotype", "--plugin", plugin, "--sender", "custom", "--out", run)
    assert record(run)["plugins"] == [{"name": "my-plugin", "sha256": hashlib.sha256(plugin.read_bytes()).hexdigest()}]
    assert record(run)["metrics"]["balanced_accuracy"] > 0.85

    shutil.rmtree(module)
    escell("encode", run, lung, "--out", tmp_path / "symbols.csv")
    assert pd.read_csv(tmp_path / "symbols.csv").symbol.equals(pd.read_csv(run / "symbols.csv").symbol)
    assert json.loads(escell("eval", run, lung, "--json"))["identification"] > 0.9
    escell("export", run, "--out", tmp_path / "sender.onnx")


def test_a_sweep_repeats_only_the_trials_of_a_changed_plugin(escell, lung, tmp_path):
    plugin, file = tmp_path / "plugin-game", tmp_path / "sweep.toml"
    go("build", "-o", plugin, "./examples/plugin-game", cwd=ROOT)
    file.write_text(
        f"tables = ['{lung}']\nseeds = [0]\n[settings]\ntable.label = 'Phenotype'\ntraining.steps = 20\n"
        "[search]\ngame = ['families', 'blurred']"
    )

    def trials():
        assert "failed" not in escell("sweep", file, "--plugin", plugin, "--plugin-timeout=1m", "--out", tmp_path)
        return len(list(tmp_path.glob("trials/*/run.json")))

    assert trials() == 2
    plugin.touch()
    assert trials() == 2
    plugin.write_bytes(plugin.read_bytes() + b"\0")
    assert trials() == 3


def test_go_examples_play_together(escell, lung, tmp_path):
    folder = tmp_path / "config" / "escell" / "plugins"
    go("build", "-o", tmp_path / "game", "./examples/plugin-game", cwd=ROOT)
    go("build", "-o", folder / "sender", "./examples/plugin-sender", cwd=ROOT)
    parts = ["--plugin", tmp_path / "game", "--game", "blurred", "--sender", "nearest", "--receiver", "dot"]
    environment = {**os.environ, "XDG_CONFIG_HOME": str(tmp_path / "config")}
    escell("train", lung, "--label", "Phenotype", *parts, "--out", tmp_path / "run", env=environment)
    assert [p["name"] for p in record(tmp_path / "run")["plugins"]] == ["sender", "game"]
    assert record(tmp_path / "run")["metrics"]["identification"] > 0.6


@pytest.fixture(scope="module")
def python_plugin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT / 'plugins'}"]
    subprocess.run([*protoc, "--python_out=.", "--grpc_python_out=.", "escell.proto"], cwd=folder, check=True)
    return shutil.copy(ROOT / "examples" / "plugin-python" / "sender.py", folder)


def test_python_sender_ends_on_the_weights_of_its_go_twin(escell, lung, python_plugin, tmp_path):
    train = ["train", lung, "--label", "Phenotype", "--steps", 200]
    python = ["--plugin", python_plugin, "--sender", "python", "--set", "sender.hidden=24"]
    escell(*train, *python, "--out", tmp_path / "py")
    escell(
        *train, "--sender", "dense", "--set", "sender.hidden=[24]", "--set", "sender.noise=0", "--out", tmp_path / "go"
    )
    ours, theirs = (pd.read_csv(tmp_path / name / "symbols.csv") for name in ("py", "go"))
    assert ours.equals(theirs)
    assert ours.symbol.nunique() >= 5


def test_a_plugin_answers_only_its_host(python_plugin, tmp_path):
    """A client that trusts the plugin's certificate, but lacks the host's key, is turned away."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    sys.path.insert(0, str(Path(python_plugin).parent))
    try:
        import sender
    finally:
        sys.path.pop(0)
    key = sender.ec.generate_private_key(sender.ec.SECP256R1())
    host = sender.self_signed(key).public_bytes(Encoding.PEM)
    private = key.private_bytes(Encoding.PEM, sender.PrivateFormat.PKCS8, sender.NoEncryption())
    env = {"ESCELL_PLUGIN": "serve", "PLUGIN_CLIENT_CERT": host.decode(), "PLUGIN_UNIX_SOCKET_DIR": str(tmp_path)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, python_plugin], env=env, text=True, **pipes) as plugin:
        *_, socket, _, der = plugin.stdout.readline().strip().split("|")
        trusted = x509.load_der_x509_certificate(sender.base64.b64decode(der + "==")).public_bytes(Encoding.PEM)

        def describe(*identity):
            credentials = grpc.ssl_channel_credentials(trusted, *identity)
            options = [("grpc.ssl_target_name_override", "localhost")]
            with grpc.secure_channel(f"unix:{socket}", credentials, options) as channel:
                return sender.rpc.PluginStub(channel).Describe(sender.pb.DescribeRequest(), timeout=10)

        assert describe(private, host).parts[0].name == "python"
        with pytest.raises(grpc.RpcError):
            describe()
    assert plugin.returncode == 0  # It left when its input ended.


def test_a_plugins_nan_names_its_line(escell, lung, tmp_path):
    module = tmp_path / "mine"
    escell("plugin", "new", module, "--sdk", ROOT)
    source = (module / "sender.go").read_text().replace("graph.Relu(", "graph.Log(")
    (module / "sender.go").write_text(source)
    go("build", cwd=module)
    line = source[: source.index("graph.Log(")].count("\n") + 1
    with pytest.raises(
        AssertionError, match=rf'mine/sender.go:{line}: Log\(.*\) after the layer "sender/hidden" gives NaN'
    ):
        escell("train", lung, "--plugin", module / "mine", "--sender", "custom", "--out", tmp_path / "run")


def test_state_and_gorgonia_agents_cross_the_protocol(escell, lung, tmp_path):
    go("build", "-o", f"{tmp_path}/", "./examples/plugin-vq", "./examples/plugin-gorgonia", cwd=ROOT)
    parts = ["--plugin", tmp_path / "plugin-vq", "--plugin", tmp_path / "plugin-gorgonia", "--sender", "vq"]
    game = ["--receiver", "gorgonia", "--preset", "paper-target", "--steps", 1000]
    escell("train", lung, "--label", "Phenotype", *parts, *game, "--out", tmp_path / "run")
    assert record(tmp_path / "run")["metrics"]["identification"] > 0.8
    assert record(tmp_path / "run")["figures"]["sender/commitment"] > 0
    assert "sender/commitment" in (tmp_path / "run" / "report.html").read_text()


def test_the_language_of_guess_number_carries_only_the_hidden_bits(escell, tmp_path):
    go("build", "-o", f"{tmp_path}/", "./examples/guess-number", cwd=ROOT)
    sweep = (ROOT / "examples/guess-number/sweep.toml").read_text().replace("1, 2, 3, 4, 5", "1")
    sweep = sweep.replace("0, 2, 4, 6, 8", "2, 4").replace("[search]", "records.lines = true\n[search]")
    (tmp_path / "sweep.toml").write_text(sweep)
    escell("sweep", tmp_path / "sweep.toml", "--plugin", tmp_path / "guess-number", "--out", tmp_path / "sweep")
    trials = pd.read_csv(tmp_path / "sweep" / "trials.csv")
    assert list(trials.training_entropy) == pytest.approx(list(trials["game.hidden"]), abs=0.5)
    assert trials["training_game/accuracy"].min() > 0.95
    run = tmp_path / "sweep" / trials.run[0]
    assert record(run)["cells"] == {"training": 256, "validation": 0, "test": 0}
    lines = pd.read_json(run / "records.jsonl", lines=True)
    assert lines["game/accuracy"].iloc[-1] == pytest.approx(trials["training_game/accuracy"][0])
