import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.support import cli

RULES = "target y\nIF x > 5 THEN hi\nELSE lo\n"


@pytest.mark.parametrize("size", [8, 20_000])
def test_parquet_rows_with_nulls(tmp_path, size):
    def with_nulls(*values):
        return [None, *values] * (size // 4)

    columns = {
        "x": with_nulls(1, 6, 9),
        "text": with_nulls("a", "b", "c")[::-1],
        "flag": with_nulls(True, False, True),
        "nothing": pa.nulls(size),
    }
    parquet.write_table(pa.table(columns), path := tmp_path / "nulls.parquet")
    expected = ["lo", "lo", "hi", "hi"] * (size // 4)
    assert [row["prediction"] for row in cli("predict", "-", path, stdin=RULES).rows] == expected
    lines = cli("predict", "-", path, "--format", "jsonl", stdin=RULES).out.splitlines()
    assert [json.loads(line)["text"] for line in lines] == columns["text"]


def test_a_large_arff_file_with_gaps_among_numbers(file):
    rows = "".join(f"{'?' if n % 4 == 0 else n / 8},a\n" for n in range(60_000))
    table = file(f"@relation r\n@attribute x numeric\n@attribute y {{a}}\n@data\n{rows}")
    assert len(cli("predict", "-", table, stdin=RULES).rows) == 60_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,x,y\n1,9,\n,,\n\n2,1,\n", ["9", "", "1"]),
        ("id\tx\n\t\n", [""]),
        ('x\n9\n""\n\n1\n', ["9", "", "1"]),
        ("@relation r\n@attribute x numeric\n@data 9\n1\n", ["9", "1"]),
    ],
)
def test_only_a_wholly_empty_line_is_not_a_row(file, text, expected):
    assert [row["x"] for row in cli("predict", "-", file(text), stdin=RULES).rows] == expected


@pytest.mark.parametrize("delimiter", "\t,")
@pytest.mark.parametrize("size", [1, 20_000])
def test_quotes_that_enclose_no_cell_are_kept(file, delimiter, size):
    cells = {'"Hi" she said': '"Hi" she said', '"a ""b"""': 'a "b"', '5" nail': '5" nail'}
    text = f"x{delimiter}says\n" + "".join(f"1{delimiter}{cell}\n" for cell in cells) * size
    rows = cli("predict", "-", file(text), stdin=RULES).rows
    assert [row["says"] for row in rows] == [*cells.values()] * size


def test_a_late_bad_cell(file, small_blocks):
    table = file("x,y\n" + "9,hi\n" * 900 + "nine,lo\n" + "9,hi\n" * 99)
    result = cli("predict", "-", table, stdin=RULES)
    assert result.refused("line 902", f"stops after {len(result.out.splitlines()) - 1} rows")
    found = cli("check", "-", table, "--min-accuracy", 1, "--format", "json", stdin=RULES).json
    (failed,) = [check for check in found["checks"] if not check["passed"]]
    assert (failed["name"], "line 902" in failed["causes"][0]) == ("columns", True)
