import csv
import gzip
import io
from datetime import datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rulecover
from tests.support import as_csv, cells, cli, contents, read

HEADER = ["town", "size", "day", "class"]
ROWS = [
    ["Köln", "1234.5", "2024-01-31", "yes"],
    ["Zürich, ZH", "2.25", "2024-02-01", "no"],
    ["None", "", "2024-12-13", "yes"],
    ["Köln", "-7", "", "no"],
]
CLEAN = as_csv(HEADER, ROWS)


def respelled(column, *texts, **dialect):
    rows = [
        [*row[:column], text, *row[column + 1 :]] for row, text in zip(ROWS, texts, strict=True)
    ]
    return as_csv(HEADER, rows, **dialect)


VARIANTS = {
    **{f"delimiter {d!r}": as_csv(HEADER, ROWS, delimiter=d) for d in ";\t|"},
    **{f"encoding {e}": CLEAN.encode(e) for e in ("utf-8-sig", "utf-16", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "all quoted": as_csv(HEADER, ROWS, quoting=csv.QUOTE_ALL),
    "spaces and quotes": as_csv(HEADER, ROWS, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "padding": as_csv([f" {n} " for n in HEADER], [[f" {c} " for c in row] for row in ROWS]),
    "title": "Sales, 2024\n\n" + CLEAN,
    "padded title": "Sales report,,,\n,,,\n" + CLEAN,
    "export details": "Exported by,Ann\nOn,2024-01-01\n" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "sep hint": "sep=;\n" + as_csv(HEADER, ROWS, delimiter=";"),
    "blank rows": "\n" + CLEAN.replace("no\n", "no\n\n,,,\n  \n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "repeated header": as_csv(HEADER, [*ROWS[:2], HEADER, *ROWS[2:]]),
    "decimal commas": respelled(1, "1.234,5", "2,25", "", "-7", delimiter=";"),
    "thousands": respelled(1, "1,234.50", "2.25", "NA", "-7"),
    "money": respelled(1, "$1,234.50", "$2.25", "#N/A", "($7.00)"),
    "day first": respelled(2, "31/01/2024", "01/02/2024", "13/12/2024", "null"),
    "month first": respelled(2, "1/31/2024", "2/1/2024 12:00 AM", "12/13/2024", "?"),
    "dotted days": respelled(2, "31.01.2024", "01.02.2024", "13.12.2024", ""),
    "named months": respelled(2, "31 Jan 2024", "February 1, 2024", "13-Dec-24", ""),
    "letter case": respelled(3, "yes", "no", "yes ", "no"),
    "loose accents": CLEAN.replace("ö", "o\u0308", 1),
}


def test_the_clean_file():
    days = [datetime.fromisoformat(f"{row[2]}T00:00Z").timestamp() for row in ROWS[:3]]
    assert contents(read(CLEAN)) == {
        "town": ("nominal", ["Köln", "Zürich, ZH", "None", "Köln"]),
        "size": ("numeric", [1234.5, 2.25, None, -7]),
        "day": ("date", [*days, None]),
        "class": ("nominal", ["yes", "no", "yes", "no"]),
    }


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_as_the_clean_file(name, large, request):
    clean = contents(read(CLEAN))
    if large:
        request.getfixturevalue("small_blocks")
    assert contents(read(VARIANTS[name])) == clean


def column(*texts, delimiter=",", **options):
    text = as_csv(["x", "class"], [[text, "a"] for text in texts], delimiter=delimiter)
    return cells(read(text, **options)["x"])


def test_what_cells_mean():
    assert column("007", "7", "12") == ["007", "7", "12"]
    assert column("NA", "EU", "?", "") == ["NA", "EU", None, None]
    assert column("2", "3", "4", "5more") == ["2", "3", "4", "5more"]
    assert column("12345678901234567890", "12345678901234567891")[1] == "12345678901234567891"
    assert column("1,234", "12,500") == [1234, 12500]
    assert column("1,234", "12,5", delimiter=";") == [1.234, 12.5]
    assert column("1.234", "1.234.567", delimiter=";") == [1234, 1234567]
    assert column("1,234", delimiter="\t", decimal=",") == [1.234]
    assert column(*(f"{n}.5 kg" for n in range(9)))[:2] == [0.5, 1.5]
    assert column("36 months", "60 months") == ["36 months", "60 months"]
    assert column("Weak", "Weak.", "Ｗｅａｋ", "Weak") == ["Weak"] * 4
    assert column("-999", "5", missing=["-999"]) == [None, 5]
    assert column("1", "2.0", nominal=["x"]) == ["1", "2.0"]
    assert column("02/01/1970", date_format="%d/%m/%Y") == [86400]
    assert column("19700102", date_format="yyyyMMdd") == [86400]


def test_labels_that_differ_in_case_merge_with_a_note():
    table = read("x,class\na,Yes\nb,yes \nc,Yes\nd,No\n")
    assert cells(table["class"]) == ["Yes", "Yes", "Yes", "No"]
    assert "'yes' and 'Yes'" in table.notes[0]
    assert column("AA", "Aa", "aa") == ["AA", "Aa", "aa"]
    assert column("Yes", "yes", nominal=["x"]) == ["Yes", "yes"]


def test_an_index_column_is_left_out():
    rows = [[7 * n % 31, "ab"[n % 2], "yn"[n % 2]] for n in range(30)]
    for header in (["", "x", "class"], ["x", "class"]):  # As pandas writes it, and as R does.
        assert list(rulecover.learn(read(as_csv(header, rows))).content.formats) == ["x"]


def test_no_header():
    assert list(contents(read("1.5,a\n2,b\n", no_header=True))) == ["column1", "column2"]


NUMBERS = "".join(f"{n}.5,a\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "phrases"),
    [
        ("", ["empty"]),
        ("x,class\n", ["no data rows"]),
        ("x,x\n1,a\n", ["duplicate", "'x'"]),
        ("x,class\n1,a\n2\n3,b\n", ["line 3", "1 cell"]),
        ("x,class\n1,a\n2,b,c\n3,b\n", ["line 3", "3 cells"]),
        ('x,class\n1,a\n2,"b\n3,b\n', ["line 3", "quote"]),
        ('x,class\n"1,a\n"2",b\n3,b\n', ["line 2", "quote"]),
        (f"x,class\n{NUMBERS}abuot 3,b\n", ["line 42", "'abuot 3'", "--missing"]),
        (NUMBERS, ["--no-header"]),
        ("d,class\n01/02/2024,a\n03/04/2024,b\n", ["line 2", "--date-format"]),
        ("d,class\n13/02/2024,a\n02/13/2024,b\n", ["one spelling"]),
        ("x\tclass\n1,234\ta\n", ["line 2", "--decimal"]),
        (gzip.compress(CLEAN.encode())[:-12], ["gzip", "truncated"]),
        (b"PK\x03\x04" + bytes(99), ["damaged"]),
        (bytes(range(256)) * 4, ["binary"]),
        (b"PAR1\x15" + bytes(99), ["Parquet"]),
        ("x,class\n" + "y" * 1_100_000 + ",a\n", ["line 2", "limit"]),
        (",".join(f"c{n}" for n in range(100_001)) + "\n", ["100,000 columns"]),
        ("x,class\n" + "".join(f"a,k{n % 2001}\n" for n in range(6003)), ["2,001 classes"]),
        (gzip.compress(b"x,class\n" + b"\n" * (80 << 20)), ["limit"]),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_bad_input_names_the_place_and_the_cause(content, phrases):
    assert cli("learn", "-", stdin=content).refused("standard input", *phrases)


@pytest.mark.parametrize(
    ("late", "kind", "first"),
    [
        ("1234567890123456789", "nominal", "1000"),
        ("007", "numeric", 1000),
        ("NA", "numeric", 1000),
        ("1,5", "numeric", 1000),
    ],
)
def test_a_late_cell_counts_as_much_as_an_early_one(small_blocks, late, kind, first):
    texts = [*map(str, range(1000, 1400)), late]
    found = read(as_csv(["x", "class"], [[text, "a"] for text in texts]))["x"]
    assert (found.kind, cells(found)[0], len(cells(found))) == (kind, first, 401)


def test_a_late_accent_decides_the_encoding(small_blocks):
    table = read(("x,class\n" + "plain,a\n" * 300 + "süß,b\n").encode("cp1252"))
    assert cells(table["x"])[-1] == "süß"
    assert "1252" in table.notes[0]


@given(
    st.lists(
        st.sampled_from(["a", "b b", 'q"q', "x,y", "two\nlines", "é", ""]), min_size=1, max_size=9
    ),
    st.sampled_from(["\n", "\r\n"]),
)
def test_where_a_block_ends_does_not_matter(small_blocks, labels, end):
    rows = [[labels[n * n % len(labels)], n / 4, "c"] for n in range(200)]
    table = read(as_csv(["label", "number", "class"], rows, lineterminator=end))
    assert cells(table["label"]) == [row[0] or None for row in rows]
    assert cells(table["number"]) == [row[1] for row in rows]


@pytest.mark.parametrize("zipped", [False, True])
def test_parquet_on_standard_input(zipped):
    frame = pd.read_csv(
        io.StringIO(CLEAN), parse_dates=["day"], keep_default_na=False, na_values=""
    )
    stored = frame.astype({"class": "category"}).iloc[[0, 1, 2, 3]].to_parquet()
    stored = gzip.compress(stored) if zipped else stored
    assert contents(read(stored)) == contents(read(CLEAN))
    assert cli("learn", "-", "-a", "prism", stdin=stored) == cli(
        "learn", "-", "-a", "prism", stdin=CLEAN
    )
