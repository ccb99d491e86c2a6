"""The rows that time whole commands on tables, from start to exit."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from .race import Race, Side
from .stock import Cells, Row, Stock, identical

SMALL, LARGE = Cells(5000), Cells(1_000_000)
FIND = "triplets find type0 touches type1 TABLE --label label --out OUT.matches.csv"
ANALOGY = "triplets analogy TABLE --label label --force --out OUT.analogy"
CELLS = "triplets cells TABLE --label label --out OUT.csv"
SWEEP = 'tables = ["{}"]\nseeds = [0, 1]\n[settings]\ntable.label = "label"\n[search]\ntraining.rate = [0.003, 0.01]\n'


def training(stock: Stock, cells: Cells, name: str, cores: int) -> Side:
    run, steps = stock.out(f"run-{name}"), ["--steps", "10"] if stock.toy else []
    command: list[str | Path] = [stock.escell(), "train", stock.table(stock.cells(cells)), "--label", "label", *steps]
    return stock.command(name, [*command, "--force", "--out", run], run / "sender.onnx", cores)


def train(cells: Cells, stock: Stock) -> Race:
    return Race(training(stock, cells, "escell", 2), [training(stock, cells, "one core", 1)], identical)


def alone(words: str, cells: Cells, stock: Stock) -> Race:
    files = {
        "RUN": lambda: stock.run(cells),
        "TABLE": lambda: stock.table(stock.cells(cells)),
        "PLUGIN": lambda: stock.go("examples/plugin-sender"),
    }
    return stock.spelled(words, files)


def sweep(stock: Stock) -> Race:
    table = stock.table(stock.cells(SMALL))
    plan = stock.product("sweep.toml", lambda to: to.write_text(SWEEP.format(table)))
    # A sweep does only what is missing, so each round starts by removing the last one's.
    out = stock.out("sweep")
    ours = stock.command("escell", [stock.escell(), "sweep", plan, "--out", out], stock.out("nothing"), removed=[out])
    return replace(stock.alone(), ours=ours)


ROWS = [
    Row("train", "`train`, 5,000 cells", partial(train, SMALL)),
    Row("train-7", "The same, 7 features, 3 classes", partial(train, Cells(5000, 7, 3))),
    Row("train-700", "The same, 700 features, 60 classes", partial(train, Cells(5000, 700, 60)), 1.7),
    Row("train-large", "`train`, 5 million cells", partial(train, Cells(5_000_000)), 1.7),
    Row("eval", "`eval`, 5,000 cells", partial(alone, "eval RUN TABLE", SMALL)),
    Row("eval-large", "The same, a million", partial(alone, "eval RUN TABLE", LARGE)),
    Row("inspect", "`inspect`, 5,000 cells", partial(alone, "inspect TABLE", SMALL)),
    Row("inspect-large", "The same, a million", partial(alone, "inspect TABLE", LARGE)),
    Row("agree", "`agree`, 5,000 cells", partial(alone, "agree RUN RUN TABLE", SMALL)),
    Row("agree-large", "The same, a million", partial(alone, "agree RUN RUN TABLE", LARGE)),
    Row("export", "`export` for OpenCV", partial(alone, "export RUN --target opencv --out OUT.onnx", SMALL)),
    Row("report", "`report`", partial(alone, "report RUN", SMALL)),
    Row("report-700", "The same, 700 features, 60 classes", partial(alone, "report RUN", Cells(5000, 700, 60))),
    Row("cells", "`triplets cells`, 5,000 cells", partial(alone, CELLS, SMALL)),
    Row("cells-large", "The same, 30,000", partial(alone, CELLS, Cells(30_000))),
    Row("find", "`triplets find`, 5,000 cells", partial(alone, FIND, SMALL)),
    Row("find-large", "The same, a million", partial(alone, FIND, LARGE)),
    Row("analogy", "`triplets analogy`, 5,000 cells", partial(alone, ANALOGY, SMALL)),
    Row("sweep", "`sweep`, 4 trials on 5,000 cells", sweep),
    Row("plugin-check", "`plugin check`", partial(alone, "plugin check PLUGIN", SMALL)),
    Row("demo", "`demo`", partial(alone, "demo --force --out OUT.demo", SMALL)),
    Row("list", "`list`", partial(alone, "list", SMALL)),
]
