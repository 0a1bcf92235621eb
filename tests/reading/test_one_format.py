"""A column is read in one way, wherever it is read."""

import io
from datetime import UTC, datetime, timedelta

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import rulecover
from tests.support import FAULTS, LOANS, as_csv, cells, cli, in_memory, read, rules, texts


def accuracy(model, data, **options):
    return rulecover.evaluate(data, model=model, **options).accuracy


def test_thousands_follow_training_unless_the_file_has_become_comma_separated():
    model = rulecover.learn(LOANS)
    assert model.predict(FAULTS / "de-thousands.csv") == ["yes"]
    assert model.predict(in_memory("income,debt ratio,home\n45000.125,0.125,rent\n")) == ["yes"]
    assert model.predict(in_memory("income,debt ratio,home\n45.125,0.125,rent\n")) == ["no"]


def test_a_model_that_knows_no_spelling_heeds_the_other_columns():
    model = rules('target y\nIF income > 99 AND "debt ratio" > 0 THEN a\nELSE b')
    with pytest.raises(rulecover.InputError, match="'income' mark thousands; give decimal="):
        model.predict(FAULTS / "de-thousands.csv")


@pytest.mark.parametrize("copies", [1, 400])
def test_points_in_a_semicolon_file_are_in_doubt_until_one_cell_tells(copies):
    header, _, body = (FAULTS / "deint.csv").read_text().partition("\n")
    text = f"{header}\n{body * copies}"
    assert cli("describe", "-", stdin=text).refused("'1.062'", "--decimal")
    assert cells(read(text, decimal=",")["x"])[:3] == [1062, 2283, 951]
    assert cells(read(text + "0.5;a;lo\n")["x"])[:3] == [1.062, 2.283, 951]


@pytest.mark.parametrize("name", ["de_commafile", "de3", "thou", "plus-one", "t_fmt", "K", "dob"])
def test_a_model_applies_to_its_own_training_file(name):
    model = rulecover.learn(path := FAULTS / f"{name}.csv")
    saved = rules(str(model))
    assert rulecover.recount(saved, path) == model
    assert accuracy(saved, path) == 1
    assert rulecover.check(saved, path, relearn=True).passed


@pytest.mark.parametrize(
    "classes", [("1,5", "1,50", "2"), ("1", "01", "2"), ("9:00", "09:00", "9:30")]
)
def test_classes_that_are_quantities_match_by_value(classes):
    labels = [classes[0], classes[2]] * 20 + [classes[1], "-"]
    text = as_csv(["x", "y"], [["ab"[c == classes[2]], c] for c in labels], delimiter=";")
    model = rulecover.learn(in_memory(text))
    assert (len(model.classes), model.rows) == (2, 41)
    assert rulecover.recount(model, in_memory(text)) == model


@pytest.mark.parametrize("options", [{}, {"missing": "-999"}])
@pytest.mark.parametrize(
    "pair", [("float32.csv", "float32.parquet"), ("dur-us.parquet", "dur-ns.parquet")]
)
def test_a_value_does_not_depend_on_how_it_is_stored(pair, options):
    for learned, applied in (pair, pair[::-1]):
        assert accuracy(rulecover.learn(FAULTS / learned, **options), FAULTS / applied) == 1


def test_durations_print_as_people_write_them():
    assert "wait <= 0:30:00" in texts(rulecover.learn(FAULTS / "dur-us.parquet"))[0].replace(
        ">", "<="
    )
    waits = pa.table({"wait": [timedelta(n) for n in range(60)], "y": list("a" * 20 + "b" * 40)})
    assert texts(rules(str(rulecover.learn(waits))))[0] == 'IF wait <= "19 days" THEN a'


def test_the_last_day_of_an_int96_timestamp():
    last = datetime(9999, 12, 31, tzinfo=UTC)
    table, stored = pa.table({"until": [last]}), io.BytesIO()
    parquet.write_table(table, stored, use_deprecated_int96_timestamps=True, store_schema=False)
    assert cells(read(stored.getvalue())["until"]) == [last.timestamp()]


