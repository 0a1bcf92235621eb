import json

import pytest

from tests.support import LENSES, as_csv, cli, noisy_csv

RULES = """target class
IF colour = red AND size > 1000 THEN big
IF colour != blue THEN other
IF day <= 2024-02-01 THEN early
ELSE rest
column colour nominal: red, blue, green
"""
HEADER = ["id", "colour", "size", "day"]


def predictions(file, rows, *options, rules=RULES, **dialect):
    result = cli("predict", "-", file(as_csv(HEADER, rows, **dialect)), *options, stdin=rules)
    return [row["prediction"] for row in result.rows], result.err


def test_gaps_unseen_values_and_spellings(file):
    rows = [
        [1, " RED", "1,200.5", ""],
        [2, "red", "NA", ""],
        [3, "violet", 5, ""],
        [4, "", 5, "31 Jan 2024"],
        [5, "blue", 5, "2024-02-01T00:00:01"],
    ]
    found, notes = predictions(file, rows)
    assert found == ["big", "other", "other", "early", "rest"]
    assert "1 row with a value not seen" in notes
    assert "violet" in notes
    for row, expected in zip(rows, found, strict=True):
        assert predictions(file, [row])[0] == [expected]


def test_an_ambiguous_cell_is_never_settled_by_other_rows(file):
    rows = [[1, "blue", 1, "31/01/2024"], [2, "blue", 1, "02/01/2024"]]
    assert cli("predict", "-", file(as_csv(HEADER, rows)), stdin=RULES).refused(
        "line 3", "--date-format"
    )
    assert predictions(file, rows, "--date-format", "day-first")[0] == ["early", "early"]
    assert predictions(file, rows, rules=RULES + "column day date day-first\n")[0] == ["early"] * 2
    german = as_csv(HEADER, [[1, "red", "1.200", ""], [2, "red", "3,5", ""]], delimiter=";")
    assert cli("predict", "-", file(german), stdin=RULES).refused("--decimal")


@pytest.mark.parametrize("large", [False, True])
def test_cells_pass_through_as_written(file, large, request):
    if large:
        request.getfixturevalue("small_blocks")
    ids = ["007", "=1+1", "-5", "-", "@cmd", "+1.5", "-2+3", ' a "b", c ', "é", "?", ""]
    rows = [
        [ids[n % len(ids)] if n > 99 else f"k{n}", "Red", f"{n - 50}.50", ""] for n in range(300)
    ]
    table = file(as_csv(HEADER, rows))
    raw = cli("predict", "-", table, "--raw", stdin=RULES).rows
    assert [list(row.values())[:4] for row in raw] == rows
    lines = cli("predict", "-", table, "--format", "jsonl", stdin=RULES).out.splitlines()
    assert [list(json.loads(line).values())[:6] for line in lines] == [
        [*r, "other", 2] for r in rows
    ]
    safe = {row["id"] for row in cli("predict", "-", table, stdin=RULES).rows}
    assert safe - {row[0] for row in rows} == {"'=1+1", "'@cmd", "'-2+3"}


@pytest.mark.parametrize("sign", "=+-@")
@pytest.mark.parametrize("place", [0, 150, 299])
def test_one_formula_is_found_among_cells_with_signs_inside(file, small_blocks, sign, place):
    ids = [f"k{sign}{n}" for n in range(300)]
    ids[place] = f"{sign}A1"
    table = file(as_csv(HEADER, [[text, "red", 1, ""] for text in ids]))
    ids[place] = f"'{sign}A1"
    assert [row["id"] for row in cli("predict", "-", table, stdin=RULES).rows] == ids


def test_a_model_from_arff_predicts_csv_and_the_reverse(file):
    rules = cli("learn", LENSES, "--format", "rules").out
    on_arff = cli("predict", "-", LENSES, stdin=rules).rows
    table = file(as_csv(list(on_arff[0])[:5], [list(row.values())[:5] for row in on_arff]))
    assert cli("predict", "-", table, stdin=rules).rows == on_arff
    from_csv = cli("learn", table, "--format", "rules").out
    assert all(
        r["prediction"] == r["contact-lenses"]
        for r in cli("predict", "-", LENSES, stdin=from_csv).rows
    )


def test_the_model_remembers_what_a_gap_looked_like(file):
    table = file("x,class\n" + "-999,a\n5,b\n-2000,b\n" * 9)
    rules = cli("learn", table, "--missing=-999", "--format", "rules").out
    assert all(
        row["prediction"] == row["class"] for row in cli("predict", "-", table, stdin=rules).rows
    )


def test_the_model_remembers_a_unit(file):
    table = file("x,class\n" + "".join(f"{n % 12} mm,{'ab'[n % 12 > 5]}\n" for n in range(60)))
    rules = cli("learn", table, "--format", "rules").out
    rows = cli("predict", "-", file("x\n2.5 mm\n40mm\n7\n"), stdin=rules).rows
    assert [row["prediction"] for row in rows] == ["a", "b", "b"]


def test_a_row_of_gaps_is_a_record_where_the_file_holds_only_features(file):
    rows = cli("predict", "-", file("colour,size,day\n,,\nred,1,\n"), stdin=RULES).rows
    assert [row["prediction"] for row in rows] == ["rest", "other"]


def test_output_can_be_fed_to_another_model(model, data):
    again = cli("predict", model, "-", stdin=cli("predict", model, data).out).rows
    assert all(row["prediction"] == row["prediction_2"] for row in again)


def test_errors(model):
    assert cli("predict", model, "-", stdin=noisy_csv(5).replace("width", "widht")).refused(
        "did you mean 'widht'?"
    )
    assert cli("predict", model, "-", stdin=noisy_csv(5) + "red,box,wide,1,low\n").refused(
        "line 7", "'wide'"
    )
    assert cli("predict", "-", "-").refused("standard input")
