"""Run C5.0, through R's C50 package, on a table as rulecover reads it."""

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


def fit_seconds(table: rulecover.Table) -> float:
    return _run(table, "time")[0]


def accuracy_and_terms(table: rulecover.Table) -> list[float]:
    """On the folds of `evaluate --no-shuffle`."""
    return _run(table, "folds")


def _run(table: rulecover.Table, job: str) -> list[float]:
    """Names and labels become plain codes, since C5.0 trips over punctuation and constants."""
    columns = [*table.columns[:-1], table.columns[-1].as_nominal()]
    plain = {"fold": stratified_folds(columns[-1].cells, None, None).fold_of_piece}
    for at, column in enumerate(columns):
        if len(np.unique(column.cells[~(gaps := column.is_missing())])) > 1:
            is_label = column.kind == "nominal"
            cells = (
                named("v", column.cells, gaps) if is_label else pa.array(column.cells, mask=gaps)
            )
            plain[f"c{at}"] = cells
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        csv.write_csv(pa.table(plain), file.name)
        command = [RSCRIPT, Path(__file__).with_name("c50.R"), file.name, job]
        return [float(figure) for figure in subprocess.check_output(command).split()]