def test_a_table_carries_how_it_was_read():
    text = "x,y\n" + "-999,a\n5,b\n-2000,b\n" * 9
    model = rulecover.learn(read(text, missing=["-999"]))
    assert model == rulecover.learn(in_memory(text), missing="-999")
    assert accuracy(rules(str(model)), in_memory(text)) == 1
    for late in (rulecover.learn, rulecover.evaluate, rulecover.describe, model.predict):
        with pytest.raises(rulecover.InputError, match="too late"):
            late(read(text), missing="-999")


@pytest.mark.parametrize("words", [(1, 0), (1.0, 0.0), ("Yes", "no"), ("t", "F"), (True, False)])
def test_truth_has_one_value(words):
    for trained in ([True, False], ["yes", "no"], [1, 0]):
        model = rulecover.learn(pa.table({"x": trained * 9, "y": ["a", "b"] * 9}))
        assert model.predict(pa.table({"x": words})) == ["a", "b"]


def test_mixed_words_for_truth_merge():
    assert (
        cells(read("x,y\nyes,a\nY,a\ntrue,a\nyes,a\nno,a\n0,a\nno,a\n")["x"])
        == ["yes"] * 4 + ["no"] * 3
    )
    assert cells(read("x,y\nf,a\nn,a\nt,a\n")["x"]) == ["f", "n", "t"]


def test_notes_reach_the_api():
    found = rulecover.learn(FAULTS / "bool.parquet").predict(
        pa.table({"member": ["maybe"], "x": [1]})
    )
    assert "'maybe'" in found.notes[0]


def test_long_ids_are_left_out_in_every_format():
    frame = pd.read_parquet(FAULTS / "id64.parquet")
    arff = "@relation r\n@attribute user_id numeric\n@attribute y string\n@data\n"
    arff += frame.to_csv(index=False, header=False)
    for data in (FAULTS / "id64.parquet", in_memory(arff)):
        assert "left out 'user_id'" in rulecover.learn(data).notes[0]


def test_abbreviated_thousands():
    amounts = ["1.7K", "850", "2M", "$3.5k", "12", "4.01K", "7", "9K"]
    found = read(as_csv(["x", "y"], [[amount, "a"] for amount in amounts]))["x"]
    assert cells(found) == [1700, 850, 2e6, 3500, 12, 4010, 7, 9000]


def test_two_digit_years_get_a_note_and_a_choice():
    def year(table):
        return datetime.fromtimestamp(cells(table["x"])[2], UTC).year

    table = rulecover.read(FAULTS / "dob.csv")
    assert (year(table), "first_year=" in table.notes[0]) == (1968, True)
    table = rulecover.read(FAULTS / "dob.csv", first_year=1969)
    assert (year(table), table.notes) == (2068, ())
    assert accuracy(rules(str(rulecover.learn(table))), FAULTS / "dob.csv") == 1


def test_a_title_and_a_header_are_no_data():
    assert cli("learn", FAULTS / "title-header-only.csv").refused("no data rows")


def test_a_stream_that_can_be_read_only_once():
    codes = [[str(n) for n in range(50)], ["007", "7", "008"] * 9]
    batches = [pa.record_batch({"x": part, "y": ["a"] * len(part)}) for part in codes]
    stream = pa.RecordBatchReader.from_batches(batches[0].schema, batches)
    assert rulecover.learn(stream).rows == 77


def test_frames_with_unusual_columns(tmp_path):
    x = pd.Series(range(60), dtype=float)
    frame = pd.DataFrame({"cut": pd.cut(x, 3), "qcut": pd.qcut(x, 4), "y": x < 20})
    frame.insert(0, "sparse", pd.arrays.SparseArray(x % 2))
    categories = pl.DataFrame({"x": ["a", None, "b"] * 9, "y": ["p", "q", "q"] * 9}).cast(
        pl.Categorical
    )
    for data in (frame, categories):
        assert accuracy(rulecover.learn(data), data) == 1
    assert rulecover.read(frame)["cut"].format.ordered


def test_an_empty_last_column():
    assert cli("learn", "-", stdin="x,y,0\na,p,\nb,q,\n").refused(
        "'0' is empty in every row;", "'y'"
    )
