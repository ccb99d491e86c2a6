"""Time escell's peers for triplet completion on one thread.

    python triplets_torch.py lean|pykeen FOLDER EPOCHS   train, and print the test rank after each epoch
    python triplets_torch.py ESCELL FOLDER EPOCHS        the same for escell

FOLDER holds train.tsv, valid.tsv and test.tsv. Both peers train ComplEx of rank 100 with reciprocal relations,
cross-entropy over all entities and Adagrad. Seconds are CPU time, without imports, reading or evaluation.
escell trains anew for each number of epochs, as its rate falls to the end. Its seconds are by the clock, so it needs
a quiet machine, and they include compiling the graph, one validation and the weighing of the votes.
Needs torch, and pykeen for that peer.
"""

import functools
import importlib
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch

RANK, BATCH, RATE, PENALTY = 100, 256, 0.1, 0.01
Scorer = Callable[[torch.Tensor], torch.Tensor]


class Graph:
    """The three splits as rows of (first, relation, answer), with each triplet read both ways."""

    def __init__(self, folder: Path) -> None:
        splits = {
            name: [line.split("\t") for line in (folder / f"{name}.tsv").read_text().splitlines()]
            for name in ("train", "valid", "test")
        }
        rows = [row for split in splits.values() for row in split]
        entities = {name: i for i, name in enumerate(sorted({row[c] for row in rows for c in (0, 2)}))}
        relations = {name: i for i, name in enumerate(sorted({row[1] for row in rows}))}
        self.entities, self.relations = len(entities), 2 * len(relations)
        self.splits: dict[str, torch.Tensor] = {}
        for name, split in splits.items():
            forward = torch.tensor([[entities[s], relations[p], entities[o]] for s, p, o in split])
            self.splits[name] = torch.cat([forward, forward.flip(1) + torch.tensor([0, len(relations), 0])])
        self.known = torch.zeros(self.entities, self.relations, self.entities, dtype=torch.bool)
        self.known[tuple(torch.cat(list(self.splits.values())).T)] = True

    def mrr(self, score: Scorer) -> float:
        test = self.splits["test"]
        with torch.no_grad():
            scores = score(test[:, :2])
        target = scores.gather(1, test[:, 2:])
        rivals = scores.masked_fill(self.known[test[:, 0], test[:, 1]], -torch.inf)
        return float((1 / (1 + (rivals > target).sum(1) + (rivals == target).sum(1) / 2)).mean())


def lean(graph: Graph) -> Iterator[Scorer]:
    """Yield after each epoch of ComplEx-N3, written as its authors did."""
    entities, relations = (
        (1e-3 * torch.randn(n, 2 * RANK)).requires_grad_() for n in (graph.entities, graph.relations)
    )
    optimiser = torch.optim.Adagrad([entities, relations], lr=RATE)

    def product(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
        (a, b), (c, d) = first.chunk(2, 1), second.chunk(2, 1)
        return torch.cat([a * c - b * d, a * d + b * c], 1) @ entities.T

    train = graph.splits["train"]
    while True:
        for batch in train[torch.randperm(len(train))].split(BATCH):
            factors = entities[batch[:, 0]], relations[batch[:, 1]], entities[batch[:, 2]]
            cubes = sum((x[:, :RANK] ** 2 + x[:, RANK:] ** 2).pow(1.5).sum() for x in factors)
            loss = torch.nn.functional.cross_entropy(product(*factors[:2]), batch[:, 2]) + PENALTY * cubes / len(batch)
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
        yield lambda pairs: product(entities[pairs[:, 0]], relations[pairs[:, 1]])


def pykeen(graph: Graph) -> Iterator[Scorer]:
    """Yield after each epoch of PyKEEN's ComplEx. The graph already holds the reciprocal relations."""
    triples, models, training = (
        importlib.import_module(f"pykeen.{name}") for name in ("triples", "models", "training")
    )
    factory = triples.CoreTriplesFactory.create(
        graph.splits["train"], num_entities=graph.entities, num_relations=graph.relations
    )
    small = functools.partial(torch.nn.init.normal_, std=1e-3)
    model = models.ComplEx(
        triples_factory=factory,
        embedding_dim=RANK,
        loss="crossentropy",
        random_seed=0,
        entity_initializer=small,
        relation_initializer=small,
        regularizer="powersum",
        regularizer_kwargs=dict(weight=PENALTY, p=3.0),
    )
    loop = training.LCWATrainingLoop(
        model=model,
        triples_factory=factory,
        optimizer=torch.optim.Adagrad(model.parameters(), lr=RATE),
        automatic_memory_optimization=False,
    )
    for epoch in range(1, sys.maxsize):
        loop.train(factory, num_epochs=epoch, batch_size=BATCH, continue_training=epoch > 1, use_tqdm=False)
        yield model.score_t


def train(peer: str, folder: Path, epochs: int) -> None:
    if peer == "pykeen":
        importlib.import_module("pykeen.training")
    graph, seconds = Graph(folder), 0.0
    torch.optim.Adagrad([torch.zeros(1, requires_grad=True)])  # The first optimiser imports much of torch.
    steps = dict(lean=lean, pykeen=pykeen)[peer](graph)
    for epoch in range(1, epochs + 1):
        started = time.process_time()
        score = next(steps)
        seconds += time.process_time() - started
        print(json.dumps(dict(epoch=epoch, seconds=round(seconds, 3), mrr=round(graph.mrr(score), 4))), flush=True)


def train_escell(escell: str, folder: Path, epochs: int) -> None:
    for epoch in range(1, epochs + 1):
        with tempfile.TemporaryDirectory() as scratch:
            command = [escell, "triplets", "train", f"{folder}/train.tsv", "--out", f"{scratch}/run", "--threads", "1"]
            command += ["--valid", f"{folder}/valid.tsv", "--test", f"{folder}/test.tsv"]
            command += ["--set", f"game.epochs={epoch}", "--set", "training.checks=1"]
            subprocess.run(command, check=True, capture_output=True)
            record = json.loads(Path(scratch, "run", "run.json").read_text())
        seconds, mrr = record["training_seconds"], record["metrics"]["mrr"]
        print(json.dumps(dict(epoch=epoch, seconds=round(seconds, 3), mrr=round(mrr, 4))), flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    run = train if sys.argv[1] in ("lean", "pykeen") else train_escell
    run(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
