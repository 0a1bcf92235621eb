"""Files as spreadsheets, surveys and other programs really save them."""

import uuid
from datetime import date, datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from odf import table as odf
from odf.opendocument import OpenDocumentSpreadsheet
from pyarrow import parquet

import rulecover
from rulecover.table.features import Feature
from tests.support import FAULTS, cells, cli, contents, python_export, read, rules, texts

TEN = "".join(f"{'ab'[n % 2]},{140 + n},{'xy'[n % 3 > 0]}\n" for n in range(14))


def workbook(path, rows, merged=(), **formats):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, code in formats.items():
        book.active[cell].number_format = code
    for span in merged:
        book.active.merge_cells(span)
    book.save(path := path / "book.xlsx")
    return path


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("ages.csv", "IF age > 64 THEN hi"),
        ("local-time.csv", "IF hour(placed) >= 18 THEN hi"),
        ("reais.csv", "IF amount > 3000 THEN hi"),
        ("totals.csv", "IF sales > 170 THEN hi"),
        ("units-row.csv", "IF height > 170 THEN hi"),
        ("two-headers.csv", "IF Q1 = a THEN lo"),
        ("versions.csv", "IF kind = b THEN 1.10"),
    ],
)
def test_the_real_rule_is_found(name, rule):
    assert rule in texts(rulecover.learn(FAULTS / name))


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        (["2092.15-", "3-", "4.5"], ["-2092.15", "-3", "4.5"]),
        (["US$ 5", "(US$ 6)", "US$ 7-"], ["5", "-6", "-7"]),
        (["CHF 1'200.50", "3.5 CHF"], ["1200.5", "3.5"]),
        (["₹1,20,000", "₹5"], ["120000", "5"]),
        (["02APR2022", "3oct2022:10:30:00"], ["2022-04-02", "2022-10-03 10:30"]),
        (
            ["19/08/35", "19/08/67", "19/08/70", "19/08/99"],
            [f"19{y}-08-19" for y in (35, 67, 70, 99)],
        ),
        (["19/08/70", "19/08/24"], ["1970-08-19", "2024-08-19"]),
        (["19/08/27", "19/08/40", "19/08/55"], [f"20{y}-08-19" for y in (27, 40, 55)]),
        (["1.5", "1.50", "2.25"], ["1.5", "1.5", "2.25"]),
    ],
)
def test_a_spelling_means_the_plain_value(written, plain):
    def column(values):
        return contents(read("x,y\n" + "".join(f'"{value}",a\n' for value in values)))

    assert column(written) == column(plain)


def test_mixed_currencies_are_named():
    assert cli("describe", FAULTS / "two-currencies.csv").refused("'$'", "'¥'")
    with pytest.raises(rulecover.InputError, match="mixes the currencies"):
        rules("target y\nIF price > 5 THEN hi\nELSE lo").predict(FAULTS / "two-currencies.csv")


@pytest.mark.parametrize(
    ("above", "below"),
    [
        (",cm,\n", ""),
        ("Your team,How tall are you?,Would you stay\nq 1,q 2,q 3\n", ""),
        ("", "Total,2051,\n"),
        ("", "Ensemble,2051,\n"),
        ("", ",2051,\n"),
        ("", "Grand total,146.5,\n"),
    ],
)
def test_a_row_that_is_no_data_is_skipped_with_a_note(above, below):
    table = read(f"team,height,y\n{above}{TEN}{below}")
    assert contents(table) == contents(read(f"team,height,y\n{TEN}"))
    assert "skipped" in table.notes[0]


@pytest.mark.parametrize(
    ("above", "below"), [("c,,z\n", ""), ("", "Total,150,x\n"), ("", "a,2051,x\n")]
)
def test_an_odd_row_of_data_stays(above, below):
    assert read(f"team,height,y\n{above}{TEN}{below}").size == 15


def test_totals_end_a_file_of_many_blocks(small_blocks):
    assert read(f"team,height,y\n{TEN * 40}Total,82040,\n").size == 560


def test_a_percentage_is_what_the_sheet_shows(tmp_path):
    assert contents(rulecover.read(FAULTS / "percent.xlsx")) == contents(
        rulecover.read(FAULTS / "percent.csv")
    )
    rows = [["a", "b"], [0.07, 7], [0.01234, 8]]
    path = workbook(tmp_path, rows, A2="0%", A3="0.000%;[Red]-0.0%", B2='0"%"')
    assert contents(rulecover.read(path)) == contents(read("a,b\n7,7\n1.234,8\n"))
    sheet = (book := xlwt.Workbook()).add_sheet("s")
    for place, value in {(0, 0): "a", (0, 1): "b", (1, 0): 0.07, (1, 1): "x"}.items():
        sheet.write(*place, value, xlwt.easyxf(num_format_str="0.0%"))
    book.save(tmp_path / "old.xls")
    assert cells(rulecover.read(tmp_path / "old.xls")["a"]) == [7]


