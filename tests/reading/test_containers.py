"""Workbooks, JSON Lines, Arrow files, folders and archives give the table that CSV gives."""

import bz2
import gzip
import io
import json
import lzma
import zipfile
from datetime import date, time, timedelta

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import feather, ipc, parquet

import rulecover
from tests.support import FAULTS, cells, cli, contents, in_memory, noisy_csv, read

TEXT = noisy_csv(300)
FRAME = pd.read_csv(io.StringIO(TEXT))


def written(write):
    write(stored := io.BytesIO())
    return stored.getvalue()


def zipped(**members):
    def write(stored):
        with zipfile.ZipFile(stored, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


def arrow_stream(stored):
    with ipc.new_stream(stored, (table := pa.table(FRAME)).schema) as writer:
        writer.write_table(table, 100)


JSON_LINES = FRAME.to_json(orient="records", lines=True)
PACKERS = {
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda b: pa.compress(b, "zstd", True),
}
STORED = {
    **{name: pack(TEXT.encode()) for name, pack in PACKERS.items()},
    "zip": zipped(**{"data/t.csv": TEXT, "README.txt": "hello", "__MACOSX/._t.csv": "x"}),
    "zipped parquet": zipped(t=FRAME.to_parquet()),
    "xlsx": written(lambda stored: FRAME.to_excel(stored, index=False, startrow=2, startcol=1)),
    "feather": written(lambda stored: feather.write_feather(FRAME, stored, chunksize=100)),
    "arrow stream": written(arrow_stream),
    "jsonl": JSON_LINES.encode(),
    "gzipped jsonl": gzip.compress(JSON_LINES.encode()),
    "utf-16 jsonl": JSON_LINES.encode("utf-16"),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("name", STORED)
def test_it_reads_as_the_csv_file(name, large, request, file):
    expected = contents(read(TEXT))
    if large:
        request.getfixturevalue("small_blocks")
    assert contents(read(STORED[name])) == expected
    model = file(cli("learn", "-", "--format", "rules", stdin=STORED[name]).out, "model.rules")
    rows = cli("predict", model, "-", stdin=STORED[name]).rows
    assert [row["prediction"] for row in rows] == rulecover.load(model).predict(FRAME)


@pytest.mark.parametrize("name", STORED)
def test_a_truncated_file_is_refused(name):
    assert cli("learn", "-", stdin=STORED[name][:-31]).refused("standard input")


@given(st.sampled_from(list(STORED)), st.integers(0, 10**6), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_gives_a_table_or_a_clear_error(name, place, noise):
    data = bytearray(STORED[name])
    data[place % len(data) : place % len(data) + len(noise)] = noise
    result = cli("describe", "-", stdin=bytes(data))
    assert result.status == 0 or result.refused()


@pytest.mark.parametrize("name", ["bzip2", "zstd", "zip"])
def test_a_bomb_is_refused(name, monkeypatch):
    monkeypatch.setattr("rulecover.table.limits.EXPANSION_FREE_BYTES", 1 << 20)
    vast = b"x,y\n" + b"\n" * (12 << 20)
    packed = zipped(t=vast) if name == "zip" else PACKERS[name](vast)
    assert cli("learn", "-", stdin=packed).refused("expands more than 500 times")


def test_an_archive_holds_one_table():
    assert cli("learn", "-", stdin=zipped(a=TEXT, b=TEXT)).refused("'a', 'b'")
    assert cli("learn", "-", stdin=zipped(a=zipped(b=TEXT))).refused("unpack")


ROWS = [
    ["day", "at", "took", "paid", "price", "german", "code"],
    [date(2024, 2, 1), time(9, 30), timedelta(hours=26), True, 1.125, "1,5", "007"],
    [],
    [date(2024, 2, 2), time(17), timedelta(minutes=5), False, 2.375, "2.000", 7],
]


def test_a_sheets_cells_keep_their_types():
    found = contents(read(workbook(Data=[["Sales report"], [], *ROWS])))
    assert found == {
        "day": ("date", [1706745600, 1706832000]),
        "at": ("time", [34200, 61200]),
        "took": ("time", [93600, 300]),
        "paid": ("nominal", ["TRUE", "FALSE"]),
        "price": ("numeric", [1.125, 2.375]),
        "german": ("numeric", [1.5, 2000]),
        "code": ("nominal", ["007", "7"]),
    }


def test_choosing_a_sheet():
    book = workbook(Blank=[], Notes=[["a", "b"], [1, "x"]], Data=ROWS)
    assert "read sheet 'Notes'" in read(book).notes[0]
    assert read(book, sheet="data").size == read(book, sheet=3).size == 2
    assert cli("learn", "-", "--sheet", "Dta", stdin=book).refused("did you mean 'Data'?")


def test_a_sheets_mistakes_have_their_row():
    rows = [[], ["name", "x"], *([f"n{n % 2}", n + 0.5] for n in range(9))]
    assert "skipped row 12" in cli("describe", "-", stdin=workbook(A=[*rows, ["Total", 40.5]])).err
    assert cli("learn", "-", stdin=workbook(A=[*rows, ["n1", "#DIV/0!"]])).refused(
        "row 12", "#DIV/0!"
    )


def test_a_stray_cell_far_away():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    assert cli("learn", "-", stdin=written(book.save)).refused("limit", "stray cells")


def test_json_lines_with_late_keys_and_mixed_types(small_blocks):
    records = [{"x": n, "y": "a"} for n in range(200)] + [{"y": True, "x": 0.125, "z": {"k": [1]}}]
    table = read("\n".join(map(json.dumps, records)) + "\n\n")
    assert [cells(column)[-2:] for column in table.columns] == [
        [199, 0.125],
        ["a", "true"],
        [None, '{"k": [1]}'],
    ]
    assert cli("learn", "-", stdin=JSON_LINES + "[1]\n").refused("line 301")
    assert cli("learn", "-", stdin=FRAME.to_json(orient="records")).refused("each line")


def test_what_predict_writes_can_be_read():
    lines = cli("predict", FAULTS / "x.rules", FAULTS / "null-20k.parquet", "--format", "jsonl").out
    assert rulecover.learn(in_memory(lines), target="prediction", ignore="rule").accuracy == 1


@pytest.fixture
def folder(tmp_path):
    frame = FRAME.assign(shape=FRAME["shape"].map({"box": "a/b c"}))
    parquet.write_to_dataset(pa.table(frame), path := tmp_path / "sales", ["colour", "shape"])
    (path / "_SUCCESS").touch()
    (path / ".part.crc").touch()
    return path


@pytest.mark.parametrize("pattern", ["", "/*/*/*.parquet", "/**/*.parquet", "/*"])
def test_a_folder_with_partitions(folder, pattern):
    def rows(table):
        return sorted(map(str, zip(*map(cells, table.columns), strict=True)))

    assert rows(rulecover.read(f"{folder}{pattern}")) == rows(
        read(TEXT.replace("box", "a/b c").replace("ball", ""))
    )


def test_files_whose_columns_differ(tmp_path):
    parquet.write_table(pa.table({"x": [1], "y": ["a"]}), tmp_path / "1.parquet")
    parquet.write_table(pa.table({"y": ["b"], "x": [1.5], "z": [True]}), tmp_path / "2.parquet")
    assert [*map(cells, rulecover.read(tmp_path).columns)] == [[1, 1.5], ["a", "b"], [None, "true"]]
    assert cli("learn", tmp_path, "-o", tmp_path / "1.parquet").refused("also an input")
    parquet.write_table(pa.table({"x": ["one"]}), tmp_path / "3.parquet")
    assert cli("learn", tmp_path).refused("do not fit together")
    (tmp_path / "3.parquet").write_bytes(b"PAR1")
    assert cli("learn", tmp_path).refused("3.parquet", "damaged")
    assert cli("learn", tmp_path / "*.pq").refused("no such file")


def test_a_cover_sheet_is_passed_over():
    book = workbook(cover=[["Read me"], ["Exported today"]], rows=[["x", "y"], [1, "a"]])
    assert [column.name for column in rulecover.read(in_memory(book)).columns] == ["x", "y"]


@pytest.mark.parametrize("above", ["# exported today", "```json"])
def test_json_lines_below_a_comment_are_not_taken_for_csv(above):
    assert cli("learn", "-", stdin=above + '\n{"x": 1, "y": "a"}\n' * 3).refused("JSON Lines")
