import pytest

from tests.support import as_csv, cli, fit, read

ROWS = [
    [
        i,
        1000 + 7 * i,
        f"user{i}",
        f"some words about case {i % 20}",
        100 - 3 * i,
        i / 7,
        "ab"[i > 12],
    ]
    for i in range(30)
]
TEXT = as_csv(["n", "CustomerID", "name", "comment", "score", "price", "class"], ROWS)


def test_identifiers_and_prose_are_left_out_and_named():
    model = fit(read(TEXT))
    assert list(model.content.formats) == ["score", "price"]
    assert "'n', 'CustomerID', 'name', 'comment'" in model.notes[0]
    assert "name" in fit(read(TEXT), use="name").content.formats


def test_a_table_of_a_few_rows_is_exempt():
    assert fit(read("name,class\nann,a\nbob,b\ncy,a\n")).accuracy == 1


@pytest.mark.parametrize("target", ["price", "score"])
def test_a_continuous_target_is_a_quantity(target):
    assert "R²" in cli("learn", "-", "--target", target, stdin=TEXT).out


@pytest.mark.parametrize("labels", [["0", "1"], ["-1", "+1"], [str(n) for n in range(1, 11)]])
def test_numbered_classes_keep_their_spelling_and_order(labels):
    table = read(as_csv(["x", "class"], [[f"v{label}", label] for label in labels * 2]))
    assert list(fit(table).classes) == labels


def test_rows_with_no_target_are_skipped_and_counted():
    model = fit(read("x,class\na,1\nb,0\na,NA\nb,\n"))
    assert model.rows == 2
    assert "skipped 2 rows" in model.notes[0]


def test_a_count_column_is_neither_feature_nor_target():
    model = fit(read("x,class,n\na,yes,3\nb,no,2\nb,yes,0\n"), count="n")
    assert (model.target, model.rows, model.accuracy) == ("class", 5, 1)
