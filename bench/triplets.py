"""The rows that time knowledge triplets."""

import json
from functools import partial
from pathlib import Path

import numpy as np

from .peers.serve import Array
from .race import Race
from .stock import Row, Stock, call, python

SMALL, LARGE = 200, 2000


def same_mrr(ours: Path, theirs: Path) -> None:
    np.testing.assert_allclose(np.fromfile(ours), np.fromfile(theirs), rtol=1e-3)


def rank(entities: int, triplets: int, calls: int, stock: Stock) -> Race:
    """Race on a ring, in which each entity is "next" to the one after it."""
    count = stock.size(entities, 300)

    def train(to: Path) -> None:
        ring, valid = stock.out("ring.tsv"), stock.out("valid.tsv")
        ring.write_text("".join(f"{i}\tnext\t{(i + 1) % count}\n" for i in range(count)))
        valid.write_text("0\tnext\t0\n")
        flags = ["--set", "dimension=256", "--set", "votes=false", "--steps", "1", "--force"]
        call(stock.escell(), "triplets", "train", ring, "--valid", valid, *flags, "--out", to)

    run = stock.product(f"run-ring-{count}", train)
    vectors = stock.product(f"ring-{count}.f32", lambda to: ring_vectors(run, count).tofile(to))
    request = {"Shape": [count, stock.size(triplets, 100), calls], "Run": str(run), "Graph": str(vectors)}
    return Race(stock.worker("rank", request), [stock.serving("PyTorch", python("rank"), request)], same_mrr, calls)


def ring_vectors(run: Path, count: int) -> Array:
    """Return the vector of each entity in the ring's order, and then the relation's."""
    import onnxruntime

    sender = onnxruntime.InferenceSession(run / "sender.onnx")
    names = json.loads(sender.get_modelmeta().custom_metadata_map["escell.vocabulary"])["entities"]
    asked = np.ones((count + 1, 3, 1), np.int64)
    asked[:, 0, 0] = 2 + np.append(np.argsort([int(name) for name in names]), count)
    return np.asarray(sender.run(None, {"triplet": asked})[0][:, :256])


def graph(stock: Stock, entities: int, seed: int, each: int) -> Path:
    """Return triplets in which each of 12 relations links groups of ten entities to other groups."""

    def write(to: Path) -> None:
        subjects, relations, places = (
            np.random.default_rng(seed).integers([entities, 12, 10], size=(each * entities, 3)).T
        )
        objects = ((subjects // 10 + 1 + relations**2) * 10 + places) % entities
        to.write_text("".join(f"e{s}\tr{r}\te{o}\n" for s, r, o in zip(subjects, relations, objects, strict=True)))

    return stock.input(f"graph-{entities}-{seed}.tsv", write)


def alone(words: str, entities: int, stock: Stock) -> Race:
    entities = stock.size(entities, 50)
    known = graph(stock, entities, 0, 20)

    def train(to: Path) -> None:
        call(stock.escell(), "triplets", "train", known, "--set", "refit=false", "--force", "--out", to)

    files = {"KNOWN": lambda: known, "NEW": lambda: graph(stock, entities, 1, 5)}
    return stock.spelled(f"triplets {words}", files | {"RUN": lambda: stock.product(f"run-graph-{entities}", train)})


ROWS = [
    Row("rank", "Ranking 40,000 entities for 2,000 questions", partial(rank, 40_000, 1000, 1), 2),
    Row("rank-small", "The same, 1,000 entities for 1,000", partial(rank, 1000, 500, 30), 2),
    Row(
        "triplets-train",
        "`triplets train`, 4,000 triplets",
        partial(alone, "train KNOWN --force --out OUT.graph", SMALL),
    ),
    Row("triplets-train-large", "The same, 40,000", partial(alone, "train KNOWN --force --out OUT.graph", LARGE)),
    Row("triplets-eval", "`triplets eval`, 1,000 triplets", partial(alone, "eval RUN NEW", SMALL)),
    Row("triplets-eval-large", "The same, 10,000", partial(alone, "eval RUN NEW", LARGE)),
    Row("triplets-score", "`triplets score`, 1,000 triplets", partial(alone, "score RUN NEW --out OUT.tsv", SMALL)),
    Row("triplets-score-large", "The same, 10,000", partial(alone, "score RUN NEW --out OUT.tsv", LARGE)),
    Row("triplets-complete", "`triplets complete`, 200 entities", partial(alone, "complete RUN e1 r1 ?", SMALL)),
    Row("triplets-complete-large", "The same, 2,000", partial(alone, "complete RUN e1 r1 ?", LARGE)),
    Row(
        "triplets-concepts",
        "`triplets concepts`, 4,000",
        partial(alone, "concepts KNOWN --force --out OUT.concepts", SMALL),
    ),
]