def test_merged_cells_fill_their_range(tmp_path):
    assert None not in cells(rulecover.read(FAULTS / "merged.xlsx")["region"])
    rows = [["Report"], ["shop", "sales", None], [None, "2023a", "2024a"], *[["a", 1, 2]] * 12]
    table = rulecover.read(workbook(tmp_path, rows, ["A1:C1", "A2:A3", "B2:C2"]))
    assert (list(table.by_name), table.size) == (["shop", "sales 2023a", "sales 2024a"], 12)


def test_formulas_without_values_are_refused_only_if_needed():
    assert cli("describe", FAULTS / "formulas.xlsx").refused("'total'", "never calculated")
    assert cli("learn", FAULTS / "formulas.xlsx", "--ignore", "total").status == 0


def test_early_dates_and_carriage_returns_survive(tmp_path):
    rows = [["day", "y"], [date(1850, 6, 1), "a_x000D_b"], [datetime(1899, 6, 1, 6), "c"]]
    expected = read('day,y\n1850-06-01,"a\rb"\n1899-06-01 06:00,c\n')
    assert contents(rulecover.read(workbook(tmp_path, rows))) == contents(expected)


def test_open_document_cells(tmp_path):
    def row(*cells):
        sheet.addElement(line := odf.TableRow())
        for cell in cells:
            line.addElement(odf.TableCell(**cell) if cell else odf.CoveredTableCell())

    book = OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(sheet := odf.Table(name="s"))
    row(*({"valuetype": "string", "stringvalue": name} for name in "abc"))
    merged = {"valuetype": "string", "stringvalue": "x", "numberrowsspanned": 2}
    for first, time in ((merged, "PT30H10M00S"), (None, "PT03H10M00S")):
        row(
            first,
            {"valuetype": "time", "timevalue": time},
            {"valuetype": "percentage", "value": 0.5},
        )
    book.save(path := str(tmp_path / "book.ods"))
    assert contents(rulecover.read(path)) == contents(read("a,b,c\nx,30:10:00,50\nx,3:10:00,50\n"))


@pytest.mark.parametrize("frequency", ["M", "Q", "Y", "D", "W", "W-WED", "h", "min", "s"])
def test_periods_are_as_in_csv(tmp_path, frequency):
    frame = pd.DataFrame({"when": pd.period_range("1969-11-03", periods=5, freq=frequency), "y": 1})
    frame.to_parquet(path := tmp_path / "t.parquet")
    assert contents(rulecover.read(path)) == contents(read(frame.to_csv(index=False)))


def test_a_folder_is_read_whole_but_for_what_is_hidden(tmp_path):
    parts = {
        "a.parquet": pd.DataFrame({"x": pd.Series([0.1], dtype="float32")}),
        "2024/b.parquet": pd.DataFrame({"x": [0.1, 0.2, 0.3]}, index=[5, 2, 7]),
        "_temporary/0/c.parquet": pd.DataFrame({"x": [9.0]}),
    }
    for name, frame in parts.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        frame.to_parquet(tmp_path / name)
    (tmp_path / "2024" / "back").symlink_to(tmp_path)
    assert contents(rulecover.read(tmp_path)) == {"x": ("numeric", [0.1, 0.2, 0.3, 0.1])}
    (tmp_path / "2024" / "back").unlink()
    assert rulecover.read(f"{tmp_path}/**/*.parquet").size == 4


def test_a_uuid_is_its_text(tmp_path):
    key = uuid.UUID(int=12345)
    parquet.write_table(pa.table({"key": pa.array([key.bytes], pa.uuid())}), tmp_path / "t")
    assert cells(rulecover.read(tmp_path / "t")["key"]) == [str(key)]


@pytest.mark.parametrize(
    "cell", ["2024-03-31T23:30:00-05:00", "2024-03-31 23:30+0900", "31 Mar 2024 11:30 PM +01:00"]
)
def test_calendar_parts_follow_the_clock_as_written(cell):
    table = read(f"at,y\n{cell},a\n")
    parts = [cells(table.feature(Feature("at", part))) for part in ("hour", "weekday", "month")]
    assert parts == [[23], ["Sun"], ["Mar"]]
    model = rules("target y\nIF hour(at) >= 23 THEN late\nELSE early")
    assert [*model.predict(table), python_export(model)["predict"]({"at": cell})] == ["late"] * 2


def test_calendar_parts_follow_the_zone_of_a_column():
    moments = pd.to_datetime(["2024-01-01 20:00", "2024-07-01 20:00", None])
    frame = pd.DataFrame({"at": moments.tz_localize("Europe/Berlin")})
    assert cells(rulecover.read(frame).feature(Feature("at", "hour"))) == [20, 20, None]


@pytest.mark.parametrize("suffix", ["rules", "json"])
@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("percent.xlsx", "used > 0.5"),
        ("periods.parquet", "month > 629"),
        ("local-time.csv", "9 <= hour(placed) < 15"),
    ],
)
def test_a_model_of_format_2_keeps_its_meaning(tmp_path, suffix, name, rule):
    rules(f"# rulecover 2\ntarget y\nIF {rule} THEN hi\nELSE lo").save(
        path := tmp_path / f"m.{suffix}"
    )
    assert rulecover.evaluate(FAULTS / name, model=path).accuracy == 1
