import pytest

import rulecover
from tests.support import FAULTS, as_csv, cells, cli, in_memory, read, rules


def table(texts, name="x", **options):
    return read(as_csv([name, "class"], [[text, "a"] for text in texts]), **options)


@pytest.mark.parametrize(("name", "column"), [("padded", "usage"), ("hours", "hour")])
def test_zero_padded_quantities(name, column):
    found = rulecover.read(FAULTS / f"{name}.csv")
    assert (found[column].kind, "as numbers; nominal=" in found.notes[0]) == ("numeric", True)


@pytest.mark.parametrize(
    ("name", "texts", "kind"),
    [
        ("x", ["007", "7", "12"], "nominal"),
        ("x", [*map(str, range(40)), "01"], "numeric"),
        ("x", [f"{n * 2371 % 99999:05}" for n in range(1, 90)], "nominal"),
        ("zip", [f"{n:05}" for n in range(90)], "nominal"),
    ],
)
def test_codes_or_numbers(name, texts, kind):
    found = table(texts, name)
    assert (found[name].kind, "zero-padded" in found.notes[0]) == (kind, True)
    assert table(texts, name, numeric=name)[name].kind == "numeric"


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["09:30", "9:45:15", "2:30 PM", "12:05 am"], [34200, 35115, 52200, 300]),
        (["1:03:10", "59:10", "26:00:00", "-0:00:30"], [3790, 3550, 93600, -30]),
        (["1 day, 0:00:01.5", "-1 days +23:00:00", "2 days"], [86401.5, -3600, 172800]),
        (["1970-01", "1970-02"], [0, 31 * 86400]),
        (["2010-11", "2011-12", "2012-13"], ["2010-11", "2011-12", "2012-13"]),
    ],
)
def test_times_durations_and_months(texts, values):
    assert cells(table(texts)["x"]) == values


def test_times_are_no_identifiers_and_months_may_be_classes():
    text = "x,y\n" + "".join(
        f"{n // 60}:{n % 60:02},2024-0{1 + (n > 510)}\n" for n in range(0, 900, 7)
    )
    model = rulecover.learn(in_memory(text))
    assert (model.classes, model.accuracy) == (("2024-01", "2024-02"), 1)
    assert rules(str(model)) == model


def test_a_lone_dash_among_numbers():
    found = table(["1", "-", "2.5", " - "])
    assert (cells(found["x"]), "'-'" in found.notes[0]) == ([1, None, 2.5, None], True)
    assert cells(table(["+", "-"])["x"]) == ["+", "-"]


def test_a_gap_word_for_one_column():
    found = rulecover.read(FAULTS / "special.csv", missing=["months=-7", "Months=-8"])
    assert not {-7, -8} & set(cells(found["months"]))
    assert {-7, -8} <= set(cells(found["temp"]))
    model = rules(str(rulecover.learn(found)))
    assert rulecover.recount(model, FAULTS / "special.csv") == model
    assert (
        "no column 'month'" in rulecover.read(FAULTS / "special.csv", missing="month=-7").notes[0]
    )


def test_stray_words_are_counted_and_can_all_be_gaps():
    texts = [*map(str, range(200)), "soon", "soon", "n.k.", "ask"]
    text = as_csv(["x", "y"], [[x, "ab"[not x.isdigit() or int(x) > 99]] for x in texts])
    assert cli("learn", "-", stdin=text).refused(
        "4 such cells: 'soon', 'n.k.', 'ask'", "--unreadable gap"
    )
    model = rules(str(rulecover.learn(in_memory(text), unreadable="gap")))
    assert model.predict(in_memory("x\nlater\n3\n")) == ["b", "a"]


@pytest.mark.parametrize("copies", [1, 9000])
def test_single_quotes_as_weka_saves_them(copies):
    found = read("'home town',n\n" + "'New York, NY',1\nOslo,'2'\n" * copies)
    assert [cells(column)[-2:] for column in found.columns] == [["New York, NY", "Oslo"], [1, 2]]
    assert found.columns[0].name == "home town"
    assert cells(read("x,y\n'it\\'s',a\n")["x"]) == ["it's"]
    assert cells(read("x,y\n'tis,a\n'so',b\n")["x"]) == ["'tis", "'so'"]


@pytest.mark.parametrize(
    "order",
    [
        ["<18", "18-25", "26-35", "65+"],
        ["5-9", "10-14", "100-200"],
        ["Under $5k", "$5k-$20k", "over $20k"],
    ],
)
def test_bands_have_an_order(order):
    format = table(order[::-1])["x"].format
    assert (format.labels, format.ordered) == (tuple(order), True)


@pytest.mark.parametrize(
    "labels", [["1-0", "2-1", "3-0"], ["1a", "2b", "3c"], ["1-5", "3-9", "10+"]]
)
def test_other_labels_have_none(labels):
    assert not table(labels)["x"].format.ordered


def test_a_stated_order():
    assert table(["bad", "none"], ordered="x=None, mild,bad")["x"].labels == ("none", "mild", "bad")
    with pytest.raises(rulecover.InputError, match="no place to 'awful'"):
        table(["bad", "awful"], ordered="x=none,bad")
