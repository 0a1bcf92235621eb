"""Run RuleQuest's C5.0 or Cubist, through their R packages, on a table as rulecover reads it."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv
from tables import named

import rulecover
from rulecover.datasets.folds import stratified_folds

RSCRIPT = os.environ.get("RSCRIPT", "Rscript")


def fit_seconds(table: rulecover.Table, program: str = "c50") -> float:
    return _run(table, program, "time")[0]


def score_and_size(table: rulecover.Table, program: str = "c50", folds: int = 10) -> list[float]:
    """Return the accuracy or R², and the terms, on the folds of `evaluate --no-shuffle`."""
    return _run(table, program, "folds", folds)


def _run(table: rulecover.Table, program: str, job: str, folds: int = 10) -> list[float]:
    """Names and labels become plain codes, since C5.0 trips over punctuation and constants."""
    *columns, target = table.columns
    columns.append(target.as_nominal() if program == "c50" else target)
    strata = columns[-1].cells if program == "c50" else np.zeros(table.size, int)
    plain = {"fold": stratified_folds(strata, folds, None).fold_of_piece}
    for at, column in enumerate(columns):
        if len(np.unique(column.cells[~(gaps := column.is_missing())])) > 1:
            is_label = column.kind == "nominal"
            cells = (
                named("v", column.cells, gaps) if is_label else pa.array(column.cells, mask=gaps)
            )
            plain[f"c{at}"] = cells
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        csv.write_csv(pa.table(plain), file.name)
        command = [RSCRIPT, Path(__file__).with_name(f"{program}.R"), file.name, job]
        return [float(figure) for figure in subprocess.check_output(command).split()]
