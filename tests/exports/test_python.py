import csv
import io
import subprocess
import sys

import pytest

from tests.support import as_csv, cli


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
