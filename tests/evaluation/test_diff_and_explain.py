import pytest

from tests.support import cli

A, B, C = "IF a = 1 AND x > 5 THEN p", "IF b = 1 THEN q", "IF x <= 2 THEN q"
ROWS = "a,b,x,class\n1,0,6,p\n1,1,9,p\n0,1,1,q\n0,0,3,r\n"


@pytest.fixture
def rules(file):
    def write(*lines, default="r"):
        text = "\n".join(["target class", *lines, f"ELSE {default}"])
        return file(text, f"{abs(hash(text))}.rules")

    return write


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (["IF x > 5.0 AND a = 1 THEN p  # covers 9, correct 9", B, C], []),
        ([A, C], [("removed", 2, None)]),
        (["IF c = 1 THEN p", A, B, C], [("added", None, 1)]),
        ([C, A, B], [("moved", 3, 1)]),
        ([A.replace("5", "7"), B, C], [("altered", 1, 1)]),
        ([A, "IF b = 1 AND a = 0 THEN q", C], [("altered", 2, 2)]),
        ([A, B.replace("q", "p"), C], [("altered", 2, 2)]),
    ],
)
def test_changes(rules, new, expected):
    result = cli("diff", rules(A, B, C), rules(*new), "--format", "json")
    assert [
        (c["kind"], c["old_number"], c["new_number"]) for c in result.json["changes"]
    ] == expected
    assert result.status == bool(expected)


def test_the_default_counts(rules):
    result = cli("diff", rules(A), rules(A, default="q"), "--format", "markdown")
    assert (result.status, "| to |  | ELSE q |" in result.out) == (1, True)


def test_rows_that_change_class(rules):
    found = cli(
        "diff",
        rules(A, B),
        rules(B, A.replace("5", "7")),
        "--data",
        "-",
        "--format",
        "json",
        stdin=ROWS,
    ).json
    assert (found["changed"], found["old_accuracy"], found["new_accuracy"]) == (2, 1, 0.5)
    assert [tuple(route.values()) for route in found["routes"]] == [
        ("p", "q", 1, 1, 1),
        ("p", "r", 1, "default", 1),
    ]


def test_explain(rules):
    model = rules(C, "IF b = 1 AND a = 0 THEN q", A, B, "IF x > 1 THEN p")
    found = cli("explain", model, "-", "--row", 2, "--format", "json", stdin=ROWS).json
    assert (found["prediction"], found["rule"], found["values"]["x"]) == ("p", 3, "9")
    assert [earlier["stopped_by"]["attribute"] for earlier in found["earlier"]] == ["x", "a"]
    assert [later["rule"] for later in found["disagreeing"]] == [4]
    assert "Rule 3 fired" in cli("explain", model, "-", "--row", 2, stdin=ROWS).out
    assert cli("explain", model, "-", "--row", 5, stdin=ROWS).refused("4 rows")
    assert cli("explain", model, "-", "--row", 0, stdin=ROWS).refused("from 1")
