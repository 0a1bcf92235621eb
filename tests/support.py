"""Helpers that the tests share."""

import csv
import io
import json
import math
import random
import sys
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

import rulecover
from rulecover.cli.main import main
from rulecover.reading.locating import RereadableFile

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests" / "fixtures"
FAULTS = FIXTURES / "faults"
LOANS = ROOT / "datasets" / "loans.csv"
LENSES = ROOT / "datasets" / "contact-lenses.arff"
TENNIS = ROOT / "datasets" / "play-tennis.csv"
PROGRAM = [sys.executable, "-m", "rulecover"]

HOSTILE = [
    "two words", 'say "hi"', "it's", "a,b", "# not a comment", "AND", "is", "007", "7", "café",
    "line\nbreak", "[red]x[/red]", "back\\slash", "ends\\", "'); DROP TABLE data; --", "=1+1",
    "<script>window.hacked=1</script>", "{{ 7*7 }}", "\x1b[31mred", "`tick`", "a|b", "小", "%s",
    '"""', "<=", "${HOME}", "ÉCOLE", "tab\there", "end", "ELSE",
]  # fmt: skip


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status in (0, 1), self.err
        return json.loads(self.out)

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out, newline="")))

    def refused(self, *phrases):
        assert self.status == 2, self
        assert 1 <= len(self.err.splitlines()) <= 2, self.err
        assert all(phrase in self.err for phrase in phrases), self.err
        return True


def cli(*arguments, stdin=b""):
    data = stdin.encode() if isinstance(stdin, str) else stdin
    streams = [io.TextIOWrapper(io.BytesIO(content)) for content in (data, b"", b"")]
    with patch.multiple(sys, stdin=streams[0], stdout=streams[1], stderr=streams[2]):
        status = main([str(argument) for argument in arguments])
    for stream in streams[1:]:
        stream.flush()
    return Result(status, *(stream.buffer.getvalue().decode() for stream in streams[1:]))


def in_memory(content):
    return RereadableFile(
        io.BytesIO(content.encode() if isinstance(content, str) else content), "table", 0
    )


def fit(data, **options):
    """Learn without the held-out figures, which take most of the time."""
    return rulecover.learn(data, validate=False, **options)


def read(content, **options):
    return rulecover.read(in_memory(content), **options)


def cells(column):
    """A column as plain values, with None for a gap."""
    if column.kind == "nominal":
        return [None if code < 0 else column.labels[code] for code in column.cells.tolist()]
    return [None if math.isnan(value) else value for value in column.cells.tolist()]


def contents(table):
    return {column.name: (column.kind, cells(column)) for column in table.columns}


def as_csv(header, rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return text.getvalue()


def texts(model):
    return [str(rule) for rule in model.with_default]


def noisy_csv(size, seed=1, noise=0.1):
    """Three classes set by a few rules over labels, numbers and gaps."""
    draw = random.Random(seed)
    rows = []
    for _ in range(size):
        colour, shape = draw.choice(["red", "green", "blue", "grey"]), draw.choice(["box", "ball"])
        width = None if draw.random() < 0.1 else round(draw.uniform(0, 10), 2)
        depth = draw.randrange(20)
        if width is None or (colour == "red" and width > 6):
            label = "high"
        else:
            label = "mid" if colour != "blue" and depth <= 6 else "low"
        label = draw.choice(["high", "mid", "low"]) if draw.random() < noise else label
        rows.append([colour, shape, width, depth, label])
    return as_csv(["colour", "shape", "width", "depth", "grade"], rows)


def python_export(model):
    exec(rulecover.export(model, "python"), module := {})
    return module


def rules(text):
    return rulecover.load(in_memory(text))


def churn(size, seed=0):
    """A rare class that is a matter of odds: four columns bear on it, and one does not."""
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame({
        "contract": draw.choice(["month", "year", "two years"], size),
        "tenure": draw.integers(72, size=size),
        "calls": draw.poisson(1.5, size).astype(float),
        "fibre": draw.integers(2, size=size),
        "region": draw.choice([*"nesw"], size),
    })  # fmt: skip
    log_odds = 1.6 * (frame["contract"] == "month") - frame["tenure"] / 25 + 0.8 * frame["fibre"]
    log_odds += 1.7 * (frame["calls"] > 3) - 2.2
    frame.loc[draw.random(size) < 0.05, "calls"] = np.nan
    return frame.assign(churn=np.where(draw.logistic(size=size) < log_odds, "yes", "no"))


def charges(size, seed=0, noise=1.0):
    """A numeric target from a slope, two steps and an interaction. Its noise grows with it."""
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame({
        "age": draw.integers(18, 65, size).astype(float),
        "bmi": draw.normal(30, 6, size).round(1),
        "smoker": draw.choice(["no", "yes"], size, p=[0.75, 0.25]),
        "region": draw.choice([*"nesw"], size),
    })  # fmt: skip
    smokes = frame["smoker"] == "yes"
    mean = 250 * frame["age"] + 13_000 * smokes + 20_000 * (smokes & (frame["bmi"] > 30))
    return frame.assign(charges=(mean * (1 + 0.15 * noise * draw.normal(size=size))).round(2))


def grades(size, seed=0):
    """Four classes that are a matter of odds, to which several columns each add."""
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame(draw.normal(size=(size, 4)).round(2), columns=[*"wxyz"])
    frame["kind"] = draw.choice(["box", "ball", "bar"], size)
    w, x, y = (frame[name] for name in "wxy")
    totals = np.column_stack([w + x, x - w, -x + y, 2.0 * (frame["kind"] == "bar") - y])
    winners = (2 * totals + draw.gumbel(size=(size, 4))).argmax(axis=1)
    return frame.assign(grade=np.array(["a", "b", "c d", "e"])[winners])
