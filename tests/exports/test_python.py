import csv
import io
import subprocess
import sys

import pytest

import rulecover
from tests.support import FAULTS, LOANS, as_csv, cli, python_export


def exported(*arguments, **stdin):
    module = {}
    exec(cli("export", *arguments, "--to", "python", **stdin).out, module)
    return module["predict"]


def test_typed_rows(case):
    assert list(map(exported(case.path), case.table.to_pylist())) == case.expected


def test_pandas_records(case):
    assert (
        list(map(exported(case.path), case.table.to_pandas().to_dict("records"))) == case.expected
    )


def test_rows_of_text(case):
    text = as_csv(case.table.column_names, [row.values() for row in case.table.to_pylist()])
    assert list(map(exported(case.path), csv.DictReader(io.StringIO(text)))) == case.expected
    assert [
        row["prediction"] for row in cli("predict", case.path, "-", "--raw", stdin=text).rows
    ] == case.expected


def test_spellings_from_training():
    predict = exported("-", stdin=(
        "target c\nIF if > 1000 AND row > 2024-01-15 THEN yes\nELSE no\n"
        "column if numeric decimal-comma\ncolumn row date day-first\n"
    ))  # fmt: skip
    assert predict({"if": "1.200", "row": "01/02/2024"}) == "yes"
    assert predict({"if": "1.200", "row": "02/01/2024"}) == predict({"if": "999,5"}) == "no"
    with pytest.raises(ValueError, match="tall"):
        predict({"if": "tall"})


def test_it_needs_no_package(case, tmp_path):
    module = tmp_path / "scoring.py"
    cli("export", case.path, "--to", "python", "-o", module)
    assert (
        subprocess.run([sys.executable, "-S", "-W", "error", module], check=False).returncode == 0
    )


@pytest.mark.parametrize(("path", "skip"), [(LOANS, 2), (FAULTS / "de3.csv", 0)])
def test_the_training_files_own_cells(path, skip):
    model = rulecover.learn(path)
    records = csv.DictReader(path.read_text("utf-8-sig").splitlines()[skip:], delimiter=";")
    found = [
        [str(x) for x in row.values()] for row in map(python_export(model)["details"], records)
    ]
    assert found == [
        [*row.values()][-3:] for row in cli("predict", "-", path, stdin=str(model)).rows
    ]
